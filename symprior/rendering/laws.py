"""Named laws as a book writes them: N(θ, σ²), Gamma(α, β), χ²ₖ."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import sympy as sp

from symprior.core.display import Held, NamedLaw
from symprior.core.matrices import Identity, Inverse, Matrix, MatrixProduct
from symprior.core.shapes import times
from symprior.rendering import boxes
from symprior.rendering.boxes import Box, call, letters, row, words
from symprior.rendering.notation import symbol_box

Conventions = Mapping[str, tuple[str, ...]]  # for each family, the arguments that the page has said it takes
_READ_IN_ORDER = (
    "Beta", "Binomial", "Bernoulli", "Poisson", "Uniform", "Dirichlet", "Multinomial", "Beta-binomial", "Beta prime",
    "Chi-squared", "Geometric", "F",
)  # fmt: skip
_BY_SQUARES = {  # as books give the spread of these
    "Normal": ("variance", {"sd": 2, "precision": -1}),
    "Lognormal": ("sigma2", {"sigma": 2}),
    "Multivariate normal": ("covariance", {"precision": -1}),
    "Student t": ("scale2", {"scale": 2}),
}
_IN_WORDS = {("Negative binomial", "r"): "successes", ("Negative binomial", "p"): "probability"}
_LETTERS = {
    **dict.fromkeys(("Normal", "Multivariate normal"), letters("N")),
    **dict.fromkeys(("Student t", "Multivariate t"), letters("t")),
    "F": letters("F"),
}


def in_usual_arguments(law: NamedLaw) -> NamedLaw:
    key, others = _BY_SQUARES.get(law.name, ("", {}))
    args = dict(
        (key, _raised(value, others[own])) if own in others else (own, value)
        for own, value in law.args.items()
    )
    return NamedLaw(law.name, {_IN_WORDS.get((law.name, key), key): value for key, value in args.items()})


def _raised(value: sp.Expr, power: int) -> sp.Expr:
    if isinstance(value, Matrix):
        return _inverted(value)
    is_kept = power == 2 and value.is_Rational and value != 1  # 15², as its author thinks of it
    return Held(value) ** power if is_kept else value**power


def _inverted(precision: Matrix) -> sp.Expr:
    """(hI)⁻¹ is I/h."""
    factors = precision.args if isinstance(precision, MatrixProduct) else (precision,)
    number = sp.Mul(*(f for f in factors if not isinstance(f, Matrix)))
    rest = times(*(f for f in factors if isinstance(f, Matrix)))
    return times(
        1 / number,
        rest if isinstance(rest, Identity) else rest.args[0] if isinstance(rest, Inverse) else Inverse(rest),
    )


def needs_a_convention(law: NamedLaw) -> bool:
    """Whether books differ on the meaning or the order of its arguments."""
    is_usual = law.name in _READ_IN_ORDER or _is_standard_t(law) or "covariance" in law.args
    return not is_usual and any(len(key) > 1 for key in law.args)


def _is_standard_t(law: NamedLaw) -> bool:
    return law.name == "Student t" and list(law.args.values())[1:] == [0, 1]


def convention(law: NamedLaw) -> Box:
    """The law with each argument's name in its place."""
    return _arranged(law.name, [_key(key) for key in law.args])


def _key(key: str) -> Box:
    return boxes.superscript(symbol_box(key[:-1]), letters("2")) if key.endswith("2") else symbol_box(key)


def law_box(law: NamedLaw, formula: Callable[[sp.Expr], Box], conventions: Conventions) -> Box:
    """Arguments are named, unless there is no doubt about them or the page has stated a convention."""
    law = in_usual_arguments(law)
    values = {key: formula(value) for key, value in law.args.items()}
    if law.name == "Geometric" and law.args["start"].is_Number:
        counted = words(f", counting {'failures' if law.args['start'] == 0 else 'trials'}")
        return row(call(words(law.name), values["p"]), counted, level=boxes.SUM)
    if _is_standard_t(law):
        return _arranged(law.name, [values["df"]])
    is_plain = law.name == "Normal" and (law.args["variance"] == 1 or values["variance"].text.endswith("²"))
    if not needs_a_convention(law) or is_plain or conventions.get(law.name) == tuple(law.args):
        return _arranged(law.name, list(values.values()))
    return _arranged(
        law.name,
        [
            box
            if (key == "df" and law.name.endswith(" t")) or box == _key(key)
            else row(_key(key), letters("{=}", "="), box)
            for key, box in values.items()
        ],
    )


def _arranged(name: str, args: list[Box]) -> Box:
    if name == "Chi-squared":
        return Box(
            rf"\chi^{{2}}_{{{args[0].tex}}}",
            boxes.subscript(letters("χ²"), args[0]).text,
            0.7 + args[0].width,
        )
    head = _LETTERS.get(name) or words(name)
    if name in ("Student t", "Multivariate t"):
        head, args = boxes.subscript(head, args[0]), args[1:]
    return call(head, *args) if args else head

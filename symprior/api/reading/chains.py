"""Reading the lines of a chain, each in the light of the names that earlier ones define."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import sympy as sp

from symprior.api.reading import inputs
from symprior.api.reading.large_numbers import with_numbers_named
from symprior.core.display import Label
from symprior.core.errors import InputError, UndecidedError
from symprior.core.run import Run
from symprior.inference.marking.chains import Written, closed
from symprior.inference.marking.working_out import require_convergence, where_real
from symprior.parsing import syntax
from symprior.parsing.formulas import Reader
from symprior.parsing.lines import Link, Name


class ChainReader:
    """A large number in a line adds its name to the run's context."""

    def __init__(self, run: Run) -> None:
        self.run, self.defined = run, dict[str, sp.Expr]()

    def read(self, links: Iterable[Link]) -> Iterator[Written]:
        previous, key, was_real = None, None, list[sp.Basic]()
        for link in links:
            formula, is_real, doubt = self._formula(link)
            if link.name is not None:
                key, previous = self._named(link.name)
            elif link.sign is None:
                key, previous = None, None
            name = link.name and _label(link.name)
            yield Written(link.line, formula, previous, name, link.sign == "∝", (*was_real, *is_real), doubt)
            previous, was_real = formula, is_real
            if key is not None:
                self.defined[key] = formula

    def _named(self, name: Name) -> tuple[str, sp.Expr | None]:
        """The chain's key, and what it must equal: l'(p) is the derivative of an earlier l(p)."""
        key = name.word + "'" * name.primes + ("" if name.given is None else "|")
        if name.primes and name.word in self.defined and name.of:
            variable = inputs.formula_in(", ".join(name.of), closed(self.run.context))
            return key, sp.Derivative(self.defined[name.word], (variable, name.primes))
        return key, self.defined.get(key) if name.word != "pi" else None

    def _formula(self, link: Link) -> tuple[sp.Expr, list[sp.Basic], str | None]:
        """With where it is real, and any doubt that its integrals converge."""
        run, text = self.run, link.formula
        names = {key: value for key, value in self.defined.items() if key.isidentifier() and key != "pi"}
        vocabulary = inputs.vocabulary_of(run.context).defining(names).complete().with_entries()
        defined, reader = {sp.Symbol(key): value for key, value in names.items()}, Reader(text, vocabulary)
        try:
            formula = reader.whole() if isinstance(text, str) else inputs.as_formula(text, vocabulary)
            formula, run.context = with_numbers_named(formula.xreplace(defined), run.context)
            formula = inputs.formula_in(formula, closed(run.context), has_entries=True)
            is_real = where_real(reader.radicands, formula, run.context)
        except InputError as error:
            raise InputError(f"Line {link.line}: {error}") from None
        try:
            for typed in reader.accumulations or [formula]:
                typed, context = with_numbers_named(typed.xreplace(defined), run.context)
                require_convergence(context.adopt(typed), context)
        except UndecidedError as error:
            return formula, is_real, f"Line {link.line}: {error}"
        return formula, is_real, None


def _label(name: Name) -> Label:
    of, given = ([sp.Symbol(syntax.plain_name(s)) for s in side] for side in (name.of, name.given or ()))
    return Label.named(
        "user", of, given, index=[sp.Symbol(name.word), *(sp.S.One for _ in range(name.primes))]
    )

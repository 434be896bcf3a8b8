"""Steps, derivations and verdicts. They hold mathematics and no prose: rendering words them by rule."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import sympy as sp
from immutabledict import immutabledict

from symprior.base.display import plain
from symprior.base.errors import UndecidedError
from symprior.base.scope import Scope

Kind = Literal["remark", "given", "equal", "proportional", "integral", "asymptotic", "statement"]
Status = Literal["proved", "refuted", "conditional", "undecided"]


@dataclass(frozen=True)
class Claim:
    """What one step asserts, as the line `name = source = via = value`.

    kind          meaning
    remark        nothing: set-up or commentary, shown as a sentence
    given         `name` is `value` by definition or by input
    equal         `source` equals `value`
    proportional  they differ by a factor free of `variables`
    integral      the integral or sum `source` equals `via`, for the reason in `evidence`, and so `value`
    asymptotic    `source` behaves like `value` at the end in `evidence`
    statement     `evidence` holds (a sign, an inverse, convergence); shown as a sentence

    `source` may mention the names of earlier lines, which is how steps connect. With neither a name
    nor a source, a line continues the one before it. A named line hides its source unless
    `show_source` is set.
    """

    kind: Kind = "remark"
    value: Any = None
    name: Any = None
    source: Any = None
    via: Any = None
    show_source: bool = False
    variables: tuple[sp.Symbol, ...] = ()
    evidence: Any = None


@dataclass(frozen=True)
class Step:
    """One move. `rule` and `notes` give its wording; `substeps` are the lemmas that it rests on."""

    rule: str
    claim: Claim
    scope: Scope = field(repr=False, compare=False)
    notes: Mapping[str, Any] = field(default_factory=dict)
    substeps: tuple[Step, ...] = ()
    conditions: tuple[sp.Basic, ...] = ()
    minor: bool = False  # shown only when every step is asked for
    is_result: bool = False  # boxed, and shown at every level of detail

    def __post_init__(self) -> None:
        object.__setattr__(self, "notes", immutabledict(self.notes))

    @property
    def output(self) -> Any:
        return plain(self.claim.value)

    def walk(self) -> Iterator[Step]:
        """The lemmas, deepest first, and then this step."""
        for substep in self.substeps:
            yield from substep.walk()
        yield self


class Displayed:
    """Typeset in a notebook and readable in a terminal. Rendering is imported on first use."""

    def latex(self, **options: Any) -> str:
        """LaTeX for this object; `detail` and `notation` are as in docs/handouts.md."""
        from symprior import rendering

        return rendering.latex(self, **options)

    def text(self, **options: Any) -> str:
        from symprior import rendering

        return rendering.text(self, **options)

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        from symprior import rendering

        return rendering.markdown(self)

    def _repr_latex_(self) -> str:
        return self.latex()


@dataclass(frozen=True, repr=False)
class Derivation(Displayed):
    """The steps that computed a result. `topic` names the operation, and so the heading."""

    topic: str
    steps: tuple[Step, ...]

    def walk(self) -> Iterator[Step]:
        for step in self.steps:
            yield from step.walk()

    def verify(self, *, time_limit: float = 10) -> Verdict:
        """Recheck every step as it is displayed, without the code that produced it."""
        from symprior import checking

        return checking.verify(self, time_limit=time_limit)


@dataclass(frozen=True)
class Witness:
    """Why a claim is false: both sides' values at some points, or the place where an integral diverges."""

    points: tuple[Mapping[sp.Symbol, sp.Expr], ...]
    left: tuple[Any, ...] = ()
    right: tuple[Any, ...] = ()
    line: int | None = None  # the line that does not follow, counted from 1
    slip: str | None = None  # the usual mistake that explains the difference

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", tuple(map(immutabledict, self.points)))


@dataclass(frozen=True, repr=False)
class Verdict(Displayed):
    """The outcome of a check. The last step of its derivation states it."""

    status: Status
    derivation: Derivation
    witness: Witness | None = None
    condition: sp.Basic | None = None
    report: tuple[tuple[Step, str], ...] = ()  # from `verify`: each step with its own outcome

    def __bool__(self) -> bool:
        if self.status in ("proved", "refuted"):
            return self.status == "proved"
        error = UndecidedError(
            f"The verdict is {self.status}, so it is neither true nor false. Read .status."
        )
        error.derivation = self.derivation
        raise error

"""What a step can assert. Lines are checked in checking/lines.py, and statements in checking/statements.py."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal

import sympy as sp

from symprior.core.display import Label
from symprior.core.domains import Domain, End
from symprior.core.errors import Reason
from symprior.core.joint import Belief, Law
from symprior.core.moves import Move
from symprior.core.witness import Point, Witness

Conditions = tuple[sp.Basic, ...]
Status = Literal["proved", "refuted", "conditional", "undecided"]


@dataclass(frozen=True)
class Claim:
    stands: ClassVar[bool] = False  # whether every later step has it for a premise


# Lines


@dataclass(frozen=True)
class Line(Claim):
    """`name = source = via = value`, where `conditions` hold. The formulas may mention earlier lines' names."""

    value: sp.Basic
    name: Label | None = None
    source: sp.Basic | None = None
    via: sp.Basic | None = None
    conditions: Conditions = field(default=(), kw_only=True)
    variables: tuple[sp.Symbol, ...] = field(default=(), kw_only=True)  # if any, each = is a ∝ in these


@dataclass(frozen=True)
class Assume(Line):
    """The question gives `name` this value."""


@dataclass(frozen=True)
class Define(Line):
    """`name` has no meaning of its own, and stands for this value from here on."""


@dataclass(frozen=True)
class Equal(Line):
    """By algebra and the premises. If `name` has a statistical meaning, `source` must be that."""


@dataclass(frozen=True)
class Proportional(Line):
    """Likewise, but for positive factors that are free of `variables`."""


@dataclass(frozen=True)
class Disputed(Line):
    """A person wrote that `value` follows from `source`. The record quotes it, and does not assert it."""


@dataclass(frozen=True)
class ByTheorem(Line):
    """`name` is the line's first formula by a theorem, whose hypotheses are among the premises."""

    theorem: str = field(kw_only=True)
    values: Mapping[sp.Symbol, sp.Expr] = field(default_factory=dict, kw_only=True)  # that it is applied to


@dataclass(frozen=True)
class Integral(Line):
    """The integral or sum `source` equals `via` by one move."""

    move: Move = field(kw_only=True)


@dataclass(frozen=True)
class Asymptotic(Line):
    """The ratio of `source` to `value` tends to 1."""

    end: End = field(kw_only=True)


# Statements


@dataclass(frozen=True)
class Provided(Claim):
    """From here on `condition` is taken to hold, so the answer must carry it."""

    condition: sp.Basic


@dataclass(frozen=True)
class Sign(Claim):
    expr: sp.Expr
    signs: frozenset[int]


@dataclass(frozen=True)
class FreeOf(Claim):
    expr: sp.Expr
    variables: tuple[sp.Symbol, ...]


@dataclass(frozen=True)
class Varies(Claim):
    """`expr` takes different values at two points. Given one point, it is not 0 there."""

    expr: sp.Expr
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Peak(Claim):
    """Where `conditions` hold, the supremum of `function` in `variable` is reached or approached just at `tops`."""

    function: sp.Expr
    variable: sp.Symbol
    tops: tuple[sp.Expr, ...]
    conditions: Conditions


@dataclass(frozen=True)
class OfOrder(Claim):
    """Near one end, `function` is the leading term of a bound on a formula that holds a product over data."""

    expr: sp.Expr
    function: sp.Expr
    end: End


@dataclass(frozen=True)
class Integrable(Claim):
    """`function` is integrable at one end exactly when `condition` holds."""

    function: sp.Expr
    end: End
    condition: sp.Basic


@dataclass(frozen=True)
class Converges(Claim):
    """If `integrand` is never negative, its total is finite exactly when `condition` holds."""

    integrand: sp.Expr
    order: tuple[sp.Symbol, ...]  # of integration, innermost first
    condition: sp.Basic


@dataclass(frozen=True)
class Bijection(Claim):
    """`inverse` (old symbol to formula) is a branch of the inverse of `forward` (new symbol to formula)."""

    forward: Mapping[sp.Symbol, sp.Expr]
    inverse: Mapping[sp.Symbol, sp.Expr]
    needs: tuple[sp.Expr, ...] = ()  # wherever these are positive
    stands = True


@dataclass(frozen=True)
class Support(Claim):
    """The density `name` is 0 outside these domains, and wherever `indicator` is."""

    name: Label
    domains: Mapping[sp.Symbol, Domain]
    indicator: sp.Expr = sp.S.One
    stands = True


@dataclass(frozen=True)
class HasLaw(Claim):
    """`density` is a multiple of the law's, on the same support."""

    density: sp.Expr
    law: Law


@dataclass(frozen=True)
class Statistics(Claim):
    """What some symbols stand for in the sample."""

    definitions: Mapping[sp.Symbol, sp.Expr]
    stands = True


@dataclass(frozen=True)
class Factorised(Claim):
    """Where the model's density is positive, it is base × exp(natural · statistic - log_partition)."""

    natural: tuple[sp.Expr, ...]
    statistic: tuple[sp.Expr, ...]
    log_partition: sp.Expr
    base: sp.Expr

    @property
    def parts(self) -> dict[str, tuple[sp.Expr, ...]]:
        """By the kind of name that each has on a page."""
        return {
            "natural": self.natural,
            "statistic": self.statistic,
            "log-partition": (self.log_partition,),
            "base": (self.base,),
        }


@dataclass(frozen=True)
class IsOneEntry(Claim):
    """The density in question is a premise's density of a typical entry, with these numbers for its letters."""

    places: Mapping[str, sp.Expr]


@dataclass(frozen=True)
class ProperByItsLines(Claim):
    """The joint total is finite: each line has mass 1, but for a part of the prior whose total a premise gives."""

    for_all_data: bool  # and not only for almost all


@dataclass(frozen=True)
class Regular(Claim):
    """Where `condition` holds, a derivative in the parameters passes under the integral: twice, if `is_smooth`."""

    is_smooth: bool
    condition: sp.Basic
    stands = True


# Answers. A record's last step is one of these, and the result is read from it.


@dataclass(frozen=True)
class Answer(Claim):
    pass


@dataclass(frozen=True)
class HasValue(Answer):
    formula: sp.Basic
    conditions: Conditions


@dataclass(frozen=True)
class HasDensity(Answer):
    density: Belief


@dataclass(frozen=True)
class HasConditionals(Answer):
    """Its premises are a full conditional for each unknown."""


@dataclass(frozen=True)
class Decision(Answer):
    status: Status
    witness: Witness | None = None
    condition: sp.Basic = sp.true


@dataclass(frozen=True)
class DoesNotExist(Answer):
    reason: Reason

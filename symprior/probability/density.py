"""A prior, a posterior or any kernel."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import sympy as sp

from symprior.algebra.conditions import positive_parts
from symprior.algebra.tidy import tidy_kernel
from symprior.base.clock import DEFAULT_TIME_LIMIT
from symprior.base.derivation import Claim
from symprior.base.display import Held, Label, NamedLaw, Relation, plain
from symprior.base.errors import InputError
from symprior.base.scope import Scope
from symprior.base.work import Work, working
from symprior.probability import inputs, modes, moments, quantiles, totals
from symprior.probability.inputs import Declarations, FormulaLike, TableLike
from symprior.probability.laws import Laws, read_density
from symprior.probability.negativity import require_nonnegative
from symprior.probability.recognition import recognise
from symprior.probability.results import Result, Values, lies_in, members, public, public_table
from symprior.probability.to_scipy import to_scipy


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Density(Result):
    """A formula on the sets in `over`, and 0 elsewhere. It may be unnormalised or improper.

    >>> Density("p^16 * (1-p)^82", over="0 < p < 1").family
    Beta(alpha=17, beta=83)
    """

    variables: tuple[sp.Symbol, ...] = ()
    name: Label = None  # type: ignore[assignment]
    laws: Laws = ()
    is_normalised: bool = False  # known to have mass 1
    is_derived: bool = False  # and so not negative, given its conditions
    up_to_constant: bool = False
    as_shown: sp.Expr | None = None  # the formula with its constant held: 4^10/Γ(10), and not 8192/2835
    rule_for_update: Mapping[sp.Symbol, sp.Expr] | None = None

    def __init__(self, expr: FormulaLike, *, over: TableLike = None, known: TableLike = None) -> None:
        inputs.refuse_namesakes(expr, over, known)
        declarations = Declarations()
        declarations.add_table(known, "known")
        declarations.add_table(over, "parameter")
        self._read(expr, declarations)

    @staticmethod
    def declared(expr: FormulaLike, declarations: Declarations) -> Density:
        return object.__new__(Density)._read(expr, declarations)

    def _read(self, expr: FormulaLike, declarations: Declarations) -> Density:
        formula, laws = read_density(expr, declarations, "parameter", improper=True)
        scope = declarations.scope(formula)
        variables = tuple(map(scope.adopt, declarations.with_role("parameter")))
        if not variables:
            raise InputError('A density needs its variables, as in over="0 < p < 1".')
        name = Label.named("prior", variables)
        self._set(formula=scope.adopt(formula), scope=scope, variables=variables, name=name, laws=laws)
        work = Work("density", scope)
        self.introduce(work)
        work.mark_result()
        return self._set(derivation=work.derivation)

    def _set(self, **values: Any) -> Density:
        for name, value in values.items():
            object.__setattr__(self, name, value)
        return self

    @staticmethod
    def derived(
        work: Work, formula: sp.Expr, name: Label, requirements: Iterable[sp.Basic] = (), **flags: Any
    ) -> Density:
        """The density `name`, with the steps in `work`. Its variables are those that the name is of."""
        last = next(step.claim.value for step in reversed(work.steps) if step.claim.value is not None)
        if last.has(Held) and plain(last) == formula and not flags.get("up_to_constant"):
            flags["as_shown"] = last
        requirements = tuple(dict.fromkeys((*requirements, *work.assumed)))
        values = {"variables": tuple(name.of), "requirements": requirements, "is_derived": True, **flags}
        return object.__new__(Density)._set(
            formula=formula, scope=work.scope, derivation=work.derivation, name=name, **values
        )

    def but(self, **changes: Any) -> Density:
        return object.__new__(Density)._set(**{f.name: getattr(self, f.name) for f in fields(self)} | changes)

    def renamed(self, changes: Mapping[sp.Symbol, sp.Symbol]) -> Density:
        """With other names for some of its constants."""
        if not changes:
            return self
        scope = self.scope.renamed(changes)
        formula, requirements = (
            scope.adopt(e.xreplace(changes)) for e in (self.formula, sp.Tuple(*self.requirements))
        )
        return self.but(
            scope=scope, formula=formula, requirements=tuple(requirements), laws=(), as_shown=None
        )

    def introduce(self, work: Work, rule: str = "given-density") -> sp.Expr:
        """Add the set-up and the formula, as the start of a further derivation, and return the formula."""
        used = self.formula.free_symbols.union(*(self.scope[x].free_symbols for x in self.variables))
        constants = [s for s in self.scope.ordered(used) if s not in self.variables]
        work.remark(
            rule,
            laws=tuple(Relation(variables, "~", law) for variables, law in self.laws),
            support=members(self.variables, self.scope),
            known=members(constants, self.scope),
            provided=self.requirements,
        )
        claim = Claim("given", work.scope.adopt(self.as_shown or self.formula), work.scope.adopt(self.name))
        return work.add("given", claim, up_to_constant=self.up_to_constant)

    def name_for(self, variables: Iterable[sp.Symbol], scope: Scope) -> Label:
        """The name of the same belief about other variables."""
        return Label.named(self.name.kind, variables, map(scope.adopt, self.name.given))

    def as_kernel(self) -> Density:
        """Under the name g, so that the name π is left for the normalised density."""
        return (
            self
            if self.is_normalised
            else self.but(name=Label.named("kernel", self.variables), up_to_constant=False)
        )

    def open_in(self, work: Work) -> sp.Expr:
        """Start a derivation about this density."""
        work.scope = self.scope.assuming(*positive_parts(self.requirements))
        formula = self.introduce(work)
        self.require_nonnegative("The density", work)
        return formula

    def require_nonnegative(self, what: str, work: Work) -> None:
        if not self.is_derived:
            scope = self.scope.assuming(*positive_parts(self.requirements))
            require_nonnegative(self.formula, self.variables, scope, what, work)

    @property
    def support(self) -> dict[sp.Symbol, sp.Set]:
        return public_table(self.variables, self.scope)

    @property
    def known(self) -> dict[sp.Symbol, sp.Set]:
        used = self._needed().union(*(c.free_symbols for c in self.requirements))
        others = (s for s, d in self.scope.declarations.items() if d.role == "known" or s in used)
        return public_table((s for s in others if s not in self.variables), self.scope)

    @functools.cached_property
    def kernel(self) -> sp.Expr:
        with working("kernel", DEFAULT_TIME_LIMIT):
            return public(tidy_kernel(self.formula, self.variables, self.scope)[1], self.scope)

    @functools.cached_property
    def family(self) -> NamedLaw | None:
        with working("family", DEFAULT_TIME_LIMIT) as work:
            self.require_nonnegative("The density", work)
            scope = self.scope.assuming(*positive_parts(self.requirements))
            found = recognise(self.formula, self.variables, scope)
        if found is None:
            return None
        return NamedLaw(found.law.name, {key: public(value, scope) for key, value in found.arguments.items()})

    @property
    def update(self) -> dict[sp.Symbol, sp.Expr]:
        """For a conjugate prior: each hyperparameter's value after one observation."""
        if self.rule_for_update is None:
            raise AttributeError("Only the result of conjugate_prior has an update.")
        return {public(h, self.scope): public(value, self.scope) for h, value in self.rule_for_update.items()}

    def _needed(self) -> set[sp.Basic]:
        return self.formula.free_symbols.union(
            self.variables, *(self.scope[x].free_symbols for x in self.variables)
        )

    def _values(self, point: Mapping[Any, Any], exempt: Iterable[sp.Symbol] = ()) -> Values:
        return super()._values(point, self.variables)

    def _is_on_support(self, values: Values) -> bool:
        return all(lies_in(x, values, self.scope) for x in self.variables)

    def mass(self, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
        """The integral or sum over the support. DoesNotExistError if it is infinite."""
        with working("mass", time_limit) as work:
            _, conditions = totals.total(self.open_in(work), self.name, self.variables, work)
            return Result.of(work, (*self.requirements, *conditions))

    def normalized(self, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Density:
        with working("normalise", time_limit) as work:
            kernel = self.as_kernel()
            formula, conditions = totals.normalise(kernel.open_in(work), kernel.name, self.name, work)
            return Density.derived(
                work, formula, self.name, (*self.requirements, *conditions), is_normalised=True
            )

    def probability(self, event: Any, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
        """The probability of a set, a table of sets or an inequality. The density is normalised first."""
        with working("probability", time_limit) as work:
            return moments.probability(self, event, work)

    def mean(self, of: FormulaLike = None, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
        """The exact mean of the variable, or of a formula in the variables."""
        with working("mean", time_limit) as work:
            return moments.mean(self, of, work)

    def variance(self, of: FormulaLike = None, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
        with working("variance", time_limit) as work:
            return moments.variance(self, of, work)

    def mode(self, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Result:
        with working("mode", time_limit) as work:
            return modes.mode(self, work)

    def marginal(self, *variables: Any, time_limit: float = DEFAULT_TIME_LIMIT) -> Density:
        """The density of some of the variables, with the others integrated out."""
        from symprior.probability.transforms import change_variables  # which itself makes densities

        kept = [inputs.formula_in(x, self.scope) for x in variables]
        if not kept or not set(kept) <= set(self.variables):
            raise InputError(f"Name some of the variables {', '.join(map(str, self.variables))}.")
        return change_variables(self, {x: x for x in kept}, time_limit=time_limit)

    def quantile(self, level: float | Sequence[float], *, time_limit: float = DEFAULT_TIME_LIMIT) -> Any:
        with working("quantile", time_limit):
            return quantiles.quantile(self, level)

    def credible_interval(
        self, level: float = 0.95, *, time_limit: float = DEFAULT_TIME_LIMIT
    ) -> tuple[float, float]:
        """The interval with equal tails."""
        if not 0 < level < 1:
            raise InputError(f"The level must lie between 0 and 1, not {level}. For 95%, write 0.95.")
        low, high = self.quantile([(1 - level) / 2, (1 + level) / 2], time_limit=time_limit)
        return low, high

    def to_scipy(self, *, time_limit: float = DEFAULT_TIME_LIMIT) -> Any:
        """A frozen `scipy.stats` distribution."""
        with working("to_scipy", time_limit):
            return to_scipy(self)

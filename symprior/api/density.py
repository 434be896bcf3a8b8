"""A prior, a posterior or any kernel."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import sympy as sp

from symprior.algebra.conditions import where_defined
from symprior.algebra.kernels import depends
from symprior.algebra.linear.kernels import separated
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.tidy import tidy_kernel
from symprior.analysis.on_the_data import with_its_data
from symprior.api.family import NamedFamily
from symprior.api.linear import operations as linear
from symprior.api.linear.values import has_only_numbers, in_scipy, in_single_numbers, unrolled
from symprior.api.reading import inputs
from symprior.api.reading.arguments import read_event, read_statistic
from symprior.api.reading.decimals import places_in
from symprior.api.reading.inputs import Declarations, FormulaLike, TableLike
from symprior.api.reading.joints import read_belief
from symprior.api.reading.several_lines import expect_arrays
from symprior.api.results import Region, Result, Values
from symprior.core.arrays import element_of, stem
from symprior.core.claims import ByTheorem, Conditions, HasDensity, HasLaw
from symprior.core.context import Context
from symprior.core.display import NamedLaw
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Belief, Law
from symprior.core.matrices import Matrix, written_out
from symprior.core.record import Record
from symprior.core.repeats import is_under_an_index
from symprior.core.run import Run
from symprior.core.shapes import symbol_of
from symprior.export.program import Program
from symprior.export.to_scipy import Frozen, to_scipy
from symprior.inference.hierarchies import conditionals as full_conditionals
from symprior.inference.hierarchies import marginals
from symprior.inference.linear import updating
from symprior.inference.maxima import modes
from symprior.inference.summaries import conditionals, cumulative, entropy, moments, quantiles, regions
from symprior.numeric.crosscheck import lies_in
from symprior.numeric.linear.publishing import published, published_table
from symprior.numeric.publishing import public
from symprior.probability.beliefs import as_given, in_its_own_terms, require_nonnegative_belief
from symprior.probability.families import find
from symprior.probability.joining import hierarchy
from symprior.probability.linear.unrolling import Unrolling
from symprior.probability.maps import transforms
from symprior.probability.naming import as_on_a_page
from symprior.probability.recognition import recognise


def stated(density: Belief, places: int = 0) -> Record:
    """The record of a density as it was given."""
    if density.context.spaces:
        return updating.as_given(None, density, places=places)
    return as_given(density, places=places)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Density(Result):
    """A formula on the sets in `over`, and 0 elsewhere. It may be unnormalised or improper.

    >>> Density("p^16 * (1-p)^82", over="0 < p < 1").family
    Beta(alpha=17, beta=83)
    """

    def __init__(self, expr: FormulaLike | Path, *, over: TableLike = None, known: TableLike = None) -> None:
        if isinstance(expr, Path):
            expr, (over, known) = inputs.from_file(expr, over=over, known=known)
        inputs.refuse_namesakes(expr, over, known)
        declarations = Declarations()
        expect_arrays(expr, declarations)
        declarations.add_table(known, "known")
        declarations.add_table(over, "parameter")
        record = stated(read_belief(expr, declarations), places_in([expr, over]))
        object.__setattr__(self, "record", record)

    @classmethod
    def of(cls, record: Record) -> Density:
        density = object.__new__(cls)
        object.__setattr__(density, "record", record)
        return density

    @property
    def joint(self) -> Belief:
        return self.record.answer(HasDensity).density

    @property
    def formula(self) -> sp.Expr:
        return self.joint.formula

    @property
    def context(self) -> Context:
        return self.joint.context

    @property
    def requirements(self) -> Conditions:
        return self.joint.conditions

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        return self.joint.variables

    def as_input(self) -> Belief:
        """For a further operation that takes no matrices."""
        if self._unrolled is not None:
            return self._unrolled[0]
        if self.context.spaces:
            return in_single_numbers(self.joint)
        return with_its_data(self.joint, self.context) if self.context.has_data else self.joint

    @functools.cached_property
    def _unrolled(self) -> tuple[Belief, Unrolling] | None:
        return unrolled(self.joint)

    def _entry_by_entry(self, subject: sp.Basic) -> sp.Basic:
        assert self._unrolled is not None
        if isinstance(subject, Matrix):
            raise UndecidedError(
                "With no closed form, this is found for one entry at a time, such as beta[1]."
            )
        return self._unrolled[1].of(subject)

    def _over(self, subject: sp.Basic) -> Belief:
        """Of a density over arrays, the marginal of the entries and the numbers that `subject` mentions."""
        if not self.joint.arrays:
            return self.as_input()
        wanted = [s.name for s in subject.free_symbols if stem(s) in map(stem, self.variables)]
        found = self.marginal(*wanted)
        inner = (total for total in found.formula.atoms(sp.Integral) if depends(total, found.variables))
        open_ = [
            x.name for total in inner for x in total.variables
        ]  # one integral over all beats one inside another
        return (self.marginal(*wanted, *open_) if open_ else found).as_input()

    @property
    def support(self) -> dict[sp.Symbol, sp.Set]:
        return published_table(self.variables, self.context)

    @property
    def known(self) -> dict[sp.Symbol, sp.Set]:
        used = self.context.behind(self._needed().union(*(c.free_symbols for c in self.requirements)))
        others = (s for s, d in self.context.declarations.items() if d.role == "known" or s in used)
        return published_table((s for s in others if s not in self.variables), self.context)

    @functools.cached_property
    def kernel(self) -> sp.Expr:
        with self._calling("kernel", None):
            if self.context.spaces:
                scope = Scope(self.context, self.requirements)
                return published(separated(self.formula, self.variables, scope)[1], self.context)
            return public(tidy_kernel(self.formula, self.variables, self.context)[1], self.context)

    @functools.cached_property
    def family(self) -> NamedFamily | None:
        """The one that a step of the derivation states, so that `verify` covers it; or else one recognised now."""
        if self.joint.arrays:
            return None
        if self.context.spaces:
            return self._family_with_matrices()
        stated = (claim.law for claim in self.record.claims(HasLaw) if claim.density == self.joint.name)
        general = (
            law
            for law in stated
            if (family := find(law.family.name, len(law.variables))) is None or family.recognise
        )
        with self._calling("family", None) as run:
            if (law := next(general, None) or self._recognised(run)) is None:
                return None
            own = (
                self.joint.laws[0].family
                if self.joint.is_derived and self.joint.laws
                else as_on_a_page(law, self.context)
            )
            args, shown = (
                {key: public(value, self.context) for key, value in one.args.items()}
                for one in (law.family, own)
            )
        return NamedFamily(law.shown.name, args, replace(own, args=shown), self.context, self.places)

    def _family_with_matrices(self) -> NamedFamily | None:
        with self._calling("family", None):
            if (law := linear.law_of(self.joint)) is None:
                return None
            args = {key: published(value, self.context) for key, value in law.args.items()}
        shown = NamedLaw(law.name, {key: written_out(value) for key, value in law.args.items()})
        return NamedFamily(law.name, args, shown, self.context, self.places)

    def _recognised(self, run: Run) -> Law | None:
        require_nonnegative_belief(self.joint, "The density", run)
        found = recognise(self.formula, self.variables, where_defined(self.joint))
        return None if found is None else found.claim(self.joint.name).law

    @property
    def update(self) -> dict[sp.Symbol, sp.Expr]:
        """For a conjugate prior: each hyperparameter's value after one observation."""
        if self.record.topic != "conjugate":
            raise AttributeError("Only the result of conjugate_prior has an update.")
        values = self.record.claims(ByTheorem)[-1].values
        return {published(h, self.context): published(value, self.context) for h, value in values.items()}

    def _needed(self) -> set[sp.Basic]:
        return {*self.formula.free_symbols, *self.variables, *self.joint.constants}

    def _is_on_support(self, values: Values) -> bool:
        return all(lies_in(x, values, self.context) for x in self.variables)

    def mass(self, *, time_limit: float | None = None) -> Result:
        """The integral or sum over the support. DoesNotExistError if it is infinite."""
        with self._calling("mass", time_limit) as run:
            if self.context.spaces:
                return Result(linear.mass(self.joint, run))
            if self.joint.arrays:
                return Result(marginals.total(hierarchy(self.joint), run))
            return self._summary(moments.mass(self.as_input(), run))

    def normalized(self, *, time_limit: float | None = None) -> Density:
        with self._calling("normalise", time_limit) as run:
            if self.context.spaces:
                return Density.of(linear.normalised(self.joint, run))
            if self.joint.arrays:
                return Density.of(marginals.normalised(hierarchy(self.joint), run))
            return Density.of(moments.normalized(self.as_input(), run))

    def probability(self, event: object, *, time_limit: float | None = None) -> Result:
        """The probability of a set, a table of sets or an inequality. The density is normalised first."""
        with self._calling("probability", time_limit, event) as run:
            return self._average(moments.probability, read_event(event, self.joint), run)

    def mean(self, of: FormulaLike = None, *, time_limit: float | None = None) -> Result:
        """The exact mean of the variable, or of a formula in the variables."""
        with self._calling("mean", time_limit, of) as run:
            return self._average(moments.mean, read_statistic(of, self.joint), run)

    def variance(self, of: FormulaLike = None, *, time_limit: float | None = None) -> Result:
        with self._calling("variance", time_limit, of) as run:
            return self._average(moments.variance, read_statistic(of, self.joint), run)

    def covariance(
        self, first: FormulaLike, second: FormulaLike, *, time_limit: float | None = None
    ) -> Result:
        """Of two of the variables, or of two formulas in them."""
        with self._calling("covariance", time_limit, first, second) as run:
            pair = sp.Tuple(*(read_statistic(of, self.joint) for of in (first, second)))
            return self._average(moments.covariance, pair, run)

    def _average(
        self, operation: Callable[[Belief, sp.Basic, Run], Record], of: sp.Basic, run: Run
    ) -> Result:
        if self._unrolled is not None:
            of = self._entry_by_entry(of)
        elif self.context.spaces:
            return Result(linear.summary(self.joint, of, run))
        whole = self._over(of)

        def under(density: Belief, run: Run) -> Record:
            subject = whole.context.adopt(of)
            return operation(
                density, subject if density is whole else subject.xreplace(whole.context.abbreviations), run
            )

        return self._summary(in_its_own_terms(under, whole, run))

    def mode(self, *, time_limit: float | None = None) -> Result:
        """The highest point: a column, for several variables."""
        with self._calling("mode", time_limit) as run:
            if self.context.spaces and self._unrolled is None:
                return Result(linear.mode(self.joint, run))
            return self._summary(in_its_own_terms(modes.mode, self.as_input(), run))

    def cdf(self, *, time_limit: float | None = None) -> Result:
        """The distribution function, on the whole line."""
        with self._calling("cdf", time_limit) as run:
            return self._summary(in_its_own_terms(cumulative.cdf, self.as_input(), run))

    def entropy(self, *, time_limit: float | None = None) -> Result:
        """−E[log density], in natural units. The density is normalised first."""
        with self._calling("entropy", time_limit) as run:
            if self.context.spaces:
                return Result(linear.entropy(self.joint, run))
            return self._summary(in_its_own_terms(entropy.entropy, self.as_input(), run))

    def conditional(self, *variables: FormulaLike, time_limit: float | None = None) -> Density:
        """The normalised density of some of the variables, given the others. An array stands for its typical entry."""
        names = {
            stem(symbol_of(inputs.formula_in(x, self.context)))
            if self.joint.arrays or self.context.spaces
            else str(inputs.formula_in(x, self.context))
            for x in variables
        }
        kept = [x for x in self.variables if x.name in names]
        if not kept or len(kept) < len(names):
            raise InputError(f"Name some of the variables {', '.join(map(str, self.variables))}.")
        if self.joint.arrays or self.context.spaces:
            with self._calling("conditional", time_limit) as run:
                if kept[1:]:
                    raise UndecidedError(
                        "With arrays or matrices, a conditional is found for one unknown at a time."
                    )
                if self.context.spaces:
                    return Density.of(linear.conditional(self.joint, kept[0], run))
                joint = hierarchy(self.joint)
                return Density.of(full_conditionals.conditional(joint, joint.context.adopt(kept[0]), run))
        if len(kept) == len(self.variables):
            return self.normalized(time_limit=time_limit)
        with self._calling("given", time_limit) as run:
            return Density.of(
                in_its_own_terms(
                    lambda own, run: conditionals.conditional(own, kept, run), self.as_input(), run
                )
            )

    def marginal(self, *variables: FormulaLike, time_limit: float | None = None) -> Density:
        """The density of some of the variables, with the others integrated out."""
        kept = [inputs.formula_in(x, self.context) for x in variables]
        if self.context.spaces:
            with self._calling("marginal", time_limit) as run:
                if self._unrolled is not None:
                    return Density.of(stated(self.as_input())).marginal(
                        *(str(self._entry_by_entry(x)) for x in kept)
                    )
                return Density.of(linear.marginal(self.joint, kept, run))
        places = self._places_of(kept)
        kept = [
            self.context.typical(self.context.named[stem(x)]) if places and element_of(x) else x for x in kept
        ]
        typical = list(map(self.context.typical, self.variables))
        if not kept or not set(kept) <= {*self.variables, *typical}:
            raise InputError(f"Name some of the variables {', '.join(map(str, typical))}.")
        if self.joint.arrays or is_under_an_index(self.formula, self.variables):
            with self._calling("marginal", time_limit) as run:
                joint = hierarchy(self.joint)
                record = marginals.marginal(joint, list(map(joint.context.adopt, kept)), run)
                return Density.of(marginals.of_one_entry(record, places) if places else record)
        with self._calling("transform", time_limit) as run:
            to = inputs.read_map({x: x for x in kept}, self.variables, self.context)
            return Density.of(transforms.change_variables(self.as_input(), to, run))

    def _places_of(self, entries: Sequence[sp.Expr]) -> dict[str, sp.Expr]:
        """For theta[2], that j is 2."""
        own = [
            (e, self.context.arrays[e.name])
            for e in map(element_of, entries)
            if e and self.context.named[e.name] in self.variables
        ]
        pairs = {
            pair for e, array in own for pair in zip(map(str, array.entry.places), e.places, strict=False)
        }
        places = {letter: place for letter, place in pairs if place.is_Integer}
        if len(dict(pairs)) < len(pairs):
            raise UndecidedError("The joint law of two entries of one array was not found.")
        return places

    def as_numbers(self) -> Belief:
        """For quadrature, which takes no array."""
        self.context.require_single(self.variables)
        return Density.as_input(self)

    def quantile(
        self, level: float | Sequence[float], *, time_limit: float | None = None
    ) -> float | list[float]:
        with self._calling("quantile", time_limit):
            return quantiles.quantile(self.as_numbers(), level)

    def credible_interval(
        self, level: float = 0.95, *, time_limit: float | None = None
    ) -> tuple[float, float]:
        """The interval with equal tails."""
        _require_a_level(level)
        with self._calling("quantile", time_limit):
            law = quantiles.Distribution(self.as_numbers())
            return law.ppf((1 - level) / 2), law.ppf((1 + level) / 2)

    def highest_density(self, level: float = 0.95, *, time_limit: float | None = None) -> Region:
        """The smallest region with this probability, as (low, high) pieces in order."""
        _require_a_level(level)
        with self._calling("highest-density", time_limit) as run:
            return Region(Result(regions.highest_density(self.as_numbers(), float(level), run)))

    def to_numpy(self, *, time_limit: float | None = None) -> Callable[..., Any]:
        """The logarithm of `.expr`, vectorised: variables in order, known symbols by keyword, −∞ off the support."""
        from symprior.export.functions import LogDensity  # most commands never need it, and start sooner

        with self._calling("export", time_limit):
            return LogDensity(self._for_export())

    def to_pymc(self, /, **variables: Any) -> Any:
        """The logarithm as a PyTensor expression, for `pm.Potential`. Every variable and known symbol goes by name."""
        from symprior.export.functions import for_pymc

        return for_pymc(self._program(None), variables)

    def to_stan(self, name: str = "prior", *, time_limit: float | None = None) -> str:
        """A `functions` block with NAME_lpdf or NAME_lpmf. A comment gives the declarations, with their bounds."""
        from symprior.export.stan import functions_block

        return functions_block(self._program(time_limit), name)

    def to_python(self, name: str = "prior", *, time_limit: float | None = None) -> str:
        """A module that needs only NumPy and SciPy for NAME, and PyTensor for NAME_pymc."""
        from symprior.export.python import module

        return module(self._program(time_limit), name)

    def _for_export(self) -> Belief:
        has_matrices = self.context.spaces and not has_only_numbers(self.joint)
        return self.joint if self.joint.arrays or has_matrices else self.as_input()

    def _program(self, time_limit: float | None) -> Program:
        from symprior.export.preparing import program

        with self._calling("export", time_limit):
            return program(self._for_export())

    def to_scipy(self, *, time_limit: float | None = None) -> Frozen:
        """A frozen `scipy.stats` distribution."""
        with self._calling("to_scipy", time_limit):
            if any(map(self.context.space_of, self.variables)):
                return in_scipy(linear.law_of(self.joint), self.context)
            quantiles.constants_of(density := self.as_numbers())
            return to_scipy(density, self.family, self.mean, self.variance)


def _require_a_level(level: float) -> None:
    if not isinstance(level, numbers.Real) or not 0 < level < 1:
        raise InputError(f"The level must lie between 0 and 1, not {level}. For 95%, write 0.95.")


class SampleDensity(Density):
    """The joint density of z[1], ..., z[m]. `support` gives the set of each one."""

    def as_input(self) -> Belief:
        raise InputError(
            "This is the joint density of a whole sample. Predict one observation, or a total, instead."
        )

    @property
    def family(self) -> None:
        return None

    def _needed(self) -> set[sp.Basic]:
        return Result._needed(self)

    def _is_on_support(self, values: Values) -> bool:
        entries = (
            (self.context.named.get(key.base.name), v)
            for key, v in values.items()
            if isinstance(key, sp.Indexed)
        )
        return all(
            lies_in(z, {**values, z: v}, self.context) is not False for z, v in entries if z in self.variables
        )

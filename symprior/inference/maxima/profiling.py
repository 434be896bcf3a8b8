"""The highest point in several variables: one at a time, each put into the formula before the next."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
import sympy as sp

from symprior.algebra.cases import holds
from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends
from symprior.algebra.signs import UNDEFINED, NeedSign
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.analysis.holding import of_one_entry, with_every_entry
from symprior.analysis.peaks import Course, course_of, height_at, slope_of
from symprior.core import clock
from symprior.core.claims import ByTheorem, Conditions, Equal, Peak, Proportional, Provided
from symprior.core.context import Context
from symprior.core.data_product import DataProduct
from symprior.core.display import At, Label, Member, Relation
from symprior.core.errors import DoesNotExistError, UndecidedError
from symprior.core.functions import STAIRS
from symprior.core.integrals import ranges_of
from symprior.core.joint import Belief, Factor
from symprior.core.record import Step
from symprior.core.repeats import spelt_out
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import log_slope
from symprior.inference.maxima.curvature import add_slope
from symprior.inference.maxima.summits import highest_point
from symprior.inference.summaries.quantiles import Distribution
from symprior.numeric import maxima
from symprior.numeric.linear.values import MatrixValues
from symprior.probability.collecting.products import collected
from symprior.probability.collecting.statistics import Names

_EFFORT = 2_500  # ticks for one variable, where numbers can take over
_DIGITS = 10  # of a number that a search found
_MOST_SEARCHED = 8  # variables


@dataclass
class Profile:
    """`formula` is the height once the variables in `found` are at their best, up to a constant.

    It is called `name`, and its logarithm `logged`.

    A maximum counts where all of `allowed` hold. With None it counts at any finite end, as a mode does.
    """

    formula: sp.Expr
    name: Label
    logged: sp.Expr
    variables: tuple[sp.Symbol, ...]
    what: str
    run: Run
    allowed: Conditions | None = None
    may_have_poles: Collection[sp.Basic] = ()  # the variables with an end that the data set
    found: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    conditions: Conditions = ()
    grounds: tuple[Step, ...] = ()
    is_numerical: bool = False

    def __post_init__(self) -> None:
        self.whole = self.formula

    @property
    def left(self) -> list[sp.Symbol]:
        return [x for x in self.variables if self.run.context.typical(x) not in self.found]

    def highest(self, name: Label) -> Step:
        """Add the line that gives the highest point, and return it. `found` then has each coordinate."""
        for array in filter(self.run.context.is_array, self.variables):
            self._entry_by_entry(array)
        while self.left:
            self._next()
        for x in reversed(self.found):
            self.found[x] = self._neat(self.found[x].xreplace(self.found))
        self._require_to_be_reached()
        column = sp.ImmutableMatrix([self.found[self.run.context.typical(x)] for x in self.variables])
        claim = ByTheorem(
            column if len(column) > 1 else column[0], name, theorem="highest", conditions=self.conditions
        )
        if self.is_numerical:
            return self.run.add("mode-numerically", claim, because=self.grounds, sign="≈")
        return self.run.add("mode", claim, because=self.grounds)

    def _neat(self, value: sp.Expr) -> sp.Expr:
        context = self.run.context
        return value.xreplace(context.numbers).evalf(_DIGITS) if value.has(sp.Float) else tidy(value, context)

    def _next(self) -> None:
        """A variable that another's range mentions has to wait for that one."""
        context, doubts = self.run.context, []
        has_numbers = context.has_numbers_for(self.formula, self.left)
        ready = [x for x in self.left if not any(x in context[y].free_symbols for y in self.left)]
        for x in sorted(ready, key=lambda x: not context[x].low.is_infinite):
            try:
                search = lambda x=x: course_of(self.formula, x, context, self._closed_ends(x))  # noqa: E731
                if (course := clock.within(_EFFORT, search) if has_numbers else search()) is None:
                    raise UndecidedError(f"The equation for {x} was not solved.")
                if depends(sp.Tuple(*course.conditions), self.left):
                    raise UndecidedError(
                        f"Whether the best {x} lies inside its range depends on the other unknowns."
                    )
            except UndecidedError as doubt:
                doubts.append(doubt)
            else:
                return self._take(x, course)
        for x in self.left if not self.formula.has(DataProduct) else ():
            self._show_slope(x)
        if not has_numbers:
            raise UndecidedError(
                f"No closed form was found for the highest point in {', '.join(map(str, self.left))}. With numbers for "
                "the data and the constants, it is found numerically."
            ) from doubts[0]
        return self._numerically(doubts[0])

    def _entry_by_entry(self, array: sp.Symbol) -> None:
        """Given the other unknowns, each entry has factors of its own, and so a best value of its own."""
        run, whole, others = self.run, self.formula, tuple(y for y in self.left if y != array)
        kept, context = of_one_entry(whole, array, run.context)
        x = context.typical(array)
        if any(depends(sp.Tuple(*context[context.typical(y)].free_symbols), self.left) for y in self.left):
            raise UndecidedError("With an array of parameters, no range may move with another parameter.")
        names = Names(context, [x], context.indices_of(array))
        kernel = names.in_means(collected(kept, [x], names, exact=False))
        self.formula = tidy_kernel(kernel, (x,), names.context)[1]
        names.state(run, self.formula)
        self.logged = sp.log(name := Label.named(self.what, [x]))
        claim = ByTheorem(self.formula, name, variables=(x,), theorem="one-entry")
        run.add("keep", claim, because=self.grounds, variable=x)
        course = course_of(self.formula, x, run.context, self._closed_ends(x))
        if depends(spelt_out(sp.Tuple(*course.conditions), run.context), others):
            raise UndecidedError(f"Whether the best {x} lies inside its range depends on the other unknowns.")
        if run.context.has_data:
            _require_of_the_data(spelt_out(sp.Tuple(*course.conditions), run.context), x, run.context)
        top = self._top(x, course, others)
        self.found[x] = spelt_out(top, run.context) if depends(spelt_out(top, run.context), others) else top
        if others:
            self._put_in(whole, x, top, others)

    def _put_in(self, whole: sp.Expr, x: sp.Symbol, top: sp.Expr, others: tuple[sp.Symbol, ...]) -> None:
        run = self.run
        self.formula = with_every_entry(whole, x, top, self.variables, run.context)
        if not any(map(run.context.is_array, others)):
            names = Names(run.context, others)
            self.formula = tidy_kernel(
                collected(self.formula, others, names, exact=False), others, names.context
            )[1]
            names.state(run, self.formula)
        self.name = Label.named(f"profile-{self.what}", others)
        self.logged = sp.log(self.name)
        claim = ByTheorem(self.formula, self.name, variables=others, theorem="profile")
        run.add("profile", claim, because=self.grounds, best=Relation(x, "=", top))

    def _closed_ends(self, x: sp.Symbol) -> list[sp.Expr]:
        ends = [
            end for end in (self.run.context[x].low, self.run.context[x].high) if end.is_finite is not False
        ]
        if self.allowed is None:
            return [end for end in ends if self.run.context.stated(x).contains(end) is sp.true]
        return [
            end for end in ends if not any(self._truth(c.xreplace({x: end})) is False for c in self.allowed)
        ]

    def _truth(self, condition: sp.Basic) -> bool | None:
        try:
            return holds(condition, self.run.context)
        except NeedSign:
            return None

    def _show_slope(self, x: sp.Symbol) -> None:
        run, context = self.run, self.run.context
        if context[x].discrete:
            if len(context[x].spans) == 1:
                source = self.formula / self.formula.xreplace({x: x - context[x].spans[0].step}) - 1
                run.add(
                    "term-ratio", Equal(slope_of(self.formula, x, context), Label.named("rise", [x]), source)
                )
            return
        add_slope(log_slope(self.formula, x, context), self.logged, x, run)

    def _top(self, x: sp.Symbol, course: Course, others: tuple[sp.Symbol, ...]) -> sp.Expr:
        """Show the course, and return its one highest point."""
        run = self.run
        if course.turn is not None or course.stretches:
            self._show_slope(x)
        peak = run.establish(Peak(self.formula, x, course.tops, course.conditions))
        self.grounds += (peak,)
        self._provide(course.conditions, "interior-mode-if")
        if course.turn is not None:
            sides = {"below": Relation(x, "<", course.turn), "above": Relation(x, ">", course.turn)}
            run.remark("one-turn", minor=False, what=self.what, others=others, **sides)
        for domain, way in course.stretches:
            rule = "rising" if way > 0 else "falling" if way < 0 else "level"
            run.remark(rule, what=self.what, where=Member(x, domain.as_set()), others=others)
        if len(course.tops) > 1 and not any(top.is_infinite for top in course.tops):
            run.remark("several-modes", what=self.what, points=course.tops)
            raise self._impossible(
                f"it is as high at {x} = {' as at '.join(map(self._in_words, course.tops))}"
            )
        top = max(course.tops, key=lambda top: bool(top.is_infinite))
        if top.is_infinite:
            raise self._none(x, top, "it never falls")
        may_be_a_pole = (
            not others and self.allowed is None and not self.found
        )  # as a mode in one variable may
        if not may_be_a_pole and height_at(self.formula, x, top, run.context).has(*UNDEFINED, sp.oo):
            raise self._none(x, top, "it grows without bound")
        return top

    def _take(self, x: sp.Symbol, course: Course) -> None:
        run, others = self.run, tuple(y for y in self.left if y != x)
        top = self.found[x] = self._top(x, course, others)
        if others:
            height = height_at(self.formula, x, top, run.context)
            self.formula, source = (
                tidy_kernel(height, others, run.context)[1],
                At(self.name, sp.Tuple(x), sp.Tuple(top)),
            )
            self.name = Label.named(f"profile-{self.what}", others)
            self.logged = sp.log(self.name)
            claim = Proportional(self.formula, self.name, source, variables=others)
            run.add("profile", claim, best=Relation(x, "=", top))

    def _provide(self, conditions: Conditions, rule: str) -> None:
        if conditions:
            self.run.add(rule, Provided(sp.And(*conditions)))
            self.conditions += conditions
            self.run.context = self.run.context.assuming(*positive_parts(conditions))

    def _in_words(self, value: sp.Expr) -> str:
        value = value.xreplace(self.run.context.numbers)
        return (
            f"{float(value):.6g}"
            if value.is_number and not value.is_Integer and value.is_finite
            else str(value)
        )

    def _none(self, x: sp.Symbol, top: sp.Expr, cause: str) -> UndecidedError | DoesNotExistError:
        self.run.remark("no-top", what=self.what, cause=cause, place=Relation(x, "→", top))
        return self._impossible(f"{cause} as {x} tends to {self._in_words(top)}")

    def _impossible(self, why: str) -> UndecidedError | DoesNotExistError:
        message = f"The {self.what} has no single highest point: {why}."
        if self.conditions:
            return UndecidedError(f"{message} That was shown only where {sp.And(*self.conditions)}.")
        return self.run.impossible("no-solution", message, self.grounds)

    def _require_to_be_reached(self) -> None:
        """The search was over the closure of the ranges."""
        for condition in self.allowed or ():
            if (truth := self._truth(at_the_top := condition.xreplace(self.found))) is False:
                x = next(x for x in self.found if depends(condition, [x]))
                self.run.remark("not-reached", place=Relation(x, "→", self.found[x]), condition=condition)
                raise self._impossible(
                    f"it rises as {x} tends to {self._in_words(self.found[x])}, but "
                    f"its range leaves that end out. If the model holds there too, declare the end with <= or >="
                )
            if truth is None:
                self._provide((at_the_top,), "provided")

    def _numerically(self, doubt: UndecidedError) -> None:
        """The inside of the ranges is searched, and so is each face that counts."""
        context, left = self.run.context, self.left
        are_intervals = all(len(context[x].spans) == 1 and not context[x].discrete for x in left)
        if any(x in self.may_have_poles for x in left if not context[x].discrete):
            raise UndecidedError(
                f"The {self.what} may be unbounded at an end that the data set, so a search would prove nothing."
            ) from doubt
        if len(left) == 1 and (not are_intervals or (self.allowed is None and not self.formula.has(*STAIRS))):
            return self._along_the_mass(doubt)
        if not are_intervals or self.formula.has(*STAIRS) or len(left) > _MOST_SEARCHED:
            raise doubt
        ends = [[None, *self._closed_ends(x)] for x in left]
        faces = (
            {x: e for x, e in zip(left, face, strict=True) if e is not None}
            for face in itertools.product(*ends)
        )
        found = [self._summit_of(face) for face in faces]
        highest = max(summit.height for summit in found)
        best = next((s for s in found if s.doubt is None and s.height > highest - 1e-7), None)
        if best is None:
            why = max(found, key=lambda summit: summit.height).doubt
            raise UndecidedError(
                f"A numerical search found no single highest point of the {self.what}: {why}."
            )
        self.run.remark(
            "searched",
            what=self.what,
            where=context.members(left),
            points=maxima.SCATTERED,
            starts=maxima.STARTS,
        )
        self.found |= best.place
        self.is_numerical = True
        return None

    def _along_the_mass(self, doubt: UndecidedError) -> None:
        """A search that takes lattices, ranges in pieces and poles, but needs a finite total."""
        (x,), context = self.left, self.run.context
        density = Belief(
            (Factor(self.formula, (x,)),), (x,), context, Label.named("kernel", [x]), is_derived=True
        )
        try:
            self.found[x], self.is_numerical = highest_point(Distribution(density)), True
        except DoesNotExistError:  # an improper density has a mode all the same
            raise doubt from None
        self.run.remark("searched-the-mass", what=self.what, where=context.members([x]))

    def _summit_of(self, face: dict[sp.Symbol, sp.Expr]) -> maxima.Summit:
        context = self.run.context
        ranges = [(x, d.at(face)) for x, d in ranges_of(self.left, context) if x not in face]
        if (formula := self.formula.xreplace(face)).has(*UNDEFINED) or formula == 0:
            return maxima.Summit(
                {}, -np.inf if formula == 0 else np.inf, f"it has no value where {_said(face)}"
            )
        found = maxima.summit(formula, ranges, context.numbers)
        return found._replace(place={**found.place, **face})


def _said(face: dict[sp.Symbol, sp.Expr]) -> str:
    return " and ".join(f"{x} = {end}" for x, end in face.items())


def _require_of_the_data(conditions: sp.Tuple, x: sp.Symbol, context: Context) -> None:
    data = MatrixValues.observed(context)
    for condition in conditions:
        if data.has_numbers_for(condition, context.letters) and not data.holds(condition):
            raise UndecidedError(
                f"The best {x} lies inside its range where {condition}, and some entry fails that."
            )

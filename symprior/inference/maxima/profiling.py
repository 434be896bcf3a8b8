"""The highest point in several variables: one at a time, each put into the formula before the next."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import sympy as sp

from symprior.algebra.cases import holds
from symprior.algebra.conditions import positive_parts
from symprior.algebra.kernels import depends
from symprior.algebra.signs import NeedSign
from symprior.algebra.tidy import tidy, tidy_kernel
from symprior.analysis.holding import of_one_entry, with_every_entry
from symprior.analysis.peaks import Course, are_apart, course_of, height_at, slope_of
from symprior.analysis.polishing import DIGITS
from symprior.core import clock
from symprior.core.claims import ByTheorem, Conditions, Equal, Peak, Proportional, Provided
from symprior.core.data_product import DataProduct
from symprior.core.display import At, Label, Member, Relation, number_or_matrix
from symprior.core.errors import DoesNotExistError, UndecidedError
from symprior.core.functions import STAIRS
from symprior.core.record import Step
from symprior.core.repeats import spelt_out
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import log_slope
from symprior.inference.maxima.curvature import add_slope
from symprior.inference.maxima.searching import Point, along_the_mass, over_the_faces
from symprior.numeric.columns import Columns
from symprior.probability.collecting.products import collected
from symprior.probability.collecting.statistics import Names

_EFFORT = 2_500  # ticks for one variable, where numbers can take over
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
    # Each variable, with the formula that it was found in.
    stages: dict[sp.Symbol, tuple[sp.Expr, Course]] = field(default_factory=dict)

    @property
    def is_a_mode(self) -> bool:
        return self.allowed is None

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
        for x in sorted(self.stages, key=lambda x: len(self.stages[x][1].tops), reverse=True):
            self._require_to_be_alone(x)
        self._require_to_be_reached()
        column = number_or_matrix([self.found[self.run.context.typical(x)] for x in self.variables])
        claim = ByTheorem(column, name, theorem="highest", conditions=self.conditions)
        if self.is_numerical:
            return self.run.add("mode-numerically", claim, because=self.grounds, sign="≈")
        return self.run.add("mode", claim, because=self.grounds)

    def _neat(self, value: sp.Expr) -> sp.Expr:
        context = self.run.context
        if not value.has(sp.Float):
            return tidy(value, context)
        # A searched 0 stays a Float, which is how marking and the checker know that it is not exact.
        return value.xreplace(context.numbers).evalf(DIGITS) or sp.Float(0, DIGITS)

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
                _require_fixed_conditions(sp.Tuple(*course.conditions), x, self.left)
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
        self.found |= self._numerically(doubts[0])
        self.is_numerical = True
        return None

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
        conditions = spelt_out(sp.Tuple(*course.conditions), run.context)
        _require_fixed_conditions(conditions, x, others)
        for condition in conditions if run.context.has_data else ():
            if Columns(run.context).for_every_entry(condition, context.indices_of(array)) is False:
                raise UndecidedError(
                    f"The best {x} lies inside its range where {condition}, and some entry fails that."
                )
        top = self._top(x, course, others)
        self.found[x] = in_full if depends(in_full := spelt_out(top, run.context), others) else top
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
        self._call_it_a_profile(others)
        claim = ByTheorem(self.formula, self.name, variables=others, theorem="profile")
        run.add("profile", claim, because=self.grounds, best=Relation(x, "=", top))

    def _call_it_a_profile(self, others: tuple[sp.Symbol, ...]) -> None:
        self.name = Label.named(f"profile-{self.what}", others)
        self.logged = sp.log(self.name)

    def _closed_ends(self, x: sp.Symbol) -> list[sp.Expr]:
        context = self.run.context
        ends = (end.point for end in context.finite_ends(x))
        if self.is_a_mode:
            return [end for end in ends if context.stated(x).contains(end) is sp.true]
        return [end for end in ends if self._counts(x, end)]

    def _truth(self, condition: sp.Basic) -> bool | None:
        context = self.run.context
        with contextlib.suppress(NeedSign):
            return holds(condition, context)
        in_numbers = condition.xreplace(context.numbers)
        return bool(in_numbers) if in_numbers in (sp.true, sp.false) else None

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
        top, *rivals = course.tops
        if rivals and not course.is_level and not all(self._counts(x, own) for own in course.tops):
            raise UndecidedError(
                f"The {self.what} comes as high at an end of {x} that is left out, as elsewhere."
            )
        if top.is_infinite and not rivals:
            raise self._none(x, top, "it never falls")
        # A density in one variable may have its mode at a pole or a jump.
        if (
            not (self.is_a_mode and len(self.variables) == 1)
            and height_at(self.formula, x, top, run.context) is sp.oo
        ):
            raise self._none(x, top, "it grows without bound")
        self.stages[x] = self.formula, course
        return top

    def _counts(self, x: sp.Symbol, place: sp.Expr) -> bool:
        is_left_out = any(self._truth(c.xreplace({x: place})) is False for c in self.allowed or ())
        return not (place.is_infinite or is_left_out)

    def _require_to_be_alone(self, x: sp.Symbol) -> None:
        """Tied values of x may meet, once the later variables are at their best; and at their ends a tie may arise."""
        (formula, course), context = self.stages[x], self.run.context
        top, *rivals = tops = tuple(own.xreplace(self.found) for own in course.tops)
        if (is_tied := are_apart(tops, context)) and not self.is_numerical:
            points = tuple(map(self._neat, tops))
            self.run.remark(
                "level-top" if course.is_level else "several-modes", what=self.what, points=points, variable=x
            )
            places = map(self._in_words, points)
            raise self._impossible(
                f"it is level for {x} from {' to '.join(places)}"
                if course.is_level
                else f"it is as high at {x} = {' as at '.join(places)}"
            )
        if is_tied is not False or (not rivals and self._is_idle(x, formula)):
            raise UndecidedError(
                f"The {self.what} may be just as high at another {x} as at {self._in_words(top)}."
            )

    def _is_idle(self, x: sp.Symbol, formula: sp.Expr) -> bool:
        """Whether x makes no difference, with the others on their ends, and yet has room to move."""
        context = self.run.context
        on_ends = {
            y: at for y, at in self.found.items() if y != x and at in (context[y].low, context[y].high)
        }
        width = (context[x].high - context[x].low).xreplace(self.found)
        return bool(on_ends) and not depends(formula.xreplace(on_ends), [x]) and width != 0

    def _take(self, x: sp.Symbol, course: Course) -> None:
        run, others = self.run, tuple(y for y in self.left if y != x)
        top = self.found[x] = self._top(x, course, others)
        if others:
            height = height_at(self.formula, x, top, run.context)
            self.formula, source = (
                tidy_kernel(height, others, run.context)[1],
                At(self.name, sp.Tuple(x), sp.Tuple(top)),
            )
            self._call_it_a_profile(others)
            claim = Proportional(self.formula, self.name, source, variables=others)
            run.add("profile", claim, best=Relation(x, "=", top))

    def _provide(self, conditions: Conditions, rule: str) -> None:
        if in_numbers := [
            c for c in conditions if self.run.context.has_numbers_for(c) and not self._truth(c)
        ]:
            raise UndecidedError(
                f"There is a highest point where {in_numbers[0]}, and these data were not shown to meet that."
            )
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

    def _numerically(self, doubt: UndecidedError) -> Point:
        context, left = self.run.context, self.left
        are_intervals = all(len(context[x].spans) == 1 and not context[x].discrete for x in left)
        has_stairs = self.formula.has(*STAIRS)
        if any(x in self.may_have_poles for x in left if not context[x].discrete):
            raise UndecidedError(
                f"The {self.what} may be unbounded at an end that the data set, so a search would prove nothing."
            ) from doubt
        if len(left) == 1 and (not are_intervals or (self.is_a_mode and not has_stairs)):
            with contextlib.suppress(DoesNotExistError):  # an improper density has a mode all the same
                return along_the_mass(self.formula, left[0], self.what, self.run)
        elif are_intervals and not has_stairs and len(left) <= _MOST_SEARCHED:
            return over_the_faces(self.formula, {x: self._closed_ends(x) for x in left}, self.what, self.run)
        raise doubt


def _require_fixed_conditions(conditions: sp.Tuple, x: sp.Symbol, unknowns: Sequence[sp.Symbol]) -> None:
    if depends(conditions, unknowns):
        raise UndecidedError(f"Whether the best {x} lies inside its range depends on the other unknowns.")

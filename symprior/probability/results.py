"""What an operation returns: a formula in the caller's symbols, its conditions and its derivation."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import mpmath
import sympy as sp

from symprior.base import clock
from symprior.base.data_product import NUMERICAL, DataProduct
from symprior.base.derivation import Derivation, Displayed, Verdict, Witness
from symprior.base.display import Assumed, IsFinite, Member, Relation
from symprior.base.errors import InputError
from symprior.base.numeric.crosscheck import value_at
from symprior.base.numeric.precise import precise
from symprior.base.numeric.quadrature import Inaccurate
from symprior.base.scope import Scope
from symprior.base.work import Work, working
from symprior.parsing.formulas import Vocabulary
from symprior.probability.inputs import as_formula

Values = dict[sp.Basic, sp.Expr]
_TIME_TO_PUBLISH = 60.0  # seconds: putting in the numbers evaluates special functions


def public(expr: Any, scope: Scope) -> Any:
    """`expr` in the caller's own symbols, with named numbers and statistics written out."""
    numbers = scope.numbers
    if isinstance(expr, sp.MatrixBase):
        return expr.applyfunc(lambda entry: public(entry, scope))
    if numbers:
        expr = _with_numbers(_with_data_summed_up(expr, scope), numbers)
    meanings = {
        s: d.meaning for s, d in scope.declarations.items() if d.meaning is not None and s not in numbers
    }
    expr = expr.xreplace(meanings).xreplace({s: d.symbol for s, d in scope.declarations.items()})
    if not expr.has(DataProduct, Assumed):
        return expr
    expr = expr.xreplace({product: product.doit() for product in expr.atoms(DataProduct)})
    return expr.xreplace(
        {a: a.args[0].doit() if isinstance(a.args[0], IsFinite) else a.args[0] for a in expr.atoms(Assumed)}
    )


def _with_data_summed_up(expr: Any, scope: Scope) -> Any:
    """A number for each constant that holds a product over data. SymPy would take minutes just to print it."""
    if not expr.has(DataProduct) or isinstance(expr, Assumed):
        return expr
    if isinstance(expr, sp.Expr) and scope.has_numbers_for(expr):
        with contextlib.suppress(Inaccurate):  # it then stays an integral
            return sp.Float(value_at(expr, scope.numbers), 15)
    return (
        expr.func(*(_with_data_summed_up(arg, scope) for arg in expr.args))
        if expr.is_Add or expr.is_Mul
        else expr
    )


def _with_numbers(expr: Any, numbers: Mapping[sp.Symbol, sp.Expr]) -> Any:
    """Exact where that is short, and a decimal where it would run to pages."""
    if expr.free_symbols.isdisjoint(numbers):
        return expr

    def is_number(part: sp.Basic) -> bool:
        return (
            isinstance(part, sp.Expr)
            and part.free_symbols <= numbers.keys()
            and not part.has(sp.Integral, sp.Sum)
        )

    if is_number(expr):
        if expr.is_rational_function() and not expr.has(sp.Function):
            value = expr.xreplace(numbers)
            if value.is_Rational and (value.q == 1 or len(str(value.q)) <= 9):
                return value
        return sp.Float(value_at(expr, numbers), 15)
    if expr.is_Mul or expr.is_Add:
        constant = expr.func(*filter(is_number, expr.args))
        others = (arg for arg in expr.args if not is_number(arg))
        return expr.func(*(_with_numbers(arg, numbers) for arg in (constant, *others)))
    return expr.func(*(_with_numbers(arg, numbers) for arg in expr.args))


def public_table(symbols: Iterable[sp.Symbol], scope: Scope) -> dict[sp.Symbol, sp.Set]:
    return {
        scope.declarations[s].symbol: scope.stated(s).map(lambda end: public(end, scope)).as_set()
        for s in symbols
        if scope.declarations[s].meaning is None
    }


def published(witness: Witness, scope: Scope) -> Witness:
    """A witness in the caller's own symbols."""

    def own(x: sp.Basic) -> sp.Basic:
        return scope.declarations[x].symbol if x in scope else x

    points = ({own(x): v for x, v in point.items() if x not in scope.numbers} for point in witness.points)
    return replace(witness, points=tuple(points))


def affirmed(work: Work, conditions: Iterable[sp.Basic] = ()) -> Verdict:
    """The verdict on a claim that holds wherever these conditions, and whatever had to be assumed, do."""
    condition = sp.And(*map(work.scope.adopt, (*conditions, *work.assumed)))
    if condition is sp.true:
        return work.verdict("proved")
    work.mark_result()
    work.remark("provided", condition=condition)
    return work.verdict("conditional", condition=public(condition, work.scope))


def members(symbols: Iterable[sp.Symbol], scope: Scope) -> tuple[Member | Relation, ...]:
    """Each symbol with its set or its value, for the wording of a step."""
    meanings = {s: scope.declarations[s].meaning for s in symbols}
    return tuple(
        Member(s, scope.stated(s).as_set()) if m is None else Relation(s, "=", m) for s, m in meanings.items()
    )


@dataclass(frozen=True, repr=False, eq=False)
class Result(Displayed):
    """`formula` and `requirements` are in the scope's private symbols; users read `expr` and `conditions`."""

    formula: Any
    scope: Scope
    derivation: Derivation
    requirements: tuple[sp.Basic, ...] = ()

    @staticmethod
    def of(work: Work, requirements: Iterable[sp.Basic] = ()) -> Result:
        """The result that the last step gives."""
        work.mark_result()
        formula, scope = work.steps[-1].output, work.scope
        if formula.has(*NUMERICAL) and not formula.is_Matrix and scope.has_numbers_for(formula):
            with contextlib.suppress(Inaccurate):  # the integral stands, and `.at` gives the reason
                work.remark("numerically", value=sp.Float(value_at(formula, scope.numbers), 15))
                work.mark_result()
        return Result(formula, scope, work.derivation, tuple(dict.fromkeys((*requirements, *work.assumed))))

    @functools.cached_property
    def expr(self) -> Any:
        if not self.scope.numbers:
            return public(self.formula, self.scope)
        with working("value", _TIME_TO_PUBLISH):
            return public(self.formula, self.scope)

    @property
    def matrix(self) -> sp.ImmutableMatrix:
        return sp.ImmutableMatrix(self.expr if isinstance(self.expr, sp.MatrixBase) else [[self.expr]])

    @property
    def conditions(self) -> tuple[sp.Basic, ...]:
        return tuple(public(condition, self.scope) for condition in self.requirements)

    @property
    def assumed(self) -> tuple[sp.Basic, ...]:
        """The requirements that are hypotheses left unproved, and not ranges of the symbols."""
        return tuple(condition for condition in self.requirements if isinstance(condition, Assumed))

    def __float__(self) -> float:
        return float(self.at({}))

    def at(self, point: Mapping[Any, Any], *, time_limit: float = clock.DEFAULT_TIME_LIMIT) -> Any:
        """The numerical value: a float, or a SymPy Float if it is beyond a float's range."""
        with working("value", time_limit):
            values = self._values(point)
            if isinstance(self.formula, sp.MatrixBase):
                return sp.ImmutableMatrix(self.formula.applyfunc(lambda entry: _number(entry, values)))
            return _number(self.formula, values) if self._is_on_support(values) else 0.0

    def _is_on_support(self, values: Values) -> bool:
        return True

    def _needed(self) -> set[sp.Basic]:
        return set(self.formula.free_symbols)

    def _values(self, point: Mapping[Any, Any], exempt: Iterable[sp.Symbol] = ()) -> Values:
        if not isinstance(point, Mapping):
            raise InputError("A point maps symbols to numbers, as in {p: 0.3}.")
        values: Values = {}
        for key, value in point.items():
            if isinstance(key, sp.Indexed):
                values[sp.IndexedBase(key.base.name)[key.indices]] = _coordinate(key, value)
            elif isinstance(value, Iterable) and not isinstance(value, str):
                values.update(
                    {sp.IndexedBase(str(key))[k]: _coordinate(key, v) for k, v in enumerate(value, 1)}
                )
            elif str(key) in self.scope.named:
                values[self.scope.named[str(key)]] = _coordinate(key, value)
        needed = self._needed().union(*(c.free_symbols for c in self.requirements))
        for symbol, declaration in self.scope.declarations.items():
            if symbol not in values and declaration.meaning is not None:
                if symbol in self.scope.numbers:
                    values[symbol] = declaration.meaning
                elif symbol in needed:
                    values[symbol] = sp.Float(precise(declaration.meaning, values), 40)
            elif symbol in needed and symbol not in values:
                raise InputError(f"A value for {symbol} is needed.")
            elif symbol in needed and symbol not in exempt and lies_in(symbol, values, self.scope) is False:
                where = public_table([symbol], self.scope).get(declaration.symbol)
                raise InputError(f"{symbol} = {values[symbol]} is outside its range, {where}.")
        for condition in self.requirements:
            if precise(condition, values) is False:
                raise InputError(f"The result holds only where {public(condition, self.scope)}.")
        return values


def lies_in(symbol: sp.Symbol, values: Values, scope: Scope) -> bool | None:
    """Whether a symbol's value is in its stated domain; None if that needs values that are not given."""
    domain = scope.stated(symbol)
    if not domain.free_symbols <= values.keys():
        return None
    x = precise(symbol, values)
    for span in domain.spans:
        low, high, step = (precise(end, values) for end in (span.low, span.high, span.step))
        if (low < x or (span.low_closed and low == x)) and (x < high or (span.high_closed and x == high)):
            steps = (x - (low if mpmath.isfinite(low) else high if mpmath.isfinite(high) else 0)) / (
                step or 1
            )
            if not span.discrete or abs(steps - round(steps)) < 1e-25:
                return True
    return False


def _coordinate(key: Any, value: Any) -> sp.Expr:
    number = as_formula(value, Vocabulary())
    if not (number.is_number and number.is_finite):
        raise InputError(f"The value of {key} must be a finite number, not {value}.")
    return number


def _number(formula: sp.Expr, values: Values) -> Any:
    value = value_at(formula, values)
    if not mpmath.isfinite(value):
        raise InputError("The formula has no finite value at this point.")
    return float(value) if value == 0 or 1e-300 < abs(value) < 1e300 else sp.Float(value, 15)

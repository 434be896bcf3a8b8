"""The logarithm of a density, in a form that neither overflows nor rounds 1 + u to 1."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p

from symprior.algebra.products import factored
from symprior.algebra.signs import is_nonnegative, is_positive, sign
from symprior.core.arrays import IndexProduct, IndexSum, OverIndex
from symprior.core.context import Context
from symprior.core.functions import facts
from symprior.core.repeats import closed, opened
from symprior.export import nodes
from symprior.export.nodes import SPELLINGS, Log1mExp, Log1pExp, LogGamma, LogPhi, LogSumExp

Mender = Callable[[sp.Expr, "Rewriter", bool], sp.Expr | None]
_OVERFLOWING = (
    sp.exp,
    sp.gamma,
    sp.factorial,
    sp.beta,
    sp.binomial,
    sp.besseli,
    sp.besselk,
    sp.cosh,
    sp.sinh,
)


def log(expr: sp.Expr) -> sp.Expr:
    return sp.log(expr, evaluate=expr.is_number)


def terms_of_the_log(formula: sp.Expr, context: Context) -> Iterator[sp.Expr]:
    """In ordinary functions. The formula is not negative, so each factor counts by its size."""
    for factor in sp.Mul.make_args(formula):
        base, power = factor.as_base_exp()
        if base is sp.E:
            yield from sp.Add.make_args(power)
        elif (odds := _odds_against(base, context)) is not None:
            yield -power * log(1 + odds)
        elif base.is_Mul or isinstance(base, sp.exp | sp.Abs) or (base.is_Pow and power != 1):
            inner = base.args[0] if isinstance(base, sp.Abs) else base
            yield (
                power * sp.Add(*terms_of_the_log(inner, context), evaluate=False)
                if power.free_symbols
                else sp.Add(*(power * t for t in terms_of_the_log(inner, context)))
            )
        elif base.is_number and power.is_number:
            yield power * sp.log(abs(base))
        else:
            size = (
                base
                if is_nonnegative(base, context)
                else -base
                if is_nonnegative(-base, context)
                else sp.Abs(base, evaluate=False)
            )
            yield power * log(size)


def _odds_against(share: sp.Expr, context: Context) -> sp.Expr | None:
    """b/a, for a share a/(a + b)."""
    top, bottom = share.as_numer_denom() if share.is_Mul else (sp.S.One, sp.S.One)
    is_a_share = (
        top in bottom.args
        and bottom.is_Add
        and is_positive(top, context)
        and is_nonnegative(bottom - top, context)
    )
    return (bottom - top) / top if is_a_share else None


def _with_log_betas(total: sp.Expr, context: Context) -> sp.Expr:
    """log Γ(a + h) - log Γ(a) would cancel for a large a, and the libraries' log beta does not."""
    above, below = (
        [t.as_coeff_Mul()[1] for t in sp.Add.make_args(total) if isinstance(way * t, LogGamma)]
        for way in (1, -1)
    )
    for top, bottom in itertools.product(above, below):
        (whole,), (a,) = top.args, bottom.args
        if (
            total.has(top)
            and total.has(bottom)
            and is_positive(a, context)
            and is_nonnegative(whole - a, context)
            and a.free_symbols <= whole.free_symbols > (whole - a).free_symbols
        ):
            return _with_log_betas(
                total - top + bottom + LogGamma(whole - a + 1) - log(whole) - nodes.LogBeta(a, whole - a + 1),
                context,
            )
    return total


def _is_exponential(term: sp.Expr) -> bool:
    """Whether its logarithm knows more of it than a double does."""
    return term.has(*_OVERFLOWING) or any(
        not p.exp.is_Integer or (p.base.is_Add and abs(p.exp) > 1) for p in term.atoms(sp.Pow)
    )


@dataclass(frozen=True)
class Rewriter:
    """`mend` may offer code for a part in one variable. It is told whether the part is a term of the logarithm."""

    context: Context
    mend: Mender | None = None

    @property
    def plain(self) -> Rewriter:
        return replace(self, mend=None)

    def logged(self, formula: sp.Expr) -> sp.Expr:
        terms = [part for term in terms_of_the_log(formula, self.context) for part in sp.Add.make_args(term)]
        return _with_log_betas(self._added(terms, is_a_log=True), self.context)

    def _added(self, terms: list[sp.Expr], *, is_a_log: bool) -> sp.Expr:
        """Terms in the same symbols may cancel each other, so they are mended together."""
        groups: dict[frozenset[sp.Basic], list[sp.Expr]] = {}
        for term in terms:
            groups.setdefault(frozenset(term.free_symbols), []).append(term)
        mended = (
            (group, self.mend and self.mend(sp.Add(*group), self, is_a_log)) for group in groups.values()
        )
        return sp.Add(*(code or sp.Add(*map(self._of_its_parts, group)) for group, code in mended))

    def value(self, expr: sp.Basic) -> sp.Basic:
        if expr.is_Add and (found := self._beside_one(expr)) is not None:
            return found
        if isinstance(expr, sp.Expr) and expr.args:
            return self._added(list(sp.Add.make_args(expr)), is_a_log=False)
        return self._of_its_parts(expr)

    def _beside_one(self, total: sp.Add) -> sp.Expr | None:
        """c(u - 1) as c expm1(log u)."""
        constant, rest = total.as_coeff_Add()
        if (
            constant
            and rest.as_coeff_Mul()[0] == -constant
            and _is_exponential(rest)
            and is_nonnegative(-rest / constant, self.context)
        ):
            return -constant * expm1(self.logged(-rest / constant), evaluate=False)
        return None

    def _of_its_parts(self, expr: sp.Basic) -> sp.Basic:
        if not expr.args or (not expr.free_symbols and isinstance(expr, sp.Expr) and expr.is_number):
            return expr
        if isinstance(expr, OverIndex):
            term, indices, inside = opened(expr, self.context)
            return closed(type(expr), replace(self, context=inside).value(term), indices, inside)
        if isinstance(expr, sp.log):
            return self._log_of(expr.args[0])
        if expr.is_Mul:
            return self._product(expr)
        if isinstance(expr, sp.Max | sp.Min):
            return functools.reduce(
                nodes.Larger if isinstance(expr, sp.Max) else nodes.Smaller, map(self.value, expr.args)
            )
        if isinstance(expr, sp.polygamma) and expr.args[0] in (0, 1):
            return (nodes.Trigamma if expr.args[0] else nodes.Digamma)(self.value(expr.args[1]))
        if isinstance(expr, sp.uppergamma | sp.lowergamma | sp.besselk):
            return sp.exp(self._log_of(expr), evaluate=False)
        if type(expr) not in SPELLINGS and (definition := facts(expr).definition):
            return self.value(definition(*expr.args))
        parts = map(self.value, expr.args)
        return (
            expr.func(*parts, evaluate=False)
            if isinstance(expr, sp.Function) and not isinstance(expr, sp.Piecewise)
            else expr.func(*parts)
        )

    def _product(self, expr: sp.Mul) -> sp.Expr:
        weight, logs = expr.as_independent(sp.log, as_Add=False)
        if (
            isinstance(logs, sp.log)
            and weight.free_symbols
            and 0 in sign(weight, self.context)
            and self._may_vanish(logs.args[0])
        ):
            return nodes.Weighted(self.value(weight), self._log_of(logs.args[0]))
        large = [f for f in expr.args if f.has(*_OVERFLOWING) and is_nonnegative(f, self.context)]
        if len(large) > 1:  # each may overflow where their product does not
            return sp.exp(self.logged(sp.Mul(*large)), evaluate=False) * self.value(expr / sp.Mul(*large))
        return sp.Mul(*map(self.value, expr.args))

    def _may_vanish(self, base: sp.Expr) -> bool:
        spans = (
            span for x in self.context.ordered(base.free_symbols) for span in self.context.stated(x).spans
        )
        return 0 in sign(base, self.context) or any(
            span.low_closed or span.high_closed for span in spans if not span.discrete
        )

    def _log_of(self, base: sp.Expr) -> sp.Expr:
        value, args = self.value, base.args
        if base.is_Mul and args[0] == -1 and len(args) == 2 and not args[1].is_Pow:
            return log(-value(args[1]))
        if base.is_Mul or base.is_Pow or isinstance(base, sp.exp):
            return self.logged(base)
        if isinstance(base, IndexProduct):
            term, indices, inside = opened(base, self.context)
            return closed(IndexSum, replace(self, context=inside).logged(term), indices, inside)
        if isinstance(base, sp.Piecewise):
            return sp.Piecewise(
                *((-sp.oo if piece == 0 else self.logged(piece), value(holds)) for piece, holds in args)
            )
        if (
            isinstance(base, sp.Abs)
            and not args[0].is_Add
            and isinstance(args[0], sp.gamma | sp.Piecewise | IndexProduct)
        ):
            return self._log_of(args[0])
        if (total := args[0] if isinstance(base, sp.Abs) else base).is_Add and (
            found := self._log_of_a_sum(total)
        ) is not None:
            return found
        match base:
            case sp.gamma():
                return LogGamma(value(args[0]))
            case sp.beta():
                return nodes.LogBeta(*map(value, args))
            case sp.binomial():
                return self._log_of_a_binomial(*args)
            case sp.erfc():
                return sp.log(2) + LogPhi(value(-sp.sqrt(2) * args[0]))
            case sp.besseli() | sp.besselk() if is_nonnegative(args[1], self.context):
                return (nodes.LogBesselI if isinstance(base, sp.besseli) else nodes.LogBesselK)(
                    *map(value, args)
                )
            case sp.uppergamma() | sp.lowergamma() if sign(args[0], self.context) == {1}:
                share = nodes.UpperShare if isinstance(base, sp.uppergamma) else nodes.LowerShare
                return LogGamma(value(args[0])) + log(share(*map(value, args)))
            case sp.uppergamma() | sp.lowergamma() | sp.besselk():
                return log(base)
            case sp.factorial() | sp.cosh() | sp.sinh() | sp.sech() if definition := facts(base).definition:
                return self.logged(definition(*args))
        return log(value(base))

    def _log_of_a_binomial(self, top: sp.Expr, bottom: sp.Expr) -> sp.Expr:
        """In whole numbers it is 0 out of range, where Stan's log beta would raise an error."""
        found = -log1p(self.value(top), evaluate=False) - nodes.LogBeta(
            self.value(bottom + 1), self.value(top - bottom + 1)
        )
        doubts = [
            k >= 0 for k in (bottom, top - bottom) if k.is_integer and not is_nonnegative(k, self.context)
        ]
        return sp.Piecewise((found, sp.And(*doubts)), (-sp.oo, True))

    def _log_of_a_sum(self, total: sp.Add) -> sp.Expr | None:
        """Of its size. None where the plain logarithm is as good."""
        context, (constant, rest) = self.context, total.as_coeff_Add()
        top, bottom = total.as_numer_denom()
        if bottom.has(sp.exp) and not (top := sp.expand_mul(top)).is_Add:  # 1 - 1/(1 + eˣ)
            return self.logged(top / bottom)
        if (
            constant
            and isinstance(error := (rest / constant).as_coeff_Mul()[1], sp.erf)
            and abs(way := rest / constant / error) == 1
        ):
            return sp.log(2 * abs(constant)) + LogPhi(self.value(way * sp.sqrt(2) * error.args[0]))
        if total.has(sp.erf) and (apart := factored(total, context)).is_Mul:  # 1 - erf²
            return self.logged(apart)
        signs = [sign(term, context) - {0} for term in total.args]
        has_powers = any(
            _is_exponential(term) or (term.has(sp.Pow) and is_nonnegative(term, context))
            for term in total.args
        )
        if has_powers and all(own == signs[0] and len(own) == 1 for own in signs):
            if constant:
                return sp.log(abs(constant)) + Log1pExp(self.logged(rest / constant))
            return functools.reduce(LogSumExp, map(self.logged, total.args))
        if (
            len(signs) == 2
            and all(len(own) == 1 for own in signs)
            and total.has(sp.exp) | any(_has_a_power(t) for t in total.args)
        ):
            first, second = map(self.logged, total.args)
            way = sign(total, context) - {0}
            if len(way) == 1:
                larger, smaller = (first, second) if way == signs[0] else (second, first)
                return larger + Log1mExp(smaller - larger)
            return nodes.Larger(first, second) + Log1mExp(-sp.Abs(first - second, evaluate=False))
        if total.has(sp.exp) and all(len(own) == 1 for own in signs):  # beside the largest, none overflows
            logs = [self.logged(term) for term in total.args]
            top = functools.reduce(nodes.Larger, logs)
            shares = (
                min(own) * sp.exp(one - top, evaluate=False) for own, one in zip(signs, logs, strict=True)
            )
            return top + log(sp.Abs(sp.Add(*shares), evaluate=False))
        if abs(constant) == 1 and is_nonnegative(total * constant, context) and not rest.has(sp.Function):
            return log1p(self.value(rest * constant), evaluate=False)
        return None


def _has_a_power(term: sp.Expr) -> bool:
    return isinstance(term.as_coeff_Mul()[1], sp.Pow) and _is_exponential(term)

"""When a matrix is definite, or can be inverted: what follows from its form, and what is left to assume."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import sympy as sp

from symprior.algebra.conditions import parts_of, relation
from symprior.algebra.linear.coefficients import neat
from symprior.algebra.linear.normal import Word, monomial, terms_of, tidy
from symprior.algebra.positivity import NONNEGATIVE, POSITIVE, Signs
from symprior.core import matrices as m
from symprior.core.arrays import OverIndex
from symprior.core.caches import cached
from symprior.core.claims import Conditions
from symprior.core.context import Context
from symprior.core.matrices import Definite, Invertible
from symprior.core.repeats import opened
from symprior.core.shapes import entrywise, plus, summed, times, transposed


@dataclass(frozen=True)
class Definiteness:
    """These rules and those for the signs of numbers, in `Scope`, call on each other."""

    context: Context
    assumed: Conditions = ()

    def tidy(self, expr: sp.Basic) -> sp.Basic:
        return tidy(expr, self.context)

    def inside(self, node: OverIndex) -> tuple[sp.Expr, Self]:
        term, _, context = opened(node, self.context)
        return term, replace(self, context=context)

    def sign(self, number: sp.Expr) -> Signs:
        raise NotImplementedError

    def is_positive(self, number: sp.Expr) -> bool:
        return self.sign(number) == POSITIVE

    def _middle(self, word: Word) -> tuple[Word, Word] | None:
        """B and W, if the word is B′WB for a semidefinite W of at most one letter."""
        half, rest = divmod(len(word), 2)
        right, middle = word[half + rest :], word[half : half + rest]
        is_mirrored = not half or monomial(transposed(times(*right)), self.context) == (1, word[:half])
        return (right, middle) if is_mirrored and all(map(self._is_semidefinite_letter, middle)) else None

    def _is_semidefinite_letter(self, letter: m.Matrix) -> bool:
        if Definite(letter) in self.assumed:
            return True
        if isinstance(letter, m.MatrixIndexSum | m.Diagonal):
            term, scope = self.inside(letter)
            return scope.is_semidefinite(term)
        if isinstance(letter, m.Kronecker):
            return all(map(self.is_semidefinite, letter.args))
        if isinstance(letter, m.Named | m.Inverse | m.MatrixSum):
            return self.is_semidefinite(letter if isinstance(letter, m.MatrixSum) else letter.args[-1])
        return type(letter) is m.MatrixVariable and letter.space.kind == "definite"

    @cached
    def is_semidefinite(self, matrix: sp.Expr) -> bool:
        if not isinstance(matrix, m.Matrix):
            return self.sign(matrix) <= NONNEGATIVE
        terms = terms_of(matrix, self.context).items()
        return all(self.sign(c) <= NONNEGATIVE and self._middle(word) is not None for word, c in terms)

    def is_definite(self, matrix: sp.Expr) -> bool:
        return not self.needs(Definite(matrix))

    @cached
    def needs(self, condition: sp.Basic) -> Conditions:
        """Conditions that, with what is assumed, say the same as this one: none if it holds, and False if it fails."""
        if isinstance(condition, sp.And):
            return parts_of(*(part for c in condition.args for part in self.needs(c)))
        if isinstance(condition, Definite | Invertible):
            found = (self._for_definite if isinstance(condition, Definite) else self._for_invertible)(
                *condition.args
            )
        elif isinstance(condition, m.Positive):
            term, scope = self.inside(entrywise(m.Column, sp.S, *condition.args))
            signs_taken = scope.sign(scope.tidy(term))
            found = (
                sp.S(signs_taken == POSITIVE)
                if signs_taken == POSITIVE or 1 not in signs_taken
                else condition,
            )
        elif isinstance(condition, sp.Gt | sp.Lt):
            found = self._for_positive(condition.gts - condition.lts)
        else:
            found = (condition,)
        return parts_of(*(c for c in found if c not in self.assumed and c is not sp.true))

    def _for_positive(self, number: sp.Expr) -> Conditions:
        """1/c is positive wherever it is defined, but c may be 0."""
        powers = (factor.as_base_exp() for factor in sp.Mul.make_args(number))
        number = sp.Mul(
            *(base ** (-power if power.is_Number and power < 0 else power) for base, power in powers)
        )
        if isinstance(number, m.Determinant) and self.is_semidefinite(number.args[0]):
            return self._for_definite(number.args[0])
        if self.is_positive(number) or 1 not in self.sign(number):
            return (sp.S(self.is_positive(number)),)
        left = sp.Mul(*(f for f in sp.Mul.make_args(neat(number)) if not self.is_positive(f)))
        left = left.primitive()[1]
        return (relation(left) if not m.has_matrices(left) else sp.Gt(left, 0, evaluate=False),)

    def _for_definite(self, matrix: sp.Expr) -> Conditions:
        if not isinstance(matrix, m.Matrix):
            return self._for_positive(matrix)
        number, word = monomial(matrix, self.context)
        own = times(*word) if word else m.Identity(matrix.shape[0])
        if number == 0 or self.is_positive(matrix.shape[0] - self._most_rank(own)):
            return (sp.false,)
        if not self.is_semidefinite(own):
            return (Definite(own if self.is_positive(number) else self.tidy(matrix)),)
        if len(word) == 1 and isinstance(word[0], m.Inverse | m.Named):
            return *self._for_positive(number), *self._for_definite(word[0].args[-1])
        parts = self._plain_terms(own)
        if any(isinstance(p, m.Identity) or Definite(p) in self.assumed for p in parts):
            return self._for_positive(number)
        if len(parts) == 1 and (root := self._square_root(parts[0])) is not None:
            return *self._for_positive(number), *self._for_invertible(root)
        return *self._for_positive(number), Definite(self.tidy(plus(*dict.fromkeys(parts))))

    def _square_root(self, matrix: m.Matrix) -> sp.Expr | None:
        found = self._middle(matrix.args) if isinstance(matrix, m.MatrixProduct) else None
        return times(*found[0]) if found and not found[1] and len(set(times(*found[0]).shape)) == 1 else None

    def _plain_terms(self, matrix: m.Matrix) -> list[m.Matrix]:
        """Semidefinite terms whose sum has the same rank: without positive weights, so X′X for X′WX."""
        found: list[m.Matrix] = []
        for word, number in terms_of(matrix, self.context).items():
            right, middle = self._middle(word) or ((), word)
            inside = (
                self._plain_letter(middle[0]) if middle else [m.Identity((right or (matrix,))[0].shape[0])]
            )
            weight = sp.S.One if self.is_positive(number) else number
            if inside == [m.Identity(inside[0].shape[0])] and [type(letter) for letter in right] == [m.Basis]:
                right, inside = (), [m.Identity(matrix.shape[0])]  # a basis has full rank
            outside = times(*right) if right else sp.S.One
            found += (self.tidy(times(weight, transposed(outside), part, outside)) for part in inside)
        return found

    def _plain_letter(self, letter: m.Matrix) -> list[m.Matrix]:
        whole = m.Identity(letter.shape[0])
        if isinstance(letter, m.MatrixVariable | m.Inverse) or Definite(letter) in self.assumed:
            return [whole]  # an inverse exists, by a condition of its own
        if isinstance(letter, m.Named | m.MatrixSum):
            parts = self._plain_terms(letter.definition if isinstance(letter, m.Named) else letter)
            return [whole] if any(p == whole or Definite(p) in self.assumed for p in parts) else parts
        if isinstance(letter, m.Kronecker):
            return [whole if all(map(self.is_definite, letter.args)) else letter]
        term, indices, context = opened(letter, self.context)
        scope = replace(self, context=context)
        if isinstance(letter, m.Diagonal):
            return [letter if scope.needs(Definite(term)) else whole]
        parts = scope._plain_terms(term)
        return [self.tidy(summed(part, indices, self.context)) for part in parts]

    def _most_rank(self, matrix: sp.Expr) -> sp.Expr:
        """A bound, which need not be the best."""
        if isinstance(matrix, m.MatrixSum):
            return sp.Add(*map(self._most_rank, matrix.args))
        if (
            isinstance(matrix, m.MatrixIndexSum)
            and matrix.limits[0] not in self._most_rank(matrix.term).free_symbols
        ):
            return (matrix.limits[2] - matrix.limits[1] + 1) * self._most_rank(matrix.term)
        letters = (
            [f for f in matrix.args if isinstance(f, m.Matrix)] if isinstance(matrix, m.MatrixProduct) else []
        )
        sizes = [size for letter in letters or [matrix] for size in letter.shape]
        return min((size for size in sizes if size.is_Integer), default=sizes[0])

    def _for_invertible(self, matrix: sp.Expr) -> Conditions:
        number, word = monomial(matrix, self.context)
        found = [] if 0 not in self.sign(number) else [sp.Ne(number, 0)]
        is_cut = all(len(set(letter.shape)) == 1 for letter in word)
        for part in word if is_cut else [times(*word)]:
            if isinstance(part, m.Inverse | m.Transposed):
                found += self._for_invertible(part.args[0])
            elif self.is_semidefinite(part):
                found += self._for_definite(part)
            elif self.is_positive(part.shape[0] - self._most_rank(part)):
                found.append(sp.false)
            elif Definite(part) not in self.assumed:
                found.append(Invertible(part))
        return tuple(found)

    def where_defined(self, *formulas: sp.Basic) -> Conditions:
        """That each matrix which the formulas invert, even under a sum, can be inverted."""
        return parts_of(*(c for formula in formulas for c in self._of_inverses(formula)))

    def _of_inverses(self, expr: sp.Basic) -> Iterable[sp.Basic]:
        if not expr.has(m.Inverse):
            return
        term, scope = self.inside(expr) if isinstance(expr, OverIndex) else (expr, self)
        for part in (term,) if term is not expr else expr.args:
            yield from scope._of_inverses(part)
        if isinstance(expr, m.Inverse):
            yield from self.needs(Invertible(expr.args[0]))

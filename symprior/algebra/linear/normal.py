"""The tidy form of a formula with matrices.

A matrix is a sum of words, each with a number in front. Inverses cancel and numbers come out, but no product is
multiplied out: a bracket such as (y - Xβ) is one letter of its word, and is always written the same way.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator

import sympy as sp

from symprior.algebra.linear.coefficients import common_factor, divided, is_negative, neat
from symprior.core import matrices as m
from symprior.core.arrays import Element, IndexProduct, IndexSum, OverIndex, letters_in
from symprior.core.caches import cached
from symprior.core.clock import tick
from symprior.core.context import Context
from symprior.core.matrices import Matrix, Shape, shape_of
from symprior.core.repeats import bound_index
from symprior.core.shapes import entry, identity, inverse, times, transposed, unused_index, zeros

Word = tuple[Matrix, ...]  # empty for the identity
Terms = dict[Word, sp.Expr]
ONE = sp.S.One
_ROLES = {"data": 0, "parameter": 1, "known": 3}


def tidy(expr: sp.Basic, context: Context) -> sp.Basic:
    return _tidy(expr, context)


@cached
def _tidy(expr: sp.Basic, context: Context) -> sp.Basic:
    tick()
    if isinstance(expr, Matrix) and expr.shape != m.NUMBER:
        return built(terms_of(expr, context), expr.shape, context)
    if isinstance(expr, m.Named | m.Over | Element) or not expr.has(Matrix, OverIndex):
        return expr
    if isinstance(expr, m.Trace | m.MatrixProduct):
        inner = expr.args[0] if isinstance(expr, m.Trace) else expr
        return _trace(inner, context)
    if isinstance(expr, m.Determinant):
        return _determinant(expr.args[0], context)
    if isinstance(expr, IndexSum):
        return _index_sum(*_with_a_free_letter(expr, context), context)
    if isinstance(expr, OverIndex):
        term, limits = _with_a_free_letter(expr, context)
        return expr.func(tidy(term, context), limits)
    return expr.func(*(tidy(arg, context) for arg in expr.args))


def built(terms: Terms, shape: Shape, context: Context) -> sp.Expr:
    """Positive terms come first, and shorter words before longer ones."""
    ordered = sorted(terms.items(), key=lambda t: (is_negative(t[1]), len(t[0]), _key(t[0], context, -1)))
    parts = [times(number, *(word or (identity(shape[0]),))) for word, number in ordered]
    return m.MatrixSum(*parts) if len(parts) > 1 else parts[0] if parts else zeros(shape)


def _bare(letter: Matrix) -> Matrix:
    return letter.args[0] if isinstance(letter, m.Transposed) else letter


def _key(word: Word, context: Context, way: int = 1) -> tuple[object, ...]:
    """Data, parameters, names, and then what is known; or that order reversed."""

    def rank(letter: Matrix) -> float:
        bare = _bare(letter)
        if not isinstance(bare, m.MatrixVariable):
            return 2 if isinstance(bare, m.Named | m.MatrixSum | m.MatrixIndexSum) else 4
        name = bare.symbol.name.partition("[")[0]
        role = _ROLES[context.declarations[context.named[name]].role] if name in context.named else 1
        return role - 0.5 * (role == 1 and name in context.arrays)  # θⱼ - μ

    return [way * rank(letter) for letter in word], _spelt(word)


@cached
def _spelt(word: Word) -> object:
    return sp.default_sort_key(sp.Tuple(*word))


# Matrices


@cached
def terms_of(expr: Matrix, context: Context) -> Terms:
    tick()
    match expr:
        case m.Zeros():
            return {}
        case m.Identity():
            return {(): ONE}
        case m.MatrixSum():
            return _added((terms_of(term, context) for term in expr.args), context)
        case m.MatrixProduct():
            return _opened(*_multiplied(expr.args, context), context)
        case m.Transposed():
            flipped = _flipped(expr.args[0], context)
            return {(flipped,): ONE} if flipped == expr else terms_of(flipped, context)
        case m.Inverse():
            return _opened(*_inverted(*monomial(expr.args[0], context), context), context)
        case m.MatrixIndexSum():
            term, limits = _with_a_free_letter(expr, context)
            terms = terms_of(term, context).items()
            return _added((_summed(w, c, limits, expr.shape, context) for w, c in terms), context)
        case m.Column() | m.Diagonal():
            term, limits = _with_a_free_letter(expr, context)
            return _by_entries(type(expr), tidy(term, context), limits, context)
        case m.Kronecker() | m.Stacked():
            parts = [monomial(part, context) for part in expr.args]
            own = (
                built({w: ONE}, part.shape, context) for (_, w), part in zip(parts, expr.args, strict=True)
            )
            return _opened(sp.Mul(*(c for c, _ in parts)), (expr.func(*own),), context)
        case m.Partitioned():
            return {(expr.func(*(tidy(row, context) for row in expr.args)),): ONE}
    return {(expr,): ONE}


def _added(parts: Iterable[Terms], context: Context) -> Terms:
    found: Terms = {}
    for word, number in (term for part in parts for term in part.items()):
        found[word] = neat(found[word] + number) if word in found else number
    found = {word: number for word, number in found.items() if number != 0}
    diagonals = [word[0] for word in found if len(word) == 1 and isinstance(word[0], m.Diagonal)]
    if not diagonals or len(found) == 1 or len(diagonals) + (() in found) < len(found):
        return found
    limits = _shared_limits(diagonals[0], *diagonals, *found.values())
    term = sp.Add(*(c * (word[0].term_at(limits[0]) if word else 1) for word, c in found.items()))
    return _by_entries(m.Diagonal, term, limits, context)


def monomial(expr: sp.Expr, context: Context) -> tuple[sp.Expr, Word]:
    """As one term. A sum becomes a bracket, with what its terms share outside it. A row's is a column's, transposed."""
    if not isinstance(expr, Matrix):
        return tidy(expr, context), ()
    terms = terms_of(expr, context)
    if len(terms) < 2:
        return next(((number, word) for word, number in terms.items()), (sp.S.Zero, ()))
    for end, rest in ((slice(1), slice(1, None)), (slice(-1, None), slice(-1))):
        if len(ends := {word[end] for word in terms}) == 1:
            (letter,) = ends.pop()
            shape = (
                (letter.shape[1], expr.shape[1]) if end.start is None else (expr.shape[0], letter.shape[0])
            )
            number, word = monomial(built({w[rest]: c for w, c in terms.items()}, shape, context), context)
            return number, (letter, *word) if end.start is None else (*word, letter)
    if expr.shape[0] == 1:
        number, word = monomial(m.Transposed(expr), context)
        return number, (m.Transposed(times(*word)),)
    shared = common_factor(list(terms.values()))
    leader = min(terms, key=lambda word: (len(word), _key(word, context)))
    shared *= -1 if is_negative(divided(terms[leader], shared)) else 1
    return shared, (built({w: divided(c, shared) for w, c in terms.items()}, expr.shape, context),)


def without_wide_brackets(matrix: sp.Expr, context: Context) -> sp.Expr:
    """With no bracket left that is wider than a row or a column."""
    terms = list[sp.Expr]()
    for word, number in terms_of(matrix, context).items():
        k = next((k for k, x in enumerate(word) if isinstance(x, m.MatrixSum) and 1 not in x.shape), None)
        if k is None:
            terms.append(built({word: number}, matrix.shape, context))
        else:
            terms += (
                without_wide_brackets(times(number, *word[:k], t, *word[k + 1 :]), context)
                for t in word[k].args
            )
    return tidy(m.MatrixSum(*terms), context) if terms else matrix


def _opened(number: sp.Expr, word: Word, context: Context) -> Terms:
    """A bracket that stands alone is a sum again."""
    if number == 0:
        return {}
    if len(word) == 1 and isinstance(_bare(word[0]), m.MatrixSum):
        return {own: neat(number * c) for own, c in terms_of(word[0], context).items()}
    return {word: neat(number)}


def _multiplied(factors: Iterable[sp.Expr], context: Context) -> tuple[sp.Expr, Word]:
    number, word = ONE, list[Matrix]()
    for factor in factors:
        own, letters = monomial(factor, context)
        number *= own
        if own == 0:
            return own, ()
        for letter in letters:
            word.append(letter)
            while (shorter := _shortened(word, context)) is not None:
                word[-shorter[0] :] = shorter[2]
                number *= shorter[1]
    return number, tuple(word)


def _shortened(word: list[Matrix], context: Context) -> tuple[int, sp.Expr, Word] | None:
    """How many of its last letters can go, and the term that takes their place."""
    for count in range(2, len(word) + 1):
        first, *middle, last = word[-count:]
        for one, others in ((first, (*middle, last)), (last, (first, *middle))):
            if isinstance(one, m.Inverse) and _letters(one.args[0]) == others:
                return count, ONE, ()
        if first.shape[0] == last.shape[1] == 1:
            return count, _inner(tuple(word[-count:]), context), ()
    if len(word) > 1 and (merged := _merged(word[-2], word[-1], context)) is not None:
        return 2, *monomial(merged, context)
    return None


def _letters(matrix: Matrix) -> Word:
    return matrix.args if isinstance(matrix, m.MatrixProduct) else (matrix,)


def _merged(a: Matrix, b: Matrix, context: Context) -> sp.Expr | None:
    """Products that go entry by entry, or factor by factor."""
    if isinstance(a, m.Diagonal) and isinstance(b, m.Diagonal | m.Column):
        limits = _shared_limits(a, b)
        return b.func(a.term_at(limits[0]) * b.term_at(limits[0]), limits)
    if isinstance(a, m.Kronecker) and isinstance(b, m.Kronecker) and a.args[0].shape[1] == b.args[0].shape[0]:
        return m.Kronecker(*map(times, a.args, b.args))
    if isinstance(a, m.Diagonal) and isinstance(b, m.Unit):
        return times(_at(a, b.place, context), b)
    if isinstance(a, m.Transposed) and isinstance(a.args[0], m.Unit | m.Column) and isinstance(b, m.Diagonal):
        return transposed(_merged(b, a.args[0], context))
    return None


def _at(node: OverIndex, place: sp.Expr, context: Context) -> sp.Expr:
    term = node.term_at(place)
    term = term.xreplace({e: e.symbol for e in term.atoms(Element) if not e.has(sp.Dummy)})
    return tidy(context.having(term).adopt(term), context)


def _flipped(expr: sp.Expr, context: Context) -> sp.Expr:
    """The transpose, one level further in."""
    match expr:
        case m.Transposed():
            return expr.args[0]
        case m.MatrixSum() | m.Inverse() | m.Kronecker():
            return expr.func(*map(transposed, expr.args))
        case m.MatrixProduct():
            return expr.func(*map(transposed, reversed(expr.args)))
        case m.MatrixIndexSum():
            return expr.func(transposed(expr.term), expr.limits)
        case m.Zeros():
            return expr.func(*reversed(expr.args))
        case m.Column() | m.Stacked() if (own := tidy(expr, context)) != expr:
            return transposed(own)
    is_its_own = (
        isinstance(expr, m.Identity | m.Diagonal)
        or (isinstance(expr, m.MatrixVariable) and expr.space.kind == "definite")
        or (isinstance(expr, m.Named) and is_symmetric(expr.definition, context))
    )
    return expr if is_its_own else transposed(expr)


def is_symmetric(matrix: sp.Expr, context: Context) -> bool:
    return bool(tidy(transposed(matrix), context) == tidy(matrix, context))


def _square_parts(word: Word) -> Iterator[Word]:
    """A square word, cut wherever it can be into square ones."""
    start = 0
    for k, letter in enumerate(word, 1):
        if letter.shape[1] == word[0].shape[0]:
            yield word[start:k]
            start = k


def _inverted(number: sp.Expr, word: Word, context: Context) -> tuple[sp.Expr, Word]:
    letters: list[Matrix] = []
    for part in reversed(list(_square_parts(word))):
        if len(part) == 1 and isinstance(part[0], m.Inverse):
            letters += _letters(part[0].args[0])
        elif len(part) == 1 and isinstance(part[0], m.Diagonal):
            letters.append(m.Diagonal(1 / part[0].term, part[0].limits))
        else:
            letters.append(inverse(times(*part)))
    return 1 / number, tuple(letters)


# Sums over an index


def _with_a_free_letter(node: OverIndex, context: Context) -> tuple[sp.Expr, sp.Tuple]:
    """The letter of diag(w) was chosen unseen, and may since have been given another meaning."""
    bound, taken = node.limits[0], (context.named.keys() - context.letters) | letters_in(node)
    if bound.name not in taken:
        return node.term, node.limits
    spare = bound_index(
        context.fresh_name(*"kjlmrs", avoid=[*taken, *(s.name for s in node.atoms(sp.Dummy))])
    )
    return node.term_at(spare), sp.Tuple(spare, *node.limits[1:])


def _shared_limits(node: OverIndex, *others: sp.Expr) -> sp.Tuple:
    """Its own, with another letter if it has none or the others would be caught by it."""
    is_free = node.term != 1 and node.limits[0].name not in letters_in(sp.Tuple(*others))
    return node.limits if is_free else sp.Tuple(unused_index(node, *others), *node.limits[1:])


def _moves(expr: sp.Basic, limits: sp.Tuple) -> bool:
    return limits[0] in expr.free_symbols


def _split(number: sp.Expr, limits: sp.Tuple) -> tuple[sp.Expr, sp.Expr]:
    """The factor that is the same for every index, and the rest."""
    factors = sp.Mul.make_args(number)
    return sp.Mul(*(f for f in factors if not _moves(f, limits))), sp.Mul(
        *(f for f in factors if _moves(f, limits))
    )


def _is_unit(letter: sp.Basic, limits: sp.Tuple) -> bool:
    """Whether it is eₖ, and k runs over all of its places."""
    return isinstance(letter, m.Unit) and tuple(limits) == (letter.place, 1, letter.shape[0])


def _behind_an_entry(number: sp.Expr, limits: sp.Tuple) -> sp.Expr | None:
    """The column a, if the number is aₖ."""
    first, *rest = number.args[0].args if isinstance(number, m.Inner) else (number,)
    is_entry = isinstance(first, m.Transposed) and _is_unit(first.args[0], limits)
    return times(*rest) if is_entry and not _moves(sp.Tuple(*rest), limits) else None


def _index_sum(term: sp.Expr, limits: sp.Tuple, context: Context) -> sp.Expr:
    found = []
    for part in sp.Add.make_args(tidy(term, context)):
        constant, moving = _split(part, limits)
        factors = [
            b for f in sp.Mul.make_args(moving) for b in ([f.base] * 2 if f.is_Pow and f.exp == 2 else [f])
        ]
        columns = [_behind_an_entry(factor, limits) for factor in factors]
        if moving == 1:
            total = limits[2] - limits[1] + 1
        elif moving.is_Add:
            total = _index_sum(moving, limits, context)
        elif len(columns) == 2 and None not in columns:
            total = tidy(times(transposed(columns[0]), columns[1]), context)
        elif len(columns) == 1 and isinstance(own := columns[0], m.MatrixVariable) and own.space.total:
            total = sp.S.Zero if isinstance(own, m.Differential) else own.space.total
        else:
            total = IndexSum(moving, limits)
        found.append(constant * total)
    return sp.Add(*found)


def _summed(word: Word, number: sp.Expr, limits: sp.Tuple, shape: Shape, context: Context) -> Terms:
    """Whatever is the same for every index comes out, on its own side."""
    (constant, moving), places = _split(number, limits), [k for k, x in enumerate(word) if _moves(x, limits)]
    if not places:
        return _opened(constant * _index_sum(moving, limits, context), word, context)
    before, core, after = word[: places[0]], word[places[0] : places[-1] + 1], word[places[-1] + 1 :]
    are_units = all(_is_unit(_bare(x), limits) for x in core)
    if are_units and len(core) == 1:
        total = m.Column(moving, limits) if core[0].shape[1] == 1 else m.Transposed(m.Column(moving, limits))
    elif are_units:
        total = m.Diagonal(moving, limits)
    elif before or after or constant != 1:
        total = m.MatrixIndexSum(times(moving, *core), limits)
    else:
        return {(m.MatrixIndexSum(times(moving, *core), limits),): ONE}
    return terms_of(m.MatrixProduct(constant, *before, total, *after), context)


def _by_entries(kind: type[OverIndex], term: sp.Expr, limits: sp.Tuple, context: Context) -> Terms:
    if kind is m.Column and term.is_Add:
        return _added((_by_entries(kind, part, limits, context) for part in term.args), context)
    constant, moving = _split(neat(term), limits)
    if kind is m.Column and (column := _behind_an_entry(moving, limits)) is not None:
        return terms_of(times(constant, column), context)
    if moving == 1:
        limits = sp.Tuple(bound_index("_"), *limits[1:])
    return _opened(constant, () if kind is m.Diagonal and moving == 1 else (kind(moving, limits),), context)


# Traces and determinants


def _inner(word: Word, context: Context) -> sp.Expr:
    """Of a word that is a row times a column, and has no shorter part that is."""
    row, column = word[0].args[0] if isinstance(word[0], m.Transposed) else None, word[-1]
    for one, other in ((row, column), (column, row)) if len(word) == 2 else ():
        if isinstance(one, m.MatrixSum) and isinstance(other, m.Unit):
            return tidy(sp.Add(*(entry(term, other.place) for term in one.args)), context)
        if isinstance(one, m.Column) and isinstance(other, m.Unit):
            return _at(one, other.place, context)
        if isinstance(one, m.Column) and other is not None:
            limits = _shared_limits(one, other)
            return tidy(IndexSum(one.term_at(limits[0]) * entry(other, limits[0]), limits), context)
    if (
        word[2:] == ()
        and isinstance(row, m.Unit)
        and isinstance(column, m.Unit)
        and (row.place - column.place).is_Integer
    ):
        return sp.Integer(row == column)
    return m.Inner(m.MatrixProduct(*min(word, _reversed(word, context), key=lambda w: _key(w, context, -1))))


def _reversed(word: Word, context: Context) -> Word:
    """The same word if its transpose would need a number in front."""
    flipped = [monomial(transposed(letter), context) for letter in reversed(word)]
    is_plain = sp.Mul(*(number for number, _ in flipped)) == 1
    return tuple(letter for _, letters in flipped for letter in letters) if is_plain else word


def _trace(matrix: sp.Expr, context: Context) -> sp.Expr:
    if shape_of(matrix) == m.NUMBER:
        return _multiplied(_letters(matrix), context)[0]
    size = matrix.shape[0]
    return sp.Add(
        *(c * _trace_of_a_word(word, size, context) for word, c in terms_of(matrix, context).items())
    )


def _trace_of_a_word(word: Word, size: sp.Expr, context: Context) -> sp.Expr:
    if len(word) == 1 and isinstance(word[0], m.Diagonal | m.MatrixIndexSum):
        term = word[0].term if isinstance(word[0], m.Diagonal) else m.Trace(word[0].term)
        return _index_sum(term, word[0].limits, context)
    turns = [word[k:] + word[:k] for k in range(len(word))]
    for turn in sorted(turns, key=lambda turn: turn[0].shape[0] != 1):
        if len(_multiplied(turn, context)[1]) < len(word):
            return _trace(m.MatrixProduct(*turn), context)
    if not word:
        return size
    turns += [_reversed(turn, context) for turn in turns]
    return m.Trace(
        times(*min(turns, key=lambda turn: (isinstance(turn[0], m.Inverse), _key(turn, context, -1))))
    )


def _determinant(matrix: sp.Expr, context: Context) -> sp.Expr:
    number, word = monomial(matrix, context)
    parts = map(functools.partial(_determinant_of_a_word, context=context), _square_parts(word))
    return sp.Mul(number ** shape_of(matrix)[0], *parts)


def _determinant_of_a_word(word: Word, context: Context) -> sp.Expr:
    if len(word) > 1:
        return m.Determinant(times(*word))
    (letter,) = word
    if isinstance(letter, m.Inverse | m.Transposed):
        return _determinant(letter.args[0], context) ** (-1 if isinstance(letter, m.Inverse) else 1)
    return (
        IndexProduct(letter.term, letter.limits) if isinstance(letter, m.Diagonal) else m.Determinant(letter)
    )

"""How far each array runs, as the lines that mention it say."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from symprior.api.reading.inputs import Declarations
from symprior.core.arrays import Array, Element, Index, OverIndex, element_of, letters_in, reindexed, stem
from symprior.core.contents import nodes_in
from symprior.core.domains import REAL_LINE, Domain
from symprior.core.errors import InputError

Complaint = Callable[[str, str], InputError]  # of a message, and the name to point at


class Use(NamedTuple):
    """A line's formulas, with the indices that it runs over."""

    formulas: sp.Basic
    indices: tuple[Index, ...]
    error: Complaint


class _Mention(NamedTuple):
    entry: Element
    indices: tuple[Index, ...]
    error: Complaint

    @property
    def is_typical(self) -> bool:
        letters = list(map(str, self.entry.places))
        return len(set(letters)) == len(letters) and set(letters) <= {
            index.symbol.name for index in self.indices
        }


def declare_arrays(uses: Sequence[Use], declarations: Declarations) -> None:
    tables = sp.Tuple(
        *(part for entry in declarations.entries.values() for part in entry[:2] if part is not None)
    )
    columns = declarations.inherited.spaces.keys() - declarations.inherited.arrays.keys()
    tables = sp.Tuple(*(part for part in tables if not (part.is_Symbol and stem(part) in columns)))
    mentions = [m for use in uses for m in _mentions(*use)]
    in_lines = {mention.entry.name for mention in mentions}
    mentions += (m if m.entry.name in in_lines else _beside(m, uses) for m in _mentions(tables, (), plainly))
    examples = {name: array.entry for name, array in declarations.inherited.arrays.items()}
    examples |= {mention.entry.name: mention.entry for mention in reversed(mentions)}
    for use in uses:
        _require_indices_in_place(use, examples, declarations)
    for name in dict.fromkeys(mention.entry.name for mention in mentions):
        own = [mention for mention in mentions if mention.entry.name == name]
        if name in declarations.inherited.named and name not in declarations.inherited.arrays:
            raise own[0].error(f"{name} is one number in the model, so it takes no index.", name)
        for other in own:
            if len(other.entry.places) != len(own[0].entry.places):
                raise own[0].error(
                    f"{own[0].entry} and {other.entry} differ in their number of indices.", name
                )
        declarations.arrays[name] = _array(own, declarations)
    for index in (
        index for array in declarations.arrays.values() for index in array.indices if index.last != sp.oo
    ):
        if index.symbol.name not in {
            *declarations.entries,
            *declarations.inherited.named,
        }:  # j, of theta[g[i]]
            _declare_letter(index, declarations)


def _require_indices_in_place(use: Use, arrays: Mapping[str, Element], declarations: Declarations) -> None:
    letters = (declarations.letters | declarations.inherited.letters) - {i.symbol.name for i in use.indices}
    for name in sorted(s.name for s in nodes_in(use.formulas, sp.Symbol) if not s.is_Dummy):
        if name in arrays:
            raise use.error(f"{name} is an array, so it needs an index here, as in {arrays[name]}.", name)
        if name in letters and (use.indices or declarations.letters):
            raise use.error(
                f"{name} is an index, and this line does not run over it. Rename one of them.", name
            )


def _beside(mention: _Mention, uses: Sequence[Use]) -> _Mention:
    """An array that no line mentions, such as a limit of censoring, runs as far as a line with its letters."""
    options = (mention._replace(indices=use.indices) for use in uses)
    return next((option for option in options if option.is_typical), mention)


def plainly(message: str, name: str) -> InputError:
    return InputError(message)


def _mentions(expr: sp.Basic, indices: tuple[Index, ...], error: Complaint) -> Iterator[_Mention]:
    if (entry := expr if isinstance(expr, Element) else element_of(expr)) is not None:
        yield _Mention(entry, indices, error)
        expr = sp.Tuple(*entry.places)
    if isinstance(expr, OverIndex):
        bound, first, last = expr.limits
        letter = sp.Symbol(bound.name)
        yield from _mentions(
            sp.Tuple(expr.term_at(letter), last), (*indices, Index(letter, last, first)), error
        )
    else:
        for arg in expr.args:
            yield from _mentions(arg, indices, error)


def _array(mentions: list[_Mention], declarations: Declarations) -> Array:
    name, rank = mentions[0].entry.name, len(mentions[0].entry.places)
    typical = next((mention for mention in mentions if mention.is_typical), None)
    if typical is None and name in declarations.inherited.arrays:
        return declarations.inherited.arrays[name]
    spelt = (list(map(str, m.entry.places)) for m in ([typical] if typical else mentions[::-1]))
    is_free = lambda letter: letter.isidentifier() and letter not in declarations.entries  # noqa: E731
    spare = list(filter(is_free, "jkilmrsu"))[:rank]
    letters = next((ls for ls in spelt if typical or (all(map(is_free, ls)) and len(set(ls)) == rank)), spare)
    entry = Element.of(name, *map(sp.Symbol, letters))
    indices = [_reach(k, entry, mentions, declarations) for k in range(rank)]
    order = [index.symbol.name for index in typical.indices] if typical else letters
    return Array(entry, tuple(sorted(indices, key=lambda index: order.index(index.symbol.name))), REAL_LINE)


def _reach(place: int, entry: Element, mentions: list[_Mention], declarations: Declarations) -> Index:
    """The range of one of an array's indices, which is the widest that any line uses."""
    letter, firsts, last = entry.places[place], [], sp.oo
    for mention in mentions:
        shift, core = mention.entry.places[place].as_coeff_Add()
        own = next((index for index in mention.indices if index.symbol.name == str(core)), None)
        if isinstance(core, Element):
            own = _looked_up(core, mention, declarations)
        firsts += [shift + (own.first if own else 0)] if own or core == 0 else []
        if own is None:
            continue
        others = {str(old): new for old, new in zip(mention.entry.places, entry.places, strict=True)}
        if (
            missing := letters_in(own.last).intersection(i.symbol.name for i in mention.indices)
            - others.keys()
        ):
            raise mention.error(
                f"{core} runs to {own.last}, so {mention.entry} needs the index {min(missing)} too.",
                entry.name,
            )
        end = reindexed(own.last + shift, others)
        if last != sp.oo and not (end - last).is_Integer:
            raise mention.error(f"{entry.name} runs to {last} on one line, and to {end} here.", entry.name)
        last = end if last == sp.oo or end - last > 0 else last
    return Index(letter, last, min(firsts, default=sp.S.One))


def _looked_up(entry: Element, mention: _Mention, declarations: Declarations) -> Index:
    """theta[g[i]] runs over the values that g[i] may take."""
    values = declarations.set_of(entry.symbol)
    domain = None if values is None else Domain.from_set(values)
    if domain is None or not (domain.is_finite and domain.low.is_Integer and domain.spans[0].step == 1):
        raise mention.error(f"{entry} is an index, so it needs a set such as {entry} in 1..J.", entry.name)
    _declare_size(index := Index(entry.symbol, domain.high, domain.low), declarations, mention.error)
    return index


def declare_sizes(indices: Sequence[Index], declarations: Declarations, error: Complaint) -> None:
    """A size needs no declaration. It is then large enough for its line to have a term."""
    inherited = declarations.inherited
    for index in indices:
        letter = index.symbol
        role = declarations.entries.get(letter.name, (letter, None, None))[2]
        is_taken = letter.name in inherited.named and letter.name not in inherited.letters
        if is_taken or (role and letter.name not in declarations.letters):
            raise error(
                f"{letter} is an index, so it cannot be declared as well. Rename one of them.", letter.name
            )
        _declare_letter(index, declarations)
        if index.last.is_number and not (index.last.is_Integer and index.count > 0):
            raise error(f"{letter} cannot run from {index.first} to {index.last}.", letter.name)
        _declare_size(index, declarations, error)


def _declare_letter(index: Index, declarations: Declarations) -> None:
    letter = index.symbol
    earlier = declarations.entries.get(letter.name, (letter, None, None))[1]
    lowest = min(index.first, 1, *([] if earlier is None else [earlier.inf]))
    declarations.entries[letter.name] = letter, sp.Range(lowest, sp.oo), "known"
    declarations.letters.add(letter.name)


def _declare_size(index: Index, declarations: Declarations, error: Complaint) -> None:
    for size in index.last.free_symbols:
        shift = index.last - size
        least = max(index.first - shift, 1) if shift.is_Integer else 1
        own, stated, role = declarations.entries.get(stem(size), (size, None, "known"))
        if stem(size) in declarations.sizes and stated is not None and stated.inf < least:
            declarations.entries[stem(size)] = own, None, role
        declarations.sizes |= {stem(size)} if stated is None else set()
        declarations.suggest({size: sp.Range(least, sp.oo)})
        values = declarations.set_of(size)
        if role != "known" or values is None or not Domain.from_set(values).discrete:
            raise error(f"{size} is a size, so it must be a known whole number.", stem(size))
        if shift.is_Integer and (domain := Domain.from_set(values)).low + shift < index.first - 1:
            if stated is not None or domain.high != sp.oo:
                raise error(
                    f"{index.symbol} starts from {index.first}, so {size} must be at least {least}.",
                    stem(size),
                )
            declarations.entries[stem(size)] = size, sp.Range(index.first - 1 - shift, sp.oo), role

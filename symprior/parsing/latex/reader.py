"""Every plausible reading of the lexemes of one formula."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol, cast

from symprior.core.choices import Choices, every_way
from symprior.core.clock import tick
from symprior.core.errors import InputError
from symprior.parsing.latex.bars import pairings
from symprior.parsing.latex.extents import Extents
from symprior.parsing.latex.items import Item, Items, operand
from symprior.parsing.latex.lexemes import Lexeme, with_depths
from symprior.parsing.latex.nodes import TOP, Node, call, joined, listed, name, number
from symprior.parsing.syntax import DEEPEST_NESTING, branches, leaves

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

MOST_WAYS = 64
_MOST_LEXEMES = 5_000
_MOMENTS = ("E", "Var", "var")
_INDICATOR = "I_double"
_LEAVES = {
    "NUMBER": "number",
    "NAME": "name",
    "WORD": "word",
    "TEXT": "word",
    "DOTS": "dots",
    "MATRIX": "matrix",
}
_SHOWN = {"BRACE": "{", "END_BRACE": "}", "CELL": "&", "ROW": r"\\", "GAP": r"\quad"}


class Habits(Protocol):
    """What the surroundings say about a formula."""

    @property
    def is_lenient(self) -> bool: ...

    def is_function(self, head: Node, argument: Node, opening: str, is_alone: bool) -> Sequence[bool]:
        """The plausible answers, for a name before a bracket that holds one formula."""


class Readings(NamedTuple):
    nodes: tuple[Node, ...]
    are_all: bool


def readings(lexemes: Sequence[Lexeme], habits: Habits) -> Readings:
    """InputError if there is none."""
    if len(lexemes) > _MOST_LEXEMES:
        raise InputError(f"the formula is too long; the limit is {_MOST_LEXEMES:,} signs")
    if any(depth > DEEPEST_NESTING for _, depth in with_depths(lexemes)):
        raise InputError(f"the formula is nested too deeply; the limit is {DEEPEST_NESTING} levels")
    for unknown in (lexeme for lexeme in lexemes if lexeme.kind == "UNKNOWN"):
        raise InputError(unknown.value)
    ways = list(itertools.islice(_ways(lexemes, habits), MOST_WAYS + 1))
    if found := tuple(dict.fromkeys(way for way in ways if isinstance(way, Node))):
        return Readings(found, len(ways) <= MOST_WAYS)
    raise ways[0] if ways and isinstance(ways[0], InputError) else InputError("the bars do not pair")


def _ways(lexemes: Sequence[Lexeme], habits: Habits) -> Iterator[Node | InputError]:
    def read(tree: Tree, choices: Choices) -> Node | InputError:
        tick()
        try:
            return _Reader(choices, habits).list(tree)
        except InputError as error:
            return error
        except RecursionError:
            return InputError("the formula is nested too deeply")

    for paired in pairings(lexemes):
        try:
            yield from every_way(functools.partial(read, _parsed(paired)))
        except InputError as error:
            yield error


@functools.cache
def _parser() -> Lark:
    from lark import Lark

    return Lark(
        Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8"), parser="lalr", start="list"
    )


def _parsed(lexemes: Sequence[Lexeme]) -> Tree:
    from lark import Token, UnexpectedToken

    parser = _parser().parse_interactive()
    try:
        for lexeme in lexemes:  # a full stop has a meaning only in a subscript, which takes anything
            parser.feed_token(Token("JOIN" if lexeme.kind == "STOP" else lexeme.kind, lexeme.value))
        return parser.feed_eof()
    except UnexpectedToken as error:
        found = error.token
        if found.type == "$END":
            raise InputError("the formula ends too soon, or a bracket is never closed") from None
        raise InputError(
            f"{_SHOWN.get(found.type) or found.value or 'a command'} is not expected here"
        ) from None


class _Reader:
    """From a tree of grammar.lark to one reading."""

    def __init__(self, choices: Choices, habits: Habits) -> None:
        self.choices, self.habits, self.extents = choices, habits, Extents(choices, habits.is_lenient)

    def list(self, tree: Tree) -> Node:
        entries = [self._relation(part) for part in branches(tree)]
        return entries[0] if len(entries) == 1 else Node("list", tuple(entries), "".join(leaves(tree)))

    def _relation(self, tree: Tree) -> Node:
        sides = [self._run(run) for run in branches(tree)]
        return sides[0] if len(sides) == 1 else Node("relation", tuple(sides), " ".join(leaves(tree)))

    def _run(self, run: Tree) -> Node:
        if len(run.children) == 1 and leaves(run):  # the event + in P(D | +), or the mark in θ*
            return Node("word", (), str(run.children[0]))
        return self.extents.formula(self._with_functions(self._items(run)))

    def _group(self, group: Tree) -> Node:
        if not branches(group):
            raise InputError("a pair of braces is empty")
        return self.list(branches(group)[0])

    def _items(self, run: Tree) -> Items:
        found: list[Item] = []
        for k, child in enumerate(run.children):
            if isinstance(child, str):
                found.append(Item(cast("Token", child).type, Node("operator", (), str(child))))
            elif (inner := _run_of(child.children[0])) is not None and len(child.children) == 1:
                found += self._unbraced(self._items(inner), found[-1:], run.children[k + 1 : k + 2])
            else:
                found.append(self._scripted(child))
        return tuple(found)

    def _unbraced(self, inner: Items, before: Sequence[Item], after: Sequence[object]) -> Items:
        """Braces are not printed, but their author may have meant them as brackets."""
        previous = before[0] if before else Item("SIGN", Node("operator", (), "+"))
        if previous.kind in ("FUNCTION", "OVER") or previous.node.stem in _MOMENTS:
            is_bracket = not (len(inner) == 1 and inner[0].kind == "bracket")
        else:
            is_free = previous.node.text in ("+", "integral") and (not after or after[0] in ("+", "-"))
            has_terms = any(item.kind == "SIGN" for item in inner[1:]) or (inner[0].kind == "SIGN" and before)
            is_bracket = bool(has_terms) and not is_free and self.choices.whether(("braces", inner))
        return (Item("bracket", self.extents.formula(self._with_functions(inner))),) if is_bracket else inner

    def _scripted(self, tree: Tree) -> Item:
        atom, *rest = tree.children
        marks = tuple(mark for child in rest for mark in self._marks(child))
        inner = _run_of(atom)
        if inner is not None and _is_bracketed(cast("Tree", atom)):  # SymPy prints \log{(x)}^2
            return self._items(inner)[0]._replace(marks=marks)
        item = self._atom(atom)._replace(marks=marks)
        if item.node == number(1) and item.script("SUB") is not None:
            item = item._replace(node=name(_INDICATOR))
        if item.kind == "operand" and item.node.kind in ("name", "word"):
            return self._named(item)
        if item.node.text == "norm":  # the Euclidean one
            item = item._replace(marks=tuple(mark for mark in marks if mark != Node("SUB", (number(2),))))
        if any(mark.kind == "PRIME" for mark in marks):  # a transpose, or a derivative in no stated variable
            own = tuple(Node("SUP", (TOP,)) if mark.kind == "PRIME" else mark for mark in item.marks)
            return operand(self.extents.value(item._replace(marks=own)))
        if inner is not None and len(inner.children) > 1 and not self.choices.whether(("raised", item)):
            *first, last = self._items(inner)  # as {ab}^2 is printed
            items = (*first, last._replace(marks=last.marks + marks))
            return operand(self.extents.formula(self._with_functions(items)))
        return item

    def _marks(self, child: Tree | Token) -> Iterator[Node]:
        if isinstance(child, str):
            yield Node(child.type)
            return
        (kind, *more), (group,) = leaves(child), branches(child)
        if group.data == "primes":
            yield from [Node("PRIME")] * (len(group.children) - 2)
            return
        script = self._script(group, is_low=kind.type == "SUB")
        if more and self.choices.whether(("digits", script, more[0])):
            script, more = number(script.text + more[0]), []
        yield Node(kind.type, (script,), "bracketed" * _is_bracketed(group))
        yield from (Node("MORE_DIGITS", (), str(digits)) for digits in more)

    def _script(self, group: Tree, is_low: bool) -> Node:
        try:
            return self._group(group)
        except InputError:
            if not is_low:
                raise
        tokens = list(group.scan_values(lambda _: True))[1:-1]  # y_{i.} is a name all the same
        return Node("word", tuple(name(str(t)) for t in tokens if t.type == "NAME"), "".join(tokens))

    def _named(self, item: Item) -> Item:
        """Subscripts, primes, stars and labels belong to the name."""
        text, subscripts, left = item.node.text, list(item.node.args), []
        for mark in item.marks:
            script = mark.args[0] if mark.args else mark
            if mark.kind == "PRIME":
                text += "'"
            elif mark.kind == "SUB":
                subscripts += _subscripts(mark)
            elif mark.kind == "SUP" and script.kind == "word":
                text += "_" + {"*": "star", "+": "plus", "-": "minus"}.get(script.text, script.text)
            elif mark.kind == "SUP" and mark.text and text != "e" and self._is_label(script):
                text, subscripts = text + "_at", [*subscripts, script]
            else:
                left.append(mark)
        return Item("operand", Node(item.node.kind, tuple(subscripts), text), tuple(left))

    def _is_label(self, script: Node) -> bool:
        """As in θ^(t), for a draw."""
        if script.kind in ("name", "number"):
            return self.choices.whether(("label", script))
        is_shifted = script.kind == "add" and len(script.args) == 2 and not any(script.args[1].names())
        return is_shifted and self.extents.strained(("label", script))

    def _atom(self, atom: Tree | Token) -> Item:
        if isinstance(atom, str):
            node = Node(_LEAVES.get(atom.type, atom.type), (), str(atom))
            return Item("operand" if atom.type in _LEAVES else atom.type, node)
        parts = branches(atom)
        if atom.data == "bracket":
            return self._bracket(self.list(parts[0]), *map(str, leaves(atom)))
        if atom.data == "fraction":
            above, below = (
                self._with_functions(self._items(run)) if (run := _run_of(p)) else () for p in parts
            )
            if above and below:
                formula = self.extents.formula
                return self.extents.derivative(above, below) or operand(
                    Node("div", (formula(above), formula(below)))
                )
            return operand(Node("div", tuple(map(self._group, parts))))
        if atom.data == "group":
            return operand(self._group(atom))
        if atom.data == "absolute":
            return operand(call("abs", self.list(parts[0])))
        if atom.data == "cases":
            return operand(Node("cases", tuple(map(self.list, parts))))
        first, *others = map(self._group, parts)
        if atom.data == "accent":
            return operand(_accented(first, str(leaves(atom)[0])))
        if atom.data == "binomial":
            return operand(call("choose", first, *others))
        root = Node("pow", (others[0], Node("div", (number(1), first))))
        return operand(call("sqrt", *others) if first == number(2) else root)

    @staticmethod
    def _bracket(inside: Node, opening: str, closing: str) -> Item:
        if opening in ("floor", "ceiling", "norm") and closing == opening:
            return operand(call(opening, inside))
        if inside.kind == "list":
            return Item("bracket", Node("tuple", (inside,), opening + closing), opening=opening)
        if opening + closing not in ("()", "[]", "{}"):
            raise InputError(f"{closing} does not close {opening}")
        return Item("bracket", inside, opening=opening)

    def _with_functions(self, items: Items) -> Items:
        """With each name that is a function joined to its bracket."""
        found, k = [], 0
        while k < len(items):
            item, bracket = items[k], items[k + 1] if k + 1 < len(items) else operand(number(0))
            applied = self._applied(item, bracket, len(items) == 2) if bracket.kind == "bracket" else None
            if applied is None and (event := _event_below(item.node)) is not None:
                item = item._replace(node=Node("indicator", (event,)))
            is_moment = item.node.text == "E_double" or (
                item.node.kind == "word" and item.node.text in _MOMENTS
            )
            found.append(applied or (item._replace(kind="FUNCTION") if is_moment else item))
            k += 1 + (applied is not None)
        return tuple(found)

    def _applied(self, item: Item, bracket: Item, is_alone: bool) -> Item | None:
        head, inside = item.node, bracket.node.args[0] if bracket.node.kind == "tuple" else bracket.node
        if item.kind != "operand" or item.is_d:
            return None
        if (head.stem == "I" or head == number(1)) and (event := _event(head, inside)) is not None:
            return Item("operand", Node("indicator", (event,)), bracket.marks)
        if head.kind not in ("name", "word") or _event_below(head) is not None:
            return None
        power, is_plain = (
            item.script("SUP"),
            inside.kind not in ("list", "relation", "and", "or", "not", "word"),
        )
        if head.kind == "name" and is_plain:
            is_alone = is_alone and not (item.marks or bracket.marks)
            options = self.habits.is_function(head, inside, bracket.opening, is_alone)
            if (item.marks and False in options) or not self.choices.pick(
                ("function", head, inside), options
            ):
                return None
        if power == Node("neg", (number(1),)):
            head, item = head._replace(text=head.text + "_inverse"), operand(head)
        if head.stem in _MOMENTS and bracket.marks and not self.choices.whether(("outside", head, bracket)):
            inside, bracket = self.extents.value(bracket), operand(inside)  # E(X - μ)² may be the mean square
        opening = (
            bracket.node.text[0] if bracket.node.kind == "tuple" else bracket.opening
        )  # Unif({0, 1}) has a set
        applied = Node("apply", (head, listed(inside)), opening or "(")
        return Item("operand", applied, item.marks + bracket.marks)


def _run_of(group: Tree | Token) -> Tree | None:
    """What a pair of braces holds, if that is one run."""
    if isinstance(group, str) or group.data != "group" or not branches(group):
        return None
    relations = branches(group)[0].children
    runs = branches(cast("Tree", relations[0]))
    return runs[0] if len(relations) == len(runs) == 1 else None


def _is_bracketed(group: Tree) -> bool:
    run = _run_of(group)
    atoms = [part.children for part in branches(run)] if run and len(run.children) == 1 else [[]]
    return [[getattr(atom, "data", "") for atom in own] for own in atoms] == [["bracket"]]


def _subscripts(mark: Node) -> list[Node]:
    (script,) = mark.args
    if mark.text and script.kind not in ("tuple", "relation"):
        return [Node("tuple", (listed(script),), "()")]  # an order statistic
    entries = script.args if script.kind == "list" and set(script.text) == {","} else (script,)
    letters = [part for entry in entries for part in (entry.args if entry.kind == "mul" else (entry,))]
    word = "".join(part.text for part in letters)
    is_word = script.kind == "mul" and len(letters) == len(word) > 2 and word.isalpha() and word.strip("ijkl")
    return [Node("word", (), word)] if is_word else letters


def _accented(node: Node, accent: str) -> Node:
    if node == number(1) and accent in ("bold", "double"):
        return name(_INDICATOR)
    if node.kind == "name":
        return node._replace(text=f"{node.text}_{accent}")
    if node.kind == "pow" and node.args[0].kind == "name" and accent in ("hat", "tilde"):
        return Node("pow", (_accented(node.args[0], accent), node.args[1]))
    return node if node.kind in ("number", "word") and accent == "bold" else Node("accent", (node,), accent)


def _event_below(head: Node) -> Node | None:
    is_event = head.kind == "name" and head.stem == "I" and head.args and head.args[0].kind == "relation"
    return joined("and", list(head.args)) if is_event else None


def _event(head: Node, inside: Node) -> Node | None:
    """Of 1{x > 0}, or of I_(0, 1)(x)."""
    if [below.kind for below in head.args] == ["tuple"]:
        return Node("relation", (inside, head.args[0]), "in")
    entries = listed(inside)
    is_event = all(entry.kind in ("relation", "and", "or") for entry in entries.args) and set(
        entries.text
    ) <= {","}
    return joined("and", list(entries.args)) if is_event and not head.args else None

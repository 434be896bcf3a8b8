"""How far a divisor, a function, a sum or a derivative reaches along a run. Where print leaves it open, we ask."""

from __future__ import annotations

from collections.abc import Hashable

from symprior.core.choices import Choices
from symprior.core.errors import InputError
from symprior.parsing.latex.items import (
    OPERATORS,
    Item,
    Items,
    differential_at,
    differentials,
    end_of_term,
    index_of,
    operand,
    own_differential,
    range_of,
    variables_of_derivative,
    with_differentials_in_line,
)
from symprior.parsing.latex.nodes import Node, call, joined, listed, name, number

Taken = tuple[Node, Items]  # and the items that are left
_USUAL_DUMMIES = frozenset(["x", "t", "u", "y", "z", "theta"])
_INVERSES = {
    "sin": "arcsin",
    "cos": "arccos",
    "tan": "arctan",
    "tanh": "atanh",
    "logit": "expit",
    "erf": "erfinv",
}
_MINUS_ONE = Node("neg", (number(1),))


class Extents:
    """In a document, `is_lenient`, a reading that a careless author might have meant counts too."""

    def __init__(self, choices: Choices, is_lenient: bool) -> None:
        self.choices, self.is_lenient = choices, is_lenient

    def strained(self, question: Hashable) -> bool:
        return self.is_lenient and not self.choices.whether(question)

    def formula(self, items: Items) -> Node:
        for word in ("or", "and"):
            cuts = [k for k, item in enumerate(items) if item.kind == "JOIN" and item.node.text == word]
            if cuts:
                return Node(word, (self.formula(items[: cuts[0]]), self.formula(items[cuts[0] + 1 :])))
        if items and items[0].kind == "JOIN" and items[0].node.text == "not":
            return Node("not", (self.formula(items[1:]),))
        at = next((k for k, item in enumerate(items) if item.kind == "AT"), 0)
        if end_of_term(items) < at and not self.choices.whether(("evaluated", items)):
            items = (operand(self.formula(items[:at])), *items[at:])
        terms: list[Node] = []
        while items or not terms:
            term, items = self._term(items)
            terms.append(term)
        return joined("add", terms)

    def _term(self, items: Items) -> Taken:
        if items and items[0].kind == "SIGN":
            term, rest = self._term(items[1:])
            return term if items[0].node.text == "+" else Node("neg", (term,)), rest
        whole, (first, items) = items, self._factor(items)
        factors = [first]
        while items and items[0].kind != "SIGN":
            before = whole[-len(items) - 1]
            if items[0].kind == "OVER":
                divisor, items = self._divisor(items[1:])
                factors = [Node("div", (joined("mul", factors), divisor))]
            elif items[0].kind == "AT":
                factors, items = [self._between(joined("mul", factors), items[0])], items[1:]
            elif _is_bare_number(items[0]) and _is_bare_number(before):
                raise InputError(f"an operator is missing before {items[0].node.text}")
            elif (
                _is_bare_number(before)
                and _is_mixed_number(factors[-1], items[0])
                and self.choices.whether(("mixed", items))
            ):
                factors[-1], items = Node("add", (factors[-1], items[0].node)), items[1:]
            else:
                factor, items = self._factor(items[items[0].kind == "TIMES" :])
                factors.append(factor)
        return joined("mul", factors), items

    def _factor(self, items: Items) -> Taken:
        if not items or items[0].kind in OPERATORS[1:]:
            raise InputError("an operator has nothing to work on")
        first, rest = items[0], items[1:]
        if first.kind == "SIGN":
            factor, rest = self._factor(rest)
            return factor if first.node.text == "+" else Node("neg", (factor,)), rest
        if first.is_d and (derivative := self._with_a_slash(items)):
            return self._factor(derivative)
        if first.kind == "FUNCTION":
            return self._function(first, rest)
        if first.kind == "derivative":
            body, rest = self._reach(rest, ("derivative", rest))
            return Node("derivative", (body, *first.node.args)), rest
        if first.is_big("integral"):
            return self._integral(first, rest)
        if first.is_big("limit"):
            body, rest = self._term(rest)
            return Node("limit", (body, first.script("SUB") or name("n"))), rest
        if first.kind == "BIG":
            return self._repeated(first, rest)
        return self.value(first), rest

    def value(self, item: Item) -> Node:
        """With its powers and other marks."""
        node = item.node
        if item.script("SUB") is not None:
            return self._between(node, item)
        for k, mark in enumerate(item.marks):
            if mark.kind == "SUP":
                node = Node("pow", (node, mark.args[0]))
            elif mark.kind == "BANG" and k and item.marks[k - 1].kind == "BANG":
                raise InputError("!! may be a double factorial, or the factorial of a factorial")
            elif mark.kind == "MORE_DIGITS":
                node = Node("mul", (node, number(mark.text)))
            else:
                node = call("factorial", node) if mark.kind == "BANG" else Node("percent", (node,))
        return node

    def _divisor(self, items: Items) -> Taken:
        first, rest = self._factor(items)
        factors, is_closed = [first], items[0].kind == "bracket" or first.kind == "call"
        while rest and rest[0].kind not in ("SIGN", "OVER", "AT"):
            is_apart = rest[0].kind == "TIMES" or (is_closed and _is_exponential(rest[0]))
            if not (self.strained(("below", rest)) if is_apart else self.choices.whether(("below", rest))):
                break
            factor, rest = self._factor(rest[rest[0].kind == "TIMES" :])
            factors.append(factor)
        return joined("mul", factors), rest

    def _reach(self, items: Items, question: Hashable, *, stops_at: tuple[str, ...] = ()) -> Taken:
        """One factor, and perhaps those after it."""
        first, rest = self._factor(items)
        factors, is_closed = [first], items[0].kind == "bracket" and bool(stops_at)
        while rest and rest[0].kind not in ("SIGN", "AT", *stops_at):
            if is_closed or (rest[0].kind == "TIMES" and stops_at):
                goes_on = not is_closed and self.strained((question, rest))
            else:
                is_constant = factors == [number(2)] and rest[0] == operand(name("pi"))
                goes_on = is_constant or self.choices.whether((question, rest))
            if not goes_on:
                break
            if rest[0].kind == "OVER":
                divisor, rest = self._divisor(rest[1:])
                factors = [Node("div", (joined("mul", factors), divisor))]
            else:
                factor, rest = self._factor(rest[rest[0].kind == "TIMES" :])
                factors.append(factor)
        return joined("mul", factors), rest

    def _function(self, function: Item, items: Items) -> Taken:
        if not items:
            raise InputError(f"{function.node.text} has no argument")
        bracket, after = items[0], items[0]._replace(marks=())
        if (
            bracket.kind == "bracket"
            and bracket.marks
            and self.choices.whether(("outside", function, bracket))
        ):
            inner, rest = self._function(function, (after, *items[1:]))
            return self.value(Item("operand", inner, bracket.marks)), rest
        if bracket.kind == "SIGN":
            argument, rest = self._term(items)
        else:
            argument, rest = self._reach(items, "inside", stops_at=("FUNCTION", "BIG", "derivative"))
            is_run_on = bracket.kind == "bracket" and rest and rest[0].kind in ("operand", "bracket")
            if is_run_on and function.node.text != "exp" and self.strained(("run on", items)):
                argument, rest = self._term(items)
        return self._called(
            function, argument.args[0] if argument.kind == "tuple" else listed(argument)
        ), rest

    def _called(self, function: Item, arguments: Node) -> Node:
        word, under, power = function.node.text, function.script("SUB"), function.script("SUP")
        if function.node.kind != "FUNCTION":  # an expectation or a variance with no brackets
            found = Node("apply", (function.node, arguments), "[")
        elif under is not None and word != "log":
            found = Node("limit", (call(word, *arguments.args), under))
        elif power == _MINUS_ONE and word in _INVERSES:
            return call(_INVERSES[word], *arguments.args)
        elif power == _MINUS_ONE or set(arguments.text) - {","}:
            raise InputError(f"this use of {word} cannot be read")
        elif under is not None:
            found = Node("div", (call("ln", *arguments.args), call("ln", under)))
        else:
            found = call(word, *arguments.args)
        return found if power is None else Node("pow", (found, power))

    def _repeated(self, sign: Item, items: Items) -> Taken:
        index = index_of(sign, items)
        letter = index.text if index is not None and index.kind == "name" else ""
        end = self._end_of_repeat(sign, items, letter)
        body, over = self.formula(items[:end]), index or Node("word")
        ends = range_of(sign, over, body) if letter else None
        if ends is None:
            over, ends = Node("word", tuple(filter(None, [sign.script("SUB")])), "some values"), ()
        return Node(sign.node.text, (body, over, *ends)), items[end:]

    def _end_of_repeat(self, sign: Item, items: Items, letter: str) -> int:
        def own_part(start: int) -> Items:
            """Of the term at `start`: up to a sum that takes the letter for itself."""
            term = items[start : end_of_term(items, start)]
            again = (k for k, item in enumerate(term) if item.is_big("sum", "product") and (k or start)
                     and index_of(item, term[k + 1 :]) == name(letter) and (start or any(
                         before.mentions(letter) for before in term[:k])))  # fmt: skip
            return term[: next(again, len(term))]

        term = own_part(0)
        needed = max((k + 1 for k, item in enumerate(term) if item.mentions(letter)), default=0)
        cuts = [
            k for k in range(len(term), max(needed, 1) - 1, -1) if term[k - 1].kind in ("operand", "bracket")
        ]
        if not cuts:
            raise InputError(f"a {sign.node.text} has nothing in it")
        if sign.is_big("product"):
            return self.choices.pick(("product", items), cuts)
        end = next((k for k in reversed(cuts[1:]) if term[k].kind == "TIMES" and needed), cuts[0])
        while end < len(items) and items[end].kind == "SIGN":
            following = own_part(end)
            goes_on = any(item.mentions(letter) for item in following) and self.choices.whether(
                ("sum", following)
            )
            if not goes_on or following[-1].kind not in ("operand", "bracket"):
                break
            end += len(following)
        return end

    def _integral(self, sign: Item, items: Items) -> Taken:
        items = with_differentials_in_line(items)
        if (at := own_differential(items)) is None:
            raise InputError("an integral has no differential, such as dx")
        variable, rest = self.value(items[at + 1]), items[at + 2 :]
        low, high = sign.script("SUB"), sign.script("SUP")
        if low is not None and low.kind == "relation" and low.text == "=":
            low = low.args[1]
        ends = (low, high) if low and high else (low,) if low and low.kind != "name" else ()
        inside = items[: at - (at > 0 and items[at - 1].kind == "TIMES")]
        term = rest[: end_of_term(rest)] if rest and rest[0].kind != "SIGN" else ()
        goes_on = any(item.mentions(variable.text) for item in term) and not any(
            i.kind == "BIG" for i in term
        )
        if goes_on and (not inside or any(differential_at(term, k) for k in range(len(term)))):
            raise InputError(f"it is not clear where the integral over {variable.text} ends")
        found = Node("integral", (self.formula(inside) if inside else number(1), variable, *ends))
        while differential_at(rest, 0) and not ends:  # one sign for several variables
            found, rest = Node("integral", (found, self.value(rest[1]))), rest[2:]
        return found, rest

    def _between(self, body: Node, bar: Item) -> Node:
        places = [place for kind in ("SUB", "SUP") if (place := bar.script(kind)) is not None]
        stated = [place.args[0] for place in places if place.kind == "relation" and place.text == "="]
        places = [
            place.args[1] if place.kind == "relation" and place.text == "=" else place for place in places
        ]
        free = [n for n in dict.fromkeys(body.names()) if n.text not in ("e", "pi") and body.mentions(n.text)]
        free = [n for n in free if not any(n in place.names() for place in places)] or free
        usual = [n for n in free if n.text in _USUAL_DUMMIES]
        options = stated[:1] or (
            usual if usual and not self.is_lenient else [*usual, *(n for n in free if n not in usual)]
        )
        if not options or (len(places) < 2 and not stated and bar.kind != "AT"):
            raise InputError("this subscript cannot be read")
        return Node("between", (body, self.choices.pick(("variable", body), options), *places))

    def derivative(self, above: Items, below: Items) -> Item | None:
        """What a fraction is, if it is a derivative."""
        if not (above and above[0].is_d) or (parts := differentials(below)) is None:
            return None
        variables = variables_of_derivative(above[0].script("SUP"), [(k, self.formula(v)) for k, v in parts])
        if not variables or (len(above) > 1 and above[1].kind in OPERATORS[1:]):
            return None
        if len(above) == 1:
            return Item("derivative", Node("list", variables))
        return operand(Node("derivative", (self.formula(above[1:]), *variables)))

    def _with_a_slash(self, items: Items) -> Items:
        """The items again, if they open with dy/dx."""
        at = next((k for k, item in enumerate(items) if item.kind in OPERATORS), len(items))
        end = at + 1
        while end + 1 < len(items) and items[at].kind == "OVER" and items[end].is_d:
            end += 2
        found = self.derivative(items[:at], items[at + 1 : end])
        return (found, *items[end:]) if found else ()


def _is_bare_number(item: Item) -> bool:
    return item.kind == "operand" and item.node.kind == "number" and not item.marks


def _is_mixed_number(whole: Node, item: Item) -> bool:
    numbers = [whole, *item.node.args]
    if item.kind != "operand" or item.node.kind != "div" or not all(n.kind == "number" for n in numbers):
        return False
    return (
        not item.marks
        and all(n.text.isdecimal() for n in numbers)
        and int(numbers[1].text) < int(numbers[2].text)
    )


def _is_exponential(item: Item) -> bool:
    return item.node.text == "exp" or item.kind == "BIG" or (item.node == name("e") and bool(item.marks))

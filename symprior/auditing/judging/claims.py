"""A step, and each claim about two SymPy formulas that it may be making."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

import sympy as sp

from symprior.auditing.context.facts import Fact, base_of, variable_of
from symprior.auditing.meaning.calculus import Calculus
from symprior.auditing.meaning.ledger import Bound, Ledger, Meaningless, Reshaped
from symprior.auditing.meaning.names import HELD, Setting
from symprior.auditing.meaning.stated import Stated
from symprior.core.choices import Choices
from symprior.core.domains import Domain
from symprior.core.errors import SympriorError
from symprior.parsing.functions import Refused
from symprior.parsing.latex.nodes import Node, listed, name

T = TypeVar("T")
_MOST_RESHAPINGS = 40
_MOST_EQUATIONS = 3


class Pair(NamedTuple):
    """One reading of a step."""

    left: Node
    sign: str
    right: Node
    variables: tuple[tuple[Node, ...], ...] = ()  # of a proportion, or of a log density: each plausible set


@dataclass(frozen=True)
class Claim:
    left: sp.Expr
    right: sp.Expr
    ledger: Ledger
    variables: frozenset[sp.Symbol] = frozenset()
    sizes: tuple[frozenset[str], frozenset[str]] = (frozenset(), frozenset())  # on each side
    is_left_derived: bool = False
    is_lopsided: bool = False  # only one side has something unknown
    domains: Mapping[sp.Symbol, Domain] = field(default_factory=dict)
    work: int = 0  # in nodes
    sure_domains: Mapping[sp.Symbol, Domain] = field(default_factory=dict)  # those that cannot be out of date
    is_local: bool = False  # every symbol has its range from this very display, or from a hint

    @property
    def key(self) -> object:
        return self.left, self.right, self.variables, tuple(self.domains.items()), self.ledger.lacks_constant

    @property
    def is_unknown(self) -> bool:
        """Though all that the notes have lately said was put to use."""
        return self.ledger.is_opaque and not (self.ledger.has_declined or self.ledger.is_stale)

    @functools.cached_property
    def symbols(self) -> set[sp.Symbol]:
        return {s for s in self.left.free_symbols | self.right.free_symbols if s in self.ledger.nodes}


def settled(work: Callable[[], T]) -> T | Meaningless:
    """The outcome once the step's shape has stopped growing."""
    for _ in range(_MOST_RESHAPINGS):
        try:
            return work()
        except Reshaped:
            continue
        except Meaningless as reason:
            return reason
        except (
            Refused,
            SympriorError,
            TypeError,
            ValueError,
            ArithmeticError,
            NotImplementedError,
            RecursionError,
        ):
            break  # SymPy's ways of refusing, say, to compare complex numbers
    return Meaningless("unreadable")


def claim_of(pair: Pair, setting: Setting, choices: Choices, sample: int) -> Claim | Meaningless:
    return settled(lambda: _claim(pair, Stated(setting, choices, sample)))


def _claim(pair: Pair, meaning: Stated) -> Claim:
    nodes = meaning.choices.pick("variables", pair.variables or ((),))
    # The variable of a proportion varies, whatever number it once had.
    bound = {n: meaning.symbol(n) for n in map(base_of, nodes) if n.kind == "name" and meaning.is_a_number(n)}
    meaning.side = "left"
    left = meaning.of(_density_of(pair.left) if pair.sign == "~" else pair.left, bound)
    on_the_left, meaning.side = meaning.ledger.copy(), "right"
    meaning.ledger.sizes = {}
    right = _law(pair, meaning, bound) if pair.sign == "~" else meaning.of(pair.right, bound)
    sizes = frozenset(on_the_left.sizes), frozenset(meaning.ledger.sizes)
    meaning.ledger.sizes |= on_the_left.sizes
    left, right = _with_complements(meaning, *_with_equations(meaning, left, right))
    both = sp.Tuple(left, right)
    if both.has(sp.nan, sp.zoo, sp.I) or any(s.name[0] in (HELD, "_") for s in both.free_symbols):
        raise Meaningless("unreadable")
    if meaning.ledger.is_opaque and any(
        len(part.limits) > 1 or part.function.has(sp.Integral) for part in both.atoms(sp.Integral)
    ):
        raise Meaningless("unknown function")
    variables = symbols_of(nodes, meaning, both, bound)
    opaque = on_the_left.opaque_count > 0, meaning.ledger.opaque_count > on_the_left.opaque_count
    # log L(θ) = … works on a function that is already defined.
    is_worked_out = pair.left.kind == "call" and any(
        f.bodies and f.bodies[0][0].text != "exp" for f in on_the_left.facts[:1]
    )
    is_derived = on_the_left.is_derived or (is_worked_out and pair.left.args[0].kind == "apply")
    claim = Claim(
        left, right, meaning.ledger, variables, sizes, is_derived, opaque[0] != opaque[1], work=meaning.work
    )
    return claim if claim.is_lopsided and pair.sign != "∝" else _with_domains(claim, meaning)


def _density_of(subject: Node) -> Node:
    return subject if subject.kind == "apply" else Node("apply", (name("p"), listed(subject)), "(")


def _law(pair: Pair, meaning: Stated, bound: Bound) -> sp.Expr:
    subject = _density_of(pair.left).args[1].args[0]
    at = meaning.of(subject, bound)
    if (law := meaning.named_law(pair.right, at, bound)) is None or law.support is None:
        raise Meaningless("not an equality")
    if at.is_Symbol:
        meaning.ledger.domains[at] = law.support
    return law.density


def symbols_of(
    nodes: tuple[Node, ...], meaning: Calculus, both: sp.Basic, bound: Bound
) -> frozenset[sp.Symbol]:
    """The symbols that vary with these variables: their entries too, or what they are formulas of."""
    known, found = meaning.ledger.nodes, set()
    for node in (base_of(n) for n in nodes if base_of(n).kind == "name"):
        texts = (variable_of(node).text, variable_of(node).text + "_bar")
        own = {s for s in both.free_symbols if s in known and variable_of(known[s]).text in texts}
        if node.args or any(known[s] == node for s in own):  # beside μ, μ₀ is another thing
            own = {s for s in own if known[s].args == node.args or known[s].text in meaning.shape.arrays}
        if not own and "_bold" not in node.text and node.stem != "Sigma":
            own = meaning.of(node, bound).free_symbols & both.free_symbols
        found |= own
    return frozenset(s for s in found if s in known)


def _with_equations(meaning: Stated, left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """With some equations of the section solved, each for one of its symbols."""
    texts = {
        variable_of(meaning.ledger.nodes[s]).text
        for s in sp.Tuple(left, right).free_symbols
        if s in meaning.ledger.nodes
    }
    texts |= {*meaning.ledger.sizes, "n", "e", "pi", *(text + "_bar" for text in texts)}
    recent = (
        f for f in meaning.facts("equation") if f.section == meaning.notebook.section and f.names <= texts
    )
    facts = tuple(itertools.islice(recent, _MOST_EQUATIONS))
    options: list[tuple[Fact, ...]] = list(dict.fromkeys([(), *((fact,) for fact in facts), facts]))
    solved: dict[sp.Symbol, sp.Expr] = {}
    for fact in meaning.choices.pick("equations", options):
        gap = meaning.exact(meaning.of(fact.head, {}) - meaning.stated(fact, {})).subs(solved)
        if (root := _root(gap, left.free_symbols | right.free_symbols)) is None:
            meaning.ledger.is_opaque |= bool(gap.free_symbols)
        else:
            left, right = left.subs(root), right.subs(root)
            solved = {symbol: value.subs(root) for symbol, value in solved.items()} | root
    return left, right


def _with_complements(meaning: Stated, left: sp.Expr, right: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Beside p, q is 1 - p by custom."""
    named = {s.name: s for s in left.free_symbols | right.free_symbols}
    if not {"p", "q"} <= named.keys() or meaning.choices.whether("q is free"):
        return left, right
    meaning.ledger.notes.append("q = 1 - p")
    meaning.ledger.is_weak = True
    return left.subs(named["q"], 1 - named["p"]), right.subs(named["q"], 1 - named["p"])


def _root(gap: sp.Expr, among: set[sp.Symbol]) -> dict[sp.Symbol, sp.Expr] | None:
    """For a symbol that it is linear in."""
    top = sp.expand(sp.numer(sp.together(gap))) if not gap.has(sp.Integral, sp.Sum) else sp.S.One
    if top == 0:
        return {}
    for symbol in sorted(top.free_symbols & among, key=str, reverse=True):
        if (slope := top.diff(symbol)) != 0 and not slope.has(symbol):
            return {symbol: -top.subs(symbol, 0) / slope}
    return None


def _with_domains(claim: Claim, meaning: Stated) -> Claim:
    needed = {s: domain for s, domain in claim.ledger.domains.items() if s.name[0] != HELD}
    stated, local = {}, {}
    for symbol in sorted(claim.symbols, key=str):
        aside = Stated(meaning.setting, Choices({}), meaning.sample)
        found = settled(functools.partial(aside.domain, claim.ledger.nodes[symbol], {}))
        if isinstance(found, Domain):
            stated[symbol], facts = found, aside.ledger.facts
            claim.ledger.nodes |= aside.ledger.nodes
            if facts and any(fact.is_hint or fact.display == meaning.notebook.display for fact in facts):
                local[symbol] = found
    is_local = bool(local) and local.keys() == claim.symbols
    return replace(claim, domains=stated | needed | local, sure_domains=needed | local, is_local=is_local)


def pairs(
    left: tuple[Node, ...], sign: str, right: tuple[Node, ...], variables: tuple[tuple[Node, ...], ...]
) -> Iterator[Pair]:
    """Those that stray least from the likeliest readings come first."""
    places = sorted(itertools.product(range(len(left)), range(len(right))), key=sum)
    return (Pair(left[i], sign, right[j], variables) for i, j in places)

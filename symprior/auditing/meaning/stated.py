"""The meaning of f(…) in the notes' own model: a definition, a density, a moment, a likelihood or an information."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from symprior.auditing.context import wording
from symprior.auditing.context.facts import Fact, base_of, is_variable, variable_of
from symprior.auditing.context.gathering import density_entries
from symprior.auditing.meaning import engine
from symprior.auditing.meaning.laws import Law, family_of
from symprior.auditing.meaning.ledger import Bound
from symprior.auditing.meaning.moments import Moments
from symprior.auditing.meaning.names import HELD, holding
from symprior.core.domains import Domain
from symprior.parsing.latex.commands import GREEK
from symprior.parsing.latex.nodes import Node, name, split_at_bar


class Stated(Moments):
    def of_apply(self, node: Node, bound: Bound) -> sp.Expr:
        found = self.first_of(
            ("as stated", lambda: self.as_stated(node, bound)),
            ("defined", lambda: self.defined_function(node, bound)),
            ("density", lambda: self._density(node, bound)),
            ("Jeffreys", lambda: self._jeffreys(node, bound)),
            ("", lambda: self._by_its_name(node, bound)),
        )
        return self.opaque(node, bound) if found is None else found

    def _by_its_name(self, node: Node, bound: Bound) -> sp.Expr | None:
        routes = (
            self.special_function,
            self.moment,
            self.probability,
            self._likelihood,
            self._information,
            self._of_a_law,
        )
        return next((found for route in routes if (found := route(node, bound)) is not None), None)

    def of_name(self, node: Node, bound: Bound) -> sp.Expr:
        """I_μσ is an entry of the information."""
        is_entry = node.stem == "I" and len(node.args) == 2 and all(part.kind == "name" for part in node.args)
        matrix = self._matrix_of_information(list(dict.fromkeys(node.args)), bound) if is_entry else None
        return super().of_name(node, bound) if matrix is None else matrix[0, -1]

    def of_call(self, node: Node, bound: Bound) -> sp.Expr:
        inner = node.args[0]
        if node.text == "det" and inner.kind == "apply" and inner.args[0].stem == "I":
            matrix = self._matrix_of_information(inner.args[1].args, bound)
            if matrix is not None:
                return matrix.det(method="berkowitz")
        return super().of_call(node, bound)

    def _density(self, node: Node, bound: Bound) -> sp.Expr | None:
        if (entries := density_entries(node)) is None:
            return None
        subjects, given = (_without_dots(part) for part in split_at_bar(entries))
        if not all(map(is_variable, subjects)) or not all(is_variable(g) or g.kind == "word" for g in given):
            return None
        is_exact = not self.setting.is_proportion
        law = self.conditional(subjects, [variable_of(g) for g in given], bound, is_exact=is_exact)
        is_chance = node.args[0].stem in ("P", "Pr") and subjects[0].kind == "relation"
        if law is None or (is_chance and law.support is not None and not law.support.discrete):
            return None
        values = self.values_given([*subjects, *given], bound)
        density = self.released(law.density, bound, values)
        if len(subjects) > 1 or law.support is None:
            return density
        at = self.of(subjects[0].args[1] if subjects[0].kind == "relation" else _unbold(subjects[0]), bound)
        return self.on_its_support(
            density, at, law.support.map(lambda end: self.released(end, bound, values))
        )

    def on_its_support(self, density: sp.Expr, at: sp.Expr, support: Domain) -> sp.Expr:
        if at.is_Symbol and at.name[0] not in "_#":
            self.ledger.domains[at] = support
            return density
        is_bound = any(s.name[0] == "_" for s in at.free_symbols)
        return (
            sp.Piecewise((density, support.contains(self.exact(at))), (0, True))
            if is_bound or at.is_number
            else density
        )

    def _of_a_law(self, node: Node, bound: Bound) -> sp.Expr | None:
        """N(x | μ, σ²)."""
        subjects, given = split_at_bar(node.args[1])
        if (
            len(subjects) != 1
            or not given
            or not family_of(node)
            or node.args[0].stem in ("P", "E", "t", "U", "G")
        ):
            return None
        at = self.of(subjects[0], bound)
        law = self.named_law(node, at, bound)
        return law and law.support and self.on_its_support(law.density, at, law.support)

    def _data_law(self, parameters: Sequence[Node]) -> Fact | None:
        """The law of the data, which may be written in the parameters that these are formulas of."""
        definitions = (fact for parameter in parameters if (fact := self._definition(base_of(parameter))))
        behind = [name(text) for fact in definitions for text in sorted(fact.names)]
        laws = self.children([*map(variable_of, parameters), *behind])
        data = [fact for fact in laws if fact.is_law or base_of(fact.subjects[0]).stem not in GREEK]
        mentioned = set(map(variable_of, self.setting.names))
        return next(iter([fact for fact in data if fact.subjects[0] in mentioned] or data), None)

    def _likelihood(self, node: Node, bound: Bound) -> sp.Expr | None:
        head, parameters = node.args[0], split_at_bar(node.args[1])[0]
        if head.text not in ("L", "L_cal", "ell", "l") or not all(map(is_variable, parameters)):
            return None
        fact = self._data_law(parameters)
        law = fact and self.factor(fact, holding(fact.subjects, bound))
        if not law:
            return None
        self.ledger.is_derived |= self.setting.says(wording.LIKELIHOOD)
        is_logged = self.choices.whether(("usual", head)) == (head.stem != "L")
        self.ledger.lacks_constant |= not is_logged
        density = self.released(law.density, bound)
        return sp.log(density) if is_logged else density

    def _information(self, node: Node, bound: Bound) -> sp.Expr | None:
        head, parameters = node.args[0], node.args[1].args
        is_plain = head.text in ("I", "I_cal") and len(parameters) == 1
        matrix = (
            self._matrix_of_information(parameters, bound, head.args == (name("n"),)) if is_plain else None
        )
        return None if matrix is None else matrix[0]

    def _jeffreys(self, node: Node, bound: Bound) -> sp.Expr | None:
        head, parameters = node.args[0], node.args[1]
        is_marked = head.args == (name("J"),)
        is_named = is_marked or (self.setting.says(wording.JEFFREYS) and not head.args)
        if head.stem not in ("p", "pi", "f") or not is_named or set(parameters.text) - {","}:
            return None
        if (matrix := self._matrix_of_information(parameters.args, bound)) is None:
            return None
        self.ledger.lacks_constant = True
        self.ledger.is_weak |= matrix.rows > 2 or not (is_marked or self.setting.says(wording.IS_JEFFREYS))
        if matrix.rows == 1 or self.choices.whether("jointly"):
            return sp.sqrt(matrix.det(method="berkowitz"))
        return self._one_at_a_time(matrix, self.each(parameters.args, bound))

    def _one_at_a_time(self, information: sp.Matrix, parameters: Sequence[sp.Expr]) -> sp.Expr:
        """The independence prior, which books also call Jeffreys'."""
        factors = []
        for entry, parameter in zip(information.diagonal(), parameters, strict=True):
            own, others = parameter.free_symbols, sp.Tuple(*parameters).free_symbols - parameter.free_symbols
            factors.append(sp.factor(entry).as_independent(*own, as_Add=False)[1])
            self.ledger.is_weak |= factors[-1].has(*others)
        self.ledger.notes.append("the parameters one at a time")
        return sp.sqrt(sp.Mul(*factors))

    def _matrix_of_information(
        self, parameters: Sequence[Node], bound: Bound, is_of_n: bool = False
    ) -> sp.Matrix | None:
        fact = self._data_law(parameters) if all(map(is_variable, parameters)) else None
        if fact is None or len(fact.subjects) > 1 or fact.subjects[0].kind != "name":
            return None
        # Held, so that the engine sees symbols, and not numbers or the variable of an integral.
        own = [p for p in parameters if base_of(variable_of(p)).text in fact.names]
        inner = holding([*fact.subjects, *map(variable_of, own)], bound)
        law: Law | None = self.one_entry(fact, fact.subjects[0], inner)
        if law is None or law.support is None or self.ledger.is_opaque:
            return None
        density, x, scales = (
            self.exact(law.density),
            self.symbol(fact.subjects[0], HELD),
            self.each(parameters, inner),
        )
        symbols = tuple(sorted(sp.Tuple(*scales).free_symbols & density.free_symbols - {x}, key=str))
        if len(symbols) != len(parameters):
            return None
        matrix = engine.information(density, x, symbols, self.sets(density, {x: law.support}, inner))
        if matrix is None:
            return None
        back = sp.Matrix(scales).jacobian(symbols).inv()
        may_be_of_n = fact.is_sample or not any(s.name == "n" for s in density.free_symbols)
        count = (
            self.of(name("n"), bound)
            if is_of_n or (may_be_of_n and not self.choices.whether("one datum"))
            else 1
        )
        self.ledger.is_derived |= self.setting.section_says(wording.INFORMATION)
        self.ledger.notes.append("the information that symprior derives")
        return (count * back.T * matrix * back).applyfunc(lambda entry: self.released(entry, bound))


def _without_dots(entries: tuple[Node, ...]) -> tuple[Node, ...]:
    """x₁, …, xₙ is x."""
    kinds = [entry.kind for entry in entries]
    if "dots" not in kinds or {kinds[0], kinds[kinds.index("dots") - 1]} != {"name"}:
        return entries
    whole = entries[kinds.index("dots") - 1]._replace(args=())
    return tuple(dict.fromkeys(whole if entry.text in (whole.text, "...") else entry for entry in entries))


def _unbold(node: Node) -> Node:
    return node._replace(text=node.text.replace("_bold", ""))

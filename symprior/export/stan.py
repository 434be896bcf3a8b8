"""A program as a Stan functions block."""

from __future__ import annotations

import itertools
import math
import textwrap
from collections.abc import Mapping

import sympy as sp

from symprior.core.arrays import Element, IndexSum, OverIndex, start_of, stem
from symprior.export.matrix_nodes import Listed, SumOfMatrices
from symprior.export.printing import Printer, calls_of, comment_lines, helpers_in, identifiers
from symprior.export.program import Program, numbers_of
from symprior.numeric.floats import Array

_KEYWORDS = """
for in while repeat until if then else true false target functions model data parameters quantities transformed
generated int real complex vector row_vector matrix complex_vector complex_row_vector complex_matrix array tuple
simplex unit_vector ordered positive_ordered sum_to_zero_vector sum_to_zero_matrix cholesky_factor_corr
cholesky_factor_cov corr_matrix cov_matrix row_stochastic_matrix column_stochastic_matrix lower upper offset
multiplier break continue return print reject fatal_error profile void jacobian var fvar auto export extern static
struct typedef increment_log_prob get_lp lp pow sqrt inv_square trigamma negative_infinity positive_infinity
not_a_number to_int
"""
_DISTRIBUTIONS = """
bernoulli beta beta_binomial binomial categorical cauchy chi_square dirichlet double_exponential exponential frechet
gamma gumbel hypergeometric inv_chi_square inv_gamma inv_wishart logistic loglogistic lognormal multi_normal multinomial
neg_binomial normal pareto poisson rayleigh skew_normal std_normal student_t uniform von_mises weibull wiener wishart
"""
_RESERVED = {*_KEYWORDS.split(), *calls_of("stan")}


class StanPrinter(Printer):
    target, title = "stan", "Stan"

    def __init__(self, names: Mapping[str, str], program: Program) -> None:
        super().__init__(names, program.context)
        self.lines: list[str] = []  # that must come before the formula
        self.sizes = numbers_of(program.context)
        self.count = itertools.count(1)
        places = sp.Tuple(
            *(p for e in sp.Tuple(program.log, *program.support).atoms(Element) for p in e.places)
        )
        counted = (x for x in program.arguments if program.context.typical(x).is_integer)
        self.integers = {*map(stem, places.free_symbols), *program.context.sizes, *(x.name for x in counted)}

    def number(self, value: float) -> str:
        if math.isfinite(value):
            return repr(value)
        return (
            "not_a_number()"
            if math.isnan(value)
            else "positive_infinity()"
            if value > 0
            else "negative_infinity()"
        )

    def choice(self, holds: str, then: str, otherwise: str) -> str:
        return f"({holds} ? {then} : {otherwise})"

    def single(self, symbol: sp.Symbol) -> str:
        name = self.whole_symbol(symbol)
        return f"(1.0 * {name})" if symbol in self.bound or symbol.name in self.integers else name

    def entry(self, name: str, places: list[sp.Expr]) -> str:
        code = f"{self.names[name]}[{', '.join(self.whole(place + 1) for place in places)}]"
        return f"(1.0 * {code})" if name in self.integers else code

    def matrix(self, name: str, places: list[sp.Expr], is_a_column: bool) -> str:
        code = self.names[name] + (
            f"[{', '.join(self.whole(place + 1) for place in places)}]" if places else ""
        )
        return f"to_matrix({code})" if is_a_column else code

    def whole_entry(self, entry: Element) -> str:
        return self._print_Element(entry).removeprefix("(1.0 * ").removesuffix(")")

    def over(self, node: OverIndex, index: sp.Symbol, first: sp.Expr, last: sp.Expr) -> str:
        """A loop, which comes before the line that uses its total."""
        taken, number = {*_RESERVED, *self.names.values()}, next(self.count)
        total, letter = identifiers([f"total{number}", f"i{number}"], taken).values()
        count, place = (
            self.whole(last - first + 1),
            f"{letter} - {self.whole(first - 1)}".removesuffix(" - 0"),
        )
        if isinstance(node, Listed):
            opening, statement = f"matrix[{count}, 1] {total};", f"{total}[{place}, 1] = {{}};"
        elif isinstance(node, SumOfMatrices):
            shape = ", ".join(map(self.whole, node.term.args[1:]))
            opening, statement = f"matrix[{shape}] {total} = rep_matrix(0, {shape});", f"{total} += {{}};"
        else:
            start, operator = ("0", "+=") if isinstance(node, IndexSum) else ("1", "*=")
            opening, statement = f"real {total} = {start};", f"{total} {operator} {{}};"
        before, outer = self.lines, self.bound
        self.lines, self.bound = [], {**outer, index: letter}
        self.add(statement, node.term)
        loop = [
            f"for ({letter} in {self.whole(first)}:{self.whole(last)}) {{",
            *("  " + line for line in self.lines),
            "}",
        ]
        self.lines, self.bound = [*before, opening, *loop], outer
        return total

    def add(self, statement: str, expr: sp.Basic) -> None:
        code = self._print(expr)  # which may add lines of its own first
        self.lines.append(statement.format(code))

    def _print_Pow(self, power: sp.Pow) -> str:
        if power.exp == sp.S.Half:
            return f"sqrt({self._print(power.base)})"
        return f"pow({self._print(power.base)}, {self._print(power.exp)})"

    def _print_And(self, both: sp.And) -> str:
        return f"({' && '.join(map(self._print, both.args))})"

    def _print_Or(self, either: sp.Or) -> str:
        return f"({' || '.join(map(self._print, either.args))})"

    def _print_Not(self, negation: sp.Not) -> str:
        return f"!({self._print(negation.args[0])})"

    def kind(self, x: sp.Symbol) -> str:
        return "int" if x.name in self.integers else "real"

    def argument(self, x: sp.Symbol) -> str:
        array = self.context.arrays.get(x.name)
        shape = "" if array is None else f"array[{',' * (len(array.indices) - 1)}] "
        space = self.context.spaces.get(x.name)
        kind = self.kind(x) if space is None else "vector" if space.shape[1] == 1 else "matrix"
        return f"{shape}{kind} {self.names[x.name]}"

    def _type(self, name: str, bounds: str) -> str:
        """Of one entry of an array, or of any other symbol."""
        if (space := self.context.spaces.get(name)) is None:
            return ("int" if name in self.integers else "real") + bounds
        rows, columns = (self.whole(size.xreplace(self.sizes)) for size in space.shape)
        plain = f"vector{bounds}[{rows}]" if space.shape[1] == 1 else f"matrix{bounds}[{rows}, {columns}]"
        return {"definite": f"cov_matrix[{rows}]", "simplex": f"simplex[{rows}]"}.get(space.kind, plain)

    def declaration(self, x: sp.Symbol) -> str:
        """With each bound that the other arguments can give."""
        context, array = self.context, self.context.arrays.get(x.name)
        domain = context.stated(x) if array is None else array.domain
        ends = (
            (side, end.xreplace(context.numbers))
            for side, end in (("lower", domain.low), ("upper", domain.high))
        )
        usable = (
            (side, end)
            for side, end in ends
            if not (end.is_infinite or (end.is_Integer and abs(end) >= 2**31))
            and all(s.name in self.names for s in end.free_symbols)
            and not end.has(OverIndex)
        )
        bounds = ", ".join(
            f"{side}={self.whole(end) if end.is_Integer or self.kind(x) == 'int' else self._print(end)}"
            for side, end in usable
        )
        indices = {} if array is None else {index.symbol.name: index for index in array.indices}
        sizes = [
            context.adopt(indices[str(p)].last - start_of(indices[str(p)]) + 1).xreplace(self.sizes)
            for p in (array.entry.places if array else ())
        ]
        shape = (
            f"array[{', '.join('...' if size.is_infinite else self.whole(size) for size in sizes)}] "
            if sizes
            else ""
        )
        return f"{shape}{self._type(x.name, f'<{bounds}>' if bounds else '')} {self.names[x.name]};"

    def literal(self, name: str, values: Array) -> str:
        space = self.context.spaces.get(name)
        depth = values.ndim - (0 if space is None else 1 if space.shape[1] == 1 else 2)

        def listed(part: Array, depth: int) -> str:
            if depth:
                return "{" + ", ".join(listed(own, depth - 1) for own in part) + "}"
            return str(part.astype(int if name in self.integers else float).tolist()) + "'" * (part.ndim == 1)

        shape = f"array[{', '.join(map(str, values.shape[:depth]))}] " if depth else ""
        own = f"{'vector' if values.ndim == depth + 1 else 'matrix'}{list(values.shape[depth:])}"
        return (
            f"{shape}{own if space else self._type(name, '')} {self.names[name]} = {listed(values, depth)};"
        )


def functions_block(program: Program, name: str) -> str:
    names = identifiers([*(x.name for x in program.arguments), *program.data], _RESERVED)
    printer, (first, *others) = StanPrinter(names, program), program.arguments
    name = identifiers([name], ())[name]
    name = f"{name}{'_prior' * (name in _DISTRIBUTIONS.split())}_{'lpmf' if printer.kind(first) == 'int' else 'lpdf'}"
    printer.lines += [*(printer.literal(*item) for item in program.data.items()), "real lp = 0;"]
    for condition in program.support:
        printer.add("if (!({})) return negative_infinity();", condition)
    for term in program.log.as_ordered_terms():
        printer.add("lp += {};", term)
    body = textwrap.indent("\n".join([*printer.lines, "return lp;"]), "  ")
    code = f"real {name}({', '.join(map(printer.argument, program.arguments))}) {{\n{body}\n}}"
    call = names[first.name] + (" | " + ", ".join(names[x.name] for x in others) if others else " | ")
    sampled = [x for x in program.variables if printer.kind(x) == "real"]  # Stan has no discrete parameters
    blocks = (("data", [x for x in program.arguments if x not in sampled]), ("parameters", sampled))
    order = sorted(
        program.context.ordered(program.arguments), key=lambda x: x.name not in program.context.sizes
    )
    usage = [
        f"{block} {{ {' '.join(printer.declaration(x) for x in order if x in own)} }}"
        for block, own in blocks
        if own
    ]
    notes = [
        *comment_lines(program),
        "Use it with:",
        *("  " + line for line in (*usage, f"model {{ target += {name}({call}); }}")),
    ]
    functions = textwrap.indent("\n\n".join([*helpers_in(code, "stan"), code]), "  ")
    return "".join(f"// {line}\n" for line in notes) + f"functions {{\n{functions}\n}}\n"

"""A program as Python, for NumPy or for PyTensor."""

from __future__ import annotations

import contextlib
import keyword
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from scipy import special
from sympy.printing.precedence import PRECEDENCE

from symprior.core.arrays import Element, IndexSum, OverIndex
from symprior.core.context import Context
from symprior.core.display import Inert
from symprior.export.matrix_nodes import Listed, SumOfMatrices
from symprior.export.nodes import Larger, Opaque, Switch
from symprior.export.printing import (
    NotInTheTarget,
    Printer,
    between,
    calls_of,
    comment_lines,
    helpers_in,
    identifiers,
)
from symprior.export.program import Program, last_places
from symprior.numeric.floats import Array

_RESERVED = {
    *keyword.kwlist,
    *calls_of("numpy"),
    *calls_of("pytensor"),
    "lp",
    "inside",
    "np",
    "pt",
    "pytensor",
    "float",
    "special",
}


class NumPyPrinter(Printer):
    """Inside a sum every value has a last axis for its index, so whatever axes come before it are kept."""

    target, title, library, select = "numpy", "NumPy", "np", "where"

    def __init__(self, names: Mapping[str, str], context: Context) -> None:
        super().__init__(names, context)
        self.locals: dict[str, str] = {}  # the name of each piece of code that comes before the formula

    def local(self, code: str) -> str:
        return self.locals.setdefault(code, f"_{len(self.locals) + 1}")

    def _print(self, expr: sp.Basic, **settings: object) -> str:
        code = super()._print(expr, **settings)
        is_often_repeated = isinstance(expr, Larger | Chosen)
        return self.local(code) if is_often_repeated and not self.bound else code

    def number(self, value: float) -> str:
        return repr(value) if np.isfinite(value) else f'float("{value}")'

    def choice(self, holds: str, then: str, otherwise: str) -> str:
        return f"{self.library}.{self.select}({holds}, {then}, {otherwise})"

    def single(self, symbol: sp.Symbol) -> str:
        if symbol in self.bound:
            return f"(1.0 * {self.whole_symbol(symbol)})"
        return self.names[symbol.name] + (f"[...{', None' * len(self.bound)}]" if self.bound else "")

    def whole_symbol(self, symbol: sp.Symbol) -> str:
        if symbol not in self.bound:
            return f'{self.names[symbol.name]}.astype("int64")'
        axes = ", ".join(":" if index == symbol else "None" for index in self.bound)
        return self.bound[symbol] + (f"[{axes}]" if len(self.bound) > 1 else "")

    def entry(self, name: str, places: list[sp.Expr]) -> str:
        axes = "" if sp.Tuple(*places).has(*self.bound) else ", None" * len(self.bound)
        return f"{self.names[name]}[..., {', '.join(map(self.whole, places))}{axes}]"

    def matrix(self, name: str, places: list[sp.Expr], is_a_column: bool) -> str:
        axes = [] if sp.Tuple(*places).has(*self.bound) else ["None"] * len(self.bound)
        own = ", ".join(["...", *map(self.whole, places), *axes, ":", "None" if is_a_column else ":"])
        return f"{self.names[name]}[{own}]"

    def whole_entry(self, entry: Element) -> str:
        return f'{self._print_Element(entry)}.astype("int64")'

    def over(self, node: OverIndex, index: sp.Symbol, first: sp.Expr, last: sp.Expr) -> str:
        name = self.local(f"{self.library}.arange({self.whole(first)}, {self.whole(last + 1)})")
        outer, self.bound = self.bound, {**self.bound, index: name}
        term = self._print(node.term)
        axes = "[..., None, None]" * isinstance(node, SumOfMatrices)
        term = term if node.term.has(index) else f"{term} + 0.0 * {self.whole_symbol(index)}{axes}"
        self.bound = outer
        if isinstance(node, SumOfMatrices | Listed):
            return f"{self.library}.sum({term}, axis=-3)" if axes else f"({term})[..., None]"
        return f"{self.library}.{'sum' if isinstance(node, IndexSum) else 'prod'}({term}, axis=-1)"

    def _print_Pow(self, power: sp.Pow) -> str:
        if power.exp == sp.S.Half:
            return f"{self.library}.sqrt({self._print(power.base)})"
        base, exponent = (self.parenthesize(part, PRECEDENCE["Pow"]) for part in power.args)
        return f"{base}**{power.exp if power.exp.is_Integer and 0 < power.exp < 100 else exponent}"

    def _print_And(self, both: sp.And) -> str:
        return " & ".join(f"({self._print(part)})" for part in both.args)

    def _print_Or(self, either: sp.Or) -> str:
        return " | ".join(f"({self._print(part)})" for part in either.args)

    def _print_Not(self, negation: sp.Not) -> str:
        return f"~({self._print(negation.args[0])})"

    def as_array(self, name: str) -> str:
        return f"np.asarray({name}, dtype=float)"

    def _sizes(self, program: Program) -> dict[str, str]:
        """The code that reads each known size off an argument's shape."""
        found = {}
        for x in program.arguments:
            for axis, (last, first) in enumerate(places := last_places(x.name, self.context), -len(places)):
                if last in program.known:
                    found[last.name] = f"{self.names[x.name]}.shape[{axis}] + {first - 1}".removesuffix(
                        " + 0"
                    )
        return found

    def function(self, name: str, program: Program, data: Mapping[str, str]) -> str:
        """`data` has the code that gives each array of observations."""
        found = {**data, **self._sizes(program)}
        variables, known = (
            [self.names[x.name] for x in own if x.name not in found]
            for own in (program.variables, program.known)
        )
        given = [f"{x} = {self.as_array(x)}" for x in (*variables, *known)]
        given += [f"{self.names[x]} = {self.as_array(code)}" for x, code in found.items()]
        first, *others = map(self._print, program.log.as_ordered_terms())
        inside = " & ".join(f"({self._print(condition)})" for condition in program.support)
        body = [f"{local} = {code}" for code, local in self.locals.items()]
        body += [f"lp = {first}", *(f"lp = lp + ({term})" for term in others)]
        flat = [
            self.names[x.name]
            for x in program.variables
            if not (program.log.has(x) or program.context.is_array(x) or x.name in program.context.spaces)
        ]
        body += [f"lp = lp + {self.library}.zeros_like({x})" for x in flat]
        body.append(f"return {self.choice(inside, 'lp', self.number(-np.inf)) if inside else 'lp'}")
        signature = ", ".join([*variables, *(["*", *known] if known else [])])
        return f"def {name}({signature}):\n" + textwrap.indent("\n".join([*given, *body]), "    ")


class PyTensorPrinter(NumPyPrinter):
    target, title, library, select = "pytensor", "PyTensor", "pt", "switch"

    def as_array(self, name: str) -> str:
        return f'pt.as_tensor_variable({name}).astype("float64")'

    def _print_Relational(self, relation: sp.Rel) -> str:
        if isinstance(relation, sp.Eq | sp.Ne):
            sides = ", ".join(map(self._print, relation.args))
            return f"pt.{'eq' if isinstance(relation, sp.Eq) else 'neq'}({sides})"
        return super()._print_Relational(relation)

    def _print_Switch(self, switch: Switch) -> str:
        """Both branches are worked out, and an overflow in either would spoil the gradient. So each gets a safe x."""
        x, low, high, series, direct = switch.args
        holds, edge = between(x, low, high), next(end for end in (low, high) if end.is_Float)
        pairs = ((series, (Opaque(x), edge)), (direct, (edge, Opaque(x))))
        safe = (part.xreplace({x: Chosen(holds, *options)}) for part, options in pairs)
        return self.choice(self._print(holds), *map(self._print, safe))

    def _print_Chosen(self, chosen: Chosen) -> str:
        return self.choice(*map(self._print, chosen.args))


class Chosen(Inert):
    """Chosen(condition, then, otherwise), which SymPy does not fold as it would a Piecewise."""


def _loaded(program: Program, kind: type[NumPyPrinter], libraries: dict[str, Any]) -> Callable[..., Any]:
    """It takes all its arguments by position. The code that is run has only names of our own making."""
    names = {name: f"x{k}" for k, name in enumerate([*(x.name for x in program.arguments), *program.data])}
    whole = replace(program, variables=program.arguments, known=())
    code = kind(names, program.context).function(
        "log", whole, {x: f"data[{k}]" for k, x in enumerate(program.data)}
    )
    scope = {**libraries, "data": list(program.data.values())}
    exec("\n".join([*helpers_in(code, kind.target), code]), scope)
    return scope["log"]


def for_numpy(program: Program) -> Callable[..., Array]:
    return np.errstate(all="ignore")(_loaded(program, NumPyPrinter, {"np": np, "special": special}))


def for_pytensor(program: Program, library: object) -> Callable[..., Any]:
    return _loaded(program, PyTensorPrinter, {"pt": library})


def compiled(code: sp.Expr, symbols: Sequence[sp.Symbol]) -> Callable[..., Array]:
    return for_numpy(Program(tuple(symbols), (), code, (), Context(), {}))


def module(program: Program, name: str) -> str:
    """With a function for NumPy and, if PyTensor has all that it needs, one for PyMC."""
    names = identifiers([*(x.name for x in program.arguments), *program.data, name], _RESERVED)
    data = {x: f"{names[x].upper()}_VALUES" for x in program.data}
    name = identifiers([name], _RESERVED)[name]
    code = NumPyPrinter(names, program.context).function(name, program, data)
    parts = [*helpers_in(code, "numpy"), '@np.errstate(all="ignore")\n' + code]
    with contextlib.suppress(NotInTheTarget):
        code = PyTensorPrinter(names, program.context).function(name + "_pymc", program, data)
        head, body = code.split("\n", 1)
        inner = "".join(textwrap.indent(helper, "    ") + "\n\n" for helper in helpers_in(code, "pytensor"))
        parts.append(
            f'{head}\n    """For pm.Potential."""\n    import pytensor.tensor as pt\n\n{inner}{body}'
        )
    notes = "".join(f"# {line}\n" for line in comment_lines(program))
    tables = "".join(f"\n{data[x]} = {values.tolist()}" for x, values in program.data.items())
    return (
        "\n\n\n".join([f"{notes}\nimport numpy as np\nfrom scipy import special\n{tables}".rstrip(), *parts])
        + "\n"
    )

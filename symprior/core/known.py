"""The nodes that the algebra and the numerics may work on.

They treat whatever they cannot take apart as a real number. That is wrong for a matrix, an operator or a
distribution, so anything not listed here is refused.
"""

from __future__ import annotations

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.logic.boolalg import BooleanAtom, BooleanFunction

from symprior.core.arrays import Blocks
from symprior.core.caches import as_sympy_does
from symprior.core.contents import is_made_of, is_ordinary
from symprior.core.data_product import Table
from symprior.core.display import Assumed, Det, Inert, IsFinite, Label
from symprior.core.errors import UndecidedError
from symprior.core.functions import FUNCTIONS
from symprior.core.inverses import Definition, Inverse
from symprior.core.matrices import Node
from symprior.core.slopes import Slope

# By exact type, since a product of matrices is a Mul too.
_OPERATIONS = {
    sp.Add, sp.Mul, sp.Pow, sp.Piecewise, sp.Integral, sp.Sum, sp.Product, sp.Derivative, sp.Subs, sp.Limit,
    sp.AccumBounds, Slope, Inverse, Assumed, IsFinite, *FUNCTIONS,
}  # fmt: skip
_NUMBERS = (sp.S.Zero, sp.S.One, sp.S.NegativeOne, sp.S.Half, sp.pi, sp.E)
_COMMONEST = frozenset(
    {sp.Add, sp.Mul, sp.Pow, sp.Dummy, sp.exp, sp.log, sp.gamma, sp.polygamma, *map(type, _NUMBERS)}
)
_FAMILIES = (Inert, sp.Tuple, Relational, BooleanFunction)
_LEAVES = (sp.Number, sp.NumberSymbol, type(sp.zoo), type(sp.I), BooleanAtom, Str, Table, Definition, Label)


@as_sympy_does
def require_known(node: sp.Basic) -> None:
    """UndecidedError, naming the first node inside that is not known."""
    if not (is_made_of(node, _COMMONEST) and is_ordinary(node)):
        for part in _parts(node):
            require_known(part)


def _parts(node: sp.Basic) -> tuple[sp.Basic, ...]:
    if isinstance(node, _LEAVES):
        return ()
    if isinstance(node, Det | Blocks) and isinstance(node.args[0], sp.MatrixBase):
        return tuple(node.args[0])
    if type(node) in _OPERATIONS or isinstance(node, _FAMILIES):
        return node.args
    if isinstance(node, Node):
        raise UndecidedError("This needs a formula in single numbers, and not one with a column or a matrix.")
    if not isinstance(node, sp.Symbol | AppliedUndef | sp.Indexed):
        raise UndecidedError(f"symprior has no rules for {type(node).__name__}, as in {node}.")
    if not node.is_commutative:
        raise UndecidedError(f"symprior has no rules for {node}, which does not commute.")
    return node.indices if isinstance(node, sp.Indexed) else node.args

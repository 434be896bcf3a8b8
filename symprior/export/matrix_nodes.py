"""The calls on matrices that exported code may make. A column is a matrix, and in an array its axes come last."""

from __future__ import annotations

from symprior.core.arrays import OverIndex
from symprior.export.nodes import Call, Spelling


class Whole(Call):
    """A symbol, or an entry of an array, that is a column or a matrix."""


class Size(Call):
    """A whole number."""


class SumOfMatrices(OverIndex):
    """Its term is `Shaped`."""


class Shaped(Call):
    """Shaped(matrix, rows, columns)"""


class Listed(OverIndex):
    """The column of its terms."""


class Transpose(Call):
    pass


class Times(Call):
    pass


class Plus(Call):
    pass


class Scaled(Call):
    """Scaled(number, matrix)"""


class ScaledRows(Call):
    """ScaledRows(column, matrix): a diagonal matrix times another."""


class Solved(Call):
    """Solved(A, B) is A⁻¹B."""


class RowOf(Call):
    """RowOf(matrix, Size(place)), counting from 1."""


class Eye(Call):
    pass


class TraceOf(Call):
    pass


class LogDeterminant(Call):
    pass


class LogMultiGamma(Call):
    pass


class LeastEigenvalue(Call):
    pass


class LeastEntry(Call):
    pass


class SumOfEntries(Call):
    pass


def _in_arrays(template: str, stan: str) -> Spelling:
    return Spelling(template.replace("xp.", "np."), template.replace("xp.", "pt."), stan)


MATRIX_SPELLINGS: dict[type, Spelling] = {
    Shaped: _in_arrays("{0}", "{0}"),
    Transpose: _in_arrays("xp.swapaxes({0}, -1, -2)", "({0})'"),
    Times: _in_arrays("({0} @ {1})", "({0} * {1})"),
    Plus: _in_arrays("({0} + {1})", "({0} + {1})"),
    Scaled: _in_arrays("(xp.expand_dims({0}, (-1, -2)) * {1})", "(({0}) * {1})"),
    ScaledRows: _in_arrays("({0} * {1})", "diag_pre_multiply(to_vector({0}), {1})"),
    Solved: Spelling("solved({0}, {1})", "pt.linalg.solve({0}, {1}, b_ndim=2)", "mdivide_left({0}, {1})"),
    RowOf: _in_arrays("row_of({0}, {1})", "to_matrix(row({0}, {1}))"),
    Eye: _in_arrays("xp.eye({0})", "identity_matrix({0})"),
    TraceOf: _in_arrays("xp.trace({0}, axis1=-2, axis2=-1)", "trace({0})"),
    LogDeterminant: _in_arrays("xp.linalg.slogdet({0})[1]", "log_determinant({0})"),
    LogMultiGamma: _in_arrays("log_multigamma({0}, {1})", "lmgamma({1}, {0})"),
    LeastEigenvalue: _in_arrays("xp.linalg.eigh({0})[0][..., 0]", "min(eigenvalues_sym({0}))"),
    LeastEntry: _in_arrays("xp.min({0}, axis=(-2, -1))", "min({0})"),
    SumOfEntries: _in_arrays("xp.sum({0}, axis=(-2, -1))", "sum({0})"),
}

_SHARED_HELPERS = """
def row_of(matrix, place):
    index = (place - 1 + xp.zeros(matrix.shape[:-2], dtype="int64"))[..., None, None]
    return xp.take_along_axis(matrix[(None,) * (index.ndim - matrix.ndim)], index, axis=-2)


def log_multigamma(a, size):
    terms = gammaln(xp.expand_dims(a, -1) - xp.arange(size) / 2)
    return size * (size - 1) * 0.28618247146235004 + xp.sum(terms, axis=-1)
"""
_SOLVED = """

def solved(matrix, other):
    is_singular = np.linalg.slogdet(matrix)[0][..., None, None] == 0  # and so off the support
    return np.linalg.solve(np.where(is_singular, np.nan, matrix), other)
"""
MATRIX_HELPERS = Spelling(
    numpy=_SHARED_HELPERS.replace("xp.", "np.").replace(" gammaln", " special.gammaln") + _SOLVED,
    pytensor=_SHARED_HELPERS.replace("xp.", "pt.").replace(" gammaln", " pt.gammaln"),
    stan="",
)

"""A person's answer, read against a result with matrices."""

from __future__ import annotations

import re

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.coordinates import blocks_of, partitioned
from symprior.api.density import Density
from symprior.api.reading import inputs
from symprior.api.reading.answers import cells, decimal_as_text, read_law
from symprior.api.results import Result
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.matrices import Partitioned, shape_of
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.core.shapes import zeros
from symprior.inference.linear import marking
from symprior.inference.marking.working_out import require_convergence
from symprior.parsing.formulas import Places, Reader


def check_answer(result: Result, claim: object, run: Run, *, is_marked: bool) -> Record:
    """A law need only have the kernel of the result."""
    context, variables, places = result.context, result.variables, Places()
    if not isinstance(result.formula, Partitioned) and (
        isinstance(claim, list | tuple | sp.MatrixBase) or str(claim).startswith("[")
    ):
        raise InputError("Give a formula for the whole, or mark one entry at a time, as in .mean('beta[1]').")
    claim = decimal_as_text(claim)
    law = read_law(claim, variables, context) if isinstance(result, Density) else None
    if law is not None:
        formula, is_kernel = context.adopt(law.formula), True
    elif isinstance(result.formula, Partitioned):
        formula, is_kernel = _in_blocks(claim, result), False
    else:
        formula, places = _with_its_decimals(claim, context)
        is_bare = all(depends(factor, variables) for factor in sp.Mul.make_args(formula))
        is_loose = isinstance(result, Density) and (result.joint.up_to_constant or is_marked)
        is_kernel = is_loose or (is_bare and result.record.topic == "posterior")
    has_decimals = bool(re.search(r"\d\.\d", str(claim)))
    return marking.check_answer(
        result.record, marking.Typed(formula, is_kernel, law, places, has_decimals), run
    )


def _with_its_decimals(claim: object, context: Context) -> tuple[sp.Expr, Places]:
    if not isinstance(claim, str):
        return inputs.formula_in(claim, context), {}
    reader = Reader(claim, inputs.vocabulary_of(context).complete())
    formula = inputs.formula_in(reader.whole(), context)
    _require_convergence(reader, context)
    return formula, reader.decimals


def _require_convergence(reader: Reader, context: Context) -> None:
    """Of each integral as it was typed, since two that diverge may have cancelled."""
    for typed in reader.accumulations:
        require_convergence(context.adopt(typed), context)


def _in_blocks(claim: object, result: Result) -> sp.Expr:
    """A 0 is a block of any shape."""
    rows, context = blocks_of(result.formula), result.context
    if isinstance(claim, sp.BlockMatrix):
        claim = [[b[0, 0] if b.shape == (1, 1) else b for b in row] for row in claim.blocks.tolist()]
    if isinstance(claim, str):
        reader = Reader(claim, inputs.vocabulary_of(context).complete())
        parts = [context.adopt(reader.formula(cell)) for cell in cells(reader, len(rows) ** 2)]
        _require_convergence(reader, context)
    else:
        parts = (
            [inputs.formula_in(part, context) for row in claim for part in row]
            if isinstance(claim, list | tuple)
            else []
        )
    wanted = [shape_of(block) for row in rows for block in row]
    parts = [zeros(shape) if part == 0 else part for part, shape in zip(parts, wanted, strict=False)] + parts[
        len(wanted) :
    ]
    if list(map(shape_of, parts)) != wanted:
        raise InputError(
            f"The result is in {len(rows)}×{len(rows)} blocks. Give each in its own shape, as in [[A, 0], [0, b]]."
        )
    return partitioned([parts[k : k + len(rows)] for k in range(0, len(parts), len(rows))])

"""The Cramér-Rao bound."""

from __future__ import annotations

import sympy as sp

from symprior.algebra.blocks import for_one_entry
from symprior.algebra.derivatives import derivative
from symprior.algebra.elimination import schur_complement
from symprior.algebra.kernels import depends
from symprior.algebra.tidy import tidy, with_no_minus_in_front
from symprior.core.arrays import stem
from symprior.core.claims import Equal
from symprior.core.display import Det, Held, Label, Partial
from symprior.core.errors import InputError, UndecidedError
from symprior.core.joint import Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Record
from symprior.core.run import Run
from symprior.inference.information.determinant import nonsingular_determinant
from symprior.inference.information.fisher import derive_information
from symprior.probability.beliefs import valued
from symprior.probability.negativity import require_real


def cramer_rao_bound(model: Sampling, of: sp.Expr | None, run: Run) -> Record:
    context, parameters = model.context, tuple(map(model.context.typical, model.parameters))
    target = parameters[0] if of is None else of
    run.ask(OfModel(run.topic, model, target), context)
    information = derive_information(model, run)
    if of is None and len(parameters) > 1:
        raise InputError(f"Say what is estimated: a function of {', '.join(map(str, parameters))}.")
    if depends(target, model.data):
        raise InputError("What is estimated may depend on the parameters, but not on the data.")
    if any(s not in parameters for s in target.free_symbols if stem(s) in map(stem, parameters)):
        raise UndecidedError(f"A bound was found only for functions of {', '.join(map(str, parameters))}.")
    require_real(target, sp.S.One, context := run.context)
    conditions = nonsingular_determinant(information, model, run).conditions
    gradient = tidy(sp.Matrix([derivative(target, theta) for theta in parameters]), context)
    matrix = information.matrix if information.blocks is None else for_one_entry(information.blocks, context)
    shown = information.name if information.blocks is None else matrix if matrix.rows > 1 else matrix[0]
    bordered = sp.ImmutableMatrix([[sp.zeros(1), gradient.T], [gradient, matrix]])
    value, name = tidy(-schur_complement(bordered, 1, context)[0], context), Label.named("bound", [target])
    value = with_no_minus_in_front(value) if model.arrays else value
    if len(parameters) == 1:
        source = Partial(target, parameters[0]) ** 2 / shown
        via = Held(gradient[0]) ** 2 / Held(matrix[0])
        run.add("cramer-rao", Equal(value, name, source, via), shows_source=True)
    else:
        claim = Equal(value, name, -Det(bordered) / Det(shown))
        run.add("cramer-rao-matrix", claim, gradient=gradient.T, information=information.name)
    return valued(run, conditions)

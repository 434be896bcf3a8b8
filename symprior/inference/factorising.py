"""The exponential-family form of a model, and the sufficient statistic that it shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import coefficients, depends
from symprior.algebra.linearity import product_over, sum_over
from symprior.algebra.tidy import size, tidy
from symprior.analysis.factorisation import (
    are_independent,
    edge_statistics,
    has_a_travelling_pole,
    inner_product,
    own_indices,
    positive_part,
)
from symprior.analysis.statistics import weights_in
from symprior.analysis.supports import without_indicators
from symprior.core.arrays import IndexSum, stem
from symprior.core.claims import ByTheorem, Factorised
from symprior.core.context import Context
from symprior.core.display import Held, Label, SideBySide, number_or_matrix
from symprior.core.errors import InputError, UndecidedError
from symprior.core.functions import KINKS
from symprior.core.joint import Factor, Sampling
from symprior.core.questions import OfModel
from symprior.core.record import Record, Step
from symprior.core.repeats import moving
from symprior.core.run import Run
from symprior.inference.information.log_likelihood import in_order, log_terms
from symprior.inference.updating.sufficiency import exponential_form
from symprior.probability.beliefs import valued
from symprior.probability.validity import checked_density

Pairs = list[tuple[sp.Expr, sp.Expr]]  # a function of the parameters, times one of the data


def _merged(pairs: Pairs, variables: Sequence[sp.Symbol], context: Context) -> tuple[Pairs, sp.Expr]:
    """With no left side a combination of the earlier ones and a constant; and the sum of what the constants left."""
    kept = [(sp.S.One, sp.S.Zero)]
    for left, right in pairs:
        if (weights := weights_in(left, [own for own, _ in kept], variables, context)) is None:
            kept.append((left, right))
        else:
            kept = [(own, other + weight * right) for (own, other), weight in zip(kept, weights, strict=True)]
    return [pair for pair in kept[1:] if pair[1] != 0], kept[0][1]


def _of_one_line(factor: Factor, model: Sampling, context: Context) -> Factorised | None:
    """Of its typical observation."""
    context = context.having(factor.as_recorded)
    density, bounds = without_indicators(context.adopt(factor.as_recorded))
    data, parameters = (
        [s for s in context.ordered(density.free_symbols) if stem(s) in map(stem, own)]
        for own in (model.data, model.parameters)
    )
    if (form := exponential_form(density, data, parameters, context)) is None:
        return None
    pairs = sorted(form.terms.items(), key=lambda pair: size(pair[0]))
    if (shares := [t for t in form.terms if isinstance(t, sp.Piecewise)]) and form.is_by_categories:
        last = 1 - sp.Add(*shares[:-1])  # the categories' indicators add up to 1
        pairs = [(last if t == shares[-1] else t, eta) for t, eta in pairs]
    covariates = [s for s in moving(density, factor.indices) if s not in (*data, *parameters)]
    parted = [(eta, t * c) for t, whole in pairs for c, eta in _by_covariates(whole, covariates, context)]
    if any(depends(t, parameters) for _, t in parted):
        return None
    turned, constant = _merged([(t, eta) for eta, t in parted], [*data, *covariates], context)
    pairs, log_base = _merged([(eta, t) for t, eta in turned], parameters, context)
    fixed = [(eta, t) for eta, t in pairs if not depends(t, data)]
    scale, rest = form.constant.as_independent(*parameters, as_Add=False)
    logs = log_terms(rest, parameters, (), context)
    inside = sp.Piecewise((1, sp.And(*(c for c in bounds if not depends(c, parameters)))), (0, True))
    pairs = [pair for pair in pairs if pair not in fixed]
    return Factorised(
        tuple(_neat(eta, context) for eta, _ in pairs),
        tuple(t for _, t in pairs),
        sp.Add(*(tidy(-term, context) for term in (*logs, constant, *(eta * t for eta, t in fixed)))),
        tidy(scale * sp.Mul(*map(sp.exp, sp.Add.make_args(log_base))), context) * inside,
    )


def _by_covariates(natural: sp.Expr, covariates: Sequence[sp.Symbol], context: Context) -> Pairs:
    if not depends(natural, covariates):
        return [(sp.S.One, natural)]
    return list(coefficients(natural, tuple(covariates), context).items())


def _neat(natural: sp.Expr, context: Context) -> sp.Expr:
    """The logarithm of the odds, and not minus that of their inverse."""
    weight, rest = tidy(natural, context).as_coeff_Mul()
    is_inverted = weight < 0 and isinstance(rest, sp.log) and rest.args[0].as_numer_denom()[1] != 1
    return -weight * sp.log(1 / rest.args[0], evaluate=False) if is_inverted else weight * rest


def _of_all_lines(model: Sampling, context: Context) -> Factorised | None:
    pairs, log_partition, base = Pairs(), sp.S.Zero, sp.S.One
    for factor in model.factors:
        if (line := _of_one_line(factor, model, context)) is None:
            return None
        inside, indices = context.having(factor.as_recorded), factor.changed(context.adopt).indices
        for eta, t in zip(line.natural, line.statistic, strict=True):
            summed = [
                index
                for index in indices
                if index.symbol.name not in (i.symbol.name for i in own_indices(eta, model))
            ]
            pairs.append((eta, sum_over(t, summed, inside, as_it_is=True)))
        log_partition += sum_over(line.log_partition, indices, inside, as_it_is=True)
        base *= product_over(line.base, indices, inside)
    if len(model.factors) > 1:
        parameters = [s for s in context.declarations if stem(s) in map(stem, model.parameters)]
        pairs, log_base = _merged(pairs, parameters, context)
        base *= sp.exp(log_base)
    return Factorised(tuple(eta for eta, _ in pairs), tuple(t for _, t in pairs), log_partition, base)


def _factorised(model: Sampling, run: Run) -> tuple[Factorised, Step]:
    context = run.context
    if (form := _of_all_lines(model, context)) is None:
        raise UndecidedError(
            "The log density was not found to be a sum of products, each of a function of the data and one of the "
            "parameters. So factorising gives nothing shorter than the data themselves."
        )
    run.context = context = context.having(*form.natural, *form.statistic)
    natural, statistic, (log_partition,), (base,) = (
        tuple(map(context.adopt, own)) for own in form.parts.values()
    )
    form = Factorised(natural, statistic, log_partition, base)
    products = [
        whole if isinstance(whole, IndexSum) and own_indices(eta, model) else SideBySide(Held(eta), Held(t))
        for whole, eta, t in zip(
            inner_product(form.natural, form.statistic, model, context),
            form.natural,
            form.statistic,
            strict=True,
        )
    ]
    exponential = sp.exp(
        in_order([*products, *(-term for term in sp.Add.make_args(form.log_partition))]), evaluate=False
    )
    shown = exponential if form.base == 1 else SideBySide(form.base, exponential)
    name = Label.named("density", map(context.adopt, model.data), map(context.adopt, model.parameters))
    step = run.establish(form)
    run.add(
        "exponential-form",
        ByTheorem(shown, name, theorem="exponential-form"),
        because=[step],
        parameters=model.parameters,
    )
    run.stand_on(step)
    return form, step


def _opened(model: Sampling, run: Run) -> tuple[sp.Basic, ...]:
    """The bounds on the data that move with the parameters."""
    if not model.data:
        raise InputError("This is about how the data enter, so the model needs `data` and a full density.")
    run.ask(OfModel(run.topic, model), model.context)
    checked_density(model, run)
    _, bounds, run.context = positive_part(model)
    return bounds


def exponential_family(model: Sampling, run: Run) -> dict[str, Record]:
    """A record for each part. They differ only in what they ask for, and in their last step."""
    if _opened(model, run):
        if not edge_statistics(model):
            raise UndecidedError("Whether the support moves with the parameters was not decided.")
        run.remark("support-moves", parameters=model.parameters)
        raise run.impossible(
            "no-solution", "The support moves with the parameters, so this is not an exponential family."
        )
    if any(map(has_a_travelling_pole, model.parts)):
        run.remark("travelling-pole")
        raise run.impossible(
            "no-solution",
            "This is not an exponential family: the score has a denominator that ties the data to the parameters.",
        )
    form, _ = _factorised(model, run)
    if not form.natural:
        raise InputError("The density does not depend on its parameters.")
    run.remark("exponential-family")
    own, lines = {"natural": model.parameters, "log-partition": model.parameters}, {}
    for part, entries in form.parts.items():
        name = run.context.adopt(Label.named(part, own.get(part, model.data)))
        lines[part] = run.add(part, ByTheorem(number_or_matrix(entries), name, theorem="its-part"))
        run.mark_result()
    return {part: _asking_for(part, valued(run.fork(), line=line)) for part, line in lines.items()}


def _asking_for(part: str, record: Record) -> Record:
    opening, *others = record.steps
    assert isinstance(opening.claim, OfModel)
    question = replace(opening.claim, target=Label.named(part))
    return replace(record, steps=(replace(opening, claim=question), *others))


def sufficient_statistic(model: Sampling, run: Run) -> Record:
    bounds = _opened(model, run)
    if bounds:
        run.remark("positive-where", bounds=bounds)
    (form, _), edges = _factorised(model, run), edge_statistics(model)
    if not are_independent(form.natural, model, run.context) or (
        edges and sp.Tuple(*form.natural).has(*KINKS)
    ):
        raise UndecidedError("The statistics are sufficient, but were not shown to be minimal.")
    if not (statistics := [*form.statistic, *edges]):
        raise InputError("The density does not depend on its parameters.")
    run.remark("factorisation")
    name = run.context.adopt(Label.named("statistic", model.data))
    line = run.add("sufficient", ByTheorem(number_or_matrix(statistics), name, theorem="minimal"))
    run.mark_result()
    several, only = (form.natural, ()) if form.natural[1:] else ((), form.natural)
    run.remark("minimal", edges=tuple(edges), natural=several, only=only)
    return valued(run, line=line)

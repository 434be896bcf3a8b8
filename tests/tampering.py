"""Ways to make one claim of a finished record false."""

import random
from dataclasses import replace

import sympy as sp

from symprior import Derivation
from symprior.core import claims, questions
from symprior.core.display import NamedLaw, plain
from symprior.core.domains import Domain, Span
from symprior.core.matrices import Matrix, Zeros, has_matrices
from symprior.core.shapes import plus, times


def with_claim(derivation, step, claim):
    return with_steps(derivation, [replace(s, claim=claim) if s is step else s for s in derivation.steps])


def altered(derivation, which, **changes):
    """With some fields changed in the last claim of a class, or of a rule."""
    is_meant = lambda s: s.rule == which if isinstance(which, str) else isinstance(s.claim, which)  # noqa: E731
    step = [s for s in derivation.steps if is_meant(s)][-1]
    fields = {
        key: new(getattr(step.claim, key)) if type(new) is type(altered) else new
        for key, new in changes.items()
    }
    return with_claim(derivation, step, replace(step.claim, **fields))


def wrong(formula, variables=()):
    """Unequal to the formula, and no multiple of it in these variables."""
    formula = plain(formula)
    if isinstance(formula, sp.MatrixBase):
        return [formula + sp.ImmutableMatrix.ones(*formula.shape)]
    if isinstance(formula, Matrix):
        return [] if isinstance(formula, Zeros) else [times(sp.S(2), formula)]
    if variables and has_matrices(formula):
        return [formula**2]
    if variables:
        return [formula * (3 + variables[0] ** 2), -formula]
    return [formula + 1] if formula == 0 else [2 * formula, -formula]


def narrower(domain):
    """Without its lowest point or part."""
    first, *rest = domain.spans
    if first.is_point:
        return Domain(tuple(rest) or (Span.point(first.low + 1),))
    if first.low.is_infinite:
        low = sp.S.Zero if first.high.is_infinite else first.high - 1
    else:
        low = first.low + (first.step or (1 if first.high.is_infinite else (first.high - first.low) / 2))
    return Domain((replace(first, low=low, low_closed=first.discrete), *rest))


def _first(mapping, change):
    return [{**mapping, key: change(value)} for key, value in list(mapping.items())[:1]]


def _other(condition):
    return sp.true if condition is sp.false else sp.false


def _densities(density):
    x = density.variables[0]
    yield from map(
        density.with_formula, wrong(density.formula, density.variables if density.up_to_constant else ())
    )
    yield replace(density, context=density.context.narrowed(x, narrower(density.context[x])))
    if density.conditions:
        yield replace(density, conditions=())
    if density.up_to_constant and not density.is_normalised:
        yield replace(density, is_normalised=True)


def _changes(claim):
    match claim:
        case questions.OfModel() | questions.OfUpdate() if claim.topic != "flat":
            return {"model": [claim.model.with_formula(2 * claim.model.formula)]}
        case questions.OfDensity():
            return {"density": [claim.density.with_formula(2 * claim.density.formula)]}
        case questions.OfMeans():
            return {"means": _first(claim.means, lambda mean: 2 * mean + 5)}
        case claims.Line():
            parts = {key: getattr(claim, key) for key in ("value", "source", "via")}
            found = {key: wrong(part, claim.variables) for key, part in parts.items() if part is not None}
            if isinstance(claim, claims.Equal | claims.Integral) and not (
                plain(claim.value).is_Matrix or has_matrices(claim.value)
            ):
                found["source"] = [claim.source + 1]  # a multiple of a mean that is 0 would be right too
            return found | {"values": _first(getattr(claim, "values", {}), lambda value: value + 1)}
        case claims.Provided() | claims.Integrable() | claims.Converges():
            return {"condition": [_other(claim.condition)]}
        case claims.Regular():
            return {"condition": [sp.false], "is_smooth": [not claim.is_smooth]}
        case claims.Sign():
            return {"signs": [frozenset({-1, 0, 1}) - claim.signs]}
        case claims.FreeOf():
            return {"expr": wrong(claim.expr, claim.variables)}
        case claims.Varies():
            return {"expr": [sp.S.Zero]}
        case claims.OfOrder():
            return {"function": [claim.function / 2]}
        case claims.Bijection():
            return {
                "inverse": _first(claim.inverse, lambda x: x + 1),
                "forward": _first(claim.forward, lambda y: y + 1),
            }
        case claims.Support():
            return {"domains": _first(claim.domains, narrower)}
        case claims.Statistics():
            return {"definitions": _first(claim.definitions, lambda total: total + 1)}
        case claims.HasLaw():
            family = claim.law.family
            laws = (
                NamedLaw(family.name, args)
                for args in _first(
                    family.args, lambda value: plus(value, value) if isinstance(value, Matrix) else value + 1
                )
            )
            return {"law": [replace(claim.law, family=law) for law in laws]}
        case claims.HasValue():
            return {
                "formula": wrong(claim.formula),
                "conditions": [()] if claim.conditions else [],
            }
        case claims.HasDensity():
            return {"density": list(_densities(claim.density))}
        case claims.Decision():
            return {
                "status": [
                    status for status in ("proved", "refuted", "conditional") if status != claim.status
                ]
            }
        case claims.DoesNotExist():
            return {"reason": ["singular" if claim.reason != "singular" else "infinite"]}
    return {}


def mutations(derivation):
    """Each step, with each false claim that could stand in its place."""
    has_no_result = isinstance(derivation.steps[-1].claim, claims.DoesNotExist)
    for step in derivation.steps:
        if has_no_result and isinstance(step.claim, questions.OfMeans):
            continue  # other means may be just as impossible
        for field, values in _changes(step.claim).items():
            yield from ((step, replace(step.claim, **{field: value})) for value in values)


def with_steps(derivation, steps):
    return Derivation(replace(derivation.record, steps=tuple(steps)))


def under_the_question_of(other, derivation):
    return with_steps(derivation, [other.steps[0], *derivation.steps[1:]])


def assert_is_checked(result, *, wholly=True):
    """Its page renders and its steps hold; and with one claim, chosen by a seed, made false, they no longer do."""
    derivation = result.derivation
    assert derivation.latex(detail="full")
    outcomes = {outcome for _, outcome in derivation.verify(time_limit=60).report}
    assert outcomes == {"proved"} or (not wholly and outcomes == {"proved", "numerically consistent"})
    forgeries = list(mutations(derivation))
    forged = with_claim(derivation, *random.Random(len(forgeries)).choice(forgeries))
    report = forged.verify(time_limit=60).report
    assert not {outcome for _, outcome in report} <= {"proved", "numerically consistent"}

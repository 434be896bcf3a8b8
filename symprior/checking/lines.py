"""Checking a line: that it starts from what its name means, and that each formula follows from the last."""

from __future__ import annotations

import itertools
from dataclasses import replace

import sympy as sp

from symprior.checking import trials
from symprior.checking.integrals import move_is_proved
from symprior.checking.outcomes import combined, is_better, required, weakest
from symprior.checking.premises import Established, Premises
from symprior.checking.statements import is_asymptotic
from symprior.checking.theories.base import Judgement, Meaning, Theory
from symprior.core.claims import Assume, Asymptotic, ByTheorem, Define, Disputed, Integral, Line, Proportional


def check_line(line: Line, at: Premises, theory: Theory) -> Judgement:
    if (own := theory.line(line, at)) is not None:
        return own
    formulas = [at.resolved(f) for f in (line.source, line.via, line.value) if f is not None]
    source = None if line.source is None else formulas[0]
    known = Established(line, at.step.context, formulas[-1], source, is_exact=not line.variables)
    if isinstance(line, Proportional) != bool(line.variables) and not isinstance(line, ByTheorem | Disputed):
        return "failed", known
    if isinstance(line, Assume):
        return theory.assumed(known, at)
    if isinstance(line, Disputed):
        return required(theory.may_quote), known
    if isinstance(line, Define):
        is_taken = line.name is None or theory.gives(line.name) or theory.meanings(line.name, at)
        return required(not is_taken and theory.defines(line)), known
    if isinstance(line, Asymptotic | Integral) and line.name is not None:
        return "failed", known
    if isinstance(line, Asymptotic):
        return is_asymptotic(formulas[0], formulas[-1], line.end, at), replace(known, source=None)
    if isinstance(line, Integral):
        tried = trials.agree(formulas[0], formulas[-1], at.context, conditions=line.conditions)
        opening, formulas = combined(move_is_proved(line, at), tried), formulas[1:]
    elif isinstance(line, ByTheorem):
        opening, known = theory.by_theorem(line, formulas[0], known, at)
        if line.variables and known.has_mass_one_on:  # a multiple of a density is not one
            known = replace(known, has_mass_one_on=None)
        formulas = formulas[1:] if line.name is None else formulas
    else:
        opening, known = _opening(formulas[0], known, at, theory)
    links = (theory.link(a, b, at, line.variables) for a, b in itertools.pairwise(formulas))
    return weakest([opening, *links]), known


def _opening(source: sp.Basic, known: Established, at: Premises, theory: Theory) -> Judgement:
    """A name with a statistical meaning starts from that meaning, or from its own earlier line."""
    line, name = known.line, known.line.name
    meanings = [] if name is None else theory.meanings(name, at)
    if name is None or not (meanings or theory.gives(name)):
        return "proved", known
    if line.variables and not {x.name for x in name.of} <= {x.name for x in line.variables}:
        return "failed", known
    meanings = [meaning for meaning in meanings if at.knows(meaning.formula)]
    if at.knows(name) and (line.variables or at.named(name).is_exact or line.source == name):
        earlier = at.named(name)
        meanings.append(Meaning(name, earlier.is_answer, has_mass_one_on=earlier.has_mass_one_on))
    best: Judgement = "failed", known
    for meaning in sorted(meanings, key=lambda m: at.context.adopt(m.formula) != line.source):
        outcome = theory.link(at.resolved(meaning.formula), source, at, line.variables)
        best = (outcome, meaning.of(known, at)) if is_better(outcome, best[0]) else best
        if outcome == "proved":
            break
    return best

"""A posterior that serves as the prior for further data."""

from __future__ import annotations

from dataclasses import replace

from symprior.core.arrays import stem
from symprior.core.context import Context
from symprior.core.errors import InputError
from symprior.core.joint import Belief, Sampling
from symprior.probability.joining import mentioned


def after_earlier_data(model: Sampling, prior: Belief, *, has_new_data: bool) -> tuple[Sampling, Belief]:
    """The prior keeps its own data, as y0 beside the model's y. They share only the sizes of their unknowns."""
    own, ours = prior.context, model.context
    used = set(map(stem, mentioned(prior))) & own.arrays.keys() & ours.named.keys()
    old = {name for name in used if own.arrays[name].values is not None}
    sizes = own.sizes & ours.named.keys()
    if twice := sorted(set(map(str, prior.name.given)).intersection(used, map(str, model.data)) - old):
        if not has_new_data:
            raise InputError(
                f"The prior mentions the data {twice[0]}, which would count twice. Give them another name."
            )
        old = used | sizes
    shared = own.behind(prior.arrays)
    old = old.union(sizes.intersection(map(str, own.numbers))) - set(map(stem, shared))
    names = {name: own.fresh_name(f"{name}0", avoid=ours.named) for name in old}
    fixed = {s.name: value for s, value in own.numbers.items() if s in shared and s.name in ours.sizes}
    declared = {s: replace(d, meaning=fixed.get(s.name, d.meaning)) for s, d in ours.declarations.items()}
    return (
        replace(model, context=Context(declared, ours.facts)) if fixed else model,
        prior.renamed(names) if names else prior,
    )

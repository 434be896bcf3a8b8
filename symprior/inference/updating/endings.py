"""Ending with a kernel that is recognised, which in a lecture takes the place of its integral."""

from __future__ import annotations

from symprior.core.claims import Proportional
from symprior.core.display import NamedLaw
from symprior.probability.naming import Ending
from symprior.probability.textbook import Form


def by_its_kernel(
    form: Form, ending: Ending, like: NamedLaw | None = None, *, is_brief: bool = False
) -> None:
    """`like` is the prior, if it is of the same family. If `is_brief`, the kernel goes straight to the law."""
    run, name = ending.run, ending.name
    run.demote(run.last_line.rule)
    definitions = form.define(run)
    rule = next(filter(run.demote, ("complete-square", "collect")[: 1 + is_brief]), "family-kernel")
    run.add(rule, Proportional(form.kernel, name, name, variables=tuple(name.of)))
    proper = [step for step in run.record.steps if step.rule == "proper-if"]
    ending.in_its_form(form, [*definitions, *proper], like)
    if is_brief:
        run.demote(ending.rule)

"""A derivation with matrices, under way: its record, what it has assumed, and the names that it has given."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.kernels import depends
from symprior.algebra.linear.scopes import Scope
from symprior.algebra.linear.squares import Namer, ink
from symprior.core.arrays import letters_in, stem
from symprior.core.claims import Assume, Conditions, Define, HasDensity, HasValue, Line, Provided
from symprior.core.context import Context
from symprior.core.display import Label, NamedLaw, Relation
from symprior.core.errors import UndecidedError
from symprior.core.joint import Belief, Factor, Joint, Sampling
from symprior.core.matrices import Condition, MatrixVariable, Named, NamedNumber, has_matrices
from symprior.core.questions import OfMatrices, Question
from symprior.core.record import Entry, Record, Step
from symprior.core.run import Run
from symprior.inference.linear.single_numbers import solved
from symprior.numeric.linear import trials
from symprior.numeric.linear.publishing import published
from symprior.numeric.linear.samples import samples
from symprior.numeric.linear.values import MatrixValues
from symprior.probability.describing import stated_lines
from symprior.probability.linear import lines
from symprior.probability.linear.totals import beyond_the_data, settled
from symprior.rendering import in_words

_LETTERS = {"centre": "m", "spread": "V", "scatter": "S", "precision": "W"}
_MOST_SHOWN = 6  # rows or columns of a matrix of numbers


class Working:
    def __init__(self, question: OfMatrices, run: Run, *, is_lenient: bool = False) -> None:
        """If it `is_lenient`, it only restates what it is given, and asks nothing of it."""
        self.is_lenient = is_lenient
        run.ask(question, question.context)
        self.question, self.run, self.scope = question, run, Scope(question.context)
        self.names: dict[sp.Expr, Named] = {}  # by their definitions
        self._undefined: list[Named] = []

    def fork(self) -> Working:
        """For an attempt that may come to nothing."""
        other = copy.copy(self)
        other.run, other.names, other._undefined = self.run.fork(), dict(self.names), list(self._undefined)
        return other

    def follow(self, fork: Working) -> None:
        self.run.follow(fork.run)
        self.scope, self.names, self._undefined = fork.scope, fork.names, fork._undefined

    def move_to(self, context: Context) -> None:
        self.run.context, self.scope = context, replace(self.scope, context=context)

    def members(self, symbols: Iterable[sp.Symbol]) -> tuple[object, ...]:
        return lines.members(symbols, self.scope.context)

    def solve(self, question: Question, *, is_shown: bool = False) -> Record:
        """Its lines may be shown, but not its sentences, which would set the problem up a second time."""
        record = solved(question)

        def shown(entry: Entry) -> Entry | None:
            item = record.item(entry)
            is_a_line = isinstance(item, Step) and isinstance(item.claim, Line) and item.rule != "given"
            return entry if is_shown and is_a_line else None

        self.run.stand_on(self.run.include(record, shown, keeps_names=True))
        return record

    # The set-up

    def introduce_model(self, model: Sampling) -> Step:
        stated, parameters = stated_lines(model), lines.members(model.parameters, model.context)
        known = self._known(model, (*model.parameters, *model.data))
        if all(factor.family for factor in model.factors):
            self.run.remark("lines-model", parameters=parameters, known=known, **stated)
        else:
            rule, data = (
                "model" if model.data else "likelihood-kernel",
                lines.members(model.data, model.context),
            )
            self.run.remark(rule, data=data, parameters=parameters, known=known)
        step = self.run.add("given", Assume(model.formula, model.name))
        self.provide(() if self.is_lenient else lines.requirements(model, self.scope))
        return step

    def introduce(self, density: Belief, name: Label, rule: str = "given-density") -> Step:
        stated, given = stated_lines(density), density.name.given
        has_laws = all(factor.family for factor in density.factors)
        laws = (
            replace(law, left=Label.named("conditional", law.left.of, (*law.left.given, *given)))
            if isinstance(law, Relation) and isinstance(law.left, Label)
            else law
            for law in stated["lines"]
        )
        names = sorted(density.formula.atoms(Named), key=lambda named: len(named.atoms(Named)))
        self.names |= {named.definition: named for named in names}
        model = self.question.model
        others = () if model is None else (*model.formula.free_symbols, *model.data)
        self.run.remark(
            "named-" + rule if has_laws else rule,
            laws=tuple(laws),
            defined=stated["defined"],
            what="posterior" if given else "prior",
            support=() if has_laws else lines.members(density.variables, density.context),
            known=() if density.is_derived else self._known(density, (*density.variables, *others)),
            definitions=tuple(Relation(named, "=", named.definition) for named in names),
        )
        is_loose = (
            name == density.name
            and self.question.topic != "density"
            and not lines.has_mass_one(density, self.scope)
        )
        step = self.run.add(
            "given", Assume(density.formula, name), minor=has_laws and density.is_derived,
            up_to_constant=density.up_to_constant or (is_loose and rule == "prior"),
        )  # fmt: skip
        self.provide(() if self.is_lenient else lines.requirements(density, self.scope))
        return step

    def _known(self, joint: Joint, others: Iterable[sp.Symbol]) -> tuple[object, ...]:
        context, hidden = joint.context, set(map(stem, others))
        used = {stem(s) for s in joint.formula.free_symbols} - hidden
        return lines.members((s for name, s in context.named.items() if name in used), context)

    def provide(self, conditions: Conditions, rule: str = "assume") -> None:
        wider = settled(conditions, self.scope)
        if sp.false in wider.assumed:
            raise UndecidedError(f"The data do not meet what this needs: {self.in_words(conditions)}.")
        new = wider.beyond(self.scope)
        if impossible := list(filter(self._seems_impossible, new)):
            raise UndecidedError(
                f"This needs that {self.in_words(impossible)}, which fails wherever it was tried."
            )
        for condition in new[1:]:
            self.run.establish(Provided(condition))
        if new:
            self.run.add(
                rule if beyond_the_data(replace(wider, assumed=new)) else "data-meet",
                Provided(new[0]),
                conditions=tuple(map(_in_a_sentence, new)),
                what=self.what,
            )
        self.scope = wider

    def _seems_impossible(self, condition: sp.Basic) -> bool:
        """As for a centring matrix, which has no entries to choose and is singular at every size."""
        is_fixed = isinstance(condition, Condition) and not condition.has(MatrixVariable)
        return is_fixed and not list(samples(self.scope.context, (condition,), 1))

    def in_words(self, conditions: Iterable[sp.Basic]) -> str:
        return in_words(conditions, self.scope.context)

    @property
    def what(self) -> str:
        question = self.question
        return (
            "posterior"
            if question.model is not None or (question.prior and question.prior.name.given)
            else "density"
        )

    # Names

    def namer(self, x: sp.Symbol, others: Sequence[sp.Symbol], suffix: str = "n") -> Namer:
        """For the parts of the law of x. What the `others` must later be found in stays in sight."""

        def name(role: str, value: sp.Expr) -> sp.Expr:
            is_needed_later = role in ("least", "scatter", "precision") and depends(value, others)
            if (
                ink(value) < 5
                or is_needed_later
                or not has_matrices(value)
                or (role == "least" and not others and suffix != "n")
            ):
                return value
            if value not in self.names:
                free = sorted(letters_in(value) & self.scope.context.letters)
                self.names[value] = Named.of(
                    self._fresh(role, value, stem(x), free[0] if free else suffix), value
                )
                self._undefined.append(self.names[value])
            return self.names[value]

        return name

    def _fresh(self, role: str, value: sp.Expr, x: str, suffix: str) -> str:
        sample = next((stem(str(v.symbol)) for v in value.atoms(MatrixVariable)), x)
        letter = _LETTERS.get(role, "R" if role == "least" else "m")
        suffix = (
            "star" if suffix == letter or (suffix == "n" and "n" not in self.scope.context.named) else suffix
        )
        own = {"fit": [f"{x}_hat"], "mean": [f"{sample}_bar"], "least": ["R"]}.get(role, [])
        own = own if suffix not in self.scope.context.letters else []
        taken = (named.args[0].name for named in self.names.values())
        numbered = (f"{letter}_{k}" for k in range(1, 9))
        return self.scope.context.fresh_name(
            *own, f"{letter}_{suffix}", f"{letter}_star", *numbered, avoid=taken
        )

    def define_names(self, *formulas: sp.Basic) -> None:
        """Those that the formulas have brought in."""
        used = [named for named in self._undefined if sp.Tuple(*formulas).has(named)]
        self._undefined = [named for named in self._undefined if named not in used]
        for named in used:
            self.run.add("name-argument", Define(named.definition, Label.named("argument", index=[named])))

    # The end

    def cross_check(self, a: sp.Expr, b: sp.Expr, variables: Sequence[sp.Symbol] = ()) -> None:
        self.confirm(trials.agree(a, b, self.scope.context, self.scope.assumed, variables, count=1))

    def confirm(self, agrees: bool | None) -> None:
        if agrees is False:
            raise UndecidedError("A formula was found, but numbers do not bear it out, so it is withheld.")
        self.run.remark("tried-on-matrices" if agrees else "not-cross-checked", minor=True)

    def put_in_the_data(self, *formulas: sp.Basic) -> None:
        """The value of each name, if it is small enough to show."""
        observed, values = MatrixValues.observed(self.scope.context), []
        for named in sorted(
            sp.Tuple(*formulas).atoms(Named), key=lambda own: (isinstance(own, NamedNumber), str(own))
        ):
            if observed.has_numbers_for(named) and max(observed.value(named).shape, default=1) <= _MOST_SHOWN:
                values.append(Relation(named, "=", published(named, self.scope.context).evalf(17)))
        sizes = (
            s
            for name, s in self.scope.context.named.items()
            if name in self.scope.context.sizes & observed.scalars.keys()
        )
        values[:0] = (Relation(s, "=", sp.Integer(int(observed.scalars[s.name]))) for s in sizes)
        if values:
            self.run.places = self.run.places or 1
            self.run.remark("statistic-values", values=tuple(values))

    def _state_in_numbers(self, density: Belief) -> None:
        """The law of a number, if the data give all its arguments."""
        last, context = density.factors[-1], self.scope.context
        args = last.family.args if last.family and not last.indices else {}
        own = sp.Tuple(*args.values())
        is_of_a_number = last.family is not None and context.space_of(last.variables[0]) is None
        if (
            last.family
            and is_of_a_number
            and own.free_symbols
            and MatrixValues.observed(context).has_numbers_for(own)
        ):
            law = NamedLaw(last.family.name, {key: published(value, context) for key, value in args.items()})
            name = Label.named("conditional", last.variables, density.name.given)
            self.run.places = self.run.places or 1
            self.run.remark("with-the-data", value=Relation(name, "~", law))
            self.run.mark_result()

    def affirmed(self, because: Sequence[Step]) -> Record:
        """The verdict on a claim that holds wherever what was assumed does. Observed data have met their part."""
        condition = sp.And(*beyond_the_data(self.scope))
        if condition is not sp.true:
            self.run.mark_result()
            self.run.remark("provided", condition=condition)
        return self.run.decided(
            "proved" if condition is sp.true else "conditional", because, condition=condition
        )

    def valued(self, line: Step) -> Record:
        self.run.mark_result(line)
        self.provide(() if self.is_lenient else self.scope.where_defined(line.output))
        self.put_in_the_data(line.output)
        if (
            MatrixValues.observed(self.scope.context).has_numbers_for(line.output)
            and line.output.free_symbols
        ):
            number = published(line.output, self.scope.context)
            if number.is_number or (isinstance(number, sp.MatrixBase) and max(number.shape) <= _MOST_SHOWN):
                self.run.remark("with-the-data", value=Relation(line.line.name, "=", number.evalf(17)))
                self.run.mark_result()
        return self.run.answered(HasValue(line.output, self.scope.assumed), [line])

    def derived(
        self,
        line: Step,
        factors: Sequence[Factor] = (),
        *,
        is_normalised: bool,
        up_to_constant: bool | None = None,
    ) -> Record:
        name = line.line.name
        assert name is not None
        variables = tuple(name.of)
        self.provide(self.scope.where_defined(line.output))
        is_loose = bool(line.line.variables) if up_to_constant is None else up_to_constant
        density = Belief(
            tuple(factors) or (Factor(line.output, variables),), variables, self.run.context, name,
            self.scope.assumed, is_normalised, is_derived=True, up_to_constant=is_loose,
        )  # fmt: skip
        self.put_in_the_data(density.formula)
        self._state_in_numbers(density)
        return self.run.answered(HasDensity(density), [line])


def _in_a_sentence(condition: sp.Basic) -> object:
    return Relation(condition.gts, ">", condition.lts) if isinstance(condition, sp.Gt | sp.Lt) else condition

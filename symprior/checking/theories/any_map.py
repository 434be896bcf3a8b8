"""The invariance theorem in several parameters, whose lines are about matrices that are only named."""

from __future__ import annotations

from typing import NamedTuple

import sympy as sp

from symprior.checking.outcomes import Outcome, required
from symprior.checking.premises import Established, Premises, Unfounded, last
from symprior.checking.theories.base import Judgement
from symprior.checking.theories.invariance import UnspecifiedMap, route
from symprior.core.claims import Claim, Decision, Equal, FreeOf, HasValue, Line, Proportional, Regular
from symprior.core.display import Det, Expectation, InOrder, Label, Transposed, plain
from symprior.core.questions import OfModel
from symprior.probability.maps.unspecified import require_unspecified, where_volume_is_kept

_SLOPES = Label.named("slopes")
# A word is a product of J, its transpose, the old score s, its transpose, and the old information.
_TRANSPOSES = {"J": "Jt", "Jt": "J", "s": "st", "st": "s", "I": "I"}
_VOLUME = sp.Dummy("det J", real=True, nonzero=True)
_DETERMINANTS = {"J": _VOLUME, "Jt": _VOLUME, "I": sp.Dummy("det I", positive=True)}


class _Word(NamedTuple):
    letters: tuple[str, ...]


class AnyMapOfSeveral(UnspecifiedMap):
    """Each formula is brought to a word or to a number, in terms that hold for any size."""

    def __init__(self, question: OfModel) -> None:
        super().__init__(question)
        theta, phi = self.parameters, tuple(new.symbol for new, _ in question.to)
        self.new = phi
        old, new = (
            sp.S.One if self.is_flat else sp.sqrt(Det(Label.named("information", own)))
            for own in (theta, phi)
        )
        old_score, new_score = (Label.named("gradient", own) for own in (theta, phi))
        self.letters = {Label.named("derivative", theta, phi).key: "J", old_score.key: "s"}
        definitions = {
            _SLOPES: Label.named("derivative", theta, phi),
            new_score: InOrder(Transposed(_SLOPES), old_score),  # the chain rule
            Label.named("information", theta): Expectation(InOrder(old_score, Transposed(old_score))),
            Label.named("information", phi): Expectation(InOrder(new_score, Transposed(new_score))),
            route(1, phi): old * sp.Abs(Det(_SLOPES), evaluate=False),
            route(2, phi): new,
        }
        self.definitions = {name.key: formula for name, formula in definitions.items()}

    def _meant(self, expr: sp.Basic) -> _Word | sp.Expr:
        if isinstance(expr, Label):
            if expr.key in self.letters:
                return _Word((self.letters[expr.key],))
            return self._meant(last(self.definitions[key] for key in self.definitions if key == expr.key))
        if isinstance(expr, InOrder):
            return _Word(tuple(letter for part in expr.args for letter in self._word(part)))
        if isinstance(expr, Transposed):
            return _Word(tuple(_TRANSPOSES[letter] for letter in reversed(self._word(expr.args[0]))))
        if isinstance(expr, Expectation):  # J is free of the data
            word = self._word(expr.args[0])
            k = last(k for k in range(len(word)) if word[k : k + 2] == ("s", "st"))
            return _Word(_square((*word[:k], "I", *word[k + 2 :])))
        if isinstance(expr, Det):
            return sp.Mul(*(_DETERMINANTS[letter] for letter in _square(self._word(expr.args[0]))))
        parts = [self._meant(arg) for arg in expr.args]
        if any(isinstance(part, _Word) for part in parts):
            raise Unfounded
        return expr.func(*parts) if parts else expr

    def _word(self, expr: sp.Basic) -> tuple[str, ...]:
        return last(word.letters for word in [self._meant(expr)] if isinstance(word, _Word))

    def line(self, line: Line, at: Premises) -> Judgement | None:
        if not all(y.symbol.name in at.context.named for y, _ in self.question.to):
            return None  # it is about the model, and comes before the map
        is_a_prior = line.name is not None and line.name.kind == "route"
        shown = [plain(part) for part in (line.name, line.source, line.via, line.value) if part is not None]
        is_of_its_kind = type(line) is (Proportional if is_a_prior else Equal) and not line.conditions
        holds = is_of_its_kind and len(shown) > 1 and len(set(map(self._meant, shown))) == 1
        return required(holds), Established(line, at.step.context, line.value)

    def statement(self, claim: Claim, at: Premises) -> Outcome:
        if not (isinstance(claim, FreeOf) and claim.expr.has(Label)):
            return super().statement(claim, at)
        return required(at.knows(claim.expr) and self._meant(claim.expr) == 1)

    def _as_a_matrix(self, at: Premises) -> sp.ImmutableMatrix:
        """As it was worked out, before the theorem's own line for it."""
        return last(
            [known.value for known in at.lines if known.line.name == self.whole and known.value.is_Matrix][:1]
        )

    def decision(self, answer: Decision, at: Premises) -> Outcome:
        require_unspecified(self.question.to, self.parameters)
        new = tuple(map(at.context.adopt, self.new))
        ratio = route(1, new) / route(2, new)
        if self.is_flat:  # the ratio of the routes is |det J|
            return required(
                answer.condition == where_volume_is_kept(self.question.to, self.parameters)
                and at.knows(ratio)
            )
        has_information = bool(at.claims(Regular) or at.claims(HasValue))
        return required(
            answer.status != "refuted" and has_information and last(at.claims(FreeOf)) == FreeOf(ratio, new)
        )


def _square(word: tuple[str, ...]) -> tuple[str, ...]:
    """A word with no score in it: square, and free of the data."""
    if not set(word) <= _DETERMINANTS.keys():
        raise Unfounded
    return word

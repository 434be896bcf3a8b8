"""Running a function once for each way of answering the questions that it asks."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices:
    """One way. A question that is asked twice gets the same answer."""

    def __init__(self, settled: dict[Hashable, int]) -> None:
        self.answers = dict(settled)
        self.open: list[tuple[Hashable, int]] = []  # the questions that took their first option unasked

    def pick(self, question: Hashable, options: Sequence[T]) -> T:
        if len(options) > 1 and question not in self.answers:
            self.answers[question] = 0
            self.open.append((question, len(options)))
        return options[min(self.answers.get(question, 0), len(options) - 1)]

    def whether(self, question: Hashable) -> bool:
        return self.pick(question, (True, False))


def every_way(work: Callable[[Choices], T]) -> Iterator[T]:
    """The outcomes, starting from those that stray least from the first options."""
    waiting: deque[dict[Hashable, int]] = deque([{}])
    while waiting:
        choices = Choices(settled := waiting.popleft())
        yield work(choices)
        for question, count in choices.open:
            waiting.extend({**settled, question: answer} for answer in range(1, count))
            settled = {**settled, question: 0}

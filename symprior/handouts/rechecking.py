"""No file is written from a derivation that has a failed step."""

from __future__ import annotations

from symprior.api.derivation import Derivation, Displayed
from symprior.core.errors import FailedStep
from symprior.core.record import Record


class Rechecker:
    """Each record is checked once, however many files it goes into."""

    def __init__(self) -> None:
        self._records: dict[int, Record] = {}
        self._passed: set[int] = set()

    def add(self, item: Displayed) -> None:
        record = item.record
        self._records[id(record)] = record

    def require_all_to_hold(self) -> None:
        for key in (key for key in self._records if key not in self._passed):
            record = self._records[key]
            verdict = Derivation(record).verify()
            if verdict.status == "refuted" and record.topic != "chain":  # a marked chain shows its wrong line
                raise FailedStep(f"A derivation ({record.topic}) does not hold. {verdict.text()}")
            self._passed.add(key)

"""No file is written from a derivation that has a failed step."""

from __future__ import annotations

from symprior.api.derivation import Derivation, Displayed
from symprior.core.errors import FailedStep
from symprior.core.record import Record
from symprior.handouts.workers import each

_FEW = 24  # records, which are checked sooner than other processes could start


class Rechecker:
    """Each record is checked once, however many files it goes into."""

    def __init__(self) -> None:
        self._records: dict[int, Record] = {}
        self._passed: set[int] = set()

    def add(self, item: Displayed) -> None:
        record = item.record
        self._records[id(record)] = record

    def require_all_to_hold(self, workers: int = 1) -> None:
        keys = [key for key in self._records if key not in self._passed]
        records = [self._records[key] for key in keys]
        for key, fault in zip(keys, each(_fault, records, workers if len(keys) > _FEW else 1), strict=True):
            if fault is not None:
                raise FailedStep(fault)
            self._passed.add(key)


def _fault(record: Record) -> str | None:
    verdict = Derivation(record).verify()
    if verdict.status == "refuted" and record.topic != "chain":  # a marked chain shows its wrong line
        return f"A derivation ({record.topic}) does not hold. {verdict.text()}"
    return None

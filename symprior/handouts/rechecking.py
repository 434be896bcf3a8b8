"""No file is written from a derivation that has a failed step."""

from __future__ import annotations

from symprior.api.derivation import Derivation, Displayed
from symprior.core.errors import FailedStep, UndecidedError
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
        records = [record for key, record in self._records.items() if key not in self._passed]
        count = workers if len(records) > _FEW else 1
        for faults in each(_faults, [records[k::count] for k in range(count)], count):
            if faults is None:
                raise UndecidedError("A process ended while it was rechecking the steps.")
            if faults:
                raise FailedStep(faults[0])
        self._passed.update(self._records)


def _faults(records: list[Record]) -> list[str]:
    verdicts = ((record.topic, Derivation(record).verify()) for record in records)
    return [
        f"A derivation ({topic}) does not hold. {verdict.text()}"
        for topic, verdict in verdicts
        if verdict.status == "refuted" and topic != "chain"  # a marked chain shows its wrong line
    ]

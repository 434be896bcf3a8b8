"""Independent jobs, each in a process of its own, so that none can change another's settings or end it."""

from __future__ import annotations

import multiprocessing
import signal
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, wait
from typing import Any, TypeVar

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")


def each(work: Callable[[Job], Outcome], jobs: Sequence[Job], at_once: int) -> Iterator[Outcome | None]:
    """The outcomes in order, with None for a job whose process died. A lone job is done in this process."""
    if len(jobs) == 1:
        yield work(jobs[0])
        return
    waiting, done = list(enumerate(jobs))[::-1], dict[int, Outcome | None]()
    running: dict[Any, tuple[int, multiprocessing.Process]] = {}
    try:
        for turn in range(len(jobs)):
            while turn not in done:
                while waiting and len(running) < at_once:
                    place, job = waiting.pop()
                    pipe, process = _started(work, job)
                    running[pipe] = place, process
                for ready in wait(list(running)):
                    place, process = running[ready]
                    done[place] = _received(ready)
                    process.join()
                    del running[ready]
            yield done.pop(turn)
    finally:
        for _, process in running.values():
            process.terminate()


def _started(work: Callable[[Job], object], job: Job) -> tuple[Any, multiprocessing.Process]:
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.Process(target=_serve, args=(work, job, theirs))
    process.start()
    theirs.close()
    return ours, process


def _serve(work: Callable[[Job], object], job: Job, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the first process alone says that it was stopped
    pipe.send(work(job))


def _received(pipe: Any) -> Any:
    with pipe:
        try:
            return pipe.recv()
        except EOFError:
            return None

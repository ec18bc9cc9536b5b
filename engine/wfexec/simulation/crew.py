"""Shares jobs out among processes. A job gives the same result wherever it is done."""

import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any, Generic, Protocol, TypeVar

from wfexec import system
from wfexec.refusal import Cancelled, Refusal
from wfexec.simulation.replication import Progress

_Result = TypeVar("_Result")
_Result_co = TypeVar("_Result_co", covariant=True)
_POLL = 0.05  # seconds


class Job(Protocol[_Result_co]):
    def __call__(self, progress: Progress) -> _Result_co: ...


def do_all(
    jobs: Sequence[Job[_Result]],
    processes: int,
    progress: Progress | None,
    cancel: threading.Event | None,
    on_results: Callable[[list[_Result]], None] | None = None,
) -> list[_Result]:
    """This process takes its share, unless it must stay free to `cancel`. Raises the earliest job's `Refusal`.

    Each time that a job ends, `on_results` may be given the results of the first jobs, as far as all are there.
    """
    crew = _Crew(jobs, progress or (lambda share: None), on_results or (lambda results: None))
    return crew.work(min(processes, len(jobs)), cancel)


class _Crew(Generic[_Result]):
    def __init__(
        self, jobs: Sequence[Job[_Result]], progress: Progress, on_results: Callable[[list[_Result]], None]
    ) -> None:
        self._jobs = jobs
        self._progress = progress
        self._on_results = on_results
        self._results: list[_Result] = []
        self._waiting, self._shares = deque(range(len(jobs))), [0.0] * len(jobs)
        self._outcomes: dict[int, _Result | Refusal] = {}
        self._news = threading.Event()

    def work(self, processes: int, cancel: threading.Event | None) -> list[_Result]:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        helpers: list[subprocess.Popen[bytes]] = []
        try:
            for _ in range(processes - (cancel is None)):
                helpers.append(subprocess.Popen(system.python_command(__name__), **pipes, **system.APART))
                threading.Thread(target=self._employ, args=[helpers[-1]], daemon=True).start()
            while cancel is None and (number := self._next()) is not None:
                self._note(number, _outcome(self._jobs[number], lambda share: self._report(number, share)))
                self._collect()
            while len(self._results) < len(self._jobs):
                self._await(len(self._results), cancel)
                self._collect()
            return self._results
        finally:
            for helper in helpers:
                helper.kill()
                helper.wait()

    def _await(self, number: int, cancel: threading.Event | None) -> None:
        while number not in self._outcomes:
            if cancel and cancel.is_set():
                raise Cancelled("the simulation was cancelled")
            self._news.wait(_POLL)
            self._news.clear()
            self._report(number, self._shares[number])

    def _collect(self) -> None:
        while len(self._results) in self._outcomes:
            outcome = self._outcomes[len(self._results)]
            if isinstance(outcome, Refusal):
                raise outcome
            self._results.append(outcome)
        self._on_results(self._results)

    def _next(self) -> int | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _report(self, number: int, share: float) -> None:
        self._shares[number] = max(share, self._shares[number])
        self._progress(sum(self._shares) / len(self._shares))

    def _note(self, number: int, outcome: _Result | Refusal) -> None:
        self._outcomes[number], self._shares[number] = outcome, 1.0
        if isinstance(outcome, Refusal):
            self._waiting.clear()
        self._news.set()

    def _employ(self, helper: "subprocess.Popen[bytes]") -> None:
        """It is given a job only once it is ready, so a short simulation never waits for it."""
        assert helper.stdin and helper.stdout
        number = None
        with suppress(OSError), helper.stdin, helper.stdout:
            try:
                pickle.load(helper.stdout)
                while (number := self._next()) is not None:
                    _send(helper.stdin, self._jobs[number])
                    while type(answer := pickle.load(helper.stdout)) is float:
                        self._shares[number] = answer
                    self._note(number, answer)
            except (EOFError, OSError, pickle.UnpicklingError):
                if (number := self._next() if number is None else number) is not None:
                    ending = system.describe_exit(helper.wait())
                    self._note(
                        number,
                        Refusal(
                            f"a process of the simulation has ended early: {ending}; if memory ran out, try fewer jobs"
                        ),
                    )


def _outcome(job: Job[_Result], progress: Progress) -> _Result | Refusal:
    try:
        return job(progress)
    except Refusal as refusal:
        return refusal


def _send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def main() -> None:
    import wfexec.simulation.jobs  # noqa: F401 (so that it is ready when it says so)

    with (
        suppress(EOFError, BrokenPipeError),
        open(sys.stdout.fileno(), "wb", closefd=False) as out,
    ):  # its employer may go
        _send(out, None)
        while True:
            _send(out, _outcome(pickle.load(sys.stdin.buffer), lambda share: _send(out, float(share))))


if __name__ == "__main__":
    main()

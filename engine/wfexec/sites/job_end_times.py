"""Dates what jobs have done while no engine was listening, by the files that they wrote."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import time

from wfexec import system
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished, Started
from wfexec.sites.exchange import News


@dataclass(frozen=True, slots=True)
class PastNews:
    """A piece of news, with the `system.steady_time` at which an engine would have heard it."""

    news: News
    time: float


def dated_start(launch: Launch, claim: Path) -> list[PastNews]:
    """Returns the start of a job that is still running, if a timeout counts from that."""
    return [PastNews(Started(launch.key), _time_of_writing(claim))] if launch.is_timed else []


def dated_outcome(launch: Launch, outcome: News, file: Path) -> list[PastNews]:
    """Returns the outcome that a job has left in a file, and before it the job's start if it has a timeout."""
    end = _time_of_writing(file)
    if launch.is_timed and isinstance(outcome, Finished | Faulted) and outcome.seconds:
        return [PastNews(Started(launch.key), end - outcome.seconds), PastNews(outcome, end)]
    return [PastNews(outcome, end)]


def _time_of_writing(file: Path) -> float:
    # A file server stamps files by its own clock, which may differ from ours, so a new file is asked for the date.
    date = time()
    with suppress(OSError), tempfile.TemporaryFile(dir=file.parent) as probe:
        date = os.fstat(probe.fileno()).st_mtime
    now = system.steady_time()
    with suppress(OSError):
        return now - max(0.0, date - file.stat().st_mtime)
    return now

"""Slurm's commands. Each may take long, so the engine's own thread never calls them."""

import os
import re
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from wfexec import system

_PATIENCE = 60  # seconds for one command
_CANCELS_AT_ONCE = 500
# What they say of a controller that is absent, and of one that is busy, which may have taken the request all the same.
_ABSENT = re.compile("unable to contact slurm|configuration source|authentication error|connection refused", re.I)
_BUSY = re.compile("timed out|zero bytes were transmitted|temporarily un|connection reset", re.I)
# Slurm's commands read these as options, and a job takes them for its own. An engine that runs inside a job would so
# pass on that job's memory and number of tasks, and a user's defaults could hide jobs or multiply them.
_SLURMS_VARIABLES = re.compile("(SLURMD?|SBATCH|SRUN|SALLOC|SQUEUE|SCANCEL|SINFO)_.*")
# These only say which cluster is meant and how to reach it.
_CONNECTION_VARIABLES = re.compile("SLURM_(CONF|CONF_SERVER|CLUSTERS|JWT|SACK_.*)")
_ENDED = (
    *("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "OUT_OF_MEMORY"),
    *("NODE_FAIL", "BOOT_FAIL", "PREEMPTED", "DEADLINE", "REVOKED"),
)


class Silence(Exception):
    """Nothing is known of what became of the request."""


class Absence(Silence):
    pass


class Refused(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Standing:
    id: str
    state: str
    reason: str = ""

    @property
    def has_ended(self) -> bool:
        return self.state in _ENDED


def submit(options: list[str], script: Path) -> str:
    """The options repeat the script's, because an #SBATCH line cannot hold every path."""
    printed = _run("sbatch", "--parsable", *options, str(script))
    if not (ids := re.findall(r"^(\d+)(?:;\S+)?$", printed, re.M)):
        raise Silence(f"`sbatch` gave no job id: {printed.strip()[:200]}")
    return str(ids[-1])


def rehearse(options: list[str]) -> None:
    """Submits nothing."""
    _run("sbatch", "--test-only", *options, "--wrap=true")


def cores(partition: str | None) -> tuple[int, int]:
    """Those that are allocated, and those that are usable."""
    printed = _run("sinfo", "--noheader", "--format=%C", *([f"--partition={partition}"] if partition else []))
    allocated, idle, *_ = map(int, printed.split()[-1].split("/"))  # a cluster's name may come first
    return allocated, allocated + idle


def standings() -> dict[str, Standing]:
    """Of all this user's jobs, by name. Of two with one name, it is the live one that counts."""
    try:
        printed = _run("squeue", "--noheader", "--all", "--federation", "--states=all", "--me", "--format=%i|%T|%r|%j")
    except Refused as error:
        raise Silence(str(error)) from None
    rows = [cells for line in printed.splitlines() if len(cells := line.strip().split("|", 3)) == 4]
    found = [(name, Standing(id, state, reason)) for id, state, reason, name in rows]
    return dict(sorted(found, key=lambda row: not row[1].has_ended))


def cancel(ids: Collection[str], patience: float = _PATIENCE) -> None:
    """`scancel` sends a request for each job, so the patience is for one batch."""
    listed = sorted(ids)
    for first in range(0, len(listed), _CANCELS_AT_ONCE):
        _run("scancel", "--quiet", *listed[first : first + _CANCELS_AT_ONCE], patience=patience)


def _environment() -> dict[str, str]:
    environment = {
        name: value
        for name, value in os.environ.items()
        if _CONNECTION_VARIABLES.fullmatch(name) or not _SLURMS_VARIABLES.fullmatch(name)
    }
    if "SBATCH_CLUSTERS" in os.environ:  # Only `sbatch` knows this spelling, and all commands must mean one cluster.
        environment["SLURM_CLUSTERS"] = os.environ["SBATCH_CLUSTERS"]
    return environment


def _run(*command: str, patience: float = _PATIENCE) -> str:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", env=_environment(),
            timeout=patience, check=False, **system.APART,
        )  # fmt: skip
    except subprocess.TimeoutExpired:
        raise Silence(f"`{command[0]}` did not answer in {patience:g} s") from None
    except OSError as error:
        raise Absence(f"cannot start `{command[0]}`: {error.strerror}") from None
    if done.returncode:
        said = " ".join(done.stderr.split())[-500:] or f"`{command[0]}` {system.describe_exit(done.returncode)}"
        is_busy = _BUSY.search(said) or done.returncode < 0
        raise (Absence if _ABSENT.search(said) else Silence if is_busy else Refused)(said)
    return str(done.stdout)

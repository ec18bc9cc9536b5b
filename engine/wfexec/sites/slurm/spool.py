"""The files through which an engine and its jobs communicate, without the locks that many shared disks lack.

A job may outlive its engine and report to one of a later release. So the names of these files, and the fields of
`JobSpec` and `JobMessage`, are a stored format and must not change.
"""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from time import time_ns
from typing import Any, Self

from wfexec.kernel import wire
from wfexec.kernel.launch import Launch
from wfexec.operations.folders import make_folder
from wfexec.sites.exchange import News
from wfexec.sites.shared_files import Sizes
from wfsl import tagged_json

EXIT_MARKER = ".ended"  # the suffix of an empty file that a job's script leaves in the spool, however it ends
_HEARTBEAT = ".engine"
_BARRED = "barred"


@dataclass(frozen=True, slots=True)
class JobSpec:
    """Everything that the engine tells a job."""

    launch: Launch
    post: str  # the path of the spool
    cwd: str
    search_path: list[str]
    patience: float  # seconds to wait for a silent engine
    latency: float
    python_path: str = ""  # the engine's PYTHONPATH, which tells a job whether its `setup` has set another


@dataclass(frozen=True, slots=True)
class JobMessage:
    """A piece of news from a job, with the sizes of the output files that it names."""

    key: int
    news: News
    sizes: Sizes = field(default_factory=dict)
    reader: str | None = None  # the only engine that may act on it, if the job is waiting for that engine's answer

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key, "news": wire.to_json(self.news), "sizes": self.sizes, "reader": self.reader}

    @classmethod
    def from_json(cls, encoded: dict[str, Any]) -> Self:
        return cls(**encoded | {"news": wire.from_json(encoded["news"])})


class JobFolder:
    """The folder that holds one job's script, spec, claim, orders and report."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.script = path / "job.sh"
        self.log = path / "slurm.log"
        self.claim_file = path / "claim"
        self.report_file = path / "report"

    @classmethod
    def of(cls, folder: str, key: int) -> Self:
        return cls(Path(folder, f".slurm-{key}"))

    def write_job(self, spec: JobSpec, script: str) -> None:
        _write(self.path / "ticket", asdict(spec) | {"launch": wire.to_json(spec.launch)})
        self.script.write_text(script, errors="surrogateescape")

    def read_spec(self) -> JobSpec | None:
        encoded = _read(self.path / "ticket")
        return JobSpec(**encoded | {"launch": wire.from_json(encoded["launch"])}) if encoded else None

    def claim(self, claimant: str = "begun") -> bool:
        """Claims the attempt. Only the first claim succeeds, so it starts once however often it was submitted."""
        make_folder(self.path, self.path.parent)
        try:
            with self.claim_file.open("x") as file:
                file.write(claimant)
        except FileExistsError:
            return False
        return True

    def bar(self) -> bool:
        """Keeps the attempt from ever starting, and returns False if it has started already."""
        return self.claim(_BARRED) or self.is_barred

    @property
    def is_barred(self) -> bool:
        return self.is_claimed and self.claim_file.read_text() == _BARRED

    @property
    def is_claimed(self) -> bool:
        return self.claim_file.exists()

    def leave_report(self, message: JobMessage) -> None:
        _write(self.report_file, message.to_json())

    def read_report(self) -> JobMessage | None:
        encoded = _read(self.report_file)
        return JobMessage.from_json(encoded) if encoded else None

    def send_order(self, order: str, detail: object = None) -> None:
        _write(self.path / "orders" / str(time_ns()), [order, detail])

    def take_orders(self) -> list[Any]:
        return [order for _, order in _take_all(self.path / "orders")]


class Spool:
    """One folder for the messages of all of a site's jobs, so that a single listing finds them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._serials = count()

    def send(self, message: JobMessage) -> None:
        _write(self.path / f"{message.key}-{next(self._serials):012}", message.to_json())

    def collect(self) -> tuple[list[JobMessage], list[int]]:
        """Removes and returns the waiting messages, and the keys of the jobs whose scripts have ended."""
        found = _take_all(self.path)
        messages = [JobMessage.from_json(encoded) for name, encoded in found if not name.endswith(EXIT_MARKER)]
        return messages, [int(name.removesuffix(EXIT_MARKER)) for name, _ in found if name.endswith(EXIT_MARKER)]

    def write_heartbeat(self, engine: str) -> None:
        _write(self.path / _HEARTBEAT, [engine, next(self._serials)])

    def heartbeat(self) -> tuple[str, int] | None:
        encoded = _read(self.path / _HEARTBEAT)
        return (encoded[0], encoded[1]) if encoded else None


def _write(path: Path, content: object) -> None:
    make_folder(path.parent, path.parent.parent)
    temporary = path.with_name(f".{path.name}.draft")
    temporary.write_text(tagged_json.dumps(content))
    temporary.replace(path)


def _read(path: Path) -> Any:
    """Returns a file's JSON, or None while the file is missing or incomplete."""
    try:
        return tagged_json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _take_all(folder: Path) -> list[tuple[str, Any]]:
    found: list[tuple[str, Any]] = []
    with suppress(OSError):
        for name in sorted(name for name in os.listdir(folder) if name[0].isdigit()):  # noqa: PTH208
            if (content := _read(folder / name)) is not None or name.endswith(EXIT_MARKER):
                (folder / name).unlink()
                found.append((name, content))
    return found

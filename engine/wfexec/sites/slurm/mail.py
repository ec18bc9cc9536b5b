"""The files through which an engine and its jobs talk. They need no locks, which many shared file systems lack."""

import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from time import time_ns
from typing import Any, Self

from wfexec.kernel import wire
from wfexec.kernel.messages import Launch
from wfexec.operations.folders import make_folder
from wfexec.sites.exchange import News
from wfexec.sites.sizes import Sizes
from wfsl import tagged_json

BELL = ".ended"  # the suffix of an empty letter from a job's script, whatever has ended that
_HEARTBEAT, _BARRED = ".engine", "barred"


@dataclass(frozen=True, slots=True)
class Ticket:
    """All that a job is told."""

    launch: Launch
    post: str
    cwd: str
    search_path: list[str]
    patience: float
    latency: float
    python_path: str = ""  # the engine's PYTHONPATH, which tells a job whether its `setup` has set another


@dataclass(frozen=True, slots=True)
class Letter:
    key: int
    news: News
    sizes: Sizes = field(default_factory=dict)
    reader: str | None = None  # the one engine for which it holds, as the job waits for that engine's answer

    def to_json(self) -> dict[str, Any]:
        return {"key": self.key, "news": wire.to_json(self.news), "sizes": self.sizes, "reader": self.reader}

    @classmethod
    def from_json(cls, written: dict[str, Any]) -> Self:
        return cls(**written | {"news": wire.from_json(written["news"])})


class Desk:
    """One attempt's papers, in its folder."""

    def __init__(self, path: Path) -> None:
        self.path, self.script, self.log = path, path / "job.sh", path / "slurm.log"

    @classmethod
    def of(cls, folder: str, key: int) -> Self:
        return cls(Path(folder, f".slurm-{key}"))

    def lay_out(self, ticket: Ticket, script: str) -> None:
        _write(self.path / "ticket", asdict(ticket) | {"launch": wire.to_json(ticket.launch)})
        self.script.write_text(script, errors="surrogateescape")

    def ticket(self) -> Ticket | None:
        written = _read(self.path / "ticket")
        return Ticket(**written | {"launch": wire.from_json(written["launch"])}) if written else None

    def claim(self, claimant: str = "begun") -> bool:
        """Only the first succeeds, so an attempt starts at most once however often it was submitted."""
        make_folder(self.path, self.path.parent)
        try:
            with (self.path / "claim").open("x") as file:
                file.write(claimant)
        except FileExistsError:
            return False
        return True

    def bar(self) -> bool:
        """True if it has never begun, and now cannot."""
        return self.claim(_BARRED) or self.is_barred

    @property
    def is_barred(self) -> bool:
        return self.is_claimed and (self.path / "claim").read_text() == _BARRED

    @property
    def is_claimed(self) -> bool:
        return (self.path / "claim").exists()

    def leave_report(self, letter: Letter) -> None:
        _write(self.path / "report", letter.to_json())

    def report(self) -> Letter | None:
        written = _read(self.path / "report")
        return Letter.from_json(written) if written else None

    def order(self, word: str, detail: object = None) -> None:
        _write(self.path / "orders" / str(time_ns()), [word, detail])

    def take_orders(self) -> list[Any]:
        return [order for _, order in _take_all(self.path / "orders")]


class Post:
    """One folder for the letters of all of a site's jobs, so that a single look finds them."""

    def __init__(self, path: Path) -> None:
        self.path, self._serials = path, count()

    def send(self, letter: Letter) -> None:
        _write(self.path / f"{letter.key}-{next(self._serials):012}", letter.to_json())

    def collect(self) -> tuple[list[Letter], list[int]]:
        """The letters, and the keys of the jobs whose scripts have ended."""
        found = _take_all(self.path)
        letters = [Letter.from_json(written) for name, written in found if not name.endswith(BELL)]
        return letters, [int(name.removesuffix(BELL)) for name, _ in found if name.endswith(BELL)]

    def beat(self, engine: str) -> None:
        _write(self.path / _HEARTBEAT, [engine, next(self._serials)])

    def heartbeat(self) -> tuple[str, int] | None:
        written = _read(self.path / _HEARTBEAT)
        return (written[0], written[1]) if written else None


def _write(path: Path, content: object) -> None:
    make_folder(path.parent, path.parent.parent)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(tagged_json.dumps(content))
    draft.replace(path)


def _read(path: Path) -> Any:
    """None while it is not all there."""
    try:
        return tagged_json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def _take_all(folder: Path) -> list[tuple[str, Any]]:
    found: list[tuple[str, Any]] = []
    with suppress(OSError):
        for name in sorted(name for name in os.listdir(folder) if name[0].isdigit()):  # noqa: PTH208
            if (content := _read(folder / name)) is not None or name.endswith(BELL):
                (folder / name).unlink()
                found.append((name, content))
    return found

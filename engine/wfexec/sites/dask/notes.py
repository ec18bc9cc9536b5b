"""What an engine and its outposts on Dask's workers tell each other."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Self

from wfexec.kernel import wire
from wfexec.sites.dask.files import Entry
from wfexec.sites.exchange import News
from wfexec.sites.sizes import Sizes
from wfsl import tagged_json


@dataclass(frozen=True, slots=True)
class Brief:
    """It goes with every task, since workers come and go."""

    run: str
    session: str  # one connection of one engine
    token: str  # a file that holds the session's name; a worker that can read it shares the engine's disk
    is_shared: bool | None
    patience: float


class Word(StrEnum):
    NEWS = "news"
    RUNNING = "running"  # it takes more than a moment
    RETURNED = "returned"  # unbegun, to be sent again
    WANTS_FILES = "wants files"
    WANTS_CODE = "wants code"  # and files


@dataclass(frozen=True, slots=True)
class Note:
    key: int
    word: Word
    news: News | None = None
    seconds: float = 0
    sizes: Sizes = field(default_factory=dict)  # to wait for, on a shared disk
    files: list[Entry] = field(default_factory=list)  # to fetch, otherwise

    @property
    def needs_porter(self) -> bool:
        return bool(self.sizes or self.files) or self.word in (Word.WANTS_FILES, Word.WANTS_CODE)

    def to_json(self) -> list[Any]:
        return [self.key, self.word, self.news and wire.to_json(self.news), self.seconds, self.sizes, self.files]

    @classmethod
    def from_json(cls, written: list[Any]) -> Self:
        key, word, news, seconds, sizes, files = written
        return cls(key, Word(word), news and wire.from_json(news), seconds, sizes, [Entry(*one) for one in files])


def seal(worker: str, notes: list[Note]) -> str:
    return tagged_json.dumps([worker, [note.to_json() for note in notes]])


def unseal(envelope: str) -> tuple[str, list[Note]]:
    worker, notes = tagged_json.loads(envelope)
    return worker, list(map(Note.from_json, notes))

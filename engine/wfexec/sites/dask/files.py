"""Carries files between two machines in pieces. A file takes its name only once its hash is right.

A path is always the engine's. On a worker it stands under a `root`.
"""

import stat
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from wfexec import system
from wfexec.sites.sizes import entries_of

_BATCH = 8 * 2**20  # bytes in one message
_MOST_FILES = 20_000
DRAFT = ".wfexec-draft"


class Entry(NamedTuple):
    path: str
    size: int = 0
    digest: str = ""  # none for a folder
    is_executable: bool = False


class Piece(NamedTuple):
    entry: Entry
    offset: int
    length: int


def manifest_of(tops: Iterable[str], root: str = "") -> list[Entry]:
    """Of the files and folders among these and in them. Raises `OSError`."""
    found: dict[str, Entry] = {}
    for place in (place for top in tops for place in entries_of(root + top)):
        if len(found) >= _MOST_FILES:
            raise OSError(f"there are more files than the limit of {_MOST_FILES:,}")
        path = str(place).removeprefix(root)
        if place.is_file():
            status = place.stat()
            digest = _digest(place, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            found[path] = Entry(path, status.st_size, digest, bool(status.st_mode & stat.S_IXUSR))
        elif place.is_dir():
            found[path] = Entry(path)
    return list(found.values())


def lacking(manifest: list[Entry], root: str = "") -> list[Entry]:
    def is_there(entry: Entry) -> bool:
        place = Path(root + entry.path)
        return place.is_file() and manifest_of([entry.path], root) == [entry] if entry.digest else place.is_dir()

    return [entry for entry in manifest if not is_there(entry)]


def within(folder: str, manifest: list[Entry]) -> list[Entry]:
    """A worker may write nowhere else on the engine's disk."""
    return [one for one in manifest if Path(one.path).is_relative_to(folder) and ".." not in Path(one.path).parts]


def in_batches(manifest: list[Entry]) -> Iterator[list[Piece]]:
    batch, room = list[Piece](), _BATCH
    for entry in manifest:
        for offset in range(0, entry.size or 1, _BATCH):
            piece = Piece(entry, offset, min(_BATCH, entry.size - offset))
            if piece.length > room:
                yield batch
                batch, room = [], _BATCH
            batch.append(piece)
            room -= piece.length
    if batch:
        yield batch


def read(batch: list[Piece], root: str = "") -> list[bytes]:
    def content(piece: Piece) -> bytes:
        with Path(root + piece.entry.path).open("rb") as file:
            file.seek(piece.offset)
            return file.read(piece.length)

    return [content(piece) if piece.length else b"" for piece in batch]


def write(batch: list[Piece], contents: list[bytes], root: str = "") -> None:
    """Raises `OSError`."""
    for (entry, offset, length), content in zip(batch, contents, strict=True):
        place = Path(root + entry.path)
        (place.parent if entry.digest else place).mkdir(parents=True, exist_ok=True)
        if not entry.digest:
            continue
        draft = place.with_name(f".{entry.digest[:16]}{DRAFT}")
        with draft.open("ab" if offset else "wb") as file:
            file.write(content)
        if offset + length == entry.size:
            _accept(draft, place, entry)


def _accept(draft: Path, place: Path, entry: Entry) -> None:
    if _hash(draft) != entry.digest:
        draft.unlink()
        raise OSError(f"{entry.path} arrived with the wrong hash; it may have changed on the way")
    if entry.is_executable:
        draft.chmod(draft.stat().st_mode | stat.S_IXUSR)
    system.sync_to_disk(draft)
    draft.replace(place)
    system.sync_to_disk(place.parent)


@lru_cache(maxsize=_MOST_FILES)
def _digest(place: Path, *_stamp: int) -> str:
    return _hash(place)


def _hash(place: Path) -> str:
    with place.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()

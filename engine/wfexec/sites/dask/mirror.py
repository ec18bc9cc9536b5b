"""A worker's copy of the engine's files. The engine's /a/b stands at ROOT/a/b, so relative paths still hold."""

import json
import os
import re
import shutil
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from wfexec import wire
from wfexec.kernel.messages import Faulted, Finished, Launch, Reached
from wfexec.operations.stamps import made_files, store_of
from wfexec.sites.dask import files
from wfexec.sites.dask.files import Entry, Piece
from wfexec.sites.exchange import News
from wfsl import tagged_json

_SEARCH_EVERY = 0.5  # seconds, which keeps the search from slowing quick functions
_MOST_STRAYS = 3


class Mirror:
    def __init__(self, root: str) -> None:
        self.root = root
        self.shipped: set[str] = set()  # the workflows' folders whose code is here
        self._received: dict[str, int] = {}  # with when each was written
        self._lock, self._searched_at = threading.Lock(), 0.0

    def lacking(self, manifest: list[Entry]) -> list[Entry]:
        return files.lacking(manifest, self.root)

    def read(self, batch: list[Piece]) -> list[bytes]:
        return files.read(batch, self.root)

    def write(self, batch: list[Piece], contents: list[bytes]) -> None:
        with self._lock:
            files.write(batch, contents, self.root)
            whole = (self.root + one.entry.path for one in batch if one.offset + one.length == one.entry.size)
            self._received |= {path: Path(path).stat().st_mtime_ns for path in whole}

    def inward(self, launch: Launch, staged: Collection[str]) -> Launch:
        """The launch with the paths that hold here."""
        known = "|".join(
            re.escape(_quoted(path)) for path in (launch.here, launch.folder, *launch.earlier_folders, *staged)
        )
        pattern = re.compile(rf"(?<![\w./])(?:{known})(?![\w.-])")

        def moved(text: str) -> str:
            return pattern.sub(lambda found: _quoted(self.root) + found[0], text)

        Path(self.root + launch.here).mkdir(parents=True, exist_ok=True)
        if launch.history:
            history = Path(self.root + launch.history)
            history.write_text(moved(history.read_text()))
        local: Launch = wire.from_json(tagged_json.loads(moved(tagged_json.dumps(wire.to_json(launch)))))
        return local

    def outward(self, news: News, local: Launch, staged: Collection[str]) -> tuple[News, list[Entry]]:
        """The news with the engine's paths, and the files that the engine must fetch. Raises `OSError`."""
        if isinstance(news, Finished):
            news.warnings += self._strays(local, news)
        text, made = tagged_json.dumps(wire.to_json(news)), list[str]()
        for path in dict.fromkeys(made_files(local, news.outputs)) if isinstance(news, Finished | Reached) else ():
            if Path(path).is_relative_to(local.folder):
                made.append(path)
            elif not any(Path(path).is_relative_to(self.root + top) for top in staged):
                made.append(copy := _brought_in(path, local.folder))
                text = text.replace(json.dumps(path), json.dumps(copy))
        tops = [local.folder] if isinstance(news, Finished | Faulted) else made
        manifest = files.manifest_of([top.removeprefix(self.root) for top in tops], self.root)
        return wire.from_json(tagged_json.loads(text.replace(_quoted(self.root), ""))), manifest

    def remove(self, folder: str = "") -> None:
        shutil.rmtree(self.root + folder, ignore_errors=True)

    def _strays(self, local: Launch, report: Finished) -> list[str]:
        """What has been written beside the workflow here would be lost in silence."""
        if local.kind == "python" and time.monotonic() < self._searched_at + _SEARCH_EVERY:
            return []
        self._searched_at, store, made = time.monotonic(), store_of(local), list(made_files(local, report.outputs))
        strays = []
        with self._lock, suppress(OSError):
            for folder, inner, names in os.walk(local.here):
                inner[:] = [name for name in inner if str(Path(folder, name)) != store and name != "__pycache__"]
                for path in (Path(folder, name) for name in names if not name.endswith(files.DRAFT)):
                    is_written = self._received.get(str(path)) != path.stat().st_mtime_ns
                    if is_written and not any(map(path.is_relative_to, made)):
                        strays.append(str(path.relative_to(local.here)))
        cause = "was written beside the workflow on a Dask worker, and stays there; make it an output"
        return [f"`{name}` {cause}" for name in strays[:_MOST_STRAYS]]


def _brought_in(path: str, folder: str) -> str:
    """An output that was made elsewhere on the worker joins the attempt's own files."""
    outputs = Path(folder, "outputs")
    (own := outputs / str(len(list(outputs.glob("*"))) + 1)).mkdir(parents=True)
    return str((shutil.copytree if Path(path).is_dir() else shutil.copy2)(path, own / Path(path).name))


def _quoted(path: str) -> str:
    return json.dumps(path)[1:-1]

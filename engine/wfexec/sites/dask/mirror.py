"""Keeps a worker's copy of the engine's files. The engine's /a/b is at ROOT/a/b, so relative paths still work."""

import json
import os
import re
import shutil
import threading
from collections.abc import Collection
from pathlib import Path

from wfexec.dependencies.launch_files import output_files, runs_folder_of
from wfexec.kernel import wire
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished, Reached
from wfexec.sites.dask import files
from wfexec.sites.dask.files import FileChunk, FileEntry
from wfexec.sites.exchange import News
from wfsl import tagged_json


class FileMirror:
    def __init__(self, root: str) -> None:
        self.root = root
        self.shipped: set[str] = set()  # the workflows' folders whose code is here
        self._lock = threading.Lock()

    def missing_from(self, manifest: list[FileEntry]) -> list[FileEntry]:
        return files.missing_from(manifest, self.root)

    def read(self, batch: list[FileChunk]) -> list[bytes]:
        return files.read(batch, self.root)

    def write(self, batch: list[FileChunk], contents: list[bytes]) -> None:
        with self._lock:
            files.write(batch, contents, self.root)

    def to_worker_paths(self, launch: Launch, staged: Collection[str]) -> Launch:
        """Returns the launch with its paths moved into the mirror."""
        known = "|".join(
            re.escape(_quoted(path)) for path in (launch.here, launch.folder, *launch.earlier_folders, *staged)
        )
        pattern = re.compile(rf"(?<![\w./])(?:{known})(?![\w.-])")

        def moved(text: str) -> str:
            return pattern.sub(lambda found: _quoted(self.root) + found[0], text)

        for folder in (launch.here, os.path.dirname(launch.folder)):  # noqa: PTH120
            Path(self.root + folder).mkdir(parents=True, exist_ok=True)
        if launch.history:
            history = Path(self.root + launch.history)
            history.write_text(moved(history.read_text()))
        local: Launch = wire.from_json(tagged_json.loads(moved(tagged_json.dumps(wire.to_json(launch)))))
        return local

    def to_engine_paths(self, news: News, local: Launch, staged: Collection[str]) -> tuple[News, list[FileEntry]]:
        """Returns the news with the engine's paths, and the files that the engine must fetch. Raises `OSError`."""
        if isinstance(news, Finished) and (stray := self._stray_file(local, news)):
            cause = f"it wrote `{stray}` beside the workflow on a Dask worker, where that would be lost"
            news = Faulted(
                news.key, Fault("output", f"{cause}; make it an output"), news.transaction_name, details=news.details
            )
        text = tagged_json.dumps(wire.to_json(news))
        made = list[str]()
        outputs = output_files(local, news.outputs) if isinstance(news, Finished | Reached) else ()
        for path in dict.fromkeys(outputs):
            if Path(path).is_relative_to(local.folder):
                made.append(path)
            elif not any(Path(path).is_relative_to(self.root + top) for top in staged):
                copy = _copy_into_attempt(path, local.folder)
                made.append(copy)
                text = text.replace(json.dumps(path), json.dumps(copy))
        tops = [local.folder] if isinstance(news, Finished | Faulted) else made
        manifest = files.manifest_of([top.removeprefix(self.root) for top in tops], self.root)
        return wire.from_json(tagged_json.loads(text.replace(_quoted(self.root), ""))), manifest

    def remove(self, folder: str = "") -> None:
        shutil.rmtree(self.root + folder, ignore_errors=True)

    def _stray_file(self, local: Launch, report: Finished) -> str | None:
        """Returns a file that the attempt has written beside the workflow, and that is not one of its outputs."""
        kept = [runs_folder_of(local), *output_files(local, report.outputs)]
        for path in map(Path, report.changed):
            if path.is_relative_to(local.here) and path.exists() and not any(map(path.is_relative_to, kept)):
                return str(path.relative_to(local.here))
        return None


def _copy_into_attempt(path: str, folder: str) -> str:
    """Copies an output that was made elsewhere on the worker into the attempt's folder, and returns its new path."""
    outputs = Path(folder, "outputs")
    numbered = outputs / str(len(list(outputs.glob("*"))) + 1)
    numbered.mkdir(parents=True)
    return str((shutil.copytree if Path(path).is_dir() else shutil.copy2)(path, numbered / Path(path).name))


def _quoted(path: str) -> str:
    return json.dumps(path)[1:-1]

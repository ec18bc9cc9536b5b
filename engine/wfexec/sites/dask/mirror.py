"""A worker's copy of the engine's files. The engine's /a/b stands at ROOT/a/b, so relative paths still hold."""

import json
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from wfexec import wire
from wfexec.kernel.messages import Faulted, Finished, Launch, Reached
from wfexec.operations.stamps import made_files
from wfexec.sites.dask.files import Entry, manifest_of
from wfexec.sites.exchange import News


class Mirror:
    def __init__(self, root: str) -> None:
        self.root = root
        self.shipped: set[str] = set()  # the workflows' folders whose code is here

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
        local: Launch = wire.from_json(json.loads(moved(json.dumps(wire.to_json(launch)))))
        return local

    def outward(self, news: News, local: Launch, staged: Collection[str]) -> tuple[News, list[Entry]]:
        """The news with the engine's paths, and the files that the engine must fetch. Raises `OSError`."""
        text, made = json.dumps(wire.to_json(news)), list[str]()
        for path in dict.fromkeys(made_files(local, news.outputs)) if isinstance(news, Finished | Reached) else ():
            if Path(path).is_relative_to(local.folder):
                made.append(path)
            elif not any(Path(path).is_relative_to(self.root + top) for top in staged):
                made.append(copy := _brought_in(path, local.folder))
                text = text.replace(json.dumps(path), json.dumps(copy))
        tops = [local.folder] if isinstance(news, Finished | Faulted) else made
        manifest = manifest_of([top.removeprefix(self.root) for top in tops], self.root)
        return wire.from_json(json.loads(text.replace(_quoted(self.root), ""))), manifest

    def remove(self, folder: str = "") -> None:
        shutil.rmtree(self.root + folder, ignore_errors=True)


def _brought_in(path: str, folder: str) -> str:
    """An output that was made elsewhere on the worker joins the attempt's own files."""
    outputs = Path(folder, "outputs")
    (own := outputs / str(len(list(outputs.glob("*"))) + 1)).mkdir(parents=True)
    return str((shutil.copytree if Path(path).is_dir() else shutil.copy2)(path, own / Path(path).name))


def _quoted(path: str) -> str:
    return json.dumps(path)[1:-1]

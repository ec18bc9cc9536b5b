"""Works out how an `--out` folder must change to hold a run's results, and makes only those changes."""

# A run may have many thousands of results, and a `Path` for each would cost more than the work.
# ruff: noqa: PTH102, PTH106, PTH108, PTH110, PTH112, PTH114, PTH118

import errno
import os
import stat
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from wfexec.dependencies.digests import MISSING
from wfexec.dependencies.sqlite_files import has_write_ahead_log
from wfexec.errors import Refusal
from wfexec.writing.earlier_results import EarlierResults, KnownFile
from wfexec.writing.file_signatures import is_same_version, lasting_signature
from wfexec.writing.receipt import FOLDER, Contents, Receipt, folders_above
from wfexec.writing.recorded_files import RecordedFiles
from wfexec.writing.result_files import walk_result
from wfexec.writing.result_names import INDEX
from wfexec.writing.staging import Staging, can_stand_for
from wfsl.problems import short_path


class TreeUpdate:
    """One change of a folder. Adding to it only prepares files, so the tree stays as it is until `apply`."""

    def __init__(self, folder: Path, earlier: EarlierResults, staging: Staging) -> None:
        self._folder = folder
        self._earlier = earlier
        self._staging = staging
        self._delivered: dict[str, Contents] = {}
        self._in_place: dict[str, KnownFile] = {}
        self._staged: dict[str, KnownFile] = {}
        self._source_signatures: dict[str, str] = {}
        self._delivered_inodes = {file.status.st_ino for file in earlier.files.values() if file.status.st_nlink > 1}

    @property
    def brings_news(self) -> bool:
        """Tells whether any of the results differs from what the folder holds."""
        return bool(self._staged) or not self._result_folders() <= self._earlier.folders

    @property
    def changes_files(self) -> bool:
        """Tells whether anything is to be added or removed."""
        return self.brings_news or len(self._in_place) < len(self._earlier.files)

    def add_result(self, name: str, source: str, files: RecordedFiles) -> None:
        """Prepares a file or a folder. It refuses one that is damaged, and then adds nothing of it."""
        if files.digest_of(source) and not os.path.exists(source):
            raise files.damage_refusal(source, MISSING)
        contents: Contents = {}
        prepared: dict[str, KnownFile] = {}
        for path, inner_source, status in walk_result(name, source):
            if stat.S_ISDIR(status.st_mode):
                contents[path] = FOLDER
            else:
                prepared[path] = self._prepared(path, inner_source, status, files)
                contents[path] = prepared[path].digest
        self._delivered[name] = contents
        for path, file in prepared.items():
            (self._in_place if file is self._earlier.files.get(path) else self._staged)[path] = file

    def add_text(self, name: str, text: str) -> None:
        self._earlier.require_room(name)
        content = text.encode()
        digest = sha256(content).hexdigest()
        self._delivered[name] = {name: digest}
        if (earlier := self._earlier.files.get(name)) and earlier.digest == digest:
            self._in_place[name] = earlier
        else:
            self._staged[name] = self._staging.add_text(content)

    def apply(self, receipt: Receipt) -> None:
        """Removes the earlier results, moves the new ones in, and completes the receipt and writes it.

        At every moment, the receipt on disk lists whatever a crash may leave, and all of that is of one run.
        """
        earlier = self._earlier
        parents = {parent for name in self._delivered for parent in folders_above(name)}
        folders = parents | self._result_folders()
        # The index goes first and comes last, so a program that finds it finds everything.
        if self.changes_files and INDEX in self._in_place:
            self._staged[INDEX] = self._staging.add_text(Path(self._in_place.pop(INDEX).path).read_bytes())
        self._clear(folders)
        missing = sorted(name for name in folders - earlier.folders if not self._is_folder(name))
        left_over = {name for name in earlier.receipt.parents if name not in folders and self._is_folder(name)}
        receipt.delivered = self._delivered
        receipt.kept = earlier.kept
        receipt.parents = sorted(parents & earlier.folders.union(missing) | left_over)
        receipt.source_signatures = self._source_signatures
        if self._staged or missing:
            self._write(receipt)
        for name in missing:
            os.mkdir(os.path.join(self._folder, name))
        for name in sorted(self._staged, key=lambda name: name == INDEX):
            path = os.path.join(self._folder, name)
            if os.path.lexists(path):  # it has appeared while the files were being prepared
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
            self._in_place[name] = self._staging.move(self._staged[name], path)
        self._write(receipt)

    def _prepared(self, name: str, source: str, status: os.stat_result, files: RecordedFiles) -> KnownFile:
        """Returns the file that is in place already, if it is right, or else a new one in the staging folder."""
        earlier = self._earlier.files.get(name)
        digest = files.digest_of(source)
        if digest is None and not has_write_ahead_log(source) and (signature := lasting_signature(status)):
            self._source_signatures[name] = signature
            if earlier and self._earlier.receipt.source_signatures.get(name) == signature:
                digest = earlier.digest
        if earlier and digest and can_stand_for(earlier, digest, status):
            return earlier
        staged = self._staging.add_result(source, status, files, self._delivered_inodes)
        return earlier if earlier and not digest and can_stand_for(earlier, staged.digest, status) else staged

    def _clear(self, needed_folders: set[str]) -> None:
        earlier = self._earlier
        for name in sorted(earlier.files.keys() - self._in_place.keys(), key=lambda name: name != INDEX):
            _require_unedited(earlier.files[name])
            self._staging.set_aside(earlier.files[name])
        for path in earlier.litter:
            os.unlink(path)
        for name in sorted(earlier.folders - needed_folders, reverse=True):
            with suppress(OSError):  # it stays if it holds anything else
                os.rmdir(os.path.join(self._folder, name))

    def _write(self, receipt: Receipt) -> None:
        signatures = ((name, lasting_signature(file.status)) for name, file in self._in_place.items())
        receipt.signatures = {name: signature for name, signature in signatures if signature}
        receipt.write(self._folder)

    def _result_folders(self) -> set[str]:
        return {path for contents in self._delivered.values() for path in contents if contents[path] == FOLDER}

    def _is_folder(self, name: str) -> bool:
        path = os.path.join(self._folder, name)
        return os.path.isdir(path) and not os.path.islink(path)


def _require_unedited(file: KnownFile) -> None:
    """Refuses to remove an earlier result that was edited while the new ones were being prepared."""
    if not is_same_version(file.status, os.lstat(file.path)):
        fix = "move it out of that folder, or name another"
        raise Refusal(f"`{short_path(Path(file.path))}` was changed during the delivery, and would be lost; {fix}")

"""Ties the document to its file: opening, saving, changes on disk, and unsaved edits that a crash left."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer, Signal

from wfdesigner.background import Background, Throttle
from wfdesigner.document import recovery
from wfdesigner.document.document import Document
from wfdesigner.document.findings import wording_of
from wfdesigner.document.recovery import Locker, Unsaved, digest
from wfsl import InvalidWorkflow, Program
from wfsl.edit.members import blank_text
from wfsl.edit.moving import with_tables_relative
from wfsl.edit.words import BadEdit
from wfsl.formats.endings import is_foreign
from wfsl.formats.result import Imported
from wfsl.reading.files import program_from, read_program, read_text
from wfsl.saving import save_text
from wfsl.syntax.splice import difference

_KEEP_AFTER_MS, _SETTLE_MS = 300, 150


class Keeper(QObject):
    changed = Signal()  # the name, or whether there are unsaved edits
    conflicted = Signal()  # the file has changed on disk under unsaved edits; answer with `reload` or `ignore_disk`
    recovered = Signal(bool, list)  # whether the file has changed since those edits, and the texts that were refused
    imported = Signal(object, object)  # the source's path, and what has been made of it
    failed = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.file: Path | None = None  # None until it is first saved
        self.locker = Locker()
        self._document = document
        self._on_disk = ""  # as far as the user knows
        self._is_gone = False
        self._reading = Background(self)
        self._watcher = QFileSystemWatcher(self)
        self._keeping = Throttle(self, _KEEP_AFTER_MS, self._keep)
        self._look_timer = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._look_timer.timeout.connect(self.look_at_disk)
        self._watcher.fileChanged.connect(lambda _: self._look_timer.start())
        self._watcher.directoryChanged.connect(lambda _: self._look_timer.start())
        document.revised.connect(self._follow)
        document.pending.changed.connect(self._keeping.ask)
        document.pending.changed.connect(self.changed)

    @property
    def is_modified(self) -> bool:
        """Text that is still in a field counts too."""
        return self.differs_from_disk or bool(self._document.pending.all())

    @property
    def differs_from_disk(self) -> bool:
        return self._document.draft is not None and (self._document.text != self._on_disk or self._is_gone)

    def new(self) -> None:
        self._reading.drop()
        self._begin(program_from(blank_text("Main"), Path.home() / "untitled.wfsl"), None)

    def open(self, path: Path, may_begin: Callable[[], bool] = lambda: True) -> None:
        """Another tool's file becomes a new workflow, which is not saved yet. `may_begin` is asked once it is read."""

        def begin(program: Program) -> None:
            if may_begin():
                self._begin(program, program.path)

        def begin_imported(found: tuple[Imported, Program]) -> None:
            if may_begin():
                self._begin_imported(path, *found)

        if is_foreign(path):
            self._reading.ask(partial(_import, path), begin_imported, self._fail)
        else:
            self._reading.ask(partial(read_program, path), begin, self._fail)

    @property
    def is_opening(self) -> bool:
        return self._reading.is_busy

    def close(self) -> None:
        """Gives up the unsaved edits."""
        self._reading.drop()
        self.file, self._on_disk = None, ""
        self._document.load(None)
        self.locker.clear()

    def save(self, path: Path) -> bool:
        if self.file is None and (draft := self._document.draft):
            tidied = with_tables_relative(draft.program.trees[draft.program.path], path.resolve().parent)
            if tidied != self._document.text:
                self._document.retype(difference(self._document.text, tidied), is_by_key=False)
        text = self._document.text
        try:
            save_text(path, text)
        except OSError as error:
            self.failed.emit(f"`{path}` could not be saved: {error.strerror}. Your edits are still here; try Save As.")
            return False
        self.file, self._on_disk, self._is_gone = path.resolve(), text, False
        if self.file != self._document.path:
            self._document.adopt(program_from(text, path))
        self._keep()
        self._follow()
        return True

    def is_stale(self) -> bool:
        """Whether saving would overwrite a change that the user has not been told of."""
        return self.file is not None and self.file.exists() and self._read() != self._on_disk

    def look_at_disk(self) -> None:
        draft = self._document.draft
        if self.file is None or draft is None:
            return
        self._is_gone, text = not self.file.exists(), self._read()
        if text not in (None, self._on_disk):
            self._document.pending.flush()
        if text == self._document.text:
            self._on_disk = text
        elif text not in (None, self._on_disk):
            self.conflicted.emit() if self.is_modified else self.reload()
        fresh = program_from(self._document.text, self.file) if self._imports_have_changed(draft.program) else None
        if fresh and {p: t.text for p, t in fresh.trees.items()} != {p: t.text for p, t in draft.program.trees.items()}:
            self._document.adopt(fresh)
        self._follow()

    def reload(self) -> None:
        """It is a step in the history, so undoing brings back what was here."""
        if (text := self._read()) is not None:
            self._document.pending.flush()
            self._on_disk = text
            self._document.retype(difference(self._document.text, text), is_by_key=False)
            self._follow()

    def ignore_disk(self) -> None:
        self._on_disk = self._on_disk if (text := self._read()) is None else text

    def recover(self, copy: Path, unsaved: Unsaved) -> None:
        has_changed = unsaved.path is not None and unsaved.base != digest(self._document.text)
        is_news = unsaved.text != self._document.text
        self._document.retype(difference(self._document.text, unsaved.text), is_by_key=False)
        if self._keep():
            recovery.discard(copy)
        if is_news or unsaved.refused:
            self.recovered.emit(has_changed, unsaved.refused)

    def _begin(self, program: Program, file: Path | None) -> None:
        self.locker.clear()
        self.file, self._on_disk, self._is_gone = file, program.trees[program.path].text, False
        self._document.load(program)
        left = [found for found in self.locker.orphans().items() if file and found[1].path == str(file)]
        if left:
            self.recover(*left[0])

    def _begin_imported(self, source: Path, imported: Imported, program: Program) -> None:
        self._begin(program, None)
        self._on_disk = ""
        self._follow()
        self.imported.emit(source, imported)

    def _follow(self) -> None:
        self._keeping.ask()
        trees = self._document.draft.program.trees if self._document.draft and self.file else {}
        # Folders too, because most editors replace a file, which ends the watch on it.
        wanted = {str(path) for file in trees for path in (file, file.parent) if path.exists()}
        watched = {*self._watcher.files(), *self._watcher.directories()}
        for path in watched - wanted:
            self._watcher.removePath(path)
        for path in wanted - watched:
            self._watcher.addPath(path)
        self.changed.emit()

    def _keep(self) -> bool:
        try:
            if self.is_modified:
                self.locker.keep(self._unsaved())
            else:
                self.locker.clear()
        except OSError as error:
            self.failed.emit(f"unsaved edits cannot be kept safe from a crash: {error}")
            return False
        return True

    def _unsaved(self) -> Unsaved:
        """What is being typed is kept as the edit that it would make, and its field is left alone."""
        text = self._document.text
        refused = []
        for pending in self._document.pending.all():
            if pending.refusal or text != self._document.text:
                refused.append(pending.text)
                continue
            try:
                text = self._document.text_after(pending.commit)
            except BadEdit:
                refused.append(pending.text)
        return Unsaved(str(self.file) if self.file else None, digest(self._on_disk), text, refused)

    def _imports_have_changed(self, program: Program) -> bool:
        imported = (item for item in program.trees.items() if item[0] != program.path)
        lacks_one = any(problem.code == "missing-file" for problem in program.reading_problems)
        return lacks_one or any(self._read(path) != tree.text for path, tree in imported)

    def _read(self, path: Path | None = None) -> str | None:
        try:
            return read_text(file) if (file := path or self.file) else None
        except InvalidWorkflow:
            return None

    def _fail(self, error: Exception) -> None:
        if not isinstance(error, InvalidWorkflow):
            self.failed.emit(repr(error))
        elif is_foreign((problem := error.problems[0]).location.path):
            self.failed.emit(f"`{problem.location.path.name}`, line {problem.location.line}: {wording_of(problem)}")
        else:
            self.failed.emit(wording_of(problem))


def _import(path: Path) -> tuple[Imported, Program]:
    from wfsl.formats.importing import import_file  # slow to load, and seldom needed

    imported = import_file(path)
    return imported, program_from(imported.text, path.with_suffix(".wfsl"))

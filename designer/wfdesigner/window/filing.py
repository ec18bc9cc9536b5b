"""The File menu's questions: where to save, and what becomes of unsaved edits."""

import shutil
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QWidget

from wfdesigner.document.document import Document
from wfdesigner.document.keeper import Keeper
from wfdesigner.document.pending import not_taken
from wfdesigner.look import remember, remembered
from wfdesigner.widgets import sentence
from wfdesigner.window.notices import Notice, Offer
from wfsl.edit.words import unused
from wfsl.formats.endings import IMPORTED_ENDINGS
from wfsl.formats.result import Imported
from wfsl.problems import counted

_KINDS = "Workflows (*.wfsl);;All files (*)"
_OPENED_KINDS = f"Workflows, and files to import (*.wfsl *{' *'.join(IMPORTED_ENDINGS)});;{_KINDS}"
_MOST_RECENT = 8
_Role = QMessageBox.ButtonRole


def ask(parent: QWidget, title: str, words: str, answers: dict[str, QMessageBox.ButtonRole]) -> str:
    """The first answer is the default. Closing the box gives the one that rejects."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, words, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {caption: box.addButton(caption, role) for caption, role in answers.items()}
    box.setDefaultButton(next(iter(buttons.values())))
    box.exec()
    box.deleteLater()
    return next((caption for caption, button in buttons.items() if button is box.clickedButton()), "")


class Filing(QObject):
    source_asked = Signal()  # its first lines list what an import has left out

    def __init__(self, document: Document, notice: Notice, window: QWidget) -> None:
        super().__init__(window)
        self.keeper = Keeper(document)
        self._document, self._notice, self._window = document, notice, window
        self._is_asking = False
        self._given_up: list[str] = []  # the texts that the user has last agreed to leave
        self._proposal: Path | None = None  # for saving what has been imported
        document.opened.connect(self._forget_proposal)
        self.keeper.failed.connect(notice.warn)
        self.keeper.imported.connect(self._tell_of_import)
        self.keeper.recovered.connect(self._tell_of_recovery)
        self.keeper.conflicted.connect(self._ask_about_disk, Qt.ConnectionType.QueuedConnection)
        document.opened.connect(self._remember)
        document.pending.dropped.connect(self._tell_of_dropped)

    def new(self) -> None:
        if self.may_leave():
            self.keeper.new()

    def open(self, path: Path) -> None:
        if self.may_leave():
            self.keeper.open(path, self.may_still_leave)

    def choose(self) -> None:
        folder = self.keeper.file.parent if self.keeper.file else Path.cwd()
        if chosen := QFileDialog.getOpenFileName(self._window, "Open a workflow", str(folder), _OPENED_KINDS)[0]:
            self.open(Path(chosen))

    def close(self) -> None:
        if self.may_leave():
            self.keeper.close()

    def save(self) -> bool:
        self._take_typing()
        if self.keeper.file is None:
            return self.save_as()
        if self.keeper.is_stale():
            answers = {"Cancel": _Role.RejectRole, "Overwrite": _Role.DestructiveRole}
            if (
                ask(
                    self._window,
                    "Changed on disk",
                    f"{self.keeper.file.name} has been changed by another program.",
                    answers,
                )
                != "Overwrite"
            ):
                return False
        elif not self.keeper.differs_from_disk:
            return True
        return self.keeper.save(self.keeper.file)

    def save_as(self, reason: str = "Save the workflow") -> bool:
        self._take_typing()
        main = self._document.draft.program.main if self._document.draft else None
        proposal = (
            self.keeper.file or self._proposal or Path.cwd() / f"{main.name.lower() if main else 'workflow'}.wfsl"
        )
        dialog = QFileDialog(self._window, reason, str(proposal), _KINDS, acceptMode=QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("wfsl")
        is_saved = bool(dialog.exec()) and self.keeper.save(Path(dialog.selectedFiles()[0]))
        dialog.deleteLater()
        self._remember()
        return is_saved

    def has_home(self, purpose: str) -> bool:
        """Runs and library files are kept beside the workflow, so it needs a folder first."""
        return self.keeper.file is not None or self.save_as(f"Save the workflow, to {purpose}")

    def may_leave(self) -> bool:
        is_agreed = self._ask_to_leave()
        self._given_up = self._texts() if is_agreed else []
        return is_agreed

    def may_still_leave(self) -> bool:
        """For what takes a while after `may_leave`. It asks again only if the user has edited meanwhile."""
        return self._texts() == self._given_up or self.may_leave()

    def _texts(self) -> list[str]:
        return [self._document.text, *(pending.text for pending in self._document.pending.all())]

    def _ask_to_leave(self) -> bool:
        self._document.pending.flush()
        if refusal := self._document.pending.refusal:
            choices = {"Cancel": _Role.RejectRole, "Discard": _Role.DestructiveRole}
            if ask(self._window, "Text in a field", sentence(f"{refusal}."), choices) != "Discard":
                return False
        if not self.keeper.differs_from_disk:
            return True
        answers = {"Save": _Role.AcceptRole, "Discard": _Role.DestructiveRole, "Cancel": _Role.RejectRole}
        name = self.keeper.file.name if self.keeper.file else "This workflow"
        answer = ask(self._window, "Unsaved edits", f"{name} has edits that are not saved.", answers)
        return self.save() if answer == "Save" else answer == "Discard"

    def copy_sample(self, sample: Path) -> None:
        """Into a new folder, so that nothing is overwritten."""
        if parent := QFileDialog.getExistingDirectory(self._window, "Choose where your copy goes", str(Path.home())):
            try:
                folder = Path(parent, unused(sample.parent.name, {path.name for path in Path(parent).iterdir()}))
                skipped = shutil.ignore_patterns(".*", "__pycache__")
                shutil.copytree(sample.parent, folder, ignore=skipped, copy_function=shutil.copyfile)
            except OSError as error:
                self._notice.warn(
                    f"nothing could be copied to `{parent}`: {error.strerror or error}. Choose another folder."
                )
            else:
                self.open(folder / sample.name)

    def _take_typing(self) -> None:
        self._document.pending.flush()
        if refusal := self._document.pending.refusal:
            self._notice.warn(refusal)

    def _tell_of_dropped(self, text: str, reason: str) -> None:
        self._notice.warn(not_taken(text, reason), _offer_to_copy(text))

    def _forget_proposal(self) -> None:
        self._proposal = None

    def _remember(self) -> None:
        if file := self.keeper.file:
            remember("recent", list(dict.fromkeys([str(file), *remembered("recent")]))[:_MOST_RECENT])

    def _ask_about_disk(self) -> None:
        if self._is_asking or self.keeper.file is None or not self.keeper.is_stale():
            return
        self._is_asking = True
        words = f"{self.keeper.file.name} has been changed by another program, and you have unsaved edits here."
        answer = ask(
            self._window, "Changed on disk", words, {"Keep Mine": _Role.RejectRole, "Reload": _Role.DestructiveRole}
        )
        self._is_asking = False
        self.keeper.reload() if answer == "Reload" else self.keeper.ignore_disk()

    def _tell_of_import(self, source: Path, imported: Imported) -> None:
        self._proposal, lacks = source.with_suffix(".wfsl"), imported.left_out
        verdict = f"{counted(len(lacks), 'thing')} could not be carried over" if lacks else "nothing was left out"
        self._notice.tell(
            f"Imported {source.name} ({imported.format}) as a new workflow; {verdict}.",
            ("List Them", self.source_asked.emit) if lacks else None,
        )

    def _tell_of_recovery(self, has_changed: bool, refused: list[str]) -> None:
        words = "Your unsaved edits were recovered."
        offer: Offer | None = ("Discard Them", self.keeper.reload) if self.keeper.file else None
        if has_changed:
            words += " The file has changed since you made them, and saving would replace that change."
        if refused:
            typed = "\n".join(refused)
            words += f" {not_taken(typed, 'it was still unfinished in its field')}."
            offer = _offer_to_copy(typed)
        self._notice.tell(words, offer)


def _offer_to_copy(text: str) -> Offer:
    return "Copy It", partial(QApplication.clipboard().setText, text)

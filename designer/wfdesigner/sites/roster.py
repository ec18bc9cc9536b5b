"""The sites that a run from this window would know, the one that it goes to, and the one whose form is open."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from wfdesigner.document.document import Document
from wfdesigner.running.loads import DEFAULT_SITE
from wfsl import InvalidWorkflow, Program
from wfsl.edit.sites import site_mentions
from wfsl.model.sites import SiteDeclaration
from wfsl.reading.files import read_program

_LOOK_EVERY_MS = 1_000


class Roster(QObject):
    changed = Signal()
    turned = Signal()  # to another site's form, or away from them

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.program = Program(Path(), {}, ())  # only the sites and groups, with the policy's
        self.policy_sites: list[SiteDeclaration] = []
        self.destination = DEFAULT_SITE
        self.opened: str | None = None
        self._document = document
        self._level: tuple[str, ...] = ()
        self._policy_path: Path | None = None
        self._policy: Program | None = None
        self._policy_stamp: int | None = None
        self._timer = QTimer(self, interval=_LOOK_EVERY_MS)  # a policy is edited elsewhere
        self._timer.timeout.connect(self._read_policy)
        document.opened.connect(self._start_afresh)
        document.selected.connect(lambda: self.open(None) if document.selection else None)
        document.revised.connect(self._follow)
        document.changed.connect(self._close_on_another_level)

    @staticmethod
    def of(document: Document) -> "Roster":
        """All panels share one."""
        return document.findChild(Roster) or Roster(document)

    def open(self, name: str | None) -> None:
        if name and name != self.opened:
            self._document.pending.flush()
        if name:
            self._document.select(())
        if name != self.opened:
            self.opened = name
            self.turned.emit()

    def send_runs_to(self, name: str) -> None:
        self.destination = name
        self.changed.emit()

    def use_policy(self, path: Path | None) -> None:
        self._policy_path, self._policy, self._policy_stamp = path, None, None
        self._timer.start() if path else self._timer.stop()
        self._read_policy()
        self._follow()

    @property
    def policy_path(self) -> Path | None:
        return self._policy_path

    def policy_naming(self, site: str) -> Path | None:
        mentions = site_mentions(self._policy) if self._policy else ()
        return self._policy_path if any(one.name == site for one in mentions) else None

    def _start_afresh(self) -> None:
        self.program, self.destination = Program(Path(), {}, ()), DEFAULT_SITE
        self.open(None)
        self.changed.emit()

    def _close_on_another_level(self) -> None:
        if (sheet := self._document.sheet) and sheet.place.tasks != self._level:
            self._level = sheet.place.tasks
            self.open(None)

    def _read_policy(self) -> None:
        if (path := self._policy_path) is None or (stamp := _stamp_of(path)) == self._policy_stamp:
            return
        try:
            self._policy_stamp, self._policy = stamp, read_program(path)
        except (OSError, InvalidWorkflow):  # a run says what is wrong with it
            self._policy_stamp, self._policy = stamp, None
        self._follow()

    def _follow(self) -> None:
        if (draft := self._document.draft) is None or draft.is_broken:
            return
        own, before = draft.program, self.program
        files = tuple(path for path in self._policy.trees if path not in own.trees) if self._policy else ()
        self.policy_sites = added = [one for one in _sites_in(self._policy) if one.at.statement.path in files]
        self.program = replace(own, declarations=(*_sites_in(own), *added), policy_files=files)
        self._document.count_on_sites([one.name for one in added])
        opened = self._name_now(self.opened, before)
        self.destination = self._name_now(self.destination, before) or DEFAULT_SITE
        self.opened = opened or self.opened
        self.open(opened)
        self.changed.emit()

    def _name_now(self, name: str | None, before: Program) -> str | None:
        """Through a renaming, and the undoing of one."""
        old, new = before.site_names, self.program.site_names
        if name in new:
            return name
        renamed = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
        return renamed[0][1] if len(old) == len(new) and len(renamed) == 1 and renamed[0][0] == name else None


def _stamp_of(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _sites_in(program: Program | None) -> list[SiteDeclaration]:
    return [one for one in program.declarations if isinstance(one, SiteDeclaration)] if program else []

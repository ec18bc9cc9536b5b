"""Lists the sites that a run from this window would know, and tracks which one runs go to and whose form is open."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from wfdesigner.background import make_timer
from wfdesigner.document.document import Document
from wfsl import InvalidWorkflow, Program
from wfsl.edit.sites import site_mentions
from wfsl.loader.files import read_program
from wfsl.model.sites import PROCESSES, SiteDeclaration

DEFAULT_SITE = PROCESSES
_POLL_MS = 1_000


class SiteListModel(QObject):
    changed = Signal()
    opened_changed = Signal()  # another site's form is open, or none

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.program = Program(Path(), {}, ())  # only the sites and groups, with the policy's
        self.policy_sites: list[SiteDeclaration] = []
        self.destination = DEFAULT_SITE
        self.opened: str | None = None
        self._document = document
        self._level: tuple[str, ...] = ()
        self.policy_path: Path | None = None
        self._policy: Program | None = None
        self._policy_modified: int | None = None
        self._timer = make_timer(self, _POLL_MS, self._read_policy, repeats=True)  # a policy is edited elsewhere
        document.opened.connect(self._reset)
        document.selected.connect(lambda: self.open(None) if document.selection else None)
        document.revised.connect(self._rebuild)
        document.changed.connect(self._close_on_another_level)

    @staticmethod
    def of(document: Document) -> "SiteListModel":
        """Returns the document's one list, which all panels share."""
        return document.findChild(SiteListModel) or SiteListModel(document)

    def open(self, name: str | None) -> None:
        if name and name != self.opened:
            self._document.pending.flush()
        if name:
            self._document.select(())
        if name != self.opened:
            self.opened = name
            self.opened_changed.emit()

    def send_runs_to(self, name: str) -> None:
        self.destination = name
        self.changed.emit()

    def use_policy(self, path: Path | None) -> None:
        self.policy_path = path
        self._policy = None
        self._policy_modified = None
        if path:
            self._timer.start()
        else:
            self._timer.stop()
        self._read_policy()
        self._rebuild()

    def policy_naming(self, site: str) -> Path | None:
        mentions = site_mentions(self._policy) if self._policy else ()
        return self.policy_path if any(one.name == site for one in mentions) else None

    def _reset(self) -> None:
        self.program = Program(Path(), {}, ())
        self.destination = DEFAULT_SITE
        self.open(None)
        self.changed.emit()

    def _close_on_another_level(self) -> None:
        if (page := self._document.page) and page.diagram_path.tasks != self._level:
            self._level = page.diagram_path.tasks
            self.open(None)

    def _read_policy(self) -> None:
        if (path := self.policy_path) is None or (modified := _modified_time(path)) == self._policy_modified:
            return
        self._policy_modified = modified
        try:
            self._policy = read_program(path)
        except (OSError, InvalidWorkflow):  # a run says what is wrong with it
            self._policy = None
        self._rebuild()

    def _rebuild(self) -> None:
        self._document.policy = self._policy
        if (parsed := self._document.parsed) is None or parsed.is_broken:
            return
        own = parsed.program
        before = self.program
        files = tuple(path for path in self._policy.trees if path not in own.trees) if self._policy else ()
        self.policy_sites = [one for one in _sites_in(self._policy) if one.at.statement.path in files]
        self.program = replace(own, declarations=(*_sites_in(own), *self.policy_sites), policy_files=files)
        self._document.set_policy_sites([one.name for one in self.policy_sites])
        opened = self._name_now(self.opened, before)
        self.destination = self._name_now(self.destination, before) or DEFAULT_SITE
        self.opened = opened or self.opened
        self.open(opened)
        self.changed.emit()

    def _name_now(self, name: str | None, before: Program) -> str | None:
        """Returns the name that a site has after an edit, which may have renamed it, or None if it has gone."""
        old, new = before.site_names, self.program.site_names
        if name in new:
            return name
        renamed = [pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]]
        return renamed[0][1] if len(old) == len(new) and len(renamed) == 1 and renamed[0][0] == name else None


def _modified_time(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _sites_in(program: Program | None) -> list[SiteDeclaration]:
    return [one for one in program.declarations if isinstance(one, SiteDeclaration)] if program else []

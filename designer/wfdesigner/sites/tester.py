"""Tests connections, each on a thread of its own, and only when it is asked to."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from time import time

from PySide6.QtCore import QObject, Signal

from wfdesigner.background import Background
from wfdesigner.document.document import Document
from wfexec import backstage
from wfsl.model.sites import SiteSpec


@dataclass(slots=True)
class Test:
    site: SiteSpec
    probe: "backstage.Probe | None" = None  # None while it goes on
    ended: float = 0


class Tester(QObject):
    changed = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._tests: dict[str, Test] = {}
        document.opened.connect(self._tests.clear)

    @staticmethod
    def of(document: Document) -> "Tester":
        """All panels share one."""
        return document.findChild(Tester) or Tester(document)

    def latest(self, site: SiteSpec) -> Test | None:
        """A test of other settings says nothing of these."""
        test = self._tests.get(site.name)
        return test if test and test.site.reaches_the_same_as(site) else None

    def test(self, sites: Iterable[SiteSpec]) -> None:
        for site in sites:
            if (test := self.latest(site)) is None or test.probe:
                self._begin(site)
        self.changed.emit()

    def _begin(self, site: SiteSpec) -> None:
        test, background = Test(site), Background(self)

        def conclude(probe: "backstage.Probe") -> None:
            test.probe, test.ended = probe, time()
            background.deleteLater()
            self.changed.emit()

        def fail(error: Exception) -> None:
            conclude(backstage.Probe(site.name, site.kind, None, f"it could not be tested: {error}", None, None, 0))

        self._tests[site.name] = test
        background.ask(partial(backstage.probe_site, site), conclude, fail)

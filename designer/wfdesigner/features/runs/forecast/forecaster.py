"""Keeps the forecast of Run with Reuse up to date.

Whatever could alter it withdraws every claim of freshness at once, and asks again a moment later. Nothing is polled.
"""

from PySide6.QtCore import QEvent, QFileSystemWatcher, QObject, Signal
from PySide6.QtWidgets import QWidget

from wfdesigner.background import BackgroundRunner, make_timer
from wfdesigner.canvas.card_overlays import Forecast
from wfdesigner.document.diagram_page import DiagramPage
from wfdesigner.document.document import Document
from wfdesigner.document.run_choices import RunChoices
from wfdesigner.document.site_list import SiteListModel
from wfdesigner.features.runs.forecast.request import ForecastAnswer, ForecastRequest
from wfdesigner.features.runs.model.earlier_run import earlier_run
from wfdesigner.features.runs.model.real_work import has_only_stand_ins, has_real_work
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.runs.model.run_list_watcher import RunListWatcher
from wfexec import internal_api

_QUIET_MS = 400  # typing and saving come in bursts
_RUNS_WATCHED = 3
_CHECKING = "It is being checked."


class Forecaster(QObject):
    changed = Signal()

    def __init__(
        self, document: Document, follower: RunFollower, run_list_watcher: RunListWatcher, widget: QWidget
    ) -> None:
        """It works only while the `widget` is on show, and looks again whenever that widget's window is activated."""
        super().__init__(widget)
        self._document = document
        self._follower = follower
        self._run_list_watcher = run_list_watcher
        self._widget = widget
        self._site_list = SiteListModel.of(document)
        self._choices = RunChoices.of(document)
        self._answer: ForecastAnswer | None = None
        self._workflow: str | None = None
        self._subject: object = None
        self._files = QFileSystemWatcher(self)
        self._runner = BackgroundRunner(self)
        self._timer = make_timer(self, _QUIET_MS, self._ask)
        for signal in (
            follower.state_changed,
            run_list_watcher.changed,
            self._choices.changed,
            self._files.fileChanged,
        ):
            signal.connect(self._look_again)
        for signal in (document.revised, document.changed, self._site_list.changed):
            signal.connect(self._look_again_if_subject_differs)
        document.opened.connect(self._forget)
        widget.installEventFilter(self)

    @property
    def is_settled(self) -> bool:
        """Tells whether no prediction is due or under way."""
        return not (self._timer.isActive() or self._runner.is_busy)

    def forecasts_on(self, page: DiagramPage) -> dict[str, Forecast]:
        """Returns the forecasts by the keys of the canvas's scene."""
        if self._answer is None or page.diagram_path.workflow != self._workflow:
            return {}
        doubt = self._answer.doubt
        unknown = Forecast("unknown", f"What Run with Reuse would do with it is not known. {doubt}")
        found = {}
        for prefix, level in page.levels.items():
            for task in level.workflow.tasks if level.workflow and not level.plan_preview else ():
                if forecast := self._answer.forecasts.get("/".join([*level.diagram_path.tasks, task.name])):
                    found[prefix + task.name] = forecast
                elif doubt and has_real_work(page.parsed.program, task):
                    found[prefix + task.name] = unknown
        return found

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.WindowActivate, QEvent.Type.Show):
            self._look_again()
        return False

    def _look_again_if_subject_differs(self) -> None:
        """Looks again, unless cards have only been moved or another level has been opened."""
        parsed = self._document.parsed
        page = self._document.page
        if not (parsed and page and self._run_list_watcher.runs):
            self._subject = None
            return
        meaning = internal_api.meaning_of(parsed.program)
        site_list = self._site_list
        subject = page.diagram_path.workflow, site_list.destination, site_list.policy_path, parsed.is_broken, meaning
        if subject != self._subject:
            self._subject = subject
            self._look_again()

    def _look_again(self, *_: object) -> None:
        self._runner.cancel()
        if self._follower.is_live or not self._has_real_runs():
            self._forget()
            return
        if self._answer is None or self._answer.doubt != _CHECKING:
            known = self._answer.forecasts if self._answer else {}
            self._answer = ForecastAnswer({path: one for path, one in known.items() if one.is_stale}, _CHECKING)
            self.changed.emit()
        self._timer.start()

    def _has_real_runs(self) -> bool:
        page = self._document.page
        listed = self._run_list_watcher.runs.values()
        real_runs = (one.run for one in listed if not one.stand_in_info)
        return page is not None and any(run.workflow == page.diagram_path.workflow for run in real_runs)

    def _forget(self) -> None:
        self._timer.stop()
        self._runner.cancel()
        self._watch([])
        self._workflow = None
        if self._answer:
            self._answer = None
            self.changed.emit()

    def _ask(self) -> None:
        parsed = self._document.parsed
        page = self._document.page
        if not (parsed and page and self._widget.isVisible()):
            return
        workflow = page.diagram_path.workflow
        like = earlier_run(self._follower, self._run_list_watcher, workflow)
        if like is None or has_only_stand_ins(page.parsed.program, workflow):
            self._forget()
            return
        if workflow != self._workflow:
            self._workflow = workflow
            self._answer = ForecastAnswer({}, _CHECKING)
            self.changed.emit()
        latest = [listed.run for listed in self._run_list_watcher.runs.values()][:_RUNS_WATCHED]
        request = ForecastRequest(
            parsed.program,
            workflow,
            like,
            latest if like.id in {run.id for run in latest} else [like, *latest],
            self._run_list_watcher.store,
            self._site_list.destination,
            self._site_list.policy_path,
            self._choices.python,
            self._choices.keeps_going,
        )
        self._runner.submit(request.answer, self._take, self._fail)

    def _take(self, answer: ForecastAnswer) -> None:
        if answer.has_been_overtaken(self._watch(list(answer.paths))):
            self._look_again()
        else:
            self._answer = answer
            self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self._take(ForecastAnswer({}, f"The prediction has failed: {error!r}"))

    def _watch(self, paths: list[str]) -> list[str]:
        """Watches these paths alone, and returns those that are new. An editor that replaces a file ends its watch."""
        watched = set(self._files.files())
        if gone := list(watched.difference(paths)):
            self._files.removePaths(gone)
        if new := [path for path in paths if path not in watched]:
            self._files.addPaths(new)
        return new

"""Fills the composed task that is open with its plan: the run's, or else the one that a run would begin with."""

from PySide6.QtCore import QObject

import wfexec
from wfdesigner.background import Background, Throttle
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Draft, Place
from wfdesigner.document.outlook import Outlook
from wfdesigner.planning.asking import job_for, trouble_in_words
from wfdesigner.running.monitor import Monitor
from wfdesigner.sites.roster import Roster
from wfdesigner.widgets import sentence
from wfsl.composing.recipes import Recipe
from wfsl.model.wards import Ward

_UPDATE_MS = 50


class Forecaster(QObject):
    def __init__(self, document: Document, monitor: Monitor) -> None:
        super().__init__(document)
        self._document, self._monitor, self._planning = document, monitor, Background(self)
        self._asked: tuple[Draft, Place] | None = None
        self._answer: wfexec.Proposal | str | None = None
        self._wish: str | None = None  # the branch that the user has chosen to see
        self._soon = Throttle(self, _UPDATE_MS, self._follow)
        for signal in (document.changed, monitor.recorded, monitor.playhead.moved):
            signal.connect(self._soon.ask)
        Roster.of(document).changed.connect(self._ask_again)

    def show(self, branch: str) -> None:
        self._wish = branch
        self._follow()

    def _ask_again(self) -> None:
        self._asked = None
        self._soon.ask()

    def _follow(self) -> None:
        sheet = self._document.sheet
        if sheet is None or sheet.outlook is None or not self._document.is_drawn:
            self._wish = None
        elif composed := self._in_the_run(sheet.place):
            self._present(sheet.place, dict(composed.recipes), composed.branch, tuple(composed.changes))
        elif self._asked != (sheet.draft, sheet.place):
            self._ask(sheet.draft, sheet.place)
        elif isinstance(answer := self._answer, str):
            self._present(sheet.place, {"": answer})
        elif answer:
            self._present(sheet.place, {"": answer.best or str(answer.lack), **answer.branches})

    def _in_the_run(self, place: Place) -> "wfexec.Composed | None":
        """Its latest activation, as it stood at the playhead."""
        run, playhead, path = self._monitor.run, self._monitor.playhead, "/".join(place.tasks)
        if run is None or run.workflow != place.workflow:
            return None
        events = [one for one in playhead.recording.plans if one.task == path]
        events = [one for one in events if playhead.moment is None or one.time <= playhead.moment]
        composed = wfexec.Composed(path)
        for event in (one for one in events if one.activation == events[-1].activation):
            composed.take(event)
        return composed if events else None

    def _ask(self, draft: Draft, place: Place) -> None:
        self._asked, self._answer = (draft, place), None
        along = draft.definitions_along(place)
        ward = Ward(along[-1], draft.workflow_at(place.at_depth(-1)))
        around = next((outer.site for outer in reversed(along) if outer.site), None)
        job = job_for(self._document, draft.program, task=ward.title, on=around, runners_up=0)
        self._planning.ask(job, self._take, lambda error: self._take(trouble_in_words(error)))

    def _take(self, answer: "wfexec.Proposal | str") -> None:
        self._answer = answer
        self._follow()

    def _present(
        self, place: Place, recipes: dict[str, Recipe | str], in_force: str | None = None, changes: tuple[str, ...] = ()
    ) -> None:
        shown = self._wish if self._wish in recipes and self._wish is not None else in_force or ""
        caption = _caption(recipes.get(shown, "it is being planned"), shown, in_force)
        self._document.show_outlook(place, Outlook(caption, recipes, shown, in_force, changes))


def _caption(recipe: Recipe | str, shown: str, in_force: str | None) -> str:
    title = f"the branch “{shown}”" if shown else "the main plan"
    if isinstance(recipe, str):
        return sentence(f"{title}: {recipe}" if shown else recipe)
    if in_force is None:
        role = "is held in reserve" if shown else "is what a run would begin with"
    else:
        role = "is in force" if shown == in_force else "is not in force"
    return sentence(
        f"{title} {role}, at a cost of {recipe.cost:g}" + " (not proven the least)" * (not recipe.is_proven)
    )

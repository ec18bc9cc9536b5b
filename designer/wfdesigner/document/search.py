"""Looks for tasks by name or label."""

from typing import NamedTuple

from wfdesigner.document.draft import Draft, Place
from wfsl.diagram.lettering import one_line


class Match(NamedTuple):
    place: Place
    task: str
    caption: str


def find_tasks(draft: Draft, here: Place, query: str) -> list[Match]:
    """The best first: whole names, then beginnings, then the rest; and among equals, those on show."""
    wanted, shown = query.strip().casefold(), draft.workflow_at(here)
    ranked: list[tuple[int, bool, Match]] = []
    for name, way in draft.ways_from(here.workflow).items():
        workflow = draft.program.workflows[name]
        place = here if workflow is shown else way
        for task in workflow.tasks:
            spellings = [text.casefold() for text in (task.name, task.label) if text]
            if any(wanted in text for text in spellings):
                rank = 0 if wanted in spellings else 1 if any(text.startswith(wanted) for text in spellings) else 2
                caption = " › ".join([*place.tasks, one_line(task.label or task.name)])
                ranked.append((rank, place != here, Match(place, task.name, caption)))
    return [match for *_, match in sorted(ranked, key=lambda entry: entry[:2])]

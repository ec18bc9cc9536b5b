"""The diagram of each simulated workflow, with the waiting at each task."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from wfexec.simulation.results import ScenarioResult
from wfsl.diagram.picture import Picture, arrange
from wfsl.diagram.workflows import workflow_diagram
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program


@dataclass(slots=True)
class Waiting:
    """At one card, wherever its workflow is used."""

    share: float = 0  # of all waiting, with that inside it
    seconds: float = 0
    starts: int = 0


@dataclass(frozen=True, slots=True)
class Sheet:
    picture: Picture
    scenario: str  # the label of the first that runs it
    waiting: dict[str, Waiting]  # by task


def sheets_of(program: Program, results: Sequence[ScenarioResult]) -> list[Sheet]:
    """One for each workflow, since all of them in one picture would be too small to read on paper."""
    sheets: dict[str, Sheet] = {}
    for result in results:
        waiting = _waiting(program, result)
        for workflow in program.workflows_used_by(program.workflows[result.workflow]):
            if workflow.name not in sheets:
                picture = arrange(workflow_diagram(program, workflow))
                sheets[workflow.name] = Sheet(picture, result.label, dict(waiting[workflow.name]))
    return list(sheets.values())


def _waiting(program: Program, result: ScenarioResult) -> dict[str, dict[str, Waiting]]:
    found: dict[str, dict[str, Waiting]] = defaultdict(lambda: defaultdict(Waiting))
    for path, task in result.tasks.items():
        cards = _cards_along(program, program.workflows[result.workflow], path)
        for workflow, name in set(cards):  # a workflow may run itself
            found[workflow][name].share += task.share_of_waiting
        if len(cards) == len(path.split("/")):
            own = found[cards[-1][0]][cards[-1][1]]
            own.seconds += (task.wait.mean.mean or 0) * task.wait.count
            own.starts += task.wait.count
    return found


def _cards_along(program: Program, workflow: Workflow | None, path: str) -> list[tuple[str, str]]:
    """As workflow and task. What a remedy runs has no card."""
    cards = []
    for name in path.split("/"):
        if workflow is None or (definition := program.definitions_in(workflow).get(name)) is None:
            break
        cards.append((workflow.name, name))
        workflow = definition.workflow
    return cards

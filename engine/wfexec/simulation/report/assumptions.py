"""What the figures rest on, besides the scenarios' own lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wfexec.simulation.results import ScenarioResult
from wfsl.model.declarations import Workflow
from wfsl.model.policies import Monitor, Planner
from wfsl.model.program import Definition, Program

_ACT_AS_WRITTEN = ("wait", "compute")


class Assumed(NamedTuple):
    label: str
    work: list[str]  # as the language spells them
    terms: list[str]


def assumed_of_tasks(program: Program, roots: Sequence[Workflow]) -> list[tuple[str, list[Assumed]]]:
    """Under the label of each workflow."""
    workflows = {one.name: one for root in roots for one in program.workflows_used_by(root)}
    return [
        (one.label or one.name, [_assumed(program.define(task)) for task in one.tasks]) for one in workflows.values()
    ]


def declared_capacities(program: Program, results: Sequence[ScenarioResult]) -> dict[str, str]:
    used = [one for name, one in program.resources.items() if any(name in result.resources for result in results)]
    return {one.name: one.capacity.at.text if one.capacity else "1" for one in used}


def policies(program: Program) -> list[str]:
    """Those of a separate policy file too."""
    return [one.at.statement.text for one in program.declarations if isinstance(one, Planner | Monitor)]


def _assumed(definition: Definition) -> Assumed:
    label = next((layer.label for layer in definition.layers if layer.label), definition.layers[0].name)
    parts = [part for _, part in definition.operations.values() if part.kind in _ACT_AS_WRITTEN]
    parts += [part for some in definition.stand_ins.values() for _, part in some]
    work = [f"in {part.state.name} {part.at.text}" if part.state else part.at.text for part in parts]
    work += [f"runs {definition.workflow.label or definition.workflow.name}"] if definition.workflow else []
    return Assumed(label, work, list(_terms(definition)))


def _terms(definition: Definition) -> Iterator[str]:
    if each := definition.each:
        yield f"for each {each.name} in {each.value.at.text}"
    for layer in definition.layers:
        yield from (f"{one.verb} {f'{one.count} ' * bool(one.count)}{one.resource}" for one in layer.claims)
        yield from (one.at.text for one in layer.escalations)
    settings = {one.name: one.value for layer in reversed(definition.layers) for one in layer.settings}
    yield from (f"{name} {value.at.text}" for name, value in settings.items() if name != "stateful")

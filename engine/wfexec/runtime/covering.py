"""Reads what `--stand-in` and `--speed` are given, and finds the tasks that are then no longer real."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from wfexec.kernel.messages import StandIn
from wfexec.refusal import Refusal
from wfexec.task_paths import require_task
from wfsl.composing.goals import candidates_for, goal_of
from wfsl.model.declarations import Task, Workflow
from wfsl.model.paths import without_indices
from wfsl.model.program import Program
from wfsl.model.stand_ins import EVERYTHING, replaced_states
from wfsl.model.wards import Ward, lone_ward, names_sent_for

_MOST_PATHS = 10_000  # beyond them, a workflow that is used in several places is listed under the first
_COMPOSED = ""  # among the workflows around a task
_SLOWEST, _FASTEST = 0.001, 10**9


@dataclass(slots=True)
class Cast:
    """Every task that a run may come to. One that is used in several places may be among both."""

    real: list[Task] = field(default_factory=list)
    optional: list[Task] = field(default_factory=list)  # real too, but they run only if a plan has them
    covered: dict[str, Task] = field(default_factory=dict)  # by path


def cast_of(program: Program, workflow: Workflow | None, named: Sequence[str]) -> Cast:
    """With no workflow, only what remedies and monitors run."""
    cast, seen = Cast(), set[tuple[str, bool, bool]]()
    wards = [*_wards_in(program, workflow), *(lone_ward(program, name) for name in names_sent_for(program))]
    todo = [("", ward, EVERYTHING in named, [workflow.name] if workflow else []) for ward in wards]
    for prefix, ward, is_inside_covered, outer in todo:
        definition = ward.definition
        task, inner = definition.layers[0], program.inside(definition)
        path = prefix + task.name
        is_named = bool(named) and not set(named).isdisjoint([path, *ward.subjects])
        is_covered = is_named or is_inside_covered
        is_replaced = is_covered and bool(replaced_states(definition))
        if is_named or is_replaced or (is_covered and definition.stand_ins):
            cast.covered[path] = task
        if not is_covered:
            (cast.optional if _COMPOSED in outer else cast.real).append(task)
        if inner is None or is_replaced:
            continue
        if definition.is_composed:
            steps = candidates_for(program, goal_of(program, ward))
            todo += [(f"{path}/", lone_ward(program, name), is_covered, [*outer, _COMPOSED]) for name in steps]
            continue
        use = inner.name, is_covered, _COMPOSED in outer
        is_known = use in seen and (inner.name in outer or not named or len(todo) > _MOST_PATHS)
        if not is_known or any(name.startswith(f"{path}/") for name in named):
            seen.add(use)
            todo += [(f"{path}/", one, is_covered, [*outer, inner.name]) for one in _wards_in(program, inner)]
    return cast


def read_stand_ins(program: Program, workflow: Workflow, named: Sequence[str], speed: float) -> StandIn | None:
    """None for a run that is real in every way."""
    if not (math.isfinite(speed) and _SLOWEST <= speed <= _FASTEST):
        raise Refusal(f"the speed must be from {_SLOWEST} to {_FASTEST:,}, not {speed:g}")
    if not named and speed == 1:
        return None
    from wfexec.datasets.drawn import read_samples, uses_in

    for name in named:
        if name != without_indices(name):
            raise Refusal(f"a stand-in takes the place of every copy of a task, so write `{without_indices(name)}`")
        if name != EVERYTHING and not cast_of(program, workflow, [name]).covered:
            require_task(program, workflow.name, name)
    covered = cast_of(program, workflow, named).covered
    samples = read_samples(program, uses_in(program, covered.values()))
    return StandIn(sorted(set(named)), list(covered), speed, samples, has_loads=True)


def _wards_in(program: Program, workflow: Workflow | None) -> list[Ward]:
    return [Ward(program.define(task), workflow) for task in workflow.tasks] if workflow else []

"""The best plan for a goal, with its runners-up and its branches."""

import math
import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from wfexec.planning.goals import Wanted, composed_tasks, wanted_by, wanted_in_words
from wfexec.refusal import Refusal
from wfexec.runtime.devising import Scout
from wfexec.runtime.policy import checked_program, site_named
from wfsl import limits
from wfsl.composing.composer import Composer
from wfsl.composing.recipes import Goal, NoPlan, Recipe, Situation
from wfsl.composing.writing import as_workflow
from wfsl.edit.words import quoted, title_from, unused
from wfsl.model.program import Program
from wfsl.model.terms import Terms
from wfsl.problems import listing
from wfsl.values import Values


@dataclass(frozen=True, slots=True)
class Proposal:
    task: str
    goal: Goal
    best: Recipe | None
    lack: str | None = None  # why there is none
    runners_up: list[Recipe] = field(default_factory=list)
    branches: dict[str, Recipe | str] = field(default_factory=dict)  # or why one has no plan
    down: dict[str, str] = field(default_factory=dict)  # the sites that were tested and found so, with the reason
    values: Values = field(default_factory=dict)  # of the goal's inputs, where they are known

    def to_json(self) -> Values:
        branches = {
            name: {"plan": None, "lack": one} if isinstance(one, str) else {"plan": one.to_json(), "lack": None}
            for name, one in self.branches.items()
        }
        head: Values = {"task": self.task, "plan": self.best.to_json() if self.best else None, "lack": self.lack}
        return head | {
            "runners_up": [one.to_json() for one in self.runners_up],
            "branches": branches,
            "down": self.down,
        }


def plan(
    path: str | os.PathLike[str] | Program,
    inputs: Mapping[str, object] | None = None,
    *,
    task: str | None = None,
    have: Sequence[str] = (),
    want: Sequence[str] = (),
    policy: str | os.PathLike[str] | None = None,
    site: str | None = None,
    on: str | None = None,
    tests_sites: bool = True,
    seconds: float = limits.PLANNING_SECONDS,
    runners_up: int = 3,
) -> list[Proposal]:
    """One for each composed task, or for the goal that `have` and `want` spell. It runs none of the file's code.

    `site` is the run's own, and `on` is where steps that name no site go. A `Program` is taken as it is, unchecked.
    """
    if not (math.isfinite(seconds) and seconds >= 0):
        raise Refusal(f"the time limit is a number of seconds from 0, not {seconds:g}")
    program = path if isinstance(path, Program) else checked_program(path, policy)
    home = site_named(program, site)
    place = site_named(program, on) if on else home
    if have or want:
        if task or inputs:
            raise Refusal("a goal in words has no task and no input values; give one or the other")
        wanted = [wanted_in_words(program, have, want, place)]
    else:
        wanted = wanted_by(program, composed_tasks(program, task), inputs or {}, place)
    planner = _Planner(program, home, seconds, tests_sites)
    return [planner.propose(one, runners_up) for one in wanted]


def as_file(program: Program, proposal: Proposal, path: Path) -> str:
    """It imports the tasks from where they are."""
    assert proposal.best
    steps = (program.tasks[step.task] for step in proposal.best.steps)
    if borrowed := [task.name for task in steps if task.at.statement.path in program.policy_files]:
        raise Refusal(f"a workflow cannot use the policy's {listing(borrowed)}; move that to `{program.path.name}`")
    name = title_from(proposal.task.rpartition(".")[2].removeprefix("the "), "Goal") + "Plan"
    name = unused(name, {*program.workflows, *program.tasks})
    folder = path.resolve().parent
    source = Path(os.path.relpath(program.path, folder) if program.path.drive == folder.drive else program.path)
    lines = [f"# A plan for {proposal.task}, at a cost of {proposal.best.cost:g}."]
    lines += [f"# Run it with the policy {program.policy_files[0].name!r}."] if program.policy_files else []
    lines += [f"import {quoted(source.as_posix())}", ""]
    return "\n".join([*lines, *as_workflow(program, name, proposal.goal, proposal.best, proposal.values), ""])


class _Planner:
    def __init__(self, program: Program, home: str, seconds: float, tests_sites: bool) -> None:
        self._composer, self._seconds = Composer(program, home), seconds
        self._scout = Scout(program, home) if tests_sites else None
        self._lapsed, self._down = Terms(program, home).lapsed(time.time(), 0), dict[str, str]()

    def propose(self, wanted: Wanted, most: int) -> Proposal:
        best = self._cheapest(wanted.goal, ())
        if isinstance(best, str):
            return Proposal(wanted.title, wanted.goal, None, best, down=dict(self._down))
        branches = {name: self._cheapest(wanted.goal, without) for name, without in wanted.branches.items()}
        others = self._composer.runners_up(wanted.goal, self._situation(()), best, self._seconds) if most > 0 else []
        found = Proposal(wanted.title, wanted.goal, best, None, others[:most], branches)
        return replace(found, down=dict(self._down), values=wanted.values)

    def _cheapest(self, goal: Goal, without: tuple[str, ...]) -> Recipe | str:
        while True:
            try:
                recipe = self._composer.compose(goal, self._situation(without), self._seconds)
            except NoPlan as lack:
                return str(lack)
            if not (self._scout and (more := self._scout.down_among(step.site for step in recipe.steps))):
                return recipe
            self._down |= more

    def _situation(self, without: tuple[str, ...]) -> Situation:
        return Situation(without, tuple(self._down), self._lapsed)

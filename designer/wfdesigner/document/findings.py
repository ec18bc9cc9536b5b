"""A draft's problems, and the tasks that they lie in."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from wfsl import Problem, Program
from wfsl.check.program import check_program
from wfsl.edit.sites import site_mentions
from wfsl.model.program import constant

# The checker's own advice is about what to write.
_FIXES = {
    "unreachable-task": "draw an arrow to it",
    "no-end": "draw arrows that lead from Start to End",
    "missing-input": "say where it comes from, under the task's Inputs",
    "missing-output": "give it a value in the inspector",
}


@dataclass(frozen=True, slots=True)
class Findings:
    program: Program | None = None  # the one that was checked; the text may have moved on since
    problems: tuple[Problem, ...] = ()
    blame: dict[str, dict[str, list[Problem]]] = field(default_factory=dict)  # by workflow and task

    @property
    def has_errors(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)


def findings_of(program: Program, policy_sites: Collection[str] = ()) -> Findings:
    excused = [program.locate(one.at) for one in site_mentions(program) if one.name in policy_sites]
    found = (one for one in check_program(program) if not (one.code == "unknown-site" and one.location in excused))
    problems = (*map(_for_the_canvas, found), *_unfinished_branches(program))
    spans: dict[Path, list[tuple[int, int, str, str]]] = defaultdict(list)
    for workflow in program.workflows.values() if problems else ():
        for task in workflow.tasks:
            statement = task.at.statement
            start = program.trees[statement.path].offsets[statement]
            spans[statement.path].append((start, start + len(statement.text), workflow.name, task.name))
    blame: dict[str, dict[str, list[Problem]]] = {}
    for problem in problems:
        at, tasks = problem.location, spans[problem.location.path]
        if after := bisect_right(tasks, at.start, key=lambda span: span[0]):
            _, end, workflow_name, task_name = tasks[after - 1]
            if at.start < end:
                blame.setdefault(workflow_name, {}).setdefault(task_name, []).append(problem)
    lacking = {(p.location.path, p.location.start): p for p in problems if p.code == "missing-input"}
    for workflow in program.workflows.values() if lacking else ():
        for target in (target for rule in workflow.rules for target in rule.targets):
            path = target.at.statement.path
            if lack := lacking.get((path, program.trees[path].span(target.at)[0])):
                blame.setdefault(workflow.name, {}).setdefault(target.name, []).append(lack)
    return Findings(program, problems, blame)


def _for_the_canvas(problem: Problem) -> Problem:
    return replace(problem, fix=_FIXES[problem.code]) if problem.fix and problem.code in _FIXES else problem


def _unfinished_branches(program: Program) -> Iterator[Problem]:
    """A branch that is drawn starts as `if false`, which is valid and is rarely meant to stay."""
    for rule in (rule for workflow in program.workflows.values() for rule in workflow.rules if rule.choice):
        for test in (branch.condition for branch in rule.branches):
            if test and constant(test) is False:
                yield Problem(
                    "warning", "never-taken", "this branch is never taken", program.locate(test.at), "say when"
                )


def wording_of(problem: Problem) -> str:
    return f"{problem.message}; {problem.fix}" if problem.fix else problem.message

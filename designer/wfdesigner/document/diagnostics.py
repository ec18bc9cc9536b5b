"""Checks a program, and finds the task in which each problem lies."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from wfsl import Problem, Program
from wfsl.check.program import check_program
from wfsl.edit.sites import site_mentions
from wfsl.model.program import constant

# The checker's advice says what to write. These say what to do on the canvas instead.
_FIXES = {
    "unreachable-task": "draw an arrow to it",
    "no-end": "draw arrows that lead from Start to End",
    "missing-input": "say where it comes from, under the task's Inputs",
    "missing-output": "give it a value in the inspector",
}


@dataclass(frozen=True, slots=True)
class Diagnostics:
    program: Program | None = None  # the one that was checked; the text may have moved on since
    problems: tuple[Problem, ...] = ()
    by_task: dict[str, dict[str, list[Problem]]] = field(default_factory=dict)  # by workflow and task

    @property
    def has_errors(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)


def diagnose(program: Program, policy_sites: Collection[str] = ()) -> Diagnostics:
    """Checks a program. It may name the `policy_sites` without declaring them."""
    excused = [program.locate(one.at) for one in site_mentions(program) if one.name in policy_sites]
    found = (one for one in check_program(program) if not (one.code == "unknown-site" and one.location in excused))
    problems = (*map(_with_canvas_advice, found), *_unfinished_branches(program))
    by_task: dict[str, dict[str, list[Problem]]] = {}
    if problems:
        for workflow, task, problem in (*_inside_tasks(program, problems), *_missing_inputs(program, problems)):
            by_task.setdefault(workflow, {}).setdefault(task, []).append(problem)
    return Diagnostics(program, problems, by_task)


def _inside_tasks(program: Program, problems: tuple[Problem, ...]) -> Iterator[tuple[str, str, Problem]]:
    """Yields each problem that lies in a task's text, after the names of the workflow and the task."""
    spans: dict[Path, list[tuple[int, int, str, str]]] = defaultdict(list)
    for workflow in program.workflows.values():
        for task in workflow.tasks:
            statement = task.at.statement
            start = program.trees[statement.path].offsets[statement]
            spans[statement.path].append((start, start + len(statement.text), workflow.name, task.name))
    for problem in problems:
        at = problem.location
        if after := bisect_right(spans[at.path], at.start, key=lambda span: span[0]):
            _, end, workflow_name, task_name = spans[at.path][after - 1]
            if at.start < end:
                yield workflow_name, task_name, problem


def _missing_inputs(program: Program, problems: tuple[Problem, ...]) -> Iterator[tuple[str, str, Problem]]:
    """Yields each missing input, which is reported at a rule, after the names of the workflow and the rule's target."""
    missing = {(one.location.path, one.location.start): one for one in problems if one.code == "missing-input"}
    if not missing:
        return
    for workflow in program.workflows.values():
        for target in (target for rule in workflow.rules for target in rule.targets):
            path = target.at.statement.path
            if problem := missing.get((path, program.trees[path].span(target.at)[0])):
                yield workflow.name, target.name, problem


def _with_canvas_advice(problem: Problem) -> Problem:
    return replace(problem, fix=_FIXES[problem.code]) if problem.fix and problem.code in _FIXES else problem


def _unfinished_branches(program: Program) -> Iterator[Problem]:
    """Warns of `if false`, `if true` and `chance 0%`, which is how new branches start and is rarely meant to stay."""
    for rule in (rule for workflow in program.workflows.values() for rule in workflow.rules if rule.choice):
        for share in (branch.chance for branch in rule.branches):
            if share and constant(share) == 0:
                place = program.locate(share.at)
                yield Problem("warning", "never-taken", "this branch is never taken", place, "give it a share")
        for test in (branch.condition for branch in rule.branches):
            if test and constant(test) is False:
                yield Problem(
                    "warning", "never-taken", "this branch is never taken", program.locate(test.at), "say when"
                )
            elif test and constant(test) is True and rule.choice == "one" and test is not rule.branches[-1].condition:
                message = "this branch is always taken, so those after it never are"
                yield Problem("warning", "always-taken", message, program.locate(test.at), "say when")


def format_problem(problem: Problem) -> str:
    return f"{problem.message}; {problem.fix}" if problem.fix else problem.message

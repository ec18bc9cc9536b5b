"""Decides whether a file's workflows are sound, and if not, says what goes wrong and how."""

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from wfexec.errors import Refusal
from wfexec.kernel.compiled import CompiledRule, CompiledTask
from wfexec.kernel.features.stuck_messages import COULD_STILL_BRING
from wfexec.soundness.abstraction import Abstraction
from wfexec.soundness.counterexamples import CounterexampleStep, replay
from wfexec.soundness.exploration import FINISHED, Exploration, SearchNode, Violation
from wfexec.soundness.moves import END, Move
from wfexec.task_paths import workflow_at
from wfsl import limits
from wfsl.api import load
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.problems import Problem, listing
from wfsl.syntax.tree import Syntax
from wfsl.values import Values

_MOST_OF_A_KIND = 5
_LINE = re.compile(r"\bline (\d+)")
_ADVICE_BY_WAIT = {
    COULD_STILL_BRING: None,  # the message itself says what to write
    "waits for the signal": "send the signal on every path, or give the wait a `timeout` and a rule for its failure",
    " free)": "release what is kept before asking for more, or raise the capacity",
}
_ADVICE = {
    "deadlock": "after a choice, join with `or` or `some of`; and write conditions that exclude each other as `one of`",
    "leftover": "join with `or` or `some of` where some branches bring no token, or clear the gate with `cancels`",
    "endless-loop": "give the loop a branch that leaves it",
    "missing-output": "give the output a value at every `end` and `stop`, or give it a default",
    "not-enough": "add a rule for the task's failure, or let the rule wait for its `enough`",
    "unbounded": "make the loop wait for the tasks that it starts",
}


@dataclass(frozen=True, slots=True)
class Flaw:
    problem: Problem
    workflow: str  # at whose start the trace begins
    trace: list[CounterexampleStep] = field(default_factory=list)

    def to_json(self) -> Values:
        return self.problem.to_json() | {"workflow": self.workflow, "trace": [step.text for step in self.trace]}


@dataclass(frozen=True, slots=True)
class Soundness:
    is_sound: bool | None  # None if that is undecided
    flaws: list[Flaw]  # with the reasons for that, whose code is `undecided`
    states: int


def check_soundness(
    path: str | os.PathLike[str] | Program,
    *,
    seconds: float = limits.SOUNDNESS_SECONDS,
    is_wanted: Callable[[], bool] = lambda: True,
) -> Soundness:
    """Checks the file's own workflows, and those that they use. A `Program` must have no errors."""
    if not seconds >= 0:
        raise Refusal(f"the time limit is a number of seconds from 0, not {seconds:g}")
    program = path if isinstance(path, Program) else load(path)
    deadline = time.monotonic() + seconds

    def is_over(states: int) -> bool:
        return states > limits.SOUNDNESS_STATES or time.monotonic() > deadline or not is_wanted()

    analyses = _analyse_workflows(program, is_over)
    flaws = [flaw for analysis in analyses.values() for flaw in analysis.flaws()] + list(_endless_recursions(analyses))
    flaws = list({flaw.problem: flaw for flaw in reversed(flaws)}.values())[::-1]
    is_flawed = any(flaw.problem.code != "undecided" for flaw in flaws)
    states = sum(len(analysis.exploration.nodes) for analysis in analyses.values())
    is_undecided = bool(flaws) and not is_flawed
    return Soundness(None if is_undecided else not is_flawed, flaws, states)


class WorkflowAnalysis:
    """The search of one workflow's states, and the flaws that it shows."""

    def __init__(
        self, program: Program, workflow: Workflow, is_over: Callable[[int], bool], reduces: bool = True
    ) -> None:
        self._program = program
        self.workflow = workflow
        self.abstraction = Abstraction(program, workflow)
        self.exploration = Exploration(self.abstraction, is_over, reduces)
        self.is_complete = self.exploration.run()

    def flaws(self) -> Iterator[Flaw]:
        if doubts := self.abstraction.doubts:  # any flaw that was found may be due to an assumption
            yield self.flaw("undecided", f"`{self.workflow.name}` is undecided: {doubts[0]}", self.workflow.at)
            return
        shortest: dict[tuple[str, object], Violation] = {}
        for violation in sorted(self.exploration.violations, key=lambda found: found.node.length):
            shortest.setdefault((violation.kind, self._place_of(violation)), violation)
        for kind in ("deadlock", "leftover", "unbounded", "missing-output", "not-enough"):
            yield from map(
                self._flaw_for, [found for found in shortest.values() if found.kind == kind][:_MOST_OF_A_KIND]
            )
        if not self.is_complete:
            cause = (
                "its rules enable one another without end"
                if self.exploration.is_livelocked
                else "it has too many states"
            )
            states = f"the search stopped after {len(self.exploration.nodes):,}"
            yield self.flaw(
                "undecided", f"`{self.workflow.name}` is undecided: {cause}, and {states}", self.workflow.at
            )
            return
        yield from self._endless_loop()
        if not any(violation.kind == "unbounded" for violation in shortest.values()):
            yield from self._dead_tasks()

    def flaw(self, code: str, message: str, at: Syntax, node: SearchNode | None = None) -> Flaw:
        advice = next((words for sign, words in _ADVICE_BY_WAIT.items() if sign in message), _ADVICE.get(code))
        problem = Problem("warning", code, message, self._program.locate(at), advice)
        return Flaw(problem, self.workflow.name, replay(self.abstraction, node.moves_from_start) if node else [])

    def _flaw_for(self, violation: Violation) -> Flaw:
        match place := violation.detail:
            case CompiledTask():
                message = f"activations of `{place.name}` can pile up without bound"
            case CompiledRule():
                message = "the delays of this rule can pile up without bound"
            case (join, slot):
                message = f"tokens of `{join.texts[slot]}` can pile up in this gate without bound"
            case _:
                message = (
                    f'the signal "{place}" can pile up without bound' if violation.kind == "unbounded" else str(place)
                )
        return self.flaw(violation.kind, message, self._place_of(violation), violation.node)

    def _place_of(self, violation: Violation) -> Syntax:
        match place := violation.detail:
            case CompiledTask():
                return place.policy_target.definition.layers[0].at
            case CompiledRule():
                return place.source.at
            case (join, _):
                at: Syntax = join.rule.source.at
                return at
        if violation.kind == "not-enough":  # its path is that of the `for each` itself
            outer, _, name = (violation.task or "").rpartition("/")
            around = workflow_at(self._program, self.workflow.name, outer)
            if around and (task := around.task(name)):
                return task.at
        workflow = workflow_at(self._program, self.workflow.name, violation.task or "") or self.workflow
        lines = {int(line) for line in _LINE.findall(str(place))[:1]}
        rules = (rule.at for rule in workflow.rules if self._program.locate(rule.at).line in lines)
        waiting = (task.at for task in workflow.tasks if f"{task.name}` waits for" in str(place))
        return next(rules, None) or next(waiting, workflow.at)

    def _endless_loop(self) -> Iterator[Flaw]:
        trapped = self.exploration.trapped()
        if loop := _loop_among([node for node in trapped if node.parent]):
            node, way = loop
            tasks = list({move.agent: None for move in way if isinstance(move.agent, CompiledTask)})
            through = f" through {listing(task.name for task in tasks)}" if tasks else ""
            at = tasks[0].policy_target.definition.layers[0].at if tasks else self.workflow.at
            message = f"`{self.workflow.name}` can get into a loop{through} from which it can never finish"
            yield self.flaw("endless-loop", message, at, SearchNode(node, way))

    def _dead_tasks(self) -> Iterator[Flaw]:
        started = set()
        for outer, _, name in (path.rpartition("/") for path in self.exploration.started):
            started.add((getattr(workflow_at(self._program, self.workflow.name, outer), "name", ""), name))
        for flow in self.abstraction.flows:
            is_entered = flow is self.abstraction.flows[0] or any(name == flow.name for name, _ in started)
            for task in self._program.workflows[flow.name].tasks:
                if is_entered and (flow.name, task.name) not in started:
                    yield self.flaw("dead-task", f"`{task.name}` can never run", task.at)


def _analyse_workflows(program: Program, is_over: Callable[[int], bool]) -> dict[str, WorkflowAnalysis]:
    own = [flow for flow in program.workflows.values() if flow.at.statement.path == program.path]
    used = {inner.name for flow in own for inner in program.workflows_used_by(flow)[1:]}
    todo = [flow for flow in own if flow is program.main or flow.name not in used]
    analyses = dict[str, WorkflowAnalysis]()
    for workflow in todo:
        if workflow.name not in analyses:
            analyses[workflow.name] = analysis = WorkflowAnalysis(program, workflow, is_over)
            todo += analysis.abstraction.explored_separately.values()
    return analyses


def _endless_recursions(analyses: dict[str, WorkflowAnalysis]) -> Iterator[Flaw]:
    """Yields a flaw for each workflow that can never finish because of recursion.

    A workflow can finish if it has a path on which all the workflows that it uses can. A `for each` may have no copies.
    """
    doubtful = {name: analysis for name, analysis in analyses.items() if analysis.is_complete and _ends_of(analysis)}

    def can_finish(analysis: WorkflowAnalysis) -> bool:
        def is_open(move: Move) -> bool:
            task = move.agent if isinstance(move.agent, CompiledTask) and move.kind == END else None
            inner = (
                analysis.abstraction.explored_separately.get(task)
                if task and not task.policy_target.definition.each
                else None
            )
            return inner is None or inner.name not in doubtful

        return analysis.exploration.root not in analysis.exploration.unable_to_reach(_ends_of(analysis), is_open)

    while able := [name for name, analysis in doubtful.items() if can_finish(analysis)]:
        doubtful = {name: analysis for name, analysis in doubtful.items() if name not in able}
    for name, analysis in doubtful.items():
        message = f"every path through `{name}` leads into a workflow that uses itself without end"
        yield analysis.flaw("endless-loop", message, analysis.workflow.at)


def _ends_of(analysis: WorkflowAnalysis) -> list[SearchNode]:
    return [node for node in analysis.exploration.nodes if node.outcome == FINISHED]


def _loop_among(trapped: list[SearchNode]) -> tuple[SearchNode, tuple[Move, ...]] | None:
    """Follows the trapped states from the nearest, and returns the first that recurs, with the moves of its loop."""
    if not trapped:
        return None
    path = [min(trapped, key=lambda node: node.length)]
    ways = list[tuple[Move, ...]]()
    while path[-1] not in path[:-1]:
        node, way = path[-1].edges[-1]
        path.append(node)
        ways.append(way)
    return path[-1], tuple(move for way in ways[path.index(path[-1]) :] for move in way)

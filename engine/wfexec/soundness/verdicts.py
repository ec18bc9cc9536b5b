"""Whether a file's workflows are sound, and if not, what goes wrong and how."""

import os
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from wfexec.kernel.compiled import CompiledRule, CompiledTask
from wfexec.refusal import Refusal
from wfexec.soundness.abstraction import Abstraction
from wfexec.soundness.exploring import FINISHED, Exploration, Mishap, Node
from wfexec.soundness.moves import END, Move
from wfexec.soundness.traces import TraceStep, replay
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
    "waits for the signal": "send it on every way, or give the wait a `timeout` and a rule for its failure",
    " free)": "release what is kept before asking for more, or raise the capacity",
}
_ADVICE = {
    "deadlock": "after a choice, join with `or` or `some of`; and write conditions that exclude each other as `one of`",
    "leftover": "join with `or` or `some of` where not every way brings a token, or clear the gate with `cancels`",
    "endless-loop": "give the loop a branch that leaves it",
    "unbounded": "let the loop wait for what it starts",
}


@dataclass(frozen=True, slots=True)
class Flaw:
    problem: Problem
    workflow: str  # at whose start the trace begins
    trace: list[TraceStep] = field(default_factory=list)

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
    """Of the file's own workflows, and of those that they use. A `Program` must have no errors."""
    if not seconds >= 0:
        raise Refusal(f"the time limit is a number of seconds from 0, not {seconds:g}")
    program, deadline = path if isinstance(path, Program) else load(path), time.monotonic() + seconds

    def is_over(states: int) -> bool:
        return states > limits.SOUNDNESS_STATES or time.monotonic() > deadline or not is_wanted()

    inquests = _inquests(program, is_over)
    flaws = [flaw for inquest in inquests.values() for flaw in inquest.flaws()] + list(_endless_recursions(inquests))
    flaws = list({flaw.problem: flaw for flaw in reversed(flaws)}.values())[::-1]
    is_flawed = any(flaw.problem.code != "undecided" for flaw in flaws)
    states = sum(len(inquest.exploration.nodes) for inquest in inquests.values())
    return Soundness(False if is_flawed else None if flaws else True, flaws, states)


class Inquest:
    """Into one workflow."""

    def __init__(
        self, program: Program, workflow: Workflow, is_over: Callable[[int], bool], reduces: bool = True
    ) -> None:
        self._program, self.workflow = program, workflow
        self.abstraction = Abstraction(program, workflow)
        self.exploration = Exploration(self.abstraction, is_over, reduces)
        self.is_complete = self.exploration.run()

    def flaws(self) -> Iterator[Flaw]:
        if doubts := self.abstraction.doubts:  # what it has found may come of what it had to assume
            yield self.flaw("undecided", f"`{self.workflow.name}` is undecided: {doubts[0]}", self.workflow.at)
            return
        shortest: dict[tuple[str, object], Mishap] = {}
        for mishap in sorted(self.exploration.mishaps, key=lambda one: one.node.length):
            shortest.setdefault((mishap.kind, self._place_of(mishap)), mishap)
        for kind in ("deadlock", "leftover", "unbounded"):
            yield from map(self._told, [one for one in shortest.values() if one.kind == kind][:_MOST_OF_A_KIND])
        if not self.is_complete:
            cause = (
                "its rules enable one another without end" if self.exploration.is_restless else "it has too many states"
            )
            states = f"the search stopped after {len(self.exploration.nodes):,}"
            yield self.flaw(
                "undecided", f"`{self.workflow.name}` is undecided: {cause}, and {states}", self.workflow.at
            )
            return
        yield from self._endless_loop()
        if not any(mishap.kind == "unbounded" for mishap in shortest.values()):
            yield from self._dead_tasks()

    def flaw(self, code: str, message: str, at: Syntax, node: Node | None = None) -> Flaw:
        advice = next((words for sign, words in _ADVICE_BY_WAIT.items() if sign in message), _ADVICE.get(code))
        problem = Problem("warning", code, message, self._program.locate(at), advice)
        return Flaw(problem, self.workflow.name, replay(self.abstraction, node.trace) if node else [])

    def _told(self, mishap: Mishap) -> Flaw:
        match place := mishap.detail:
            case CompiledTask():
                message = f"activations of `{place.name}` can pile up without bound"
            case CompiledRule():
                message = "the delays of this rule can pile up without bound"
            case (join, slot):
                message = f"tokens of `{join.texts[slot]}` can pile up in this gate without bound"
            case _:
                message = (
                    f'the signal "{place}" can pile up without bound' if mishap.kind == "unbounded" else str(place)
                )
        return self.flaw(mishap.kind, message, self._place_of(mishap), mishap.node)

    def _place_of(self, mishap: Mishap) -> Syntax:
        match place := mishap.detail:
            case CompiledTask():
                return place.ward.definition.layers[0].at
            case CompiledRule():
                return place.source.at
            case (join, _):
                at: Syntax = join.rule.source.at
                return at
        workflow = workflow_at(self._program, self.workflow.name, mishap.task or "") or self.workflow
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
            at = tasks[0].ward.definition.layers[0].at if tasks else self.workflow.at
            message = f"`{self.workflow.name}` can get into a loop{through} from which it can never finish"
            yield self.flaw("endless-loop", message, at, Node(node, way))

    def _dead_tasks(self) -> Iterator[Flaw]:
        started = set()
        for outer, _, name in (path.rpartition("/") for path in self.exploration.started):
            started.add((getattr(workflow_at(self._program, self.workflow.name, outer), "name", ""), name))
        for flow in self.abstraction.flows:
            is_entered = flow is self.abstraction.flows[0] or any(name == flow.name for name, _ in started)
            for task in self._program.workflows[flow.name].tasks if is_entered else ():
                if (flow.name, task.name) not in started:
                    yield self.flaw("dead-task", f"`{task.name}` can never run", task.at)


def _inquests(program: Program, is_over: Callable[[int], bool]) -> dict[str, Inquest]:
    own = [flow for flow in program.workflows.values() if flow.at.statement.path == program.path]
    used = {inner.name for flow in own for inner in program.workflows_used_by(flow)[1:]}
    todo, inquests = [flow for flow in own if flow is program.main or flow.name not in used], dict[str, Inquest]()
    for workflow in todo:
        if workflow.name not in inquests:
            inquests[workflow.name] = inquest = Inquest(program, workflow, is_over)
            todo += inquest.abstraction.apart.values()
    return inquests


def _endless_recursions(inquests: dict[str, Inquest]) -> Iterator[Flaw]:
    """A workflow can finish if it has a way on which all those that it uses can. A `for each` may have no copies."""
    doubtful = {name: one for name, one in inquests.items() if one.is_complete and _ends_of(one)}

    def can_finish(inquest: Inquest) -> bool:
        def is_open(move: Move) -> bool:
            task = move.agent if isinstance(move.agent, CompiledTask) and move.kind == END else None
            inner = inquest.abstraction.apart.get(task) if task and not task.ward.definition.each else None
            return inner is None or inner.name not in doubtful

        return inquest.exploration.root not in inquest.exploration.unable_to_reach(_ends_of(inquest), is_open)

    while able := [name for name, inquest in doubtful.items() if can_finish(inquest)]:
        doubtful = {name: inquest for name, inquest in doubtful.items() if name not in able}
    for name, inquest in doubtful.items():
        message = f"every way through `{name}` leads into a workflow that uses itself without end"
        yield inquest.flaw("endless-loop", message, inquest.workflow.at)


def _ends_of(inquest: Inquest) -> list[Node]:
    return [node for node in inquest.exploration.nodes if node.outcome == FINISHED]


def _loop_among(trapped: list[Node]) -> tuple[Node, tuple[Move, ...]] | None:
    """From the nearest of them onwards, the first state that comes again, and the moves of that round."""
    if not trapped:
        return None
    path, ways = [min(trapped, key=lambda node: node.length)], list[tuple[Move, ...]]()
    while path[-1] not in path[:-1]:
        node, way = path[-1].edges[-1]
        path.append(node)
        ways.append(way)
    return path[-1], tuple(move for way in ways[path.index(path[-1]) :] for move in way)

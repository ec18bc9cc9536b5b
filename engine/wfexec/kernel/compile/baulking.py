"""Finds the decisions by which a simulated case may baulk, and the tasks that would serve it after all.

A decision is one of baulking if it depends on the state of a resource, and makes it less sure than its alternatives do
that the case comes to that resource. Whether the case is then served, there or elsewhere, shows only as it goes on.
"""

from collections.abc import Collection, Iterable
from enum import IntEnum

from wfexec.kernel.compile.queue_readings import QueueReadings
from wfexec.kernel.compiled import PASSED_OVER, Baulking, CompiledProgram, CompiledWorkflow
from wfsl.graphs import breadth_first
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.rules import Branch, InState, Rule, leaves


class _Prospect(IntEnum):
    """Whether a way leads to some tasks."""

    NEVER = 0
    PERHAPS = 1
    SURELY = 2


def find_baulking(compiled: CompiledProgram) -> None:
    """Sets `baulking` in the rules and the tasks of a program."""
    program = compiled.policy.program
    if not program.names_given_to("queue", "busy", "free"):
        return
    readings = QueueReadings(program)
    for name, flow in compiled.flows.items():
        finder = _BaulkingFinder(program, program.workflows[name], flow, readings)
        for rule in flow.rules:
            rule.baulking = finder.of_rule(rule.source) or None
        for task in flow.tasks.values():
            task.baulking = finder.of_failure(task.name)


class _BaulkingFinder:
    """Looks at the ways through one workflow."""

    def __init__(self, program: Program, workflow: Workflow, flow: CompiledWorkflow, readings: QueueReadings) -> None:
        self._workflow = workflow
        self._flow = flow
        self._readings = readings
        self._definitions = program.definitions_in(workflow)
        self._claimed = {name: _resources_claimed_in(program, workflow, name) for name in flow.tasks}
        self._rules_after: dict[str, list[Rule]] = {name: [] for name in flow.tasks}  # after any state
        self._rules_after_success: dict[str, list[Rule]] = {name: [] for name in flow.tasks}
        for rule in (rule for rule in workflow.rules if rule.verb == "enables"):
            for leaf in (leaf for leaf in leaves(rule.trigger) if isinstance(leaf, InState)):
                self._rules_after[leaf.task.name].append(rule)
                if self._definitions[leaf.task.name].means_success(leaf):
                    self._rules_after_success[leaf.task.name].append(rule)

    def of_rule(self, rule: Rule) -> dict[int, Baulking]:
        """Returns the branches by which a case baulks."""
        found = {}
        triggering = {leaf.task.name for leaf in leaves(rule.trigger) if isinstance(leaf, InState)}
        for index, branch in enumerate(rule.branches):
            if not (read := self._readings.of_branch(rule, index, self._workflow)):
                continue
            own = _tasks_of(branch) if rule.verb == "enables" else []
            others = self._alternatives_to(branch, rule)
            if baulking := self._baulking(own, others, read, triggering):
                found[index] = baulking
            elif not (rule.choice or others) and (baulking := self._baulking([], [own], read, triggering)):
                found[PASSED_OVER] = baulking
        return found

    def of_failure(self, name: str) -> Baulking | None:
        """Returns how a case baulks by failing a task, if that is a look at a queue."""
        layers = self._definitions[name].layers
        tests = [check.value for layer in layers for check in layer.checks]
        chances = [part.value for layer in layers for part in layer.stand_ins if part.kind == "fails"]
        read = {one for test in (*tests, *chances) for one in self._readings.of(test, self._workflow, name)}
        if not read or self._claimed[name]:
            return None
        onward = [_tasks_of(branch) for rule in self._rules_after_success[name] for branch in rule.branches]
        return self._baulking([], onward, read, {name})

    def _alternatives_to(self, branch: Branch, rule: Rule) -> list[list[str]]:
        """Returns the tasks that each other way begins with. Rules with one trigger and conditions form a choice."""
        if rule.verb == "cancels":
            return [_tasks_of(branch)]
        if rule.choice:
            return [_tasks_of(other) for other in rule.branches if other is not branch]
        cuts_short = any(target.name in ("stop", "fail") for target in branch.targets)
        triggers = set(leaves(rule.trigger))
        return [
            _tasks_of(other)
            for sibling in self._workflow.rules
            if sibling is not rule and sibling.verb == "enables" and not triggers.isdisjoint(leaves(sibling.trigger))
            for other in sibling.branches
            if cuts_short or self._readings.of(other.condition or other.chance, self._workflow)
        ]

    def _baulking(
        self, own: list[str], others: list[list[str]], read: set[str], triggering: set[str]
    ) -> Baulking | None:
        """Returns how a case baulks by taking its own way and not the others, if it does.

        The tasks that it avoids can still serve it. So can all others, unless they come after those, like a check-out.
        """
        avoided = self._at_stake(self._reached_from([name for way in others for name in way]), read, triggering)
        if not avoided or self._prospect(own, avoided) >= max(self._prospect(way, avoided) for way in others):
            return None
        passed_by_the_served = self._reached_from(avoided) - avoided
        tasks = self._flow.tasks
        return Baulking(
            avoided=frozenset(tasks[name] for name in avoided),
            served_by=frozenset(task for name, task in tasks.items() if name not in passed_by_the_served),
        )

    def _at_stake(self, ahead: set[str], read: set[str], triggering: set[str]) -> set[str]:
        """Returns the tasks that a decision is about, given those that lie ahead on its other ways."""
        claiming = {name for name, claimed in self._claimed.items() if claimed & read}
        if claiming & ahead:
            return claiming
        # A case may judge by a queue that it will not join. One that has been through it is only being routed.
        if triggering & self._reached_from(claiming):
            return set()
        return {name for name in ahead if self._claimed[name]}

    def _reached_from(self, names: Iterable[str]) -> set[str]:
        """Returns these tasks, and all that can follow them if all goes well."""
        return set(breadth_first(names, lambda name: _tasks_of_rules(self._rules_after_success[name])))

    def _prospect(self, way: list[str], goals: Collection[str]) -> _Prospect:
        sure = set(goals)
        while more := [name for name in self._flow.tasks if name not in sure and self._leads_surely(name, sure)]:
            sure.update(more)
        if not sure.isdisjoint(way):
            return _Prospect.SURELY
        possible = breadth_first(way, lambda name: _tasks_of_rules(self._rules_after[name]))
        return _Prospect.NEVER if sure.isdisjoint(possible) else _Prospect.PERHAPS

    def _leads_surely(self, name: str, goals: set[str]) -> bool:
        return any(
            all(not goals.isdisjoint(_tasks_of(branch)) for branch in rule.branches)
            for rule in self._rules_after_success[name]
            if rule.choice or not rule.branches[0].condition
        )


def _tasks_of(branch: Branch) -> list[str]:
    return [target.name for target in branch.targets if not target.is_ending]


def _tasks_of_rules(rules: Iterable[Rule]) -> list[str]:
    return [name for rule in rules for branch in rule.branches for name in _tasks_of(branch)]


def _resources_claimed_in(program: Program, workflow: Workflow, name: str) -> set[str]:
    """Returns the resources that a task asks for, or that any task inside it does."""
    outer = program.definitions_in(workflow)[name]
    inner = program.workflows_used_by(outer.workflow) if outer.workflow else []
    definitions = [outer, *(program.define(task) for flow in inner for task in flow.tasks)]
    claims = (claim for definition in definitions for claim in definition.claims)
    return {claim.resource for claim in claims if claim.verb != "releases"}

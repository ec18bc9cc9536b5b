"""Finds the groups of tasks and rules that BPMN says with one symbol."""

from collections import defaultdict

from wfsl.model.declarations import Workflow
from wfsl.model.expressions import Call, Chain, Expression, Field, Name, names_in
from wfsl.model.program import Definition, Program, constant
from wfsl.model.rules import Branch, InState, Rule, Signal, Start, leaves


class Idioms:
    """A wait that begins with another task, which cancels it, is a boundary event of that task.

    Waits that begin together and cancel each other follow an event-based gateway. A person's answer that only steers
    one choice is that gateway.
    """

    def __init__(self, program: Program, workflow: Workflow) -> None:
        self.tasks = {task.name: program.define(task) for task in workflow.tasks}
        self.hosts: dict[str, str] = {}
        self.races: dict[str, tuple[str, ...]] = {}
        self.repeats: dict[str, Rule] = {}  # what starts a boundary event again
        self._cancels: dict[str, set[str]] = defaultdict(set)
        self._enablers: dict[str, set[tuple[int, int]]] = defaultdict(set)
        self._readers: dict[str, list[Rule]] = defaultdict(list)
        self._cancellers: dict[str, set[str]] = defaultdict(set)  # "" stands for what is no single task
        for number, rule in enumerate(workflow.rules):
            self._note(number, rule)
        waits = {name for name, task in self.tasks.items() if is_wait(task) and not task.each}
        for name in sorted(self.tasks, key=lambda name: (name in waits, self._is_bare(name))):
            if name not in self.hosts and name not in self.races:
                self._claim(name, waits)
        self.repeats = {name: rule for name, rule in self.repeats.items() if name in self.hosts}

    def interrupts(self, watcher: str) -> bool:
        return self.hosts[watcher] in self._cancels[watcher]

    def explains(self, rule: Rule, cancelled: str) -> bool:
        """Whether the symbol already implies this cancellation."""
        if not (is_plain(rule) and isinstance(rule.trigger, InState)):
            return False
        name = rule.trigger.task.name
        ended = {name, *self.races.get(name, ())}
        ended |= {self.hosts[name]} if name in self.hosts and self.interrupts(name) else set()
        return self.hosts.get(cancelled) in ended or cancelled in ended - {name}

    def is_question(self, name: str) -> bool:
        task, rules = self.tasks[name], self._readers[name]
        if operation_of(task) != "human" or len(rules) != 1 or self._cancellers[name] or len(task.layers) > 1:
            return False
        own, (rule,) = task.layers[0], rules
        if own.claims or own.each or own.settings or any(part.kind != "gives" for part in own.stand_ins):
            return False
        reads_it = all(one.is_else or (one.condition and names_in(one.condition) == {name}) for one in rule.branches)
        return bool(rule.choice) and finisher_of(rule) == name and reads_it

    def _note(self, number: int, rule: Rule) -> None:
        for leaf in leaves(rule.trigger):
            if isinstance(leaf, InState):
                self._readers[leaf.task.name].append(rule)
        name, targets = finisher_of(rule), [target.name for target in rule.targets]
        if rule.verb == "cancels":
            canceller = rule.trigger.task.name if isinstance(rule.trigger, InState) and is_plain(rule) else ""
            self._cancels[name].update(targets if is_plain(rule) else ())
            for cancelled in targets:
                self._cancellers[cancelled].add(canceller)
        elif targets == [name] and not rule.choice and rounds_allowed(rule) != 0:
            self.repeats[name] = rule
        else:
            for index, branch in enumerate(rule.branches):
                for target in branch.targets:
                    self._enablers[target.name].add((number, index))

    def _is_bare(self, name: str) -> bool:
        """Whether it needs no boundary events of its own, which an event cannot have."""
        named = [leaf for rule in self._readers[name] for leaf in leaves(rule.trigger) if isinstance(leaf, InState)]
        is_watched = any(leaf.task.name == name and leaf.state for leaf in named)
        beside = {other for other in self._cancellers[name] if self._enablers[other] == self._enablers[name]}
        return not (self.tasks[name].setting("timeout") or is_watched or self._cancellers[name] - beside)

    def _claim(self, name: str, waits: set[str]) -> None:
        free = (self._cancels[name] & waits) - self.hosts.keys() - self.races.keys() - set(self.hosts.values()) - {name}
        beside = {other for other in free if self._enablers[other] == self._enablers[name] != set()}
        beside = {other for other in beside if self._is_bare(other)}
        group = beside | {name}
        if (
            beside
            and name in waits
            and self._is_bare(name)
            and all(self._cancels[one] >= group - {one} for one in group)
        ):
            self.races |= dict.fromkeys(group, tuple(one for one in self.tasks if one in group))
        elif name not in waits or operation_of(self.tasks[name]) == "wait signal":
            self.hosts |= {other: name for other in self.tasks if other in beside}


def operation_of(task: Definition) -> str:
    return next((operation.kind for _, operation in task.operations.values()), "")


def is_wait(task: Definition) -> bool:
    return operation_of(task) in ("wait", "wait signal") or bool(date_of(task))


def date_of(task: Definition) -> str:
    """Of a workflow that does nothing but end at a fixed time."""
    match task.workflow:
        case Workflow(tasks=(), rules=(Rule(trigger=Start(), branches=(Branch(at_time=time),)),)):
            return date if isinstance(date := constant(time), str) else ""
    return ""


def finisher_of(rule: Rule) -> str:
    """The task whose success alone opens the rule, if there is one."""
    return rule.trigger.task.name if isinstance(rule.trigger, InState) and not rule.trigger.state else ""


def is_plain(rule: Rule) -> bool:
    branch = rule.branches[0]
    return not (rule.choice or rule.only_while or branch.condition or branch.after or branch.at_time)


def rounds_allowed(rule: Rule) -> int | None:
    """Of `t enables t if runs(t) < n`. None if there is no limit, and 0 if the rule is of another shape."""
    match rule.branches[0]:
        case Branch(
            after=None, at_time=None, condition=Chain(operators=("<",), operands=(Call(function="runs"), most))
        ):
            return count if isinstance(count := constant(most), int) else 0
    return None if is_plain(rule) else 0


def compared_with(condition: Expression | None, subject: str) -> str | None:
    """The text in `subject == "text"`."""
    match condition:
        case Chain(operators=("==",), operands=(left, right)) if left.at.text == subject:
            return text if isinstance(text := constant(right), str) else None
    return None


def answer_label(rule: Rule, branch: Branch) -> str:
    """What a person would write on the flow out of a question."""
    match branch.condition:
        case Field(subject=Name(), name=name):
            return "Yes" if rule.choice == "one" and len(rule.branches) == 2 else name.replace("_", " ").capitalize()
        case Chain(operands=(left, _)) if (text := compared_with(branch.condition, left.at.text)) is not None:
            return text
        case None:
            return (
                "No" if any(answer_label(rule, one) == "Yes" for one in rule.branches if one.condition) else "Otherwise"
            )
    return branch.condition.at.text


def is_collaboration(program: Program, workflow: Workflow) -> bool:
    """Whether it only starts other workflows, with the case or at a signal, so that each can be a pool."""
    inner = [program.define(task).workflow for task in workflow.tasks]
    uses = [program.define(task).workflow for flow in program.workflows_used_by(workflow) for task in flow.tasks]
    used = [flow.name for flow in uses if flow]
    if workflow.outputs or workflow.name in used or not all(flow and used.count(flow.name) == 1 for flow in inner):
        return False
    if any(task.each or task.claims or task.settings for task in workflow.tasks):
        return False
    begun = [rule for rule in workflow.rules if isinstance(rule.trigger, Start | Signal)]
    starting = [target for rule in begun for target in rule.targets]
    others = [rule for rule in workflow.rules if not isinstance(rule.trigger, Start | Signal)]
    return (
        len(starting) > 1
        and all(is_plain(rule) and rule.verb == "enables" for rule in workflow.rules)
        and {target.name for target in starting} == {task.name for task in workflow.tasks}
        and all(finisher_of(rule) and [target.name for target in rule.targets] == ["end"] for rule in others)
    )

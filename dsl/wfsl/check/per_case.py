"""Warns of a resource or a batch that each case has to itself, where it was plainly meant for all cases together."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from wfsl.check.problem_list import ProblemList
from wfsl.graphs import descendants
from wfsl.model.declarations import Resource, Workflow
from wfsl.model.program import Program
from wfsl.model.rules import Gate, InState, Rule, Signal, Trigger, leaves
from wfsl.model.structures import EMITTED


def check_sharing(report: ProblemList, workflow: Workflow) -> None:
    program = report.program
    if not _has_many_cases(program, workflow):
        return
    for resource in workflow.resources:
        if not _may_be_contested(program, workflow, resource):
            message = f"each case has its own `{resource.name}`, so nobody ever waits for it"
            report.warning(
                resource.at, "per-case-resource", message, f"to share it, declare it outside `{workflow.name}`"
            )
    for rule in workflow.rules:
        for gate in _counting_gates(rule.trigger):
            if gate.count > 1 and _comes_once(program, workflow, gate):
                message = f"`times` counts within one case, and `{gate.operands[0].at.text}` happens only once in each"
                task = f"`{rule.targets[0].name}`" if rule.targets else "the task that follows"
                fix = f"for batches across cases, write `batch {gate.count} within 20 min` in {task}"
                report.warning(gate.at, "per-case-batch", message, fix)


def _has_many_cases(program: Program, workflow: Workflow) -> bool:
    """Tells whether some scenario sends several cases through the workflow."""
    for scenario in map(program.scenario_in_full, program.scenarios.values()):
        outer = program.workflow_of(scenario)
        is_of_many = scenario.arrivals or scenario.present or scenario.setting("cases")
        if outer and is_of_many and any(inner is workflow for inner in program.workflows_used_by(outer)):
            return True
    return False


def _may_be_contested(program: Program, workflow: Workflow, resource: Resource) -> bool:
    """Tells whether two activations of one instance might want the resource at once."""
    definitions = program.definitions_in(workflow)
    claims = [
        (name, claim)
        for name, definition in definitions.items()
        for layer in definition.layers
        for claim in layer.claims
        if claim.resource == resource.name and claim.verb != "releases"
    ]
    claimants = {name for name, _ in claims}
    if not claims or any(definitions[name].each for name in claimants) or _is_fed_repeatedly(workflow):
        return True
    if len(claims) > 1 and any(claim.verb == "keeps" for _, claim in claims):
        return True
    if not _forks(workflow):
        return False
    graph = program.task_graph(workflow)
    later = {name: descendants(graph.starting, [name]) for name in claimants}
    are_in_line = all(one in later[other] or other in later[one] for one, other in combinations(claimants, 2))
    return graph.has_loop or _merges(workflow) or not are_in_line


def _comes_once(program: Program, workflow: Workflow, gate: Gate) -> bool:
    """Tells whether an instance can give a `times` no more than one token."""
    has_several_sources = len(list(leaves(gate))) > 1 or _merges(workflow)
    return not (
        _is_fed_repeatedly(workflow)
        or (has_several_sources and _forks(workflow))
        or any(isinstance(leaf, InState) and leaf.state for leaf in leaves(gate))
        or program.task_graph(workflow).has_loop
    )


def _enabling_rules(workflow: Workflow) -> list[Rule]:
    return [rule for rule in workflow.rules if rule.verb == "enables"]


def _is_fed_repeatedly(workflow: Workflow) -> bool:
    return any(
        isinstance(leaf, Signal) or (isinstance(leaf, InState) and leaf.state and leaf.state.name == EMITTED)
        for rule in workflow.rules
        for leaf in leaves(rule.trigger)
    )


def _forks(workflow: Workflow) -> bool:
    """Tells whether an instance may have two activations at once."""
    rules = _enabling_rules(workflow)
    triggers = [leaf for rule in rules for leaf in leaves(rule.trigger)]
    is_watched_midway = any(
        isinstance(leaf, InState) and leaf.state and leaf.state.name not in ("done", "failed") for leaf in triggers
    )
    uses = Counter(
        (leaf.task.name, bool(leaf.state and leaf.state.name == "failed")) if isinstance(leaf, InState) else None
        for leaf in triggers
    )
    has_several_targets = any(len(branch.targets) > 1 for rule in rules for branch in rule.branches)
    chooses_several = any(rule.choice == "some" for rule in rules)
    return is_watched_midway or has_several_targets or chooses_several or max(uses.values(), default=0) > 1


def _merges(workflow: Workflow) -> bool:
    """Tells whether some task can be enabled in two ways."""
    ways = Counter[str]()
    for rule in _enabling_rules(workflow):
        has_or = any(gate.kind == "or" for gate in _gates(rule.trigger))
        ways.update(target.name for target in rule.targets if not target.is_ending for _ in range(1 + has_or))
    return max(ways.values(), default=0) > 1


def _gates(trigger: Trigger) -> Iterator[Gate]:
    if isinstance(trigger, Gate):
        yield trigger
        for operand in trigger.operands:
            yield from _gates(operand)


def _counting_gates(trigger: Trigger) -> Iterator[Gate]:
    return (gate for gate in _gates(trigger) if gate.kind in ("times", "up to"))

"""Works out the values that a new arrow into a named ending gives."""

from wfsl.edit.references import ReferenceFinder
from wfsl.edit.rule_specs import RuleSpec, TriggerSpec
from wfsl.edit.specs import NamedValueSpec, Pairs
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Workflow
from wfsl.model.expressions import Assignment, Literal
from wfsl.model.rules import Target
from wfsl.problems import listing


def constants_of_ending(workflow: Workflow, key: str) -> set[str]:
    """Returns the names of the constants that every arrow into a named ending gives, which belong to that ending."""
    return {one.name for one in _shared(_targets_at(workflow, key)) if isinstance(one.value, Literal)}


def values_at_ending(transaction: EditTransaction, workflow: Workflow, key: str, trigger: TriggerSpec) -> Pairs:
    """Returns a named ending's values for an arrow that follows a trigger, and warns of those that it cannot give."""
    targets = _targets_at(workflow, key)
    shared = _shared(targets)
    arrow = f"the arrow to `{key.partition(' ')[2]}`"
    differing = {one.name for target in targets for one in target.arguments} - {one.name for one in shared}
    if differing:
        transaction.warnings.append(
            f"{arrow} does not take {listing(sorted(differing))} from the other arrows into that end, which differ; "
            "fill it in, in the arrow's form"
        )
    given = []
    for one in shared:
        tasks = _tasks_read_by(transaction, workflow, one)
        if unsure := [task for task in tasks if not _has_succeeded_before(workflow, task, trigger)]:
            transaction.warnings.append(
                f"{arrow} cannot give `{one.name} = {one.value.at.text}`, since {listing(unsure)} may not have a "
                "result by then; fill it in, in the arrow's form"
            )
        else:
            given.append(NamedValueSpec(one.name, one.value.at.text))
    return tuple(given)


def _targets_at(workflow: Workflow, key: str) -> list[Target]:
    return [target for rule in workflow.rules for target in rule.targets if target.key == key and target.label]


def _shared(targets: list[Target]) -> list[Assignment]:
    return [one for first in targets[:1] for one in first.arguments if all(one in t.arguments for t in targets)]


def _tasks_read_by(transaction: EditTransaction, workflow: Workflow, given: Assignment) -> list[str]:
    """Returns the tasks whose outputs a value cannot do without."""
    reads = ReferenceFinder(transaction.program, workflow).within(given.at.statement)
    own = (read for read in reads if given.value.at.start <= read.at.start < given.value.at.end)
    return sorted({read.subject for read in own if read.kind == "output" and not read.has_fallback})


def _has_succeeded_before(workflow: Workflow, task: str, trigger: TriggerSpec) -> bool:
    """Tells whether every way to a trigger waits for a task to succeed."""
    rules = [RuleSpec.of(rule) for rule in workflow.rules if rule.verb == "enables"]
    # Arrows are drawn in any order, so a task that nothing leads to yet could come to start at any time.
    led_to = {target.name for rule in rules for target in rule.targets}
    started = {"start", *(one.name for one in workflow.tasks), *trigger.tasks} - led_to

    def opens_without(part: TriggerSpec) -> bool:
        if part.kind == "leaf":
            return part.name in started and (part.name != task or part.state not in ("", "done"))
        count = {"and": len(part.operands), "of": part.count, "signal": 0}.get(part.kind, 1)
        return sum(map(opens_without, part.operands)) >= count

    while new := {target.name for rule in rules if opens_without(rule.trigger) for target in rule.targets} - started:
        started |= new
    return not opens_without(trigger)

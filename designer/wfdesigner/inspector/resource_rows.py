"""Makes the group of a task's form that says how it uses resources, and how cases queue for it."""

from dataclasses import replace
from functools import partial

from wfdesigner.forms.context import FormContext, required
from wfdesigner.forms.kind_rows import property_by_kind_rows
from wfdesigner.forms.rows import DURATIONS, FieldSpec, FormGroup, FormRow, buttons, choice, detail, note, row, word
from wfdesigner.forms.task_context import TaskFormContext
from wfdesigner.inspector.claim_rows import claim_rows
from wfdesigner.inspector.sharing_rows import own_batch_rows_into
from wfsl.edit import conditions, declarations, user_input
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.rule_specs import RuleSpec, TargetSpec, TriggerSpec, leaf, plain_rule
from wfsl.edit.specs import PropertySpec, ResourceSpec
from wfsl.edit.staffing import Staffing
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Resource, Workflow
from wfsl.model.rules import InState, Trigger, leaves
from wfsl.model.task_properties import TASK_PROPERTIES
from wfsl.problems import shortened

_LONGEST_TITLE = 16


def resource_group(context: TaskFormContext) -> FormGroup:
    gate_rows = own_batch_rows_into(context, context.workflow, context.task) if context.workflow else []
    own = {
        "needs": claim_rows(context),
        "keeps": [],
        "releases": [],
        "priority": property_by_kind_rows(context, context.plain_row("priority"), "priority", context.expression, "0"),
        "preempts": _preemption_rows(context),
        "escalate to": _escalation_rows(context),
        "patience": [context.plain_row("patience"), *_queue_limit_rows(context), *_leaving_rows(context)],
        "batch": [*_batch_rows(context), *gate_rows],
        "setup": _setup_rows(context),
        "blocks": _blocking_rows(context),
    }
    title = "Resources and priority"
    properties = (one for one in TASK_PROPERTIES.values() if one.section == title and one.keyword != "needs")
    is_used = any(one.is_given_by(context.task) for one in properties) or bool(gate_rows or _ways_to_leave(context))
    return FormGroup(title, context.section_rows("Resources and priority", own), is_open=is_used)


def queue_limit_field(context: FormContext, workflow: str | None, resource: Resource) -> FieldSpec:
    """Returns the field for how many may wait for a workflow's own resource, or without a workflow a shared one."""
    spec = ResourceSpec.of(resource)

    def put(limit: str) -> None:
        new = replace(spec, queue_limit=limit)
        context.revise(lambda transaction: declarations.put_resource(transaction, workflow, spec.name, new))

    return context.expression(f"Queue limit for {resource.name}", spec.queue_limit, put, "no limit")


def _remark(text: str) -> FormRow:
    return replace(note(text), is_detail=True)


def _awaited(context: TaskFormContext) -> list[Resource]:
    """Returns the resources for which the task may have to queue."""
    known = Staffing(context.program).resources_in(context.workflow)
    claims = (claim for claim in context.definition.claims if claim.verb != "releases")
    return [known[name] for name in dict.fromkeys(claim.resource for claim in claims) if name in known]


def _queue_limit_rows(context: TaskFormContext) -> list[FormRow]:
    rows = []
    for resource in _awaited(context):
        is_shared = context.program.resources.get(resource.name) is resource
        field = queue_limit_field(context, None if is_shared else context.workflow_name, resource)
        title = shortened(resource.label or resource.name, _LONGEST_TITLE)
        rows.append(row("Queue limit", replace(field, stretch=1), word(f"for {title}")))
    if any(resource.queue_limit for resource in _awaited(context)) and _follows_only_blocking(context):
        rows.append(_remark("Nobody is turned away: while the queue is full, a case blocks the task before this one."))
    return rows


def _follows_only_blocking(context: TaskFormContext) -> bool:
    """Tells whether every case comes to the task straight from the success of one that blocks."""
    workflow = context.workflow
    if workflow is None:
        return False

    def blocks(trigger: Trigger) -> bool:
        task = workflow.task(trigger.task.name) if isinstance(trigger, InState) and not trigger.state else None
        return bool(task and context.program.define(task).setting("blocks"))

    name = context.task.name
    rules = (rule for rule in workflow.rules if rule.verb == "enables" and any(t.name == name for t in rule.targets))
    triggers = [trigger for rule in rules for trigger in leaves(rule.trigger)]
    return bool(triggers) and all(map(blocks, triggers))


def _ways_to_leave(context: TaskFormContext) -> dict[str, str]:
    """Returns the ways in which a case may leave unserved, each by the name of an ending that would suit it."""
    awaited = _awaited(context)
    openings = (line for scenario in context.program.scenarios.values() for line in scenario.openings)
    ways = {}
    if context.definition.setting("patience"):
        ways["Gave up"] = "gives up"
    if any(resource.queue_limit for resource in awaited) and not _follows_only_blocking(context):
        ways["Turned away"] = "finds the queue full"
    if awaited and any(line.sends_home for line in openings):
        ways["Sent home"] = "is sent home at closing time"
    return ways


def _leaving_rows(context: TaskFormContext) -> list[FormRow]:
    """Offers the failure arrow that a case follows when it leaves unserved, unless the task has one."""
    workflow = context.workflow
    ways = _ways_to_leave(context)
    failure = leaf(context.task.name, context.definition.structure.failure[0]) if ways else None
    if workflow is None or failure is None or _is_a_trigger(workflow, failure):
        return []

    def add_ending(transaction: EditTransaction) -> None:
        name = next(iter(ways)) if len(ways) == 1 else "Left unserved"
        editor = GraphEditor(transaction, workflow.name)
        editor.add_rule(plain_rule(failure, TargetSpec("end", label=user_input.quoted(name))))
        editor.commit()

    return [
        _remark(f"A case that {' or '.join(ways.values())} fails here, unless a failure arrow leads it on."),
        replace(buttons({"Add an ending for those who leave": partial(context.revise, add_ending)}), is_detail=True),
    ]


def _is_a_trigger(workflow: Workflow, wanted: TriggerSpec) -> bool:
    rules = (RuleSpec.of(rule) for rule in workflow.rules if wanted.state in rule.at.text)
    return any(part == wanted for rule in rules for _, part in rule.trigger.parts())


def _preemption_rows(context: TaskFormContext) -> list[FormRow]:
    rows = [context.plain_row("preempts")]
    if context.definition.setting("preempts"):
        advice = "" if context.definition.setting("priority") else " Give this task a priority above that work's."
        rows.append(_remark(f"Interrupted work queues again, and keeps the time that it had left.{advice}"))
    return rows


def _blocking_rows(context: TaskFormContext) -> list[FormRow]:
    rows = [context.plain_row("blocks")]
    if context.definition.setting("blocks"):
        rows.append(
            _remark("The case keeps what it needs here until its next task starts, or has a place in its queue.")
        )
    return rows


def _batch_rows(context: TaskFormContext) -> list[FormRow]:
    old = context.spec.find("batch")

    def put_size(size: str) -> None:
        context.put(old, replace(old or PropertySpec("batch"), value=size) if size else None)

    size = context.expression("Batch size", old.value if old else "", put_size, "one at a time")
    if old is None:
        return [row("Batch size", size)]

    def put_wait(time: str) -> None:
        context.put(old, replace(old, text=time))

    wait = context.expression("Longest wait for a batch", old.text, put_wait, "until it is full", DURATIONS)
    return [row("Batch size", size), detail("Longest wait", wait, at=old.at)]


def _kinds_of_work(context: TaskFormContext) -> list[str]:
    """Returns the values whose change could call for a set-up, those with choices first."""
    own = {given.name: context.program.resolve(given.type) for given in context.definition.inputs}
    values = conditions.comparable(context.sources() | own)
    kinds = [name for name in values if name not in context.program.params]
    return sorted(kinds, key=lambda name: not values[name].choices)


def _setup_rows(context: TaskFormContext) -> list[FormRow]:
    old = context.spec.find("setup")

    def put_time(time: str) -> None:
        # A task that is alone in having a set-up would never need one, unless it goes by the kind of case.
        is_alone = not any(task.setup for task in context.program.all_tasks)
        kinds = _kinds_of_work(context) if is_alone else []
        first = PropertySpec("setup", text=kinds[0] if kinds else "")
        context.put(old, replace(old or first, value=time) if time else None)

    with_previous = replace(context, local=[*context.local, "previous"])
    time = with_previous.random_duration("Set-up time", old.value if old else "", put_time, "none")
    if old is None:
        return [row("Set-up time", time)]
    options = {"": "the task changes"} | {name: f"{name} changes" for name in _kinds_of_work(context)}
    cause = choice("Set-up is needed when", old.text, options, lambda kind: context.put(old, replace(old, text=kind)))
    return [row("Set-up time", time), detail("When", cause, at=old.at)]


def _escalation_rows(context: TaskFormContext) -> list[FormRow]:
    def rows_of(old: PropertySpec) -> list[FormRow]:
        def put(new: PropertySpec) -> None:
            context.put(old, new)

        priority = context.expression("Raised priority", old.value, lambda new: put(replace(old, value=required(new))))
        within = context.expression(
            "Time left", old.text, lambda new: put(replace(old, text=required(new))), units=DURATIONS
        )
        return [
            replace(detail("Time left", within), remove=lambda: context.put(old, None)),
            detail("New priority", priority, at=old.at),
        ]

    rows = [one for old in context.spec.properties if old.word == "escalate to" for one in rows_of(old)]
    add = partial(context.put, None, PropertySpec("escalate to", "10", "30 min"))
    return (
        [*rows, buttons({"Raise the priority as the deadline nears": add})] if context.spec.find("deadline") else rows
    )

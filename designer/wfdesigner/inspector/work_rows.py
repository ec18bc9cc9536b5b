"""Makes the rows with which a task's form begins: who does the task, and how long it takes."""

from dataclasses import replace

from wfdesigner.forms.kind_rows import property_by_kind_rows
from wfdesigner.forms.rows import FieldSpec, FormRow, detail, note, row, word
from wfdesigner.forms.task_context import TaskFormContext
from wfdesigner.inspector.sharing_rows import own_resource_rows
from wfsl.edit import declarations
from wfsl.edit.specs import NamedValueSpec, PropertySpec, TaskSpec
from wfsl.edit.staffing import Staffing, needs_of, refuse_needs_met_already, warn_of_holding, with_needs
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.typed_durations import format_duration
from wfsl.problems import shortened

WHO = "Who"
_LONGEST_TITLE = 16


def who_rows(context: TaskFormContext) -> list[FormRow]:
    """Returns the field for the resources that the task needs, and one for how many there are of each."""
    staffing = Staffing(context.program)
    workflow = context.workflow
    needs = needs_of(context.spec)

    def put(transaction: EditTransaction, typed: str) -> None:
        current = Staffing(transaction.program)
        new = current.parse_needs(transaction.workflow(workflow.name) if workflow else None, typed)
        refuse_needs_met_already(context.program, context.task, new)
        current.write(transaction)
        transaction.apply()
        declarations.change_task(transaction, context.workflow_name, context.task.name, lambda s: with_needs(s, new))
        changed = declarations.task_named(transaction, context.workflow_name, context.task.name)
        warn_of_holding(transaction, context.task, changed)

    def suggestions() -> list[str]:
        titles = {name: staffing.title_of(workflow, name) for name in staffing.resources_in(workflow)}
        others = [title for name, title in titles.items() if all(name != item.name for item in needs)]
        return [*others, *(f"{shown}{joiner}{title}" for joiner in (", ", " or ") for title in others if shown)]

    shown = staffing.format_needs(workflow, needs)
    inherited = tuple(item for layer in context.definition.layers[1:] for item in needs_of(TaskSpec.of(layer)))
    hint = f"{staffing.format_needs(workflow, inherited)}, and…" if inherited else "2 nurses; doctor or nurse"
    field = FieldSpec(
        "line", WHO, shown, lambda typed: context.revise(lambda edit: put(edit, typed)), hint, suggestions=suggestions
    )
    claims = (line.at for line in context.spec.properties if line.word == "needs")
    known = staffing.resources_in(workflow)
    remark = staffing.overruled_by([item.name for item in needs])
    rows = [row(WHO, field, at=next(claims, None))]
    for name, claim in {item.name: item for item in needs if item.name in known}.items():
        rows.append(_capacity_row(context, staffing, claim))
        if workflow and known[name] is not context.program.resources.get(name):
            rows += own_resource_rows(context, workflow, known[name])
    return [*rows, replace(note(remark), is_detail=True)] if remark else rows


def how_long_rows(context: TaskFormContext, state: str) -> list[FormRow]:
    key = context.state_key(state, "takes")
    old = context.spec.find("takes", state=key)

    def put(value: str) -> None:
        context.put(old, PropertySpec("takes", value, state=key) if value else None)

    used = (TaskSpec.of(layer).find("takes", state=key) for layer in context.definition.layers[1:])
    hint = next((format_duration(line.value) for line in used if line), "10; or 5-15")
    hint = "as its steps" if context.definition.workflow else hint
    field = context.random_duration("How long", old.value if old else "", put, hint)
    plain = row("How long", field, at=old.at if old else None)
    rows = property_by_kind_rows(context, plain, "takes", context.random_duration, "10 min", key)
    if others := [line for line in context.spec.properties if line.word == "takes" and line is not old]:
        times = " and ".join(f"{format_duration(line.value)} in `{line.state}`" for line in others)
        rows = [*rows, note(f"That is its time in `{state}`. It also takes {times}.")]
    return rows


def _capacity_row(context: TaskFormContext, staffing: Staffing, claim: NamedValueSpec) -> FormRow:
    def put(transaction: EditTransaction, typed: str) -> None:
        current = Staffing(transaction.program)
        workflow = transaction.workflow(context.workflow_name) if context.workflow_name else None
        current.set_capacity(workflow, claim.name, typed)
        current.write(transaction)

    field = FieldSpec(
        "line",
        f"How many there are of {claim.name}",
        staffing.capacity_of(context.workflow, claim.name),
        lambda typed: context.revise(lambda transaction: put(transaction, typed)),
    )
    title = shortened(staffing.title_of(context.workflow, claim.name), _LONGEST_TITLE)
    return detail("There are", replace(field, stretch=1), word(f"× {title}"), at=claim.at)

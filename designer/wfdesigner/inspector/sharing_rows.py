"""Makes the rows that point out what is shared, or not shared, against expectation, and that offer to change it."""

from dataclasses import replace

from wfdesigner.forms.context import FormContext
from wfdesigner.forms.rows import FormRow, detail, link, note
from wfdesigner.widgets.basic import sentence
from wfsl.edit import shared_steps, sharing
from wfsl.edit.rule_specs import RuleSpec
from wfsl.model.declarations import Resource, Task, Workflow


def own_resource_rows(context: FormContext, workflow: Workflow, resource: Resource) -> list[FormRow]:
    def share() -> None:
        context.revise(lambda transaction: sharing.share_resource(transaction, workflow.name, resource.name))

    remark = f"Each case has its own “{resource.label or resource.name}”, so no case waits for another."
    return [replace(note(remark), is_detail=True), detail("", link("Share it between all cases", share))]


def shared_steps_rows(context: FormContext, workflow: Workflow, task: Task) -> list[FormRow]:
    """Returns a remark and an offer for a compound task whose workflow other tasks run too."""
    inner = context.program.define(task).workflow
    users = shared_steps.tasks_that_run(context.program, inner) if inner else []
    if not (remark := shared_steps.sharing_remark(users, "their steps")):
        return []

    def separate() -> None:
        context.revise(lambda transaction: shared_steps.give_own_steps(transaction, workflow.name, [task.name]))

    rows = [replace(note(sentence(remark)), is_detail=True)]
    if shared_steps.can_copy_steps(context.program, workflow.name, task):
        rows.append(detail("", link("Give this task its own copy", separate)))
    return rows


def own_batch_rows(context: FormContext, workflow: Workflow, rule_index: int) -> list[FormRow]:
    """Returns the offer for a rule that counts within one case, or nothing if it cannot become a batch."""
    rule = RuleSpec.of(workflow.rules[rule_index])
    task = sharing.batched_task(workflow, rule)
    if task is None:
        return []

    def share() -> None:
        context.revise(
            lambda transaction: sharing.batch_across_cases(transaction, workflow.name, rule_index),
            selects=lambda: task.name,
        )

    remark = f"The gate collects {rule.trigger.count} within one case. It never brings several cases together."
    return [note(remark), detail("", link("Batch across cases instead", share))]


def own_batch_rows_into(context: FormContext, workflow: Workflow, task: Task) -> list[FormRow]:
    into = (index for index, rule in enumerate(workflow.rules) if [one.name for one in rule.targets] == [task.name])
    return next(filter(None, (own_batch_rows(context, workflow, index) for index in into)), [])

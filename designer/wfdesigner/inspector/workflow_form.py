"""Makes the form of a workflow: its name, inputs, outputs, variables and resources, and what its file declares."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.features.simulation.forms.arrivals import first_arrival_rows
from wfdesigner.features.simulation.forms.params import own_params, params_group
from wfdesigner.features.simulation.forms.scenario import scenario_list
from wfdesigner.features.task_grid.actions import open_task_grid
from wfdesigner.forms.context import FormContext, with_new
from wfdesigner.forms.rows import FieldSpec, Form, FormGroup, FormRow, buttons, detail, note, row
from wfdesigner.inspector.file_form import file_form
from wfdesigner.inspector.policy_rows import policy_spans, remedy_rows
from wfdesigner.inspector.resource_rows import queue_limit_field
from wfdesigner.inspector.sharing_rows import own_resource_rows
from wfsl.edit import declarations, endings, label_renaming, renaming
from wfsl.edit.specs import HeadSpec, NamedValueSpec, Pairs, ResourceSpec, commas, node_of
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Resource, Workflow
from wfsl.model.policy_scope import standalone_target

_MOST_OPEN = 12  # resources; more of them would push the rest of the form far out of view


def workflow_form(context: FormContext, workflow: Workflow, open_shared: Callable[[str], object]) -> Form:
    name = workflow.name
    head = HeadSpec.of(workflow)

    def put_label(label: str) -> None:
        context.revise(
            lambda transaction: declarations.change_head(transaction, name, lambda spec: replace(spec, label=label))
        )

    naming = FieldSpec(
        "line", "Name", name, lambda typed: context.revise(lambda r: label_renaming.name_workflow(r, name, typed))
    )
    shared = [one for one in context.program.resources.values() if one.at.statement.path == context.program.path]
    policy_target = standalone_target(context.program, name)
    planner_spans = policy_spans(context, policy_target)
    file = file_form(replace(context, workflow=None), open_shared)
    groups = [
        FormGroup(
            "",
            [
                context.label(head.label, put_label),
                row("Name", naming),
                *first_arrival_rows(context, workflow),
                buttons({"Edit all tasks in a grid…": partial(open_task_grid, context.document)}),
            ],
        ),
        FormGroup("Scenarios", scenario_list(context, workflow)),
        FormGroup("Shared resources", _resources(context, None, shared), is_open=len(shared) <= _MOST_OPEN),
        params_group(replace(context, workflow=None)),
        replace(inputs_group(context, workflow), is_open=bool(workflow.inputs)),
        replace(outputs_group(context, workflow), is_open=bool(workflow.outputs)),
        FormGroup("Variables", _variables(context, workflow), is_open=bool(workflow.variables)),
        FormGroup(
            "Resources of each instance", _resources(context, name, list(workflow.resources)), bool(workflow.resources)
        ),
        FormGroup(
            "If this workflow fails", remedy_rows(replace(context, workflow=None), policy_target), bool(planner_spans)
        ),
        *file.groups,
    ]
    own = (workflow, *workflow.variables, *workflow.resources, *shared, *own_params(context.program))
    return Form("Workflow", groups, [*(node_of(one.at.statement) for one in own), *planner_spans, *file.spans])


def inputs_group(context: FormContext, workflow: Workflow) -> FormGroup:
    def change(changed: Callable[[Pairs], Pairs]) -> None:
        context.revise(
            lambda r: declarations.change_head(
                r, workflow.name, lambda head: replace(head, inputs=changed(head.inputs))
            )
        )

    types = [context.program.resolve(p.type) for p in workflow.inputs]
    taken = [v.name for v in workflow.variables]
    pairs = HeadSpec.of(workflow).inputs
    rename = partial(_rename_value, workflow.name)
    rows = replace(context, workflow=None, local=[p.name for p in pairs]).parameters(
        "Input", pairs, types, change, rename, lambda value_type: ("Default", value_type)
    )
    return FormGroup(
        "Inputs", [*rows, buttons({"Add an input": lambda: change(lambda now: with_new(now, "value", taken=taken))})]
    )


def outputs_group(context: FormContext, workflow: Workflow) -> FormGroup:
    arrows = endings.arrows_into(workflow, endings.WITH_OUTPUTS)
    rows = []
    for output, (heading, default) in zip(workflow.outputs, output_rows(context, workflow), strict=True):
        if captions := endings.captions_of(endings.giving(arrows, output.name)):
            overridden = note(f"The default does not count where an arrow gives a value: at {commas(captions)}.")
            rows += [heading, replace(default, label="Default"), overridden]
        else:
            rows += [heading, default]
    return FormGroup("Outputs", [*rows, add_output_row(context, workflow)])


def output_rows(context: FormContext, workflow: Workflow) -> list[tuple[FormRow, FormRow]]:
    """Returns two rows for each output: its name and type, and the value that it has unless an arrow gives one."""

    def change(changed: Callable[[Pairs], Pairs]) -> None:
        context.revise(lambda transaction: _change_outputs(transaction, workflow.name, changed))

    def rename(transaction: EditTransaction, old: str, new: str) -> str:
        return renaming.rename_output(transaction, transaction.workflow(workflow.name), old, new)

    types = [context.program.resolve(p.type) for p in workflow.outputs]
    at_end = replace(context, before=endings.WITH_OUTPUTS)
    rows = at_end.parameters(
        "Output", HeadSpec.of(workflow).outputs, types, change, rename, lambda value_type: ("From", value_type)
    )
    return list(zip(rows[::2], rows[1::2], strict=True))


def add_output_row(context: FormContext, workflow: Workflow) -> FormRow:
    def add(transaction: EditTransaction) -> None:
        _change_outputs(transaction, workflow.name, lambda now: with_new(now, "result"))

    return buttons({"Add an output": lambda: context.revise(add)})


def _change_outputs(transaction: EditTransaction, workflow: str, changed: Callable[[Pairs], Pairs]) -> None:
    before = transaction.workflow(workflow).outputs
    declarations.change_head(transaction, workflow, lambda head: replace(head, outputs=changed(head.outputs)))
    kept = {output.name for output in transaction.workflow(workflow).outputs}
    for output in before:
        if output.name not in kept:
            endings.forget_output(transaction, workflow, output.name)


def _variables(context: FormContext, workflow: Workflow) -> list[FormRow]:
    rows: list[FormRow] = []
    for variable in workflow.variables:
        pair = NamedValueSpec.of(node_of(variable.at.statement).nodes()[0])

        def change(changed: Callable[[Pairs], Pairs], old: NamedValueSpec = pair) -> None:
            context.revise(
                lambda transaction: declarations.put_variable(
                    transaction, workflow.name, old.name, next(iter(changed((old,))), None)
                )
            )

        value_type = context.program.resolve(variable.type)
        rename = partial(_rename_value, workflow.name)
        rows += context.parameters(
            "Variable", (pair,), [value_type], change, rename, lambda value_type: ("At first", value_type)
        )
    add = partial(context.revise, lambda transaction: declarations.add_variable(transaction, workflow.name))
    return [*rows, buttons({"Add a variable": add})]


def _resources(context: FormContext, workflow: str | None, resources: list[Resource]) -> list[FormRow]:
    def rows_of(resource: Resource) -> list[FormRow]:
        spec = ResourceSpec.of(resource)

        def put(new: ResourceSpec | None) -> None:
            context.revise(lambda transaction: declarations.put_resource(transaction, workflow, spec.name, new))

        def rename(typed: str) -> None:
            context.revise(lambda transaction: label_renaming.name_resource(transaction, workflow, spec, typed))

        capacity = context.expression("Capacity", spec.capacity, lambda text: put(replace(spec, capacity=text)), "1")
        return [
            row("", FieldSpec("line", "Resource name", spec.name, rename), remove=lambda: put(None)),
            detail("There are", capacity, at=node_of(resource.at.statement)),
            detail("Queue limit", queue_limit_field(context, workflow, resource)),
            detail("Label", *context.label(spec.label, lambda label: put(replace(spec, label=label))).fields),
            *(own_resource_rows(context, context.program.workflows[workflow], resource) if workflow else ()),
        ]

    add = partial(declarations.add_resource, workflow=workflow, spec=ResourceSpec("worker", capacity="1"))
    return [
        *(one for resource in resources for one in rows_of(resource)),
        buttons(
            {"Add one that each case has to itself" if workflow else "Add a resource": lambda: context.revise(add)}
        ),
    ]


def _rename_value(workflow: str, transaction: EditTransaction, old: str, new: str) -> str:
    return renaming.rename_value(transaction, workflow, old, new)

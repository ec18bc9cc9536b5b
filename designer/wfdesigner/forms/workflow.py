"""The form of a workflow: its name, inputs, outputs, variables and resources, and what its file declares."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.forms.desk import Desk, given_by_arrows, with_hints, with_new
from wfdesigner.forms.file import file_form
from wfdesigner.forms.repairs import policy_spans, remedy_rows
from wfdesigner.forms.rows import Cell, Form, Group, Row, buttons, detail, row
from wfdesigner.forms.scenario import scenario_list
from wfsl.edit import members, renaming
from wfsl.edit.revision import Revision
from wfsl.edit.specs import HeadSpec, Pair, Pairs, ResourceSpec, node_of
from wfsl.model.declarations import Resource, Workflow
from wfsl.model.wards import lone_ward


def workflow_form(desk: Desk, workflow: Workflow, open_shared: Callable[[str], object]) -> Form:
    name, head = workflow.name, HeadSpec.of(workflow)

    def put_label(label: str) -> None:
        desk.revise(lambda revision: members.change_head(revision, name, lambda spec: replace(spec, label=label)))

    naming = Cell(
        "line", "Name", name, lambda typed: desk.revise(lambda r: renaming.rename_declaration(r, name, typed))
    )
    shared = [held for held in desk.program.resources.values() if held.at.statement.path == desk.program.path]
    ward = lone_ward(desk.program, name)
    for_it, file = policy_spans(desk, ward), file_form(replace(desk, workflow=None), open_shared)
    groups = [
        Group("", [desk.label(head.label, put_label), row("Name", naming)]),
        Group("Scenarios", scenario_list(desk, workflow)),
        inputs_group(desk, workflow),
        outputs_group(desk, workflow),
        Group("Variables", _variables(desk, workflow)),
        Group("Shared resources", _resources(desk, None, shared)),
        Group("Resources of each instance", _resources(desk, name, list(workflow.resources)), bool(workflow.resources)),
        Group("If this workflow fails", remedy_rows(replace(desk, workflow=None), ward), bool(for_it)),
        *file.groups,
    ]
    own = (workflow, *workflow.variables, *workflow.resources, *shared)
    return Form("Workflow", groups, [*(node_of(one.at.statement) for one in own), *for_it, *file.spans])


def inputs_group(desk: Desk, workflow: Workflow) -> Group:
    def change(changed: Callable[[Pairs], Pairs]) -> None:
        desk.revise(
            lambda r: members.change_head(r, workflow.name, lambda head: replace(head, inputs=changed(head.inputs)))
        )

    types, taken = [desk.program.resolve(p.type) for p in workflow.inputs], [v.name for v in workflow.variables]
    pairs, rename = HeadSpec.of(workflow).inputs, partial(_rename_value, workflow.name)
    rows = replace(desk, workflow=None, local=[p.name for p in pairs]).parameters(
        "Input", pairs, types, change, rename, lambda held: ("Default", held)
    )
    return Group(
        "Inputs", [*rows, buttons({"Add an input": lambda: change(lambda now: with_new(now, "value", taken=taken))})]
    )


def outputs_group(desk: Desk, workflow: Workflow) -> Group:
    def change(changed: Callable[[Pairs], Pairs]) -> None:
        desk.revise(
            lambda r: members.change_head(r, workflow.name, lambda head: replace(head, outputs=changed(head.outputs)))
        )

    def rename(revision: Revision, old: str, new: str) -> str:
        return renaming.rename_output(revision, revision.workflow(workflow.name), old, new)

    types, at_end = [desk.program.resolve(p.type) for p in workflow.outputs], replace(desk, before=["end", "stop"])
    rows = at_end.parameters(
        "Output", HeadSpec.of(workflow).outputs, types, change, rename, lambda held: ("From", held)
    )
    rows = with_hints(rows, given_by_arrows(workflow.rules, "end"))
    return Group("Outputs", [*rows, buttons({"Add an output": lambda: change(lambda now: with_new(now, "result"))})])


def _variables(desk: Desk, workflow: Workflow) -> list[Row]:
    rows: list[Row] = []
    for variable in workflow.variables:
        pair = Pair.of(node_of(variable.at.statement).nodes()[0])

        def change(changed: Callable[[Pairs], Pairs], old: Pair = pair) -> None:
            desk.revise(
                lambda revision: members.put_variable(
                    revision, workflow.name, old.name, next(iter(changed((old,))), None)
                )
            )

        held, rename = desk.program.resolve(variable.type), partial(_rename_value, workflow.name)
        rows += desk.parameters("Variable", (pair,), [held], change, rename, lambda held: ("At first", held))
    return [
        *rows,
        buttons(
            {"Add a variable": lambda: desk.revise(lambda revision: members.add_variable(revision, workflow.name))}
        ),
    ]


def _resources(desk: Desk, workflow: str | None, resources: list[Resource]) -> list[Row]:
    def rows_of(resource: Resource) -> list[Row]:
        spec = ResourceSpec.of(resource)

        def put(new: ResourceSpec | None) -> None:
            desk.revise(lambda revision: members.put_resource(revision, workflow, spec.name, new))

        def rename(typed: str) -> None:
            desk.revise(lambda revision: renaming.rename_resource(revision, workflow, spec.name, typed))

        capacity = desk.expression("Capacity", spec.capacity, lambda text: put(replace(spec, capacity=text)), "1")
        return [
            row("", Cell("line", "Resource name", spec.name, rename), remove=lambda: put(None)),
            detail("Capacity", capacity, at=node_of(resource.at.statement)),
            detail("Label", *desk.label(spec.label, lambda label: put(replace(spec, label=label))).cells),
        ]

    add = partial(members.add_resource, workflow=workflow, spec=ResourceSpec("worker", capacity="1"))
    return [
        *(one for resource in resources for one in rows_of(resource)),
        buttons({"Add a resource": lambda: desk.revise(add)}),
    ]


def _rename_value(workflow: str, revision: Revision, old: str, new: str) -> str:
    return renaming.rename_value(revision, workflow, old, new)

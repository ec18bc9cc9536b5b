"""Makes the forms of a state diagram: that of one state, and that of the whole structure."""

from dataclasses import replace

from wfdesigner.editing.state_diagram_editor import StateDiagramEditor
from wfdesigner.forms.context import FormContext
from wfdesigner.forms.rows import FieldSpec, Form, FormGroup, choice, note, row
from wfdesigner.forms.task_context import TaskFormContext
from wfdesigner.inspector.operation_rows import operation_rows, stand_in_rows
from wfdesigner.inspector.work_rows import how_long_rows
from wfsl.diagram.structures import role_of
from wfsl.edit import label_renaming, states
from wfsl.edit.specs import node_of
from wfsl.edit.states import StructureSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.model.program import Definition
from wfsl.problems import listing

_ROLES = {"state": "A stage on the way", "initial": "Where it begins", "success": "A success", "failure": "A failure"}


def state_form(context: FormContext, editor: StateDiagramEditor, task: Definition, state: str) -> Form:
    source = task.layers[-1]
    structure = task.structure

    def put_role(role: str) -> None:
        editor.edit(lambda transaction, name: states.set_role(transaction, name, state, role))

    name = row("Name", FieldSpec("line", "Name", state, lambda typed: editor.rename(state, typed)))
    groups = [FormGroup("", [name, row("Role", choice("Role", role_of(structure, state), _ROLES, put_role))])]
    if state not in structure.states:
        return Form(
            "State",
            [
                *groups,
                FormGroup("What it does", [note("Connect it first: drag to it from the edge of another state.")]),
            ],
        )
    task_context = TaskFormContext.of(context if len(task.layers) == 1 else replace(context, workflow=None), source)
    openers = [
        rule.at.statement.text
        for rule in (context.workflow.rules if context.workflow else ())
        if rule.verb == "enables"
        and any(
            t.name == task.layers[0].name and (t.state.name if t.state else structure.initial) == state
            for t in rule.targets
        )
    ]
    gate = [note(" ".join(text.split())[:300]) for text in openers]
    groups += [
        FormGroup(
            f"What {source.name} does here",
            [*how_long_rows(task_context, state), *operation_rows(task_context, state, may_use=False)],
        ),
        FormGroup(
            "Its gate",
            gate or [note("No arrow of the workflow arrives at this state, so the task never waits before it.")],
        ),
        FormGroup("Stand-in", stand_in_rows(task_context, state), is_open=False),
    ]
    return Form("State", groups, [node_of(source.at.statement)])


def structure_form(context: FormContext, task: Definition) -> Form:
    structure = task.structure
    if structure.at is None:
        text = f"These are the built-in states `{structure.name}`. "
        text += f"Change anything here, and `{task.layers[0].name}` gets a structure of its own."
        return Form("States", [FormGroup("", [note(text)])])
    spec = StructureSpec.of(structure)

    def put_label(label: str) -> None:
        context.revise(lambda transaction: states.write(transaction, replace(spec, label=label)))

    def rename(transaction: EditTransaction, typed: str) -> None:
        label_renaming.name_structure(transaction, structure.name, typed)

    everywhere = (one for workflow in context.program.workflows.values() for one in workflow.tasks)
    users = [one.name for one in everywhere if context.program.define(one).structure is structure]
    name = row(
        "Name", FieldSpec("line", "Name", structure.name, lambda typed: context.revise(lambda r: rename(r, typed)))
    )
    rows = [
        context.label(spec.label, put_label),
        name,
        note(f"Used by {listing(users)}. Click a state to give it an operation."),
    ]
    return Form("Structure", [FormGroup("", rows)], [node_of(structure.at.statement)])

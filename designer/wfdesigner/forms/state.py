"""The forms of a state diagram: for one state, and for the structure."""

from dataclasses import replace

from wfdesigner.editing.state_hands import StateHands
from wfdesigner.forms.desk import Desk
from wfdesigner.forms.properties import Bench
from wfdesigner.forms.rows import Cell, Form, Group, choice, note, row
from wfdesigner.forms.work import stand_in_rows, work_rows
from wfsl.diagram.structures import role_of
from wfsl.edit import renaming, states
from wfsl.edit.revision import Revision
from wfsl.edit.specs import node_of
from wfsl.edit.states import StructureSpec
from wfsl.model.program import Definition
from wfsl.problems import listing

_ROLES = {"state": "A stage on the way", "initial": "Where it begins", "success": "A success", "failure": "A failure"}


def state_form(desk: Desk, hands: StateHands, task: Definition, state: str) -> Form:
    source, structure = task.layers[-1], task.structure

    def put_role(role: str) -> None:
        hands.edit(lambda revision, name: states.set_role(revision, name, state, role))

    name = row("Name", Cell("line", "Name", state, lambda typed: hands.rename(state, typed)))
    groups = [Group("", [name, row("It is", choice("Role", role_of(structure, state), _ROLES, put_role))])]
    if state not in structure.states:
        return Form(
            "State",
            [*groups, Group("What it does", [note("Connect it first: drag to it from the edge of another state.")])],
        )
    bench = Bench.of(desk if len(task.layers) == 1 else replace(desk, workflow=None), source)
    openers = [
        rule.at.statement.text
        for rule in (desk.workflow.rules if desk.workflow else ())
        if rule.verb == "enables"
        and any(
            t.name == task.layers[0].name and (t.state.name if t.state else structure.initial) == state
            for t in rule.targets
        )
    ]
    gate = [note(" ".join(text.split())[:300]) for text in openers]
    groups += [
        Group(f"What {source.name} does here", work_rows(bench, state, may_use=False)),
        Group(
            "Its gate",
            gate or [note("No arrow of the workflow arrives at this state, so the task never waits before it.")],
        ),
        Group("Stand-in", stand_in_rows(bench, state), is_open=False),
    ]
    return Form("State", groups, [node_of(source.at.statement)])


def structure_form(desk: Desk, task: Definition) -> Form:
    structure = task.structure
    if structure.at is None:
        words = f"These are the built-in states `{structure.name}`. "
        words += f"Change anything here, and `{task.layers[0].name}` gets a structure of its own."
        return Form("States", [Group("", [note(words)])])
    spec = StructureSpec.of(structure)

    def put_label(label: str) -> None:
        desk.revise(lambda revision: states.write(revision, replace(spec, label=label)))

    def rename(revision: Revision, typed: str) -> None:
        renaming.rename_structure(revision, structure.name, typed)

    everywhere = (one for flow in desk.program.workflows.values() for one in flow.tasks)
    users = [one.name for one in everywhere if desk.program.define(one).structure is structure]
    name = row("Name", Cell("line", "Name", structure.name, lambda typed: desk.revise(lambda r: rename(r, typed))))
    rows = [
        desk.label(spec.label, put_label),
        name,
        note(f"Used by {listing(users)}. Click a state to give it an operation."),
    ]
    return Form("Structure", [Group("", rows)], [node_of(structure.at.statement)])

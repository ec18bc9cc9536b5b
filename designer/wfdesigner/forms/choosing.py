"""Picks the form for what is selected."""

from collections.abc import Callable
from functools import partial

from wfdesigner.document.document import Document
from wfdesigner.editing.choosing import attempt, attempt_in_flow, hands_on
from wfdesigner.editing.flow_hands import FlowHands
from wfdesigner.editing.state_hands import StateHands
from wfdesigner.forms.desk import Desk
from wfdesigner.forms.file import file_form
from wfdesigner.forms.opened import OpenScenario
from wfdesigner.forms.plans import outlook_form, suggestion_form
from wfdesigner.forms.rows import Form, Group, buttons, note
from wfdesigner.forms.rule import rule_form
from wfdesigner.forms.scenario import scenario_form
from wfdesigner.forms.site import site_form
from wfdesigner.forms.state import state_form, structure_form
from wfdesigner.forms.task import task_form
from wfdesigner.forms.workflow import inputs_group, outputs_group, workflow_form
from wfdesigner.planning.suggester import Suggester
from wfdesigner.sites.roster import Roster
from wfsl import Program
from wfsl.edit.specs import node_of
from wfsl.model.declarations import Task


def form_for(
    document: Document,
    shared: str | None,
    open_shared: Callable[[str | None], object],
    try_task: Callable[[Task], object],
) -> Form:
    """With `shared`, that of the top-level task which the selected one uses, or else of that name."""
    if (site := Roster.of(document).opened) and (draft := document.draft) and not draft.is_broken:
        return site_form(Desk(document, draft.program, None), site)
    if (suggester := Suggester.of(document)).workflow and document.draft:
        return suggestion_form(suggester, document.draft.program)
    if document.is_drawn and document.sheet and (outlook := document.sheet.outlook):
        return outlook_form(document, outlook)
    if (draft := document.draft) and not draft.is_broken and draft.program.main is None:
        whole = Desk(document, draft.program, None)
        return _shared_form(document, draft.program, shared, open_shared) or file_form(whole, open_shared)
    if (hands := hands_on(document)) is None:
        is_broken = document.draft and document.draft.is_broken
        return Form("", [Group("", [note("The forms come back when the source can be read again.")] * bool(is_broken))])
    sheet, key = hands.sheet, document.chosen
    program, workflow = sheet.draft.program, sheet.workflow
    if scenario := program.scenarios.get(OpenScenario.of(document).name or ""):
        return scenario_form(Desk(document, program, None), scenario)
    if len(document.selection) > 1:
        return _several(document, isinstance(hands, FlowHands))
    if isinstance(hands, StateHands) and sheet.owner:
        desk = Desk(document, program, sheet.draft.workflow_at(sheet.place.at_depth(-1)))
        if isinstance(key, str) and not sheet.diagram.nodes[key].is_fixed:
            return state_form(desk, hands, sheet.owner, key)
        return structure_form(desk, sheet.owner)
    assert workflow
    desk = Desk(document, program, workflow)
    if key in sheet.diagram.origins:
        return rule_form(desk, workflow, sheet.diagram.origins[key])
    if isinstance(key, str) and (task := workflow.task(key)):
        used = program.tasks.get(task.uses.name) if task.uses else None
        if used and shared:
            return task_form(Desk(document, program, None), used, {"Back to its use": partial(open_shared, None)})
        extras: dict[str, Callable[[], object]] = {"Try this task": partial(try_task, task)}
        if used and used.at.statement.path == program.path:
            extras["Edit its definition"] = partial(open_shared, used.name)
        elif program.inside(program.define(task)):
            extras["Go inside"] = partial(document.enter, task.name)
        return task_form(desk, task, extras)
    if key in ("start", "end", "stop"):
        group = (inputs_group if key == "start" else outputs_group)(desk, workflow)
        return Form(
            key.capitalize(),
            [Group("", [note(f"{sheet.diagram.nodes[key].description}.")]), group],
            [node_of(workflow.at.statement)],
        )
    if isinstance(key, str):
        hint = (
            "Click an arrow into it to give the reason." if key == "fail" else "Delete it, or add a task of this name."
        )
        return Form(key.capitalize(), [Group("", [note(f"{sheet.diagram.nodes[key].description}. {hint}")])])
    return _shared_form(document, program, shared, open_shared) or workflow_form(desk, workflow, open_shared)


def _shared_form(
    document: Document, program: Program, name: str | None, open_shared: Callable[[str | None], object]
) -> Form | None:
    task, back = program.tasks.get(name or ""), partial(open_shared, None)
    return task_form(Desk(document, program, None), task, {"Back to the list": back}, open_shared) if task else None


def _several(document: Document, is_in_flow: bool) -> Form:
    def align(edge: str) -> Callable[[], object]:
        return partial(attempt, document, lambda hands: hands.align(edge) if hands.boxes else None)

    rows = [buttons({"Line up in a row": align("middle"), "In a column": align("centre")})]
    if is_in_flow:
        rows.append(buttons({"Extract as a subworkflow": partial(attempt_in_flow, document, FlowHands.extract)}))
    return Form(f"{len(document.selection):,} selected", [Group("", rows)])

"""Picks the form for what is selected."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.document.document import Document
from wfdesigner.document.site_list import SiteListModel
from wfdesigner.editing.diagram_editor import DiagramEditor
from wfdesigner.editing.editor_choice import current_editor, try_edit, try_workflow_edit
from wfdesigner.editing.state_diagram_editor import StateDiagramEditor
from wfdesigner.editing.workflow_editor import WorkflowEditor
from wfdesigner.features.composition.plan_forms import plan_form, suggestion_form
from wfdesigner.features.composition.step_suggester import StepSuggester
from wfdesigner.features.simulation.forms.open_scenario import OpenScenario
from wfdesigner.features.simulation.forms.scenario import scenario_form
from wfdesigner.features.sites.site_form import site_form
from wfdesigner.forms.context import FormContext
from wfdesigner.forms.rows import Form, FormGroup, buttons, note
from wfdesigner.inspector.annotation_forms import annotation_form, name_row
from wfdesigner.inspector.ending_form import ending_form
from wfdesigner.inspector.file_form import file_form
from wfdesigner.inspector.rule_form import rule_form
from wfdesigner.inspector.state_form import state_form, structure_form
from wfdesigner.inspector.task_form import task_form
from wfdesigner.inspector.workflow_form import inputs_group, workflow_form
from wfsl.edit.specs import node_of
from wfsl.model.declarations import Task


def form_for(
    document: Document,
    shared: str | None,
    open_shared: Callable[[str | None], object],
    try_task: Callable[[Task], object],
) -> Form:
    """Returns the form to show.

    If `shared` is given, that is the form of the shared task which the selected one uses, or else of that name.
    """
    if (parsed := document.parsed) is None:
        return _note_form("")
    context = FormContext(document, parsed.program, None)
    if (site := SiteListModel.of(document).opened) and not parsed.is_broken:
        return site_form(context, site)
    if (suggester := StepSuggester.of(document)).workflow:
        return suggestion_form(suggester, parsed.program)
    if document.is_drawn and document.page and (plan_preview := document.page.plan_preview):
        return plan_form(document, plan_preview)
    if parsed.is_broken:
        return _note_form("", "The forms come back when the source can be read again.")
    if parsed.program.main is None:
        return _shared_form(context, shared, open_shared) or file_form(context, open_shared)
    if (editor := current_editor(document)) is None:
        return _note_form("")
    if scenario := parsed.program.scenarios.get(OpenScenario.of(document).name or ""):
        return scenario_form(context, scenario)
    if len(document.selection) > 1:
        return _multiple_selection_form(document, isinstance(editor, WorkflowEditor))
    if isinstance(key := document.selected_key, str) and key in editor.diagram.annotations:
        return annotation_form(replace(context, workflow=editor.page.workflow), editor, key)
    if isinstance(editor, StateDiagramEditor):
        return _in_state_diagram(context, editor)
    return _in_workflow(context, editor, shared, open_shared, try_task)


def _in_state_diagram(context: FormContext, editor: StateDiagramEditor) -> Form:
    page = editor.page
    key = context.document.selected_key
    assert page.owner
    context = replace(context, workflow=page.parsed.workflow_at(page.diagram_path.at_depth(-1)))
    if isinstance(key, str) and not page.diagram.nodes[key].is_fixed:
        return state_form(context, editor, page.owner, key)
    return structure_form(context, page.owner)


def _in_workflow(
    file_context: FormContext,
    editor: DiagramEditor,
    shared: str | None,
    open_shared: Callable[[str | None], object],
    try_task: Callable[[Task], object],
) -> Form:
    program = file_context.program
    page = editor.page
    key = file_context.document.selected_key
    workflow = page.workflow
    assert workflow
    context = replace(file_context, workflow=workflow)
    if key in page.diagram.origins:
        return rule_form(context, workflow, page.diagram.origins[key])
    if not isinstance(key, str):
        return _shared_form(file_context, shared, open_shared) or workflow_form(context, workflow, open_shared)
    if task := workflow.task(key):
        used = program.tasks.get(task.uses.name) if task.uses else None
        if used and shared:
            return task_form(file_context, used, {"Back to the card": partial(open_shared, None)})
        extras: dict[str, Callable[[], object]] = {"Try this task": partial(try_task, task)}
        if used and used.at.statement.path == program.path:
            extras["Edit its definition"] = partial(open_shared, used.name)
        elif program.inside(program.define(task)):
            extras["Go inside"] = partial(context.document.enter, task.name)
        return task_form(context, task, extras)
    node = page.diagram.nodes[key]
    description = f"{node.description}."
    if node.shape == "card":
        return _note_form(key.capitalize(), f"{description} Delete it, or add a task of this name.")
    if key == "start":
        groups = [FormGroup("", [note(description)]), inputs_group(context, workflow)]
        return Form("Start", groups, [node_of(workflow.at.statement)])
    name = name_row(context, editor, key, "Name", "How it ends, such as Admitted")
    return ending_form(context, workflow, key, [name, note(description)])


def _note_form(title: str, *notes: str) -> Form:
    return Form(title, [FormGroup("", list(map(note, notes)))])


def _shared_form(context: FormContext, name: str | None, open_shared: Callable[[str | None], object]) -> Form | None:
    task = context.program.tasks.get(name or "")
    return task_form(context, task, {"Back to the list": partial(open_shared, None)}, open_shared) if task else None


def _multiple_selection_form(document: Document, is_workflow: bool) -> Form:
    def align(edge: str) -> Callable[[], object]:
        return partial(try_edit, document, lambda editor: editor.align(edge) if editor.boxes else None)

    rows = [buttons({"Line up in a row": align("middle"), "In a column": align("centre")})]
    if is_workflow:
        rows.append(buttons({"Extract as a subworkflow": partial(try_workflow_edit, document, WorkflowEditor.extract)}))
    return Form(f"{len(document.selection):,} selected", [FormGroup("", rows)])

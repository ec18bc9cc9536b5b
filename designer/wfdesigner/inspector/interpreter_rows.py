"""Makes the row for a task's Python interpreter, and finds out whether the task has one that is not the window's."""

from wfdesigner.document.run_choices import RunChoices
from wfdesigner.document.site_list import SiteListModel
from wfdesigner.forms.interpreter_field import interpreter_field
from wfdesigner.forms.rows import FormRow, row
from wfdesigner.forms.task_context import TaskFormContext
from wfsl.edit.specs import PropertySpec
from wfsl.edit.user_input import quoted
from wfsl.model.program import constant
from wfsl.model.task_properties import SETTINGS


def interpreter_rows(context: TaskFormContext) -> list[FormRow]:
    setting = SETTINGS["interpreter"]
    old = context.spec.find("interpreter")
    path = constant(context.task.setting("interpreter")) if old else ""
    if not isinstance(path, str):  # it is worked out in the run
        return [context.plain_row("interpreter")]
    if context.definition.workflow and not old:  # the tasks inside it choose their own
        return []

    def commit(typed: str) -> None:
        context.put(old, PropertySpec("interpreter", quoted(typed.strip())) if typed.strip() else None)

    field = interpreter_field(setting.label, path, context.folder, commit, "its site's, or the run's")
    return [row(setting.label, field, at=old.at if old else None)]


def may_use_another_python(context: TaskFormContext) -> bool:
    """Tells whether the task, its site or the run names an interpreter, which has modules of its own."""
    site_list = SiteListModel.of(context.document)
    place = context.definition.site or site_list.destination
    sites = site_list.program.members_of(place) if place in site_list.program.site_names else ()
    is_named_by_site = any(site.options.keys() & {"python", "setup"} for site in sites)
    return bool(context.definition.setting("interpreter") or is_named_by_site or RunChoices.of(context.document).python)

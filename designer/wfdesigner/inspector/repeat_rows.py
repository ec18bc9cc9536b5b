"""Makes the Repeat rows of a task's form, whose `for each` goes over a list, a sample sheet or a grid."""

import re
from dataclasses import replace
from functools import partial

from wfdesigner.editing.grids import GridAxis, axes_of, format_grid, with_field_renamed
from wfdesigner.forms.context import required
from wfdesigner.forms.rows import FieldSpec, FormRow, buttons, link, note, row, word
from wfdesigner.forms.table_fields import file_field
from wfdesigner.forms.task_context import TaskFormContext
from wfsl.edit import completion, declarations, renaming, user_input
from wfsl.edit.name_keeping import refuse_unfaithful_rename
from wfsl.edit.specs import PropertySpec, TaskSpec, unquoted
from wfsl.edit.transaction import EditTransaction
from wfsl.problems import listing
from wfsl.types import LIST

_FIRST_VALUES = "[1, 2]"
_MOST_FIELDS = 12
_NUMBER_OR_TRUTH = re.compile(r"-?\d[\d_]*(\.\d+)?([eE][-+]?\d+)?( ?(%|m?s|min|h|d|[kMGT]B))?|true|false")


def repeat_rows(context: TaskFormContext) -> list[FormRow]:
    each = context.spec.find("for each")
    items = context.task.each.value if context.task.each else None
    sheet = completion.sheet_named_by(items)
    axes = axes_of(items)
    put_items = partial(_put_items, context)
    field = _without_item(context).expression(
        "For each of", each.value if each else "", put_items, "no list: it runs once", value_type=LIST
    )
    rows = [row("For each of", field, at=each.at if each else None)]
    if sheet is not None:
        file = file_field(user_input.quoted(sheet), context.folder, partial(_put_sheet, context))
        rows.append(row("Sample sheet", replace(file, name="Sample sheet")))
    rows += [_axis_row(context, axes, index) for index in range(len(axes))]
    if axes:
        rows.append(buttons({"Add a list to the grid": lambda: put_items(format_grid(_with_new_axis(context, axes)))}))
    elif sheet is None:
        rows.append(_shortcut_row(context))
    if not each:
        return context.section_rows("Repeat", {"for each": rows, "enough": [], "at least": []})
    rows.append(row("Called", FieldSpec("line", "Item", each.text, partial(_rename_item, context))))
    if fields := context.item_fields():
        rows.append(note(f"each copy can use {listing(fields, most=_MOST_FIELDS)}"))
    elif sheet is not None:
        rows.append(note(f"the columns of `{sheet}` cannot be listed, since it is missing, very large or no table"))
    return context.section_rows("Repeat", {"for each": rows})


def _without_item(context: TaskFormContext) -> TaskFormContext:
    """Returns the context for the list itself, which cannot use its own item."""
    return replace(context, repeated=None)


def _rename_item(context: TaskFormContext, typed: str) -> None:
    context.revise(lambda transaction: renaming.rename_item(transaction, context.task_in(transaction), typed))


def _with_items(spec: TaskSpec, items: str, item: str = "item") -> TaskSpec:
    each = spec.find("for each")
    return spec.swapped(each, replace(each or PropertySpec("for each", text=item), value=items) if items else None)


def _put_items(context: TaskFormContext, items: str) -> None:
    context.change(lambda spec: _with_items(spec, items, user_input.unused("item", context.outer_names)))


def _put_sheet(context: TaskFormContext, quoted_path: str) -> None:
    _put_items(context, f"table({quoted_path})" if unquoted(quoted_path) else "")


def _shortcut_row(context: TaskFormContext) -> FormRow:
    def use_sheet(path: str) -> None:
        _put_sheet(context, user_input.quoted(path))

    def use_grid() -> None:
        each = context.spec.find("for each")
        axes = _with_new_axis(context, [], each.value if each else "")  # the list so far is not lost
        _put_items(context, format_grid(_with_new_axis(context, axes)))

    sheet = FieldSpec("button", "Use a sample sheet…", commit=use_sheet, browses="table", stretch=0)
    return row("", sheet, link("Use a grid", use_grid, leads_to="Grid name"))


def _with_new_axis(context: TaskFormContext, axes: list[GridAxis], values: str = "") -> list[GridAxis]:
    """Returns the axes and one more, under a name that hides nothing which its list might need."""
    taken = {*(axis.name for axis in axes), *context.completions()}
    name = next((letter for letter in "abcdefgh" if letter not in taken), user_input.unused("a", taken))
    return [*axes, GridAxis(name, values or _FIRST_VALUES)]


def _axis_row(context: TaskFormContext, axes: list[GridAxis], index: int) -> FormRow:
    axis = axes[index]

    def grid_with(*new: GridAxis) -> str:
        return format_grid([*axes[:index], *new, *axes[index + 1 :]])

    def rename(typed: str) -> None:
        name = user_input.parse_name(typed, {other.name for other in axes} - {axis.name})
        item = context.task.each.name if context.task.each else ""
        grid = grid_with(axis._replace(name=name))

        def change(spec: TaskSpec) -> TaskSpec:
            return _with_items(with_field_renamed(spec, item, axis.name, name), grid)

        def edit(transaction: EditTransaction) -> None:
            before = transaction.program
            declarations.change_task(transaction, context.workflow_name, context.task.name, change)
            refuse_unfaithful_rename(before, transaction.program, {axis.name, name})

        context.revise(edit)

    def put_values(typed: str) -> None:
        _put_items(context, grid_with(axis._replace(values=_parse_values(context, typed))))

    values = _without_item(context).expression("Grid values", axis.values, put_values, "1, 2, 3", value_type=LIST)
    return row(
        "",
        FieldSpec("line", "Grid name", axis.name, rename, stretch=2),
        word("in"),
        replace(values, commit=put_values, stretch=4),
        remove=lambda: _put_items(context, grid_with()),
    )


def _parse_values(context: TaskFormContext, typed: str) -> str:
    """Returns the expression for a typed list. Bare values such as `1, 2` or `fast, slow` get brackets and quotes."""
    typed = required(typed.strip())
    if typed in context.completions() or any(sign in typed for sign in "[("):
        return user_input.parse_expression(typed)
    if typed.startswith(('"', "'")):
        return user_input.parse_expression(f"[{typed}]")
    values = list(filter(None, map(str.strip, typed.split(","))))
    if not all(map(_NUMBER_OR_TRUTH.fullmatch, values)):
        values = list(map(user_input.quoted, values))
    return user_input.parse_expression(f"[{', '.join(values)}]")

"""Makes the form of a task."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.editing import library, palette_items
from wfdesigner.editing.diagram_editor import DropTarget
from wfdesigner.editing.editor_choice import try_edit
from wfdesigner.features.composition.task_rows import composition_rows
from wfdesigner.forms.context import FormContext, given_by_arrows, required, with_hints, with_new
from wfdesigner.forms.rows import (
    Commit,
    FieldSpec,
    Form,
    FormGroup,
    FormRow,
    buttons,
    choice,
    detail,
    note,
    row,
)
from wfdesigner.forms.task_context import TaskFormContext
from wfdesigner.inspector.interpreter_rows import interpreter_rows
from wfdesigner.inspector.next_form import next_rows
from wfdesigner.inspector.operation_rows import operation_rows, stand_in_rows
from wfdesigner.inspector.policy_rows import check_rows, policy_spans, remedy_rows
from wfdesigner.inspector.repeat_rows import repeat_rows
from wfdesigner.inspector.resource_rows import resource_group
from wfdesigner.inspector.work_rows import how_long_rows, who_rows
from wfsl.edit import label_renaming, renaming, user_input
from wfsl.edit.connecting import ArrowStyle
from wfsl.edit.distributions import FIXED, DistributionSpec
from wfsl.edit.specs import (
    OPERATIONS,
    NamedValueSpec,
    Pairs,
    PropertySpec,
    TaskSpec,
    assigned,
    node_of,
    unquoted,
    value_in,
)
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Task
from wfsl.model.task_properties import Section
from wfsl.types import PATHS, TEXT, Type

_REST_OF_STAND_IN = ("gives", "fails", "emits", "burns", "holds")
_Put = Callable[[NamedValueSpec | None], None]


def task_form(
    base: FormContext, task: Task, extras: dict[str, Callable[[], object]], renamed: Commit = lambda _: None
) -> Form:
    """Returns a task's form. `extras` are more buttons for it, and `renamed` is told a shared task's new name."""
    context = TaskFormContext.of(base, task)
    spec = context.spec
    working = context.definition.structure.working_state

    planner_spans = policy_spans(base, context.policy_target)

    def section(title: Section, rows: list[FormRow], is_open: bool = False) -> FormGroup:
        return FormGroup(title, rows, is_open=is_open or context.has_property_in(title))

    does_work = bool(spec.uses or spec.find(*OPERATIONS))
    groups = [
        FormGroup(
            "",
            [
                context.label(spec.label, lambda label: context.change(lambda s: replace(s, label=label))),
                _name_row(context, renamed),
                *who_rows(context),
                *how_long_rows(context, working),
                *operation_rows(context, working, may_use=True),
                *([buttons(extras)] if extras else []),
                *next_rows(context, task.name),
            ],
        ),
        FormGroup(
            "Inputs",
            _argument_rows(context) if spec.uses else _input_rows(context),
            is_open=does_work or bool(spec.inputs),
        ),
        FormGroup("Outputs", _output_rows(context), is_open=does_work or bool(spec.outputs)),
        FormGroup("Stand-in", stand_in_rows(context, working), is_open=_has_more_than_a_time(spec)),
        resource_group(context),
        section("Repeat", repeat_rows(context)),
        section("If it fails", _failure_rows(context), bool(planner_spans)),
        section("Afterwards", _afterwards_rows(context)),
        FormGroup("States", _state_rows(context), is_open=bool(spec.structure)),
        section("Where it runs", _site_rows(context)),
        section("Composition", composition_rows(context), any(one.word == "compose" for one in spec.properties)),
        section("As a stream", context.section_rows("As a stream", {})),
    ]
    return Form("Task" if context.workflow else "Shared task", groups, [node_of(task.at.statement), *planner_spans])


def _has_more_than_a_time(spec: TaskSpec) -> bool:
    """Tells whether the stand-in holds anything but one exact time, which How long shows in full."""
    takes = (DistributionSpec.of(line.value) for line in spec.properties if line.word == "takes")
    return any(one.family != FIXED for one in takes) or any(line.word in _REST_OF_STAND_IN for line in spec.properties)


def _name_row(context: TaskFormContext, renamed: Commit) -> FormRow:
    def rename(typed: str) -> None:
        if (workflow := context.workflow_name) is None:
            context.revise(
                lambda transaction: renamed(label_renaming.name_task(transaction, None, context.task.name, typed))
            )
        else:
            context.document.revise(lambda r: [label_renaming.name_task(r, workflow, context.task.name, typed)])

    return row("Name", FieldSpec("line", "Name", context.task.name, rename))


def _input_rows(context: TaskFormContext) -> list[FormRow]:
    def change(changed: Callable[[Pairs], Pairs]) -> None:
        context.change(lambda spec: replace(spec, inputs=changed(spec.inputs)))

    def rename(transaction: EditTransaction, old: str, new: str) -> str:
        return renaming.rename_input(transaction, context.task_in(transaction), old, new)

    types = [context.program.resolve(given.type) for given in context.task.inputs]
    rows = context.outer_context.parameters(
        "Input", context.spec.inputs, types, change, rename, lambda value_type: ("From", value_type)
    )
    rules = context.workflow.rules if context.workflow else ()
    rows = with_hints(rows, given_by_arrows(rules, context.task.name))
    return [
        *rows,
        buttons({"Add an input": lambda: change(lambda pairs: with_new(pairs, "value", taken=context.outer_names))}),
    ]


def _argument_rows(context: TaskFormContext) -> list[FormRow]:
    arguments = context.spec.arguments
    declared = {given.name: given for given in context.definition.inputs}

    def argument(name: str) -> FormRow:
        def commit(value: str) -> None:
            context.change(lambda spec: replace(spec, arguments=assigned(spec.arguments, name, value)))

        given = declared.get(name)
        hint = given.value.at.text if given and given.value else ""
        value_type = context.program.resolve(given.type if given else None)
        field = context.outer_context.expression(
            f"{name} value", value_in(arguments, name), commit, hint, value_type=value_type
        )
        return row(name, field, at=next((pair.at for pair in arguments if pair.name == name), None))

    rows = list(map(argument, dict.fromkeys([*declared, *(pair.name for pair in arguments)])))
    remark = library.comment_above(context.program, context.definition.workflow or context.definition.layers[-1])
    return [*(rows or [note("It takes none.")]), *([note(remark)] if remark and context.definition.is_known else [])]


def _output_rows(context: TaskFormContext) -> list[FormRow]:
    def change(changed: Callable[[Pairs], Pairs]) -> None:
        context.change(lambda spec: replace(spec, outputs=changed(spec.outputs)))

    def rename(transaction: EditTransaction, old: str, new: str) -> str:
        return renaming.rename_output(transaction, context.task_in(transaction), old, new)

    types = [context.program.resolve(output.type) for output in context.definition.outputs]
    if context.spec.uses:
        given = ", ".join(
            f"{output.name}: {value_type}" for output, value_type in zip(context.definition.outputs, types, strict=True)
        )
        return [note(given or "It gives none.")]

    def file_name(value_type: Type) -> tuple[str, Type]:
        return ("Named" if value_type.base in PATHS else ""), TEXT

    rows = context.parameters("Output", context.spec.outputs, types, change, rename, file_name)
    return [
        *rows,
        buttons({"Add an output": lambda: change(lambda pairs: with_new(pairs, "result", taken=context.outer_names))}),
    ]


def _failure_rows(context: TaskFormContext) -> list[FormRow]:
    def carried(item: NamedValueSpec, put: _Put) -> FormRow:
        pattern = FieldSpec(
            "line",
            "Files to carry",
            unquoted(item.name),
            lambda typed: put(NamedValueSpec(user_input.quoted(typed))),
        )
        return row("Carry over", pattern, remove=lambda: put(None))

    checks = [one for one in context.spec.properties if one.word == "check"]
    fresh = PropertySpec("check", "true", user_input.unused("plausible", {one.text for one in checks}))
    callbacks: dict[str, Callable[[], object]] = {
        "Add a check": lambda: context.put(None, fresh),
        "Add files to carry": lambda: context.put(None, PropertySpec("carry", items=(NamedValueSpec('"*.chk"'),))),
    }
    handler = partial(
        try_edit,
        context.document,
        lambda editor: editor.add(
            palette_items.TASK, DropTarget(after=context.task.name, arrow_style=ArrowStyle("failure"))
        ),
    )
    definition = context.definition
    values = {one.name: context.program.resolve(one.type) for one in (*definition.outputs, *definition.inputs)}
    own = {
        "check": [one for old in checks for one in check_rows(context, old, partial(context.put, old), values)],
        "carry": [carried(*found) for found in context.items("carry")],
    }
    return [
        *context.section_rows("If it fails", own),
        buttons(callbacks),
        *remedy_rows(context, context.policy_target),
        *([buttons({"Add a task for if it fails": handler})] if context.workflow_name else []),
    ]


def _afterwards_rows(context: TaskFormContext) -> list[FormRow]:
    own = {"set": _assignment_rows(context), "temporary": _temporary_rows(context)}
    return context.section_rows("Afterwards", own)


def _temporary_rows(context: TaskFormContext) -> list[FormRow]:
    """Returns a row for each file or folder among the outputs, which says whether it is kept."""
    removers = {item.name: put for item, put in context.items("temporary")}

    def output_row(name: str) -> FormRow:
        def commit(answer: str) -> None:
            if answer == "temporary" and name not in removers:
                context.put(None, PropertySpec("temporary", items=(NamedValueSpec(name),)))
            elif answer == "kept" and name in removers:
                removers[name](None)

        answers = {"kept": "Is kept", "temporary": "Is removed once it is read"}
        return row(name, choice(f"Keeping {name}", "temporary" if name in removers else "kept", answers, commit))

    outputs = () if context.definition.workflow else context.definition.outputs
    files = [output.name for output in outputs if context.program.resolve(output.type).holds_paths]
    return list(map(output_row, dict.fromkeys([*files, *removers])))


def _assignment_rows(context: TaskFormContext) -> list[FormRow]:
    names = [variable.name for variable in context.workflow.variables] if context.workflow else []

    def assignment(item: NamedValueSpec, put: _Put) -> list[FormRow]:
        variable = choice("Variable", item.name, names, lambda name: put(replace(item, name=name)))
        value = context.expression("Set to", item.value, lambda text: put(replace(item, value=required(text))))
        return [row("Set", variable, remove=lambda: put(None)), detail("To", value, at=item.at)]

    rows = [one for found in context.items("set") for one in assignment(*found)]
    if not names:
        why = "It can set the workflow's variables, once there are some. Click the empty canvas to add one."
        return [*rows, note(why)]
    new = PropertySpec("set", items=(NamedValueSpec(names[0], names[0]),))
    return [*rows, buttons({"Add an assignment": partial(context.put, None, new)})]


def _state_rows(context: TaskFormContext) -> list[FormRow]:
    structure = context.definition.structure
    rows = [note(" → ".join(state for state in structure.states[:-1] if state not in structure.failure))]
    if not context.spec.uses:

        def commit(name: str) -> None:
            context.change(lambda spec: replace(spec, structure="" if name == "simple" else name))

        picked = choice("Structure", context.spec.structure or "simple", list(context.program.structures), commit)
        rows.insert(0, row("Structure", picked, at=node_of(context.task.at.statement).node("shape")))
    if context.workflow_name and not context.definition.workflow:
        rows.append(buttons({"Open its state diagram": lambda: context.document.enter(context.task.name)}))
    return rows


def _environment_name(typed: str) -> str:
    name = user_input.parse_name(typed)
    return name.upper() if user_input.is_words(typed) else name


def _site_rows(context: TaskFormContext) -> list[FormRow]:
    site = context.spec.find("on")
    sites = [*context.program.site_names, *context.document.policy_sites]

    def variable(item: NamedValueSpec, put: _Put) -> FormRow:
        name = FieldSpec(
            "line",
            "Environment name",
            item.name,
            lambda typed: put(replace(item, name=_environment_name(typed))),
        )
        value = context.expression(
            "Environment value", item.value, lambda text: put(replace(item, value=required(text)))
        )
        return row("", name, value, remove=lambda: put(None), at=item.at)

    def header(old: PropertySpec) -> FormRow:
        name = FieldSpec(
            "line",
            "Header name",
            old.string,
            lambda typed: context.put(old, replace(old, text=user_input.quoted(typed))),
        )
        value = context.expression(
            "Header value", old.value, lambda text: context.put(old, replace(old, value=required(text)))
        )
        return row("", name, value, remove=lambda: context.put(old, None), at=old.at)

    def put_site(name: str) -> None:
        context.put(site, PropertySpec("on", text=name) if name else None)

    callbacks = {
        "Add to its environment": lambda: context.put(None, PropertySpec("env", items=(NamedValueSpec("NAME", '""'),)))
    }
    if any(operation.kind == "http" for _, operation in context.definition.operations.values()):
        callbacks["Add a header"] = lambda: context.put(None, PropertySpec("header", '"application/json"', '"Accept"'))
    picked = choice("Site", site.text if site else "", {"": "The run's own"} | {name: name for name in sites}, put_site)
    own = {
        "on": [row("Site", picked)],
        "interpreter": interpreter_rows(context),
        "env": [variable(*found) for found in context.items("env")],
        "header": [header(one) for one in context.spec.properties if one.word == "header"],
    }
    return [*context.section_rows("Where it runs", own), buttons(callbacks)]

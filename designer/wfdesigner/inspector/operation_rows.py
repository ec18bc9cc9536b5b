"""Makes the rows for a task's operation in one state, and for its stand-in."""

from contextlib import suppress
from dataclasses import replace

import wfexec
from wfdesigner.editing.palette_items import with_operation
from wfdesigner.forms.context import required
from wfdesigner.forms.duration_rows import duration_rows
from wfdesigner.forms.rows import DURATIONS, SHARES, SIZES, FieldSpec, FormRow, choice, detail, note, row
from wfdesigner.forms.task_context import TaskFormContext
from wfdesigner.inspector.interpreter_rows import may_use_another_python
from wfdesigner.inspector.sharing_rows import shared_steps_rows
from wfexec import internal_api
from wfsl.edit import completion, declarations, user_input
from wfsl.edit.specs import OPERATIONS, NamedValueSpec, PropertySpec, TaskSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.syntax.lexicon import is_name
from wfsl.types import ANY, BUILT_IN_TYPES, PATHS, TEXT, Type

_KINDS = {
    "": "Nothing",
    "python": "Calls a Python function",
    "shell": "Runs a shell script",
    "command": "Runs a program",
    "compute": "Calculates",
    "wait": "Waits for a time",
    "wait signal": "Waits for a signal",
    "send": "Sends a signal",
    "human": "Asks a person",
    "sql": "Runs an SQL statement",
    "http": "Calls a web service",
    "compose": "Composes its own steps",
}
_NEW_WORKFLOW = "new"
_USE = "= "
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def operation_rows(context: TaskFormContext, state: str, may_use: bool) -> list[FormRow]:
    spec = context.spec
    program = context.program
    key = context.state_key(state, *OPERATIONS)
    old = spec.find(*OPERATIONS, state=key)
    options = dict(_KINDS)
    if may_use or spec.uses:
        others = [name for name in (*program.workflows, *program.tasks) if name != spec.name or context.workflow_name]
        options |= {_NEW_WORKFLOW: "Runs a new subworkflow"} | {_USE + name: f"Runs {name}" for name in others}
    kind = _USE + spec.uses if spec.uses else old.word if old else ""
    head = row(
        "What it does" if may_use else "",
        choice("What it does", kind, options, lambda new: _change_kind(context, old, key, new)),
    )
    sharing = shared_steps_rows(context, context.workflow, context.task) if context.workflow and spec.uses else []
    return [head, *sharing, *(_operation_detail_rows(context, old, key) if old else ())]


def stand_in_rows(context: TaskFormContext, state: str) -> list[FormRow]:
    fails_key = context.state_key(state, "fails")
    fails = context.spec.find("fails", state=fails_key)
    takes_key = context.state_key(state, "takes")
    takes = context.spec.find("takes", state=takes_key)

    def put_takes(value: str) -> None:
        context.put(takes, PropertySpec("takes", value, state=takes_key) if value else None)

    rows = [
        *duration_rows(context, "Takes", takes.value if takes else "", put_takes, None, has_own_field=True),
        *context.per_output("gives", context.state_key(state, "gives"), "Gives {}"),
        context.setting("fails", "Fails", "never", SHARES, fails_key),
    ]
    if fails:
        kind = FieldSpec(
            "line",
            "Kind of fault",
            fails.text,
            lambda t: context.put(fails, replace(fails, text=t.strip() and user_input.parse_name(t))),
            "exception",
        )
        rows.append(detail("With", kind))
    return [
        *rows,
        context.setting("emits", "Emits", "no stream of values", (), context.state_key(state, "emits")),
        context.setting("burns", "CPU load", "none", SHARES, context.state_key(state, "burns")),
        context.setting("holds", "Memory used", "none", SIZES, context.state_key(state, "holds")),
    ]


def _change_kind(context: TaskFormContext, old: PropertySpec | None, state: str, kind: str) -> None:
    def edit(transaction: EditTransaction) -> None:
        uses = declarations.add_workflow(transaction, context.spec.name) if kind == _NEW_WORKFLOW else ""
        uses = kind.removeprefix(_USE) if kind.startswith(_USE) else uses

        def changed(spec: TaskSpec) -> TaskSpec:
            if uses:
                kept = tuple(one for one in spec.properties if one.word not in OPERATIONS)
                return TaskSpec(spec.name, spec.label, uses=uses, properties=kept, is_multiline=spec.is_multiline)
            spec = replace(spec.swapped(old, None), uses="", arguments=())
            return with_operation(spec, kind, state) if kind else spec

        declarations.change_task(transaction, context.workflow_name, context.task.name, changed)

    context.revise(edit)


def _operation_detail_rows(context: TaskFormContext, old: PropertySpec, state: str) -> list[FormRow]:

    def put_text(text: str) -> None:
        context.put(old, replace(old, text=user_input.quoted(text)))

    def value(label: str, hint: str = "", units: tuple[str, ...] = (), is_text: bool = False) -> FormRow:
        def commit(text: str) -> None:
            context.put(old, replace(old, value=required(text)))

        return row(
            label, context.expression(label, old.value, commit, hint, units, TEXT if is_text else None), at=old.at
        )

    match old.word:
        case "python":
            field = FieldSpec(
                "line",
                "Function",
                old.string,
                lambda typed: _pick_function(context, old, typed.strip()),
                "module:function",
            )
            found = replace(field, suggestions=lambda: internal_api.functions_in(context.folder))
            return [row("Function", found, at=old.at), *_function_problem(context, old.string)]
        case "shell":
            script = FieldSpec("script", "Script", old.string, put_text)
            return [row("", script, at=old.at), note(_where_files_are(context))]
        case "sql":
            return [row("", FieldSpec("script", "Statement", old.string, put_text)), value("Database", is_text=True)]
        case "http":
            return [row("Method", choice("Method", old.string, _METHODS, put_text)), value("Address", is_text=True)]
        case "compute":
            return list(context.per_output("compute", state, "{} ="))
        case "command":
            return [value("Command", '["program", "argument"]')]
        case "wait":
            return [value("For", units=DURATIONS)]
        case "compose":
            return [note("It wires shared tasks together, from the types of its inputs to those of its outputs.")]
    return [value("Instructions" if old.word == "human" else "Signal", is_text=True)]


def _where_files_are(context: TaskFormContext) -> str:
    """Explains to the author of a script where it finds its files, with the task's own names as the examples."""
    definition = context.definition
    inputs = [one.name for one in (*definition.inputs, definition.each) if one]
    paths = [one.name for one in definition.outputs if context.program.resolve(one.type).base in PATHS]

    def variables(names: list[str], otherwise: str) -> str:
        return ", ".join(f'"${name}"' for name in list(dict.fromkeys(names))[:3] or [otherwise])

    lines = [
        "The script runs in a new, empty folder.",
        'Files beside the workflow are under "$here".',
        f"Each input is a variable, such as {variables(inputs, 'name')}. A file input gives its whole path.",
        f"Write each file output to the path in its variable, such as {variables(paths, 'result')}.",
    ]
    printed = [one.name for one in definition.outputs if one.name not in paths]
    if len(printed) == 1:
        lines.append(f"The last line that it prints is the value of {printed[0]}.")
    elif printed:
        lines.append("The last line that it prints gives the other outputs, as a JSON object.")
    return "\n".join(f"• {line}" for line in lines)


def _function_problem(context: TaskFormContext, reference: str) -> list[FormRow]:
    module = reference.partition(":")[0]
    if all(map(str.isidentifier, module.split("."))) and may_use_another_python(context):
        beside = internal_api.module_beside(module, context.folder)
        if beside is None or beside.flaw:  # that interpreter may also know syntax that this one does not
            return [note(f"the module `{module}` is left to the chosen Python, which loads it when the task runs")]
    try:
        internal_api.signature_of(reference, context.folder)
    except wfexec.Refusal as refusal:
        return [note(str(refusal))]
    return []


def _pick_function(context: TaskFormContext, old: PropertySpec, reference: str) -> None:
    """Sets the function, and takes the task's inputs and outputs from its signature. Values already given stay."""
    spec = context.spec.swapped(old, replace(old, text=user_input.quoted(required(reference))))
    with suppress(wfexec.Refusal):
        signature = internal_api.signature_of(reference, context.folder)
        is_only_operation = len(context.definition.operations) == 1
        # A parameter with the name of a file output is told where to write it, so it is no input.
        paths = tuple(o for o in spec.outputs if o.type in PATHS and any(s.name == o.name for s in signature.inputs))
        inputs = {} if is_only_operation else {pair.name: pair for pair in spec.inputs}
        inputs |= _inputs_for(signature, spec, context.sources(), {path.name for path in paths})
        outputs = tuple(
            NamedValueSpec(slot.name if is_name(slot.name) else "result", type=slot.type) for slot in signature.outputs
        )
        if len(outputs) == 1 == len(spec.outputs) and not paths:
            outputs = (replace(spec.outputs[0], type=outputs[0].type or spec.outputs[0].type),)
        kept = paths if is_only_operation else spec.outputs
        new = tuple(output for output in outputs if all(output.name != one.name for one in kept))
        spec = replace(spec, inputs=tuple(inputs.values()), outputs=kept + new)
    context.change(lambda _: spec)


def _inputs_for(
    signature: "internal_api.PythonSignature", spec: TaskSpec, sources: dict[str, Type], skipped: set[str]
) -> dict[str, NamedValueSpec]:
    """Returns an input for each parameter, with the value that it had, or a source of the same name, or its default."""
    known = {pair.name: pair for pair in spec.inputs}
    inputs = {}
    for slot in signature.inputs:
        if is_name(slot.name) and (slot.is_required or slot.default) and slot.name not in skipped:
            fitting = completion.fitting(sources, BUILT_IN_TYPES.get(slot.type.partition("[")[0], ANY))
            namesake = next((one for one in fitting if one.rpartition(".")[2] == slot.name), "")
            old = known.get(slot.name, NamedValueSpec(slot.name))
            inputs[slot.name] = NamedValueSpec(slot.name, old.value or namesake or slot.default, old.type or slot.type)
    return inputs

"""Rows for what a task does in one state, and for its stand-in."""

from contextlib import suppress
from dataclasses import replace

import wfexec
from wfdesigner.editing.parts import with_operation
from wfdesigner.forms.desk import required
from wfdesigner.forms.durations import duration_rows
from wfdesigner.forms.properties import Bench
from wfdesigner.forms.rows import DURATIONS, SHARES, SIZES, Cell, Row, choice, detail, note, row
from wfexec import backstage
from wfsl.edit import members, offers, words
from wfsl.edit.revision import Revision
from wfsl.edit.specs import OPERATIONS, Pair, Property, TaskSpec
from wfsl.syntax.lexicon import is_name
from wfsl.types import ANY, BUILT_IN_TYPES, PATHS, TEXT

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
_NEW_WORKFLOW, _USE = "new", "= "
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


def work_rows(bench: Bench, state: str, may_use: bool) -> list[Row]:
    spec, program, key = bench.spec, bench.desk.program, bench.state_key(state, *OPERATIONS)
    old, options = spec.find(*OPERATIONS, state=key), dict(_KINDS)
    if may_use or spec.uses:
        others = [name for name in (*program.workflows, *program.tasks) if name != spec.name or bench.workflow]
        options |= {_NEW_WORKFLOW: "Runs a new subworkflow"} | {_USE + name: f"Runs {name}" for name in others}
    kind = _USE + spec.uses if spec.uses else old.word if old else ""
    head = row("", choice("What it does", kind, options, lambda new: _change_kind(bench, old, key, new)))
    return [head, *(_operation_rows(bench, old, key) if old else ())]


def stand_in_rows(bench: Bench, state: str) -> list[Row]:
    fails_key = bench.state_key(state, "fails")
    fails = bench.spec.find("fails", state=fails_key)
    takes_key = bench.state_key(state, "takes")
    takes = bench.spec.find("takes", state=takes_key)

    def put_takes(value: str) -> None:
        bench.put(takes, Property("takes", value, state=takes_key) if value else None)

    rows = [
        *duration_rows(
            bench.desk, "Takes", takes.value if takes else "", put_takes, takes.at if takes else None, "no time"
        ),
        *bench.per_output("gives", bench.state_key(state, "gives"), "Gives {}"),
        bench.setting("fails", "Fails", "never", SHARES, fails_key),
    ]
    if fails:
        kind = Cell(
            "line",
            "Kind of fault",
            fails.text,
            lambda t: bench.put(fails, replace(fails, text=t.strip() and words.a_name(t))),
            "exception",
        )
        rows.append(detail("With", kind))
    return [
        *rows,
        bench.setting("emits", "Emits", "no stream of values", (), bench.state_key(state, "emits")),
        bench.setting("burns", "Burns CPU", "none", SHARES, bench.state_key(state, "burns")),
        bench.setting("holds", "Holds RAM", "none", SIZES, bench.state_key(state, "holds")),
    ]


def _change_kind(bench: Bench, old: Property | None, state: str, kind: str) -> None:
    def edit(revision: Revision) -> None:
        uses = members.add_workflow(revision, bench.spec.name) if kind == _NEW_WORKFLOW else ""
        uses = kind.removeprefix(_USE) if kind.startswith(_USE) else uses

        def changed(spec: TaskSpec) -> TaskSpec:
            if uses:
                kept = tuple(one for one in spec.properties if one.word not in OPERATIONS)
                return TaskSpec(spec.name, spec.label, uses=uses, properties=kept, is_tall=spec.is_tall)
            spec = replace(spec.swapped(old, None), uses="", arguments=())
            return with_operation(spec, kind, state) if kind else spec

        members.change_task(revision, bench.workflow, bench.task.name, changed)

    bench.desk.revise(edit)


def _operation_rows(bench: Bench, old: Property, state: str) -> list[Row]:
    desk = bench.desk

    def put_text(text: str) -> None:
        bench.put(old, replace(old, text=words.quoted(text)))

    def value(label: str, hint: str = "", units: tuple[str, ...] = (), is_text: bool = False) -> Row:
        def commit(text: str) -> None:
            bench.put(old, replace(old, value=required(text)))

        return row(label, desk.expression(label, old.value, commit, hint, units, TEXT if is_text else None), at=old.at)

    match old.word:
        case "python":
            cell = Cell(
                "line",
                "Function",
                old.string,
                lambda typed: _pick_function(bench, old, typed.strip()),
                "module:function",
            )
            found = replace(cell, offers=lambda: backstage.functions_in(desk.folder))
            return [row("Function", found, at=old.at), *_about_function(bench, old.string)]
        case "shell":
            script = Cell("script", "Script", old.string, put_text)
            return [row("", script, at=old.at), note('Inputs and file outputs are variables, such as "$name".')]
        case "sql":
            return [row("", Cell("script", "Statement", old.string, put_text)), value("Database", is_text=True)]
        case "http":
            return [row("Method", choice("Method", old.string, _METHODS, put_text)), value("Address", is_text=True)]
        case "compute":
            return list(bench.per_output("compute", state, "{} ="))
        case "command":
            return [value("Words", '["program", "argument"]')]
        case "wait":
            return [value("For", units=DURATIONS)]
        case "compose":
            return [note("It wires shared tasks together, from the types of its inputs to those of its outputs.")]
    return [value("Instructions" if old.word == "human" else "Signal", is_text=True)]


def _about_function(bench: Bench, reference: str) -> list[Row]:
    try:
        backstage.signature_of(reference, bench.desk.folder)
    except wfexec.Refusal as refusal:
        return [note(str(refusal))]
    return []


def _pick_function(bench: Bench, old: Property, reference: str) -> None:
    """The function's signature gives the task its inputs and outputs. What was wired stays wired."""
    spec = bench.spec.swapped(old, replace(old, text=words.quoted(required(reference))))
    with suppress(wfexec.Refusal):
        signature = backstage.signature_of(reference, bench.desk.folder)
        is_alone = len(bench.definition.operations) == 1
        paths = tuple(o for o in spec.outputs if o.type in PATHS and any(s.name == o.name for s in signature.inputs))
        known, sources = {pair.name: pair for pair in spec.inputs}, bench.desk.sources()
        inputs = {} if is_alone else dict(known)
        for slot in signature.inputs:
            if is_name(slot.name) and (slot.is_required or slot.default) and all(slot.name != o.name for o in paths):
                fitting = offers.fitting(sources, BUILT_IN_TYPES.get(slot.type.partition("[")[0], ANY))
                namesake = next((one for one in fitting if one.rpartition(".")[2] == slot.name), "")
                had = known.get(slot.name, Pair(slot.name))
                inputs[slot.name] = Pair(slot.name, had.value or namesake or slot.default, had.type or slot.type)
        outputs = tuple(
            Pair(slot.name if is_name(slot.name) else "result", type=slot.type) for slot in signature.outputs
        )
        if len(outputs) == 1 == len(spec.outputs) and not paths:
            outputs = (replace(spec.outputs[0], type=outputs[0].type or spec.outputs[0].type),)
        kept = paths if is_alone else spec.outputs
        new = tuple(output for output in outputs if all(output.name != one.name for one in kept))
        spec = replace(spec, inputs=tuple(inputs.values()), outputs=kept + new)
    bench.change(lambda _: spec)

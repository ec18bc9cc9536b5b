"""The form of a task."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.editing import library, parts
from wfdesigner.editing.choosing import attempt
from wfdesigner.editing.hands import Landing
from wfdesigner.forms.composing import composing_rows
from wfdesigner.forms.desk import Desk, given_by_arrows, required, with_hints, with_new
from wfdesigner.forms.properties import Bench
from wfdesigner.forms.repairs import check_rows, policy_spans, remedy_rows
from wfdesigner.forms.rows import DURATIONS, SIZES, Cell, Commit, Form, Group, Row, buttons, choice, detail, note, row
from wfdesigner.forms.work import stand_in_rows, work_rows
from wfsl.edit import members, renaming, words
from wfsl.edit.connecting import Link
from wfsl.edit.revision import Revision
from wfsl.edit.specs import CLAIMS, Pair, Pairs, Property, ResourceSpec, assigned, node_of, unquoted, value_in
from wfsl.model.declarations import Task
from wfsl.types import LIST, PATHS, TEXT, Type

_CLAIM_WORDS = {"needs": "Needs", "keeps": "Keeps", "releases": "Releases"}
_Put = Callable[[Pair | None, str], None]


def task_form(
    desk: Desk, task: Task, extras: dict[str, Callable[[], object]], renamed: Commit = lambda _: None
) -> Form:
    """`extras` are the window's own buttons for it. `renamed` hears a shared task's new name."""
    bench = Bench.of(desk, task)
    spec, working = bench.spec, bench.definition.structure.working_state

    planned = policy_spans(desk, bench.ward)

    def group(title: str, rows: list[Row], *present: str) -> Group:
        return Group(title, rows, is_open=any(one.word in present for one in spec.properties))

    groups = [
        Group(
            "",
            [
                desk.label(spec.label, lambda label: bench.change(lambda s: replace(s, label=label))),
                _name(bench, renamed),
            ],
        ),
        Group("What it does", [*work_rows(bench, working, may_use=True), *([buttons(extras)] if extras else [])]),
        Group("Inputs", _arguments(bench) if spec.uses else _inputs(bench)),
        Group("Outputs", _outputs(bench)),
        group("For the planner", composing_rows(bench), "compose", "cost", "size", "where", "branch"),
        group("Repeat", _repeating(bench), "for each", "limit"),
        group("Who, and how soon", _queueing(bench), *CLAIMS, "priority", "deadline", "escalate to", "patience"),
        Group("If it fails", _failing(bench), is_open=bool(planned or spec.find("timeout", "check", "carry"))),
        group("Afterwards", _afterwards(bench), "set"),
        Group("States", _states(bench), is_open=bool(spec.structure)),
        group("Stand-in", stand_in_rows(bench, working), "takes", "gives", "fails", "emits", "burns", "holds"),
        group("Where it runs", _placing(bench), "on", "cores", "memory", "env", "header"),
        group("As a stream", _streaming(bench), "stateful", "buffer", "checkpoint every"),
    ]
    return Form("Task" if desk.workflow else "Shared task", groups, [node_of(task.at.statement), *planned])


def _name(bench: Bench, renamed: Commit) -> Row:
    def rename(typed: str) -> None:
        if (workflow := bench.workflow) is None:
            bench.desk.revise(lambda revision: renamed(renaming.rename_declaration(revision, bench.task.name, typed)))
        else:
            bench.desk.document.revise(lambda r: [renaming.rename_task(r, workflow, bench.task.name, typed)])

    return row("Name", Cell("line", "Name", bench.task.name, rename))


def _inputs(bench: Bench) -> list[Row]:
    def change(changed: Callable[[Pairs], Pairs]) -> None:
        bench.change(lambda spec: replace(spec, inputs=changed(spec.inputs)))

    def rename(revision: Revision, old: str, new: str) -> str:
        return renaming.rename_input(revision, bench.task_in(revision), old, new)

    types = [bench.desk.program.resolve(given.type) for given in bench.task.inputs]
    desk = bench.outer_desk
    rows = desk.parameters("Input", bench.spec.inputs, types, change, rename, lambda held: ("From", held))
    rules = bench.desk.workflow.rules if bench.desk.workflow else ()
    rows = with_hints(rows, given_by_arrows(rules, bench.task.name))
    return [*rows, buttons({"Add an input": lambda: change(lambda pairs: with_new(pairs, "value"))})]


def _arguments(bench: Bench) -> list[Row]:
    arguments, declared = bench.spec.arguments, {given.name: given for given in bench.definition.inputs}
    desk = bench.outer_desk

    def argument(name: str) -> Row:
        def commit(value: str) -> None:
            bench.change(lambda spec: replace(spec, arguments=assigned(spec.arguments, name, value)))

        given = declared.get(name)
        hint, held = (
            given.value.at.text if given and given.value else "",
            desk.program.resolve(given.type if given else None),
        )
        cell = desk.expression(f"{name} value", value_in(arguments, name), commit, hint, held=held)
        return row(name, cell, at=next((pair.at for pair in arguments if pair.name == name), None))

    rows = list(map(argument, dict.fromkeys([*declared, *(pair.name for pair in arguments)])))
    remark = library.remark_on(desk.program, bench.definition.workflow or bench.definition.layers[-1])
    return [*(rows or [note("It takes none.")]), *([note(remark)] if remark and bench.definition.is_known else [])]


def _outputs(bench: Bench) -> list[Row]:
    def change(changed: Callable[[Pairs], Pairs]) -> None:
        bench.change(lambda spec: replace(spec, outputs=changed(spec.outputs)))

    def rename(revision: Revision, old: str, new: str) -> str:
        return renaming.rename_output(revision, bench.task_in(revision), old, new)

    types = [bench.desk.program.resolve(output.type) for output in bench.definition.outputs]
    if bench.spec.uses:
        given = ", ".join(
            f"{output.name}: {held}" for output, held in zip(bench.definition.outputs, types, strict=True)
        )
        return [note(given or "It gives none.")]

    def file_name(held: Type) -> tuple[str, Type]:
        return "Named" * (held.base in PATHS), TEXT

    rows = bench.desk.parameters("Output", bench.spec.outputs, types, change, rename, file_name)
    return [*rows, buttons({"Add an output": lambda: change(lambda pairs: with_new(pairs, "result"))})]


def _repeating(bench: Bench) -> list[Row]:
    each = bench.spec.find("for each")

    def put_list(value: str) -> None:
        bench.put(each, replace(each or Property("for each", text="item"), value=value) if value else None)

    items = bench.desk.expression(
        "For each of", each.value if each else "", put_list, "no list: it runs once", held=LIST
    )
    rows = [row("For each of", items, at=each.at if each else None)]
    if each:
        item = Cell("line", "Item", each.text, lambda typed: bench.put(each, replace(each, text=words.a_name(typed))))
        rows += [
            row("Called", item),
            bench.setting("enough", "Enough", "all"),
            bench.setting("at least", "At least", "all; or 90%"),
        ]
    return [*rows, bench.setting("limit", "At once", "no limit")]


def _queueing(bench: Bench) -> list[Row]:
    desk = bench.desk
    known = [*(held.name for held in (desk.workflow.resources if desk.workflow else ())), *desk.program.resources]

    def claim(word: str, item: Pair, put: _Put) -> Row:
        count = Cell(
            "line", "How many", item.value, lambda n: put(replace(item, value=words.a_count(n)), word), "1", stretch=1
        )
        resource = choice("Resource", item.name, known, lambda name: put(replace(item, name=name), word))
        verb = choice("Claim", word, _CLAIM_WORDS, partial(put, item))
        return row("", verb, count, resource, remove=lambda: put(None, word), at=item.at)

    def add(revision: Revision, name: str | None) -> None:
        claimed = Pair(name or members.add_resource(revision, None, ResourceSpec("worker", capacity="1")))
        members.change_task(
            revision, bench.workflow, bench.task.name, lambda s: s.swapped(None, Property("needs", items=(claimed,)))
        )

    free = [name for name in known if all(name != item.name for _, item, _ in bench.items(*CLAIMS))]
    deeds = {"Add a need": lambda: desk.revise(partial(add, name=free[0]))} if free else {}
    return [
        *(claim(*found) for found in bench.items(*CLAIMS)),
        buttons(deeds | {"Add a new resource": lambda: desk.revise(partial(add, name=None))}),
        bench.setting("priority", "Priority", "0; higher goes first"),
        bench.setting("deadline", "Deadline", "none", DURATIONS),
        *_escalations(bench),
        bench.setting("patience", "Gives up after", "never", DURATIONS),
    ]


def _escalations(bench: Bench) -> list[Row]:
    def rows_of(old: Property) -> list[Row]:
        def put(new: Property) -> None:
            bench.put(old, new)

        priority = bench.desk.expression(
            "Raised priority", old.value, lambda new: put(replace(old, value=required(new)))
        )
        within = bench.desk.expression(
            "Time left", old.text, lambda new: put(replace(old, text=required(new))), units=DURATIONS
        )
        return [
            replace(detail("Time left", within), remove=lambda: bench.put(old, None)),
            detail("Priority then", priority, at=old.at),
        ]

    rows = [one for old in bench.spec.properties if old.word == "escalate to" for one in rows_of(old)]
    add = partial(bench.put, None, Property("escalate to", "10", "30 min"))
    return [*rows, buttons({"Raise the priority as the deadline nears": add})] if bench.spec.find("deadline") else rows


def _failing(bench: Bench) -> list[Row]:
    def carried(word: str, item: Pair, put: _Put) -> Row:
        pattern = Cell(
            "line", "Files to carry", unquoted(item.name), lambda typed: put(Pair(words.quoted(typed)), word)
        )
        return row("Carry over", pattern, remove=lambda: put(None, word))

    checks = [one for one in bench.spec.properties if one.word == "check"]
    fresh = Property("check", "true", words.unused("plausible", {one.text for one in checks}))
    deeds: dict[str, Callable[[], object]] = {
        "Add a check": lambda: bench.put(None, fresh),
        "Add files to carry": lambda: bench.put(None, Property("carry", items=(Pair('"*.chk"'),))),
    }
    handler = partial(
        attempt, bench.desk.document, lambda h: h.add(parts.TASK, Landing(after=bench.task.name, link=Link("failure")))
    )
    return [
        bench.setting("timeout", "Timeout", "none", DURATIONS),
        *(one for old in checks for one in check_rows(bench.desk, old, partial(bench.put, old))),
        *(carried(*found) for found in bench.items("carry")),
        buttons(deeds),
        *remedy_rows(bench.desk, bench.ward),
        *([buttons({"Add a task for if it fails": handler})] if bench.workflow else []),
    ]


def _afterwards(bench: Bench) -> list[Row]:
    names = [variable.name for variable in bench.desk.workflow.variables] if bench.desk.workflow else []

    def assignment(word: str, item: Pair, put: _Put) -> list[Row]:
        variable = choice("Variable", item.name, names, lambda name: put(replace(item, name=name), word))
        value = bench.desk.expression("Set to", item.value, lambda text: put(replace(item, value=required(text)), word))
        return [row("Set", variable, remove=lambda: put(None, word)), detail("To", value, at=item.at)]

    rows = [one for found in bench.items("set") for one in assignment(*found)]
    if not names:
        return [
            *rows,
            note("It can set the workflow's variables, once there are some. Click the empty canvas to add one."),
        ]
    return [
        *rows,
        buttons({"Add an assignment": lambda: bench.put(None, Property("set", items=(Pair(names[0], names[0]),)))}),
    ]


def _states(bench: Bench) -> list[Row]:
    structure, document = bench.definition.structure, bench.desk.document
    rows = [note(" → ".join(state for state in structure.states[:-1] if state not in structure.failure))]
    if not bench.spec.uses:

        def commit(name: str) -> None:
            bench.change(lambda spec: replace(spec, structure=name * (name != "simple")))

        picked = choice("Structure", bench.spec.structure or "simple", list(bench.desk.program.structures), commit)
        rows.insert(0, row("Structure", picked, at=node_of(bench.task.at.statement).node("shape")))
    if bench.workflow and not bench.definition.workflow:
        rows.append(buttons({"Open its state diagram": lambda: document.enter(bench.task.name)}))
    return rows


def _placing(bench: Bench) -> list[Row]:
    desk, site = bench.desk, bench.spec.find("on")
    sites = [*desk.program.site_names, *desk.document.policy_sites]

    def variable(word: str, item: Pair, put: _Put) -> Row:
        name = Cell(
            "line", "Environment name", item.name, lambda typed: put(replace(item, name=words.a_name(typed)), word)
        )
        value = desk.expression(
            "Environment value", item.value, lambda text: put(replace(item, value=required(text)), word)
        )
        return row("", name, value, remove=lambda: put(None, word), at=item.at)

    def header(old: Property) -> Row:
        name = Cell(
            "line", "Header name", old.string, lambda typed: bench.put(old, replace(old, text=words.quoted(typed)))
        )
        value = desk.expression(
            "Header value", old.value, lambda text: bench.put(old, replace(old, value=required(text)))
        )
        return row("", name, value, remove=lambda: bench.put(old, None), at=old.at)

    def put_site(name: str) -> None:
        bench.put(site, Property("on", text=name) if name else None)

    deeds = {"Add to its environment": lambda: bench.put(None, Property("env", items=(Pair("NAME", '""'),)))}
    if any(operation.kind == "http" for _, operation in bench.definition.operations.values()):
        deeds["Add a header"] = lambda: bench.put(None, Property("header", '"application/json"', '"Accept"'))
    return [
        row(
            "Site",
            choice("Site", site.text if site else "", {"": "The run's own"} | {name: name for name in sites}, put_site),
        ),
        bench.setting("cores", "Cores", "1"),
        bench.setting("memory", "Memory", "any", SIZES),
        *(variable(*found) for found in bench.items("env")),
        *(header(one) for one in bench.spec.properties if one.word == "header"),
        buttons(deeds),
    ]


def _streaming(bench: Bench) -> list[Row]:
    old = bench.spec.find("stateful")

    def commit(answer: str) -> None:
        bench.put(old, Property("stateful") if answer == "Yes" else None)

    return [
        row("Keeps state", choice("Keeps state", "Yes" if old else "No", ("No", "Yes"), commit)),
        bench.setting("buffer", "Buffer", "1000"),
        bench.setting("checkpoint every", "Saves every", "never"),
    ]

"""What a task says to the composer: its facts and size, and a composed task's branches."""

from collections.abc import Callable
from dataclasses import replace

from wfdesigner.forms.desk import required
from wfdesigner.forms.properties import Bench
from wfdesigner.forms.rows import SIZES, Cell, Row, buttons, choice, detail, note, row
from wfdesigner.sites.roster import Roster
from wfsl.edit import words
from wfsl.edit.specs import Pair, Property, commas
from wfsl.model.declarations import Contingency

_READINESS = {"": "Started on demand", "kept running": "Kept running"}


def composing_rows(bench: Bench) -> list[Row]:
    definition = bench.definition
    subjects = [one.name for one in (*definition.outputs, *definition.inputs)]
    rows = [one for found in bench.items("where") for one in _fact(bench, subjects, *found)]
    deeds: dict[str, Callable[[], object]] = {}
    if subjects:
        name = words.unused(f"{subjects[0]}.area", [item.name for _, item, _ in bench.items("where")])
        deeds["Add a fact"] = lambda: bench.put(None, Property("where", items=(Pair(name, '"north"'),)))
    if not definition.is_composed:
        return [
            bench.setting("cost", "Cost", "1"),
            bench.setting("size", "Output size", "0", SIZES),
            *rows,
            buttons(deeds),
        ]
    lines = [one for one in bench.spec.properties if one.word == "branch"]
    rows += [
        one
        for line, branch in zip(lines, bench.task.contingencies, strict=True)
        for one in _branch(bench, line, branch)
    ]
    if feared := next(iter(bench.desk.program.parts), None):
        fresh = Property("branch", f"without {feared}", words.unused("fallback", [line.text for line in lines]))
        deeds["Add a branch"] = lambda: bench.put(None, fresh)
    return [*rows, buttons(deeds), note("A branch takes over when what it does without fails or is lost.")]


def _fact(
    bench: Bench, subjects: list[str], word: str, item: Pair, put: Callable[[Pair | None, str], None]
) -> list[Row]:
    subject, _, name = item.name.partition(".")
    of = choice("Fact of", subject, subjects, lambda new: put(replace(item, name=f"{new}.{name}"), word))
    key = Cell("line", "Fact", name, lambda new: put(replace(item, name=f"{subject}.{words.a_name(new)}"), word))
    value = bench.desk.expression(
        f"{item.name} value", item.value, lambda new: put(replace(item, value=required(new)), word)
    )
    return [row("", of, key, remove=lambda: put(None, word)), detail("Is", value, at=item.at)]


def _branch(bench: Bench, line: Property, branch: Contingency) -> list[Row]:
    program = bench.desk.program
    heard = f"signal {words.quoted(branch.signal)}" if branch.signal is not None else ""
    parts = {
        "without": commas(one.name for one in branch.without),
        "on": branch.monitor.name if branch.monitor else heard,
        "readiness": "kept running" * branch.is_kept_running,
    }

    def put(**changes: str) -> None:
        now = parts | changes
        rest = [f"without {required(now['without'])}", now["on"] and f"on {now['on']}", now["readiness"]]
        bench.put(line, replace(line, value=" ".join(filter(None, rest))))

    def put_without(typed: str) -> None:
        put(without=commas(map(words.a_name, typed.replace(",", " ").split())))

    def put_signal(typed: str) -> None:
        put(on=f"signal {words.quoted(typed.strip())}" if typed.strip() else "")

    name = Cell("line", "Branch", branch.name, lambda typed: bench.put(line, replace(line, text=words.a_name(typed))))
    known = [*program.parts, *Roster.of(bench.desk.document).program.site_names]
    alerts = {"": "Nothing else", heard or 'signal "alarm"': "A signal"} | {
        one: f"The monitor {one}" for one in program.monitors
    }
    return [
        row("Branch", name, remove=lambda: bench.put(line, None), at=line.at),
        detail("Without", Cell("line", "Without", parts["without"], put_without, "tasks and sites", lambda: known)),
        detail("Also on", choice("Also on", parts["on"], alerts, lambda new: put(on=new))),
        *[detail("Signal", Cell("line", "Its signal", branch.signal or "", put_signal))] * bool(heard),
        detail("Its steps", choice("Its steps", parts["readiness"], _READINESS, lambda new: put(readiness=new))),
    ]

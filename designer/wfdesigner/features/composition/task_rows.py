"""Makes the rows of a task's Composition section: its facts, cost and size, and a composed task's branches."""

from collections.abc import Callable
from dataclasses import replace

from wfdesigner.document.site_list import SiteListModel
from wfdesigner.forms.context import required
from wfdesigner.forms.rows import FieldSpec, FormRow, buttons, choice, detail, note, row
from wfdesigner.forms.task_context import TaskFormContext
from wfsl.edit import label_renaming, user_input
from wfsl.edit.specs import NamedValueSpec, PropertySpec, commas
from wfsl.model.declarations import Contingency

_READINESS = {"": "Started on demand", "kept running": "Kept running"}


def composition_rows(context: TaskFormContext) -> list[FormRow]:
    definition = context.definition
    subjects = [one.name for one in (*definition.outputs, *definition.inputs)]
    rows = [one for found in context.items("where") for one in _fact(context, subjects, *found)]
    callbacks: dict[str, Callable[[], object]] = {}
    if subjects:
        name = user_input.unused(f"{subjects[0]}.area", [item.name for item, _ in context.items("where")])
        callbacks["Add a fact"] = lambda: context.put(
            None, PropertySpec("where", items=(NamedValueSpec(name, '"north"'),))
        )
    if not definition.is_composed:
        return [*context.section_rows("Composition", {"where": rows, "branch": []}), buttons(callbacks)]
    lines = [one for one in context.spec.properties if one.word == "branch"]
    rows += [
        one
        for line, branch in zip(lines, context.task.contingencies, strict=True)
        for one in _branch(context, line, branch)
    ]
    if first_task := next(iter(context.program.parts), None):
        fresh = PropertySpec(
            "branch", f"without {first_task}", user_input.unused("fallback", [line.text for line in lines])
        )
        callbacks["Add a branch"] = lambda: context.put(None, fresh)
    return [*rows, buttons(callbacks), note("A branch takes over when what it does without fails or is lost.")]


def _fact(
    context: TaskFormContext,
    subjects: list[str],
    item: NamedValueSpec,
    put: Callable[[NamedValueSpec | None], None],
) -> list[FormRow]:
    subject, _, name = item.name.partition(".")
    of = choice("Fact of", subject, subjects, lambda new: put(replace(item, name=f"{new}.{name}")))
    key = FieldSpec(
        "line", "Fact", name, lambda new: put(replace(item, name=f"{subject}.{user_input.parse_name(new)}"))
    )
    value = context.expression(f"{item.name} value", item.value, lambda new: put(replace(item, value=required(new))))
    return [row("", of, key, remove=lambda: put(None)), detail("Is", value, at=item.at)]


def _branch(context: TaskFormContext, line: PropertySpec, branch: Contingency) -> list[FormRow]:
    signal_trigger = f"signal {user_input.quoted(branch.signal)}" if branch.signal is not None else ""
    parts = {
        "without": commas(one.name for one in branch.without),
        "on": branch.monitor.name if branch.monitor else signal_trigger,
        "readiness": ("kept running" if branch.is_kept_running else ""),
    }

    def put(**changes: str) -> None:
        now = parts | changes
        rest = [f"without {required(now['without'])}", now["on"] and f"on {now['on']}", now["readiness"]]
        context.put(line, replace(line, value=" ".join(filter(None, rest))))

    def put_without(typed: str) -> None:
        parts = label_renaming.names_meant(typed, context.program.tasks.values(), known)
        # Known names may also stand side by side with only spaces between them.
        names = [name for part in parts for name in (part.split() if set(part.split()) <= set(known) else [part])]
        put(without=commas(map(user_input.parse_name, names)))

    def put_signal(typed: str) -> None:
        put(on=f"signal {user_input.quoted(typed.strip())}" if typed.strip() else "")

    name = FieldSpec(
        "line", "Branch", branch.name, lambda typed: context.put(line, replace(line, text=user_input.parse_name(typed)))
    )
    known = [*context.program.parts, *SiteListModel.of(context.document).program.site_names]
    alerts = {"": "Nothing else", signal_trigger or 'signal "alarm"': "A signal"} | {
        one: f"The monitor {one}" for one in context.program.monitors
    }
    return [
        row("Branch", name, remove=lambda: context.put(line, None), at=line.at),
        detail(
            "Without", FieldSpec("line", "Without", parts["without"], put_without, "tasks and sites", lambda: known)
        ),
        detail("Also on", choice("Also on", parts["on"], alerts, lambda new: put(on=new))),
        *(
            [detail("Signal", FieldSpec("line", "Its signal", branch.signal or "", put_signal))]
            if signal_trigger
            else []
        ),
        detail("Its steps", choice("Its steps", parts["readiness"], _READINESS, lambda new: put(readiness=new))),
    ]

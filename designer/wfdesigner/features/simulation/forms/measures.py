"""Makes the rows for a scenario's own measures."""

import re
from dataclasses import replace
from functools import partial

from wfdesigner.features.simulation.forms.context import ScenarioFormContext
from wfdesigner.forms.condition_rows import condition_rows
from wfdesigner.forms.context import required
from wfdesigner.forms.rows import DURATIONS, FieldSpec, FormRow, buttons, choice, detail
from wfsl.edit import label_renaming, scenarios, user_input
from wfsl.edit.scenario_lines import MeasureSpec
from wfsl.edit.specs import unquoted
from wfsl.edit.transaction import EditTransaction
from wfsl.model.scenarios import CASE_FACTS

# The usual measures, which need no expression.
_PATTERNS = {
    "cycle_time <= {time}": "Share finished in time",
    "started({task}) <= {time}": "Share started in time",
    "started({task})": "Time until a task",
    "waited({task})": "Wait for a task",
    "cycle_time": "Time from start to end",
}
# A measure that the user has not named takes its name from its kind.
_FIRST_NAME = "in_time"
_NAMES = {"started({task})": "time_until", "waited({task})": "waiting_time", "cycle_time": "total_time"}
_UNCHOSEN_NAME = re.compile(rf"({'|'.join([_FIRST_NAME, *_NAMES.values()])})(_\d+)?")
_SLOTS = {"task": r"(?P<task>\w+)", "time": r"(?P<time>[\d._]+ *[a-z]+)"}
_ANY = ""


def measure_rows(context: ScenarioFormContext) -> list[FormRow]:
    own = context.own_lines(MeasureSpec)
    inherited = context.inherited_lines(MeasureSpec)
    name = user_input.unused(_FIRST_NAME, {line.name for line in (*own, *inherited)})
    return [
        *(one for line in inherited for one in context.inherited_rows([line], title_of, f"the measure {line.name}")),
        *(one for line in own for one in _rows_of(context, line)),
        buttons({"Add a measure": partial(context.add, MeasureSpec(name, "cycle_time <= 4 h"))}),
    ]


def title_of(line: MeasureSpec) -> str:
    return unquoted(line.label) or line.name


def tasks_of(context: ScenarioFormContext) -> dict[str, str]:
    """Returns the labels of the simulated workflow's tasks at any depth, by name."""
    flows = context.program.workflows_used_by(context.simulated_workflow) if context.simulated_workflow else []
    return {task.name: " ".join((task.label or task.name).split()) for workflow in flows for task in workflow.tasks}


def _rows_of(context: ScenarioFormContext, line: MeasureSpec) -> list[FormRow]:
    workflow = context.simulated_workflow
    tasks = tasks_of(context)
    local = [*CASE_FACTS, *tasks, *(output.name for output in (workflow.outputs if workflow else ()))]
    context = replace(context, workflow=workflow, local=local)
    values = (*workflow.outputs, *workflow.inputs, *workflow.variables) if workflow else ()
    attributes = [one.name for one in (*workflow.inputs, *workflow.outputs, *workflow.variables)] if workflow else []
    testable = {one.name: context.program.resolve(one.type) for one in values} | CASE_FACTS
    pattern, slots = _recognised(line.value)

    def format_measure(new: str, **changed: str) -> str:
        filled = {"task": next(iter(tasks), "task_name"), "time": "4 h"} | slots | changed
        return new.format(**filled) if new else f"({line.value})"  # or it would be recognised again

    def put(part: str, name: str, hint: str = "") -> FieldSpec:
        return context.expression(
            name, getattr(line, part), context.setter(line, part, user_input.parse_condition), hint
        )

    def rename(typed: str) -> None:
        context.revise(
            lambda transaction: label_renaming.name_measure(transaction, context.spec.name, line.name, typed)
        )

    def put_kind(new: str) -> None:
        def edit(transaction: EditTransaction) -> None:
            scenarios.put_scenario(transaction, context.spec.swapped(line, replace(line, value=format_measure(new))))
            transaction.apply()
            if (name := _name_for(context, line, new)) != line.name:
                label_renaming.name_measure(transaction, context.spec.name, line.name, name)

        context.revise(edit)

    kinds = _PATTERNS | {_ANY: "Any expression"}
    rows = [
        context.heading(line, "", FieldSpec("line", "Measure name", line.name, rename)),
        detail(
            "Label", replace(context.label(line.label, context.setter(line, "label")).fields[0], name="Measure label")
        ),
        detail("Kind", choice("Kind of measure", pattern, kinds, put_kind)),
    ]
    if "task" in slots:
        put_task = context.setter(line, "value", lambda task: format_measure(pattern, task=task))
        rows.append(detail("Task", choice("Measured task", slots["task"], tasks, put_task)))
    if "time" in slots:
        put_time = context.setter(line, "value", lambda time: format_measure(pattern, time=required(time)))
        rows.append(detail("Within", context.expression("Within", slots["time"], put_time, units=DURATIONS)))
    if pattern == _ANY:
        put_value = context.setter(line, "value", lambda text: user_input.parse_condition(required(text)))
        rows.append(detail("Expression", context.expression("Measured", line.value, put_value)))
    return [
        *rows,
        detail("Only if", put("condition", "Only if", "every case")),
        *condition_rows(context, "Only if", line.condition, testable, context.setter(line, "condition")),
        detail("Split by", replace(put("split", "Split by", "nothing"), suggestions=lambda: attributes)),
    ]


def _name_for(context: ScenarioFormContext, line: MeasureSpec, pattern: str) -> str:
    """Returns the name that suits a measure of a new kind. One that the user has chosen or inherits stays."""
    inherited = {one.name for one in context.inherited if isinstance(one, MeasureSpec)}
    unchosen = _UNCHOSEN_NAME.fullmatch(line.name)
    stem = _NAMES.get(pattern, _FIRST_NAME)
    if pattern == _ANY or not unchosen or unchosen[1] == stem or line.name in inherited:
        return line.name
    return user_input.unused(stem, {*inherited, *(one.name for one in context.own_lines(MeasureSpec))})


def _recognised(value: str) -> tuple[str, dict[str, str]]:
    for pattern in _PATTERNS:
        shape = pattern.replace("(", r"\(").replace(")", r"\)").replace(" ", " *").format(**_SLOTS)
        if found := re.fullmatch(shape, value):
            return pattern, found.groupdict()
    return _ANY, {}

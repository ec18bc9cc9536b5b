"""Makes the rows for a scenario's opening hours, and for the cases that are there at its start."""

from dataclasses import replace
from functools import partial

from wfdesigner.features.simulation.forms.case_inputs import describe_inputs, own_input_rows
from wfdesigner.features.simulation.forms.context import ScenarioFormContext, format_time_window
from wfdesigner.forms.context import required
from wfdesigner.forms.rows import FormRow, buttons, caption, choice, detail, note, row
from wfsl.diagram.text_metrics import one_line
from wfsl.edit.scenario_lines import OpeningSpec, PresentSpec, TimeWindowSpec

_SEND_HOME = "send home"
_AT_CLOSING = {"": "Serve the queue", _SEND_HOME: "Send the queue home"}


def opening_rows(context: ScenarioFormContext) -> list[FormRow]:
    own = context.own_lines(OpeningSpec)
    inherited = context.inherited_lines(OpeningSpec)
    at_closing = _SEND_HOME if any(line.at_closing == _SEND_HOME for line in own or inherited) else ""

    def put_at_closing(way: str) -> None:
        spec = context.spec
        for line in own:
            spec = spec.swapped(line, replace(line, at_closing=way))
        context.write(spec)

    def describe(line: OpeningSpec) -> str:
        return f"open {format_time_window(line.when)}" + (", then sent home" if at_closing else "")

    hours = (
        TimeWindowSpec("09:00", "13:00", "sat") if own or inherited else TimeWindowSpec("09:00", "17:00", "weekdays")
    )
    add = buttons({"Add opening hours": partial(context.add, *inherited, OpeningSpec(hours, at_closing))})
    return [
        *context.inherited_rows(inherited, describe, "the opening hours"),
        *(
            one
            for line in own
            for one in (context.heading(line, "", caption("Open")), *context.when_rows(line, line.when))
        ),
        *([row("At closing", choice("At closing", at_closing, _AT_CLOSING, put_at_closing))] if own else []),
        add,
        note("Nobody arrives outside these hours." if own or inherited else "Without any, it is always open."),
    ]


def present_rows(context: ScenarioFormContext) -> list[FormRow]:
    tasks = context.simulated_workflow.tasks if context.simulated_workflow else ()
    places = {"": "The start of the workflow"} | {task.name: one_line(task.label or task.name) for task in tasks}
    inherited = context.inherited_lines(PresentSpec)

    def rows_of(line: PresentSpec) -> list[FormRow]:
        count = context.expression("How many cases", line.count, context.setter(line, "count", required))
        return [
            context.heading(line, "Cases", count),
            detail("They are at", choice("They are at", line.task, places, context.setter(line, "task"))),
            *own_input_rows(context, line),
        ]

    def describe(line: PresentSpec) -> str:
        return line.count + (f" at {places.get(line.task, line.task)}" if line.task else "") + describe_inputs(line)

    return [
        *context.inherited_rows(inherited, describe, "the cases at the start"),
        *(one for line in context.own_lines(PresentSpec) for one in rows_of(line)),
        buttons({"Add cases": partial(context.add, *inherited, PresentSpec("10"))}),
        note("These are there when the simulation begins, such as the patients in a ward or a backlog of orders."),
    ]

"""Makes the form of a scenario, and the list of scenarios in a workflow's form."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from wfdesigner.features.simulation.forms.arrivals import arrival_rows
from wfdesigner.features.simulation.forms.case_inputs import input_rows
from wfdesigner.features.simulation.forms.context import ScenarioFormContext
from wfdesigner.features.simulation.forms.extent import extent_rows
from wfdesigner.features.simulation.forms.kinds import kind_rows
from wfdesigner.features.simulation.forms.measures import measure_rows
from wfdesigner.features.simulation.forms.open_scenario import OpenScenario
from wfdesigner.features.simulation.forms.opening_hours import opening_rows, present_rows
from wfdesigner.features.simulation.forms.staffing import staffing_groups
from wfdesigner.features.simulation.forms.targets import target_rows
from wfdesigner.features.simulation.forms.what_ifs import change_rows, sweep_rows
from wfdesigner.forms.context import FormContext
from wfdesigner.forms.rows import DURATIONS, FieldSpec, Form, FormGroup, FormRow, buttons, choice, link, note, row
from wfsl.diagram.text_metrics import one_line
from wfsl.edit import label_renaming, scenarios
from wfsl.edit.scenario_lines import ManagersSpec, MeasureSpec, OpeningSpec, PresentSpec, ScenarioTargetSpec, SweepSpec
from wfsl.edit.specs import node_of
from wfsl.model.declarations import Workflow
from wfsl.model.scenarios import Scenario
from wfsl.problems import shortened

_SERVING = {"": "One manager for all", "by site": "One at each site"}


def scenario_list(context: FormContext, workflow: Workflow) -> list[FormRow]:
    def entry(scenario: Scenario) -> FormRow:
        show = link(_title(scenario), partial(OpenScenario.of(context.document).open, scenario.name))
        return row("", show, remove=partial(_remove, context, scenario.name), at=node_of(scenario.at.statement))

    rows = list(map(entry, scenarios.scenarios_of(context.program, workflow)))
    why = note("A scenario says who arrives and who is on duty, so that you can ask “what if?”.")
    return [*(rows or [why]), buttons({"Add a scenario": partial(_add, context, workflow.name, None)})]


def scenario_form(base: FormContext, scenario: Scenario) -> Form:
    context = ScenarioFormContext.of(base, scenario)
    inputs = input_rows(context)
    has_measures = context.has_lines(MeasureSpec)
    groups = [
        FormGroup("", _head_rows(context)),
        FormGroup("What if", change_rows(context)),
        FormGroup("Arrivals", arrival_rows(context)),
        FormGroup("Kinds of case", kind_rows(context), bool(context.kinds)),
        *([FormGroup("Each case", inputs)] if inputs else []),
        FormGroup("Opening hours", opening_rows(context), context.has_lines(OpeningSpec)),
        FormGroup("Cases at the start", present_rows(context), context.has_lines(PresentSpec)),
        FormGroup("How long", extent_rows(context)),
        *staffing_groups(context),
        FormGroup("Measures", measure_rows(context), has_measures),
        FormGroup("Targets", target_rows(context), has_measures or context.has_lines(ScenarioTargetSpec)),
        FormGroup("Try a range", sweep_rows(context), context.has_lines(SweepSpec)),
        FormGroup("Task managers", _manager_rows(context), bool(context.own_lines(ManagersSpec))),
    ]
    return Form("Scenario", groups, [node_of(scenario.at.statement)])


def _head_rows(context: ScenarioFormContext) -> list[FormRow]:
    spec = context.spec
    program = context.program

    def rename(typed: str) -> None:
        context.revise(lambda transaction: label_renaming.name_scenario(transaction, spec.name, typed))

    def base_on(name: str) -> None:
        context.write(
            replace(spec, like=name, workflow="") if name else scenarios.without_inheritance(program, context.scenario)
        )

    siblings = scenarios.scenarios_of(program, context.simulated_workflow) if context.simulated_workflow else []
    bases = {
        one.name: _title(one)
        for one in siblings
        if all(context.scenario is not other for other in (one, *scenarios.ancestors_of(program, one)))
    }
    rows = [
        context.label(spec.label, lambda label: context.write(replace(spec, label=label))),
        row("Name", FieldSpec("line", "Name", spec.name, rename)),
    ]
    if bases or spec.like:
        rows.append(row("Varies", choice("Varies", spec.like, {"": "No other scenario"} | bases, base_on)))
    callbacks: dict[str, Callable[[], object]] = {
        "All scenarios": OpenScenario.of(context.document).close,
        "Add a variant": partial(_add, context, "", spec.name),
        "Remove": partial(_remove, context, spec.name),
    }
    return [*rows, buttons(callbacks)]


def _manager_rows(context: ScenarioFormContext) -> list[FormRow]:
    old = next(iter(context.own_lines(ManagersSpec)), None)
    inherited = next(iter(context.inherited_lines(ManagersSpec)), None)
    line = old or inherited or ManagersSpec("")

    def commit(value: str) -> None:
        context.put(old, replace(line, value=value) if value else None)

    takes = context.expression("Managers take", old.value if old else "", commit, line.value or "no time", DURATIONS)
    serving = choice(
        "Served by",
        line.serving.replace("centrally", ""),
        _SERVING,
        lambda way: context.put(old, replace(line, serving=way)),
    )
    return [
        row("Each task", takes, at=old.at if old else None),
        *([row("Served by", serving)] if line.value else []),
        note("The time that the workflow system itself spends on a task."),
    ]


def _add(context: FormContext, workflow: str, like: str | None) -> None:
    added: list[str] = []
    context.revise(lambda transaction: added.append(scenarios.add_scenario(transaction, workflow, like)))
    OpenScenario.of(context.document).open(added[0])


def _remove(context: FormContext, name: str) -> None:
    context.revise(lambda transaction: scenarios.remove_scenario(transaction, name))


def _title(scenario: Scenario) -> str:
    return shortened(one_line(scenario.label or scenario.name), 34)

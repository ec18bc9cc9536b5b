"""Removes the lines of scenarios that mention something which is gone, since one stale line would stop every run.

The diagram shows none of these lines, so each removal comes with a warning.
"""

from collections.abc import Iterator
from dataclasses import replace

from wfsl.edit.references import ReferenceFinder
from wfsl.edit.scenario_lines import Assumption, CaseSourceSpec, MeasureSpec, PresentSpec, ScenarioTargetSpec
from wfsl.edit.scenario_mentions import readings_of
from wfsl.edit.scenario_specs import ScenarioSpec
from wfsl.edit.specs import Pairs, commas
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.scenarios import STATISTICS, Scenario
from wfsl.syntax.tree import SyntaxNode


def prune_resource(transaction: EditTransaction, name: str) -> None:
    """Removes every line about a resource from all scenarios, and the targets of the measures that go with them."""
    figures = (f"{name}.utilisation", f"{name}.queue")

    def is_about_it(line: Assumption) -> bool:
        if isinstance(line, MeasureSpec) and isinstance(line.at, SyntaxNode):
            return any(readings_of(line.at, name))
        return line.figure in figures if isinstance(line, ScenarioTargetSpec) else line.is_about(name)

    before = transaction.program
    for scenario in _own_scenarios(before):
        spec = ScenarioSpec.of(scenario)
        if gone := list(filter(is_about_it, spec.assumptions)):
            rewrite_and_warn(transaction, scenario, spec.without(*gone))
    prune_scenarios(transaction, before)


def prune_scenarios(transaction: EditTransaction, before: Program) -> None:
    """Removes what names a task or a value which is gone since `before`, and then the targets of lost measures."""
    for prune in (_without_readers, _without_targets):
        program = transaction.apply()
        for scenario in _own_scenarios(program):
            old = before.scenarios.get(scenario.name)
            if old and (lost := names_known(before, old) - names_known(program, scenario)):
                spec = ScenarioSpec.of(scenario)
                if (left := prune(spec, lost, ReferenceFinder(before, before.workflow_of(old)))) != spec:
                    rewrite_and_warn(transaction, scenario, left)
    transaction.apply()


def rewrite_and_warn(transaction: EditTransaction, scenario: Scenario, left: ScenarioSpec) -> None:
    """Rewrites a scenario as what is `left` of it, and warns of each part that it loses."""
    transaction.rewrite(scenario.at.statement, left.lines())
    spec = ScenarioSpec.of(scenario)
    inputs = _inputs_given_by(spec) - _inputs_given_by(left)
    losses = [f"its value for `{name}`" for name in sorted(inputs)]
    for line in spec.assumptions:
        if line in left.assumptions or (inputs and isinstance(line, CaseSourceSpec)):
            continue
        if isinstance(line, MeasureSpec) and replace(line, split="") in left.assumptions:
            losses.append(f"the split of {described(line)}")
        else:
            losses.append(described(line))
    # One edit prunes in several passes, and their losses read best as one sentence.
    opening = f"the scenario `{scenario.name}` loses "
    warnings = transaction.warnings
    earlier = [warning.removeprefix(opening) for warning in warnings if warning.startswith(opening)]
    warnings[:] = [warning for warning in warnings if not warning.startswith(opening)]
    warnings.append(opening + commas([*earlier, *losses]))


def described(line: Assumption) -> str:
    """Returns the words by which a notice refers to a line of a scenario."""
    if isinstance(line, MeasureSpec):
        return f"the measure `{line.name}`"
    if isinstance(line, ScenarioTargetSpec):
        return f"the target `{line.figure} {line.comparison} {line.bound}`"
    return f"the line `{line}`"


def _inputs_given_by(spec: ScenarioSpec) -> set[str]:
    given = (spec.arguments, *(line.arguments for line in spec.lines_of(CaseSourceSpec)))
    return {pair.name for pairs in given for pair in pairs}


def _without_readers(spec: ScenarioSpec, lost: set[tuple[str, str]], finder: ReferenceFinder) -> ScenarioSpec:
    for line in spec.assumptions:
        if isinstance(line, MeasureSpec) and isinstance(line.at, SyntaxNode):
            stale = [read.at for read in finder.in_measure(line.at) if (read.kind, read.subject) in lost]
            is_only_split = (split := line.at.node("split")) and all(at.start >= split.start for at in stale)
            spec = spec.swapped(line, replace(line, split="") if is_only_split else None) if stale else spec
        elif isinstance(line, PresentSpec) and ("output", line.task) in lost:
            spec = spec.without(line)
        elif isinstance(line, CaseSourceSpec):
            spec = spec.swapped(line, replace(line, arguments=_still_inputs(line.arguments, lost)))
    return replace(spec, arguments=_still_inputs(spec.arguments, lost))


def _still_inputs(arguments: Pairs, lost: set[tuple[str, str]]) -> Pairs:
    return tuple(pair for pair in arguments if ("input", pair.name) not in lost)


def _without_targets(spec: ScenarioSpec, lost: set[tuple[str, str]], _: ReferenceFinder) -> ScenarioSpec:
    figures = {f"{name}.wait" for kind, name in lost if kind == "timing"}
    figures |= {f"{name}.{part}".rstrip(".") for kind, name in lost if kind == "measure" for part in ("", *STATISTICS)}
    return spec.without(
        *(line for line in spec.assumptions if isinstance(line, ScenarioTargetSpec) and line.figure in figures)
    )


def names_known(program: Program, scenario: Scenario) -> set[tuple[str, str]]:
    """Returns the names that a scenario can refer to, each paired with the kind of reference."""
    known = {("measure", measure.name) for measure in program.scenario_in_full(scenario).measures}
    return known | set(_names_in(program, workflow) if (workflow := program.workflow_of(scenario)) else ())


def _names_in(program: Program, workflow: Workflow) -> Iterator[tuple[str, str]]:
    yield from (("resource", name) for name in program.resources)
    yield from (("input", value.name) for value in workflow.inputs)
    yield from (("value", value.name) for value in (*workflow.inputs, *workflow.outputs, *workflow.variables))
    yield from ((kind, task.name) for task in workflow.tasks for kind in ("output", "history"))
    yield from (("timing", task.name) for inner in program.workflows_used_by(workflow) for task in inner.tasks)


def _own_scenarios(program: Program) -> list[Scenario]:
    return [scenario for scenario in program.scenarios.values() if scenario.at.statement.path == program.path]

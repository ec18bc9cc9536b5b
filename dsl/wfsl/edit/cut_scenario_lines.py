"""Carries on the clipboard the lines that scenarios lose when tasks are cut, and puts them back at the paste."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.references import ReferenceFinder
from wfsl.edit.scenario_lines import Assumption, MeasureSpec, PresentSpec, ScenarioTargetSpec
from wfsl.edit.scenario_pruning import described, names_known
from wfsl.edit.scenario_specs import ScenarioSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.loader.files import read_program
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.syntax.tree import SyntaxNode


class CutLine(TypedDict):
    """A line of a scenario, in plain values that the clipboard can hold."""

    scenario: str
    text: str
    needs: list[list[str]]  # the kind and the name of each thing that it mentions
    lost: list[list[str]]  # those of them that the cut takes away


def lines_cut_with(program: Program, workflow: Workflow, tasks: Collection[str]) -> list[CutLine]:
    """Returns the lines that scenarios would lose with these tasks. Targets come last, as they may need a measure."""
    if not program.scenarios or workflow.at.statement.path != program.path:
        return []
    trial = EditTransaction(program)
    editor = GraphEditor(trial, workflow.name)
    for task in tasks:
        editor.remove_task(task)
    editor.commit()
    lines = []
    for name, scenario in program.scenarios.items():
        left = trial.program.scenarios[name]
        kept = ScenarioSpec.of(left).assumptions
        known = names_known(program, scenario)
        still_known = names_known(trial.program, left)
        finder = ReferenceFinder(program, program.workflow_of(scenario))
        for line in ScenarioSpec.of(scenario).assumptions:
            if line not in kept:
                needs = [list(need) for need in _mentions_of(line, finder) if need in known]
                lost = [need for need in needs if tuple(need) not in still_known]
                lines.append(CutLine(scenario=name, text=str(line), needs=needs, lost=lost))
    return sorted(lines, key=lambda line: line["text"].startswith("target "))


def put_back(transaction: EditTransaction, before: Program, lines: Sequence[CutLine]) -> None:
    """Gives scenarios back the lines whose tasks have returned since `before`, and warns of those that cannot be."""
    for cut in lines:
        program = transaction.apply()
        name = cut["scenario"]
        needs = {(kind, subject) for kind, subject in cut["needs"]}
        lost = {(kind, subject) for kind, subject in cut["lost"]}
        if name not in before.scenarios or lost <= names_known(before, before.scenarios[name]):
            continue  # the tasks were only copied, or their scenario has been removed
        scenario = program.scenarios[name]
        spec = ScenarioSpec.of(scenario)
        line = _read(cut["text"])
        if line in spec.assumptions:
            continue
        if needs <= names_known(program, scenario) and (whole := _with_line(spec, line)):
            transaction.rewrite(scenario.at.statement, whole.lines())
        else:
            transaction.warnings.append(f"the scenario `{name}` does not get back {described(line)}")
    transaction.apply()


def _with_line(spec: ScenarioSpec, line: Assumption) -> ScenarioSpec | None:
    """Returns a scenario with one more line, or None if another measure has taken that line's name."""
    if isinstance(line, MeasureSpec):
        for other in spec.lines_of(MeasureSpec):
            if other.name == line.name:
                lacks_only_split = line.split and not other.split
                return spec.swapped(other, replace(other, split=line.split)) if lacks_only_split else None
    return spec.added(line)


def _mentions_of(line: Assumption, finder: ReferenceFinder) -> Iterator[tuple[str, str]]:
    if isinstance(line, MeasureSpec) and isinstance(line.at, SyntaxNode):
        yield from ((read.kind, read.subject) for read in finder.in_measure(line.at))
    elif isinstance(line, PresentSpec):
        yield "output", line.task
    elif isinstance(line, ScenarioTargetSpec):
        subject, _, figure = line.figure.partition(".")
        yield ("timing" if figure == "wait" else "measure"), subject


def _read(text: str) -> Assumption:
    program = read_program(Path("clipboard"), lambda _: f"scenario cut {{\n{text}\n}}\n")
    return ScenarioSpec.of(program.scenarios["cut"]).assumptions[0]

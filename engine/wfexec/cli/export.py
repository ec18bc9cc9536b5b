"""`wfexec export`, which saves a picture of a workflow or its states, a BPMN model, or a run's report or provenance."""

from pathlib import Path

import click

import wfexec
import wfsl
from wfexec.cli.options import file_argument, store_option
from wfexec.cli.output import print_stderr
from wfexec.history.housekeeping import stored_run_of
from wfexec.history.provenance_export import EXPORTS
from wfexec.run_reports.pictures import render_run
from wfexec.runtime.request import workflow_named
from wfexec.writing.exports import save_export
from wfsl.diagram.layout import DiagramLayout, arrange
from wfsl.diagram.nesting import nested_layout
from wfsl.diagram.rendering import FORMATS, render
from wfsl.diagram.structures import structure_diagram
from wfsl.formats.bpmn.exporting import export_bpmn
from wfsl.loader.files import read_program
from wfsl.model.declarations import Workflow
from wfsl.model.structures import Structure
from wfsl.problems import did_you_mean, listing

_LATEST = "latest"
_BPMN = "bpmn"
_REPORT = "html"


@click.command()
@file_argument
@click.option(
    "-o",
    "--out",
    required=True,
    type=Path,
    metavar="OUT",
    help="A picture (.png, .svg, .pdf, .dot), BPMN 2.0 (.bpmn), a run's report (.html),"
    " or its provenance (.prov.json, .xes, .csv).",
)
@click.option("--workflow", metavar="NAME", help="Export this workflow instead of the first.")
@click.option("--structure", metavar="NAME", help="Draw the states of this structure, or of the task with this path.")
@click.option(
    "--run",
    "run_id",
    is_flag=False,
    flag_value=_LATEST,
    metavar="[RUN]",
    help="Take this run, or colour by it (default: the latest).",
)
@store_option
def export(
    file: Path, out: Path, workflow: str | None, structure: str | None, run_id: str | None, store: str | None
) -> None:
    """Draw a workflow or a state diagram, or write BPMN, or a run's report or provenance."""
    format = out.suffix.lower().removeprefix(".")
    provenance = next((ending for ending in EXPORTS if out.name.lower().endswith(ending)), None)
    if format not in (*FORMATS, _BPMN, _REPORT) and not provenance:
        endings = listing([*(f".{known}" for known in (*FORMATS, _BPMN, _REPORT)), *EXPORTS], "or")
        raise wfexec.Refusal(f"cannot tell what to write from the name `{out.name}`; end it with {endings}")
    run = None
    if provenance:
        run = wfexec.open_run(file, None if run_id == _LATEST else run_id, store=store)
        content = run.export(provenance)
    elif format == _REPORT:
        from wfexec.run_reports.page import run_report  # only a report needs Jinja

        if structure or workflow:
            raise wfexec.Refusal("a report shows the workflow that ran; leave out --structure and --workflow")
        run = wfexec.open_run(file, None if run_id == _LATEST else run_id, store=store)
        content = run_report(stored_run_of(run))
    elif format == _BPMN:
        if structure or run_id:
            raise wfexec.Refusal("BPMN holds a workflow, not a state diagram or a run; leave out --structure and --run")
        content = _bpmn(file, workflow)
    elif run_id is None:
        content = render(_picture(wfsl.load(file), workflow, structure), format)
    elif structure is None:
        run = wfexec.open_run(file, None if run_id == _LATEST else run_id, store=store)
        content = render_run(run, workflow, format)
    else:
        raise wfexec.Refusal("--run colours workflows, not state diagrams; leave out --run or --structure")
    program = read_program(file) if run is None or file.is_file() else run.program()
    save_export(out, content, program, store, run.id if run else None)


def _bpmn(file: Path, workflow: str | None) -> bytes:
    program = wfsl.load(file)
    exported = export_bpmn(program, workflow_named(program, workflow))
    print_stderr(*(f"{file}:{item.line}: left out: {item}" for item in exported.left_out))
    return exported.text.encode()


def _picture(program: wfsl.Program, workflow: str | None, structure: str | None) -> DiagramLayout:
    if structure is None:
        return nested_layout(program, _workflow_named(program, workflow))
    return arrange(structure_diagram(program, _structure_named(program, structure, workflow)))


def _workflow_named(program: wfsl.Program, name: str | None) -> Workflow:
    if name is None and program.main is None:
        raise wfexec.Refusal(f"`{program.path.name}` has no workflow; --structure NAME draws a state diagram")
    return workflow_named(program, name)


def _structure_named(program: wfsl.Program, name: str, workflow: str | None) -> Structure:
    if name in program.structures:
        return program.structures[name]
    scope = _workflow_named(program, workflow) if workflow else program.main
    tasks = program.tasks | {task.name: task for task in (scope.tasks if scope else ())}
    known = [*program.structures, *tasks]
    for task_name in name.split("/"):
        if task_name not in tasks:
            hint = did_you_mean(task_name, known) or f"there is {listing(known or program.structures)}"
            raise wfexec.Refusal(f"no structure or task is named `{task_name}`; {hint}")
        definition = program.define(tasks[task_name])
        tasks = {task.name: task for task in (definition.workflow.tasks if definition.workflow else ())}
        known = list(tasks)
    return definition.structure

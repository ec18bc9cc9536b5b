"""Imports BPMN 2.0 as workflows: one for each process and subprocess, and one that runs the pools."""

from pathlib import Path

from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit.user_input import quoted
from wfsl.formats.bpmn.expanding import expand
from wfsl.formats.bpmn.faults import ErrorEvents
from wfsl.formats.bpmn.import_tasks import ImportContext, comments
from wfsl.formats.bpmn.import_workflows import WorkflowText, write_workflow
from wfsl.formats.bpmn.messages import assign_signals
from wfsl.formats.bpmn.model import START, BpmnModel
from wfsl.formats.bpmn.naming import UniqueNames
from wfsl.formats.bpmn.pools import collaboration, needs_collaboration
from wfsl.formats.bpmn.positions import layout_lines
from wfsl.formats.bpmn.pruning import prune
from wfsl.formats.bpmn.reading import read_model
from wfsl.formats.result import Imported, with_heading
from wfsl.formats.xml_tree import XmlElement
from wfsl.loader.files import read_program
from wfsl.model.structures import BUILT_IN_STRUCTURES
from wfsl.types import BUILT_IN_TYPES

_PLACEHOLDERS = (
    "BPMN holds no figures, so every `takes`, `gives`, `fails` and capacity is a placeholder, and so is the scenario. "
    "A task without an operation does nothing in a real run."
)


def import_bpmn(root: XmlElement, source: Path) -> Imported:
    model = read_model(root)
    prune(model)
    _note_unwatched_starts(model)
    assign_signals(model)
    expand(model)

    titles = UniqueNames([*BUILT_IN_TYPES, *BUILT_IN_STRUCTURES])
    is_shared = needs_collaboration(model.pools)
    name = titles.title(model.label or source.stem, "Collaboration") if is_shared else ""
    fallbacks = {} if name else dict.fromkeys(model.pools, source.stem)
    workflows = {scope: titles.title(scope.label or fallbacks.get(scope, ""), "Process") for scope in model.scopes}
    lanes = UniqueNames()
    resources = {lane: lanes.name(lane, "lane") for lane in dict.fromkeys(model.lanes)}
    context = ImportContext(model, ErrorEvents(model.scopes), titles, workflows, resources)
    texts = [collaboration(context, name)] if is_shared else []
    texts += [write_workflow(context, scope) for scope in workflows]

    sections = [
        comments([_PLACEHOLDERS]),
        comments(model.remarks),
        [f"resource {name}" + (f" {quoted(lane)}" if lane != name else "") for lane, name in resources.items()],
        context.types,
        *(text.lines for text in texts),
        *(
            [f"workflow {title} {{", f"start enables end at {quoted(date)}", "}"]
            for date, title in context.dates.items()
        ),
        [f"scenario usual for {texts[0].name} {{", "arrivals every exponential(8 h)", "cases 200", "}"],
    ]
    body = _joined(sections)
    return with_heading("BPMN 2.0", source.name, _joined([[body], *_layouts(body, texts, source)]), model.left_out)


def _note_unwatched_starts(model: BpmnModel) -> None:
    for pool in model.pools:
        for start in pool.of_kind(START):
            if start.event.kind in ("timer", "conditional"):
                model.left_out.append(
                    start.note(f"a case begins when it is run; no {start.event.kind} event starts one")
                )
    for node in model.nodes:
        if node.event.kind == "conditional" and not any(node in pool.of_kind(START) for pool in model.pools):
            model.left_out.append(node.note("its condition is not watched, so it waits for a signal from outside"))


def _layouts(body: str, texts: list[WorkflowText], source: Path) -> list[list[str]]:
    program = read_program(source, lambda _: body)
    return [layout_lines(text, workflow_diagram(program, program.workflows[text.name])) for text in texts]


def _joined(sections: list[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"

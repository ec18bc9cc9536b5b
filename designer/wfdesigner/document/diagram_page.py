"""Lays out one diagram of the document, which is all that the canvas needs to draw it."""

from dataclasses import dataclass
from functools import cached_property
from multiprocessing import get_context

from wfdesigner.document.parsed_document import DiagramPath, ParsedDocument
from wfdesigner.document.plan_preview import PlanPreview
from wfsl.diagram import text_metrics
from wfsl.diagram.auto_layout import needs_graphviz
from wfsl.diagram.graph import Diagram
from wfsl.diagram.layout import DiagramLayout, arrange
from wfsl.diagram.nesting import with_insides
from wfsl.diagram.node_positions import is_arranged_manually
from wfsl.diagram.structures import structure_diagram
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit.shared_steps import sharing_remark, tasks_that_run, tasks_with_states
from wfsl.model.declarations import Task, Workflow
from wfsl.model.program import Definition

_FEW_NODES = 25  # nodes to place and route within a frame or two
_MOST_NODES_TO_REFLOW = 60  # in a larger diagram, the user would lose their place


@dataclass(frozen=True)
class DiagramPage:
    parsed: ParsedDocument
    diagram_path: DiagramPath
    layout: DiagramLayout

    @property
    def diagram(self) -> Diagram:
        return self.layout.diagram

    @property
    def workflow(self) -> Workflow | None:
        """Returns the workflow that is drawn, or None for a state diagram."""
        return self.parsed.workflow_at(self.diagram_path)

    @property
    def plan_preview(self) -> PlanPreview | None:
        return self.parsed.plan_preview_at(self.diagram_path)

    @property
    def owner(self) -> Definition | None:
        """Returns the task whose inside is drawn, or None at the top level."""
        return self.parsed.definitions_along(self.diagram_path)[-1] if self.diagram_path.tasks else None

    @property
    def sharing_remark(self) -> str:
        """Says which tasks an edit of this diagram changes, if they are several. An outer level may be the cause."""
        program = self.parsed.program
        remarks = []
        if self.workflow is None and self.owner:
            remarks.append(sharing_remark(tasks_with_states(program, self.owner.structure), "these states"))
        outer = [one.workflow for one in self.parsed.definitions_along(self.diagram_path)]
        for workflow in filter(None, [*reversed(outer), program.workflows.get(self.diagram_path.workflow)]):
            remarks.append(sharing_remark(tasks_that_run(program, workflow), "these steps"))
        return next(filter(None, remarks), "")

    @property
    def is_automatic(self) -> bool:
        """Tells whether the diagram is laid out anew after each edit, as a small one without saved positions is."""
        return not self.diagram.saved and len(self.diagram.nodes) <= _MOST_NODES_TO_REFLOW

    @cached_property
    def levels(self) -> "dict[str, DiagramPage]":
        """Maps the prefix of the keys at each level on show to its page. That of this page itself is empty."""
        workflow = self.diagram_path.workflow
        return {
            "".join(f"{task}/" for task in tasks): DiagramPage(
                self.parsed, DiagramPath(workflow, (*self.diagram_path.tasks, *tasks)), layout
            )
            for tasks, _, layout in self.layout.levels()
        }

    @property
    def trail(self) -> list[str]:
        """Returns the titles of the levels that lead to this diagram, ending with its own."""
        root = self.parsed.program.workflows[self.diagram_path.workflow]
        tasks = [definition.layers[0] for definition in self.parsed.definitions_along(self.diagram_path)]
        levels: list[Workflow | Task] = [root, *tasks]
        return [text_metrics.one_line(level.label or level.name) for level in levels]


def diagram_at(parsed: ParsedDocument, diagram_path: DiagramPath, shows_gates: bool = False) -> Diagram:
    if workflow := parsed.workflow_at(diagram_path):
        diagram = workflow_diagram(parsed.program, workflow)
        if plan_preview := parsed.plan_preview_at(diagram_path):
            plan_preview.annotate(diagram)
            return diagram
        return with_insides(diagram, parsed.program)
    task = parsed.definitions_along(diagram_path)[-1]
    outer_workflow = parsed.workflow_at(diagram_path.at_depth(-1))
    return structure_diagram(parsed.program, task.structure, task, outer_workflow if shows_gates else None)


def is_quick(diagram: Diagram, before: DiagramLayout | None) -> bool:
    """Tells whether so little is left to lay out that the window can wait for it."""
    if len(diagram.nodes) <= (_MOST_NODES_TO_REFLOW + _FEW_NODES if before else _FEW_NODES):
        return True
    if before is None or not is_arranged_manually(diagram, diagram.saved):
        return False
    new = diagram.saved.items() - before.diagram.saved.items()
    return sum(key not in before.boxes or before.boxes[key].centre != at for key, at in new) <= _FEW_NODES


def lay_out(parsed: ParsedDocument, diagram_path: DiagramPath) -> DiagramPage:
    return DiagramPage(parsed, diagram_path, compute_layout(diagram_at(parsed, diagram_path)))


def compute_layout(diagram: Diagram, before: DiagramLayout | None = None) -> DiagramLayout:
    """Lays out a diagram, in another process if it is a tangle that Graphviz may take long over.

    Graphviz holds the interpreter's lock while it works, so a long job would freeze the window from any thread.
    """
    is_tangled = len(diagram.arrows) - len(diagram.nodes) > _FEW_NODES
    if not (is_tangled and needs_graphviz(diagram)) or is_arranged_manually(diagram, diagram.saved):
        return arrange(diagram, before=before)
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(arrange, (diagram,))

"""Opens and closes tasks on their workflow's diagram."""

from wfdesigner.document.diagram_page import DiagramPage
from wfdesigner.document.document import Document
from wfsl.diagram.nesting import MOST_INNER_NODES, open_tasks, with_insides
from wfsl.diagram.room_for_open_tasks import pulled_together
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit import layout
from wfsl.edit.annotations import AnnotationSpec, put_annotation
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit


def toggle_open(document: Document, page: DiagramPage, task: str) -> None:
    """Opens a task in place, to show its workflow or its states, or closes it again."""
    name = page.diagram.name
    opens = task not in open_tasks(page.parsed.program, name)
    spec = AnnotationSpec("open", (task,))

    def edit(transaction: EditTransaction) -> None:
        workflow = transaction.workflow(name)
        put_annotation(transaction, name, lambda line: AnnotationSpec.of(line) == spec, spec if opens else None)
        program = transaction.program
        if opens and task not in with_insides(workflow_diagram(program, workflow), program).insides:
            raise BadEdit(
                f"a workflow cannot be opened inside itself, and open tasks show at most {MOST_INNER_NODES} nodes; "
                "double-click the card to go inside"
            )
        was_saved_open = page.diagram.saved == page.layout.centres
        if not opens and was_saved_open:
            boxes = {key: page.layout.boxes[key] for key in page.diagram.nodes}
            layout.place(transaction, name, pulled_together(boxes, task, page.diagram.nodes[task].size))

    document.revise(edit)

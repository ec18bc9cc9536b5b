"""Makes the edits on a workflow's diagram."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from wfdesigner.editing import latest_deletion, palette_items, spacing
from wfdesigner.editing.diagram_editor import DiagramEditor, DropTarget
from wfdesigner.editing.graph_edits import GraphEdits
from wfdesigner.editing.lane_editor import LaneEditor
from wfdesigner.editing.node_adder import NodeAdder
from wfdesigner.editing.palette_items import PaletteItem
from wfsl import Program
from wfsl.diagram.geometry import Point, Size, around, hull
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.diagram.workflows import saved_positions
from wfsl.edit import choice_names, connecting, copying, declarations, layout, removing, user_input
from wfsl.edit.annotations import AnnotationSpec, change_annotations
from wfsl.edit.connecting import ArrowStyle
from wfsl.edit.copied_annotations import copied_annotations
from wfsl.edit.copying import Clipping
from wfsl.edit.declaration_copying import needed_by
from wfsl.edit.extracting import extract, new_workflow_name
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.inlining import inline
from wfsl.edit.lost_details import warn_of
from wfsl.edit.renaming import rename_declaration, rename_task
from wfsl.edit.shared_steps import tasks_that_run
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.graphs import ancestors, descendants, directed_graph
from wfsl.model.declarations import Task
from wfsl.model.layouts import Annotation
from wfsl.model.rules import ENDINGS, ending_of
from wfsl.syntax import lexicon

_JOINS_AFTER_CHOICES = {"choose one": "any", "choose some": "taken"}  # to wait for all would be to wait for ever


class WorkflowEditor(DiagramEditor):
    addable_items = (*palette_items.TASKS, *palette_items.FLOW, *palette_items.ANNOTATIONS)

    @property
    def lanes(self) -> LaneEditor:
        return LaneEditor(self.document, self.page)

    @property
    def _graph(self) -> GraphEdits:
        return GraphEdits(self.document, self.page)

    @property
    def tasks(self) -> set[str]:
        """Returns the names of the selected tasks."""
        return self.boxes.keys() & {task.name for task in self.page.workflow.tasks} if self.page.workflow else set()

    def add(self, item: PaletteItem, drop_target: DropTarget) -> None:
        NodeAdder(self).add(item, drop_target)

    def connect(self, source: str, target: str, arrow_style: ArrowStyle) -> None:
        if target in self.diagram.notes:
            self.annotations.tie(target, source)
            return
        if target not in self.diagram.nodes:
            raise BadEdit("an arrow cannot end at a frame or a lane; end it at a card")
        self._graph.edit(
            lambda graph_editor: connecting.connect(
                graph_editor, self._graph.end_at(source), self._graph.end_at(target), arrow_style
            )
        )
        if page := self.document.page:
            self.document.select([key for key in page.layout.edge_routes if key not in self.layout.edge_routes][-1:])

    def suggested_join(self, source: str, target: str, arrow_style: ArrowStyle) -> str | None:
        node = self.diagram.node(target)
        arrows = self.diagram.arrows
        earlier = [
            a for a in arrows if a.target == target and a.source != source and a.leads_on and a.stroke != "failure"
        ]
        if (
            arrow_style.stroke in ("cancel", "failure")
            or not earlier
            or (node.shape == "gate" and "choose" not in node.kind)
        ):
            return None
        graph = directed_graph((arrow.source, arrow.target) for arrow in arrows if arrow.leads_on)
        if source == target or source in descendants(graph, [target]):  # to wait for a loop would be to wait for ever
            return None
        before_others = {earlier[0].source, *ancestors(graph, [earlier[0].source], avoiding=target)}
        parting = next(
            (key for key in (source, *ancestors(graph, [source], avoiding=target)) if key in before_others), None
        )
        usual = "any" if node.kind in ENDINGS else "all"
        return _JOINS_AFTER_CHOICES.get(self.diagram.nodes[parting].kind, usual) if parting else usual

    def insert(self, node: str, at: Point, arrow: ArrowKey) -> None:
        NodeAdder(self).insert(node, at, arrow)

    def drop(self, positions: Mapping[str, Point], grip: Point) -> None:
        def edit(transaction: EditTransaction, name: str) -> None:
            if self.lanes.is_torn(positions):
                across = {key: Point(at.x, self.layout.boxes[key].centre.y) for key, at in positions.items()}
                self.save_positions(transaction, name, across)
                transaction.warnings.append(
                    "these cards are in different lanes, and each stays in its own; "
                    "to change their resource, drag the cards of one lane at a time"
                )
                return
            self.save_positions(transaction, name, positions)
            self.lanes.put(transaction, self.lanes.lanes_under(positions, grip))

        self.revise_layout(edit)

    def restyle(self, arrow: ArrowKey, stroke: str) -> None:
        self._graph.edit(
            lambda graph_editor: connecting.restyle(graph_editor, self.diagram.origins[arrow], stroke),
            pins=False,
        )

    def delete(self, reconnects: bool = False) -> None:
        self._delete(reconnects)

    def cut(self) -> None:
        """Deletes the selection, which has just been copied, with the notes that are on the clipboard."""
        selection = [*self.document.selection]
        frames = self.diagram.frames
        selection += [member for key in selection if key in frames for member in frames[key] if not ending_of(member)]
        copied = self._copied_nodes().keys()
        going = {key for key in copied if key in selection or not ending_of(key)}
        tied = [key for key, note in self.diagram.notes.items() if note.anchor in going]
        self.document.select([*selection, *tied])
        framing = [key for key, members in frames.items() if not copied.isdisjoint(members)]
        arrows = [arrow.key for arrow in self.diagram.arrows if arrow.source in copied and arrow.target in copied]
        self._delete(reconnects=False, copied=[*copied, *framing, *arrows])

    def _delete(self, reconnects: bool, copied: Collection[Key] = ()) -> None:
        keys = [key for key in self.document.selection if key not in self.diagram.annotations]

        def edit(transaction: EditTransaction, name: str) -> list[Key]:
            transaction.keep_details(except_of=[*copied, *(self.diagram.annotations.keys() & self.document.selection)])
            self.delete_annotations(transaction, name)
            if keys:
                graph_editor = self._graph.editor(transaction)
                (removing.remove_and_reconnect if reconnects else removing.remove)(graph_editor, self.diagram, keys)
                graph_editor.commit()
                self._warn_of_other_losses(transaction, keys)
            if copied:
                self._warn_of_uncopied(transaction, keys, copied)
            self.lanes.remove(transaction, self.document.selection)
            return []

        tasks = frozenset(self.tasks)
        before = self.document.text
        self.revise_layout(edit)
        if not reconnects:
            deletion = latest_deletion.Deletion(self.diagram.name, tasks, before, self.document.text)
            latest_deletion.remember_deletion(self.document, deletion)

    def _warn_of_uncopied(self, transaction: EditTransaction, keys: list[Key], copied: Collection[Key]) -> None:
        """Names what a cut takes from the selection although the clipboard holds it only with the task before it."""
        nodes = (node for key, node in self.diagram.nodes.items() if key in keys and key not in copied)
        named = (node for node in nodes if node.key not in ("start", "end") and (node.caption or node.shape == "pill"))
        titles = [f"`{node.title}`" for node in named]
        for arrow in self.diagram.arrows:
            is_lost = arrow.source in keys and arrow.target in keys and arrow.key not in copied
            if is_lost and self.diagram.origins[arrow.key].branch is not None and (name := self.own_caption(arrow.key)):
                titles.append(f"the arrow `{name}`")
        warn_of(transaction, titles, "not on the clipboard, which holds only what follows from a cut task")

    def _warn_of_other_losses(self, transaction: EditTransaction, keys: list[Key]) -> None:
        """Names the ends that went with their last arrow, and the open tasks, of which one step may have been meant."""
        rules = transaction.workflow(self.diagram.name).rules
        reached = {target.key for rule in rules for target in rule.targets}
        for key in self.diagram.nodes:
            if ending_of(key) and (label := key.partition(" ")[2]) and key not in reached and key not in keys:
                transaction.warnings.append(f"the end `{label}` is gone too, since nothing leads to it")
        for key in self.layout.insides:
            if key in keys and self.diagram.nodes[key].inner:
                transaction.warnings.append(
                    f"all of `{key}` is gone (to delete one of its steps, undo, and double-click it to go inside)"
                )

    def own_caption(self, key: Key) -> str | None:
        if task := self._task(key):
            return task.label if task.label and _is_named_after_label(task) else task.name
        if (origin := self.diagram.origins.get(key)) and self.page.workflow:
            rule = self.page.workflow.rules[origin.rule]
            if origin.branch is not None:
                return rule.branches[origin.branch].label or ""
            return (rule.label or "") if origin.path is None else None
        assert isinstance(key, str)
        if ending_of(key):
            return key.partition(" ")[2]
        return self.diagram.annotations[key].description if key in self.diagram.annotations else None

    def rename_own(self, key: Key, typed: str) -> None:
        """Renames a task or a lane, or names a choice, a branch or an ending."""
        typed = typed.strip()
        if self.own_caption(key) in (None, typed):
            return
        if self._task(key) and isinstance(key, str):
            self._rename_task(key, typed)
        elif isinstance(key, str) and key in self.diagram.annotations:
            if typed:
                self.lanes.rename(key, typed)
        else:
            self.document.revise(
                lambda transaction: self._label(GraphEditor(transaction, self.diagram.name), key, typed)
            )

    def _label(self, graph_editor: GraphEditor, key: Key, label: str) -> list[Key]:
        if (origin := self.diagram.origins.get(key)) is None:
            return [choice_names.name_ending(graph_editor, str(key), label)]
        if origin.branch is None:
            choice_names.name_choice(graph_editor, origin.rule, label)
        else:
            choice_names.name_branch(graph_editor, origin, label)
        return [key]

    def _rename_task(self, key: str, typed: str) -> None:
        """Renames a task. Text that is not a valid name becomes the task's label, and the name is made from it."""
        task = self._task(key)
        if task is None or not typed:
            return
        is_name = typed.isidentifier() or typed.lower() in lexicon.RESERVED
        if is_name:
            name = typed
            label = "" if _is_named_after_label(task) else None
        else:
            name = user_input.unused(user_input.name_from(typed), self.diagram.nodes.keys() - {key})
            label = user_input.quoted(typed)

        def edit(transaction: EditTransaction) -> list[Key]:
            if label is not None:
                declarations.change_task(transaction, self.diagram.name, key, lambda spec: replace(spec, label=label))
            if task.uses and _has_default_name(transaction.program, task.uses.name):
                rename_declaration(transaction, task.uses.name, new_workflow_name(transaction.program, typed))
            return [rename_task(transaction, self.diagram.name, key, name)]

        self.document.revise(edit)

    def copy(self) -> Clipping:
        workflow = self.page.workflow
        assert workflow
        latest_deletion.remember_copy(self.document)
        names = self.tasks
        needed = needed_by(self.page.parsed.program, workflow, (task for task in workflow.tasks if task.name in names))
        needed = replace(needed, document=id(self.document))
        program = self.page.parsed.program
        keys = self._copied_nodes()
        positions = {new: self.layout.centres[old] for old, new in keys.items() if old in self.layout.centres}
        notes = {key: box.centre for key, box in self.boxes.items() if key in self.diagram.notes}
        annotations = copied_annotations(workflow, program.layouts.get(workflow.name), keys, notes)
        return Clipping(copying.copied(workflow, names, self._endings, program), positions, needed, annotations)

    @property
    def _endings(self) -> set[str]:
        return {key for key in self.document.selection if isinstance(key, str) and ending_of(key)}

    def _copied_nodes(self) -> dict[str, str]:
        assert self.page.workflow
        return copying.copied_nodes(self.page.workflow, self.tasks, self._endings)

    def paste(self, clipping: Clipping, at: Point) -> None:
        """Pastes tasks in the same arrangement, at the nearest point that has room for them all."""
        whole = hull(around(centre, spacing.CARD) for centre in clipping.positions.values() or [at])
        position = spacing.free_position(
            self.layout.boxes.values(), spacing.on_grid(at), Size(whole.width, whole.height)
        )
        step = whole.centre.offset_to(position)
        if (text := latest_deletion.text_before_cut(self.document, self.diagram.name, clipping)) is not None:
            is_in_place = whole.left <= at.x <= whole.right and whole.top <= at.y <= whole.bottom
            self._put_back(text, [*clipping.tasks], Point(0, 0) if is_in_place else step)
            return
        moved = replace(clipping, step=step)
        if clipping.declarations.document != id(self.document):
            moved = replace(moved, declarations=replace(clipping.declarations, workflow=""))
        self.document.revise(
            lambda transaction: [*copying.paste(transaction, self.diagram.name, moved, self.layout.centres, position)]
        )

    def _put_back(self, text: str, tasks: list[Key], step: Point) -> None:
        """Restores the text from before a cut, and moves what comes back by a step.

        Among lanes it stays where it was, since a card's height says who does the task.
        """

        def edit(transaction: EditTransaction) -> list[Key]:
            transaction.replace_text(text)
            saved = saved_positions(transaction.apply(), self.diagram.name)
            if not self.diagram.lanes and saved.keys() >= set(tasks):
                moved = {key: at.moved(step) for key, at in saved.items() if key not in self.diagram.nodes}
                layout.place(transaction, self.diagram.name, saved | moved)

                def followed(line: Annotation) -> AnnotationSpec:
                    spec = AnnotationSpec.of(line)
                    return (line.kind == "bend" and spec.carried({key: key for key in moved}, step)) or spec

                change_annotations(transaction, self.diagram.name, followed)
            return tasks

        self.document.revise(edit)

    def duplicate(self) -> None:
        self.paste(self.copy(), hull(self.boxes.values()).centre)

    def extract(self) -> None:
        self.document.revise(
            lambda transaction: [extract(transaction, self.diagram.name, self.tasks, "Stage", self._graph.pinned())]
        )

    def inline(self) -> None:
        name = self._graph.name_at(self.document.selected_key)
        self.document.revise(lambda transaction: [*inline(transaction, self.diagram.name, name, self._graph.pinned())])

    def _task(self, key: Key | None) -> Task | None:
        return self.page.workflow.task(key) if isinstance(key, str) and self.page.workflow else None


def _is_named_after_label(task: Task) -> bool:
    return bool(task.label) and task.name.startswith(user_input.name_from(task.label or ""))


def _has_default_name(program: Program, name: str) -> bool:
    """Tells whether a subworkflow still has its default name, in which case it is renamed with its task."""
    workflow = program.workflows.get(name)
    if workflow is None or workflow.at.statement.path != program.path:
        return False
    copy = re.fullmatch(r"(.+)_\d+", name)
    is_copy = bool(copy and copy[1] in program.workflows and len(tasks_that_run(program, workflow)) == 1)
    return is_copy or bool(re.fullmatch(r"Stage(_\d+)?", name))

"""Adds tasks, choices, signals, endings and annotations to a workflow's diagram, and finds them a place."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

from wfdesigner.editing import library, palette_items, spacing
from wfdesigner.editing.diagram_editor import DiagramEditor, DropTarget
from wfdesigner.editing.graph_edits import GraphEdits
from wfdesigner.editing.lane_editor import LaneEditor
from wfdesigner.editing.palette_items import PaletteItem
from wfsl.diagram.geometry import Point, Size
from wfsl.diagram.graph import Arrow, ArrowKey, Key, RulePart
from wfsl.diagram.node_keys import gate_keys
from wfsl.edit import connecting, declarations, user_input
from wfsl.edit.connecting import ArrowStyle
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.rule_specs import RuleSpec
from wfsl.edit.specs import TaskSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.model.rules import ENDINGS, ending_key, ending_of

_DONE_BY_PEOPLE = ("none", "human")  # the kinds of task that join the lane of the card that they are appended to
_ENDING_NAMES = {"end": "Done", "stop": "Stopped", "fail": "Failed"}
_LABEL_ROOM = 130  # after a choice, for its conditions
_DEFAULT_NAMES = {"none": "step", "wait signal": "listen", "workflow": "stage", "compute": "calculate"}


class NodeAdder:
    def __init__(self, editor: DiagramEditor) -> None:
        self._editor = editor
        self._document = editor.document
        self._page = editor.page
        self._diagram = editor.diagram
        self._layout = editor.layout
        self._graph = GraphEdits(editor.document, editor.page)
        self._lanes = LaneEditor(editor.document, editor.page)

    def add(self, item: PaletteItem, drop_target: DropTarget) -> None:
        at, after, onto, arrow_style = drop_target
        if item in palette_items.ANNOTATIONS:
            self._add_annotation(item, drop_target)
            return
        if after and after not in self._diagram.nodes:
            raise BadEdit("a note, a frame or a lane is not part of the flow; put it after a task")
        if after and not onto and arrow_style.stroke == "plain" and item.kind not in (*ENDINGS, "signal"):
            onto = self._arrow_to_end(after, may_have_clauses=not item.kind.startswith("choose"))
        if item.kind.startswith("choose"):
            self._add_choice(item.kind.split()[1], at, after, onto)
        elif item.kind == "signal":
            target = after or self._neighbour(at, is_before=False)
            box = self._layout.boxes[target]
            position = at or spacing.free_position(
                self._layout.boxes.values(), Point(box.left - 110, box.centre.y), spacing.PILL
            )
            pins = not self._reflows(at, None)
            self._add_gate(
                lambda graph_editor: connecting.add_signal(
                    graph_editor, self._graph.name_at(target), position if pins else None
                ),
                pins,
            )
        elif item.kind in ENDINGS:
            self._add_ending(item.kind, at, after, arrow_style)
        else:
            self._add_task(item, at, after, onto, arrow_style)

    def insert(self, node: str, at: Point, arrow: ArrowKey) -> None:
        def edit(graph_editor: GraphEditor) -> list[Key]:
            graph_editor.positions[node] = self._make_room_on(graph_editor, arrow, at, spacing.CARD)
            connecting.insert(graph_editor, node, self._diagram.origins[arrow])
            return [node]

        self._graph.edit(edit, pins=True)

    def _add_annotation(self, item: PaletteItem, drop_target: DropTarget) -> None:
        if item.kind == "note":
            anchor = drop_target.after if drop_target.after in self._diagram.nodes else None
            self._editor.annotations.add_note("Note", anchor, drop_target.at)
        elif item.kind == "frame":
            self._editor.annotations.add_frame("Frame", [*self._document.selection, *filter(None, [drop_target.after])])
        else:
            taken = {*self._page.parsed.program.resources, *(header.lane for header in self._diagram.lanes)}
            self._lanes.add_lane(user_input.unused("staff", taken))

    def _add_task(
        self, item: PaletteItem, at: Point | None, after: str | None, onto: ArrowKey | None, arrow_style: ArrowStyle
    ) -> None:
        def edit(transaction: EditTransaction) -> list[Key]:
            spec = _task_for(transaction, item)
            pins = not self._reflows(at, onto)
            graph_editor = self._graph.editor(transaction, pins)
            position = self._position_for(graph_editor, spacing.CARD, at, after, onto, arrow_style) if pins else None
            name = graph_editor.add_task(spec, position)
            if onto:
                connecting.insert(graph_editor, name, self._diagram.origins[onto])
            elif after:
                connecting.connect(graph_editor, self._graph.end_at(after), name, arrow_style)
            graph_editor.commit()
            place = at or (self._layout.boxes[after].centre if after and item.kind in _DONE_BY_PEOPLE else None)
            if place and not spec.uses and (header := self._layout.lane_at(place.y)):
                self._lanes.put(transaction, {name: header.lane})
            return [name]

        self._document.revise(edit)

    def _add_choice(self, kind: str, at: Point | None, after: str | None, onto: ArrowKey | None) -> None:
        pins = not self._reflows(at, onto)
        source = onto[0] if onto else after or self._neighbour(at, is_before=True)
        # Beside the only arrow, the choice would run in parallel with what follows.
        onto = (
            onto
            or self._only_plain_arrow(source)
            or self._only_delayed_arrow(source)
            or self._only_arrow_into_join(source)
        )

        def edit(graph_editor: GraphEditor) -> None:
            position = self._position_for(graph_editor, spacing.GATE, at, source, onto, ArrowStyle()) if pins else None
            arrow = self._diagram.origins[onto] if onto else None
            if arrow and _only_waits(graph_editor.existing_rule(arrow.rule)) and arrow.branch is not None:
                _turn_into_choice(graph_editor, arrow, kind, position)
            else:
                connecting.add_choice(graph_editor, self._graph.end_at(source), kind, position, arrow)

        self._add_gate(edit, pins)

    def _add_ending(self, kind: str, at: Point | None, after: str | None, arrow_style: ArrowStyle) -> None:
        """Adds `end`, `stop` or `fail`. If arrows reach one of that kind already, the new one gets a name."""
        if after and arrow_style.stroke == "plain" and self._diagram.nodes[after].shape == "card":
            arrow = self._only_plain_arrow(after)
            if arrow and ending_of(arrow[1]) == kind:
                raise BadEdit(f"this card already leads to `{kind}`; for another way to end, append a choice first")
        key = kind
        if any(arrow.target == kind for arrow in self._diagram.arrows) or (
            kind not in self._diagram.nodes and kind == "end"
        ):
            names = (ending_key(kind, f"{_ENDING_NAMES[kind]} {number if number > 1 else ''}") for number in count(1))
            key = next(name for name in names if name not in self._diagram.nodes)
        pins = not (after and self._reflows(at, None))

        def edit(graph_editor: GraphEditor) -> list[Key]:
            if pins:
                graph_editor.positions[key] = self._position_for(
                    graph_editor, spacing.PILL, at, after, None, arrow_style
                )
            if after:
                connecting.connect(graph_editor, self._graph.end_at(after), key, arrow_style)
            return [key]

        self._graph.edit(edit, pins)

    def _add_gate(self, edit: Callable[[GraphEditor], None], pins: bool) -> None:
        """Applies an edit that adds a gate, and selects the gate, which has no key until its rule is written."""

        def revise(transaction: EditTransaction) -> list[str]:
            graph_editor = self._graph.editor(transaction, pins)
            edit(graph_editor)
            graph_editor.commit()
            keys = gate_keys(transaction.workflow(self._diagram.name)).values()
            return [key for key in keys if key not in self._diagram.nodes][-1:]

        self._document.revise(revise)

    def _reflows(self, at: Point | None, onto: ArrowKey | None) -> bool:
        """Tells whether a new node is left to the automatic layout. It is not if the user has picked its place."""
        return self._page.is_automatic and (at is None or onto is not None)

    def _position_for(
        self,
        graph_editor: GraphEditor,
        size: Size,
        at: Point | None,
        after: str | None,
        onto: ArrowKey | None,
        arrow_style: ArrowStyle,
    ) -> Point:
        if at is None and after:
            is_labelled = "choose" in self._diagram.nodes[after].kind or arrow_style.stroke != "plain"
            at = self._editor.position_after(
                after, size, onto[1] if onto else "", _LABEL_ROOM if is_labelled else spacing.GAP
            )
        at = at or spacing.free_position(self._layout.boxes.values(), self._layout.bounds.centre, size)
        return self._make_room_on(graph_editor, onto, at, size) if onto else at

    def _make_room_on(self, graph_editor: GraphEditor, arrow: ArrowKey, at: Point, size: Size) -> Point:
        """Pushes what follows an arrow to the right, until a node on it fits."""
        source, target = self._layout.boxes[arrow[0]], self._layout.boxes[arrow[1]]
        if target.centre.x <= source.centre.x or abs(target.centre.y - at.y) > spacing.CARD.height:
            return at
        is_level = abs(source.centre.y - at.y) < size.height
        at = Point(max(at.x, source.right + spacing.GAP + size.width / 2), source.centre.y) if is_level else at
        gap = _LABEL_ROOM if size == spacing.GATE else spacing.GAP
        graph_editor.make_room(target.centre.x, max(0, round(at.x + size.width / 2 + gap - target.left)))
        return at

    def _arrow_to_end(self, source: str, may_have_clauses: bool) -> ArrowKey | None:
        """Returns a node's only way on if it leads to `end`, since what is appended goes before the end."""
        if into_join := self._only_arrow_into_join(source):
            return into_join if self._is_last_gate(into_join[1]) else None
        arrow = self._only_plain_arrow(source)
        if arrow is None and may_have_clauses and self._diagram.nodes[source].shape != "gate":
            ways = self._ways_on_from(source)
            arrow = ways[0].key if len(ways) == 1 else None
        return arrow if arrow and ending_of(arrow[1]) == "end" else None

    def _only_plain_arrow(self, source: str) -> ArrowKey | None:
        """Returns a node's plain arrow if it has just one, which has no clause and does not lead into a gate."""
        leaving = [arrow for arrow in self._diagram.arrows if arrow.source == source and arrow.stroke == "plain"]
        if len(leaving) != 1 or self._diagram.nodes[leaving[0].target].shape == "gate" or self._page.workflow is None:
            return None
        origin = self._diagram.origins[leaving[0].key]
        rule = RuleSpec.of(self._page.workflow.rules[origin.rule])
        is_only_named = rule.is_plain and rule.branches[0].label and not rule.trigger.state
        return leaving[0].key if is_only_named or not leaving[0].lines else None

    def _only_arrow_into_join(self, source: str) -> ArrowKey | None:
        """Returns a card's only way on if that is a plain arrow into a join."""
        ways = self._ways_on_from(source)
        if len(ways) != 1 or ways[0].lines or self._diagram.nodes[source].shape != "card":
            return None
        origin = self._diagram.origins[ways[0].key]
        return ways[0].key if origin.branch is None and origin.path else None

    def _is_last_gate(self, gate: str) -> bool:
        """Tells whether a gate leads only to `end`, directly or through further joins."""
        ways = self._ways_on_from(gate)
        if len(ways) != 1:
            return False
        target = ways[0].target
        return ending_of(target) == "end" or (
            self._diagram.nodes[target].shape == "gate" and self._is_last_gate(target)
        )

    def _only_delayed_arrow(self, source: str) -> ArrowKey | None:
        """Returns a node's only way on if that is an arrow with a delay and no condition."""
        ways = self._ways_on_from(source)
        if len(ways) != 1 or ways[0].stroke != "delay" or self._page.workflow is None:
            return None
        rule = self._page.workflow.rules[self._diagram.origins[ways[0].key].rule]
        return ways[0].key if _only_waits(RuleSpec.of(rule)) else None

    def _ways_on_from(self, source: str) -> list[Arrow]:
        """Returns the plain and the delayed arrows that leave a node."""
        return [one for one in self._diagram.arrows if one.source == source and one.stroke in ("plain", "delay")]

    def _neighbour(self, at: Point | None, is_before: bool) -> str:
        """Returns the nearest node on one side of a point, since a choice or a signal cannot stand alone."""
        position = at or self._layout.bounds.centre
        side = ("start",) if is_before else ENDINGS
        nodes = [key for key, node in self._diagram.nodes.items() if node.shape == "card" or node.kind in side]
        centres = self._layout.centres
        return min(nodes, key=lambda key: ((centres[key].x < position.x) != is_before, centres[key].distance(position)))


def _only_waits(rule: RuleSpec) -> bool:
    """Tells whether a rule has a delay, and would be plain without it."""
    if rule.choice or not rule.branches[0].delay:
        return False
    return rule.with_branch(0, replace(rule.branches[0], delay="")).is_plain


def _turn_into_choice(graph_editor: GraphEditor, arrow: RulePart, kind: str, position: Point | None) -> None:
    """Makes an arrow the `else` branch of a new choice. The branch keeps the arrow's delay."""
    index = connecting.isolate(graph_editor, arrow).rule
    rule = graph_editor.existing_rule(index)
    otherwise = replace(rule.branches[0], guard="else")
    graph_editor.set_rule(index, RuleSpec(rule.trigger, (otherwise,), choice=kind, position=position))


def _task_for(transaction: EditTransaction, item: PaletteItem) -> TaskSpec:
    name = user_input.name_from(item.label or library.spaced(item.name) or _DEFAULT_NAMES.get(item.kind, item.kind))
    spec = TaskSpec(name, user_input.quoted(item.label) if item.label not in ("", name) else "")
    if item.path:
        library.import_library_file(transaction, item.path)
    if item.kind == "structure":
        return replace(spec, structure=item.name)
    if item.kind in ("use", "workflow"):
        return replace(spec, uses=item.name or declarations.add_workflow(transaction, item.label or "Stage"))
    return spec if item.kind == "none" else palette_items.with_operation(spec, item.kind)

"""Random gestures, typing, undo and redo on one document."""

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from support import ROOT, eventually, program_of
from wfdesigner.canvas.annotations import backdrop_of
from wfdesigner.canvas.canvas import Canvas
from wfdesigner.document.diagram_page import diagram_at
from wfdesigner.document.document import Document
from wfdesigner.document.parsed_document import ParsedDocument
from wfdesigner.editing.diagram_editor import DropTarget
from wfdesigner.editing.editor_choice import current_editor
from wfdesigner.editing.open_tasks import toggle_open
from wfdesigner.editing.workflow_editor import WorkflowEditor
from wfdesigner.inspector.form_choice import form_for
from wfresources.themes import LIGHT
from wfsl.diagram.geometry import Point
from wfsl.diagram.layout import arrange
from wfsl.edit.connecting import ArrowStyle
from wfsl.edit.declarations import blank_text
from wfsl.edit.merging import comments_in
from wfsl.edit.user_input import BadEdit
from wfsl.syntax.splice import Splice


def commented(path):
    lines = (ROOT / path).read_text().splitlines()
    return "".join(
        f"{line}  # note {n}\n" if n % 2 and "#" not in line else f"{line}\n" for n, line in enumerate(lines)
    )


TEXTS = [
    blank_text("Main"),
    commented("tests/data/everything.wfsl"),
    "\ufeff" + commented("tests/data/ward.wfsl").replace("\n", "\r\n"),
    commented("samples/heat_plate/solve.wfsl").replace("    ", "\t"),
    commented("samples/emergency_room/emergency_room.wfsl"),
    "workflow W { task a; task b; start enables a, b; a and b enables end } # last",
]
picks = st.integers(0, 10_000)
points = st.builds(Point, st.integers(-50, 150).map(lambda n: n * 10), st.integers(-50, 50).map(lambda n: n * 10))
links = st.builds(
    ArrowStyle,
    st.sampled_from(["plain", "plain", "failure", "delay", "cancel"]),
    st.sampled_from(["any", "all", "taken"]),
)
words = st.sampled_from(["a", "b", "zeta", "Two words", "end", "1 + 2", "5 min", 'q"#', "é", ""])


def one(items, pick):
    return (items := list(items))[pick % len(items)]


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.document = Document()
        self.canvas = Canvas(self.document, LIGHT)

    @initialize(text=st.sampled_from(TEXTS))
    def begin(self, text):
        self.original = text
        self.document.load(program_of(text))
        self.settle()

    def settle(self):
        eventually(lambda: self.document.is_drawn or QApplication.processEvents())

    def do(self, callback, only_in_flow=False):
        before, editor = self.document.text, current_editor(self.document)
        try:
            callback(editor) if isinstance(editor, WorkflowEditor) or not only_in_flow else None
        except BadEdit:
            assert self.document.text == before
        assert not self.document.parsed.is_broken
        self.settle()

    def node(self, pick):
        return one(self.document.page.layout.centres, pick)

    def arrow(self, pick):
        return one(self.document.page.layout.edge_routes or [None], pick)

    def choose(self, chosen):
        layout = self.document.page.layout
        self.document.select(one([*layout.boxes, *layout.edge_routes], pick) for pick in chosen)

    @rule(part=picks, at=st.none() | points, how=st.integers(0, 2), pick=picks, arrow_style=links)
    def add(self, part, at, how, pick, arrow_style):
        after, onto = self.node(pick) if how == 1 else None, self.arrow(pick) if how == 2 else None
        self.do(lambda editor: editor.add(one(editor.addable_items, part), DropTarget(at, after, onto, arrow_style)))

    @rule(source=picks, goal=picks, arrow_style=links)
    def connect(self, source, goal, arrow_style):
        self.do(lambda editor: editor.connect(self.node(source), self.node(goal), arrow_style))

    @rule(pick=picks, arrow_style=links)
    def restyle(self, pick, arrow_style):
        self.do(
            lambda editor: self.arrow(pick) and editor.restyle(self.arrow(pick), arrow_style.stroke), only_in_flow=True
        )

    @rule(pick=picks, at=points)
    def move(self, pick, at):
        key = self.node(pick)
        self.do(lambda editor: editor.move({key: at}))
        diagram = self.document.page.diagram
        if not (diagram.lanes or diagram.insides):
            boxes = self.document.page.layout.boxes
            assert boxes[key].centre == diagram.saved[key]
            wanted = boxes[key].moved(boxes[key].centre.offset_to(at))
            assert diagram.saved[key] == at or any(
                wanted.overlaps(boxes[other]) for other in diagram.saved.keys() - {key}
            )

    @rule(pick=picks, at=points)
    def drop(self, pick, at):
        self.do(lambda editor: editor.drop({self.node(pick): at}, editor.layout.centres[self.node(pick)]))

    @rule(pick=picks, bends=st.lists(points, max_size=2))
    def bend(self, pick, bends):
        self.do(lambda editor: self.arrow(pick) and editor.annotations.bend(self.arrow(pick), bends))

    @rule(chosen=st.lists(picks, min_size=1, max_size=3), colour=st.sampled_from(["", "red"]))
    def colour(self, chosen, colour):
        self.choose(chosen)
        self.do(lambda editor: editor.annotations.colour(self.document.selection, colour))

    @rule(pick=picks)
    def open_or_close(self, pick):
        self.do(lambda editor: toggle_open(self.document, editor.page, self.node(pick)), only_in_flow=True)

    @rule(are_shown=st.booleans())
    def show_lanes(self, are_shown):
        self.do(lambda editor: editor.lanes.show_lanes(are_shown), only_in_flow=True)

    @rule(chosen=st.lists(picks, min_size=1, max_size=3), reconnects=st.booleans())
    def delete(self, chosen, reconnects):
        self.choose(chosen)
        self.do(lambda editor: editor.delete(reconnects))

    @rule(pick=picks, name=words)
    def rename(self, pick, name):
        self.choose([pick])
        self.do(lambda editor: editor.rename(self.document.selected_key, name))

    @rule(chosen=st.lists(picks, min_size=1, max_size=3), callback=st.sampled_from(["extract", "inline", "duplicate"]))
    def regroup(self, chosen, callback):
        nodes = self.document.page.diagram.nodes.values()
        cards = [node.key for node in nodes if node.inner or (node.shape == "card" and callback != "inline")]
        self.document.select(one(cards, pick) for pick in chosen if cards)
        self.do(lambda editor: cards and getattr(editor, callback)(), only_in_flow=True)

    @rule()
    def lay_out(self):
        self.do(lambda editor: editor.lay_out_again())

    @rule(chosen=st.lists(picks, max_size=1), pick=picks, option=picks, typed=words)
    def fill_in(self, chosen, pick, option, typed):
        self.choose(chosen)
        rows = [row for group in form_for(self.document, None, str, str).groups for row in group.rows]
        callbacks = [row.remove for row in rows if row.remove]
        callbacks += [
            lambda c=field: c.commit(one(c.options or [typed], option)) for row in rows for field in row.fields
        ]
        self.do(lambda _: one(callbacks or [tuple], pick)())

    @rule(pick=picks, goes_in=st.booleans())
    def wander(self, pick, goes_in):
        self.document.enter(self.node(pick)) if goes_in else self.document.leave()
        self.settle()

    @rule(pick=picks, typed=st.sampled_from([" ", "x", "{", '"', "}"]))
    def mistype_and_undo(self, pick, typed):
        before, at = self.document.text, pick % len(self.document.text)
        self.document.apply_splice(Splice(at, at, typed), is_by_key=False)
        self.document.undo()
        self.settle()
        assert self.document.text == before

    @rule(steps=st.integers(1, 4), redoes=st.integers(0, 4))
    def travel(self, steps, redoes):
        undone = sum(self.document.history.can_undo and not self.document.undo() for _ in range(steps))
        for _ in range(min(undone, redoes)):
            self.document.redo()
        self.settle()

    @invariant()
    def the_scene_is_what_a_fresh_reading_of_the_text_draws(self):
        fresh = diagram_at(ParsedDocument(program_of(self.document.text)), self.document.page.diagram_path)
        scene = self.canvas.scene
        assert self.document.page.diagram == fresh
        boxes = arrange(fresh).boxes
        assert {key: scene.nodes[key].node for key in boxes} == fresh.nodes | fresh.annotations
        assert {scene.arrows[arrow.key].arrow for arrow in fresh.arrows} == set(fresh.arrows)
        assert all((scene.nodes[key].x(), scene.nodes[key].y()) == boxes[key].centre for key in fresh.saved)
        if not (fresh.lanes or fresh.insides):
            assert {key: boxes[key].centre for key in fresh.saved} == fresh.saved
        for (source, target, _), drawn in scene.arrows.items():
            for end, key in ((drawn.edge_route.route[0], source), (drawn.edge_route.route[-1], target)):
                assert scene.nodes[key].sceneBoundingRect().contains(*end)
        levels = [level for *_, level in scene.layout.levels()]
        assert len(scene.nodes) == sum(len(level.boxes) for level in levels)
        backdrop = sum(len(backdrop_of(level, LIGHT, 0)) for level in levels)
        arrows = sum(len(drawn.items) for drawn in scene.arrows.values())
        assert len(scene.items()) == len(scene.nodes) + arrows + backdrop

    @invariant()
    def each_card_is_in_the_lane_of_its_resource(self):
        layout = self.document.page.layout
        for key, node in layout.diagram.nodes.items() if layout.diagram.lanes else ():
            assert node.shape != "card" or layout.lane_at(layout.boxes[key].centre.y).lane == node.lane

    @invariant()
    def every_comment_is_still_there(self):
        assert set(comments_in(self.original)) <= set(comments_in(self.document.text))

    @invariant()
    def line_ends_stay_of_one_kind(self):
        assert self.document.text.count("\r\n") == self.document.text.count("\n") * ("\r" in self.original)

    def teardown(self):
        while self.document.history.can_undo:
            self.document.undo()
        assert self.document.text == getattr(self, "original", "")
        self.document.load(None)
        self.canvas.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.mark.long
def test_random_edits(qapp):
    run_state_machine_as_test(
        Editing, settings=settings(max_examples=40, stateful_step_count=30, phases=[Phase.generate])
    )

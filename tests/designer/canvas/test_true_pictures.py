"""The picture hides nothing, and agrees with the text, the notices and the exports."""

import pytest
from PySide6.QtCore import QPointF

from support import ROOT, program_of
from wfdesigner.canvas.scene import DiagramScene
from wfdesigner.document.diagnostics import diagnose
from wfdesigner.document.document import Document
from wfdesigner.document.parsed_document import ParsedDocument
from wfdesigner.editing import palette_items
from wfdesigner.editing.diagram_editor import DropTarget
from wfdesigner.editing.editor_choice import require_editor
from wfdesigner.features.debugger.panel import ValueTree
from wfdesigner.features.debugger.value_types import types_at
from wfresources.themes import LIGHT
from wfsl.diagram.geometry import Point
from wfsl.diagram.layout import arrange
from wfsl.diagram.workflows import workflow_diagram
from wfsl.loader.files import read_program

ROW = """workflow Row { task a; task b; start enables a; a enables b; b enables end }
layout Row { start at 0, 0; a at 200, 0; b at 500, 0; end at 800, 0 }
"""


class Desk:
    def __init__(self):
        self.document = Document()
        self.notices = []
        self.document.failed.connect(self.notices.append)
        self.document.load(read_program(ROOT / "samples/emergency_room/emergency_room.wfsl"))

    def on(self, *keys):
        self.document.draw_now()
        self.document.select(keys)
        return require_editor(self.document)


@pytest.fixture
def desk(qapp):
    desk = Desk()
    yield desk
    desk.document.load(None)


def test_a_note_makes_way_for_an_end_that_follows_its_card_into_another_lane(desk):
    desk.on("assign_room").drop({"assign_room": Point(650, 61)}, Point(200, 183))
    editor = desk.on()
    (note,) = editor.diagram.notes
    assert not any(editor.layout.boxes[note].overlaps(editor.layout.boxes[key]) for key in editor.diagram.nodes)


def test_a_card_that_is_dropped_on_another_lands_beside_it(desk):
    desk.document.load(program_of(ROW))
    desk.on("a").drop({"a": Point(500, 10)}, Point(200, 0))
    boxes = desk.on().layout.boxes
    assert boxes["b"].centre == (500, 0) and not boxes["a"].overlaps(boxes["b"])


def test_the_canvas_stacks_nodes_as_an_export_does_after_one_has_moved(qapp):
    scene = DiagramScene(LIGHT)
    for text in (ROW, ROW.replace("a at 200", "a at 490")):
        program = program_of(text)
        scene.show_layout(arrange(workflow_diagram(program, program.main)), LIGHT)
    # A scene without an index gives the order of stacking only when it is asked about a place.
    from_the_top = [item.node.key for item in scene.items(QPointF(495, 0)) if item in scene.nodes.values()]
    assert from_the_top == ["b", "a"]


@pytest.mark.parametrize(
    ("task", "reconnects", "end"), [("inpatient", False, "Home from the ward"), ("assign_room", True, "Left unseen")]
)
def test_a_named_end_goes_with_its_last_arrow(desk, task, reconnects, end):
    desk.on(task).delete(reconnects)
    assert f"the end `{end}` is gone too" in desk.notices[0]
    assert f'end "{end}"' not in desk.document.text


def test_cards_follow_a_lane_whose_label_was_the_plural_of_its_name(desk):
    editor = desk.on()
    editor.rename(editor.diagram.lanes[0].key, "Volunteers")
    assert desk.on().diagram.nodes["register"].detail == "volunteers" and not desk.notices


def test_a_notice_says_that_cards_keep_a_name_which_is_not_made_from_the_label(desk):
    desk.document.load(program_of(desk.document.text.replace('"Clerks"', '"Front desk"')))
    editor = desk.on()
    editor.rename(editor.diagram.lanes[0].key, "Volunteers")
    assert "the cards still say `clerk`" in desk.notices[0]


def test_a_notice_says_why_a_bend_has_no_effect(desk):
    desk.document.load(program_of(ROW))
    desk.on().annotations.bend(("start", "a", 0), [Point(0, 100), Point(200, 100)])
    assert not desk.notices
    desk.on().annotations.bend(("start", "a", 0), [Point(0, 100), Point(500, 100), Point(500, -100), Point(200, -100)])
    assert "would lead behind `b`" in desk.notices[0]


def test_a_notice_calls_a_choice_by_its_name(desk):
    desk.on().annotations.bend(("one of after outpatient", "end Home", 0), [Point(800, 440), Point(800, 530)])
    desk.on().add(palette_items.TASKS[0], DropTarget(onto=("one of after outpatient", "end Home", 0)))
    assert "the bend between `Better?` and" in desk.notices[-1]


def test_a_branch_without_a_share_has_a_warning():
    program = program_of("workflow W { task a; start enables one of { a chance 0%; end else }; a enables end }")
    assert "never-taken" in [problem.code for problem in diagnose(program, ()).problems]


def test_the_debugger_gives_a_duration_its_unit(qapp):
    text = "workflow W(wait: duration) { task a(wait = wait, n: int = 1); start enables a; a enables end }"
    tree = ValueTree("Inputs")
    tree.show_values({"wait": 90, "n": 1}, types_at(ParsedDocument(program_of(text)), "W", "a").inputs)
    assert [tree.topLevelItem(row).text(1) for row in range(2)] == ["90 s", "1"]

import difflib

import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from wfdesigner.app.edit_actions import EditActions
from wfsl.diagram.geometry import Point

ROW = """workflow W {
    task a -> (x: int) { compute x = 1 }
    task b(x = a.x)  # reads a
    task c
    task spare

    start enables a
    a enables b
    b enables c
    c enables end
}

layout W {
    start at 0, 0
    a at 220, 0
    b at 600, 0
    c at 900, 0
    end at 1120, 0
    spare at 600, 260
}
"""
SHIFT = Qt.KeyboardModifier.ShiftModifier


@pytest.fixture
def user(user):
    user.open(ROW)
    return user


def changed_lines(user):
    return [line for line in difflib.ndiff(ROW.splitlines(), user.text.splitlines()) if line[0] in "+-"]


def test_moving_a_card_changes_one_line_and_snaps_to_its_neighbours(user):
    user.drag("spare", Point(903, 198))
    assert changed_lines(user) == ["-     spare at 600, 260", "+     spare at 900, 200"]
    user.press("Left", "Shift+Up")
    assert "spare at 890, 199" in user.text
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert user.text == ROW
    user.press("Ctrl+Shift+Z")
    assert "spare at 900, 200" in user.text


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("start", ["spare", Point(700, 260), Point(100, 150), "palette"])
def test_escape_cancels_any_drag(user, start):
    start = user.row_of(user.workspace.palette_panel.drag_list, "Task") if start == "palette" else start
    items = len(user.canvas.scene.items())
    user.drag(start, Point(890, 10), before_release=lambda: user.press("Escape"))
    assert (user.text, len(user.canvas.scene.items())) == (ROW, items)
    assert user.canvas.scene.nodes["spare"].pos() == QPointF(600, 260)
    assert not user.canvas.prompts.picker.isVisible()


def test_a_card_dropped_on_an_arrow_is_inserted_and_can_be_taken_out_again(user):
    user.drag("spare", ("a", "b", 0))
    assert {"a enables spare", "spare enables b"} <= set(user.rules)
    assert user.box("a").right < user.box("spare").left < user.box("spare").right < user.box("b").left
    user.press("Ctrl+Delete")
    assert user.rules == ["start enables a", "a enables b", "b enables c", "c enables end"]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("answer", "rule"),
    [("", "b and spare enables c"), ("any", "spare enables c"), ("active", "some of (b, spare) enables c")],
)
def test_a_second_arrow_into_a_task_asks_how_to_join(user, answer, rule):
    user.connect("spare", "c")
    assert user.text == ROW
    user.type(answer)
    assert rule in user.rules
    boxes = list(user.document.page.layout.boxes.values())
    assert not any(one.overlaps(other) for one in boxes for other in boxes if one is not other)


def test_an_arrow_dropped_on_the_empty_canvas_offers_to_add(user):
    user.connect("a", Point(300, 200))
    user.type("Tell the ward")
    assert 'task tell_the_ward "Tell the ward"' in user.text
    assert "a enables tell_the_ward" in user.rules


def test_tab_and_a_double_click_add_with_search(user):
    user.double_click(Point(200, 250))
    user.type("shell")
    user.type("greet")
    assert "task greet { shell" in user.text and "greet at 200, 250" in user.text
    user.press("Tab")
    user.type("wait")
    user.press("Escape")
    assert "greet enables wait" in user.rules


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("pen", "rule"), [(1, "[a, failed] enables spare"), (2, "a enables spare after 10 min"), (3, "a cancels spare")]
)
def test_each_kind_of_arrow_has_a_pen(user, pen, rule):
    user.click(user.workspace.palette_panel.stroke_buttons.button(pen))
    user.connect("a", "spare")
    assert user.rules[-1] == rule
    assert user.canvas.pointer.stroke == "plain"


def test_an_arrow_is_restyled_from_its_menu(user):
    user.click(Point(400, 0), button=Qt.MouseButton.RightButton)
    user.pick("If it fails")
    assert user.rules[1] == "[a, failed] enables b"


def test_find_and_rename_need_only_keys(user):
    user.press("Ctrl+F")
    user.type("a")
    assert user.canvas.view.hasFocus()
    user.press("F2")
    user.type("first")
    assert "task b(x = first.x)  # reads a" in user.text and "first at 220, 0" in user.text
    user.press("F2")
    user.type("b")
    assert "taken" in user.notice and user.document.selected_key == "first"


def test_lasso_align_distribute_and_lay_out(user):
    user.drag(Point(80, -80), Point(720, 320))
    assert set(user.document.selection) == {"a", "b", "spare"}
    user.click("b", SHIFT)
    user.window.tab.edit_actions.align("top")
    assert "spare at 600, 70" in user.text  # It comes as near as it can, since `b` is in its place.
    user.press("Ctrl+Z")
    user.window.tab.edit_actions.align("left")
    assert user.box("spare").left == user.box("a").left
    user.press("Ctrl+Z")
    user.document.select(["a", "b", "c"])
    user.window.commands.all_of(EditActions.distribute)[0].trigger()
    assert "b at 560, 0" in user.text
    user.press("Ctrl+L")
    assert "layout" not in user.text
    assert user.box("start").right < user.box("a").left


def test_copy_paste_duplicate_and_delete(user):
    user.click("a")
    user.click("b", SHIFT)
    user.press("Ctrl+C")
    assert QApplication.clipboard().text().endswith("task b(x = a.x)\na enables b\n")
    user.press("Ctrl+V", "Ctrl+D")
    assert "task b_3(x = a_3.x)" in user.text and user.document.selection == ("a_3", "b_3")
    assert user.box("b_3").left - user.box("a_3").left == 380
    user.press("Delete", "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert user.text == ROW


def test_each_level_remembers_its_view(user):
    user.click("b")
    user.press("Ctrl+G", "Escape", "Ctrl++")
    outer = user.canvas.view.zoom
    user.double_click("stage")
    user.press("Ctrl+-", "Ctrl+-")
    inner = user.canvas.view.zoom
    user.push("W")
    assert (user.document.page.diagram_path.tasks, user.canvas.view.zoom) == ((), outer)
    user.double_click("stage")
    assert user.canvas.view.zoom == inner != outer
    user.press("Alt+Up", "Ctrl+Shift+G")
    assert sorted(user.rules) == ["a enables b", "b enables c", "c enables end", "start enables a"]


def test_the_view_zooms_at_the_pointer_and_pans_with_space(user):
    view, before, zoom = user.canvas.view, user.pixel_of("c"), user.canvas.view.zoom
    at = QPointF(view.viewport().mapFrom(user.window, before))
    held = Qt.MouseButton.NoButton, Qt.KeyboardModifier.ControlModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(view.viewport(), QWheelEvent(at, at, QPoint(), QPoint(0, 240), *held, False))
    assert view.zoom > zoom and (user.pixel_of("c") - before).manhattanLength() <= 4
    before = user.pixel_of("c")
    QTest.keyPress(view, Qt.Key.Key_Space)
    user.drag("c", before + QPoint(-80, 40))
    assert (user.pixel_of("c"), user.text) == (before + QPoint(-80, 40), ROW)


def test_a_state_diagram_shows_its_gates_and_refuses_a_loop(user):
    user.click(("b", "c", 0))
    user.choose("Source state", "is executing")
    user.choose("Target state", "may be done")
    assert user.rules[2] == "[b, executing] enables [c, done]"
    user.double_click("c")
    user.push("Show Gates")
    assert ("gate of done", "done", 0) in user.canvas.scene.arrows
    assert any("[b, executing]" in "".join(item.node.lines) for item in user.canvas.scene.nodes.values())
    user.push("Show Gates")
    user.connect("executing", "initial")
    assert "never loop" in user.notice and "structure" not in user.text
    user.click("executing")
    user.push("Append: Failure")
    user.type("spoilt")
    assert user.document.parsed.program.structures["CStates"].failure == ("failed", "spoilt")

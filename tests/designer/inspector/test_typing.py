"""What is typed into a field is never lost, and no character of it is rewritten."""

import json
import random

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from support.user import User
from wfdesigner.widgets.exact_text import ExactTextBrowser, ExactTextEdit
from wfsl.edit.specs import TaskSpec
from wfsl.syntax.literals import format_string

RIGHT = Qt.MouseButton.RightButton
FLOW = """workflow W(n: int = 1, m: int = 2) {
    task inner = Inner()
    task job { shell 'echo one' }
    task sum -> (r: int) { compute r = 1 }
    start enables inner
    inner enables job
    job enables sum
    sum enables end
}

workflow Inner {
    task deep { shell 'echo deep' }
    start enables deep
    deep enables end
}
"""
ODD = "a\u00a0b\u2028c\u2029d\u202fe\ufdd0f\ufeffg\U0001f600h\u0085i\ufffej"


def script_of(user, task="job", workflow="W"):
    return TaskSpec.of(user.document.parsed.program.workflows[workflow].task(task)).find("shell").string


def append(user, field, text):
    """It leaves the cursor in the field, and the text uncommitted."""
    user.push(field)
    user.press("Ctrl+End", "End")
    user.type(text, then=None)


def copies(tmp_path):
    return [json.loads(file.read_text()) for file in tmp_path.glob("XDG_STATE_HOME/wfstudio/unsaved/*.json")]


def select_all_and(user, key):
    user.press("Ctrl+A", key)


@pytest.fixture
def path(user):
    return user.open(FLOW)


def test_the_canvas_menu_works_any_number_of_times(user, path):
    for count in (1, 2, 3):
        user.click("job", button=RIGHT)
        user.pick("Duplicate")
        user.come_back()
        assert user.text.count("echo one") == 1 + count
    user.click("sum")
    user.press("Ctrl+D")
    assert user.text.count("compute r") == 2


def test_the_canvas_menu_opens_again_after_escape(user, path):
    for _ in range(3):
        user.click("job", button=RIGHT)
        assert isinstance(QApplication.activePopupWidget(), QMenu)
        user.press("Escape")
        user.come_back()


def test_a_menu_about_a_picture_goes_with_that_picture(user, path):
    user.click(next(key for key in user.document.page.layout.edge_routes if key[0] == "job"), button=RIGHT)
    assert isinstance(QApplication.activePopupWidget(), QMenu)
    path.write_text(FLOW.replace("job", "work"))
    user.until(lambda: "work" in user.text and QApplication.activePopupWidget() is None)


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("task", "field", "typed", "kept"),
    [("job", "Script", " two", "echo one two"), ("sum", "compute r", " + 41", "1 + 41"), ("sum", "Name", "s", "sums")],
)
def test_text_in_a_field_is_in_the_crash_copy_and_the_field_is_left_alone(
    user, path, tmp_path, task, field, typed, kept
):
    user.click(task)
    append(user, field, typed)
    user.until(lambda: any(kept in copy["text"] for copy in copies(tmp_path)))
    assert user.text == FLOW and user.control(field).hasFocus() and "*" in user.window.windowTitle()


def test_a_name_that_is_being_typed_on_a_card_is_in_the_crash_copy_until_it_is_given_up(user, path, tmp_path):
    user.click("job")
    user.press("F2")
    user.type("renamed", then=None)
    user.until(lambda: any("task renamed" in copy["text"] for copy in copies(tmp_path)))
    user.press("Escape")
    user.until(lambda: not copies(tmp_path))
    assert user.text == FLOW and "*" not in user.window.windowTitle()


def test_text_that_was_not_accepted_comes_back_after_a_crash(user, path, tmp_path):
    user.click("sum")
    append(user, "compute r", " + (2 *")
    copy = user.until(lambda: [one for one in copies(tmp_path) if one["refused"] == ["1 + (2 *"]])[0]
    (tmp_path / "XDG_STATE_HOME/wfstudio/unsaved/orphan.json").write_text(json.dumps(copy))
    other = User(user.project)
    try:
        other.open(path)
        other.push("Copy It")
        assert QApplication.clipboard().text() == "1 + (2 *"
    finally:
        other.leave()


def test_a_crash_copy_without_a_list_of_refused_texts_opens(user, tmp_path):
    path = user.project.flow(FLOW)
    folder = tmp_path / "XDG_STATE_HOME/wfstudio/unsaved"
    folder.mkdir(parents=True)
    (folder / "old.json").write_text(json.dumps({"path": str(path), "base": "", "text": "# mine\n" + FLOW}))
    user.open(path)
    assert user.text == "# mine\n" + FLOW


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("answer", ["Keep Mine", "Reload"])
def test_a_change_on_disk_asks_about_text_in_a_field(user, path, answer):
    user.click("job")
    append(user, "Script", " mine")
    waiting = user.will_answer(answer)
    path.write_text(FLOW.replace("echo one", "echo theirs"))
    user.until(lambda: not waiting and QApplication.activeModalWidget() is None)
    if answer == "Reload":
        assert script_of(user) == "echo theirs"
        user.document.undo()
    assert script_of(user) == "echo one mine"


def test_refused_text_that_a_reload_takes_away_can_still_be_copied(user, path):
    user.click("sum")
    append(user, "compute r", " *")
    user.will_answer("Reload")
    path.write_text(FLOW.replace("r = 1", "r = 5"))
    user.until(lambda: "“1 *” was not accepted" in user.notice)
    user.push("Copy It")
    assert QApplication.clipboard().text() == "1 *" and "r = 5" in user.text


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("keys", ["Alt+Up", "Alt+Down", "Ctrl+D", "Ctrl+S", "Ctrl+3", "Ctrl+L", "Ctrl+J", "F2"])
def test_a_command_takes_the_text_first(user, path, keys):
    user.double_click("inner")
    user.click("deep")
    append(user, "Script", " more")
    user.press(keys)
    assert script_of(user, "deep", "Inner") == "echo deep more"
    assert ("deep more" in path.read_text()) == (keys == "Ctrl+S")


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("button", ["W", "Append: Task", "Find Task"])
def test_a_button_that_leaves_the_focus_where_it_is_takes_the_text_first(user, path, button):
    user.double_click("inner")
    user.click("deep")
    append(user, "Script", " more")
    user.push(button)
    assert script_of(user, "deep", "Inner") == "echo deep more"


def test_removing_a_row_keeps_what_is_being_typed_in_the_next(user, path):
    user.click("start")
    append(user, "m value", "00")
    user.push("Remove")
    assert "workflow W(m: int = 200)" in user.text


def test_typing_goes_on_straight_after_saving(user, path):
    user.click("job")
    append(user, "Script", " two")
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    user.type(" three", then="Ctrl+S")
    assert "echo one two three" in path.read_text()


def test_closing_asks_about_text_in_a_field(user, path):
    user.click("job")
    append(user, "Script", " two")
    user.will_answer("Save")
    user.press("Ctrl+W")
    assert user.document.parsed is None and "echo one two" in path.read_text()


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("answer", "stays"), [("Cancel", True), ("Discard", False)])
def test_closing_asks_about_text_that_was_refused(user, path, tmp_path, answer, stays):
    user.click("sum")
    append(user, "compute r", " *")
    waiting = user.will_answer(answer)
    user.press("Ctrl+W")
    assert not waiting and (user.document.parsed is not None) == stays
    user.until(lambda: bool(copies(tmp_path)) == stays)


def test_refused_text_does_not_move_to_the_form_of_another_level(user, path):
    user.double_click("inner")
    user.fill("Name", "?!")
    user.push("W")
    assert user.control("Name").text() == "W" and "“?!” was not accepted" in user.notice


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("leave", [lambda user: user.push("W"), lambda user: user.press("Alt+Up")])
def test_the_picker_goes_with_the_level_that_it_was_opened_on(user, path, leave):
    user.double_click("job")
    user.click("executing")
    user.press("Tab")
    assert user.canvas.prompts.picker.isVisible()
    leave(user)
    assert not user.canvas.prompts.picker.isVisible()
    user.press("Return")
    assert user.text == FLOW


def test_what_is_being_typed_stays_in_its_tab_when_another_file_is_opened(user, path):
    user.click("job")
    user.push("Script")
    QTest.keyClicks(QApplication.focusWidget(), " late")
    user.open_beside(user.project.write("other.wfsl", "workflow Other {\n}\n"))
    user.press("Ctrl+PgUp", "Ctrl+S")
    assert " late" in path.read_text()


def test_going_to_a_task_that_has_gone_selects_nothing(user, path):
    user.document.go_to(user.document.page.diagram_path, reveal="gone")
    assert user.document.selection == ()


def test_the_outline_empties_for_a_file_without_a_workflow(user, path):
    user.workspace.sidebar.setCurrentWidget(outline := user.workspace.outline)
    assert outline.count() == 6
    path.write_text("")
    user.until(lambda: outline.count() == 0)


def test_an_edit_of_a_script_changes_no_other_character(user):
    script = f"echo {ODD}\r\necho\rend"
    user.open(FLOW.replace("'echo one'", format_string(script)))
    user.click("job")
    append(user, "Script", "!")
    user.press("Shift+Return", "Ctrl+S")
    assert script_of(user) == script + "!\n"


def test_a_script_with_a_no_break_space_keeps_its_lines_in_the_file(user):
    script = "'''\n            echo 5\u00a0kg\n            echo done'''"
    user.open(FLOW.replace("'echo one'", script))
    user.click("job")
    append(user, "Script", "!")
    user.press("Ctrl+S")
    assert script.replace("done", "done!") in user.text


def test_a_script_is_cut_pasted_and_undone_whole(user, path):
    user.click("job")
    user.push("Script")
    QApplication.clipboard().setText(ODD)
    select_all_and(user, "Ctrl+V")
    select_all_and(user, "Ctrl+X")
    assert QApplication.clipboard().text() == ODD
    user.press("Ctrl+Z", "Ctrl+S")
    assert script_of(user) == ODD


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_source_is_cut_and_pasted_whole(user, line_end):
    text = f"# {ODD}\n{FLOW}".replace("\n", line_end)
    path = user.project.flow(FLOW)
    path.write_bytes(text.encode())
    user.open(path)
    user.press("Ctrl+3")
    select_all_and(user, "Ctrl+C")
    assert QApplication.clipboard().text() == text
    user.press("Ctrl+End", "Ctrl+V", "Ctrl+S")
    assert path.read_bytes() == 2 * text.encode()


def test_the_menu_of_the_source_undoes_and_redoes(user, path):
    user.press("Ctrl+3")
    user.type("#", then=None)
    for caption, text in [("Undo", FLOW), ("Redo", "#" + FLOW)]:
        user.click(user.workspace.source, button=RIGHT)
        user.pick(caption)
        user.come_back()
        assert user.text == text


def test_an_edit_in_a_field_of_one_line_keeps_the_line_breaks(user):
    asked = "'''\n        Check the total.\n\n        Then\u00a0sign.'''"
    user.open(FLOW.replace("shell 'echo one'", f"human {asked}"))
    user.click("job")
    append(user, "Instructions", ' + "!"')
    user.press("Return")
    assert f'{asked} + "!"' in user.text


def test_a_label_keeps_its_no_break_space(user, path):
    user.click("job")
    user.press("F2")
    QApplication.clipboard().setText("Lift 5\u00a0kg")
    user.press("Ctrl+V", "Return")
    assert '"Lift 5\u00a0kg"' in user.text


def test_what_is_copied_from_a_report_keeps_its_no_break_spaces(qtbot):
    qtbot.addWidget(browser := ExactTextBrowser())
    browser.setHtml("<p>5\u00a0kg</p><p>next</p>")
    browser.selectAll()
    assert browser.createMimeDataFromSelection().text() == "5\u00a0kg\nnext"


@pytest.mark.parametrize("seed", range(5))
def test_random_edits_of_a_box_match_those_of_a_list(qtbot, seed):
    chance = random.Random(seed)
    letters = [*ODD, "\n", "\u2028", "\u2029", "\ufffd"]
    model = ["x", *chance.choices([*letters, "\r\n"], k=40)]
    qtbot.addWidget(box := ExactTextEdit())
    box.show_text("".join(model))
    for _ in range(150):
        start = chance.randint(1, len(model))
        end = min(len(model), start + chance.randint(0, 2))
        cursor = box.textCursor()
        cursor.setPosition(box.positions.position_of(len("".join(model[:start]))))
        cursor.setPosition(box.positions.position_of(len("".join(model[:end]))), QTextCursor.MoveMode.KeepAnchor)
        box.setTextCursor(cursor)
        assert box.createMimeDataFromSelection().data("text/plain") == "".join(model[start:end]).encode()
        callback = chance.choice(["type", "paste", "cut"])
        new = {"type": ["z"], "paste": ["y", *chance.choices(letters, k=2)], "cut": []}[callback]
        if callback == "type":
            QTest.keyClick(box, "z")
        elif callback == "paste":
            QApplication.clipboard().setText("".join(new))
            box.paste()
        else:
            box.cut()
        model[start:end] = new
        assert box.exact_text == "".join(model)
    QApplication.clipboard().clear()

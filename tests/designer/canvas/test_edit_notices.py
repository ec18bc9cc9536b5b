"""An edit does what its gesture says, or the window tells why not."""

import pytest

FLOW = """workflow W {
    var total: int = 0
    task a -> (n: int) { compute n = 1 }
    task b(n: int = a.n) { set total = total + 1 }
    task c
    start enables a
    a enables one of { b if a.n > 0; c else }
    b or c enables end
}
"""


def test_delete_and_mend_leaves_a_choice_with_two_ways(user):
    user.open(FLOW)
    user.click("one of after a")
    user.press("Ctrl+Delete")
    assert user.text == FLOW and "would all follow every time" in user.notice


def test_a_paste_into_another_tab_brings_variables_and_says_what_it_left(user):
    user.open(FLOW)
    user.click("b")
    user.press("Ctrl+C")
    user.open_beside(user.project.write("other.wfsl", "workflow W {\n    task a\n    start enables a\n}\n"))
    user.canvas.view.setFocus()
    user.press("Ctrl+V")
    assert "var total: int = 0" in user.text and "a_not_copied.n" in user.text
    assert "“total”" in user.notice and "“a_not_copied”" in user.notice


def test_a_duplicate_reads_what_its_original_does(user):
    user.open(FLOW)
    user.click("b")
    user.press("Ctrl+D")
    assert "b_2(n: int = a.n) { set total = total + 1 }" in user.text and not user.notice


@pytest.mark.parametrize(
    ("typed", "first"),
    [("Check", "Task “Check”"), ("Sign", "Task “Sign”"), ("shell", "Shell script"), ("checksum", "Checksum a file")],
)
def test_a_name_is_a_new_task_unless_it_is_that_of_an_item(user, typed, first):
    user.open(FLOW)
    user.until(user.canvas.prompts.library)
    user.click("c")
    user.press("Tab")
    user.type(typed, then=None)
    assert user.canvas.prompts.picker.options[0].caption == first

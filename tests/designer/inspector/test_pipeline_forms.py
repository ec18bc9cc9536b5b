"""The forms write sample sheets, grids, temporary outputs and interpreters without any typed expression."""

import pytest
from PySide6.QtWidgets import QApplication

from wfdesigner.document.site_list import SiteListModel
from wfdesigner.editing.grids import axes_of
from wfsl.edit.completion import item_fields
from wfsl.loader.files import read_program

FLOW = """site lab { processes }

workflow W(sizes: list[int] = [10, 20]) {
    task t(x: text = "item.a") -> (bam: file) { shell 'touch "$bam"' }

    start enables t
    t enables end
}
"""


@pytest.fixture
def user(user):
    user.open(FLOW)
    user.click("t")
    return user


def test_a_sample_sheet_is_chosen_in_a_dialog_and_its_columns_are_completed(user, project):
    sheet = project.write("samples.csv", "sample,Read One\nliver,a.fq\n")
    user.push("Repeat")
    user.will_answer(sheet)
    user.push("Use a sample sheet…")
    user.come_back()
    assert 'for each item in table("samples.csv")' in user.text
    assert user.control("Sample sheet").text() == "samples.csv"
    assert user.control("x value").field.suggestions()[:2] == ["item.sample", "item.read_one"]
    user.push("x value")
    user.press("Ctrl+A")
    user.type("item.r", then="Tab")
    user.come_back()
    user.press("Return")
    assert "x: text = item.read_one" in user.text
    user.fill("Sample sheet", "")
    assert "for each" not in user.text


def test_a_grid_is_built_list_by_list(user):
    user.push("Repeat")
    user.push("Use a grid")
    user.fill("Grid values", "sizes")
    user.fill("Grid values", "fast, very slow", 1)
    user.push("Add a list to the grid")
    user.fill("Grid values", "0.1, 1e-3", 2)
    assert '[{a: a, b: b, c: c} for a in sizes for b in ["fast", "very slow"] for c in [0.1, 1e-3]]' in user.text
    user.fill("x value", '"item.b" + item.b')
    user.fill("Grid name", "mode", 1)
    assert '"item.b" + item.mode' in user.text and "{a: a, mode: mode, c: c}" in user.text
    grid = user.text
    user.fill("Grid name", "mode", 2)
    assert user.text == grid and not user.document.check_now().has_errors
    user.press("Escape")
    user.push("Remove", -1)
    assert "{a: a, mode: mode} for a in sizes for mode in" in user.text


@pytest.mark.parametrize(
    ("items", "axes", "fields"),
    [
        ("[{a: a} for a in [1]]", ["a"], ["a"]),
        ("[{a: a, b: b} for a in [1] for b in [2] if a < b]", [], ["a", "b"]),
        ("[{a: a * 2} for a in [1]]", [], ["a"]),
        ("[[{a: a, b: b} for b in [2]] for a in [1]]", [], []),
        ("[row for row in rows if row.name != 1]", [], ["name"]),
    ],
)
def test_only_a_plain_grid_gets_rows_but_any_known_fields_are_offered(project, items, axes, fields):
    text = f'workflow W {{ var rows = table("s.csv"); task t {{ for each p in {items} }} }}'
    program = read_program(project.flow(text))
    task = program.main.tasks[0]
    assert [axis.name for axis in axes_of(task.each.value)] == axes
    assert item_fields(program, program.main, task, lambda _: ["name"]) == [f"p.{field}" for field in fields]


def test_an_output_is_made_temporary_and_kept_again(user):
    user.push("Afterwards")
    user.choose("Keeping bam", "Is removed once it is read")
    assert "temporary bam" in user.text
    user.choose("Keeping bam", "Is kept")
    assert user.text == FLOW


def test_a_task_and_a_site_are_offered_the_environments_nearby(user, environment):
    user.push("Where it runs")
    user.push("Python")
    user.press("Down")
    user.pick("env")
    user.come_back()
    assert 'interpreter "env"' in user.text and user.control("Python").text() == "env"
    user.fill("Python", "python3.12")
    assert 'interpreter "python3.12"' in user.text
    user.fill("Python", "")
    assert user.text == FLOW
    SiteListModel.of(user.document).open("lab")
    user.pause(0.1)
    assert user.control("Python").field.suggestions()[0] == "env"
    user.push("Python")
    user.press("Down")
    user.until(QApplication.activePopupWidget)
    user.will_answer(environment.python)
    user.pick("Browse for an Interpreter…")
    assert 'python "env/bin/python"' in user.text  # and not the interpreter that this link leads to

import pytest
from PySide6.QtWidgets import QApplication

from support import problems_of
from wfdesigner.features.task_grid.actions import TaskGridActions
from wfdesigner.features.task_grid.spreadsheet_text import format_cells, parse_cells
from wfdesigner.features.task_grid.task_table import Column
from wfsl.edit.declarations import blank_text

FLOW = """resource nurse "Ward nurse" { capacity 2 }

workflow Clinic {
    task register "Register" { takes   3 min }  # counted in May
    task see "See a doctor" { needs nurse; takes gamma(8 min, 3 min) }
    task pay
    start enables register; register enables see; see enables pay
    pay enables end
}
"""


def open_grid(user, text=FLOW):
    user.open(text)
    user.push("Edit all tasks in a grid…")
    dialog = user.until(QApplication.activeModalWidget)
    dialog.activateWindow()
    user.until(dialog.grid.hasFocus)
    return dialog


def paste(user, dialog, text, row=0, column=Column.LABEL):
    dialog.grid.setCurrentIndex(dialog.grid.tasks.index(row, column))
    QApplication.clipboard().setText(text)
    user.press("Ctrl+V")


def column_of(dialog, column):
    table = dialog.grid.tasks.table
    return [table.cells_of(row)[column] for row in range(len(table.rows))]


def test_cells_are_typed_as_in_a_spreadsheet(user):
    dialog = open_grid(user)
    user.press("Right")
    user.type("Clerk")
    user.type("2 ward nurses", then="Tab")
    user.type("5-15", then="Tab")
    user.type("4")
    assert "{ takes   3 min; needs clerk }  # counted in May" in user.text
    assert "needs 2 nurse; takes uniform(5 min, 15 min)" in user.text and '"Ward nurse" { capacity 4 }' in user.text
    user.press("Ctrl+Z", "Ctrl+Z", "Ctrl+Z", "Ctrl+Z")
    assert user.text == FLOW and column_of(dialog, Column.WHO) == ["", "Ward nurse", ""]


def test_a_time_that_a_scenario_changes_shows_its_value_and_keeps_its_param(user):
    text = "param usual = 3 min\n" + FLOW.replace("takes   3 min", "takes usual")
    dialog = open_grid(user, text)
    assert column_of(dialog, Column.HOW_LONG)[0] == "3 min"
    paste(user, dialog, "4 min", column=Column.HOW_LONG)
    assert "param usual = 4 min" in user.text and "takes usual" in user.text
    assert column_of(dialog, Column.HOW_LONG)[0] == "4 min"


def test_a_refused_text_stays_in_its_cell_until_it_is_corrected_or_given_up(user):
    dialog = open_grid(user)
    user.press("Down", "Right", "Right")
    user.type("1:30")
    assert dialog.error.text().startswith("Row 2 (“See a doctor”), How long") and user.text == FLOW
    user.type(" h")
    assert "takes 90 min" in user.text and not dialog.error.isVisible()
    user.type("soon")
    user.press("Escape")
    assert dialog.isVisible() and "task pay\n" in user.text


def test_closing_the_grid_applies_what_is_being_typed_or_says_why_not(user):
    dialog = open_grid(user)
    user.press("Right", "Right")
    user.type("soon", then=None)
    dialog.close()
    assert dialog.isVisible() and "“soon” is not a time" in dialog.error.text()
    user.type("9", then=None)
    dialog.close()
    assert "9 min" in user.text and QApplication.activeModalWidget() is None


def test_a_number_that_a_scenario_overrules_is_remarked_on(user):
    dialog = open_grid(user, FLOW + "scenario night { capacity nurse = 1; cases 1 }\n")
    paste(user, dialog, "5", row=1, column=Column.HOW_MANY)
    assert "capacity 5" in user.text and "“night” has its own numbers" in dialog.news.text()


def test_what_is_copied_pastes_back_without_a_change_and_is_never_a_formula(user):
    text = FLOW.replace('"Register"', """'=HYPERLINK("x")'""").replace("task pay", 'task pay "-a\\tb\\nc"')
    dialog = open_grid(user, text)
    user.press("Ctrl+A", "Ctrl+C")
    copied = QApplication.clipboard().text()
    assert copied.startswith('Task\tLabel\tWho\tHow long\tHow many there are\nregister\t"\'=HYPERLINK(""x"")"\t')
    paste(user, dialog, copied, row=2, column=Column.WHO)
    assert user.text == text and dialog.news.text() == "Pasting 3 rows changed nothing."


def test_any_text_survives_the_clipboard():
    cells = [["=1", "'=1", "+x", "@x", "it's", '"a" b'], ["a\tb", "a\r\nb", "'", "", "-", "é"]]
    assert parse_cells(format_cells(cells)) == cells
    assert parse_cells('"Big" room\t5\n') == [['"Big" room', "5"]]


def test_headings_say_what_the_columns_are_and_names_which_rows(user):
    dialog = open_grid(user)
    sheet = (
        "\r\nDuration (h)\tRemark\tTask\tRole\r\n0,5\tx\tpay\tclerk\r\n\t\t\t\r\n1-2\t\tsee a doctor\tGP (3)\r\n\r\n"
    )
    paste(user, dialog, sheet)
    assert column_of(dialog, Column.HOW_LONG) == ["3 min", "1-2 h", "0.5 h"]
    assert column_of(dialog, Column.HOW_MANY) == ["", "3", "1"] and "no column for “Remark”" in dialog.news.text()
    user.press("Ctrl+Z")
    assert user.text == FLOW


def test_an_empty_cell_of_one_column_keeps_its_place_and_one_cell_fills_the_selection(user):
    dialog = open_grid(user)
    paste(user, dialog, "a\n\nb\n\n\n", column=Column.WHO)
    assert column_of(dialog, Column.WHO) == ["a", "", "b"]
    QApplication.clipboard().setText("7\r\n")
    user.press("Right", "Shift+Down", "Ctrl+V")
    assert column_of(dialog, Column.HOW_LONG) == ["7 min", "7 min", ""]
    user.press("Delete")
    assert "takes" not in user.text


def test_one_column_may_have_a_heading_but_a_resource_called_staff_is_none(user):
    dialog = open_grid(user)
    paste(user, dialog, "Minutes\n4\n5\n")
    paste(user, dialog, "staff\nclerk\n", column=Column.WHO)
    assert column_of(dialog, Column.HOW_LONG) == ["4 min", "5 min", ""]
    assert column_of(dialog, Column.WHO) == ["staff", "clerk", ""]


def test_rows_that_were_sorted_find_their_tasks_by_label(user):
    dialog = open_grid(user)
    paste(user, dialog, "See a doctor\tgp\t9\nRegister\tclerk\t4\n")
    assert column_of(dialog, Column.HOW_LONG) == ["4 min", "9 min", ""]


def test_a_refused_cell_names_its_row_and_nothing_changes(user):
    dialog = open_grid(user)
    for sheet, left, reason in [
        ("A\tclerk\t5\nB\tclerk\t1,500\n", Column.LABEL, "Pasted row 2 (“See a doctor”), How long: “1,500” may mean"),
        ("clerk\t5\t2\nclerk\t5\t3\n", Column.WHO, "“clerk” is given two numbers"),
        ("1\n2\n3\n4\n", Column.HOW_LONG, "Pasted row 4, Label: there are more rows than tasks"),
        ("1\t2\t3\n", Column.HOW_LONG, "Pasted row 1 has more cells"),
        ("pay\tA\npay\tB\n", Column.TASK, "Pasted rows 1 and 2"),
    ]:
        paste(user, dialog, sheet, column=left)
        assert reason in dialog.error.text() and user.text == FLOW


def test_rows_beyond_the_last_become_tasks_before_the_end(user):
    dialog = open_grid(user, blank_text("Clinic"))
    QApplication.clipboard().setText("Register\tClerk\t3\t2\nSee a doctor\tDoctor\tabout 1,5 h\t3\n")
    user.press("Ctrl+V")
    paste(user, dialog, "Task\tWho\nPay\tclerk\n")
    assert user.rules == [
        "start enables register",
        "register enables see_a_doctor",
        "see_a_doctor enables pay",
        "pay enables end",
    ]
    assert column_of(dialog, Column.HOW_MANY) == ["2", "3", "2"] and problems_of(user.text) == []


def test_the_command_shows_the_tasks_of_every_workflow_of_the_file(user):
    user.open(FLOW + "workflow Lab { resource bench; task see { needs bench }; start enables see }\ntask Tidy\n")
    TaskGridActions(user.document, user.window.commands).edit_tasks()
    dialog = user.until(QApplication.activeModalWidget)
    assert column_of(dialog, Column.TASK) == ["Clinic.register", "Clinic.see", "Clinic.pay", "Lab.see", "Tidy"]
    QApplication.clipboard().setText("Task\tCapacity\nLab.see\t5\n")
    dialog.grid.paste()
    assert "workflow Lab { resource bench { capacity 5 };" in user.text


def test_tab_leads_out_of_the_grid_to_the_buttons(user):
    dialog = open_grid(user)
    user.press("Ctrl+End", "Tab")
    assert dialog.unit.hasFocus()


@pytest.mark.long
def test_a_paste_of_many_rows_reads_the_text_again_only_once(user, monkeypatch):
    from wfsl.edit import transaction

    tasks = "".join(f"    task t{number}\n" for number in range(300))
    dialog = open_grid(user, f"workflow W {{\n{tasks}}}\n")
    readings = []
    with_text = transaction.with_text
    monkeypatch.setattr(transaction, "with_text", lambda *given: readings.append(1) or with_text(*given))
    paste(user, dialog, "".join(f"Step {number}\tteam {number % 50}x\t{number}\n" for number in range(300)))
    assert len(readings) == 1 and user.text.count("takes") == 300 and user.text.count("resource ") == 50


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("sheet", "line"),
    [
        ("Task\tPerformer\nPay\ttwo clerks", "task pay { needs 2 clerks }"),
        ("Task\tDepartment\nPay\tSales", "task pay\n"),
        ("Work item\tDuration\nPay\t2 h", "task pay { takes 2 h }"),
        ("Task\tDuration\tUnit\nPay\t3\tdays", "task pay { takes 3 d }"),
        ("Task\tMean (h)\tSD (min)\nPay\t2\t10\nTotal\t2\t", "task pay { takes lognormal(2 h, 10 min) }\n    start"),
        ("Task\tRole\nPay\tWard nurse x2", "task pay { needs 2 nurse }"),
        ("Task\tRole\nPay\tn/a", "task pay\n"),
        ("Task\tMin\tMax\nPay\t5\t15", "task pay { takes uniform(5 min, 15 min) }"),
    ],
)
def test_a_sheet_with_other_headings_changes_only_the_task_that_it_names(user, sheet, line):
    paste(user, open_grid(user), sheet)
    assert line in user.text and FLOW[FLOW.index("    task register") : FLOW.index("    task pay")] in user.text


@pytest.mark.parametrize("who", ["20 min", "Research and Development", "Health and safety officer"])
def test_words_that_may_not_be_resources_are_refused_under_who(user, who):
    paste(user, open_grid(user), who, column=Column.WHO)
    assert user.text == FLOW


@pytest.mark.parametrize(
    "roles", [("2 Secretaries", "Secretary"), ("Porter man", "2 porter men"), ("2 midwives", "midwife")]
)
def test_the_singular_and_the_plural_are_one_resource(user, roles):
    paste(user, open_grid(user), "\n".join(roles), column=Column.WHO)
    assert user.text.count("resource ") == 2


def test_cells_take_and_show_a_choice_of_resources_and_a_param(user):
    dialog = open_grid(user, f"param usual = 5 min\n{FLOW}")
    paste(user, dialog, "Doctor or ward nurse\tusual\t3; 2", row=2, column=Column.WHO)
    assert "task pay { needs doctor or nurse; takes usual }" in user.text
    assert dialog.grid.tasks.table.cells_of(2)[Column.WHO :] == ["Doctor or Ward nurse", "5 min", "3; 2"]


def test_a_task_with_a_time_in_each_state_shows_them_all_and_takes_no_single_one(user):
    text = """structure Sample {
            initial new; new -> drawn; drawn -> tested; tested -> over, lost; success over; failure lost
        }
        workflow W { task a is Sample { in drawn takes 3 min; in tested takes 20 min }
            start enables a; a enables end }"""
    dialog = open_grid(user, text)
    assert column_of(dialog, Column.HOW_LONG) == ["3 min + 20 min"]
    paste(user, dialog, "1 h", column=Column.HOW_LONG)
    assert user.text == text


def test_an_edit_of_shared_steps_names_the_tasks_that_share_them(user):
    dialog = open_grid(user, FLOW + "workflow Day { task early = Clinic; task late = Clinic }\n")
    paste(user, dialog, "a ward nurse", column=Column.WHO)
    assert user.text.count("needs nurse") == 2 and "“early” and “late” share" in dialog.news.text()


def test_a_paste_says_which_of_two_numbers_for_one_resource_it_took(user):
    dialog = open_grid(user, FLOW.replace("task pay", "task pay { needs nurse }"))
    paste(user, dialog, "4\n2", row=1, column=Column.HOW_MANY)
    assert "capacity 4" in user.text and "both 2 and 4" in dialog.news.text()


@pytest.mark.parametrize(
    ("heading", "cell", "time"),
    [
        ("Duration (h)", "1:30", "90 min"),
        ("Duration (min)", "1:30", "90 s"),
        ("Time (hh:mm)", "1:00-1:30", "60-90 min"),
        ("Time (hh:mm:ss)", "0:01:30", "90 s"),
        ("Mean (h)", "1:30", "90 min"),
        ("Duration (working days)", "1,5", "12 h"),
    ],
)
def test_a_heading_says_how_its_times_are_read(user, heading, cell, time):
    dialog = open_grid(user)
    paste(user, dialog, f"Task\t{heading}\tHeadcount\nsee\t{cell}\t5")
    assert column_of(dialog, Column.HOW_LONG)[1] == time and "capacity 5" in user.text
    assert ("A working day was taken as 8 h." in dialog.news.text()) == ("working" in heading)


def test_a_paste_that_changes_nothing_says_so(user):
    dialog = open_grid(user)
    paste(user, dialog, "Task\tCost\nsee\t3\npay\t4")
    assert dialog.news.text().startswith("Pasting 2 rows changed nothing.")


def test_who_shows_what_a_task_keeps(user):
    dialog = open_grid(user, FLOW.replace("needs nurse", "keeps nurse"))
    assert dialog.grid.tasks.index(1, Column.WHO).data() == "(keeps nurse)"

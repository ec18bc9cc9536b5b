"""An edit names what it removes out of sight, and a paste brings back what a cut took."""

import pytest
from PySide6.QtCore import Qt

from wfsl.diagram.geometry import Point

CLINIC = """resource nurse
resource doctor

workflow Clinic(urgent: bool = false) -> (outcome: text) {
    task triage { needs nurse; takes 5 min }
    task treat -> (grade: int) { needs doctor; compute grade = 1 }
    start enables triage
    triage enables one of {
        treat if urgent
        end "Sent home" (outcome = "home") else
    }
    treat enables end "Treated" (outcome = "treated")
}

planner for Clinic.treat {
    on any up to 2 { retry }
}

scenario today for Clinic {
    arrivals 2 per hour
    present 1 at treat
    measure to_doctor = started(treat)
    measure to_nurse = started(triage) by treat.grade
    measure home = outcome == "home"
    target to_doctor <= 1 h
    target treat.wait <= 10 min
    length 1 d
}
"""


def scenario_of(text):
    return sorted(text[text.index("scenario today") :].partition("}")[0].splitlines())


def cut_treat(user):
    user.open(CLINIC)
    user.click("treat")
    user.press("Ctrl+X")
    assert "started(treat)" not in user.text


@pytest.mark.parametrize("key", ["Delete", "Ctrl+Delete", "Ctrl+X"])
def test_removing_a_task_names_all_that_goes_with_it(user, key):
    user.open(CLINIC)
    user.click("treat")
    user.press(key)
    for loss in ("measure “to_doctor”", "split of the measure “to_nurse”", "present 1", "to_doctor <=", "treat.wait"):
        assert loss in user.notice
    assert "planner for “Clinic.treat”" in user.notice


def test_a_paste_straight_after_a_cut_loses_nothing(user):
    cut_treat(user)
    user.press("Ctrl+V")
    assert user.text == CLINIC and user.document.selection == ("treat",)
    user.press("Ctrl+V")
    assert "task treat_2" in user.text and scenario_of(user.text) == scenario_of(CLINIC)


def test_cards_that_are_pasted_on_the_spot_keep_their_places(user):
    placed = CLINIC + "\nlayout Clinic {\n    start at 0, 0\n    triage at 163, 0\n    treat at 507, 3\n}\n"
    user.open(placed)
    user.click("treat")
    user.press("Ctrl+X", "Ctrl+V")
    assert user.text == placed


def test_a_later_paste_brings_back_scenario_lines_and_planners(user):
    cut_treat(user)
    user.click("triage")
    user.press("Right", "Ctrl+V")
    assert scenario_of(user.text) == scenario_of(CLINIC)
    assert "planner for Clinic.treat {\n    on any up to 2 { retry }" in user.text


def test_a_paste_says_which_line_cannot_come_back(user):
    user.open(CLINIC.replace("started(treat)", "started(treat) - started(triage)"))
    user.click("treat")
    user.press("Ctrl+X")
    user.click("triage")
    user.press("Delete", "Ctrl+V")
    assert "does not get back the measure “to_doctor”" in user.notice and "target treat.wait" in user.text


def test_a_duplicate_has_the_remedies_of_its_original(user):
    user.open(CLINIC)
    user.click("treat")
    user.press("Ctrl+D")
    assert "planner for Clinic.treat_2 {" in user.text and scenario_of(user.text) == scenario_of(CLINIC)


def test_a_paste_into_another_file_brings_remedies_and_outputs(user):
    user.open(CLINIC)
    user.click("treat")
    user.click("end Treated", Qt.KeyboardModifier.ShiftModifier)
    user.press("Ctrl+X")
    user.open_beside(user.project.write("other.wfsl", "workflow Ward {\n    start enables end\n}\n"))
    user.canvas.view.setFocus()
    user.press("Ctrl+V")
    assert "workflow Ward -> (outcome: text)" in user.text and "planner for Ward.treat {" in user.text


def test_removing_an_output_names_its_values_and_measures(user):
    user.open(CLINIC)
    user.click("end Treated")
    user.push("Remove")
    assert "outcome" not in user.text
    assert "measure “home”" in user.notice and "“Sent home” and “Treated”" in user.notice


def test_removing_a_param_names_the_lines_that_set_it(user):
    user.open("param pace = 1\nworkflow W {\n    start enables end\n}\nscenario fast for W { set pace = 2 }\n")
    user.click_nothing()
    user.push("Remove", 1)  # the first is that of the scenario
    assert "param" not in user.text and "“fast” loses the line “set pace = 2”" in user.notice


@pytest.mark.parametrize("key", ["end Sent home", ("one of after triage", "end Sent home", 0)])
def test_a_choice_that_loses_its_else_says_so(user, key):
    user.open(CLINIC)
    user.click(key)
    user.press("Delete")
    assert "lost its “else” branch" in user.notice


def test_a_card_that_leads_to_an_end_gets_no_second_one(user):
    user.open(CLINIC)
    user.click("treat")
    user.push("Append: End")
    assert user.text == CLINIC and "already leads to" in user.notice


def test_two_lanes_cannot_have_one_heading(user):
    user.open(CLINIC + "\nlayout Clinic {\n    lanes nurse, doctor\n}\n")
    user.click(user.document.page.diagram.lanes[0].key)
    user.press("F2", "Ctrl+A")
    user.type("Doctor")
    assert user.text.startswith(CLINIC) and "“Doctor” already" in user.notice


INCIDENT = """workflow Incident(cost: real = 40) -> (outcome: text = "open", billed: real = 0, due: real = cost) {
    task log -> (fee: real) { compute fee = cost * 2 }
    task repair -> (parts: real) { takes 1 h
        compute parts = 1 }
    task close
    start enables log
    # Only the large ones are repaired.
    log enables one of { repair if cost > 100; close else }
    repair enables end "Billed" (outcome = "billed", billed = log.fee, due = repair.parts)
}
"""


def test_an_arrow_to_a_named_end_gives_its_values_or_says_why_not(user):
    user.open(INCIDENT)
    user.connect("close", "end Billed")
    user.press("Return")
    assert 'close enables end "Billed" (outcome = "billed", billed = log.fee)' in user.text
    assert "due = repair.parts" in user.notice


def test_a_paste_keeps_defaults_comments_and_indents(user):
    user.open(INCIDENT)
    user.click("log")
    user.press("Ctrl+A", "Ctrl+C")
    user.open("workflow Other {\n    start enables end\n}\n")
    user.click("start")
    user.press("Ctrl+V")
    assert '(outcome: text = "open", billed: real = 0, due: real)' in user.text
    assert "due = cost" in user.notice
    assert "    # Only the large ones are repaired.\n    log enables" in user.text
    assert "{ takes 1 h\n        compute parts = 1 }" in user.text


def test_inlining_keeps_the_names_of_the_arrows_in_and_out(user):
    user.open("""workflow W { task prep = Prep; task leave; start enables prep; prep enables leave as "Ready" }
workflow Prep { task letter; start enables letter as "Begin"; letter enables end }""")
    user.click("prep")
    user.press("Ctrl+Shift+G")
    assert 'start enables letter as "Begin"' in user.text
    assert 'letter enables leave as "Ready"' in user.text


def test_cards_from_two_lanes_keep_their_heights_and_a_notice_says_why(user):
    user.open(CLINIC + "layout Clinic { lanes }")
    heights = [user.box(key).centre.y for key in ("triage", "treat")]
    user.document.select(["triage", "treat"])
    user.drag("triage", Point(user.box("triage").centre.x + 40, heights[1]))
    assert [user.box(key).centre.y for key in ("triage", "treat")] == heights
    assert "different lanes" in user.notice

"""No gesture changes what a workflow means beyond what was asked, unless a notice names it."""

import pytest

from wfsl.diagram.annotations import lane_key
from wfsl.diagram.geometry import Point

CLINIC = """resource clerk "Clerks"
resource doctor "Doctors"
resource scanner "X-ray rooms"
resource officer "Loan officer"

workflow Clinic {
    task register { needs clerk; takes 5 min }
    task examine = Examine()
    task admit { needs doctor }
    task advise { needs doctor }
    start enables register
    register enables examine
    examine enables one of "Admit?" {
        admit chance 30% as "Yes"
        advise else as "No"
    }
    admit enables end "Admitted"
    advise enables end
}

workflow Examine {
    task look { needs doctor; takes 10 min }
    task scan = Scan()
    task decide { needs doctor }
    start enables look
    look enables scan
    scan enables decide
    decide enables end
}

workflow Scan {
    task expose { needs scanner; takes 4 min }
    start enables expose
    expose enables end
}

planner for Examine.look {
    on any up to 2 { retry }
}

scenario today for Clinic {
    arrivals 2 per h
    measure to_doctor = started(look)
    length 1 d
}

layout Examine { lanes doctor, scanner }
"""
OPENED = CLINIC + "layout Clinic { lanes clerk, doctor; open examine }\n"
SHARED = CLINIC.replace("task admit { needs doctor }", "task admit = Examine()")
JOINED = """workflow W {
    task a
    task b
    task c
    task d
    start enables a, b, c
    TRIGGER enables d
    d enables end
}
"""


def open_in_view(user, text):
    user.open(text)
    user.canvas.view.fit()
    user.pause(0.4)


def inner_card(user, key):
    return user.canvas.scene.nodes[key].box.centre


def needs_of(user, task):
    return [claim.resource for claim in user.document.page.workflow.task(task).claims]


def errors_of(user):
    return user.document.check_now().has_errors


# ---- Open tasks


def test_a_drag_on_an_inner_card_changes_nothing_and_says_to_go_inside(user):
    open_in_view(user, OPENED)
    user.drag(inner_card(user, "examine/scan"), inner_card(user, "examine/look"))
    assert user.text == OPENED and "go inside" in user.notice


def test_an_open_task_keeps_its_resources_while_the_pointer_stays_in_its_lane(user):
    open_in_view(user, OPENED)
    box = user.box("examine")
    user.drag(Point(box.right - 40, box.bottom - 25), Point(box.right - 40, box.top + 10))
    assert needs_of(user, "examine") == [] and not user.notice


def test_a_compound_task_that_changes_lanes_says_what_it_holds(user):
    open_in_view(user, CLINIC + "layout Clinic { lanes clerk, doctor }\n")
    user.drag("examine", Point(user.box("examine").centre.x, user.box(lane_key("clerk")).centre.y))
    assert needs_of(user, "examine") == ["clerk"] and "holds “clerk” from its first step" in user.notice
    user.fill("Who", "")
    assert "no longer holds “clerk”" in user.notice


def test_delete_after_a_click_on_an_inner_card_says_that_the_whole_task_went(user):
    open_in_view(user, OPENED)
    user.click(inner_card(user, "examine/look"))
    user.press("Delete")
    assert "all of “examine” is gone" in user.notice


# ---- Copies of compound tasks


@pytest.mark.parametrize("keys", [["Ctrl+D"], ["Ctrl+C", "Ctrl+V"]])
def test_a_copy_of_a_compound_task_has_steps_of_its_own(user, keys):
    open_in_view(user, CLINIC)
    user.click("examine")
    user.press(*keys)
    assert "separate copy of “Examine”" in user.notice and not errors_of(user)
    assert all(part in user.text for part in ("scan = Scan_2", "planner for Examine_2.look", "layout Examine_2"))
    user.press("F2")
    user.type("Second opinion")
    assert "= SecondOpinion" in user.text
    user.document.enter("second_opinion")
    user.pause(0.4)
    user.click("look")
    user.fill("How long", "3 h")
    assert CLINIC[CLINIC.index("workflow Examine") : CLINIC.index("planner")] in user.text and "3 h" in user.text
    assert not user.canvas.hint.isVisible()
    user.click("look")
    user.press("F2")
    user.type("review")
    assert "time “look” now count only the other tasks" in user.notice


def test_a_compound_task_that_is_cut_and_pasted_later_keeps_its_workflow(user):
    open_in_view(user, SHARED)
    user.click("admit")
    user.press("Ctrl+X")
    user.click("advise")
    user.press("Delete", "Ctrl+V")
    assert "task admit = Examine()" in user.text and "Examine_2" not in user.text


def test_shared_steps_say_so_at_every_depth_and_can_be_separated(user):
    open_in_view(user, SHARED)
    for task in ("admit", "scan"):
        user.document.enter(task)
        assert user.canvas.hint.isVisible() and "“examine” and “admit” share these steps" in user.canvas.hint.text()
    user.open(SHARED)
    user.click("admit")
    user.push("Give this task its own copy")
    assert "task admit = Examine_2" in user.text and "task examine = Examine()" in user.text


def test_the_states_of_a_duplicate_say_that_they_are_shared(user):
    user.open(
        "structure Form { initial new; new -> filled; filled -> over, lost; success over; failure lost }\n"
        "workflow W { task a is Form; start enables a; a enables end }\n"
    )
    user.click("a")
    user.press("Ctrl+D")
    user.document.enter("a_2")
    assert "“a” and “a_2” share these states" in user.canvas.hint.text()


# ---- Deletions


@pytest.mark.parametrize(("is_arrow", "key"), [(False, "Delete"), (False, "Ctrl+X"), (True, "Delete")])
def test_a_choice_that_goes_with_what_led_to_it_is_named(user, is_arrow, key):
    open_in_view(user, CLINIC)
    arrow = next(arrow for arrow in user.document.page.layout.edge_routes if arrow[0] == "examine")
    user.click(arrow if is_arrow else "examine")
    user.press(key)
    assert "choice “Admit?” is gone too, with its branches “Yes” and “No”" in user.notice


def test_a_choice_is_kept_by_connecting_another_task_to_it_first(user):
    open_in_view(user, CLINIC)
    user.connect("register", "one of after examine")
    user.press("Return")
    user.come_back()
    user.click("examine")
    user.press("Delete")
    assert 'register enables one of "Admit?"' in user.text and "Admit?" not in user.notice


def test_a_choice_that_is_deleted_itself_needs_no_notice(user):
    open_in_view(user, CLINIC)
    user.click("one of after examine")
    user.press("Delete")
    assert "Admit?" not in user.text and not user.notice


def test_an_end_that_goes_with_its_last_arrow_is_named(user):
    open_in_view(user, CLINIC)
    user.click("admit")
    user.press("Delete")
    assert "end “Admitted” is gone too" in user.notice


@pytest.mark.parametrize(
    ("trigger", "task", "notice"),
    [
        ("a and b", "d", "join “a and b” is gone too"),
        ('a and signal "go"', "d", 'signal "go" is gone too'),
        ("3 of (a, b, c)", "c", "waits for fewer arrows"),
        ("3 times a", "d", "count “3 times a” is gone too"),
    ],
)
def test_a_gate_that_goes_or_changes_with_a_task_is_named(user, trigger, task, notice):
    open_in_view(user, JOINED.replace("TRIGGER", trigger))
    user.click(task)
    user.press("Delete")
    assert notice in user.notice


# ---- Words for resources


def test_everyday_words_name_the_resources_that_the_file_has(user):
    user.open(CLINIC)
    user.click("register")
    for typed, meant in {
        "a doctor": "doctor",
        "The Loan Officer": "officer",
        "2 doctors and a clerk": "2 doctor, clerk",
        "loan officer & doctor": "officer, doctor",
        "a doctor+an x-ray room": "doctor, scanner",
        "DOCTOR AND TWO LOAN OFFICERS": "doctor, 2 officer",
        "either a doctor or the clerk": "doctor or clerk",
        "doctor with xray room.": "doctor, scanner",
        "loan-officer(s)": "officer",
        "doctor, clerk, and the 2 loan officers": "doctor, clerk, 2 officer",
    }.items():
        user.fill("Who", typed)
        assert f"{{ needs {meant}; takes 5 min }}" in user.text and user.text.count("resource ") == 4, typed


@pytest.mark.parametrize(
    "typed", ["docter", "2 loan oficers", "a doctor/a clerk", "doctor and/or clerk", "doctor & porter"]
)
def test_words_that_nearly_name_a_resource_are_refused(user, typed):
    user.open(CLINIC)
    user.click("register")
    user.fill("Who", typed)
    assert user.text == CLINIC


def test_new_resources_can_still_be_declared(user):
    user.open(CLINIC)
    user.click("register")
    for typed, label in {"a Porter": "Porter", "A&E desk": "A&E desk", "C++ coder": "C++ coder"}.items():
        user.fill("Who", typed)
        assert f'"{label}" {{ capacity 1 }}' in user.text and not user.notice
    for typed in ("Docter (1)", "senior doctor"):
        user.fill("Who", typed)
        assert "is a new resource, separate from “Doctors”" in user.notice


def test_a_lane_is_found_by_the_same_words(user):
    user.open(CLINIC)
    user.click("register")
    user.press("Ctrl+Shift+M")
    user.type("the loan officers")
    assert needs_of(user, "register") == ["officer"] and user.text.count("resource ") == 4


# ---- Bends


@pytest.mark.parametrize("distance", [15, 25, 35])
def test_a_bend_that_does_not_show_is_not_written(user, distance):
    user.open("workflow W {\n    task a\n    task b\n    start enables a\n    a enables b\n    b enables end\n}\n")
    arrow = next(arrow for arrow in user.document.page.layout.edge_routes if arrow[0] == "a")
    before = user.document.page.layout.edge_routes[arrow].route
    middle = Point((before[0].x + before[-1].x) / 2, before[0].y)
    user.drag(middle, Point(middle.x, middle.y + distance))
    assert ("bend" in user.text) == (user.document.page.layout.edge_routes[arrow].route != before)

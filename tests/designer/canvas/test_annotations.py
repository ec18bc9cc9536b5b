"""Lanes, names, notes, frames, colours, bends and open tasks, worked with the mouse and the keyboard."""

from itertools import pairwise

import pytest
from PySide6.QtGui import QAccessible
from PySide6.QtWidgets import QApplication

from support import problems_of
from wfdesigner.app.diagram_actions import DiagramActions
from wfdesigner.app.edit_actions import EditActions
from wfdesigner.canvas.nodes import MARK_LEFT
from wfsl.diagram.annotations import lane_key
from wfsl.diagram.geometry import Point, between

CLINIC = """resource clerk "Clerks"
resource doctor "Doctors"

workflow Clinic {
    task register "Register" { needs clerk; takes 4 min }
    task examine "Examine" { needs doctor; takes lognormal(15 min, 5 min) }
    task treat "Treat" = Treatment

    start enables register
    register enables examine
    examine enables one of {
        treat chance 30%
        end else
    }
    treat enables end
}

workflow Treatment {
    task dress "Dress the wound" { needs doctor; takes 10 min }
    start enables dress
    dress enables end
}

scenario week for Clinic { arrivals every 10 min; length 8 h; replications 2 }
"""
CHOICE = "one of after examine"


@pytest.fixture(autouse=True)
def clinic(user):
    user.open(CLINIC)


def layout_of(user):
    return user.document.page.layout


def undoes_in_one_step(user, text=CLINIC):
    user.canvas.view.setFocus()
    user.press("Ctrl+Z")
    return user.text == text


def test_a_card_that_is_dragged_into_a_lane_gets_its_resource(user):
    user.press("Ctrl+Shift+L")
    assert [header.title for header in layout_of(user).diagram.lanes] == ["Clerks", "Doctors"]
    with_lanes = user.text
    user.drag("examine", Point(user.box("examine").centre.x + 220, user.box("register").centre.y))
    assert 'task examine "Examine" { needs clerk; takes' in user.text
    assert layout_of(user).lane_at(user.box("examine").centre.y).lane == "clerk"
    assert undoes_in_one_step(user, with_lanes)
    assert undoes_in_one_step(user)


def test_an_open_card_goes_to_the_lane_that_its_heading_is_dropped_in(user):
    user.open(CLINIC + "layout Clinic { lanes clerk, doctor; open examine }\n")
    heading = Point(user.box("examine").centre.x, user.box("examine").top + 12)
    user.drag(heading, Point(heading.x + 220, layout_of(user).areas[lane_key("clerk")].bottom - 15))
    assert 'task examine "Examine" { needs clerk; takes' in user.text


def test_a_compound_task_is_not_given_a_resource_that_its_own_tasks_wait_for(user):
    user.open(user.project.write("own.wfsl", CLINIC.replace("= Treatment", "= Treatment { needs clerk }")))
    user.press("Ctrl+Shift+L")
    user.click("treat")
    user.press("Ctrl+Shift+M")
    user.type("Doc")
    assert 'task treat "Treat" = Treatment\n' in user.text


def test_a_lane_is_added_named_and_filled_from_the_keyboard(user):
    user.window.commands[DiagramActions.add_lane].trigger()
    user.type("Triage nurses")
    assert 'resource triage_nurses "Triage nurses"' in user.text
    user.press("Up")
    user.click("register")
    user.press("Ctrl+Shift+M")
    user.type("triage")
    assert "{ needs triage_nurses; takes 4 min }" in user.text
    assert [header.lane for header in layout_of(user).diagram.lanes] == ["triage_nurses", "clerk", "doctor"]
    user.click("(lane triage_nurses)")
    user.press("Delete")
    assert "still has tasks" in user.notice
    user.click("(lane clerk)")
    user.press("Delete")
    assert [header.lane for header in layout_of(user).diagram.lanes] == ["triage_nurses", "doctor"]


def test_choices_branches_and_ends_are_named_and_the_condition_is_one_hover_away(user):
    for where, name in ((CHOICE, "Needs treatment?"), ((CHOICE, "treat", 0), "Yes"), ("end", "Home")):
        user.click(where)
        user.press("F2")
        user.type(name)
    assert user.rules[2:] == [
        'examine enables one of "Needs treatment?" { treat chance 30% as "Yes" end "Home" else }',
        'treat enables end "Home"',
    ]
    drawn = user.canvas.scene.arrows[CHOICE, "treat", 0]
    assert drawn.arrow.lines == ("Yes",) and "chance 30%" in drawn.items[0].toolTip()
    assert user.document.selected_key == "end Home" and "end" not in layout_of(user).boxes


def test_a_second_end_gets_a_name_and_a_place_of_its_own(user):
    user.click("register")
    user.press("Tab")
    user.type("end")
    user.type("Left")
    assert 'register enables end "Left"' in user.rules
    assert user.box("end Left").centre.distance(user.box("register").centre) < 320
    user.press("Delete")
    assert user.text == CLINIC


def test_a_note_follows_its_card_and_outlives_it(user):
    user.click("register")
    user.press("Ctrl+Shift+N")
    user.type("Bring the <b>card</b>")
    assert 'note "Bring the <b>card</b>" for register' in user.text
    user.drag("(note 1)", user.box("(note 1)").centre.moved(Point(0, -40)))
    offset = user.box("register").centre.offset_to(user.box("(note 1)").centre)
    user.click("register")
    user.press("Down", "F2")
    user.type("sign_in")
    assert user.box("sign_in").centre.offset_to(user.box("(note 1)").centre) == offset
    place = user.box("(note 1)")
    user.press("Delete")
    assert user.box("(note 1)") == place and problems_of(user.text)[0].code != "unknown-task"


@pytest.mark.parametrize("keys", ["Ctrl+Shift+N", "Ctrl+Shift+F"])
def test_a_note_or_a_frame_is_added_and_worded_in_one_step_of_undo(user, keys):
    user.click("register")
    user.press(keys)
    user.type("Words")
    assert "Words" in user.text and undoes_in_one_step(user)


def test_a_frame_holds_its_cards_and_moves_them(user):
    user.document.select(["register", "examine"])
    user.press("Ctrl+Shift+F")
    user.type("Intake")
    user.window.commands.all_of(DiagramActions.colour)[1].trigger()
    assert 'frame "Intake" around register, examine coloured blue' in user.text
    before = user.box("examine")
    user.drag("(frame 1)", user.box("(frame 1)").centre.moved(Point(0, -220)))
    assert user.box("examine").top < before.top - 200
    assert layout_of(user).areas["(frame 1)"].nearest(user.box("examine").centre) == user.box("examine").centre
    user.press("Delete")
    assert "frame" not in user.text and "task examine" in user.text


def test_a_bend_stays_when_a_card_moves_and_when_it_is_renamed(user):
    placed = CLINIC + "layout Clinic { start at 0, 0; register at 200, 0; examine at 460, 0; treat at 460, 300 }\n"
    user.open(user.project.write("placed.wfsl", placed))
    arrow = ("register", "examine", 0)
    level = round((user.box("register").top - 50) / 10) * 10
    user.drag(arrow, Point(user.box("register").right + 20, level))
    assert undoes_in_one_step(user, placed)
    user.press("Ctrl+Shift+Z")
    user.click("examine")
    user.press("Down", "Right", "F2")
    user.type("see")
    route = layout_of(user).edge_routes["register", "see", 0].route
    assert min(point.y for point in route) == level
    assert not any(between(a, b).overlaps(user.box("see")) for a, b in pairwise(route))
    user.document.select([("register", "see", 0)])
    user.window.commands[DiagramActions.straighten].trigger()
    assert "bend" not in user.text


def test_a_subworkflow_opens_in_place_is_animated_there_and_closes_again(user):
    def click_its_mark():
        user.click(Point(user.box("treat").left + MARK_LEFT, user.box("treat").top))

    click_its_mark()
    inner = user.canvas.scene.nodes["treat/dress"]
    assert user.box("treat").nearest(inner.box.centre) == inner.box.centre
    user.press("F6")
    user.until(lambda: user.canvas.scene.nodes["treat/dress"].gauge, patience=60)
    user.pause(0.5)  # so that the next click is no double click
    click_its_mark()
    assert user.text == CLINIC and "treat/dress" not in user.canvas.scene.nodes


def test_a_card_shows_its_states_in_the_colours_of_a_run(user):
    user.open(user.project.write("a.wfsl", "workflow W { task a { shell 'exit 1' }; start enables a; a enables end }"))
    user.click("a")
    user.press("Ctrl+I", "F5")
    user.until(lambda: user.canvas.scene.nodes["a/failed"].progress)
    assert user.canvas.scene.nodes["a/done"].progress is None


def test_the_animation_colours_the_state_that_a_case_is_in(user):
    user.open(
        """structure Review { initial new; new -> reading; reading -> signing; signing -> done; success done }
        workflow W {
            task a is Review { in reading takes 1 h; in signing takes 2 h }
            start enables a
            a enables end
        }
        layout W { open a }
        scenario day for W { arrivals every 10 h; cases 2; replications 1 }
        """
    )
    simulator = user.window.simulator
    user.press("F6")
    user.until(lambda: simulator.simulation, patience=60)
    user.push("Animation")
    arrival = user.until(lambda: simulator.animation.trace_index, patience=60).trace.cases[0].arrived
    for hours, state in ((0.5, "a/reading"), (2, "a/signing")):
        simulator.animation.seek(arrival + hours * 3600)
        nodes = user.canvas.scene.nodes
        assert [key for key, item in nodes.items() if "/" in key and item.tone.fill != item.theme.card] == [state]


def test_breakpoints_show_inside_a_task_that_is_open(user):
    user.open(CLINIC + "layout Clinic { open treat }\nlayout Treatment { pause at dress }\n")
    assert user.window.tab.debugger_marks.dots == {"treat/dress": True}


def test_everything_can_be_selected_and_connected_from_the_keyboard(user):
    user.canvas.view.setFocus()
    layout = layout_of(user)
    reached = set()
    for _ in range(len(layout.boxes) + len(layout.edge_routes)):
        user.press("PgDown")
        reached.add(user.document.selected_key)
    assert reached == {*layout.boxes, *layout.edge_routes}
    user.press("Escape", "Ctrl+Right", "Ctrl+Right", "Ctrl+K")
    user.type("Treat")
    user.press("Return")
    assert any("register" in rule and "treat" in rule for rule in user.rules)


def test_a_screen_reader_finds_the_cards_and_the_arrows(user):
    canvas = QAccessible.queryAccessibleInterface(user.canvas.view)
    names = [canvas.child(index).text(QAccessible.Text.Name) for index in range(canvas.childCount())]
    assert {"Examine, doctor, ≈15 min", "Arrow from Register to Examine"} <= set(names)


def test_pasted_tasks_bring_what_they_need_into_another_file(user):
    user.document.select(["register", "treat"])
    user.canvas.view.setFocus()
    user.press("Ctrl+C")
    assert QApplication.clipboard().text().startswith("task register")
    other = "resource clerk { capacity 3 }\nworkflow Other { start enables end }\nworkflow Treatment { task rest }\n"
    user.open(user.project.write("other.wfsl", other))
    user.canvas.view.setFocus()
    user.press("Ctrl+V")
    program = user.document.parsed.program
    assert list(program.resources) == ["clerk", "doctor"] and program.resources["clerk"].capacity.value == 3
    assert [task.name for task in program.define(program.main.task("treat")).workflow.tasks] == ["dress"]
    assert undoes_in_one_step(user, other)


def test_appending_keeps_a_long_chain_wrapped_and_in_view(user):
    user.window.resize(1280, 720)
    user.open(user.project.write("chain.wfsl", "workflow W { start enables end }"))
    user.click("start")
    for number in range(12):
        user.press("Tab")
        user.type(f"Step {number}")
    assert "layout" not in user.text
    assert user.canvas.view.zoom >= 0.75 and user.canvas.view.visible.contains(user.canvas.scene.bounds)


def test_cut_and_paste_keeps_what_the_layout_says_of_the_tasks(user):
    lines = [
        'note "Quick" for register',
        "colour register green",
        "pause at examine",
        'frame "F" around register, examine',
    ]
    user.open(CLINIC + "layout Clinic {\n" + "\n".join(lines) + "\n}\n")
    user.canvas.view.setFocus()
    user.document.select(["register", "examine"])
    user.press("Ctrl+X", "Ctrl+V")
    assert all(line in user.text for line in lines) and user.text.count("Quick") == 1
    user.document.select(["register"])
    user.press("Ctrl+D")
    assert "colour register_2 green" in user.text and 'note "Quick" for register_2' in user.text


def test_inlining_keeps_the_annotations_of_both_levels_even_if_a_step_is_renamed(user):
    text = CLINIC.replace("dress", "examine").replace("Dress the wound", "Look again")
    outer = 'layout Clinic { frame "F" around register, treat; note "Outer" for treat }\n'
    user.open(text + outer + 'layout Treatment { note "Inner" for examine; pause at examine }\n')
    user.document.select(["treat"])
    user.press("Ctrl+Shift+G")
    for line in ("around register, examine_2", '"Outer" for examine_2', '"Inner" for examine_2', "pause at examine_2"):
        assert line in user.text


def test_a_copied_choice_keeps_every_branch_and_so_its_shares(user):
    user.canvas.view.setFocus()
    user.document.select(["examine", "treat", "end"])
    user.press("Ctrl+D")
    assert user.text.count("end else") == 2 and "treat_2 enables end" in user.text
    user.press("Ctrl+Z")
    user.document.select(["examine", "end"])
    user.press("Ctrl+D")
    assert 'end "Not copied: treat" chance 30%' in user.text


def test_an_open_card_shows_its_wait_from_far_out(user):
    user.open(CLINIC + "layout Clinic { open examine }\n")
    user.press("F6")
    user.until(lambda: user.window.simulator.simulation, patience=60)
    view = user.canvas.view
    view.zoom_by(0.3 / view.zoom)
    view.look_at(user.canvas.scene.nodes["examine"].pos())
    user.pause(0.1)
    corner = view.rect_of("examine").bottomRight()
    picture = view.viewport().grab().toImage()
    assert any(picture.pixelColor(corner.x() - left, corner.y() + 4).saturation() > 100 for left in range(4, 20))


def test_extracting_takes_a_choice_along_with_its_place_and_its_bends(user):
    lines = ['"one of after a" at 400, 0', 'bend "one of after a" -> c at 600, 150']
    user.open(
        "workflow W { task a; task b; task c; start enables a; a enables one of { b chance 10%; c else }\n"
        "b enables c; c enables end }\n"
        "layout W { start at 0, 0; a at 200, 0; b at 600, 0; c at 850, 0; end at 1050, 0\n" + "\n".join(lines) + "\n}"
    )
    user.document.select(["a", "b", "c"])
    user.press("Ctrl+G", "Return")
    assert all(line in user.text.partition("layout Stage")[2] for line in lines)


def test_cutting_a_frame_takes_its_cards_along(user):
    user.open(CLINIC + 'layout Clinic { frame "Care" around treat }\n')
    user.document.select(["(frame 1)"])
    user.press("Ctrl+X")
    assert "task treat" not in user.text
    user.press("Ctrl+V")
    assert user.text.count("task treat") == 1


def test_cards_of_different_lanes_are_not_lined_up_across_them(user):
    user.press("Ctrl+Shift+L")
    before = user.text
    user.document.select(["register", "examine"])
    user.window.commands.all_of(EditActions.align)[3].trigger()
    assert user.text == before and "different lanes" in user.notice


def test_the_node_with_the_very_name_that_was_typed_is_connected(user):
    user.open(
        CLINIC.replace("one of {", 'one of "Treated?" {').replace("treat enables end", 'treat enables end "Treated"')
    )
    user.click("register")
    user.press("Ctrl+K")
    user.type("Treated")
    user.type("on any")
    assert 'register enables end "Treated"' in user.rules


def test_an_arrow_that_is_led_to_another_end_keeps_its_outputs(user):
    text = CLINIC.replace("Clinic {\n", 'Clinic -> (outcome = "") {\n').replace("end else", 'end "Home" else')
    user.open(text.replace("treat enables end", 'treat enables end(outcome = "treated")'))
    user.click(("treat", "end", 0))
    user.choose("Target", "end: Home")
    assert 'treat enables end "Home" (outcome = "treated")' in user.rules


def test_an_arrow_keeps_its_bend_when_its_twin_is_deleted(user):
    text = CLINIC.replace("treat chance 30%", 'treat chance 10% as "Gold"; treat chance 30% as "Silver"')
    user.open(text + f'layout Clinic {{ bend "{CHOICE}" -> treat 2 at 600, 300 }}\n')
    user.document.select([(CHOICE, "treat", 0)])
    user.press("Delete")
    assert "Gold" not in user.text and f'bend "{CHOICE}" -> treat at ' in user.text


@pytest.mark.parametrize(
    ("task", "words"), [("treat", "a task inside it waits"), ("examine", "keeps `doctor` already")]
)
def test_who_does_not_claim_again_what_a_card_shows_already(user, task, words):
    text = CLINIC.replace("{ needs doctor; takes lognormal", "{ keeps doctor; takes lognormal")
    user.open(text)
    user.click(task)
    user.fill("Who", "Doctors")
    assert user.text == text and any(words in one.refusal for one in user.document.pending.all())


def test_a_paste_is_refused_if_its_import_would_declare_something_twice(user):
    user.project.write("ward.wfsl", "resource clerk\nworkflow Ward { start enables end }\n")
    user.open(
        user.project.write("a.wfsl", 'import "ward.wfsl"\nworkflow A { task w = Ward; start enables w; w enables end }')
    )
    user.click("w")
    user.press("Ctrl+C")
    user.open(CLINIC)
    user.canvas.view.setFocus()
    user.press("Ctrl+V")
    assert user.text == CLINIC and "rename one first" in user.notice


def test_an_arrow_that_is_led_to_a_named_end_takes_its_outputs(user):
    text = CLINIC.replace("Clinic {\n", "Clinic -> (outcome: text) {\n")
    text = text.replace("end else", 'end "Home" (outcome = "home") else')
    user.open(text.replace("treat enables end", 'treat enables end(outcome = "treated")'))
    user.click(("treat", "end", 0))
    user.choose("Target", "end: Home")
    assert 'treat enables end "Home" (outcome = "home")' in user.rules

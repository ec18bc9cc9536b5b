import pytest

from support import edited, program_of, rules_after, wired
from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import RulePart
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit import connecting, removing
from wfsl.edit.connecting import ArrowStyle
from wfsl.edit.specs import TaskSpec
from wfsl.edit.user_input import BadEdit

CHOICE = "a enables one of { b if true; c else }"


@pytest.mark.parametrize(
    ("rules", "source", "target", "link", "expected"),
    [
        ("", "a", "b", ArrowStyle(), "a enables b"),
        ("a enables b", "a", "b", ArrowStyle(), "a enables b"),
        (
            'a enables end "Closed" (how = "closed", n = a.n)',
            "b",
            "end Closed",
            ArrowStyle(),
            'a enables end "Closed" (how = "closed", n = a.n) | b enables end "Closed" (how = "closed")',
        ),
        ("", "a", "b", ArrowStyle("failure"), "[a, failed] enables b"),
        ("", "a", "b", ArrowStyle("delay"), "a enables b after 10 min"),
        ("", "a", "b", ArrowStyle("cancel"), "a cancels b"),
        ("a enables c", "b", "c", ArrowStyle(join="any"), "a enables c | b enables c"),
        ("a enables c(x = 1)", "b", "c", ArrowStyle(join="all"), "a and b enables c(x = 1)"),
        ('a enables c as "Paid"', "b", "c", ArrowStyle(join="all"), 'a and b enables c as "Paid"'),
        ("a enables c, d", "b", "c", ArrowStyle(join="taken"), "a enables d | some of (a, b) enables c"),
        ("a and b enables d", "c", "d", ArrowStyle(join="all"), "a and b and c enables d"),
        ("a or b enables d", "c", "d", ArrowStyle(join="all"), "(a or b) and c enables d"),
        ("a enables c; c enables c", "b", "c", ArrowStyle(join="all"), "a and b enables c | c enables c"),
        (
            CHOICE,
            "b",
            "c",
            ArrowStyle(join="taken"),
            "a enables one of { b if true; go_on else } | some of (go_on, b) enables c",
        ),
        (CHOICE, RulePart(0, None), "d", ArrowStyle(), "a enables one of { b if true; d if false; c else }"),
        (CHOICE, "d", RulePart(0, None), ArrowStyle(join="all"), "a and d enables one of { b if true; c else }"),
        ("a and b enables c", RulePart(0, ()), "d", ArrowStyle(), "a and b enables c, d"),
        ("2 of (a, b) enables c", "d", RulePart(0, ()), ArrowStyle(), "2 of (a, b, d) enables c"),
    ],
)
def test_connecting(rules, source, target, link, expected):
    assert rules_after(rules, lambda editor, _: connecting.connect(editor, source, target, link)) == expected


@pytest.mark.parametrize(
    ("source", "target", "stroke"),
    [("end", "a", "plain"), ("a", "start", "plain"), ("start", "a", "failure"), ("a", "end", "cancel")],
)
def test_an_arrow_without_meaning_is_refused(source, target, stroke):
    with pytest.raises(BadEdit):
        rules_after("", lambda editor, _: connecting.connect(editor, source, target, ArrowStyle(stroke)))


@pytest.mark.parametrize(
    ("rules", "arrow", "expected"),
    [
        ("a enables b(x = 1) if true", ("a", "b", 0), "a enables d if true | d enables b(x = 1)"),
        ("a and b enables c", ("b", "a and b", 0), "a and d enables c | b enables d"),
    ],
)
def test_inserting(rules, arrow, expected):
    assert (
        rules_after(rules, lambda editor, diagram: connecting.insert(editor, "d", diagram.origins[arrow])) == expected
    )


@pytest.mark.parametrize(
    ("rules", "key", "removed", "mended"),
    [
        ("a enables b; b enables c, d", "b", "", "a enables c, d"),
        ("a enables b after 1 s; b enables c", "b", "", "a enables c after 1 s"),
        ("a enables b; b and c enables d", "b", "c enables d", "a and c enables d"),
        ("d enables a; " + CHOICE, "a", "", "d enables one of { b if true; c else }"),
        ("a and b enables c", "a and b", "", "a enables c | b enables c"),
        ("a and b enables c", ("a", "a and b", 0), "b enables c", "b enables c"),
        ("a enables one of { b, c if true; c, b else }", "one of after a", "", "a enables b, c"),
        ("a enables one of { b if true after 1 h }", "one of after a", "", "a enables b after 1 h"),
        ("2 of (a, b, c) enables d", "c", "2 of (a, b) enables d", "2 of (a, b) enables d"),
        ("a enables b while [c, executing]", "c", "a enables b", "a enables b"),
    ],
)
def test_removing_and_mending(rules, key, removed, mended):
    assert rules_after(rules, lambda editor, diagram: removing.remove(editor, diagram, [key])) == removed
    assert rules_after(rules, lambda editor, diagram: removing.remove_and_reconnect(editor, diagram, [key])) == mended


@pytest.mark.parametrize(
    "rules",
    [
        CHOICE,
        "a enables some of { b if true; c if false }",
        "a enables one of { b chance 10%; b, c else }",
        "a enables one of { b if true after 1 h; b else }",
        "a enables one of { end(r = 1) if true; end(r = 2) else }",
    ],
)
def test_a_choice_between_different_ways_is_not_mended(rules):
    def mend(editor, diagram):
        choices = [key for key, node in diagram.nodes.items() if node.kind.startswith("choose")]
        removing.remove_and_reconnect(editor, diagram, choices)

    with pytest.raises(BadEdit, match="first delete the branches"):
        rules_after(rules, mend)


def test_a_choice_is_mended_with_the_tasks_that_made_its_ways_differ():
    def mend(editor, diagram):
        removing.remove_and_reconnect(editor, diagram, ["one of after a", "b", "c"])

    assert rules_after(f"{CHOICE}; b enables d; c enables d", mend) == "a enables d"


def test_mending_does_not_hand_a_branchs_cases_to_another():
    with pytest.raises(BadEdit, match="nothing follows `b`"):
        rules_after(CHOICE, lambda editor, diagram: removing.remove_and_reconnect(editor, diagram, ["b"]))


@pytest.mark.parametrize(
    ("rules", "remove", "key", "words"),
    [
        ("a and b enables c", removing.remove_and_reconnect, "a and b", "nothing waits for `a and b` now"),
        (CHOICE, removing.remove, "b", "the branch `b if true` is gone too"),
        ("a enables b while [c, executing]", removing.remove, "c", "no longer holds only while"),
        ("a enables b while [c, executing]", removing.remove_and_reconnect, "c", "no longer holds only while"),
        ("a or b enables c", removing.remove_and_reconnect, "a or b", None),
        (f"{CHOICE}; b enables d", removing.remove_and_reconnect, "b", None),
        (CHOICE, removing.remove, ("one of after a", "b", 0), None),
    ],
)
def test_a_removal_warns_if_other_tasks_will_run_more_often(rules, remove, key, words):
    def edit(editor, diagram):
        remove(editor, diagram, [key])
        assert [words in warning for warning in editor.transaction.warnings] == ([True] if words else [])

    rules_after(rules, edit)


def test_a_delay_on_one_arrow_leaves_its_sibling_alone():
    def delay(editor, diagram):
        connecting.restyle(editor, diagram.origins["a", "c", 0], "delay")

    assert rules_after("a enables b, c", delay) == "a enables b | a enables c after 10 min"


def test_a_gate_keeps_its_position_when_its_name_changes():
    text = 'workflow W {\n task a; task b; task c\n a and b enables end\n}\nlayout W {\n "a and b" at 5, 6\n}\n'
    program = program_of(wired(text, lambda editor, _: connecting.connect(editor, "c", RulePart(0, ()))))
    assert workflow_diagram(program, program.main).saved == {"a and b and c": Point(5, 6)}
    assert len(program.layouts["W"].placements) == 1


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_new_lines_take_the_files_indentation_and_line_ends(line_end):
    def add(editor, _):
        connecting.connect(editor, "a", editor.add_task(TaskSpec("a")))

    text = "workflow W {\n\ttask a  # first\n\n\tstart enables a  # go\n}\n"
    expected = "workflow W {\n\ttask a  # first\n\ttask a_2\n\n\tstart enables a  # go\n\ta enables a_2\n}\n"
    assert wired(text.replace("\n", line_end), add) == expected.replace("\n", line_end)


def test_a_removed_task_leaves_its_comments():
    text = "workflow W {\n    # above\n    task a {\n        wait 1 s  # inside\n    }  # beside\n    task b\n}\n"
    expected = "workflow W {\n    # above\n    # inside\n    # beside\n\n    task b\n}\n"
    assert wired(text, lambda editor, diagram: removing.remove(editor, diagram, ["a"])) == expected


def test_what_an_import_declares_is_not_changed(project):
    project.write("lib.wfsl", "workflow Inner { start enables end }")
    with pytest.raises(BadEdit, match=r"lib\.wfsl"):
        edited(project.flow('import "lib.wfsl"'), lambda transaction: transaction.workflow("Inner"))

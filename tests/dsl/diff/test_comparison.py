import pytest

from support import ROOT, program_of
from wfresources.themes import LIGHT
from wfsl import InvalidWorkflow, tidy
from wfsl.diagram.dot import to_dot
from wfsl.diagram.layout import arrange
from wfsl.diff.comparison import compare
from wfsl.diff.picture import NOTE_KEY, diagram_of_changes
from wfsl.loader.files import read_program

OLD = """resource nurse { capacity 2 }
workflow W(n: int = 1) {
    task a { needs nurse; takes 5 min }
    task b { takes 1 h }
    task c = Inner
    start enables a
    a enables b, c
    b and c enables end
}
workflow Inner { task x { takes 1 min }; start enables x; x enables end }
scenario s for W { arrivals every 5 min; length 1 d }
"""


def differences(*edits):
    new = OLD
    for old_text, new_text in zip(edits[::2], edits[1::2], strict=True):
        assert old_text in new
        new = new.replace(old_text, new_text)
    comparison = compare(program_of(OLD), program_of(new))
    return [(str(one), *one.details) for one in comparison.differences], comparison


@pytest.mark.parametrize(
    "edits",
    [
        ("scenario", 'layout W { lanes; a at 1, 2; note "Hi" }\nscenario'),
        ("{ needs nurse; takes 5 min }", "{\n  takes 5 min  # about\n  NEEDS nurse }"),
        ("takes 1 h", "takes 60 min"),
        ("a enables b, c", "a enables b; a enables c"),
        ("    start enables a\n", "", "b and c enables end", "b and c enables end; start enables a"),
    ],
)
def test_layout_spacing_comments_and_spelling_do_not_count(edits):
    assert differences(*edits)[0] == []


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (("takes 5 min", "takes 6 min"), ("changed task a in W", "takes 5 min → takes 6 min")),
        (("needs nurse; ", ""), ("changed task a in W", "without needs nurse")),
        (("capacity 2", "capacity 3"), ("changed resource nurse", "capacity 2 → capacity 3")),
        (("n: int = 1", "n: int = 2"), ("changed workflow W", "input n: int = 1 → input n: int = 2")),
        (("every 5 min", "every 4 min"), ("changed scenario s", "arrivals every 5 min → arrivals every 4 min")),
        (
            ("x enables end", "x enables end after 1 s"),
            ("changed rule `x enables end after 1 s` in Inner", "it was `x enables end`"),
        ),
        (("task b", "task bee", "b, c", "bee, c", "b and", "bee and"), ("changed task bee in W", "renamed from b")),
    ],
)
def test_one_edit_is_one_difference(edits, expected):
    assert differences(*edits)[0] == [expected]


def test_the_order_of_rules_counts_where_it_decides_what_starts_first():
    assert [found[0] for found in differences("a enables b, c", "a enables c, b")[0]] == [
        "changed order of the rules after a in W"
    ]


def test_the_picture_has_both_versions_and_opens_what_has_changed_inside():
    edits = (
        "task b { takes 1 h }",
        "task d { takes 2 h }",
        "b, c",
        "d, c",
        "b and",
        "d and",
        "takes 1 min",
        "takes 2 min",
    )
    diagram = diagram_of_changes(differences(*edits)[1], "W")
    cards = {key: node.change for key, node in diagram.nodes.items() if node.shape == "card"}
    assert cards == {"a": "", "b": "removed", "c": "changed", "d": "added"}
    assert {arrow[:2]: arrow.change for arrow in diagram.arrows if arrow.source == "a"} == {
        ("a", "b"): "removed",
        ("a", "c"): "",
        ("a", "d"): "added",
    }
    assert arrange(diagram).insides["c"].diagram.nodes["x"].change == "changed"


def test_any_two_samples_can_be_compared_and_drawn():
    samples = [read_program(path) for path in sorted(ROOT.glob("samples/*/*.wfsl"))]
    for old, new in zip(samples, samples[1:] + samples[:1], strict=True):
        assert compare(old, read_program(old.path, lambda path: tidy(path.read_text()))).differences == ()
        comparison = compare(old, new)
        assert comparison.differences
        for name in old.workflows | new.workflows:
            assert any(node.change for node in arrange(diagram_of_changes(comparison, name)).diagram.nodes.values())


def test_a_file_that_cannot_be_read_whole_is_not_compared():
    with pytest.raises(InvalidWorkflow, match="expected"):
        compare(program_of(OLD), program_of(OLD.replace("takes 5 min", "takes")))


def test_a_renamed_task_is_recognised_although_the_task_before_it_is_gone():
    old = "workflow W { task a; task b { takes 1 h }; start enables a; a enables b; b enables end }"
    new = "workflow W { task c { takes 1 h }; start enables c; c enables end }"
    found = compare(program_of(old), program_of(new)).differences
    assert [(one.change, one.name, one.details) for one in found if one.kind == "task"] == [
        ("removed", "a", ()),
        ("changed", "c", ("renamed from b",)),
    ]


def test_a_renamed_resource_is_one_change_with_its_new_capacity():
    new = program_of(OLD.replace("nurse", "carer").replace("capacity 2", "capacity 7"))
    [change] = compare(program_of(OLD), new).differences
    assert (change.name, change.details) == ("carer", ("renamed from nurse", "capacity 2 → capacity 7"))


def test_renamed_tasks_are_recognised_although_their_resource_and_their_sources_are_renamed_too():
    text = """resource {0}
    workflow W {{ task {1} -> (n) {{ needs {0}; compute n = 1 }}; task {2}(n = {1}.n) {{ needs {0} }}
        start enables {1}; {1} enables {2}; {2} enables end }}"""
    old, new = (program_of(text.format(*names.split())) for names in ("clerk check file", "desk verify store"))
    assert sorted((one.name, *one.details) for one in compare(old, new).differences) == [
        ("desk", "renamed from clerk"),
        ("store", "renamed from file"),
        ("verify", "renamed from check"),
    ]


def test_only_changes_are_coloured_and_a_removed_arrow_says_so():
    old = """workflow W {
        task a
        task b
        start enables a
        a enables b after 1 h
        [a, failed] enables fail
        [b, failed] enables fail
        b enables end
    }
    layout W { colour a green; frame "All" around a, b coloured red }
    """
    diagram = diagram_of_changes(compare(program_of(old), program_of(old.replace("[b, failed] enables fail", ""))), "W")
    dot = to_dot(arrange(diagram), {})
    tones = (*LIGHT.colours.values(), *LIGHT.phases.values())
    colours = {*LIGHT.strokes.values(), LIGHT.accent, *(tone.line for tone in tones)}
    assert {colour for colour in colours if colour in dot} == {LIGHT.colours["grey"].line, LIGHT.colours["red"].line}
    assert [arrow[:2] for arrow in diagram.arrows if "removed" in arrow.lines] == [("b", "fail")]


CHOICE = """workflow W(k = "a") { task a; task b; a or b enables ENDING "Over"
    start enables one of { a if k == "x y"; b if k != "z"; end "Over" else } }"""


def changed(old, new):
    return compare(*(program_of(text.replace("ENDING", "end")) for text in (CHOICE, CHOICE.replace(old, new))))


def test_a_choice_whose_branches_are_swapped_is_marked():
    comparison = changed('a if k == "x y"; b if k != "z"', 'b if k != "z"; a if k == "x y"')
    nodes = diagram_of_changes(comparison, "W").nodes.values()
    assert [node.kind for node in nodes if node.change] == ["choose one"]


def test_spaces_inside_a_text_are_shown():
    assert '"x  y"' in changed("x y", "x  y").differences[0].details[0]


def test_a_stop_looks_unlike_an_end_of_the_same_name():
    assert to_dot(arrange(diagram_of_changes(changed("ENDING", "stop"), "W")), {}).count("peripheries") == 1


def test_the_list_says_that_branches_are_swapped():
    (difference,) = changed('a if k == "x y"; b if k != "z"', 'b if k != "z"; a if k == "x y"').differences
    assert "its branches are tried in another order" in difference.details


def test_the_branches_of_a_choice_are_compared_although_a_task_has_come_before_it():
    text = "workflow W(k = 1) { task a; task b; a enables end; RULE enables one of { a if k > LIMIT; end else } }"
    old = text.replace("RULE", "start").replace("LIMIT", "20")
    new = text.replace("RULE", "start enables b; b").replace("LIMIT", "90")
    details = [line for one in compare(program_of(old), program_of(new)).differences for line in one.details]
    assert "a if k > 20 → a if k > 90" in details


def test_of_two_branches_to_one_task_the_deleted_one_is_marked():
    text = 'workflow W(k = 1) { task a; a enables end; start enables one of { FIRST a if k == 2 as "Two"; end else } }'
    comparison = compare(*(program_of(text.replace("FIRST", first)) for first in ('a if k == 1 as "One";', "")))
    arrows = diagram_of_changes(comparison, "W").arrows
    assert [(arrow.change, arrow.lines) for arrow in arrows if arrow.change] == [("removed", ("removed", "One"))]
    assert len({arrow.key for arrow in arrows}) == len(arrows)


def test_the_order_of_a_joins_operands_is_no_change():
    found, comparison = differences("b and c enables", "c and b enables")
    picture = diagram_of_changes(comparison, "W")
    assert found == [] and not any(part.change for part in (*picture.nodes.values(), *picture.arrows))


def test_an_end_that_only_the_layout_has_is_not_drawn_as_added():
    _, comparison = differences("scenario", 'layout W { end "Spare" at 0, 0 }\nscenario')
    assert "end Spare" not in diagram_of_changes(comparison, "W").nodes


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (("Inner", "Nested"), [("changed workflow Nested", "renamed from Inner")]),
        (("workflow W", "workflow V", "for W", "for V"), [("changed workflow V", "renamed from W")]),
        (
            ("Inner", "Nested", "task x {", "task y; task x {"),
            [("changed workflow Nested", "renamed from Inner"), ("added task y in Nested",)],
        ),
        (
            ("Inner", "Nested", "task c", "task see", "b, c", "b, see", "and c", "and see"),
            [("changed task see in W", "renamed from c"), ("changed workflow Nested", "renamed from Inner")],
        ),
    ],
)
def test_a_renamed_workflow_is_one_change(edits, expected):
    assert differences(*edits)[0] == expected


def test_a_workflow_with_other_steps_is_no_renamed_one():
    found, _ = differences("Inner", "Other", " x", " z")
    assert {("added workflow Other",), ("removed workflow Inner",)} <= set(found)


def test_a_renamed_shared_task_is_one_change():
    text = "task Wash { takes 1 min }\nworkflow W { task a = Wash; start enables a; a enables end }"
    [change] = compare(program_of(text), program_of(text.replace("Wash", "Rinse"))).differences
    assert (change.name, change.details) == ("Rinse", ("renamed from Wash",))


WARD = """param slow = 5 min
param slower = 2 * slow
resource nurse "Nurse" { capacity 3 }
resource porter
workflow W(n: int = 1) {
    var seen: int = 0
    task a { needs nurse; takes slower }
    task b { needs porter; takes 1 h }
    start enables a, b
    a enables end after slow
    b enables end
}
workflow Spare { task x { takes 1 min }; start enables x; x enables end }
scenario s for W { arrivals every 9 min; length 1 d }
layout W { lanes }
"""


def ward_picture(old, new):
    return diagram_of_changes(compare(program_of(WARD), program_of(WARD.replace(old, new))), "W")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("capacity 3", "capacity 2", "Changed resource nurse: capacity 3 → capacity 2"),
        ("slow = 5", "slow = 6", "Changed param slow"),
        ("n: int = 1", "n: int = 2", "Changed workflow W"),
        ("seen: int = 0", "seen: int = 1", "Changed variable seen"),
        ("enables a, b", "enables b, a", "Changed order of the rules after start"),
        ("takes 1 min", "takes 2 min", "Changed task x in Spare"),
        ("every 9", "every 8", "Changed scenario s"),
        ("layout", "planner for a { on any { retry } }\nlayout", "Added planner for a"),
        ("layout", "type Kind is text\nlayout", "Added type Kind"),
    ],
)
def test_a_change_that_no_card_stands_for_is_written_on_the_picture(old, new, words):
    assert words in to_dot(arrange(ward_picture(old, new)), {})


def test_a_change_that_a_card_shows_needs_no_note():
    assert NOTE_KEY not in ward_picture("takes 1 h", "takes 2 h").annotations


def test_the_lane_of_a_changed_resource_is_marked_and_has_its_new_label():
    picture = ward_picture('"Nurse"', '"Sister"')
    assert [(lane.title, lane.change) for lane in picture.lanes] == [("Sister", "changed"), ("Porter", "")]


def test_what_reads_a_changed_param_is_marked():
    picture = ward_picture("slow = 5", "slow = 6")
    assert [key for key, node in picture.nodes.items() if node.change] == ["a"]
    assert [arrow[:2] for arrow in picture.arrows if arrow.change] == [("a", "end")]


def test_a_changed_subworkflow_still_says_that_it_is_repeated():
    old = OLD.replace("= Inner", "= Inner { for each i in [1, 2] }")
    picture = diagram_of_changes(compare(program_of(old), program_of(old.replace("1 min", "2 min"))), "W")
    assert "for each item · changed" in to_dot(arrange(picture), {})


def test_a_branch_that_is_split_in_two_marks_its_choice():
    text = "workflow W(k = 1) { task a; task b; start enables one of { a, b if k > 0; end else } }"
    comparison = compare(program_of(text), program_of(text.replace("a, b if", "a if k > 0; b if")))
    assert [node.kind for node in diagram_of_changes(comparison, "W").nodes.values() if node.change] == ["choose one"]


def test_a_marked_card_does_not_show_half_of_what_it_needs():
    task = "task a { needs warehouse_workers or driver; takes triangular(1 d, 2 d, 3 d) }"
    old = f"resource warehouse_workers\nresource driver\nworkflow W {{ {task} }}"
    comparison = compare(program_of(old), program_of(old.replace(task, "")))
    assert "\\nor driver" not in to_dot(arrange(diagram_of_changes(comparison, "W")), {})

"""Edits keep alternatives, batches, set-ups, queue limits and params, and follow the names in them."""

from dataclasses import replace

import pytest

from support import edited, problems_of, program_of
from wfsl.diagram.card_text import card
from wfsl.diagram.geometry import Point
from wfsl.diff.comparison import compare
from wfsl.edit import declarations, renaming
from wfsl.edit.completion import names_in_source, words_in
from wfsl.edit.copying import Clipping, copied, paste
from wfsl.edit.declaration_copying import needed_by
from wfsl.edit.extracting import extract
from wfsl.edit.inlining import inline
from wfsl.edit.lanes import put_in_lane
from wfsl.edit.single_task import single_task_program
from wfsl.edit.specs import ResourceSpec, TaskSpec
from wfsl.edit.staffing import Staffing, needs_of, with_needs
from wfsl.edit.user_input import BadEdit
from wfsl.formats.bpmn.losses import Losses

CLINIC = """param base: duration = 8 min
param exam_time "Examination": duration = 2 * base
param patience_limit = 5
resource doctor { queue 3; capacity 2 }
resource nurse {
    capacity 4  # by day
    queue patience_limit
}
resource room
resource analyser

workflow Visit(product: text = "a", previous: int = 1) {
    task arrive
    task see { needs doctor or 2 nurse, room; priority previous - queue(nurse); preempts; blocks; takes exam_time }
    task assay { needs analyser; batch 8 within 20 min; setup 5 min if previous == "a" else 1 min by product }

    start enables arrive
    arrive enables one of { end if queue(doctor) >= patience_limit and free(nurse) == 0; see else }
    see enables assay
    assay enables end
}

scenario today for Visit {
    arrivals 3 per h
    length 1 d
    measure crowd = busy(nurse)
}
"""
BLANK = "workflow Other {\n    start enables end\n}\n"


def faults_of(text):
    """Gives the problems besides that of the batch, which is set up by product only to have both lines in one task."""
    return [problem for problem in problems_of(text) if problem.code != "mixed-batch"]


def flattened(text):
    return text.replace("\n        ", "; ")


def clipping_of(text, names):
    program = program_of(text)
    tasks = [task for task in program.main.tasks if task.name in names]
    return Clipping(copied(program.main, names), {}, needed_by(program, program.main, tasks))


def pasted(text, clipping):
    workflow = program_of(text).main.name
    return edited(text, lambda transaction: paste(transaction, workflow, clipping, {}, Point(0, 0)))


def with_who(typed):
    def edit(transaction):
        staffing = Staffing(transaction.program)
        needs = staffing.parse_needs(transaction.program.main, typed)
        staffing.write(transaction)
        transaction.apply()
        declarations.change_task(transaction, "Visit", "see", lambda spec: with_needs(spec, needs))

    return edited(CLINIC, edit)


def test_writing_every_task_and_resource_again_changes_nothing():
    def rewrite(transaction):
        program = transaction.program
        for task in program.all_tasks:
            transaction.rewrite(task.at.statement, TaskSpec.of(task).lines())
        for resource in program.resources.values():
            transaction.rewrite(resource.at.statement, ResourceSpec.of(resource).lines())

    assert faults_of(CLINIC) == []
    assert program_of(edited(CLINIC, rewrite)).declarations == program_of(CLINIC).declarations


def test_a_new_capacity_keeps_the_queue_limit_and_the_comments():
    def edit(transaction):
        for name in ("doctor", "nurse"):
            spec = replace(ResourceSpec.of(transaction.program.resources[name]), capacity="7")
            declarations.put_resource(transaction, None, name, spec)

    assert edited(CLINIC, edit) == CLINIC.replace("capacity 2", "capacity 7").replace("capacity 4", "capacity 7")


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("Nurse or doctor", "nurse or doctor"),
        ("either doctor or two nurses and room", "doctor or 2 nurse, room"),
        ("room, doctor or else Porter", "room, doctor or porter"),
        ("doctor or nurse, nurse or room", "doctor or nurse, nurse or room"),
    ],
)
def test_who_takes_one_resource_or_another_and_shows_what_it_takes(typed, written):
    text = with_who(typed)
    program = program_of(text)
    needs = needs_of(TaskSpec.of(program.main.task("see")))
    staffing = Staffing(program)
    assert f"needs {written}; priority" in flattened(text)
    assert staffing.parse_needs(program.main, staffing.format_needs(program.main, needs)) == needs


@pytest.mark.parametrize(("typed", "words"), [("doctor or", "each side"), ("doctor or doctor", "named twice")])
def test_who_refuses_half_a_choice(typed, words):
    with pytest.raises(BadEdit, match=words):
        with_who(typed)


@pytest.mark.parametrize(
    ("lane", "needs"),
    [
        ("nurse", "2 nurse or doctor, room"),
        ("analyser", "analyser or 2 nurse, room"),
        ("room", "room, doctor or 2 nurse"),
    ],
)
def test_a_lane_stands_for_the_first_choice(lane, needs):
    program = program_of(CLINIC)
    assert card(program, program.main.task("see"), frozenset()).lane == "doctor"
    moved = edited(CLINIC, lambda transaction: put_in_lane(transaction, "Visit", "see", lane))
    assert f"needs {needs}; priority" in flattened(moved)


@pytest.mark.parametrize("name", ["doctor", "nurse"])
def test_renaming_a_resource_follows_alternatives_and_queues(name):
    renamed = edited(CLINIC, lambda transaction: renaming.rename_resource(transaction, None, name, "medic"))
    assert renamed == CLINIC.replace(name, "medic")


def test_renaming_a_value_leaves_resources_and_the_previous_kind_alone():
    text = CLINIC.replace("product", "nurse")
    assert edited(text, lambda edit: renaming.rename_value(edit, "Visit", "nurse", "product")) == CLINIC
    renamed = edited(CLINIC, lambda transaction: renaming.rename_value(transaction, "Visit", "previous", "visits"))
    assert renamed == CLINIC.replace("previous:", "visits:").replace("priority previous", "priority visits")
    with pytest.raises(BadEdit, match="exam_time"):
        edited(CLINIC, lambda transaction: renaming.rename_value(transaction, "Visit", "product", "exam_time"))


def test_removing_a_resource_leaves_its_alternative_and_no_stale_measure():
    def remove(transaction):
        declarations.put_resource(transaction, None, "nurse", None)

    with pytest.raises(BadEdit, match=r"`queue\(nurse\)` in line 14"):
        edited(CLINIC, remove)
    text = edited(CLINIC.replace(" - queue(nurse)", "").replace(" and free(nurse) == 0", ""), remove)
    assert "needs doctor, room;" in text
    assert "nurse" not in text
    assert faults_of(text) == []


def test_pasted_tasks_bring_their_params_in_order_and_the_resources_that_they_read():
    program = program_of(pasted(BLANK, clipping_of(CLINIC, {"arrive", "see"})))
    source = program_of(CLINIC)
    assert list(program.params.values()) == list(source.params.values())
    assert program.resources == {name: source.resources[name] for name in ("doctor", "nurse", "room")}
    assert program.main.task("see") == source.main.task("see")


@pytest.mark.parametrize("target", [f"param base = 3\n{BLANK}", BLANK.replace("Other", "Other(base: int = 3)")])
def test_a_pasted_param_takes_another_name_if_its_own_means_something_else(target):
    text = pasted(target, clipping_of(CLINIC, {"see"}))
    assert "param base_2: duration = 8 min" in text
    assert "duration = 2 * base_2" in text


def test_pasting_into_the_same_file_shares_its_params():
    assert list(program_of(pasted(CLINIC, clipping_of(CLINIC, {"see"}))).params) == list(program_of(CLINIC).params)


def test_extracting_and_inlining_leave_params_queues_and_the_previous_kind_alone():
    nested = edited(CLINIC, lambda transaction: extract(transaction, "Visit", {"see", "assay"}, "Care", {}))
    flat = edited(nested, lambda transaction: inline(transaction, "Visit", "care", {}))
    assert [given.name for given in program_of(nested).workflows["Care"].inputs] == ["previous", "product"]
    assert faults_of(nested) == faults_of(flat) == []
    assert program_of(flat).main.tasks == program_of(CLINIC).main.tasks


def test_inlining_renames_a_variable_that_would_hide_a_param():
    text = """param total = 3
    workflow Outer { task part = Inner; start enables part; part enables end }
    workflow Inner { var total: int = 0; task add { set total = total + 1 }; start enables add; add enables end }
    """
    flat = edited(text, lambda transaction: inline(transaction, "Outer", "part", {}))
    assert "set total_2 = total_2 + 1" in flat
    assert faults_of(flat) == []


@pytest.mark.parametrize("name", ["see", "assay"])
def test_a_task_that_is_tried_alone_waits_for_nothing(name):
    program = program_of(CLINIC)
    alone = single_task_program(program, program.main, program.main.task(name))
    assert faults_of(alone.trees[alone.path].text) == []
    assert not alone.main.tasks[0].batch


def test_params_are_completed():
    program = program_of(CLINIC)
    for words in (words_in(program, program.main), words_in(program, None), names_in_source(program)):
        assert "exam_time" in words


def test_the_diff_lists_each_change():
    changes = {
        "= 8 min": "= 9 min",
        "queue 3": "queue 4",
        "doctor or 2": "doctor, 2",
        "batch 8": "batch 6",
        "length 1 d": "length 1 d; demand 110%; handover doctor",
    }
    text = CLINIC
    for old, new in changes.items():
        text = text.replace(old, new)
    assert {str(one): one.details for one in compare(program_of(CLINIC), program_of(text)).differences} == {
        "changed param base": ("value 8 min → value 9 min",),
        "changed resource doctor": ("queue 3 → queue 4",),
        "changed task see in Visit": ("needs doctor or 2 nurse, room → needs doctor, 2 nurse, room",),
        "changed task assay in Visit": ("batch 8 within 20 min → batch 6 within 20 min",),
        "changed scenario today": ("with demand 110%", "with handover doctor"),
    }


def test_the_export_to_bpmn_lists_what_it_loses():
    program = program_of(CLINIC)
    losses = Losses(program)
    losses.of_file([program.main])
    for definition in program.definitions_in(program.main).values():
        losses.of_task(definition)
    listed = str(losses.listed())
    for words in ("no params", "limit to its queue", "no `or`", "`batch`", "`setup`", "`preempts`", "`blocks`"):
        assert words in listed


@pytest.mark.parametrize(
    ("label", "name"),
    [('"Inventory management"', "im_2"), ('"Manager"', "im_2"), ('"incident managers"', "im"), ("", "im")],
)
def test_a_pasted_task_shares_a_resource_of_its_name_unless_the_labels_differ(label, name):
    source = 'resource im "Incident manager"\nworkflow W { task lead { needs im }; start enables lead }'
    clipping = clipping_of(source, {"lead"})
    pasted = edited(f"resource im {label}\n{BLANK}", lambda one: paste(one, "Other", clipping, {}, Point(0, 0)))
    assert f"task lead {{ needs {name} }}" in pasted


def test_a_pasted_shared_task_brings_its_resource_past_a_workflows_own_of_that_name():
    source = "resource lab\ntask Assay { needs lab }\nworkflow W { task assay = Assay; start enables assay }"
    clipping = clipping_of(source, {"assay"})
    target = "workflow Other { resource lab; start enables end }"
    assert "lab" in program_of(edited(target, lambda one: paste(one, "Other", clipping, {}, Point(0, 0)))).resources


@pytest.mark.parametrize(
    ("typed", "label", "count"),
    [
        ("24 hour desk", "24 hour desk", None),
        ("2 24 hour desk", "24 hour desk", 2),
        ("15 minute clinic (3)", "15 minute clinic", None),
        ("2 day nurses", "day nurses", 2),
        ("7 x day ward", "day ward", 7),
        ("day ward x 7", "day ward", 7),
        ("7-day ward", "7-day ward", None),
        ("20 ward staff", "ward staff", 20),
        ("I/O desk", "I/O desk", None),
    ],
)
def test_a_number_in_a_name_is_no_count(typed, label, count):
    program = program_of(with_who(typed))
    task = program.main.task("see")
    needs = needs_of(TaskSpec.of(task))
    staffing = Staffing(program)
    assert [(program.resources[claim.resource].label, claim.count) for claim in task.claims] == [(label, count)]
    assert staffing.parse_needs(program.main, staffing.format_needs(program.main, needs)) == needs


@pytest.mark.parametrize(
    ("typed", "words"),
    [("7 day ward", "`7-day ward`"), ("911 operator", "`911 x operator`"), ("nurse/doctor", "`nurse or doctor`")],
)
def test_a_who_that_may_mean_two_things_is_refused(typed, words):
    with pytest.raises(BadEdit, match=words):
        with_who(typed)

"""A case that gives up, is turned away or is sent home never makes a figure or an answer look better."""

import pytest

import wfexec
from support.timelines import at_minutes, endings, model
from wfexec.simulation.report.answer import answer_lines

ENDS_ANYWAY = "start enables a; a or [a, failed] enables end"
WARD = "resource bed { queue 0 }; resource spare { capacity 9 }"
STAY = "task a { needs bed; takes 60 min }"


@pytest.mark.parametrize("rules", [ENDS_ANYWAY, "start enables a; a enables end"])
@pytest.mark.parametrize(
    ("measure", "share"),
    [
        ("cycle_time <= 1 h", 0.25),
        ("wait <= 1 h", 0.25),
        ("waited(a) <= 1 h", 0.25),
        ("started(a) > 1 h", 0.75),
        ("not (waited(a) <= 1 h)", 0.75),
        ("cycle_time > 2 h", 0.75),
    ],
)
def test_whoever_is_turned_away_counts_as_late(simulate, rules, measure, share):
    result = simulate(model(WARD, STAY, rules, f"{at_minutes(0, 1, 2, 3)}; measure m = {measure}"))
    assert (result.measures["m"].overall.mean.mean, result.unserved.mean) == (share, 0.75)


def test_a_wait_that_was_given_up_is_left_out_of_a_measure_and_meets_no_target(simulate):
    lines = f"{at_minutes(0, 1, 2)}; measure m = waited(a); target m.p95 <= 1 h"
    result = simulate(model("resource bed", "task a { needs bed; patience 5 min; takes 1 h }", ENDS_ANYWAY, lines))
    assert (result.measures["m"].left_out, result.targets[0].verdict) == (2, "unclear")


def test_a_case_that_is_served_elsewhere_is_not_unserved(simulate):
    tasks = f"{STAY}; task b {{ needs spare; takes 60 min }}; task review"
    rules = "start enables a; [a, failed] enables b; a or b enables one of { review if k == 1; end else }"
    lines = f"{at_minutes(0, (1, 1), 2)}; measure seen = started(review) <= 2 h; measure done = cycle_time <= 1 h"
    result = simulate(model(WARD, tasks, f"{rules}; review enables end", lines))
    assert [(one.overall.mean.mean, one.overall.count) for one in result.measures.values()] == [(1, 1), (1, 3)]
    assert result.unserved.mean == 0


def test_the_answer_does_not_praise_a_ward_for_turning_more_away(project):
    text = model(WARD, STAY, ENDS_ANYWAY, "arrivals 3 per h; length 4 d; replications 4; capacity bed = 9")
    simulation = wfexec.simulate(project.flow(f"{text}\nscenario t like s {{ capacity bed = 1 }}"), ["s", "t"], jobs=1)
    assert "raises the share that go unserved by 7" in answer_lines(simulation)[-1].partition(" and ")[0]


def test_a_case_that_takes_exactly_the_limit_is_in_time(simulate):
    measure = "measure m = cycle_time <= 30 min and started(b) <= 10 min"
    lines = f"arrivals every 401.3 s; length 8 h; {measure}; target m >= 100%"  # These gaps bring rounding errors.
    tasks = "task a { takes 10 min }; task b { takes 20 min }"
    result = simulate(model("", tasks, "start enables a; a enables b; b enables end", lines))
    assert result.targets[0].verdict == "met"


def test_work_that_goes_on_at_another_resource_is_a_use_of_that_one(project):
    tasks = "task a { needs m or n; takes 60 min }; task b { needs m; priority 5; preempts; takes 30 min }"
    rules = "start enables one of { b if k == 1; a else }; a or b enables end"
    lines = f"{at_minutes(0, (20, 1))}; cost m = 10 per use; cost n = 1 per use"
    assert endings(project, model("resource m; resource n", tasks, rules, lines))[1].cost.mean == 21


SEEN = "task a { needs bed; takes 60 min; LEAVING }; task b"
THEN = "start enables a; a enables b; b or [a, failed] or [a, cancelled] enables end"


@pytest.mark.parametrize(
    "measure",
    [
        "started(b) - started(a) <= 2 h",
        "cycle_time - wait <= 2 h",
        "started(b) <= started(a) + 2 h",
        "cycle_time <= 2 h if waited(a) >= 0 min",
    ],
)
@pytest.mark.parametrize(
    ("patience", "rule"), [("patience 5 min", ""), ("priority 0", "; start cancels a after 5 min while [a, initial]")]
)
def test_whoever_leaves_the_queue_is_a_miss_however_that_is_written(simulate, measure, patience, rule):
    lines = f"{at_minutes(0, 1, 2, 3)}; measure m = {measure}; target wait.p90 <= 1 h"
    result = simulate(model("resource bed", SEEN.replace("LEAVING", patience), THEN + rule, lines))
    assert (result.measures["m"].overall.mean.mean, result.unserved.mean) == (0.25, 0.75)
    assert result.targets[0].verdict == "unclear"


def test_a_case_that_is_served_in_one_queue_and_leaves_another_is_not_unserved(simulate):
    tasks = "task a { needs bed; takes 60 min }; task b { needs spare; takes 5 min }"
    rules = "start enables a, b; b cancels a; b enables end"
    assert simulate(model("resource bed { capacity 0 }; resource spare", tasks, rules, "cases 3")).unserved.mean == 0


def test_tasks_are_counted_once_for_the_measured_time(simulate):
    tasks = "task a { takes 10 d }; task b { takes 1 h }"
    lines = "arrivals every 1 d from 09:00 to 10:00; length 40 d; warmup 20 d"
    result = simulate(model("", tasks, "start enables a; a enables b; b enables end", lines))
    assert [task.count for task in result.tasks.values()] == [20, 20]


@pytest.mark.parametrize("rules", [ENDS_ANYWAY, "start enables a; a enables end"])
def test_the_cost_per_case_is_that_of_a_served_case(simulate, rules):
    assert simulate(model(WARD, STAY, rules, f"{at_minutes(0, 1, 2)}; cost bed = 90 per h")).cost_per_case.mean == 90


def test_a_check_out_that_everybody_passes_does_not_serve_those_who_gave_up(simulate):
    tasks = "task a { needs bed; takes 60 min }; task b { needs spare; takes 1 min }"
    rules = "start enables a; a or [a, failed] enables b; b enables end"
    assert simulate(model(WARD, tasks, rules, at_minutes(0, 1, 2, 3))).unserved.mean == 0.75


@pytest.mark.parametrize("branches", ["end if busy(bed) > 0; a else", "a if free(bed) > 0; end else"])
def test_whoever_baulks_is_unserved(simulate, branches):
    rules = f"start enables one of {{ {branches} }}; a enables end"
    lines = "arrivals every 15 min; length 200 h; target cycle_time <= 30 min; cost bed = 1 per h"
    result = simulate(model("resource bed", STAY, rules, lines))
    assert (result.unserved.mean, result.cost_per_case.mean, result.targets[0].verdict) == (0.75, 1, "unclear")


def test_parallel_work_does_not_serve_those_who_gave_up(simulate):
    tasks = f"{STAY}; task draw {{ takes 5 min }}; task assay {{ needs spare; takes 1 min }}"
    rules = "start enables a, draw; draw enables assay; (a or [a, failed]) and assay enables end"
    result = simulate(model(WARD, tasks, rules, f"{at_minutes(0, 1, 2, 3)}; target finished >= 95%"))
    assert (result.unserved.mean, result.targets[0].figure.mean) == (0.75, 0.25)


def test_callers_who_try_again_count_neither_against_a_target_nor_for_the_bottleneck(simulate):
    tasks = "task a { needs bed; takes 5 min }; task again { takes 1 min }; task b { needs doctor; takes 20 min }"
    rules = "start enables a; [a, failed] enables again; again enables a; a enables b; b enables end"
    lines = "cases 6; target cycle_time <= 2 h; target a.wait <= 1 min"
    result = simulate(model(f"{WARD}; resource doctor", tasks, rules, lines))
    assert [target.verdict for target in result.targets] == ["met", "met"]
    assert (result.unserved.mean, result.bottleneck.resource) == (0, "doctor")

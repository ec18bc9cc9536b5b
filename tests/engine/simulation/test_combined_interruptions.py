"""Pre-emption, breakdowns, handovers, batches and set-ups that meet in one piece of work, worked by hand."""

import pytest

from support.timelines import at_minutes, endings, model

BY_KIND = "start enables one of { a if k == 0; b else }; a or b enables end"
ONE = "start enables a; a enables end"
BOTH = "resource m; resource o"
URGENT = "task b { needs o; priority 9; preempts; takes 10 min }"
DOWN_AT_TEN = "breakdown m every 10 h for 4 h"


@pytest.mark.parametrize(
    ("extra", "arrivals", "expected"),
    [
        ("", [540, (630, 1)], [900, 640]),
        ("", [540, (835, 1)], [905, 845]),  # The repair comes while the operator is away.
        ("timeout 125 min", [540, (630, 1)], [900, 640]),
        ("batch 2", [540, 540, (630, 1)], [900, 900, 640]),
        ("blocks", [540, (630, 1)], [900, 640]),
        ("setup 30 min", [540, (630, 1)], [900, 640]),
    ],
)
def test_work_that_a_breakdown_has_paused_is_pre_empted(project, extra, arrivals, expected):
    tasks = f"task a {{ needs m, o; takes 120 min\n{extra} }}; {URGENT}"
    assert endings(project, model(BOTH, tasks, BY_KIND, f"{at_minutes(*arrivals)}; {DOWN_AT_TEN}"))[0] == expected


def test_pre_empted_work_leaves_its_broken_unit_for_an_alternative(project):
    tasks = f"task a {{ needs m or n, o; takes 120 min }}; {URGENT}"
    lines = f"{at_minutes(540, (630, 1))}; {DOWN_AT_TEN}"
    assert endings(project, model(f"{BOTH}; resource n", tasks, BY_KIND, lines))[0] == [700, 640]


@pytest.mark.parametrize("resource", ["o", "m"])
def test_work_that_a_breakdown_has_paused_is_handed_over(project, resource):
    lines = f"{at_minutes(900)}; shift {resource} from 08:00 to 16:00; handover {resource}"
    lines += "; breakdown m every 15.5 h for 14 h"
    ends, result = endings(project, model(BOTH, "task a { needs m, o; takes 2 h }", ONE, lines))
    assert (ends, result.resources[resource].overtime.mean) == ([(24 + 9.5) * 60], 0)


def test_a_broken_unit_is_on_no_overtime_once_its_work_is_cancelled(project):
    rules = "start enables a; start cancels a after 90 min; a or [a, cancelled] enables b; b enables end"
    lines = f"{at_minutes(540)}; shift m from 08:00 to 11:00; {DOWN_AT_TEN}"
    text = model("resource m", "task a { needs m; takes 2 h }; task b { takes 5 h }", rules, lines)
    assert endings(project, text)[1].resources["m"].overtime.mean == 0


def test_a_new_set_up_takes_the_place_of_one_that_was_cut_short(project):
    tasks = "task a { needs m; setup 15 min; takes 20 min }; "
    tasks += "task b { needs m; setup 2 min; priority 9; preempts; takes 10 min }"
    ends, _ = endings(project, model("resource m", tasks, BY_KIND, at_minutes((0, 1), 20, (25, 1))))
    assert ends == [10, 37 + 15 + 20, 37]


def test_a_broken_unit_stays_set_up_for_the_work_that_is_paused_on_it(project):
    tasks = "task a { needs m; setup 15 min by k; takes 120 min }"
    # The second unit comes on duty at 10:30, while the first is down, and has never been used.
    lines = f"{at_minutes((540, 1), (640, 1), (770, 2))}; extra m from 10:30 to 18:00; {DOWN_AT_TEN}"
    assert endings(project, model("resource m", tasks, ONE, lines))[0] == [900, 760, 905]

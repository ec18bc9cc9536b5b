"""Alternatives, finite queues, pre-emption, batches, blocking, set-ups, breakdowns and handovers, worked by hand."""

import pytest

import wfexec
from support import problems_of
from support.timelines import at_minutes, endings, model

ONE = "start enables a; a enables end"
TWO = "start enables a; a enables b; b enables end"
BY_KIND = "start enables one of { a if k == 0; b else }; a or b enables end"


def test_the_first_free_alternative_is_taken_and_a_waiting_case_takes_whichever_comes_free(project):
    text = model("resource doctor; resource nurse", "task a { needs doctor or nurse; takes k * 1 min }", ONE,
                 at_minutes((0, 30), (1, 10), (2, 5), (40, 1)) + "; cost nurse = 1 per use")  # fmt: skip
    ends, result = endings(project, text)
    assert ends == [30, 11, 16, 41]
    assert result.resources["nurse"].cost.mean == 2


def test_a_case_keeps_the_alternative_that_it_got(project):
    tasks = "task a { keeps bay or hall }; task b { takes 10 min; releases bay or hall }"
    assert endings(project, model("resource bay; resource hall", tasks, TWO, at_minutes(0, 1, 2)))[0] == [10, 11, 20]


@pytest.mark.parametrize(("limit", "ends"), [(0, [10, "full", "full", 21]), (1, [10, 20, "full", 30])])
def test_whoever_finds_the_queue_full_is_turned_away(project, limit, ends):
    text = model(
        f"resource bay {{ queue {limit} }}", "task a { needs bay; takes 10 min }", ONE, at_minutes(0, 1, 2, 11)
    )
    assert endings(project, text)[0] == ends


def test_cases_that_come_together_fill_the_free_units_before_the_queue(project):
    text = model("resource bay { capacity 2; queue 1 }", "task a { needs bay; takes 10 min }", ONE, "cases 4")
    assert endings(project, text)[0] == [10, 10, 20, "full"]


def test_expressions_read_queues(project):
    tasks = "task a { needs left; takes 10 min }; task b { needs right; takes 10 min }"
    rules = """start enables one of { end if queue(left) + queue(right) >= 1 and free(left) == 0
        a if queue(left) + busy(left) <= queue(right) + busy(right); b else }; a or b enables end""".replace(
        "0\n", "0;"
    )
    text = model("resource left; resource right", tasks, rules, at_minutes(0, 1, 2, 3))
    assert endings(project, text)[0] == [10, 11, 20, 3]


def test_interrupted_work_keeps_its_place_and_its_remaining_time(project):
    tasks = "task a { needs doctor; takes 10 min; timeout 11 min }"
    tasks += "; task b { needs doctor; priority 9; preempts; takes 5 min }"
    ends, result = endings(
        project,
        model("resource doctor", tasks, BY_KIND, at_minutes(0, 1, (4, 1), (6, 1)) + "; cost doctor = 1 per use"),
    )
    assert ends == [20, 30, 9, 14]
    assert result.wait.mean.mean == pytest.approx((10 + 19 + 0 + 3) / 4 * 60)
    assert result.resources["doctor"].cost.mean == 4
    assert result.tasks["a"].wait.mean.mean == pytest.approx((10 + 19) / 2 * 60)
    assert result.tasks["a"].duration.mean == pytest.approx(10 * 60)


def test_the_least_urgent_work_gives_way_and_none_does_for_a_unit_that_is_just_coming_free(project):
    tasks = "task a { needs doctor; priority k; preempts; takes 10 min }"
    text = model("resource doctor { capacity 2 }", tasks, ONE, at_minutes((0, 1), (1, 2), (5, 3), (11, 3)))
    assert endings(project, text)[0] == [20, 11, 15, 21]


@pytest.mark.parametrize(
    ("arrivals", "ends"),
    [
        ((0, 1, 2), [32, 32, 32]),
        ((0, 5), [50, 50]),
        ((0, 21, 45, 46, 47), [50, 80, 80, 80, 110]),  # A batch that waits for the analyser goes on filling.
    ],
)
def test_a_batch_starts_when_it_is_full_or_has_waited_long_enough(project, arrivals, ends):
    text = model(
        "resource analyser",
        "task a { needs analyser; batch 3 within 20 min; takes 30 min }",
        ONE,
        at_minutes(*arrivals),
    )
    assert endings(project, text)[0] == ends


def test_a_batch_has_one_claim_and_one_duration(project):
    tasks = "task a { needs oven; batch 4; takes exponential(30 min) }"
    ends, result = endings(project, model("resource oven", tasks, ONE, "cases 10; cost oven = 1 per use"))
    assert [ends.count(end) for end in sorted(set(ends))] == [4, 4, 2]
    assert result.resources["oven"].cost.mean == 3


def test_a_batch_keeps_its_resource_when_its_first_member_is_cancelled(project):
    tasks = "task a { needs oven; batch 2; takes 30 min }"
    rules = ONE + "; start enables stop after 5 min if k == 1"
    assert endings(project, model("resource oven", tasks, rules, at_minutes((0, 1), 1, 2, 3)))[0] == [5, 31, 61, 61]


@pytest.mark.parametrize(
    ("queue", "last_start"), [("", 21), ("{ queue 0 }", 21), ("{ queue 1 }", 11), ("{ queue 2 }", 3)]
)
def test_a_blocked_case_occupies_its_resource_until_the_next_has_room(project, queue, last_start):
    tasks = """task a { needs cubicle; takes 1 min; blocks }; task note -> (x) { compute x = 1 }
        task b { needs bed; takes 10 min }"""
    rules = "start enables a; a enables note; note enables b; b enables end"
    text = model(f"resource cubicle; resource bed {queue}", tasks, rules, "cases 4; measure began = started(a)")
    ends, result = endings(project, text)
    assert ends == [11, 21, 31, 41]
    assert result.measures["began"].overall.p95.mean == last_start * 60


def test_a_parallel_branch_does_not_free_a_blocked_resource(project):
    tasks = """task a { needs cubicle; takes 1 min; blocks }; task b { needs bed; takes 10 min }
        task call { takes 2 min }; task write { takes 1 min }"""
    rules = "start enables a, call; a enables b; call enables write; b and write enables end"
    text = model("resource cubicle; resource bed", tasks, rules, "cases 3; measure began = started(a)")
    assert endings(project, text)[1].measures["began"].overall.p95.mean == 11 * 60


def test_a_unit_is_set_up_when_the_kind_of_work_changes(project):
    tasks = "task a { needs press; setup (previous + k) * 1 min by k; takes 10 min }"
    arrivals = at_minutes((0, 1), (1, 1), (2, 2), (3, 1))
    assert endings(project, model("resource press", tasks, ONE, arrivals))[0] == [10, 20, 33, 46]
    apart = at_minutes((0, 1), (20, 2), (40, 1), (60, 2), (80, 3))
    assert endings(project, model("resource press { capacity 2 }", tasks, ONE, apart))[0] == [10, 30, 50, 70, 94]


def test_a_breakdown_pauses_the_work_and_keeps_an_idle_unit_from_starting_any(project):
    lines = at_minutes(15, 46) + "; breakdown scanner every 20 min for 5 min"
    ends, result = endings(project, model("resource scanner", "task a { needs scanner; takes 10 min }", ONE, lines))
    assert ends == [30, 60]
    assert result.resources["scanner"].utilisation.mean == pytest.approx(20 / 60)


def test_a_unit_stays_broken_when_its_work_is_cancelled(project):
    rules = ONE + "; start enables stop after 7 min if k == 1"
    lines = at_minutes((15, 1), 16) + "; breakdown scanner every 20 min for 10 d"
    ends, _ = endings(project, model("resource scanner", "task a { needs scanner; takes 10 min }", rules, lines))
    assert ends == [22, 20 + 14_400 + 10]


@pytest.mark.parametrize(("line", "ends"), [("", [80, 150]), ("handover doctor", [140, 170])])
def test_work_is_handed_over_at_the_end_of_a_shift(project, line, ends):
    lines = f"{at_minutes(50, 55)}; shift doctor from 00:00 to 01:00; shift doctor from 02:00 to 09:00; {line}"
    assert endings(project, model("resource doctor", "task a { needs doctor; takes 30 min }", ONE, lines))[0] == ends


@pytest.mark.parametrize(
    ("then", "ends", "overtime"), [("", [70, 80, 90], 30), ("then send home", ["closed", "closed", "closed"], 0)]
)
def test_those_inside_at_closing_time_are_served_or_sent_home(project, then, ends, overtime):
    tasks = "task a { takes 10 min }; task b { needs doctor; takes 10 min }"
    lines = f"{at_minutes(50, 51, 55)}; shift doctor from 00:00 to 01:00; open from 00:00 to 01:00 {then}"
    found, result = endings(project, model("resource doctor", tasks, TWO, lines))
    assert found == ends
    assert result.resources["doctor"].overtime.mean == overtime * 60


@pytest.mark.parametrize(
    ("hours", "arrivals", "ends", "paid"),
    [("; open from 00:00 to 01:00", (30, 31), [120, 210], 210), ("", (30,), [120], 120)],
)
def test_a_unit_breaks_down_in_overtime_too_and_is_paid_meanwhile(project, hours, arrivals, ends, paid):
    lines = f"{at_minutes(*arrivals)}; shift m from 00:00 to 01:00; breakdown m every 70 min for 30 min{hours}"
    text = model("resource m", "task a { needs m; takes 60 min }", ONE, f"{lines}; cost m = 60 per h")
    found, result = endings(project, text)
    machine = result.resources["m"]
    assert (found, machine.cost.mean) == (ends, paid)
    assert set(result.warnings) <= {result.settling.explanation}  # One case cannot have its share of breakdowns.
    assert machine.utilisation.mean == pytest.approx(60 * len(ends) / paid)
    assert machine.down.mean == pytest.approx(30 * len(ends) / paid)


def test_a_unit_is_not_down_while_it_is_off_duty(project):
    lines = "arrivals every 1 d; length 10 h; shift m from 00:00 to 01:00; breakdown m every 45 min for 5 h"
    _, result = endings(project, model("resource m", "task a { needs m; takes 1 min }", ONE, lines))
    assert result.resources["m"].down.mean == pytest.approx(0.25)


def test_work_that_was_interrupted_is_finished_after_the_others_are_sent_home(project):
    tasks = "task a { needs doctor; takes 10 min }; task b { needs doctor; priority 9; preempts; takes 20 min }"
    lines = f"{at_minutes(50, (55, 1))}; open from 00:00 to 01:00 then send home; shift doctor from 00:00 to 01:00"
    assert endings(project, model("resource doctor", tasks, BY_KIND, lines))[0] == [80, 75]


@pytest.mark.parametrize("staffing", ["", "; shift doctor from 00:00 to 01:00; handover doctor"])
def test_work_in_hand_is_finished_when_the_others_are_sent_home(project, staffing):
    lines = f"{at_minutes(55, 56)}; open from 00:00 to 01:00 then send home{staffing}"
    assert endings(project, model("resource doctor", "task a { needs doctor; takes 10 min }", ONE, lines))[0] == [
        65,
        "closed",
    ]


def test_work_that_cannot_be_pre_empted_is_warned_of():
    tasks = "task a = Inner { needs doctor }; task b { needs doctor; priority 1; preempts }"
    text = model("resource doctor", tasks, TWO, "") + "\nworkflow Inner { start enables end }"
    assert [problem.code for problem in problems_of(text)] == ["not-interruptible"]


def test_a_real_run_shares_a_claim_in_a_batch_and_interrupts_only_a_wait(project):
    flow = project.flow("""resource oven
        workflow W -> (order: list) {
            task bake -> (at: real) { for each i in range(5)
                needs oven; batch 3; compute at = now(); in done wait 1 ms }
            task cool { needs oven; wait 1 h }
            task probe { needs oven; priority 1; preempts; shell "true" }
            start enables bake; bake enables cool; bake enables probe after 1 ms
            probe enables stop(order = [at == min(last(bake).at) for at in last(bake).at])
        }""")
    assert wfexec.run(flow).outputs["order"] == [True, True, True, False, False]

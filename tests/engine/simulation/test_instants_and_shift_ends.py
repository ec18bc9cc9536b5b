"""Cases that arrive in one instant, work at the end of a shift, and what lies beyond the `length`."""

import pytest

from wfexec.errors import Refusal

HOUR = 3600
AT_11 = "arrivals every 1 h from 11:00 to 11:01"
TWO_SHIFTS = "shift r from 08:00 to 12:00; shift r from 12:00 to 16:00"
NIGHTS = "arrivals every 1 h; length 7 d; cost r = 1 per h; shift r from 22:00 to 06:00 on Mon to Fri"


def model(task, scenario, inputs=""):
    return f"""
resource r
workflow W({inputs}) {{
    task a {{ {task} }}
    start enables a
    a enables end
}}
scenario s for W() {{ {scenario} }}
"""


@pytest.mark.parametrize(
    "source", ["present 4", "cases 4", "present 2; present 2 at a", "; ".join([AT_11] * 4) + "; length 1 d"]
)
def test_a_batch_takes_all_who_arrive_together(simulate, source):
    result = simulate(model("needs r; batch 4 within 0 s; takes 40 min", f"{source}; cost r = 100 per use"))
    assert result.cost.mean == 100
    assert result.cycle_time.mean.mean == pytest.approx(40 * 60)


@pytest.mark.parametrize("rank", ["priority -p", "deadline p"])
def test_cases_that_arrive_together_are_served_by_rank(simulate, project, rank):
    project.write("jobs.csv", "Time,p\n08:00,60 min\n08:00,10 min\n08:00,20 min\n08:00,5 min")
    result = simulate(model(f"needs r; {rank}; takes p", 'arrivals from "jobs.csv"', "p: duration"))
    assert result.cycle_time.mean.mean == 37.5 * 60


def test_a_case_that_looks_at_a_resource_sees_those_who_came_with_it(simulate):
    text = model("needs r; priority 1; takes 1 h", "cases 3")
    result = simulate(text.replace("start enables a", "start enables one of { a if free(r) > 0; end else }"))
    assert result.wait.mean.mean == 0


@pytest.mark.parametrize(
    ("task", "scenario", "hours"),
    [
        ("needs r; takes 2 h", TWO_SHIFTS, 1),
        ("keeps r; takes 2 h", TWO_SHIFTS, 1),
        ("needs r; takes 1 h", TWO_SHIFTS, 0),
        ("needs r; takes 2 h", f"{TWO_SHIFTS}; {AT_11}", 1),
        ("needs r; takes 2 h", f"{TWO_SHIFTS}; handover r", 0),
        ("needs r; takes 2 h", f"{TWO_SHIFTS}; shift r from 10:00 to 14:00", 0),
        ("needs r; takes 2 h", f"{TWO_SHIFTS.replace('shift', 'shift 2')}; {AT_11}", 2),
        ("needs r; takes 2 h", "shift r from 08:00 to 12:00; shift r from 12:01 to 16:00", 1),
        ("needs r; takes 2 h", "shift r from 08:00 to 16:00; break r from 12:00 to 12:30", 0.5),
    ],
)
def test_work_after_the_end_of_its_shift_is_overtime(simulate, task, scenario, hours):
    result = simulate(model(task, f"{AT_11}; {scenario}; length 1 d; closes"))
    assert result.resources["r"].overtime.mean == pytest.approx(hours * HOUR)


@pytest.mark.parametrize("claim", ["needs", "keeps"])
def test_work_of_the_fresh_shift_does_not_end_the_overtime(simulate, claim):
    cases = "; ".join(f"{AT_11} for (p = {minutes} min)" for minutes in (70, 120, 10))
    scenario = f"{cases}; {TWO_SHIFTS.replace('shift', 'shift 2')}; length 1 d; cost r = 60 per h"
    assert simulate(model(f"{claim} r; takes p", scenario, "p: duration")).cost.mean == pytest.approx(960 + 70)


def test_overtime_is_counted_once_the_steps_are_specialised(simulate):
    shifts = "shift r from 00:30 to 12:30; shift r from 12:30 to 00:30"
    result = simulate(model("needs r; takes 45 min", f"arrivals every 1 h; {shifts}; length 28 d"))
    assert result.resources["r"].overtime.mean == pytest.approx(56 * 15 * 60)


def test_a_break_after_midnight_must_name_its_own_days(simulate):
    with pytest.raises(Refusal, match="write `on tue to sat`"):
        simulate(model("needs r; takes 1 min", f"{NIGHTS}; break r from 02:00 to 03:00 on Mon to Fri"))
    for days in ("on tue to sat", ""):
        assert simulate(model("takes 1 min", f"{NIGHTS}; break r from 02:00 to 03:00 {days}")).cost.mean == 35


def test_arrivals_after_midnight_must_name_their_own_days(simulate):
    scenario = "open from 22:00 to 06:00 on Fri; arrivals 5 per h from 01:00 to 03:00 on Fri; length 7 d"
    with pytest.raises(Refusal, match="write `on sat`"):
        simulate(model("takes 1 min", scenario))


@pytest.mark.parametrize(("extent", "note"), [("length 9 h", "2 of the 3 arrivals"), ("cases 2", "the table has 3")])
def test_rows_beyond_the_end_are_noted(simulate, project, extent, note):
    project.write("a.csv", "Time\n08:00\n09:00\n10:00")
    result = simulate(model("takes 1 min", f'arrivals from "a.csv"; {extent}'))
    assert any(note in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("length", "bound", "verdict"), [(12, 200, "unclear"), (12, 100, "missed"), (24, 200, "missed"), (24, 400, "met")]
)
def test_a_cost_that_leaves_work_out_meets_no_target(simulate, length, bound, verdict):
    hours = "from 09:00 to 12:00"
    scenario = f"arrivals every 15 min; open {hours}; shift r {hours}; cost r = 60 per h; length {length} h; closes"
    result = simulate(model("needs r; takes 30 min", f"{scenario}; target cost <= {bound}"))
    assert result.targets[0].verdict == verdict


@pytest.mark.parametrize(("hours", "paid"), [("12:00 to 13:00", 8), ("12:15 to 12:45", 7.5), ("11:00 to 14:00", 9)])
def test_somebody_who_is_added_for_a_break_covers_it(simulate, hours, paid):
    staffing = f"shift r from 08:00 to 16:00; break r from 12:00 to 13:00; extra r from {hours}; cost r = 1 per h"
    assert simulate(model("needs r; takes 1 min", f"{AT_11}; {staffing}; length 1 d")).cost.mean == pytest.approx(paid)

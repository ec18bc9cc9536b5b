"""Tests which scenarios count as settled, and how `warmup auto` and `replications until` design a study."""

import numpy as np
import pytest

import wfexec
from wfexec.simulation.warmup import batches_to_drop
from wfsl import limits

DAY = 86_400
STAY = "lognormal(7 d, 7 d)"


def queue(lines, takes="exponential(10 min)", resource="capacity 1"):
    return f"""resource r {{ {resource} }}
        workflow W {{ task t {{ needs r; takes {takes} }}; start enables t; t or [t, failed] enables end }}
        scenario s {{ {lines} }}"""


def ward(lines, beds=30):
    return queue(f"arrivals 4 per d; {lines}", STAY, f"capacity {beds}")


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "lines",
    [
        "arrivals 9 per h; length 1 d; replications 5",
        "arrivals [2, 16] per h; length 1 d; replications 5",
        "arrivals every exponential(7 min); cases 3000",
        "arrivals 6.12 per h; length 7 d; replications 10",
        "arrivals 6.12 per h; length 200 d; warmup 50 d",
        "arrivals 5 per h; shift r on Mon to Fri; length 7 d; replications 5",
        "arrivals 1 per h; capacity r = 0; length 2 d",
    ],
)
def test_an_overloaded_system_meets_no_target(simulate, lines):
    result = simulate(queue(f"{lines}; target r.queue <= 100000"))
    assert (result.settling.state, result.is_stable, result.targets[0].verdict) == ("overloaded", False, "unclear")
    assert "the queue at `t` grows without bound" in result.warnings[0]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "text",
    [
        queue("arrivals [0, 0, 0, 10] per h; length 1 d; replications 20"),
        queue("arrivals 4 per h from 08:00 to 16:00 on Mon to Fri; length 7 d; replications 20"),
        queue("arrivals 5.4 per h; length 20 d; warmup 5 d; replications 10"),
        queue("arrivals 5.7 per h; length 50 d; warmup 20 d; replications 5"),
        queue("arrivals 4 per h; shift r on Mon to Fri; length 28 d; warmup 7 d; replications 5"),
        queue("arrivals 9 per h; length 7 d; replications 5", resource="queue 10"),
        queue("arrivals 1 per d; length 400 d; warmup 100 d; replications 10", "lognormal(21 d, 14 d)", "capacity 26"),
    ],
)
def test_peaks_backlogs_high_loads_and_finite_queues_settle(simulate, text):
    assert simulate(text).settling.state == "settled"


@pytest.mark.long
def test_a_sweep_does_not_overstaff_for_an_evening_peak(simulate):
    lines = "arrivals [1, 4, 8, 11] per h; length 1 d; replications 40; target cycle_time.p90 <= 4 h"
    sweep = simulate(queue(f"{lines}; cost r = 100 per h; sweep r from 1 to 3")).sweep
    assert (sweep.cheapest.capacities, sweep.cheapest.cost.mean) == ({"r": 2}, 4_800)


@pytest.mark.parametrize("beds", [30, 100])
def test_a_ward_that_is_still_filling_meets_no_target(simulate, beds):
    result = simulate(ward("target r.utilisation <= 85%; length 8 d; warmup 1 d; replications 10", beds))
    assert (result.settling.state, result.targets[0].verdict) == ("unsettled", "unclear")
    assert "too short to settle" in result.warnings[0]


@pytest.mark.long
def test_the_same_ward_is_judged_once_it_has_filled(simulate):
    targets = "target r.utilisation <= 85%; target cycle_time <= 20 d"
    result = simulate(ward(f"{targets}; length 730 d; warmup 100 d; replications 10"))
    assert [target.verdict for target in result.targets] == ["missed", "met"]


def test_a_target_is_not_met_only_because_the_first_week_has_no_backlog(simulate):
    lines = "arrivals every 20 min; shift r on Mon to Fri; length 7 d; target wait <= 12 h; target wait <= 20 h"
    result = simulate(queue(lines, "10 min"))
    assert [target.verdict for target in result.targets] == ["unclear", "met"]
    assert "add `warmup 7 d`" in result.warnings[0] and "if the run goes on" in result.targets[0].reason


@pytest.mark.parametrize("lines", ["arrivals 9 per h; length 8 h; closes", "cases 50", 'arrivals from "times.csv"'])
def test_a_study_with_an_end_of_its_own_needs_no_steady_state(simulate, project, lines):
    project.write("times.csv", "Arrived\n" + "".join(f"{minute} min\n" for minute in range(60)))
    result = simulate(queue(f"{lines}; replications 3; target cycle_time <= 1 d"))
    assert (result.settling.state, result.targets[0].verdict) == ("terminating", "met")


def test_the_rule_drops_the_rise_and_gives_up_on_a_straight_line():
    assert batches_to_drop(np.array([1, 4, 7, *[10, 11] * 10])) == 3
    assert batches_to_drop(np.full(20, 5.0)) == 0
    assert batches_to_drop(np.arange(20.0)) is None


@pytest.mark.long
def test_an_automatic_warmup_removes_the_bias_and_leaves_costs_comparable(simulate):
    result = simulate(ward("length 120 d; warmup auto; replications 40; cost r = 1 per d", beds=100))
    assert 10 * DAY <= result.warmup <= 60 * DAY and result.is_warmup_automatic
    assert result.population.mean == pytest.approx(28, rel=0.03)  # With no warm-up, it is 6% lower.
    assert result.cost.mean == pytest.approx(100 * 120)
    assert result.cost_per_case.mean == pytest.approx(25, rel=0.04)


def test_an_automatic_warmup_is_of_whole_weeks_under_a_weekly_timetable(simulate):
    result = simulate(queue("arrivals every 1 h; shift r on Mon to Fri; length 28 d; warmup auto", "30 min"))
    assert result.warmup == 7 * DAY


@pytest.mark.long
def test_an_automatic_warmup_says_when_the_run_is_too_short(simulate):
    result = simulate(ward("length 8 d; warmup auto; replications 10; target r.utilisation <= 85%"))
    assert (result.warmup, result.targets[0].verdict) == (4 * DAY, "unclear")
    assert "over half of the run" in result.warnings[-1]


@pytest.mark.long
def test_replications_go_on_until_every_figure_is_precise_whatever_the_jobs(project):
    flow = project.flow(queue("arrivals 3 per h; length 3 d; replications until 5%; target t.wait <= 1 h"))
    one, two = (wfexec.simulate(flow, jobs=jobs, csv=f"tables{jobs}") for jobs in (1, 2))
    result = one.scenarios["s"]
    assert one.to_json() == two.to_json() and result.replications > 10
    assert (result.precision.figure, result.precision.is_reached) == ("t.wait", True)
    for figure in (result.cycle_time.mean, result.targets[0].figure):
        assert figure.ci95[1] - figure.mean <= 0.05 * figure.mean
    assert len((project.folder / "tables2/cases.csv").read_text().splitlines()) == 1 + result.cases.arrived
    assert wfexec.simulate(flow, jobs=1, replications=3).scenarios["s"].replications == 3


def test_replications_stop_at_their_limit_and_say_so(simulate, monkeypatch):
    monkeypatch.setattr(limits, "REPLICATIONS_FOR_A_PRECISION", 25)
    result = simulate(queue("cases 5; replications until 0.1%"))
    assert (result.replications, result.precision.is_reached) == (25, False)
    assert "limit of 25 replications" in result.warnings[-1]


def test_a_system_that_is_still_working_off_its_first_cases_has_not_settled(simulate):
    result = simulate(queue("present 100; arrivals 3 per h; length 2 d; replications 5"))
    assert result.settling.state == "unsettled"


def test_an_automatic_warmup_pays_for_the_shifts_of_the_whole_length(simulate):
    result = simulate("""resource clerk
        workflow W {
            task admit { needs clerk; takes 10 min }; task stay { takes 2 d }
            start enables admit; admit enables stay; stay enables end
        }
        scenario s {
            arrivals 1 per h from 08:00 to 16:00 on Mon to Fri; shift 2 clerk from 08:00 to 17:00 on Mon to Fri
            cost clerk = 10 per h; length 19 d; warmup auto; replications 5
        }""")
    assert result.warmup > 0 and result.cost.mean == pytest.approx(15 * 9 * 2 * 10)


@pytest.mark.parametrize(("beds", "state"), [(18, "unsettled"), (24, "settled")])
def test_a_ward_that_starts_full_has_yet_to_build_its_queue(simulate, beds, state):
    lines = "arrivals 2.5 per d; present 17; length 90 d; replications 30"
    assert simulate(queue(lines, "exponential(7 d)", f"capacity {beds}")).settling.state == state

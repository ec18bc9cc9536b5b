"""Tests that no verdict rests on only some hours of a timetable."""

import pytest

QUIET_WEEKDAYS = "arrivals 6 per h; shift 4 doc on Mon to Fri; shift 1 doc on Sat, Sun"
# No case waits, except for the 8 of a week's 168 that come during the break.
SUNDAY_BREAK = "arrivals every 1 h; capacity doc = 30; break doc from 08:00 to 16:00 on Sun"


def clinic(lines, takes="exponential(20 min)", share="80%"):
    return f"""resource doc {{ capacity 2 }}
        workflow V(kind: int = 1) {{ task see {{ needs doc; takes {takes} }}; start enables see; see enables end }}
        scenario s {{ measure ok = waited(see) <= 30 min; target ok >= {share}; replications 3; {lines} }}"""


@pytest.mark.parametrize(
    "lines",
    [
        f"{QUIET_WEEKDAYS}; length 5 d; warmup 1 d",
        f"{QUIET_WEEKDAYS}; cases 600; warmup 1 d",
        "arrivals [2, 3, 9, 4] per h; length 12 h",
        "arrivals 1 per h; break doc from 14:00 to 22:00; length 12 h",
        "arrivals 1 per h; open from 00:00 to 20:00; length 12 h",
        "arrivals 1 per h on Mon to Fri; arrivals 1 per h on Sat, Sun for (kind = 2); length 4 d",
        "arrivals [9, 1, 1, 1] per h; length 6 h",
    ],
    ids=["shifts", "cases", "rates", "break", "opening hours", "kinds of case", "only the peak"],
)
def test_a_run_that_is_shorter_than_its_timetable_gets_no_verdict(simulate, lines):
    result = simulate(clinic(lines))
    assert (result.settling.state, result.targets[0].verdict) == ("unsettled", "unclear")
    assert "the timetable repeats every" in result.settling.explanation


def test_a_scenario_that_closes_is_about_just_its_own_hours(simulate):
    result = simulate(clinic(f"{QUIET_WEEKDAYS}; length 3 d; closes"))
    assert (result.settling.state, result.targets[0].verdict) == ("terminating", "met")


def test_a_sweep_has_no_winner_on_the_quiet_days_alone(simulate):
    rates = "arrivals 4 per h on Mon to Thu; arrivals 9 per h on Fri to Sun"
    sweep = simulate(clinic(f"{rates}; length 3 d; sweep doc from 3 to 4")).sweep
    assert sweep.cheapest is None
    assert "too short to judge 3 doc or 4 doc" in sweep.conclusion


@pytest.mark.parametrize(
    ("length", "share", "verdict"),
    [("20 d", "96%", "unclear"), ("20 d", "95%", "met"), ("21 d", "96%", "missed"), ("21 d", "95%", "met")],
)
def test_a_target_must_also_hold_over_whole_weeks(simulate, length, share, verdict):
    """Over whole weeks the share is 160 in 168, or 95.2%. Twenty days have only two breaks, and give 96.7%."""
    result = simulate(clinic(f"{SUNDAY_BREAK}; length {length}", "10 h", share))
    assert (result.settling.state, result.targets[0].verdict) == ("settled", verdict)
    assert ("over whole weeks" in result.targets[0].reason) == (verdict == "unclear")


def test_a_part_of_a_week_that_changes_the_waits_is_not_settled(simulate):
    result = simulate(clinic(f"{SUNDAY_BREAK}; length 13 d; warmup 1 d", "10 min"))
    assert (result.settling.state, result.targets[0].verdict) == ("unsettled", "unclear")
    assert "`length 15 d`" in result.settling.explanation


def test_nobody_is_told_to_add_a_warmup_that_is_there(simulate):
    lines = "arrivals every 20 min; shift doc on Mon to Fri; length 169 h; warmup 1 h; target wait <= 12 h"
    warnings = " ".join(simulate(clinic(lines, "10 min")).warnings)
    assert "make it `warmup 7 d`" in warnings
    assert "add a `warmup" not in warnings

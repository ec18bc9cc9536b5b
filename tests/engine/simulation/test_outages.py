"""Tests that a run has its share of breakdowns, or else gives no verdict."""

import pytest


def press(breakdown, lines, capacity=1):
    return f"""resource press {{ capacity {capacity} }}
        workflow W {{ task stamp {{ needs press; takes exponential(6 min) }}; start enables stamp; stamp enables end }}
        scenario s {{ breakdown press {breakdown}; target cycle_time.mean <= 20 min; {lines} }}"""


@pytest.mark.parametrize("time_up", ["normal(90 h, 5 h)", "weibull(3, 100.8 h)", "exponential(90 h)"])
def test_units_are_down_for_their_long_run_share_from_the_start(simulate, time_up):
    lines = "arrivals 1 per h; length 8 h; closes; replications 20"
    down = simulate(press(f"every {time_up} for 10 h", lines, capacity=100)).resources["press"].down
    assert down.mean == pytest.approx(10 / (90 + 10), abs=0.02)


@pytest.mark.long
def test_a_time_up_that_is_longer_than_the_run_counts(simulate):
    lines = "arrivals 6 per h; length 14 d; warmup 2 d; replications 60"
    result = simulate(press("every normal(500 h, 50 h) for normal(16 h, 2 h)", lines))
    # SimPy gives this over 600 days, and without breakdowns it is 15 min. The margin is three standard errors.
    assert result.cycle_time.mean.mean == pytest.approx(53.1 * 60, abs=18 * 60)
    assert result.targets[0].verdict == "missed"


@pytest.mark.parametrize(
    ("breakdown", "lines", "explanation"),
    [
        ("every 30 d for 1 d", "length 28 d", "has none of"),
        ("every 30 d for 1 d", "length 1 d; closes", "has none of"),
        ("every 5 d for 2 h", "length 10 d", "has 51% of its long-run share"),
        ("every exponential(5000 h) for 50 h", "length 7 d", "too few breakdowns of `press`"),
    ],
)
def test_a_run_without_its_share_of_breakdowns_meets_no_target(simulate, breakdown, lines, explanation):
    result = simulate(press(breakdown, f"arrivals 1 per h; replications 5; {lines}"))
    assert (result.settling.state, result.targets[0].verdict) == ("unsettled", "unclear")
    assert explanation in result.warnings[0]


@pytest.mark.parametrize(
    "breakdown", ["every 23 h for 1 h", "every exponential(20 h) for 20 min", "every exponential(900 d) for 1 min"]
)
def test_breakdowns_that_are_in_the_run_or_trifling_leave_the_verdict(simulate, breakdown):
    result = simulate(press(breakdown, "arrivals 1 per h; length 7 d; replications 5"))
    assert (result.settling.state, result.targets[0].verdict) == ("settled", "met")

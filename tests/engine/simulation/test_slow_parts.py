"""Tests that a small part of a system which is still filling is not hidden by a large part that has settled."""

import pytest

DAY = 86_400


def hospital(lines, beds=24, before_rehab="0 d"):
    """By Burke's theorem, rehab is an M/M/c queue with a load of 18, behind a ward that holds 160."""
    return f"""resource rehab {{ capacity {beds} }}
        workflow Stay {{
            task ward {{ takes 32 d }}
            task recover {{ needs rehab; takes exponential(45 d) }}
            start enables one of {{ recover after {before_rehab} chance 8%; ward else }}
            ward or recover enables end
        }}
        scenario s {{ arrivals 5 per d; {lines} }}"""


def queue(lines, takes, capacity):
    return f"""resource r {{ capacity {capacity} }}
        workflow W {{ task t {{ needs r; takes {takes} }}; start enables t; t enables end }}
        scenario s {{ {lines}; target cycle_time <= 30 d }}"""


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("seed", range(3))
def test_a_small_ward_that_is_still_filling_gets_no_verdict(simulate, seed):
    targets = "target rehab.utilisation <= 70%; target rehab.utilisation >= 70%"  # It is 75% in the long run.
    result = simulate(hospital(f"length 90 d; warmup 35 d; replications 20; {targets}"), seed=seed)
    assert [target.verdict for target in result.targets] == ["unclear", "unclear"]
    assert result.settling.state == "unsettled"
    assert "`rehab`" in result.settling.explanation


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("extent", ["length 90 d; warmup 35 d", "length 365 d; warmup auto"])
def test_a_sweep_does_not_understaff_a_slow_ward(simulate, extent, seed):
    # By Erlang C, the waits with 19, 20 and 21 beds are 33.7, 12.4 and 5.9 days.
    lines = f"{extent}; replications 10; target recover.wait <= 3 d; sweep rehab from 19 to 21"
    assert simulate(hospital(lines), seed=seed).sweep.cheapest is None


@pytest.mark.long
def test_the_same_ward_agrees_with_theory_once_it_has_filled(simulate):
    result = simulate(hospital("length 2500 d; warmup auto; replications 8; target rehab.utilisation <= 85%"))
    low, high = result.resources["rehab"].utilisation.ci95
    assert (result.settling.state, result.targets[0].verdict) == ("settled", "met")
    assert low < 0.75 < high
    assert result.warmup > 45 * DAY


def test_a_part_that_no_case_reaches_within_the_run_has_not_settled(simulate):
    lines = "length 90 d; warmup 35 d; replications 5; target rehab.utilisation <= 70%"
    result = simulate(hospital(lines, before_rehab="100 d"))
    assert (result.settling.state, result.targets[0].verdict) == ("unsettled", "unclear")


def test_a_small_queue_that_grows_without_bound_is_found_behind_a_large_ward(simulate):
    text = hospital("length 200 d; warmup 35 d; replications 10", beds=1).replace("45 d", "3 d")
    assert simulate(text).settling.state == "overloaded"


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "text",
    [
        queue("arrivals every 10 min; length 2 d; replications 2", "normal(9.5 min, 20 s)", 1),
        queue("arrivals 27 per h; length 4 d; warmup 1 d; replications 5", "exponential(10 min)", 5),
        queue("arrivals [1, 3, 8, 7] per h; length 7 d; warmup 1 d; replications 5", "exponential(10 min)", 1),
    ],
    ids=["regular at 95%", "M/M/5 at 90%", "daily peak"],
)
def test_a_busy_resource_that_has_settled_keeps_its_verdict(simulate, text, seed):
    assert simulate(text, seed=seed).targets[0].verdict == "met"

"""Verdicts that rest on few misses or on none, and sweeps whose scenario is itself close to its target."""

import pytest


def clinic(lines, doctors=3, takes="exponential(20 min)", arrivals="5 per h"):
    """With three doctors, 98.83% are seen in time, by the Kiefer-Wolfowitz recursion over 40,000 days."""
    return f"""resource doctor {{ capacity {doctors} }}
        workflow Visit {{ task see {{ needs doctor; takes {takes} }}; start enables see; see enables end }}
        scenario day for Visit {{
            arrivals {arrivals} from 08:00 to 16:00; length 1 d; closes
            measure seen = started(see) <= 45 min
            measure late = started(see) > 45 min
            {lines}
        }}"""


@pytest.mark.parametrize("replications", ["replications 10", ""])
def test_a_share_that_misses_narrowly_is_not_met_by_luck(simulate, replications):
    for seed in range(10):
        result = simulate(clinic(f"{replications}; target seen >= 99%; target late <= 1%".lstrip("; ")), seed=seed)
        assert "met" not in [target.verdict for target in result.targets]


def test_the_interval_of_a_share_without_misses_contains_the_true_share(simulate):
    figures = [simulate(clinic("replications 10"), seed=seed).measures["seen"].overall.mean for seed in range(10)]
    assert any(figure.mean == 1 for figure in figures)
    for figure in figures:
        assert figure.ci95[0] < 0.9883 < figure.ci95[1]
        assert "±" in str(figure)


def test_few_cases_turned_away_do_not_show_that_none_are(simulate):
    text = """resource bed { capacity 10; queue 0 }
        workflow W { task a { needs bed; takes exponential(4 d) }; start enables a; a or [a, failed] enables end }
        scenario s for W { arrivals 1 per d; length 90 d; warmup 20 d; replications 5; target finished >= 99.9% }"""
    for seed in range(4):  # By Erlang B, 99.47% get a bed.
        assert simulate(text, seed=seed).targets[0].verdict != "met"


def test_a_percentile_needs_as_many_cases_as_the_share_that_it_is(simulate):
    result = simulate(clinic("replications 4; target wait.p95 <= 1 min", arrivals="0.6 per h"))
    assert (result.targets[0].figure.mean, result.targets[0].verdict) == (0, "unclear")


@pytest.mark.parametrize("replications", ["replications 10", ""])
def test_a_comfortable_target_is_met(simulate, replications):
    lines = f"target seen >= 90%; target finished >= 90%; target wait.p90 <= 45 min; {replications}"
    for seed in range(4):
        assert [target.verdict for target in simulate(clinic(lines, doctors=5), seed=seed).targets] == ["met"] * 3


@pytest.mark.parametrize("line", ["replications 3", "", "demand 100%"])
def test_a_model_without_chance_meets_a_target_of_every_case(simulate, line):
    result = simulate(clinic(f"target seen >= 100%; {line}", takes="20 min", arrivals="every 1 h"))
    assert result.targets[0].verdict == "met"


def test_a_table_of_arrivals_brings_no_chance(simulate, project):
    project.write("a.csv", "Arrival\n08:00\n09:00\n")
    text = """workflow W { task a { takes 1 min }; start enables a; a enables end }
        scenario s for W { arrivals from "a.csv"; target finished >= 100% }"""
    assert simulate(text).targets[0].verdict == "met"


def test_a_chance_that_never_came_up_is_still_a_chance(simulate):
    result = simulate(clinic("replications 3; target finished >= 99.9%", 3, "20 min; fails 0.2%", "every 1 h"))
    assert (result.targets[0].figure.mean, result.targets[0].verdict) == (1, "unclear")


def test_a_sweep_does_not_recommend_the_staffing_that_fresh_seeds_rejected(simulate):
    lines = "replications 5; target wait.mean <= 4 min; cost doctor = 100 per h; sweep doctor from 3 to 4"
    result = simulate(clinic(lines), seed=1)
    assert "Fresh seeds did not confirm 3 doctor" in result.sweep.conclusion
    assert "as it is written" not in result.sweep.conclusion
    assert result.targets[0].verdict == "unclear"


def test_a_backlog_that_is_served_every_evening_is_a_miss_and_no_overload(simulate):
    result = simulate("""resource agent
        workflow W { task a { needs agent; takes exponential(5 min) }; start enables a; a enables end }
        scenario s for W {
            arrivals 40 per h from 08:00 to 20:00; open from 08:00 to 20:00; shift 3 agent from 08:00 to 20:00
            length 5 d; replications 5; target wait.mean <= 1 min; sweep agent from 1 to 3
        }""")
    # One agent has 40 hours of work a day, and never catches up.
    assert [trial.verdict for trial in result.sweep.trials] == ["unstable", "missed", "missed"]

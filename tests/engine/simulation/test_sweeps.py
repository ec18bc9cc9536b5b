"""Tests sweeps of params and of the demand, the search of large grids, and the ranking by sensitivity."""

import math
import random
from itertools import product
from operator import mul

import pytest

from support import problems_of
from wfexec.simulation.staffing_search import StaffingSearch
from wfsl import limits

DESK = """param work "Work": duration = 10 min
param days = 1
resource clerk
workflow W { task t { needs clerk; takes work }; start enables t; t enables end }
scenario s { arrivals every 15 min; length days * 1 d; target wait <= 1 min; LINES }
"""
LINE = """resource a; resource b; resource c
workflow W {
    task x { needs a; takes exponential(20 min) }
    task y { needs b; takes exponential(12 min) }
    task z { needs c; takes exponential(25 min) }
    start enables x; x enables y; y enables z; z enables end
}
scenario s {
    arrivals 6 per h; length 1 d; closes; replications 4; target wait <= 12 min
    cost a = 30 per h; cost b = 50 per h; cost c = 20 per h
    sweep a from 1 to 6; sweep b from 1 to 5; sweep c from 1 to 6
}
"""


def desk(lines):
    return DESK.replace("LINES", lines)


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("sweep work from 10 min to 20 min by 2 min", "work = 10 min to 14 min."),
        ("sweep demand from 100% to 200% by 25%", "demand 100% to 150%."),
        ("cost clerk = 9 per h; sweep work from 14 min to 18 min by 4 min", "work = 14 min."),
    ],
)
def test_a_sweep_with_nothing_to_save_says_which_values_meet_the_targets(simulate, line, answer):
    sweep = simulate(desk(line)).sweep
    assert sweep.cheapest is None and sweep.conclusion.startswith(f"These meet `wait <= 1 min`: {answer}")


def test_each_demand_gets_its_own_cheapest_staffing(simulate):
    sweep = simulate(desk("sweep demand from 100% to 400% by 300%; sweep clerk from 1 to 4")).sweep
    assert "demand 100%, 1 clerk; demand 400%, 3 clerk." in sweep.conclusion
    assert sweep.trials[-1].values == {"demand": 4, "clerk": 4}


def test_a_swept_param_reaches_the_length(simulate):
    sweep = simulate(desk("cost clerk = 1 per h; sweep days from 1 to 3")).sweep
    assert [trial.cost.mean for trial in sweep.trials] == [24, 48, 72] and sweep.cheapest.label == "days = 1"


def test_a_lucky_winner_gives_way_to_the_next(simulate):
    text = """resource clerk
        workflow W { task t { needs clerk; takes exponential(10 min) }; start enables t; t enables end }
        scenario s { cases 4; replications 2; target wait <= 12 min; sweep clerk from 1 to 4 }"""
    sweeps = (simulate(text, seed=seed).sweep for seed in range(60))
    sweep = next(one for one in sweeps if one.trials[0].targets[0].verdict == "met")  # The true wait is 15 min.
    assert sweep.trials[0].verdict != "met" and "Fresh seeds did not confirm 1 clerk" in sweep.conclusion
    assert sweep.cheapest.capacities["clerk"] > 1 and sweep.cheapest.confirmation[0].verdict == "met"


@pytest.mark.parametrize("seed", range(30))
def test_the_search_finds_the_cheapest_point_of_a_grid(seed):
    draw = random.Random(seed)
    sizes = [draw.randint(4, 12) for _ in range(draw.randint(1, 4))]
    costs = [draw.choice([0, 1, 2, 3.5, 10]) for _ in sizes]
    loads = [draw.uniform(0.5, 9) for _ in sizes]
    bound = draw.uniform(0.7, 1.5) * len(sizes)
    tried = set()

    def is_enough(point):
        return sum(load / (index + 1) for load, index in zip(loads, point, strict=True)) <= bound

    def simulated(point):
        tried.add(point)
        yield []
        return is_enough(point)

    def least_cost(points):
        return min((sum(map(mul, costs, point)) for point in points if is_enough(point)), default=None)

    search = StaffingSearch(sizes, costs, simulated).run()
    with pytest.raises(StopIteration) as stop:
        next(search)
        while True:
            search.send([])
    assert stop.value.value and len(tried) <= max(20, math.prod(sizes) / 5)
    assert least_cost(tried) == least_cost(product(*map(range, sizes)))


@pytest.mark.long
def test_a_search_agrees_with_the_full_grid(simulate, monkeypatch):
    searched = simulate(LINE).sweep
    monkeypatch.setattr(limits, "SWEEP_POINTS_IN_FULL", 500)
    full = simulate(LINE).sweep
    assert (searched.is_search, full.is_search, len(full.trials)) == (True, False, 180) and len(searched.trials) < 40
    assert searched.cheapest == full.cheapest and searched.cheapest.confirmation[0].verdict == "met"


def test_only_what_no_search_can_spare_is_limited(simulate):
    assert simulate(desk("set work = 2 h; sweep clerk from 1 to 100000")).sweep.cheapest.label == "8 clerk"
    assert [one.code for one in problems_of(desk("sweep days from 1 to 501"))] == ["limit"]
    assert "limit" in [
        one.code for one in problems_of(LINE.replace("target wait <= 12 min", "").replace("6\n", "60\n"))
    ]


@pytest.mark.long
def test_sensitivity_has_the_effects_that_arithmetic_gives(simulate):
    text = """param rest: duration = 5 min
        resource clerk { capacity 50 }
        workflow W {
            task a { needs clerk; takes exponential(10 min) }; task b { takes 100 min }; task c { takes rest + 0 s }
            task d { takes 40 min }
            start enables a; a enables one of { b chance 20%; c chance 40%; d chance 40% }; b or c or d enables end
        }
        scenario s { arrivals 6 per h; length 7 d; replications 5; measure slow = cycle_time > 90 min }"""
    result = simulate(text, sensitivity=True)
    sensitivity = result.sensitivity
    factors = {(one.kind, one.name): one for one in sensitivity.factors}
    minutes = {("time", "a"): 1, ("time", "b"): 2, ("time", "d"): 1.6, ("param", "rest"): 0.2, ("resource", "clerk"): 0}
    minutes |= {("share", "b"): 0.02 * (100 - 22.5), ("share", "c"): 0.04 * (5 - 60)}
    for key, expected in minutes.items():
        assert factors[key].raised["cycle_time"].mean / 60 == pytest.approx(expected, rel=0.2)
        assert factors[key].lowered["cycle_time"].mean / 60 == pytest.approx(-expected, rel=0.2)
    assert factors["share", "b"].raised["slow"].mean == pytest.approx(0.02, rel=0.2)
    assert sensitivity.base["cycle_time"].values[:5] == pytest.approx(result.cycle_time.mean.values, rel=0.002)
    assert sensitivity.factors[0] in (factors["share", "c"], factors["time", "b"]) and ("demand", "demand") in factors


def test_a_change_that_cannot_be_made_is_left_out_of_the_sensitivity(simulate):
    text = """param share = 95%
        resource clerk
        workflow W { task a { needs clerk; takes 1 h if chance(share) else 0 s }; start enables a; a enables end }
        scenario s { cases 20 }"""
    factors = {one.name: one for one in simulate(text, sensitivity=True).sensitivity.factors}
    assert factors["share"].lowered and not factors["share"].raised
    assert factors["clerk"].raised and not factors["clerk"].lowered


@pytest.mark.parametrize(("sweep", "hours"), [("clerk from 2 to 3", [16, 24]), ("extra clerk from 0 to 1", [16, 24])])
def test_a_sweep_keeps_the_hours_of_the_shifts(simulate, sweep, hours):
    lines = f"open from 08:00 to 16:00; shift 2 clerk from 08:00 to 16:00; cost clerk = 1 per h; sweep {sweep}"
    assert [trial.cost.mean for trial in simulate(DESK.replace("LINES", lines)).sweep.trials] == hours


BATCH = """resource a; resource b; resource c; resource boss
workflow W {
    task w { needs boss; takes 1 s }; task x { needs a; takes 10 min }
    task y { needs b; takes 10 min }; task z { needs c; takes 10 min }
    start enables w; w enables x; x enables y; y enables z; z enables end
}
scenario s { cost a = 100 per h; cost b = 40 per h; cost c = 10 per h; sweep b from 1 to 5; sweep c from 1 to 5; LINES }
"""


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ("cases 12; target y.wait <= 1 min; target cycle_time <= 70 min; sweep a from 1 to 12", 2),
        ("cases 60; cost boss = 50 per h; target cycle_time <= 6 h; sweep a from 1 to 5", 3),
    ],
)
def test_a_search_finds_the_cheapest_where_more_staff_do_worse_or_cost_less(simulate, lines, count):
    sweep = simulate(BATCH.replace("LINES", lines)).sweep
    assert sweep.is_search and set(sweep.cheapest.capacities.values()) == {count}


def test_sensitivity_covers_every_kind_of_time_and_lists_each_once(simulate):
    text = """param work = 3 min
        resource oven
        workflow W(k: int) {
            task prove { wait 200 min }
            task bake { needs oven; setup 20 min by k; batch 2 within 8 min; patience 1 h; takes work }
            start enables prove; prove enables bake after 50 min; bake enables end
        }
        scenario s for W(k = pick([1, 2])) { arrivals every 1 h; length 2 d; breakdown oven every 9 h for 9 min }"""
    factors = simulate(text, sensitivity=True).sensitivity.factors
    assert [(one.label, one.raised["cycle_time"].mean) for one in factors[:1]] == [
        ("Time of prove", pytest.approx(1200, rel=0.05))
    ]
    assert {one.name for one in factors if one.kind in ("time", "param")} == {
        *("prove", "bake", "bake.setup", "bake.batch", "bake.patience", "bake.after", "oven.up", "oven.down")
    }


def test_sensitivity_does_not_take_cases_that_give_up_for_a_gain(simulate):
    text = """resource clerk
        workflow W {
            task t { needs clerk; patience 10 min; takes exponential(30 min) }
            start enables t; t or [t, failed] enables end
        }
        scenario s { arrivals 6 per h; length 4 d }"""
    sensitivity = simulate(text, sensitivity=True).sensitivity
    assert sensitivity.factors[0].name == "clerk" and sensitivity.factors[0].raised["cases.unserved"].mean < -0.2
    assert "go unserved" in sensitivity.conclusion


def test_a_high_chance_is_changed_only_as_far_as_it_can_rise(simulate):
    text = """workflow W { task a { takes 1 h }; start enables one of { a chance 95%; end else }; a enables end }
        scenario s { cases 50 }"""
    (share,) = (one for one in simulate(text, sensitivity=True).sensitivity.factors if one.kind == "share")
    assert (share.lowered_by, share.raised_by) == ("-5.3%", "+5.3%")


def test_a_change_that_overloads_the_system_is_named_and_gets_no_figure(simulate):
    text = """resource clerk { capacity 2 }
        workflow W { task t { needs clerk; takes exponential(15 min) }; start enables t; t enables end }
        scenario s { arrivals 6 per h; length 8 d; warmup 1 d; replications 5 }"""
    sensitivity = simulate(text, sensitivity=True).sensitivity
    assert [(one.name, one.lowered) for one in sensitivity.factors if one.overloading] == [("clerk", {})]
    assert "cannot keep up with “clerk” -1" in sensitivity.conclusion


def one_task(resource, task, lines):
    return f"""resource r {{ {resource} }}
        workflow W {{ task t {{ needs r; {task} }}; start enables t; t or [t, failed] enables end }}
        scenario s {{ {lines} }}"""


def test_no_hope_is_held_out_for_a_staffing_that_loses_most_cases(simulate):
    lines = "arrivals 60 per h; length 1 d; warmup 1 h; replications 5; target t.wait <= 61 s; sweep r from 1 to 2"
    sweep = simulate(one_task("capacity 3", "patience 2 min; takes exponential(4 min)", lines)).sweep
    (target,) = sweep.trials[0].targets
    assert target.figure.ci95[0] < 61 < target.figure.ci95[1]
    assert "leaves out" in target.reason
    assert "More replications" not in sweep.conclusion


def test_the_share_that_finish_is_without_those_who_are_turned_away(simulate):
    lines = "arrivals every 1 h; length 40 h; closes; target finished >= 95%; sweep r from 1 to 4"
    sweep = simulate(one_task("queue 0", "takes 210 min", lines)).sweep
    assert [trial.targets[0].figure.mean for trial in sweep.trials] == [0.25, 0.5, 0.75, 1]
    assert [trial.verdict for trial in sweep.trials] == ["missed", "missed", "missed", "met"]


@pytest.mark.parametrize(("at_night", "is_cheaper"), [(1, True), (2, False)])
def test_a_sweep_says_if_the_shifts_as_written_cost_less_than_its_winner(simulate, at_night, is_cheaper):
    lines = f"""arrivals every 10 min from 08:00 to 19:00; length 4 d; cost r = 10 per h; target wait <= 1 min
        shift 2 r from 08:00 to 20:00; shift {at_night} r from 20:00 to 08:00; sweep r from 1 to 3"""
    sweep = simulate(one_task("capacity 1", "takes 15 min", lines)).sweep
    assert sweep.cheapest.label == "2 r"
    assert ("as it is written does so for less, at a cost of 1,440" in sweep.conclusion) == is_cheaper


@pytest.mark.parametrize("seed", [0, 2])
def test_sensitivity_gives_no_figure_for_a_load_of_exactly_100_percent(simulate, seed):
    text = """resource a { capacity 2 }
        workflow W { task x { needs a; takes exponential(10 min) }; start enables x; x enables end }
        scenario s { arrivals 6 per h; length 15 d; warmup 1 d; replications 8 }"""
    factors = simulate(text, sensitivity=True, seed=seed).sensitivity.factors
    assert [(one.name, one.overloading, one.lowered) for one in factors if one.overloading] == [("a", "-1", {})]

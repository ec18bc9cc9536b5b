"""Tests that the bottleneck is the resource of which one more helps most."""

import numpy as np
import pytest

import wfexec
from wfexec.simulation.gain_estimates import Control, GainEstimate
from wfexec.simulation.report.answer import describe_bottleneck

LINE = """resource clerk
resource room { capacity 6 }
workflow W {
    task register { needs clerk; takes 3 min }
    task treat { needs room; takes 30 min }
    start enables register; register enables treat; treat enables end
}
scenario s { cases 20; replications 2 }
"""
CUBICLES = """resource cubicle { capacity CUBICLES }
resource doctor { capacity DOCTORS }
workflow W {
    task seat { keeps cubicle }
    task see { needs doctor; takes exponential(SEE min) }
    task rest { releases cubicle; takes REST min }
    start enables seat; seat enables see; see enables rest; rest enables end
}
scenario s { arrivals 5 per h; length 10 d; warmup 1 d; replications 5 }
scenario cubicle like s { extra cubicle }
scenario doctor like s { extra doctor }
"""


def test_a_queue_that_would_only_move_on_is_no_bottleneck(simulate):
    result = simulate(LINE)
    assert result.tasks["register"].share_of_waiting > result.tasks["treat"].share_of_waiting
    assert (result.bottleneck.resource, result.bottleneck.task) == ("room", "treat")
    assert result.bottleneck.gain.mean < result.bottleneck.gains["clerk"].mean < 0


@pytest.mark.long
@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ({"CUBICLES": 3, "DOCTORS": 1, "SEE": 10.5, "REST": 1}, "doctor"),
        ({"CUBICLES": 4, "DOCTORS": 1, "SEE": 4, "REST": 37}, "cubicle"),
    ],
)
def test_a_kept_resource_is_the_bottleneck_only_if_one_more_of_it_helps_most(project, numbers, expected):
    text = CUBICLES
    for name, number in numbers.items():
        text = text.replace(name, str(number))
    found = wfexec.simulate(project.flow(text), ["s", "cubicle", "doctor"], jobs=1)
    result = found.scenarios["s"]
    true_gains = {name: difference.mean for name, difference in found.rows[0].differences.items()}
    assert max(result.tasks, key=lambda path: result.tasks[path].share_of_waiting) == "seat"
    assert result.bottleneck.resource == expected == min(true_gains, key=true_gains.get)
    assert result.bottleneck.gain.ci95[0] < true_gains[expected] < result.bottleneck.gain.ci95[1]


@pytest.mark.long
def test_the_bottleneck_lies_beyond_a_resource_that_is_blocked(simulate):
    result = simulate("""resource saw; resource oven { queue 1 }
        workflow W {
            task cut { needs saw; blocks; takes 2 min }; task bake { needs oven; takes exponential(10 min) }
            start enables cut; cut enables bake; bake enables end
        }
        scenario s { arrivals 5 per h; length 10 d; warmup 1 d; replications 5 }""")
    assert result.bottleneck.resource == "oven"
    assert 0 < result.resources["saw"].blocked.mean < result.resources["saw"].utilisation.mean


def test_those_who_are_turned_away_count_although_they_never_wait(simulate):
    result = simulate("""resource clerk; resource bed { capacity 2; queue 0 }
        workflow W {
            task admit { needs clerk; takes exponential(10 min) }; task stay { needs bed; takes 2 h }
            start enables admit; admit enables stay; stay or [stay, failed] enables end
        }
        scenario s { arrivals 1 per h; length 20 d; replications 3 }""")
    assert result.bottleneck.resource == "bed"
    assert result.bottleneck.unserved.mean == pytest.approx(4 / 19 - 2 / 5, abs=0.03)  # by Erlang's formula


def test_nothing_more_is_simulated_for_a_single_candidate_or_none(simulate):
    bottleneck = simulate(LINE.replace("capacity 6", "capacity 20")).bottleneck
    assert (bottleneck.resource, bottleneck.gain) == ("clerk", None) and "not measured" in bottleneck.conclusion
    assert simulate(LINE, cases=1).bottleneck is None


@pytest.mark.parametrize("seed", [0, 3])
def test_a_short_queue_that_blocks_a_long_one_is_tried_too(simulate, seed):
    text = """resource press; resource oven { queue 2 }
        workflow W {
            task shape { needs press; blocks; takes exponential(15 min) }
            task bake { needs oven; takes exponential(8 min) }
            start enables shape; shape enables bake; bake enables end
        }
        scenario s {
            arrivals [2, 10, 4, 1] per h from 08:00 to 16:00 on Tue to Fri
            shift 2 press from 08:00 to 18:00 on Tue to Fri
            breakdown oven every exponential(5 h) for 1 h
            length 17 d; warmup 3 d; replications 6
        }"""
    assert simulate(text, seed=seed).bottleneck.resource == "oven"


def test_a_queue_that_forms_after_the_length_counts(simulate):
    result = simulate("""resource desk; resource doctor
        workflow W {
            task greet { needs desk; takes 6 min }; task travel { takes 1 h }; task see { needs doctor; takes 30 min }
            start enables greet; greet enables travel; travel enables see; see enables end
        }
        scenario s { arrivals every 5 min; length 1 h; closes }""")
    assert result.bottleneck.resource == "doctor"


def test_a_wait_for_a_full_batch_is_not_blamed_on_its_resource(simulate):
    result = simulate("""resource oven
        workflow W { task bake { needs oven; batch 6; takes 10 min }; start enables bake; bake enables end }
        scenario s { arrivals every 10 min; length 1 d }""")
    assert "hardly helps" in result.bottleneck.conclusion


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("limit", "tasks", "admission"),
    [
        ("; queue 0", "task stay { needs bed; takes exponential(2 d) }", "stay chance 10%"),
        ("", "task stay { needs bed; patience 2 h; takes exponential(2 d) }", "stay chance 10%"),
        ("", "task stay { needs bed; takes exponential(2 d) }", "ask chance 10%"),
        ("; queue 0", "task stay { keeps bed }", "stay chance 10%"),
    ],
    ids=["turned away", "giving up", "baulking", "long stay at a later task"],
)
def test_to_turn_long_stays_away_is_no_gain(simulate, limit, tasks, admission):
    baulking = "task ask; ask enables one of { stay if free(bed) > 0; end else }" if "ask" in admission else ""
    result = simulate(f"""resource doctor {{ capacity 2 }}; resource bed {{ capacity 3{limit} }}
        workflow W {{
            task see {{ needs doctor; takes exponential(20 min) }}; {tasks}
            task rest {{ takes {"exponential(2 d)" if "keeps" in tasks else "0 s"} }}
            start enables see; see enables one of {{ {admission}; end else }}
            stay enables rest; rest or [stay, failed] enables end
            {baulking}
        }}
        scenario s {{ arrivals 1 per h; length 200 d; warmup 10 d; replications 4 }}""")
    assert result.bottleneck.resource == "bed"
    assert result.bottleneck.gain.mean > 0
    # By Erlang B at a load of 4.8, a fourth bed cuts the share of refusals from 51.5% to 38.2%.
    assert result.bottleneck.unserved_changes["bed"].mean == pytest.approx(0.1 * (0.382 - 0.515), abs=0.004)


def stations(first, second, lines):
    return f"""resource a {{ capacity {first[0]} }}; resource b {{ capacity {second[0]} }}
        workflow W {{
            task first {{ needs a; takes exponential({first[1]} min) }}
            task second {{ needs b; takes exponential({second[1]} min) }}
            start enables first; first enables second; second enables end
        }}
        scenario s {{ arrivals 6 per h; {lines} }}"""


def erlang_c_wait(servers, minutes):
    """Returns the mean wait in seconds, at six arrivals an hour."""
    load = minutes / 10
    refused = 1.0
    for count in range(1, servers + 1):
        refused = load * refused / (count + load * refused)
    return refused / (1 - load / servers * (1 - refused)) * minutes * 60 / (servers - load)


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("seed", [1, 3, 5])
def test_the_gains_of_a_short_trial_are_those_of_the_whole_run(simulate, seed):
    staffing = {"a": (1, 7), "b": (4, 32)}
    found = simulate(stations(*staffing.values(), "length 30 d; warmup 2 d; replications 10"), seed=seed).bottleneck
    for name, (servers, minutes) in staffing.items():
        low, high = found.gains[name].ci95
        assert low < erlang_c_wait(servers + 1, minutes) - erlang_c_wait(servers, minutes) < high
    assert "b" in (found.resource, *found.rivals)


def test_a_trial_that_missed_the_worst_congestion_still_has_an_honest_interval():
    random = np.random.default_rng(0)
    covered = 0
    for _ in range(400):
        waits = random.lognormal(0, 0.6, 80)
        gains = 0.8 * waits[:8] + random.normal(0, 0.05, 8)
        estimate = GainEstimate.fitted(gains, [Control(waits[:8], waits.reshape(10, 8).mean(1))])
        covered += abs(estimate.mean - 0.8 * np.exp(0.6**2 / 2)) <= estimate.margin
    assert covered >= 0.92 * 400


@pytest.mark.parametrize("lines", ["length 5 d; warmup 1 d; replications 4", "length 1 d; closes"])
def test_a_close_runner_up_is_named_wherever_the_bottleneck_is(project, lines):
    found = wfexec.simulate(project.flow(stations((1, 7), (1, 7), lines)), jobs=1)
    result = found.scenarios["s"]
    assert {result.bottleneck.resource, *result.bottleneck.rivals} == {"a", "b"}
    assert "may help as much" in result.bottleneck.conclusion
    assert "may help as much" in describe_bottleneck(found, result)


@pytest.mark.parametrize(("needs", "is_joint"), [("surgeon, theatre", True), ("2 porter", True), ("surgeon", False)])
def test_waiting_that_no_single_unit_cures_is_pointed_out(simulate, needs, is_joint):
    result = simulate(f"""resource surgeon; resource theatre; resource porter {{ capacity 2 }}; resource clerk
        workflow W {{
            task book {{ needs clerk; takes exponential(10 min) }}
            task operate {{ needs {needs}; takes exponential(48 min) }}
            start enables book; book enables operate; operate enables end
        }}
        scenario s {{ arrivals 1 per h; length 20 d; closes; replications 2 }}""")
    assert ("needed at once" in result.bottleneck.conclusion) == is_joint

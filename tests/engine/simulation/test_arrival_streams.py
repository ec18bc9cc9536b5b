"""Streams of arrivals, appointments, opening hours, demand, params, and the cases that outlast the length."""

from pathlib import Path

import pytest

import wfexec
from support import problems_of
from support.timelines import arrival_minutes, at_minutes, endings, model, rows_and_result

ONE = "start enables a; a enables end"


def plain(lines, takes="1 min", resources=""):
    return model(resources, f"task a {{ takes {takes} }}", ONE, lines)


def test_streams_add_up_and_each_has_its_own_inputs(project):
    lines = "arrivals every 20 min from 09:00 to 10:00 on Mon to Fri for (k = 1); arrivals every 12 h; length 1 d"
    rows, _ = rows_and_result(project, plain(lines))
    assert [(float(row["arrived_s"]) / 60, row["input.k"]) for row in rows] == [
        (0, "0"), (540, "1"), (560, "1"), (580, "1"), (720, "0"),
    ]  # fmt: skip


def test_appointments_come_late_early_or_not_at_all(project):
    lines = "arrivals every 10 min from 09:00 to 17:00 late uniform(-15 min, 25 min) absent 20%; length 100 d"
    minutes = arrival_minutes(project, plain(lines))
    assert minutes == sorted(minutes)
    assert len(minutes) == pytest.approx(4_800 * 0.8, rel=0.03)
    of_day = [minute % 1440 for minute in minutes]
    assert 525 <= min(of_day) < 530 and 1030 < max(of_day) <= 1035
    assert sum(of_day) / len(of_day) == pytest.approx(775 + 5, abs=5)


@pytest.mark.parametrize("line", ["arrivals 3 per h", "arrivals every exponential(20 min)", "arrivals every 20 min"])
@pytest.mark.parametrize("demand", [1, 1.5])
def test_opening_hours_and_demand_shape_every_stream(project, line, demand):
    lines = f"{line}; open from 09:00 to 11:00 on Mon to Fri; demand {demand}; length 1400 d"
    minutes = arrival_minutes(project, plain(lines))
    assert len(minutes) == pytest.approx(1_000 * 6 * demand, rel=0.035)
    assert all(540 <= minute % 1440 < 660 and minute // 1440 % 7 < 5 for minute in minutes)


def test_demand_repeats_or_drops_the_rows_of_a_table(project):
    Path("log.csv").write_text("time\n" + "".join(f"{minute} min\n" for minute in range(2_000)))
    assert len(arrival_minutes(project, plain('arrivals from "log.csv"; demand 200%'))) == 4_000
    assert len(arrival_minutes(project, plain('arrivals from "log.csv"; demand 50%'))) == pytest.approx(1_000, abs=70)


def test_cases_that_are_present_take_resources_and_only_whole_cases_are_measured(project):
    tasks = "task a { takes 5 min }; task b { needs bed; takes 10 min }"
    text = model("resource bed", tasks, "start enables a; a enables b; b enables end", "present 2 at b; present 1")
    ends, result = endings(project, text)
    assert ends == [10, 20, 30]
    assert (result.cases.arrived, result.cycle_time.count, result.cycle_time.mean.mean) == (3, 1, 30 * 60)


def test_a_scenario_and_a_run_set_params(project):
    text = """param base: duration = 10 min
        param whole = base * 2
        param servers = 1
        resource desk { capacity servers }
        workflow W -> (time) { task a { needs desk; takes whole }; start enables a; a enables end(time = whole) }
        scenario first for W { cases 2 }
        scenario two like first { set base = base / 2, servers = 2 }"""
    flow = project.flow(text)
    found = wfexec.simulate(flow, ["first", "two"], jobs=1).scenarios
    assert [one.cycle_time.mean.mean for one in found.values()] == [1_800, 600]
    assert wfexec.run(flow).outputs == {"time": 1_200}
    assert wfexec.run(flow, {"base": 3}).outputs == {"time": 6}


@pytest.mark.parametrize(("closes", "ends"), [("", [40, 100]), ("closes", [40, 60])])
def test_measured_cases_are_followed_while_the_world_goes_on(project, closes, ends):
    tasks = "task a { needs desk; priority k; takes 20 min }"
    lines = at_minutes(20, 21, (35, 1), (36, 1)).replace("cases 4", f"length 30 min; {closes}")
    found, result = endings(project, model("resource desk", tasks, ONE, lines))
    assert found == ends
    assert (result.cases.arrived, result.cases.finished, result.cases.inside) == (2, 0, 2)
    assert result.cycle_time.mean.mean == (sum(ends) - 41) / 2 * 60
    assert result.tasks["a"].wait.mean.mean == (ends[1] - 41) / 2 * 60
    assert result.resources["desk"].utilisation.mean == pytest.approx(1 / 3)


def test_a_case_that_is_starved_for_ever_is_given_up_and_reported(simulate):
    tasks = "task a { needs desk; priority k; takes 2 min }"
    lines = "arrivals every 1 min for (k = 1); arrivals every 1 d from 00:05 to 01:00; length 1 h"
    result = simulate(model("resource desk", tasks, ONE, lines))
    assert result.cycle_time.count == 60
    assert any("1 case never ended" in warning for warning in result.warnings)


def test_a_case_sent_elsewhere_is_outside_a_measure_and_one_that_gave_up_is_a_miss(simulate):
    tasks = """task triage { needs nurse; takes 10 min; patience 15 min }; task resus { takes 1 min }
        task minors { needs nobody; patience 1 min }"""
    rules = """start enables triage; triage enables one of { resus if k == 1; minors else }
        resus or [minors, failed] or [triage, failed] enables end"""
    lines = at_minutes((0, 1), 1, (2, 1)) + "; measure seen = started(resus) <= 1 h; measure door = started(resus)"
    lines += "; measure of_all = (started(resus) <= 1 h) ?? false"
    measures = simulate(model("resource nurse; resource nobody { capacity 0 }", tasks, rules, lines)).measures
    assert (measures["seen"].overall.count, measures["seen"].overall.mean.mean) == (2, 0.5)
    assert measures["of_all"].overall.count == 3
    assert (measures["door"].overall.count, measures["door"].left_out) == (1, 1)


def test_two_versions_get_the_same_random_numbers(project):
    def version(name, mean):
        return f"""workflow {name} {{ task see {{ takes exponential({mean} min) }}; task lab {{ takes 1 s; fails 50% }}
            start enables see; see enables one of {{ lab chance 0%; end else }}; lab enables end }}
            scenario in_{name} for {name} {{ arrivals 5 per h; cases 50 }}
        """

    found = wfexec.simulate(project.flow(version("A", 10) + version("B", 5)), ["in_A", "in_B"], jobs=1).scenarios
    assert found["in_A"].cycle_time.mean.mean == pytest.approx(2 * found["in_B"].cycle_time.mean.mean)


@pytest.mark.parametrize(
    ("takes", "given", "mean"),
    [
        ("normal(1 min, 1 min)", "", 77.26),
        ("k", "for (k = normal(1 min, 1 min))", 77.26),
        ("10 min + normal(0 min, 1 min)", "", 600),
    ],
)
def test_a_normal_duration_is_cut_off_at_zero(simulate, takes, given, mean):
    result = simulate(plain(f"arrivals every 1 h {given}; cases 20000", takes))
    assert result.cycle_time.mean.mean == pytest.approx(mean, abs=1.5)


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("resource own; task a { needs own; takes 1 min }; start enables a; a enables end", "per-case-resource"),
        ("resource own; task a { needs own }; task b { needs own }; start enables a, b; a and b enables end", None),
        ("resource own; task a { needs own; for each i in [1, 2] }; start enables a; a enables end", None),
        ("task a {}; task b {}; start enables a; up to 9 times a enables b; b enables end", "per-case-batch"),
        (
            "task a {}; task b {}; start enables a; a enables a if chance(50%); 9 times a enables b; b enables end",
            None,
        ),
    ],
)
def test_what_was_plainly_meant_to_be_shared_is_warned_of(body, code):
    problems = problems_of(f"workflow W {{ {body} }}\nscenario s for W {{ arrivals 1 per h; length 1 d }}")
    assert [problem.code for problem in problems] == ([code] if code else [])


@pytest.mark.parametrize("percent", [50, 80, 101, 110, 250])
def test_demand_scales_the_number_of_appointments(project, percent):
    minutes = arrival_minutes(
        project, plain(f"arrivals every 15 min from 09:00 to 09:50; length 25 d; demand {percent}%")
    )
    assert len(minutes) == percent
    assert all(540 <= minute % 1440 < 590 for minute in minutes)


@pytest.mark.parametrize(
    ("lines", "in_a_week"),
    [
        ("arrivals 10 per d", 70),
        ("arrivals 10 per d from 09:00 to 17:00", 70),
        ("arrivals 10 per d from 22:00 to 06:00 on Mon to Fri", 50),
        ("arrivals 10 per d on Sat, Sun", 20),
        ("arrivals 10 per d; open from 09:00 to 12:00 on Mon to Fri; open from 13:00 to 17:00 on Mon to Fri", 50),
        ("arrivals 30 per week from 09:00 to 17:00 on Mon to Wed", 30),
        ("arrivals 2 per h from 09:00 to 17:00 on Mon", 16),
    ],
)
def test_the_cases_of_a_day_or_a_week_all_come_within_the_hours(simulate, lines, in_a_week):
    assert simulate(plain(f"{lines}; length 1400 d")).cases.arrived / 200 == pytest.approx(in_a_week, rel=0.05)


WARD = """task admit { keeps bed or chair }; task stay { takes 60 min }; task leave { releases bed or chair }
    task rest { takes 60 min }"""
THROUGH = "admit enables stay; stay enables leave; leave enables rest; rest enables end"


@pytest.mark.parametrize(("task", "end"), [("stay", 180), ("rest", 125)])
def test_cases_that_are_present_keep_what_they_took_on_their_way(project, task, end):
    lines = f"present 2 at {task}; arrivals every 1 d from 00:05 to 01:00; cases 1"
    text = model("resource bed; resource chair", WARD, f"start enables admit; {THROUGH}", lines)
    assert endings(project, text)[0][-1] == end


def test_cases_that_are_present_keep_what_an_earlier_subworkflow_took(project):
    inner = "resource bed; workflow Admit { task take { keeps bed }; start enables take; take enables end }"
    tasks = "task admit = Admit; task stay { takes 60 min }"
    lines = "present 1 at stay; arrivals every 1 d from 00:05 to 01:00; cases 1"
    text = model(inner, tasks, "start enables admit; admit enables stay; stay enables end", lines)
    assert endings(project, text)[0] == [60, 120]


@pytest.mark.parametrize(
    ("first", "count", "cause"),
    [("admit", 3, "too few are on duty"), ("one of { admit chance 50%; stay else }", 1, "depends on the way")],
)
def test_cases_are_refused_if_what_they_keep_is_unknown_or_not_there(simulate, first, count, cause):
    with pytest.raises(wfexec.Refusal, match=cause):
        simulate(
            model("resource bed; resource chair", WARD, f"start enables {first}; {THROUGH}", f"present {count} at stay")
        )


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ("arrivals every 7 d; open from 09:00 to 17:00 on Mon to Fri", 20),
        ("arrivals every 14 d from 09:00 to 12:00 on Mon", 10),
        ("arrivals every 14 d from 09:00 to 12:00 on Mon; demand 200%", 20),
        ("arrivals every 1 d; open from 09:00 to 12:00; open from 13:00 to 17:00", 140),
    ],
)
def test_a_gap_that_outlasts_the_closed_hours_does_not_begin_afresh(simulate, lines, count):
    assert simulate(plain(f"{lines}; length 140 d")).cases.arrived == count


def test_a_count_within_one_case_is_reported_although_its_choice_has_no_branch_yet():
    text = """workflow W { task a; start enables a; 3 times a enables one of {} }
        scenario s for W { arrivals 2 per h; cases 9 }"""
    assert "per-case-batch" in [problem.code for problem in problems_of(text)]


def test_whoever_is_so_late_that_the_door_has_closed_does_not_arrive(project):
    lines = "arrivals every 30 min from 09:00 to 10:00 late 40 min; open from 09:00 to 10:00; length 2 d; closes"
    text = model("", "task a { takes 1 min }", "start enables a; a enables end", lines)
    assert arrival_minutes(project, text) == [580, 1440 + 580]

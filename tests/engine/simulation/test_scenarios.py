"""Shifts, costs, arrivals, queues and measures, on models small enough to work out by hand."""

import csv

import pytest

import wfexec
from support import problems_of
from wfsl import InvalidWorkflow

HOUR = 3600


def desk(task, scenario, signature="", arguments="", more=""):
    return f"""
        resource clerk
        workflow W{signature} {{ task serve {{ needs clerk; {task} }}; start enables serve; serve enables end }}
        scenario s for W{arguments} {{ {scenario} }}
        {more}
    """


@pytest.fixture
def cases(simulate, project):
    """Gives one column of cases.csv, in hours."""

    def column(text, name="ended_s"):
        simulate(text, csv="tables")
        with (project.folder / "tables/cases.csv").open(encoding="utf-8-sig") as file:
            rows = sorted(csv.DictReader(file), key=lambda row: int(row["case"]))
        return [float(row[name]) / HOUR if row[name] else None for row in rows]

    return column


@pytest.mark.parametrize(
    ("shifts", "ends"),
    [
        ("shift clerk from 08:00 to 12:00", [11, 14, 35]),  # work under way is finished
        ("shift clerk from 22:00 to 02:00", [3, 25, 28]),  # Sunday's night reaches into Monday
        ("shift clerk from 22:00 to 02:00 on Mon to Fri", [25, 28, 49]),
        ("shift clerk from 08:00 to 20:00; break clerk from 10:00 to 12:00", [11, 15, 18]),
        ("shift 3 clerk on Sat", [123, 123, 123]),
        ("extra clerk from 01:00 to 02:00", [3, 4, 7]),
        ("capacity clerk = 2; break 1 clerk from 00:00 to 05:00", [3, 6, 8]),
    ],
)
def test_shifts(cases, shifts, ends):
    assert cases(desk("takes 3 h", f"cases 3; {shifts}")) == ends


def test_overtime_is_paid_and_a_break_is_not(simulate):
    lines = "shift clerk from 08:00 to 12:00; cost clerk = 10 per h; cost clerk = 1 per use"
    result = simulate(desk("takes 3 h", f"arrivals every 1 h; length 1 d; {lines}"))
    clerk = result.resources["clerk"]
    assert (clerk.overtime.mean, clerk.utilisation.mean, result.cost.mean) == (2 * HOUR, 1, 62)
    assert clerk.utilisation_by_hour[7:15] == [None, 1, 1, 1, 1, 1, 1, None]
    assert (result.cases.finished, result.cases.inside) == (2, 22)
    assert (
        simulate(desk("", "cases 1; length 1 d; break clerk from 01:00 to 05:00; cost clerk = 1 per h")).cost.mean == 20
    )


def test_nobody_ever_on_duty_fails_the_cases_as_stuck(simulate):
    result = simulate(desk("takes 1 h", "cases 2; shift clerk on Mon; break clerk on Mon"))
    assert result.faults == {"stuck": 2}


def test_arrivals_follow_their_rates_by_hour_and_weekday(cases):
    lines = "arrivals [0, 40, 0, 10] per h on Mon; arrivals 20 per d from 23:00 to 01:00 on Sun; length 70 d"
    hours = [time % 168 for time in cases(desk("", lines), "arrived_s")]
    counts = [sum(low <= hour < high for hour in hours) for low, high in ((6, 12), (18, 24), (167, 168), (0, 1))]
    assert counts == pytest.approx([2400, 600, 100, 100], rel=0.25)
    assert sum(counts) == len(hours)


@pytest.mark.parametrize(
    "table",
    [
        "when,size\n2026-03-14 09:30,1.5\n2026-03-16 08:00,2\n",
        "\ufeffArrivals in March;\r\n\r\nWhen;Size\r\n16.03.2026 08:00;2\r\n14.03.2026 09:30;1,5\r\n;\r\n",
    ],
    ids=["clean", "as saved"],
)
def test_replayed_arrivals_bring_their_inputs_and_their_weekday(cases, project, table):
    project.write("log.csv", table)
    text = desk("takes size * 1 h", 'arrivals from "log.csv"; shift clerk on Mon to Fri', "(size: real)")
    assert cases(text) == [49.5, 58]  # the first came on a Saturday


def test_durations_are_drawn_from_a_column(cases, project):
    project.write("times.csv", "who;Minutes\nAda;30,0\nBo;90\n")
    text = desk('takes sample("times.csv", "minutes", 1 min)', "arrivals every 2 h; cases 40")
    assert set(cases(text, "cycle_time_s")) == {0.5, 1.5}


def test_priority_rises_as_a_deadline_nears(cases, project):
    project.write("log.csv", "at,rank\n00:00,1\n00:10,0\n00:20,1\n00:30,1\n00:40,1\n")
    task = "takes 1 h; priority rank; deadline 3 h"
    scenario = 'arrivals from "log.csv"'
    assert cases(desk(task, scenario, "(rank: int)")) == [1, 5, 2, 3, 4]
    escalating = f"{task}; escalate to 1 within 90 min"
    assert cases(desk(escalating, scenario, "(rank: int)")) == [1, 3, 2, 4, 5]


def test_a_cubicle_is_held_across_steps_and_the_impatient_leave(simulate):
    result = simulate("""
        resource cubicle
        workflow W -> (left: bool) {
            task enter { keeps cubicle; patience 150 min }
            task rest { takes 1 h }
            task leave { releases cubicle; takes 1 h }
            task bill { takes 5 h }
            start enables enter; enter enables rest; rest enables leave; leave enables bill
            bill enables end(left = false)
            [enter, failed] enables end(left = true)
        }
        scenario s for W {
            cases 3
            measure gone = left
            measure seen_soon = started(rest) <= 1 h
            measure to_rest = started(rest)
            measure patient = waited(enter) if not left
        }
    """)
    means = {name: (measure.overall.mean.mean, measure.left_out) for name, measure in result.measures.items()}
    assert means == {"gone": (1 / 3, 0), "seen_soon": (1 / 3, 0), "to_rest": (HOUR, 1), "patient": (HOUR, 0)}
    assert (result.tasks["enter"].abandoned, result.tasks["enter"].longest_queue) == (1, 2)


def test_faults_planners_timeouts_and_deadlines_act(simulate):
    planner = "planner for serve { on timeout { set timeout = 3 h; wait 1 h; retry } }"
    result = simulate(desk("takes 2 h; timeout 1 h; deadline 3 h", "cases 1", more=planner))
    assert (result.cycle_time.mean.mean, result.tasks["serve"].late) == (4 * HOUR, 1)
    planner = "planner for serve { on lost { retry } }"
    result = simulate(desk("fails 50% with lost; fails 10%", "cases 4000", more=planner))
    assert result.faults == pytest.approx({"lost": 1000, "exception": 600}, rel=0.1)


@pytest.mark.parametrize(("how", "end"), [("centrally", 5), ("by site", 3)])
def test_task_managers_cost_time(simulate, how, end):
    result = simulate(f"""
        site a {{ processes }}
        site b {{ processes }}
        workflow W {{
            task x {{ for each i in [1, 2]; on a; takes 1 s }}
            task y {{ for each i in [1, 2]; on b; takes 1 s }}
            start enables x, y; x and y enables end
        }}
        scenario s for W {{ managers take 1 s {how} }}
    """)
    assert result.cycle_time.mean.mean == end
    assert sum(one.mean for one in result.managers.values()) == pytest.approx(4 / end)


def test_a_stream_is_simulated(simulate):
    result = simulate("""
        workflow W {
            task source -> (n: int) { python "absent:count"; emits 5; takes 1 min; gives n = 1 }
            task sink(n = source.n) { takes 2 min; limit 1 }
            start enables source; [source, emitted] enables sink; source enables end
        }
    """)
    assert (result.tasks["sink"].count, result.cycle_time.mean.mean) == (5, 11 * 60)


@pytest.mark.parametrize(
    ("task", "scenario", "cause"),
    [
        ("takes uniform(-5 min, 5 min)", "cases 100", "`serve`.*negative"),
        ("takes none", "cases 1", "serve"),
        ('takes sample("times.csv", "bad", 1 min)', "cases 1", "`serve`.*negative"),
        ('takes sample("times.csv", "bare")', "cases 1", "`serve`.*bare numbers"),
        ('takes sample("times.csv", "minuets", 1 s)', "cases 1", "`serve`.*did you mean `minutes`"),
        ('takes sample("gone.csv", "minutes", 1 s)', "cases 1", "`serve`.*gone.csv"),
        ("", "arrivals every 1 min", "never end"),
        ("", "arrivals every 0 s; length 1 d", "limit"),
        ("", "arrivals 0 per h; length 1 d", "rates are all 0"),
        ("", "arrivals every 1 min; length 1 d; warmup 1 d", "nothing of `s` would be measured"),
        ("", "cases 10 ** 12", "limit|must be from"),
        ("", "cases 1; cost clerk = -1 per h", "negative"),
    ],
)
def test_a_mistake_in_the_model_is_refused_by_name(simulate, project, task, scenario, cause):
    project.write("times.csv", "minutes,bad,bare\n1,1,1\n2,-2,2\n")
    with pytest.raises((wfexec.Refusal, InvalidWorkflow), match=cause):
        simulate(desk(task, scenario))


def test_an_output_that_nothing_gives_is_an_error_only_where_it_is_read(simulate):
    text = "workflow W { task a -> (x: int) { python 'no:thing' }; start enables a; a enables end%s }"
    assert simulate(text % "").cases.finished == 1
    with pytest.raises(wfexec.Refusal, match=r"`a.*gives"):
        simulate(text % " if a.x > 1")


@pytest.mark.long
def test_a_loop_that_takes_no_time_is_refused(simulate):
    with pytest.raises(wfexec.Refusal, match="`a` is in a loop that takes no time"):
        simulate("workflow W { task a; start enables a; a enables one of { a if true; end else } }")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("shift clrek from 08:00 to 09:00", "clerk"),
        ("shift clerk from 25:00 to 09:00", "25:00"),
        ("shift clerk on Mondag", "Mondag"),
        ("cost clerk = 1 per fortnight", "fortnight"),
        ("measure m = started(srve)", "serve"),
        ("target speed < 3", "speed"),
        ("sweep clerk from 5 to 2", "lower"),
        ('arrivals from "a.csv"; arrivals from "b.csv"', "arrivals"),
    ],
)
def test_a_wrong_line_of_a_scenario_is_a_problem(line, cause):
    errors = [str(one) for one in problems_of(desk("", f"cases 1; {line}")) if one.severity == "error"]
    assert len(errors) == 1
    assert cause in errors[0].replace(line, "")

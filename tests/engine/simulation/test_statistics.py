"""Tests what makes figures trustworthy: seeds, common random numbers, warnings and targets, and the command."""

import csv
import signal
import threading

import psutil
import pytest

import wfexec
from support import eventually, is_alive

CLINIC = """
    resource doctor { capacity 2 }
    resource porter { capacity 9 }
    workflow Visit(name: text = "=cmd|<b>") -> (seen: text) {
        task carry { needs porter; takes uniform(1 min, 2 min) }
        task examine { needs doctor; takes exponential(7 min) }
        start enables carry; carry enables examine; examine enables end(seen = name)
    }
    scenario today for Visit {
        arrivals every exponential(5 min); length 3 d; warmup 2 h; replications 6
        cost doctor = 100 per h
    }
    scenario third like today { capacity doctor = 3 }
    scenario porters like today { capacity porter = 10 }
    scenario alone like today { capacity doctor = 1 }
    scenario sizing like today { sweep doctor from 1 to 5; target examine.wait <= 2 min; replications 15 }
    scenario long like today { length 20000 d }
"""


@pytest.fixture
def clinic(project):
    return project.flow(CLINIC)


@pytest.mark.long
def test_the_same_seed_gives_the_same_figures_and_files_whatever_the_jobs(project, clinic):
    runs = [project.json("simulate", clinic, "--jobs", jobs, "--csv", jobs, "--replications", 8) for jobs in (1, 3)]
    assert runs[0] == runs[1] == project.json("simulate", clinic, "--replications", 8)
    assert runs[0] != project.json("simulate", clinic, "--replications", 8, "--seed", 1)
    for name in ("cases.csv", "events.csv"):
        assert (project.folder / "1" / name).read_bytes() == (project.folder / "3" / name).read_bytes()
    assert not (project.folder / ".wfexec").exists()


@pytest.mark.long
def test_scenarios_share_their_random_numbers_so_a_difference_is_sharper_than_either_figure(clinic):
    found = wfexec.simulate(clinic, ["today", "third", "porters"], jobs=1)
    assert len({result.cases.arrived for result in found.scenarios.values()}) == 1
    row = next(row for row in found.rows if row.key == "cycle_time")
    assert [one.verdict for one in row.differences.values()] == ["lower", "no clear difference"]
    assert row.differences["porters"].ci95 == (0, 0)
    assert row.differences["third"].mean == pytest.approx(row.figures["third"].mean - row.figures["today"].mean)


def test_another_random_expression_leaves_the_others_their_draws(simulate):
    more = CLINIC.replace("takes uniform(1 min, 2 min)", "takes uniform(1 min, 2 min) + 0 * exponential(1 s)")
    assert simulate(more).cycle_time == simulate(CLINIC).cycle_time


def test_a_queue_that_grows_without_bound_is_warned_of(clinic):
    result = wfexec.simulate(clinic, ["alone"], jobs=1).scenarios["alone"]
    assert not result.is_stable
    assert "the queue at `examine` grows without bound" in result.warnings[0]


@pytest.mark.long
def test_a_sweep_names_the_cheapest_that_meets_its_target(clinic):
    sweep = wfexec.simulate(clinic, ["sizing"], jobs=1).scenarios["sizing"].sweep
    assert [trial.verdict for trial in sweep.trials] == ["unstable", "missed", "met", "met", "met"]
    assert (sweep.cheapest.capacities, sweep.cheapest.cost.mean) == ({"doctor": 3}, 3 * 72 * 100)


def test_one_replication_claims_no_interval(project, clinic):
    arguments = ["simulate", clinic, "--scenario", "today", "--scenario", "third", "--replications", 1, "--cases", 99]
    found = project.json(*arguments)
    today = found["scenarios"]["today"]
    assert [today["cases"][kind] for kind in ("arrived", "finished", "failed", "inside")] == [99, 99, 0, 0]
    assert today["cycle_time"]["ci95"] is today["tasks"]["examine"]["wait"]["ci95"] is None
    assert found["comparisons"]["third"]["differences"]["wait"]["verdict"] == "too few replications to tell"
    assert "One replication gives no intervals" in project.wfexec(*arguments).stdout


def test_the_tables_agree_with_the_figures_and_keep_text_as_text(project, clinic):
    today = project.json("simulate", clinic, "--csv", "out", "--replications", 1)["scenarios"]["today"]
    cases, events = (
        list(csv.DictReader((project.folder / "out" / name).read_text("utf-8-sig").splitlines()))
        for name in ("cases.csv", "events.csv")
    )
    times = [float(row["cycle_time_s"]) for row in cases if (row["state"], row["warmup"]) == ("finished", "false")]
    assert (len(cases), sum(times) / len(times)) == (
        today["cases"]["arrived"],
        pytest.approx(today["cycle_time"]["mean"]),
    )
    assert {row["input.name"] for row in cases} == {"'=cmd|<b>"}
    assert [row["event"] for row in events if (row["case"], row["task"]) == ("1", "carry")] == [
        "initial",
        "executing",
        "done",
    ]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--scenario", "tody"], "did you mean `today`?"),
        (["--cases", "0"], "must be from 1"),
        (["--replications", "-1"], "must be from 1"),
        (["--jobs", "0"], "must be from 1"),
        (["--report", "flow.wfsl"], "a report is an HTML file"),
        (["--csv", "flow.wfsl"], "cannot write into"),
    ],
)
def test_bad_arguments_are_refused(project, clinic, arguments, cause):
    assert cause in project.json("simulate", clinic, *arguments, code=2)["error"]


def test_simulating_runs_none_of_the_files_code(project):
    task = "task a { python 'steps:a' }; task b { shell 'touch \"$here/ran\"' }"
    project.flow(f"workflow W {{ {task}; start enables a, b; a and b enables end }}", "open('ran', 'w')\ndef a(): ...")
    assert project.json("simulate", "flow.wfsl")["scenarios"]["default"]["cases"]["finished"] == 1
    assert not (project.folder / "ran").exists()


def test_cancelling_ends_every_process(clinic):
    cancel = threading.Event()
    before = set(psutil.Process().children())
    with pytest.raises(wfexec.Cancelled):
        wfexec.simulate(clinic, ["long"], jobs=2, cancel=cancel, progress=lambda share: share and cancel.set())
    assert set(psutil.Process().children()) <= before


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("blow", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_an_interrupted_command_leaves_nothing_running(project, clinic, blow, code):
    with project.start("simulate", "flow.wfsl", "--scenario", "long", "--jobs", "2") as process:
        helper = eventually(psutil.Process(process.pid).children)[0]
        process.send_signal(blow)
        assert process.wait(30) == code
        eventually(lambda: not is_alive(helper.pid))
        assert "Traceback" not in process.stderr.read()


def test_interim_figures_are_those_of_the_first_replications_and_change_no_later_one(project):
    flow = project.flow("""resource r
        workflow W { task a { needs r; takes exponential(1 min) }; start enables a; a enables end }
        scenario lean for W { arrivals every exponential(2 min); cases 200; replications 5; target wait <= 1 h }
        scenario rich like lean { capacity r = 2 }""")
    seen = []
    whole = wfexec.simulate(flow, ["lean", "rich"], jobs=1, interim=seen.append)
    first = wfexec.simulate(flow, ["lean", "rich"], jobs=1, replications=1)
    assert [one.wait for one in seen[0].scenarios.values()] == [one.wait for one in first.scenarios.values()]
    assert not seen[0].scenarios["lean"].targets
    assert whole.to_json() == wfexec.simulate(flow, ["lean", "rich"], jobs=1).to_json()


def test_the_table_of_events_tells_copies_apart(project):
    text = "workflow W { task a { for each i in [7, 7]; takes 1 s }; start enables a; a enables end }"
    wfexec.simulate(project.flow(text), csv="tables")
    events = (project.folder / "tables" / "events.csv").read_text()
    assert (events.count("a[0]"), events.count("a[1]")) == (1, 1)

import shutil
from pathlib import Path

import pytest

import wfexec
import wfsl
from support import ROOT
from wfresources.folders import sample_workflows

PROFILE, SOLVE = ROOT / "samples/csv_profile/profile.wfsl", ROOT / "samples/heat_plate/solve.wfsl"
EMERGENCY = ROOT / "samples/emergency_room/emergency_room.wfsl"
CLEAN = "name,born,mass\nAda,2001-12-25,61.5\nBo,1999-03-04,\n<b>Cy</b>,2003-01-31,70.5\nAda,2001-12-25,61.5\n"
SQUARE = "columns = 21\nrows = 21\n[edges]\ntop = 100\nbottom = 0\nleft = 0\nright = 0\n"


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("sample", sample_workflows(), ids=lambda path: path.parent.name)
def test_a_sample_is_tidy_and_runs_as_it_is(project, sample):
    if sample.stem == "variants" and not shutil.which("bcftools"):
        pytest.skip("needs bwa, samtools and bcftools")
    shutil.copytree(sample.parent, project.folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".wfexec", "*.db"))
    for text in (path.read_text("utf-8") for path in sample.parent.glob("*.wfsl")):
        assert wfsl.tidy(text) == text
    flags = ["--policy", "policy.wfsl"] * sample.with_name("policy.wfsl").exists()
    state, code = ("waiting", 3) if sample.stem in ("approval", "emergency_room") else ("done", 0)
    result = project.json(sample.name, *flags, code=code)
    assert (result["state"], [warning for warning in result["warnings"] if "prepared" not in warning]) == (state, [])


def test_the_flaky_solver_needs_its_policy_and_then_balances_the_heat(project):
    solver = ROOT / "samples/flaky_solver/solver.wfsl"
    assert wfexec.run(solver, {"crash_rate": 0}, store="store").fault.kind == "converged"
    status = wfexec.run(solver, {"watts": [1000, 400000]}, store="store", policy=solver.with_name("policy.wfsl"))
    losses = [10 * (k - 293.15) + 0.9 * 5.670374419e-8 * (k**4 - 293.15**4) for k in status.outputs["kelvin"]]
    assert losses == pytest.approx([1000, 400000], rel=1e-3)
    assert {repair.task: repair.source for repair in status.repairs}["solve[1]"] == "Bisect"


def profile(project, *texts):
    files = [project.write(f"{name}.csv", text) for name, text in zip("ab", texts, strict=False)]
    return wfexec.run(PROFILE, {"files": files}, store="store")


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "Patients, week 4;;\n\n" + CLEAN.replace(",", ";").replace(".", ",") + ";;\n",
        CLEAN.replace("2001-12-25", "25/12/2001").replace("1999-03-04", "4/3/1999").replace("2003-01-31", "31/1/2003"),
    ],
    ids=["clean", "tabs", "title and decimal commas", "days first"],
)
def test_the_profile_is_right_however_the_file_was_saved(project, text):
    outputs = profile(project, text).outputs
    report = Path(outputs["report"]).read_text("utf-8")
    assert (outputs["rows"], outputs["concerns"]) == (4, ["a.csv has 1 repeated row"])
    assert "<td>mass</td><td>number</td><td>1</td><td>2</td><td>min 61.5 · median 61.5 · mean 64.5 · max 70.5" in report
    assert "from 1999-03-04 · to 2003-01-31" in report
    assert "<b>" not in report


@pytest.mark.long
def test_the_profile_tells_of_doubts_and_of_files_that_disagree(project):
    assert profile(project, "day,n\n3/4/2020,1\n", "day,N\n2020-01-01,one\n").outputs["concerns"] == [
        "a.csv, day: the day and the month of `3/4/2020` could be either way round",
        "n is number in a.csv but text in b.csv",
    ]


def test_an_empty_file_fails_the_profile_by_name(project):
    assert "b.csv is empty" in profile(project, CLEAN, "").fault.message


def test_the_solver_meets_the_known_answer(project):
    """By symmetry, the centre of a square with one hot edge is at a quarter of that edge's temperature."""
    inputs = {"plate": project.write("square.toml", SQUARE), "tolerance": 1e-6}
    outputs = wfexec.run(SOLVE, inputs, store="store").outputs
    assert abs(outputs["centre"] - 25) <= outputs["error"] <= 1e-6
    assert outputs["rounds"] > 1


def test_a_solver_that_has_not_converged_gives_no_result(project):
    status = wfexec.run(SOLVE, {"most_rounds": 2}, store="store")
    assert (status.fault.kind, status.outputs, status.tasks["relax"]) == ("not_converged", {}, {"done": 2})


@pytest.mark.long
def test_the_emergency_room_takes_a_patient_through_the_inbox(project):
    answers = {"examine": {"xray": True, "biopsy": False}, "ward_care": {"needs_follow_up": True}}
    turns = {"decide": iter([{"care": "inpatient"}, {"care": "outpatient"}])}
    turns["observe"] = iter([{"progress": "poor"}, {"progress": "good"}])
    status, asked = wfexec.run(EMERGENCY, store="store"), []
    while status.state == "waiting":
        (question,) = (run := wfexec.open_run(EMERGENCY, store="store")).questions()
        asked.append(name := question.task.rpartition("/")[2])
        run.answer(question, next(turns[name]) if name in turns else answers.get(name))
        status = wfexec.resume(EMERGENCY, store="store")
    diagnosis = "examine xray analyse decide"
    path = f"register assign_room {diagnosis} admit ward_care treat observe {diagnosis} treat observe discharge"
    assert (asked, status.outputs, status.warnings) == (path.split(), {"outcome": "discharged"}, [])


@pytest.mark.long
def test_an_evening_doctor_clearly_shortens_the_wait_in_the_emergency_room():
    text = EMERGENCY.read_text("utf-8").replace("length 15 d", "length 8 d")
    found = wfexec.simulate(EMERGENCY, ["today", "evening_doctor", "more_cubicles"], replications=5, text=text)
    assert [(one.cases.failed, one.warnings) for one in found.scenarios.values()] == [(0, [])] * 3
    assert next(row for row in found.rows if row.key == "wait").differences["evening_doctor"].verdict == "lower"

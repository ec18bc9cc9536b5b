"""`--out` holds the results of one run, and costs its user nothing."""

import json
import os
import stat
from pathlib import Path

import pytest

import wfexec

PARTS = """workflow W(n: int, name: text = "last.txt") -> (parts: folder, last: file) {
    task make(n = n, name = name) -> (parts: folder, last: file = name) {
        shell 'test $n -gt 0; mkdir -p "$parts"; for i in $(seq $n); do echo $n > "$parts/$i"; done; echo $n > "$last"'
    }
    start enables make; make enables end(parts = make.parts, last = make.last)
}"""
NOTES = {"outputs.json", "wfexec-run.json"}


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if not path.is_dir()}


def receipt(folder):
    return json.loads(Path(folder, "wfexec-run.json").read_text())


def test_a_run_takes_the_place_of_the_last_and_of_nothing_else(project):
    project.write("out/mine.txt", "mine")
    project.wfexec(project.flow(PARTS), "n=3", "name=old.txt", "--out", "out")
    project.write("out/parts/.DS_Store", "")
    result = project.json("flow.wfsl", "n=1", "--out", "out")
    assert files_in("out") == {"mine.txt", "parts/1", "last.txt", *NOTES}
    assert (receipt("out")["run"], receipt("out")["state"]) == (result["run"], "done")
    paths = {"parts": str(project.folder / "out/parts"), "last": str(project.folder / "out/last.txt")}
    assert json.loads(Path("out/outputs.json").read_text()) == result["delivered"] == paths


@pytest.mark.long
def test_a_failed_run_leaves_no_earlier_results_and_they_can_be_had_again(project):
    first = project.json(project.flow(PARTS), "n=2", "--out", "out")
    failed = project.json("flow.wfsl", "n=0", "--out", "out", code=1)
    assert {path.name for path in Path("out").iterdir()} == {"wfexec-run.json", "INCOMPLETE.txt"}
    assert (receipt("out")["run"], receipt("out")["state"]) == (failed["run"], "failed")
    project.wfexec("resume", "flow.wfsl", first["run"], "--out", "out")
    assert Path("out/last.txt").read_text() == "2\n"


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("name", ["last.txt", "parts/1", "parts/notes.txt", "outputs.json", "wfexec-run.json"])
def test_what_a_person_has_changed_is_refused_before_the_run(project, name):
    project.wfexec(project.flow(PARTS), "n=1", "--out", "out")
    project.write(f"out/{name}", "7\n")
    before = files_in("out")
    assert f"`out/{name}`" in project.wfexec("flow.wfsl", "n=2", "--out", "out", code=2).stderr
    assert (files_in("out"), Path("out", name).read_text(), len(wfexec.runs("flow.wfsl"))) == (before, "7\n", 1)


def test_a_result_that_has_become_a_link_is_not_followed(project):
    project.wfexec(project.flow(PARTS), "n=1", "--out", "out")
    Path("out/parts").rename("archive")
    Path("out/parts").symlink_to("../archive")
    project.wfexec("flow.wfsl", "n=2", "--out", "out", code=2)
    assert Path("archive/1").read_text() == "1\n"


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("name", "code"), [("outputs.json", 2), ("parts", 2), ("last.txt", 1)])
def test_a_file_of_the_users_is_not_replaced_and_is_refused_as_early_as_its_name_is_known(project, name, code):
    project.write(f"out/{name}", "mine")
    assert f"`out/{name}`" in project.wfexec(project.flow(PARTS), "n=1", "--out", "out", code=code).stderr
    assert Path("out", name).read_text() == "mine"
    assert files_in("out") == ({name} if code == 2 else {name, "wfexec-run.json", "INCOMPLETE.txt"})
    assert len(wfexec.runs("flow.wfsl")) == (1 if code == 1 else 0)


@pytest.mark.long
def test_a_copy_that_fails_leaves_the_earlier_results_whole(project):
    first = project.json(project.flow(PARTS), "n=1", "--out", "out")
    second = project.json("flow.wfsl", "n=2")
    Path(second["outputs"]["last"]).unlink()
    assert "last.txt" in project.wfexec("resume", "flow.wfsl", "--out", "out", code=1).stderr
    assert (files_in("out"), receipt("out")["run"]) == ({"parts/1", "last.txt", *NOTES}, first["run"])


def test_a_receipt_cannot_lead_out_of_its_folder(project):
    project.wfexec(project.flow(PARTS), "n=1", "--out", "out")
    parts = receipt("out")
    parts["delivered"]["../mine"] = {"../mine": parts["delivered"]["last.txt"]["last.txt"]}
    project.write("out/wfexec-run.json", json.dumps(parts))
    project.write("mine", "1\n")
    project.wfexec("flow.wfsl", "n=1", "--out", "out", code=2)
    assert Path("mine").exists()


@pytest.mark.long
def test_fewer_cases_leave_no_folder_of_the_last_batch(project):
    project.wfexec(project.flow(PARTS), "n=1", "--out", "out")
    project.wfexec("flow.wfsl", "--cases", project.write("three.csv", "n\n1\n1\n1\n"), "--out", "out")
    project.wfexec("flow.wfsl", "--cases", project.write("two.csv", "n\n1\n0\n"), "--out", "out", code=1)
    first = {f"1/{name}" for name in ("parts/1", "last.txt", *NOTES)}
    assert files_in("out") == {"wfexec-run.json", "INCOMPLETE.txt", "2/wfexec-run.json", "2/INCOMPLETE.txt", *first}
    project.wfexec("flow.wfsl", "n=1", "--out", "out")
    assert {path.name for path in Path("out").iterdir()} == {"parts", "last.txt", *NOTES}


def test_a_case_that_waited_is_delivered_to_its_own_folder(project):
    flow = project.flow(
        "workflow W(n: int) -> (n: int) { task ask { human 'Go?' }; start enables ask; ask enables end(n = n) }"
    )
    project.wfexec(flow, "--cases", project.write("cases.csv", "n\n5\n6\n"), "--out", "out", code=3)
    wfexec.open_run(flow).answer("ask")
    project.wfexec("resume", flow, "--out", "out")
    assert (receipt("out/1")["state"], json.loads(Path("out/2/outputs.json").read_text())) == ("waiting", {"n": 6})
    assert Path("out/INCOMPLETE.txt").exists()
    wfexec.open_run(flow, first := receipt("out/1")["run"]).answer("ask")
    project.wfexec("resume", flow, first, "--out", "out")
    assert files_in("out") == {"wfexec-run.json", *(f"{case}/{name}" for case in "12" for name in NOTES)}


def test_a_case_of_an_earlier_table_does_not_clear_away_those_of_a_later_one(project):
    flow = project.flow("""workflow W(n: int) -> (n: int) { task ask { human 'Go?' }
        start enables one of { ask if n > 5; end(n = n) else }; ask enables end(n = n) }""")
    earlier = project.json(flow, "--cases", project.write("a.csv", "n\n6\n"), "--out", "out", code=3)["runs"][0]["run"]
    project.wfexec(flow, "--cases", project.write("b.csv", "n\n1\n2\n"), "--out", "out")
    delivered = files_in("out")
    wfexec.open_run(flow, earlier).answer("ask")
    assert f"such as `out/{earlier}`" in project.wfexec("resume", flow, earlier, "--out", "out", code=2).stderr
    project.wfexec("resume", flow, earlier, "--out", f"out/{earlier}")
    assert files_in("out") == {*delivered, *(f"{earlier}/{name}" for name in NOTES)}


def test_a_file_that_a_step_has_put_beside_the_workflow_is_delivered_from_a_record(project):
    steps = """import pathlib
def f(n):
    (path := pathlib.Path("top.txt").absolute()).write_text(str(n))
    return {"table": str(path)}"""
    flow = """workflow W(n: int) -> (r: record) {
        task t(n = n) -> (r: record) { python "steps:f" }; start enables t; t enables end(r = t.r) }"""
    project.write("rows.csv", "n\n5\n50")
    project.wfexec(project.flow(flow, steps), "--cases", "rows.csv", "--out", "out")
    assert [(project.folder / f"out/{case}/top.txt").read_text() for case in (1, 2)] == ["5", "50"]


def test_files_inside_records_are_delivered_as_ordinary_files_and_text_stays_text(project):
    flow = project.flow("""workflow W -> (found: record, loose: any, words: text) {
        task t -> (tool: file, box: folder) {
            shell 'echo 1 > "$tool"; chmod 500 "$tool"; mkdir -p "$box"; ln -s "$tool" "$box/link"'
        }
        start enables t
        t enables end(found = {all: [{tool: t.tool}], home: here}, loose = t.box, words = "" + t.tool)
    }""")
    result, out = project.json(flow, "--out", "out"), project.folder / "out"
    assert result["delivered"] == {
        "found": {"all": [{"tool": str(out / "tool")}], "home": str(project.folder)},
        "loose": str(out / "box"),
        "words": result["outputs"]["words"],
    }
    ordinary = stat.S_IMODE(project.write("new", "").stat().st_mode)
    for copy in (out / "tool", out / "box/link"):
        status = copy.lstat()
        assert (copy.read_text(), stat.S_ISREG(status.st_mode), status.st_nlink) == ("1\n", True, 1)
        assert status.st_mode & 0o666 == ordinary and os.access(copy, os.X_OK)


@pytest.mark.long
@pytest.mark.parametrize("spelling", ["out/last.txt", "link"])
def test_an_earlier_result_that_the_run_reads_stays_until_it_is_no_longer_read(project, spelling):
    project.wfexec(project.flow(PARTS), "n=1", "--out", "out")
    Path("link").symlink_to("out/last.txt")
    project.write(
        "next.wfsl",
        """workflow V(source: file) -> (last: file) {
        task t(source: file = source) -> (last: file = "last.txt") { shell 'cat "$source" "$source" > "$last"' }
        start enables t; t enables end(last = t.last)
    }""",
    )
    project.wfexec("next.wfsl", f"source={spelling}", "--out", "out")
    assert (Path("out/last.txt").read_text(), Path("out/last-2.txt").read_text()) == ("1\n", "1\n1\n")
    assert list(receipt("out")["kept"]) == ["last.txt"]
    project.wfexec("flow.wfsl", "n=1", "--out", "out")
    assert files_in("out") == {"parts/1", "last.txt", *NOTES}


@pytest.mark.long
def test_results_are_replaced_although_a_program_has_the_name_of_their_folder_as_a_word(project):
    project.write("sum.awk", 'BEGIN { heading = "results" } { print }')
    script = 'cd "$here"; awk -f sum.awk data.txt > "$sum"'
    project.flow(
        f"""workflow W -> (sum: file) {{
        task t -> (sum: file = "sum.txt") {{ shell '{script}' }}
        start enables t; t enables end(sum = t.sum)
    }}"""
    )
    for number in "123":
        project.write("data.txt", number)
        project.wfexec("flow.wfsl", "--out", "results")
        assert files_in("results") == {"sum.txt", *NOTES} and Path("results/sum.txt").read_text() == f"{number}\n"


def test_the_last_outputs_may_not_be_both_the_inputs_and_replaced(project):
    project.wfexec(project.flow("workflow W(n: int = 1) -> (n: int) { start enables end(n = n + 1) }"), "--out", "out")
    told = project.wfexec("flow.wfsl", "--inputs", "out/outputs.json", "--out", "out", code=2).stderr
    assert "is read by this run" in told and json.loads(Path("out/outputs.json").read_text()) == {"n": 2}


def test_delivering_beside_the_workflow_again_numbers_nothing(project):
    for n in (2, 1):
        project.wfexec(project.flow(PARTS), f"n={n}", "--out", ".")
    assert (Path("last.txt").read_text(), list(Path().glob("*-2*"))) == ("1\n", [])


@pytest.mark.long
def test_runs_that_end_together_do_not_mix(project):
    project.wfexec(project.flow(PARTS), "n=1")
    commands = [project.start("flow.wfsl", f"n={n}", "--out", "out") for n in (200, 300)]
    for command in commands:
        _, told = command.communicate()
        assert command.returncode == 0, told
    count = wfexec.open_run("flow.wfsl", receipt("out")["run"]).inputs["n"]
    assert [path.read_text() for path in Path("out/parts").iterdir()] == [f"{count}\n"] * count

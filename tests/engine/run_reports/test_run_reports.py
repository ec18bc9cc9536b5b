"""Two runs are compared, and one run is saved as a page."""

import re
from pathlib import Path

import pytest

import wfexec

FLOW = """workflow W "The <i>study</i>" (
    names: list[text] = ["a", "b"], data: file = "data.txt"
) -> (all: list[file], n: int) {
    task make(data: file = data) -> (part: file = name + "/part.txt") {
        for each name in names
        shell 'test "$name" != bad; mkdir -p "$name"; echo "$name" | cat - "$data" > "$part"'
    }
    task count(parts: list[file] = make.part) -> (n: int) { python "steps:count" }
    start enables make; make enables count; count enables end(all = make.part, n = count.n)
}"""
STEPS = "def count(parts):\n    return len(parts)\n"


@pytest.fixture
def study(project):
    project.write("data.txt", "1\n")
    project.flow(FLOW, STEPS)
    return project


def differences(project, old, new):
    found = project.json("diff", "flow.wfsl", old, new, code=1)["differences"]
    return {(one["section"], one["change"], one["kind"], one["name"]): one["details"] for one in found}


def test_runs_that_give_the_same_do_not_differ_whatever_their_times_and_folders(study):
    first, second, reused = (wfexec.run("flow.wfsl", reuse=reuse).run for reuse in (False, False, True))
    assert study.json("diff", "flow.wfsl", first, second)["differences"] == []
    lines = study.wfexec("diff", "flow.wfsl", first, reused).stdout
    assert "outputs: no differences" in lines and "all 2 reused" in lines


def test_inputs_code_and_outputs_that_differ_are_named(study):
    first = study.json("flow.wfsl")["run"]
    second = study.json("flow.wfsl", 'names=["c", "a", "b"]')["run"]
    added = differences(study, first, second)
    assert added.keys() == {
        ("inputs", "changed", "input", "names"),
        ("outputs", "changed", "output", "all"),
        ("outputs", "changed", "output", "n"),
        ("outputs", "added", "result", "c/part.txt"),
        ("outputs", "changed", "task", "make"),
        ("outputs", "changed", "task", "count"),
    }
    assert added["outputs", "changed", "output", "n"] == ["2 → 3"]
    assert re.fullmatch(r"new outputs from `make\[\w\]`", *added["outputs", "changed", "task", "make"])
    study.write("data.txt", "2\n")
    study.flow(
        FLOW.replace("for each name in names", "for each name in names; limit 1"), STEPS.replace("len", "0 + len")
    )
    edited = differences(study, first, study.json("flow.wfsl")["run"])
    assert edited.keys() >= {
        ("inputs", "changed", "file", "data.txt"),
        ("code", "changed", "task", "make in W"),
        ("code", "changed", "definition", "`count` in steps.py"),
        ("outputs", "changed", "result", "a/part.txt"),
    }
    assert ("outputs", "changed", "output", "n") not in edited


def test_a_comparison_that_cannot_be_made_says_why(study):
    run = wfexec.run("flow.wfsl").run
    assert "name two" in study.wfexec("diff", "flow.wfsl", run, code=2).stderr
    assert "has no run `nope`" in study.wfexec("diff", "flow.wfsl", run, "nope", code=2).stderr
    assert "leave out -o" in study.wfexec("diff", "flow.wfsl", run, run, "-o", "x.png", code=2).stderr


def test_a_report_is_one_page_in_which_users_text_stays_text(study):
    status = wfexec.run("flow.wfsl", {"names": ["<script>x", "b"]})
    Path(status.outputs["all"][1]).write_text("edited")
    study.wfexec("export", "flow.wfsl", "-o", "report.html")
    page = Path("report.html").read_text()
    assert all(f"<h2>{title}</h2>" in page for title in ("Results", "Diagram", "Timeline", "Provenance"))
    assert "<script" not in page and "<i>study" not in page and "&lt;script&gt;x/</span>part.txt" in page
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}
    assert page.count("changed since it was made") == 1 and "count in steps.py" in page


def test_the_report_of_a_failed_run_says_so_and_replaces_no_result(study):
    done = study.json("flow.wfsl", "--out", "out")["run"]
    wfexec.run("flow.wfsl", {"names": ["a", "bad"]})
    study.wfexec("export", "flow.wfsl", "-o", "report.html")
    assert "These results are incomplete" in Path("report.html").read_text()
    assert differences(study, done, wfexec.open_run("flow.wfsl").id)["outputs", "changed", "state", ""]
    study.flow(FLOW.replace("part.txt", "part.html"))
    study.wfexec("flow.wfsl", "--out", "out")
    assert "is a result of run" in study.wfexec("export", "flow.wfsl", "-o", "out/a/part.html", code=2).stderr


@pytest.mark.parametrize("edited", ["A,2\nB,1", "A,5\nB,1"])
def test_a_copy_is_compared_with_the_one_of_the_same_name(project, edited):
    project.flow("""workflow W { task count(k = row.k) -> (n: int) { for each row in table("s.csv"); shell 'echo $k' }
        start enables count; count enables end }""")
    runs = []
    for rows in ("A,1\nB,2", edited):
        project.write("s.csv", f"sample,k\n{rows}\n")
        runs.append(project.json("flow.wfsl", "-j", "1")["run"])
    details = differences(project, *runs)["outputs", "changed", "task", "count"]
    assert details == ["other outputs from `count[A]` and `count[B]`"]

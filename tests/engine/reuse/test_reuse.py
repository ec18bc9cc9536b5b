import csv
import io
import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import pytest
from prov.model import ProvActivity, ProvDerivation, ProvDocument

import wfexec
from support import one_task
from wfexec.dependencies.python_code import CodeReader

FLOW = """
    workflow W(data: file = "data.txt", factor: int = 2) -> (total: int, report: file) {
        task sort(data: file = data) -> (sorted: file) { shell 'echo sort >> "$here/notes"; sort "$data" > "$sorted"' }
        task count(sorted = sort.sorted, luck = uniform(0, 1)) -> (n: int) { python "steps:count" }
        task scale(n = count.n, factor = factor) -> (total: int) { python "steps:scale" }
        task report(total = scale.total) -> (report: file) { shell 'bash "$here/print.sh" $total > "$report"' }
        start enables sort; sort enables count; count enables scale; scale enables report
        report enables end(total = scale.total, report = report.report)
    }
"""
STEPS = """
    from helpers import times
    OFFSET = 0

    def count(sorted, luck):
        return len(open(sorted).read().split()) + OFFSET

    def scale(n, factor):
        return times(n, factor)
"""


@pytest.fixture
def first(project):
    project.write("data.txt", "b\na\nc\n")
    project.write("print.sh", "echo $1")
    project.write("helpers.py", "def times(a, b):\n    return a * b\n\ndef unused():\n    pass\n")
    return wfexec.run(project.flow(FLOW, STEPS))


def change(name, old, new):
    text = Path(name).read_text()
    assert old in text
    Path(name).write_text(text.replace(old, new))


def reasons(status):
    return {rerun.task: rerun.reason for rerun in status.reuse.again}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("name", "old", "new", "total", "again"),
    [
        ("flow.wfsl", "task sort(", '# why\n task sort "A label" (', 6, {}),
        ("flow.wfsl", "scale", "multiply", 6, {}),
        ("data.txt", "b", "b", 6, {}),
        ("steps.py", "    return len(", '    """Counts."""  # words\n    return len(', 6, {}),
        ("helpers.py", "pass", "return 1", 6, {}),
        ("data.txt", "b\na", "a\nb", 6, {"sort": "the file in its input `data` has changed"}),
        ("helpers.py", "a * b", "b * a", 6, {"scale": "its code in helpers.py has changed"}),
        ("print.sh", "echo", "printf", 6, {"report": "the file print.sh has changed"}),
        ("flow.wfsl", 'sort "$data"', 'sort -u "$data"', 6, {"sort": "its operation has changed"}),
        (
            "flow.wfsl",
            "int = 2",
            "int = 3",
            9,
            {"scale": "its input `factor` has changed", "report": "its input `total` has changed"},
        ),
        (
            "steps.py",
            "OFFSET = 0",
            "OFFSET = 1",
            8,
            {
                "count": "its code in steps.py has changed",
                "scale": "its input `n` has changed",
                "report": "its input `total` has changed",
            },
        ),
    ],
)
def test_only_what_an_edit_touches_runs_again(project, first, name, old, new, total, again):
    change(name, old, new)
    if new == "multiply":
        change(name, "steps:multiply", "steps:scale")
    status = wfexec.run("flow.wfsl", reuse=True)
    assert (status.outputs["total"], reasons(status)) == (total, again)
    assert len(status.reuse.taken) == 4 - len(again)
    assert len((project.folder / "notes").read_text().split()) == 1 + ("sort" in again)


@pytest.mark.long
def test_a_result_whose_file_is_gone_or_that_fails_a_new_check_is_not_passed_on(project, first):
    Path(first.outputs["report"]).write_text("tampered")
    status = wfexec.run("flow.wfsl", reuse=True)
    assert (list(reasons(status)), Path(status.outputs["report"]).read_text()) == (["report"], "6\n")
    change("flow.wfsl", '"steps:count"', '"steps:count"; check many: n > 5')
    assert wfexec.run("flow.wfsl", reuse=True).fault.kind == "many"
    change("flow.wfsl", "n > 5", "n > 1")
    assert "reused: sort, count, scale, report" in project.wfexec("flow.wfsl", "--reuse").stderr


REPAIRED = """workflow W(deck: file = "deck.txt") -> (x: int) {
        task solve(deck: file = deck, size = 1) -> (x: int) {
            shell 'echo $size >> "$NOTES"; [ $size -gt 1 ]; echo $size'
            check fine: x > 2 }
        start enables solve; solve enables end(x = solve.x) }
    planner for solve { on any up to 3 { set size = size + 1; retry } }"""


@pytest.fixture
def notes(project, monkeypatch):
    monkeypatch.setenv("NOTES", str(Path("notes").absolute()))
    Path("deck.txt").write_text("deck")
    assert wfexec.run(project.flow(REPAIRED)).outputs == {"x": 3}
    return lambda: Path("notes").read_text().split()


def test_the_faults_before_a_repaired_result_are_not_made_again(project, notes):
    for _ in range(2):
        status = wfexec.run("flow.wfsl", reuse=True)
        assert (status.outputs, status.reuse) == ({"x": 3}, wfexec.Reuse({"solve": 1}, []))
        assert status.repairs[0].faults == ("exit", "fine")
    assert notes() == ["1", "2", "3"]
    assert [
        fault["count"] for fault in json.loads(project.wfexec("faults", "flow.wfsl", "--json").stdout)["faults"]
    ] == [
        1,
        1,
    ]
    Path("deck.txt").write_text("another")
    wfexec.run("flow.wfsl", reuse=True)
    assert notes() == ["1", "2", "3"] * 2


def test_a_fault_that_is_reused_says_so(notes):
    change("flow.wfsl", "on any", "on timeout")
    assert "reused from run" in wfexec.run("flow.wfsl", reuse=True).fault.message


def test_a_loop_takes_each_result_once(project):
    text = """workflow W -> (xs) { task t -> (x: int) { shell 'date +%N | sed "s/^0*//"' }
        start enables t; t enables t if runs(t) < 2; 2 times t enables end(xs = t.x) }"""
    first = wfexec.run(project.flow(text)).outputs["xs"]
    wfexec.run("flow.wfsl", reuse=True)
    *again, third = wfexec.run(project.flow(text.replace("2", "3")), reuse=True).outputs["xs"]
    assert again == first and third not in first


def test_streams_objects_and_answers_are_reused(project):
    steps = "def numbers(n):\n    yield from range(1, n + 1)\nclass Total:\n    total = 0\n"
    steps += "    def __call__(self, x):\n        self.total += x\n        return self.total"
    text = """workflow W(n: int = 3) -> (total: int) {
        task ask -> (ok: bool) { human "Go?" }
        task read(n = n) -> (x: int) { python "steps:numbers" }
        task add(x = read.x) -> (total: int) { python "steps:Total"; stateful }
        start enables ask; ask enables read; [read, emitted] enables add; add enables end(total = add.total) }"""
    wfexec.run(project.flow(text, steps))
    wfexec.open_run("flow.wfsl").answer("ask", {"ok": True})
    wfexec.resume("flow.wfsl")
    assert wfexec.run("flow.wfsl", reuse=True).reuse == wfexec.Reuse({"ask": 1, "read": 1, "add": 3}, [])
    assert wfexec.run("flow.wfsl", {"n": 5}, reuse=True).state == "waiting"
    wfexec.open_run("flow.wfsl").answer("ask", {"ok": True})
    status = wfexec.resume("flow.wfsl")
    assert (status.outputs, status.reuse.taken) == ({"total": 15}, {"add": 3})


def test_an_answer_is_not_reused_once_the_same_question_has_been_declined(project):
    flow = project.flow(one_task('-> (ok: bool) { human "Go?" }'))
    for answer in (["ok=yes"], ["--fail"]):
        wfexec.run(flow)
        project.wfexec("answer", "flow.wfsl", "t", *answer)
        wfexec.resume(flow)
    assert wfexec.run(flow, reuse=True).state == "waiting"


def test_a_moved_project_reuses_its_results(project, first):
    moved = shutil.copytree(project.folder, project.folder.with_name("moved"))
    shutil.rmtree(project.folder / ".wfexec")
    status = wfexec.run(moved / "flow.wfsl", reuse=True)
    assert (reasons(status), Path(status.outputs["report"]).is_relative_to(moved)) == ({}, True)


@pytest.mark.long
def test_cleaning_keeps_the_files_that_another_run_uses(project, first):
    second = wfexec.run("flow.wfsl", {"factor": 3}, reuse=True)
    waiting = wfexec.run(project.write("asks.wfsl", one_task('{ human "?" }')))
    assert "name a run" in project.wfexec("clean", "flow.wfsl", code=2).stderr
    assert "with its unit" in project.wfexec("clean", "flow.wfsl", "--older-than", "30", code=2).stderr
    assert "cancel it first" in project.wfexec("clean", "asks.wfsl", waiting.run, code=2).stderr
    assert project.json("clean", "flow.wfsl", "--older-than", "1d")["removed"] == []
    foreseen = project.json("clean", "flow.wfsl", first.run, "--dry-run")
    assert Path(first.outputs["report"]).exists() and len(wfexec.runs("flow.wfsl")) == 2
    assert project.json("clean", "flow.wfsl", first.run) == foreseen | {"dry_run": False}
    assert [Path(path).name for path in foreseen["kept"]] == ["1-sort"]
    assert not Path(first.outputs["report"]).exists()
    assert reasons(third := wfexec.run("flow.wfsl", {"factor": 3}, reuse=True)) == {}
    assert project.json("clean", "flow.wfsl", "--older-than", "0s")["removed"] == [second.run, third.run]
    assert [path.name for path in Path(".wfexec/runs").iterdir() if path.is_dir()] == [waiting.run]


def test_why_follows_the_data_and_not_the_order_of_work(project):
    project.flow("""
        workflow W(base: int = 5, unused: int = 0) -> (answer: int) {
            var sum: int = 0
            task noise(u = unused) -> (x: int) { compute x = u }
            task parts = Double(n = i) { for each i in [base, 1] }
            task add(xs = parts.twice) { set sum = sum + xs[0] + xs[1] }
            start enables noise; noise enables parts; parts enables add; add enables end(answer = sum)
        }
        workflow Double(n: int) -> (twice: int) {
            task d(n = n, by: int = 1) -> (y: int) { compute y = n * by; check even: by == 2 }
            start enables d; d enables end(twice = d.y)
        }
        planner for d { on even { set by = 2; retry } }
    """)
    wfexec.run("flow.wfsl")
    tree = project.wfexec("why", "flow.wfsl").stdout
    for line in (
        "answer = 12",
        "as `add` set it",
        "parts[=5]/d.y = 10",
        "by = 2 in place of 1",
        "base = 5  (an input of the run)",
    ):
        assert line in tree
    assert "noise" not in tree and "unused" not in tree
    assert [origin["name"] for origin in project.json("why", "flow.wfsl", "noise.x")["origins"]] == [
        "noise.x",
        "u",
        "unused",
    ]
    assert "did you mean `answer`" in project.wfexec("why", "flow.wfsl", "anser", code=2).stderr


def test_provenance_is_exported_for_other_tools(project, first):
    assert wfexec.open_run("flow.wfsl").lineage(first.outputs["report"]).origins[0].name == "report.report"
    for name in ("run.prov.json", "run.xes"):
        project.wfexec("export", "flow.wfsl", "--run", "-o", name)
    document = ProvDocument.deserialize("run.prov.json", format="json")
    assert {str(record.label) for record in document.get_records(ProvActivity)} == {
        "W",
        "sort",
        "count",
        "scale",
        "report",
    }
    labels = {record.identifier: str(record.label) for record in document.get_records() if record.is_element()}
    derived = {(labels[record.args[0]], labels[record.args[1]]) for record in document.get_records(ProvDerivation)}
    assert {("total", "scale.total"), ("scale.total", "n"), ("n", "count.n")} <= derived
    events = [
        {attribute.get("key"): attribute.get("value") for attribute in event}
        for event in ElementTree.parse("run.xes").iterfind(".//{*}event")
    ]
    assert [event["concept:name"] for event in events if event["lifecycle:transition"] == "complete"] == [
        "sort",
        "count",
        "scale",
        "report",
    ]


def test_a_table_of_a_run_holds_no_formula(project):
    text = one_task("= Inner") + 'workflow Inner { start enables fail(reason = "=1+1") }'
    wfexec.run(project.flow(text))
    (row,) = csv.DictReader(io.StringIO(wfexec.open_run("flow.wfsl").export(".csv").decode("utf-8-sig")))
    assert (row["task"], row["state"], row["message"]) == ("t", "failed", "'=1+1")


@pytest.mark.long
def test_the_run_with_the_same_inputs_explains_why_a_task_runs_again(first):
    change("helpers.py", "a * b", "b * a")
    wfexec.run("flow.wfsl", {"factor": 5}, reuse=True)
    assert reasons(wfexec.run("flow.wfsl", reuse=True))["scale"] == "its code in helpers.py has changed"


@pytest.mark.long
def test_threads_that_share_a_reader_agree_on_a_digest(project, request):
    project.write("steps.py", 'def f():\n    "Words."\n    return 1\n' * 20)
    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-6)
    readers = [reader for _ in range(100) for reader in [CodeReader()] * 4]
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda reader: reader.code_of("steps:f", str(project.folder)).digest, readers))) == 1


@pytest.mark.long_after_first_case
def test_code_too_deep_to_digest_runs_and_is_never_reused(project, site):
    flow = one_task('-> (n: int) { python "steps:f" }', " -> (n: int)", "end(n = t.n)")
    path = project.flow(flow, f"def f(x=1):\n    return {' + '.join('x' * 1500)}")
    assert wfexec.run(path, site=site).outputs == {"n": 1500}
    assert list(reasons(wfexec.run(path, site=site, reuse=True))) == ["t"]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("reading", ["rule.__doc__", "inspect.getdoc(rule)"])
def test_a_docstring_counts_for_code_that_reads_it(project, reading):
    flow = """workflow W() -> (label: text) { task a -> (label: text) { python "steps:f" }
        start enables a; a enables end(label = a.label) }"""
    for label in ("Positive", "Above zero"):
        path = project.flow(flow, f"import inspect\ndef rule(): '{label}'\ndef f(): return {reading}")
        assert wfexec.run(path, reuse=True).outputs == {"label": label}


def test_why_names_the_run_that_made_a_result_however_often_it_has_been_reused(project):
    project.flow(
        "workflow W -> (n: int) { task t -> (n: int) { shell 'echo 1' }; start enables t; t enables end(n = t.n) }"
    )
    runs = [wfexec.run("flow.wfsl", reuse=True).run for _ in range(3)]
    assert f"reused from run {runs[0]}" in project.wfexec("why", "flow.wfsl").stdout

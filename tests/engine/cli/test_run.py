import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress

import pytest

import wfexec
from support import WFEXEC, one_task

ECHO = """workflow Echo(n: int, name: text = "Ada", xs: list[real] = [], files: list[file] = []) -> (seen) {
    start enables end(seen = [n, name, xs, [name(f) for f in files]])
}
workflow Other -> (luck: real) { start enables end(luck = uniform(0, 1)) }
"""


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("words", "seen"),
    [
        (["n=1"], [1, "Ada", [], []]),
        (["n=1", "name=a=b", "xs=[1, 2.5]"], [1, "a=b", [1, 2.5], []]),
        (["xs=1", "xs=2.5", "n=1", "name=007"], [1, "007", [1, 2.5], []]),
        (["n=1", "files=data/*.csv"], [1, "Ada", [], ["a.csv", "b.csv"]]),
        (["n=1", "files=data/b.csv", "data/a.csv"], [1, "Ada", [], ["b.csv", "a.csv"]]),
        (["--inputs", "data/in.json", "name=Cy"], [2, "Cy", [], ["a.csv"]]),
    ],
)
def test_inputs_come_from_words_and_files(project, words, seen):
    project.flow(ECHO)
    project.write("data/in.json", '\ufeff{"n": 2, "name": "Bo", "files": ["a.csv"]}')
    project.write("data/a.csv", "")
    project.write("data/b.csv", "")
    assert project.json("flow.wfsl", *words)["outputs"] == {"seen": seen}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "needs a value for `n`"),
        (["n=one"], "the input `n`: expected a whole number"),
        (["n=1", "n=2"], "given 2 times"),
        (["n=1", "nmae=x"], "did you mean `name`?"),
        (["5"], "NAME=VALUE"),
        (["n=1", "files=flow.wfs"], "did you mean `flow.wfsl`?"),
        (["n=1", "files=*.csv"], "no file matches"),
        (["--inputs", "flow.wfsl"], "not JSON"),
        (["--cases", "none.csv"], "cannot read it"),
        (["--workflow", "other"], "did you mean `Other`?"),
        (["n=1", "--site", "thread"], "did you mean `threads`?"),
        (["n=1", "--jobs", "0"], "from 1 to"),
        (["n=1", "--out", "flow.wfsl/x"], "is not a folder"),
        (["n=1", "--store", "flow.wfsl"], "not a database"),
        (["n=1", "--jbos", "2"], "--jobs"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(project, arguments, words):
    project.flow(ECHO)
    done = project.wfexec("flow.wfsl", *arguments, "--json", code=2)
    assert words in done.stderr
    assert json.loads(done.stdout)["state"] == "refused"
    assert os.listdir(project.folder) == ["flow.wfsl"]  # noqa: PTH208


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("task", "steps", "words"),
    [
        ("-> (x: int)", "", "has no operation"),
        ('{ python "stesp:f" }', "", "did you mean `steps`?"),
        ('{ python "steps:solv" }', "def solve(): pass", "did you mean `solve`?"),
        ('{ python "steps:f" }', "def f(:", "`steps.py`: line 1"),
        ('(size = 1) { python "steps:f" }', "def f(sizes): pass", "takes no `size`"),
    ],
)
def test_what_could_not_run_is_refused_at_its_line(project, task, steps, words):
    project.flow(one_task(task), steps)
    complaint = project.wfexec("flow.wfsl", code=2).stderr
    assert complaint.startswith("flow.wfsl:2:")
    assert words in complaint


def test_a_failure_shows_the_task_the_cause_and_the_log(project):
    project.flow(one_task(r"""{ shell 'seq 100; printf "\033[2Jout of paper\n" >&2; exit 4' }"""))
    done = project.wfexec("flow.wfsl", code=1)
    assert "`t` failed (exit): the script ended with exit code 4" in done.stderr
    assert "| out of paper" in done.stderr
    assert "| 1\n" not in done.stderr
    log = done.stderr.partition("the whole log: ")[2].splitlines()[0]
    assert "1\n2\n3\n" in (project.folder / log).read_text()
    assert done.stdout == ""


@pytest.mark.long_after_first_case
def test_what_a_step_prints_stays_out_of_the_result(project, site):
    steps = "import os\ndef f():\n    print('a'); os.write(1, b'b'); os.system('echo c')\n"
    project.flow(one_task('{ python "steps:f" }'), steps)
    assert project.json("flow.wfsl", "--site", site)["state"] == "done"


def test_a_run_that_awaits_only_a_signal_exits_with_3(project):
    project.flow(one_task('{ wait signal "go" }'))
    assert project.json("flow.wfsl", code=3)["state"] == "waiting"


def test_a_recorded_seed_repeats_a_run(project):
    project.flow(ECHO)
    first = project.json("flow.wfsl", "--workflow", "Other")
    assert (
        project.json("run", "flow.wfsl", "--workflow", "Other", "--seed", first["seed"])["outputs"] == first["outputs"]
    )


def test_cases_make_a_run_for_each_row(project):
    project.flow(one_task("(n = n) -> (x) { compute x = 6 / n }", "(n: real = 3) -> (x)", "end(x = t.x)"))
    project.write("cases.csv", "\ufeffMy cases\nN\n1,5\n\n0\n2\n")
    runs = project.json("flow.wfsl", "--cases", "cases.csv", code=1)["runs"]
    assert [(run["state"], run["outputs"]) for run in runs] == [("done", {"x": 4}), ("failed", {}), ("done", {"x": 3})]


def test_one_bad_row_keeps_every_case_from_running(project):
    project.flow(ECHO)
    project.write("cases.csv", "n,name\n1,Ada\ntwo,Bo\n")
    assert "line 3: the input `n`" in project.wfexec("flow.wfsl", "--cases", "cases.csv", code=2).stderr
    assert project.json("runs", "flow.wfsl") == {"runs": []}


def test_a_dry_run_shows_the_work_and_does_none(project):
    project.flow(one_task("""{ shell 'touch "$here/made"' }"""))
    assert """t  shell 'touch "$here/made"'""" in project.wfexec("flow.wfsl", "--dry-run").stdout
    assert [path.name for path in project.folder.iterdir()] == ["flow.wfsl"]


def test_out_copies_files_and_overwrites_no_input(project):
    task = """(source: file = source) -> (made: file = "a.txt") { for each n in [1, 2]; shell 'echo $n > "$made"' }"""
    project.flow(one_task(task, "(source: file) -> (made: list[file])", "end(made = t.made)"))
    project.write("a.txt", "mine\n")
    project.wfexec("flow.wfsl", "source=a.txt", "--out", ".")
    copies = [project.folder / name for name in ("a.txt", "a-2.txt", "a-3.txt")]
    assert [path.read_text() for path in copies] == ["mine\n", "1\n", "2\n"]
    assert json.loads((project.folder / "outputs.json").read_text()) == {"made": list(map(str, copies[1:]))}


@pytest.mark.long
def test_progress_is_plain_lines_on_a_pipe_and_a_table_on_a_terminal(project):
    project.flow(one_task("{ for each n in range(3); shell 'true' }"))
    plain = project.wfexec("flow.wfsl").stderr
    assert re.search(r" s  t\[2\]: done( \(.+\))?\n", plain)  # The shortest attempts are not given a time.
    assert "\x1b" not in plain
    ours, theirs = pty.openpty()
    engine = subprocess.Popen([*WFEXEC, "flow.wfsl"], stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # noqa: PTH123
        while chunk := terminal.read(4096):
            shown += chunk
    assert engine.wait() == 0
    assert "3 succeeded" in shown.decode()


def test_the_engine_never_imports_qt(project):
    project.flow(one_task(""))
    for arguments in (["flow.wfsl"], ["export", "flow.wfsl", "-o", "a.png"]):
        done = subprocess.run([sys.executable, "-X", "importtime", *WFEXEC[1:], *arguments], capture_output=True)
        assert (done.returncode, b"wfsl" in done.stderr, b"PySide" in done.stderr) == (0, True, False)


@pytest.mark.parametrize(
    ("flag", "advice"), [("--resume", "`wfexec resume FILE`"), ("--name", "`name=VALUE`"), ("--reus", "`--reuse`")]
)
def test_an_unknown_flag_is_given_its_likely_meaning(project, flag, advice):
    assert advice in project.wfexec(project.flow(ECHO), flag, code=2).stderr


@pytest.mark.long
def test_reuse_says_which_inputs_it_does_not_take_over(project):
    project.wfexec(flow := project.flow(ECHO), "n=1", "name=Bo")
    assert "last run was given" not in project.wfexec(flow, "n=2", "name=Bo", "--reuse").stderr
    assert 'the last run was given name="Bo"' in project.wfexec(flow, "n=2", "--reuse").stderr


@pytest.mark.long
def test_resume_says_when_an_edit_is_not_in_use(project):
    text = one_task("{ shell 'exit 3' }")
    assert "--reuse" in project.wfexec(flow := project.flow(text), code=1).stderr
    project.flow("# a remark\n" + text)
    assert "has been edited" not in project.wfexec("resume", flow, code=1).stderr
    project.flow(text.replace("exit 3", "exit 0"))
    assert "has been edited" in project.wfexec("resume", flow, code=1).stderr


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("script", "is_hinted"), [("sh solve.sh", True), ('sh "$here/solve.sh"', False)])
def test_a_file_that_is_sought_in_the_wrong_folder_is_pointed_out(project, script, is_hinted):
    project.write("solve.sh", "no-such-program")
    fault = project.json(project.flow(one_task(f"{{ shell '{script}' }}")), code=1)["fault"]
    assert ('write "$here/solve.sh"' in fault["message"]) == is_hinted


def test_a_built_in_task_is_fetched_and_used_without_the_window(project):
    names = [row["task"] for row in project.json("library")["tasks"]]
    assert {"ReadNumber", "ArchiveFolder"} <= set(names) and all(name[0].isupper() for name in names)
    assert "did you mean `ReadNumber`" in project.wfexec("library", "readnumber", code=2).stderr
    line = project.wfexec("library", "ReadNumber").stdout.rpartition(": ")[2]
    project.write("a.log", "drag = 2.5\nDONE\n")
    use = '= ReadNumber(log = "a.log", label = "drag", success = "DONE")'
    flow = project.flow(line + one_task(use, " -> (drag: real)", "end(drag = t.value)"))
    assert project.json(flow)["outputs"] == {"drag": 2.5}


def test_a_guard_before_its_task_is_put_right(project):
    flow = project.flow("workflow W { task t; start enables one of { t if true; else end }; t enables end }")
    assert "`next_task else`" in project.wfexec("check", flow, code=2).stderr


def test_numbers_with_a_comma_are_not_taken_for_one_item(project):
    assert "write [10,20] for several" in project.wfexec(project.flow(ECHO), "n=1", "xs=10,20", code=2).stderr


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("table", "first"),
    [
        ("price;qty;time\n1.250;12.000;1.500 s\n2,5;1;1 s\n", [1250, 12000, 1500]),
        ("price;qty;time\n1.250;12;1.500 s\n2.5;1;1 s\n", [1.25, 12, 1.5]),
        ("price;qty;time\n1,250;12;1,500 s\n", [1.25, 12, 1.5]),
        ('price,qty,time\n"1,250.5","12,000",1.500 s\n', [1250.5, 12000, 1.5]),
        ("price;qty;time\n1.250;12;1 s\n", None),
    ],
)
def test_a_table_s_numbers_are_read_by_the_marks_that_it_proves(project, table, first):
    flow = "workflow W(price: real, qty: int, time: duration) -> (all) { start enables end(all = [price, qty, time]) }"
    found = project.json(project.flow(flow), "--cases", project.write("t.csv", table), code=0 if first else 2)
    assert found["runs"][0]["outputs"]["all"] == first if first else "could mean 1250" in found["error"]


@pytest.mark.long
def test_results_of_a_run_that_waited_are_copied_out_on_resuming(project):
    flow = project.flow("""workflow W -> (made: file) {
        task ask { human "Go?" }
        task make -> (made: file) { shell 'echo hi > "$made"' }
        start enables ask; ask enables make; make enables end(made = make.made)
    }""")
    assert "add --out" in project.wfexec(flow, "--out", "results", code=3).stderr
    first = wfexec.open_run(flow)
    project.wfexec(flow, code=3)
    wfexec.open_run(flow).answer("ask")
    assert "is stored" in project.wfexec("status", flow).stdout
    assert f"run {first.id} is unfinished too" in project.wfexec("resume", flow, "--out", "results").stderr
    assert (project.folder / "results/made").read_text() == "hi\n"


def test_inputs_that_have_no_names_are_refused(project):
    with pytest.raises(wfexec.Refusal, match="given by name"):
        wfexec.run(project.flow(ECHO), [1])

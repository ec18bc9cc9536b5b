"""A run holds to one version of each file and of its code, and to its outputs as they were made."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wfexec
from support import WFEXEC, eventually, one_task


def output(name="made.txt"):
    (path,) = Path(".wfexec").rglob(name)
    return path


CHAIN = """workflow W -> (n: int) {
    task make -> (f: file = "made.txt") { shell 'seq 3 > "$f"' }
    task between(f = make.f) { BETWEEN }
    task count(f = last(make).f) -> (n: int) { shell 'wc -l < "$f"' }
    start enables make; make enables between; between enables count; count enables end(n = count.n) }"""


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "between", ["shell 'echo 4 >> \"$f\"'", "shell 'gzip \"$f\"'", "shell 'sed -i 1d \"$f\"'", 'python "steps:spoil"']
)
def test_a_task_that_alters_an_earlier_output_fails_and_the_file_is_put_back(project, between):
    status = wfexec.run(project.flow(CHAIN.replace("BETWEEN", between), "def spoil(f):\n    open(f, 'w').close()"))
    assert (status.fault.task, output().read_text()) == ("between", "1\n2\n3\n")
    assert "made.txt, which `make` made, was changed" in status.fault.message


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("between", ['ln "$f" mine; touch "$f" "$f.idx"', 'cp "$f" mine; echo 4 >> mine'])
def test_a_task_may_link_copy_and_index_an_earlier_output(project, between):
    assert wfexec.run(project.flow(CHAIN.replace("BETWEEN", f"shell '{between}'"))).outputs == {"n": 3}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("recovery", "lines"), [("redo", 3), ("keep", 1)])
def test_damage_is_noticed_before_it_is_read(project, recovery, lines):
    wfexec.run(flow := project.flow(CHAIN.replace("BETWEEN", 'human "Go on?"')))
    wfexec.open_run(flow).answer("between")
    output().write_text("1\n")
    assert "made.txt, which `make` made, has been changed" in wfexec.resume(flow).fault.message
    if wfexec.resume(flow, recovery=recovery).state == "waiting":  # the answer may have been for the edited file
        wfexec.open_run(flow).answer("between")
        wfexec.resume(flow)
    assert wfexec.open_run(flow).result().outputs == {"n": lines}


def test_a_damaged_file_inside_a_folder_or_a_record_is_noticed(project):
    project.flow(
        """workflow W {
            task make -> (all: record) { python "steps:make" }
            task ask { human "Go on?" }
            task read(f = last(make).all.folder + "/made.txt") { shell 'cat "$f"' }
            start enables make; make enables ask; ask enables read; read enables end }""",
        "import wfexec\ndef make():\n    (folder := wfexec.this_task().folder)\n"
        "    (folder / 'made.txt').write_text('1')\n    return {'folder': folder}",
    )
    wfexec.run("flow.wfsl")
    output().write_text("2")
    wfexec.open_run("flow.wfsl").answer("ask")
    assert "made.txt, which `make` made, has been changed" in wfexec.resume("flow.wfsl").fault.message


RESULT = """workflow W -> (f: file) {
    task make -> (f: file = "made.txt") { shell 'seq 3 > "$f"' }
    task ask { human "Go on?" }
    start enables make; make enables ask; ask enables end(f = last(make).f) }"""


@pytest.mark.long
def test_a_damaged_result_is_never_handed_out(project):
    wfexec.run(flow := project.flow(RESULT), key="k")
    output().write_text("")
    wfexec.open_run(flow).answer("ask")
    assert "made.txt" in wfexec.resume(flow).fault.message
    assert "--recovery redo" in project.wfexec("resume", "flow.wfsl", code=1).stderr
    result = Path(wfexec.resume(flow, recovery="redo").outputs["f"])
    assert result.read_text() == "1\n2\n3\n"
    result.write_text("")
    assert "has been changed" in project.wfexec("resume", "flow.wfsl", "--out", "out", code=1).stderr
    with pytest.raises(wfexec.Refusal, match="has been changed"):
        wfexec.run(flow, key="k")


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "operation",
    [
        """shell '(sleep 0.7; seq 3 > "$f") > /dev/null 2>&1 & : > "$f"'""",
        """shell 'seq 3 | setsid -f sh -c "sleep 0.7; seq 3" > "$f" 2> /dev/null'""",
        'python "steps:in_a_child"',
        'python "steps:in_a_thread"',
    ],
)
def test_an_output_is_complete_before_the_task_is_done(project, operation):
    steps = """
        import subprocess, threading
        def in_a_child(f):
            with open(f, "w") as file:
                subprocess.Popen("sleep 0.7; seq 3", shell=True, stdout=file)
        def in_a_thread(f):
            open(f, "w").close()
            threading.Timer(0.7, lambda: open(f, "w").write("1\\n2\\n3\\n")).start()
    """
    flow = CHAIN.replace("""shell 'seq 3 > "$f"'""", operation).replace("BETWEEN", "")
    assert wfexec.run(project.flow(flow, steps)).outputs == {"n": 3}


def test_an_output_that_is_left_open_is_a_fault(project):
    steps = "KEPT = []\ndef f(out):\n    KEPT.append(open(out, 'w'))\n    KEPT[0].write('x')"
    assert (
        "left out open"
        in wfexec.run(project.flow(one_task('-> (out: file) { python "steps:f" }'), steps)).fault.message
    )


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_an_output_and_its_folders_are_synced_before_the_journal_says_done(project):
    project.flow(one_task("""-> (f: file = "deep/made.txt") { shell 'seq 3 > "$f"' }"""))
    subprocess.run(["strace", "-fyo", "trace", "-e", "trace=fsync,fdatasync", *WFEXEC, "flow.wfsl"], check=True)
    synced = [line.partition("<")[2].partition(">")[0] for line in Path("trace").read_text().splitlines()]
    made = output().absolute()
    last = max(synced.index(str(path)) for path in (made, *made.parents[:4]))
    assert any("runs.db" in path for path in synced[last:])


def test_outputs_that_share_a_path_do_not_pass_for_each_other(project):
    steps = "def f(x):\n    open('same.txt', 'w').write(str(x))\n    return 'same.txt'"
    copies = one_task(
        '-> (f: file) { for each x in [1, 2]; limit 1; python "steps:f" }', " -> (fs: list)", "end(fs = t.f)"
    )
    assert "same.txt, which `t[0]` made, has been changed" in wfexec.run(project.flow(copies, steps)).fault.message
    loop = """workflow W -> (f: file) { task t(x = runs(t)) -> (f: file) { python "steps:f" }
        start enables t; t enables t if runs(t) < 3; t enables end(f = t.f) }"""
    assert Path(wfexec.run(project.flow(loop)).outputs["f"]).read_text() == "2"


def test_the_rest_of_a_run_uses_the_file_that_a_person_was_shown(project):
    project.write("quote.txt", "300")
    flow = project.flow("""workflow W(quote: file = "quote.txt") -> (paid: list, kept: file) {
        task approve(quote = quote) { human "Approve?" }
        task pay(quote = quote) -> (paid: int) { shell 'cat "$quote"' }
        task book -> (paid: int) { command ["cat", quote] }
        start enables approve; approve enables pay, book
        pay and book enables end(paid = [pay.paid, book.paid], kept = quote) }""")
    wfexec.run(flow)
    (question,) = wfexec.open_run(flow).questions()
    wfexec.open_run(flow).answer(question)
    project.write("quote.txt", "99999")
    assert Path(question.inputs["quote"]).read_text() == "300"
    status = wfexec.resume(flow)
    assert status.outputs == {"paid": [300, 300], "kept": question.inputs["quote"]}
    assert "not with the file quote.txt as it is now" in status.warnings[0]


def test_a_file_that_a_person_sends_is_kept_as_it_was_sent(project):
    flow = project.flow("""workflow W -> (files: list[file]) {
        task sign -> (f: file) { human "Sign it." }
        task post -> (f: file) { wait signal "post" }
        start enables sign, post; sign and post enables end(files = [sign.f, post.f]) }""")
    wfexec.run(flow)
    wfexec.open_run(flow).answer("sign", {"f": project.write("a.txt", "signed")})
    wfexec.open_run(flow).signal("post", {"f": project.write("a.txt", "posted")})
    Path("a.txt").unlink()
    assert [Path(path).read_text() for path in wfexec.resume(flow).outputs["files"]] == ["signed", "posted"]


def test_a_run_whose_result_is_gone_is_not_done(project):
    flow = project.flow(one_task('{ human "Go on?" }', "(f: file) -> (same: file)", "end(same = f)"))
    wfexec.run(flow, {"f": project.write("a.txt", "")})
    Path("a.txt").unlink()
    wfexec.open_run(flow).answer("t")
    assert wfexec.resume(flow).fault.message == "its result a.txt is gone"


# ---- Resuming

COPIES = one_task(
    '-> (y: real) { for each x in [3, 1, 0]; limit 1; python "steps:f" }', " -> (ys: list)", "end(ys = t.y)"
)


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("recovery", "ys"), [("redo", [3, 6, 12]), ("keep", [4, 12, 12])])
def test_resuming_with_changed_code_is_refused_with_both_ways_on(project, recovery, ys):
    first = wfexec.run(project.flow(COPIES, "def f(x):\n    return 12 / x"))
    project.write("steps.py", "def f(x):\n    return 12 / (x + 1)")
    said = project.wfexec("resume", "flow.wfsl", code=2).stderr
    assert "`f` in steps.py has changed since `t[0]` used it" in said
    assert wfexec.open_run("flow.wfsl").state() == "failed"
    (command,) = [line.split("`")[1].split()[1:] for line in said.splitlines() if f"--recovery {recovery}" in line]
    status = project.json(*command)
    assert (status["run"], status["outputs"]) == (first.run, {"ys": ys})
    assert ("kept on resuming" in project.wfexec("why", "flow.wfsl").stdout) == (recovery == "keep")


MEAN = """workflow W(data: file = "data.txt") -> (mean: real) {
    task other { shell 'echo ran >> "$here/other.log"' }
    task total(f = data) -> (v: int) { python "steps:total" }
    task gate { shell 'until [ -e "$here/go" ]; do [ -z "${FAIL:-}" ]; touch "$here/waiting"; sleep 0.02; done' }
    task count -> (v: int) { COUNT }
    start enables other; other enables total; total enables gate; gate enables count
    count enables end(mean = last(total).v / count.v) }"""
MEAN_STEPS = """
    import os
    def total(f): return sum(map(int, open(f)))
    def count(): return len(open(os.path.dirname(__file__) + "/data.txt").readlines())
"""


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("count", ["""shell 'wc -l < "$here/data.txt"'""", 'python "steps:count"'])
@pytest.mark.parametrize("is_live", [False, True])
def test_a_file_that_changes_between_two_readers_stops_the_run(project, monkeypatch, count, is_live):
    project.write("data.txt", "10\n10\n9000\n")
    flow = project.flow(MEAN.replace("COUNT", count), MEAN_STEPS)
    if is_live:
        run = wfexec.submit(flow)
        eventually(Path("waiting").exists)
    else:
        monkeypatch.setenv("FAIL", "1")
        run = wfexec.open_run(flow, wfexec.run(flow).run)
    project.write("data.txt", "10\n10\n")
    project.write("go", "")
    assert run.result(30).state == ("interrupted" if is_live else "failed")
    for _ in range(2):
        with pytest.raises(wfexec.Refusal, match=r"data\.txt has changed since `total` used it"):
            wfexec.resume(flow)
    assert wfexec.resume(flow, recovery="redo").outputs == {"mean": 10}
    assert Path("other.log").read_text() == "ran\n"


def test_a_module_that_changes_between_a_function_and_a_script_stops_a_live_run(project):
    project.write("conf.py", "K = 1")
    project.write("show.py", "import conf; print(conf.K)")
    text = MEAN.replace("COUNT", f"""shell '{sys.executable} -B "$here/show.py"'""")
    project.write("data.txt", "")
    run = wfexec.submit(project.flow(text, "import conf\ndef total(f): return conf.K"))
    eventually(Path("waiting").exists)
    project.write("conf.py", "K = 22")
    project.write("go", "")
    assert run.result(30).state == "interrupted"


@pytest.mark.long
def test_workers_that_have_imported_two_versions_never_fill_one_list(project):
    steps = """
        import os, pathlib, time
        def f(x):
            if x == 1:  # this worker is kept busy, so that a new one takes the rest
                pathlib.Path("busy").mkdir()
                time.sleep(2)
            return VERSION
    """
    flow = project.flow(
        """workflow W -> (vs: list) {
            task first(x = 0) -> (v: int) { python "steps:f" }
            task busy(x = 1) { python "steps:f" }
            task pause { wait signal "go" }
            task rest -> (v: int) { for each x in [2, 3, 4]; python "steps:f" }
            start enables first; first enables busy, pause; pause enables rest
            rest and busy enables end(vs = concat([last(first).v], rest.v)) }""",
        steps.replace("VERSION", "1"),
    )
    run = wfexec.submit(flow, jobs=4)
    eventually(Path("busy").exists)
    project.write("steps.py", steps.replace("VERSION", "2"))
    run.signal("go")
    status = run.result(60)
    assert status.state == "interrupted" and "`f` in steps.py has changed" in status.warnings[0]
    assert "rest" not in status.tasks


def test_a_change_that_only_one_side_uses_stops_nothing(project):
    project.write("data.txt", "4\n")
    flow = project.flow(MEAN.replace("COUNT", 'python "steps:two"'), MEAN_STEPS + "    def two(): raise ValueError")
    project.write("go", "")
    assert wfexec.run(flow).state == "failed"
    project.write("data.txt", "5\n")
    project.write("steps.py", "import math\ndef total(f): pass\ndef two(): return math.isqrt(4)")
    assert wfexec.resume(flow).outputs == {"mean": 2}


def test_a_result_that_a_check_withheld_is_not_finished_work(project):
    flow = project.flow(one_task('-> (n: int) { python "steps:f"; check big: n > 1 }'), "def f(): return 1")
    wfexec.run(flow)
    project.write("steps.py", "def f(): return 2")
    assert wfexec.resume(flow).state == "done"


def test_files_that_the_run_writes_itself_are_no_conflict(project):
    project.write("shared/state", "0\n")
    script = 'ls "$d" > /dev/null; echo $x > "$d/$x"; flock "$d/state" sed -i "s/$/+/" "$d/state"; cat "$d/state"'
    flow = project.flow(one_task(f"""(d: folder = "shared") {{ for each x in range(12); shell '{script}' }}"""))
    assert wfexec.run(flow, jobs=3).state == "done"


def test_a_key_compares_files_by_content(project):
    flow = project.flow(one_task("""(f = data) { shell 'cat "$f"' }""", "(data: file)"))
    first = wfexec.run(flow, {"data": project.write("a/k.txt", "1")}, key="k")
    assert wfexec.run(flow, {"data": project.write("b/k.txt", "1")}, key="k").run == first.run
    with pytest.raises(wfexec.Refusal, match=r"k\.txt has changed"):
        wfexec.run(flow, {"data": project.write("a/k.txt", "2")}, key="k")


def test_a_key_compares_a_file_that_a_record_names(project):
    flow = project.flow(one_task("""(f = data.path) { shell 'cd "$here"; cat "$f"' }""", "(data: record)"))
    project.write("k.txt", "1")
    wfexec.run(flow, {"data": {"path": "k.txt"}}, key="k")
    project.write("k.txt", "2")
    with pytest.raises(wfexec.Refusal, match=r"k\.txt has changed"):
        wfexec.run(flow, {"data": {"path": "k.txt"}}, key="k")


# ---- One process, many steps


def test_a_step_leaves_its_process_as_it_found_it(project, site):
    project.write("sub/k", "")
    project.write("tuned.py", "import os\nos.environ['TUNED'] = 'yes'\ndef look(x): return os.environ.get('TUNED')")
    flow = project.flow(
        """workflow W -> (seen: list, tuned: list) {
            task spoil { python "steps:spoil"; env GIVEN = "1" }
            task tuned -> (v: any) { for each x in [1, 2]; python "tuned:look" }
            task look -> (v: list) { python "steps:look" }
            start enables spoil; spoil enables tuned; tuned enables look
            look enables end(seen = look.v, tuned = last(tuned).v) }""",
        """
        import os
        def spoil():
            os.chdir("sub"); os.environ["MODE"] = "test"; del os.environ["PATH"]
        def look():
            return [os.path.basename(os.getcwd()), *(name in os.environ for name in ("MODE", "GIVEN", "TUNED", "PATH"))]
        """,
    )
    outputs = wfexec.run(flow, jobs=1, site=site).outputs
    assert outputs == {"seen": ["a project", False, False, False, True], "tuned": ["yes", "yes"]}

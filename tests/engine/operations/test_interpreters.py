"""Tests Python tasks in an interpreter that has nothing of ours. CI makes that one Python 3.9."""

import os
import signal
import subprocess

import pytest

import wfexec
from support import eventually, is_alive, one_task
from support.clusters import require_slurm
from support.environments import Environment
from wfexec.operations.interpreters import environments_near

STEPS = """
    import os, pathlib, subprocess, sys, time
    HERE = pathlib.Path(__file__).parent

    def prefix():
        print("from the task")
        return os.path.basename(sys.prefix)

    def table(a, b):
        import numpy, pandas
        index = pandas.date_range("2030-01-01", periods=20_000, freq="h", tz="Europe/Berlin", name="at")
        return pandas.DataFrame({"y": numpy.arange(20_000) * a + b, "gap": numpy.nan, "kind": "x"}, index=index)

    def total(frames):
        assert all(str(one.index.tz) == "Europe/Berlin" and one["gap"].isna().all() for one in frames)
        return [int(one["y"].iloc[2]) for one in frames]

    def numbers(n):
        yield from range(1, n + 1)

    async def awaited(n):
        for x in range(1, n + 1):
            yield x

    class Sum:
        def __init__(self):
            self.total = 0

        def __call__(self, x):
            if x == 3 and not (HERE / "died").exists():
                (HERE / "died").touch()
                os._exit(9)
            self.total += x
            return self.total

    def note(word):
        with open(HERE / "notes", "a") as file:
            print(word, file=file)

    def with_hooks(n):
        import wfexec
        wfexec.this_task().on_commit(lambda: note("commit"))
        wfexec.this_task().on_abort(lambda: note("abort"))
        return n

    def sleep():
        import wfexec
        wfexec.this_task().on_abort(lambda: note("abort"))
        (HERE / "pids").write_text(f"{os.getpid()}\\n")
        time.sleep(100)

    def write(out):
        global kept_open
        kept_open = open(out, "w")
        kept_open.write("whole")

    def square(x):
        return x * x * int((HERE / "factor").read_text())

    def in_pool(kind):
        from multiprocessing import get_context, pool as pools
        with pools.ThreadPool(1) if kind == "threads" else get_context(kind).Pool(1) as pool:
            return sum(pool.map(square, [1, 2]))

    def lacking():
        import sqlalchemy
"""
LAB = 'site lab { processes; python "env/bin/python" }\n'


def run(project, task, signature="", ending="end", more="", **options):
    return wfexec.run(project.flow(one_task(task, signature, ending) + more, STEPS), **options)


def test_a_task_wins_over_its_site_and_that_over_the_run(project, environment):
    for name in ("own", "of run"):
        Environment(project.folder / name)
    text = """workflow W -> (names: list) {
        task a -> (name: text) { python "steps:prefix"; on lab; interpreter "own" }
        task b -> (name: text) { python "steps:prefix"; on lab }
        task c -> (name: text) { python "steps:prefix" }
        task d -> (name: text) { shell 'python -c "import os, sys; print(os.path.basename(sys.prefix))"'; on lab }
        start enables a, b, c, d
        a and b and c and d enables end(names = [a.name, b.name, c.name, d.name])
    }
    """
    project.flow(text + LAB, STEPS)
    assert project.json("flow.wfsl", "--python", "of run")["outputs"] == {"names": ["own", "env", "of run", "env"]}
    run = wfexec.open_run("flow.wfsl")
    assert run.log_tail(run.task("a").activations[0].attempts[0]) == "from the task"
    assert subprocess.run([environment.python, "-c", "import wfexec"], capture_output=True).returncode == 1


SWEEP = """
    workflow W -> (ys: list, first: any) {
        task make(a = point.a, b = point.b) -> (frame: any) {
            for each point in [{a: a, b: b} for a in [1, 10] for b in [0, 5]]
            python "points:table"
        }
        task sum(frames = make.frame) -> (ys: list) { python "steps:total" }
        start enables make; make enables sum; sum enables end(ys = sum.ys, first = make.frame[0])
    }
"""


def sweep(project, more="", **options):
    project.write("points.py", "import steps\ndef table(a, b, point):\n    return steps.table(a, b)")
    return wfexec.run(project.flow(SWEEP + more, STEPS), **options)


def test_a_sweep_passes_frames_between_steps(project, environment):
    assert sweep(project, python="env").outputs["ys"] == [2, 7, 20, 25]
    again = project.json("flow.wfsl", "--python", "env", "--reuse")
    assert again["reuse"] == {"taken": {"make": 4, "sum": 1}, "again": []}
    assert again["outputs"]["first"][2] == {"at": "2030-01-01T02:00:00+01:00", "y": 2, "gap": None, "kind": "x"}


@pytest.mark.long
def test_the_sweep_runs_on_slurm(project, environment):
    require_slurm()
    status = sweep(project, 'site cluster { slurm; poll 0.3 s; python "env" }', site="cluster")
    assert (status.fault, status.outputs["ys"]) == (None, [2, 7, 20, 25])


def test_missing_text_stays_missing_between_two_versions_of_pandas(project, environment):
    steps = """
        import pandas
        def make(): return pandas.DataFrame({"name": ["a", None]})
        def count(frame): return frame["name"].isna().tolist()
    """
    text = """workflow W -> (gaps: list) {
        task make -> (frame: any) { python "steps:make" }
        task count(frame = make.frame) -> (gaps: list) { python "steps:count"; interpreter "env" }
        start enables make; make enables count; count enables end(gaps = count.gaps)
    }"""
    assert wfexec.run(project.flow(text, steps)).outputs == {"gaps": [False, True]}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("source", "saving"), [("numbers", "checkpoint every 1"), ("awaited", "")])
def test_a_stream_feeds_an_object_that_outlives_its_process(project, environment, site, source, saving):
    text = f"""workflow W -> (total: int) {{
        task read(n = 5) -> (x: int) {{ python "steps:{source}" }}
        task add(x: int) -> (total: int) {{ python "steps:Sum"; stateful; {saving} }}
        start enables read; [read, emitted] enables add(x = read.x)
        read and 5 times add enables end(total = last(add).total)
    }}
    planner for W.add {{ on lost {{ retry }} }}"""
    status = wfexec.run(project.flow(text, STEPS), python="env", site=site)
    assert (status.fault, status.outputs, status.warnings) == (None, {"total": 15}, [])
    assert [repair.faults for repair in status.repairs] == [("lost",)]


@pytest.mark.parametrize(("n", "word"), [(1, "commit"), (5, "abort")])
def test_hooks_run_in_the_functions_own_process(project, environment, n, word):
    run(project, f'(n = {n}) -> (x: int) {{ python "steps:with_hooks"; check few: x < 2 }}', python="env")
    assert (project.folder / "notes").read_text().split() == [word]


def test_a_cancelled_function_ends_and_aborts(project, environment, site):
    run = wfexec.submit(project.flow(one_task('{ python "steps:sleep" }'), STEPS), python="env", site=site)
    (pid,) = project.pids(1)
    run.cancel()
    eventually(lambda: not is_alive(pid), patience=8)
    assert (project.folder / "notes").read_text() == "abort\n"


def test_a_function_does_not_outlive_a_killed_engine(project, environment, site):
    project.flow(one_task('{ python "steps:sleep" }'), STEPS)
    engine = project.start("flow.wfsl", "--python", "env", "--site", site)
    (pid,) = project.pids(1)
    os.kill(engine.pid, signal.SIGKILL)
    engine.communicate()
    eventually(lambda: not is_alive(pid), patience=8)


def test_a_file_that_is_left_open_is_whole(project, environment):
    status = run(project, '-> (out: file) { python "steps:write" }', "-> (out: file)", "end(out = t.out)", python="env")
    with open(status.outputs["out"]) as file:  # noqa: PTH123
        assert file.read() == "whole"


@pytest.mark.parametrize("operation", ['python "steps:lacking"', "shell 'python -c \"import sqlalchemy\"'"])
def test_a_missing_module_names_the_interpreter_and_how_to_choose_another(project, environment, operation):
    message = run(project, f"{{ {operation} }}", python="env").fault.message
    assert f"the interpreter was {environment.python}" in message
    assert "--python PATH" in message


def test_an_interpreter_that_cannot_serve_is_named(project):
    project.flow(one_task('{ python "steps:prefix" }'), STEPS)
    assert "there is no nowhere" in project.wfexec("flow.wfsl", "--python", "nowhere", code=2).stderr
    assert "is no Python environment" in project.wfexec("flow.wfsl", "--python", ".", code=2).stderr
    project.write("old", "#!/bin/sh\necho 'it is Python 3.8.0'; exit 1").chmod(0o755)
    fault = project.json("flow.wfsl", "--python", "./old", code=1)["fault"]
    assert (fault["kind"], "cannot be used: it is Python 3.8.0" in fault["message"]) == ("rejected", True)


OBSERVED = """
    import os, pathlib
    HERE = pathlib.Path(__file__).parent

    def other():
        return 1

    def work():
        import upper
        extra = 1000 if (HERE / "optional").exists() else 0
        return int((HERE / "data").read_text()) + upper.value() + int(os.environ.get("RATE", 0)) + extra + 0
"""


def test_reuse_sees_files_variables_code_packages_and_the_interpreter(project, environment, monkeypatch):
    environment.install("lower", "1.0", "VALUE = 10")
    environment.install("upper", "1.0", "import lower\ndef value(): return lower.VALUE", requires="lower")
    project.write("data", "1")
    flow = project.flow(one_task('-> (x: int) { python "steps:work" }', "-> (x: int)", "end(x = t.x)"), OBSERVED)

    def again(python="env"):
        status = wfexec.run(flow, python=python, reuse=True)
        return status.outputs["x"], [repeat.reason for repeat in status.reuse.again]

    assert again() == (11, ["there is no earlier run"])
    project.write("steps.py", OBSERVED.replace("return 1", "return 2"))
    assert again() == (11, [])
    project.write("data", "2")
    assert again() == (12, ["the file data has changed"])
    project.write("optional", "")
    assert again() == (1012, ["the file optional has appeared"])
    monkeypatch.setenv("RATE", "100")
    assert again() == (1112, ["the environment variable RATE has changed"])
    project.write("steps.py", OBSERVED.replace("+ 0", "+ 1"))
    assert again() == (1113, ["its code in steps.py has changed"])
    environment.install("lower", "2.0", "VALUE = 20 ")
    assert again() == (1123, ["the package lower has changed from 1.0 to 2.0"])
    second = Environment(project.folder / "second")
    second.install("upper", "1.0", "def value(): return 0")
    assert again("second") == (1103, ["its interpreter has changed from env to second"])


@pytest.mark.parametrize("kind", ["fork", "spawn", "threads"])
def test_reuse_sees_what_a_pool_reads(project, environment, kind):
    for factor in (1, 2):
        project.write("factor", str(factor))
        task = f'(kind = "{kind}") -> (x: int) {{ python "steps:in_pool" }}'
        status = run(project, task, "-> (x: int)", "end(x = t.x)", python="env", reuse=True)
        assert status.outputs == {"x": 5 * factor}


def test_a_package_that_the_engines_own_python_loads_indirectly_counts_too(project, environment, monkeypatch):
    monkeypatch.syspath_prepend(environment.packages)
    environment.install("upper", "1.0", "import lower\ndef value(): return lower.VALUE", requires="lower")
    flow = one_task('-> (x: int) { python "steps:work" }', "-> (x: int)", "end(x = t.x)")
    project.flow(flow, "def work():\n    import upper\n    return upper.value()")
    for version in (1, 22):
        environment.install("lower", f"{version}.0", f"VALUE = {version}")
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": version}


def test_a_version_that_is_only_asked_for_counts_too(project, environment):
    flow = one_task('-> (x: text) { python "steps:ask" }', "-> (x: text)", "end(x = t.x)")
    project.flow(flow, "from importlib.metadata import version\ndef ask(): return version('lower')")
    for version, taken in (("1.0", {}), (None, {"t": 1}), ("2.0", {})):
        if version:
            environment.install("lower", latest := version, "")
        status = wfexec.run("flow.wfsl", python="env", reuse=True)
        assert (status.outputs, status.reuse.taken) == ({"x": latest}, taken)


def test_the_source_of_an_installed_module_that_a_step_starts_is_not_searched_for_files(project, environment):
    environment.install("worker", "1.0", "import ctypes; MANUAL = 'https://example.org/manual'")
    steps = """
        import os, subprocess, sys
        def start():
            search_path = os.pathsep.join(folder for folder in sys.path if folder.endswith("-packages"))
            subprocess.run([sys.executable, "-m", "worker"], env=os.environ | {"PYTHONPATH": search_path})
    """
    wfexec.run(flow := project.flow(one_task('{ python "steps:start" }'), steps), python="env")
    assert wfexec.run(flow, python="env", reuse=True).reuse.taken == {"t": 1}


def test_provenance_gives_the_interpreter_and_the_versions(project, environment):
    environment.install("upper", "3.1", "def value(): return 1")
    project.write("data", "1")
    project.flow(one_task('-> (x: int) { python "steps:work" }', "-> (x: int)", "end(x = t.x)"), OBSERVED)
    project.wfexec("flow.wfsl", "--python", "env")
    project.wfexec("flow.wfsl", "--python", "env", "--reuse")
    version = subprocess.check_output([environment.python, "--version"], text=True).strip()
    assert f"{version} of env, with upper 3.1" in project.wfexec("why", "flow.wfsl").stdout


def test_the_environments_near_a_file_are_found(project, environment, monkeypatch):
    monkeypatch.setenv("HOME", str(project.folder / "home"))
    conda = project.folder / "home" / "miniforge" / "envs" / "rna"
    project.write(conda / "conda-meta" / "history", "")
    project.write(conda / "bin" / "python", "").chmod(0o755)
    project.write("home/.conda/environments.txt", f"{conda}\n/gone\n")
    project.write("broken/pyvenv.cfg", "")
    Environment(project.folder / "flows" / ".venv")
    assert environments_near(project.folder / "flows") == [".venv", "../env", str(conda)]

"""Runs on a real Slurm. Where its controller must misbehave, a script of the same name shadows a command."""

import os
import shutil
import signal

import pytest

import wfexec
from support import eventually, one_task
from support.clusters import jobs_in, require_slurm, slurm
from wfexec.sites.slurm import commands

PAUSE = 'echo $$ >> "$here/pids"; until [ -e "$here/open" ]; do sleep 0.05; done'
MARKED = f"{{ shell '{PAUSE}' }}"


@pytest.fixture(autouse=True)
def cluster():
    require_slurm()


@pytest.fixture
def tamper(project, monkeypatch):
    """Wraps a command in a script, in which `real` is the command and `$calls` counts its calls so far."""
    (folder := project.folder.parent / "bin").mkdir()

    def wrap(command, script):
        book = folder / f"{command}.calls"
        head = f'#!/bin/bash\nreal() {{ {shutil.which(command)} "$@"; }}\necho >> {book}; calls=$(wc -l < {book})\n'
        (folder / command).write_text(head + script)
        (folder / command).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        return lambda: book.read_text().count("\n") if book.exists() else 0

    return wrap


def flow(project, task, options="", more=""):
    return project.flow(one_task(task) + f"site cluster {{ slurm; poll 0.3 s; {options} }}\n{more}")


def run(project, task, options="", more=""):
    return wfexec.run(flow(project, task, options, more), site="cluster")


def start(project, task, options="", more=""):
    flow(project, task, options, more)
    return project.start("flow.wfsl", "--site", "cluster", "--json")


def outcome(engine):
    engine.communicate(timeout=90)
    return wfexec.open_run("flow.wfsl").status()


def test_the_job_asks_for_what_its_site_and_its_task_say(project, monkeypatch):
    monkeypatch.setenv("SBATCH_PARTITION", "closed")
    options = """partition "brief"; account "physics"; cores 2; memory 600 MB; timeout 4 min
        flags "--comment='a b'"; setup "export ONE=1", "export TWO=$((ONE + 1))" """
    show = """shell 'echo TWO=$TWO $(scontrol show job $SLURM_JOB_ID)'"""
    text = f"""workflow W -> (a: text, b: text) {{
        task a -> (job: text) {{ {show} }}
        task b -> (job: text) {{ {show}; cores 3; memory 100 MB; timeout 90 s }}
        start enables a, b; a and b enables end(a = a.job, b = b.job) }}
    site cluster {{ slurm; {options} }}"""
    outputs = wfexec.run(project.flow(text), site="cluster").outputs
    both = ["TWO=2", "Partition=brief", "Account=physics", "Requeue=0", "Comment=a b"]
    assert [
        w for w in [*both, "CPUs/Task=2", "MinMemoryNode=573M", "TimeLimit=00:04:00"] if w not in outputs["a"]
    ] == []
    assert [
        w for w in [*both, "CPUs/Task=3", "MinMemoryNode=224M", "TimeLimit=00:03:00"] if w not in outputs["b"]
    ] == []


def test_a_dry_run_shows_the_scripts_and_submits_nothing(project):
    flow(project, "(n = 2) { shell 'true'; memory 1 GB; cores n }", 'partition "debug"; setup "module load gcc"')
    printed = project.wfexec("flow.wfsl", "--site", "cluster", "--dry-run").stdout
    assert all(line in printed for line in ["#SBATCH --partition=debug", "--mem=1082M", "module load gcc", "`cores`"])
    assert list(project.json("flow.wfsl", "--site", "cluster", "--dry-run")["scripts"]) == ["t"]
    assert jobs_in(project.folder) == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ('partition "nowhere"', "Invalid partition"),
        ("memory 900 GB", "Memory specification can not be satisfied"),
        ('partition "brief"; timeout 1 h', "for the reason Partition"),  # Config at first, and then TimeLimit
        ('partition "lean"; memory 500 MB', "for the reason"),  # PartitionConfig at first, and then MaxMemPerLimit
        ('partition "private"', "use this partition"),
        ('setup "module load nothing"', "module: command not found"),
        ('python "/no/python"', "/no/python"),
    ],
)
def test_a_job_that_cannot_start_is_rejected_with_the_cause(project, options, words):
    fault = run(project, "{ shell 'true' }", options).fault
    assert fault.kind == "rejected" and words in fault.message
    eventually(lambda: all(state != "PENDING" for _, state, _ in jobs_in(project.folder)))


def test_slurms_memory_kill_is_out_of_memory_and_can_be_repaired(project):
    task = """{ command ["python3", "-c", "import time; x = b'x' * 300_000_000; time.sleep(4)"] }"""
    status = run(project, task, "memory 150 MB", "planner for t { on out_of_memory { set memory = 500 MB; retry } }")
    assert (status.state, status.repairs[0].faults) == ("done", ("out_of_memory",))


def test_slurms_time_limit_is_a_timeout(project):
    engine = start(
        project, '{ shell \'trap "exit 0" TERM; echo $$ >> "$here/pids"; sleep 300 & wait\' }', "timeout 1 h"
    )
    project.pids(1)
    slurm("scontrol", "update", f"job={jobs_in(project.folder)[0][0]}", "EndTime=now+1")
    fault = outcome(engine).fault
    assert fault.kind == "timeout" and "time limit" in fault.message


def test_a_task_that_ends_well_between_slurms_notice_and_its_signal_has_not_succeeded(project):
    task = """{ shell 'echo $$ >> "$here/pids"; until [ -e "$here/go" ]; do sleep 0.1; done' }"""
    engine = start(project, task, "latency 1 s")
    project.pids(1)
    (log,) = project.folder.rglob("slurm.log")
    log.write_text("slurmstepd: error: *** JOB 7 ON node CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***\n")
    project.write("go", "")
    assert outcome(engine).fault.kind == "timeout"


def test_a_failed_node_is_a_lost_attempt_and_slurm_does_not_requeue_it(project):
    engine = start(project, MARKED, 'partition "frail"')
    project.pids(1)
    slurm("scontrol", "update", "node=frail", "state=down", "reason=test")
    fault = outcome(engine).fault
    assert fault.kind == "lost" and "with its node" in fault.message
    assert [state for _, state, _ in jobs_in(project.folder)] in (["NODE_FAIL"], ["COMPLETING"])


def test_a_job_that_someone_cancels_is_lost_whatever_the_users_own_defaults(project, monkeypatch):
    with monkeypatch.context() as defaults:
        for name, value in {"SBATCH_WAIT": "1", "SBATCH_ARRAY_INX": "1-3", "LOGNAME": "nobody"}.items():
            defaults.setenv(name, value)
        engine = start(project, MARKED)
    project.pids(1)
    ((job, _, _),) = jobs_in(project.folder)
    slurm("scancel", job)
    assert "cancelled from outside" in outcome(engine).fault.message


def test_no_more_jobs_are_queued_than_its_slots_and_an_interrupt_withdraws_them(project, tamper):
    asked = tamper("squeue", 'real "$@"')
    engine = start(project, "(i) { shell 'true'; for each i in range(40) }", 'partition "closed"; slots 12')
    eventually(lambda: len(jobs_in(project.folder)) == 12)
    before = asked()
    eventually(lambda: asked() > before + 6)
    assert len(jobs_in(project.folder)) == 12
    engine.send_signal(signal.SIGINT)
    assert engine.wait(60) == 130
    assert {state for _, state, _ in jobs_in(project.folder)} == {"CANCELLED"}


def test_a_long_queue_is_withdrawn_whole_though_each_job_takes_its_time(tamper, tmp_path):
    tamper("scancel", f'shift; sleep $(($# / 1000)); printf "%s\\n" "$@" >> {tmp_path}/cancelled')
    commands.cancel(ids := {str(number) for number in range(10_000)}, timeout=5)
    assert set((tmp_path / "cancelled").read_text().split()) == ids


@pytest.mark.parametrize(
    "silence",
    ["echo 'slurm_load_jobs error: Socket timed out on send/recv operation' >&2; exit 1", "exit 1", "sleep 20"],
)
def test_a_silent_squeue_fails_nothing(project, tamper, silence):
    asked = tamper("squeue", silence)
    engine = start(project, MARKED, "patience 0.1 s")
    project.pids(1)
    eventually(lambda: asked() >= (1 if "sleep" in silence else 4))
    project.write("open", "")
    assert (outcome(engine).state, len(project.pids(1))) == ("done", 1)


@pytest.mark.parametrize("first", ['real "$@" >/dev/null', "true"], ids=["it got through", "it did not"])
def test_a_submission_with_no_answer_runs_once(project, tamper, first):
    failure = "echo 'sbatch: error: Socket timed out on send/recv operation' >&2; exit 1"
    tamper("sbatch", f'if [ $calls = 1 ]; then {first}; {failure}; fi; real "$@"')
    project.write("open", "")
    assert (run(project, MARKED).state, len(project.pids(1)), len(jobs_in(project.folder))) == ("done", 1, 1)


def test_a_controller_that_never_answers_is_unreachable(project, tamper):
    for command in ("sbatch", "squeue"):
        tamper(command, "echo 'error: Unable to contact slurm controller (connect failure)' >&2; exit 1")
    fault = run(project, MARKED).fault
    assert fault.kind == "unreachable" and "Unable to contact" in fault.message


def test_a_limit_on_queued_jobs_only_delays_them(project, tamper):
    tamper(
        "sbatch", 'if [ $calls = 2 ]; then echo "sbatch: error: QOSMaxSubmitJobPerUserLimit" >&2; exit 1; fi; real "$@"'
    )
    assert run(project, "(i) { shell 'true'; for each i in range(3) }").state == "done"


@pytest.mark.parametrize("moment", ["before it is submitted", "while it is pending", "and it ends meanwhile"])
def test_after_a_crash_in_the_middle_of_submitting_it_runs_once(project, tamper, moment):
    submit = {"before it is submitted": "true", "while it is pending": 'real --hold "$@"'}.get(moment, 'real "$@"')
    tamper("sbatch", f'if [ $calls = 1 ]; then {submit}; kill -9 $PPID; else real "$@"; fi')
    project.write("open", "")
    assert start(project, MARKED).wait(60) == -signal.SIGKILL
    if moment == "and it ends meanwhile":
        eventually(lambda: jobs_in(project.folder)[0][1] == "COMPLETED")
    resumed = project.start("resume", "flow.wfsl")
    if moment == "while it is pending":
        eventually(lambda: any(event.kind == "adopt" for event in wfexec.open_run("flow.wfsl").events()))
        slurm("scontrol", "release", jobs_in(project.folder)[0][0])
    assert (outcome(resumed).state, len(project.pids(1)), len(jobs_in(project.folder))) == ("done", 1, 1)


def test_a_stream_whose_engine_is_killed_goes_on_with_the_next(project):
    text = """workflow W -> (seen: list[int]) {
        task read -> (x: int) { python "steps:numbers"; buffer 1; on cluster }
        task use(x = read.x) -> (y: int) { shell 'PAUSE; echo $x' }
        start enables read; [read, emitted] enables use; 4 times use enables end(seen = use.y)
    }
    site cluster { slurm; poll 0.3 s }"""
    project.flow(text.replace("PAUSE", PAUSE), "def numbers(): yield from range(4)")
    engine = project.start("flow.wfsl")
    project.pids(1)
    engine.kill()
    engine.wait()
    project.write("open", "")
    assert project.json("resume", "flow.wfsl")["outputs"] == {"seen": [0, 1, 2, 3]}


def test_jobs_that_ended_without_an_engine_are_judged_by_when_they_ended(project):
    text = """workflow W -> (r: text) {
        task slow { shell 'PAUSE-slow'; on cluster }
        task fast { shell 'PAUSE-fast'; on cluster }
        start enables slow, fast; slow enables stop(r = "slow"); fast enables stop(r = "fast")
    }
    site cluster { slurm; poll 0.3 s }"""
    for name in ("slow", "fast"):
        text = text.replace(f"PAUSE-{name}", PAUSE.replace("open", name))
    project.flow(text)
    engine = project.start("flow.wfsl")
    project.pids(2)
    engine.kill()
    engine.wait()
    for name in ("fast", "slow"):
        project.write(name, "")
        eventually(lambda: list(project.folder.glob(f".wfexec/runs/*/*-{name}/.slurm-*/report")))  # noqa: B023
    assert project.json("resume", "flow.wfsl")["outputs"] == {"r": "fast"}


@pytest.mark.parametrize("comes", [True, False])
def test_an_output_that_appears_late_is_waited_for(project, comes):
    """The engine is held while the job ends, and then finds only half of the file."""
    task = f"-> (f: file) {{ shell '{PAUSE}; echo 12345 > \"$f\"' }}"
    engine = start(project, task, f"latency {60 if comes else 0.5} s")
    project.pids(1)
    engine.send_signal(signal.SIGSTOP)
    project.write("open", "")
    eventually(lambda: jobs_in(project.folder)[0][1] == "COMPLETED")
    (output,) = project.folder.glob(".wfexec/**/1-t/f")
    output.write_text("12")
    engine.send_signal(signal.SIGCONT)
    if comes:
        eventually(lambda: not any(project.folder.glob(".wfexec/**/.post-*/1*")))
        assert wfexec.open_run("flow.wfsl").status().state == "running"
        output.write_text("12345\n")
    status = outcome(engine)
    assert status.state == "done" if comes else status.fault.kind == "output" and "not all here" in status.fault.message


def test_the_connection_test_tells_a_good_site_from_a_bad_one(project):
    flow(project, "{ shell 'true' }", more='site wrong { slurm; partition "nowhere" }')
    found = {probe["site"]: probe for probe in project.json("sites", "flow.wfsl", code=1)["sites"]}
    assert found["cluster"]["is_up"] and found["cluster"]["capacity"] >= 8
    assert found["wrong"]["is_up"] is False and "Invalid partition" in found["wrong"]["detail"]
    assert jobs_in(project.folder) == []


def test_a_job_that_may_use_another_partition_waits_for_it(project, tamper):
    blocker = slurm("sbatch", "--parsable", "-c8", "-t5", "--mem=100", "--output=/dev/null", "--wrap=sleep 300").strip()
    try:
        eventually(lambda: "RUNNING" in slurm("squeue", "-h", "-j", blocker, "-o", "%T"))
        asked = tamper("squeue", 'real "$@"')
        engine = start(project, "{ shell 'true' }", 'partition "debug,lean"; memory 500 MB')
        eventually(lambda: "MaxMemPerLimit" in slurm("squeue", "-h", "-o", "%r"))
        before = asked()
        eventually(lambda: asked() > before + 10)
    finally:
        slurm("scancel", blocker)
    assert outcome(engine).state == "done"


@pytest.mark.parametrize("limit", ["AssocGrpSubmitJobsLimit", "QOSGrpSubmitJobsLimit", "MaxSubmitJobsPerAccount"])
def test_a_quota_that_colleagues_have_filled_only_delays_a_job(project, tamper, limit):
    tamper("sbatch", f'if [ $calls -lt 7 ]; then echo "sbatch: error: {limit}" >&2; exit 1; fi; real "$@"')
    assert run(project, "{ shell 'true' }").state == "done"


def test_a_users_limit_is_waited_out_only_while_the_user_has_jobs(project, tamper):
    other = slurm("sbatch", "--parsable", "--partition=closed", "--output=/dev/null", "--wrap=true").strip()
    submitted = tamper("sbatch", 'echo "sbatch: error: AssocMaxSubmitJobLimit" >&2; exit 1')
    engine = start(project, "{ shell 'true' }")
    eventually(lambda: submitted() > 6)
    slurm("scancel", other)
    fault = outcome(engine).fault
    assert fault.kind == "rejected" and "AssocMaxSubmitJobLimit" in fault.message


def test_the_engines_own_slurm_variables_stay_out_of_its_jobs(project, monkeypatch):
    own = {"SLURM_MEM_PER_CPU": "7777", "SLURM_NTASKS": "7777", "SLURM_ARRAY_TASK_ID": "7777", "SRUN_DEBUG": "7777"}
    own |= {"SBATCH_PARTITION": "nowhere", "SBATCH_EXPORT": "NONE", "SBATCH_GRES": "gpu:7777", "OURS": "kept"}
    for name, value in own.items():
        monkeypatch.setenv(name, value)
    text = """workflow W -> (seen: text) {
        task t -> (seen: text) { shell 'echo $(env | grep -E "^(SBATCH|OURS)|=7777$") $(srun echo once)' }
        start enables t; t enables end(seen = t.seen) }
    site cluster { slurm; memory 300 MB }"""
    assert wfexec.run(project.flow(text), site="cluster").outputs == {"seen": "OURS=kept once"}


def test_setup_gives_a_python_step_its_modules(project, monkeypatch):
    for name in ("engines", "nodes"):
        (folder := project.folder.parent / name).mkdir()
        (folder / "origin.py").write_text(f"def tell():\n    return {name!r}\n")
    (folder / "only_there.py").write_text("from origin import tell\n")
    monkeypatch.syspath_prepend(project.folder.parent / "engines")
    text = f"""workflow W -> (a: text, b: text) {{
        task a -> (said: text) {{ python "only_there:tell"; on prepared }}
        task b -> (said: text) {{ python "origin:tell"; on plain }}
        start enables a, b; a and b enables end(a = a.said, b = b.said) }}
    site prepared {{ slurm; setup "export PYTHONPATH={folder}:$PYTHONPATH" }}
    site plain {{ slurm }}"""
    assert wfexec.run(project.flow(text)).outputs == {"a": "nodes", "b": "engines"}


@pytest.mark.parametrize("name", ["100%", "a%jb %20c%%", "back\\slash%j"])
def test_a_folders_name_is_no_pattern(project, name):
    (folder := project.folder / name).mkdir()
    (folder / "flow.wfsl").write_text(one_task("{ shell 'true' }") + 'site cluster { slurm; setup "echo hello" }')
    assert wfexec.run(folder / "flow.wfsl", site="cluster").state == "done"
    assert [log.read_text() for log in folder.rglob("slurm.log")] == ["hello\n"]

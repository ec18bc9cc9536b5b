"""Tests `--reuse --dry-run` and `--force`, and that a job is not started beside the same job of another run."""

import json
from random import Random

import pytest

import wfexec
from support import eventually, first_few, one_task

PIPELINE = """
    workflow W(samples: list[text] = ["A", "B"]) -> (n: int) {
        task map -> (out: file = s + ".out") { for each s in samples; shell 'cat "$here/$s.txt" > "$out"' }
        task sort -> (sorted: file) { for each f in map.out; shell 'sort "$f" > "$sorted"' }
        task note { shell 'cp "$here/source" "$here/side"' }
        task count(all: list[file] = sort.sorted) -> (n: int) { shell 'cat "${all[@]}" "$here/side" | wc -l' }
        task tell(n = count.n) { shell 'echo $n' }
        start enables map, note; map enables sort; sort and note enables count; count enables tell
        tell enables end(n = count.n)
    }
"""


@pytest.fixture
def pipeline(project):
    for name in ("A.txt", "B.txt", "C.txt", "source"):
        project.write(name, "1\n")
    return project.flow(PIPELINE)


def predicted(project, *arguments):
    reuse = project.json("flow.wfsl", "--reuse", "--dry-run", *arguments)["reuse"]
    return reuse["taken"], {repeat["task"]: repeat["reason"] for repeat in reuse["again"]}, reuse["maybe"]


def test_a_dry_run_says_what_would_run_and_why_and_stores_nothing(project, pipeline):
    assert predicted(project)[1] == dict.fromkeys(("map", "note"), "there is no earlier run")
    assert not (project.folder / ".wfexec").exists()
    wfexec.run(pipeline)
    assert predicted(project) == ({"map": 2, "note": 1, "sort": 2, "count": 1, "tell": 1}, {}, [])
    project.write("B.txt", "2\n")
    changed = {"map": "the file B.txt has changed"}
    assert predicted(project) == ({"map": 1, "note": 1, "sort": 1}, changed, ["sort", "count", "tell"])
    project.write("B.txt", "1\n")
    project.write("source", "2\n")
    assert predicted(project) == ({"map": 2, "sort": 2}, {"note": "the file source has changed"}, ["count", "tell"])
    assert len(wfexec.runs(pipeline)) == 1


def test_a_forced_copy_runs_again_and_what_follows_only_if_its_result_differs(project, pipeline):
    wfexec.run(pipeline)
    assert predicted(project, "--force", "map[B]")[1] == {"map": "it is forced to"}
    assert [repeat.copies for repeat in wfexec.run(pipeline, force=["map[B]"]).reuse.again] == [("map[B]",)]
    for flags in ([], ["--dry-run"]):
        assert "nothing is forced by `map[b]`" in project.json("flow.wfsl", "--force", "map[b]", *flags)["warnings"][0]
    assert "did you mean `map`" in project.wfexec("flow.wfsl", "--force", "mapp", code=2).stderr


def test_a_run_up_to_a_task_is_a_success_whose_results_are_reused(project, pipeline):
    assert project.json("flow.wfsl", "--until", "sort")["tasks"] == {"map": {"done": 2}, "sort": {"done": 2}}
    assert wfexec.run(pipeline, reuse=True).reuse.taken == {"map": 2, "sort": 2}


@pytest.mark.parametrize("seed", first_few(1, range(6)))
def test_a_prediction_agrees_with_the_run_after_random_edits(project, pipeline, seed):
    random = Random(seed)
    text = PIPELINE.replace("""> "$out"' }""", """> "$out"'; temporary out }""") if seed % 2 == 0 else PIPELINE
    for _ in range(5):
        project.write(random.choice(["A.txt", "B.txt", "source", "unused"]), "1\n" * random.randrange(1, 3))
        project.flow(text.replace("'sort ", random.choice(["'sort ", "'sort ", "'sort -r "])))
        samples = random.sample("ABC", random.randrange(1, 4))
        taken, again, maybe = predicted(project, f"samples={json.dumps(samples)}")
        status = wfexec.run(pipeline, {"samples": samples}, reuse=True)
        assert set(again) <= {repeat.task for repeat in status.reuse.again} <= {*again, *maybe}
        assert all(status.reuse.taken[task] >= count for task, count in taken.items())
        files = [*(f"{sample}.txt" for sample in samples), "source"]
        assert status.outputs == {"n": sum((project.folder / name).read_text().count("\n") for name in files)}


SLOW = """-> (n: int) {
    shell 'cd "$here/.."; echo $$ >> started; until [ -e open ]; do sleep 0.02; done; echo 7'
}"""


def waiting_run(project):
    return eventually(lambda: [run for run in wfexec.runs("flow.wfsl") for e in run.events() if e.kind == "waits"])[0]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("first", [(), ("--reuse",)])
def test_a_job_that_another_run_has_in_flight_is_waited_for(project, first):
    flow = one_task('-> (n: int) { python "steps:slow" }', "-> (n: int)", "end(n = t.n)")
    steps = """
        import time
        def slow():
            with open(f"{__file__}.started", "a") as file:
                file.write("x")
            time.sleep(3)
            return 7
    """
    project.flow(flow, steps)
    engines = [project.start("flow.wfsl", "--json", *first)]
    if not first:
        eventually((project.folder / "steps.py.started").exists)
    engines.append(project.start("flow.wfsl", "--json", "--reuse"))
    assert [json.loads(engine.communicate()[0])["outputs"] for engine in engines] == [{"n": 7}] * 2
    assert (project.folder / "steps.py.started").read_text() == "x"


def test_a_job_is_run_after_all_if_the_other_run_stops(project):
    project.flow(one_task(SLOW, "-> (n: int)", "end(n = t.n)"))
    first = wfexec.submit("flow.wfsl")
    eventually((project.folder.parent / "started").exists)
    second = wfexec.submit("flow.wfsl", reuse=True)
    assert waiting_run(project).id == second.id
    first.cancel()
    (project.folder.parent / "open").touch()
    assert second.result(60).outputs == {"n": 7}
    assert len((project.folder.parent / "started").read_text().split()) == 2


def test_the_time_and_the_peak_memory_of_an_attempt_are_shown(project):
    grow = "import time; data = bytearray([1]) * 200_000_000; time.sleep(0.1)"
    project.flow(one_task(f'{{ for each n in [1, 2]; command ["python3", "-c", "{grow}"] }}'))
    assert "with a peak of 2" in project.wfexec("flow.wfsl", "-j", "1").stderr
    for activation in wfexec.open_run("flow.wfsl").task("t").activations:
        assert activation.attempts[0].seconds > 0.1
        assert 200e6 < activation.attempts[0].peak_memory < 260e6

"""`--out` keeps the paths of outputs, fills during the run, shares big files, and lets `why` explain its files."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

import wfexec
import wfsl
from support import eventually
from wfexec.writing.foreseen_results import certain_results
from wfexec.writing.staging import BIG_FILE

SAMPLES = """workflow W(samples: list[text], size: int = 1, mark: text = "") -> (bams: list[file], vcf: file) {
    task sort(size = size, mark = mark) -> (bam: file = s + "/sorted.bam", good: bool) {
        for each s in samples
        shell '''
            mkdir -p "$s"; head -c $size /dev/zero > "$bam"; echo "$s$mark" >> "$bam"
            echo index > "$bam.bai"; echo rest > "$bam.tmp"
            if [ "$s" = slow ]; then until [ -e "$here/go" ]; do sleep 0.05; done; fi
            if [ "$s" = bad ]; then echo false; else echo true; fi
        '''
        check is_good: good
    }
    task call(bams: list[file] = sort.bam) -> (vcf: file = "all.vcf") { shell 'tail -qc 2 "${bams[@]}" > "$vcf"' }
    start enables sort; sort enables call; call enables end(bams = sort.bam, vcf = call.vcf)
}"""
COMPLETE = {"all.vcf", "outputs.json", "wfexec-run.json"}
INCOMPLETE = {"INCOMPLETE.txt", "wfexec-run.json"}


def tree(folder="out"):
    paths = (path.relative_to(folder) for path in Path(folder).rglob("*") if not path.is_dir())
    return {path.as_posix() for path in paths if not path.parts[0].startswith(".wfexec-delivery")}


def names_in(folder):
    return {path.name for path in Path(folder).iterdir()}


def bams(*samples):
    return {f"{sample}/sorted.bam{ending}" for sample in samples for ending in ("", ".bai")}


def arguments(*samples, **inputs):
    words = (f"{name}={value}" for name, value in inputs.items())
    return ["flow.wfsl", f"samples={json.dumps(samples)}", *words, "--out", "out", "--jobs", "2"]


def versions():
    statuses = {name: Path("out", name).stat() for name in tree() - {"wfexec-run.json"}}
    return {name: (status.st_ino, status.st_ctime_ns) for name, status in statuses.items()}


@pytest.fixture
def samples(project):
    project.flow(SAMPLES)
    return project


def test_results_keep_their_paths_and_their_indexes_and_a_users_file_between_them_stays(samples):
    result = samples.json(*arguments("A", "B", "C"))
    assert tree() == {*bams("A", "B", "C"), *COMPLETE}
    assert result["delivered"]["bams"][1] == str(samples.folder / "out/B/sorted.bam")
    samples.write("out/B/notes.txt", "mine")
    samples.wfexec(*arguments("A"))
    assert names_in("out") == {"A", "B", *COMPLETE} and tree() == {*bams("A"), "B/notes.txt", *COMPLETE}


def test_results_that_want_one_path_are_numbered_with_their_indexes(project):
    project.flow("""workflow W -> (all: list[file], box: folder, inner: file, apart: file, second: file) {
        task t -> (bam: file = "x/a.bam") {
            for each n in [1, 2, 3]; shell 'mkdir -p x; echo $n | tee "$bam" > x/a.bai'
        }
        task u -> (box: folder = "y", inner: file = "y/in") { shell 'mkdir -p y; echo u > "$inner"' }
        task v -> (apart: file = "y/in", second: file = "x/a-2.bam") {
            shell 'mkdir -p x y; echo v | tee y/in > "$second"'
        }
        start enables t, u, v
        t and u and v enables end(all = t.bam, box = u.box, inner = u.inner, apart = v.apart, second = v.second)
    }""")
    project.wfexec("flow.wfsl", "--out", "out")
    contents = {name: Path("out", name).read_text().strip() for name in tree() - COMPLETE}
    numbered = {
        f"x/a{suffix}.{ending}": n for suffix, n in (("", "1"), ("-3", "2"), ("-4", "3")) for ending in ("bam", "bai")
    }
    assert contents == {**numbered, "x/a-2.bam": "v", "y/in": "u", "y-2/in": "v"}


def test_a_link_in_place_of_a_results_folder_is_not_followed(samples):
    samples.write("archive/keep", "")
    Path("out").mkdir()
    Path("out/A").symlink_to("../archive")
    assert "`out/A` is not on record" in samples.wfexec(*arguments("A"), code=1).stderr
    assert names_in("archive") == {"keep"}


def test_the_tree_fills_during_the_run_and_a_kill_leaves_one_runs_results_marked_incomplete(samples):
    samples.wfexec(*arguments("A", "B"))
    command = samples.start(*arguments("A", "slow", mark="new"))
    try:
        eventually(lambda: tree() == {*bams("A"), *INCOMPLETE})
        assert Path("out/A/sorted.bam").read_text() == "\0Anew\n"
    finally:
        os.kill(command.pid, signal.SIGKILL)
        samples.write("go", "")
        command.communicate()
    assert wfexec.open_run("flow.wfsl").id in Path("out/INCOMPLETE.txt").read_text()
    samples.wfexec("resume", "flow.wfsl", "--recovery", "keep", "--out", "out")  # the file `go` has appeared
    assert tree() == {*bams("A", "slow"), *COMPLETE} and not Path("out/.wfexec-delivery").exists()


def test_a_failed_run_leaves_what_has_passed_its_checks_and_nothing_of_the_last_run(samples):
    samples.wfexec(*arguments("A", "B"))
    told = samples.wfexec(*arguments("A", "bad", mark="new"), code=1).stderr
    assert tree() == {*bams("A"), *INCOMPLETE} and "only 1 result so far" in told
    assert "has failed" in Path("out/INCOMPLETE.txt").read_text()
    assert "sort[A].bam" in samples.wfexec("why", "out/A/sorted.bam").stdout


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("start enables a; a enables b; b enables end(r = [a.f, {x: b.f}])", ["a", "b"]),
        ("start enables a; a enables b; b enables end(r = b.f)", ["b"]),
        ("start enables a; a enables b; b enables end(r = a.f if chance(0.5) else b.f)", []),
        ("start enables a; a enables b; b enables one of { b if chance(0.5); end(r = [a.f, b.f]) else }", ["a"]),
        ("start enables a; a enables b; b enables one of { end(r = a.f) if chance(0.5); end(r = b.f) else }", []),
        ("start enables a; a or start enables b; b enables end(r = b.f)", []),
    ],
)
def test_only_what_is_sure_to_be_a_result_is_delivered_early(project, rules, expected):
    tasks = "".join(f"task {name} -> (f: file = '{name}') {{ shell 'touch $f' }}\n" for name in "ab")
    program = wfsl.load(project.flow(f"workflow W -> (r: any) {{\n{tasks}{rules}\n}}"))
    assert [result.task for result in certain_results(program, program.main)] == expected


def test_copies_inside_a_compound_task_get_the_numbers_early_that_they_have_in_the_end(project):
    project.flow("""workflow W(ok: bool) -> (all: list[record]) {
        task each = One(n = n) { for each n in [1, 2, 3] }
        task last { check fine: ok }
        start enables each; each enables last; last enables end(all = each.r)
    }
    workflow One(n: int) -> (r: record) {
        task t(n = n) -> (f: file) { shell 'sleep 0.$((4 - n)); echo $n > "$f"' }
        start enables t; t enables end(r = {f: t.f})
    }""")
    for ok, code in (("false", 1), ("true", 0)):
        project.wfexec("flow.wfsl", f"ok={ok}", "--out", "out", "--jobs", "3", code=code)
        assert [Path("out", name).read_text() for name in ("f", "f-2", "f-3")] == ["1\n", "2\n", "3\n"]


def test_a_folder_that_the_workflow_reads_stays_as_it_is_until_the_run_has_ended(samples):
    samples.wfexec(*arguments("A"))
    samples.flow("""workflow V -> (first: file, listing: file) {
        task a -> (first: file) { shell 'touch "$first"' }
        task b(old: folder = "out") -> (listing: file) { shell 'sleep 0.6; ls "$old" > "$listing"' }
        start enables a; a enables b; b enables end(first = a.first, listing = b.listing)
    }""")
    before = names_in("out")
    assert "only when it has ended" in samples.wfexec("flow.wfsl", "--out", "out").stderr
    assert set(Path("out/listing").read_text().split()) == before


def test_a_rerun_touches_no_file_that_is_unchanged(samples):
    samples.wfexec(*arguments("A", "B", size=BIG_FILE))
    before = versions()
    samples.wfexec(*arguments("A", "B", size=BIG_FILE), "--reuse")
    assert versions() == before
    samples.wfexec(*arguments("C", "A", "B", size=BIG_FILE), "--reuse")
    assert all(versions()[name][0] == before[name][0] for name in ("A/sorted.bam", "B/sorted.bam"))


def test_a_big_result_takes_no_second_space_and_outlives_cleaning(samples):
    result = samples.json(*arguments("A", size=BIG_FILE))
    delivered = Path("out/A/sorted.bam")
    is_linked = delivered.samefile(result["outputs"]["bams"][0])
    assert is_linked or subprocess.run(["cp", "--reflink=always", delivered, "clone"]).returncode == 0
    samples.wfexec("resume", "flow.wfsl", "--out", "second")
    assert not delivered.samefile("second/A/sorted.bam")
    assert samples.json("clean", "flow.wfsl", result["run"])["bytes"] < BIG_FILE or not is_linked
    assert delivered.read_bytes() == bytes(BIG_FILE) + b"A\n"
    assert "cleaned away" in samples.wfexec("why", delivered, code=2).stderr


def test_an_edit_of_a_big_delivered_file_never_passes_as_the_result(samples):
    first = samples.json(*arguments("A", size=BIG_FILE))
    delivered = Path("out/A/sorted.bam")
    status = delivered.stat()
    with delivered.open("r+b") as file:
        file.write(b"edit")
    os.utime(delivered, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "was changed" in samples.wfexec(*arguments("A", size=BIG_FILE), "--reuse", code=2).stderr
    assert "has been changed" in samples.wfexec("why", delivered, code=2).stderr
    if delivered.samefile(first["outputs"]["bams"][0]):
        assert "has been changed" in samples.wfexec("resume", "flow.wfsl", code=2).stderr
        assert "has been changed" in samples.wfexec("resume", "flow.wfsl", "--out", "second", code=1).stderr
    delivered.rename("mine.bam")
    samples.wfexec(*arguments("A", size=BIG_FILE), "--reuse")
    assert (delivered.read_bytes()[:4], Path("mine.bam").read_bytes()[:4]) == (bytes(4), b"edit")


def test_a_big_input_that_a_task_has_linked_to_is_never_shared_with_a_result(project):
    Path("input.bin").write_bytes(bytes(BIG_FILE))
    project.flow("""workflow W(given: file = "input.bin") -> (all: list[file]) {
        task t(given: file = given) -> (soft: file) { shell 'ln -s "$given" "$soft"' }
        task u(given: file = given) -> (hard: file) { shell 'ln "$given" "$hard"' }
        start enables t; t enables u; u enables end(all = [t.soft, u.hard, given])
    }""")
    project.wfexec("flow.wfsl", "--out", "out")
    assert not any(Path("out", name).samefile("input.bin") for name in ("soft", "hard", "input.bin"))


def test_why_explains_a_delivered_file_by_its_own_run_even_after_a_move(samples):
    first = samples.json(*arguments("A", "B"), "--store", "kept")
    samples.wfexec("flow.wfsl", "samples=C", "--store", "kept")
    for words in (["flow.wfsl", "out/all.vcf"], ["out/all.vcf"]):
        answer = samples.json("why", *words)
        assert (answer["run"], answer["origins"][0]["name"]) == (first["run"], "call.vcf")
    Path("moved").mkdir()
    for name in ("flow.wfsl", "kept", "out"):
        shutil.move(name, "moved")
    index = samples.wfexec("why", "moved/out/B/sorted.bam.bai")
    assert index.stdout.startswith("sort[B].bam") and "found beside" in index.stderr
    assert "no --out folder lists it" in samples.wfexec("why", samples.write("moved/out/x", ""), code=2).stderr


def test_a_receipt_of_an_earlier_release_is_explained_and_replaced(samples):
    run = samples.json(*arguments("A"))["run"]
    shutil.rmtree("out/A")
    delivered = json.loads(Path("out/wfexec-run.json").read_text())["delivered"]
    old = {"format": "wfexec delivery 1", "run": run, "workflow": "W", "state": "done", "cases": 0, "kept": {}}
    old["delivered"] = {name: delivered[name] for name in ("all.vcf", "outputs.json")}
    samples.write("out/wfexec-run.json", json.dumps(old))
    assert samples.wfexec("why", "flow.wfsl", "out/all.vcf").stdout.startswith("call.vcf")
    assert "wfexec why FILE" in samples.wfexec("why", "out/all.vcf", code=2).stderr
    samples.wfexec(*arguments("B"))
    assert tree() == {*bams("B"), *COMPLETE}


def test_an_index_that_a_later_task_puts_beside_a_result_arrives_only_with_a_run_that_is_done(project):
    project.flow("""workflow W(code: int) -> (bam: file) {
        task sort -> (bam: file = "a.bam") { shell 'touch "$bam"' }
        task index(bam: file = sort.bam, code = code) { shell 'sleep 0.1; echo half > "$bam.bai"; exit $code' }
        start enables sort; sort enables index; index enables end(bam = sort.bam)
    }""")
    project.wfexec("flow.wfsl", "code=1", "--out", "out", code=1)
    assert tree() == {"a.bam", *INCOMPLETE}
    project.wfexec("flow.wfsl", "code=0", "--out", "out")
    assert tree() == {"a.bam", "a.bam.bai", "outputs.json", "wfexec-run.json"}

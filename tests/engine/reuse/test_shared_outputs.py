"""Tests runs that put different files beside one reused output, at the same time or by turns."""

import json
from pathlib import Path

import pytest

import wfexec
from support import eventually

MAKE = """task make -> (data: file = "a/data") { shell 'seq 4 > "$data"; echo own > "$data.note"' }"""
WRITE = """echo $k > "$data.bai"; echo $k > "$data.note"; """
READ = """task read(data: file = make.data) -> (got: text) { shell 'cat "$data.bai" "$data.note" | xargs' }"""


def pipeline(between, index=WRITE):
    return f"""workflow W(k: int) -> (got: text, data: file) {{ {MAKE}; {READ}; {between}
        task index(data: file = make.data, k = k) {{ shell '{index}' }}
        start enables make; make enables index; index enables between; between enables read
        read enables end(got = read.got, data = make.data) }}"""


def test_two_runs_at_once_each_read_their_own_index(project):
    meet = 'touch "$here/at$k"; until [ $k = 0 ] || [ -e "$here/at1" -a -e "$here/at2" ]; do sleep 0.02; done'
    project.flow(pipeline(f"task between(k = k) {{ shell '{meet}' }}"))
    wfexec.run("flow.wfsl", {"k": 0})
    first = project.start("flow.wfsl", "k=1", "--reuse", "--json", "--quiet")
    eventually((project.folder / "at1").exists)
    second = project.json("flow.wfsl", "k=2", "--reuse")
    assert json.loads(first.communicate()[0])["outputs"]["got"] == "1 1"
    assert (second["outputs"]["got"], second["reuse"]["taken"]) == ("2 2", {"make": 1})


def test_a_waiting_run_keeps_its_index_and_its_file_is_not_copied(project):
    project.flow(pipeline('task between { human "Go on?" }'))
    runs = [project.json("flow.wfsl", f"k={k}", "--reuse", code=3)["run"] for k in (1, 2)]
    outputs = []
    for run in runs:
        opened = wfexec.open_run("flow.wfsl", run)
        opened.answer(opened.questions()[0])
        outputs.append(wfexec.resume("flow.wfsl", run).outputs)
    assert [one["got"] for one in outputs] == ["1 1", "2 2"]
    assert Path(outputs[0]["data"]).samefile(outputs[1]["data"])


def test_all_is_reused_beside_a_waiting_run_and_outlasts_its_cleaning(project):
    project.flow(f"""workflow W(asks: bool) -> (index: file, pieces: text) {{ {MAKE}
        task index(data: file = make.data) -> (bai: file) {{ python "steps:index" }}
        task cut(data: file = make.data) {{ shell 'split -l 2 "$data" "$data.part"' }}
        task size(data: file = make.data) {{ shell 'sleep 0.3; cmp "$data" "$data"' }}
        task gather(data: file = make.data) -> (all: text) {{ shell 'cat "$data".part* | xargs' }}
        task ask {{ human "Go on?" }}
        start enables make; make enables size; make enables index; index enables cut; cut enables gather
        gather and size enables one of {{ ask if asks; end(index = index.bai, pieces = gather.all) else }}
        ask enables end(index = index.bai, pieces = gather.all) }}""")
    project.write("steps.py", "def index(data):\n    open(f'{data}.bai', 'w').close()\n    return f'{data}.bai'\n")
    waiting = project.json("flow.wfsl", "asks=true", "-j", "1", code=3)["run"]
    project.json("flow.wfsl", "asks=true", "--force", "size", code=3)
    assert wfexec.run("flow.wfsl", {"asks": False}, reuse=True).reuse.again == []
    for run in wfexec.runs("flow.wfsl")[:2]:
        project.wfexec("cancel", "flow.wfsl", run.id)
    project.wfexec("clean", "flow.wfsl", "--keep-latest", "1")
    status = wfexec.run("flow.wfsl", {"asks": False}, force=["gather"])
    assert (status.outputs["pieces"], len(status.reuse.again)) == ("1 2 3 4", 1)
    assert waiting not in status.outputs["index"]


@pytest.mark.parametrize("index", [WRITE, """cd "$(dirname "$data")"; echo $k | tee data.bai > data.note"""])
def test_a_failed_run_is_not_resumed_on_the_index_of_a_later_one(project, index):
    project.flow(pipeline("""task between { shell 'test -e "$here/mended"' }""", index))
    failed = wfexec.run("flow.wfsl", {"k": 1}).run
    project.write("mended", "")
    assert wfexec.run("flow.wfsl", {"k": 2}, reuse=True).outputs["got"] == "2 2"
    with pytest.raises(wfexec.Refusal, match="has since changed the files beside the output of `make`"):
        wfexec.resume("flow.wfsl", failed)
    assert wfexec.resume("flow.wfsl", failed, recovery="redo").outputs["got"] == "1 1"


def test_an_older_run_is_not_delivered_with_the_index_of_a_later_one(project):
    project.flow(pipeline("task between { shell 'true' }"))
    older = project.json("flow.wfsl", "k=1", "--out", "first")["run"]
    project.json("flow.wfsl", "k=2", "--reuse", "--out", "second")
    project.wfexec("resume", "flow.wfsl", older, "--out", "again")
    found = {path.parts[-3]: path.read_text() for path in project.folder.glob("*/a/data.bai")}
    assert found == {"first": "1\n", "second": "2\n"}


def test_runs_are_compared_by_the_indexes_that_they_made(project):
    project.flow(pipeline("task between { shell 'true' }"))
    options = [{"inputs": {"k": 1}}, {"inputs": {"k": 1}, "force": ["index"]}, {"inputs": {"k": 2}, "reuse": True}]
    first, same, other = (wfexec.run("flow.wfsl", **one).run for one in options)
    assert "data.bai" not in project.wfexec("diff", "flow.wfsl", first, same).stdout
    assert "changed result a/data.bai" in " ".join(
        project.wfexec("diff", "flow.wfsl", same, other, code=1).stdout.split()
    )

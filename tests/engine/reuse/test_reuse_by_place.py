"""Equal files in different folders are different files, for results, answers and side effects."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import wfexec

LABEL = """workflow W(f: file) -> (label: text) {
    task t(f: file = f) -> (label: text) { shell 'basename "$(dirname "$f")"' }
    start enables t; t enables end(label = t.label) }"""
PAY = """import pathlib, sqlite3
def pay(f):
    with sqlite3.connect(pathlib.Path(__file__).parent / "d.db") as database:
        database.execute("create table if not exists paid (supplier)")
        database.execute("insert into paid values (?)", (pathlib.Path(f).parent.name,))"""
PAYMENT = """workflow W(f: file) { task pay(f: file = f) { python "steps:pay" }
    start enables pay; pay enables end }"""


@pytest.fixture
def sheets(project):
    return [{"f": project.write(f"{name}/sheet.csv", "160\n")} for name in ("acme", "globex")]


def paid():
    with closing(sqlite3.connect("d.db")) as database:
        return [supplier for (supplier,) in database.execute("select * from paid")]


def test_each_folder_gets_its_own_result(project, sheets):
    flow = project.flow(LABEL)
    runs = [wfexec.run(flow, inputs, reuse=True) for inputs in sheets * 2]
    assert [run.outputs["label"] for run in runs] == ["acme", "globex"] * 2
    assert runs[1].reuse.again[0].reason == "the file in its input `f` lies in another folder"
    assert not runs[2].reuse.again and not runs[3].reuse.again


def test_a_project_that_has_moved_still_reuses(project):
    project.write("old/acme/sheet.csv", "160\n")
    wfexec.run(project.write("old/flow.wfsl", LABEL), {"f": project.folder / "old/acme/sheet.csv"})
    new = Path("old").rename("new").absolute()
    assert not wfexec.run(new / "flow.wfsl", {"f": new / "acme/sheet.csv"}, reuse=True).reuse.again


def test_the_folders_in_the_name_of_an_output_count(project):
    flow = project.flow("""workflow W(s: text) -> (label: text) {
        task make -> (f: file = s + "/hits.tsv") { shell 'echo > "$f"' }
        task t(f: file = make.f) -> (label: text) { shell 'basename "$(dirname "$f")"' }
        start enables make; make enables t; t enables end(label = t.label) }""")
    assert [wfexec.run(flow, {"s": s}, reuse=True).outputs["label"] for s in "AB"] == ["A", "B"]


def test_an_answer_is_for_one_folder(project, sheets):
    flow = project.flow("""workflow W(f: file) { task ask(f: file = f) { human "Pay?" }
        start enables ask; ask enables end }""")
    wfexec.run(flow, sheets[0])
    wfexec.open_run(flow).answer("ask")
    wfexec.resume(flow)
    assert [wfexec.run(flow, inputs, reuse=True).state for inputs in sheets] == ["done", "waiting"]


def test_a_side_effect_is_made_once_for_each_folder_and_says_so(project, sheets):
    flow = project.flow(PAYMENT, PAY)
    runs = [wfexec.run(flow, inputs, reuse=True) for inputs in sheets * 2]
    assert [run.state for run in runs] == ["done"] * 4
    assert paid() == ["acme", "globex"]
    assert "for an equal file in another folder" in runs[1].reuse.again[0].reason


@pytest.mark.parametrize("how", ["move", "move and replace", "link"])
def test_a_side_effect_is_not_repeated_for_a_file_that_has_moved(project, sheets, how):
    wfexec.run(flow := project.flow(PAYMENT, PAY), sheets[0])
    if how == "link":
        Path("done").mkdir()
        Path("done/sheet.csv").hardlink_to("acme/sheet.csv")
    else:
        shutil.move("acme", "done")
    if how == "move and replace":
        project.write("acme/sheet.csv", "170\n")
    assert "moved" in wfexec.run(flow, {"f": project.folder / "done/sheet.csv"}, reuse=True).fault.message
    assert paid() == ["acme"]

"""Tests that a temporary output goes once it has been read, and is made again only if it is needed."""

from pathlib import Path

import pytest

import wfexec
from support import eventually, problems_of

CHAIN = """
    workflow W(word: text = "x") -> (text: text) {
        task a -> (raw: file) { shell 'echo a >> "$here/../ran"; echo 1 > "$raw"'; temporary raw }
        task b(raw: file = a.raw) -> (two: folder) { shell 'mkdir "$two"; cp "$raw" "$two/copy"'; temporary two }
        task c(two: folder = b.two, word = word) -> (text: text) { shell 'echo $(cat "$two/copy") $word' }
        task look -> (left: text) { shell 'echo "[$(cd ..; ls -d */raw */two 2>/dev/null)]"' }
        start enables a; a enables b; b enables c; c enables look; look enables end(text = c.text + look.left)
    }
"""


def files_left(project, name):
    return len(list((project.folder / ".wfexec").rglob(name)))


def again(inputs=None, **options):
    status = wfexec.run("flow.wfsl", inputs, reuse=True, **options)
    return status.outputs, [repeat.task for repeat in status.reuse.again if repeat.task != "look"]


def test_a_chain_is_removed_as_it_goes_and_made_again_only_at_need(project):
    assert wfexec.run(project.flow(CHAIN)).outputs == {"text": "1 x[]"}
    assert again() == ({"text": "1 x[]"}, [])
    assert again({"word": "y"}) == ({"text": "1 y[]"}, ["a", "b", "c"])
    assert again({"word": "y"}) == ({"text": "1 y[]"}, [])
    assert files_left(project, "raw") + files_left(project, "two") == 0
    project.flow(CHAIN.replace("; temporary two", ""))
    assert again({"word": "y"})[1] == ["a", "b"]
    assert files_left(project, "two") == 1


def test_a_file_stays_for_a_reader_that_has_failed(project):
    project.flow(CHAIN.replace("'mkdir", """'[ -e "$here/mended" ]; mkdir"""))
    assert (wfexec.run("flow.wfsl").state, files_left(project, "raw")) == ("failed", 1)
    project.write("mended", "")
    assert (wfexec.resume("flow.wfsl").outputs, files_left(project, "raw")) == ({"text": "1 x[]"}, 0)


MAKE = """task a -> (raw: file) { shell 'echo 1 > "$raw"'; temporary raw }"""
READ = """task read(file: file) -> (n: int) { shell 'cat "$file"' }; task ask { human "?" }"""


@pytest.mark.parametrize(
    "body",
    [
        "a enables ask; ask enables read(file = a.raw)",
        "a enables ask; a and ask enables read(file = a.raw)",
        'var kept = ""; task b { set kept = a.raw }; a enables b; b enables ask; ask enables read(file = kept)',
        "task b -> (r: record) { compute r = {f: a.raw} }; a enables b; b enables ask; ask enables read(file = b.r.f)",
        "task b { for each f in [a.raw] }; a enables b; b enables ask; ask enables read(file = b.items[0])",
        'task b -> (t: text) { compute t = "-f " + a.raw }; a enables b; b enables ask\n'
        'ask enables read(file = replace(b.t, "-f ", ""))',
        """task b(raw: file = a.raw) -> (link: file) { shell 'ln -s "$raw" "$link"' }\n"""
        "a enables b; b enables ask; ask enables read(file = b.link)",
        "a enables ask; ask enables read(file = last(a).raw) after 1 ms",
    ],
    ids=["later", "join", "variable", "record", "items", "text", "link", "last"],
)
def test_a_file_stays_while_its_path_can_still_reach_a_task(project, body):
    project.flow(f"workflow W -> (n: int) {{\n{MAKE}\n{READ}\n{body}\nstart enables a; read enables end(n = read.n) }}")
    assert wfexec.run("flow.wfsl").state == "waiting"
    wfexec.open_run("flow.wfsl").answer("ask")
    assert wfexec.resume("flow.wfsl").outputs == {"n": 1}


def test_a_file_leaves_its_subworkflow_and_a_result_is_never_removed(project):
    text = f"""
        workflow W -> (kept: file, n: int) {{
            task first = Make; task second = Make
            {READ}
            start enables first, second; first enables read(file = first.raw)
            read and second enables end(kept = second.raw, n = read.n)
        }}
        workflow Make -> (raw: file) {{ {MAKE}; start enables a; a enables end(raw = a.raw) }}
    """
    outputs = wfexec.run(project.flow(text.replace('; task ask { human "?" }', ""))).outputs
    assert (Path(outputs["kept"]).read_text(), outputs["n"], files_left(project, "raw")) == ("1\n", 1, 1)


def test_only_a_file_that_the_task_has_made_as_a_temporary_one_is_removed(project):
    text = """workflow W {
        task a -> (raw: file) { shell 'echo 1 > "$raw"' }
        task b(given: list[file] = [a.raw, "mine"]) -> (same: list[file]) { python "steps:same"; temporary same }
        start enables a; a enables b; b enables end
    }"""
    mine = project.write("mine", "data")
    assert wfexec.run(project.flow(text, "def same(given): return given")).state == "done"
    project.flow(text.replace("""> "$raw"' }""", """> "$raw"'; temporary raw }"""))
    assert again() == ({}, [])
    assert (mine.exists(), files_left(project, "raw")) == (True, 1)


def test_the_checker_wants_an_output_that_is_a_file():
    problems = problems_of("task a -> (n: int, f: file) { shell ''; temporary n, g }")
    assert [problem.code for problem in problems if problem.severity == "error"] == ["bad-property", "unknown-output"]


@pytest.mark.parametrize("copies", ["{ for each f in map.sam; READ }", "{ for each i in range(len(names)); READ }"])
def test_a_new_item_does_not_make_the_files_of_the_others_again(project, copies):
    given = "(f: file = map.sam[i])" if "range" in copies else ""
    project.flow(f"""workflow W(names: list[text]) -> (n: list[int]) {{
        task map -> (sam: file = s + ".sam") {{ for each s in names; shell 'echo x > "$sam"'; temporary sam }}
        task count{given} -> (n: int) {copies.replace("READ", '''shell 'grep -c . "$f"' ''')}
        start enables map; map enables count; count enables end(n = count.n) }}""")
    wfexec.run("flow.wfsl", {"names": ["A", "B"]})
    status = wfexec.run("flow.wfsl", {"names": ["A", "B", "C"]}, reuse=True)
    assert (status.outputs, status.reuse.taken) == ({"n": [1, 1, 1]}, {"map": 2, "count": 2})


def test_a_file_stays_for_a_run_that_waits_for_its_reader(project):
    project.flow(
        """workflow W(waits: bool) -> (n: int) {
        task a -> (raw: file) { shell 'echo 7 > "$raw"'; temporary raw }
        task b(raw: file = a.raw) -> (n: int) { shell 'until [ -e "$here/../go" ]; do sleep 0.02; done; cat "$raw"' }
        task ask { human "?" }; task c(raw: file = a.raw) -> (n: int) { shell 'cat "$raw"' }
        start enables a; a enables b; b enables ask if waits; b enables end(n = b.n) if not waits
        ask enables c; c enables end(n = c.n) }"""
    )
    first = wfexec.submit("flow.wfsl", {"waits": False})
    eventually(lambda: first.task("b").state == "executing")
    second = wfexec.submit("flow.wfsl", {"waits": True}, reuse=True)
    eventually(lambda: any(event.kind == "waits" for event in second.events()))
    (project.folder.parent / "go").touch()
    assert first.result(timeout=30).outputs == {"n": 7}
    eventually(lambda: second.state() == "waiting")
    second.answer("ask")
    assert wfexec.resume("flow.wfsl", second.id).outputs == {"n": 7}


@pytest.mark.parametrize("entry", ["%s", "A,%s", "  - %s", '{"bam": "%s"}'])
def test_a_file_that_only_a_list_names_stays_until_the_run_has_succeeded(project, entry):
    project.flow(f"""workflow W -> (n: int) {{
        {MAKE}
        task gather(raw: file = a.raw) -> (names: file) {{ shell 'printf -- "$(cat "$here/entry")" "$raw" > "$names"' }}
        task merge(names: file = gather.names) -> (n: int) {{
            shell 'test -e "$here/mended"; cat "$(grep -o "/.*raw" "$names")"'
        }}
        start enables a; a enables gather; gather enables merge; merge enables end(n = merge.n)
    }}""")
    project.write("entry", entry)
    assert (wfexec.run("flow.wfsl").state, files_left(project, "raw")) == ("failed", 1)
    project.write("mended", "")
    assert (wfexec.resume("flow.wfsl").outputs, files_left(project, "raw")) == ({"n": 1}, 0)
    project.flow((project.folder / "flow.wfsl").read_text().replace("; cat ", "; sort "))
    assert again()[0] == {"n": 1}

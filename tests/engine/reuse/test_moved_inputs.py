"""Tests results that are tied to where their inputs lay: an index beside a file, and a list of paths."""

import pytest

import wfexec

MAKE = """task make -> (data: file) { shell 'echo 7 > "$data"' }"""


def test_an_index_is_made_again_beside_a_file_that_was_made_again(project):
    project.flow(f"""workflow W -> (data: file) {{ {MAKE}
        task index(data: file = make.data) {{ shell 'cp "$data" "$data.bai"' }}
        start enables make; make enables index; index enables end(data = make.data) }}""")
    for flags in (["--reuse"], ["--force", "make"], ["--reuse"]):
        taken = project.json("flow.wfsl", "--out", "results", *flags)["reuse"]["taken"]
        assert (project.folder / "results" / "data.bai").read_text() == "7\n"
    assert taken == {"make": 1, "index": 1}


@pytest.mark.parametrize(
    ("listing", "reading"),
    [
        ("""(paths: file) { shell 'echo "$data" > "$paths"' }""", 'cat "$(cat "$paths")"'),
        ("""(paths: text) { shell 'echo "-- $data"' }""", 'cat "${paths#-- }"'),
    ],
)
def test_a_list_of_paths_is_made_again_once_they_are_gone(project, listing, reading):
    project.flow(f"""workflow W -> (n: int) {{ {MAKE}
        task list(data: file = make.data) -> {listing}
        task read(paths = list.paths) -> (n: int) {{ shell '{reading}' }}
        start enables make; make enables list; list enables read; read enables end(n = read.n) }}""")
    wfexec.run("flow.wfsl")
    assert wfexec.run("flow.wfsl", force=["make"]).reuse.taken["list"] == 1
    project.wfexec("clean", "flow.wfsl", "--keep-latest", "1")
    status = wfexec.run("flow.wfsl", force=["read"])
    assert (status.fault, status.outputs) == (None, {"n": 7})


LINES = """task make -> (data: file) { shell 'seq 4 > "$data"' }"""
GATHER = """task gather(data: file = make.data) -> (all: text) { shell 'cat "$data".part* | xargs' }"""


@pytest.mark.parametrize(
    ("cutting", "first", "second", "expected"),
    [
        ("""shell 'split -l ${sizes[0]} "$data" "$data.part"'""", [1], [2], "1 2 3 4"),
        ("""for each k in sizes; shell 'echo $k > "$data.part$k"'""", [1, 2], [1], "1"),
    ],
)
def test_pieces_that_an_earlier_run_left_beside_an_output_are_not_gathered(project, cutting, first, second, expected):
    given = "" if "for each" in cutting else ", sizes = sizes"
    project.flow(f"""workflow W(sizes: list[int]) -> (all: text) {{ {LINES}; {GATHER}
        task cut(data: file = make.data{given}) {{ {cutting} }}
        start enables make; make enables cut; cut enables gather; gather enables end(all = gather.all) }}""")
    wfexec.run("flow.wfsl", {"sizes": first})
    assert wfexec.run("flow.wfsl", {"sizes": second}, reuse=True).outputs == {"all": expected}
    assert wfexec.run("flow.wfsl", {"sizes": second}, reuse=True).reuse.again == []


def test_copies_must_not_share_a_scratch_file_beside_an_output(project):
    script = 'head -n $k "$data" > "$data.some"; touch "$here/$k"; until [ -e "$here/1" -a -e "$here/2" ]; do :; done'
    project.flow(f"""workflow W {{ {LINES}
        task cut(data: file = make.data) {{ for each k in [1, 2]; shell '{script}; cat "$data.some"' }}
        start enables make; make enables cut; cut enables end }}""")
    assert "also wrote" in wfexec.run("flow.wfsl", jobs=2).fault.message


def test_a_reader_of_a_folder_is_reused_after_its_first_copy_is_cleaned_away(project):
    project.flow("""workflow W { task make -> (d: folder) { shell 'mkdir "$d"; echo 1 > "$d/a"' }
        task read(d: folder = make.d) { shell 'cat "$d/a"' }
        start enables make; make enables read; read enables end }""")
    wfexec.run("flow.wfsl")
    wfexec.run("flow.wfsl", force=["make"])
    project.wfexec("clean", "flow.wfsl", "--keep-latest", "1")
    assert wfexec.run("flow.wfsl", reuse=True).reuse.again == []


@pytest.mark.parametrize("ending", ["false", "kill -9 $PPID"])
def test_pieces_that_an_unfinished_attempt_has_left_are_not_gathered(project, ending):
    project.flow(f"""workflow W(n: int) -> (all: text) {{ {GATHER}
        task make -> (data: file) {{ shell 'seq 4 > "$data"; echo 0 > "$data.part0"' }}
        task cut(data: file = make.data, n = n) {{ shell 'split -l $n "$data" "$data.part"; [ $n = 2 ] || {ending}' }}
        start enables make; make enables cut; cut enables gather; gather enables end(all = gather.all) }}""")
    assert wfexec.run("flow.wfsl", {"n": 1}).state == "failed"
    assert wfexec.run("flow.wfsl", {"n": 2}, reuse=True).outputs == {"all": "0 1 2 3 4"}


def test_pieces_that_a_function_has_returned_are_not_found_by_its_next_call(project):
    steps = """
        from pathlib import Path
        def cut(data, n):
            for k in range(n): Path(f"{data}.part{k}").write_text(f"{k} ")
            return sorted(Path(data).parent.glob("*.part*"))
    """
    text = f"""workflow W(n: int) -> (count: int) {{ {LINES}
        task cut(data: file = make.data, n = n) -> (parts: list[file]) {{ python "steps:cut" }}
        start enables make; make enables cut; cut enables end(count = len(cut.parts)) }}"""
    wfexec.run(flow := project.flow(text, steps), {"n": 4})
    assert wfexec.run(flow, {"n": 2}, reuse=True).outputs == {"count": 2}


def test_a_dry_run_knows_that_a_new_index_may_affect_its_readers(project):
    text = f"""workflow W {{ {LINES}; {GATHER}; task cut(data: file = make.data) {{ shell 'echo 1 > "$data.part"' }}
        start enables make; make enables cut; cut enables gather; gather enables end }}"""
    wfexec.run(project.flow(text))
    project.flow(text.replace("echo 1", "echo 2"))
    assert project.json("flow.wfsl", "--reuse", "--dry-run")["reuse"]["maybe"] == ["gather"]


def test_a_reused_file_is_traced_to_its_maker_and_not_to_a_reader(project):
    project.flow(f"""workflow W {{ {LINES}; task read {{ for each f in [make.data]; shell 'cat "$f"' }}
        start enables make; make enables read; read enables end }}""")
    wfexec.run("flow.wfsl")
    run = wfexec.open_run("flow.wfsl", wfexec.run("flow.wfsl", reuse=True).run)
    assert run.lineage(run.task("make").activations[0].outputs["data"]).origins[0].name == "make.data"


@pytest.mark.parametrize("temporary", ["temporary chunks", ""])
def test_the_files_that_a_step_has_found_in_a_folder_follow_the_folder(project, temporary):
    text = f"""workflow W -> (firsts: list[int], chunks: list[text]) {{
        task cut -> (chunks: folder) {{ shell 'mkdir -p "$chunks"; seq 4 | split -l 2 - "$chunks/p"'; {temporary} }}
        task find(chunks: folder = cut.chunks) -> (found: list[file]) {{ python "steps:find" }}
        task use -> (n: int, path: text) {{ for each chunk in find.found; python "steps:use" }}
        start enables cut; cut enables find; find enables use; use enables end(firsts = use.n, chunks = use.path) }}"""
    steps = """from pathlib import Path
def find(chunks): return sorted(Path(chunks).glob("p*"))
def use(chunk): return {"n": int(Path(chunk).read_text().split()[0]), "path": Path(chunk).name}
"""
    flow = project.flow(text, steps)
    for options in ({"reuse": True}, {"reuse": True}, {"force": ["cut"]}, {"force": ["use"]}):
        status = wfexec.run(flow, **options)
        assert status.outputs == {"firsts": [1, 3], "chunks": ["paa", "pab"]}
    assert "find" in status.reuse.taken


OPTIONAL_INDEX = f"""workflow W(indexes: bool) -> (data: file, got: text) {{ {MAKE}
    task index(data: file = make.data) {{ shell 'echo indexed > "$data.bai"' }}
    task read(data: file = make.data) -> (got: text) {{ shell 'READER' }}
    start enables make; make enables one of {{ index if indexes; read else }}; index enables read
    read enables end(data = make.data, got = read.got) }}"""


@pytest.mark.parametrize(
    "reader",
    [
        'if [ -e "$data.bai" ]; then echo indexed; else echo plain; fi',
        'cat "$data.bai" || echo plain',
        'ls "$(dirname "$data")" | grep -q bai && echo indexed || echo plain',
    ],
)
def test_the_index_of_a_step_that_is_passed_over_is_not_read(project, reader):
    flow = project.flow(OPTIONAL_INDEX.replace("READER", reader))
    statuses = [wfexec.run(flow, {"indexes": indexes}, reuse=True) for indexes in (True, True, False, True)]
    assert [status.outputs["got"] for status in statuses] == ["indexed", "indexed", "plain", "indexed"]
    assert statuses[1].reuse.again == []


def test_the_index_of_a_step_that_is_gone_is_not_delivered(project):
    rules = "start enables make; make enables index; index enables end(data = make.data)"
    index = """task index(data: file = make.data) { shell 'touch "$data.bai"' }"""
    with_index = f"workflow W -> (data: file) {{ {MAKE}; {index}; {rules} }}"
    without = f"workflow W -> (data: file) {{ {MAKE}; start enables make; make enables end(data = make.data) }}"
    counts = []
    for text in (with_index, with_index, without, without, with_index):
        project.flow(text)
        project.wfexec("flow.wfsl", "--reuse", "--out", "out")
        counts.append(len(list(project.folder.glob("out/**/*.bai"))))
    assert counts == [1, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("writer", "pieces"),
    [
        ('echo $name >> "$data.rows"', '"$data.rows"'),
        ('mkdir -p "$data.qc"; echo $name > "$data.qc/$name.txt"', '"$data.qc"/*.txt'),
    ],
)
def test_what_copies_gather_beside_an_output_is_of_the_current_items(project, writer, pieces):
    flow = project.flow(f"""workflow W(names: list[text]) -> (got: text) {{ {MAKE}
        task add(data: file = make.data) {{ for each name in names; limit 1; shell '{writer}' }}
        task merge(data: file = make.data) -> (got: text) {{ shell 'sort {pieces} | xargs' }}
        start enables make; make enables add; add enables merge; merge enables end(got = merge.got) }}""")
    for names in ("AB", "B", "BA", "BA", "CAB"):
        assert wfexec.run(flow, {"names": list(names)}, reuse=True).outputs["got"] == " ".join(sorted(names))

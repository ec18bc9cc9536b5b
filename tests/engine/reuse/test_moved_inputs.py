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

"""Tests that a result which lists paths is made again once those lead to another project, or to nothing."""

import shutil

import pytest

import wfexec

STEPS = """import pandas, pathlib
HERE = pathlib.Path(__file__).parent
def names(): return [str(path) for path in sorted(HERE.glob("data/*.txt"))]
def frame(files, times): return pandas.DataFrame({"path": [str(file) for file in files] * times, "x": 1.5})
def total(paths, factor=1):
    paths = paths if isinstance(paths, list) else paths.path.unique()
    return factor * sum(int(open(path).read()) for path in paths)
"""


@pytest.mark.parametrize(
    ("sheet", "total"),
    [
        (
            '-> (paths: list[text]) { python "steps:names" }',
            '(paths = sheet.paths) -> (n: int) { python "steps:total" }',
        ),
        (
            """-> (paths: file) { shell 'echo "$here/data/a.txt" > "$paths"' }""",
            """(paths: file = sheet.paths) -> (n: int) { shell 'read -r path < "$paths"; cat "$path"' }""",
        ),
    ],
)
def test_a_copy_of_the_project_reads_its_own_files(project, tmp_path, sheet, total):
    rules = "start enables sheet; sheet enables total; total enables end(n = total.n)"
    project.flow(f"workflow W -> (n: int) {{ task sheet {sheet}; task total{total}; {rules} }}", STEPS)
    project.write("data/a.txt", "1\n")
    project.wfexec("flow.wfsl")
    project.folder = shutil.copytree(project.folder, tmp_path / "copy")
    project.write("data/a.txt", "100\n")
    assert project.json("flow.wfsl", "--reuse")["outputs"] == {"n": 100}
    assert "sheet" in project.json("flow.wfsl", "--reuse")["reuse"]["taken"]


@pytest.mark.parametrize("times", [1, 600])
def test_a_frame_that_lists_temporary_files_never_leads_to_removed_ones(project, times):
    text = f"""workflow W(factor: int) -> (n: int) {{
        task make -> (out: file) {{ for each n in [1, 2]; shell 'echo $n > "$out"'; temporary out }}
        task sheet(files: list[file] = make.out, times = {times}) -> (paths: any) {{ python "steps:frame" }}
        task total(paths = sheet.paths, factor = factor) -> (n: int) {{ python "steps:total" }}
        start enables make; make enables sheet; sheet enables total; total enables end(n = total.n) }}"""
    flow = project.flow(text, STEPS)
    assert [wfexec.run(flow, {"factor": factor}, reuse=True).outputs for factor in (1, 2)] == [{"n": 3}, {"n": 6}]

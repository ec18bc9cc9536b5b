"""Reuse notices the files beside an input, paths in a program's own syntax, and programs that have been installed."""

import os
import py_compile
import shutil
import sqlite3
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest

import wfexec
from support import one_task

INPUT = 'a: file = here + "/data/w_2013.csv"'
COUNT = """import duckdb, pathlib, sys
def count(a):
    a = pathlib.Path(a)
    return duckdb.read_csv(str({path})).count("*").fetchall()[0][0]
if __name__ == "__main__":
    print(count(sys.argv[1]))"""
FUNCTION = 'python "steps:count"'
SCRIPT = f"""shell '"{sys.executable}" "$here/steps.py" "$a"'"""


def counting_flow(project, operation, steps="", inputs=""):
    text = f"""workflow W() -> (n: int) {{
        task count({inputs}) -> (n: int) {{ {operation} }}
        start enables count; count enables end(n = count.n) }}"""
    return project.flow(text, steps)


def before_and_after(flow, change):
    """Returns the results before and after a change, having checked that the task is reused without one."""
    before = wfexec.run(flow).outputs["n"]
    assert not wfexec.run(flow, reuse=True).reuse.again
    change()
    return before, wfexec.run(flow, reuse=True).outputs["n"]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("operation", "path", "name"),
    [
        (FUNCTION, 'a.with_name(a.stem + "_flags.csv")', "w_2013_flags.csv"),
        (FUNCTION, 'a.with_suffix(".tsv")', "w_2013.tsv"),
        (FUNCTION, 'str(a).replace("2013", "2012")', "w_2012.csv"),
        (FUNCTION, 'str(a)[:-5] + "2.csv"', "w_2012.csv"),
        (FUNCTION, 'a.parent / f"w_{int(a.stem[2:]) - 1}.csv"', "w_2012.csv"),
        (SCRIPT, "a.with_stem(a.stem[:2] + str(int(a.stem[2:]) - 1))", "w_2012.csv"),
    ],
)
def test_a_library_in_c_may_read_any_file_beside_an_input(project, operation, path, name):
    project.write("data/w_2013.csv", "n\n1\n")
    project.write(f"data/{name}", "n\n1\n")
    flow = counting_flow(project, operation, COUNT.format(path=path), INPUT)
    assert before_and_after(flow, lambda: project.write(f"data/{name}", "n\n1\n2\n")) == (1, 2)


def test_a_library_in_c_may_read_another_output_of_an_earlier_task(project):
    flow = project.flow(
        """workflow W(n: int) -> (n: int) {
        task make(n = n) -> (a: file = "a.csv", b: file = "a_flags.csv") {
            shell 'echo x > "$a"; (echo x; seq $n) > "$b"' }
        task count(a: file = make.a) -> (n: int) { python "steps:count" }
        start enables make; make enables count; count enables end(n = count.n) }""",
        COUNT.format(path='a.with_name(a.stem + "_flags.csv")'),
    )
    runs = [wfexec.run(flow, {"n": n}, reuse=True) for n in (2, 3)]
    assert [run.fault or run.outputs["n"] for run in runs] == [2, 3]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "steps",
    [
        "import pandas, pathlib\ndef count(a): return len(pandas.read_csv(pathlib.Path(a).with_suffix('.csv')))",
        COUNT.format(path="a if a.stem else None"),
    ],
    ids=["pandas", "the path as it is"],
)
def test_a_new_sample_leaves_the_others_alone(project, steps):
    project.write("data/w_2013.csv", "n\n1\n")
    wfexec.run(flow := counting_flow(project, FUNCTION, steps, INPUT))
    project.write("data/w_2014.csv", "n\n1\n")
    assert not wfexec.run(flow, reuse=True).reuse.again


def test_a_load_is_neither_repeated_nor_skipped_after_a_file_beside_its_input_has_changed(project):
    project.write("data/w_2013.csv", "n\n1\n")
    project.write("data/w_2012.csv", "n\n1\n")
    steps = f"""import duckdb, sqlite3
def count(a):
    n = duckdb.read_csv(a.replace("2013", "2012")).count("*").fetchall()[0][0]
    with sqlite3.connect({str(project.folder / "d.db")!r}) as database:
        database.execute("create table if not exists t (n)")
        database.execute("insert into t values (?)", (n,))
    return n"""
    wfexec.run(flow := counting_flow(project, FUNCTION, steps, INPUT))
    project.write("data/w_2014.csv", "n\n1\n")
    status = wfexec.run(flow, reuse=True)
    assert status.state == "done" and not status.reuse.again
    project.write("data/w_2012.csv", "n\n1\n2\n")
    assert "a second time" in wfexec.run(flow, reuse=True).fault.message


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs SQLite's shell")
@pytest.mark.parametrize("uri", ["file:$here/d.db?mode=ro", "file:d.db?immutable=1", "file://$here/d%2Edb?mode=ro"])
def test_a_database_is_found_in_a_uri(project, uri):
    def execute(sql):
        with closing(sqlite3.connect("d.db")) as database:
            database.executescript(sql)

    execute("create table t (n)")
    flow = counting_flow(project, f"""shell 'cd "$here"; sqlite3 "{uri}" "select count(*) from t"'""")
    assert before_and_after(flow, lambda: execute("insert into t values (1)")) == (0, 1)


@pytest.mark.skipif(not shutil.which("unzip"), reason="needs unzip")
@pytest.mark.parametrize("pattern", ["*.zip", "?.zip", "[ab].zip"])
def test_a_quoted_pattern_stands_for_its_matches(project, pattern):
    def pack(name):
        with ZipFile(f"exports/{name}.zip", "w") as archive:
            archive.writestr(name, "line\n")

    (project.folder / "exports").mkdir()
    pack("a")
    flow = counting_flow(project, f"""shell 'unzip -p "$here/exports/{pattern}" | grep -c line'""")
    assert before_and_after(flow, lambda: pack("b")) == (1, 2)


@pytest.mark.parametrize("name", ["a.bam", "x.bai"])
def test_each_file_in_a_compound_argument_counts(project, name):
    project.write("a.bam", "1")
    project.write("x.bai", "1")
    flow = counting_flow(project, """shell 'printenv "$here/a.bam##idx##$here/x.bai" || echo 1'""")
    wfexec.run(flow)
    project.write(name, "2")
    assert name in wfexec.run(flow, reuse=True).reuse.again[0].reason


@pytest.mark.parametrize(
    ("script", "is_on_path"),
    [
        ("if command -v mytool > /dev/null; then mytool; else echo 0; fi", True),
        ("if which mytool > /dev/null; then echo 1; else echo 0; fi", False),
        ("mytool 2> /dev/null || echo 0", True),
        ('PATH="$here/bin:$PATH"; mytool 2> /dev/null || echo 0', None),
    ],
)
def test_a_program_that_was_absent_has_been_installed(project, monkeypatch, script, is_on_path):
    def extend_path():
        monkeypatch.setenv("PATH", f"{project.folder / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def install():
        project.write("bin/mytool", "#!/bin/sh\necho 1\n")
        (project.folder / "bin/mytool").chmod(0o755)
        if is_on_path is False:
            extend_path()

    if is_on_path:
        extend_path()
    assert before_and_after(counting_flow(project, f"shell '{script}'"), install) == (0, 1)


def test_a_file_that_only_the_workers_of_joblib_read_counts(project):
    steps = """
        from pathlib import Path
        def read(name): return int((Path(__file__).parent / name[::-1]).read_text())
        def total():
            from joblib import Parallel, delayed
            return sum(Parallel(n_jobs=2)(delayed(read)("rotcaf") for _ in range(2)))
    """
    project.flow(one_task('-> (x: int) { python "steps:total" }', "-> (x: int)", "end(x = t.x)"), steps)
    for factor in (1, 2):
        project.write("factor", str(factor))
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": 2 * factor}


@pytest.mark.parametrize("operation", ['python "steps:first_line"', """shell 'python3 "$here/steps.py"'"""])
def test_a_file_that_is_read_through_linecache_counts(project, operation):
    steps = """
        import linecache, pathlib
        def first_line(): return int(linecache.getline(str(pathlib.Path(__file__).parent / "atad"[::-1]), 1))
        if __name__ == "__main__": print(first_line())
    """
    project.flow(one_task(f"-> (x: int) {{ {operation} }}", "-> (x: int)", "end(x = t.x)"), steps)
    for number in (1, 2):
        project.write("data", f"{number}\n")
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": number}


@pytest.mark.parametrize(
    "reading",
    [
        'string.Template("$ALPHA").substitute(os.environ)',
        'futures.ThreadPoolExecutor(1).submit(os.getenv, "ALPHA").result()',
        "futures.ProcessPoolExecutor(1).submit(plain).result()",
        'futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")).submit(plain).result()',
    ],
)
@pytest.mark.parametrize("operation", ['python "steps:read"', """shell 'python3 "$here/main.py"'"""])
def test_a_variable_that_a_pool_or_a_library_reads_for_the_task_counts(project, monkeypatch, reading, operation):
    steps = f"""
        import multiprocessing, os, string
        from concurrent import futures
        def plain(): return os.environ["ALPHA"]
        def read(): return int({reading})
    """
    project.write("main.py", "import steps\nif __name__ == '__main__': print(steps.read())\n")
    project.flow(one_task(f"-> (x: int) {{ {operation} }}", "-> (x: int)", "end(x = t.x)"), steps)
    for number in (1, 2):
        monkeypatch.setenv("ALPHA", str(number))
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": number}
    monkeypatch.setenv("UNRELATED", "1")
    assert wfexec.run("flow.wfsl", reuse=True).reuse.again == []


@pytest.mark.parametrize("operation", ['python "steps:read"', f"""shell '{sys.executable} "$here/steps.py"'"""])
def test_bytecode_from_before_a_quick_edit_is_not_run(project, operation):
    steps = "import helper\ndef read(): return helper.V\nif __name__ == '__main__': print(read())\n"
    project.flow(one_task(f"-> (x: int) {{ {operation} }}", "-> (x: int)", "end(x = t.x)"), steps)
    helper = project.folder / "helper.py"
    for number in (1, 2):
        helper.write_text(f"V = {number}")
        os.utime(helper, (10**9, 10**9))
        if number == 1:
            py_compile.compile(helper)
    assert wfexec.run("flow.wfsl").outputs == {"x": 2}


def test_a_file_beside_the_target_of_a_link_that_the_script_makes_counts(project):
    script = 'ln -s "$here/g.bed" .; p=$(realpath g.bed); cat "${p%.bed}.fam"'
    project.flow(one_task(f"-> (x: int) {{ shell '{script}' }}", "-> (x: int)", "end(x = t.x)"))
    project.write("g.bed", "")
    for number in (1, 2):
        project.write("g.fam", str(number))
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": number}


def test_a_script_with_an_unquoted_end_of_line_for_sed_is_reused(project):
    wfexec.run(project.flow(one_task("{ shell 'echo g.bed | sed s/.bed$/.fam/' }")))
    assert wfexec.run("flow.wfsl", reuse=True).reuse.again == []


def test_a_single_module_that_is_installed_counts_for_a_program(project):
    script = f'PYTHONPATH="$PYTHONPATH:$here/lib/site-packages" {sys.executable} -c "import lab; print(lab.K)"'
    project.flow(one_task(f"-> (x: int) {{ shell '{script}' }}", "-> (x: int)", "end(x = t.x)"))
    for number in (1, 22):
        project.write("lib/site-packages/lab.py", f"K = {number}")
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": number}


@pytest.mark.parametrize("module", ["inspect.getmodule(read)", "importlib.import_module(__name__)"])
def test_a_function_that_its_module_looks_up_in_itself_counts(project, module):
    for number in (1, 2):
        steps = f"import importlib, inspect\ndef one(): return {number}\n"
        steps += f"def read(): return getattr({module}, 'eno'[::-1])()\n"
        project.flow(one_task('-> (x: int) { python "steps:read" }', "-> (x: int)", "end(x = t.x)"), steps)
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": number}


@pytest.mark.parametrize("test", ["[[ -v CUT ]]", "printenv CUT", "declare -p CUT", "env | grep ^CUT="])
def test_a_variable_that_a_script_names_without_a_sign_counts(project, monkeypatch, test):
    script = f"if {test}; then echo 1; else echo 0; fi"
    project.flow(one_task(f"-> (x: int) {{ shell '{script}' }}", "-> (x: int)", "end(x = t.x)"))
    assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": 0}
    monkeypatch.setenv("CUT", "1")
    assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": 1}


def test_the_files_in_a_list_with_nul_characters_count(project):
    script = 'cd "$here"; sort --files0-from=list'
    project.flow(one_task(f"-> (x: int) {{ shell '{script}' }}", "-> (x: int)", "end(x = t.x)"))
    project.write("list", "data\0")
    for number in (1, 2):
        project.write("data", str(number))
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"x": number}

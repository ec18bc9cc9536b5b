"""Under `--reuse`, what a library or a program reads without being observed is not taken for unchanged."""

import ast
import gzip
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path

import duckdb
import h5py
import pandas
import pytest

import wfexec
from wfexec.dependencies.known_programs import effect_of
from wfexec.dependencies.module_parts import EVERYTHING, names_used


def counting_flow(project, operation, steps="", inputs=""):
    text = f"""workflow W() -> (n: int) {{
        task count({inputs}) -> (n: int) {{ {operation} }}
        start enables count; count enables end(n = count.n) }}"""
    return project.flow(text, steps)


def reasons(status):
    return [repeat.reason for repeat in status.reuse.again]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("source", ["data/*.csv", "data/a.csv"])
def test_a_duckdb_view_follows_its_files(project, source):
    project.write("data/a.csv", "n\n1\n")
    with duckdb.connect("store.duckdb") as connection:
        connection.execute(f"create view rows as select * from read_csv('{project.folder / source}')")
    steps = """import duckdb
def count():
    with duckdb.connect("store.duckdb", read_only=True) as connection:
        return connection.sql("select count(*) from rows").fetchall()[0][0]"""
    flow = counting_flow(project, 'python "steps:count"', steps)
    assert wfexec.run(flow).fault is None
    assert reasons(wfexec.run(flow, reuse=True)) == []
    project.write("data/a.csv", "n\n1\n2\n")
    assert wfexec.run(flow, reuse=True).outputs == {"n": 2}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("mark", ["DIR", "@data@", "<root>"])
def test_a_pattern_behind_a_placeholder_of_the_codes_own_is_followed(project, mark):
    project.write("data/a.csv", "n\n1\n")
    project.write("q.sql", f"select count(*) from '{mark}/data/*.csv'")
    steps = f"""import duckdb, os
def count(): return duckdb.sql(open("q.sql").read().replace("{mark}", os.getcwd())).fetchall()[0][0]"""
    wfexec.run(flow := counting_flow(project, 'python "steps:count"', steps))
    assert reasons(wfexec.run(flow, reuse=True)) == []
    project.write("data/b.csv", "n\n2\n")
    assert wfexec.run(flow, reuse=True).outputs == {"n": 2}


def test_an_hdf5_file_follows_its_external_links(project):
    def write_part(values):
        with h5py.File("parts/a.h5", "w") as part:
            part["x"] = values

    Path("parts").mkdir()
    write_part([1])
    with h5py.File("main.h5", "w") as main:
        main["x"] = h5py.ExternalLink("parts/a.h5", "x")
    steps = "import h5py\ndef count():\n    with h5py.File('main.h5') as file: return len(file['x'])"
    flow = counting_flow(project, 'python "steps:count"', steps)
    assert wfexec.run(flow).fault is None
    assert reasons(wfexec.run(flow, reuse=True)) == []
    write_part([1, 2])
    assert wfexec.run(flow, reuse=True).outputs == {"n": 2}


URL = "http://127.0.0.1:1/a.csv"
URLS = {
    "its code": (f"def count(): return len(duckdb.__name__ + '{URL}')", ""),
    "an input": ("def count(url): return len(duckdb.__name__)", f'url = "{URL}"'),
    "settings.yaml": ("def count(): return len(duckdb.__name__ + open('settings.yaml').read())", ""),
    "a variable that it reads": ("def count(): return len(duckdb.__name__ + os.environ['SOURCE'])", ""),
}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("namer", URLS)
def test_a_library_in_c_that_is_given_a_url_runs_again(project, monkeypatch, namer):
    monkeypatch.setenv("SOURCE", URL)
    project.write("settings.yaml", f"source: {URL}\n")
    code, inputs = URLS[namer]
    flow = counting_flow(project, 'python "steps:count"', f"import duckdb, os\n{code}", inputs)
    assert wfexec.run(flow).fault is None
    assert reasons(wfexec.run(flow, reuse=True)) == [f"{namer} names a URL, whose content may have changed"]


def test_a_url_of_another_function_or_a_namespace_does_not_count(project):
    steps = f"""import duckdb
SOURCE = "{URL}"
def fetch(): return SOURCE
def count(): return len(duckdb.__name__ + "http://www.w3.org/2000/svg")  # see {URL}"""
    flow = counting_flow(project, 'python "steps:count"', steps)
    assert wfexec.run(flow).fault is None
    assert reasons(wfexec.run(flow, reuse=True)) == []


@pytest.mark.skipif(not shutil.which("perl"), reason="needs Perl")
def test_a_program_that_downloads_runs_again(project, service):
    service.replies += [(200, "1", {}), (200, "2", {})]
    project.write("get.pl", f'use HTTP::Tiny; print HTTP::Tiny->new->get("{service.url}")->{{content}};')
    flow = counting_flow(project, """shell 'perl "$here/get.pl"' """)
    assert [wfexec.run(flow, reuse=True).outputs["n"] for _ in range(2)] == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "effect"),
    [
        ("-sfG --data-urlencode q=1", ""),
        ("-Gs -d q=1", ""),
        ("-X GET -d q=1", ""),
        ("-sXGET -d q=1", ""),
        ("--request=GET -d q=DELETE", ""),
        ("-G -X DELETE -d q=1", "a service"),
        ("-sf -d q=GET", "a service"),
    ],
)
def test_a_query_with_data_is_no_change(arguments, effect):
    assert effect_of("curl", f"{arguments} {URL}") == effect


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("check", ["sha256sum -c SUMS", "sha256sum --check --quiet < SUMS"])
def test_a_checksum_is_checked_again_when_a_listed_file_changes(project, check):
    project.write("data/a b.csv", "1")
    project.write("SUMS", f"{sha256(b'1').hexdigest()}  data/a b.csv\n")
    flow = counting_flow(project, f"""shell 'cd "$here"; {check}; echo 1' """)
    assert wfexec.run(flow).fault is None
    assert reasons(wfexec.run(flow, reuse=True)) == []
    project.write("data/a b.csv", "2")
    assert wfexec.run(flow, reuse=True).state == "failed"


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("program", "arguments", "source"),
    [
        ("envsubst", "<", "$RATE"),
        ("node", "", "const {RATE} = process.env; console.log(RATE)"),
        ("node", "", 'console.log(require("./config").rate)'),
        ("Rscript", "", "data(rates); cat(rates$rate)"),
    ],
)
def test_what_a_program_reads_by_convention_counts(project, monkeypatch, program, arguments, source):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    project.write("program.js", source)
    flow = counting_flow(project, f"""shell 'cd "$here"; {program} {arguments} program.js' """)
    for rate in (1, 2):
        monkeypatch.setenv("RATE", str(rate))
        project.write("config.json", f'{{"rate": {rate}}}')
        project.write("data/rates.csv", f"rate\n{rate}\n")
        assert wfexec.run(flow, reuse=True).outputs == {"n": rate}


def test_a_function_that_is_found_by_its_name_counts(project):
    steps = "import pkgutil\ndef count(): return pkgutil.resolve_name('steps:' + 'ra' + 'te')()\ndef rate(): return "
    assert [
        wfexec.run(counting_flow(project, 'python "steps:count"', f"{steps}{rate}"), reuse=True).outputs["n"]
        for rate in (1, 22)
    ] == [1, 22]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("override", ["model.K = k", "SETTINGS['k'] = k"])
def test_a_setting_that_only_some_calls_override_is_shared(project, override):
    project.write("model.py", "K = 20")
    steps = f"import model\nSETTINGS = {{}}\ndef count(k):\n    if k: {override}\n    return model.K + len(SETTINGS)"
    flow = counting_flow(project, 'python "steps:count"', steps, "k = 0")
    wfexec.run(flow)
    assert "it shares the variable" in reasons(wfexec.run(flow, reuse=True))[0]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("program", "source"),
    [
        ("Rscript", 'for (k in 1:1) cat(readLines(paste0("out/c", k, ".txt")))'),
        ("Rscript", 'k <- 1; cat(readLines(paste("out/c", k, ".txt", sep = "")))'),
        ("Rscript", "cat(rate)"),
        ("node", 'for (const k of [1]) console.log(require("fs").readFileSync(`out/c${k}.txt`, "utf8"))'),
        ("node", 'for (const k of [1]) console.log(require("fs").readFileSync("out/c" + k + ".txt", "utf8"))'),
    ],
)
def test_a_computed_name_and_a_profile_are_followed(project, program, source):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    project.write("program.js", source)
    project.write(".Rprofile", 'source("settings.R")\n' if "rate" in source else "")
    flow = counting_flow(project, f"""shell 'cd "$here"; {program} program.js' """)
    for rate in (1, 2):
        project.write("out/c1.txt", f"{rate}\n")
        project.write("settings.R", f"rate <- {rate}")
        assert wfexec.run(flow, reuse=True).outputs == {"n": rate}
    assert reasons(wfexec.run(flow, reuse=True)) == []


MAKEFILE = "DATA = ..\nall:\n\t@cat $(DATA)/data/n.txt\n"


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("make -s -C analysis", {"analysis/Makefile": MAKEFILE, "data/n.txt": "RATE\n"}),
        ("cd analysis; make -s", {"analysis/Makefile": MAKEFILE, "data/n.txt": "RATE\n"}),
        ("perl -Ilib a.pl", {"a.pl": "use My::K; print $k", "lib/My/K.pm": "$k = RATE;"}),
        ("PERL5LIB=lib perl a.pl", {"a.pl": "use My::K; print $k", "lib/My/K.pm": "$k = RATE;"}),
        ('sed "/x/r n.txt" page.txt', {"page.txt": "x\n", "n.txt": "RATE\n"}),
        (
            "node src/a.js",
            {
                "src/a.js": 'console.log(require("k"))',
                "node_modules/k/index.js": "module.exports = RATE",
                "node_modules/k/package.json": '{"version": "RATE.0.0"}',
            },
        ),
    ],
)
def test_what_a_tool_finds_through_another_file_counts(project, script, files):
    if not all(map(shutil.which, {"make", "perl", "node"}.intersection(script.split()))):
        pytest.skip("needs the program")
    flow = counting_flow(project, f"""shell 'cd "$here"; {script}' """)
    for rate in (1, 2):
        for name, text in files.items():
            project.write(name, text.replace("RATE", str(rate)))
        assert wfexec.run(flow, reuse=True).outputs == {"n": rate}
    assert reasons(wfexec.run(flow, reuse=True)) == []


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "script",
    [
        'printf "%s\\n" "$here"/data/*.csv | wc -l',
        'cd "$here"; echo data/?.csv | wc -w',
        'files=("$here"/data/*.csv); echo ${#files[@]}',
        'set -- "$here"/data/*.csv; echo $#',
        'if [ -x "$here/hook" ]; then echo 2; else echo 1; fi',
        'test -x "$here/hook" && echo 2 || echo 1',
        "name=RATE; echo ${!name}",
    ],
)
def test_names_permissions_and_indirect_variables_count(project, monkeypatch, script):
    project.write("data/a.csv", "")
    project.write("hook", "")
    monkeypatch.setenv("RATE", "1")
    flow = counting_flow(project, f"shell '{script}' ")
    assert wfexec.run(flow).outputs == {"n": 1}
    assert reasons(wfexec.run(flow, reuse=True)) == []
    project.write("data/b.csv", "")
    Path("hook").chmod(0o700)
    monkeypatch.setenv("RATE", "2")
    assert wfexec.run(flow, reuse=True).outputs == {"n": 2}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "operation",
    ['python "steps:count"', f"""shell 'cd "$here"; {sys.executable} -B steps.py' """],
    ids=["step", "script"],
)
@pytest.mark.parametrize(
    "question",
    [
        "list(pkgutil.iter_modules(checks.__path__))",
        "importlib.util.find_spec('checks.' + 'new')",
        "os.access('checks/' + 'new.py', os.R_OK)",
    ],
)
def test_a_module_or_a_file_that_was_sought_counts_once_it_appears(project, operation, question):
    project.write("checks/__init__.py", "")
    steps = f"""import importlib.util, os, pkgutil, checks
def count(): return 2 if {question} else 1
if __name__ == "__main__": print(count())"""
    flow = counting_flow(project, operation, steps)
    assert wfexec.run(flow).outputs == {"n": 1}
    assert reasons(wfexec.run(flow, reuse=True)) == []
    project.write("checks/new.py", "")
    assert wfexec.run(flow, reuse=True).outputs == {"n": 2}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("script", "files"),
    [
        ('for s in steps/*.sh; do bash "$s" 2> "$s.log"; done', {"steps/1.sh": "cat n.txt", "n.txt": "RATE"}),
        ("cat data/20[0-9][0-9].txt", {"data/2014.txt": "RATE"}),
        (
            'for s in *.sql; do sqlite3 :memory: < "$s"; done',
            {"1.sql": "create table t(a);\n.import n.txt t\nselect a from t;", "n.txt": "RATE\n"},
        ),
        ('for s in steps/*.pl; do perl "$s"; done', {"steps/1.pl": 'open F, "n.txt"; print <F>', "n.txt": "RATE"}),
        ("echo x | sed -n -f t.sed", {"t.sed": "/x/r n.txt\n", "n.txt": "RATE\n"}),
        ("jq -n -f a.jq", {"a.jq": 'include "b"; k', "b.jq": 'include "c"; def k: j;', "c.jq": "def j: RATE;"}),
        (
            "awk -f t.awk data/a_gl",
            {
                "t.awk": '{ g = FILENAME; sub(/_gl/, "_mlo", g); getline line < g; print line }',
                "data/a_gl": "x\n",
                "data/a_mlo": "RATE\n",
            },
        ),
    ],
)
def test_what_a_pattern_or_a_file_of_commands_leads_to_counts(project, script, files):
    if not all(map(shutil.which, {"sqlite3", "perl", "jq"}.intersection(script.split()))):
        pytest.skip("needs the program")
    flow = counting_flow(project, f"""shell 'cd "$here"; {script}' """)
    for rate in (1, 2):
        for name, text in files.items():
            project.write(name, text.replace("RATE", str(rate)))
        assert wfexec.run(flow, reuse=True).outputs == {"n": rate}
    assert reasons(wfexec.run(flow, reuse=True)) == []


def test_the_ending_that_zcat_adds_counts(project):
    flow = counting_flow(project, """shell 'zcat "$here/old"' """)
    for rate in (1, 2):
        Path("old.gz").write_bytes(gzip.compress(b"%d" % rate))
        assert wfexec.run(flow, reuse=True).outputs == {"n": rate}


def test_a_shell_whose_input_is_not_known_runs_again(project):
    steps = "import subprocess\ndef count(): return int(subprocess.check_output(['sh'], input=b'echo 1'))"
    flow = counting_flow(project, 'python "steps:count"', steps)
    wfexec.run(flow)
    assert "cannot tell which files `sh` uses" in reasons(wfexec.run(flow, reuse=True))[0]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("call", ["query(text)", "query(expr=text)", "query(f'({text})')"])
def test_a_constant_that_a_query_from_a_file_names_is_code(project, call):
    project.write("filter.txt", "x > @LEAST")
    steps = f"""import pandas
LEAST = LIMIT
def count():
    text = open("filter.txt").read()
    return len(pandas.DataFrame({{"x": [1, 2, 3]}}).{call})"""
    for limit in (1, 2):
        flow = counting_flow(project, 'python "steps:count"', steps.replace("LIMIT", str(limit)))
        assert wfexec.run(flow, reuse=True).outputs == {"n": 3 - limit}
    assert reasons(wfexec.run(flow, reuse=True)) == []


@pytest.mark.parametrize(
    "call", ["session.query(Order)", "session.query(func.sum(Order.total))", "rows.query('x > 1')"]
)
def test_a_query_of_a_model_or_a_literal_names_only_what_it_shows(call):
    assert EVERYTHING not in names_used(ast.parse(call).body[0])


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("sheet", "writing", "reading"),
    [
        ("samples.xlsx", lambda rows, name: rows.to_excel(name), "read_excel(SHEET)"),
        ("samples.csv.gz", lambda rows, name: rows.to_csv(name), "read_csv(SHEET)"),
        ("samples.csv", lambda rows, name: rows.to_csv(name, encoding="utf-16"), "read_csv(SHEET, encoding='utf-16')"),
    ],
)
def test_a_path_in_a_sample_sheet_is_followed(project, sheet, writing, reading):
    writing(pandas.DataFrame({"file": ["data/a.csv"]}), sheet)
    steps = f"""import duckdb, pandas
SHEET = "{sheet}"
def count(): return duckdb.read_csv(pandas.{reading}.file[0]).shape[0]"""
    flow = counting_flow(project, 'python "steps:count"', steps)
    for count in (1, 2):
        project.write("data/a.csv", "n\n" + "1\n" * count)
        assert wfexec.run(flow, reuse=True).outputs == {"n": count}
    assert reasons(wfexec.run(flow, reuse=True)) == []


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("template", ["q.sql", "q.sql.j2"])
@pytest.mark.parametrize("field", ["{{ name }}", "{{ var('name') }}", "%(name)s", "<%= name %>"])
def test_a_path_in_a_template_is_followed(project, template, field):
    project.write(template, f"select count(*) from read_csv('data/{field}.csv')")
    steps = f"""import duckdb
def count(): return duckdb.sql(open("{template}").read().replace({field!r}, "a")).fetchall()[0][0]"""
    flow = counting_flow(project, 'python "steps:count"', steps)
    for count in (1, 2):
        project.write("data/a.csv", "n\n" + "1\n" * count)
        assert wfexec.run(flow, reuse=True).outputs == {"n": count}
    assert reasons(wfexec.run(flow, reuse=True)) == []


@pytest.mark.long
def test_the_place_that_settings_give_for_later_results_is_no_dependency(project):
    project.write("config.yaml", "output: results/{sample}.csv")
    steps = (
        "import duckdb\ndef count(): return duckdb.sql('select 1').fetchall()[0][0] * len(open('config.yaml').read())"
    )
    wfexec.run(flow := counting_flow(project, 'python "steps:count"', steps))
    project.write("results/a.csv", "n\n")
    assert reasons(wfexec.run(flow, reuse=True)) == []


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("options", ["-c -fnames.txt", "-cfnames.txt", "-cFf./names.txt", '-cf"$here"/names.txt'])
def test_a_file_that_is_attached_to_short_options_counts(project, options):
    project.write("rows.txt", "a\nb\n")
    flow = counting_flow(project, f"""shell 'cd "$here"; grep {options} < rows.txt'""")
    for count, names in enumerate(["a\n", "a\nb\n"], start=1):
        project.write("names.txt", names)
        assert wfexec.run(flow, reuse=True).outputs == {"n": count}
    assert reasons(wfexec.run(flow, reuse=True)) == []


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("is_indexed", [False, True])
def test_the_index_that_a_task_writes_beside_its_input_is_no_input(project, is_indexed):
    project.write("ref.txt", "1")
    if is_indexed:
        subprocess.run(["gzip", "-knf", "ref.txt"], check=True)
    flow = counting_flow(project, """shell 'gzip -knf "$here/ref.txt"; echo 1'""")
    for text in ("1", "22", "333"):
        project.write("ref.txt", text)
        wfexec.run(flow, reuse=True)
        assert reasons(wfexec.run(flow, reuse=True)) == []
    project.write("ref.txt.gz", "damaged")
    assert "which it wrote, has been changed" in reasons(wfexec.run(flow, reuse=True))[0]

"""`--reuse` gives what a fresh run would, and still takes over all that is untouched."""

import os
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

import wfexec
from support import eventually, first_few, one_task


def sh(script):
    subprocess.run(["bash", "-ec", script], check=True)


def reasons(status):
    return {rerun.task: rerun.reason for rerun in status.reuse.again}


def assert_follows(flow, change, reason, **options):
    """The task gives 1, is reused while nothing changes, and gives 2 after the change."""
    assert (first := wfexec.run(flow, **options)).outputs == {"v": 1}, first.fault
    if reason != "the folder":
        Path("unrelated.doc").write_text("")
    assert reasons(wfexec.run(flow, reuse=True, **options)) == {}
    change() if callable(change) else sh(change)
    status = wfexec.run(flow, reuse=True, **options)
    assert status.outputs == {"v": 2}, status.fault
    assert reason in reasons(status)["t"]


def shell_flow(project, script, inputs=""):
    return project.flow(one_task(f"{inputs} -> (v: int) {{ shell '''{script} ''' }}", " -> (v: int)", "end(v = t.v)"))


def python_flow(project, steps, inputs=""):
    return project.flow(one_task(f'{inputs} -> (v: int) {{ python "steps:f" }}', " -> (v: int)", "end(v = t.v)"), steps)


DATA, EDIT = "mkdir -p data; echo 1 > data/a.txt", "echo 2 > data/a.txt"
LINKED = "echo 1 > x; echo 2 > y; ln -s x link"
SCRIPTS = [
    ('cat "$here/data/$n.txt"', DATA, EDIT, "data/a.txt has changed"),
    ('grep -rh . "$here/data"', DATA, EDIT, "the folder data has changed"),
    ('cat "$here/../up.txt"', "echo 1 > ../up.txt", "echo 2 > ../up.txt", "up.txt"),
    ('cat "$here/link"', "echo 1 > ../x; echo 2 > ../y; ln -s ../x link", "ln -sf ../y link", "link"),
    ('cat "$(realpath "$here/link")"', LINKED, "ln -sf y link", "the link link"),
    ("""PYTHON -c "import os; print(open(os.path.realpath('$here/link')).read())" """, LINKED, "ln -sf y link", "link"),
    (
        'cd "$here"; perl m.pl',
        """mkdir My; echo '$n = 1;' > My/Rates.pm; echo 'use lib "."; use My::Rates; print $n' > m.pl""",
        "sed -i s/1/2/ My/Rates.pm",
        "Rates.pm",
    ),
    (
        'cd "$here"; export PYTHONPATH=src; PYTHON -B -m pk.main',
        "mkdir -p src/pk; touch src/pk/__init__.py; echo 'print(1)' > src/pk/main.py",
        "sed -i s/1/2/ src/pk/main.py",
        "main.py",
    ),
    ('cat "$here"/d/*/x', "mkdir d ../r; echo 1 > ../r/x; ln -s ../../r d/s", "echo 2 > ../r/x", "d/*/x"),
    ('if [ -e "$here/flag" ]; then echo 2; else echo 1; fi', ":", "touch flag", "flag has appeared"),
    ('ls "$here/data" | wc -l', DATA, "touch data/b", "the folder data"),
    (
        'source "$here/lib/a.sh"; echo $N',
        """mkdir lib; echo '. "$(dirname "${BASH_SOURCE[0]}")/b.sh"' > lib/a.sh; echo N=1 > lib/b.sh""",
        "echo N=2 > lib/b.sh",
        "lib/b.sh",
    ),
    (
        '"$here/run"',
        f"""{DATA}; printf '#!/bin/sh\\ncd "$(dirname "$0")"; cat data/a.txt' > run; chmod +x run""",
        EDIT,
        "data/a.txt",
    ),
    ('cd "$here"; cd data && cat a.txt', DATA, EDIT, "data/a.txt"),
    ('d="$here/data"; f=${d}/a.dat; cat "${f%.dat}.txt"', DATA, EDIT, "data/a.txt"),
    ('for i in $(seq 1 1); do cat "$here/p$i.txt"; done', "echo 1 > p1.txt", "echo 2 > p1.txt", "p*.txt"),
    ('show() { cat "$1"; }; show "$here"/data/{a,a}.txt', DATA, EDIT, "data/a.txt"),
    ('while read -r f; do cat "$f"; done < "$here/list"', f'{DATA}; echo "$PWD/data/a.txt" > list', EDIT, "a.txt"),
    ('cat "$here/data/$(cat "$here/which" | tr b a).txt"', f"{DATA}; echo b > which", EDIT, "data/**.txt"),
    ('find "$here/data" -name "*.txt" -print0 | xargs -0 cat', DATA, EDIT, "the folder data"),
    ('awk "{print}" < "$here/data/a.txt"', DATA, EDIT, "data/a.txt"),
    ("""PYTHON -c "print(open('$here/data/a.txt').read())" """, DATA, EDIT, "data/a.txt"),
    ("""PYTHON - <<END\nprint(open("$here/data/a.txt").read())\nEND\n""", DATA, EDIT, "data/a.txt"),
    (
        'PYTHON -B "$here/main.py"',
        "echo 'import helper' > main.py; echo 'print(1)' > helper.py",
        "echo 'print(2)' > helper.py",
        "helper.py",
    ),
    (
        'PYTHON "$here/main.py" $n',
        f"""{DATA}; echo 'import sys, pathlib
print((pathlib.Path(__file__).parent / "data" / sys.argv[1]).with_suffix(".txt").read_text())' > main.py""",
        EDIT,
        "data/a.txt",
    ),
    (
        """perl -e 'open F, "$ARGV[0].idx"; print <F>' "$here/ref" """,
        "touch ref; echo 1 > ref.idx",
        "echo 2 > ref.idx",
        "ref.idx",
    ),
    ('printf -v p "%s/data" "$here"; set -- "$p/a.txt"; cat "$1"', DATA, EDIT, "data/a.txt"),
    ('cd "$here/data"; cd /; cd - > /dev/null; cat a.txt', DATA, EDIT, "data/a.txt"),
    ('cat > x.sh <<END\ncat "$here/data/a.txt"\nEND\nbash x.sh', DATA, EDIT, "data/a.txt"),
    ("""echo "$here/data/a.txt" > conf; perl -ne 'chomp; open F, $_; print <F>' conf""", DATA, EDIT, "data/a.txt"),
    ("""export REF="$here/data/a.txt"; perl -e '$k = "REF"; open F, $ENV{$k}; print <F>'""", DATA, EDIT, "a.txt"),
    ('k=$(echo x | tr x 1); echo x > "$k.tmp"; head -n "$k" "$here/data/a.txt"', DATA, EDIT, "data/a.txt"),
    (
        'PYTHON "$here/bin/x.py"',
        f"""{DATA}; mkdir bin; echo '{{"in": "a"}}' > c.json; echo 'import json, pathlib
top = pathlib.Path(__file__).resolve().parents[1]
print((top / "data" / (json.load(open(top / "c.json"))["in"] + ".txt")).read_text())' > bin/x.py""",
        EDIT,
        "data/a.txt",
    ),
    (
        'PYTHON -E "$here/x.py"',
        f"""{DATA}; echo 'print(open(__file__[:-4] + "da" + "ta/a" + ".t" + "xt").read())' > x.py""",
        EDIT,
        "the folder",
    ),
    (
        'PYTHON -B "$here/x.py" m',
        "echo '__import__(__import__(\"sys\").argv[1])' > x.py; echo 'print(1)' > m.py",
        "echo 'print(2)' > m.py",
        "m.py",
    ),
    ('cp "$here/x.sh" .; bash x.sh "$here"', f"""{DATA}; echo 'cat "$1/data/a.txt"' > x.sh""", EDIT, "data/a.txt"),
    (
        """perl -e '$_ = shift; s/_R1/_R2/; open F, $_; print <F>' "$here/s_R1.fq" """,
        "touch s_R1.fq; echo 1 > s_R2.fq",
        "echo 2 > s_R2.fq",
        "s_R2.fq",
    ),
    (
        """cd "$here"; perl -e 'open C, "list.csv"; chomp($_ = <C>); open F, $_; print <F>'""",
        f"{DATA}; echo data/a.txt > list.csv",
        EDIT,
        "data/a.txt",
    ),
    (
        """sed "s|TOP|$here|" "$here/conf.in" > conf; perl -ne 'chomp; open F, $_; print <F>' conf""",
        f"{DATA}; echo TOP/data/a.txt > conf.in",
        EDIT,
        "data/a.txt",
    ),
    (
        'cd "$here/data"; cat "$(ls -t *.txt | head -1)"',
        f"{DATA}; echo 2 > data/b.txt; touch -d 2020-01-01 data/b.txt",
        "touch -d 2019-01-01 data/a.txt",
        "data/a.txt",
    ),
    (
        """perl -MFile::Basename -e 'open F, dirname(shift) . "/" . "a.txt"; print <F>' "$here/data/b" """,
        f"{DATA}; touch data/b",
        EDIT,
        "data/a.txt",
    ),
    (
        """cd "$here"; perl -e 'open F, join("_", shift, "counts.txt"); print <F>' $n""",
        "echo 1 > a_counts.txt",
        "echo 2 > a_counts.txt",
        "a_counts.txt",
    ),
    ('make -s -C "$here/data"', f"{DATA}; printf 'all:\\n\\t@cat a.txt' > data/Makefile", EDIT, "the folder data"),
]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("script", "setup", "change", "reason"), first_few(12, SCRIPTS))
def test_a_script_depends_on_all_that_it_can_reach(project, script, setup, change, reason):
    sh(setup)
    script = re.sub(r"\bPYTHON\b", sys.executable, script)
    assert_follows(shell_flow(project, script, '(n = "a")'), change, reason)


HERE = "import os, pathlib\nHERE = pathlib.Path(__file__).parent\n"
READ = "int((HERE / 'data/a.txt').read_text())"
WRITE_MATRIX = """PYTHON -c "import scipy.io; scipy.io.mmwrite('data/m.mtx', [[%d]])" """
FUNCTIONS = [
    (f"def f(): return {READ}", DATA, EDIT, "data/a.txt has changed"),
    (f"N = {READ}\ndef f(): return N", DATA, EDIT, "data/a.txt"),
    ("def f(): return 1 + (HERE / 'flag').exists()", ":", "touch flag", "flag has appeared"),
    ("def f(): return len(list((HERE / 'data').glob('*.txt')))", DATA, "touch data/b.txt", "the folder data"),
    ("def f(): return os.path.getsize(HERE / 'x')", "echo > x", "echo a > x", "the file x"),
    (
        "import subprocess\ndef f(): return int(subprocess.check_output('cat data/a.txt', shell=True, cwd=HERE))",
        DATA,
        EDIT,
        "data/a.txt",
    ),
    (
        "import sqlite3\ndef f(): return sqlite3.connect(HERE / 'd.db').execute('pragma user_version').fetchone()[0]",
        """PYTHON -c "import sqlite3; sqlite3.connect('d.db').execute('pragma user_version = 1')" """,
        """PYTHON -c "import sqlite3; sqlite3.connect('d.db').execute('pragma user_version = 2')" """,
        "d.db",
    ),
    (
        "import importlib\ndef f(): return importlib.import_module('plug' + 'in').N",
        "echo N = 1 > plugin.py",
        "echo N = 2 > plugin.py",
        "its code in plugin.py",
    ),
    (
        "import sys\nsys.path.append(str(HERE.parent / 'lib'))\nimport far\ndef f(): return far.N",
        "mkdir ../lib; echo N = 1 > ../lib/far.py",
        "echo N = 2 > ../lib/far.py",
        "far.py",
    ),
    (
        "import table, filler\ndef f(): return table.ROWS[0]",
        "echo 'ROWS = []' > table.py; echo 'import table; _ = table.ROWS.append(1)' > filler.py",
        "sed -i s/1/2/ filler.py",
        "filler.py",
    ),
    (
        "def f(): return sum(e.stat().st_size for e in os.scandir(HERE / 'data')) - 1",
        DATA,
        "echo 12 > data/a.txt",
        "data",
    ),
    (
        "import pandas\nLIMIT = 2\ndef f(): return len(pandas.DataFrame({'x': [2, 3]}).query('x > @LIMIT'))",
        ":",
        "sed -i 's/LIMIT = 2/LIMIT = 1/' steps.py",
        "its code",
    ),
    ("FILE = (HERE / 'link').resolve()\ndef f(): return int(FILE.read_text())", LINKED, "ln -sf y link", "the link"),
    (
        "import scipy.io\ndef f(): return int(scipy.io.mmread(HERE / 'data' / 'm.mtx')[0, 0])",
        "mkdir data; " + WRITE_MATRIX % 1,
        WRITE_MATRIX % 2,
        "data/m.mtx",
    ),
    (
        "import lxml.etree\ndef f(): return int(lxml.etree.parse('the \"a.xml\"'.split('\"')[1]).getroot().text)",
        "echo '<a>1</a>' > a.xml",
        "echo '<a>2</a>' > a.xml",
        "a.xml",
    ),
    (
        "import inspect\ndef scale(): return 1\ndef f(): return inspect.currentframe().f_globals['y ~ scale'[4:]]()",
        ":",
        "sed -i 's/return 1/return 2/' steps.py",
        "its code",
    ),
    (
        "def f(): return int(max(os.scandir(HERE / 'data'), key=lambda e: e.stat().st_mtime).name)",
        "mkdir data; touch data/1; touch -d 2020-01-01 data/2",
        "touch -d tomorrow data/2",
        "data/2",
    ),
    (
        "import pickle\nclass Model:\n    def n(self): return 1\n"
        "def f(): return pickle.loads(b'csteps\\nModel\\n)R.').n()",
        ":",
        "sed -i 's/return 1/return 2/' steps.py",
        "its code",
    ),
    (
        "import tempfile\ndef f():\n    path = tempfile.mkstemp()[1]\n"
        f"    os.path.getsize(path), os.remove(path)\n    return {READ}",
        DATA,
        EDIT,
        "data/a.txt",
    ),
    (
        "from concurrent.futures import ThreadPoolExecutor\n"
        f"def f(): return ThreadPoolExecutor().submit(lambda: {READ}).result()",
        DATA,
        EDIT,
        "data/a.txt",
    ),
]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("steps", "setup", "change", "reason"), first_few(5, FUNCTIONS))
def test_a_function_depends_on_all_that_it_opens_and_imports(project, site, steps, setup, change, reason):
    sh(setup.replace("PYTHON", sys.executable))
    assert_follows(python_flow(project, HERE + steps), change.replace("PYTHON", sys.executable), reason, site=site)


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "steps",
    [
        f"N = {READ}\ndef f(x): return N",
        f"import functools\n@functools.cache\ndef n(): return {READ}\ndef f(x): return n()",
        "class C:\n    n = None\n    @classmethod\n    def get(cls):\n"
        f"        cls.n = cls.n or {READ}\n        return cls.n\ndef f(x): return C.get()",
        f"SEEN = {{}}\ndef f(x):\n    if not SEEN: SEEN[0] = {READ}\n    return SEEN[0]",
        "class C:\n    n = None\n    def get(self):\n"
        f"        self.n = self.n or {READ}\n        return self.n\nc = C()\ndef f(x): return c.get()",
    ],
)
def test_what_a_worker_read_for_an_earlier_step_counts_for_the_later_ones(project, steps):
    sh(DATA)
    task = '-> (v: int) { for each x in [1, 2, 3]; python "steps:f" }'
    flow = project.flow(one_task(task, " -> (v: list)", "end(v = t.v)"), HERE + steps)
    wfexec.run(flow, jobs=1)
    sh(EDIT)
    assert wfexec.run(flow, reuse=True).outputs == {"v": [2, 2, 2]}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_what_a_pool_of_processes_reads_counts(project, method):
    sh(f"{DATA}; echo data/a.txt > sheet")
    steps = f"""import multiprocessing
def read(name): return int((HERE / name).read_text())
def f():
    with multiprocessing.get_context("{method}").Pool(1) as pool:
        return pool.apply(read, [(HERE / "sheet").read_text().strip()])"""
    assert_follows(python_flow(project, HERE + steps), EDIT, "data/a.txt")


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("kind", ["shell", "python"])
def test_a_step_that_adds_to_a_ledger_and_reads_it_runs_every_time(project, kind):
    script = 'echo x >> "$here/seen.txt"; wc -l < "$here/seen.txt"'
    steps = """def f():
    with open(HERE / "seen.txt", "a") as ledger: print("x", file=ledger)
    return len((HERE / "seen.txt").read_text().split())"""
    flow = shell_flow(project, script) if kind == "shell" else python_flow(project, HERE + steps)
    assert [wfexec.run(flow, reuse=True).outputs["v"] for _ in range(2)] == [1, 2]
    sh("seq 50 > seen.txt")
    assert wfexec.run(flow, reuse=True).outputs == {"v": 51}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "first",
    [
        """shell 'cd "$here"; rm -rf out; mkdir out'""",
        """shell 'cd "$here"; mkdir -p out; rm -f out/*.txt'""",
        'python "steps:clean"',
    ],
)
def test_a_step_that_clears_a_folder_leaves_no_old_results_in_it(project, first):
    steps = "import shutil\ndef clean(): shutil.rmtree(HERE / 'out', ignore_errors=True); (HERE / 'out').mkdir()"
    flow = project.flow(
        f"""workflow W(name: text) -> (v: text) {{ task a {{ {first} }}
        task b(name = name) -> (v: text) {{ shell 'cd "$here"; echo > "out/$name.txt"; ls out | paste -s' }}
        start enables a; a enables b; b enables end(v = b.v) }}""",
        HERE + steps,
    )
    assert [wfexec.run(flow, {"name": name}, reuse=True).outputs["v"] for name in "ab"] == ["a.txt", "b.txt"]


def test_a_file_that_was_decompressed_is_checked(project):
    sh("echo 1 | gzip > d.txt.gz")
    flow = shell_flow(project, 'cd "$here"; gunzip -kf d.txt.gz; echo 1')
    wfexec.run(flow)
    sh("echo 7 > d.txt")
    assert "d.txt, which it wrote" in reasons(wfexec.run(flow, reuse=True))["t"]


def test_a_new_variable_with_a_prefix_that_a_function_seeks_counts(project, monkeypatch):
    flow = python_flow(project, "import os\ndef f(): return 1 + sum(k.startswith('APP_') for k in os.environ)")
    assert_follows(flow, lambda: monkeypatch.setenv("APP_NEW", "1"), "APP_*")


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("order", [1, -1])
def test_a_module_that_a_script_and_a_function_share_has_one_version_in_a_run(project, order):
    project.write("conf.py", "K = 1")
    a, b = [f"""shell 'cd "$here"; {sys.executable} -B show.py'""", 'python "steps:f"'][::order]
    project.write("show.py", "import conf; print(conf.K)")
    flow = project.flow(
        f"""workflow W {{ task a -> (k: int) {{ {a} }}; task ask {{ human "?" }}; task b -> (k: int) {{ {b} }}
        start enables a; a enables ask; ask enables b; b enables end }}""",
        "import conf\ndef f(): return conf.K",
    )
    wfexec.run(flow)
    wfexec.open_run(flow).answer("ask", {})
    project.write("conf.py", "K = 22")
    with pytest.raises(wfexec.MixedVersions):
        wfexec.resume(flow)


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "call", ["runpy.run_path('script.py')['v']", "exec(open('script.py').read(), found) or found['v']"]
)
def test_what_a_script_reads_counts_for_the_function_that_runs_it(project, call):
    project.write("script.py", "v = int(open('a.txt').read())")
    project.write("a.txt", "1")
    steps = f"import os, runpy\ndef f():\n    os.chdir(os.path.dirname(__file__))\n    found = {{}}\n    return {call}"
    flow = project.flow(one_task('-> (v: int) { python "steps:f" }', " -> (v: int)", "end(v = t.v)"), steps)
    assert_follows(flow, lambda: project.write("a.txt", "2"), "a.txt")


def test_the_time_zone_counts(project, monkeypatch):
    monkeypatch.setenv("TZ", "AAA-1")
    assert_follows(shell_flow(project, "date -d @0 +%-H"), lambda: monkeypatch.setenv("TZ", "AAA-2"), "TZ")


def test_steps_that_share_a_variable_of_their_module_both_run_again(project):
    flow = project.flow(
        """workflow W(k: int) -> (v: int) {
            task a { python "steps:a" }; task b(k = k) -> (v: int) { python "steps:b" }
            start enables a; a enables b; b enables end(v = b.v) }""",
        "STATE = {'n': 1}\ndef a(): STATE['n'] = 2\ndef b(k): return STATE['n'] * k",
    )
    assert [wfexec.run(flow, {"k": k}, reuse=True, jobs=1).outputs["v"] for k in (1, 5)] == [2, 10]


TWO_STEPS = """workflow W(k: int = 0) -> (v: any) {
    task a -> (x: any) { python "steps:a" }; task b(x = a.x, k = k) -> (v: any) { python "steps:b" }
    start enables a; a enables b; b enables end(v = b.v) }"""


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("seeding", "source"), [("rng = random.Random(1)", "rng"), ("random.seed(1)", "random")])
def test_steps_that_share_a_seeded_generator_both_run_again(project, seeding, source):
    steps = f"import random\n{seeding}\ndef a(): return {source}.random()\ndef b(x, k): return {source}.random()"
    flow = project.flow(TWO_STEPS, steps)
    assert len({wfexec.run(flow, {"k": k}, reuse=True, jobs=1).outputs["v"] for k in (1, 2)}) == 1


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "steps",
    [
        "import types\nc = types.SimpleNamespace(n=1)\ndef a(): vars(c).update(n=2)\ndef b(x, k): return c.n",
        "class C:\n    n = 1\n    def fill(self): setattr(self, 'n', 2)\n"
        "c = C()\ndef a(): c.fill()\ndef b(x, k): return c.n",
        "import pandas\nT = pandas.Series([1, 2])\ndef a(): T.drop(0, inplace=True)\ndef b(x, k): return len(T)",
        "import functools\n@functools.cache\ndef load(): return [1, 2]\n"
        "def a(): rows = load(); del rows[0]\ndef b(x, k): return len(load())",
        "T = [1, 2]\ndef clean(rows): rows.pop()\ndef a(): clean(T)\ndef b(x, k): return len(T)",
        "import random\ndef a(): random.seed(1)\ndef b(x, k): return random.random()",
        "import decimal\ndef a(): decimal.getcontext().prec = 4\ndef b(x, k): return decimal.Decimal(1) / 3",
    ],
    ids=["vars", "setattr", "in place", "a cache", "an argument", "seed", "precision"],
)
def test_a_step_that_prepares_its_module_for_another_runs_again_with_it(project, steps):
    flow = project.flow(TWO_STEPS.replace("-> (x: any) ", "").replace("x = a.x", "x = 0"), steps)
    assert len({wfexec.run(flow, {"k": k}, reuse=True, jobs=1).outputs["v"] for k in (1, 2)}) == 1


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    "on_import",
    ["os.environ.setdefault('K', '1')", "import logging; logging.basicConfig(filename=HERE / 'p.txt', filemode='w')"],
)
def test_what_a_module_sets_up_on_import_is_no_reason_to_run_again(project, on_import):
    steps = "import logging\ndef a(): return 1\ndef b(x, k): return [logging.warning('b'), os.environ.get('K')]"
    flow = project.flow(TWO_STEPS, f"{HERE}{on_import}\n{steps}")
    wfexec.run(flow, jobs=1)
    assert reasons(wfexec.run(flow, reuse=True)) == {}


def test_a_package_that_was_installed_into_a_folder_counts_by_its_version(project, monkeypatch):
    project.write("lib/tool/__init__.py", "from tool.inner import N")
    project.write("lib/tool/inner.py", "N = 1")
    project.write("lib/tool-1.0.dist-info/RECORD", "tool/__init__.py,,\ntool/inner.py,,")
    project.write("lib/own.py", "N = 0")
    monkeypatch.setenv("PYTHONPATH", str(Path("lib").resolve()), prepend=os.pathsep)
    python_flow(project, "import own, tool\ndef f(): return own.N + tool.N")
    project.wfexec("flow.wfsl")
    for change, reason in (
        ("mv lib/tool-1.0.dist-info lib/tool-2.0.dist-info", "the package tool has changed from 1.0 to 2.0"),
        ("echo N=1 > lib/own.py", "its code in lib/own"),
    ):
        sh(change)
        assert reason in project.json("flow.wfsl", "--reuse")["reuse"]["again"][0]["reason"]


@pytest.mark.long
@pytest.mark.parametrize(
    "connecting",
    [
        "database = sqlalchemy.create_engine(f'sqlite:///{HERE}/d.db')",
        "database = sqlite3.connect(HERE / 'd.db')",
        "database = sqlite3.connect(HERE / 'd.db'); database.execute('pragma journal_mode = wal')",
    ],
)
def test_a_connection_that_a_module_keeps_ties_each_step_to_its_database(project, connecting):
    steps = f"""import pandas, sqlalchemy, sqlite3
{connecting}
def a(): return pandas.DataFrame({{"n": [{READ}]}}).to_sql("t", database, if_exists="replace")
def b(x, k): return int(pandas.read_sql("select n from t", database).n[0])"""
    flow = project.flow(TWO_STEPS, HERE + steps)
    for n, reuse in ((1, False), (2, False), (3, True)):
        project.write("data/a.txt", str(n))
        assert wfexec.run(flow, reuse=reuse, jobs=1).outputs == {"v": n}


def test_rows_in_a_write_ahead_log_count_and_a_checkpoint_does_not(project):
    database = sqlite3.connect("d.db")
    database.executescript("pragma journal_mode = wal; create table t(x); insert into t values (1)")
    steps = "import sqlite3\ndef f(): return sqlite3.connect(HERE / 'd.db').execute('select x from t').fetchone()[0]"
    flow = python_flow(project, HERE + steps)
    assert_follows(flow, lambda: database.executescript("update t set x = 2"), "d.db")
    database.close()
    assert reasons(wfexec.run(flow, reuse=True)) == {}


def test_a_log_of_a_runs_progress_is_no_change_of_the_folder_around_it(project):
    flow = shell_flow(project, 'ls "$here" > /dev/null; echo 1')
    project.write("run.log", project.wfexec("flow.wfsl").stderr)
    assert reasons(wfexec.run(flow, reuse=True)) == {}


def test_what_a_task_once_put_beside_an_output_does_not_reach_a_later_run(project):
    flow = project.flow("""workflow W(k: int) -> (v: text) {
        task a -> (d: file) { shell 'touch "$d"' }
        task b(d = a.d, k = k) { shell 'echo $k > "$d.part$k"' }
        task c(d = last(a).d) -> (v: text) { shell 'cat "$d".part* | paste -sd,' }
        start enables a; a enables b; b enables c; c enables end(v = c.v) }""")
    assert [wfexec.run(flow, {"k": k}, reuse=True).outputs["v"] for k in (1, 2, 1)] == ["1", "2", "1"]


def test_delivered_results_are_no_change_of_the_folder_around_them(project):
    shell_flow(project, 'ls "$here" > /dev/null; echo 1')
    project.wfexec("flow.wfsl", "--out", "out")
    assert project.json("flow.wfsl", "--out", "out", "--reuse")["reuse"]["again"] == []


def test_each_copy_depends_only_on_its_own_file(project):
    sh("echo 1 | tee a b c")
    task = '-> (v: int) { for each x in ["a", "b", "c"]; python "steps:f" }'
    flow = project.flow(
        one_task(task), HERE + "SCALE = {'k': 1}\ndef f(x): return int((HERE / x).read_text()) * SCALE['k']"
    )
    wfexec.run(flow, jobs=1)
    sh("echo 2 > a")
    assert wfexec.run(flow, reuse=True).reuse.taken == {"t": 2}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("task", "reason"),
    [
        ("""shell 'echo $(( ${#K} - 7 ))'; env K = secret("WORD")""", "the secret WORD"),
        ("""shell 'cd "$here"; perl -e "print length(shift) - 7" "$WORD"'""", "variable WORD"),
        ('python "steps:f"', "variable WORD"),
        ('python "steps:copying"', "variable WORD"),
        ("""shell "awk 'BEGIN { print length(ENVIRON[\\"WORD\\"]) - 7 }'" """, "variable WORD"),
    ],
)
def test_a_changed_variable_counts_and_is_never_stored(project, monkeypatch, task, reason):
    monkeypatch.setenv("WORD", "hunter22")
    steps = (
        "import os\ndef f(): return len(os.getenv('WORD')) - 7\ndef copying(): return len(dict(os.environ)['WORD']) - 7"
    )
    flow = project.flow(one_task(f"-> (v: int) {{ {task} }}", " -> (v: int)", "end(v = t.v)"), steps)
    assert_follows(flow, lambda: monkeypatch.setenv("WORD", "hunter222"), reason)
    assert not [path for path in Path(".wfexec").rglob("*") if path.is_file() and b"hunter22" in path.read_bytes()]


def test_relative_paths_tie_a_function_to_the_current_folder(project, monkeypatch):
    sh("echo 1 > n; mkdir sub; echo 2 > sub/n")
    flow = python_flow(project, "def f(): return int(open('n').read())")
    assert_follows(flow, lambda: monkeypatch.chdir("sub"), "the current folder")


def test_a_script_that_could_read_anything_runs_again_and_says_what_to_declare(project):
    sh(f'{DATA}; echo "$PWD/data/a.txt" | rev > list')
    flow = shell_flow(project, 'cat "$(rev "$here/list")"')
    wfexec.run(flow)
    assert "declare the file as an input" in reasons(wfexec.run(flow, reuse=True))["t"]


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("task", "steps"),
    [
        ("""shell 'mkdir -p "$here/out"; echo 1 > "$here/out/x"'""", ""),
        ("""shell 'mkdir out; echo 1 > out/x; tar cf t.tar out; tar xf t.tar -C "$here"'""", ""),
        (
            f"""shell '{sys.executable} "$here/steps.py"'""",
            "os.makedirs(HERE / 'out', exist_ok=True); (HERE / 'out' / 'x').write_text('1\\n')",
        ),
        ("""shell 'echo 1 > x; mkdir -p "$here/out"; cp x "$here/out/"'""", ""),
        (
            'python "steps:f"',
            "def f():\n    os.makedirs(HERE / 'out', exist_ok=True)\n    (HERE / 'out/x').write_text('1\\n')",
        ),
    ],
)
def test_a_file_written_beside_the_workflow_is_checked_like_an_output(project, task, steps):
    flow = project.flow(one_task(f"{{ {task} }}"), HERE + steps)
    wfexec.run(flow)
    for damage, word in (("echo 9 > out/x", "changed"), ("rm out/x", "removed")):
        assert reasons(wfexec.run(flow, reuse=True)) == {}
        sh(damage)
        assert reasons(wfexec.run(flow, reuse=True)) == {"t": f"the file out/x, which it wrote, has been {word}"}
        assert Path("out/x").read_text() == "1\n"


def test_an_edit_during_an_attempt_files_the_result_under_neither_version(project):
    sh("echo 1 > n")
    flow = python_flow(project, HERE + SLOW_READER)
    run = wfexec.submit(flow)
    eventually(Path("waiting").exists)
    sh("echo 2 > n; touch go")
    assert run.result(30).outputs == {"v": 1}
    sh("echo 1 > n")
    assert "changed while it ran" in reasons(wfexec.run(flow, reuse=True))["t"]


SLOW_READER = """
import posix
def f():
    import time
    n = int((HERE / "n").read_text())
    (HERE / "waiting").mkdir(exist_ok=True)
    while not posix.access(HERE / "go", os.F_OK):  # this is not observed
        time.sleep(0.01)
    return n
"""


def test_a_big_file_is_hashed_once(project, monkeypatch):
    from wfexec.dependencies import digests

    Path("big").write_bytes(os.urandom(2_000_000))
    flow = project.flow(one_task("""(f: file = "big") { shell 'wc -c < "$f"' }"""))
    wfexec.run(flow)
    hashed = []
    real = digests.file_digest
    monkeypatch.setattr(digests, "file_digest", lambda file, name: hashed.append(file.name) or real(file, name))
    assert (wfexec.run(flow, reuse=True).reuse.taken, hashed) == ({"t": 1}, [])
    before = Path("big").stat()
    Path("big").write_bytes(os.urandom(2_000_000))
    os.utime("big", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert wfexec.run(flow, reuse=True).reuse.taken == {}


@pytest.mark.long
def test_every_row_of_a_long_table_is_reused(project):
    project.flow(one_task("""(n = n, luck = uniform(0, 1)) { shell 'echo $n' }""", "(n: int)"))
    project.write("rows.csv", "n\n" + "\n".join(map(str, range(23))))
    project.wfexec("flow.wfsl", "--cases", "rows.csv")
    runs = project.json("flow.wfsl", "--cases", "rows.csv", "--reuse")["runs"]
    assert [run["reuse"] for run in runs] == [{"taken": {"t": 1}, "again": []}] * 23


@pytest.mark.long
def test_equal_rows_keep_their_own_seeds(project):
    task = """(luck = uniform(0, 1)) -> (v: real) { shell 'echo $luck' }"""
    project.flow(one_task(task, "(n: int) -> (v: real)", "end(v = t.v)"))
    project.write("rows.csv", "n\n1\n2\n1\n1")
    tables = [project.json("flow.wfsl", "--cases", "rows.csv", "--reuse")["runs"] for _ in range(3)]
    first, *later = ([run["outputs"]["v"] for run in runs] for runs in tables)
    assert (len(set(first)), later) == (4, [first, first])


@pytest.mark.long
def test_a_step_that_attaches_a_database_runs_again(project):
    flow = python_flow(
        project,
        "import sqlite3\ndef f(): return len(sqlite3.connect('').execute('attach ? as d', ['d.db']).fetchall())",
    )
    wfexec.run(flow)
    assert "attaches a database" in reasons(wfexec.run(flow, reuse=True))["t"]


# ---- Answers

APPROVAL = """workflow W(amount: int = 5, quote: file = "quote.txt") -> (paid: int) {
    var bonus: int = 0
    task draft -> (sum: int) { shell 'cat "$here/rate"' }
    task redact { shell 'true' }
    task review(quote = quote) -> (ok: bool) { human "Approve?" }
    task pay(s = last(draft).sum * amount + bonus) -> (paid: int) { shell 'echo $s' }
    start enables draft; draft enables redact; redact enables review; review enables pay if review.ok
    pay enables end(paid = pay.paid) }"""


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("sed -i 's/echo $s/echo  $s/' flow.wfsl", None),
        ("sed -i 's/int = 5/int = 50/' flow.wfsl", "the run's input `amount` has changed"),
        ("echo 2 > rate", "`draft`, which comes before it, has changed"),
        ("echo dear > quote.txt", "the file in its input `quote` has changed"),
        ("sed -i 's/int = 0/int = 900/' flow.wfsl", "the workflow's variables have changed"),
        ("sed -i 's/redact; redact enables //; /task redact/d' flow.wfsl", "`redact` came before it, and now does not"),
    ],
)
def test_an_answer_carries_over_only_after_the_same_work(project, change, reason):
    sh("echo 1 > rate; echo cheap > quote.txt")
    wfexec.run(flow := project.flow(APPROVAL))
    wfexec.open_run(flow).answer("review", {"ok": True})
    assert wfexec.resume(flow).outputs == {"paid": 5}
    sh(change)
    status = wfexec.run(flow, reuse=True)
    assert (status.state, reasons(status).get("review")) == ("waiting" if reason else "done", reason)


def test_a_question_that_an_equal_run_still_holds_is_asked_for_that_reason(project):
    flow = project.flow(one_task('(n = n) -> (ok: bool) { human "Approve?" }', "(n: int)"))
    wfexec.run(flow, {"n": 1})
    wfexec.open_run(flow).answer("t", {"ok": True})
    wfexec.resume(flow)
    waiting = wfexec.run(flow, {"n": 2})
    assert reasons(wfexec.run(flow, {"n": 2}, reuse=True)) == {"t": f"run {waiting.run} has not finished it"}

"""Tests reuse where a program, and not its command line, says which file is written or read."""

import shutil
import subprocess
from pathlib import Path

import pytest

import wfexec
from support import one_task


def write_flow(project, script, reader):
    project.flow(f"""workflow W(v: text) -> (n: int) {{
        task write(v = v) {{ shell '''{script} ''' }}; task read -> (n: int) {{ shell '{reader}' }}
        start enables write; write enables read; read enables end(n = read.n) }}""")


@pytest.mark.parametrize(
    "script",
    [
        '''sqlite3 "$here/d.db" ".once '$here/report.txt'" "select $v"''',
        'cd "$here"; sqlite3 -cmd ".param set :v $v" d.db < export.sql',
        'cd "$here"; sqlite3 -cmd ".param set :v $v" d.db ".read export.sql"',
        'cd "$here"; perl write.pl "$v"',
    ],
)
def test_a_file_that_a_program_writes_by_its_own_commands_or_settings_is_checked(project, script):
    project.write("export.sql", ".output report.txt\nselect :v;\n")
    project.write("settings.txt", "report.txt")
    project.write("write.pl", 'open(S, "settings.txt"); open(F, ">", <S>); print F $ARGV[0];')
    write_flow(project, script, 'cat "$here/report.txt"')
    assert [wfexec.run("flow.wfsl", {"v": v}, reuse=True).outputs["n"] for v in "121"] == [1, 2, 1]


def test_awk_may_split_a_table_into_a_folder_again(project):
    split = """awk -v d="$here/parts" '{print > (d "/" $1 ".txt")}'"""
    write_flow(project, f'mkdir -p "$here/parts"; seq "$v" | {split}', 'cat "$here"/parts/*.txt | wc -l')
    assert [wfexec.run("flow.wfsl", {"v": v}).outputs for v in "23"] == [{"n": 2}, {"n": 3}]


@pytest.mark.skipif(not shutil.which("samtools"), reason="needs samtools")
def test_the_reference_that_a_cram_file_names_is_a_dependency(project):
    reference = project.write("ref/genome.fa", ">c\nACGTACGTAC\n")
    reads = "@SQ\tSN:c\tLN:10\nr\t0\tc\t1\t60\t4M\t*\t0\t0\tACGT\tIIII\n"
    command = ["samtools", "view", "-C", "-T", reference.resolve(), "-o", project.folder / "a.cram"]
    subprocess.run(command, input=reads, text=True, check=True)
    write_flow(project, "true", 'samtools view -c "$here/a.cram"')
    assert [wfexec.run("flow.wfsl", {"v": ""}, reuse=True).reuse.again for _ in range(2)][-1] == []
    project.write("ref/genome.fa", ">c\nACGTACGTAA\n")
    assert "genome.fa has changed" in wfexec.run("flow.wfsl", {"v": ""}, reuse=True).reuse.again[0].reason


def test_files_that_are_written_under_a_prefix_are_checked(project):
    project.write("work/reads.txt", "1\n" * 12)
    write_flow(project, 'split -d -l "$v" "$here/work/reads.txt" "$here/work/part"', 'wc -l < "$here/work/part00"')
    assert [wfexec.run("flow.wfsl", {"v": v}, reuse=True).outputs["n"] for v in "686"] == [6, 8, 6]


CHUNKS = """workflow W(n: int) -> (total: int) {
    task fetch -> (reads: file) { shell 'seq 12 > "$reads"' }
    task chunk(reads: file = fetch.reads, n = n) { shell 'split -d -n "l/$n" "$reads" "$reads.part"' }
    task count(reads: file = fetch.reads) -> (total: int) { shell 'cat "$reads".part* | wc -l' }
    start enables fetch; fetch enables chunk; chunk enables count; count enables end(total = count.total) }"""


def test_chunks_beside_an_output_are_those_of_the_current_run(project):
    flow = project.flow(CHUNKS)
    assert [wfexec.run(flow, {"n": n}, reuse=True).outputs["total"] for n in (3, 2, 3, 2)] == [12] * 4


@pytest.mark.long
def test_old_chunks_beside_an_output_are_removed_after_a_cleaning_too(project):
    flow = project.flow(CHUNKS)
    for _ in range(2):
        wfexec.run(flow, {"n": 3}, reuse=True)
    project.wfexec("clean", flow, "--keep-latest", "1")
    assert wfexec.run(flow, {"n": 2}, reuse=True).outputs == {"total": 12}


@pytest.mark.long
def test_a_cleaning_keeps_what_a_kept_result_links_to(project):
    flow = project.flow("""workflow W -> (all: folder) {
        task make -> (log: file) { shell 'echo 1 > "$log"' }
        task gather(log: file = make.log) -> (all: folder) { shell 'mkdir -p "$all"; ln -s "$log" "$all"/' }
        start enables make; make enables gather; gather enables end(all = gather.all) }""")
    wfexec.run(flow)
    gathered = project.json(flow, "--force", "make")["outputs"]["all"]
    project.wfexec("clean", flow, "--keep-latest", "1")
    assert Path(gathered, "log").read_text() == "1\n"


@pytest.mark.parametrize(
    "steps",
    [
        """import dataclasses, typing
@dataclasses.dataclass
class Order:
    lines: list["Line"]
@dataclasses.dataclass
class Line:
    rate: int = 19
def work(): return typing.get_type_hints(Order)["lines"].__args__[0]().rate
""",
        """import json, logging.config, pathlib
from helpers import unused
def work():
    name = json.loads(pathlib.Path(__file__).with_name("settings.json").read_text())["rule"]
    return logging.config.BaseConfigurator({}).resolve(name)() + unused()
""",
    ],
)
def test_code_that_only_a_text_names_is_a_dependency(project, steps):
    project.write("settings.json", '{"rule": "helpers.rate"}')
    project.flow(one_task('-> (n: int) { python "steps:work" }', " -> (n: int)", "end(n = t.n)"))
    for rate in (19, 7):
        project.write("steps.py", steps.replace("19", str(rate)))
        project.write("helpers.py", f"def unused(): return 0\ndef rate(): return {rate}\n")
        assert wfexec.run("flow.wfsl", reuse=True).outputs == {"n": rate}


@pytest.mark.parametrize(
    ("command", "edited"),
    [
        *((f"grep {options} list.txt data.txt", "list.txt") for options in ("-vf", "-wFf", "--file", "-A1 -wf")),
        *((f"grep {options} data.txt", "data.txt") for options in ("-v x", "-F a", "-v -- -z", "-L x", "-m 9 a")),
        *((f"sed {options} list.txt data.txt", "list.txt") for options in ("-Ef", "-nf", "--file")),
        ("awk '{ while ((getline line < $0) > 0) print line }' conf/files.txt", "data.txt"),
    ],
)
def test_a_file_counts_after_any_spelling_of_its_option(project, command, edited):
    for name, text in {"list.txt": "p\n", "data.txt": "a\np\n", "conf/files.txt": "data.txt\n"}.items():
        project.write(name, text)
    write_flow(project, f'cd "$here"; {command} >/dev/null || true', "echo 1")
    wfexec.run("flow.wfsl", {"v": ""})
    assert wfexec.run("flow.wfsl", {"v": ""}, reuse=True).reuse.again == []
    project.write(edited, "q\n")
    assert edited in wfexec.run("flow.wfsl", {"v": ""}, reuse=True).reuse.again[0].reason

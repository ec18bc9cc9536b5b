"""Tests reuse where a program, and not its command line, says which file is written or read."""

import shutil
import subprocess

import pytest

import wfexec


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

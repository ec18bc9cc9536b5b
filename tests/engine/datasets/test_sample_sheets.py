"""Tests `table(…)`, grids, and the names under which copies go."""

import pytest
import xlsxwriter

import wfexec
from support import Play, one_task, problems_of
from wfexec.datasets.sample_sheets import read_records
from wfexec.kernel.item_names import names_of

CLEAN = "sample,dose,paired,note\nA,1.5,true,first\nB,2,false,\n"
ROWS = [
    {"sample": "A", "dose": 1.5, "paired": True, "note": "first"},
    {"sample": "B", "dose": 2, "paired": False, "note": None},
]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        ("Run 7;;;\n\n" + CLEAN.replace(",", ";").replace(".", ",") + ";;;\n").encode("utf-8-sig"),
        (
            "# made on Monday, by hand\n" + CLEAN.replace("sample,dose", "Sample, DOSE ").replace("true", "TRUE")
        ).encode(),
    ],
    ids=["clean", "tabs", "title and decimal commas", "remark and letter case"],
)
def test_a_sheet_gives_the_same_rows_however_it_was_saved(tmp_path, content):
    (tmp_path / "s.csv").write_bytes(content)
    assert read_records(tmp_path / "s.csv", {"sample", "dose"}) == ROWS


@pytest.mark.parametrize(
    ("separator", "cell"), [("\t", "a.fq,b.fq"), (",", "x;y;z"), ("\t", "treated, 2h"), (";", "a|b|c")]
)
def test_a_list_in_a_cell_does_not_decide_the_separator(tmp_path, separator, cell):
    (tmp_path / "s").write_text(f"sample{separator}parts\n" + "".join(f"{name}{separator}{cell}\n" for name in "ABC"))
    assert read_records(tmp_path / "s", ()) == [{"sample": name, "parts": cell} for name in "ABC"]


def test_a_header_may_hold_numbers_beside_a_name_that_the_workflow_uses(tmp_path):
    (tmp_path / "s.csv").write_text("gene,0,24\nabc,1,2\n")
    assert read_records(tmp_path / "s.csv", {"gene"}) == [{"gene": "abc", "0": 1, "24": 2}]


def test_a_name_keeps_its_last_zero(tmp_path):
    (tmp_path / "s.csv").write_text("sample,dose\n1.10,1.10\n1.20,1.20\n")
    assert read_records(tmp_path / "s.csv", ())[0] == {"sample": "1.10", "dose": 1.1}


def test_a_workbook_gives_the_same_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "s.xlsx") as book:
        book.add_worksheet("Notes").write_row(0, 0, ["about", "this"])
        sheet = book.add_worksheet("Samples")
        for number, row in enumerate([ROWS[0].keys(), *(row.values() for row in ROWS)]):
            sheet.write_row(number, 0, list(row))
    assert read_records(tmp_path / "s.xlsx#Samples", ()) == ROWS


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("007 8", ["007", "8"]),
        ("1.1 1.10", ["1.1", "1.10"]),
        ("2E4 1", ["2E4", "1"]),
        ("1_2 3", ["1_2", "3"]),
        ("1.2.3 2", ["1.2.3", "2"]),
        ("mean min", ["mean", "min"]),
        ("n/a 3 #N/A", [None, 3, None]),
        ("NA NL", ["NA", "NL"]),
        ("2 2.0 NA -1e-3 0.5", [2, 2.0, None, -0.001, 0.5]),
    ],
)
def test_a_column_is_numbers_only_if_nothing_is_lost_by_that(tmp_path, cells, values):
    (tmp_path / "s.csv").write_text("k,v\n" + "".join(f"x,{cell}\n" for cell in cells.split()))
    assert [row["v"] for row in read_records(tmp_path / "s.csv", ())] == values


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "twice"),
        ("a,b\n1,2,3\n", "under no heading"),
        ("a,b\nx,1\n#y,2\n", "begins with `#`"),
        ("a,b\nx,1\nTotal,1\n", "totals"),
        ("1,2\n3,4\n", "no header"),
        ("a.fq,north\nb.fq,south\n", "no header"),
        ("a,treated\nb,control\nc,treated\n", "no header"),
        ("name\nSmith, John\nDoe, Jane\n", "heading of a single column"),
        ('a,b\nx,"1,2"\ny,1\n', "a number or a list"),
        ("a\tb\nx\t64,128\n", "a number or a list"),
        (",b\nw,x\ny,z\n", "give its column a heading"),
        ("a,b\n,mg\nx,1\n", "row of units"),
        ("a,b\nx,#DIV/0!\ny,1\n", "spreadsheet's error"),
    ],
)
def test_a_doubtful_sheet_fails_the_run_with_its_cause(project, text, cause):
    project.write("s.csv", text)
    status = wfexec.run(project.flow(one_task('{ for each row in table("s.csv") }')))
    assert cause in status.fault.message and "s.csv" in status.fault.message


@pytest.mark.parametrize("condition", ["r.chrom == 1", "r.chrom != 1.0", 'r.batch in ["1"]', "r.chrom not in [1, 2]"])
def test_a_cell_is_not_passed_over_for_being_a_text_or_a_number(project, condition):
    project.write("s.csv", "chrom,batch\n1,1\nX,2\n")
    chosen = f'end(rows = [r for r in table("s.csv") if {condition}])'
    assert "can never equal" in wfexec.run(project.flow(one_task("", "-> (rows: list)", chosen))).fault.message


def test_a_run_keeps_the_rows_that_it_has_read(project):
    project.write("s.csv", CLEAN)
    text = """workflow W -> (before: list, after: list) {
        task a -> (names: list) { compute names = [row.sample for row in table("s.csv")] }
        task ask { human "Go on?" }
        start enables a; a enables ask
        ask enables end(before = a.names, after = [row.sample for row in table("s.csv")])
    }"""
    wfexec.run(project.flow(text))
    project.write("s.csv", "sample\nZ\n")
    wfexec.open_run("flow.wfsl").answer("ask")
    assert wfexec.resume("flow.wfsl", recovery="replay").outputs == {"before": ["A", "B"], "after": ["A", "B"]}


def test_a_sheet_that_the_run_itself_writes_is_read_as_it_is_then(project):
    project.write("s.csv", "n\n1\n")
    text = """workflow W -> (ns: list) {
        task a(first = table("s.csv")[0].n) -> (made: file) {
            shell 'printf "n\\n2\\n" > "$here/s.csv"; printf "n\\n%s\\n" $((first + 2)) > "$made"'
        }
        start enables a
        a enables end(ns = [row.n for file in ["s.csv", a.made] for row in table(file)])
    }"""
    assert wfexec.run(project.flow(text)).outputs == {"ns": [2, 3]}


def test_a_simulation_reads_the_sheet_too(project):
    project.write("s.csv", CLEAN)
    flow = project.flow(one_task('{ for each row in table("s.csv"); takes row.dose * 1 min; limit 1 }'))
    assert "3.5" in project.wfexec("simulate", flow).stdout


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("[[a, b] for a in [1, 2] for b in [3, 4]]", [[1, 3], [1, 4], [2, 3], [2, 4]]),
        ("[b for a in range(4) if a != 2 for b in range(a) if b != 1]", [0, 0, 2]),
        ("[[b for b in a] for a in [[1], [2, 3]]]", [[1], [2, 3]]),
        ("[a + b + c for a in [1] for b in [10, 20] for c in [a * 100]]", [111, 121]),
    ],
)
def test_a_comprehension_has_any_number_of_loops(expression, value):
    assert Play(one_task("", "-> (x: list)", f"end(x = {expression})")).ending.data["outputs"] == {"x": value}


def test_a_loop_sees_only_the_loops_before_it():
    (problem,) = problems_of(one_task("", "-> (x: list)", "end(x = [a for a in b for b in [[1]]])"))
    assert "`b`" in problem.message


@pytest.mark.parametrize(
    ("items", "names"),
    [
        (["/data/a.fq", "/data/b.fq"], ["a.fq", "b.fq"]),
        (["/x/a.fq", "/y/a.fq"], ["0", "1"]),
        ([0, 1], ["0", "1"]),
        ([{"sample": 7, "file": "a"}, {"sample": 8, "file": "b"}], ["=7", "=8"]),
        ([{"a": a, "b": b} for a in (1, 1.0) for b in (2,)], ["a=1", "a=1.0"]),
        ([5, 0], ["=5", "=0"]),
        ([{"group": "x", "Sample": "A"}, {"group": "y", "Sample": "B"}], ["A", "B"]),
        ([{"sample": "A", "lane": 1}, {"sample": "A", "lane": 2}], ["lane=1", "lane=2"]),
        ([{"a": a, "b": b, "c": 0} for a in (1, 2) for b in (3, 4)], ["a=1, b=3", "a=1, b=4", "a=2, b=3", "a=2, b=4"]),
    ],
)
def test_items_get_short_names_that_differ(items, names):
    assert names_of(items) == names


def test_copies_go_by_name_in_progress_logs_and_faults(project):
    project.write("s.csv", CLEAN)
    project.flow(one_task("""(name = row.sample) { for each row in table("s.csv"); shell '[ $name = A ]' }"""))
    printed = project.wfexec("flow.wfsl", code=1).stderr
    assert "t[A]: done" in printed and "(for the item B)" in printed
    assert "in the workflow or in `s.csv`" in project.wfexec("why", "flow.wfsl", "t[A]").stdout
    log = project.wfexec("log", "flow.wfsl", "--task", "t[B]").stdout
    assert "t[B]" in log and "t[A]" not in log
    assert wfexec.open_run("flow.wfsl").task("t[1]").activations[0].title == "t[B]"


def test_resuming_says_that_the_run_keeps_the_rows_of_an_edited_sheet(project):
    project.write("s.csv", "path\nmisspelt\n")
    wfexec.run(project.flow(one_task("""(path = row.path) { for each row in table("s.csv"); shell 'ls "$path"' }""")))
    project.write("s.csv", "path\n.\n")
    assert "s.csv has changed, and this run keeps the rows" in " ".join(wfexec.resume("flow.wfsl").warnings)


@pytest.mark.parametrize(
    ("script", "state"),
    [('echo $(( $(cat "$reads" | wc -l) ))', "failed"), ('[ -e "$reads" ] || echo "no $reads" >&2', "done")],
)
def test_a_misspelt_path_in_a_sheet_is_not_counted_as_an_empty_file(project, script, state):
    project.write("s.csv", "path\ntypo.fq\n")
    project.flow(one_task(f"""(reads: file = row.path) {{ for each row in table("s.csv"); shell '{script}' }}"""))
    assert "typo.fq does not exist" in project.wfexec("flow.wfsl", "--reuse", "--dry-run").stdout
    assert wfexec.run("flow.wfsl").state == state

import pytest

from wfsl.spelling import read_value
from wfsl.tables import BadTable, CsvRows, read_table
from wfsl.types import BOOL, DURATION, INT, REAL, TEXT, Type
from wfsl.values import BadValue

NAMES = ["name", "body_mass"]


@pytest.mark.parametrize(
    "text",
    [
        "name,body_mass\nAda,61\nBo,70\n",
        "name;body_mass\r\nAda;61\r\nBo;70",
        "name\tbody_mass\rAda\t61\rBo\t70\r",
        "Body Mass | NAME\n61 | Ada\n70 | Bo\n",
        'Patients, week 4\n\nname,body_mass\n"Ada", 61\n,\n\nBo,70\n\n',
        "sep=;\nPatients;;\nname;body_mass;\nAda;61;\nBo;70;\n",
        ",name,body_mass\n,Ada,61\n,name,body_mass\n,Bo,70\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    rows = list(read_table(CsvRows(text), NAMES).rows.values())
    assert rows == [{"name": "Ada", "body_mass": "61"}, {"name": "Bo", "body_mass": "70"}]


def test_one_column_may_hold_decimal_commas():
    assert list(read_table(CsvRows("body_mass\n61,5\n"), NAMES).rows.values()) == [{"body_mass": "61,5"}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("name,body_mass\n", "no rows"),
        ("name,bodymas\nAda,61\n", "did you mean `body_mass`?"),
        ("name,Name\nAda,Bo\n", "twice"),
        ("name,body_mass\nAda,61\nLovelace, Ada,61\n", "line 3 has a cell under no heading"),
        ("name,body_mass\nAda\n", "line 2 has 1 cell"),
        ('name,body_mass\nAda,"61\nBo,70\n', "line 2 has a quotation mark"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(text, words):
    with pytest.raises(BadTable) as refusal:
        read_table(CsvRows(text), NAMES)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "type", "value"),
    [
        (" 42 ", INT, 42),
        ("4 GB", INT, 4_000_000_000),
        ("2,5", REAL, 2.5),
        ("30%", REAL, 0.3),
        ("1e-3", REAL, 0.001),
        ("12 MIN", DURATION, 720),
        ("Yes", BOOL, True),
        ("007", TEXT, "007"),
        ("OUTPATIENT", Type("text", choices=("inpatient", "outpatient")), "outpatient"),
    ],
)
def test_values_read_as_people_type_them(text, type, value):
    assert read_value(text, type) == value


@pytest.mark.parametrize(("text", "type"), [("1,234", REAL), ("nan", REAL), ("3 h", INT), ("maybe", BOOL)])
def test_a_doubtful_value_is_refused(text, type):
    with pytest.raises(BadValue, match=text):
        read_value(text, type)


def test_a_row_of_totals_is_not_taken_for_a_case():
    with pytest.raises(BadTable, match=r"line 4 .* totals"):
        read_table(CsvRows("name,age\nAda,36\nBo,7\nTotal,43\n"), ["name", "age"])

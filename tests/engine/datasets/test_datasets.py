from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from wfexec.datasets.arrivals import read_arrivals
from wfexec.datasets.samples import SampleColumn, read_column
from wfexec.errors import Refusal
from wfsl import limits
from wfsl.types import BOOL, DURATION, FILE, INT, REAL, TEXT, Type

TIMES = [8 * 3600 + 300, 86400 + 13 * 3600]
CARE = Type("text", lineage=("Care",), choices=("inpatient", "outpatient"))


@pytest.fixture
def arrivals(project):
    def read(text, *columns, unit=None, order=None, **inputs):
        return read_arrivals(project.write("a.csv", text), columns, inputs, unit, order)

    return read


@pytest.fixture
def column(project):
    return lambda text, as_duration=True: read_column(project.write("t.csv", text), "Examine", as_duration)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2026-01-31T08:05", "2026-02-01T13:00"),
        ("2026-01-31 08:05:00.000", "2026-02-01 13:00:00.000"),
        ("2026-01-31T08:05:00+01:00", "2026-02-01T13:00:00+01:00"),
        ("2026-01-31T08:05:00Z", "2026-02-01T13:00:00Z"),
        ("2026-01-31 08:05 CET", "2026-02-01 13:00 CET"),
        ("20260131T080500", "20260201T130000"),
        ("31.01.2026 08:05", "01.02.2026 13:00"),
        ("1/31/2026 8:05 AM", "2/1/2026 1:00 PM"),
        ("1/31/26, 8:05\u202fa.m.", "2/1/26, 1 pm"),
        ("31/01/26 08:05", "01/02/26 13:00"),
        ("31-Jan-2026 08:05", "01-Feb-26 13:00"),
        ("Jan 31, 2026 8:05am", "Sunday, February 1st, 2026 at 1:00 PM"),
        ("Sat Jan 31 08:05:00 2026", "Sun, 01 Feb 2026 13:00:00"),
        ("2026/01/31 8:05", "2026/2/1 13:00"),
    ],
)
def test_dates_in_every_spelling(arrivals, first, second):
    found = arrivals(f'id,When\n1,"{first}"\n2,"{second}"\n')
    assert (found.times, found.weekday, found.notes) == (TIMES, 5, [])
    assert found.epoch == datetime(2026, 1, 31, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("named", [(), ("arrived",)])
@pytest.mark.parametrize(
    "text",
    [
        "Arrived,Weight\n2026-01-31 08:05,1234.5\n2026-02-01 13:00,\n",
        "\ufeffsep=;\r\nARRIVED;weight;\r\n31.01.2026 08:05;1.234,5;\r\n;;\r\n01.02.2026 13:00;;\r\nTotal;1.234,5;\r\n",
        'Arrivals, "all\n\nExported\t2026-03-01\nArrived\tWeight\n2026-01-31 08:05\t1 234,5\n2026-02-01 13:00\n',
        'Who,Arrived,Weight\nA,2026-01-31 08:05,"1,234.5"\nwho,arrived,weight\nB,2026-02-01 13:00,\nTotal:,,9\n',
    ],
)
def test_files_as_spreadsheets_save_them(arrivals, text, named):
    found = arrivals(text, *named, weight=REAL, absent=TEXT)
    assert (found.times, found.inputs) == (TIMES, [{"weight": 1234.5}, {}])


def test_the_order_of_day_and_month_is_decided_for_the_column(arrivals):
    text = "When\n01/02/2026 00:01\n02/02/2026 00:01\n"
    assert arrivals(text, order="day").times == [60, 86460]
    assert arrivals(text, order="month").times == [60, 31 * 86400 + 60]
    assert arrivals(text + "13/02/2026 00:01\n").times[:2] == arrivals(text.replace("/", ".")).times == [60, 86460]
    with pytest.raises(Refusal, match=r"`a.csv`: line 2, column `When`.*`day first` or `month first`"):
        arrivals(text)
    with pytest.raises(Refusal, match="no date `13/02/2026` when the month comes first"):
        arrivals(text + "13/02/2026 00:01\n", order="month")


@pytest.mark.parametrize("named", [(), ("Date", "Time"), ("Time", "Date")])
def test_a_date_and_a_time_in_two_columns(arrivals, named):
    assert arrivals("Date,Time\n31/01/2026,8:05 AM\n01/02/2026 00:00,13:00\n", *named).times == TIMES


def test_offsets_count_from_a_monday(arrivals):
    found = arrivals("id;Arrival time (min)\n7;0\n8;1,5\n", unit=60)
    assert (found.times, found.weekday, found.epoch) == ([0, 90], 0, datetime(2024, 1, 1, tzinfo=UTC).timestamp())
    assert arrivals("x,stay\n0,1 h\n90 s,2 h\n25:00,0:30\n", stay=DURATION).times == [0, 90, 90000]
    assert arrivals("x\n12:05 AM\n12:05 PM\n").times == [300, 43500]


def test_inputs_follow_their_rows_and_are_held_to_their_types(arrivals, project):
    scan = project.write("scan.png", "")
    text = "time,Care,is urgent,stay,scan,other\n2 h,Inpatient,yes,1:30,,?\n1 h,,,12 minutes,scan.png,?\n"
    found = arrivals(text, care=CARE, is_urgent=BOOL, stay=DURATION, scan=FILE)
    assert found.inputs == [{"stay": 720, "scan": str(scan)}, {"care": "inpatient", "is_urgent": True, "stay": 5400}]
    assert found.notes == ["`a.csv`: the rows are out of order, first at line 3, and were sorted by time"]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("When\n2026-01-31\n2026-01-31 08:00\n", "midnight is taken for 1 row"),
        ("When\n2026-03-28T08:00+01:00\n2026-03-29T08:00+02:00\n", "several zones"),
        ("When\n2016-01-31 08:00\n2026-01-31 08:00\n", "over a year before line 3"),
    ],
)
def test_notes(arrivals, text, note):
    assert note in " ".join(arrivals(text).notes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("Arrived\n", "a header and no rows"),
        ("2026-01-31 08:05\n2026-01-31 08:06\n", "no header"),
        ("In,Out\n2026-01-31 08:05,2026-01-31 09:00\n", '`at "In"` or `at "Out"`'),
        ("Day,Stay\n2026-01-31,12 min\n", '`at "Day"` or `at "Stay"`'),
        ("id,service time\n1,2\n", "no column clearly says"),
        ("Arrived\n45321.35\n", "`in min`.*serial dates"),
        ("Arrived\n1 min\n-2 min\n", "line 3.*negative"),
        ("Arrived,n\n1 min,1\n,2\n", "line 3.*missing"),
        ("Arrived,n\n1 min,1.5\n", "line 2, column `n`: expected `int`"),
        ("Arrived,n\n1 min,1,5\n", "line 2 has a cell under no heading"),
        ("Arrived\n2026-02-30 08:00\n", "no date `2026-02-30"),
        ("Arrived\n2026-02-03 25:00\n", "not a time of day"),
        ("Arrived\n2026-02-03 08:00\nsoon\n", "line 3.*expected a date"),
        ("Arrived\n13/01/2026 08:00\n01/14/2026 08:00\n", "line 3.*line 2.*in one way"),
        ('Arrived\n1 min\n"2 min\n', "line 3 has a quotation mark"),
    ],
)
def test_bad_arrivals_are_refused_by_their_cause(arrivals, text, message):
    with pytest.raises(Refusal, match=message):
        arrivals(text, n=INT)


@pytest.mark.parametrize(
    "text",
    [
        "Examine\n12.5\n1234\n",
        "Examine\n12,5\n1.234\n",
        'examine,Other\n12.5,1\n\n"1,234",2\n,3\n,4\n',
        "Examine\nTimes, in minutes\n\nWho;EXAMINE\nA;12,5\nB;1 234\nTotal;1246,5\nAverage;623,25\n",
        "id\tExamine\n1\t1.25E1\nSubtotal\t12.5\n2\t1'234\n",
    ],
)
def test_plain_numbers(column, text):
    assert column(text) == SampleColumn([12.5, 1234], has_units=False)


def test_durations_with_units(column):
    cells = ["90 min", "1.5 h", "1,5 h", "90 Minutes", "1:30", "01:30:00", "1h 30m", "5400s", "0 days 01:30:00"]
    assert column("\n".join(["Examine", *cells])) == SampleColumn([5400] * len(cells), has_units=True)


def test_other_columns_may_be_words_or_negative_or_have_gaps(column):
    assert column("Examine,n\ntotal,1\n,2\n3,3\npartial,4\ntotal,5", False).values == ["total", "3", "partial", "total"]
    assert column("Examine\n-1\n30%\n", False) == SampleColumn([-1, 0.3], has_units=False)
    with pytest.raises(Refusal, match=r"line 4.*`n/a`"):
        column("Examine\n1\n2\nn/a\n", False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Examin\n1\n", "no column `Examine`; did you mean `Examin`"),
        ("Examine,Examine\n1,2\n", "twice"),
        ("Examine,n\n,1\n", "is empty"),
        ("Examine,n\n1,1\n,2\n3,3\n", "line 3, column `Examine`: the duration is missing"),
        ("Examine\n1\n-2\n", "line 3.*negative"),
        ("Examine\n1\nNaN\n", "line 3.*`NaN`"),
        ("Examine\n1e999\n", "too large"),
        ("Examine\n1.2.3\n", "not a number"),
        ("Examine\n1 min\n2\n", "line 3.*no unit.*line 2"),
        ('Examine,n\n"1,234",1\n', "could mean 1234 or"),
        ("Examine;n\n1.234;1\n", "could mean 1234 or"),
        ("Examine\n1\n2\n3\n4\n5\n15\n", "line 7.*sum of the cells above"),
    ],
)
def test_bad_samples_are_refused_by_their_cause(column, text, message):
    with pytest.raises(Refusal, match=message):
        column(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Examine\n\x81", "not text in UTF-8"),
        (b"PK\x03\x04 and no more", "cannot be read as a workbook"),
        (b"1\n" * (limits.DATASET_ROWS + 100), "limit of 2,000,000"),
    ],
    ids=["not text", "damaged workbook", "long"],
)
def test_files_that_cannot_be_read(project, content, message):
    Path("t.csv").write_bytes(content)
    with pytest.raises(Refusal, match=message):
        read_column(Path("t.csv"), "Examine", True)
    with pytest.raises(Refusal, match=r"`absent\.csv`: cannot read it"):
        read_column(Path("absent.csv"), "Examine", True)


@pytest.mark.long
def test_a_hundred_thousand_rows_are_all_read(arrivals):
    start = datetime(2026, 1, 1)
    text = "".join(f"{start + timedelta(seconds=37 * n):%d/%m/%Y %H:%M:%S},{n % 5}\n" for n in range(100_000))
    assert arrivals("When,n\n" + text, n=INT).times[-1] == 37 * 99_999


@pytest.mark.parametrize("times", [("8.05", "13.00"), ("8h05", "13h00"), ("0805", "1300"), ("8.05 Uhr", "13.00 Uhr")])
def test_a_column_that_may_hold_times_of_day_is_read_once_it_is_named(arrivals, times):
    text = "Datum;Uhrzeit\n24.03.2026;{}\n25.03.2026;{}\n".format(*times)
    with pytest.raises(Refusal, match='`at "Datum"` or `at "Datum", "Uhrzeit"`'):
        arrivals(text)
    assert arrivals(text, "Datum", "Uhrzeit").times == TIMES
    assert "no time of day in `Datum`; if another column" in arrivals(text, "Datum").notes[0]

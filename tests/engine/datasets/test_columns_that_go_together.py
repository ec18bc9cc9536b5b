"""Tables as analysts keep them, in which a column may or may not belong to another."""

from statistics import fmean

import pytest
from xlsxwriter import Workbook

import wfexec
from wfexec.datasets.arrivals import read_arrivals
from wfexec.datasets.samples import read_column
from wfexec.errors import Refusal
from wfsl.types import DURATION, INT

MARCH_2 = "2026-03-02"
MARCH_3 = "2026-03-03"


@pytest.fixture
def arrivals(project):
    """Reads a table of arrivals whose rows are separated by ` | `. All of the inputs have defaults."""

    def read(rows, *columns, **inputs):
        path = project.write("a.csv", rows.replace(" | ", "\n"))
        return read_arrivals(path, columns, inputs, None, None, defaulted=inputs)

    return read


@pytest.fixture
def drawn(project):
    """Gives all that can be drawn from the column `T` of such a table."""
    return lambda rows: read_column(project.write("t.csv", rows.replace(" | ", "\n")), "T", False).values


@pytest.mark.parametrize(
    ("rows", "mean"),
    [
        ("T,P(x) | 1,0.5 | 2,0.3 | 5,0.15 | 20,0.05", 2.85),
        ("T,Probability,Cumulative probability,Random digits | 1,0.75,0.75,01-75 | 5,0.25,1.00,76-00", 2),
        ("From,To,T,Frequency,Relative frequency | 0,2,1,3,0.75 | 4,6,5,1,0.25", 2),
        ("T,Service probability | 1,0.75 | 5,0.25", 2),
        ("Procedure,Share,T | Scan,50%,2 | X-ray,25%,6 | Cast,25%,2", 3),
        ("Ward,T,Frequency | A,1,3 | A,5,1 | B,1,3 | B,5,1", 2),
        ("T,Probability,U,Probability | 1,0.75,2,0.75 | 5,0.25,3,0.25", 2),
        ("MRN,Age,Visit frequency,Count,T | 701,34,9,2,2 | 702,71,1,5,1 | 703,8,2,1,6", 3),
        ("Patient,Weight,T | 1,70,1 | 2,30,5", 3),
        ("Agent,Holds,Transfers,T | Ann,2,0,4 | Bo,0,1,1 | Ann,1,0,9 | Cy,3,2,2", 4),
        (f"Date,T,Holds | {MARCH_2},1,4 | {MARCH_3},5,2", 3),
        ("ID,T,Spells | 1,1,50 | 2,2,30 | 3,6,15", 3),
        ("T,Age,Cost,Wait (min) | 1,34,120,7 | 2,71,90,3 | 6,8,300,9", 3),
        ("Wait,Wait unit,T,T unit | 1,h,2,s | 5,min,5,s | 3,h,2,s", 3),
    ],
)
def test_a_sample_is_weighed_only_by_its_own_weights(drawn, rows, mean):
    assert fmean(drawn(rows)) == pytest.approx(mean)


@pytest.mark.parametrize("heading", ["Discharges", "Number of days", "Spells", "f", "Count", "Anteil", "No."])
@pytest.mark.parametrize(
    "rows",
    [
        "T,{} | 1,50 | 2,30 | 5,15 | 20,5",
        "Ward,Specialty,T,{} | A,Med,1,50 | A,Med,2,30 | A,Med,5,15",
        "Ward,T,{} | A,1,50 | A,2,30 | B,1,15 | B,2,5",
        "T,{} | walk-in,50 | ambulance,30",
    ],
)
def test_numbers_beside_values_in_order_could_be_weights_under_any_heading(drawn, rows, heading):
    with pytest.raises(Refusal, match=f"`{heading}` could say how often.*`Frequency`.*counts once"):
        drawn(rows.format(heading))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("T,Probability,U,Probability | 1,0.5,1,0.9 | 2,0.5,2,0.1", r"\(column 2\) and .*\(column 4\).*side by side"),
        ("U,Frequency,T,Frequency | 1,5,1,9 | 2,5,2,1", "differently"),
        ("U,Probability,T,Count | 1,0.5,1,9 | 2,0.5,2,1", "differently"),
        ("T,f,U,Probability | 1,9,4,0.5 | 2,1,7,0.5", "could weigh another column"),
        ("T,Spells | 2,30 | 1,20 | 5,10 | 20,1", "could say how often"),
        ("Product,T,Volume | A,2,300 | B,1,20 | C,5,100", "could say how often"),
        ("Product,T,Mix % | A,2,30 | B,1,20 | C,5,50", "could say how often"),
        ("Year,T,Spells | 2024,1,30 | 2024,2,3 | 2025,1,20 | 2025,2,5", "could say how often"),
        ("T,Frequency | 1,30 | 2, | 5, | 7,3", "line 3.*an empty cell"),
        ("ID,T,Count | 1,1,50 | 2,2,30", "could say how often"),
        ("Gap,Probability,T | 1,0.9,4 | 2,0.1,7", "could weigh another column"),
        ("T,,Gap,Probability | 4,,1,0.9 | 7,,2,0.1", "could weigh another column"),
        ("T,Gap,Gap probability | 4,1,0.9 | 7,2,0.1", "could say how often"),
        ("Procedure,Surgeon,T,Cases | Hip,A,90,40 | Knee,B,60,25 | Hand,A,90,3", "`Cases` could say how often"),
        ("Kind,T,Mix | a,9,0.6 | b,2,0.3 | c,5,0.1", "`Mix` could say how often"),
        ("Patient ID,T,Frequency | 701,9,3 | 702,2,1", "each is one case"),
        ("Wait,Unit,T,Unit | 1,h,2,min | 5,min,4,min", "as in `T unit`"),
    ],
)
def test_weights_and_units_that_may_be_those_of_another_column_are_refused(drawn, rows, message):
    with pytest.raises(Refusal, match=message):
        drawn(rows)


def test_tables_side_by_side_on_a_sheet_are_refused(tmp_path):
    with Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["T", "Probability", None, "Service", "Probability"])
        sheet.write_row(3, 1, [1, 0.5, None, 1, 0.9])
        sheet.write_row(4, 1, [2, 0.5, None, 2, 0.1])
    with pytest.raises(Refusal, match="a sheet of its own"):
        read_column(tmp_path / "book.xlsx", "T", True)


@pytest.mark.parametrize(
    "header",
    [
        "Date,Arrival time",
        "Date,Time in",
        "Date,Check-in time",
        "Date,Interval start",
        "Admission date,Admit time",
        "ARRIVAL_DT,ARRIVAL_TM",
        "CallDate,CallTime",
        "Datum,Uhrzeit",
        "Ankunftsdatum,Ankunftszeit",
    ],
)
def test_a_date_and_a_time_of_one_event_are_joined(arrivals, header):
    rows = f"{header},Age,Ward | {MARCH_2},08:00,34,A | {MARCH_3},09:06,71,B"
    assert arrivals(rows).times == [8 * 3600, 33 * 3600 + 360]


@pytest.mark.parametrize(
    ("day", "clock"),
    [
        ("Due date", "Arrival time"),
        ("Discharge date", "Arrival time"),
        ("DOB", "Arrival time"),
        ("Date of birth", "Time"),
        ("Admission date", "Time in ED"),
        ("Date", "Processing time"),
    ],
)
def test_a_date_and_a_time_of_different_events_are_not_joined(arrivals, day, clock):
    with pytest.raises(Refusal, match=f'`at "{day}"`, `at "{clock}"` or `at "{day}", "{clock}"`'):
        arrivals(f"{day},{clock} | {MARCH_2},08:00 | {MARCH_3},08:10")


@pytest.mark.parametrize(
    ("rows", "columns", "hours"),
    [
        (f"Arrival time,Due date | 08:00,{MARCH_2} | 08:30,{MARCH_3}", ["Arrival time"], [8, 8.5]),
        (f"Call date,Call time | {MARCH_2},08:00 | {MARCH_3},08:30", ["Call time"], [8, 32.5]),
        (f"Registered,DOB,Age | {MARCH_2} 08:00,1970-05-01,55", [], [8]),
        (f"Timestamp,Talk time,Hold time | {MARCH_2} 08:00,00:04:10,00:00:20", [], [8]),
        ("Arrival day,Arrival time,Discharge day | Mon,08:00,Thu | Tue,08:30,Fri", [], [8, 32.5]),
        (f"Date,Day,Time | {MARCH_2},1,08:00 | {MARCH_3},2,08:30", ["Time"], [8, 32.5]),
        ("In,In AM/PM,Out,Out AM/PM | 11:00,AM,1:00,PM | 2:00,PM,3:00,PM", ["In"], [11, 14]),
        (f"DOB,Arrival date,Arrival time | 1970-05-01,{MARCH_2},08:00", [], [8]),
        (f"Date,Interval,Calls offered,AHT | {MARCH_2},08:00,1,00:04:10 | {MARCH_2},09:00,1,00:03:00", [], [8.5, 9.5]),
        ("Arrival time | 22:00 | 23:30 | 24:15", [], [22, 23.5, 24.25]),
    ],
)
def test_other_dates_and_times_are_left_alone(arrivals, rows, columns, hours):
    assert [time / 3600 for time in arrivals(rows, *columns).times] == hours


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        (f"Admission date,Discharge date,Discharge time | {MARCH_2},{MARCH_3},10:00", [], '`at "Admission date"`'),
        (f"Arrival time,Discharged | 08:00,{MARCH_3} 10:00", [], '`at "Arrival time"`'),
        (f"Opened,Closed | {MARCH_2},{MARCH_3} 10:00", [], '`at "Opened"`'),
        (f"Service date,Service time | {MARCH_2},0:12 | {MARCH_2},0:45 | {MARCH_3},0:07", [], "several columns"),
        ("Arrival time,Discharge day | 08:00,Mon | 08:30,Tue", [], "`Discharge day` may or may not belong"),
        ("In,AM/PM,Out,AM/PM | 11:00,AM,1:00,PM", ["In"], "may or may not belong"),
        (f"Visit date,In | {MARCH_2},13:00 | {MARCH_2},14:00 | {MARCH_3},13:30", ["In"], '`at "Visit date", "In"`'),
        ("Hour,Arrivals,Hour,Arrivals | 8,1,12,3 | 9,2,13,4", [], "`Hour` twice.*under one header"),
        ("Hour,Arrivals,Arrivals | 8,1,3 | 9,2,4", [], "`Arrivals` twice; add them up"),
        ("Arrival time | 22:00 | 23:20 | 00:15 | 01:40", [], "line 4.*past midnight.*`Date`"),
        (f"Date,Time | {MARCH_2},22:00 | {MARCH_2},23:10 | {MARCH_2},01:15", [], "its own date"),
        ("Job,Processing time | 1,0:10 | 2,0:45", [], "no column clearly says"),
        ("Day,Time in ED | Mon,3:10 | Tue,4:45", [], "no column clearly says"),
        (f"Job,Due date | 1,{MARCH_2} | 2,{MARCH_3}", [], "no column clearly says"),
        ("Arrival time | 01:40 | 00:15 | 23:20 | 22:00", [], "past midnight"),
        ("Arrival time | 08:05 | 16:40 | 08:20 | 15:10", [], "past midnight"),
        ("Case ID,Activity,Time | 1,in,23:00 | 1,out,23:10 | 2,in,00:20 | 2,out,00:40", [], "past midnight"),
    ],
)
def test_arrivals_with_two_readings_are_refused_with_a_way_on(arrivals, rows, columns, message):
    with pytest.raises(Refusal, match=message):
        arrivals(rows, *columns)


@pytest.mark.parametrize(
    ("heading", "renamed"),
    [("Service time (min)", r"service \(min\)"), ("Actual service (s)", r"service \(s\)"), ("Age (years)", "age")],
)
def test_a_heading_that_is_nearly_an_input_is_refused(arrivals, heading, renamed):
    with pytest.raises(Refusal, match=f"rename it to `{renamed}`"):
        arrivals(f"Time,{heading} | 08:00,5", service=DURATION, age=INT)


def test_an_input_that_takes_its_default_is_noted(arrivals):
    found = arrivals("Time,Service (min),Age group | 08:00,5,old | 08:07,,young", service=DURATION, age=INT)
    assert found.notes == [
        "`a.csv`: no column is headed `age`, so each case takes the default",
        "`a.csv`: `service` is empty for 1 arrival, first at line 3, so its default is taken",
    ]


def test_a_scenario_that_gives_the_input_settles_the_doubt(project):
    project.write("a.csv", "Time,Service time (min)\n08:00,5\n08:07,6\n")
    text = """workflow W(service: duration = 1 min) { task a { takes service }; start enables a; a enables end }
        scenario s for W { arrivals from "a.csv" GIVEN }"""
    with pytest.raises(Refusal, match=r"for \(service = VALUE\)"):
        wfexec.simulate(project.flow(text.replace("GIVEN", "")), jobs=1)
    settled = project.flow(text.replace("GIVEN", "for (service = 2 min)"))
    assert wfexec.simulate(settled, jobs=1).scenarios["s"].cases.arrived == 2

"""Tables as spreadsheets and databases export them, with dummy dates and times, subtotals and other clocks."""

from random import Random

import openpyxl
import pytest

from wfexec.datasets.arrivals import read_arrivals
from wfexec.datasets.samples import read_column
from wfexec.errors import Refusal
from wfsl.types import TEXT

VISITS = [("16", "08:02"), ("16", "13:41"), ("17", "09:15"), ("19", "07:59")]
HOUR = 3600


@pytest.fixture
def arrivals(project):
    return lambda header, rows: read_arrivals(project.write("a.csv", "\n".join([header, *rows])), (), {}, None, None)


@pytest.fixture
def sample(project):
    return lambda heading, rows: read_column(project.write("s.csv", rows.replace(" | ", "\n")), heading, True).values


@pytest.mark.parametrize(
    "day", ["2026-03-{}", "03/{}/2026 12:00:00 AM", "2026-03-{} 00:00", "2026-03-{}T04:00:00.000Z"]
)
@pytest.mark.parametrize("clock", ["{}", "1899-12-30 {}:00", "30.12.1899 {}", "1900-01-01T{}:00", "2027-01-02 {}"])
def test_a_dummy_time_of_a_date_and_a_dummy_date_of_a_time_are_ignored(arrivals, day, clock):
    found = arrivals("Arrival Date,Arrival Time", [f"{day.format(one)},{clock.format(at)}" for one, at in VISITS])
    assert ([time // 60 for time in found.times], found.weekday) == ([482, 821, 1995, 4799], 0)


@pytest.mark.parametrize("day", ["2026-03-{}", "2026-03-{} 00:00:00"])
def test_a_column_of_hours_is_joined_to_the_dates(arrivals, day):
    rows = [f"{number},{day.format(one)},{int(at[:2])}" for number, (one, at) in enumerate(VISITS)]
    assert [time / HOUR for time in arrivals("Patient ID,Date,Hour", rows).times] == [8, 13, 33, 79]


def test_a_local_midnight_that_utc_puts_on_the_day_before_is_refused(arrivals):
    with pytest.raises(Refusal, match="local midnight of the next day"):
        arrivals("Arrival Date,Arrival Time", [f"2026-03-{day}T23:00:00Z,{at}" for day, at in VISITS])


def test_dates_that_all_have_midnight_are_said_to_have_no_time(arrivals):
    assert "midnight is taken" in arrivals("Arrived", [f"2026-03-{day} 00:00:00" for day, _ in VISITS]).notes[0]


def test_numbers_beside_uneven_days_are_not_passed_over(arrivals):
    with pytest.raises(Refusal, match="rename it to `Arrivals`"):
        arrivals("Date,Elective admissions", ["2026-03-02,14", "2026-03-03,9", "2026-03-05,17", "2026-03-09,3"])


def test_dates_that_may_have_the_year_first_are_refused(arrivals):
    with pytest.raises(Refusal, match="could have the year first"):
        arrivals("Arrived", [f"26/03/{day} {at}" for day, at in VISITS])
    assert len(arrivals("Arrived", [f"{day}/03/26 {at}" for day, at in VISITS]).times) == 4


@pytest.mark.parametrize(
    "label", ["{} Total", "Total {}", "Total for {}", "{} - Subtotal", "{} Average", "{} Ergebnis"]
)
def test_subtotals_are_not_sampled(sample, label):
    rows = "Ward,Stay (h) | Heart,2 | Heart,4 | {},6 | Total hip,1 | Total hip,1 | {},2 | Grand Total,8"
    values = sample("Stay (h)", rows.format(label.format("Heart"), label.format("Total hip")))
    assert list(values) == [2, 4, 1, 1]


@pytest.mark.parametrize(
    ("heading", "cells", "cause"),
    [
        ("Talk (mm:ss)", "3:25 | 25:10:00 | 4:10", "write it as 25:10"),
        ("TAT (DD:HH:MM)", "01:03:25 | 00:04:10", "which is not read"),
        ("LOS (days:hours)", "3:12 | 1:05", "which is not read"),
        ("Take (mm:ss:ff)", "01:03:25 | 00:04:10", "which is not read"),
    ],
)
def test_a_clock_that_is_not_hours_and_minutes_is_not_read_as_those(sample, heading, cells, cause):
    with pytest.raises(Refusal, match=cause):
        sample(heading, f"{heading} | {cells}")


def test_minutes_and_seconds_may_be_headed_without_a_colon(sample):
    assert list(sample("Duration_MMSS", "Duration_MMSS | 3:12 | 1:05")) == [192, 65]


FLIGHTS = [
    "2013,1,1,5,40,2013-01-01T10:00:00Z",
    "2013,1,1,20,15,2013-01-02T01:00:00Z",
    "2013,1,2,6,5,2013-01-02T11:00:00Z",
]


@pytest.mark.parametrize("columns", [["hour"], ["hour", "minute"]])
@pytest.mark.parametrize("minute", ["minute", "Min"])
def test_local_parts_of_a_time_are_joined_beside_a_moment_in_utc(project, columns, minute):
    path = project.write("a.csv", "\n".join([f"year,month,day,hour,{minute},time_hour", *FLIGHTS]))
    found = read_arrivals(path, [minute if name == "minute" else name for name in columns], {}, None, None)
    assert [time // 60 for time in found.times] == [340, 1215, 1805]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("year,month,day,hour,minute,time_hour", FLIGHTS),
        ("Date,Hour,Minutes", ["2013-01-01,5,40", "2013-01-01,20,15"]),
    ],
)
def test_minutes_that_are_not_joined_are_not_passed_over(arrivals, header, rows):
    with pytest.raises(Refusal, match="may hold the minutes"):
        arrivals(header, rows)


@pytest.mark.parametrize("header", ["Lot,Work centre", "hadm_id,careunit", "Serial number,Station", "CSN,Department"])
def test_a_log_with_varying_routes_is_never_read_as_one_arrival_to_a_row(arrivals, header):
    random = Random(1)
    routes = ["ED", "ED", "ED Ward", "ED ICU Ward", "ED Ward ICU Ward"]
    rows = [
        (30 * case + 47 * step, f"L{100 + case},{place}")
        for case in range(100)
        for step, place in enumerate(random.choice(routes).split())
    ]
    assert len(arrivals(f"{header},Start", [f"{cells},{time} min" for time, cells in sorted(rows)]).times) == 100


def test_a_workbooks_numbers_may_feed_a_text_input(project):
    workbook = openpyxl.Workbook()
    for row in (["Arrival time", "Flight"], ["08:00", 1141], ["08:20", 725]):
        workbook.active.append(row)
    workbook.save(path := project.folder / "a.xlsx")
    assert read_arrivals(path, (), {"flight": TEXT}, None, None).inputs == [{"flight": "1141"}, {"flight": "725"}]


@pytest.mark.parametrize("heading", ["ED_visits", "Volume", "Total", "cnt", "flights"])
def test_counts_by_period_and_kind_without_their_zeros_are_not_passed_over(arrivals, heading):
    rows = ["8,Green,12", "8,Yellow,7", "9,Green,15", "10,Green,11", "10,Yellow,6", "11,Green,9"]
    with pytest.raises(Refusal, match=f"`{heading}` could count"):
        arrivals(f"Date,Hour,Triage,{heading}", [f"2026-03-02,{row}" for row in rows])


def test_the_date_of_a_moment_in_utc_is_not_joined_to_a_local_time(project):
    rows = ["2013-01-01T10:00:00Z,0540", "2013-01-02T01:00:00Z,2015", "2013-01-02T11:00:00Z,0605"]
    with pytest.raises(Refusal, match="may not be the local one"):
        read_arrivals(project.write("a.csv", "\n".join(["utc,local", *rows])), ["utc", "local"], {}, None, None)


def test_a_list_of_days_may_have_row_numbers_flags_and_years(project, arrivals):
    rows = ["1,2006-01-02,2006,0", "2,2006-01-04,2006,1", "3,2006-01-07,2006,1", "4,2006-01-20,2006,0"]
    assert len(arrivals("rownames,date,year,surgery", rows).times) == 4
    with pytest.raises(Refusal, match="`year` holds no times of day"):
        read_arrivals(project.folder / "a.csv", ["date", "year"], {}, None, None)

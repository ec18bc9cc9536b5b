"""Tables of arrivals whose times could be read in two ways: half days, the ends of periods, and gaps."""

import pytest

import wfexec
from wfexec.datasets.arrivals import read_arrivals
from wfexec.errors import Refusal


@pytest.fixture
def hours(project):
    """Gives the times of arrival, in hours, for a table whose rows are separated by ` | `."""

    def read(rows, *columns, unit=None):
        path = project.write("a.csv", rows.replace(" | ", "\n") + "\n")
        return [time / 3600 for time in read_arrivals(path, columns, {}, unit, None).times]

    return read


@pytest.mark.parametrize(
    "rows",
    [
        "Time,Patients | 11:00,4 | 12:00,4 | 1:00,12 | 2:00,12",
        "Time,Patients | 11:00,4 | 12:00,4 | 01:00,12 | 02:00,12",
        "Time,Patients | 11:00 AM,4 | 12:00 PM,4 | 1:00,12 | 2:00,12",
        "Time,Patients | 2:00,4 | 1:00,4 | 12:00,12 | 11:00,12",
        "Time,Patients | 1:00,4 | 2:00,4 | 9:00,12 | 10:00,12 | 11:00,3 | 12:00,3",
        "Hour,Calls | 9,1 | 10,1 | 11,1 | 12,1 | 1,1 | 2,1",
        "Date,Hour,Calls | 2026-03-02,11,1 | 2026-03-02,12,1 | 2026-03-02,1,1 | 2026-03-02,2,1",
        "Time,Calls | 11:00-12:00,1 | 12:00-1:00,1 | 1:00-2:00,1",
        "Time,Calls | 11:00-12:00,1 | 12:00-1:00,1",
        "Arrival | 9:12 | 11:40 | 1:05",
        "case_id,activity,time | A,come,2026-03-02 11:10 | A,leave,2026-03-02 1:20",
    ],
)
def test_a_12_hour_clock_without_am_and_pm_is_refused(hours, rows):
    with pytest.raises(Refusal, match="24-hour clock"):
        hours(rows)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("Time,Calls | 12:00,1 | 13:00,1", [12.5, 13.5]),
        ("Time,Calls | 12:00 PM,1 | 1:00 PM,1", [12.5, 13.5]),
        ("Time,Calls | 5:00,1 | 6:00,1", [5.5, 6.5]),
        ("Time,Calls | 14:00-22:00,1 | 22:00-06:00,1", [18, 26]),
        ("Arrival | 9:30 | 8:30", [8.5, 9.5]),
        ("Arrival | 1:00 | 11:00", [1, 11]),
        ("Arrival | 2026-03-02 11:00 | 2026-03-03 1:00", [11, 25]),
    ],
)
def test_times_of_day_that_are_clear_are_read(hours, rows, expected):
    assert hours(rows) == expected


@pytest.mark.parametrize(
    "rows",
    [
        "From,To,Calls | 08:00,09:00,1 | 09:00,10:00,1 | 10:00,14:00,2",
        "From,End time,Calls | 08:00,08:59,1 | 09:00,09:59:59,1 | 10:00,13:59,2",
        "From,Jusque,Calls | 08:00,09:00,1 | 09:00,10:00,1 | 10:00,14:00,2",
        "From,To,Arrivals | 08:00,9,1 | 09:00,10,1 | 10:00,14,2",
        "From,To,Calls | 2026-03-02 08:00,09:00,1 | 2026-03-02 09:00,10:00,1 | 2026-03-02 10:00,14:00,2",
        "From,To,Calls | 2026-03-02 08:00,2026-03-02 10:00,2 | 2026-03-02 10:00,2026-03-02 14:00,2",
        "From,To,Calls | 8 h,9 h,1 | 9 h,10 h,1 | 10 h,14 h,2",
    ],
)
def test_a_column_of_ends_gives_the_periods_their_lengths(hours, rows):
    assert hours(rows, "From") == [8.5, 9.5, 11, 13]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ("From,To,Calls | 11:00,12:00,1 | 12:00,1:00,1", "24-hour clock"),
        ("From,To,Calls | 08:00,10:00,1 | 09:00,11:00,1", "after the next has begun"),
        ("From,To,Calls | 08:00,09:00,1 | 09:00,,1", "end of the period is missing"),
        ("From,To,Calls | 2026-03-02,2026-03-02,1 | 2026-03-03,2026-03-09,1", "give each end a time of day"),
        ("From,Minutes,Calls | 08:00,60,6 | 09:00,60,6 | 10:00,240,24", "write each period as a range"),
    ],
)
def test_ends_and_lengths_that_leave_a_doubt_are_refused(hours, rows, reason):
    with pytest.raises(Refusal, match=reason):
        hours(rows, "From")


def test_the_duration_of_the_work_is_not_that_of_the_period(hours):
    assert hours("Time,Duration,Calls | 08:00,4.5,1 | 09:00,5.2,1") == [8.5, 9.5]


@pytest.mark.parametrize(
    "heading", ["Interarrival time (min)", "inter_arrival", "IAT", "Gap", "Minutes (since last)", "TimeBetweenCalls"]
)
def test_a_column_that_is_headed_as_gaps_is_refused(hours, heading):
    for columns in ([], [heading]):
        with pytest.raises(Refusal, match=r"times between arrivals.*running total"):
            hours(f"Customer,{heading} | 1,2 | 2,3 | 3,7", *columns, unit=60)


@pytest.mark.parametrize("cell", ["{} min", "00:0{}:00"])
def test_offsets_that_go_up_and_down_are_refused_under_any_heading(hours, cell):
    with pytest.raises(Refusal, match=r"times between arrivals.*sort the rows"):
        hours(" | ".join(["Abstand", *map(cell.format, [3, 7, 2, 5, 1, 4])]))


def test_the_refusal_of_gaps_offers_a_line_that_works(project):
    project.write("gaps.csv", "Gap\n5\n5\n")
    text = """workflow W { task a { takes 1 min }; start enables a; a enables end }
        scenario s for W { arrivals every sample("gaps.csv", "Gap", 1 min); length 58 min }"""
    assert wfexec.simulate(project.flow(text), jobs=1).scenarios["s"].cases.arrived == 12

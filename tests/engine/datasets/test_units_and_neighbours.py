"""Tables in which a heading or another column changes what the cells mean."""

from statistics import fmean

import pytest

from wfexec.datasets.arrivals import read_arrivals
from wfexec.datasets.sample_columns import read_samples, uses_in
from wfexec.errors import Refusal
from wfsl.loader.files import read_program
from wfsl.types import Type


@pytest.fixture
def arrivals(project):
    """Reads a table of arrivals whose rows are separated by ` | `."""

    def read(rows, *columns, unit=None, inputs=None):
        return read_arrivals(project.write("a.csv", rows.replace(" | ", "\n")), columns, inputs or {}, unit, None)

    return read


@pytest.fixture
def mean_minutes(project):
    """Gives the mean of all that a task can draw from a table, with these further arguments of `sample`."""

    def mean(rows, arguments):
        project.write("t.csv", rows.replace(" | ", "\n"))
        text = f'workflow W {{ task a {{ takes sample("t.csv", {arguments}) }}; start enables a; a enables end }}'
        program = read_program(project.flow(text))
        (values,) = read_samples(program, uses_in(program, program.main.tasks)).values()
        return fmean(values) / 60

    return mean


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("T,Frequency | 1,90 | 2,5 | 10,5", 1.5),
        ("T,Frequency | 1,90 | 2,5 | 10,5 | Total,100", 1.5),
        ("T,Probability | 1,0.1 | 2,0.2 | 3,0.3 | 4,0.25 | 5,0.1 | 6,0.05", 3.2),
        ("T,Probability,Cumulative probability | 1,0.75,0.75 | 5,0.25,1", 2),
        ("T,Count,Share | 1,3,75% | 5,1,25%", 2),
        ("T,Weight | 1,70.5 | 1,81 | 4,64", 2),
        ("n,T | 1,1 | 2,2 | 3,6", 3),
        ("T,Unit | 30,min | 1.5,h", 60),
        ("Case,T | 1,10 | 2,10 | 3,10 |  | Mean,10 | SD,0 | N,3 | Sum,30", 10),
        ("Case,T | A,10 | B,10 | Mean,10 | Std. dev.,0 | 90th percentile,10", 10),
        ("Urgent,T | Y,10 | N,20", 15),
    ],
)
def test_a_sample_heeds_weights_and_units_and_skips_summaries(mean_minutes, rows, expected):
    assert mean_minutes(rows, '"T", 1 min') == pytest.approx(expected)


@pytest.mark.parametrize(
    ("heading", "cell", "expected"),
    [("T (mm:ss)", "02:30", 2.5), ("T (hh:mm)", "02:30", 150), ("T (h:mm:ss)", "0:02:30", 2.5), ("T (s)", "90", 1.5)],
)
def test_a_sample_takes_its_unit_from_the_heading(mean_minutes, heading, cell, expected):
    assert mean_minutes(f"{heading} | {cell}", f'"{heading}"') == expected


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        ("Case,T | 1,10 | 2,10 | 3,10 | ,30", '"T", 1 min', "is the sum"),
        ("T | 10 | 10 | 10 |  | 30", '"T", 1 min', "is the sum"),
        ("Case,T | 1,10 | 2,20 | ,15 | ,7.07", '"T", 1 min', "is the mean"),
        ("Case,T | A,10 | B,20 | Average time,15", '"T", 1 min', "is the mean"),
        ("T,Count | 1,90 | 2,5", '"T", 1 min', "could say how often"),
        ("T,Cumulative probability | 1,0.4 | 2,1", '"T", 1 min', "could say how often"),
        ("T,Probability | 1,0.4 | 2,1", '"T", 1 min', "add up to 100%"),
        ("T,Probability,U,Frequency | 1,0.4,1,9 | 2,0.6,2,1", '"T", 1 min', "differently"),
        ("Hours | 1", '"Hours", 1 min', "says that 1 means 1 h"),
        ("Minutes | 2:30", '"Minutes"', "minutes and seconds"),
        ("T (mm:ss) | 2:30:00", '"T (mm:ss)"', "for hours"),
    ],
)
def test_a_sample_whose_meaning_is_in_doubt_is_refused(mean_minutes, rows, arguments, message):
    with pytest.raises(Refusal, match=message):
        mean_minutes(rows, arguments)


@pytest.mark.parametrize(
    ("rows", "hours"),
    [
        ("Arrival time (mm:ss) | 00:36 | 90:00", [0.01, 1.5]),
        ("Arrival time (min) | 0 | 90", [0, 1.5]),
        ("Date,Time,AM/PM | 2026-03-02,8:00,AM | 2026-03-02,9:30,PM | 2026-03-03,2:30,PM", [8, 21.5, 38.5]),
        ("Time,Half | 12:30,a.m. | 12:30,p.m.", [0.5, 12.5]),
        ("Weekday,Time | Mon,08:00 | Mon,13:00 | Tue,08:30 | Wed,09:00", [8, 13, 32.5, 57]),
        ("When,Time | Sunday,08:00 | Monday,09:00", [8, 33]),
        ("Day,Time | 1,08:00 | 1,13:00 | 2,08:30 | 3,09:00", [8, 13, 32.5, 57]),
        ("Year,Month,Day,Time | 2026,2,28,08:00 | 2026,3,1,08:30", [8, 32.5]),
        ("Day,Hour,Count | Mon,08:00,1 | Mon,09:00,1 | Tue,08:00,0 | Tue,09:00,1", [8.5, 9.5, 33.5]),
        ("Time,Arrivals per hour | 08:00,2 | 08:30,4", [8.25, 8.625, 8.875]),
        ("Time,Calls/hour | 08:00,1 | 10:00,0.5", [8.5, 9.5, 11]),
        ("Time,Calls per hour | 08:00,1 | 09:00,1", [8.5, 9.5]),
    ],
)
def test_arrivals_heed_headings_and_other_columns(arrivals, rows, hours):
    assert [time / 3600 for time in arrivals(rows).times] == pytest.approx(hours)


def test_named_columns_are_joined_by_the_other_parts_of_their_times(arrivals):
    assert arrivals("Date,Time | 2026-03-02,08:00 | 2026-03-03,07:00", "Time").times == [8 * 3600, 31 * 3600]
    assert arrivals("Date,Hour,Minute | 2026-03-02,8,5", "Date", "Hour").times == [8 * 3600 + 300]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Weekday,Time | Mon,08:00 | Tue,08:30 | Mon,09:00", "next week"),
        ("Week,Day,Time | 1,Mon,08:00 | 2,Tue,08:30", "does not settle"),
        ("Day,Arrival (min) | 1,5 | 1,50 | 2,7", "begin again"),
        ("Time,Zone | 08:00,CET | 09:00,EST", "several zones"),
        ("Time,AM/PM | 8:00,AM | 9:00,", "expected AM or PM"),
        ("Time,Arrivals per hour | 08:00,3 | 08:30,4", "no sure number"),
        ("Time,Calls per day | 08:00,24 | 09:00,48", "no sure number"),
        ("Time,Arrivals (cumulative) | 08:00,3 | 09:00,4", "plain counts"),
    ],
)
def test_arrivals_whose_meaning_is_in_doubt_are_refused(arrivals, rows, message):
    with pytest.raises(Refusal, match=message):
        arrivals(rows)


def test_a_unit_that_contradicts_the_heading_is_refused(arrivals):
    with pytest.raises(Refusal, match="says that 1 means 1 h"):
        arrivals("Arrival time (hours) | 1 | 2", unit=60)


def test_a_duration_for_an_input_needs_a_unit(arrivals):
    inputs = {"service": Type("duration")}
    for heading, cell in ("Service (min)", "2.5"), ("Service (mm:ss)", "02:30"), ("Service", "150 s"):
        assert arrivals(f"Time,{heading} | 08:00,{cell}", inputs=inputs).inputs == [{"service": 150}]
    with pytest.raises(Refusal, match=r"as in `Service \(min\)`"):
        arrivals("Time,Service | 08:00,5", inputs=inputs)

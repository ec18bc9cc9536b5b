"""Tables whose shape shows that a row may not be one observation or one arrival, whatever their headings."""

from statistics import fmean

import pytest

from wfexec.datasets.arrivals import read_arrivals
from wfexec.datasets.samples import read_column
from wfexec.errors import Refusal
from wfsl.types import TEXT

MIX = "Product,T,{} | A,5,800 | B,60,50 | C,30,150"
QUEUE = " | ".join(f"08:{minute:02},{step}" for minute, step in enumerate(["red", "red", "blue", "blue"] * 5))


@pytest.fixture
def table(project):
    return lambda rows: project.write("t.csv", rows.replace(" | ", "\n"))


@pytest.mark.parametrize(
    "rows",
    [
        *map(MIX.format, ["Annual volume", "Units per year", "Sales", "Throughput", "Lot size", "Stückzahl"]),
        "Product,T,Sales | A,5,800 | B,60,50 | C,5,150",
        "Product,Colour,T,Sales | A,red,5,800 | A,blue,60,50 | B,red,5,150",
        "Part,T,Sales | 1042,5,800 | 2210,60,50 | 1377,5,150",
        "ID,Product,T,Sales | 1,A,5,800 | 2,B,60,50 | 3,C,30,150",
        "T,Units per year | 5,800 | 60,50 | 30,150",
        "T,Units per year | A,800 | B,50 | C,150",
    ],
)
def test_a_mix_with_amounts_under_any_heading_is_refused(table, rows):
    with pytest.raises(Refusal, match=r"under the heading `Frequency`.*`Frequency` with 1 in every row"):
        read_column(table(rows), "T", False)


@pytest.mark.parametrize(
    ("rows", "mean"),
    [
        (MIX.format("Frequency"), 11.5),
        (MIX.format("Set-up (min)"), 95 / 3),
        ("Product,T,Sales,Frequency | A,5,800,1 | B,60,50,1 | C,30,150,1", 95 / 3),
        ("ID,Product,T,Sales,Frequency | 1,A,5,800,1 | 2,B,60,50,1 | 3,C,30,150,1", 95 / 3),
        ("Product,T | P1,5 | P2,60 | P5,30", 95 / 3),
    ],
)
def test_a_mix_that_is_clear_is_sampled(table, rows, mean):
    assert fmean(read_column(table(rows), "T", False).values) == pytest.approx(mean)


@pytest.mark.parametrize("rows", ["Point,T | P10,2 | P50,5 | P90,20", "Percentile,T | low,2 | mid,5 | high,20"])
def test_percentiles_are_not_observations(table, rows):
    with pytest.raises(Refusal, match="percentiles, which are not equally likely"):
        read_column(table(rows), "T", False)


@pytest.mark.parametrize(
    "rows",
    [
        "Time,Event | 08:00,arrival | 08:10,arrival | 09:00,departure | 09:30,departure",
        "Time,Activity | 08:00,Greet | 08:05,Triage | 08:10,Greet | 08:40,Triage",
        "Time,Badge,Direction | 08:00,17,in | 08:10,23,in | 09:00,17,out | 09:30,23,out",
        "ID,Time,What | 1,08:00,check-in | 2,08:10,check-out",
        f"Time,Lamp | {QUEUE}",
    ],
)
def test_events_with_no_ids_are_not_taken_for_arrivals(table, rows):
    with pytest.raises(Refusal, match=r"keep only the rows of arrivals|repeats"):
        read_arrivals(table(rows), [], {}, None, None)


def test_events_that_feed_an_input_are_arrivals(table):
    path = table("Time,Activity | 08:00,scan | 08:10,lab")
    assert len(read_arrivals(path, [], {"activity": TEXT}, None, None).times) == 2


def test_departures_are_arrivals_only_if_they_are_named(table):
    path = table("Patient,Departure time | 1,09:00 | 2,09:20")
    with pytest.raises(Refusal, match='add `at "Departure time"`'):
        read_arrivals(path, [], {}, None, None)
    assert len(read_arrivals(path, ["Departure time"], {}, None, None).times) == 2

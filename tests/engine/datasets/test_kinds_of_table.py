"""Event logs, tables of counts and offsets from UTC, and the plain lists that must not be taken for them."""

from collections import Counter
from random import Random

import pytest

from wfexec.datasets.arrivals import read_arrivals
from wfexec.errors import Refusal
from wfsl.types import INT, TEXT

HOUR = 3600
EVENTS = """\
2,examine,2026-03-02 12:00
1,register,2026-03-02 08:00
1,examine,2026-03-02 09:00
2,register,2026-03-02 11:00
1,bill,2026-03-02 11:30
2,bill,2026-03-02 13:00
"""
RETURN = "1,register,2026-03-23 08:00\n1,examine,2026-03-23 09:00\n"


@pytest.fixture
def arrivals(project):
    def read(text, *columns, unit=None, **inputs):
        return read_arrivals(project.write("a.csv", text), columns, inputs, unit, None)

    return read


def by_hour(found):
    return Counter(int(time // HOUR) for time in found.times)


@pytest.mark.parametrize(
    "header",
    [
        "case_id,activity",
        "case:concept:name,concept:name",
        "Case ID,Activity",
        "CaseID,EventName",
        "Patient,Step",
        "Order no.,Status",
        "ticket,what",
        "Fallnummer,Aktivität",
        "id,event",
        "permit_ref,activity",
        "Widget,Task",
    ],
)
def test_a_case_of_an_event_log_arrives_at_its_first_event(arrivals, header):
    found = arrivals(f"{header},at\n{EVENTS}")
    assert found.times == [8 * HOUR, 11 * HOUR]
    (note,) = found.notes
    assert f"6 rows are read as an event log of 2 cases, told apart by `{header.split(',')[0]}`" in note


def test_a_case_takes_each_input_from_its_earliest_row_that_has_it(arrivals):
    text = "case_id,activity,at,acuity\nA,bill,10:00,1\nA,come,08:00,\nA,triage,09:00,3\nB,come,08:30,2\n"
    assert arrivals(text, acuity=INT, case_id=TEXT).inputs == [
        {"case_id": "A", "acuity": 3},
        {"case_id": "B", "acuity": 2},
    ]


def test_a_visit_is_the_case_rather_than_its_patient_or_its_event(arrivals):
    text = "event_id,patient_id,visit_id,activity,at\n1,7,a,in,08:00\n2,7,a,out,09:00\n3,7,b,in,15:00\n4,7,b,out,16:00"
    assert arrivals(text).times == [8 * HOUR, 15 * HOUR]


def test_an_id_that_first_repeats_far_down_is_found(arrivals):
    rows = [f"{case},{step},{case + late} min\n" for step, late in (("in", 0), ("out", 7000)) for case in range(6000)]
    assert len(arrivals("case_id,activity,at\n" + "".join(rows)).times) == 6000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("patient_id,at\n1,2026-03-02 08:00\n2,2026-03-02 08:07\n1,2026-03-23 09:00\n", "line 4, column `patient_id`"),
        (f"patient,activity,at\n{EVENTS}{RETURN}", "line 8, column `patient`.*begins again with `register`"),
        (f"ticket no,activity,at\n{EVENTS}{RETURN}", "column `ticket no`.*begins again"),
        (f"case_id,activity,at\n{EVENTS},bill,2026-03-02 14:00\n", "line 8.*names no case"),
        ("case,task,at\nmild,lab,8:01\nmild,scan,8:05\nmild,lab,8:20\nbad,scan,8:22\n", "column `case`"),
        ("patient,kind,at\n1,new,1 h\n2,new,2 h\n1,review,20 d\n2,review,21 d\n", "`patient`.*long pause"),
        ("order_id,ticket_id,step,at\n1,1,a,8:00\n1,2,b,8:07\n2,2,a,8:09\n", "`order_id` or `ticket_id`"),
    ],
)
def test_a_doubtful_event_log_is_refused(arrivals, text, message):
    with pytest.raises(Refusal, match=message):
        arrivals(text)


def test_the_ways_on_from_a_doubtful_id(arrivals):
    rows = "1,08:00\n2,08:07\n1,15:00\n"
    assert len(arrivals("case:concept:name,at\n" + rows).times) == 2
    assert len(arrivals("patient_id,at\n" + rows, patient_id=INT).times) == 3
    assert len(arrivals("case id,patient_id,at\na,1,08:00\nb,2,08:07\nc,1,15:00\n").times) == 3


@pytest.mark.parametrize("rows", [12, 40, 400])
@pytest.mark.parametrize("header", ["type,doctor_id,age", "test,room no,items", "status,acuity,total", "Customer,x,y"])
def test_a_list_with_categories_has_an_arrival_in_each_row(arrivals, header, rows):
    random = Random(rows)
    times = sorted(random.sample(range(1440), rows))
    cells = [f"{t} min,{random.choice(['lab', 'scan'])},{random.randint(1, 3)},{random.randint(1, 90)}" for t in times]
    found = arrivals("\n".join([f"at,{header}", *cells]))
    assert (found.times, found.notes) == ([time * 60 for time in times], [])


@pytest.mark.parametrize(
    "text",
    [
        "at,Age\n08:00,34\n08:15,71\n08:30,8\n",
        "id,at\n1,08:00\n2,08:15\n3,08:30\n",
        "n,at\n1,08:00\n2,08:07\n3,08:30\n",
        "at,size\n08:00,4\n08:15,2\n08:30,2\n",
        "booking_id,at,people\nB7,08:00,4\nB9,08:15,2\nB3,08:30,2\n",
        "order_id,customer_id,status,at\n1,7,new,08:00\n2,7,paid,08:07\n3,8,new,08:30\n",
        "at,fed\n08:00,4\n08:15,2\n08:30,2\n",
    ],
)
def test_numbers_that_are_not_counts(arrivals, text):
    found = arrivals(text, "at", fed=INT)
    assert (len(found.times), found.notes) == (3, [])


def test_a_count_that_feeds_an_input_is_only_that(arrivals):
    assert arrivals("Hour,Patients\n08:00,2\n09:00,3\n", patients=INT).inputs == [{"patients": 2}, {"patients": 3}]


@pytest.mark.parametrize("heading", ["Arrivals", "Count", "Calls", "n", "Anzahl", "No. of patients", "call_volume"])
def test_counts_are_spread_evenly(arrivals, heading):
    found = arrivals(f"Hour,{heading}\n08:00,2\n09:00,0\n10:00,3\nTotal,5\n")
    assert found.times == [8 * HOUR + 900, 8 * HOUR + 2700, 10 * HOUR + 600, 10 * HOUR + 1800, 10 * HOUR + 3000]
    assert f"`{heading}` is read as counts, which give 5 arrivals" in found.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hour,Arrivals\n8,2\n9,5\n", {8: 2, 9: 5}),
        ("Time,Calls,Agents\n08:30,1,4\n08:45,2,4\n09:00,4,5\n", {8: 3, 9: 4}),
        (
            "Date,Hour,Count\n2026-03-02,8,1\n2026-03-02,9,2\n2026-03-03,8,3\n2026-03-03,9,4\n",
            {8: 1, 9: 2, 32: 3, 33: 4},
        ),
        ("Date,Orders\n2026-03-02,120\n2026-03-03,240\n", {hour: 5 if hour < 24 else 10 for hour in range(48)}),
        ("Slot,Patients\n08:00-09:00,1\n09:00-11:00,4\n", {8: 1, 9: 2, 10: 2}),
        ("Date,Slot,Patients\n2026-03-02,08:00 - 08:59,1\n2026-03-02,09:00 - 09:59,4\n", {8: 1, 9: 4}),
        ("When,n\n2026-03-02 08:00-09:00,7\n2026-03-02 09:00-10:00,4\n", {8: 7, 9: 4}),
        ("When,n\n2026-10-25T02:00+02:00,7\n2026-10-25T02:00+01:00,4\n", {2: 7, 3: 4}),
        ("Hour,Arrivals,Departures\n08:00,2,1\n09:00,5,3\n", {8: 2, 9: 5}),
    ],
)
def test_periods_of_counts(arrivals, text, expected):
    found = arrivals(text)
    assert by_hour(found) == expected
    assert "midnight" not in " ".join(found.notes)


def test_counts_by_a_category_that_feeds_an_input(arrivals):
    found = arrivals("Hour,Care,Count\n08:00,a,1\n08:00,b,2\n09:00,a,1\n09:00,b,0\n", care=TEXT)
    assert [case["care"] for case in found.inputs] == ["b", "a", "b", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Hour,Widgets\n08:00,12\n09:00,20\n10:00,7\n", "`Widgets` could count.*rename it to `Arrivals`"),
        ("Hour,Widgets\n08:00,12\n10:00,20\n15:00,7\n", "`Widgets` could count"),
        ("Hour,Demand\n08:00,9.5\n09:00,11\n10:00,14.5\n", "`Demand` could count.*as rates"),
        ("Time,Walk-in,Ambulance\n08:00,9.5,1.5\n09:00,11.2,2.1\n", "`Walk-in` or `Ambulance` could count"),
        ("Date,ED arrivals\n2026-01-01,120\n2026-02-01,200\n2026-03-01,70\n", "`ED arrivals` could count"),
        ("Hour,Calls\n08:00,\n09:00,\n", "line 2.*write 0"),
        ("Hour,Calls\n08:00,<5\n09:00,<5\n10:00,7\n", "line 2.*`<5`"),
        ("Hour,Calls,Emails\n08:00,12,1\n09:00,20,5\n", "`Calls` or `Emails` could count"),
        ("Hour,Mon,Tue\n08:00,12,1\n09:00,20,5\n", "`Mon` and `Tue` look like counts"),
        ("Site,Hour,Count\nA,08:00,1\nA,09:00,5\nB,08:00,3\nB,09:00,4\n", "line 4, column `Count`: line 2"),
        ("Weekday,Arrivals\nMon,12\nTue,20\n", "no column clearly says"),
        ("Time,Patients\n08:03,2\n08:10,1\n08:31,4\n09:00,1\n", "how long the periods of the counts in `Patients`"),
        ("Time,Calls\n08:00,2\n09:00,1\n10:00,4\n12:00,1\n14:00,1\n", "how long"),
        ("Hour,Calls\n08:00,2.5\n09:00,1\n", "line 2.*not a whole number"),
        ("Hour,Calls\n08:00,2\n09:00,\n", "line 3.*write 0"),
        ("Hour,Calls\n08:00,0\n09:00,0\n", "all 0"),
        ("Hour,Calls\n08:00,9000000000\n09:00,0\n", "limit of 2,000,000"),
        ("Hour,Calls\n22:00,4\n23:00,2\n00:00,1\n01:00,1\n", "line 4.*past midnight"),
        ("Hour ending,Calls\n09:00,4\n10:00,2\n", "give their starts"),
        ("Week to,Admissions\n2026-03-08,1\n2026-03-15,1\n2026-03-22,1\n", "give their starts"),
        ("W/E,Admissions\n2026-03-08,1\n2026-03-15,1\n2026-03-22,1\n", "give their starts"),
        ("Arrival time\n8.15\n8.30\n9.45\n", "if they are times of day, write them as in 08:30"),
        ("Hour,Calls\n23,4\n24,2\n", "from 0 to 23"),
    ],
)
def test_doubtful_counts_are_refused(arrivals, text, message):
    with pytest.raises(Refusal, match=message):
        arrivals(text)


@pytest.mark.parametrize(
    ("first", "second", "times"),
    [
        ("2026-10-25T02:50:00+02:00", "2026-10-25T02:10:00+01:00", [170, 190]),
        ("2026-03-29 01:50 CET", "2026-03-29 03:10 CEST", [110, 130]),
        ("2026-11-01 01:50-04:00", "2026-11-01 01:10-05:00", [110, 130]),
        ("2026-03-02T08:00Z", "2026-03-02T14:00+0530", [480, 510]),
        ("2026-03-03T00:10+02", "2026-03-02T23:00Z", [10, 60]),
        ("08:00Z", "09:30+01:00", [480, 510]),
    ],
)
def test_offsets_keep_true_gaps_on_the_clock_of_the_earliest(arrivals, first, second, times):
    for rows in (f"{first}\n{second}\n", f"{second}\n{first}\n"):
        assert arrivals("at\n" + rows).times == [minutes * 60 for minutes in times]


@pytest.mark.parametrize(("second", "message"), [("", "line 3.*no offset"), (" XYT", "`XYT` is not a known zone")])
def test_times_that_cannot_be_put_on_one_clock_are_refused(arrivals, second, message):
    with pytest.raises(Refusal, match=message):
        arrivals(f"at\n2026-03-02 08:00Z\n2026-03-02 09:00{second}\n")


@pytest.mark.parametrize("cells", ["0815 0930 1420", "8h15 9h30 14h20"])
def test_compact_times_of_day_are_not_taken_for_minutes(arrivals, cells):
    found = arrivals("\n".join(["Arrival time", *cells.split()]), "Arrival time")
    assert by_hour(found) == by_hour(arrivals("Arrival time\n08:15\n09:30\n14:20\n")) == {8: 1, 9: 1, 14: 1}


@pytest.mark.parametrize("heading", ["Batch size", "PartySize", "group_size", "Passengers", "No. of guests"])
@pytest.mark.parametrize("times", [("12:00", "12:07", "12:40"), ("12:00", "12:15", "12:30")])
def test_a_column_of_group_sizes_is_never_passed_over(arrivals, heading, times):
    rows = [f"{time},{size}" for time, size in zip(times, [20, 40, 10], strict=True)]
    with pytest.raises(Refusal, match="could say how many cases arrive together"):
        arrivals("\n".join([f"at,{heading}", *rows]))


def test_a_group_is_one_case_if_its_size_feeds_an_input_or_is_always_one(arrivals):
    found = arrivals("at,Party size\n12:00,4\n12:07,2\n12:40,6", party_size=INT)
    assert found.inputs == [{"party_size": 4}, {"party_size": 2}, {"party_size": 6}]
    assert len(arrivals("at,Party size\n12:00,1\n12:07,1\n12:40,1").times) == 3

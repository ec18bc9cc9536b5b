"""The answer, the cautions, the tables, the charts and the workbook that the window and the report share."""

from dataclasses import replace
from io import BytesIO

import openpyxl
import pytest

import wfexec
from wfexec.simulation.charts import builders, studies
from wfexec.simulation.report.answer import answer_lines
from wfexec.simulation.report.cautions import merged_cautions
from wfexec.simulation.report.detail_tables import detail_tables
from wfexec.simulation.report.tables.comparison import ComparisonRows
from wfexec.simulation.report.tables.model import ResultTable, exact

# With one clerk, case n of twelve waits 20n minutes. With three, nobody waits.
DESK = """resource clerk "Clerks"
param serve_time "Serving" = 30 min
workflow Desk { task serve "Serve" { needs clerk; takes serve_time }; start enables serve; serve enables end }
scenario rush "=Rush" {
    arrivals every 10 min
    cost clerk = 2 per use
    measure early "Early ones served" = wait <= 20 min if arrival < 40 min
    target wait <= 5 min
    cases 12
    replications 2
}
scenario three "Three" like rush { capacity clerk = 3; cost clerk = 3 per use }
scenario swept like three { sweep serve_time from 10 min to 30 min by 10 min }
"""


@pytest.fixture
def desk(project):
    return lambda *names, text=DESK, **options: wfexec.simulate(project.flow(text), names, jobs=1, **options)


def test_the_answer_is_a_sentence_or_two_for_each_scenario(desk):
    first, second = answer_lines(desk("three", "rush", text=DESK.replace("cases 12", "length 2 h; closes")))
    assert first == (
        "“Three” meets its target (Waiting: at most 5 min), with 0 min. It has a mean cycle time of 30.0 min."
    )
    assert second == (
        "“=Rush” misses the target, with 110 min. "
        "Against “Three”, it lengthens the cycle time by 110 min and costs 26.0 less."
    )


def test_cautions_that_differ_only_in_their_numbers_are_given_once(desk):
    found = desk("rush", "three")
    warnings = {
        "rush": ["1,200 cases failed at `x1` in 2 d", "nobody came to `x2`"],
        "three": ["30 cases failed at `x1` in 2 d", "nobody came to `x3`"],
    }
    scenarios = {name: replace(result, warnings=warnings[name]) for name, result in found.scenarios.items()}
    assert merged_cautions(replace(found, scenarios=scenarios)) == [
        "All scenarios: 30–1,200 cases failed at `x1` in 2 d.",
        "=Rush: nobody came to `x2`.",
        "Three: nobody came to `x3`.",
    ]


def test_a_column_has_one_unit():
    table = ResultTable("", ["Wait"], [[exact(seconds, "duration")] for seconds in (0.01, 30, 600, 10_800)])
    assert table.texts() == [["≈ 0 min"], ["0.50 min"], ["10.0 min"], ["180 min"]]
    assert table.sheet().headings == ["Wait (min)"] and table.sheet().rows[1:] == [[0.5], [10], [180]]


def test_each_measure_shows_how_many_cases_it_covers(desk):
    found = desk("rush")
    covered = {row.key: ComparisonRows(found).cases_covered(row, "rush") for row in found.rows}
    assert (covered["cycle_time"], covered["early"], covered["cost"]) == (24, 8, None)
    assert ">(8 cases)<" in found.report()


def test_the_workbook_has_numbers_for_figures_and_text_for_labels(desk):
    book = openpyxl.load_workbook(BytesIO(desk("rush", "three", "swept").workbook()))
    assert book.sheetnames[:4] == ["Summary", "Comparison", "Sweep swept", "Resources"]
    assert not any(cell.data_type == "f" for sheet in book for row in sheet.iter_rows() for cell in row)
    rows = list(book["Summary"].values)
    top = next(number for number, row in enumerate(rows) if row[0] == "Scenario")
    rush, three = (dict(zip(rows[top], row, strict=True)) for row in rows[top + 1 : top + 3])
    assert rows[0][0] == "The answer" and rush["Scenario"] == "=Rush"
    assert (rush["Cycle time (min)"], three["Cycle time, difference (min)"]) == (140, -110)
    assert (rush["Early ones served (%)"], rush["Early ones served, cases covered"]) == (50, 8)


def test_those_turned_away_are_counted_only_where_there_are_any(desk):
    def tasks(text):
        table = next(table for table in detail_tables(desk("rush", text=text)) if table.title == "Tasks")
        return dict(zip(table.headings, table.rows[0], strict=True))

    assert "Turned away" not in tasks(DESK)
    assert tasks(DESK.replace('"Clerks"', "{ queue 0 }"))["Turned away"] == 16


def test_charts_span_the_time_simulated(desk):
    found = desk("three", text=DESK.replace("cases 12", "length 10 h; warmup 2 h"))
    inside = builders.cases_inside(found)
    assert (inside.x.low, inside.x.high) == (inside.series[0].x[0], inside.series[0].x[-1]) == (0, 36_000)
    queue, _ = builders.resource_week(found, "clerk")
    assert (queue.x.low, queue.x.high, queue.x.ticks[4]) == (2, 10, "04:00")
    assert ">Mon<" in found.report() and ">Tue<" not in found.report()
    longer = desk("three", text=DESK.replace("cases 12", "length 8 d"), replications=1)
    assert builders.resource_week(longer, "clerk")[0].x.high == 168


def test_occupancy_is_charted_by_the_number_in_use(desk):
    found = desk("three", text=DESK.replace("cases 12", "length 10 h; warmup 2 h"))
    assert list(studies.occupancy(found, "clerk").series[0].y) == pytest.approx([0, 0, 0, 1])
    assert "Clerks: share of the time with each number in use" in found.report()


def test_a_sweep_of_one_param_is_charted_against_it(desk):
    found = desk("swept")
    wait, cycle_time = studies.sweep_charts(found, found.scenarios["swept"])
    assert (wait.target, wait.x_title, wait.x.ticks[1200]) == (300, "Serving", "20 min")
    assert list(cycle_time.series[0].x) == list(cycle_time.series[0].y) == [600, 1200, 1800]


def test_the_tornado_has_the_largest_effect_on_top(desk):
    found = desk("rush", sensitivity=True)
    chart = studies.sensitivity_charts(found.scenarios["rush"])[0]
    reach = [
        max(abs(x) for one in chart.series for x, y in zip(one.x, one.y, strict=True) if y == row)
        for row in chart.y.ticks
    ]
    assert reach == sorted(reach, reverse=True) and chart.y.ticks[0].startswith("Clerks")
    assert chart.x.low < 0 < chart.x.high and "What matters most" in found.report()


def test_the_command_writes_a_workbook_but_not_over_one_that_the_workflow_reads(project):
    path = project.flow(DESK)
    project.wfexec("simulate", path, "-j", "1", "--workbook", "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx")["Summary"]["A1"].value == "The answer"
    assert "try `out.xlsx`" in project.wfexec("simulate", path, "--workbook", "out.csv", code=2).stderr
    path = project.flow(DESK.replace("takes serve_time", 'takes sample("out.xlsx", "minutes", 1 min)'))
    assert "is read by the workflow" in project.wfexec("simulate", path, "--workbook", "out.xlsx", code=2).stderr

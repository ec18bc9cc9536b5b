"""Fills the report's templates. They escape all that they are given, so nothing here builds markup."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from wfexec.simulation.charts import axes, builders, studies
from wfexec.simulation.figures import format_figure
from wfexec.simulation.report import answer, detail_tables, headlines
from wfexec.simulation.report.assumptions import model_assumptions
from wfexec.simulation.report.cautions import merged_cautions
from wfexec.simulation.report.diagrams import report_diagrams
from wfexec.simulation.report.tables.comparison import ComparisonRows
from wfexec.simulation.report.tables.model import exact, format_times
from wfexec.simulation.results import SimulationResults
from wfresources.themes import DASHES, LIGHT
from wfsl.diagram.geometry import rounded
from wfsl.problems import counted


def page(simulation: SimulationResults) -> str:
    results = list(simulation.scenarios.values())
    workflows = [simulation.program_of(result.name).workflows[result.workflow] for result in results]
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"formatted": format_figure, "counted": counted, "rounded": rounded}
    templates.globals |= {
        "theme": LIGHT,
        "dashes": DASHES,
        "axes": axes,
        "charts": builders,
        "studies": studies,
        "tables": detail_tables,
        "exact": exact,
        "format_times": format_times,
        "wording": answer,
        "series_colour": _series_colour,
        "answers": headlines,
    }
    return templates.get_template("page.html").render(
        simulation=simulation,
        results=results,
        title=", ".join(dict.fromkeys(workflow.label or workflow.name for workflow in workflows)),
        colours={result.name: _series_colour(number) for number, result in enumerate(results)},
        seeds=list(dict.fromkeys(result.seed for result in results)),
        comparison=ComparisonRows(simulation),
        cautions=merged_cautions(simulation),
        diagrams=report_diagrams(simulation),
        models=model_assumptions(simulation),
    )


def _series_colour(number: int) -> str:
    return LIGHT.series[number % len(LIGHT.series)]

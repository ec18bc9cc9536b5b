"""Fills the report's templates. They escape all that they are given, so nothing here builds markup."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from wfexec.simulation.figures import spell_figure
from wfexec.simulation.report import answers, charts
from wfexec.simulation.report.assumptions import assumed_of_tasks, declared_capacities, policies
from wfexec.simulation.report.sheets import sheets_of
from wfexec.simulation.results import Findings
from wfresources.themes import DASHES, LIGHT
from wfsl.diagram.geometry import rounded
from wfsl.model.titles import titles_along
from wfsl.problems import counted


def page(simulation: Findings) -> str:
    program, results = simulation.program, list(simulation.scenarios.values())
    workflows = [program.workflows[name] for name in dict.fromkeys(result.workflow for result in results)]
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"spelled": spell_figure, "counted": counted, "rounded": rounded}
    templates.globals |= {"theme": LIGHT, "dashes": DASHES, "charts": charts, "answers": answers}
    return templates.get_template("page.html").render(
        simulation=simulation,
        results=results,
        title=", ".join(workflow.label or workflow.name for workflow in workflows),
        colours={result.name: charts.colour(number) for number, result in enumerate(results)},
        resource_labels={name: resource.label or name for name, resource in program.resources.items()},
        task_title=lambda result, path: " › ".join(titles_along(program, result.workflow, path)),
        sheets=sheets_of(program, results),
        assumed=assumed_of_tasks(program, workflows),
        policies=policies(program),
        capacities=declared_capacities(program, results),
    )

"""Checks a whole program."""

from collections.abc import Mapping

from wfsl import limits
from wfsl.check.expressions import Scope
from wfsl.check.parameters import check_type_name
from wfsl.check.policies import check_monitor, check_planner
from wfsl.check.report import Report
from wfsl.check.scenarios import check_scenario
from wfsl.check.sites import check_site
from wfsl.check.structures import check_structure
from wfsl.check.tasks import Surroundings, check_task
from wfsl.check.workflows import check_resource, check_workflow
from wfsl.model.declarations import Declared, Layout, Resource, Task, TypeDeclaration, TypeName, Workflow
from wfsl.model.policies import Monitor, Planner
from wfsl.model.program import Program, constant
from wfsl.model.rules import ENDINGS
from wfsl.model.scenarios import Scenario
from wfsl.model.sites import SiteDeclaration
from wfsl.model.structures import Structure
from wfsl.problems import Location, Problem, did_you_mean
from wfsl.types import BUILT_IN_TYPES


def check_program(program: Program) -> list[Problem]:
    """Every problem, in the order of the files and their lines."""
    report = Report(program)
    _check_names(report)
    releasable = {*program.resources, *(held.name for flow in program.workflows.values() for held in flow.resources)}
    for declaration in program.declarations:
        match declaration:
            case Workflow():
                check_workflow(report, declaration, releasable)
            case Task():
                uses = (
                    {name: task.uses.name for name, task in program.tasks.items() if task.uses}
                    if declaration.uses
                    else {}
                )
                _check_not_circular(report, declaration, uses, "cyclic-use")
                check_task(Scope(report), program.define(declaration), Surroundings({}, program.resources, releasable))
            case Structure(at=at) if at:
                check_structure(report, declaration, at)
            case TypeDeclaration():
                _check_type(report, declaration)
            case Resource():
                check_resource(Scope(report), declaration)
            case Layout():
                _check_layout(report, declaration)
            case Scenario():
                bases = {name: one.like.name for name, one in program.scenarios.items() if one.like}
                _check_not_circular(report, Declared(declaration.at, declaration.name), bases, "cyclic-scenario")
                check_scenario(report, declaration)
            case Planner():
                check_planner(report, declaration)
            case Monitor():
                check_monitor(report, declaration)
            case SiteDeclaration():
                check_site(report, declaration)
    if not program.declarations and not report.problems:
        fix = "begin with `workflow Name { start enables end }`"
        report.problems.append(
            Problem("error", "empty-file", "this file declares nothing", Location(program.path), fix)
        )
    files = list(program.trees)
    return sorted(dict.fromkeys(report.problems), key=lambda p: (files.index(p.location.path), p.location.start))


def _check_names(report: Report) -> None:
    declarations = report.program.declarations
    report.distinct((d for d in declarations if isinstance(d, Workflow | Task)), "the task or workflow")
    report.distinct((d for d in declarations if isinstance(d, TypeDeclaration)), "the type")
    report.distinct((d for d in declarations if isinstance(d, Resource)), "the resource")
    report.distinct(
        (Declared(d.at, d.name) for d in declarations if isinstance(d, Structure) and d.at), "the structure"
    )
    report.distinct((d for d in declarations if isinstance(d, Monitor)), "the monitor")
    report.distinct((d for d in declarations if isinstance(d, Scenario)), "the scenario")
    sites, policy = [d for d in declarations if isinstance(d, SiteDeclaration)], report.program.policy_files
    for is_of_policy in (False, True):
        report.distinct((d for d in sites if (d.at.statement.path in policy) == is_of_policy), "the site or group")


def _check_not_circular(report: Report, declared: Declared, parents: Mapping[str, str], code: str) -> None:
    chain = [declared.name]
    while chain[-1] in parents and len(chain) <= limits.NESTING:
        chain.append(parents[chain[-1]])
        if chain[-1] == declared.name:
            report.error(
                declared.at,
                code,
                f"`{declared.name}` is defined by itself: {' → '.join(chain)}",
                "base one of them on something else",
            )
            return
        if chain[-1] in chain[:-1]:
            return
    if len(chain) > limits.NESTING:
        report.error(
            declared.at,
            "limit",
            f"these definitions nest deeper than the limit of {limits.NESTING}",
            "skip some of the links",
        )


def _innermost(written: TypeName) -> str:
    return _innermost(written.item) if written.item else written.name


def _check_type(report: Report, declared: TypeDeclaration) -> None:
    program = report.program
    if declared.name in BUILT_IN_TYPES:
        report.error(declared.at, "duplicate", f"`{declared.name}` is built in", "choose another name")
    check_type_name(report, declared.parent)
    _check_not_circular(
        report, declared, {name: _innermost(t.parent) for name, t in program.types.items()}, "cyclic-type"
    )
    for choice in declared.choices or ():
        if constant(choice) is None:
            report.error(choice.at, "bad-value", "a type's values are plain numbers, text, `true` or `false`")
        else:
            Scope(report).expect(choice, program.resolve(declared.parent), "each value")


def _check_layout(report: Report, layout: Layout) -> None:
    """A position never changes the meaning, so a stale one is only a warning."""
    program = report.program
    if layout.name in program.workflows:
        nodes = {"start", *ENDINGS, *(task.name for task in program.workflows[layout.name].tasks)}
    elif layout.name in program.structures:
        nodes = {*program.structures[layout.name].states}
    else:
        if layout.name not in report.unread_words:
            fix = did_you_mean(layout.name, program.workflows)
            report.warning(layout.at, "unknown-workflow", f"there is no workflow named `{layout.name}`", fix)
        return
    for placement in layout.placements:
        names_a_gate = placement.at.text[0] in "'\""
        if placement.node not in nodes and placement.node not in report.unread_words and not names_a_gate:
            fix = report.suggest(placement.node, nodes) or "remove this line"
            report.warning(placement.at, "unknown-task", f"`{layout.name}` has nothing named `{placement.node}`", fix)

"""`--dry-run`: what a request would run."""

from wfexec.cli.output import in_columns, indented
from wfexec.cli.scripts import scripts_of
from wfexec.runtime.request import Request
from wfexec.task_paths import definitions_by_path
from wfsl.model.program import Definition
from wfsl.problems import shortened
from wfsl.values import Values, show

_WIDTH = 90


def preview_as_json(request: Request) -> Values:
    setup = request.setup
    head: Values = {
        "run": None,
        "state": "ready",
        "outputs": {},
        "fault": None,
        "tasks": {},
        "stand_ins": _covered(request),
    }
    warnings = [problem.message for problem in request.warnings]
    plan = {"workflow": request.workflow.name, "inputs": setup.inputs, "jobs": setup.jobs, "site": setup.site}
    return head | {"warnings": warnings, **plan, "would_run": _work(request), "scripts": scripts_of(request)}


def preview_in_words(request: Request, has_tasks: bool) -> list[str]:
    setup = request.setup
    defaults = {given.name: f"{given.value.at.text} (default)" for given in request.workflow.inputs if given.value}
    inputs = defaults | {name: show(value, _WIDTH) for name, value in setup.inputs.items()}
    slots = request.governed.members_of(setup.site)[0].own_slots or setup.jobs
    lines = [f"{request.workflow.name} would run on {setup.site}, with up to {slots} at once"]
    lines += indented(f"{name} = {text}" for name, text in inputs.items())
    title = "tasks (as each comes up, one that is unchanged is taken over):" if request.options.reuse else "tasks:"
    if has_tasks:
        lines += [title, *indented(in_columns(list(_work(request).items())))]
        for task, script in scripts_of(request).items():
            lines += [f"the Slurm script of {task}:", *indented(script.splitlines())]
    return lines


def _work(request: Request) -> dict[str, str]:
    found, covered = definitions_by_path(request.program, request.workflow.name), set(_covered(request))
    return {path: "a stand-in for: " * (path in covered) + _what_it_does(definition) for path, definition in found}


def _covered(request: Request) -> list[str]:
    return request.stand_in.paths if request.stand_in else []


def _what_it_does(definition: Definition) -> str:
    parts = [operation.at.text for _, operation in definition.operations.values()]
    if each := definition.each:
        parts.insert(0, f"for each {each.name} in {each.value.at.text}")
    if definition.workflow:
        parts.append(f"runs {definition.workflow.name}")
    text = " ".join("; ".join(parts).split()) or "nothing"
    return shortened(text, _WIDTH)

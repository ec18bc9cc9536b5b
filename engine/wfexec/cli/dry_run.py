"""Implements `--dry-run`, which shows what a request would run."""

from wfexec.cli.dry_run_scripts import scripts_of
from wfexec.cli.formatting import format_reuse
from wfexec.cli.output import in_columns, indented
from wfexec.history.reports import Reuse, warnings_of_idle_forcing
from wfexec.runtime.request import RunRequest
from wfexec.store.run_repository import RunRepository
from wfexec.task_paths import definitions_by_path, is_allowed
from wfsl.model.program import Definition
from wfsl.problems import shortened
from wfsl.values import Values, show

_WIDTH = 90


def preview(request: RunRequest, repository: RunRepository, has_tasks: bool) -> tuple[Values, list[str]]:
    """Returns what would run, as JSON and as lines of text."""
    if not request.options.reuse:
        return _preview_as_json(request), _format_preview(request, has_tasks)
    from wfexec.runtime.reusing import predict_reuse

    prediction = predict_reuse(request, repository)
    reuse = Reuse.of(prediction.decisions)
    fault = prediction.fault
    result = _preview_as_json(request)
    result |= {"reuse": reuse.to_json() | {"maybe": prediction.maybe}, "fault": fault and fault.to_json()}
    lines = _format_preview(request, has_tasks=False) + format_reuse(reuse, "would be reused", "would run")
    if prediction.maybe:
        lines += ["may run, depending on work that is not done yet:", *indented(prediction.maybe)]
    if fault:
        lines.append(f"it would fail{f' in `{fault.task}`' if fault.task else ''}: {fault.message}")
    elif not (reuse.again or prediction.maybe):
        lines.append("nothing would run")
    if not prediction.maybe:
        warnings = warnings_of_idle_forcing(request.kernel_options.forced, prediction.decisions)
        result["warnings"] += warnings
        lines += (f"warning: {warning}" for warning in warnings)
    return result, lines


def _preview_as_json(request: RunRequest) -> Values:
    return {
        "run": None,
        "state": "ready",
        "outputs": {},
        "fault": None,
        "tasks": {},
        "stand_ins": _stand_in_paths(request),
        "warnings": [problem.message for problem in request.warnings],
        "workflow": request.workflow.name,
        "inputs": request.setup.inputs,
        "jobs": request.setup.jobs,
        "site": request.setup.site,
        "would_run": _descriptions_by_path(request),
        "scripts": scripts_of(request),
    }


def _format_preview(request: RunRequest, has_tasks: bool) -> list[str]:
    setup = request.setup
    defaults = {
        given.name: f"{given.value.at.text} (default)"
        for given in request.program.run_inputs(request.workflow)
        if given.value
    }
    inputs = defaults | {name: show(value, _WIDTH) for name, value in setup.inputs.items()}
    slots = request.program_with_policy.members_of(setup.site)[0].own_slots or setup.jobs
    lines = [f"{request.workflow.name} would run on {setup.site}, with up to {slots} at once"]
    lines += indented(f"{name} = {text}" for name, text in inputs.items())
    if has_tasks:
        lines += ["tasks:", *indented(in_columns(list(_descriptions_by_path(request).items())))]
        for task, script in scripts_of(request).items():
            lines += [f"the Slurm script of {task}:", *indented(script.splitlines())]
    return lines


def _descriptions_by_path(request: RunRequest) -> dict[str, str]:
    found = definitions_by_path(request.program, request.workflow.name)
    covered = set(_stand_in_paths(request))
    return {
        path: ("a stand-in for: " if path in covered else "") + _format_operations(definition)
        for path, definition in found
        if is_allowed(path, request.kernel_options.until)
    }


def _stand_in_paths(request: RunRequest) -> list[str]:
    return request.stand_in.paths if request.stand_in else []


def _format_operations(definition: Definition) -> str:
    parts = [operation.at.text for _, operation in definition.operations.values()]
    if each := definition.each:
        parts.insert(0, f"for each {each.name} in {each.value.at.text}")
    if definition.workflow:
        parts.append(f"runs {definition.workflow.name}")
    text = " ".join("; ".join(parts).split()) or "nothing"
    return shortened(text, _WIDTH)

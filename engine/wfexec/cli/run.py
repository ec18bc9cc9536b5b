"""`wfexec run`, which is also what a bare `wfexec FILE` means."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from wfexec.cli import arguments, formatting
from wfexec.cli.foreground import exit_code, run_in_foreground
from wfexec.cli.options import (
    detach_option,
    file_argument,
    json_option,
    out_option,
    policy_option,
    quiet_option,
    refuse_with_detach,
    stay_option,
    store_option,
)
from wfexec.cli.output import indented, print_json, print_stderr, print_stdout
from wfexec.errors import Refusal, refusals_about
from wfexec.history.run import Run
from wfexec.inputs import parse_input
from wfexec.runtime import starting
from wfexec.runtime.detached import detach
from wfexec.runtime.request import RunOptions, RunRequest
from wfexec.store.run_repository import RunRepository
from wfsl.types import REAL
from wfsl.values import Values, show


@click.command()
@file_argument
@click.argument("words", metavar="[NAME=VALUE]...", nargs=-1)
@click.option("--inputs", type=Path, metavar="F.json", help="Take inputs from a JSON object. NAME=VALUE wins over it.")
@click.option("--cases", type=Path, metavar="TABLE", help="Make a run for each row of a CSV file or a workbook.")
@click.option("--workflow", metavar="NAME", help="Run this workflow instead of the first.")
@click.option(
    "-j", "--jobs", type=int, metavar="N", help="Run this many attempts at once (default: one for each core)."
)
@click.option("--seed", type=int, metavar="N", help="Seed the random functions (default: a recorded random seed).")
@click.option("--site", metavar="NAME", help="The site or group of tasks without `on` (default: processes).")
@click.option("--dry-run", "is_dry", is_flag=True, help="Check everything, show what would run, and stop.")
@policy_option
@click.option(
    "--inject",
    metavar="TASK=FAULT",
    multiple=True,
    help="Make an attempt end in this fault, to test a policy. Repeatable.",
)
@click.option(
    "--stand-in",
    "stand_ins",
    metavar="TASK",
    multiple=True,
    help="Replace this task, or `all`, by its `takes` and `gives`.",
)
@click.option(
    "--speed", type=float, default=1.0, metavar="X", help="Let stand-ins, waits and delays go X times as fast."
)
@click.option("--key", metavar="TEXT", help="Name the run. Repeating the command returns it, and starts no other.")
@click.option("--reuse", is_flag=True, help="Reuse the results of earlier runs that would come out the same.")
@click.option(
    "--force", metavar="TASK", multiple=True, help="Run this task again, and reuse the others as far as they hold."
)
@click.option("--until", metavar="TASK", multiple=True, help="Run only this task and those that lead to it.")
@click.option("-k", "--keep-going", is_flag=True, help="After a failure, still run all that does not depend on it.")
@click.option("--python", metavar="PATH", help="The environment or interpreter of tasks and sites that name none.")
@click.option("--memory", metavar="SIZE", help="What local attempts may ask for together (default: the machine's).")
@click.option("--debug", is_flag=True, help="Pause at the file's breakpoints, or at the first task if there are none.")
@click.option(
    "--pause-at", metavar="TASK[:STATE]", multiple=True, help="Pause before this task, or in this state. Repeatable."
)
@stay_option
@detach_option
@out_option
@quiet_option
@store_option
@json_option
def run(
    file: Path,
    words: tuple[str, ...],
    inputs: Path | None,
    cases: Path | None,
    workflow: str | None,
    jobs: int | None,
    seed: int | None,
    site: str | None,
    is_dry: bool,
    policy: str | None,
    inject: tuple[str, ...],
    stand_ins: tuple[str, ...],
    speed: float,
    key: str | None,
    reuse: bool,
    force: tuple[str, ...],
    until: tuple[str, ...],
    keep_going: bool,
    python: str | None,
    memory: str | None,
    debug: bool,
    pause_at: tuple[str, ...],
    stays: bool,
    detaches: bool,
    out: Path | None,
    quiet: bool,
    store: str | None,
    as_json: bool,
) -> int:
    """Run a workflow. A list input is given as JSON, a repeated name, or a pattern such as 'data/*.csv'."""
    refuse_with_detach(detaches, cases=cases, out=out)
    if until and out:
        raise Refusal("a run that stops early has no results, so --until cannot go with --out; leave one of them out")
    options = RunOptions(
        workflow, jobs, site, seed, policy, inject, None, key, reuse, stand_ins, speed, debug, pause_at
    )
    options = replace(options, python=python, memory=_parse_size(memory), keep_going=keep_going)
    without_inputs = RunRequest.of(file, replace(options, until=until, force=force))
    given = (arguments.inputs_in_json(without_inputs, inputs) if inputs else {}) | arguments.inputs_in_words(
        without_inputs, words
    )
    requests = _requests_for_rows(without_inputs, given, cases) if cases else [without_inputs.given(given)]
    repository = RunRepository(file, store)
    delivery = None
    if out:
        from wfexec.cli.copy_outputs import OutputDelivery  # a run without --out starts sooner without it

        delivery = OutputDelivery.for_requests(out, requests, [inputs, cases], are_cases=cases is not None)
    print_stderr(*map(str, without_inputs.warnings))
    if without_inputs.options.reuse and not cases:
        print_stderr(*_inputs_left_out(requests[0], repository))
    results: list[Values] = []
    for number, request in enumerate(requests, start=1):
        if is_dry:
            from wfexec.cli.dry_run import preview  # a real run starts sooner without it

            result, lines = preview(request, repository, has_tasks=number == len(requests))
        elif detaches:
            status = Run(detach(request, repository)).status()
            result = (status if key else replace(status, state="running")).to_json()
            lines = [status.run]
        else:
            context_or_run = starting.start(request, repository, waits=True)
            live_delivery = delivery.live(context_or_run, number) if delivery else None
            status = run_in_foreground(context_or_run, quiet, stays, live_delivery)
            delivered = delivery.deliver(context_or_run, status, number) if delivery else None
            result = formatting.result_as_json(status, delivered)
            lines = formatting.format_result(status, delivered)
        results.append(result)
        if not as_json:
            print_stdout(*([f"case {number}: {result['state']}", *indented(lines)] if cases else lines))
        if result["state"] == "interrupted":
            break
    if as_json:
        print_json({"runs": results} if cases else results[0])
    return exit_code("done" if result.get("until") else result["state"] for result in results)


def _parse_size(text: str | None) -> float | None:
    with refusals_about("--memory"):
        return None if text is None else float(parse_input(text, REAL, Path.cwd()))


def _inputs_left_out(request: RunRequest, repository: RunRepository) -> Iterator[str]:
    """Warns of each input that the last run was given and this one is not, since inputs are not reused."""
    for latest in [stored_run for stored_run in repository.all() if stored_run.workflow == request.workflow.name][-1:]:
        before = latest.setup().inputs
        for name in (parameter.name for parameter in request.program.run_inputs(request.workflow)):
            if name in before and name not in request.setup.inputs:
                yield f"warning: the last run was given {name}={show(before[name], 60)}, and this one takes the default"


def _requests_for_rows(without_inputs: RunRequest, shared: Values, table: Path) -> list[RunRequest]:
    """Returns a request for each row of the table, so that every row is checked before any runs."""
    requests: list[RunRequest] = []
    for line, row in arguments.inputs_in_table(without_inputs, table).items():
        with refusals_about(f"`{table}`, line {line}"):
            requests.append(without_inputs.given(shared | row).for_case(len(requests) + 1))
    counts = Counter[str]()
    rows = [request.setup.inputs for request in requests]
    for position in reversed(range(len(requests))):
        row_text = repr(requests[position].setup.inputs)
        request = requests[position]
        options = replace(request.kernel_options, table_id=repr(request.asked_at))
        requests[position] = replace(request, equal_rows_after=counts[row_text], table=rows, kernel_options=options)
        counts[row_text] += 1
    return requests

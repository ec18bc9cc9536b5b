"""`run`: the command that a bare `wfexec FILE` means."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from wfexec.cli import arguments, wording
from wfexec.cli.attending import attend, exit_code
from wfexec.cli.options import (
    detach_option,
    file_argument,
    json_option,
    out_option,
    policy_option,
    quiet_option,
    stay_option,
    store_option,
)
from wfexec.cli.output import indented, print_json, say, tell
from wfexec.cli.preview import preview_as_json, preview_in_words
from wfexec.monitoring.handle import Run
from wfexec.refusal import Refusal, about
from wfexec.runtime import starting
from wfexec.runtime.detached import detach
from wfexec.runtime.request import Options, Request
from wfexec.store.catalogue import Catalogue
from wfsl.values import Values, show


@click.command()
@file_argument
@click.argument("words", metavar="[NAME=VALUE]...", nargs=-1)
@click.option("--inputs", type=Path, metavar="F.json", help="Take inputs from a JSON object. NAME=VALUE wins over it.")
@click.option("--cases", type=Path, metavar="TABLE", help="Make a run for each row of a CSV file or a workbook.")
@click.option("--workflow", metavar="NAME", help="Run this workflow instead of the first.")
@click.option("-j", "--jobs", type=int, metavar="N", help="Run this many steps at once (default: one for each core).")
@click.option("--seed", type=int, metavar="N", help="Seed the random functions (default: a recorded random seed).")
@click.option("--site", metavar="NAME", help="The site or group of tasks without `on` (default: processes).")
@click.option("--dry-run", "is_dry", is_flag=True, help="Check everything, show what would run, and stop.")
@policy_option
@click.option(
    "--inject", metavar="TASK=FAULT", multiple=True, help="Fault in place of an attempt, to try a policy. Repeatable."
)
@click.option(
    "--stand-in", "stand_ins", metavar="TASK", multiple=True, help="Replace it by its `takes` and `gives`; or `all`."
)
@click.option(
    "--speed", type=float, default=1.0, metavar="X", help="Let stand-ins, waits and delays go X times as fast."
)
@click.option("--key", metavar="TEXT", help="Name the request. Asking again gives the same run, and never a second.")
@click.option("--reuse", is_flag=True, help="Take over the results of earlier runs that would come out the same.")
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
    stays: bool,
    detaches: bool,
    out: Path | None,
    quiet: bool,
    store: str | None,
    as_json: bool,
) -> int:
    """Run a workflow. A list is JSON, a repeated name, or a pattern such as 'data/*.csv'."""
    if detaches and (cases or out):
        raise Refusal(
            f"--detach leaves at once, so it cannot go with {'--cases' if cases else '--out'}; leave one of them out"
        )
    bare = Request.of(file, Options(workflow, jobs, site, seed, policy, inject, None, key, reuse, stand_ins, speed))
    given = (arguments.inputs_in_json(bare, inputs) if inputs else {}) | arguments.inputs_in_words(bare, words)
    requests = _requests_for_rows(bare, given, cases) if cases else [bare.given(given)]
    catalogue = Catalogue(file, store)
    delivery = None
    if out:
        from wfexec.cli.delivery import Delivery  # a run without --out starts sooner without it

        delivery = Delivery.for_requests(out, requests, [inputs, cases], are_cases=cases is not None)
    tell(*map(str, bare.warnings))
    if reuse and not cases:
        tell(*_inputs_left_out(requests[0], catalogue))
    results: list[Values] = []
    for number, request in enumerate(requests, start=1):
        if is_dry:
            result, lines = preview_as_json(request), preview_in_words(request, has_tasks=number == len(requests))
        elif detaches:
            status = Run(detach(request, catalogue)).status()
            result, lines = (status if key else replace(status, state="running")).to_json(), [status.run]
        else:
            opening = starting.start(request, catalogue, follows=True)
            status = attend(opening, quiet, stays)
            shown = delivery.deliver(opening, status, number) if delivery else None
            result = status.to_json() | ({} if shown is None else {"delivered": shown})
            lines = wording.outputs_in_words(shown or status.outputs) + wording.pretence_in_words(status)
        results.append(result)
        if not as_json:
            say(*([f"case {number}: {result['state']}", *indented(lines)] if cases else lines))
        if result["state"] == "interrupted":
            break
    if as_json:
        print_json({"runs": results} if cases else results[0])
    return exit_code(result["state"] for result in results)


def _inputs_left_out(request: Request, catalogue: Catalogue) -> Iterator[str]:
    """Results are taken over, and inputs are not."""
    for latest in [record for record in catalogue.all() if record.workflow == request.workflow.name][-1:]:
        before = latest.setup().inputs
        for name in (one.name for one in request.workflow.inputs):
            if name in before and name not in request.setup.inputs:
                yield f"warning: the last run was given {name}={show(before[name], 60)}, and this one takes the default"


def _requests_for_rows(bare: Request, shared: Values, table: Path) -> list[Request]:
    """Every row is checked before any runs."""
    requests: list[Request] = []
    for line, row in arguments.inputs_in_table(bare, table).items():
        with about(f"`{table}`, line {line}"):
            requests.append(bare.given(shared | row).for_case(len(requests) + 1))
    counts = Counter[str]()
    for position in reversed(range(len(requests))):
        row_text = repr(requests[position].setup.inputs)
        requests[position] = replace(requests[position], equal_rows_after=counts[row_text])
        counts[row_text] += 1
    return requests

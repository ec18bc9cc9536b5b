"""`plan`: what a composed task would run, and where."""

from pathlib import Path

import click

from wfexec.cli.arguments import values_in_words
from wfexec.cli.options import file_argument, json_option
from wfexec.cli.output import Exit, in_columns, indented, print_json, say, tell
from wfexec.cli.written import force_option, require_workflow_file, write_workflow
from wfexec.planning import proposals
from wfexec.planning.goals import composed_tasks, settable_for
from wfexec.planning.proposals import Proposal
from wfexec.refusal import Refusal
from wfexec.runtime.policy import checked_program
from wfexec.writing.guard import Guard
from wfsl import limits
from wfsl.composing.recipes import AT_HAND, PlannedStep, Recipe, Source
from wfsl.composing.writing import step_names
from wfsl.problems import listing


@click.command()
@file_argument
@click.argument("words", metavar="[NAME=VALUE]...", nargs=-1)
@click.option("--task", metavar="NAME", help="Plan only this composed task.")
@click.option("--have", metavar="TYPE", multiple=True, help="With --want: something at hand. Repeatable.")
@click.option("--want", metavar="TYPE", multiple=True, help="Plan for this, such as 'Report where area = north'.")
@click.option("--policy", type=Path, metavar="FILE", help="Take more sites, terms and tasks from this file.")
@click.option("--site", metavar="NAME", help="The run's own site or group, as for `run`.")
@click.option("--on", metavar="NAME", help="Where steps may go if nothing else says so (default: --site).")
@click.option("--assume-up", "assumes_up", is_flag=True, help="Do not test the sites that a plan has chosen.")
@click.option(
    "--time-limit", "seconds", type=float, default=limits.PLANNING_SECONDS, metavar="SECONDS", show_default=True,
    help="After this, a search gives its best plan so far.",
)  # fmt: skip
@click.option("--runners-up", type=click.IntRange(0), default=3, metavar="N", show_default=True, help="Show so many.")
@click.option("-o", "--out", type=Path, metavar="OUT.wfsl", help="Write the plan as an ordinary workflow.")
@force_option
@json_option
def plan(
    file: Path,
    words: tuple[str, ...],
    task: str | None,
    have: tuple[str, ...],
    want: tuple[str, ...],
    policy: Path | None,
    site: str | None,
    on: str | None,
    assumes_up: bool,
    seconds: float,
    runners_up: int,
    out: Path | None,
    force: bool,
    as_json: bool,
) -> int:
    """Show the cheapest plan of each composed task, and run nothing. Exits with 1 if one has none."""
    program = checked_program(file, policy)
    wards = [] if have or want else composed_tasks(program, task)
    guard = Guard(program)
    if out:
        require_workflow_file(out, guard)
        if len(wards) > 1:
            raise Refusal(f"-o writes one plan; choose {listing((ward.title for ward in wards), 'or')} with --task")
    inputs = values_in_words(words, settable_for(program, wards), "the goal", "input")
    found = proposals.plan(
        program, inputs, task=task, have=have, want=want, site=site, on=on,
        tests_sites=not assumes_up, seconds=seconds, runners_up=runners_up,
    )  # fmt: skip
    if out and found[0].best:
        write_workflow(out, proposals.as_file(program, found[0], out), guard, force)
        tell(f"wrote {out}")
    if as_json:
        print_json({"plans": [one.to_json() for one in found]})
    else:
        say("\n\n".join("\n".join(_proposal(one)) for one in found))
    return Exit.DONE if all(one.best for one in found) else Exit.FAILED


def _proposal(proposal: Proposal) -> list[str]:
    down = [f"the site `{site}` is down: {reason}" for site, reason in proposal.down.items()]
    if (best := proposal.best) is None:
        return [f"{proposal.task}: {proposal.lack}", *indented(down)]
    verdict = "the cheapest" if best.is_proven else f"unproven: the time ran out, and none costs under {best.least:g}"
    lines = [*_steps(best), *down, *(f"note: {doubt}" for doubt in best.doubts)]
    if proposal.runners_up:
        lines += ["runners-up:", *indented(f"without {one.without[-1]}: {one.summary}" for one in proposal.runners_up)]
    for name, branch in proposal.branches.items():
        lines.append(f"branch {name}: {branch if isinstance(branch, str) else branch.summary}")
    return [f"{proposal.task}: cost {best.cost:g} ({verdict})", *indented(lines)]


def _steps(recipe: Recipe) -> list[str]:
    names = step_names(recipe, keeps_case=True) | {AT_HAND: ""}

    def fed(sources: dict[str, Source]) -> list[str]:
        return [f"{name} = {names[one.step]}{'.' * bool(one.step)}{one.output}" for name, one in sources.items()]

    def row(step: PlannedStep) -> list[str]:
        more = {"for the site": step.site_cost, "for moving data": step.moving_cost}
        cost = f"cost {step.cost:g}" + "".join(f" + {amount:g} {what}" for what, amount in more.items() if amount)
        return [names[step.key], f"on {step.site}" if step.site else "in the engine", cost]

    lines = []
    for step, line in zip(recipe.steps, in_columns(list(map(row, recipe.steps))), strict=True):
        details = [f"takes {', '.join(fed(step.inputs))}"] * bool(step.inputs) + [f"site: {step.why}"] * bool(step.site)
        lines += [line, *indented(indented(details))]
    lines += fed(recipe.outputs)
    fetching = round(recipe.cost - sum(step.cost + step.site_cost + step.moving_cost for step in recipe.steps), 6)
    return lines + [f"fetching the results costs {fetching:g}"] * bool(fetching)

"""`sites`: a connection test."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from wfexec.cli.options import file_argument, json_option
from wfexec.cli.output import Exit, in_columns, indented, print_json, say
from wfexec.runtime.policy import checked_program, site_named
from wfexec.sites.probing import Probe, probe_site
from wfsl.model.program import Program
from wfsl.model.terms import Terms

_PROBES_AT_ONCE = 100


@click.command()
@file_argument
@click.option("--policy", type=Path, metavar="FILE", help="Test the sites of this separate policy too.")
@click.option("--site", metavar="NAME", help="Tell what the groups' terms allow a run whose own site is this.")
@json_option
def sites(file: Path, policy: Path | None, site: str | None, as_json: bool) -> int:
    """Test whether each site would take work. Exits with 1 if one would not."""
    program = checked_program(file, policy)
    terms = _terms(program, site_named(program, site))
    with ThreadPoolExecutor(min(len(program.sites), _PROBES_AT_ONCE)) as pool:
        probes = list(pool.map(probe_site, program.sites.values()))
    groups = {
        name: [member.name for member in program.members_of(name)]
        for name in program.site_names
        if name not in program.sites
    }
    if as_json:
        print_json({"sites": [probe.to_json() for probe in probes], "groups": groups, "terms": terms})
    else:
        rows = [*map(_row, probes), *((name, "group", "", "", ", then ".join(own)) for name, own in groups.items())]
        say(*in_columns(rows))
        if terms:
            say(
                f"for the own work of a run on `{site_named(program, site)}`:",
                *indented(in_columns(list(terms.items()))),
            )
    return Exit.FAILED if any(probe.is_up is False for probe in probes) else Exit.DONE


def _terms(program: Program, home: str) -> dict[str, str]:
    """Of the sites on which they have a bearing."""
    terms, found = Terms(program, home), {}
    for name in program.sites:
        seating = terms.seating(name, lapsed=terms.lapsed(time.time(), 0))
        if seating.refusals:
            found[name] = f"closed: {seating.refusals[name]}"
        elif (seat := seating.seats[0]).shares or seat.why:
            most = f", at most {min(size for _, size in seat.shares)} at once" if seat.shares else ""
            found[name] = f"open at a cost of {seat.cost:g}{most}" + f", by {seat.why}" * bool(seat.why)
    return found


def _row(probe: Probe) -> tuple[str, ...]:
    health = {True: "up", False: "down", None: "untested"}[probe.is_up]
    load = f"{probe.busy:,} of {probe.capacity:,} busy" if probe.capacity and probe.busy is not None else ""
    return probe.site, probe.kind, health, load, probe.detail

"""`sites`: a connection test."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click

from wfexec.cli.options import file_argument, json_option
from wfexec.cli.output import Exit, in_columns, print_json, say
from wfexec.runtime.policy import under_policy
from wfexec.sites.probing import Probe, probe_site
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.reading.files import read_program


@click.command()
@file_argument
@click.option("--policy", type=Path, metavar="FILE", help="Test the sites of this separate policy too.")
@json_option
def sites(file: Path, policy: Path | None, as_json: bool) -> int:
    """Test whether each site would take work. Exits with 1 if one would not."""
    program = under_policy(read_program(file), policy) if policy else read_program(file)
    refuse_errors(check_program(program))
    with ThreadPoolExecutor(len(program.sites)) as pool:
        probes = list(pool.map(probe_site, program.sites.values()))
    groups = {
        name: [site.name for site in program.members_of(name)]
        for name in program.site_names
        if name not in program.sites
    }
    if as_json:
        print_json({"sites": [probe.to_json() for probe in probes], "groups": groups})
    else:
        rows = [*map(_row, probes), *((name, "group", "", "", ", then ".join(own)) for name, own in groups.items())]
        say(*in_columns(rows))
    return Exit.FAILED if any(probe.is_up is False for probe in probes) else Exit.DONE


def _row(probe: Probe) -> tuple[str, ...]:
    health = {True: "up", False: "down", None: "untested"}[probe.is_up]
    load = f"{probe.busy:,} of {probe.capacity:,} busy" if probe.capacity and probe.busy is not None else ""
    return probe.site, probe.kind, health, load, probe.detail

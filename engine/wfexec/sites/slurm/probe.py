"""Asks Slurm whether it would take a site's jobs."""

import tempfile
from collections import Counter
from pathlib import Path

from wfexec.sites.site import Condition
from wfexec.sites.slurm import commands
from wfexec.sites.slurm.mail import Desk
from wfexec.sites.slurm.script import Needs, sbatch_options
from wfsl.model.sites import SiteSpec


def probe(site: SiteSpec) -> Condition:
    try:
        commands.rehearse(sbatch_options(site, "wfexec-test", Needs(), Desk(Path(tempfile.gettempdir()))))
        busy, capacity = commands.cores(site.options.get("partition"))
        states = Counter(standing.state for standing in commands.standings().values())
    except commands.Refused as refusal:
        return Condition(False, f"Slurm would refuse its jobs: {refusal}")
    except commands.Silence as silence:
        return Condition(False, f"Slurm does not answer: {silence}")
    detail = f"Slurm takes its jobs; of yours, {states['RUNNING']:,} are running and {states['PENDING']:,} pending"
    return Condition(True, detail, busy, capacity)

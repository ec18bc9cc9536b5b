"""For `--dry-run`: the batch scripts that a request would submit."""

from pathlib import Path

from wfexec.kernel.compile.tasks import EXTERNAL
from wfexec.runtime.request import Request
from wfexec.sites.slurm.mail import BELL, Desk
from wfexec.sites.slurm.script import Needs, sbatch_options, script_of
from wfexec.task_paths import definitions_by_path
from wfsl.model.policies import ALLOWANCES
from wfsl.model.program import Definition, constant
from wfsl.model.sites import SLURM, SiteSpec


def scripts_of(request: Request) -> dict[str, str]:
    """By task, for the cheapest Slurm site that it may run on. RUN and KEY stand for what only a run can tell."""
    program, covered = request.governed, request.stand_in.paths if request.stand_in else []
    places, scripts = {"": request.setup.site}, {}
    for path, definition in definitions_by_path(program, request.workflow.name):
        named = (layer.site.name for layer in definition.layers if layer.site)
        places[path] = next(named, places[path.rpartition("/")[0]])
        site = next((site for site in program.members_of(places[path]) if site.kind == SLURM), None)
        if site and path not in covered and any(one.kind in EXTERNAL for _, one in definition.operations.values()):
            scripts[path] = _script(site, path.rpartition("/")[2], definition)
    return scripts


def _script(site: SiteSpec, task: str, definition: Definition) -> str:
    settings = (setting for layer in reversed(definition.layers) for setting in layer.settings)
    written = {setting.name: setting.value for setting in settings if setting.name in ALLOWANCES}
    known = {name: value for name in written if isinstance(value := constant(written[name]), int | float)}
    needs = Needs(int(known.get("cores", 0)), known.get("memory", 0), known.get("timeout"))
    desk = Desk(Path("RUN", f"KEY-{task}", ".slurm-KEY"))
    script = script_of(site, sbatch_options(site, f"{task}.RUN.KEY", needs, desk), desk, Path("RUN/.post/KEY" + BELL))
    later = (f"# Its own `{name}` is worked out when it runs, and wins.\n" for name in written if name not in known)
    return script + "".join(later)

"""The arguments and options that several commands share."""

from pathlib import Path

import click

from wfexec.errors import Refusal

file_argument = click.argument("file", type=Path)
run_argument = click.argument("run_id", metavar="[RUN]", required=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, on standard output.")
store_option = click.option(
    "--store",
    metavar="PATH_OR_URL",
    help="Where runs are kept: a folder, a .db file, sqlite:///FILE or postgresql://USER@HOST/NAME.",
)
policy_option = click.option(
    "--policy", metavar="FILE", help="Take more planners and monitors from this file, and again whenever it changes."
)
stay_option = click.option("--stay", "stays", is_flag=True, help="Keep running while people or signals are awaited.")
detach_option = click.option(
    "--detach", "detaches", is_flag=True, help="Print the run's id, and leave it going in the background."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")


out_option = click.option(
    "--out",
    type=Path,
    metavar="DIR",
    help="Deliver the results to this folder as they come, in place of the last run's.",
)


def refuse_with_detach(detaches: bool, **options: Path | None) -> None:
    """Refuses the options that need the command to wait for its run, if `--detach` is given too."""
    for name, value in options.items():
        if detaches and value:
            raise Refusal(f"--detach leaves at once, so it cannot go with --{name}; leave one of them out")

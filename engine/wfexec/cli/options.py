"""What several commands take."""

from pathlib import Path

import click

file_argument = click.argument("file", type=Path)
run_argument = click.argument("run_id", metavar="[RUN]", required=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, on standard output.")
store_option = click.option(
    "--store", metavar="PATH_OR_URL", help="Where runs are kept: a folder, a .db file or sqlite:///FILE."
)
policy_option = click.option(
    "--policy", metavar="FILE", help="Take more planners and monitors from this file, and again whenever it changes."
)
stay_option = click.option("--stay", "stays", is_flag=True, help="Keep running while people or signals are awaited.")
detach_option = click.option(
    "--detach", "detaches", is_flag=True, help="Print the run's id, and leave it going in the background."
)
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")


out_option = click.option("--out", type=Path, metavar="DIR", help="Put this run's results here, in place of the last.")

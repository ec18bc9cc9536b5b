"""What several commands take."""

from pathlib import Path

import click

file_argument = click.argument("file", type=Path)
run_argument = click.argument("run_id", metavar="[RUN]", required=False)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, and nothing else, on standard output.")
store_option = click.option(
    "--store", metavar="PATH_OR_URL", help="Where runs are kept: a folder, a .db file or sqlite:///FILE."
)

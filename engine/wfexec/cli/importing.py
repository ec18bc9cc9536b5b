"""`wfexec import`: another system's file as a workflow."""

from dataclasses import asdict
from pathlib import Path

import click

from wfexec.cli.options import json_option
from wfexec.cli.output import print_json, say, tell
from wfexec.refusal import Refusal
from wfsl.formats.importing import import_file
from wfsl.problems import counted
from wfsl.saving import save


@click.command("import")
@click.argument("source", type=Path)
@click.option("-o", "--out", required=True, type=Path, metavar="OUT.wfsl", help="The workflow file to write.")
@json_option
def import_(source: Path, out: Path, as_json: bool) -> None:
    """Turn a JSDL or Globus RSL job into a workflow, and list what is left out."""
    if out.suffix.lower() != ".wfsl":
        raise Refusal(f"`{out}` does not end in `.wfsl`, so it may be a file that should not be replaced")
    imported = import_file(source)
    try:
        if out.exists() and out.samefile(source):
            raise Refusal(f"`{out}` is the source itself; give the workflow another name")
        out.parent.mkdir(parents=True, exist_ok=True)
        save(out, imported.text.encode())
    except OSError as error:
        raise Refusal(f"cannot write `{out}`: {error.strerror}") from None
    tell(*(f"{source}:{item.line}: left out: {item}" for item in imported.left_out))
    if as_json:
        print_json({"format": imported.format, "out": str(out), "left_out": list(map(asdict, imported.left_out))})
    else:
        missing = counted(len(imported.left_out), "thing") if imported.left_out else "nothing"
        say(f"wrote {out} from {imported.format}; {missing} left out")

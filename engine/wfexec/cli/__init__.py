"""The `wfexec` command."""

from wfexec.cli.program import main

__all__ = ["main"]

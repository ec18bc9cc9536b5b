"""The window: it draws a workflow, runs it and follows the run."""

from wfdesigner.cli import main

__all__ = ["main"]

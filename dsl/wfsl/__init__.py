"""The `.wfsl` language."""

from typing import TYPE_CHECKING

from wfsl.lazy import lazy_exports

if TYPE_CHECKING:
    from wfsl.api import load, problems_in, tidy
    from wfsl.model.program import Program
    from wfsl.problems import InvalidWorkflow, Problem

__all__ = ["InvalidWorkflow", "Problem", "Program", "load", "problems_in", "tidy"]

__getattr__ = lazy_exports(
    {
        "wfsl.api": ["load", "problems_in", "tidy"],
        "wfsl.model.program": ["Program"],
        "wfsl.problems": ["InvalidWorkflow", "Problem"],
    }
)

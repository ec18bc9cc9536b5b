"""Checks a program's `python` operations against the functions that they name."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from wfexec.operations import python_source
from wfexec.operations.modules import CHOOSING_AN_INTERPRETER
from wfsl.model.declarations import Operation, Task
from wfsl.model.program import Definition, Program
from wfsl.model.sites import PROCESSES, SLURM
from wfsl.problems import Problem, Severity, did_you_mean, listing, short_path
from wfsl.types import PATHS

_ProblemText = tuple[str, str, str | None]  # a problem's code, message and fix
_STUBS = "`wfexec stubs` writes a skeleton"


@dataclass(frozen=True, slots=True)
class PythonStep:
    """A `python` operation of a task, with the module and the function that it names."""

    definition: Definition
    operation: Operation
    folder: Path
    module: str
    name: str
    paths: tuple[str, ...]  # its `file` and `folder` outputs, for which the function may take a path

    @property
    def keywords(self) -> list[str]:
        """Returns the names of the arguments that the function is always called with."""
        names = [given.name for given in self.definition.inputs]
        each = self.definition.each
        is_item_passed = each and not self.definition.layers[0].uses and each.name not in names
        return [*names, each.name] if each and is_item_passed else names


def python_steps(program: Program, tasks: list[Task]) -> Iterator[PythonStep]:
    for definition in map(program.define, tasks):
        for layer, operation in definition.operations.values():
            module, _, name = (operation.text or "").partition(":")
            is_well_formed = all(part.isidentifier() for part in f"{module}.{name}".split("."))
            if operation.kind == "python" and is_well_formed:
                paths = tuple(
                    output.name for output in definition.outputs if program.resolve(output.type).base in PATHS
                )
                yield PythonStep(definition, operation, layer.folder, module, name, paths)


def python_problems(
    program: Program, tasks: list[Task], severity: Severity, default_site: str = PROCESSES, interpreter: str = ""
) -> list[Problem]:
    # Each module is sought and read once, however many tasks name it.
    module_beside = cache(python_source.module_beside)
    missing_module_problems = cache(_missing_module_problems)
    problems: dict[Problem, None] = {}
    for step in python_steps(program, tasks):
        module = module_beside(step.module, step.folder)
        # Another interpreter has modules of its own, and may know syntax that this one does not.
        is_unknown_here = module is None or module.flaw
        if is_unknown_here and (interpreter or _may_use_another_python(program, step.definition, default_site)):
            continue
        for code, message, fix in (
            _module_problems(step, module) if module else missing_module_problems(step.module, step.folder)
        ):
            problems[Problem(severity, code, message, program.locate(step.operation.at), fix)] = None
    return list(problems)


def _may_use_another_python(program: Program, definition: Definition, default_site: str) -> bool:
    """Tells whether a task may run in an interpreter that it or a site names, or in a Slurm job with a `setup`."""
    if definition.setting("interpreter"):
        return True
    places = [layer.site.name for layer in definition.layers if layer.site][:1]
    if not places:  # It runs where a compound task around it does, or else at the run's site.
        compounds = (compound for compound in map(program.define, program.all_tasks) if compound.workflow)
        places = [default_site, *(layer.site.name for compound in compounds for layer in compound.layers if layer.site)]
    sites = (site for place in places for site in program.members_of(place))
    return any(site.kind in (PROCESSES, SLURM) and site.options.keys() & {"setup", "python"} for site in sites)


def _missing_module_problems(name: str, folder: Path) -> list[_ProblemText]:
    if python_source.can_be_imported(name, folder):
        return []
    fix = did_you_mean(name, (path.stem for path in folder.glob("*.py"))) or _STUBS
    fix += f". The interpreter is {sys.executable}; {CHOOSING_AN_INTERPRETER}" if fix == _STUBS else ""
    return [("missing-function", f"there is no Python module `{name}` beside the file or installed", fix)]


def _module_problems(step: PythonStep, module: python_source.PythonSource) -> Iterator[_ProblemText]:
    name = step.name.partition(".")[0]
    if module.flaw:
        yield "python-syntax", f"cannot read `{short_path(module.path)}`: {module.flaw}", None
    elif not module.may_have(name):
        fix = did_you_mean(name, module.bindings) or _STUBS
        yield "missing-function", f"`{module.path.name}` has no function `{name}`", fix
    elif function := module.function(step.name):
        names, required = python_source.parameters_of(function)
        for name in step.keywords:
            if name not in names and function.args.kwarg is None:
                fix = did_you_mean(name, names) or "add that parameter; the item of a `for each` is an input too"
                yield "python-signature", f"the function `{step.name}` takes no `{name}`", fix
        if lacking := [name for name in required if name not in (*step.keywords, *step.paths)]:
            message = f"the function `{step.name}` needs {listing(lacking)}, which the task does not give"
            yield "python-signature", message, "add it to the task's inputs, or give it a default"

"""Writes Python skeletons from what tasks declare. It only ever adds to a module."""

from dataclasses import dataclass
from keyword import iskeyword
from pathlib import Path

from wfexec.operations import sources
from wfexec.operations.steps import PythonStep, python_steps
from wfexec.refusal import Refusal
from wfsl.model.program import Program
from wfsl.problems import short_path
from wfsl.types import ANY, TEXTS, Type

_ANNOTATIONS = dict.fromkeys(TEXTS, "str") | {"real": "float", "duration": "float", "record": "dict", "any": "object"}


@dataclass(frozen=True, slots=True)
class Addition:
    path: Path
    names: list[str]
    content: bytes  # of the whole module


def missing_functions(program: Program) -> list[Addition]:
    skeletons: dict[Path, dict[str, str]] = {}
    for step in python_steps(program, program.all_tasks):
        if path := _where_missing(step):
            skeletons.setdefault(path, {}).setdefault(step.name, _skeleton(program, step))
    return [Addition(path, list(new), _extended(path, list(new.values()))) for path, new in skeletons.items()]


def _where_missing(step: PythonStep) -> Path | None:
    module = sources.module_beside(step.module, step.folder)
    if module and module.flaw:
        raise Refusal(f"cannot read `{short_path(module.path)}`: {module.flaw}; mend that first")
    if module.may_have(step.name.partition(".")[0]) if module else sources.can_be_imported(step.module, step.folder):
        return None
    if "." in step.name or iskeyword(step.name):
        raise Refusal(
            f"`{step.name}` cannot be the name of a plain Python function, so it gets no skeleton; write it yourself"
        )
    return module.path if module else step.folder.joinpath(*step.module.split(".")).with_suffix(".py")


def _extended(path: Path, skeletons: list[str]) -> bytes:
    before = path.read_bytes() if path.exists() else b""
    gap = ("\n\n" if before.endswith(b"\n") else "\n\n\n") if before else ""
    added = (gap + "\n\n".join(skeletons)).encode()
    return before + (added.replace(b"\n", b"\r\n") if b"\r\n" in before else added)


def _skeleton(program: Program, step: PythonStep) -> str:
    definition, task = step.definition, step.definition.layers[-1]
    types = {p.name: program.resolve(p.type) for p in (*definition.outputs, *definition.inputs)}
    names = list(dict.fromkeys([*step.keywords, *step.paths]))
    parameters = [f"{name}: {_annotation(types.get(name, ANY))}" for name in names if not iskeyword(name)]
    parameters += ["**others: object"] * any(map(iskeyword, names))
    returned = {o.name: _annotation(program.resolve(o.type)) for o in definition.outputs if o.name not in step.paths}
    result = "dict" if len(returned) > 1 else next(iter(returned.values()), "None")
    advice = [f"Create the {types[name].base} at the path `{name}`." for name in step.paths]
    if len(returned) > 1:
        advice.append("Return {" + ", ".join(f'"{name}": {held}' for name, held in returned.items()) + "}.")
    elif returned:
        advice.append(f"Return `{next(iter(returned))}`.")
    summary = repr(task.label or task.name)[1:-1].replace('"', '\\"')
    body = [f'"""{summary}"""', *(f"# {line}" for line in advice), f'raise NotImplementedError("write {step.name}")']
    return f"def {step.name}({', '.join(parameters)}) -> {result}:\n" + "".join(f"    {line}\n" for line in body)


def _annotation(type: Type) -> str:
    return f"list[{_annotation(type.item)}]" if type.item else _ANNOTATIONS.get(type.base, type.base)

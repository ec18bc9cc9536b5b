"""Reads a problem file into a tree of elements, and works out what each must agree on with its parent."""

import math
import tomllib
from pathlib import Path
from typing import Any, TypedDict

from formulas import BadProblem, constraint, quantity

Table = dict[str, Any]
History = list[list[list[float]]]  # for each round, the targets that were set and the gaps that were left


class Variable(TypedDict):
    value: float
    min: float | None
    max: float | None


class Element(TypedDict):
    """A part of the problem, and how far it has got. Jobs keep nothing between rounds: it all travels in here."""

    name: str
    minimise: str
    subject_to: list[str]
    variables: dict[str, Variable]
    children: list["Element"]
    targets: dict[str, float]  # from its parent; its own values of these variables are its responses
    history: History
    objective: float  # with those of all elements below it
    design: dict[str, float]  # likewise


def read(problem: str) -> Element:
    try:
        spec = tomllib.loads(Path(problem).read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BadProblem(f"{Path(problem).name} is not TOML: {error}") from None
    _refuse_others(spec, "the problem", "variables", "system")
    if not all(isinstance(spec.get(name), dict) for name in ("variables", "system")):
        raise BadProblem("a problem needs a [variables] and a [system] table")
    variables = {name: _variable(name, table) for name, table in spec["variables"].items()}
    system = _element("system", spec["system"], variables)
    if unused := [name for name in variables if name not in _names_under(system)]:
        raise BadProblem(f"no element uses the variable `{unused[0]}`")
    _link(system, variables)
    return system


def _variable(name: str, table: Any) -> Variable:
    if not isinstance(table, dict) or "start" not in table or not all(map(_is_number, table.values())):
        raise BadProblem(f"write the variable `{name}` as {{ start = 1, min = 0, max = 9 }}; the bounds are optional")
    _refuse_others(table, f"the variable `{name}`", "start", "min", "max")
    if not table.get("min", -math.inf) <= table["start"] <= table.get("max", math.inf):
        raise BadProblem(f"the variable `{name}` starts outside its bounds")
    return Variable(value=table["start"], min=table.get("min"), max=table.get("max"))


def _element(name: str, table: Table, variables: dict[str, Variable]) -> Element:
    parts = {key: part for key, part in table.items() if isinstance(part, dict)}
    _refuse_others({key: table[key] for key in table if key not in parts}, f"[{name}]", "minimise", "subject_to")
    minimise, subject_to = table.get("minimise", "0"), table.get("subject_to", [])
    if not isinstance(subject_to, list) or not all(isinstance(text, str) for text in [minimise, *subject_to]):
        raise BadProblem(f"in [{name}], `minimise` must be a formula in quotes, and `subject_to` a list of them")
    names = quantity(minimise).names.union(*(constraint(text).names for text in subject_to))
    if unknown := sorted(names - variables.keys()):
        raise BadProblem(f"[{name}] uses `{unknown[0]}`, which is not in [variables]")
    if fixed := [text for text in subject_to if not constraint(text).names]:
        raise BadProblem(f"in [{name}], the constraint `{fixed[0]}` has no variable")
    if not names and not parts:
        raise BadProblem(f"[{name}] has neither variables nor children")
    return Element(
        name=name,
        minimise=minimise,
        subject_to=subject_to,
        variables={key: variables[key] for key in variables if key in names},
        children=[_element(f"{name}.{key}", part, variables) for key, part in parts.items()],
        targets={},
        history=[],
        objective=0,
        design={},
    )


def _link(parent: Element, variables: dict[str, Variable]) -> None:
    """Links each child by the variables that are used both in its branch and elsewhere. Both ends get a copy."""
    for child in parent["children"]:
        elsewhere = set(parent["variables"]).union(*(_names_under(c) for c in parent["children"] if c is not child))
        for name in sorted(_names_under(child) & elsewhere):
            parent["variables"][name] = child["variables"][name] = variables[name]
            child["targets"][name] = variables[name]["value"]
        _link(child, variables)


def _names_under(element: Element) -> set[str]:
    return set(element["variables"]).union(*map(_names_under, element["children"]))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _refuse_others(table: Table, where: str, *names: str) -> None:
    if unknown := sorted(table.keys() - set(names)):
        raise BadProblem(f"{where} has the unknown setting `{unknown[0]}`; it takes {', '.join(names)}")

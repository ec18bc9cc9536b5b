"""Writes the kernel's state as JSON, and reads it back.

The state is a graph, so it is written as a table with a row for each object and container. `[n]` refers to row n.
Parts of the plan are named by their place in it, so a snapshot is read with the program that made it.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import MISSING, fields, is_dataclass
from decimal import Decimal
from random import Random
from typing import Any, TypeVar

from wfexec.kernel import state
from wfexec.kernel.messages import Amend, Fault, Inject, Launch, StandIn
from wfexec.kernel.plan import FlowPlan, Plan, Policy
from wfexec.kernel.state import World
from wfsl.composing.recipes import Goal, PlannedStep, Port, Recipe, Source
from wfsl.types import Type
from wfsl.values import TaggedValue, Values

VERSION = 1

_OWN: list[Any] = [kind for kind in vars(state).values() if is_dataclass(kind) and kind.__module__ == state.__name__]
_BORROWED = Amend, Fault, Inject, Launch, StandIn, Type, Goal, PlannedStep, Port, Recipe, Source
_CLASSES: dict[str, Any] = {kind.__name__: kind for kind in (*_OWN, *_BORROWED)}
_FIELDS = {name: [field.name for field in fields(kind)] for name, kind in _CLASSES.items()}
_CONTAINERS: dict[str, Any] = {"list": list, "deque": deque, "dict": dict, "Random": Random}
_CHANGING: dict[Any, list[str]] = {list: [], deque: [], dict: []} | {
    kind: _FIELDS[kind.__name__] for kind in _OWN if not kind.__dataclass_params__.frozen
}
_PLAIN = frozenset((type(None), bool, int, float, str))
_Part = TypeVar("_Part")


class UnreadableSnapshot(Exception):
    pass


def write(world: World) -> Values:
    places = {id(part): place for place, part in enumerate(_parts(world.plan, world.policies))}
    numbers, objects = {id(world): 0}, list[Any]([world])

    def refer(value: Any) -> Any:
        if value is None or type(value) in (bool, int, float, str, Decimal, TaggedValue):
            return value
        if id(value) not in numbers:
            numbers[id(value)] = len(objects)
            objects.append(value)
        return [numbers[id(value)]]

    rows: list[list[Any]] = []
    for one in objects:
        kind = type(one).__name__
        if id(one) in places:
            rows.append(["plan", places[id(one)]])
        elif kind == "Random":
            rows.append([kind, *one.getstate()[1]])
        elif kind == "dict":
            rows.append([kind, *(refer(part) for item in one.items() for part in item)])
        else:
            rows.append([kind, *map(refer, [getattr(one, name) for name in _FIELDS[kind]] if kind in _FIELDS else one)])
    policies = [[amendment.path, amendment.sources] for amendment in world.amendments]
    return {"version": VERSION, "fields": _FIELDS, "policies": policies, "parts": len(places), "rows": rows}


def read(snapshot: Values, plan: Plan) -> World:
    if snapshot.get("version") != VERSION or not snapshot["fields"].keys() <= _FIELDS.keys():
        raise UnreadableSnapshot(f"this snapshot is in format {snapshot.get('version')}, not {VERSION}")
    parts = list(_parts(plan, [plan.policy, *(plan.amended(*policy) for policy in snapshot["policies"])]))
    if snapshot["parts"] != len(parts):
        raise UnreadableSnapshot("this snapshot was made with another program")
    rows = snapshot["rows"]
    objects = [_shell(row, parts) for row in rows]

    def follow(value: Any) -> Any:
        if type(value) is not list:
            return value
        if objects[value[0]] is None:  # a tuple, which cannot be made before its items
            objects[value[0]] = tuple(map(follow, rows[value[0]][1:]))
        return objects[value[0]]

    for one, (kind, *cells) in zip(objects, rows, strict=True):
        values = [follow(cell) for cell in cells]
        if kind in _FIELDS:
            _fill(one, dict(zip(snapshot["fields"][kind], values, strict=True)))
        elif kind == "dict":
            one.update(zip(values[::2], values[1::2], strict=True))
        elif kind == "Random":
            one.setstate((Random.VERSION, tuple(values), None))
        elif kind in _CONTAINERS:
            one.extend(values)
    world: World = objects[0]
    return world


def copies(world: World, part: _Part) -> tuple[World, _Part]:
    """A state of its own, with the same plan, and its counterpart of some part of this one."""
    made: dict[int, Any] = {}
    unfilled: list[tuple[Any, Any]] = []

    def copy(value: Any) -> Any:
        kind: Any = type(value)
        if kind is tuple:
            return tuple(map(copy, value))
        if kind not in _CHANGING or value is state.NOTHING:
            return value
        if id(value) not in made:
            made[id(value)] = kind.__new__(kind)
            unfilled.append((value, made[id(value)]))
        return made[id(value)]

    result = copy(world), copy(part)
    for old, new in unfilled:
        if names := _CHANGING[type(old)]:
            for name in names:
                setattr(new, name, value if type(value := getattr(old, name)) in _PLAIN else copy(value))
        elif type(old) is dict:
            new.update(zip(map(copy, old), map(copy, old.values()), strict=True))
        else:
            new.extend(map(copy, old))
    return result


def _fill(one: Any, saved: Values) -> None:
    """A field that an earlier release did not have takes its default."""
    for field in fields(one):
        if field.name in saved:
            value = saved[field.name]
        elif (value := field.default if field.default_factory is MISSING else field.default_factory()) is MISSING:
            raise UnreadableSnapshot(f"this snapshot lacks `{field.name}`")
        object.__setattr__(one, field.name, value)


def _shell(row: list[Any], parts: list[object]) -> Any:
    kind = row[0]
    if kind in _CLASSES:
        return object.__new__(_CLASSES[kind])
    if kind == "plan":
        return parts[row[1]]
    return None if kind == "tuple" else _CONTAINERS[kind]()


def _parts(plan: Plan, policies: list[Policy]) -> Iterator[object]:
    yield from (plan, *policies)
    flows: list[FlowPlan] = list(plan.flows.values())
    for policy in policies:
        flows += (
            flow for some in (policy.flows, policy.errands, policy.wrappers, policy.watchers) for flow in some.values()
        )
        flows += filter(None, [policy.library])
    for flow in flows:
        yield flow
        yield from flow.tasks.values()
        for rule in flow.rules:
            yield from (rule, *rule.leaves, *rule.joins)
            yield from (target for branch in rule.branches for target in branch.targets)

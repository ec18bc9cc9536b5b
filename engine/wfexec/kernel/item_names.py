"""Gives the items of a `for each` short names, under which people see its copies."""

from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.for_each import MultiInstance
from wfsl.problems import shortened
from wfsl.values import Value, as_text, last_part, paths_in, plain

_LONGEST = 40
_NAMING_FIELDS = ("name", "sample", "id")


def title_of(activation: Activation) -> str:
    """Returns the task's path with the name of each copy's item, or empty text if its address says as much."""
    if not activation.for_each_parent and activation.instance.address == activation.instance.prefix:
        return ""
    parts = []
    current: Activation | None = activation
    while current and current.task.name:
        copies = current.for_each_parent.copies if current.for_each_parent else None
        parts.append(f"{current.task.name}[{name_of_copy(copies, current.index)}]" if copies else current.task.name)
        current = current.instance.parent
    title = "/".join(reversed(parts))
    return "" if title == activation.address else title


def name_of_copy(copies: MultiInstance, index: int) -> str:
    copies.names = copies.names or names_of(copies.items)
    return copies.names[index]


def names_of(items: list[Value]) -> list[str]:
    """Returns a different name for each item. If the items offer none, they are named by their positions."""
    seen = [plain(item) for item in items]
    for names in _candidates(seen):
        is_misleading = any(name.isdigit() and name != str(position) for position, name in enumerate(names))
        names = [f"={name}" for name in names] if is_misleading else names  # `[2]` is always the third copy
        if len(set(names)) == len(names) and all(names):
            return names
    return list(map(str, range(len(items))))


def _candidates(items: list[Value]) -> list[list[str]]:
    if not all(type(item) is dict for item in items):
        return [[_name_of(item) for item in items]]
    fields = sorted(items[0], key=lambda field: field.lower() not in _NAMING_FIELDS)
    columns = {field: [item.get(field) for item in items] for field in fields}
    worded = [
        column
        for field, column in columns.items()
        if field.lower() in _NAMING_FIELDS or all(type(value) is str for value in column)
    ]
    varying = [field for field, column in columns.items() if len(set(map(repr, column))) > 1] or fields
    # A point of a grid is told by several fields together.
    points = [
        [", ".join(f"{field}={_name_of(item.get(field))}" for field in varying[:count]) for item in items]
        for count in range(1, min(len(varying), 4) + 1)
    ]
    return [*([_name_of(value) for value in column] for column in worded[:1]), *points]


def _name_of(value: Value) -> str:
    if type(value) is dict:
        return ""
    if type(value) is list:
        return ", ".join(map(_name_of, value)) if len(value) <= 4 else ""
    text = last_part(value) if type(value) is str and value in paths_in(value) else as_text(value)
    text = text[: _LONGEST + 1].replace("[", "(").replace("]", ")")
    return shortened("".join(letter if letter.isprintable() else " " for letter in text), _LONGEST)

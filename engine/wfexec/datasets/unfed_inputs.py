"""Sees to it that no input takes its default unnoticed, where the table of arrivals may be meant to give it."""

from collections.abc import Collection, Iterable, Mapping

from wfexec.datasets.heading_units import unit_of, without_unit
from wfexec.datasets.headings import set_of, words_of
from wfexec.errors import Refusal
from wfsl.problems import counted, listing
from wfsl.types import Type
from wfsl.values import Values

_FILLERS = set_of("time duration length of is level type class category code score")


def require_no_near_headings(unfed: Mapping[str, Type], headings: Collection[str]) -> None:
    """Refuses a heading that is nearly the name of an input, as `Service time (min)` is nearly `service`."""
    for name, type in unfed.items():
        if near := [heading for heading in headings if _is_near(heading, name, type)]:
            renamed = near[0].replace(without_unit(near[0]), name, 1) if type.base == "duration" else name
            as_input = f"if so, rename {'it' if len(near) == 1 else 'one'} to `{renamed}`"
            otherwise = f"otherwise add `for ({name} = VALUE)` to `arrivals`"
            raise Refusal(f"{listing(near, 'or')} could be meant for the input `{name}`; {as_input}; {otherwise}")


def note_of_unfed(names: Iterable[str]) -> str:
    return f"no column is headed {listing(names, 'or')}, so each case takes the default"


def notes_of_empty_cells(names: Iterable[str], lines: list[int], inputs: list[Values]) -> list[str]:
    """Returns a note for each of these inputs that some arrivals lack. There is a line for each arrival."""
    notes = []
    for name in names:
        if empty := [line for line, given in zip(lines, inputs, strict=True) if name not in given]:
            lacking = f"`{name}` is empty for {counted(len(empty), 'arrival')}, first at line {min(empty)}"
            notes.append(f"{lacking}, so its default is taken")
    return notes


def _is_near(heading: str, name: str, type: Type) -> bool:
    of_name = _telling_words(name)
    of_heading = _telling_words(without_unit(heading))
    if type.base == "duration" and unit_of(heading):
        return of_name <= of_heading if of_name else not of_heading
    return bool(of_name) and of_name == of_heading


def _telling_words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(text) if word not in _FILLERS}

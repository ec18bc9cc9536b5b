"""Says who does a task in words, such as "2 nurses, doctor", and declares the resources that such words name."""

import re
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from wfsl.edit.resource_words import is_misspelling, is_related, other_numbers, spelling_key, without_article
from wfsl.edit.specs import NamedValueSpec, Pairs, PropertySpec, ResourceSpec, TaskSpec, claims_from, format_claims
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.typed_durations import UNITS
from wfsl.edit.user_input import BadEdit, name_from, parse_count, parse_expression, quoted, unused
from wfsl.model.declarations import Resource, Task, Workflow
from wfsl.model.program import Program
from wfsl.problems import listing

_COMMA = re.compile(r"[,;\n]")
_AND = re.compile(r"(?<!\+)\+(?!\+)|(?:^|\s)and\s", re.IGNORECASE)
_SEPARATOR = re.compile(f"{_COMMA.pattern}|{_AND.pattern}", re.IGNORECASE)
_AND_OR_PART_OF_A_NAME = re.compile(r"&|\s(?:with|plus)\s", re.IGNORECASE)
_OR = re.compile(r"\sor(?: else)?\s", re.IGNORECASE)
_NOBODY = ("n/a", "none", "nobody", "no one")
_COUNT_AFTER = re.compile(r"(.+) [x×] ?([0-9]+)")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_CLAIM = re.compile(r"(?:(?P<count>[0-9]+) ?(?P<times>[x×])? )?(?P<words>.+?)(?: ?\((?P<capacity>[0-9]+)\))?")

_LEAST_TIME_IN_A_NAME = 12  # "24 hour desk" is one desk, but "2 day nurses" are two
_LEAST_DOUBTFUL_COUNT = 100  # as in "911 operator"


def needs_of(spec: TaskSpec) -> Pairs:
    return tuple(item for line in spec.properties if line.word == "needs" for item in line.items)


def with_needs(spec: TaskSpec, needs: Pairs) -> TaskSpec:
    """Returns the task with these claims in place of all that it `needs`."""
    if needs == needs_of(spec):
        return spec
    for line in [line for line in spec.properties if line.word == "needs"][1:]:
        spec = spec.swapped(line, None)
    return spec.swapped(spec.find("needs"), PropertySpec("needs", items=needs) if needs else None)


def refuse_needs_met_already(program: Program, task: Task, needs: Pairs) -> None:
    """Refuses a new need that the task's card shows already, since it would claim a second unit, or wait for itself."""
    claims = [claim for claim in program.define(task).claims if claim.verb != "releases"]
    for name in sorted(
        {item.name for item in needs} - {claim.resource for claim in task.claims if claim.verb == "needs"}
    ):
        refuse_need_of_inner_tasks(program, task, name)
        if claim := next((claim for claim in claims if claim.resource == name), None):
            raise BadEdit(
                f"`{task.name}` {claim.verb} `{name}` already; to take a second one, use Resources and priority"
            )


def refuse_need_of_inner_tasks(program: Program, task: Task, resource: str) -> None:
    inner = (layer for inside in program.with_those_inside(program.define(task))[1:] for layer in inside.layers)
    if any(claim.resource == resource for layer in inner for claim in layer.claims):
        raise BadEdit(
            f"`{task.name}` would hold `{resource}` while a task inside it waits for that; go inside to change it"
        )


def warn_of_holding(transaction: EditTransaction, old: Task, new: Task) -> None:
    """Says so if a compound task has come to hold a resource, or has ceased to, since its steps do not show that."""
    if transaction.program.define(new).workflow is None:
        return
    before = {claim.resource for claim in old.claims if claim.verb == "needs"}
    after = {claim.resource for claim in new.claims if claim.verb == "needs"}
    if gained := sorted(after - before):
        transaction.warnings.append(
            f"`{new.name}` now holds {listing(gained)} from its first step to its last, "
            "and its steps still need their own resources"
        )
    if lost := sorted(before - after):
        transaction.warnings.append(f"`{new.name}` no longer holds {listing(lost)}")


def _is_counted(words: str) -> bool:
    """Tells whether words begin as those for a whole resource do, with a number or an article."""
    return words[:1].isdigit() or words.partition(" ")[0].lower() in _NUMBERS or without_article(words) != words


def _alternatives_in(words: str) -> list[str]:
    choices = [choice.strip() for choice in _OR.split(" " + re.sub(r"(?i)^either ", "", words) + " ")]
    if not all(choices):
        raise BadEdit("`or` needs a resource on each side, as in `doctor or nurse`")
    return choices


class Staffing:
    """Reads and writes the words for a program's resources. It collects changes to them until `write`."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._added: dict[str, ResourceSpec] = {}
        self._capacities: dict[tuple[str | None, str], str] = {}  # by the resource's workflow, if any, and its name
        self._names_by_words: dict[str | None, dict[str, str]] = {}  # for each workflow
        self._added_by_words: dict[str, str] = {}
        self._remarks: list[str] = []
        own = (resource.name for workflow in program.workflows.values() for resource in workflow.resources)
        self._taken = {*program.resources, *own}

    def is_new(self, name: str) -> bool:
        return name in self._added

    def resources_in(self, workflow: Workflow | None) -> dict[str, Resource]:
        return self._program.resources | {one.name: one for one in (workflow.resources if workflow else ())}

    def resource_called(self, workflow: Workflow | None, words: str) -> str | None:
        """Returns the resource that words name, with or without an article, in the singular or the plural."""
        return self._find_any_number(workflow, words) or self._find_any_number(workflow, without_article(words))

    def remarks_on_new(self, workflow: Workflow | None, words: str) -> list[str]:
        """Returns a remark if words that declare a new resource may have been meant for one that the file has."""
        related = self._titles_like(workflow, words, is_related)
        return [f"`{words}` is a new resource, separate from {listing(related, most=4)}"] if related else []

    def title_of(self, workflow: Workflow | None, name: str) -> str:
        """Returns a resource's label if typing that gives this resource, and otherwise its name."""
        resource = self._resource(workflow, name)
        label = " ".join((resource.label or "").split()) if resource else ""
        is_plain = any(map(str.isalpha, label)) and not _SEPARATOR.search(label) and not label.endswith(")")
        return label if is_plain and not _OR.search(label) and self._find(workflow, label) == name else name

    def format_needs(self, workflow: Workflow | None, needs: Pairs) -> str:
        return format_claims(needs, lambda name: self.title_of(workflow, name))

    def capacity_of(self, workflow: Workflow | None, name: str) -> str:
        resource = self._resource(workflow, name)
        return (ResourceSpec.of(resource).capacity or "1") if resource else ""

    def overruled_by(self, names: Container[str]) -> str:
        """Returns a remark if a scenario has numbers of its own for any of these resources, and otherwise nothing."""
        for scenario in self._program.scenarios.values():
            shifts = (shift.resource.name for shift in scenario.shifts if shift.kind == "shift")
            if name := next(
                (name for name in (*shifts, *(one.name for one in scenario.capacities)) if name in names), ""
            ):
                return f"The scenario `{scenario.label or scenario.name}` has its own numbers for `{name}`."
        return ""

    def parse_needs(self, workflow: Workflow | None, typed: str) -> Pairs:
        """Returns the claims that a text names. In `2 nurses (5)`, the task needs two of the five that there are."""
        if whole := self._find(workflow, " ".join(typed.split())):
            return (NamedValueSpec(whole),)
        if typed.strip().lower() in _NOBODY:
            return ()
        groups = []
        for part in self._needed_together(workflow, typed):
            choices = [part] if self._is_known(workflow, part) else _alternatives_in(part)
            groups.append([self._parse_claim(workflow, choice) for choice in choices])
        for claims in (*groups, [group[0] for group in groups if len(group) == 1]):
            if twice := [name for name, count in Counter(claim.name for claim in claims).items() if count > 1]:
                raise BadEdit(f"`{twice[0]}` is named twice; for two of them, write `2 {twice[0]}`")
        return claims_from(groups)

    def set_capacity(self, workflow: Workflow | None, name: str, typed: str) -> None:
        text = typed.strip()
        capacity = re.sub(r"^([0-9]+)[.,]0{1,2}$", r"\1", text)  # a spreadsheet may show a whole number as 3,00
        if re.fullmatch(r"[-+0-9.,\s]+", capacity) and not capacity.isdigit():
            raise BadEdit(f"`{text}` is not a whole number of 0 or more")
        is_own = workflow is not None and any(resource.name == name for resource in workflow.resources)
        if name not in self._added and self._resource(workflow, name) is None:
            raise BadEdit(f"there is no resource named `{name}`")
        if (resource := self._resource(workflow, name)) and resource.at.statement.path != self._program.path:
            raise BadEdit(f"`{name}` is declared in {resource.at.statement.path.name}; open that file to change it")
        key = (workflow.name if workflow and is_own else None), name
        if (earlier := self._capacities.setdefault(key, parse_expression(capacity))) != capacity:
            raise BadEdit(f"`{name}` is given two numbers, {earlier} and {capacity}")

    def write(self, transaction: EditTransaction) -> None:
        """Adds the changes to a transaction on the same program. New resources go where scenarios can reach them."""
        for (workflow, name), capacity in self._capacities.items():
            if name in self._added:
                self._added[name] = replace(self._added[name], capacity=capacity)
            elif resource := self._resource(self._program.workflows[workflow] if workflow else None, name):
                transaction.rewrite(
                    resource.at.statement, replace(ResourceSpec.of(resource), capacity=capacity).lines()
                )
        if self._added:
            transaction.add_declaration([line for spec in self._added.values() for line in spec.lines()])
        transaction.warnings += self._remarks

    def _needed_together(self, workflow: Workflow | None, typed: str) -> Iterator[str]:
        """Yields the parts of a text between its commas and its words for "and". A known label is never split."""
        for listed in (" ".join(part.split()) for part in _COMMA.split(typed)):
            if self._is_known(workflow, listed):
                yield listed
                continue
            if "and/or" in listed.lower():
                raise BadEdit("write `or` if either will do, or `and` for both")
            self._refuse_unclear_and(workflow, listed)
            for part in filter(None, map(str.strip, _AND.split(listed))):
                yield from self._split_at_ampersands(workflow, part)

    def _refuse_unclear_and(self, workflow: Workflow | None, part: str) -> None:
        """Refuses words such as "Health and safety officer", which may name one new resource or two."""
        sides = re.split(r"(?i) and ", part, maxsplit=1)
        is_clear = any(self._is_known(workflow, side) or _is_counted(side) for side in sides)
        is_plain = all(side.islower() and " " not in side for side in sides)
        if len(sides) > 1 and not (is_clear or is_plain):
            raise BadEdit(f"write `{', '.join(sides)}` for two resources, or `{' & '.join(sides)}` for one")

    def _split_at_ampersands(self, workflow: Workflow | None, part: str) -> list[str]:
        """Returns two resources for "doctor & nurse", and one for "R&D". Refuses words that may be either."""
        sides = [side.strip() for side in _AND_OR_PART_OF_A_NAME.split(part)]
        if len(sides) == 1 or not all(sides) or self._is_known(workflow, part):
            return [part]
        known = [any(self._is_known(workflow, choice) for choice in _OR.split(side)) for side in sides]
        if all(is_known or _is_counted(side) for side, is_known in zip(sides, known, strict=True)):
            return sides
        if any(known) and not part.endswith(")"):
            raise BadEdit(f"write `{', '.join(sides)}` for several resources, or `{part} (1)` for one new one")
        return [part]

    def _is_known(self, workflow: Workflow | None, part: str) -> bool:
        """Tells whether words name one of the file's resources, with or without a count."""
        first, _, rest = part.partition(" ")
        found = _CLAIM.fullmatch(rest if first.lower() in _NUMBERS else part)
        return any(self.resource_called(workflow, words) for words in (part, found["words"] if found else part))

    def _titles_like(self, workflow: Workflow | None, words: str, is_like: Callable[[str, str], bool]) -> list[str]:
        return [
            self.title_of(workflow, name)
            for name, resource in self.resources_in(workflow).items()
            if is_like(words, name) or is_like(words, resource.label or name)
        ]

    def _parse_claim(self, workflow: Workflow | None, part: str) -> NamedValueSpec:
        if name := self._find(workflow, part):
            return NamedValueSpec(name)
        if not self._find_any_number(workflow, part.partition(" (")[0]):
            part = without_article(part)
        if trailing := _COUNT_AFTER.fullmatch(part):
            part = f"{trailing[2]} x {trailing[1]}"
        first, _, rest = part.partition(" ")
        if rest and first.lower() in _NUMBERS and not self._find_other_number(workflow, part):
            part = f"{_NUMBERS.index(first.lower()) + 1} {rest}"
        found = _CLAIM.fullmatch(part)
        if not found or not any(map(str.isalpha, found["words"])) or re.match(r"-|[0-9]*\.[0-9]+ ", part):
            raise BadEdit(f"`{part}` names nobody; write a resource such as `nurse`, or `2 nurses`")
        words = found["words"]
        if found["count"] and words.lower().rstrip(".") in UNITS and not self._find(workflow, words):
            raise BadEdit(f"`{part}` is a time, and names nobody; it belongs under How long")
        number = found["count"] or ""
        if number and not found["times"] and self._begins_with_number(workflow, number, words):
            words = f"{number} {words}"
            number = ""
        count = parse_count(number)
        name = self.resource_called(workflow, words) or self._add(workflow, words, bool(found["capacity"]))
        if name in self._added and int(count or 1) > int(self._added[name].capacity):
            self._added[name] = replace(self._added[name], capacity=count)  # or the task could never start
        if found["capacity"] and found["capacity"] != self.capacity_of(workflow, name):
            self.set_capacity(workflow, name, found["capacity"])
        return NamedValueSpec(name, count)

    def _begins_with_number(self, workflow: Workflow | None, number: str, words: str) -> bool:
        """Tells whether a number is part of a resource's name, and no count. Refuses it if it may be either."""
        if self._find_any_number(workflow, f"{number} {words}"):
            return True
        if self._find_any_number(workflow, words):
            return False
        count = int(parse_count(number) or 1)
        is_time = words.partition(" ")[0].lower() in UNITS
        if is_time and count >= _LEAST_TIME_IN_A_NAME:
            return True
        if ((is_time and count > 1) or count >= _LEAST_DOUBTFUL_COUNT) and not words.endswith("s"):
            raise BadEdit(f"write `{number}-{words}` if that is its name, or `{number} x {words}` for {number} of them")
        return False

    def _add(self, workflow: Workflow | None, words: str, has_capacity: bool) -> str:
        sides = [side.strip() for side in words.split("/")]
        if len(sides) > 1 and any(self._is_known(workflow, side) for side in sides):
            raise BadEdit(f"write `{' or '.join(sides)}` if either will do, or `{', '.join(sides)}` for all of them")
        if not has_capacity and (meant := self._titles_like(workflow, words, is_misspelling)):
            raise BadEdit(f"there is no `{words}`; write `{meant[0]}` if you mean that, or `{words} (1)` for a new one")
        self._remarks += self.remarks_on_new(workflow, words)
        name = unused(name_from(words, "resource"), self._taken)
        self._taken.add(name)
        self._added[name] = ResourceSpec(name, quoted(words) if words != name else "", "1")
        self._added_by_words |= {name: name, words.casefold(): name, spelling_key(words): name}
        return name

    def _resource(self, workflow: Workflow | None, name: str) -> Resource | None:
        own = (resource for resource in (workflow.resources if workflow else ()) if resource.name == name)
        return next(own, None) or self._program.resources.get(name)

    def _find(self, workflow: Workflow | None, words: str) -> str | None:
        """Returns the resource with this name or label. Case matters only between names that differ in nothing else."""
        if self._resource(workflow, words):
            return words
        key = workflow.name if workflow else None
        if key not in self._names_by_words:
            resources = self.resources_in(workflow).values()
            names = {one.name.casefold().replace("_", " "): one.name for one in resources}
            labels = {" ".join(one.label.casefold().split()): one.name for one in resources if one.label}
            exact = names | labels
            loose = {spelling_key(without_article(title)): name for title, name in exact.items()}
            self._names_by_words[key] = loose | {spelling_key(title): name for title, name in exact.items()} | exact
        folded = words.casefold()
        known = self._names_by_words[key]
        forms = (folded, folded.replace("_", " "), spelling_key(words))
        return next(filter(None, (known.get(form) or self._added_by_words.get(form) for form in forms if form)), None)

    def _find_any_number(self, workflow: Workflow | None, words: str) -> str | None:
        return self._find(workflow, words) or self._find_other_number(workflow, words)

    def _find_other_number(self, workflow: Workflow | None, words: str) -> str | None:
        """Finds `nurse` for "nurses", and `nurses` for "nurse"."""
        return next(filter(None, (self._find(workflow, form) for form in other_numbers(words.rstrip(".")))), None)

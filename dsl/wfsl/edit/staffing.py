"""Says who does a task in words, such as "2 nurses, doctor", and declares the resources that such words name."""

import re
from collections import Counter
from collections.abc import Container
from dataclasses import replace

from wfsl.edit.specs import NamedValueSpec, Pairs, PropertySpec, ResourceSpec, TaskSpec, claims_from, format_claims
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.typed_durations import UNITS
from wfsl.edit.user_input import BadEdit, name_from, parse_count, parse_expression, quoted, unused
from wfsl.model.declarations import Resource, Task, Workflow
from wfsl.model.program import Program

_SEPARATOR = re.compile(r"[,;+\n]|\sand\s")
_OR = re.compile(r"\sor(?: else)?\s", re.IGNORECASE)
_PLURAL_ENDINGS = (("s", ""), ("es", ""), ("ies", "y"), ("men", "man"), ("people", "person"), ("ves", "fe"))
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
    claims = [claim for layer in program.define(task).layers for claim in layer.claims if claim.verb != "releases"]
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
        own = (resource.name for workflow in program.workflows.values() for resource in workflow.resources)
        self._taken = {*program.resources, *own}

    def is_new(self, name: str) -> bool:
        return name in self._added

    def resources_in(self, workflow: Workflow | None) -> dict[str, Resource]:
        return self._program.resources | {one.name: one for one in (workflow.resources if workflow else ())}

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
        self._refuse_unclear_and(workflow, typed)
        groups = []
        for part in filter(None, (" ".join(part.split()) for part in _SEPARATOR.split(typed))):
            choices = [part] if self._find(workflow, part) else _alternatives_in(part)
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

    def _refuse_unclear_and(self, workflow: Workflow | None, typed: str) -> None:
        """Refuses words such as "Health and safety officer", which may name one new resource or two."""
        for part in re.split(r"[,;+\n]", typed):
            first, _, second = " ".join(part.split()).partition(" and ")
            sides = (first, second)
            is_known = any(self._find_any_number(workflow, one) for one in sides)
            is_counted = any(one[:1].isdigit() or one.partition(" ")[0].lower() in _NUMBERS for one in sides)
            is_plain = all(one.islower() and " " not in one for one in sides)
            if second and not (is_known or is_counted or is_plain):
                raise BadEdit(f"write `{first}, {second}` for two resources, or `{first} & {second}` for one")

    def _parse_claim(self, workflow: Workflow | None, part: str) -> NamedValueSpec:
        if name := self._find(workflow, part):
            return NamedValueSpec(name)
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
        name = self._find_any_number(workflow, words) or self._add(workflow, words)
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

    def _add(self, workflow: Workflow | None, words: str) -> str:
        sides = [side.strip() for side in words.split("/")]
        if len(sides) > 1 and any(self._find_any_number(workflow, side) for side in sides):
            raise BadEdit(f"write `{' or '.join(sides)}` if either will do, or `{', '.join(sides)}` for all of them")
        name = unused(name_from(words, "resource"), self._taken)
        self._taken.add(name)
        self._added[name] = ResourceSpec(name, quoted(words) if words != name else "", "1")
        self._added_by_words |= {name: name, words.casefold(): name}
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
            self._names_by_words[key] = names | labels
        folded = words.casefold()
        known = self._names_by_words[key]
        return known.get(folded) or known.get(folded.replace("_", " ")) or self._added_by_words.get(folded)

    def _find_any_number(self, workflow: Workflow | None, words: str) -> str | None:
        return self._find(workflow, words) or self._find_other_number(workflow, words)

    def _find_other_number(self, workflow: Workflow | None, words: str) -> str | None:
        """Finds `nurse` for "nurses", and `nurses` for "nurse"."""
        pairs = (pair for endings in _PLURAL_ENDINGS for pair in (endings, endings[::-1]))
        forms = (words.removesuffix(old) + new for old, new in pairs if words.endswith(old))
        return next(filter(None, (self._find(workflow, form) for form in forms if len(form) > 2)), None)

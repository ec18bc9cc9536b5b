"""Sites and groups as plain parts, and the edits of them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from wfsl.edit.revision import Revision
from wfsl.edit.specs import block_lines, commas, is_tall, node_of, spliced
from wfsl.edit.words import BadEdit, a_name, unused
from wfsl.model.expressions import Name
from wfsl.model.policies import Monitor, Planner, Step
from wfsl.model.program import Program
from wfsl.model.sites import COMMON_OPTIONS, DASK, GROUP, PROCESSES, SLURM, SiteDeclaration
from wfsl.reading.expressions import identifier
from wfsl.syntax.tree import Node, Syntax

MEMBERS, OFFERS = "members", "offers"
_FIRST_NAMES = {SLURM: "cluster", DASK: "lab", GROUP: "anywhere"}


@dataclass(frozen=True, slots=True)
class OptionSpec:
    word: str
    values: tuple[str, ...] = ()  # as they are written
    at: Syntax | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        """A line that was read stays as it was written, whatever it means."""
        if self.at:
            return self.at.text
        return self.values[0] if self.word == OFFERS else f"{self.word} {commas(self.values)}".rstrip()

    @classmethod
    def of(cls, node: Node) -> Self:
        if node.kind == "offer":
            return cls(OFFERS, (node.text,), node)
        return cls(node.first.keyword, tuple(value.text for value in node.nodes()), node)


@dataclass(frozen=True, slots=True)
class OfferSpec:
    member: str
    wares: str = "everything"
    to: str = ""
    cost: str = ""
    until: str = ""
    is_exclusive: bool = False

    @classmethod
    def of(cls, node: Node) -> Self:
        wares = commas(part.text for part in node.nodes() if part.kind == "ware")
        terms = {
            part.first.keyword: part.text[len(part.first.text) :].strip()
            for part in node.nodes()
            if part.kind == "term"
        }
        to, cost, until = (terms.get(word, "") for word in ("to", "cost", "until"))
        return cls(identifier(node.first), wares, to, cost, until, "exclusively" in terms)

    def as_option(self) -> OptionSpec:
        terms = [f"{word} {value}" for word in ("to", "cost", "until") if (value := getattr(self, word))]
        return OptionSpec(
            OFFERS, (" ".join([self.member, OFFERS, self.wares, *terms, *["exclusively"] * self.is_exclusive]),)
        )


@dataclass(frozen=True, slots=True)
class SiteText:
    name: str
    is_group: bool = False
    options: tuple[OptionSpec, ...] = ()
    is_tall: bool = False

    @classmethod
    def of(cls, site: SiteDeclaration) -> Self:
        node = node_of(site.at.statement)
        return cls(site.name, site.is_group, tuple(map(OptionSpec.of, node.nodes())), is_tall(node))

    def lines(self) -> list[str]:
        return block_lines(f"{GROUP if self.is_group else 'site'} {self.name}", self.options, self.is_tall)

    def find(self, word: str) -> OptionSpec | None:
        return next((option for option in self.options if option.word == word), None)

    def with_option(self, word: str, values: tuple[str, ...] | None) -> Self:
        """With None, it is left out."""
        at = next((index for index, option in enumerate(self.options) if option.word == word), len(self.options))
        return replace(self, options=spliced(self.options, at, None if values is None else OptionSpec(word, values)))

    def values_of(self, word: str) -> list[tuple[str, Syntax | None]]:
        """Those of an option that takes several, on one line or on many, each with its line."""
        return [(value, option.at) for option in self.options if option.word == word for value in option.values]

    def with_value(self, word: str, index: int, value: str | None) -> Self:
        """`index` counts through `values_of`. One past the end adds, and None removes."""
        lines = [at for at, option in enumerate(self.options) if option.word == word]
        for at in lines:
            values = self.options[at].values
            if index < len(values) or at == lines[-1]:
                left = spliced(values, index, value)
                return replace(self, options=spliced(self.options, at, OptionSpec(word, left) if left else None))
            index -= len(values)
        return self.with_option(word, (value,) if value else None)

    def as_kind(self, kind: str) -> Self:
        """It keeps only what every site can have."""
        return replace(self, options=(OptionSpec(kind), *(one for one in self.options if one.word in COMMON_OPTIONS)))


def add_site(revision: Revision, kind: str, taken: Collection[str] = ()) -> str:
    """One that is valid as it stands; a group begins with all the sites so far. Gives its name."""
    program = revision.program
    name = unused(_FIRST_NAMES.get(kind, "spare"), {*program.site_names, *taken})
    sites = tuple(one.name for one in program.site_declarations.values() if not one.is_group)
    first = OptionSpec(MEMBERS, sites or (PROCESSES,)) if kind == GROUP else OptionSpec(kind)
    revision.add_declaration(SiteText(name, kind == GROUP, (first,)).lines())
    revision.settle()
    return name


def put_site(revision: Revision, text: SiteText) -> None:
    revision.rewrite(_site_named(revision.program, text.name).at.statement, text.lines())
    revision.settle()


def rename_site(revision: Revision, old: str, typed: str, taken: Collection[str] = ()) -> str:
    program = revision.program
    new = a_name(typed, {*program.site_names, *taken} - {old})
    for at in (_site_named(program, old).at, *(one.at for one in site_mentions(program) if one.name == old)):
        revision.replace(at, new)
    revision.settle()
    return new


def remove_site(revision: Revision, name: str) -> None:
    """It leaves its groups. A task that names it becomes a problem, so that no work goes elsewhere unnoticed."""
    gone = _site_named(revision.program, name)
    for group in revision.program.site_declarations.values():
        if group is not gone and any(member.name == name for member in group.members):
            text, nodes = SiteText.of(group), node_of(group.at.statement).nodes()
            members = [
                value
                for node in nodes
                if node.kind == "option" and node.first.keyword == MEMBERS
                for value in node.nodes()
            ]
            for index in reversed([at for at, value in enumerate(members) if identifier(value.first) == name]):
                text = text.with_value(MEMBERS, index, None)
            own = [offer.at for offer in group.offers if offer.member.name == name]
            text = replace(text, options=tuple(line for line in text.options if line.at not in own))
            revision.rewrite(group.at.statement, text.lines())
    revision.remove(gone.at.statement, gone.at.statement)
    revision.settle()


def site_mentions(program: Program) -> Iterator[Name]:
    """What follows each `on`, `move to` and `members`, and the sites in offers and branches."""
    yield from (task.site for task in program.all_tasks if task.site)
    feared = (one for task in program.all_tasks for branch in task.contingencies for one in branch.without)
    yield from (one for one in feared if one.name not in program.tasks)
    steps: list[Step] = []
    for declaration in program.declarations:
        if isinstance(declaration, SiteDeclaration):
            yield from declaration.members
            yield from (one for offer in declaration.offers for one in (offer.member, *offer.to))
        elif isinstance(declaration, Planner):
            steps += [step for remedy in declaration.remedies for step in remedy.steps]
        elif isinstance(declaration, Monitor):
            steps += declaration.steps
    yield from (step.target for step in steps if step.kind == "move" and step.target)


def _site_named(program: Program, name: str) -> SiteDeclaration:
    if name not in program.site_declarations:
        raise BadEdit(f"there is no site named `{name}`")
    return program.site_declarations[name]

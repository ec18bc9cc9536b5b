"""Specs of sites and groups, and the edits that change them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from wfsl.edit.specs import block_lines, commas, is_multiline, node_of, spliced
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, parse_name, unused
from wfsl.loader.expressions import identifier
from wfsl.model.expressions import Name
from wfsl.model.policies import Monitor, Planner, PolicyStep
from wfsl.model.program import Program
from wfsl.model.sites import COMMON_OPTIONS, DASK, GROUP, PROCESSES, SLURM, SiteDeclaration
from wfsl.syntax.tree import Syntax, SyntaxNode

MEMBERS = "members"
OFFERS = "offers"
_FIRST_NAMES = {SLURM: "cluster", DASK: "lab", GROUP: "anywhere"}


@dataclass(frozen=True, slots=True)
class OptionSpec:
    word: str
    values: tuple[str, ...] = ()  # as they are written
    at: Syntax | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        """Formats the option. A line that was read from the file stays exactly as it was written."""
        if self.at:
            return self.at.text
        return self.values[0] if self.word == OFFERS else f"{self.word} {commas(self.values)}".rstrip()

    @classmethod
    def of(cls, node: SyntaxNode) -> Self:
        if node.kind == "offer":
            return cls(OFFERS, (node.text,), node)
        return cls(node.first.keyword, tuple(value.text for value in node.nodes()), node)


@dataclass(frozen=True, slots=True)
class OfferSpec:
    member: str
    offered: str = "everything"
    to: str = ""
    cost: str = ""
    until: str = ""
    is_exclusive: bool = False

    @classmethod
    def of(cls, node: SyntaxNode) -> Self:
        offered = commas(part.text for part in node.nodes() if part.kind == "offered")
        terms = {
            part.first.keyword: part.text[len(part.first.text) :].strip()
            for part in node.nodes()
            if part.kind == "term"
        }
        to, cost, until = (terms.get(word, "") for word in ("to", "cost", "until"))
        return cls(identifier(node.first), offered, to, cost, until, "exclusively" in terms)

    def as_option(self) -> OptionSpec:
        terms = [f"{word} {value}" for word in ("to", "cost", "until") if (value := getattr(self, word))]
        if self.is_exclusive:
            terms.append("exclusively")
        return OptionSpec(OFFERS, (" ".join([self.member, OFFERS, self.offered, *terms]),))


@dataclass(frozen=True, slots=True)
class SiteDeclarationSpec:
    name: str
    is_group: bool = False
    options: tuple[OptionSpec, ...] = ()
    is_multiline: bool = False

    @classmethod
    def of(cls, site: SiteDeclaration) -> Self:
        node = node_of(site.at.statement)
        return cls(site.name, site.is_group, tuple(map(OptionSpec.of, node.nodes())), is_multiline(node))

    def lines(self) -> list[str]:
        return block_lines(f"{GROUP if self.is_group else 'site'} {self.name}", self.options, self.is_multiline)

    def find(self, word: str) -> OptionSpec | None:
        return next((option for option in self.options if option.word == word), None)

    def with_option(self, word: str, values: tuple[str, ...] | None) -> Self:
        """Sets an option's values, or removes the option if `values` is None."""
        at = next((index for index, option in enumerate(self.options) if option.word == word), len(self.options))
        return replace(self, options=spliced(self.options, at, None if values is None else OptionSpec(word, values)))

    def values_of(self, word: str) -> list[tuple[str, Syntax | None]]:
        """Returns all the values of an option, which may be on several lines, each with its line."""
        return [(value, option.at) for option in self.options if option.word == word for value in option.values]

    def with_value(self, word: str, index: int, value: str | None) -> Self:
        """Sets the value at an index of `values_of`. An index past the end adds one, and None removes one."""
        lines = [at for at, option in enumerate(self.options) if option.word == word]
        for at in lines:
            values = self.options[at].values
            if index < len(values) or at == lines[-1]:
                left = spliced(values, index, value)
                return replace(self, options=spliced(self.options, at, OptionSpec(word, left) if left else None))
            index -= len(values)
        return self.with_option(word, (value,) if value else None)

    def as_kind(self, kind: str) -> Self:
        """Returns the site as another kind, with only the options that every site can have."""
        return replace(
            self, options=(OptionSpec(kind), *(option for option in self.options if option.word in COMMON_OPTIONS))
        )


def add_site(transaction: EditTransaction, kind: str, taken: Collection[str] = ()) -> str:
    """Adds a valid site of this kind, or a group of all the sites so far. Returns its name."""
    name = unused(_FIRST_NAMES.get(kind, "spare"), {*transaction.program.site_names, *taken})
    sites = tuple(site.name for site in transaction.program.site_declarations.values() if not site.is_group)
    first = OptionSpec(MEMBERS, sites or (PROCESSES,)) if kind == GROUP else OptionSpec(kind)
    transaction.add_declaration(SiteDeclarationSpec(name, kind == GROUP, (first,)).lines())
    transaction.apply()
    return name


def put_site(transaction: EditTransaction, text: SiteDeclarationSpec) -> None:
    transaction.rewrite(_site_named(transaction.program, text.name).at.statement, text.lines())
    transaction.apply()


def rename_site(transaction: EditTransaction, old: str, typed: str, taken: Collection[str] = ()) -> str:
    program = transaction.program
    new = parse_name(typed, {*program.site_names, *taken} - {old})
    for at in (
        _site_named(program, old).at,
        *(mention.at for mention in site_mentions(program) if mention.name == old),
    ):
        transaction.replace(at, new)
    transaction.apply()
    return new


def remove_site(transaction: EditTransaction, name: str) -> None:
    """Removes a site, also from its groups.

    A task that names it gets an error, so that no work goes elsewhere unnoticed.
    """
    gone = _site_named(transaction.program, name)
    for group in transaction.program.site_declarations.values():
        if group is not gone and any(member.name == name for member in group.members):
            text = SiteDeclarationSpec.of(group)
            nodes = node_of(group.at.statement).nodes()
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
            transaction.rewrite(group.at.statement, text.lines())
            transaction.warnings.append(f"the group `{group.name}` loses its member `{name}`")
    transaction.remove(gone.at.statement, gone.at.statement)
    transaction.apply()


def site_mentions(program: Program) -> Iterator[Name]:
    """Yields each mention of a site: after `on`, `move to` and `members`, and in offers and fallback branches."""
    yield from (task.site for task in program.all_tasks if task.site)
    excluded = (name for task in program.all_tasks for branch in task.contingencies for name in branch.without)
    yield from (name for name in excluded if name.name not in program.tasks)
    steps: list[PolicyStep] = []
    for declaration in program.declarations:
        if isinstance(declaration, SiteDeclaration):
            yield from declaration.members
            yield from (name for offer in declaration.offers for name in (offer.member, *offer.to))
        elif isinstance(declaration, Planner):
            steps += [step for remedy in declaration.remedies for step in remedy.steps]
        elif isinstance(declaration, Monitor):
            steps += declaration.steps
    yield from (step.target for step in steps if step.kind == "move" and step.target)


def _site_named(program: Program, name: str) -> SiteDeclaration:
    if name not in program.site_declarations:
        raise BadEdit(f"there is no site named `{name}`")
    return program.site_declarations[name]

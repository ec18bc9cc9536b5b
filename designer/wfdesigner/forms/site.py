"""The form of a site or a group. Its rows come from the language's table of each kind's options."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from wfdesigner.forms.desk import Desk
from wfdesigner.forms.rows import DURATIONS, SIZES, Cell, Form, Group, Row, buttons, caption, choice, note, row
from wfdesigner.forms.terms import terms_rows
from wfdesigner.sites.roster import Roster
from wfdesigner.sites.standings import health_by
from wfdesigner.sites.tester import Tester
from wfdesigner.sites.wording import description_of, kinds
from wfsl.edit import sites, words
from wfsl.edit.sites import MEMBERS, OFFERS, OptionSpec, SiteText
from wfsl.edit.specs import commas, node_of, spliced, unquoted
from wfsl.edit.words import BadEdit
from wfsl.model.sites import COMMON_OPTIONS, DASK, GROUP_OPTIONS, OPTIONS, SLURM, SiteDeclaration, SiteSpec, Takes

# Each option's label, and what holds without it. Those that take several values have a heading, and a few words.
_WORDING = {
    DASK: ("Address", "start one on this computer"),
    "workers": ("Workers", "one for each core"),
    "shared": ("Shared disk", ""),
    "ship": ("Files to send along", "Patterns in the workflow's folder. Its Python modules are sent anyway."),
    "partition": ("Partition", "the cluster's default"),
    "account": ("Account", "your default"),
    "cores": ("Cores a job", "the cluster's default"),
    "memory": ("Memory a job", "the default"),
    "timeout": ("Time limit", "the default"),
    "setup": ("Before each job", "Shell lines, such as those that load modules."),
    "flags": ("More options for sbatch", ""),
    "python": ("Python", "the same as here"),
    "latency": ("Wait for files", "1 min"),
    "poll": ("Check every", "10 s"),
    "slots": ("Slots", "the run's jobs"),
    "cost": ("Cost", "0"),
    "transfer": ("Cost of a GB", "0"),
    "patience": ("Patience", ""),
}
_PATIENCE = {SLURM: "10 min", DASK: "20 s"}
_SELDOM_NEEDED = ("python", "latency", "poll")
_UNITS = {"duration": DURATIONS, "size": SIZES}
_YES_OR_NO = {"": "Find out", "true": "Yes", "false": "No"}


def site_form(desk: Desk, name: str) -> Form:
    roster = Roster.of(desk.document)
    site = roster.program.site_declarations.get(name)
    title = "Group of sites" if site and site.is_group else "Site"
    back = Group("", [buttons({"Back to the workflow": partial(roster.open, None)})])
    if site is None or site.at.statement.path != desk.program.path:
        return Form(title, [Group("", [*_read_only(roster, name, site), *_deeds(desk, name, {})]), back])
    editor = _Editor(desk, site, SiteText.of(site))
    head = [row("Name", Cell("line", "Name", name, editor.rename))]
    deeds = _deeds(desk, name, {"Remove": editor.remove})
    if site.is_group:
        groups = [
            Group("", [*head, *deeds]),
            Group("Members", editor.members()),
            Group("Terms", terms_rows(site, editor.text, editor.write)),
        ]
    else:
        kind = choice("Kind", site.kind, kinds(), lambda kind: editor.write(editor.text.as_kind(kind)))
        groups = [Group("", [*head, row("Kind", kind), *deeds]), *editor.settings()]
    return Form(title, [*groups, back], [node_of(site.at.statement)])


def _read_only(roster: Roster, name: str, site: SiteDeclaration | None) -> list[Row]:
    rows = [row("", caption(name)), note(description_of(roster.program, name))]
    if site is None:
        return [*rows, note("It is built in, and has no settings.")]
    lines = "\n".join(map(str, SiteText.of(site).options))
    return [*rows, note(lines), note(f"It is written in {site.at.statement.path.name}. Open that file to change it.")]


def _deeds(desk: Desk, name: str, more: dict[str, Callable[[], object]]) -> list[Row]:
    roster, tester = Roster.of(desk.document), Tester.of(desk.document)
    deeds: dict[str, Callable[[], object]] = {
        "Test connection": lambda: tester.test(roster.program.members_of(name)),
        "Run here": partial(roster.send_runs_to, name),
    }
    verdicts = [
        note(f"{f'{site.name}: ' * (site.name != name)}{health.word.rstrip('…')}. {health.detail}")
        for site in roster.program.members_of(name)
        if (health := health_by(tester.latest(site))).detail
    ]
    return [buttons(deeds | more), *verdicts]


@dataclass(frozen=True, slots=True)
class _Editor:
    desk: Desk
    site: SiteDeclaration
    text: SiteText

    def write(self, text: SiteText) -> None:
        self.desk.revise(lambda revision: sites.put_site(revision, text))

    def rename(self, typed: str) -> None:
        roster, old = Roster.of(self.desk.document), self.site.name
        if policy := roster.policy_naming(old):
            raise BadEdit(
                f"{policy.name} names this site too; put that policy aside, and rename the site in both files"
            )
        self.desk.revise(lambda revision: sites.rename_site(revision, old, typed, roster.program.site_names))

    def remove(self) -> None:
        self.desk.revise(lambda revision: sites.remove_site(revision, self.site.name))

    def members(self) -> list[Row]:
        program, listed = Roster.of(self.desk.document).program, self.text.values_of(MEMBERS)
        taken = {value for value, _ in listed}
        free = [
            one for one in program.site_names if one not in taken and self.site.name not in program.sites_within(one)
        ]

        def member(index: int, name: str) -> Row:
            cell = choice("Member", name, [name, *free], partial(self._put_value, MEMBERS, index))
            return row("", cell, remove=partial(self._put_value, MEMBERS, index, None))

        offers = {"": "Add a member…"} | {name: name for name in free}
        adding = row("", choice("Add a member", "", offers, partial(self._put_value, MEMBERS, len(listed))))
        return [
            *(member(index, name) for index, (name, _) in enumerate(listed)),
            *[adding] * bool(free),
            note("Work goes to the member of lowest cost that is up, and moves to another if that one is lost."),
            *self._others({*GROUP_OPTIONS, OFFERS}),
        ]

    def settings(self) -> list[Group]:
        kind, text = self.site.kind, self.text
        known = OPTIONS.get(kind, {})
        plain = {word: takes for word, takes in known.items() if takes.type != "nothing" and not takes.is_many}
        if (address := text.find(DASK)) and address.values and not text.find("workers"):
            plain.pop("workers", None)
        usual = [self._single(word, takes) for word, takes in plain.items() if word not in _SELDOM_NEEDED]
        seldom = [self._single(word, takes) for word, takes in plain.items() if word in _SELDOM_NEEDED]
        usual += self._others({*known, *COMMON_OPTIONS})
        if not known:
            usual.append(self._new_option())
        common = [self._single(word, takes) for word, takes in COMMON_OPTIONS.items()]
        why = "Slots cap its attempts at once. A group prefers a lower cost. Silent past its patience, a site is down."
        groups = [
            Group("Settings", usual),
            Group("Sharing the work", [*common, note(why)]),
            *(self._several(word, takes) for word, takes in known.items() if takes.is_many),
            Group("Seldom needed", seldom, any(map(text.find, _SELDOM_NEEDED))),
        ]
        return [group for group in groups if group.rows]

    def _single(self, word: str, takes: Takes) -> Row:
        old, (label, hint) = self.text.find(word), _WORDING.get(word, (word.capitalize(), ""))
        value, at = (commas(old.values), old.at) if old else ("", None)

        def commit(typed: str) -> None:
            spelt = _spelt(typed, takes)
            text = self.text.with_option(word, (spelt,) if spelt else () if word == self.site.kind else None)
            self.write(text.with_option("workers", None) if word == DASK and spelt else text)

        if takes.type == "bool":
            return row(label, choice(label, value, _YES_OR_NO, commit), at=at)
        if word == "slots":
            hint = str(SiteSpec("", self.site.kind).own_slots or hint)
        elif word == "patience":
            hint = _PATIENCE.get(self.site.kind, hint)
        shown = unquoted(value) if old and len(old.values) == 1 and takes.type == "text" else value
        return row(label, Cell("line", label, shown, commit, hint, units=_UNITS.get(takes.type, ())), at=at)

    def _several(self, word: str, takes: Takes) -> Group:
        listed, (title, why) = self.text.values_of(word), _WORDING.get(word, (word.capitalize(), ""))

        def field(name: str, index: int, value: str, hint: str = "") -> Cell:
            def commit(typed: str) -> None:
                self._put_value(word, index, _spelt(typed, takes) or None)

            return Cell("script" if "\n" in value else "line", name, value, commit, hint)

        rows = [
            row("", field(title, index, unquoted(value)), remove=partial(self._put_value, word, index, None), at=at)
            for index, (value, at) in enumerate(listed)
        ]
        adding = row("", field(f"Add to {word}", len(listed), "", f"add one, such as {unquoted(takes.example)}"))
        return Group(title, [*rows, adding, *[note(why)] * bool(why)], bool(listed) or word != "flags")

    def _others(self, known: set[str]) -> list[Row]:
        """Options that only another package knows, or that are mistakes, as they are written."""

        def other(index: int, option: OptionSpec) -> Row:
            def put(new: OptionSpec | None) -> None:
                self.write(replace(self.text, options=spliced(self.text.options, index, new)))

            cell = Cell("line", option.word, commas(option.values), lambda typed: put(_option(option.word, typed)))
            return row(
                option.word, cell, remove=None if option.word == self.site.kind else partial(put, None), at=option.at
            )

        return [other(index, option) for index, option in enumerate(self.text.options) if option.word not in known]

    def _new_option(self) -> Row:
        return row("", Cell("line", "New option", "", self._add_option, "add an option: its name and value"))

    def _add_option(self, typed: str) -> None:
        if typed.strip():
            word, _, value = typed.strip().partition(" ")
            self.write(replace(self.text, options=(*self.text.options, _option(words.a_name(word), value))))

    def _put_value(self, word: str, index: int, value: str | None) -> None:
        self.write(self.text.with_value(word, index, value))


def _spelt(typed: str, takes: Takes) -> str:
    if takes.type == "text":
        return typed.strip() and words.quoted(typed.strip())
    return words.a_count(typed) if takes.type == "count" else words.an_expression(typed)


def _option(word: str, typed: str) -> OptionSpec:
    words.an_expression(f"[{typed}]")  # refuses whatever is not a row of values
    return OptionSpec(word, (typed.strip(),) if typed.strip() else ())

"""Makes the form of a site or a group. Its rows come from the language's table of each kind's options."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from wfdesigner.document.site_list import SiteListModel
from wfdesigner.features.sites.connection_tester import ConnectionTester
from wfdesigner.features.sites.sharing_rows import terms_rows
from wfdesigner.features.sites.site_status import health_by
from wfdesigner.features.sites.site_text import description_of, kinds
from wfdesigner.forms.context import FormContext
from wfdesigner.forms.interpreter_field import interpreter_field
from wfdesigner.forms.rows import (
    DURATIONS,
    SIZES,
    FieldSpec,
    Form,
    FormGroup,
    FormRow,
    buttons,
    caption,
    choice,
    note,
    row,
)
from wfsl.edit import sites, user_input
from wfsl.edit.sites import MEMBERS, OFFERS, OptionSpec, SiteDeclarationSpec
from wfsl.edit.specs import commas, node_of, spliced, unquoted
from wfsl.edit.user_input import BadEdit
from wfsl.model.sites import (
    COMMON_OPTIONS,
    DASK,
    GROUP_OPTIONS,
    OPTIONS,
    SLURM,
    OptionSyntax,
    SiteDeclaration,
    SiteSpec,
)

# Each option's label, and what holds without it. Those that take several values have a heading, and a few words.
_LABELS = {
    DASK: ("Address", "start one on this computer"),
    "workers": ("Workers", "one for each core"),
    "shared": ("Shared disk", ""),
    "ship": ("Files to send along", "Patterns in the workflow's folder. Its Python modules are sent anyway."),
    "partition": ("Partition", "the cluster's default"),
    "account": ("Account", "your default"),
    "cores": ("Job cores", "the cluster's default"),
    "memory": ("Job memory", "the default"),
    "timeout": ("Time limit", "the default"),
    "setup": ("Before each job", "Shell lines, such as those that load modules."),
    "flags": ("More options for sbatch", ""),
    "python": ("Python", "that of the run"),
    "latency": ("Wait for files", "1 min"),
    "poll": ("Check every", "10 s"),
    "slots": ("Slots", "the run's jobs"),
    "cost": ("Cost", "0"),
    "transfer": ("Cost per GB", "0"),
    "patience": ("Patience", ""),
}
_ABOUT_SHARING = (
    "Slots limit how many attempts run at once. A group prefers the site of lower cost. "
    "A site that does not answer within its patience counts as down."
)
_PATIENCE = {SLURM: "10 min", DASK: "20 s"}
_SELDOM_NEEDED = ("latency", "poll")
_UNITS = {"duration": DURATIONS, "size": SIZES}
_YES_OR_NO = {"": "Find out", "true": "Yes", "false": "No"}


def site_form(context: FormContext, name: str) -> Form:
    site_list = SiteListModel.of(context.document)
    site = site_list.program.site_declarations.get(name)
    title = "Group of sites" if site and site.is_group else "Site"
    back = FormGroup("", [buttons({"Back to the workflow": partial(site_list.open, None)})])
    if site is None or site.at.statement.path != context.program.path:
        return Form(
            title, [FormGroup("", [*_read_only(site_list, name, site), *_action_rows(context, name, {})]), back]
        )
    editor = _SiteForm(context, site, SiteDeclarationSpec.of(site))
    head = [row("Name", FieldSpec("line", "Name", name, editor.rename))]
    callbacks = _action_rows(context, name, {"Remove": editor.remove})
    if site.is_group:
        groups = [
            FormGroup("", [*head, *callbacks]),
            FormGroup("Members", editor.members()),
            FormGroup("Terms", terms_rows(site, editor.text, editor.write)),
        ]
    else:
        kind = choice("Kind", site.kind, kinds(), lambda kind: editor.write(editor.text.as_kind(kind)))
        groups = [FormGroup("", [*head, row("Kind", kind), *callbacks]), *editor.settings()]
    return Form(title, [*groups, back], [node_of(site.at.statement)])


def _read_only(site_list: SiteListModel, name: str, site: SiteDeclaration | None) -> list[FormRow]:
    rows = [row("", caption(name)), note(description_of(site_list.program, name))]
    if site is None:
        return [*rows, note("It is built in, and has no settings.")]
    lines = "\n".join(map(str, SiteDeclarationSpec.of(site).options))
    return [*rows, note(lines), note(f"It is written in {site.at.statement.path.name}. Open that file to change it.")]


def _action_rows(context: FormContext, name: str, more: dict[str, Callable[[], object]]) -> list[FormRow]:
    site_list = SiteListModel.of(context.document)
    tester = ConnectionTester.of(context.document)
    callbacks: dict[str, Callable[[], object]] = {
        "Test connection": lambda: tester.test(site_list.program.members_of(name)),
        "Run here": partial(site_list.send_runs_to, name),
    }
    verdicts = [
        note(f"{f'{site.name}: ' if site.name != name else ''}{health.word.rstrip('…')}. {health.detail}")
        for site in site_list.program.members_of(name)
        if (health := health_by(tester.latest(site))).detail
    ]
    return [buttons(callbacks | more), *verdicts]


@dataclass(frozen=True, slots=True)
class _SiteForm:
    context: FormContext
    site: SiteDeclaration
    text: SiteDeclarationSpec

    def write(self, text: SiteDeclarationSpec) -> None:
        self.context.revise(lambda transaction: sites.put_site(transaction, text))

    def rename(self, typed: str) -> None:
        site_list = SiteListModel.of(self.context.document)
        if policy := site_list.policy_naming(self.site.name):
            raise BadEdit(
                f"{policy.name} names this site too; put that policy aside, and rename the site in both files"
            )
        self.context.revise(
            lambda transaction: sites.rename_site(transaction, self.site.name, typed, site_list.program.site_names)
        )

    def remove(self) -> None:
        self.context.revise(lambda transaction: sites.remove_site(transaction, self.site.name))

    def members(self) -> list[FormRow]:
        program = SiteListModel.of(self.context.document).program
        listed = self.text.values_of(MEMBERS)
        taken = {value for value, _ in listed}
        free = [
            one for one in program.site_names if one not in taken and self.site.name not in program.sites_within(one)
        ]

        def member(index: int, name: str) -> FormRow:
            field = choice("Member", name, [name, *free], partial(self._put_value, MEMBERS, index))
            return row("", field, remove=partial(self._put_value, MEMBERS, index, None))

        options = {"": "Add a member…"} | {name: name for name in free}
        adding = row("", choice("Add a member", "", options, partial(self._put_value, MEMBERS, len(listed))))
        return [
            *(member(index, name) for index, (name, _) in enumerate(listed)),
            *([adding] if free else []),
            note("Work goes to the member of lowest cost that is up, and moves to another if that one is lost."),
            *self._unknown_option_rows({*GROUP_OPTIONS, OFFERS}),
        ]

    def settings(self) -> list[FormGroup]:
        text = self.text
        known = OPTIONS.get(self.site.kind, {})
        plain = {word: syntax for word, syntax in known.items() if syntax.type != "nothing" and not syntax.is_many}
        if (address := text.find(DASK)) and address.values and not text.find("workers"):
            plain.pop("workers", None)
        usual = [self._option_row(word, syntax) for word, syntax in plain.items() if word not in _SELDOM_NEEDED]
        seldom = [self._option_row(word, syntax) for word, syntax in plain.items() if word in _SELDOM_NEEDED]
        usual += self._unknown_option_rows({*known, *COMMON_OPTIONS})
        if not known:
            usual.append(self._new_option())
        common = [self._option_row(word, syntax) for word, syntax in COMMON_OPTIONS.items()]

        groups = [
            FormGroup("Settings", usual),
            FormGroup("Sharing the work", [*common, note(_ABOUT_SHARING)]),
            *(self._list_option_group(word, syntax) for word, syntax in known.items() if syntax.is_many),
            FormGroup("Seldom needed", seldom, any(map(text.find, _SELDOM_NEEDED))),
        ]
        return [group for group in groups if group.rows]

    def _option_row(self, word: str, syntax: OptionSyntax) -> FormRow:
        old = self.text.find(word)
        label, hint = _LABELS.get(word, (word.capitalize(), ""))
        value, at = (commas(old.values), old.at) if old else ("", None)

        def commit(typed: str) -> None:
            formatted = _format_option(typed, syntax)
            text = self.text.with_option(word, (formatted,) if formatted else () if word == self.site.kind else None)
            self.write(text.with_option("workers", None) if word == DASK and formatted else text)

        if syntax.type == "bool":
            return row(label, choice(label, value, _YES_OR_NO, commit), at=at)
        if word == "slots":
            hint = str(SiteSpec("", self.site.kind).own_slots or hint)
        elif word == "patience":
            hint = _PATIENCE.get(self.site.kind, hint)
        shown = unquoted(value) if old and len(old.values) == 1 and syntax.type == "text" else value
        if word == "python":
            return row(label, interpreter_field(label, shown, self.context.folder, commit, hint), at=at)
        return row(label, FieldSpec("line", label, shown, commit, hint, units=_UNITS.get(syntax.type, ())), at=at)

    def _list_option_group(self, word: str, syntax: OptionSyntax) -> FormGroup:
        listed = self.text.values_of(word)
        title, why = _LABELS.get(word, (word.capitalize(), ""))

        def value_field(name: str, index: int, value: str, hint: str = "") -> FieldSpec:
            def commit(typed: str) -> None:
                self._put_value(word, index, _format_option(typed, syntax) or None)

            return FieldSpec("script" if "\n" in value else "line", name, value, commit, hint)

        rows = [
            row(
                "",
                value_field(title, index, unquoted(value)),
                remove=partial(self._put_value, word, index, None),
                at=at,
            )
            for index, (value, at) in enumerate(listed)
        ]
        adding = row("", value_field(f"Add to {word}", len(listed), "", f"add one, such as {unquoted(syntax.example)}"))
        return FormGroup(title, [*rows, adding, *([note(why)] if why else [])], bool(listed) or word != "flags")

    def _unknown_option_rows(self, known: set[str]) -> list[FormRow]:
        """Returns rows, as written, for the options that only another package knows or that are mistakes."""

        def other(index: int, option: OptionSpec) -> FormRow:
            def put(new: OptionSpec | None) -> None:
                self.write(replace(self.text, options=spliced(self.text.options, index, new)))

            field = FieldSpec(
                "line", option.word, commas(option.values), lambda typed: put(_option(option.word, typed))
            )
            return row(
                option.word, field, remove=None if option.word == self.site.kind else partial(put, None), at=option.at
            )

        return [other(index, option) for index, option in enumerate(self.text.options) if option.word not in known]

    def _new_option(self) -> FormRow:
        return row("", FieldSpec("line", "New option", "", self._add_option, "add an option: its name and value"))

    def _add_option(self, typed: str) -> None:
        if typed.strip():
            word, _, value = typed.strip().partition(" ")
            self.write(replace(self.text, options=(*self.text.options, _option(user_input.parse_name(word), value))))

    def _put_value(self, word: str, index: int, value: str | None) -> None:
        self.write(self.text.with_value(word, index, value))


def _format_option(typed: str, syntax: OptionSyntax) -> str:
    if syntax.type == "text":
        return typed.strip() and user_input.quoted(typed.strip())
    return user_input.parse_count(typed) if syntax.type == "count" else user_input.parse_expression(typed)


def _option(word: str, typed: str) -> OptionSpec:
    user_input.parse_expression(f"[{typed}]")  # refuses whatever is not a row of values
    return OptionSpec(word, (typed.strip(),) if typed.strip() else ())

"""Checks sites and groups."""

import shlex

from wfsl.check.report import Report
from wfsl.model.expressions import Expression, Literal, Name
from wfsl.model.program import BUILT_IN_SITES, constant
from wfsl.model.sites import (
    COMMON_OPTIONS,
    DASK,
    GROUP_OPTIONS,
    OPTIONS,
    Option,
    SiteDeclaration,
    Takes,
    plugin_kinds,
)
from wfsl.problems import listing

_WORDS = {
    "count": "a whole number from 1",
    "number": "a number from 0",
    "duration": "a duration",
    "size": "a size from 1MB",
    "text": "text",
    "bool": "`true` or `false`",
    "name": "the names of sites",
    "nothing": "no value",
}


def check_site(report: Report, site: SiteDeclaration) -> None:
    if site.name in BUILT_IN_SITES:
        report.error(site.at, "duplicate", f"the site `{site.name}` is built in", "choose another name")
    if site.is_group:
        _check_options(report, site, GROUP_OPTIONS)
        _check_members(report, site)
    elif site.kind in OPTIONS:
        _check_options(report, site, OPTIONS[site.kind] | COMMON_OPTIONS)
    else:
        _check_foreign(report, site)


def _check_options(report: Report, site: SiteDeclaration, known: dict[str, Takes]) -> None:
    report.distinct((one for one in site.options if one.name in known and not known[one.name].is_many), "the option")
    has_address = any(option.name == DASK and option.values for option in site.options)
    for option in site.options:
        if option.name in OPTIONS and option.name != site.kind and not site.is_group:
            report.error(option.at, "duplicate", f"`{site.name}` is a {site.kind} site already", "keep one kind")
        elif option.name not in known:
            report.unknown(option, "option", [name for name in known if name != site.kind], site.kind)
        elif option.name == "workers" and has_address:
            message = "a cluster at an address has its own workers"
            report.error(option.at, "bad-value", message, "remove `workers`, or remove the address")
        else:
            _check_values(report, option, known[option.name])


def _check_values(report: Report, option: Option, takes: Takes) -> None:
    is_miscounted = len(option.values) > 1 and not takes.is_many if option.values else not takes.is_optional
    wrong = [option.at] if is_miscounted else [value.at for value in option.values if not _fits(value, takes.type)]
    for at in wrong:
        fix = f"write `{f'{option.name} {takes.example}'.strip()}`"
        report.error(at, "bad-value", f"`{option.name}` takes {_WORDS[takes.type]}", fix)
    for value in option.values if takes.type == "text" and not wrong else ():
        if flaw := _flaw_in(option.name, str(constant(value))):
            report.error(value.at, "bad-value", f"`{option.name}` {flaw}", f"write `{option.name} {takes.example}`")


def _fits(value: Expression, wanted: str) -> bool:
    if not isinstance(value, Literal):
        return wanted == "name" and isinstance(value, Name)
    if wanted in ("count", "size"):
        return type(value.value) is int and value.type == "int" and value.value >= (10**6 if wanted == "size" else 1)
    if wanted == "duration":
        return value.type == wanted and bool(value.value)
    return value.type in ("int", "float") if wanted == "number" else value.type == wanted


def _flaw_in(option: str, text: str) -> str | None:
    if "\0" in text or not text.strip():
        return "cannot be blank, or hold the character NUL"
    if option != "setup" and not text.isprintable():
        return "takes one line of text"
    if option == "ship" and (text.startswith(("/", "\\")) or ".." in text.replace("\\", "/").split("/")):
        return "names files in the workflow's folder, or below it"
    try:
        return (
            "are those of `sbatch`, and begin with `-`"
            if option == "flags" and shlex.split(text)[0][:1] != "-"
            else None
        )
    except ValueError:
        return "has a quote that is never closed"


def _check_members(report: Report, group: SiteDeclaration) -> None:
    program = report.program
    if not any(option.name == "members" for option in group.options):
        report.error(group.at, "bad-value", f"`{group.name}` has no members", "write `members lab, cluster`")
    report.distinct(group.members, "the member")
    for member in group.members:
        if member.name not in program.site_names:
            report.unknown(member, "site", program.site_names)
        elif group.name in program.sites_within(member.name):
            report.error(member.at, "cyclic-group", f"`{group.name}` would be a member of itself")


def _check_foreign(report: Report, site: SiteDeclaration) -> None:
    """Only the package that adds a kind knows its options."""
    kinds = [*OPTIONS, *plugin_kinds()]
    if site.kind not in kinds:
        fix = report.suggest(site.kind, kinds) or f"begin it with {listing(kinds, 'or')}"
        message = f"`{site.name}` does not say what kind of site it is"
        at = next((option.at for option in site.options if option.name == site.kind), site.at)
        report.error(at, "unknown-kind", message + f": `{site.kind}` is none that is installed" * bool(site.kind), fix)
    for option in site.options:
        if option.name in COMMON_OPTIONS:
            _check_values(report, option, COMMON_OPTIONS[option.name])
        for value in option.values if option.name not in COMMON_OPTIONS else ():
            if constant(value) is None:
                report.error(value.at, "bad-value", "a site's options are plain numbers, text, `true` or `false`")

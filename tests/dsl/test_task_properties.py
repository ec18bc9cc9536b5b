"""The grammar, the `Task` model and the table of task properties must agree."""

from dataclasses import fields
from itertools import takewhile
from typing import get_args

import pytest

from support import program_of
from wfexec.kernel.compile.tasks import _SETTING_COERCIONS
from wfsl.check.tasks import _SETTING_TYPES
from wfsl.model.declarations import Task
from wfsl.model.task_properties import SETTINGS, TASK_PROPERTIES, ValueKind
from wfsl.syntax.parser import _lark, terminals

NOT_PROPERTIES = {
    "at",
    "name",
    "label",
    "inputs",
    "outputs",
    "structure",
    "uses",
    "arguments",
    "operations",
    "stand_ins",
}
# What follows the keyword of each property that is not a plain setting.
EXAMPLES = {
    "where": "y.area = 1",
    "branch": "other without b",
    "for each": "x in [1]",
    "needs": "r",
    "keeps": "r",
    "batch": "8 within 1 min",
    "setup": "1 min by 2",
    "releases": "r",
    "escalate to": "2 within 1 s",
    "check": "fine: true",
    "carry": '"*.chk"',
    "set": "v = 1",
    "temporary": "bam",
    "on": "threads",
    "env": 'A = "b"',
    "header": '"A" = "b"',
}


def keywords_in_grammar(name):
    """Gives the words with which each alternative of the rule begins, and follows those that are only another rule."""
    words = {terminal: word for word, terminal in terminals().items() if word.isalpha()}
    for rule in _lark().rules:
        if rule.origin.name == name:
            symbols = [symbol.name for symbol in rule.expansion]
            if leading := [words[symbol] for symbol in takewhile(words.__contains__, symbols)]:
                yield " ".join(leading)
            elif symbols[0] not in ("operation", "stand_in"):
                yield from keywords_in_grammar(symbols[0])


def test_the_table_has_the_keywords_of_the_grammar():
    assert set(keywords_in_grammar("property")) - {"in"} == set(TASK_PROPERTIES)
    assert set(keywords_in_grammar("setting")) == set(SETTINGS)


def test_the_table_has_the_fields_of_a_task():
    assert {field.name for field in fields(Task)} - NOT_PROPERTIES == {row.field for row in TASK_PROPERTIES.values()}


def test_every_kind_of_value_is_checked_and_compiled():
    assert set(_SETTING_TYPES) == set(_SETTING_COERCIONS) == set(get_args(ValueKind))


def test_only_a_setting_can_be_kept_if_it_is_constant():
    assert all(name in SETTINGS for name, row in TASK_PROPERTIES.items() if row.soundness == "kept if constant")


@pytest.mark.parametrize("keyword", TASK_PROPERTIES)
def test_a_property_is_loaded_into_its_field_and_no_other(keyword):
    examples = EXAMPLES | {name: "" if row.kind == "flag" else "1" for name, row in SETTINGS.items()}
    task = program_of(f"task a {{ {keyword} {examples[keyword]} }}").tasks["a"]
    assert [name for name, row in TASK_PROPERTIES.items() if row.is_given_by(task)] == [keyword]

"""Tests that stored names and defaults never change, and that an unknown name is never ignored."""

import json
from dataclasses import MISSING, fields
from pathlib import Path
from typing import get_args

import pytest

from support import program_of
from wfexec.kernel import snapshot_schema, steps, wire
from wfexec.kernel.compile.programs import compile_program
from wfexec.kernel.kernel import Kernel
from wfexec.kernel.messages import Begin, Effect, Input
from wfexec.kernel.schema import UnknownField
from wfexec.kernel.snapshot import UnreadableSnapshot
from wfexec.store import schema as store_schema

PINNED = json.loads(Path(__file__).with_name("pinned_schemas.json").read_text())
NOT_STORED = {
    "kernel state": {
        "hooks",
        "recorder",
        "runs_ahead",
        "quiet_steps",
        "blank_scope",
        "managers",
        "is_closed",
        "queues_of_task",
        "table_reader",
    },
    "multi instance": {"names"},
    "activation": {"log", "enabled_at", "started_at", "is_set_aside"},
    "instance": {"logs", "names"},
    "pool": {"log", "is_quiet", "down", "broken_at_work", "staying"},
    "case": {"waited", "timings", "unserved_since", "unserved_at", "baulked", "served_until", "setbacks", "choices"},
}


def described(schemas):
    def field(name, default):
        return name if default is MISSING else f"{name}={default!r}"

    return {one.name: " ".join(sorted(field(name, default) for name, _, default in one.fields)) for one in schemas}


def test_the_messages_are_those_of_the_stores_version():
    assert described([*wire.SCHEMAS, wire.CHANGE, wire.FAULT]) == PINNED[f"messages {store_schema.VERSION}"]
    assert {one.kind for one in wire.SCHEMAS} == {*get_args(Input), *get_args(Effect)}


def test_the_snapshot_is_that_of_its_version():
    found = described(snapshot_schema.SCHEMAS) | {"steps": ", ".join(sorted(steps.BY_NAME))}
    assert found == PINNED[f"snapshot {snapshot_schema.VERSION}"]


@pytest.mark.parametrize("schema", [*wire.SCHEMAS, wire.CHANGE, *snapshot_schema.SCHEMAS], ids=lambda one: one.name)
def test_every_field_has_a_stored_name(schema):
    of_features = {name for base in schema.kind.__mro__ for name in getattr(base, "__annotations__", ())}
    declared = {one.name for one in fields(schema.kind)} | of_features
    assert declared - set(schema.attributes.values()) == NOT_STORED.get(schema.name, set())


@pytest.mark.parametrize(
    "stored",
    [
        {"type": "finished", "key": 1, "outputs": {}, "novel": 1},
        {"type": "faulted", "key": 1, "fault": {"kind": "exit", "message": "", "novel": 1}},
        {"type": "novel"},
    ],
)
def test_a_message_with_an_unknown_name_is_an_error(stored):
    with pytest.raises(UnknownField, match="`novel`"):
        wire.from_json(stored)


def test_a_snapshot_with_an_unknown_field_is_not_read():
    compiled = compile_program(program_of("workflow W { task a { wait 1 s }; start enables a; a enables end }"))
    kernel = Kernel.new(compiled)
    kernel.step(0, Begin("W", {}))
    saved = json.loads(json.dumps(kernel.snapshot()))
    assert Kernel.restore(compiled, saved).wake_time == 1
    next(row for row in saved["rows"] if row[0] == "activation")[1]["novel"] = 1
    with pytest.raises(UnreadableSnapshot, match="`activation` has no field `novel`"):
        Kernel.restore(compiled, saved)

"""The ways into a run: anew, by its key, or by resuming. Each gives an opening, or a run that needs none."""

import os
import time
from collections.abc import Iterator
from dataclasses import replace

from wfexec.dependencies.targets import Target
from wfexec.integrity.conflicts import require_undamaged
from wfexec.integrity.ledger import FileLedger
from wfexec.kernel.messages import StandIn
from wfexec.refusal import Refusal
from wfexec.runtime.cancelling import cancel
from wfexec.runtime.opening import RECOVERIES, NothingToResume, Opening, StillGoing, new_run, stored_run
from wfexec.runtime.request import Options, Request
from wfexec.store.catalogue import Catalogue, KeyTaken
from wfexec.store.record import ENDED, Record
from wfexec.store.replay import stored_program
from wfsl.model.declarations import Declaration, Layout
from wfsl.model.program import Program, constant
from wfsl.problems import InvalidWorkflow, listing
from wfsl.reading.files import read_program, read_text
from wfsl.values import Value, Values, last_part, path_in, paths_in, plain, show, with_paths_replaced

_POLL = 0.1  # seconds


def start(request: Request, catalogue: Catalogue, follows: bool) -> Opening | Record:
    """With a key that is known, a live run is waited for if it `follows`, and a dead one is resumed."""
    if (key := request.options.key) is None:
        return new_run(request, catalogue)
    while (record := catalogue.with_key(key)) is None:
        try:
            return new_run(request, catalogue)
        except KeyTaken:
            continue
    _require_same(request, record, key)
    while (state := record.state()) not in ENDED and (follows or state != "running"):
        if state == "running":
            time.sleep(_POLL)
            continue
        try:
            return stored_run(record, request.options.policy, retries=False)
        except (StillGoing, NothingToResume):  # another who asked was quicker
            continue
    if state == "done":
        require_undamaged(record, list(record.events(kinds=["end"]))[-1].data.get("outputs", {}))
    return record


def resume(record: Record, policy: str | os.PathLike[str] | None, recovery: str) -> Opening:
    if recovery not in RECOVERIES:
        raise Refusal(f"a recovery is {listing(RECOVERIES, 'or')}, not `{recovery}`")
    if recovery in ("restart", "redo"):
        return _restart(record, policy, reuses=recovery == "redo")
    return stored_run(record, policy, recovery=recovery)


def _restart(record: Record, policy: str | os.PathLike[str] | None, reuses: bool) -> Opening:
    """Begins a new journal under the same id. The old one stays under a longer id, and may give its results."""
    if record.has_engine():
        raise StillGoing(f"run {record.id} is still going, so there is nothing to resume; cancel it first")
    setup, paths = record.setup(), [event.data["path"] for event in record.events(kinds=["policy"])]
    place = next(reversed(paths), None) if policy is None else os.fspath(policy)
    unreal = record.stand_in()
    options = Options(record.workflow, setup.jobs, setup.site, setup.seed, place)
    request = Request.of_program(stored_program(record), replace(options, stand_ins=unreal.tasks, speed=unreal.speed))
    cancel(record)
    earlier = [f"{record.id}.{record.number}", *(setup.reuses or ())] if reuses else None
    request = replace(request, setup=replace(request.setup, inputs=setup.inputs, reuses=earlier), asked_at=time.time())
    return new_run(request, Catalogue(record.file, record.database.place), replaces=record)


def _require_same(request: Request, record: Record, key: str) -> None:
    ran, owner = stored_program(record), f"the key `{key}` belongs to run {record.id}"
    if record.workflow != request.workflow.name or _meaning(ran) != _meaning(request.program):
        raise Refusal(f"{owner}, which ran another workflow, or another text of this one; use a new key")
    had, has = record.stand_in(), request.stand_in or StandIn([])
    if (had.paths, had.speed) != (has.paths, has.speed):
        raise Refusal(f"{owner}, which has other stand-ins or another speed; use a new key")
    defaults: Values = {given.name: constant(given.value) for given in request.workflow.inputs}
    before, now = defaults | record.setup().inputs, defaults | request.setup.inputs
    ledger = FileLedger.of(record)
    began_with = ledger.inputs or {}
    named = set(paths_in(before))
    for name in now:
        old_paths, new_paths = list(paths_in(before[name])), list(paths_in(now[name]))
        # A file may be elsewhere now, if it has the same name and content.
        moved = {old: new for old, new in zip(old_paths, new_paths, strict=False) if old in began_with}
        as_now = with_paths_replaced(before[name], lambda path: moved.get(path, path))  # noqa: B023
        if plain(as_now) != plain(now[name]) or any(last_part(old) != last_part(new) for old, new in moved.items()):
            raise Refusal(
                f"{owner}, which has other inputs: its `{name}` is {show(before[name])}, not {show(now[name])}"
                "; use a new key"
            )
        for old, new in moved.items():
            _require_same_file(ledger, began_with[old], old, new, owner)
    for path, digest in began_with.items():
        if path not in named:  # a default names it
            _require_same_file(ledger, digest, path, path, owner)
    # A text is known to name a file only once a step has read it by that name.
    for text in _texts_in(plain(now)):
        if version := ledger.used.get(path := path_in(str(record.file.parent), text)):
            _require_same_file(ledger, version.digest, path, path, owner)


def _texts_in(value: Value) -> Iterator[str]:
    if type(value) is str and not os.path.isabs(value):  # noqa: PTH117
        yield value
    elif type(value) in (list, dict):
        for item in value.values() if type(value) is dict else value:
            yield from _texts_in(item)


def _require_same_file(ledger: FileLedger, digest: str, old: str, new: str, owner: str) -> None:
    is_its_own = old == new and old in ledger.written
    if not is_its_own and ledger.hasher.of_path(new) != digest:
        raise Refusal(f"{owner}, and {Target(new)} has changed since that began; use a new key")


def has_been_edited(record: Record) -> bool:
    """Whether its file, or one that it imports, now means something other than the stored text."""
    try:
        is_same_text = all(read_text(path) == text for path, text in record.setup().sources.items())
        return not is_same_text and _meaning(read_program(record.file)) != _meaning(stored_program(record))
    except InvalidWorkflow:  # a file that is gone has no edit to offer
        return False


def _meaning(program: Program) -> list[Declaration]:
    """Comments, spacing and positions are no part of it."""
    return [declaration for declaration in program.declarations if not isinstance(declaration, Layout)]

"""Computes the fingerprints by which requests are compared.

They cover the operation, the inputs with their files' places and content, and the earlier calls of a stateful task's
object.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

from wfexec.dependencies.places import FilePlaces
from wfexec.kernel.launch import Launch
from wfsl import tagged_json
from wfsl.values import Value, Values, paths_in, with_paths_replaced


@dataclass(frozen=True)
class Fingerprint:
    """The digests of one request. A result can be reused only for a request with the same `key`."""

    operation: str
    inputs: dict[str, str]
    history: str = ""  # a digest of the earlier calls of a stateful task's object
    files: tuple[tuple[str, str, str], ...] = ()  # the input, the name and the digest of each file
    call: Value = ""  # the operation without its declared outputs
    addressee: tuple[str, ...] = ()  # for a question, the labels and resources that say who is to answer it
    places: tuple[str, ...] = ()  # the place of each of the `files`
    output_places: tuple[str, ...] = ()

    @cached_property
    def key(self) -> str:
        request = [self.operation, sorted(self.inputs.items()), self.history, self.files, *self.addressee]
        return digest([*request, *self.places, *self.output_places])

    @property
    def key_without_places(self) -> str:
        """Returns a digest like `key` that is the same for equal files in other folders."""
        return replace(self, places=(), output_places=()).key

    @property
    def request(self) -> str:
        """Returns a digest like `key` that leaves out the declared outputs."""
        return digest([self.call, sorted(self.inputs.items()), self.history, self.files, *self.places])

    def difference_from(self, old: "Fingerprint") -> str | None:
        """Returns in words how this request differs from an older one, or None if it does not."""
        for name in {**old.inputs, **self.inputs}:
            if old.inputs.get(name) != self.inputs.get(name):
                return f"its input `{name}` has changed"
        for input_name, file_name, _ in (file for file in self.files if file not in old.files):
            return (
                f"the file in its input `{input_name}` has changed"
                if input_name
                else f"the file {file_name} has changed"
            )
        for (input_name, file_name, _), old_place, place in zip(self.files, old.places, self.places, strict=False):
            if old.files == self.files and old_place != place:
                file = f"the file in its input `{input_name}`" if input_name else f"the file {file_name}"
                return f"{file} lies in another folder"
        if old.output_places != self.output_places and old.operation == self.operation:
            return "its outputs go to other folders"
        if old.operation != self.operation:  # after the files, since a URL or a command may hold the path of one
            return "its operation has changed"
        if old.addressee != self.addressee:
            return "its label or its resources have changed, so it may be for someone else"
        if old.files != self.files:
            return "its files have changed"
        return "its object's earlier calls have changed" if old.history != self.history else None


class Fingerprinter:
    """Computes the fingerprints for one run, whose launches it must be given in order."""

    def __init__(self, places: FilePlaces) -> None:
        self._places = places
        self._histories: dict[int, dict[int, str]] = {}  # by actor, and then by its number of calls

    def of_launch(self, launch: Launch, digests: Mapping[str, str]) -> Fingerprint:
        """Returns a launch's fingerprint.

        `digests` has the files that are compared by place and content, and not by their whole path.
        """
        outputs = {name: declared.to_json() for name, declared in launch.outputs.items()}
        paths = {name: os.path.basename(path) for name, path in launch.paths.items()}
        arguments = [text.replace(launch.folder, "") for text in _without_folders(launch.arguments, digests)]
        call = [launch.kind, launch.text, arguments, launch.env, launch.headers]
        values = launch.earlier_outputs | launch.inputs
        if launch.kind != "python":
            values = {name: _with_plain_numbers(value, launch.kind) for name, value in values.items()}
        found = _paths_among({**dict(sorted(values.items())), "": launch.arguments}, digests) if digests else []
        histories = self._histories.get(launch.actor, {})
        history = "stateful" if launch.actor else ""
        if launch.calls:
            history = histories.get(launch.calls) or os.urandom(8).hex()
        inputs = {name: digest(_without_folders(value, digests)) for name, value in values.items()}
        fingerprint = Fingerprint(
            digest([*call, paths, outputs]),
            inputs,
            history,
            _files_of(found, digests),
            call,
            places=tuple(self._places.place_of(path) for _, path in found),
            output_places=tuple(map(self._places.place_of, launch.paths.values())),
        )
        if launch.actor:
            self._histories[launch.actor] = {launch.calls: history, launch.calls + 1: fingerprint.key}
        return fingerprint


def fingerprint_of(
    operation: Value, inputs: Values, digests: Mapping[str, str], places: Mapping[str, str]
) -> Fingerprint:
    """Returns the fingerprint of a question, or of a whole run's inputs. Both mappings are by path."""
    values = _without_folders(inputs, digests)
    found = _paths_among(dict(sorted(inputs.items())), digests)
    return Fingerprint(
        digest(operation),
        {name: digest(value) for name, value in values.items()},
        files=_files_of(found, digests),
        places=tuple(places[path] for _, path in found),
    )


def _paths_among(values: Values, digests: Mapping[str, str]) -> list[tuple[str, str]]:
    """Returns the input and the path of each file that has a digest."""
    return [(name, path) for name, value in values.items() for path in paths_in(value) if path in digests]


def _files_of(found: list[tuple[str, str]], digests: Mapping[str, str]) -> tuple[tuple[str, str, str], ...]:
    return tuple((name, os.path.basename(path), digests[path]) for name, path in found)


def _with_plain_numbers(value: Value, kind: str) -> Value:
    """Turns 100.0 into 100, since both make the same request. A script can tell them apart only inside a record."""
    if type(value) is dict and kind in ("sql", "http"):
        return {name: _with_plain_numbers(item, kind) for name, item in value.items()}
    if type(value) is list:
        return [_with_plain_numbers(item, kind) for item in value]
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 1e15 else value


def _without_folders(value: Value, digests: Mapping[str, str]) -> Value:
    """Replaces the path of each file that has a digest with its name."""
    return with_paths_replaced(value, lambda path: f"\0{os.path.basename(path)}" if path in digests else path)


def digest(value: Value) -> str:
    return sha256(tagged_json.dumps(value).encode()).hexdigest()[:24]

"""What makes two requests the same: the operation, the inputs with files by content, and an object's earlier calls."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256

from wfexec.kernel.messages import Launch
from wfsl import tagged_json
from wfsl.values import Value, Values, paths_in, with_paths_replaced


@dataclass(frozen=True, slots=True)
class Fingerprint:
    operation: str
    inputs: dict[str, str]
    history: str = ""
    files: tuple[tuple[str, str, str], ...] = ()  # each by its input, its name and its digest
    call: str = ""  # the operation without its declared outputs

    @property
    def key(self) -> str:
        return digest([self.operation, sorted(self.inputs.items()), self.history, self.files])

    @property
    def request(self) -> str:
        return digest([self.call, sorted(self.inputs.items()), self.history, self.files])

    def difference_from(self, old: "Fingerprint") -> str | None:
        for name in {**old.inputs, **self.inputs}:
            if old.inputs.get(name) != self.inputs.get(name):
                return f"its input `{name}` has changed"
        for holder, file_name, _ in (file for file in self.files if file not in old.files):
            return f"the file in its input `{holder}` has changed" if holder else f"the file {file_name} has changed"
        if old.operation != self.operation:  # after the files, since a URL or a command may hold the path of one
            return "its operation has changed"
        if old.files != self.files:
            return "its files have changed"
        return "its object's earlier calls have changed" if old.history != self.history else None


class Fingerprinter:
    """For one run, whose launches it sees in order."""

    def __init__(self) -> None:
        self._histories: dict[int, dict[int, str]] = {}  # by actor, after so many calls

    def of_launch(self, launch: Launch, digests: Mapping[str, str]) -> Fingerprint:
        """`digests` has the files that are known by name and content, wherever they lie."""

        def placeless(value: Value) -> Value:
            return with_paths_replaced(value, lambda path: _name_of(path) if path in digests else path)

        def in_own_folder(texts: list[str]) -> list[str]:
            return [text.replace(launch.folder, "") for text in texts]

        outputs = {name: declared.to_json() for name, declared in launch.outputs.items()}
        paths = {name: os.path.basename(path) for name, path in launch.paths.items()}
        arguments = in_own_folder(placeless(launch.arguments))
        call = [launch.kind, launch.text, arguments, launch.env, launch.headers]
        values = launch.earlier_outputs | launch.inputs
        if launch.kind != "python":
            values = {name: _with_plain_numbers(one, launch.kind) for name, one in values.items()}
        files = _files_in({**dict(sorted(values.items())), "": launch.arguments}, digests) if digests else ()
        known = self._histories.get(launch.actor, {})
        history = "stateful" if launch.actor else ""
        if launch.calls:
            history = known.get(launch.calls) or os.urandom(8).hex()
        inputs = {name: digest(placeless(one)) for name, one in values.items()}
        found = Fingerprint(digest([*call, paths, outputs]), inputs, history, files, digest(call))
        if launch.actor:
            self._histories[launch.actor] = {launch.calls: history, launch.calls + 1: found.key}
        return found


def fingerprint_of(operation: Value, inputs: Values, digests: Mapping[str, str]) -> Fingerprint:
    """For a question, or for a whole run."""
    placeless = with_paths_replaced(inputs, lambda path: _name_of(path) if path in digests else path)
    files = _files_in(dict(sorted(inputs.items())), digests)
    return Fingerprint(digest(operation), {name: digest(value) for name, value in placeless.items()}, "", files)


def _files_in(values: Values, digests: Mapping[str, str]) -> tuple[tuple[str, str, str], ...]:
    found = ((name, path) for name, value in values.items() for path in paths_in(value) if path in digests)
    return tuple((name, os.path.basename(path), digests[path]) for name, path in found)


def _with_plain_numbers(value: Value, kind: str) -> Value:
    """A request is the same with 100 as with 100.0. A script sees that difference only inside a record."""
    if type(value) is dict and kind in ("sql", "http"):
        return {name: _with_plain_numbers(item, kind) for name, item in value.items()}
    if type(value) is list:
        return [_with_plain_numbers(item, kind) for item in value]
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 1e15 else value


def _name_of(path: str) -> str:
    return f"\0{os.path.basename(path)}"


def digest(value: Value) -> str:
    return sha256(tagged_json.dumps(value).encode()).hexdigest()[:24]

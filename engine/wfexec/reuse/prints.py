"""What makes two requests the same: the operation, the inputs with files by content, and an object's earlier calls."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256

from wfexec.kernel.messages import Launch
from wfexec.operations.stamps import declared_files, likely_files, store_of
from wfsl import tagged_json
from wfsl.values import Value, Values


@dataclass(frozen=True, slots=True)
class Print:
    operation: str
    inputs: dict[str, str]
    history: str = ""
    files: frozenset[str] = frozenset()  # the inputs that hold files

    @property
    def key(self) -> str:
        return digest([self.operation, self.inputs, self.history])

    def difference_from(self, old: "Print") -> str | None:
        names = [name for name in {**old.inputs, **self.inputs} if old.inputs.get(name) != self.inputs.get(name)]
        if names:
            return f"{'the file in ' * (names[0] in self.files)}its input `{names[0]}` has changed"
        if old.operation != self.operation:
            return "its operation has changed"
        return "its object's earlier calls have changed" if old.history != self.history else None


class Printer:
    """For one run, whose launches it sees in order."""

    def __init__(self) -> None:
        self._histories: dict[int, dict[int, str]] = {}  # by actor, after so many calls

    def of_launch(self, launch: Launch, stamps: Mapping[str, str]) -> Print:
        files = {path: stamps.get(path, path) for path in files_by_content(launch)}

        def placeless(value: Value) -> Value:
            if type(value) in (list, dict):
                return [
                    [name, placeless(item)]
                    for name, item in (sorted(value.items()) if type(value) is dict else enumerate(value))
                ]
            if type(value) is not str:
                return value
            return [os.path.basename(value), files[value]] if value in files else value.replace(launch.folder, "")  # noqa: PTH119

        outputs = {name: held.to_json() for name, held in launch.outputs.items()}
        parts = [launch.kind, launch.text, launch.arguments, launch.env, launch.headers, launch.paths, outputs]
        inputs = {name: digest(placeless(value)) for name, value in (launch.earlier_outputs | launch.inputs).items()}
        known = self._histories.get(launch.actor, {})
        history = known.get(launch.calls, os.urandom(8).hex()) if launch.calls else "stateful" * bool(launch.actor)
        found = Print(digest(placeless(parts)), inputs, history, frozenset(launch.file_inputs))
        if launch.actor:
            self._histories[launch.actor] = {launch.calls: history, launch.calls + 1: found.key}
        return found


def print_of_question(data: Values) -> Print:
    return Print(
        digest(["human", data["text"], data["outputs"]]),
        {name: digest(value) for name, value in data["inputs"].items()},
    )


def files_by_content(launch: Launch) -> list[str]:
    """Those that may lie elsewhere in another run. Any other file is known by its path, and checked apart."""
    return [*declared_files(launch), *(path for path in likely_files(launch) if path.startswith(store_of(launch)))]


def digest(value: Value) -> str:
    return sha256(tagged_json.dumps(value).encode()).hexdigest()[:24]

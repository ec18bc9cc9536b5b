"""Defines the effect that asks for an attempt, which holds all that a worker needs to carry it out."""

from __future__ import annotations

from dataclasses import dataclass, field

from wfsl.types import Type
from wfsl.values import Values

TextWithSecrets = list[str]  # literal text and the names of secrets, alternating


@dataclass
class Launch:
    """Asks for an attempt to be started. The answer is one `Finished` or `Faulted`."""

    key: int
    task: str
    site: str
    kind: str  # python, shell, command, sql or http
    text: str  # the function, the script, the statements or the method
    here: str  # the folder of the file that declares the operation
    folder: str  # the attempt's own folder
    inputs: Values
    outputs: dict[str, Type]
    arguments: list[str] = field(default_factory=list)  # a command line, or a URL as `TextWithSecrets`
    paths: dict[str, str] = field(default_factory=dict)  # where it may make each `file` or `folder` output
    env: dict[str, TextWithSecrets] = field(default_factory=dict)
    headers: dict[str, TextWithSecrets] = field(default_factory=dict)
    secrets: list[str] = field(default_factory=list)  # the name of every secret that the program uses
    earlier_outputs: Values = field(default_factory=dict)  # outputs of earlier states, which SQL may bind
    is_partial: bool = False  # other states' operations may give some outputs, and this one may add `next`
    timeout: float | None = None  # the kernel enforces it, counting from the `Started`
    is_stand_in: bool = False
    memory: float = 0
    cores: int = 0
    retries: int = 0  # the attempts before this one
    carry: list[str] = field(default_factory=list)
    earlier_folders: list[str] = field(default_factory=list)  # latest first
    identity: str = ""  # identifies the request, and is the same for all its attempts
    has_states: bool = False  # its structure has more states than `simple`, so it may report them
    prepares: bool = False
    file_inputs: list[str] = field(default_factory=list)
    untyped_inputs: list[str] = field(default_factory=list)  # these may hold paths too
    real_inputs: list[str] = field(default_factory=list)  # a database must not take these for integers
    made_earlier: dict[str, list[str]] = field(default_factory=dict)  # by path, a digest and a task; set by the runtime
    emitted: int = 0  # how many values earlier attempts emitted, which a generator skips
    digest: int = 0
    is_remote: bool = False  # set by a site that sends it to another machine, and itself ensures a single start
    title: str = ""  # the task's path with the name of each copy's item, if that differs from `task`
    interpreter: str = ""  # the user's Python, or its environment's folder; if empty, the engine's own
    temporary: list[str] = field(default_factory=list)  # the outputs that are removed once they have been read
    # For a stateful task:
    actor: int = 0
    calls: int = 0  # how many calls its object must have served already
    saves: bool = False  # the object is to be checkpointed after this call
    history: str = ""  # a file from which to rebuild the object, added by the runtime if it is needed
    # For a launch that commits or aborts a pending transaction, instead of running the operation:
    settles: int = 0  # the key of the attempt that left the transaction pending
    transaction_name: str = ""
    commits: bool = False
    will_retry: bool = False  # a commit that fails will be tried again

    @property
    def is_timed(self) -> bool:
        return self.timeout is not None

    @property
    def presumed_transaction(self) -> str | None:
        """The transaction to abort if this attempt is lost, since SQL may have prepared one a moment before."""
        return "" if self.prepares and self.kind == "sql" else None

"""Holds the state of transactions that await a commit or an abort."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.launch import Launch
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.kernel_state import ScheduledStep


@dataclass(eq=False, slots=True)
class PendingTransaction:
    """Work that has been done, and awaits a commit or an abort."""

    launch: Launch
    name: str
    activation: Activation | None
    made_in: str = ""  # this state and the outputs until then are restored if the operation must run again
    outputs_before: Values = field(default_factory=dict)
    is_accepted: bool = False  # its result has passed every check
    commits: bool | None = None  # True to commit, False to abort, and None until that is decided
    tries: int = 0
    then: ScheduledStep | None = None  # the step to take once it is settled


class TransactionFields:
    """An activation's fields for its pending transactions."""

    transactions: tuple[PendingTransaction, ...] = ()
    is_committing: bool = False


@dataclass(eq=False, kw_only=True)
class TransactionState:
    """The kernel's fields for pending transactions."""

    transactions: dict[int, PendingTransaction] = field(default_factory=dict)  # by the attempt that made each

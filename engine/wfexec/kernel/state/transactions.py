"""The state of work that awaits a commit or an abort."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.kernel.messages import Launch
    from wfexec.kernel.state.activations import Activation
    from wfexec.kernel.state.kernel_state import ScheduledStep


@dataclass(eq=False, slots=True)
class PendingTransaction:
    """Work that has been done, and awaits a commit or an abort."""

    launch: Launch
    name: str
    activation: Activation | None
    made_in: str = ""  # the state, and the outputs until then, in case the operation must be done again
    outputs_before: Values = field(default_factory=dict)
    is_accepted: bool = False  # its result has passed every check
    commits: bool | None = None  # the decision
    tries: int = 0
    then: ScheduledStep | None = None


class TransactionFields:
    transactions: tuple[PendingTransaction, ...] = ()
    is_committing: bool = False


@dataclass(eq=False, kw_only=True)
class TransactionState:
    transactions: dict[int, PendingTransaction] = field(default_factory=dict)  # by the attempt that made each

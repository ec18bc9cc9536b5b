"""Declares the calls from the core to the features.

The core makes one only for a task or case that uses the feature.
"""

from collections.abc import Callable
from dataclasses import dataclass

from wfexec.kernel.compiled import (
    CompiledCheck,
    CompiledOperation,
    CompiledRule,
    CompiledStandIn,
    CompiledTarget,
    CompiledTask,
)
from wfexec.kernel.faults import Fault
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.resources import WaitQueue
from wfexec.kernel.state.streams import Credit
from wfexec.kernel.state.tokens import Calls, TokenTree
from wfexec.kernel.steps import Step
from wfsl.values import Value, Values

OnActivation = Callable[[KernelState, Activation], object]
OnInstance = Callable[[KernelState, Instance], object]
Performer = Callable[[KernelState, Activation, Value], object]  # it takes the value of the operation's expression


@dataclass(frozen=True, slots=True, kw_only=True)
class Hooks:
    """The functions that the features give the core. `features/table.py` says where each is defined."""

    # Attempts and their slots
    launch: Callable[[KernelState, Activation, CompiledOperation, Scope, float | None], None]
    resume_attempt: OnActivation  # it has reported a state or a value, and may go on
    stop_attempt: OnActivation
    seek_slot: OnActivation
    serve_slot: Callable[[KernelState], Activation | None]
    release_slot: Callable[[Activation], None]
    place_inside: Callable[[Instance, Activation], None]
    # Stand-ins
    uses_stand_in: Callable[[KernelState, Instance, CompiledTask], bool]
    begin_stand_in: Callable[[KernelState, Activation, CompiledStandIn], None]
    # Operations that wait for others, by their kind
    waits: dict[str, Performer]
    stop_waiting: OnActivation
    send_signal: Callable[[KernelState, Case, str, Values], None]
    listen: OnInstance
    stop_listening: Callable[[Instance], None]
    # Repairs
    handle_fault: Callable[[KernelState, Activation, Fault], None]
    note_cure: OnActivation
    apply_remembered: OnActivation
    planners_checks: Callable[[KernelState, Activation], tuple[list[CompiledCheck], Scope]]
    inject_fault: Callable[[KernelState, Activation, str], None]
    start_monitors: Callable[[KernelState], None]
    poll_monitors: Callable[[KernelState], bool]
    stop_monitors: Callable[[KernelState, Case], None]
    # Transactions
    commit_first: Callable[[KernelState, Activation, Step], None]
    undo_cancelled: Callable[[KernelState, Activation], None]
    abort_last: Callable[[KernelState, Activation, Step | None], None]
    hand_over_transactions: Callable[[Activation], None]
    # Streams and stateful tasks
    hold_credits: Callable[[tuple[Credit, ...]], None]
    release_credits: Callable[[KernelState, tuple[Credit, ...]], None]
    wake_generators: OnInstance
    count_call: OnActivation
    release_actors: OnInstance
    # For each
    make_copies: Callable[[KernelState, Activation, Values, bool], None]
    follow_copy: Callable[[KernelState, Activation, str, Values], None]
    # Requests for several resources
    best_joint_request: Callable[[KernelState], WaitQueue | None]
    lift_lapsed_reservations: Callable[[KernelState], bool]
    # Queue rules: alternatives, finite queues, batches, pre-emption and blocking
    request_by_rules: OnActivation
    grant_request: OnActivation
    withdraw_request: OnActivation
    rank_request: OnActivation  # its priority has risen
    preempt: Callable[[KernelState], bool]
    end_interruption: OnActivation
    leave_batch: OnActivation
    block: OnActivation
    unblock_before: OnActivation
    unblock_all: Callable[[KernelState, Case], None]
    # Resources that a case keeps
    hand_to_case: OnActivation
    undo_keeping: OnActivation
    undo_keeping_inside: Callable[[KernelState, Instance], object]
    undo_keeping_of_copies: Callable[[KernelState, Activation], None]
    undo_keeping_of_failure: Callable[[KernelState, Activation, str], None]
    release_kept: Callable[[KernelState, Activation, str, int | None], None]
    give_back_kept: Callable[[KernelState, Case], None]
    # Joins that look ahead
    reconsider_joins: Callable[[Instance], list[tuple[CompiledRule, TokenTree]] | None]
    # Standstills
    fail_if_stuck: Callable[[KernelState, Instance], bool]
    break_standstill: Callable[[KernelState], bool]
    # Instances that have failed
    abort_unsettled: Callable[[KernelState, Instance], bool]
    lets_start: Callable[[KernelState, Activation], bool]
    queue_if_not_held: Callable[[KernelState, Activation], WaitQueue | None]
    only_waits: Callable[[KernelState, Instance], bool]
    drop_spent_failure: OnInstance
    reopen_inside: Callable[[KernelState, Activation], None]
    leave_unfinished: OnInstance
    wrap_for_its_planner: OnInstance
    withdraw_questions: Callable[[KernelState, Case], None]
    # Runs that stop at a task
    is_left_out: Callable[[Instance, CompiledTask], bool]
    is_partial: Callable[[Instance], bool]
    end_partial: OnInstance
    # Temporary files
    release_unread_files: OnInstance
    pass_temporary_files_on: Callable[[KernelState, Instance, Values], None]
    # Delays and `while`
    begin_delay: Callable[[KernelState, CompiledRule, Scope, Calls, float, Activation | None], None]
    withdraw_delays: OnActivation
    takes_back_withdrawal: Callable[[KernelState, Activation, CompiledRule], bool]
    in_guarding_state: Callable[[Instance, CompiledRule, TokenTree], Activation | None]
    rests_in_guarding_state: Callable[[Instance, CompiledRule], bool]
    drop_resting_guards: Callable[[KernelState, Instance, CompiledTask], None]
    # Rules that steer work under way
    enable_state: Callable[[KernelState, Instance, CompiledTask, CompiledTarget], None]
    cancel_task: Callable[[KernelState, Instance, CompiledTask, Calls, CompiledRule | None], None]
    fails_for_good_inside: Callable[[Instance], bool]
    stop_instance: OnInstance
    # Warnings
    leftovers: Callable[[Instance], list[str]]
    warn_of_untaken_signals: Callable[[KernelState, Case, str], None]

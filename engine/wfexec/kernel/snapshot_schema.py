"""Lists the names under which a snapshot stores the kernel's state. What only a simulation uses is not stored.

Changing a stored name or a default needs a new version. A snapshot of another version is ignored, and the state is then
rebuilt from the journal.
"""

from wfexec.kernel import wire
from wfexec.kernel.schema import Schema
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.attempts import AttemptInFlight
from wfexec.kernel.state.composition import Composition, PlanStepState
from wfexec.kernel.state.debugging import Debugger
from wfexec.kernel.state.for_each import MultiInstance
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState, ScheduledStep
from wfexec.kernel.state.placement import PlacementRequest, Slot
from wfexec.kernel.state.queue_rules import Batch, BatchQueue, Block, Interruption, ResourceRequest, UnitSetup
from wfexec.kernel.state.repairs import MonitorState, RepairProgress, RoutingSlip
from wfexec.kernel.state.resources import Pool, WaitQueue
from wfexec.kernel.state.streams import Actor, Credit
from wfexec.kernel.state.tokens import Delay, Failure, GateState, JoinedTokens, Token
from wfexec.kernel.state.transactions import PendingTransaction
from wfsl.composition.plans import Goal, Plan, PlannedStep, Port, StepOutput
from wfsl.types import Type

VERSION = 4

CHANGING = [
    Schema("scheduled step", ScheduledStep, "step subject time"),
    Schema(
        "kernel state",
        KernelState,
        """composers=composed_tasks monitor_states injections remembered_changes fault_counts open_requests
        measured=metric_readings transactions jobs site slots shares slot_queues down costs workspace
        keys=last_attempt_key attempts parked stand_ins plan=compiled seed epoch policy policies policy_updates flows
        edition now speed horizon is_catching_up expects_more serial case_count live_count cases last_failed questions
        pools queue_of_task dirty_pools reserving streams=random_streams fuel=expression_steps_left entries reviews
        agenda timers dead_timers events effects warnings_given debugger is_paused params batch_queues preempting
        options tables memory_taken serial_before_absence fault_in_absence""",
    ),
    Schema("debugger", Debugger, "breakpoints is_stepping pause_count paused_time withheld_proceeds reason stops"),
    Schema("case", Case, "number began root main kept mailbox waiters listeners blocks"),
    Schema(
        "instance",
        Instance,
        """kernel flow case parent values counts depth live live_by_task pools last=last_outputs latest runs gates
        early delays results fault first_failure failed stragglers=committing_copies is_broken=cannot_retry
        is_stopping is_closed is_under_review outermost recursive=recursive_count returns_to repair_depth subtask site
        origins plan_step composition signals paused actors last_by set_by temporary_files work_at_last_look
        awaits_retry""",
    ),
    Schema("scope", Scope, "instance local rule seen=token_outputs rounds origins credits"),
    Schema(
        "activation",
        Activation,
        """id task instance scope state outputs status is_covered=uses_stand_in has_started fault priority deadline
        rises=escalations rise=escalation_timer stage=next_stage queue ticket holds has_kept pending alarm child
        opened=opened_gates wanted=requested_state heading=entering_state performing=running_state delays
        told=notified_leaves withdrawn withdrawn_rules missed_ending counted_states repeated_states
        began_after_failure suspended
        signal taken=taken_signal question round sources slot attempt launch strandings
        transactions is_committing repair measured=metric_readings before=before_failure is_unformed=failed_in_setup
        resumes=resume_step emitted digest buffer outstanding to_emit is_unblocked is_stream call
        whole=for_each_parent index copies composition alerts plan_step request option batch
        interruption time_after_setup""",
    ),
    Schema("pool", Pool, "name capacity free queues known_queues kept holders queue_limit waiting blocked setups"),
    Schema("wait queue", WaitQueue, "demands heap pool place request"),
    Schema("resource request", ResourceRequest, "queues pools has_place batch_queue timer"),
    Schema("batch queue", BatchQueue, "size queues count overdue"),
    Schema("batch", Batch, "members durations is_queued_again"),
    Schema("block", Block, "activation holds serial"),
    Schema("unit setup", UnitSetup, "kind user"),
    Schema("interruption", Interruption, "since work timeout is_queued broken_units"),
    Schema("failure", Failure, "activation claims"),
    Schema("token", Token, "source activation values rounds failure state number credit"),
    Schema("joined tokens", JoinedTokens, "join parts round"),
    Schema("gate", GateState, "inboxes owed"),
    Schema("delay", Delay, "id rule scope calls timer guarded_in"),
    Schema("attempt", AttemptInFlight, "launch activation slot is_yielding holds verdict=stop_fault cost then_settles"),
    Schema("slot", Slot, "site pool request shares cost why cores memory"),
    Schema(
        "pending transaction",
        PendingTransaction,
        "launch name activation made_in outputs_before is_accepted commits tries then",
    ),
    Schema(
        "repair",
        RepairProgress,
        """given changes allowances site uses retries folders kinds remembered_changes fault has_result not_before
        broken slip""",
    ),
    Schema("slip", RoutingSlip, "policy remedy before position has_run has_asked remembers source"),
    Schema("monitor state", MonitorState, "due readings activation policy position"),
    Schema("credit", Credit, "emitter holds"),
    Schema("actor", Actor, "id calls last_by site"),
    Schema("multi instance", MultiInstance, "items needed stops_early has_enough live failed passed"),
    Schema(
        "plan step state",
        PlanStepState,
        "step branch without site outputs activation is_reused gives_way=asked_to_replan",
    ),
    Schema(
        "composition",
        Composition,
        """goal inputs recipes=plans branch fired=triggered_branches hopeless=branches_without_plan without
        lost=retryable_places results running culprit reason awaits_plans""",
    ),
]
_UNCHANGING = [
    Schema("placement request", PlacementRequest, "place origins prefers without is_under_way"),
    Schema("type", Type, "base item lineage choices"),
    Schema("goal", Goal, "have want place"),
    Schema("planned step", PlannedStep, "key task inputs gives site size cost site_cost moving_cost why is_kept"),
    Schema("port", Port, "name types facts"),
    Schema("recipe", Plan, "steps outputs cost least without doubts"),
    Schema("source", StepOutput, "step output"),
    wire.FAULT,
    *(schema for schema in wire.SCHEMAS if schema.name in ("amend", "inject", "launch", "options", "standin", "table")),
]
SCHEMAS = CHANGING + _UNCHANGING

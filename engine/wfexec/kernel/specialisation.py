"""Gives each task, rule and workflow of a simulation steps of its own, which are specialised once they are busy.

The facts here say which parts of the state can never come into use, so that the specialiser can drop the code that
tests them. A wrong fact would give a wrong result, so tests compare specialised simulations with general ones.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, partial
from types import MappingProxyType
from typing import Any

from wfexec.kernel import editions, steps
from wfexec.kernel.compile.traits import all_workflows, emits
from wfexec.kernel.compiled import CompiledProgram, CompiledRule, CompiledTask, CompiledWorkflow
from wfexec.kernel.core.admission import PAST_RESOURCES
from wfexec.kernel.features.table import HOOKS
from wfexec.kernel.messages import StandIn
from wfexec.kernel.recording.statistics import SimulationLog, TaskLog
from wfexec.kernel.specialiser.evaluator import FactFinder, Known, specialise
from wfexec.kernel.specialiser.values import Constant, Facts, OnEntry, Unsupported, Value
from wfexec.kernel.state.activations import NO_DEADLINE, Activation, ActivationStatus
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.steps import OwnStep, Step, StepTable
from wfsl.model.stand_ins import EVERYTHING

CALLS_BEFORE_SPECIALISING = 300  # this many general calls lose about as much time as specialising takes
Arguments = list[Known | tuple[Known, ...]]
_NO_ITEMS: Mapping[Any, Any] = MappingProxyType({})  # so that a wrong fact raises an error if it leads to a write


def when_busy(
    function: Callable[..., Any],
    arguments: Callable[[], Arguments],
    name: str = "",
    facts_of: FactFinder = lambda kind, parts: None,
    after_calls: int = CALLS_BEFORE_SPECIALISING,
) -> Step:
    """Returns a step that runs the function, and switches to a specialised copy of it after `after_calls` calls."""
    step = OwnStep(name)
    calls = 0

    def counting(*given: Any) -> Any:
        nonlocal calls
        calls += 1
        if calls <= after_calls:
            return function(*given)
        step.run = function
        with suppress(Unsupported):
            step.run = specialise(function, arguments(), facts_of)
        return step.run(*given)

    step.run = counting
    return step


class Specialisation:
    """The facts about a simulated program. They hold for every replication whose log has the same settings."""

    def __init__(
        self,
        compiled: CompiledProgram,
        log: SimulationLog,
        runs_ahead: bool,
        has_managers: bool,
        after_calls: int = CALLS_BEFORE_SPECIALISING,
    ) -> None:
        self._compiled = compiled
        self._log = log
        self._after_calls = after_calls
        self._flow_of = {task: flow for flow in compiled.flows.values() for task in flow.tasks.values()}
        tasks = [task for flow in all_workflows(compiled) for task in flow.tasks.values()]
        self._inner_flows = {operation.workflow for task in tasks for operation in task.operations.values()}
        self._has_limits = any("limit" in task.settings for task in tasks)
        self.kernel = self._facts_of_kernel(log, runs_ahead, has_managers)
        self._case = self._facts_of_case(tasks)
        self.instance = cache(self._facts_of_instance)
        self._activation = cache(self._facts_of_activation)

    def install(self) -> None:
        """Replaces the general step tables in the compiled program by tables that specialise themselves."""
        self._compiled.steps = StepTable(serve=self._specialisable(steps.SERVE, lambda: None))
        for flow in self._compiled.flows.values():
            self._install_in(flow)

    def when_busy(self, function: Callable[..., Any], arguments: Callable[[], Arguments], name: str = "") -> Step:
        return when_busy(function, arguments, name, self._facts_of_new, self._after_calls)

    def _specialisable(self, general: Step, subject: Callable[[], Known | tuple[Known, ...]]) -> Step:
        return self.when_busy(general.run, lambda: [self.kernel, subject()], general.name)

    def _install_in(self, flow: CompiledWorkflow) -> None:
        flow.steps = StepTable(
            begin_case=self._specialisable(steps.BEGIN_CASE, lambda: (Constant(flow), None)),
            review=self._specialisable(steps.REVIEW, partial(self.instance, flow)),
        )
        for rule in flow.rules:
            rule.steps = self._steps_of_rule(flow, rule)
        for task in flow.tasks.values():
            task.steps = self._steps_of(task)

    def _steps_of_rule(self, flow: CompiledWorkflow, rule: CompiledRule) -> StepTable:
        def subject(is_last: bool) -> tuple[Known, ...]:
            return Constant(rule), self.instance(flow), None, Constant(is_last)

        return StepTable(
            apply=self._specialisable(steps.APPLY, partial(subject, False)),
            apply_last=self._specialisable(steps.APPLY, partial(subject, True)),
        )

    def _steps_of(self, task: CompiledTask) -> StepTable:
        activation = partial(self._activation, task)
        return StepTable(
            enable=self._specialisable(
                steps.ENABLE, lambda: (Constant(task), self._facts_of_scope(self._flow_of[task]), None)
            ),
            granted=self._specialisable(steps.GRANTED, partial(self._when_granted, task)),
            start=self._specialisable(steps.START, activation),
            work=self._specialisable(steps.WORK, activation),
            stood_in=self._specialisable(steps.STOOD_IN, partial(self._when_at_work, task)),
            conclude=self._specialisable(steps.CONCLUDE, lambda: (self._when_concluding(task), None)),
            entered=self._specialisable(steps.ENTERED, lambda: (activation(), None, None)),
            succeeded=self._specialisable(steps.SUCCEEDED, lambda: (activation(), None)),
            descend=self._specialisable(steps.DESCEND, activation) if task.working_state else steps.DESCEND,
            fault=self._specialisable(steps.FAULT, lambda: (self._when_repairing(task), None)),
            choose_remedy=self._specialisable(steps.CHOOSE_REMEDY, partial(self._when_repairing, task)),
            follow=self._specialisable(steps.FOLLOW_SLIP, partial(self._when_repairing, task)),
        )

    # ---- Facts

    def _facts_of_new(self, kind: type, parts: dict[str, Value]) -> Facts | None:
        task = parts.get("task")
        flow = parts.get("flow")
        if kind is Activation and isinstance(task, Constant) and task.value in self._flow_of:
            return self._activation(task.value)
        if kind is Instance and isinstance(flow, Constant) and flow.value.name in self._compiled.flows:
            return self.instance(flow.value)
        return self._case if kind is Case else None

    def _facts_of_kernel(self, log: SimulationLog, runs_ahead: bool, has_managers: bool) -> Facts:
        policy = self._compiled.policy
        recorder = _facts(
            SimulationLog, timed=log.timed, counted=log.counted, notes_routes=log.notes_routes, is_simulated=True
        )
        _add_unless(log.trace is not None, recorder, trace=None)
        kernel = _facts(
            KernelState,
            compiled=self._compiled,
            policy=policy,
            flows=self._compiled.flows,
            hooks=HOOKS,
            edition=editions.LATEST,
        )
        kernel.attributes["recorder"] = recorder
        kernel.attributes["stand_ins"] = _facts(StandIn, tasks=[EVERYTHING], has_loads=False)
        _add(kernel, speed=1.0, injections=(), options=None, runs_ahead=runs_ahead)
        _add_unless(has_managers, kernel, managers=None)
        _add_unless(bool(policy.monitors), kernel, monitor_states=_NO_ITEMS)
        planners = [planner for some in policy.program.planners.values() for planner in some]
        remedy_steps = {step.kind for planner in planners for remedy in planner.remedies for step in remedy.steps}
        _add_unless("remember" in remedy_steps, kernel, remembered_changes=_NO_ITEMS)
        _add_unless("ask" in remedy_steps, kernel, questions=_NO_ITEMS)
        return kernel

    def _facts_of_case(self, tasks: list[CompiledTask]) -> Facts:
        kinds = {operation.kind for task in tasks for operation in task.operations.values()}
        listens = any(flow.signal_leaves for flow in self._compiled.flows.values())
        case = Facts(Case)
        _add_unless(
            listens or "send" in kinds or "wait signal" in kinds,
            case,
            mailbox=_NO_ITEMS,
            waiters=_NO_ITEMS,
            listeners=_NO_ITEMS,
        )
        _add_unless(bool(self._log.timed), case, timings=_NO_ITEMS)
        may_leave = any(task.has_queue_rules or "patience" in task.settings or task.baulking for task in tasks)
        may_baulk = any(rule.baulking for flow in all_workflows(self._compiled) for rule in flow.rules)
        _add_unless(may_leave or may_baulk or self._compiled.has_cancelling, case, unserved_since=None)
        _add_unless(any(task.keeps for task in tasks), case, kept=())
        _add_unless(any(task.blocks for task in tasks), case, blocks=())
        return case

    def _facts_of_instance(self, flow: CompiledWorkflow) -> Facts:
        tasks = flow.tasks.values()
        branches = [branch for rule in flow.rules for branch in rule.branches]
        may_stop = flow.may_recur or any(one.kind in ("stop", "fail") for branch in branches for one in branch.targets)
        instance = _facts(Instance, flow=flow, composition=None, returns_to=None, actors=_NO_ITEMS)
        instance.attributes |= {"kernel": self.kernel, "case": self._case}
        _add_unless(flow.name in self._inner_flows, instance, parent=None)
        _add_unless(flow.name in self._inner_flows, instance, awaits_retry=False)
        _add_unless(flow.may_recur, instance, outermost=None)
        _add_unless(may_stop, instance, is_stopping=False)
        _add_unless(bool(flow.signal_leaves), instance, signals=None)
        _add_unless(any(rule.joins for rule in flow.rules), instance, gates=_NO_ITEMS)
        _add_unless(any(task.is_ordered for task in tasks), instance, early=_NO_ITEMS)
        _add_unless(any(branch.after or branch.at_time for branch in branches), instance, delays=_NO_ITEMS)
        _add_unless(any(map(emits, tasks)), instance, paused=_NO_ITEMS)
        _add(instance, last_by=_NO_ITEMS, set_by=_NO_ITEMS, temporary_files=None)
        _add_unless(bool(flow.resources) or self._has_limits, instance, pools=_NO_ITEMS)
        _add_unless(any(task.is_looked_up for task in tasks), instance, live_by_task=_NO_ITEMS)
        _add_unless(
            any(emits(task) or self._log.keeps_history_of(task) for task in tasks),
            instance,
            runs=_NO_ITEMS,
            latest=_NO_ITEMS,
        )
        return instance

    def _facts_of_scope(self, flow: CompiledWorkflow) -> Facts:
        scope = Facts(Scope, {"instance": self.instance(flow)})
        _add_unless(flow.has_streams, scope, credits=())
        _add_unless(flow.has_rounds, scope, rounds=None)
        return scope

    def _when_granted(self, task: CompiledTask) -> OnEntry:
        known = _facts(Activation, status=ActivationStatus.QUEUED, queue=None)
        _add_unless("limit" in task.settings, known, next_stage=PAST_RESOURCES)
        return OnEntry(self._activation(task), known.attributes | {"log": Facts(TaskLog)})

    def _when_at_work(self, task: CompiledTask) -> OnEntry:
        known = _facts(Activation, status=ActivationStatus.WORKING, queue=None, has_started=True)
        if task.working_state:
            known.attributes |= {"log": Facts(TaskLog), "started_at": Facts(float)}
        return OnEntry(self._activation(task), known.attributes)

    def _when_repairing(self, task: CompiledTask) -> Facts:
        """Returns the facts during a repair. Even a task with no remedies has one, from its fault until it fails."""
        return Facts(
            Activation, {name: fact for name, fact in self._activation(task).attributes.items() if name != "repair"}
        )

    def _when_concluding(self, task: CompiledTask) -> Facts | OnEntry:
        """Returns the facts when a result arrives. A remedy may give the result of a task that has never started."""
        return self._activation(task) if self._compiled.policy.for_task(task).remedies else self._when_at_work(task)

    def _facts_of_activation(self, task: CompiledTask) -> Facts:
        flow = self._flow_of[task]
        facts = _facts(Activation, task=task, uses_stand_in=True, plan_step=None, resume_step=None)
        facts.attributes |= {"instance": self.instance(flow), "scope": self._facts_of_scope(flow)}
        _add(facts, attempt=None, slot=None, launch=None, call=None, running_state=None)
        _add(facts, transactions=(), is_committing=False, is_stream=False)
        kinds = {operation.kind for operation in task.operations.values()}
        has_remedies = bool(self._compiled.policy.for_task(task).remedies)
        has_final_work = any(not task.states.ahead[state] for state in (*task.operations, *task.stand_ins))
        _add_unless(has_final_work, facts, entering_state=None)
        _add_unless(has_remedies or has_final_work, facts, repair=None)
        _add_unless(has_remedies and "questions" not in self.kernel.attributes, facts, question=None)
        _add_unless(has_remedies or bool(kinds & {"workflow", "compose"}), facts, child=None)
        _add_unless(has_remedies or bool(task.settings.keys() & {"timeout", "patience"}), facts, alarm=None)
        _add_unless("wait signal" in kinds, facts, signal=None, taken_signal=None)
        _add_unless(bool(task.each), facts, for_each_parent=None, copies=None)
        _add_unless(bool(task.each) or task.states.is_user_defined, facts, requested_state=None)
        _add_unless(bool(task.keeps), facts, has_kept=False)
        _add_unless(bool(task.claims or task.batch) or "limit" in task.settings, facts, holds=(), queue=None)
        _add_unless(task.has_queue_rules, facts, request=None)
        _add_unless(task.may_be_interrupted, facts, interruption=None)
        _add_unless(bool(task.batch), facts, batch=None)
        _add_unless(emits(task), facts, to_emit=None)
        _add_unless(any(rule.only_while and rule.only_while[0] is task for rule in flow.rules), facts, delays=None)
        _add_unless(
            self._compiled.has_ranks, facts, priority=0, deadline=NO_DEADLINE, escalations=(), escalation_timer=None
        )
        return facts


def _facts(kind: type, **known: object) -> Facts:
    return Facts(kind, {name: Constant(value) for name, value in known.items()})


def _add(facts: Facts, **known: object) -> None:
    facts.attributes |= {name: Constant(value) for name, value in known.items()}


def _add_unless(is_in_use: bool, facts: Facts, **unused: object) -> None:
    """Records that these attributes keep these values, unless their feature is in use."""
    if not is_in_use:
        _add(facts, **unused)

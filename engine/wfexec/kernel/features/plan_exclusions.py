"""Decides which tasks and sites a composed task must avoid from now on, and which of its results it may keep."""

from wfexec.kernel.faults import Fault
from wfexec.kernel.features import placement
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.composition import Composition, PlanStepState
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.composition.plans import Plan, PlannedStep
from wfsl.model.program import BUILT_IN_SITES

_SITE_FAULTS = ("lost", "unreachable", "rejected")


def site_to_blame(kernel: KernelState, step: Activation) -> str | None:
    """Returns the site that caused a step's fault, if one did.

    An unreachable service is not the calling site's fault.
    """
    fault = step.fault
    if fault is None or fault.site not in kernel.policy.sites:
        return None
    calls_a_service = any(operation.kind in ("http", "sql") for operation in step.task.operations.values())
    is_suspect = fault.kind in _SITE_FAULTS and fault.site not in BUILT_IN_SITES and not calls_a_service
    return fault.site if is_suspect or fault.site in kernel.down else None


def is_excluded(kernel: KernelState, task: str, without: tuple[str, ...]) -> bool:
    program = kernel.policy.program
    return task not in program.parts or (bool(without) and not program.tasks_within(task).isdisjoint(without))


def exclude(composition: Composition, *names: str) -> None:
    composition.without = tuple(dict.fromkeys((*composition.without, *names)))


def distrust(kernel: KernelState, composition: Composition, names: tuple[str, ...]) -> list[Activation]:
    """Drops the results of these tasks and sites, and all made from them.

    Returns the running steps that are affected.
    """
    dropped = set[str]()
    sites = placement.sites_in(kernel, names)

    def is_tainted(plan_step: PlanStepState) -> bool:
        has_tainted_source = any(source.step in dropped for source in plan_step.step.inputs.values())
        return has_tainted_source or plan_step.site in sites or is_excluded(kernel, plan_step.step.task, names)

    for key, result in list(composition.results.items()):
        if is_tainted(result):
            dropped.add(key)
            del composition.results[key]
    return [step for step in composition.running if step.plan_step and is_tainted(step.plan_step)]


def after_fault(kernel: KernelState, composition: Composition, fault: Fault) -> tuple[str, ...]:
    """Excludes the cause of a fault for a `replan`, and returns the names that it has excluded."""
    culprit = composition.culprit
    composition.culprit = ""
    if fault.kind == "no_plan":  # a site that was lost may have come back since
        composition.without = tuple(name for name in composition.without if name not in composition.retryable_places)
        return ()
    names = (culprit,) if culprit else _suspects(composition)
    if not culprit:
        distrust(kernel, composition, names)
    blame(kernel, composition, *names)
    composition.reason = f"`{fault.task}` failed: {fault.message}"
    return names


def blame(kernel: KernelState, composition: Composition, *names: str) -> None:
    """Excludes tasks and places because of a fault. Unlike after an alert, the places may be tried again later."""
    exclude(composition, *names)
    composition.retryable_places += tuple(name for name in names if kernel.policy.program.has_place(name))


def _suspects(composition: Composition) -> tuple[str, ...]:
    """Returns the tasks to blame when no step has failed: the composed task has timed out, or failed its check."""
    plan = composition.plans.get(composition.branch)
    if plan and not still_needed(composition, plan):
        last = {source.step for source in plan.outputs.values()}
        return tuple(step.task for step in plan.steps if step.key in last)
    plan_steps = filter(None, (step.plan_step for step in composition.running))
    return tuple(plan_step.step.task for plan_step in plan_steps if plan_step.branch == composition.branch)


def still_needed(composition: Composition, plan: Plan) -> list[PlannedStep]:
    """Returns the steps of a plan that have no result yet, and on which its outputs still depend."""
    wanted_keys = {source.step for source in plan.outputs.values()}
    needed = []
    for step in reversed(plan.steps):
        if step.key in wanted_keys and step.key not in composition.results:
            needed.append(step)
            wanted_keys.update(source.step for source in step.inputs.values())
    return needed[::-1]


def can_follow(kernel: KernelState, composition: Composition, plan: Plan) -> bool:
    """Tells whether nothing that a plan still needs has been excluded or dropped since it was made."""
    barred = placement.sites_in(kernel, composition.without)
    under_way = {
        one.plan_step.step.key for one in composition.running if one.plan_step and one.plan_step.site not in barred
    }
    return not any(
        is_excluded(kernel, step.task, composition.without)
        or (step.key not in under_way and (step.is_kept or step.site in barred))
        for step in still_needed(composition, plan)
    )

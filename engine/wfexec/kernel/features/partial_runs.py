"""Implements `--until`, which runs only the tasks that lead to a chosen one.

The workflows around that task are *partial*. They have no outputs, so each ends as cancelled once it has come to rest.
"""

from wfexec.kernel.compiled import CompiledTask
from wfexec.kernel.core import instances, lifecycle
from wfexec.kernel.state.instances import Instance
from wfexec.kernel.state.kernel_state import KernelState


def is_partial(instance: Instance) -> bool:
    return _allowed_in(instance) is not None


def is_left_out(instance: Instance, task: CompiledTask) -> bool:
    allowed = _allowed_in(instance)
    return allowed is not None and task.name not in allowed


def end(kernel: KernelState, instance: Instance) -> None:
    if instance.parent and instance.parent.task.name:
        lifecycle.cancel(kernel, instance.parent)
    else:
        instances.cancel_case(kernel, instance.case)
        for event in kernel.events[-1:]:  # the end of the case, which differs from one that a person has cancelled
            event.data["is_partial"] = True


def _allowed_in(instance: Instance) -> list[str] | None:
    options = instance.kernel.options
    if options is None or not options.until or instance.repair_depth or instance.flow.sole_task:
        return None
    return options.until.get(instance.prefix.removesuffix("/"))

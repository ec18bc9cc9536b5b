"""Injects faults in place of attempts, so that a user can try out a policy."""

from dataclasses import replace

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.messages import Inject
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.model.policies import EVERY_TASK


def raise_if_due(kernel: KernelState, activation: Activation, operation_kind: str) -> None:
    if fault := _fault_for(kernel, activation, operation_kind in ("workflow", "compose")):
        raise FaultError(replace(fault, site=activation.slot.site or None) if activation.slot else fault)


def _fault_for(kernel: KernelState, activation: Activation, is_compound: bool) -> Fault | None:
    """Returns the fault to inject now, if any. Several injections for one task take its attempts in turn."""
    names = {activation.task.name, activation.path, activation.address, *([] if is_compound else [EVERY_TASK])}
    earlier = activation.repair.retries if activation.repair else 0
    for number, injection in enumerate(kernel.injections):
        if injection.task not in names:
            continue
        if injection.share:
            if kernel.random_stream(f"inject/{number}").random() < injection.share:
                return _fault(injection)
        elif earlier < injection.times:
            return _fault(injection)
        else:
            earlier -= injection.times
    return None


def _fault(injection: Inject) -> Fault:
    kind = injection.kind
    detail = injection.detail
    code = int(detail) if detail.isascii() and detail.isdigit() and len(detail) < 6 else None
    return Fault(
        kind,
        f"this fault was injected{f': {detail}' if detail else ''}",
        exit_code=(1 if code is None else code) if kind == "exit" else None,
        stderr=detail,
        status=code if kind in ("service_error", "rejected") else None,
        injected=True,
    )

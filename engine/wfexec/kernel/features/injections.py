"""Faults that stand in for attempts, to try a policy."""

from dataclasses import replace

from wfexec.kernel.messages import Fault, FaultError, Inject
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.model.policies import EVERY_TASK


def raise_if_due(kernel: KernelState, activation: Activation, operation_kind: str) -> None:
    if fault := _fault_for(kernel, activation, operation_kind in ("workflow", "compose")):
        raise FaultError(replace(fault, site=activation.slot.site or None) if activation.slot else fault)


def _fault_for(kernel: KernelState, activation: Activation, is_compound: bool) -> Fault | None:
    """Several injections for one task take its attempts in turn."""
    names = {activation.task.name, activation.path, activation.address, *([] if is_compound else [EVERY_TASK])}
    earlier = activation.repair.retries if activation.repair else 0
    for number, injection in enumerate(kernel.injections):
        if injection.task not in names:
            continue
        if (
            kernel.stream(f"inject/{number}").random() < injection.share
            if injection.share
            else earlier < injection.times
        ):
            return _fault(injection)
        earlier -= 0 if injection.share else injection.times
    return None


def _fault(injection: Inject) -> Fault:
    kind, detail = injection.kind, injection.detail
    code = int(detail) if detail.isascii() and detail.isdigit() and len(detail) < 6 else None
    return Fault(
        kind,
        f"this fault was injected{f': {detail}' if detail else ''}",
        exit_code=(1 if code is None else code) if kind == "exit" else None,
        stderr=detail,
        status=code if kind in ("service_error", "rejected") else None,
        injected=True,
    )

"""Gives an attempt the `cores`, `memory` and `env` of the compound tasks around it, where it has none of its own."""

from collections.abc import Iterator

from wfexec.kernel import editions
from wfexec.kernel.core.execution import allowance
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Scope
from wfsl.values import Value


def allowance_of_job(activation: Activation, name: str, scope: Scope) -> Value:
    """Returns the activation's own `cores` or `memory`, or else the nearest around it. May raise `FaultError`."""
    own = allowance(activation, name, scope)
    if own is not None or activation.instance.parent is None:
        return own
    around = (allowance(compound, name, compound.scope) for compound in _compounds_around(activation))
    return next((value for value in around if value is not None), None)


def variables_around(activation: Activation) -> dict[str, Value]:
    """Returns the `env` of the compound tasks around an activation, the nearest winning. May raise `FaultError`."""
    outermost_first = reversed(list(_compounds_around(activation)))
    return {name: value(compound.scope) for compound in outermost_first for name, value in compound.task.env}


def _compounds_around(activation: Activation) -> Iterator[Activation]:
    """Yields them from the inside out. A task under repair is not around the tasks that its remedy runs."""
    instance = activation.instance
    if instance.kernel.edition >= editions.JOB_SETTINGS_ARE_INHERITED:
        while compound := instance.parent:
            if not instance.returns_to:
                yield compound
            instance = compound.instance

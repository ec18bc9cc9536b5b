"""Compiles what stands in for a task's operations."""

from collections.abc import Callable
from dataclasses import replace

from wfexec.kernel.compiled import CompiledStandIn, CompiledTask
from wfexec.kernel.expressions import coercions
from wfexec.kernel.expressions.compiler import Finish, Names
from wfexec.kernel.expressions.distributions import probability
from wfsl.model.declarations import Operation, Task
from wfsl.model.expressions import names_in
from wfsl.model.program import Definition
from wfsl.model.stand_ins import replaced_states

_FINISHES: dict[str, Finish] = {
    "takes": coercions.duration,
    "emits": coercions.capacity,
    "burns": coercions.load,
    "holds": coercions.size,
}
_BLANK = CompiledStandIn()


def add_stand_ins(plan: CompiledTask, definition: Definition, names_of: Callable[[Task], Names]) -> None:
    written, replaced = definition.stand_ins, replaced_states(definition)
    plan.stand_ins = dict.fromkeys(replaced, _BLANK)
    has_siblings = len(written.keys() | definition.operations.keys()) > 1

    def names(layer: Task) -> Names:
        own = names_of(layer)
        return own.with_local(name for name in plan.outputs if has_siblings and not own.has(name))

    for state, parts in written.items():
        plan.stand_ins[state] = _stand_in([(names(layer), part) for layer, part in parts], state not in replaced)


def emit_once_by_default(plan: CompiledTask) -> None:
    """For a task whose emitted values some rule takes."""
    if plan.stand_ins and not any(stand_in.emits for stand_in in plan.stand_ins.values()):
        state = next(iter(plan.stand_ins))
        plan.stand_ins[state] = replace(plan.stand_ins[state], emits=lambda scope: 1)


def _stand_in(parts: list[tuple[Names, Operation]], goes_on: bool) -> CompiledStandIn:
    plan, given = CompiledStandIn(goes_on=goes_on), list[str]()
    read = {name for _, part in parts for one in part.assignments for name in names_in(one.value)}
    for names, part in parts:
        if part.value and part.kind == "fails":
            plan.stream = plan.stream or names.new_stream("fails")
            plan.fails.append((names.compile(part.value, probability), part.text or "exception"))
        elif part.value:
            setattr(plan, part.kind, names.compile(part.value, _FINISHES[part.kind]))
        for assignment in (one for one in part.assignments if one.name not in given):
            readable = [name for name, _, is_readable in plan.gives if is_readable]
            value = names.with_local(readable).compile(assignment.value)
            plan.gives.append((assignment.name, value, assignment.name in read and not names.has(assignment.name)))
            given.append(assignment.name)
    return plan

"""Works out which resources a case keeps by the time that it comes to a task, for the cases present at the start."""

import operator
from collections import Counter
from collections.abc import Callable
from functools import reduce

from wfexec.errors import Refusal
from wfsl.model.declarations import ResourceClaim, Workflow
from wfsl.model.program import Definition, Program
from wfsl.model.rules import Gate, InState, Trigger

KeptClaim = tuple[tuple[str, int], ...]  # each resource that would do, with the number of units
_Kept = Counter[KeptClaim]
_MOST_ALIKE = 20  # A loop that keeps more in each round would otherwise be followed for ever.


def kept_before(program: Program, workflow: Workflow, task: str) -> list[KeptClaim]:
    """Returns what every case keeps as it comes to a task. It refuses if that depends on the way that the case came."""
    surely = _Ways(program, operator.and_).kept_in(workflow, Counter()).get(task, Counter())
    possibly = _Ways(program, operator.or_).kept_in(workflow, Counter()).get(task, Counter())
    if doubtful := sorted(possibly - surely):
        raise Refusal(
            f"what a case at `{task}` keeps of `{doubtful[0][0][0]}` depends on the way that it came; "
            "let the cases be present at the task that keeps it"
        )
    return sorted(surely.elements(), key=len)


class _Ways:
    """Follows all ways through a workflow. `merge` combines what is kept on two ways of which a case takes one."""

    def __init__(self, program: Program, merge: Callable[[_Kept, _Kept], _Kept]) -> None:
        self._program = program
        self._merge = merge
        self._entered: set[str] = set()  # the workflows that are being followed, to stop a recursion

    def kept_in(self, workflow: Workflow, at_start: _Kept) -> dict[str, _Kept]:
        """Returns what is kept before each task and each ending that can be reached."""
        before: dict[str, _Kept] = {}
        self._entered.add(workflow.name)
        earlier = None
        while before != earlier:
            earlier = before.copy()
            for rule in (rule for rule in workflow.rules if rule.verb == "enables"):
                if (kept := self._kept_at(rule.trigger, workflow, at_start, before)) is not None:
                    for target in rule.targets:
                        before[target.name] = self._merge(before.get(target.name, kept), kept)
        self._entered.remove(workflow.name)
        return before

    def _kept_at(self, trigger: Trigger, workflow: Workflow, at_start: _Kept, before: dict[str, _Kept]) -> _Kept | None:
        """Returns what is kept when a trigger opens, or None if no way to it has been found so far."""
        match trigger:
            case InState(task=task) if task.name in before:
                definition = self._program.definitions_in(workflow)[task.name]
                after = self._kept_after(definition, before[task.name])
                return after if definition.means_success(trigger) else self._merge(before[task.name], after)
            case InState():
                return None
            case Gate(kind=kind, operands=operands):
                parts = [self._kept_at(operand, workflow, at_start, before) for operand in operands]
                reached = [part for part in parts if part is not None]
                if kind == "and":
                    return reduce(operator.or_, reached) if len(reached) == len(parts) else None
                return reduce(self._merge, reached) if reached else None
        return at_start

    def _kept_after(self, definition: Definition, before: _Kept) -> _Kept:
        kept = before.copy()
        groups = [group for layer in definition.layers for group in layer.claim_groups]
        for group in (group for group in groups if group[0].verb == "keeps"):
            options = tuple((claim.resource, claim.count or 1) for claim in group)
            kept[options] = min(_MOST_ALIKE, kept[options] + 1)
        if (inner := definition.workflow) and inner.name not in self._entered:
            kept = self.kept_in(inner, kept).get("end", kept).copy()
        for claim in (claim for group in groups for claim in group if claim.verb == "releases"):
            _release(kept, claim)
        return +kept


def _release(kept: _Kept, claim: ResourceClaim) -> None:
    """Takes out the units that a `releases` gives back. With no number, those are the units of one claim."""
    to_release = claim.count
    for options in list(kept.elements()):
        units = dict(options).get(claim.resource)
        if units and to_release != 0:
            freed = min(units, to_release or units)
            to_release = (to_release or units) - freed
            kept[options] -= 1
            if freed < units:
                kept[((claim.resource, units - freed),)] += 1

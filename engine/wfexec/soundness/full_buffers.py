"""Finds the generators that may fill their buffers for good, since their values wait for the generator's own end.

The search follows only short streams, so it cannot see that.
"""

from collections.abc import Container, Iterator

from wfexec.kernel.compiled import CompiledTask, CompiledWorkflow, Leaf
from wfexec.kernel.features.streams import downstream_of
from wfsl.graphs import descendants
from wfsl.model.structures import EMITTED


def generators_that_may_stall(flow: CompiledWorkflow, single_units: Container[str]) -> Iterator[CompiledTask]:
    """The `single_units` are the resources that only one task can hold at a time."""
    for generator in (task for task in flow.tasks.values() if task.leaves.get(EMITTED)):
        consumers = downstream_of(flow, generator)
        held = {name for name in _resources_of(generator) if name in single_units}
        if any(held & _resources_of(consumer) for consumer in consumers) or _is_joined_with_its_end(flow, generator):
            yield generator


def _resources_of(task: CompiledTask) -> set[str]:
    return {claim.resource for claim in task.policy_target.definition.claims if claim.verb != "releases"}


def _is_joined_with_its_end(flow: CompiledWorkflow, generator: CompiledTask) -> bool:
    """Tells whether an `and` holds the emitted values back until a task that follows the generator's success."""
    successes = (leaf for state in generator.states.success for leaf in generator.leaves.get(state, ()))
    rules = [leaf.rule.index for leaf in successes]
    later = set(descendants(flow.graph.starting, rules, avoiding=generator.name))
    later -= {task.name for task in downstream_of(flow, generator)}

    def comes_after_the_end(other: Leaf) -> bool:
        if other.task is generator:
            return not other.states.isdisjoint(generator.states.success)
        return other.task is not None and other.task.name in later

    joined = (leaf for leaf in generator.leaves[EMITTED] if leaf.parent and leaf.parent.kind == "and")
    return any(
        other.slot != leaf.slot and other.parent is leaf.parent and comes_after_the_end(other)
        for leaf in joined
        for other in leaf.rule.leaves
    )

"""What a composed task has and wants."""

from collections.abc import Mapping

from wfsl.check.expressions import Scope
from wfsl.check.parameters import types_of
from wfsl.check.report import Report
from wfsl.composing.grounding import at_hand, inlets_of, relevant
from wfsl.composing.parts import parts_of
from wfsl.composing.recipes import Goal, Port
from wfsl.model.program import Program
from wfsl.model.wards import Ward
from wfsl.types import ANY
from wfsl.values import Values


def goal_of(program: Program, ward: Ward) -> Goal:
    """With no facts and no place yet. An input with no type has that of its expression."""
    definition, flow = ward.definition, ward.workflow
    have = types_of(program, definition.inputs)
    if flow and not definition.layers[0].uses:
        scope = Scope(Report(program), types_of(program, (*flow.inputs, *flow.variables)), program.definitions_in(flow))
        if each := definition.each:
            item = scope.with_values(have).type_of(each.value).item or ANY
            scope = scope.with_values({each.name: item})
            have[each.name] = item if have.get(each.name, ANY) == ANY else have[each.name]
        have |= {one.name: scope.type_of(one.value) for one in definition.inputs if one.value and not one.type}
    want = types_of(program, definition.outputs)
    sides = (tuple(Port.of(name, held, {}) for name, held in some.items()) for some in (have, want))
    return Goal(next(sides), next(sides))


def with_facts(goal: Goal, facts: Mapping[str, Values], place: str) -> Goal:
    sides = (
        tuple(Port(one.name, one.types, facts.get(one.name, {})) for one in some) for some in (goal.have, goal.want)
    )
    return Goal(next(sides), next(sides), place)


def candidates_for(program: Program, goal: Goal) -> list[str]:
    """The tasks that some plan for it could have, by their types alone."""
    parts = parts_of(program)
    return [part.name for part in relevant(parts, inlets_of(parts, at_hand(goal)), goal.want)]

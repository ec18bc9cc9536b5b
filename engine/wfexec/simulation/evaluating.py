"""Evaluates what stands outside any workflow, such as a scenario's lines, with the kernel's own expressions."""

from collections.abc import Callable

from wfexec.kernel.expressions import Finish, Names
from wfexec.kernel.kernel import new_world
from wfexec.kernel.messages import Faulty, StandIn
from wfexec.kernel.plan import Evaluator, FlowPlan, Plan
from wfexec.kernel.state import Case, Instance, Scope
from wfexec.refusal import Refusal
from wfsl.model.expressions import Expression
from wfsl.model.program import Program
from wfsl.model.stand_ins import EVERYTHING
from wfsl.values import Value, Values


class Outside:
    """It has a clock and random streams of its own, so arrivals can be drawn ahead of the simulation."""

    def __init__(self, program: Program, plan: Plan, seed: int, samples: Values) -> None:
        self._program, self.world = program, new_world(plan, seed)
        self.world.stand_ins = StandIn([EVERYTHING], samples=samples)
        nowhere = FlowPlan("", "", [], {}, [], [], lambda rule: 0)
        self._scope = Scope(Instance(self.world, nowhere, Case(0), None, "", "", 0, {}, []))

    def compiled(self, expression: Expression, owner: str, finish: Finish | None = None) -> Evaluator:
        """`owner` names its random streams, and is the same in every scenario."""
        folder = str(expression.at.statement.path.parent)
        return Names(self._program, f"scenario/{owner}", folder).compile(expression, finish)

    def drawer(self, expression: Expression, owner: str, finish: Finish | None = None) -> Callable[[], Value]:
        evaluate, scope = self.compiled(expression, owner, finish), self._scope

        def draw() -> Value:
            try:
                return evaluate(scope)
            except Faulty as faulty:
                raise Refusal(faulty.fault.message) from None

        return draw

    def value(self, expression: Expression, owner: str, finish: Finish | None = None) -> Value:
        return self.drawer(expression, owner, finish)()

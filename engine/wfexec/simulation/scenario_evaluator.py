"""Evaluates what stands outside any workflow, such as a scenario's lines, with the kernel's own expressions."""

from collections.abc import Callable

from wfexec.errors import Refusal
from wfexec.kernel.compiled import CompiledProgram, CompiledWorkflow, Evaluator
from wfexec.kernel.core.instances import provide_params
from wfexec.kernel.expressions.compiler import Finish, Names
from wfexec.kernel.expressions.stream_names import StreamNames
from wfexec.kernel.faults import FaultError
from wfexec.kernel.kernel import new_kernel_state
from wfexec.kernel.messages import StandIn
from wfexec.kernel.specialisation import when_busy
from wfexec.kernel.specialiser.values import Facts
from wfexec.kernel.state.activations import NOTHING
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.table_reader import TableReader
from wfsl.model.expressions import Expression
from wfsl.model.program import Program
from wfsl.model.stand_ins import EVERYTHING
from wfsl.values import Value, Values

_SCOPE = Facts(Scope, {"instance": Facts(Instance, {"kernel": Facts(KernelState)})})


def blank_scope(kernel: KernelState) -> Scope:
    """Returns a scope with no names in it, for expressions that need only the clock and the random streams."""
    nowhere = CompiledWorkflow("", "", [], {}, [], [], lambda rule: 0)
    return Scope(Instance(kernel, nowhere, Case(0), None, {}, []), {})


class ScenarioEvaluator:
    """Evaluates a scenario's lines with its own clock and random streams, so arrivals can be drawn in advance."""

    def __init__(
        self, program: Program, compiled: CompiledProgram, seed: int, samples: Values, params: Values = NOTHING
    ) -> None:
        """`params` holds those that are set. The others take their values from their own expressions."""
        self._program = program
        self.kernel = new_kernel_state(compiled, seed)
        self.kernel.stand_ins = StandIn([EVERYTHING], samples=samples)
        self.kernel.table_reader = TableReader(program)
        self._scope = blank_scope(self.kernel)
        try:
            provide_params(self.kernel, self._scope, params)
        except FaultError as error:
            raise Refusal(error.fault.message) from None

    def compile(self, expression: Expression, owner: str, finish: Finish | None = None) -> Evaluator:
        """Compiles an expression. `owner` names its random streams, and must be the same in every scenario."""
        folder = str(expression.at.statement.path.parent)
        names = Names(self._program, f".scenario/{owner}", folder, streams=StreamNames(is_simulated=True))
        return names.compile(expression, finish)

    def sampler(self, expression: Expression, owner: str, finish: Finish | None = None) -> Callable[[], Value]:
        """Returns a function that evaluates the expression anew at each call, and raises `Refusal` for a fault."""
        step = when_busy(self.compile(expression, owner, finish), lambda: [_SCOPE])
        scope = self._scope

        def draw() -> Value:
            try:
                return step.run(scope)
            except FaultError as error:
                raise Refusal(error.fault.message) from None

        return draw

    def value(self, expression: Expression, owner: str, finish: Finish | None = None) -> Value:
        return self.sampler(expression, owner, finish)()

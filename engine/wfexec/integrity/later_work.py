"""Foresees the operations that may follow a task, so that a run can stop before it begins what it cannot finish."""

from collections.abc import Container, Iterator

from wfexec.kernel.launch import Launch
from wfexec.store.replay import stored_program
from wfexec.store.stored_run import StoredRun
from wfsl.model.declarations import SITE_OPERATIONS, Workflow
from wfsl.model.expressions import Expression, ListOf, Name
from wfsl.model.paths import without_indices
from wfsl.model.program import Definition, constant
from wfsl.values import Value, Values, path_in

_NOT_YET_KNOWN = "not-yet-known"  # as a word of a script, this names no file that finished work has used


class LaterWork:
    """Sketches the launches of a run from its text. Of their inputs, only constants and the run's own are known."""

    def __init__(self, record: StoredRun) -> None:
        self._program = stored_program(record)
        self._workflow = self._program.workflows[record.workflow]
        self._folder = str(record.folder / "0-later")
        self._stand_ins = set(record.stand_in().paths)
        self._inputs: Values = next((event.data["inputs"] for event in record.events(kinds=["begin"])), {})

    def after(self, address: str) -> Iterator[Launch]:
        """Yields a launch for each operation that the rules can lead to from this task, on any branch."""
        import networkx

        flow: Workflow | None = self._workflow
        scope = self._inputs
        prefix = ""
        for name in without_indices(address).split("/"):
            if flow is None or (task := flow.task(name)) is None:
                return
            graph = self._program.task_graph(flow).enabling
            later = networkx.descendants(graph, name) if name in graph else set()
            yield from self._launches_in(flow, later, scope, prefix, (flow.name,))
            definition = self._program.define(task)
            flow = self._program.inside(definition)
            scope = self._inputs_of(definition, scope)
            prefix += f"{name}/"

    def _launches_in(
        self, flow: Workflow, names: Container[object], scope: Values, prefix: str, around: tuple[str, ...]
    ) -> Iterator[Launch]:
        for task in (task for task in flow.tasks if task.name in names and prefix + task.name not in self._stand_ins):
            definition = self._program.define(task)
            path = prefix + task.name
            inputs = self._inputs_of(definition, scope)
            if (inner := definition.workflow) and inner.name not in around:
                all_names = [one.name for one in inner.tasks]
                yield from self._launches_in(inner, all_names, inputs, f"{path}/", (*around, inner.name))
            unknown = [output.name for output in definition.outputs]
            unknown += (variable.name for layer in definition.layers for variable in layer.env)
            for layer, operation in definition.operations.values():
                if operation.kind in SITE_OPERATIONS:
                    here = str(layer.at.statement.path.parent)
                    given = dict.fromkeys(unknown, _NOT_YET_KNOWN) | inputs
                    launch = Launch(0, path, "", operation.kind, operation.text or "", here, self._folder, given, {})
                    launch.file_inputs = list(inputs)
                    if isinstance(operation.value, ListOf):
                        launch.arguments = [str(_value_of(item, scope | inputs)) for item in operation.value.items]
                    elif isinstance(url := constant(operation.value), str):
                        launch.arguments = [url]
                    yield launch

    def _inputs_of(self, definition: Definition, scope: Values) -> Values:
        inputs: Values = {definition.each.name: _value_of(definition.each.value, scope)} if definition.each else {}
        for parameter in definition.inputs:
            arguments = (one for layer in definition.layers for one in layer.arguments if one.name == parameter.name)
            source = next(arguments, parameter)
            if source.value is None and parameter.name in inputs:
                continue
            value = _value_of(source.value, scope | inputs)
            if isinstance(constant(source.value), str) and self._program.resolve(parameter.type).holds_paths:
                value = path_in(str(source.at.statement.path.parent), value)
            inputs[parameter.name] = value
        return inputs


def _value_of(expression: Expression | None, scope: Values) -> Value:
    value = scope.get(expression.name) if isinstance(expression, Name) else constant(expression)
    return _NOT_YET_KNOWN if value is None else value

"""Finds out when the files of `temporary` outputs can go, and says so in a `temporary` event.

A file stays for as long as its path can still reach a task or a result: through a variable, a token, the inputs of
unfinished work, or an output that a task or a rule which may still run mentions. The runtime does the removing.
"""

from collections.abc import Iterable, Iterator

from wfexec.kernel.core.instances import instances_of
from wfexec.kernel.core.tokens import tokens_in
from wfexec.kernel.messages import Event, Finished
from wfexec.kernel.state.activations import Activation
from wfexec.kernel.state.instances import Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfsl.graphs import descendants
from wfsl.model.task_graph import Node
from wfsl.values import Value, Values, paths_in, plain, texts_in

_WITH_ITEMS = ("", "items", "failed_items")  # the outputs of a `for each` task that hold its items


def note(activation: Activation, report: Finished) -> None:
    """Notes the files that an attempt has made for outputs that were temporary then, and still are."""
    declared = set(paths_in([report.outputs.get(name) for name in activation.task.temporary]))
    _keep_for(activation, [path for path in report.temporary if path in declared])


def release_unread(kernel: KernelState, instance: Instance) -> None:
    """Releases the files of an unfinished instance that nothing can read any more."""
    work = (*instance.live, *instance.delays, len(instance.gates))
    # A plan may be made again, and a stateful task's calls may be replayed, with any earlier file.
    if work == instance.work_at_last_look or instance.composition or instance.actors or instance.fault:
        return
    instance.work_at_last_look = work
    files = instance.temporary_files or {}
    unfinished = {*instance.live, *(activation.id for activation in instance.failed)}
    if makers := [maker for maker in files if maker not in unfinished]:
        in_use = _PathsInUse(kernel, _values_in_use(instance))
        for maker in makers:
            files[maker] = _release_unless_in_use(kernel, files[maker], in_use)
        instance.temporary_files = {maker: paths for maker, paths in files.items() if paths}


def read_only_by_launched_work(kernel: KernelState) -> Iterator[str]:
    """Yields the files that are kept only because unfinished tasks could evaluate their inputs once more.

    It is for a prediction, which has seen the launches of those tasks, and leaves some unfinished.
    """
    for instance in (instance for case in kernel.cases.values() for instance in instances_of(case)):
        if instance.temporary_files and not (instance.composition or instance.actors or instance.fault):
            in_use = _PathsInUse(kernel, _values_in_use(instance, is_all_launched=True))
            finished = (paths for maker, paths in instance.temporary_files.items() if maker not in instance.live)
            yield from (path for paths in finished for path in paths if path not in in_use)


def pass_on(kernel: KernelState, instance: Instance, outputs: Values) -> None:
    """Releases the files of an instance that has succeeded. Those among its outputs go to the workflow around it."""
    paths = [path for made in (instance.temporary_files or {}).values() for path in made]
    kept = _release_unless_in_use(kernel, paths, _PathsInUse(kernel, [outputs]))
    instance.temporary_files = None
    if instance.parent:
        _keep_for(instance.parent, kept)


def _keep_for(activation: Activation, paths: list[str]) -> None:
    if paths:
        instance = activation.instance
        instance.temporary_files = instance.temporary_files or {}
        instance.temporary_files.setdefault((activation.for_each_parent or activation).id, []).extend(paths)


def _release_unless_in_use(kernel: KernelState, paths: list[str], in_use: "_PathsInUse") -> list[str]:
    """Releases the paths that are not in use, and returns the others."""
    if released := [path for path in paths if path not in in_use]:
        kernel.events.append(Event(kernel.now, "temporary", data={"files": released}))
    return [path for path in paths if path in in_use]


def _values_in_use(instance: Instance, is_all_launched: bool = False) -> Iterator[Value]:
    yield instance.values
    yield instance.results
    unfinished = [*instance.live.values(), *instance.failed]
    scopes: list[Scope] = [activation.scope for activation in unfinished]
    nodes = _nodes_to_come(instance, unfinished, is_all_launched)
    read = {one for node in nodes for one in instance.flow.outputs_read.get(node, ())}
    for activation in unfinished:
        yield activation.outputs
        if copies := activation.copies:
            if not is_all_launched or any((activation.task.name, name) in read for name in _WITH_ITEMS):
                yield copies.items
            yield [copy.scope.local for copy in (*copies.live.values(), *copies.failed.values())]
            yield [list(passed.values()) for passed in copies.passed.values()]
    for delay in instance.delays.values():
        scopes.append(delay.scope)
        yield [arguments for _, arguments in delay.calls]
    yield [scope.local for scope in scopes]
    outputs_by_task = [instance.last_outputs, *(scope.token_outputs or {} for scope in scopes)]
    trees = (tree for gate in instance.gates.values() for inbox in gate.inboxes.values() for tree in inbox)
    tokens = [token for tree in trees for token in tokens_in(tree)]
    tokens += (token for leaves in instance.early.values() for early in leaves.values() for _, _, token in early)
    outputs_by_task += ({token.source: token.values} for token in tokens)
    for task, name in read:
        for outputs in (by_task[task] for by_task in outputs_by_task if task in by_task):
            yield outputs.get(name) if name else outputs


def _nodes_to_come(instance: Instance, unfinished: list[Activation], is_all_launched: bool) -> list[Node]:
    """Returns the tasks and the rules that may still evaluate an expression, and "" for the workflow's outputs."""
    working: list[Node] = [activation.task.name for activation in unfinished]
    starts = [] if is_all_launched else list(working)
    starts += (target.task.name for delay in instance.delays.values() for target, _ in delay.calls if target.task)
    starts += (join.rule.index for join in instance.gates)
    starts += (task.name for task in instance.early)
    starts += (leaf.rule.index for leaf in instance.flow.signal_leaves)
    return ["", *starts, *descendants(instance.flow.graph.enabling, [*working, *starts])]


class _PathsInUse:
    """Tells whether some values lead to a path: by naming it, what lies in it or a folder around it."""

    def __init__(self, kernel: KernelState, values: Iterable[Value]) -> None:
        self._separator = kernel.workspace[-1]
        runs_folder = kernel.workspace[:-1].rpartition(self._separator)[0]
        texts = {text for value in values for text in texts_in(plain(value)) if runs_folder in text}
        self._paths = {text for text in texts if text.startswith(runs_folder) and text.count(runs_folder) == 1}
        self._sentences = texts - self._paths  # such as "--input=PATH"
        self._leading_parts = {part for path in self._paths for part in _beginnings_of(path, len(runs_folder))}

    def __contains__(self, path: str) -> bool:
        parts = path.split(self._separator)
        folders = (self._separator.join(parts[:count]) for count in range(1, len(parts)))
        is_named = path in self._leading_parts or any(path in sentence for sentence in self._sentences)
        return is_named or not self._paths.isdisjoint(folders)


def _beginnings_of(text: str, shortest: int) -> Iterator[str]:
    """Yields the text, and each of its beginnings that ends with a whole word."""
    yield text
    yield from (text[:end] for end in range(shortest, len(text)) if not text[end].isalnum())

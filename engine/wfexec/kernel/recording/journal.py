"""The recorder of a run. It gives the events that docs/journal.md lists, with the source of every value."""

from collections.abc import Sequence
from typing import Any

from wfexec.kernel.compiled import CompiledRule, CompiledTarget, CompiledTask, Join, Reads
from wfexec.kernel.messages import Event
from wfexec.kernel.recording import lineage
from wfexec.kernel.recording.recorder import GIVEN, Recorder
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Token, TokenTree
from wfsl.model.structures import EMITTED
from wfsl.values import Value, Values


class JournalRecorder(Recorder):
    """It has no state of its own."""

    # ---- Cases and instances

    def case_began(self, kernel: KernelState, instance: Instance) -> None:
        self.note_of_instance(kernel, instance, "begin", {"inputs": dict(instance.values)})

    def case_ended(self, kernel: KernelState, case: Case, state: str, outputs: Values, sources: Values) -> None:
        data: Values = {"case": case.number}
        if state == "done":
            data |= {"outputs": outputs, "from": sources}
        elif state == "failed" and case.root and case.root.fault:
            data["fault"] = case.root.fault.to_json()
            kernel.last_failed = case
        if bill := kernel.bill:
            data["costs"] = bill
        kernel.events.append(Event(kernel.now, "end", state=state, data=data))

    def rule_applied(self, kernel: KernelState, instance: Instance, rule: CompiledRule, branches: list[int]) -> None:
        self.note_of_instance(kernel, instance, "rule", {"rule": rule.index, "branches": branches})

    def gate_changed(self, instance: Instance, join: Join) -> None:
        inboxes = instance.gates[join].inboxes if join in instance.gates else {}
        held = len(inboxes[0]) if inboxes and join.kind in ("times", "up to") else len(inboxes)
        needs = len(join.feeds) if join.kind == "some of" else join.count
        data = {"rule": join.rule.index, "path": list(join.path), "has": held, "needs": needs}
        self.note_of_instance(instance.kernel, instance, "gate", data)

    def signal_sent(self, kernel: KernelState, name: str, fields: Values) -> None:
        kernel.events.append(Event(kernel.now, "signal", data={"name": name, "fields": fields}))

    def note_of_instance(self, kernel: KernelState, instance: Instance, kind: str, data: Values) -> None:
        """It goes under the path of the compound task that runs the instance."""
        parent = instance.parent
        path, id = (parent.path, parent.id) if parent and parent.task.name else (None, None)
        kernel.events.append(Event(kernel.now, kind, path, None, None, id, data))

    # ---- Activations

    def enabled(self, kernel: KernelState, activation: Activation, inputs: Values, sources: Values) -> None:
        instance = activation.instance
        data: Values = {"inputs": inputs} if inputs else {}
        if sources:
            data["from"] = sources
        if activation.whole or instance.address != instance.prefix:
            data["path"] = activation.address
        activation.round = instance.runs.get((activation.task.name, activation.state), 0)
        _add_entry(kernel, activation, activation.state, data)

    def entered(self, kernel: KernelState, activation: Activation, state: str) -> None:
        _add_entry(kernel, activation, state, NOTHING)

    def ended(self, kernel: KernelState, activation: Activation, state: str) -> None:
        data = activation.outputs  # of a failure, they hold its fault
        if state in activation.task.states.success:
            data = {"outputs": activation.outputs} if activation.outputs or activation.sources else NOTHING
            if activation.sources:
                data["from"] = activation.sources
            if activation.whole is None:
                activation.instance.last_by[activation.task.name] = activation.id
        _add_entry(kernel, activation, state, data)

    def stand_in_began(self, kernel: KernelState, activation: Activation, until: float) -> None:
        self.note(kernel, activation, "stand-in", {"until": until}, None)

    def emitted(self, kernel: KernelState, activation: Activation) -> None:
        data = {"number": activation.emitted, "outputs": activation.outputs}
        kernel.events.append(Event(kernel.now, "emit", activation.path, EMITTED, None, activation.id, data))

    def note(self, kernel: KernelState, activation: Activation, kind: str, data: Values, phase: str | None) -> None:
        kernel.events.append(Event(kernel.now, kind, activation.path or None, None, phase, activation.id, data))

    # ---- Where values come from

    def origins_of(self, tokens: TokenTree) -> Sequence[tuple[Any, ...]]:
        if not isinstance(tokens, Token):
            return [origin for _, part in tokens.parts for origin in self.origins_of(part)]
        origin = tokens.source, tokens.activation
        return [(*origin, tokens.number) if tokens.number else origin]

    def with_sources(self, arguments: Values, scope: Scope, target: CompiledTarget) -> Values:
        return arguments | {GIVEN: dict.fromkeys(arguments, ()) | lineage.by_name(scope, target.reads)}

    def merged(self, earlier: Values, later: Values) -> Values:
        return earlier | later | {GIVEN: earlier.get(GIVEN, NOTHING) | later.get(GIVEN, NOTHING)}

    def sources_of_inputs(self, scope: Scope, task: CompiledTask, given: Values) -> Values:
        sources = lineage.by_name(scope, task.reads) if task.reads else NOTHING
        return {name: some for name, some in (sources | given[GIVEN]).items() if some} if GIVEN in given else sources

    def sources_of_outputs(self, instance: Instance) -> Values:
        if instance.flow.only:  # around the running workflow, it passes on what that has found
            main = instance.case.main
            return self.sources_of_outputs(main) if main and instance.parent is None and not main.fault else NOTHING
        given = (instance.results or NOTHING).get(GIVEN, NOTHING)
        own = {output.name: output.reads for output in instance.flow.outputs if output.name not in given}
        return {name: some for name, some in (lineage.by_name(Scope(instance, NOTHING), own) | given).items() if some}

    def note_sources_of_outputs(self, parent: Activation, sources: Values) -> None:
        parent.sources = sources

    def note_sources(self, activation: Activation, sources: list[list[Value]]) -> None:
        if sources:
            known = (activation.sources or NOTHING).get("", [])
            together = known + [one for one in sources if one not in known]
            activation.sources = (activation.sources or NOTHING) | {"": together}

    def note_reads(self, activation: Activation, scope: Scope, reads: Reads) -> None:
        if reads:
            self.note_sources(activation, lineage.sources(scope, reads))

    def note_assignments(self, activation: Activation) -> None:
        self.note_reads(activation, activation.scope, activation.task.set_reads)
        activation.instance.set_by.update((name, activation.id) for name, _ in activation.task.sets)

    def note_subtask(self, repaired: Activation, subtask: Instance) -> None:
        if not subtask.fault and subtask.flow.only:
            self.note_sources(repaired, [["remedy", subtask.last_by[subtask.flow.only.name], ""]])


def _add_entry(kernel: KernelState, activation: Activation, state: str, data: Values) -> None:
    task = activation.task
    if task.name:
        kind, path = "whole" if activation.copies else "state", activation.instance.prefix + task.name
        kernel.events.append(Event(kernel.now, kind, path, state, task.states.phases[state], activation.id, data))

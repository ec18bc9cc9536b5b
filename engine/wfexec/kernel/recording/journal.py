"""Records a run as the events that docs/reference/journal.md lists, with the source of every value."""

from collections.abc import Sequence
from typing import Any

from wfexec.kernel.compiled import CompiledRule, CompiledTarget, CompiledTask, Join, Reads
from wfexec.kernel.item_names import title_of
from wfexec.kernel.messages import Event
from wfexec.kernel.recording import lineage
from wfexec.kernel.recording.recorder import SOURCES_KEY, Recorder
from wfexec.kernel.state.activations import NOTHING, Activation
from wfexec.kernel.state.instances import Case, Instance, Scope
from wfexec.kernel.state.kernel_state import KernelState
from wfexec.kernel.state.tokens import Token, TokenTree
from wfsl.model.structures import EMITTED
from wfsl.values import Value, Values


class JournalRecorder(Recorder):
    """Appends the journal's events to the kernel's state. It has no state of its own, so all kernels can share one."""

    # ---- Cases and instances

    def case_began(self, kernel: KernelState, instance: Instance) -> None:
        self.note_of_instance(kernel, instance, "begin", {"inputs": dict(instance.values)})

    def case_ended(self, kernel: KernelState, case: Case, state: str, outputs: Values, sources: Values) -> None:
        data: Values = {"case": case.number}
        if state == "done":
            data |= {"outputs": outputs, "from": sources}
        elif state == "failed" and case.root and case.root.fault:
            data["fault"] = case.root.fault.to_json()
            if case.main and kernel.hooks.fails_for_good_inside(case.main):
                case.main.cannot_retry = True
            if case.main and case.main.cannot_retry:
                data["is_final"] = True
            kernel.last_failed = case
        if bill := kernel.reported_costs:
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
        """Records an event under the path of the compound task that runs the instance."""
        parent = instance.parent
        path, id = (parent.path, parent.id) if parent and parent.task.name else (None, None)
        kernel.events.append(Event(kernel.now, kind, path, None, None, id, data))

    # ---- Activations

    def enabled(self, kernel: KernelState, activation: Activation, inputs: Values, sources: Values) -> None:
        instance = activation.instance
        data: Values = {"inputs": inputs} if inputs else {}
        if sources:
            data["from"] = sources
        if activation.for_each_parent or instance.address != instance.prefix:
            data["path"] = activation.address
            if title := title_of(activation):
                data["title"] = title
        activation.round = instance.runs.get((activation.task.name, activation.state), 0)
        _add_state_event(kernel, activation, activation.state, data)

    def entered(self, kernel: KernelState, activation: Activation, state: str) -> None:
        _add_state_event(kernel, activation, state, NOTHING)

    def ended(self, kernel: KernelState, activation: Activation, state: str) -> None:
        data = activation.outputs  # a failure's outputs hold its fault
        if state in activation.task.states.success:
            data = {"outputs": activation.outputs} if activation.outputs or activation.sources else NOTHING
            if activation.sources:
                data["from"] = activation.sources
            if activation.for_each_parent is None:
                activation.instance.last_by[activation.task.name] = activation.id
        elif activation.fault and (title := title_of(activation)):
            data = data | {"title": title}
        _add_state_event(kernel, activation, state, data)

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
        return arguments | {SOURCES_KEY: dict.fromkeys(arguments, ()) | lineage.by_name(scope, target.reads)}

    def merged(self, earlier: Values, later: Values) -> Values:
        return earlier | later | {SOURCES_KEY: earlier.get(SOURCES_KEY, NOTHING) | later.get(SOURCES_KEY, NOTHING)}

    def sources_of_inputs(self, scope: Scope, task: CompiledTask, given: Values) -> Values:
        sources = lineage.by_name(scope, task.reads) if task.reads else NOTHING
        return (
            {name: found for name, found in (sources | given[SOURCES_KEY]).items() if found}
            if SOURCES_KEY in given
            else sources
        )

    def sources_of_outputs(self, instance: Instance) -> Values:
        if instance.flow.sole_task:  # around the running workflow, it passes on what that has found
            main = instance.case.main
            return self.sources_of_outputs(main) if main and instance.parent is None and not main.fault else NOTHING
        given = (instance.results or NOTHING).get(SOURCES_KEY, NOTHING)
        own = {output.name: output.reads for output in instance.flow.outputs if output.name not in given}
        return {
            name: found for name, found in (lineage.by_name(Scope(instance, NOTHING), own) | given).items() if found
        }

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
        if not subtask.fault and subtask.flow.sole_task:
            self.note_sources(repaired, [["remedy", subtask.last_by[subtask.flow.sole_task.name], ""]])


def _add_state_event(kernel: KernelState, activation: Activation, state: str, data: Values) -> None:
    task = activation.task
    if task.name:
        kind = "whole" if activation.copies else "state"
        path = activation.instance.prefix + task.name
        kernel.events.append(Event(kernel.now, kind, path, state, task.states.phases[state], activation.id, data))

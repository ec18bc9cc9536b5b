"""Finds the tasks of a workflow that can send the signals for which its own rules listen."""

from wfexec.kernel.compiled import CompiledWorkflow
from wfsl.model.declarations import Workflow
from wfsl.model.program import Definition, Program, constant
from wfsl.model.rules import Signal, leaves


def link_senders(program: Program, workflow: Workflow, flow: CompiledWorkflow) -> None:
    """Gives each signal's leaf its `senders`. A name that is computed may turn out to be any name."""
    sent = {name: _names_sent_by(program, one) for name, one in program.definitions_in(workflow).items()}
    for rule in flow.rules:
        triggers = [trigger for trigger in leaves(rule.source.trigger) if isinstance(trigger, Signal)]
        for trigger, leaf in zip(triggers, (leaf for leaf in rule.leaves if leaf.signal), strict=True):
            awaited = constant(trigger.name)
            leaf.senders = tuple(
                flow.tasks[task]
                for task, names in sent.items()
                if names and (awaited is None or awaited in names or None in names)
            )


def _names_sent_by(program: Program, definition: Definition) -> list[object]:
    """Returns the names of the signals that a task sends at any depth, with None for one that is computed."""
    workflows = program.workflows_used_by(definition.workflow) if definition.workflow else []
    inside = (inner for workflow in workflows for inner in program.definitions_in(workflow).values())
    operations = (operation for one in (definition, *inside) for _, operation in one.operations.values())
    return [constant(operation.value) for operation in operations if operation.kind == "send"]

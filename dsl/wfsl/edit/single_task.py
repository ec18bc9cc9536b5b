"""Writes a program in which one task runs alone, and gets everything that it reads from inputs."""

from collections.abc import Sequence
from dataclasses import replace

from wfsl.edit.extracting import input_for, new_workflow_name
from wfsl.edit.references import ReferenceFinder
from wfsl.edit.specs import CLAIMS, HeadSpec, NamedValueSpec, Pairs, TaskSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import name_from, unused
from wfsl.loader.files import with_text
from wfsl.model.declarations import FormatVersion, Task, Workflow
from wfsl.model.expressions import ListOf, Literal, Name, walk
from wfsl.model.policies import Monitor, Planner
from wfsl.model.program import Program
from wfsl.model.scenarios import Scenario
from wfsl.model.sites import SiteDeclaration
from wfsl.syntax.tree import Block, Statement
from wfsl.types import ANY, list_of

# These tie a task to its workflow, or repeat it.
_LEFT_OUT = {"set", "for each", "enough", "at least", "limit", *CLAIMS, "preempts", "blocks", "batch", "setup"}
_LEFT_OUT.add("temporary")  # a trial is made to look at the outputs


def single_task_program(
    program: Program, workflow: Workflow, task: Task, policy_sites: Sequence[SiteDeclaration] = ()
) -> Program:
    """Returns a program whose main workflow runs only this task. A `for each` task is run on one item."""
    definition = program.define(task)
    spec = TaskSpec.of(task)
    types = {p.name: program.resolve(p.type) for p in definition.inputs}
    written = {p.name: p.value for p in definition.inputs} | {given.name: given.value for given in task.arguments}
    asked = [
        NamedValueSpec(unused(name, program.params), _default(program, workflow, written[name]), str(input_type))
        for name, input_type in types.items()
    ]
    passed: Pairs = tuple(
        NamedValueSpec(name, given.name, given.type) for name, given in zip(types, asked, strict=True)
    )
    if task.each and task.each.name not in types:
        asked.append(NamedValueSpec(task.each.name))
        passed += () if spec.uses else (NamedValueSpec(task.each.name, task.each.name),)
    spec = replace(spec, properties=tuple(line for line in spec.properties if line.word not in _LEFT_OUT))
    spec = replace(spec, inputs=passed, arguments=tuple(replace(given, type="") for given in passed))
    is_repeated = any(layer.each for layer in definition.layers[1:])
    outputs = tuple(
        NamedValueSpec(o.name, f"{task.name}.{o.name}", str(list_of(ANY) if is_repeated else program.resolve(o.type)))
        for o in definition.outputs
    )
    head = HeadSpec(new_workflow_name(program, f"try {task.name}"), spec.label, tuple(asked), outputs)
    body = [*spec.lines(), f"start enables {task.name}", f"{task.name} enables end", "}"]
    used = program.workflows_used_by(definition.workflow) if definition.workflow else []
    transaction = EditTransaction(
        with_text(program, "\n".join([*head.lines(), *body, *_needed(program, used, policy_sites)]))
    )
    return _with_outer_values(transaction, program, workflow, head)


def _default(program: Program, workflow: Workflow, value: object) -> str:
    """Returns the text of the task's own value for an input, if that is known without a run."""
    if isinstance(value, Name):
        own = next((given.value for given in (*workflow.inputs, *workflow.variables) if given.name == value.name), None)
        if own is None and value.name in program.params:
            return value.name
        return "" if isinstance(own, Name) else _default(program, workflow, own)
    is_constant = isinstance(value, Literal | ListOf) and all(isinstance(p, Literal | ListOf) for p in walk(value))
    return value.at.text if is_constant and isinstance(value, Literal | ListOf) else ""


def _needed(program: Program, used: list[Workflow], policy_sites: Sequence[SiteDeclaration]) -> list[str]:
    """Returns the main file's statements without the workflows that the task does not use, which may have errors."""
    texts = [site.at.statement.text for site in policy_sites]
    replaced = {site.name for site in policy_sites}
    for part in program.trees[program.path].parts:
        if isinstance(part, Block) and any(flow.at.statement is part.head for flow in used):
            texts.append("".join(p if isinstance(p, str) else p.text for p in (part.head, *part.body)) + "}")
        elif isinstance(part, Statement):
            is_replaced = isinstance(part.meaning, SiteDeclaration) and part.meaning.name in replaced
            if not (is_replaced or isinstance(part.meaning, FormatVersion | Scenario | Planner | Monitor)):
                texts.append(part.text)
    return texts


def _with_outer_values(transaction: EditTransaction, program: Program, workflow: Workflow, head: HeadSpec) -> Program:
    """Adds inputs for the workflow's values, other tasks' outputs and the queues that the task's properties read."""
    trial = transaction.workflow(head.name)
    inputs = {given.name: given for given in head.inputs}
    values = {value.name: value.value for value in (*workflow.inputs, *workflow.variables)}
    for read in ReferenceFinder(program, workflow).within(trial.tasks[0].at.statement):
        if read.kind == "output" or (read.kind == "value" and read.subject in values):
            given = input_for(program, workflow, read)
            inputs.setdefault(given.name, replace(given, value=_default(program, workflow, values.get(given.name))))
            transaction.replace(read.at, given.name)
        elif read.kind in ("history", "resource"):
            is_count = read.at.first.keyword != "last"
            given = NamedValueSpec(name_from(read.at.text), "0" if is_count else "", "int" if is_count else "record")
            transaction.replace(read.at, inputs.setdefault(given.name, given).name)
    transaction.rewrite(trial.at.statement, replace(head, inputs=tuple(inputs.values())).lines())
    return transaction.apply()

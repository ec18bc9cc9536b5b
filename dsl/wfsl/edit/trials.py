"""Words a file in which one task runs alone, and all that it reads comes from inputs."""

from collections.abc import Sequence
from dataclasses import replace

from wfsl.edit.extracting import input_for, new_workflow_name
from wfsl.edit.references import Finder
from wfsl.edit.revision import Revision
from wfsl.edit.specs import CLAIMS, HeadSpec, Pair, Pairs, TaskSpec
from wfsl.edit.words import name_from
from wfsl.model.declarations import Task, Version, Workflow
from wfsl.model.expressions import ListOf, Literal, Name, walk
from wfsl.model.policies import Monitor, Planner
from wfsl.model.program import Program
from wfsl.model.scenarios import Scenario
from wfsl.model.sites import SiteDeclaration
from wfsl.reading.files import with_text
from wfsl.syntax.tree import Block, Statement
from wfsl.types import ANY, list_of

# These tie a task to its workflow, or repeat it.
_LEFT_OUT = ("set", "for each", "enough", "at least", "limit", *CLAIMS)


def trial_of(program: Program, workflow: Workflow, task: Task, policy_sites: Sequence[SiteDeclaration] = ()) -> Program:
    """Its main workflow is the trial. A `for each` task is tried on one item."""
    definition, spec = program.define(task), TaskSpec.of(task)
    types = {p.name: program.resolve(p.type) for p in definition.inputs}
    written = {p.name: p.value for p in definition.inputs} | {given.name: given.value for given in task.arguments}
    asked = [Pair(name, _default(program, workflow, written[name]), str(held)) for name, held in types.items()]
    passed: Pairs = tuple(Pair(given.name, given.name, given.type) for given in asked)
    if task.each and task.each.name not in types:
        asked.append(Pair(task.each.name))
        passed += () if spec.uses else (Pair(task.each.name, task.each.name),)
    spec = replace(spec, properties=tuple(one for one in spec.properties if one.word not in _LEFT_OUT))
    spec = replace(spec, inputs=passed, arguments=tuple(replace(given, type="") for given in passed))
    is_repeated = any(layer.each for layer in definition.layers[1:])
    outputs = tuple(
        Pair(o.name, f"{task.name}.{o.name}", str(list_of(ANY) if is_repeated else program.resolve(o.type)))
        for o in definition.outputs
    )
    head = HeadSpec(new_workflow_name(program, f"try {task.name}"), spec.label, tuple(asked), outputs)
    body = [*spec.lines(), f"start enables {task.name}", f"{task.name} enables end", "}"]
    used = program.workflows_used_by(definition.workflow) if definition.workflow else []
    revision = Revision(with_text(program, "\n".join([*head.lines(), *body, *_needed(program, used, policy_sites)])))
    return _with_outer_values(revision, program, workflow, head)


def _default(program: Program, workflow: Workflow, value: object) -> str:
    """The task's own value for an input, if that needs no run."""
    if isinstance(value, Name):
        own = next((given.value for given in (*workflow.inputs, *workflow.variables) if given.name == value.name), None)
        return "" if isinstance(own, Name) else _default(program, workflow, own)
    is_constant = isinstance(value, Literal | ListOf) and all(isinstance(p, Literal | ListOf) for p in walk(value))
    return value.at.text if is_constant and isinstance(value, Literal | ListOf) else ""


def _needed(program: Program, used: list[Workflow], policy_sites: Sequence[SiteDeclaration]) -> list[str]:
    """The main file without the workflows that the task does not use, so that their errors are no obstacle."""
    texts, replaced = [site.at.statement.text for site in policy_sites], {site.name for site in policy_sites}
    for part in program.trees[program.path].parts:
        if isinstance(part, Block) and any(flow.at.statement is part.head for flow in used):
            texts.append("".join(p if isinstance(p, str) else p.text for p in (part.head, *part.body)) + "}")
        elif isinstance(part, Statement) and not isinstance(meaning := part.meaning, Version):
            is_replaced = isinstance(meaning, SiteDeclaration) and meaning.name in replaced
            texts += [part.text] * (not (is_replaced or isinstance(meaning, Scenario | Planner | Monitor)))
    return texts


def _with_outer_values(revision: Revision, program: Program, workflow: Workflow, head: HeadSpec) -> Program:
    """Properties may read the workflow's values and other tasks' outputs too."""
    trial, inputs = revision.workflow(head.name), {given.name: given for given in head.inputs}
    values = {value.name: value.value for value in (*workflow.inputs, *workflow.variables)}
    for read in Finder(program, workflow).within(trial.tasks[0].at.statement):
        if read.kind == "output" or (read.kind == "value" and read.subject in values):
            given = input_for(program, workflow, read)
            inputs.setdefault(given.name, replace(given, value=_default(program, workflow, values.get(given.name))))
            revision.replace(read.at, given.name)
        elif read.kind == "history":
            is_count = read.at.first.keyword == "runs"
            given = Pair(name_from(read.at.text), "0" * is_count, "int" if is_count else "record")
            revision.replace(read.at, inputs.setdefault(given.name, given).name)
    revision.rewrite(trial.at.statement, replace(head, inputs=tuple(inputs.values())).lines())
    return revision.settle()

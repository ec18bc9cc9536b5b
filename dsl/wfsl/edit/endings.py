"""Reads and changes the values that arrows give to a workflow's endings."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from wfsl.edit.declarations import change_head
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.rule_specs import RuleSpec, TargetSpec
from wfsl.edit.specs import NamedValueSpec, assigned, spliced
from wfsl.edit.transaction import EditTransaction
from wfsl.model.declarations import Workflow
from wfsl.model.rules import Rule
from wfsl.problems import listing

WITH_OUTPUTS = ("end", "stop")  # the arguments of `fail` are its reason and its kind instead


class EndingArrow(NamedTuple):
    """An arrow into an ending, by the indices of its rule, its branch and its place among that branch's targets."""

    rule: int
    branch: int
    place: int
    target: TargetSpec


def arrows_into(workflow: Workflow, kinds: Collection[str]) -> list[EndingArrow]:
    """Returns the arrows into all endings of these kinds, named or not."""
    return [
        EndingArrow(index, number, place, target)
        for index, rule in enumerate(workflow.rules)
        if any(target.name in kinds for target in rule.targets)
        for number, branch in enumerate(RuleSpec.of(rule).branches)
        for place, target in enumerate(branch.targets)
        if target.name in kinds
    ]


def give_value(
    transaction: EditTransaction, workflow: str, arrows: Iterable[EndingArrow], name: str, value: str
) -> None:
    """Makes these arrows give a value, or no longer give one if it is empty."""
    editor = GraphEditor(transaction, workflow)
    for arrow in arrows:
        rule = editor.existing_rule(arrow.rule)
        branch = rule.branches[arrow.branch]
        target = branch.targets[arrow.place]
        target = replace(target, arguments=assigned(target.arguments, name, value))
        branch = replace(branch, targets=spliced(branch.targets, arrow.place, target))
        editor.set_rule(arrow.rule, rule.with_branch(arrow.branch, branch))
    editor.commit()


def giving(arrows: Iterable[EndingArrow], name: str) -> list[EndingArrow]:
    """Returns those of the arrows that give a value of this name."""
    return [arrow for arrow in arrows if any(pair.name == name for pair in arrow.target.arguments)]


def captions_of(arrows: Iterable[EndingArrow]) -> list[str]:
    """Returns the caption of each ending that these arrows reach."""
    keys = dict.fromkeys(arrow.target.key for arrow in arrows)
    return [key.partition(" ")[2] or key.capitalize() for key in keys]


def forget_output(transaction: EditTransaction, workflow: str, name: str) -> None:
    """Takes an output that has been removed out of the arrows that give it, where it would be an error."""
    if arrows := giving(arrows_into(transaction.workflow(workflow), WITH_OUTPUTS), name):
        give_value(transaction, workflow, arrows, name, "")
        transaction.warnings.append(f"the values of `{name}` at {listing(captions_of(arrows))} are gone too")


def declare_outputs(
    transaction: EditTransaction, workflow: str, pasted: Iterable[Rule], types: Mapping[str, str]
) -> None:
    """Adds the outputs that pasted rules give and the workflow lacks. `types` are those that they had when copied."""
    targets = (target for rule in pasted for target in rule.targets if target.name in WITH_OUTPUTS)
    given = {argument.name for target in targets for argument in target.arguments}
    given -= {output.name for output in transaction.workflow(workflow).outputs}
    if added := [NamedValueSpec(name, type=types[name]) for name in types if name in given]:
        change_head(transaction, workflow, lambda head: replace(head, outputs=(*head.outputs, *added)))
        what = "a new output" if len(added) == 1 else "new outputs"
        names = listing([output.name for output in added])
        transaction.warnings.append(f"the pasted ends bring {names} as {what} of this workflow")

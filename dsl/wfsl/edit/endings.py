"""Reads and changes the values that arrows give to a workflow's endings."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wfsl.edit.declaration_copying import CopiedDeclarations
from wfsl.edit.declarations import change_head
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.rule_specs import RuleSpec, TargetSpec
from wfsl.edit.specs import HeadSpec, NamedValueSpec, assigned, spliced
from wfsl.edit.transaction import EditTransaction
from wfsl.loader.files import read_program
from wfsl.model.declarations import Workflow
from wfsl.model.expressions import names_in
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
    transaction: EditTransaction, workflow: str, pasted: Iterable[Rule], copied: CopiedDeclarations
) -> None:
    """Adds the outputs that pasted rules give and the workflow lacks, and warns where their defaults cannot come."""
    ends = [target for rule in pasted for target in rule.targets if target.name in WITH_OUTPUTS]
    given = Counter(argument.name for target in ends for argument in target.arguments)
    own = {output.name: output for output in HeadSpec.of(transaction.workflow(workflow)).outputs}
    added = []
    for name, type_name in copied.outputs.items():
        default = copied.defaults.get(name, "")
        if name in own and default not in ("", own[name].value) and given[name] < len(ends):
            here = f"is `{own[name].value}`" if own[name].value else "is missing"
            transaction.warnings.append(
                f"a pasted end leaves `{name}` to its default, which was `{default}` and {here} here"
            )
        elif name not in own and given[name]:
            is_constant = _is_constant(default)
            added.append(NamedValueSpec(name, default if is_constant else "", type_name))
            if not is_constant:
                transaction.warnings.append(
                    f"the default `{name} = {default}` is left behind, as it reads other values"
                )
    if added:
        change_head(transaction, workflow, lambda head: replace(head, outputs=(*head.outputs, *added)))
        what = "a new output" if len(added) == 1 else "new outputs"
        names = listing([output.name for output in added])
        transaction.warnings.append(f"the pasted ends bring {names} as {what} of this workflow")


def _is_constant(default: str) -> bool:
    """Tells whether a default reads no name, and so means the same in any workflow."""
    text = f"workflow W -> ({NamedValueSpec('output', default)}) {{}}"
    flow = read_program(Path("clipboard"), lambda _: text).main
    return flow is not None and not any(output.value and names_in(output.value) for output in flow.outputs)

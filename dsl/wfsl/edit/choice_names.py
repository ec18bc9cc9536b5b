"""Names the choices, branches and endings of a workflow. An empty name takes the label away."""

from dataclasses import replace

from wfsl.diagram.graph import RulePart
from wfsl.edit.annotations import AnnotationSpec, change_annotations
from wfsl.edit.connecting import isolate
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.rule_specs import TargetSpec
from wfsl.edit.user_input import quoted
from wfsl.model.layouts import Annotation
from wfsl.model.rules import ending_key


def name_choice(editor: GraphEditor, rule: int, name: str) -> None:
    editor.set_rule(rule, replace(editor.existing_rule(rule), label=quoted(name) if name else ""))
    editor.commit()


def name_branch(editor: GraphEditor, arrow: RulePart, name: str) -> None:
    arrow = isolate(editor, arrow)
    rule = editor.existing_rule(arrow.rule)
    branch = replace(rule.branches[arrow.branch or 0], label=quoted(name) if name else "")
    editor.set_rule(arrow.rule, rule.with_branch(arrow.branch or 0, branch))
    editor.commit()


def name_ending(editor: GraphEditor, key: str, name: str) -> str:
    """Renames an ending, and returns its new key. Two endings of one kind that get the same name become one."""
    new_key = ending_key(TargetSpec.at_node(key).name, name)
    if new_key == key:
        return key

    def renamed(branch: int, place: int, target: TargetSpec) -> list[TargetSpec]:
        return [replace(target, label=TargetSpec.at_node(new_key).label) if target.key == key else target]

    def followed(line: Annotation) -> AnnotationSpec:
        return replace(AnnotationSpec.of(line), keys=tuple(new_key if old == key else old for old in line.keys))

    if any(target.key == new_key for rule in editor.workflow.rules for target in rule.targets):
        editor.transaction.warnings.append("another ending has that name, so the two are now one")
    for index, rule in editor.rules_about([key]).items():
        editor.set_rule(index, rule.with_targets(renamed))
    if at := editor.positions.get(key):
        editor.positions.setdefault(new_key, at)
    editor.remove_task(key)
    editor.commit()
    change_annotations(editor.transaction, editor.workflow.name, followed)
    return new_key

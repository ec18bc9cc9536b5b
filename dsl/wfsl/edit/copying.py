"""Copies tasks as the text that declares them, and pastes such text."""

import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import dedent

from wfsl import limits
from wfsl.diagram.geometry import Point
from wfsl.diagram.node_keys import gate_keys
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit import layout, policies
from wfsl.edit.copied_annotations import paste_annotations
from wfsl.edit.cut_scenario_lines import put_back
from wfsl.edit.declaration_copying import CLIPBOARD_WORKFLOW, CopiedDeclarations, bring_along, description_of
from wfsl.edit.endings import declare_outputs
from wfsl.edit.graph_editor import GraphEditor
from wfsl.edit.pasted_names import bring_variables, unbind_unrelated_tasks, warn_of_other_modules
from wfsl.edit.renaming import rename_task
from wfsl.edit.rule_specs import RuleSpec, TargetSpec
from wfsl.edit.shared_steps import separate_copies
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit, quoted, unused
from wfsl.loader.files import read_program
from wfsl.model.declarations import Workflow
from wfsl.model.program import Program
from wfsl.model.rules import ENDINGS, Rule, ending_of
from wfsl.syntax.formatter import INDENT
from wfsl.syntax.tree import LINE_END, Statement

_STEP = 100  # between pasted cards that bring no position
_WORKFLOW = re.compile(r"^\s*workflow\s", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Clipping:
    """Tasks on the clipboard. Text from another program has no positions and brings no declarations."""

    text: str
    positions: Mapping[str, Point]  # of the tasks, and of the gates and endings that come with them
    declarations: CopiedDeclarations = CopiedDeclarations()  # noqa: RUF009
    annotations: str = ""  # the lines of the layout that are about what was copied
    step: Point = Point(0, 0)  # noqa: RUF009  # how far from where it was copied it is pasted

    @property
    def tasks(self) -> list[str]:
        return [key for key in self.positions if key.isidentifier() and not ending_of(key)]


def copied(workflow: Workflow, names: set[str], endings: Container[str] = (), program: Program | None = None) -> str:
    """Returns the text of these tasks, and of the rules between them and to the `endings` with these keys.

    The tasks' descriptions come along if the `program` is given.
    """
    lines = [line for task in workflow.tasks if task.name in names for line in _described(program, task.at.statement)]
    for _, rule, part in _copied_rules(workflow, names, endings):
        statement = rule.at.statement
        is_whole = part == RuleSpec.of(rule)
        lines += [*_description(program, statement), *(lines_of(statement) if is_whole else part.lines())]
    return "".join(f"{line}\n" for line in lines)


def copied_nodes(workflow: Workflow, names: set[str], endings: Container[str]) -> dict[str, str]:
    """Maps each task, gate and ending that `copied` takes to the key that it has on the clipboard."""
    rules = list(_copied_rules(workflow, names, endings))
    old = gate_keys(workflow)
    new = gate_keys(replace(workflow, rules=tuple(rule for _, rule, _ in rules)))
    gates = {old[origin._replace(rule=rules[origin.rule][0])]: key for origin, key in new.items()}
    reached = [one.key for _, rule, part in rules for one in part.targets if one in RuleSpec.of(rule).targets]
    return {key: key for key in (*sorted(names), *reached)} | gates


def _copied_rules(workflow: Workflow, names: set[str], endings: Container[str]) -> Iterator[tuple[int, Rule, RuleSpec]]:
    """Yields each rule that is copied, with its index and the part of it that is."""
    for index, rule in enumerate(workflow.rules):
        whole = RuleSpec.of(rule)
        is_wanted = any(target.name in names or target.key in endings for target in whole.targets)
        if is_wanted and whole.trigger.tasks <= names:
            part = _part_of(whole, names, endings)
            if part and (part.only_while is None or part.only_while.name in names):
                yield index, rule, part


def _part_of(rule: RuleSpec, names: set[str], endings: Container[str]) -> RuleSpec | None:
    """Returns a rule without the targets that are not copied.

    A choice keeps every branch, since the others would otherwise take its cases. One that has lost its targets leads
    to an end that says so.
    """

    def kept(branch: int, place: int, target: TargetSpec) -> list[TargetSpec]:
        if target.name in names or target.key in endings or (rule.choice and target.name in ENDINGS):
            return [target]
        is_emptied = not any(one.name in names or one.name in ENDINGS for one in rule.branches[branch].targets)
        is_marked = rule.choice and is_emptied and place == 0
        return [TargetSpec("end", label=quoted(f"Not copied: {target.name}"))] if is_marked else []

    return rule.with_targets(kept)


def paste(
    transaction: EditTransaction,
    workflow: str,
    clipping: Clipping,
    shown: Mapping[str, Point],
    at: Point,
) -> list[str]:
    """Adds the tasks and rules of a text, with the declarations that they need, and returns the new tasks' names.

    Tasks that bring no position are put in a column that starts `at` a point.
    """
    before = transaction.program
    scratch = EditTransaction(_read(clipping))
    assert scratch.program.main
    copied_gates = gate_keys(scratch.program.main)
    copied_layout = scratch.program.layouts.get(scratch.program.main.name)
    present = workflow_diagram(before, transaction.workflow(workflow)).nodes
    bring_along(transaction, workflow, scratch, clipping.declarations.imports)
    bring_variables(transaction, workflow, scratch, clipping.declarations)
    left_behind = unbind_unrelated_tasks(transaction, workflow, scratch, clipping.declarations)
    warn_of_other_modules(transaction, scratch.program, clipping.declarations)
    editor = GraphEditor(transaction, workflow, shown)
    flow = scratch.workflow(scratch.program.main.name)
    taken = {*editor.tasks, *(task.name for task in flow.tasks)}
    keys = {}  # the new key of each node that the paste adds
    copies = []  # of tasks that are still there, unlike those that were cut
    homes = [before.workflows[name] for name in (workflow, clipping.declarations.workflow) if name in before.workflows]
    originals = {(task.name, task.uses.name) for home in homes for task in home.tasks if task.uses}
    uses = {task.name: task.uses.name for task in flow.tasks if task.uses}
    for row, old in enumerate(dict.fromkeys(task.name for task in flow.tasks if task.name not in left_behind)):
        new = keys[old] = rename_task(scratch, flow.name, old, unused(old, taken)) if old in editor.tasks else old
        taken.add(new)
        if (old, uses.get(old)) in originals:
            copies.append(new)
        at_hand = clipping.positions.get(old)
        editor.positions[new] = at_hand.moved(clipping.step) if at_hand else Point(at.x, at.y + row * _STEP)
    names = list(keys.values())
    flow = scratch.workflow(flow.name)
    editor.added |= {
        task.name: _described(scratch.program, task.at.statement) for task in flow.tasks if task.name not in left_behind
    }
    editor.commit()
    if lines := [line for rule in flow.rules for line in _described(scratch.program, rule.at.statement)]:
        transaction.add_member(transaction.block_of(transaction.workflow(workflow)), "rule", lines)
    gates = gate_keys(transaction.apply().workflows[workflow])
    first_rule = len(editor.workflow.rules)
    keys |= {key: gates[origin._replace(rule=first_rule + origin.rule)] for origin, key in copied_gates.items()}
    reached = [target.key for rule in flow.rules for target in rule.targets if target.name in ENDINGS]
    keys |= {key: key for key in reached if key not in present}
    places = {keys[key]: at.moved(clipping.step) for key, at in clipping.positions.items() if key in keys}
    layout.place(transaction, workflow, places)
    transaction.apply()
    declare_outputs(transaction, workflow, flow.rules, clipping.declarations)
    for name in names:
        policies.give_lines(transaction, workflow, name, policies.lines_for_task(scratch.program, flow.name, name))
    if clipping.declarations.workflow and clipping.declarations.file == str(before.path):
        put_back(transaction, before, clipping.declarations.scenario_lines)
    if copied_layout:
        paste_annotations(transaction, workflow, copied_layout, keys, clipping.step if clipping.positions else None)
    separate_copies(transaction, workflow, copies)
    return names


def _read(clipping: Clipping) -> Program:
    """Reads what was copied, which may also be the text of a whole file."""
    text = clipping.text
    if len(text) > limits.FILE_BYTES:
        raise BadEdit(
            f"the clipboard holds more than the limit of {limits.FILE_BYTES // 10**6} MB; copy less at a time"
        )
    program = read_program(Path("clipboard"), lambda _: text) if _WORKFLOW.search(text) else None
    if program is None or program.main is None:
        brought = clipping.declarations
        # An empty task stands for each one that was left behind, so that the reads of it can be found.
        stubs = [f"task {name}" for name in brought.tasks_left_behind]
        members = "\n".join([brought.variables, text, brought.own_resources, *stubs])
        whole = f"workflow {CLIPBOARD_WORKFLOW} {{\n{members}\n}}\n{brought.text}\n{brought.planners}"
        whole += f"\nlayout {CLIPBOARD_WORKFLOW} {{\n{clipping.annotations}\n}}\n" if clipping.annotations else ""
        program = read_program(Path("clipboard"), lambda _: whole)
    if program.reading_problems or program.main is None or not program.main.tasks:
        cause = f": {program.reading_problems[0].message}" if program.reading_problems else ""
        raise BadEdit(f"the clipboard holds no tasks{cause}; copy some first")
    return program


def _described(program: Program | None, statement: Statement) -> list[str]:
    return [*_description(program, statement), *lines_of(statement)]


def _description(program: Program | None, statement: Statement) -> list[str]:
    return description_of(program, statement) if program else []


def lines_of(statement: Statement) -> list[str]:
    """Returns a statement's lines, without the indentation of the place where it stood."""
    first, *rest = LINE_END.split(statement.text)
    if "'''" in statement.text or '"""' in statement.text:
        return ["\n".join([first, *rest])]
    if not rest:
        return [first]
    # Only a closing bracket on a line of its own shows the margin of the first line.
    margin = "" if rest[-1].lstrip().startswith(("}", ")", "]")) else INDENT
    return [first, *(line and margin + line for line in dedent("\n".join(rest)).split("\n"))]

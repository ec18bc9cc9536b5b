"""Copies tasks as the text that declares them, and pastes such text."""

from collections.abc import Mapping
from pathlib import Path
from textwrap import dedent

from wfsl import limits
from wfsl.diagram.geometry import Point
from wfsl.edit.renaming import rename_task
from wfsl.edit.revision import Revision
from wfsl.edit.rule_specs import RuleSpec
from wfsl.edit.wiring import Wiring
from wfsl.edit.words import BadEdit, unused
from wfsl.model.declarations import Workflow
from wfsl.reading.files import read_program
from wfsl.syntax.tree import LINE_END, Statement

_STEP = 100  # between pasted cards that bring no position


def copied(workflow: Workflow, names: set[str]) -> str:
    """The tasks, and the rules as far as they stay among them."""
    lines = [line for task in workflow.tasks if task.name in names for line in lines_of(task.at.statement)]
    for rule in workflow.rules:
        if any(target.name in names for target in rule.targets) and (whole := RuleSpec.of(rule)).trigger.tasks <= names:
            part = whole.with_targets(lambda _, __, target: [target] * (target.name in names))
            if part and (part.only_while is None or part.only_while.name in names):
                lines += lines_of(rule.at.statement) if part == whole else part.lines()
    return "".join(f"{line}\n" for line in lines)


def paste(wiring: Wiring, text: str, positions: Mapping[str, Point], at: Point) -> list[str]:
    """Gives the names of the new tasks. `positions` are by their old names; the others stand in a column `at`."""
    if len(text) > limits.FILE_BYTES:
        raise BadEdit(
            f"the clipboard holds more than the limit of {limits.FILE_BYTES // 10**6} MB; copy less at a time"
        )
    is_whole = text.lstrip()[:9].lower() == "workflow "
    program = read_program(Path("clipboard"), lambda _: text if is_whole else f"workflow Clipboard {{\n{text}\n}}")
    if program.reading_problems or program.main is None or not program.main.tasks:
        cause = f": {program.reading_problems[0].message}" if program.reading_problems else ""
        raise BadEdit(f"the clipboard holds no tasks{cause}; copy some first")
    scratch, flow = Revision(program), program.main
    taken, names = {*wiring.tasks, *(task.name for task in flow.tasks)}, []
    for row, old in enumerate(dict.fromkeys(task.name for task in flow.tasks)):
        names.append(rename_task(scratch, flow.name, old, unused(old, taken)) if old in wiring.tasks else old)
        taken.add(names[-1])
        wiring.positions[names[-1]] = positions.get(old, Point(at.x, at.y + row * _STEP))
    flow = scratch.workflow(flow.name)
    wiring.added |= {task.name: lines_of(task.at.statement) for task in flow.tasks}
    for rule in flow.rules:
        wiring.add_rule(RuleSpec.of(rule))
    return names


def lines_of(statement: Statement) -> list[str]:
    """Without the indentation of the place where it stood."""
    first, *rest = LINE_END.split(statement.text)
    if "'''" in statement.text or '"""' in statement.text:
        return ["\n".join([first, *rest])]
    return [first, *(dedent("\n".join(rest)).split("\n") if rest else ())]

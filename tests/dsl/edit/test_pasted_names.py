"""The names in pasted tasks keep their meaning, or the paste says that they do not."""

from dataclasses import replace

import pytest

from support import problems_of, program_of
from wfsl.diagram.geometry import Point
from wfsl.edit import declarations
from wfsl.edit.copying import Clipping, copied, paste
from wfsl.edit.declaration_copying import needed_by
from wfsl.edit.specs import TypeSpec
from wfsl.edit.transaction import EditTransaction
from wfsl.loader.files import read_program

WEIGH = "task weigh -> (kg: int) { compute kg = 70 }"
SOURCE = f"""param first = 2
workflow Source(n: int = 1) {{
    var base: int = first
    var total: int = base
    var unused: int = 0
    {WEIGH}
    task dose(kg: int = weigh.kg)
    task count {{ set total = total + 1 }}
    task scale(by: int = n)
    start enables weigh
    weigh enables dose, count, scale
    dose enables end
}}
"""


def pasted(target, name, source=None):
    """Gives the text and the warnings after one task is pasted."""
    source = source or program_of(SOURCE)
    clipping = Clipping(copied(source.main, {name}), {}, needed_by(source, source.main, [source.main.task(name)]))
    transaction = EditTransaction(program_of(target) if isinstance(target, str) else target)
    assert len(paste(transaction, transaction.program.main.name, clipping, {}, Point(0, 0))) == 1
    transaction.apply()
    return transaction.tree.text, transaction.warnings


def other(members="", inputs=""):
    return f"workflow Other{inputs} {{\n    {members}\n    start enables end\n}}\n"


def test_a_read_does_not_bind_to_an_unrelated_task_of_the_same_name():
    text, [warning] = pasted(other("task weigh -> (kg: int) { compute kg = 9000 }"), "dose")
    assert "weigh_not_copied.kg" in text and "weigh_not_copied" in warning
    assert [task.name for task in program_of(text).main.tasks] == ["weigh", "dose"]


@pytest.mark.parametrize("target", [other(WEIGH), SOURCE.replace("70", "80"), other()])
def test_a_read_stays_where_its_task_is_the_same_or_missing(target):
    text, warnings = pasted(target, "dose")
    assert "not_copied" not in text and not warnings
    assert text.count("task weigh") == target.count("task weigh")


def test_variables_come_along_with_what_they_start_from():
    text, [warning] = pasted(other(), "count")
    assert [variable.name for variable in program_of(text).main.variables] == ["base", "total"]
    assert "`base` and `total`" in warning
    assert {problem.code for problem in problems_of(text)} == {problem.code for problem in problems_of(other("task a"))}


@pytest.mark.parametrize("target", [other('var total: text = "x"'), other(inputs="(total: int = 5)")])
def test_a_variable_is_renamed_if_its_name_means_something_else(target):
    text, _ = pasted(target, "count")
    assert "set total_2 = total_2 + 1" in text and "var total_2: int = base" in text


def test_a_variable_that_is_declared_alike_is_shared_with_a_warning():
    text, warnings = pasted(pasted(other(), "count")[0], "count")
    assert text.count("var total") == 1
    assert warnings == ["the pasted tasks use this workflow's own `base` and `total`"]


def test_a_paste_into_the_same_workflow_shares_its_variables_without_a_word():
    text, warnings = pasted(SOURCE, "count")
    assert text.count("var ") == 3 and not warnings


def test_reading_another_workflows_input_is_mentioned():
    assert pasted(other(inputs="(n: int = 9)"), "scale")[1] == ["the pasted tasks use this workflow's own `n`"]
    assert "read `n`, which this workflow lacks" in pasted(other(), "scale")[1][0]


@pytest.mark.parametrize(("code", "words"), [("x = 1", None), ("x = 2", "a different one"), (None, "is not in")])
def test_a_module_that_the_other_folder_lacks_is_mentioned(tmp_path, code, words):
    def folder(name, text, module):
        (tmp_path / name).mkdir()
        (tmp_path / name / "flow.wfsl").write_text(text)
        if module:
            (tmp_path / name / "steps.py").write_text(module)
        return read_program(tmp_path / name / "flow.wfsl")

    source = folder("a", other('task calc { python "steps:calc" }'), "x = 1")
    _, warnings = pasted(folder("b", other(), code), "calc", source)
    assert [words in warning for warning in warnings] == ([True] if words else [])


def test_a_value_that_a_type_no_longer_allows_is_mentioned_where_it_is_still_written():
    text = 'type Care is text in ["home", "ward", "spare"]\nworkflow W(care: Care = "ward") { start enables end }'
    transaction = EditTransaction(program_of(text))
    spec = TypeSpec.of(transaction.program.types["Care"])
    narrower = replace(spec, choices=spec.choices.replace("ward", "bed").replace("spare", "other"))
    declarations.put_type(transaction, "Care", narrower)
    assert transaction.warnings == ['`Care` no longer allows "ward", which is still written in line 2']

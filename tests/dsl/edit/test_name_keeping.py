"""An edit of a name either leaves every other name meaning what it did, or is refused."""

import random
from dataclasses import replace

import pytest

from support import Play, edited, problems_of, program_of
from wfsl.edit import declarations, params, renaming
from wfsl.edit.extracting import extract
from wfsl.edit.name_keeping import refuse_changed_meanings
from wfsl.edit.sharing import share_resource
from wfsl.edit.specs import NamedValueSpec
from wfsl.edit.user_input import BadEdit

NAMES = ["a", "b", "c", "d", "e", "f"]


def random_workflow(rng):
    """Returns a workflow whose few names hide one another at every level, and whose result depends on each read."""
    param, given, variable = rng.sample(NAMES, 3)
    first, second = rng.sample(NAMES, 2)
    own, item, output = rng.sample(NAMES, 3)
    loop, other = rng.choice(NAMES), rng.choice(NAMES)
    outer = [param, given, variable]

    def formula(*names):
        return " + ".join(f"{rng.randint(2, 99)} * {name}" for name in rng.sample(names, 2))

    return f"""param {param} = 3
workflow W({given}: int = 5) -> (result: int) {{
    var {variable} = 7
    task {first}({own}: int = {formula(*outer, item)}) -> ({output}: int) {{
        for each {item} in [11, 13]
        compute {output} = {formula(*outer, own, item)} + sum([{formula(loop, own, given)} for {loop} in [17, 19]])
    }}
    task {second}({other}: int = sum({first}.{output})) -> (total: int) {{
        compute total = {formula(*outer, other)} + {other}
    }}
    start enables {first}
    {first} enables {second}
    {second} enables end(result = {second}.total + {formula(*outer)})
}}
"""


def renames_in(program, new):
    flow = program.main
    first, second = flow.tasks
    return [
        lambda t: params.rename_param(t, next(iter(program.params)), new),
        lambda t: renaming.rename_value(t, "W", flow.inputs[0].name, new),
        lambda t: renaming.rename_value(t, "W", flow.variables[0].name, new),
        lambda t: renaming.rename_task(t, "W", first.name, new),
        lambda t: renaming.rename_task(t, "W", second.name, new),
        lambda t: renaming.rename_input(t, t.program.main.tasks[0], first.inputs[0].name, new),
        lambda t: renaming.rename_input(t, t.program.main.tasks[1], second.inputs[0].name, new),
        lambda t: renaming.rename_output(t, t.program.main.tasks[0], first.outputs[0].name, new),
        lambda t: renaming.rename_item(t, t.program.main.tasks[0], new),
    ]


def changing(task, **parts):
    return lambda t: declarations.change_task(t, "W", task, lambda spec: replace(spec, **parts))


def other_edits_in(program, new):
    flow = program.main
    added = NamedValueSpec(new, "23")
    return [
        lambda t: params.remove_param(t, next(iter(program.params))),
        lambda t: declarations.put_variable(t, "W", flow.variables[0].name, None),
        lambda t: declarations.change_head(t, "W", lambda head: replace(head, inputs=(*head.inputs, added))),
        *(changing(task.name, inputs=()) for task in flow.tasks),
        *(
            lambda t, name=task.name: declarations.change_task(
                t, "W", name, lambda spec: replace(spec, inputs=(*spec.inputs, added))
            )
            for task in flow.tasks
        ),
    ]


def guarded(text, edit):
    def edit_and_guard(transaction):
        before = transaction.program
        edit(transaction)
        refuse_changed_meanings(before, transaction.apply())

    return edited(text, edit_and_guard)


def has_errors(text):
    return any(problem.severity == "error" for problem in problems_of(text))


@pytest.mark.parametrize("seed", range(12))
def test_no_edit_of_a_name_changes_the_result(seed):
    rng = random.Random(seed)
    text = random_workflow(rng)
    program = program_of(text)
    result = Play(text).outputs
    for rename in renames_in(program, "fresh"):
        assert Play(guarded(text, rename)).outputs == result
    for new in NAMES:
        for edit in (*renames_in(program, new), *other_edits_in(program, new)):
            try:
                after = guarded(text, edit)
            except BadEdit:
                continue
            assert has_errors(after) or Play(after).outputs == result, after


def flow(members, rest=""):
    return f"workflow W(amount = 1) {{\n    {members}\n    start enables t\n    t enables end\n}}\n{rest}"


def input_renamed(new):
    return lambda t: renaming.rename_input(t, t.program.main.task("t"), "x", new)


SHARED_PLANNER = "planner for t, u { on any { set x = x + 1; retry } }"


@pytest.mark.parametrize(
    ("text", "edit", "words"),
    [
        (flow("task t(x = 2) -> (y) { compute y = amount - x }"), input_renamed("amount"), "would get the task's"),
        (flow("task t(x = 2) { shell 'echo ${x}' }"), input_renamed("y"), "the script in line 2 uses `x`"),
        (flow("task t(x = 2) { shell 'echo $(( x + 1 ))' }"), input_renamed("y"), "the script"),
        (flow("task t(x = 2) { sql 'select :x' on 'db' }"), input_renamed("y"), "the script"),
        (flow("task t(x = 2) { env Y = 1; shell 'echo $Y' }"), input_renamed("Y"), "the environment variable"),
        (flow("task t(x = 2); task u(x = 3)", SHARED_PLANNER), input_renamed("y"), "cannot follow"),
        (
            flow("resource own; task t { needs desk }", "resource desk"),
            lambda t: renaming.rename_resource(t, None, "desk", "own"),
            "own resource",
        ),
        (
            flow("resource desk; task t { needs desk }", "resource desk"),
            lambda t: declarations.put_resource(t, "W", "desk", None),
            "shared resource",
        ),
        (
            flow("task t(a = 5) -> (y) { compute y = b }", "param a = 1\nparam b = a * 2"),
            lambda t: params.remove_param(t, "b"),
            "has another `a`",
        ),
        (
            flow("task t", "workflow V { task u }\nplanner for u { on any { retry } }"),
            lambda t: renaming.rename_task(t, "W", "t", "u"),
            "would then apply",
        ),
    ],
)
def test_an_edit_that_would_change_what_a_name_means_is_refused(text, edit, words):
    with pytest.raises(BadEdit, match=words):
        guarded(text, edit)


def test_a_rename_reaches_monitors_and_leaves_a_namesake_alone():
    text = flow("task t -> (amount) { compute amount = amount * 2 }", "monitor m every 1 s if amount > 1 { wait 1 s }")
    after = guarded(text, lambda t: renaming.rename_value(t, "W", "amount", "n"))
    assert "compute amount = n * 2" in after and "if n > 1" in after
    after = guarded(text, lambda t: renaming.rename_output(t, t.program.main.task("t"), "amount", "y"))
    assert "compute y = amount * 2" in after


def test_a_resource_may_move_to_the_top_level():
    after = guarded(flow("resource desk\n    task t { needs desk }"), lambda t: share_resource(t, "W", "desk"))
    assert "desk" in program_of(after).resources


def test_the_input_of_an_extracted_workflow_is_hidden_by_no_name_inside_it():
    text = """workflow W -> (r) {
    task a -> (x) { compute x = 1 }
    task b(a_x = 10) -> (y) { compute y = a.x + a_x }
    start enables a; a enables b; b enables end(r = b.y)
}"""
    assert Play(guarded(text, lambda t: extract(t, "W", {"b"}, "Stage", {}))).outputs == {"r": 11}

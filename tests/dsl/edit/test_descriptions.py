"""The comment above a declaration describes it, and no edit makes it describe another."""

from dataclasses import replace

import pytest

from support import edited, program_of, wired
from wfsl.diagram.geometry import Point
from wfsl.edit import copying, declarations, params, removing
from wfsl.edit.extracting import extract
from wfsl.edit.inlining import inline
from wfsl.formats.bpmn.export_tasks import comment_above

TEXT = """# About p.
param p = 1
# About W.
workflow W {
    # About v.
    var v = 1
    # About r.
    resource r
    # About a.
    task a {
        # Inside a.
        takes 1 s
    }  # Beside a.
    # About b.
    task b
    # About c.
    task c = Inner()
    # About d.
    task d
    start enables a; a enables b; b enables c; c enables d; d enables end
}
# About Inner.
workflow Inner {
    # About e.
    task e
    start enables e
    e enables end
    # At the foot.
}
# About S.
task S
# About T.
task T
"""


def assert_each_has_its_own(text):
    program = program_of(text)
    for declared in (*program.all_tasks, *program.workflows.values()):
        name = declared.name.removesuffix("_2")
        expected = [] if name.lower() == "stage" else [f"About {name}."]
        assert comment_above(program, declared) == expected, text


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda t: params.remove_param(t, "p"),
        lambda t: declarations.put_variable(t, "W", "v", None),
        lambda t: declarations.put_resource(t, "W", "r", None),
        lambda t: declarations.remove_shared_task(t, "S"),
        lambda t: declarations.change_task(t, "W", "a", lambda spec: replace(spec, properties=())),
        lambda t: extract(t, "W", {"a", "b"}, "Stage", {}),
        lambda t: inline(t, "W", "c", {}),
    ],
)
def test_a_comment_survives_an_edit_and_describes_nothing_else(edit, line_end):
    after = edited(TEXT.replace("\n", line_end), edit)
    assert_each_has_its_own(after)
    assert after.count("#") == TEXT.count("#")


@pytest.mark.parametrize("remove", [removing.remove, removing.remove_and_reconnect])
@pytest.mark.parametrize("names", ["a", "b", "ab", "ac", "d"])
def test_a_deleted_task_leaves_its_comments_apart(remove, names):
    after = wired(TEXT, lambda editor, diagram: remove(editor, diagram, list(names)))
    assert_each_has_its_own(after)
    assert after.count("#") == TEXT.count("#")


def test_a_pasted_task_brings_its_description():
    program = program_of(TEXT)
    clipping = copying.Clipping(copying.copied(program.main, {"b"}, program=program), {})
    after = edited(TEXT, lambda t: copying.paste(t, "W", clipping, {}, Point(0, 0)))
    assert "task b_2" in after
    assert_each_has_its_own(after)

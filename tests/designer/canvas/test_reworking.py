"""Reworking a diagram changes only what was asked, and refuses only what has no right result."""

import pytest

from wfdesigner.document.site_list import SiteListModel
from wfdesigner.editing import palette_items
from wfdesigner.editing.diagram_editor import DropTarget
from wfdesigner.editing.workflow_editor import WorkflowEditor
from wfsl.edit.user_input import BadEdit

HIRING = """workflow W {
    task approve
    task homepage
    task select
    task publish
    start enables approve
    approve enables one of { homepage, select chance 50%; approve else }
    select enables publish
    homepage and publish enables end
}
"""
LANES = """resource clerk
resource packer
resource accountant
workflow W {
    task receive { needs clerk }
    task pick { needs packer }
    task bill { needs accountant }
    start enables receive; receive enables pick; pick enables bill; bill enables end
}
layout W {
    start at 0, 60; receive at 200, 60; pick at 400, 180; bill at 600, 300; end at 800, 300
    lanes
    note "Scan each" for pick
}
"""
REFUND = """workflow W(amount = 1000, value = 1) {
    task deduct(excess = 100) -> (net) { compute net = amount - excess - value }
    start enables deduct
    deduct enables end
}
"""


def editor_with(user, *keys):
    user.document.select(keys)
    return WorkflowEditor(user.document, user.document.page)


def append(user, kind, after):
    item = next(one for one in (*palette_items.TASKS, *palette_items.FLOW) if one.kind == kind)
    editor_with(user, after).add(item, DropTarget(None, after))


def test_a_task_is_taken_out_between_a_branch_and_a_join(user):
    user.open(HIRING)
    editor_with(user, "homepage").delete(reconnects=True)
    assert "{ select chance 50%;" in user.text and "\n    publish enables end" in user.text


def test_the_branch_of_a_task_that_is_taken_out_goes_on_past_an_or(user):
    user.open(HIRING.replace(", select chance 50%; approve", " chance 50%; select").replace(" and ", " or "))
    editor_with(user, "homepage").delete(reconnects=True)
    assert "{ end chance 50%; select else }" in user.text and "\n    publish enables end" in user.text


def test_a_task_stays_if_the_join_would_no_longer_wait_for_its_branch(user):
    user.open(HIRING.replace("homepage, select", "homepage").replace("enables approve", "enables approve, select"))
    with pytest.raises(BadEdit, match="on both sides"):
        editor_with(user, "homepage").delete(reconnects=True)


def test_an_appended_choice_takes_over_the_arrow_into_a_join(user):
    user.open(HIRING)
    append(user, "choose one", "homepage")
    assert "go_on else" in user.text and "go_on and publish enables end" in user.text
    assert not user.document.check_now().has_errors


def test_a_task_is_appended_before_the_last_join(user):
    user.open(HIRING)
    append(user, "none", "homepage")
    (new,) = user.document.selection
    assert f"homepage enables {new}" in user.text and f"{new} and publish enables end" in user.text


def test_tasks_that_lead_to_different_ends_are_not_said_to_meet(user):
    user.open(HIRING.replace("homepage and publish enables end", 'homepage enables end "A"; publish enables end "B"'))
    with pytest.raises(BadEdit, match="before the ways part"):
        editor_with(user, "approve", "homepage", "select", "publish").extract()


def test_extracting_keeps_the_order_of_the_lanes(user):
    user.open(LANES)
    editor_with(user, "pick").extract()
    assert [header.lane for header in user.document.page.diagram.lanes] == ["clerk", "packer", "accountant"]


def test_the_note_of_a_deleted_task_stays_where_it_was(user):
    user.open(LANES)
    before = user.box("(note 1)").centre
    editor_with(user, "pick").delete(reconnects=True)
    assert user.box("(note 1)").centre.distance(before) < 2


def test_a_name_that_would_hide_another_is_refused_until_escape(user):
    user.open(REFUND)
    user.click("deduct")
    user.fill("Input name", "amount")
    error = user.control("Input name").parent().error
    assert user.text == REFUND and "workflow's input" in error.text()
    user.press("Escape")
    assert not error.isVisible()


def test_a_new_input_hides_nothing(user):
    user.open(REFUND)
    user.click("deduct")
    user.push("Add an input")
    assert "value_2: text" in user.text


def test_an_edit_is_refused_if_the_policy_file_would_lose_a_name(user, tmp_path):
    user.open(REFUND)
    policy = tmp_path / "repairs.wfsl"
    policy.write_text("planner for W.deduct {\n    on any { set excess = 0; retry }\n}\n")
    SiteListModel.of(user.document).use_policy(policy)
    with pytest.raises(BadEdit, match=r"line 1 of repairs\.wfsl uses `W\.deduct`"):
        editor_with(user, "deduct").rename_own("deduct", "other")
    user.click("deduct")
    user.fill("Input name", "less")
    assert user.text == REFUND and "repairs.wfsl" in user.control("Input name").parent().error.text()


def test_a_paste_says_that_it_has_renamed_a_param(user):
    user.open("param fee = 1\nworkflow W { task a { takes fee * 1 s }; start enables a }")
    clipping = editor_with(user, "a").copy()
    user.open("param fee = 2\nworkflow W { start enables end }")
    editor_with(user).paste(clipping, user.box("start").centre)
    assert "fee_2" in user.notice

"""The form of an ending shows and changes the values of that ending alone."""

from PySide6.QtWidgets import QLabel, QLineEdit

CLAIM = """workflow Claim(amount: int = 50) -> (outcome: text) {
    task assess
    start enables assess
    assess enables one of "Small?" {
        end "Paid" if amount < 100 as "Yes"
        end "Refused" else as "No"
    }
}
"""
GIVEN = CLAIM.replace('"Paid"', '"Paid" (outcome = "paid")').replace('"Refused"', '"Refused" (outcome = "refused")')


def outcome_field(user, nth=0):
    return user.control("outcome value", nth, QLineEdit)


def form_text(user):
    return " ".join(label.text() for label in user.workspace.inspector.findChildren(QLabel) if label.isVisible())


def test_each_end_gets_its_own_value(user):
    user.open(CLAIM)
    user.click("end Paid")
    user.fill("outcome value", "paid")
    user.click("end Refused")
    assert outcome_field(user).text() == ""
    user.fill("outcome value", "refused")
    assert user.text == GIVEN


def test_an_end_shows_its_value_and_falls_back_on_the_default(user):
    user.open(GIVEN.replace("outcome: text", 'outcome: text = "open"'))
    user.click("end Paid")
    assert outcome_field(user).text() == '"paid"'
    user.push("outcome value")
    user.press("Ctrl+A", "Delete", "Return")
    assert 'end "Paid" if' in user.text and '(outcome = "refused")' in user.text
    assert outcome_field(user).placeholderText() == 'the default: "open"'
    user.click_nothing()
    assert "gives a value: at Refused." in form_text(user)


def test_arrows_that_disagree_have_a_field_each(user):
    user.open(GIVEN.replace('end "Paid" ', "end").replace('end "Refused" ', "end"))
    user.click("end")
    assert [outcome_field(user, nth).text() for nth in (0, 1)] == ['"paid"', '"refused"']
    user.fill("outcome value", "declined", 1)
    assert '"paid"' in user.text and '"declined"' in user.text and "(outcome: text)" in user.text


def test_arrows_that_agree_share_a_field(user):
    user.open(CLAIM.replace("Refused", "Paid"))
    user.click("end Paid")
    user.fill("outcome value", "paid")
    assert user.text.count('(outcome = "paid")') == 2


def test_a_fail_has_its_own_reason(user):
    user.open(CLAIM.replace('end "Refused"', "fail"))
    user.click("fail")
    user.fill("reason value", "too much")
    assert 'fail(reason = "too much")' in user.text


def test_an_arrow_that_leaves_a_named_end_leaves_its_outcome_there(user):
    user.open(CLAIM.replace('"Paid"', '"Paid" (outcome = "paid")'))
    user.click(("one of after assess", "end Paid", 0))
    user.choose("Target", "end: Refused")
    assert '"paid"' not in user.text and "outcome = " in user.notice


def test_the_buttons_of_an_end_leave_its_neighbour_free(user):
    user.open(CLAIM)
    user.click("end Refused")
    pad = user.canvas.context_pad
    assert pad.isVisible() and not pad.geometry().intersects(user.canvas.view.rect_of("end Paid"))

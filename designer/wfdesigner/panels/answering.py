"""The forms in which a person answers a run, or sends it a signal. A refusal leaves the form open with the reason."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QTabBar, QTextBrowser, QWidget

import wfexec
from wfdesigner.background import Background
from wfdesigner.panels import reports
from wfdesigner.panels.fields import field_for
from wfdesigner.panels.inputs import WIDTH, Blanks, FormDialog
from wfdesigner.panels.markup import markup_of
from wfdesigner.widgets import plain_label, sentence
from wfresources.themes import Theme
from wfsl.syntax.literals import spell_setting
from wfsl.types import Type
from wfsl.values import Values

_MOST_STORY, _MOST_BLANKS = 250, 270  # together they fit a small screen
_AFTER_A_FAULT = {"retry": "Try again", "supply": "Supply the result", "fail": "Fail the task"}
_OF_A_TASK = {"supply": "Answer", "fail": "Decline"}


class _Sending(FormDialog):
    def __init__(self, title: str, verb: str, folder: Path, theme: Theme, parent: QWidget) -> None:
        super().__init__(title, verb, parent)
        self.refusal = plain_label(role="alarm", wraps=True)
        self._folder, self._theme, self._background = folder, theme, Background(self)
        self.refusal.setFixedWidth(WIDTH)
        self.refusal.hide()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def _blanks(self, types: Mapping[str, Type], required: Collection[str], now: Values | None = None) -> Blanks:
        blanks = Blanks(_MOST_BLANKS)
        for name, held in types.items():
            default = (
                None
                if now is None
                else now[name]
                if isinstance(now[name], str)
                else spell_setting(name, now[name], 200)
            )
            blanks.add(name, field_for(held, default, self._folder, self._theme), name in required)
        self.add(blanks)
        return blanks

    def _send(self, deed: Callable[[], object]) -> None:
        self.setEnabled(False)
        self._background.ask(deed, lambda _: self.done(self.DialogCode.Accepted), self._show_refusal)

    def _show_refusal(self, error: Exception) -> None:
        self.setEnabled(True)
        self.refusal.setText(sentence(str(error)))
        self.refusal.show()


class AnswerForm(_Sending):
    def __init__(
        self, run: "wfexec.Run", question: "wfexec.Question", title: str, folder: Path, theme: Theme, parent: QWidget
    ) -> None:
        super().__init__(title, "", folder, theme, parent)
        self._run, self._question = run, question
        self._actions = _AFTER_A_FAULT if question.fault else _OF_A_TASK
        self.setWindowTitle(f"{question.task} in run {run.id}")
        self.add(_story(question, theme))
        self.choices = QTabBar(drawBase=False, expanding=False)
        self.add(self.choices)
        self.pages = {
            "retry": self._blanks(question.changeable, (), question.inputs),
            "supply": self._blanks(question.outputs, question.required),
            "fail": self._blanks({}, ()),
        }
        self.add(self.refusal)
        self.choices.currentChanged.connect(self._show_page)
        for caption in self._actions.values():
            self.choices.addTab(caption)

    @property
    def _action(self) -> str:
        return list(self._actions)[self.choices.currentIndex()]

    def accept(self) -> None:
        question, action = self._question, self._action
        if (values := self.pages[action].read()) is not None:
            changes = {
                name: value for name, value in values.items() if action != "retry" or value != question.inputs[name]
            }
            self._send(partial(self._run.answer, question, changes, action))

    def _show_page(self) -> None:
        for action, page in self.pages.items():
            page.setVisible(action == self._action)
        is_only_a_deed = self._action == "supply" and not self._question.outputs
        self.button.setText("It is done" if is_only_a_deed else self._actions[self._action])
        self.refusal.hide()
        self.pages[self._action].focus_first()


class SignalForm(_Sending):
    def __init__(
        self, run: "wfexec.Run", name: str, fields: Mapping[str, Type], folder: Path, theme: Theme, parent: QWidget
    ) -> None:
        super().__init__(f"Send the signal “{name}”", "Send", folder, theme, parent)
        self._deliver = partial(run.signal, name)
        self.setWindowTitle(f"Run {run.id}")
        self.fields = self._blanks(fields, fields)
        self.add(self.refusal)
        self.fields.focus_first()

    def accept(self) -> None:
        if (values := self.fields.read()) is not None:
            self._send(partial(self._deliver, values))


def _story(question: "wfexec.Question", theme: Theme) -> QTextBrowser:
    browser = QTextBrowser(openLinks=False)
    browser.anchorClicked.connect(QDesktopServices.openUrl)
    browser.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    browser.document().setDocumentMargin(0)
    browser.setHtml(markup_of(reports.about_question(question), theme))
    browser.ensurePolished()
    measured = browser.document().clone(browser)
    measured.setDefaultFont(browser.font())
    measured.setTextWidth(WIDTH - 20)
    browser.setFixedSize(WIDTH, min(_MOST_STORY, round(measured.size().height()) + 12))
    return browser

"""A monkey that leaves nothing to chance: in each situation it uses whatever is enabled and has not been used yet."""

from PySide6.QtWidgets import QAbstractButton, QApplication, QMessageBox, QTabBar

from monkey import hands
from monkey.walk import caption_of, name_of

MOST_TRIES = 20  # for what is enabled only while some work goes on, which may end first


class Tour:
    """A situation is a function that brings the window into it from any other."""

    def __init__(self, monkey):
        self.monkey = monkey
        self.pushed = set()  # the names of the buttons that have really been clicked
        self.picked = set()  # the captions of the entries of context menus that have really been triggered
        monkey.is_obliging = True

    def use_every_command(self, situation):
        monkey = self.monkey
        situation()
        for action in [one for one in monkey.enabled_commands() if one not in monkey.reached]:
            for _ in range(MOST_TRIES):
                if action not in monkey.enabled_commands():
                    situation()
                monkey.do(monkey.use_a_command, action)
                self._conclude()
                if action in monkey.reached:
                    break
            assert action in monkey.reached, monkey.report(f"{action.text()} could not be reached")

    def use_every_button(self, situation):
        situation()
        while self._unused_buttons():
            while buttons := self._unused_buttons():
                self._push(buttons[-1])  # from the foot, since a form's first buttons lead away from it
            situation()

    def use_every_entry(self, situation, where):
        """Of the context menu at a place on the canvas."""
        monkey, viewport = self.monkey, self.monkey.user.canvas.view.viewport()
        picked = set()
        while True:
            situation()
            at = viewport.mapFrom(monkey.window, monkey.user.spot(where()))
            monkey.do(hands.click, viewport, at, hands.RIGHT)
            menu = QApplication.activePopupWidget()
            left = [one for one in hands.entries_of(menu) if caption_of(one) not in picked]
            if not left:
                return monkey.close_dialogs()
            picked.add(caption := caption_of(left[0]))
            left[0].triggered.connect(lambda *_, caption=caption: self.picked.add(caption))
            monkey.do(hands.pick, menu, left[0])
            assert caption in self.picked, monkey.report(f"{caption} was not triggered")
            monkey.close_dialogs()

    def turn_to(self, title):
        for bar in self.monkey.shown(QTabBar):
            for index in range(bar.count()):
                if bar.tabText(index).startswith(title) and index != bar.currentIndex():
                    self.monkey.do(hands.click, bar, bar.tabRect(index).center())

    def _unused_buttons(self):
        """Those that stand for a command are left to the tour of the commands."""
        return [
            button
            for button in self.monkey.shown(QAbstractButton)
            if name_of(button) not in self.pushed and button.width() > 0 and not self.monkey.is_for_a_command(button)
        ]

    def _push(self, button):
        monkey, name = self.monkey, name_of(button)
        closes_a_group = button.property("role") == "heading" and button.isChecked()
        button.pressed.connect(lambda: self.pushed.add(name))
        for _ in range(2 if closes_a_group else 1):
            monkey.do(monkey.use_a_button, button)
        assert name in self.pushed, monkey.report(f"a click did not reach the button {name}")
        self._conclude()

    def _conclude(self):
        """Says yes to the dialog that has opened, if one has."""
        dialog = QApplication.activeModalWidget()
        if dialog and not isinstance(dialog, QMessageBox):
            self.monkey.do(self.monkey.accept_the_dialog)
        self.monkey.close_dialogs()

"""Every command once, with its shortcut and its place in the menus. The window says what each does."""

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from wfdesigner.look import icon
from wfresources.themes import Theme


class Commands:
    def __init__(self, window: QMainWindow) -> None:
        self._icons: dict[QAction, str] = {}
        file, view, run = (window.menuBar().addMenu(title) for title in ("&File", "&View", "&Run"))
        self.open = self._add(file, "&Open…", "Ctrl+O")
        self.reload = self._add(file, "&Reload", "Ctrl+R")
        self.export = self._add(file, "&Export Picture…", "Ctrl+E")
        file.addSeparator()
        self.quit = self._add(file, "&Quit", "Ctrl+Q")
        self.find = self._add(view, "&Find Task…", "Ctrl+F", icon_name="find")
        self.enter = self._add(view, "Go &Inside", "Alt+Down")
        self.leave = self._add(view, "Go &Out", "Alt+Up", "Backspace")
        self.workflows = view.addMenu("&Workflow")
        view.addSeparator()
        self.zoom_in = self._add(view, "Zoom I&n", "Ctrl++", "Ctrl+=", icon_name="zoom in")
        self.zoom_out = self._add(view, "Zoom O&ut", "Ctrl+-", icon_name="zoom out")
        self.fit = self._add(view, "Fit to Win&dow", "Ctrl+0", icon_name="fit")
        view.addSeparator()
        self.legend = self._add(view, "&Legend", icon_name="legend")
        self.legend.setCheckable(True)
        self.themes, themes = QActionGroup(window), view.addMenu("&Theme")
        for choice in ("system", "light", "dark"):
            action = self.themes.addAction(self._add(themes, f"&{choice.capitalize()}"))
            action.setCheckable(True)
            action.setData(choice)
        self.run = self._add(run, "&Run", "F5")
        self.stop = self._add(run, "&Stop", "Shift+F5", icon_name="stop")
        self.need_a_picture = (self.export, self.find, self.zoom_in, self.zoom_out, self.fit, self.legend)

    def wear(self, theme: Theme) -> None:
        for action, name in self._icons.items():
            action.setIcon(icon(name, theme.quiet_text, theme.faint_text))
        self.run.setIcon(icon("start", theme.on_accent, theme.faint_text))

    def _add(self, menu: QMenu, text: str, *shortcuts: str, icon_name: str | None = None) -> QAction:
        action = menu.addAction(text)
        action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
        action.setIconVisibleInMenu(False)
        if shortcuts:
            action.setToolTip(
                f"{action.iconText()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
            )
        if icon_name:
            self._icons[action] = icon_name
        return action

"""Every command once, with its shortcut and its place in the menus. The window says what each does."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from wfdesigner.look import icon
from wfdesigner.window.provenance import FORMATS
from wfresources.themes import Theme

_EDGES = {"left": "Left", "centre": "Centres", "right": "Right", "top": "Top", "middle": "Middles", "bottom": "Bottom"}


class Commands:
    def __init__(self, window: QMainWindow) -> None:
        self._icons: dict[QAction, str] = {}
        self._all: list[QAction] = []
        file, edit, view, arrange, run, simulate, help = map(
            window.menuBar().addMenu, ("&File", "&Edit", "&View", "&Arrange", "&Run", "&Simulate", "&Help")
        )
        self._add_file(file)
        self._add_edit(edit)
        self._add_view(view)
        self._add_arrange(arrange)
        self.run = self._add(run, "&Run", "F5")
        self.reuse = self._add(run, "Run with R&euse", "F7", icon_name="reuse")
        self.reuse.setToolTip(
            "Run with the same inputs, and take over every result that your edits leave as it was (F7)"
        )
        self.reuse_asking = self._add(run, "Run with Reuse and Other &Inputs…", "Shift+F7")
        self.rehearse = self._add(run, "Run with Sta&nd-ins…", "Ctrl+F6")
        self.stop = self._add(run, "&Stop", "Shift+F5", icon_name="stop")
        self.try_task = self._add(run, "&Try This Task", "Ctrl+F5")
        self.resume = self._add(run, "Res&ume", "Ctrl+Shift+F5", icon_name="resume")
        self.resume.setToolTip(
            "Carry this run on with the text that it began with, and retry what failed (Ctrl+Shift+F5)"
        )
        run.addSeparator()
        self.destinations = run.addMenu("Run &On")
        self.sites = self._add(run, "Sites an&d Clusters")
        self.policy = self._add(run, "Use a &Policy File…", icon_name="planner", is_switch=True)
        self._add_simulate(simulate)
        self.keys = self._add(help, "&Gestures and Keys", "F1")
        self.legend = self._add(help, "&Legend", icon_name="legend", is_switch=True)

    def precede_with(self, deed: Callable[[], object]) -> None:
        """Has it done before each command but zooming. Call this before the commands are given their own deeds."""
        for action in self._all:
            if action not in (self.zoom_in, self.zoom_out, self.fit):
                action.triggered.connect(lambda *_: deed())

    def wear(self, theme: Theme) -> None:
        for action, name in self._icons.items():
            action.setIcon(icon(name, theme.quiet_text, theme.faint_text))
        self.run.setIcon(icon("start", theme.on_accent, theme.faint_text))

    def _add_file(self, menu: QMenu) -> None:
        self.new = self._add(menu, "&New", "Ctrl+N")
        self.open = self._add(menu, "&Open…", "Ctrl+O")
        self.close = self._add(menu, "&Close", "Ctrl+W")
        menu.addSeparator()
        self.save = self._add(menu, "&Save", "Ctrl+S")
        self.save_as = self._add(menu, "Save &As…", "Ctrl+Shift+S")
        menu.addSeparator()
        self.export = self._add(menu, "&Export Picture…", "Ctrl+E")
        self.copy_picture = self._add(menu, "Copy &Picture", "Ctrl+Shift+C")
        formats = menu.addMenu("Export P&rovenance")
        self.provenance = {ending: self._add(formats, f"{title}…") for ending, title in FORMATS.items()}
        menu.addSeparator()
        self.quit = self._add(menu, "&Quit", "Ctrl+Q")

    def _add_edit(self, menu: QMenu) -> None:
        self.undo = self._add(menu, "&Undo", "Ctrl+Z", icon_name="undo")
        self.redo = self._add(menu, "&Redo", "Ctrl+Shift+Z", "Ctrl+Y", icon_name="redo")
        menu.addSeparator()
        self.cut = self._add(menu, "Cu&t", "Ctrl+X")
        self.copy = self._add(menu, "&Copy", "Ctrl+C")
        self.paste = self._add(menu, "&Paste", "Ctrl+V")
        self.duplicate = self._add(menu, "Dup&licate", "Ctrl+D")
        self.delete = self._add(menu, "&Delete", "Delete", "Backspace")
        self.mend = self._add(menu, "Delete and &Mend", "Ctrl+Delete", "Ctrl+Backspace")
        self.select_all = self._add(menu, "Select &All", "Ctrl+A")
        menu.addSeparator()
        self.add = self._add(menu, "Add…\tTab")
        self.rename = self._add(menu, "Re&name", "F2")
        self.suggest = self._add(menu, "Su&ggest Steps…", "Ctrl+J")
        self.extract = self._add(menu, "&Extract as Subworkflow", "Ctrl+G")
        self.inline = self._add(menu, "&Inline Subworkflow", "Ctrl+Shift+G")

    def _add_view(self, menu: QMenu) -> None:
        self.views = QActionGroup(menu)
        for number, title in enumerate(("Canvas", "Split", "Source"), start=1):
            self.views.addAction(self._add(menu, title, f"Ctrl+{number}", is_switch=True))
        menu.addSeparator()
        self.find = self._add(menu, "&Find Task…", "Ctrl+F", icon_name="find")
        self.enter = self._add(menu, "Go &Inside", "Alt+Down")
        self.leave = self._add(menu, "Go &Out", "Alt+Up")
        self.gates = self._add(menu, "Show &Gates", is_switch=True)
        menu.addSeparator()
        self.zoom_in = self._add(menu, "Zoom I&n", "Ctrl++", "Ctrl+=", icon_name="zoom in")
        self.zoom_out = self._add(menu, "Zoom O&ut", "Ctrl+-", icon_name="zoom out")
        self.fit = self._add(menu, "Fit to Win&dow", "Ctrl+0", icon_name="fit")
        menu.addSeparator()
        self.themes, themes = QActionGroup(menu), menu.addMenu("&Theme")
        for choice in ("system", "light", "dark"):
            self.themes.addAction(self._add(themes, f"&{choice.capitalize()}", is_switch=True)).setData(choice)

    def _add_arrange(self, menu: QMenu) -> None:
        self.align = {edge: self._add(menu, f"Align {title}") for edge, title in _EDGES.items()}
        menu.addSeparator()
        self.distribute = [self._add(menu, f"Distribute {way}") for way in ("Across", "Down")]
        menu.addSeparator()
        self.lay_out = self._add(menu, "&Lay Out Again", "Ctrl+L")

    def _add_simulate(self, menu: QMenu) -> None:
        self.simulate = self._add(menu, "&Simulate", "F6", icon_name="simulate")
        self.simulate.setToolTip("Try the scenarios on many cases in virtual time. Nothing really runs. (F6)")
        self.cancel_simulation = self._add(menu, "&Cancel", "Shift+F6")
        menu.addSeparator()
        self.heat = self._add(menu, "&Heat Map", icon_name="heat", is_switch=True)
        self.heat.setToolTip("Colour each card by how long cases wait there")
        self.film = self._add(menu, "&Animation", icon_name="film", is_switch=True)
        self.film.setToolTip("Watch cases arrive, queue and leave")
        menu.addSeparator()
        self.save_report = self._add(menu, "Save &Report…", icon_name="file")
        self.save_report.setToolTip("One HTML page with the comparison, diagrams, charts, assumptions and seed")
        self.save_tables = self._add(menu, "Save CS&V Files…", icon_name="table")
        self.save_tables.setToolTip("Every case in cases.csv, and every event in events.csv")
        menu.addSeparator()
        self.fit_times = self._add(menu, "&Fit to Real Runs…", icon_name="fit times")
        self.fit_times.setToolTip("Take how long tasks last, and how often they fail, from this file's real runs")

    def _add(
        self, menu: QMenu, text: str, *shortcuts: str, icon_name: str | None = None, is_switch: bool = False
    ) -> QAction:
        action = menu.addAction(text)
        self._all.append(action)
        action.setShortcuts([QKeySequence(shortcut) for shortcut in shortcuts])
        action.setIconVisibleInMenu(False)
        action.setCheckable(is_switch)
        if shortcuts:
            action.setToolTip(
                f"{action.iconText()} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
            )
        if icon_name:
            self._icons[action] = icon_name
        return action

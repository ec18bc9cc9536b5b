"""The monkey works the window at random, from a seed."""

import random
import time
from collections import Counter

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QThread, QTimer, QTimerEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QApplication,
    QComboBox,
    QFileDialog,
    QLineEdit,
    QListView,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QTabBar,
    QWidget,
)
from shiboken6 import isValid

from support.monkey import input_events
from support.monkey.input_events import ALT, CONTROL, LEFT, MIDDLE, PLAIN, RIGHT, SHIFT
from wfdesigner.app.drag_list import DragList
from wfdesigner.app.view_actions import ViewActions
from wfdesigner.background import BackgroundRunner
from wfdesigner.features.runs.model.run_follower import RunFollower

KEYS = (
    *("Return", "Return", "Escape", "Tab", "Tab", "Shift+Tab", "Space", "Backspace", "Delete", "Home", "End", "Menu"),
    *(
        "Up",
        "Down",
        "Down",
        "Left",
        "Right",
        "Shift+Left",
        "Shift+Down",
        "PgDown",
        "Ctrl+Space",
        "Shift+Return",
        "Menu",
    ),
)
# Scripts are made of these and then run, so none of them names a path or a program that changes anything.
WORDS = (
    *("", " ", "0", "1", "3", "-1", "2.5", "1e999", "5 ms", "50%", "08:30", "true", "none", "text", "int", "list[int]"),
    *(
        "a",
        "step",
        "two words",
        "start",
        "end",
        "n",
        "n +",
        "n > 0",
        "[1, 2]",
        '"',
        "'",
        "{",
        "}",
        "(",
        "#",
        "\\",
        "%s",
    ),
    *("%s", "echo 1", "<b", "é\u00a0ß", "a\u2028b\u2029c", "\U0001f600", "one\ntwo", "\ufeff", "\t", "名前"),
)
# How often it does each kind of thing.
EVERYWHERE = {
    "use_a_command": 16,
    "use_a_button": 16,
    "use_the_canvas": 22,
    "use_a_field": 12,
    "use_a_choice": 6,
    "use_a_list": 6,
    "use_a_tab": 6,
    "use_a_key": 9,
    "poke_anything": 6,
    "change_the_file": 1,
}
EDITING = EVERYWHERE | {"use_a_command": 2, "use_a_button": 40, "use_a_field": 40, "use_a_choice": 16, "use_a_tab": 2}
PATIENCE = 120  # seconds, which only a window that hangs uses up
LONGEST_TIMER_MS = 400  # those up to this long put off the window's own work, and are not waited for


class Monkey:
    def __init__(self, user, watch, sample, seed):
        self.user = user
        self.window = user.window
        self.watch = watch
        self.sample = sample
        self.random_source = random.Random(seed)
        self.history = []  # what it has done, for the report of a failure
        self.used = Counter()  # by the captions of buttons and of the entries of menus
        self.weights = EVERYWHERE
        self.haste = 0  # the share of its steps after which it does not let the window catch up
        self.is_obliging = False  # whether it says yes to dialogs, rather than anything
        self.reached = set()  # the places of the commands that have really been triggered
        self._original = sample.read_bytes()
        self._files = 0
        self._ways_by_tab = {}
        self._read_the_menus()
        self.window.tabs.switched.connect(self._read_the_menus)
        self._is_over = False
        self._expect_a_question()

    def _read_the_menus(self):
        """Finds the commands of the tab in front. A command has the same place, such as File and Save, in every tab."""
        if self.window.tab not in self._ways_by_tab:  # only once, before any submenu has filled itself with entries
            self._ways_by_tab[self.window.tab] = input_events.ways_to_commands(self.window.menuBar())
        self.ways = self._ways_by_tab[self.window.tab]
        self.commands = {tuple(map(caption_of, way)): action for action, way in self.ways.items()}
        submenus = input_events.submenus_of(self.window.menuBar())
        for place, action in self.commands.items():
            source = submenus.get(action, action)  # such a submenu is filled when it opens
            source.triggered.connect(lambda *_, place=place: self.reached.add(place))

    def end(self):
        self._is_over = True
        self.close_dialogs()

    # ---- One step

    def walk(self, steps, is_patient=False):
        """Takes some steps.

        A patient monkey lets runs and simulations come to rest, so its steps are the same each time.
        """
        callbacks = {getattr(self, name): weight for name, weight in self.weights.items()}
        for _ in range(steps):
            if popup := QApplication.activePopupWidget():
                self.do(self.use_the_popup, popup)
            elif QApplication.activeModalWidget():
                self.do(self.use_the_dialog)
            elif self._is_stuck() and self.random_source.random() < 0.3:
                self.start_again()
            else:
                self.do(self.random_source.choices(list(callbacks), list(callbacks.values()))[0])
            if is_patient:
                self.user.until(self._is_at_rest, PATIENCE)
                self.settle()

    def do(self, callback, *arguments):
        self.history.append(callback.__name__)
        callback(*arguments)
        if self.random_source.random() < self.haste:
            self.note_details("in haste")
        else:
            self.settle()
        self.check()

    def note_details(self, *words):
        self.history[-1] += " " + " ".join(map(repr, words))

    def settle(self):
        """Lets the window do all that it has put off, so that a seed means the same on a slow machine."""
        deadline = time.monotonic() + PATIENCE
        hurried = set()
        while True:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            assert time.monotonic() < deadline, self.report("the window never came to rest")
            if any(one.is_busy for one in self.window.findChildren(BackgroundRunner)) and not self._is_following_work():
                time.sleep(0.001)
            elif due := [timer for timer in self._put_off() if timer not in hurried]:
                hurried.add(due[0])
                _fire(due[0])
            else:
                break
        self.window.show()
        front = QApplication.activeModalWidget() or self.window
        if not QApplication.activePopupWidget() and not front.isActiveWindow():
            front.activateWindow()  # as a window manager would
            QApplication.processEvents()

    def check(self):
        assert not self.watch.tracebacks, self.report(self.watch.tracebacks[0])
        document = self.user.document
        canvas = self.user.canvas
        source = self.user.workspace.source
        layout = document.page.layout if document.page else None
        assert canvas.scene.layout is layout, self.report("the canvas shows another picture than the document's")
        for key in document.selection:
            assert key in layout.boxes or key in layout.edge_routes, self.report(f"{key} is selected, and not there")
        assert isinstance(document.selected_key, str) or not canvas.context_pad.isVisible(), self.report(
            "the pad has no card"
        )
        if source.isVisible():
            shown = source.document().toRawText().replace("\u2029", "\n")
            assert (source.exact_text, shown) == (document.text, source.positions.shown), self.report("the source")

    def report(self, message):
        return "\n".join([message, f"after {len(self.history)} steps, of which the last were:", *self.history[-25:]])

    def start_again(self, text=None):
        self.close_dialogs()
        self.history.append("start_again")
        self.watch.cancel_runs()
        for tab in self.window.tabs.built:
            self.window.tabs.remove(tab)
        self.sample.write_bytes(text.encode() if text else self._original)
        try:
            self.user.open(self.sample)
        except AssertionError as error:
            document = self.user.document
            state = f"{document.path} is open, with the page {document.page and document.page.diagram_path}"
            raise AssertionError(self.report(f"the sample did not open again: {state}")) from error
        self.window.commands.all_of(ViewActions.show_view)[0].trigger()
        self.settle()

    def close_dialogs(self):
        deadline = time.monotonic() + PATIENCE
        while front := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            assert time.monotonic() < deadline, self.report(f"{front} does not close")
            front.close()
            self.settle()

    def _is_stuck(self):
        return self.user.document.parsed is None or self.user.document.parsed.is_broken

    def _is_at_rest(self):
        followers = self.window.findChildren(RunFollower)
        is_running = any(one.is_live and not (one.run and one.run.questions()) for one in followers)
        return not is_running and self.window.simulator.progress is None

    def _is_following_work(self):
        """Tells whether a run or a simulation is going on, which the monkey does not wait for."""
        return self.window.simulator.progress is not None or self.window.follower.state in ("running", "stopping")

    def _put_off(self):
        timers = self.window.findChildren(QTimer)
        return [one for one in timers if one.isSingleShot() and one.isActive() and one.interval() <= LONGEST_TIMER_MS]

    # ---- What there is to use

    def shown(self, kind):
        front = QApplication.activeModalWidget() or self.window
        return [
            one for one in front.findChildren(kind) if one.isVisible() and one.isEnabled() and one.window() is front
        ]

    def own_buttons(self):
        """Returns the buttons to choose from.

        Those of commands are seldom among them, as commands have their own turn.
        """
        buttons = self.shown(QAbstractButton)
        if self.random_source.random() < 0.2:
            return buttons
        return [one for one in buttons if not self.is_for_a_command(one)] or buttons

    def is_for_a_command(self, button):
        return button.inherits("QToolButton") and button.defaultAction() in self.ways

    def least_used(self, things, name_of):
        """Picks one of the least used things half of the time, and otherwise any."""
        if self.random_source.random() < 0.5:
            least = min(self.used[name_of(one)] for one in things)
            things = [one for one in things if self.used[name_of(one)] == least]
        thing = self.random_source.choice(things)
        self.used[name_of(thing)] += 1
        self.note_details(name_of(thing))
        return thing

    def point_in(self, widget):
        return QPoint(
            self.random_source.randrange(max(1, widget.width())), self.random_source.randrange(max(1, widget.height()))
        )

    def point_on_canvas(self):
        """Picks a pixel on a node, at its edge, on an arrow, or anywhere."""
        view = self.user.canvas.view
        page = self.user.document.page
        points = []
        if page:
            for box in page.layout.boxes.values():
                points += [box.centre, box.centre, box.centre, (box.right, box.centre.y)]
            for edge_route in page.layout.edge_routes.values():
                first, second = edge_route.route[-2:]
                points.append(((first.x + second.x) / 2, (first.y + second.y) / 2))
        pixels = [view.mapFromScene(QPointF(*point)) for point in points]
        pixels = [pixel for pixel in pixels if view.viewport().rect().contains(pixel)]
        return (
            self.random_source.choice(pixels)
            if pixels and self.random_source.random() < 0.85
            else self.point_in(view.viewport())
        )

    # ---- Actions

    def enabled_commands(self):
        return [action for action, way in self.ways.items() if all(entry.isEnabled() for entry in way)]

    def use_a_command(self, action=None):
        action = self.least_used([action] if action else self.enabled_commands(), caption_of)
        is_for_the_canvas = action.shortcutContext() == Qt.ShortcutContext.WidgetShortcut
        if action.shortcuts() and not is_for_the_canvas and not self.is_obliging and self.random_source.random() < 0.6:
            input_events.press(self.window, self.random_source.choice(action.shortcuts()).toString())
        else:
            input_events.follow(self.window.menuBar(), self.ways[action])
            if (menu := input_events.submenus_of(self.window.menuBar()).get(action)) and menu.isVisible():
                input_events.pick(menu, self.random_source.choice(input_events.entries_of(menu)))

    def use_a_button(self, button=None):
        if buttons := self.own_buttons():
            button = self.least_used([button] if button else buttons, name_of)
            input_events.click(button, QPoint(8, button.height() // 2) if button.inherits("QCheckBox") else None)

    def use_the_canvas(self):
        viewport = self.user.canvas.view.viewport()
        if not viewport.isVisible():
            return self.use_a_field()
        at, to = self.point_on_canvas(), self.point_on_canvas()
        keys = self.random_source.choice(["Escape", "Delete", "Ctrl+Z", "Alt+Up", "Ctrl+D", "Tab", "F2", "Ctrl+3"])
        modifiers = self.random_source.choice([PLAIN, PLAIN, SHIFT, CONTROL, ALT])
        gestures = {
            "click": lambda: input_events.click(viewport, at),
            "click again": lambda: input_events.click(viewport, at),
            "click with a key": lambda: input_events.click(viewport, at, modifiers=modifiers),
            "right click": lambda: input_events.click(viewport, at, RIGHT),
            "double click": lambda: input_events.double_click(viewport, at),
            "drag": lambda: input_events.drag(viewport, at, viewport, to, LEFT, modifiers),
            "interrupted drag": lambda: input_events.drag(
                viewport, at, viewport, to, meanwhile=lambda: input_events.press(self.window, keys)
            ),
            "pan": lambda: input_events.drag(viewport, at, viewport, at + QPoint(40, 25), MIDDLE),
            "wheel": lambda: input_events.wheel(viewport, at, self.random_source.choice([-240, 120]), modifiers),
            "hover": lambda: input_events.hover(viewport, at),
        }
        gesture = self.random_source.choice(list(gestures))
        self.note_details(gesture, at.toTuple(), to.toTuple(), keys)
        return gestures[gesture]()

    def use_a_field(self):
        if not (fields := self.shown(QLineEdit) + self.shown(QPlainTextEdit)):
            return
        field = QApplication.focusWidget()
        if field not in fields or self.random_source.random() < 0.4:
            field = self.least_used(fields, name_of)
            input_events.click(field)
        if self.random_source.random() < 0.6 and field is not self.user.workspace.source:
            input_events.press(self.window, "Ctrl+A")
        text = self.random_source.choice(WORDS)
        then = self.random_source.choice(["Return", "Return", "Tab", None, None])
        self.note_details(text, then)
        input_events.write(self.window, text)
        if then:
            input_events.press(self.window, then)

    def use_a_choice(self):
        if boxes := self.shown(QComboBox):
            input_events.click(self.least_used(boxes, name_of))

    def use_a_list(self):
        if not (views := [view for view in self.shown(QAbstractItemView) if view.model().rowCount()]):
            return
        view = self.least_used(views, name_of)
        index = view.model().index(self.random_source.randrange(view.model().rowCount()), 0)
        view.scrollTo(index, QAbstractItemView.ScrollHint.EnsureVisible)
        at = view.visualRect(index).center()
        canvas = self.user.canvas.view.viewport()
        how = self.random_source.choice(["click", "tick", "double click", "carry"])
        self.note_details(index.row(), how)
        if how == "carry" and isinstance(view, DragList) and canvas.isVisible():
            input_events.drag(view.viewport(), at, canvas, self.point_on_canvas())
        elif how == "double click":
            input_events.double_click(view.viewport(), at)
        else:
            input_events.click(
                view.viewport(), QPoint(view.visualRect(index).left() + 12, at.y()) if how == "tick" else at
            )

    def use_a_tab(self):
        if tabs := [(bar, index) for bar in self.shown(QTabBar) for index in range(bar.count())]:
            bar, index = self.least_used(tabs, lambda tab: tab[0].tabText(tab[1]).partition(" (")[0])
            input_events.click(bar, bar.tabRect(index).center())

    def use_a_key(self):
        shortcuts = ("Ctrl+C", "Ctrl+V", "Ctrl+X", "Ctrl+A", "Ctrl+Z", "Ctrl+Delete")
        keys = self.random_source.choice(KEYS + shortcuts)
        self.note_details(keys)
        input_events.press(self.window, keys)

    def poke_anything(self):
        """Uses the mouse on any widget, which reaches charts, sliders and the minimap."""
        if not (widgets := self.shown(QWidget)):  # a dialog is disabled while it sends its answer
            return
        widget = self.least_used(widgets, lambda one: type(one).__name__)
        widget = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        at, to = self.point_in(widget), self.point_in(widget)
        gestures = {
            "click": lambda: input_events.click(widget, at),
            "right click": lambda: input_events.click(widget, at, RIGHT),
            "double click": lambda: input_events.double_click(widget, at),
            "drag": lambda: input_events.drag(widget, at, widget, to),
            "wheel": lambda: input_events.wheel(widget, at, 120, self.random_source.choice([PLAIN, CONTROL])),
            "hover": lambda: input_events.hover(widget, at),
        }
        gesture = self.random_source.choice(list(gestures))
        self.note_details(gesture, at.toTuple())
        gestures[gesture]()

    def change_the_file(self):
        """Changes the file as another editor would, and has the window check it, as the watcher's timing varies."""
        file_manager = self.window.file_actions.file_manager
        if file_manager.file and file_manager.file.is_relative_to(self.user.project.folder):
            text = self._original.decode()
            changed = self.random_source.choice(
                [text + f"# {len(self.history)}\n", "workflow X {\n}\n", text + "task {", ""]
            )
            file_manager.file.write_bytes(changed.encode())
            file_manager.check_disk()

    def use_the_popup(self, popup):
        if self.random_source.random() < 0.1:
            self.random_source.choice([self.change_the_file, self.use_a_key])()
        elif isinstance(popup, QMenu):
            if entries := input_events.entries_of(popup):
                input_events.pick(popup, self.least_used(entries, caption_of))
            else:
                input_events.press(self.window, "Escape")
        else:  # the list of a choice, or of completions
            steps = self.random_source.randrange(-3, 9)
            self.note_details(steps)
            for keys in [*["Down"] * steps, *["Up"] * -steps, "Return"]:
                input_events.press(self.window, keys)

    def use_the_dialog(self):
        callbacks = [self.use_a_button, self.use_a_button, self.use_a_field, self.use_a_key, self.use_a_choice]
        callback = self.random_source.choice(
            [*callbacks, self.use_a_tab, self.use_a_list, self.poke_anything, self.accept_the_dialog]
        )
        self.note_details(callback.__name__)
        callback()

    def accept_the_dialog(self):
        buttons = [one for one in self.shown(QAbstractButton) if one.inherits("QPushButton") and one.isDefault()]
        if buttons:
            input_events.click(buttons[0])
        else:
            input_events.press(self.window, "Escape")

    # ---- Questions, which hold up the step that has led to them

    def _expect_a_question(self):
        if not self._is_over:
            QTimer.singleShot(2, self.window, self._answer)

    def _answer(self):
        self._expect_a_question()
        box = QApplication.activeModalWidget()
        if not isinstance(box, QMessageBox | QFileDialog) or not QThread.currentThread().loopLevel():
            return
        if box.property("answered"):
            return
        box.setProperty("answered", True)
        if not self.is_obliging and self.random_source.random() < 0.15:
            self.history.append("change_the_file under a question")
            self.change_the_file()
            self.settle()
        if isinstance(box, QMessageBox):
            button = box.buttons()[0] if self.is_obliging else self.random_source.choice(box.buttons())
            self.history.append(f"answer {box.windowTitle()!r} {button.text()!r}")
            button.click()
        elif self.is_obliging or self.random_source.random() < 0.8:
            path = self._path_for(box)
            self.history.append(f"choose {path.name!r}")
            box.findChild(QListView, "listView").clearSelection()
            box.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            box.accept()
        if isValid(box) and box.isVisible():
            box.reject()

    def _path_for(self, dialog):
        """Returns a path for a file dialog, always inside the test's own folder."""
        folder = self.sample.parent
        self._files += 1
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            (made := folder / f"folder {self._files}").mkdir()
            return made
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            return folder / f"saved {self._files}"
        return self.random_source.choice(sorted(folder.glob("*.wfsl")))


def caption_of(action):
    return action.text().replace("&", "").partition("\t")[0]


def name_of(widget):
    words = widget.text() if isinstance(widget, QAbstractButton) else ""
    return words.replace("&", "") or widget.accessibleName() or type(widget).__name__


def _fire(timer):
    """Fires a timer as if its time had come."""
    QApplication.sendEvent(timer, QTimerEvent(timer.timerId()))

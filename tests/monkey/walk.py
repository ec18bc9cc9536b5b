"""Someone who works the window at random, from a seed."""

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

from monkey import hands
from monkey.hands import ALT, CONTROL, LEFT, MIDDLE, PLAIN, RIGHT, SHIFT
from wfdesigner.background import Background
from wfdesigner.panels.shelf import Shelf
from wfdesigner.running.monitor import Monitor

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
        self.user, self.window, self.watch, self.sample = user, user.window, watch, sample
        self.chance = random.Random(seed)
        self.story = []  # what it has done, for the report of a failure
        self.used = Counter()  # by the captions of buttons and of the entries of menus
        self.weights = EVERYWHERE
        self.haste = 0  # the share of its steps after which it does not let the window catch up
        self.is_obliging = False  # whether it says yes to dialogs, rather than anything
        self.ways = hands.ways_to_commands(self.window.menuBar())
        self.reached = set()  # the commands that have really been triggered
        self._original = sample.read_bytes()
        self._files = 0
        for action in self.ways:
            action.triggered.connect(lambda *_, action=action: self.reached.add(action))
        for action, menu in hands.submenus_of(self.window.menuBar()).items():
            if action in self.ways:  # it is filled when it opens
                menu.triggered.connect(lambda *_, action=action: self.reached.add(action))
        self._is_over = False
        self._expect_a_question()

    def end(self):
        self._is_over = True
        self.close_dialogs()

    # ---- One step

    def walk(self, steps, is_patient=False):
        """A patient monkey lets runs and simulations come to rest, so its steps are the same every time."""
        deeds = {getattr(self, name): weight for name, weight in self.weights.items()}
        for _ in range(steps):
            if popup := QApplication.activePopupWidget():
                self.do(self.use_the_popup, popup)
            elif QApplication.activeModalWidget():
                self.do(self.use_the_dialog)
            elif self._is_stuck() and self.chance.random() < 0.3:
                self.start_again()
            else:
                self.do(self.chance.choices(list(deeds), list(deeds.values()))[0])
            if is_patient:
                self.user.until(self._is_at_rest, PATIENCE)
                self.settle()

    def do(self, deed, *arguments):
        self.story.append(deed.__name__)
        deed(*arguments)
        if self.chance.random() < self.haste:
            self.say("in haste")
        else:
            self.settle()
        self.check()

    def say(self, *words):
        self.story[-1] += " " + " ".join(map(repr, words))

    def settle(self):
        """Lets the window do all that it has put off, so that a seed means the same on a slow machine."""
        deadline = time.monotonic() + PATIENCE
        hurried = set()
        while True:
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            assert time.monotonic() < deadline, self.report("the window never came to rest")
            if any(one.is_busy for one in self.window.findChildren(Background)) and not self._is_following_work():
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
        document, canvas, source = self.user.document, self.user.canvas, self.user.workspace.source
        picture = document.sheet.picture if document.sheet else None
        assert canvas.scene.picture is picture, self.report("the canvas shows another picture than the document's")
        for key in document.selection:
            assert key in picture.boxes or key in picture.courses, self.report(f"{key} is selected, and not there")
        assert isinstance(document.chosen, str) or not canvas.pad.isVisible(), self.report("the pad has no card")
        if source.isVisible():
            shown = source.document().toRawText().replace("\u2029", "\n")
            assert (source.exact_text, shown) == (document.text, source.positions.shown), self.report("the source")

    def report(self, trouble):
        return "\n".join([trouble, f"after {len(self.story)} steps, of which the last were:", *self.story[-25:]])

    def start_again(self, text=None):
        self.close_dialogs()
        self.story.append("start_again")
        self.watch.cancel_runs()
        self.window.filing.keeper.close()
        self.sample.write_bytes(text.encode() if text else self._original)
        self.user.open(self.sample)
        self.window.commands.views.actions()[0].trigger()
        self.settle()

    def close_dialogs(self):
        deadline = time.monotonic() + PATIENCE
        while front := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            assert time.monotonic() < deadline, self.report(f"{front} does not close")
            front.close()
            self.settle()

    def _is_stuck(self):
        return self.user.document.draft is None or self.user.document.draft.is_broken

    def _is_at_rest(self):
        monitors = self.window.findChildren(Monitor)
        is_running = any(one.is_live and not (one.run and one.run.questions()) for one in monitors)
        return not is_running and self.window.simulator.progress is None

    def _is_following_work(self):
        """Runs and simulations go on beside the monkey, as they do beside a person."""
        return self.window.simulator.progress is not None or self.window.monitor.state in ("running", "stopping")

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
        """Those that stand for a command are among them once in a while, since the commands have their own turn."""
        buttons = self.shown(QAbstractButton)
        if self.chance.random() < 0.2:
            return buttons
        return [one for one in buttons if not self.is_for_a_command(one)] or buttons

    def is_for_a_command(self, button):
        return button.inherits("QToolButton") and button.defaultAction() in self.ways

    def least_used(self, things, name_of):
        """Half of the time it is one of those that have been used least, and otherwise any."""
        if self.chance.random() < 0.5:
            least = min(self.used[name_of(one)] for one in things)
            things = [one for one in things if self.used[name_of(one)] == least]
        thing = self.chance.choice(things)
        self.used[name_of(thing)] += 1
        self.say(name_of(thing))
        return thing

    def point_in(self, widget):
        return QPoint(self.chance.randrange(max(1, widget.width())), self.chance.randrange(max(1, widget.height())))

    def point_on_canvas(self):
        """On a node, at its edge, on an arrow, or anywhere."""
        view, sheet = self.user.canvas.view, self.user.document.sheet
        places = []
        if sheet:
            for box in sheet.picture.boxes.values():
                places += [box.centre, box.centre, box.centre, (box.right, box.centre.y)]
            for course in sheet.picture.courses.values():
                first, second = course.route[-2:]
                places.append(((first.x + second.x) / 2, (first.y + second.y) / 2))
        pixels = [view.mapFromScene(QPointF(*place)) for place in places]
        pixels = [pixel for pixel in pixels if view.viewport().rect().contains(pixel)]
        return self.chance.choice(pixels) if pixels and self.chance.random() < 0.85 else self.point_in(view.viewport())

    # ---- Deeds

    def enabled_commands(self):
        return [action for action, way in self.ways.items() if all(entry.isEnabled() for entry in way)]

    def use_a_command(self, action=None):
        action = self.least_used([action] if action else self.enabled_commands(), caption_of)
        is_for_the_canvas = action.shortcutContext() == Qt.ShortcutContext.WidgetShortcut
        if action.shortcuts() and not is_for_the_canvas and not self.is_obliging and self.chance.random() < 0.6:
            hands.press(self.window, self.chance.choice(action.shortcuts()).toString())
        else:
            hands.follow(self.window.menuBar(), self.ways[action])
            if (menu := hands.submenus_of(self.window.menuBar()).get(action)) and menu.isVisible():
                hands.pick(menu, self.chance.choice(hands.entries_of(menu)))

    def use_a_button(self, button=None):
        if buttons := self.own_buttons():
            button = self.least_used([button] if button else buttons, name_of)
            hands.click(button, QPoint(8, button.height() // 2) if button.inherits("QCheckBox") else None)

    def use_the_canvas(self):
        viewport = self.user.canvas.view.viewport()
        if not viewport.isVisible():
            return self.use_a_field()
        at, to = self.point_on_canvas(), self.point_on_canvas()
        keys = self.chance.choice(["Escape", "Delete", "Ctrl+Z", "Alt+Up", "Ctrl+D", "Tab", "F2", "Ctrl+3"])
        modifiers = self.chance.choice([PLAIN, PLAIN, SHIFT, CONTROL, ALT])
        gestures = {
            "click": lambda: hands.click(viewport, at),
            "click again": lambda: hands.click(viewport, at),
            "click with a key": lambda: hands.click(viewport, at, modifiers=modifiers),
            "right click": lambda: hands.click(viewport, at, RIGHT),
            "double click": lambda: hands.double_click(viewport, at),
            "drag": lambda: hands.drag(viewport, at, viewport, to, LEFT, modifiers),
            "interrupted drag": lambda: hands.drag(
                viewport, at, viewport, to, meanwhile=lambda: hands.press(self.window, keys)
            ),
            "pan": lambda: hands.drag(viewport, at, viewport, at + QPoint(40, 25), MIDDLE),
            "wheel": lambda: hands.wheel(viewport, at, self.chance.choice([-240, 120]), modifiers),
            "hover": lambda: hands.hover(viewport, at),
        }
        gesture = self.chance.choice(list(gestures))
        self.say(gesture, at.toTuple(), to.toTuple(), keys)
        return gestures[gesture]()

    def use_a_field(self):
        if not (fields := self.shown(QLineEdit) + self.shown(QPlainTextEdit)):
            return
        field = QApplication.focusWidget()
        if field not in fields or self.chance.random() < 0.4:
            field = self.least_used(fields, name_of)
            hands.click(field)
        if self.chance.random() < 0.6 and field is not self.user.workspace.source:
            hands.press(self.window, "Ctrl+A")
        text, then = self.chance.choice(WORDS), self.chance.choice(["Return", "Return", "Tab", None, None])
        self.say(text, then)
        hands.write(self.window, text)
        if then:
            hands.press(self.window, then)

    def use_a_choice(self):
        if boxes := self.shown(QComboBox):
            hands.click(self.least_used(boxes, name_of))

    def use_a_list(self):
        if not (views := [view for view in self.shown(QAbstractItemView) if view.model().rowCount()]):
            return
        view = self.least_used(views, name_of)
        index = view.model().index(self.chance.randrange(view.model().rowCount()), 0)
        view.scrollTo(index, QAbstractItemView.ScrollHint.EnsureVisible)
        at, canvas = view.visualRect(index).center(), self.user.canvas.view.viewport()
        how = self.chance.choice(["click", "tick", "double click", "carry"])
        self.say(index.row(), how)
        if how == "carry" and isinstance(view, Shelf) and canvas.isVisible():
            hands.drag(view.viewport(), at, canvas, self.point_on_canvas())
        elif how == "double click":
            hands.double_click(view.viewport(), at)
        else:
            hands.click(view.viewport(), QPoint(view.visualRect(index).left() + 12, at.y()) if how == "tick" else at)

    def use_a_tab(self):
        if tabs := [(bar, index) for bar in self.shown(QTabBar) for index in range(bar.count())]:
            bar, index = self.least_used(tabs, lambda tab: tab[0].tabText(tab[1]).partition(" (")[0])
            hands.click(bar, bar.tabRect(index).center())

    def use_a_key(self):
        shortcuts = ("Ctrl+C", "Ctrl+V", "Ctrl+X", "Ctrl+A", "Ctrl+Z", "Ctrl+Delete")
        self.say(keys := self.chance.choice(KEYS + shortcuts))
        hands.press(self.window, keys)

    def poke_anything(self):
        """Charts, sliders, the minimap and the rest, with each thing that a mouse does."""
        if not (widgets := self.shown(QWidget)):  # a dialog is disabled while it sends its answer
            return
        widget = self.least_used(widgets, lambda one: type(one).__name__)
        widget = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        at, to = self.point_in(widget), self.point_in(widget)
        gestures = {
            "click": lambda: hands.click(widget, at),
            "right click": lambda: hands.click(widget, at, RIGHT),
            "double click": lambda: hands.double_click(widget, at),
            "drag": lambda: hands.drag(widget, at, widget, to),
            "wheel": lambda: hands.wheel(widget, at, 120, self.chance.choice([PLAIN, CONTROL])),
            "hover": lambda: hands.hover(widget, at),
        }
        self.say(gesture := self.chance.choice(list(gestures)), at.toTuple())
        gestures[gesture]()

    def change_the_file(self):
        """As another editor would. The watcher's news comes at no fixed time, so the window is told to look."""
        keeper = self.window.filing.keeper
        if keeper.file and keeper.file.is_relative_to(self.user.project.folder):
            text = self._original.decode()
            changed = self.chance.choice([text + f"# {len(self.story)}\n", "workflow X {\n}\n", text + "task {", ""])
            keeper.file.write_bytes(changed.encode())
            keeper.look_at_disk()

    def use_the_popup(self, popup):
        if self.chance.random() < 0.1:
            self.chance.choice([self.change_the_file, self.use_a_key])()
        elif isinstance(popup, QMenu):
            if entries := hands.entries_of(popup):
                hands.pick(popup, self.least_used(entries, caption_of))
            else:
                hands.press(self.window, "Escape")
        else:  # the list of a choice, or of completions
            self.say(steps := self.chance.randrange(-3, 9))
            for keys in [*["Down"] * steps, *["Up"] * -steps, "Return"]:
                hands.press(self.window, keys)

    def use_the_dialog(self):
        deeds = [self.use_a_button, self.use_a_button, self.use_a_field, self.use_a_key, self.use_a_choice]
        deed = self.chance.choice([*deeds, self.use_a_tab, self.use_a_list, self.poke_anything, self.accept_the_dialog])
        self.say(deed.__name__)
        deed()

    def accept_the_dialog(self):
        buttons = [one for one in self.shown(QAbstractButton) if one.inherits("QPushButton") and one.isDefault()]
        hands.click(buttons[0]) if buttons else hands.press(self.window, "Escape")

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
        if not self.is_obliging and self.chance.random() < 0.15:
            self.story.append("change_the_file under a question")
            self.change_the_file()
            self.settle()
        if isinstance(box, QMessageBox):
            button = box.buttons()[0] if self.is_obliging else self.chance.choice(box.buttons())
            self.story.append(f"answer {box.windowTitle()!r} {button.text()!r}")
            button.click()
        elif self.is_obliging or self.chance.random() < 0.8:
            self.story.append(f"choose {(path := self._path_for(box)).name!r}")
            box.findChild(QListView, "listView").clearSelection()
            box.findChild(QLineEdit, "fileNameEdit").setText(str(path))
            box.accept()
        if isValid(box) and box.isVisible():
            box.reject()

    def _path_for(self, dialog):
        """Always inside the test's own folder."""
        folder = self.sample.parent
        self._files += 1
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            (made := folder / f"folder {self._files}").mkdir()
            return made
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            return folder / f"saved {self._files}"
        return self.chance.choice(sorted(folder.glob("*.wfsl")))


def caption_of(action):
    return action.text().replace("&", "").partition("\t")[0]


def name_of(widget):
    words = widget.text() if isinstance(widget, QAbstractButton) else ""
    return words.replace("&", "") or widget.accessibleName() or type(widget).__name__


def _fire(timer):
    """As if its time had come."""
    QApplication.sendEvent(timer, QTimerEvent(timer.timerId()))

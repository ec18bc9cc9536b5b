"""Works the window with the mouse and the keyboard. Events enter at the window, as the system's do."""

import time

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QFileDialog,
    QLabel,
    QLineEdit,
    QListView,
    QWidget,
)

from wfdesigner.app.main_window import MainWindow
from wfsl.diagram.geometry import Point

LEFT = Qt.MouseButton.LeftButton
RIGHT = Qt.MouseButton.RightButton
PLAIN = Qt.KeyboardModifier.NoModifier


def click_at(handle, pixel, button, modifiers):
    if button == RIGHT:
        # Qt gives the context menu to the widget that the pointer last moved over, and ignores a move of no distance.
        QTest.mouseMove(handle, pixel + QPoint(1, 0))
        QTest.mouseMove(handle, pixel)
    QTest.mouseClick(handle, button, modifiers, pixel)


class User:
    def __init__(self, project, **options):
        self.project = project
        self.window = MainWindow(**options)
        self.window.resize(1500, 900)
        self.window.show()
        self.come_back()

    @property
    def document(self):
        return self.window.document

    @property
    def canvas(self):
        return self.window.canvas

    @property
    def workspace(self):
        return self.window.workspace

    def leave(self):
        for tab in self.window.tabs.built:
            if tab.follower.is_live and tab.follower.run:
                tab.follower.run.cancel()
            tab.close_file()
        self.window.close()
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        QApplication.clipboard().clear()

    def come_back(self):
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def open(self, source):
        """Opens a text or a file afresh, in place of the file in front."""
        self.window.tab.close_file()
        return self.open_beside(source)

    def open_beside(self, source):
        path = self.project.flow(source) if isinstance(source, str) else source
        self.window.file_actions.open(path)
        self.until(lambda: self.document.path == path.resolve() and self.document.is_drawn)
        return path

    def until(self, condition, patience=30):
        deadline = time.monotonic() + patience
        while not (found := condition()):
            assert time.monotonic() < deadline, f"it never happened; the window says: {self.notice}"
            self.pause(0.01)
        return found

    def pause(self, seconds=0.03):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            QApplication.processEvents()
            time.sleep(0.002)
        QApplication.processEvents()  # the timers that came due while a busy machine held this process up

    # ---- What there is to see

    @property
    def text(self):
        return self.document.text

    @property
    def notice(self):
        return self.window.notice.label.text() if self.window.notice.isVisible() else ""

    @property
    def rules(self):
        return [" ".join(rule.at.text.split()) for rule in self.document.page.workflow.rules]

    def box(self, key):
        return self.document.page.layout.boxes[key]

    def pixel_of(self, where):
        """Returns the window's pixel for a widget, a node, an arrow or a point of the diagram.

        A pixel is passed through.
        """
        if isinstance(where, QPoint):
            return where
        if isinstance(where, QWidget):
            return where.mapTo(self.window, where.rect().center())
        if isinstance(where, str):
            where = self.box(where).centre
        elif not isinstance(where, Point):
            a, b = self.document.page.layout.edge_routes[where].route[-2:]
            where = Point((a.x + b.x) / 2, (a.y + b.y) / 2)
        return self.canvas.view.viewport().mapTo(self.window, self.canvas.view.mapFromScene(QPointF(*where)))

    def row_of(self, view, caption):
        items = map(view.item, range(view.count()))
        item = next(one for one in items if caption in (one.text(), one.data(Qt.ItemDataRole.AccessibleTextRole)))
        view.scrollToItem(item)
        return view.viewport().mapTo(self.window, view.visualItemRect(item).center())

    def control(self, name, nth=0, kind=QWidget):
        """Finds a widget by its accessible name or its text, and scrolls it into view."""
        self.pause()

        def shown():
            return [
                widget
                for widget in self.window.findChildren(kind)
                if widget.isVisible()
                and name
                in (
                    widget.accessibleName(),
                    isinstance(widget, QAbstractButton) and widget.text(),
                    isinstance(widget, QLabel) and widget.objectName(),
                )
            ]

        self.until(lambda: len(shown()) > max(nth, -nth - 1))  # a form follows the canvas a moment later
        widget = sorted(shown(), key=lambda one: self.pixel_of(one).y())[nth]
        if (form := self.workspace.inspector.form).isAncestorOf(widget):
            form.ensureWidgetVisible(widget)
        return widget

    # ---- The mouse and the keyboard

    def click(self, where, modifiers=PLAIN, button=LEFT):
        click_at(self.window.windowHandle(), self.pixel_of(where), button, modifiers)
        self.pause()

    def double_click(self, where):
        QTest.mouseDClick(self.window.windowHandle(), LEFT, PLAIN, self.pixel_of(where))
        self.pause()

    def drag(self, start, end, before_release=None):
        handle = self.window.windowHandle()
        start, end = map(self.pixel_of, (start, end))
        QTest.mousePress(handle, LEFT, PLAIN, start)
        for step in range(1, 5):
            QTest.mouseMove(handle, start + (end - start) * step / 4)
        if before_release:
            before_release()
        QTest.mouseRelease(handle, LEFT, PLAIN, end)
        self.pause()

    def connect(self, source, target):
        self.drag(Point(self.box(source).right, self.box(source).centre.y), target)

    def press(self, *keys):
        for key in keys:
            combination = QKeySequence(key)[0]
            QTest.keyClick(self._focused(), combination.key(), combination.keyboardModifiers())
            self.pause()

    def type(self, text, then="Return"):
        for letter in text:
            QTest.keyClick(QApplication.focusWidget(), letter)
        if then:
            self.press(then)

    def push(self, name, nth=0):
        self.click(self.control(name, nth))

    def pick(self, caption):
        """Clicks an entry of the menu that is open."""
        menu = self.until(QApplication.activePopupWidget)
        action = next(one for one in menu.actions() if one.text().replace("&", "").partition("\t")[0] == caption)
        QTest.mouseClick(menu.windowHandle(), LEFT, PLAIN, menu.actionGeometry(action).center())
        self.pause()

    def click_nothing(self):
        """Clicks the empty canvas, which opens the workflow's own form."""
        self.click(self.canvas.view.viewport().mapTo(self.window, QPoint(30, 70)))

    def fill(self, name, text, nth=0):
        self.push(name, nth)
        self.press("Ctrl+A", "Backspace")
        self.type(text)
        self.come_back()

    def choose(self, name, caption, nth=0):
        box = self.control(name, nth, QComboBox)
        box.setCurrentText(caption)
        assert box.currentText() == caption
        box.activated.emit(box.currentIndex())
        self.pause()

    def will_answer(self, *answers):
        """Answers the dialogs that the next action opens, each with a button's text or, for a file dialog, a path."""
        waiting = list(answers)
        timer = QTimer(self.window, interval=20)

        def answer():
            if (box := QApplication.activeModalWidget()) is None:
                return
            if len(waiting) == 1:
                timer.stop()
            if isinstance(box, QFileDialog):
                box.findChild(QListView, "listView").clearSelection()  # or the proposed file would win
                box.findChild(QLineEdit, "fileNameEdit").setText(str(waiting.pop(0)))
                box.accept()
            else:
                words = waiting.pop(0)
                next(button for button in box.findChildren(QAbstractButton) if button.text() == words).click()

        timer.timeout.connect(answer)
        timer.start()
        return waiting

    def _focused(self):
        return (QApplication.activePopupWidget() or QApplication.activeModalWidget() or self.window).windowHandle()

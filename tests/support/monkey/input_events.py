"""The single things that a monkey can do. Each is made of real mouse and key events."""

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QScrollArea

from support.user import click_at

LEFT, MIDDLE, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton, Qt.MouseButton.RightButton
KEY_TEXTS = {"Space": " ", "Return": "\r", "Tab": "\t"}
PLAIN = Qt.KeyboardModifier.NoModifier
SHIFT, CONTROL, ALT = (
    Qt.KeyboardModifier.ShiftModifier,
    Qt.KeyboardModifier.ControlModifier,
    Qt.KeyboardModifier.AltModifier,
)


def in_window(widget, point=None):
    """The window in which a point of a widget lies, and where, once it has been scrolled into view."""
    point = widget.rect().center() if point is None else point
    parent = widget
    while parent := parent.parentWidget():
        if isinstance(parent, QScrollArea) and parent.widget().isAncestorOf(widget):
            parent.ensureVisible(*widget.mapTo(parent.widget(), point).toTuple(), 0, 20)
    top = widget.window()
    return top.windowHandle(), widget.mapTo(top, point)


def click(widget, point=None, button=LEFT, modifiers=PLAIN):
    click_at(*in_window(widget, point), button, modifiers)


def double_click(widget, point=None):
    handle, at = in_window(widget, point)
    QTest.mouseDClick(handle, LEFT, PLAIN, at)


def drag(widget, start, target, end, button=LEFT, modifiers=PLAIN, meanwhile=None):
    handle, first = in_window(widget, start)
    last = in_window(target, end)[1]
    QTest.mousePress(handle, button, modifiers, first)
    for step in (1, 2, 3):
        QTest.mouseMove(handle, first + (last - first) * step / 3)
        if meanwhile and step == 2:
            meanwhile()
    QTest.mouseRelease(handle, button, modifiers, last)


def hover(widget, point):
    QTest.mouseMove(*in_window(widget, point))
    QApplication.sendEvent(widget, QHelpEvent(QEvent.Type.ToolTip, point, widget.mapToGlobal(point)))


def wheel(widget, point, amount, modifiers):
    at, phase = QPointF(point), Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(
        at, widget.mapToGlobal(at), QPoint(), QPoint(0, amount), Qt.MouseButton.NoButton, modifiers, phase, False
    )
    QApplication.sendEvent(widget, event)


def press(window, keys):
    """One event at a time. `QTest.keyClick` sends several, and crashes if the window closes between them."""
    combination = QKeySequence(keys)[0]
    text = KEY_TEXTS.get(keys, "")
    for is_press, modifiers in ((True, combination.keyboardModifiers()), (False, PLAIN)):
        front = QApplication.activePopupWidget() or QApplication.activeModalWidget() or window
        QTest.simulateEvent(front.windowHandle(), is_press, combination.key().value, modifiers, text, False)


def write(window, text):
    """A character that no key of Qt's test library gives is pasted."""
    if not (text.isascii() and text.isprintable()):
        QApplication.clipboard().setText(text)
        press(window, "Ctrl+V")
        return
    for letter in text:
        if focused := QApplication.focusWidget():
            QTest.keyClick(focused, letter)


def entries_of(menu):
    return [one for one in menu.actions() if one.isEnabled() and one.isVisible() and not one.isSeparator()]


def pick(menu, action):
    click(menu, menu.actionGeometry(action).center())


def submenus_of(bar):
    """By the action that opens each. `QAction.menu` would hand that menu over to Python, which deletes it."""
    return {menu.menuAction(): menu for menu in bar.findChildren(QMenu)}


def ways_to_commands(bar):
    """Each command of a menu bar, with the entries that lead to it."""
    submenus, ways = submenus_of(bar), {}

    def enter(menu, way):
        for action in menu.actions():
            if action in submenus and submenus[action].actions():
                enter(submenus[action], (*way, action))
            elif not action.isSeparator():
                ways[action] = (*way, action)

    enter(bar, ())
    return ways


def follow(bar, way):
    submenus, menu = submenus_of(bar), bar
    for action in way:
        pick(menu, action)
        menu = submenus.get(action)

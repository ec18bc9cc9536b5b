"""The list of gestures and keys."""

from PySide6.QtWidgets import QDialog, QFormLayout, QWidget

from wfdesigner.widgets import plain_label

_GESTURES = {
    "Drag from the palette; Tab; double-click": "Add something. Dropped on an arrow, it goes in between.",
    "The pad above a selected card": "Append a task, a choice or the end",
    "Drag from a card's edge": "Connect; on the empty canvas, add and connect",
    "Right-click an arrow": "Make it a failure arc, a delay or a cancellation",
    "Double-click a card; Alt+Up": "Go into its steps or its states; go out",
    "F2; Ctrl+F": "Rename, with every reference; find a task",
    "Delete; Ctrl+Delete": "Remove; remove and mend the arrow",
    "Ctrl+G; Ctrl+Shift+G": "Extract a subworkflow; inline one",
    "Drag on the empty canvas; Shift+click": "Select several",
    "Arrow keys; Ctrl+L": "Nudge, by one unit with Shift; lay out again",
    "Alt while dragging; Escape": "Do not snap; cancel the drag",
    "Wheel; Space+drag; Ctrl+wheel; Ctrl+0": "Scroll; pan; zoom; fit",
    "Down, in a field with an arrow": "See what fits there",
    "F5; Ctrl+F5": "Run; try the selected task alone",
    "F6; Shift+F6; Ctrl+F6": "Simulate; cancel that; run with stand-ins",
}


def show_gestures(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("Gestures and keys")
    form = QFormLayout(dialog)
    form.setContentsMargins(24, 22, 24, 22)
    form.setHorizontalSpacing(24)
    form.setVerticalSpacing(9)
    for gesture, effect in _GESTURES.items():
        form.addRow(plain_label(gesture, "name"), plain_label(effect, "quiet"))
    dialog.finished.connect(dialog.deleteLater)
    dialog.show()

"""Defines the Debug menu's commands."""

from PySide6.QtCore import QObject, Signal

from wfdesigner.commands import Commands, command
from wfdesigner.document.document import Document
from wfdesigner.features.debugger.breakpoints import Breakpoint, breakpoint_at
from wfdesigner.features.debugger.debugger import DebuggerController
from wfdesigner.features.runs.actions import RunActions


class DebuggerActions(QObject):
    tab_asked = Signal(str)  # the title of the drawer's tab that should open

    def __init__(
        self, document: Document, debugger: DebuggerController, run_actions: RunActions, commands: Commands
    ) -> None:
        super().__init__(debugger)
        self._document = document
        self._debugger = debugger
        self._run_actions = run_actions
        debugger.stopped.connect(self._show_stop)
        commands.register(self, document.changed, document.selected, debugger.changed, debugger.breakpoints_changed)

    def _selected_places(self) -> list[Breakpoint]:
        page = self._document.page
        return [found for key in self._document.selection if page and (found := breakpoint_at(page, key))]

    def _has_a_place_selected(self) -> bool:
        page = self._document.page
        return any(page and breakpoint_at(page, key) for key in self._document.selection)

    def _is_paused(self) -> bool:
        return self._debugger.is_paused

    @command(
        "Start &Debugging",
        "Ctrl+F9",
        icon="start",
        tip="Start a real run that pauses at the breakpoints, or at its first task if there are none",
        enabled=lambda self: self._run_actions.can_start(),
    )
    def start(self) -> None:
        self._run_actions.start(debug=True)

    @command("Toggle &Breakpoint", "F9", enabled=_has_a_place_selected)
    def toggle_breakpoint(self) -> None:
        places = self._selected_places()
        existing = set(self._debugger.breakpoints)
        missing = [place for place in places if place not in existing]
        self._debugger.set_breakpoints(missing or places, are_set=bool(missing))

    @command("&Remove All Breakpoints", "Ctrl+Shift+F9", enabled=lambda self: self._debugger.breakpoints)
    def remove_breakpoints(self) -> None:
        self._debugger.set_breakpoints(self._debugger.breakpoints, are_set=False)

    @command("&Pause", "Shift+F8", icon="pause", enabled=lambda self: self._debugger.can_pause)
    def pause(self) -> None:
        self._debugger.pause()

    @command("&Go On", "F8", icon="resume", tip="Go on to the next breakpoint", enabled=_is_paused)
    def go_on(self) -> None:
        self._debugger.go_on(step=False)

    @command("&Step", "F10", icon="next", tip="Go on to the next task, or to a task's next state", enabled=_is_paused)
    def step(self) -> None:
        self._debugger.go_on(step=True)

    def _show_stop(self) -> None:
        self.tab_asked.emit("Debugger")
        if self._debugger.is_at_a_stop:
            for stop in self._debugger.stops[:1]:
                self._debugger.show_stop(stop)

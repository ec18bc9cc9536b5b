"""Gives one set of controls to the two things that can be debugged: the run on show, and the animation."""

from PySide6.QtCore import QObject, Signal

import wfexec
from wfdesigner.document.document import Document
from wfdesigner.document.parsed_document import DiagramPath
from wfdesigner.features.debugger.animation_stepper import AnimationStepper
from wfdesigner.features.debugger.breakpoints import Breakpoint, breakpoints_of
from wfdesigner.features.debugger.run_controller import RunController
from wfdesigner.features.runs.model.run_follower import RunFollower
from wfdesigner.features.simulation.animation.frame_text import format_trace_time
from wfdesigner.features.simulation.model.simulator import Simulator
from wfsl.edit.annotations import set_breakpoint
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.model.paths import without_indices


class DebuggerController(QObject):
    """Controls the animation while that is on the canvas, and otherwise the run."""

    changed = Signal()  # the stops, or what the controls can do
    stopped = Signal()  # a pause has begun that the user should see
    breakpoints_changed = Signal()

    def __init__(self, document: Document, follower: RunFollower, simulator: Simulator, parent: QObject) -> None:
        super().__init__(parent)
        self.breakpoints: list[Breakpoint] = []
        self._document = document
        self._follower = follower
        self._simulator = simulator
        self._animation = simulator.animation
        self._stepper = AnimationStepper(simulator, self)
        self._run_controller = RunController(follower, self)
        self._was_playing = False
        document.revised.connect(self._read_breakpoints)
        self._run_controller.changed.connect(self.changed)
        self._run_controller.failed.connect(document.failed)
        follower.pause_changed.connect(self._on_pause_changed)
        simulator.changed.connect(self.changed)
        self._animation.moved.connect(self._on_animation_moved)
        self._stepper.stopped.connect(self.stopped)

    @property
    def is_animation(self) -> bool:
        return self._simulator.layer == "animation" and self._animation.trace_index is not None

    @property
    def is_paused(self) -> bool:
        if self.is_animation:
            return not self._animation.is_playing
        return self._run_controller.current_pause is not None

    @property
    def is_at_a_stop(self) -> bool:
        """Tells whether the debugger holds a run or has stopped the animation, which may also be merely paused."""
        return self.is_paused and (not self.is_animation or self._stepper.case is not None)

    @property
    def can_pause(self) -> bool:
        return not self.is_paused and (self.is_animation or self._follower.state == "running")

    @property
    def stops(self) -> "list[wfexec.PausedTask]":
        if self.is_animation:
            return self._stepper.stops
        return pause.stops if (pause := self._run_controller.current_pause) else []

    @property
    def workflow(self) -> str | None:
        """Returns the name of the top-level workflow that is being debugged."""
        if self.is_animation and self._animation.trace_index:
            return self._animation.trace_index.trace.workflow
        return self._follower.run.workflow if self._follower.run else None

    @property
    def summary(self) -> str:
        if self.is_animation and (index := self._animation.trace_index):
            if not self.is_paused:
                return "The animation is playing."
            case = self._stepper.case
            where = "" if case is None else f", with case {case + 1:,} {self.stops[0].place}"
            return f"The animation is paused at {format_trace_time(index, self._animation.moment)}{where}."
        if pause := self._run_controller.current_pause:
            return f"The run is paused {pause.place}."
        return "The run is going." if self.can_pause else "Nothing is paused."

    def set_breakpoints(self, breakpoints: list[Breakpoint], are_set: bool) -> None:
        """Adds breakpoints to the text, or removes them, as one step of undo."""

        def edit(transaction: EditTransaction) -> None:
            for workflow, task, state in breakpoints:
                set_breakpoint(transaction, workflow, task, state or None, are_set)

        try:
            self._document.revise(edit)
        except BadEdit as refusal:
            self._document.failed.emit(str(refusal))

    def pause(self) -> None:
        if self.is_animation:
            self._animation.pause()
            self.stopped.emit()
        else:
            self._run_controller.pause()

    def go_on(self, step: bool) -> None:
        if self.is_animation and step:
            self._stepper.step()
        elif self.is_animation:
            self._animation.play()
        else:
            self._run_controller.go_on(step)

    def show_stop(self, stop: "wfexec.PausedTask") -> None:
        """Selects a stop's card. If the states of its task are on show, they stay, and its state is selected."""
        page = self._document.page
        if not (page and stop.task and (workflow := self.workflow)):
            return
        *outer, task = without_indices(stop.task).split("/")
        around = DiagramPath(workflow, tuple(outer))
        if page.workflow is None and page.diagram_path == around.inside(task):
            self._document.go_to(page.diagram_path, reveal=stop.state or None)
        else:
            self._document.go_to(around, reveal=task)

    def _read_breakpoints(self) -> None:
        parsed = self._document.parsed
        if parsed and parsed.is_broken:
            return
        if (breakpoints := breakpoints_of(parsed.program) if parsed else []) != self.breakpoints:
            self.breakpoints = breakpoints
            self._stepper.breakpoints = frozenset(breakpoints)
            self.breakpoints_changed.emit()
            self._run_controller.use_breakpoints_of(parsed.program if parsed else None)

    def _on_pause_changed(self) -> None:
        if self._follower.pause and not self.is_animation:
            self.stopped.emit()

    def _on_animation_moved(self) -> None:
        if not (self._was_playing and self._animation.is_playing):  # a frame changes nothing here
            self._was_playing = self._animation.is_playing
            self.changed.emit()

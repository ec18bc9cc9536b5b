"""Asks a run's questions at the terminal, one at a time, while the rest of the run goes on."""

import os
import sys
import threading
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Self

from wfexec import system
from wfexec.cli import wording
from wfexec.cli.progress import Progress
from wfexec.inputs import read_input
from wfexec.kernel.messages import Event
from wfexec.monitoring.handle import Run
from wfexec.monitoring.inbox import Question
from wfexec.operations.logs import printable
from wfexec.refusal import Refusal
from wfsl.syntax.literals import spell_setting
from wfsl.types import BOOL, Type
from wfsl.values import Values

_POLL = 0.1  # seconds
_ACTIONS = ("retry", "supply", "fail")


class _Withdrawn(Exception):
    """The question has been answered elsewhere, or its task has gone on without it."""


class Prompter:
    def __init__(self, run: Run, progress: Progress, when_input_ends: Callable[[], None]) -> None:
        self._run, self._progress, self._when_input_ends = run, progress, when_input_ends
        self._news = threading.Event()
        self._closed: set[int] = set()
        self._is_over = False
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self) -> Self:
        self._news.set()  # a resumed run may have questions already
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over = True
        self._news.set()
        self._thread.join(1)

    def notice(self, events: list[Event]) -> None:
        for event in events:
            if event.kind == "answer" and "refused" not in event.data:
                self._closed.add(event.data["question"])
            elif event.kind == "question":
                self._news.set()

    def _serve(self) -> None:
        try:
            while self._news.wait() and not self._is_over:
                self._news.clear()
                for question in self._run.questions():
                    with self._progress.paused():
                        self._ask(question)
        except (EOFError, OSError, Refusal):
            self._when_input_ends()

    def _ask(self, question: Question) -> None:
        if question.number in self._closed or self._is_over:
            return
        self._write("\n".join(["", *wording.question_in_words(question), ""]))
        try:
            while True:
                try:
                    self._run.answer(question, *self._reply_to(question))
                    return
                except Refusal as refusal:
                    self._write(f"  {refusal}\n")
        except _Withdrawn:
            self._write("\n  It no longer waits for this answer.\n")
            system.discard_typing()

    def _reply_to(self, question: Question) -> tuple[Values, str]:
        action = "supply"
        if question.fault:
            action = self._choice(question)
        elif not question.outputs:
            action = "supply" if self._fields(question, {"done": BOOL}, ["done"])["done"] else "fail"
        if action == "retry":
            return self._fields(question, question.changeable, (), question.inputs), action
        return self._fields(question, question.outputs, question.required) if action == "supply" else {}, action

    def _choice(self, question: Question) -> str:
        while True:
            word = self._line(question, "  retry, supply the result, or fail? [r/s/f]: ").strip().lower()
            if action := next((action for action in _ACTIONS if word and action.startswith(word)), None):
                return action

    def _fields(
        self, question: Question, types: Mapping[str, Type], required: Collection[str], now: Values | None = None
    ) -> Values:
        values: Values = {}
        for name, held in types.items():
            default = f" [{spell_setting(name, now[name], 60)}]" if now else ""
            while name not in values:
                text = self._line(question, f"  {name} ({wording.type_in_words(held)}){default}: ")
                if not text.strip() and name not in required:
                    break
                try:
                    values[name] = read_input(text, held, Path.cwd())
                except Refusal as refusal:
                    self._write(f"    {refusal}\n")
        return values

    def _line(self, question: Question, prompt: str) -> str:
        """Not through `sys.stdin`, since Python cannot exit while a thread waits on it."""
        self._write(prompt)
        while not system.has_typed_line(_POLL):
            if self._is_over or question.number in self._closed:
                raise _Withdrawn
        if not (line := os.read(0, 1 << 16)):
            self._write("\n")
            raise EOFError
        return line.decode(sys.stdin.encoding, "replace").rstrip("\r\n")

    def _write(self, text: str) -> None:
        os.write(2 if os.isatty(2) else 0, printable(text).encode(sys.stdin.encoding, "replace"))

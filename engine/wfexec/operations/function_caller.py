"""Calls the functions of `python` tasks in this process, and keeps what outlasts a call: an object, or hooks."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations import python
from wfexec.operations.running_task import RunningTask
from wfsl.model.faults import IN_DOUBT
from wfsl.values import Values

if TYPE_CHECKING:
    from wfexec.operations.actors import ActorInstance


class FunctionCaller:
    def __init__(self) -> None:
        self._actor: ActorInstance | None = None
        self.hooks: CommitHooks | None = None  # those of the latest call

    def prepare(self, launch: Launch, task: RunningTask) -> None:
        """Keeps the stateful task's object if it has served exactly the earlier calls, and otherwise rebuilds it."""
        current = self._actor
        self._actor = None
        self.hooks = None
        if launch.actor:
            from wfexec.operations.actors import ActorInstance

            is_up_to_date = current is not None and (current.actor, current.call_count) == (launch.actor, launch.calls)
            self._actor = current if is_up_to_date and not launch.history else ActorInstance(launch, task.write_error)

    def call(self, launch: Launch, task: RunningTask) -> Values:
        if actor := self._actor:
            actor.call_count += 1
        try:
            return python.call(launch, task, actor.object if actor else None)
        finally:
            task.finish()
            self.hooks = CommitHooks(launch, task) if task.commit_hooks or task.abort_hooks else None

    def checkpoint(self, launch: Launch, task: RunningTask) -> str | None:
        """Returns the object's state if the launch asks for it, and adds the object's warnings to the task's."""
        if (actor := self._actor) is None:
            return None
        text = actor.checkpoint(launch) if launch.saves else None
        task.warnings += actor.warnings
        actor.warnings = []
        return text

    def drop_object(self) -> None:
        self._actor = None


class CommitHooks:
    """The commit and abort hooks of a Python function, which together are its pending transaction."""

    def __init__(self, launch: Launch, task: RunningTask) -> None:
        self._guarded = partial(python.in_environment, launch, task.write_error)
        self._task = task

    @property
    def has_commit_hooks(self) -> bool:
        return bool(self._task.commit_hooks)

    def commit(self, will_retry: bool) -> None:
        hooks = self._task.commit_hooks
        has_begun = False
        while hooks:
            try:
                self._guarded(hooks[0])
            except FaultError as error:
                if will_retry or not has_begun:
                    raise
                self._task.abort_hooks.clear()
                raise FaultError(
                    Fault(IN_DOUBT, f"only some of its commit hooks have run: {error.fault.message}")
                ) from None
            del hooks[0]
            has_begun = True

    def abort(self) -> None:
        """Calls every abort hook, even if some raise, and then raises the first failure."""
        hooks = self._task.abort_hooks
        failures = []
        while hooks:
            try:
                self._guarded(hooks.pop())
            except FaultError as error:
                failures.append(error)
        if failures:
            raise failures[0]

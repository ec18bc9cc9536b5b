"""Observes what a Python task opens, imports, starts and connects to, through Python's audit hooks.

Python raises no audit event for looking at a file's status, following a link, reading an environment variable or
sending over a socket. Those functions are wrapped instead, once for the process. Outside a task, the wrappers only call
the original functions.
"""

from __future__ import annotations

import os
import pathlib
import re
import socket
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from importlib import invalidate_caches
from types import CodeType, FrameType, ModuleType
from typing import TYPE_CHECKING, Any, Protocol

from wfexec.dependencies.callers import Caller, find_caching_variables, find_caller
from wfexec.dependencies.child_observer.sitecustomize import (
    STATUS_FUNCTIONS,
    distrust_old_bytecode,
    reader_of_variable,
    was_handed_the_environment,
)
from wfexec.dependencies.child_observer.wfexec_sql_observer import observe_drivers
from wfexec.dependencies.installed_code import is_users_file
from wfexec.dependencies.targets import EXISTENCE, LINK, NAMES, PERMISSIONS, STATUS, Access, FileTarget, absolute
from wfexec.dependencies.variables import WORKING_FOLDER

if TYPE_CHECKING:
    from wfexec.dependencies.python_code import CodeReader

_CHANGING_REQUEST = re.compile(rb"(POST|PUT|PATCH|DELETE) (\S*)")
_LONGEST_REQUEST_LINE = 2_000  # bytes that are looked at


class AccessListener(Protocol):
    """Receives what the observer sees one attempt do."""

    def on_file_use(self, target: FileTarget, access: Access, caller: Caller) -> None: ...

    def on_variable_read(self, name: str, value: str | None, caller: Caller) -> None: ...

    def on_process_change(self, variable: str | None, value: str | None, caller: Caller) -> None:
        """Called before the task sets an environment variable or, if `variable` is None, its working folder."""

    def on_removal(self, path: str) -> None: ...

    def on_import(self, path: str, source: bytes | None) -> None:
        """Called when one of the user's modules begins to run. The `source` is None if it comes from bytecode."""

    def on_program_start(self, words: list[str], folder: str, environment: dict[str, str] | None) -> None: ...

    def on_thread_or_fork(self, is_thread: bool) -> None: ...

    def on_forked_child(self) -> Callable[[str, str], None] | None:
        """Called in the new process after the task has forked. Returns what is told of its SQL from then on."""

    def on_environment_copy(self) -> None: ...

    def on_connection(self, side_effect: str) -> None:
        """Called when the task talks to a service or a database. `side_effect` names what it changes, if anything."""

    def on_statement(self, statement: str, changed_server: str) -> None:
        """Called when the task has executed SQL, with the address of the server's database if it has changed that."""

    def on_download(self) -> None:
        """Called when the task sends a GET."""

    def on_changing_request(self, method: str, address: str) -> None: ...

    def on_database_open(self, path: str, caller: Caller) -> None: ...

    def on_unpickle(self, module: str) -> None:
        """Called when the task makes an object of a class in that module, which its own source need not name."""


class _ThreadState(threading.local):
    is_busy = False  # the observer's own work is not observed


class PythonObserver:
    """Reports what the running task does to its listener.

    A process has one observer, since an audit hook cannot be removed.
    """

    def __init__(self, code: CodeReader | None) -> None:
        """`code` is needed only in a process that serves several tasks, to tell what they may cache."""
        self.code = code
        self.imported: set[str] = set()  # the files of the user's modules that tasks have imported
        self._module_names: set[str] = set()  # the names of those modules
        self._listener: AccessListener | None = None
        self._listener_of_context: ContextVar[AccessListener | None] = ContextVar("the listener", default=None)
        self._thread = _ThreadState()
        self._compiled: dict[str, bytes] = {}  # the source of each module that is about to be run
        self._has_wrapped_ssl = False
        self._note_in_child: Callable[[str, str], None] | None = None
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._open,
            "exec": self._exec,
            "os.listdir": self._list,
            "os.scandir": self._list,
            "os.mkdir": lambda listener, caller, path, *_: self._use(listener, caller, path, Access.WRITE, EXISTENCE),
            "os.remove": self._remove,
            "os.truncate": self._write,
            "shutil.rmtree": self._remove,
            "os.rename": self._rename,
            "os.link": self._link,
            "os.symlink": self._link,
            "ctypes.dlopen": self._load_library,
            "os.chdir": lambda listener, caller, path: listener.on_process_change(None, str(path), caller),
            "os.putenv": lambda listener, caller, name, value: listener.on_process_change(
                *map(os.fsdecode, (name, value)), caller
            ),
            "os.unsetenv": lambda listener, caller, name: listener.on_process_change(os.fsdecode(name), None, caller),
            "subprocess.Popen": self._popen,
            "os.system": lambda listener, _, script: listener.on_program_start(
                ["sh", "-c", os.fsdecode(script)], os.getcwd(), None
            ),
            "os.fork": lambda listener, _: listener.on_thread_or_fork(is_thread=False),
            "_thread.start_new_thread": lambda listener, *_: listener.on_thread_or_fork(is_thread=True),
            "_thread.start_joinable_thread": lambda listener, *_: listener.on_thread_or_fork(is_thread=True),
            "socket.connect": self._connect,
            "smtplib.send": lambda listener, *_: listener.on_connection("a mailbox"),
            "sqlite3.connect": self._open_database,
            "duckdb.connect": lambda listener, caller, path: self._use(
                listener, caller, path, Access.UNKNOWN, EXISTENCE
            ),
            "pickle.find_class": lambda listener, _, module, name: listener.on_unpickle(module),
        }
        sys.addaudithook(self._on_audit_event)
        self._wrap_status_and_variables()
        self._wrap_links()
        distrust_old_bytecode()
        self._wrap_sending(socket.socket, "send", "sendall")
        observe_drivers(self._on_statement)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._after_fork_in_child)

    def listen(self, listener: AccessListener | None, is_for_all_threads: bool) -> None:
        """Sets the listener for the whole process, or only for the current context. None stops the reports."""
        if listener and (line_cache := sys.modules.get("linecache")):  # or a task would be given an earlier one's read
            line_cache.clearcache()
        if is_for_all_threads:
            self._listener = listener
        else:
            self._listener_of_context.set(listener)

    def loaded_modules(self) -> dict[str, str]:
        """Returns the file of each top-level module that is loaded, or empty text for one that has no file."""
        modules = ((name, module) for name, module in list(sys.modules.items()) if issubclass(type(module), ModuleType))
        # A module that is loaded lazily would be loaded by any ordinary look at it.
        files = {name: object.__getattribute__(module, "__dict__").get("__file__") for name, module in modules}
        return {name: file or "" for name, file in files.items() if "." not in name or file in self.imported}

    def settings_files(self) -> list[str]:
        """Returns the files that libraries read when they were imported, which may have been for an earlier task."""
        matplotlib = sys.modules.get("matplotlib")
        return list(map(os.path.abspath, ["matplotlibrc", matplotlib.matplotlib_fname()])) if matplotlib else []

    def forget_modules(self, new_code: CodeReader) -> None:
        """Unloads the user's modules that tasks have imported, so that they are imported afresh when next needed."""
        for name, module in list(sys.modules.items()):
            path = vars(module).get("__file__") if isinstance(module, ModuleType) else None
            if path in self.imported:
                del sys.modules[name]
        invalidate_caches()
        self.code = new_code
        self.imported = set()

    def _after_fork_in_child(self) -> None:
        self._handlers.clear()
        if listener := self._listener:
            self._note_in_child = listener.on_forked_child()

    def _on_statement(self, statement: str, changed_server: str) -> None:
        if self._note_in_child:
            self._note_in_child(statement, changed_server)
        elif (listener := self._listener or self._listener_of_context.get()) and not self._thread.is_busy:
            listener.on_statement(statement, changed_server)

    def _on_audit_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._handlers:
            self._report(self._handlers[event], *arguments)
        elif event == "compile" and type(arguments[0]) is bytes and is_users_file(str(arguments[1])):
            self._compiled[str(arguments[1])] = arguments[0]

    def _report(self, handler: Callable[..., object], *arguments: Any) -> None:
        """Calls the handler with the current listener and the caller, unless nobody listens or the access does not
        count.
        """
        listener = self._listener or self._listener_of_context.get()
        if listener is None or self._thread.is_busy or not self._handlers:
            return
        self._thread.is_busy = True
        try:
            if caller := find_caller(self.code, is_import=handler == self._exec):
                if self.code and handler in (self._open, self._list, self._open_database):
                    caller.caching_variables = find_caching_variables(self.code, self._module_names)
                handler(listener, caller, *arguments)
        finally:
            self._thread.is_busy = False

    # ---- Audit events

    def _use(self, listener: AccessListener, caller: Caller, path: Any, access: Access, aspect: str = "") -> None:
        if isinstance(path, (str, bytes, os.PathLike)) and "\0" not in (name := os.fsdecode(path)):
            full_path = absolute(name, os.getcwd())
            if is_users_file(full_path):
                listener.on_file_use(FileTarget(full_path, aspect), access, caller)
                if not os.path.isabs(name):
                    listener.on_variable_read(WORKING_FOLDER, os.getcwd(), caller)

    def _open(self, listener: AccessListener, caller: Caller, path: Any, _: Any, flags: int) -> None:
        if caller.is_logging and flags & os.O_WRONLY:
            access = Access.APPEND
        elif flags & (os.O_TRUNC | os.O_EXCL):
            access = Access.WRITE
        elif flags & os.O_RDWR:
            access = Access.UPDATE
        elif flags & os.O_APPEND:
            access = Access.APPEND
        else:
            access = Access.UPDATE if flags & os.O_WRONLY else Access.READ
        if not isinstance(path, int) and not os.path.isdir(path):
            self._use(listener, caller, path, access)

    def _exec(self, listener: AccessListener, _: Caller, code: CodeType) -> None:
        path = getattr(code, "co_filename", "")
        if code.co_name == "<module>" and is_users_file(path) and os.path.isfile(path):
            self.imported.add(path)
            # A module is the newest entry when its code begins to run.
            self._module_names.add(next(reversed(sys.modules)))
            listener.on_import(path, self._compiled.pop(path, None))

    def _list(self, listener: AccessListener, caller: Caller, path: Any) -> None:
        self._use(listener, caller, os.curdir if path is None else path, Access.READ, NAMES)

    def _write(self, listener: AccessListener, caller: Caller, path: Any, *rest: Any) -> None:
        is_relative_to_descriptor = rest[-1:] not in ((-1,), (None,)) and not os.path.lexists(path)
        if not isinstance(path, int) and not is_relative_to_descriptor:
            self._use(listener, caller, path, Access.WRITE)

    def _remove(
        self, listener: AccessListener, caller: Caller, path: Any, folder_descriptor: int | None = None
    ) -> None:
        self._write(listener, caller, path, folder_descriptor)
        if folder_descriptor in (-1, None):
            listener.on_removal(absolute(os.fsdecode(path), os.getcwd()))

    def _load_library(self, listener: AccessListener, caller: Caller, path: Any) -> None:
        if os.sep in str(path):
            self._use(listener, caller, path, Access.READ, STATUS)

    def _rename(self, listener: AccessListener, caller: Caller, source: Any, destination: Any, *_: Any) -> None:
        self._use(listener, caller, source, Access.UPDATE)
        self._use(listener, caller, destination, Access.WRITE)

    def _link(self, listener: AccessListener, caller: Caller, source: Any, destination: Any, *_: Any) -> None:
        self._use(listener, caller, source, Access.READ)
        self._use(listener, caller, destination, Access.WRITE)

    def _popen(
        self, listener: AccessListener, _: Caller, program: Any, words: Any, folder: Any, environment: Any
    ) -> None:
        words = [words] if isinstance(words, (str, bytes, os.PathLike)) else words
        variables = environment and {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}
        listener.on_program_start(
            list(map(os.fsdecode, words)), absolute(os.fsdecode(folder or ""), os.getcwd()), variables
        )

    def _connect(self, listener: AccessListener, _: Caller, connection: socket.socket, address: Any) -> None:
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            listener.on_connection("")
            self._wrap_ssl()

    def _open_database(self, listener: AccessListener, caller: Caller, database: Any) -> None:
        name = os.fsdecode(database).removeprefix("file:").partition("?")[0]
        if name not in ("", ":memory:"):
            listener.on_database_open(absolute(name, os.getcwd()), caller)
            self._use(listener, caller, name, Access.UNKNOWN)

    # ---- Functions that raise no audit event

    def _wrap_status_and_variables(self) -> None:
        real_stat = os.stat
        real_access = os.access
        environment_type = type(os.environ)
        real_lookup = environment_type.__getitem__
        real_iteration = environment_type.__iter__

        @wraps(real_stat)
        def stat(path: Any, **options: Any) -> os.stat_result:
            if options.get("dir_fd") is None:
                self._report(self._look_at, path)
            return real_stat(path, **options)

        @wraps(real_access)
        def access(path: Any, mode: int, **options: Any) -> bool:
            if options.get("dir_fd") is None:
                self._report(self._check_access, path)
            return real_access(path, mode, **options)

        @wraps(real_lookup)
        def lookup(environment: Any, name: Any) -> Any:
            self._report(self._read_variable, name, reader_of_variable(sys._getframe(1)))
            if name == "PGCONNECT_TIMEOUT":  # psycopg reads it whenever it connects
                self._report(lambda listener, _: listener.on_connection(""))
            return real_lookup(environment, name)

        @wraps(real_iteration)
        def iteration(environment: Any) -> Any:
            self._report(lambda listener, caller: caller.is_users_code and listener.on_environment_copy())
            return real_iteration(environment)

        for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if real_stat in abilities:
                abilities.add(stat)
        os.stat = stat
        for abilities in (os.supports_dir_fd, os.supports_effective_ids, os.supports_follow_symlinks):
            if real_access in abilities:
                abilities.add(access)
        os.access = access
        # Before Python 3.11, `pathlib` calls the function that it found when it was imported.
        if accessor := getattr(pathlib, "_NormalAccessor", None):
            accessor.stat = staticmethod(stat)
        environment_type.__iter__ = iteration  # type: ignore[method-assign]
        environment_type.__getitem__ = lookup  # type: ignore[method-assign]

    def _wrap_links(self) -> None:
        """Wraps the functions that see links, because a resolved path no longer shows the links that led to it."""
        real_readlink = os.readlink
        real_lstat = os.lstat

        @wraps(real_lstat)
        def lstat(path: Any, *, dir_fd: int | None = None) -> os.stat_result:
            # `realpath` calls this for each part of a path, which says nothing about the result.
            if dir_fd is None and "realpath" not in sys._getframe(1).f_code.co_name:
                self._report(self._look_at_link, path)
            return real_lstat(path, dir_fd=dir_fd)

        @wraps(real_readlink)
        def readlink(path: Any, *, dir_fd: int | None = None) -> Any:
            if dir_fd is None:
                self._report(self._use, path, Access.READ, LINK)
            return real_readlink(path, dir_fd=dir_fd)

        if real_readlink in os.supports_dir_fd:
            os.supports_dir_fd.add(readlink)
        if real_lstat in os.supports_dir_fd:
            os.supports_dir_fd.add(lstat)
        os.readlink = readlink
        os.lstat = lstat
        if accessor := getattr(pathlib, "_NormalAccessor", None):
            accessor.lstat = staticmethod(lstat)
            accessor.readlink = staticmethod(readlink)

    def _look_at_link(self, listener: AccessListener, caller: Caller, path: Any) -> None:
        if caller.is_users_code:
            self._look_at(listener, caller, path)

    def _check_access(self, listener: AccessListener, caller: Caller, path: Any) -> None:
        if caller.is_users_code:
            self._use(listener, caller, path, Access.READ, PERMISSIONS)

    def _look_at(self, listener: AccessListener, caller: Caller, path: Any) -> None:
        function = caller.path_helpers[-1] if caller.path_helpers else "stat"
        wants_status = caller.is_users_code and function in STATUS_FUNCTIONS
        access = Access.READ if caller.is_users_code else Access.UNKNOWN
        self._use(listener, caller, path, access, STATUS if wants_status else EXISTENCE)

    def _read_variable(self, listener: AccessListener, caller: Caller, name: Any, reader: FrameType | None) -> None:
        if isinstance(name, str) and (caller.is_users_code or (reader and was_handed_the_environment(reader))):
            listener.on_variable_read(name, os.environ.get(name), caller)

    def _wrap_ssl(self) -> None:
        """Wraps `ssl`, if it has been imported by now."""
        if (ssl := sys.modules.get("ssl")) and hasattr(ssl, "SSLSocket") and not self._has_wrapped_ssl:
            self._has_wrapped_ssl = True
            self._wrap_sending(ssl.SSLSocket, "send")
            self._wrap_sending(ssl.SSLObject, "write")

    def _wrap_sending(self, owner: type, *names: str) -> None:
        for name in names:
            setattr(owner, name, self._observed_sending(getattr(owner, name)))

    def _observed_sending(self, send: Callable[..., Any]) -> Callable[..., Any]:
        def observed(connection: Any, data: Any, *rest: Any) -> Any:
            if getattr(connection, "family", socket.AF_INET) in (socket.AF_INET, socket.AF_INET6):
                self._report(lambda listener, _: listener.on_connection(""))
                if request := _CHANGING_REQUEST.match(bytes(data[:_LONGEST_REQUEST_LINE])):
                    self._report(lambda listener, _: listener.on_changing_request(*map(os.fsdecode, request.groups())))
                elif bytes(data[:4]) == b"GET ":
                    self._report(lambda listener, _: listener.on_download())
            return send(connection, data, *rest)

        return observed

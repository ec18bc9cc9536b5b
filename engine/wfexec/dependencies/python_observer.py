"""Watches what a Python step opens, imports, starts and connects to, through Python's audit hooks.

Python raises no audit event for looking at a file's status, for following a link, for reading a variable of the
environment, or for what is sent over a socket. Those functions are wrapped instead, once for the process, and do
nothing more outside a step.
"""

import os
import re
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, wraps
from importlib import invalidate_caches
from importlib.util import cache_from_source
from types import CodeType, ModuleType
from typing import Any, Protocol

from wfexec.dependencies.callers import Caller, find_caller, find_holders
from wfexec.dependencies.psycopg_observer import wrap_cursors
from wfexec.dependencies.python_code import CodeReader, is_users_file
from wfexec.dependencies.sqlite_files import note_connection
from wfexec.dependencies.targets import EXISTENCE, LINK, NAMES, STATUS, Access, Target, absolute
from wfexec.dependencies.variables import WORKING_FOLDER

_CHANGING_REQUEST = re.compile(rb"(POST|PUT|PATCH|DELETE) (\S*)")
_LONGEST_REQUEST_LINE = 2_000  # bytes that are looked at


class Listener(Protocol):
    """What is told of one attempt."""

    def uses(self, target: Target, access: Access, caller: Caller) -> None: ...

    def reads_variable(self, name: str, value: str | None, caller: Caller) -> None: ...

    def changes_process(self, variable: str | None, value: str | None, caller: Caller) -> None:
        """It is about to set a variable of the environment or, with no name, its working folder."""

    def clears(self, folder: str) -> None: ...

    def imports(self, path: str) -> None: ...

    def starts(self, words: list[str], folder: str, environment: dict[str, str] | None) -> None: ...

    def starts_unseen_work(self, is_thread: bool) -> None: ...

    def has_forked(self) -> None:
        """This process is a child of the one that runs the step."""

    def copies_environment(self) -> None: ...

    def connects(self, change: str) -> None:
        """It talks to a service or a database, and `change` names which if it changes that."""

    def changes_server(self, address: str) -> None:
        """It changes the database at that address."""

    def sends_request(self, method: str, address: str) -> None:
        """It sends a request that changes a service."""

    def opens_database(self, path: str, caller: Caller) -> None: ...

    def unpickles(self, module: str) -> None:
        """It makes an object of a class in that module, which its own source need not name."""


class _ThreadState(threading.local):
    is_busy = False  # the observer's own work is not observed


class Observer:
    """There is one for the process, since an audit hook cannot be removed."""

    def __init__(self) -> None:
        self.code = CodeReader()
        self.imported: set[str] = set()  # the users' modules
        self._module_names: set[str] = set()  # of those
        self._listener: Listener | None = None
        self._listener_of_context: ContextVar[Listener | None] = ContextVar("the listener", default=None)
        self._thread = _ThreadState()
        self._compiled: dict[str, bytes] = {}  # the source of each module that is about to be run
        self._wrapped: set[str] = set()
        self._handlers: dict[str, Callable[..., None]] = {
            "open": self._open,
            "exec": self._exec,
            "os.listdir": self._list,
            "os.scandir": self._list,
            "os.mkdir": lambda to, caller, path, *_: self._use(to, caller, path, Access.WRITE, EXISTENCE),
            "os.remove": self._write,
            "os.truncate": self._write,
            "shutil.rmtree": self._remove_folder,
            "os.rename": self._rename,
            "os.link": self._link,
            "os.symlink": self._link,
            "ctypes.dlopen": self._load_library,
            "os.chdir": lambda to, caller, path: to.changes_process(None, str(path), caller),
            "os.putenv": lambda to, caller, name, value: to.changes_process(*map(os.fsdecode, (name, value)), caller),
            "os.unsetenv": lambda to, caller, name: to.changes_process(os.fsdecode(name), None, caller),
            "subprocess.Popen": self._popen,
            "os.system": lambda to, _, script: to.starts(["sh", "-c", os.fsdecode(script)], os.getcwd(), None),
            "os.fork": lambda to, _: to.starts_unseen_work(is_thread=False),
            "_thread.start_new_thread": lambda to, *_: to.starts_unseen_work(is_thread=True),
            "_thread.start_joinable_thread": lambda to, *_: to.starts_unseen_work(is_thread=True),
            "socket.connect": self._connect,
            "smtplib.send": lambda to, *_: to.connects("a mailbox"),
            "sqlite3.connect": self._open_database,
            "pickle.find_class": lambda to, _, module, name: to.unpickles(module),
        }
        sys.addaudithook(self._hear)
        self._wrap_status_and_variables()
        self._wrap_links()
        self._wrap_sending(socket.socket, "send", "sendall")
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._leave_to_the_child)

    def listen(self, listener: Listener | None, is_for_all_threads: bool) -> None:
        if is_for_all_threads:
            self._listener = listener
        else:
            self._listener_of_context.set(listener)

    def forget_modules(self) -> None:
        """The users' modules that steps have imported are imported afresh when they are next needed."""
        for name, module in list(sys.modules.items()):
            if (path := vars(module).get("__file__") if isinstance(module, ModuleType) else None) in self.imported:
                del sys.modules[name]
                if self.code.has_changed(str(path)):  # bytecode is trusted by a time in whole seconds
                    with suppress(OSError):
                        os.unlink(cache_from_source(str(path)))
        invalidate_caches()
        self.code = CodeReader()
        self.imported = set()

    def _leave_to_the_child(self) -> None:
        self._handlers.clear()
        if listener := self._listener:
            listener.has_forked()

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in self._handlers:
            self._tell(self._handlers[event], *arguments)
        elif event == "compile" and type(arguments[0]) is bytes and is_users_file(str(arguments[1])):
            self._compiled[str(arguments[1])] = arguments[0]

    def _tell(self, handler: Callable[..., object], *arguments: Any) -> None:
        listener = self._listener or self._listener_of_context.get()
        if listener is None or self._thread.is_busy or not self._handlers:
            return
        self._thread.is_busy = True
        try:
            if caller := find_caller(self.code, is_import=handler == self._exec):
                if handler in (self._open, self._list, self._open_database):
                    caller.holders = find_holders(self.code, self._module_names)
                handler(listener, caller, *arguments)
        finally:
            self._thread.is_busy = False

    # ---- Audit events

    def _use(self, listener: Listener, caller: Caller, path: Any, access: Access, aspect: str = "") -> None:
        if isinstance(path, str | bytes | os.PathLike) and "\0" not in (name := os.fsdecode(path)):
            whole = absolute(name, os.getcwd())
            if is_users_file(whole):
                listener.uses(Target(whole, aspect), access, caller)
                if not os.path.isabs(name):
                    listener.reads_variable(WORKING_FOLDER, os.getcwd(), caller)

    def _open(self, listener: Listener, caller: Caller, path: Any, _: Any, flags: int) -> None:
        if caller.is_logging and flags & os.O_WRONLY:
            access = Access.APPEND
        elif flags & (os.O_TRUNC | os.O_EXCL):
            access = Access.WRITE
        elif flags & os.O_RDWR:
            access = Access.UPDATE
        else:
            access = Access.APPEND if flags & os.O_APPEND else Access.UPDATE if flags & os.O_WRONLY else Access.READ
        if not isinstance(path, int) and not os.path.isdir(path):
            self._use(listener, caller, path, access)

    def _exec(self, listener: Listener, _: Caller, code: CodeType) -> None:
        path = getattr(code, "co_filename", "")
        if code.co_name == "<module>" and is_users_file(path) and os.path.isfile(path):
            self.code.note_import(path, self._compiled.pop(path, None))
            self.imported.add(path)
            # A module is the newest entry when its code begins to run.
            self._module_names.add(next(reversed(sys.modules)))
            listener.imports(path)

    def _list(self, listener: Listener, caller: Caller, path: Any) -> None:
        self._use(listener, caller, os.curdir if path is None else path, Access.READ, NAMES)

    def _write(self, listener: Listener, caller: Caller, path: Any, *rest: Any) -> None:
        is_relative_to_descriptor = rest[-1:] not in ((-1,), (None,)) and not os.path.lexists(path)
        if not isinstance(path, int) and not is_relative_to_descriptor:
            self._use(listener, caller, path, Access.WRITE)

    def _remove_folder(self, listener: Listener, caller: Caller, path: Any, *rest: Any) -> None:
        self._write(listener, caller, path, *rest)
        listener.clears(absolute(os.fsdecode(path), os.getcwd()))

    def _load_library(self, listener: Listener, caller: Caller, path: Any) -> None:
        if os.sep in str(path):
            self._use(listener, caller, path, Access.READ, STATUS)

    def _rename(self, listener: Listener, caller: Caller, source: Any, destination: Any, *_: Any) -> None:
        self._use(listener, caller, source, Access.UPDATE)
        self._use(listener, caller, destination, Access.WRITE)

    def _link(self, listener: Listener, caller: Caller, source: Any, destination: Any, *_: Any) -> None:
        self._use(listener, caller, source, Access.READ)
        self._use(listener, caller, destination, Access.WRITE)

    def _popen(self, listener: Listener, _: Caller, program: Any, words: Any, folder: Any, environment: Any) -> None:
        words = [words] if isinstance(words, str | bytes | os.PathLike) else words
        variables = environment and {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}
        listener.starts(list(map(os.fsdecode, words)), absolute(os.fsdecode(folder or ""), os.getcwd()), variables)

    def _connect(self, listener: Listener, _: Caller, connection: socket.socket, address: Any) -> None:
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            listener.connects("")
            self.wrap_libraries()

    def _open_database(self, listener: Listener, caller: Caller, database: Any) -> None:
        name = os.fsdecode(database).removeprefix("file:").partition("?")[0]
        if name not in ("", ":memory:"):
            note_connection(name)
            listener.opens_database(absolute(name, os.getcwd()), caller)
            self._use(listener, caller, name, Access.UNKNOWN)

    # ---- What has no audit event

    def _wrap_status_and_variables(self) -> None:
        real_stat, environment_type = os.stat, type(os.environ)
        real_lookup = environment_type.__getitem__
        real_iteration = environment_type.__iter__

        @wraps(real_stat)
        def stat(path: Any, **options: Any) -> os.stat_result:
            if options.get("dir_fd") is None:
                self._tell(self._look_at, path)
            return real_stat(path, **options)

        @wraps(real_lookup)
        def lookup(environment: Any, name: Any) -> Any:
            self._tell(self._read_variable, name)
            if name == "PGCONNECT_TIMEOUT":  # psycopg reads it whenever it connects
                self.wrap_libraries()
                self._tell(lambda listener, _: listener.connects(""))
            return real_lookup(environment, name)

        @wraps(real_iteration)
        def iteration(environment: Any) -> Any:
            self._tell(lambda listener, caller: caller.is_users_code and listener.copies_environment())
            return real_iteration(environment)

        for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if real_stat in abilities:
                abilities.add(stat)
        os.stat = stat
        environment_type.__iter__ = iteration  # type: ignore[method-assign]
        environment_type.__getitem__ = lookup  # type: ignore[method-assign]

    def _wrap_links(self) -> None:
        """A path that has been resolved no longer shows the links that led to it."""
        real_readlink = os.readlink

        @wraps(real_readlink)
        def readlink(path: Any, *, dir_fd: int | None = None) -> Any:
            if dir_fd is None:
                self._tell(self._use, path, Access.READ, LINK)
            return real_readlink(path, dir_fd=dir_fd)

        if real_readlink in os.supports_dir_fd:
            os.supports_dir_fd.add(readlink)
        os.readlink = readlink

    def _look_at(self, listener: Listener, caller: Caller, path: Any) -> None:
        asked = caller.helpers[-1] if caller.helpers else "stat"
        wants_status = caller.is_users_code and asked in ("stat", "getsize", "getmtime", "getctime")
        access = Access.READ if caller.is_users_code else Access.UNKNOWN
        self._use(listener, caller, path, access, STATUS if wants_status else EXISTENCE)

    def _read_variable(self, listener: Listener, caller: Caller, name: Any) -> None:
        if caller.is_users_code and isinstance(name, str):
            listener.reads_variable(name, os.environ.get(name), caller)

    def wrap_libraries(self) -> None:
        """Wraps those that have been imported by now."""
        if (ssl := sys.modules.get("ssl")) and hasattr(ssl, "SSLSocket") and "ssl" not in self._wrapped:
            self._wrapped.add("ssl")
            self._wrap_sending(ssl.SSLSocket, "send")
            self._wrap_sending(ssl.SSLObject, "write")

        # psycopg talks to its server through a library in C, so its cursors are asked what they have done.
        if (cursor := getattr(sys.modules.get("psycopg"), "Cursor", None)) and "psycopg" not in self._wrapped:
            self._wrapped.add("psycopg")
            wrap_cursors(cursor, lambda address: self._tell(lambda listener, _: listener.changes_server(address)))

    def _wrap_sending(self, owner: type, *names: str) -> None:
        for name in names:
            setattr(owner, name, self._telling_of_requests(getattr(owner, name)))

    def _telling_of_requests(self, send: Callable[..., Any]) -> Callable[..., Any]:
        def observed(connection: Any, data: Any, *rest: Any) -> Any:
            if getattr(connection, "family", socket.AF_INET) in (socket.AF_INET, socket.AF_INET6):
                self._tell(lambda listener, _: listener.connects(""))
                if request := _CHANGING_REQUEST.match(bytes(data[:_LONGEST_REQUEST_LINE])):
                    self._tell(lambda listener, _: listener.sends_request(*map(os.fsdecode, request.groups())))
            return send(connection, data, *rest)

        return observed


@cache
def observer() -> Observer:
    return Observer()

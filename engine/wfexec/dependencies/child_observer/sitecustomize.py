"""Makes a Python program that a task has started note what it opens, in the file that `WFEXEC_OBSERVED` names.

Any Python from 3.8 on may import this, so it uses nothing of ours, and no module that Python has not loaded already.
A note is four fields that each end in NUL: what was done, a path, the state of that path at the time, and a detail.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

LOG_VARIABLE = "WFEXEC_OBSERVED"
_LIBRARY = os.path.dirname(os.__file__) + os.sep
# These read source through `linecache`, to show a line of it. A program may call `linecache` itself for its data.
SOURCE_READERS = ("traceback", "warnings", "_py_warnings", "inspect", "bdb", "doctest")
_MACHINERY = ("importlib", "_frozen_importlib", "zipimport", "pkgutil", "pkg_resources", *SOURCE_READERS)
_ACTIONS = {"os.remove": "remove", "shutil.rmtree": "remove", "os.truncate": "write", "os.mkdir": "make folder"}
PATH_HELPERS = ("os", "genericpath", "posixpath", "ntpath", "pathlib", "pathlib._local", "filecmp")
# These functions of those modules give more than whether a file exists. The last three compare files.
STATUS_FUNCTIONS = ("stat", "lstat", "getsize", "getmtime", "getctime", "cmp", "cmpfiles", "__getattr__")
_LOOKUP_HELPERS = ("os", "collections", "collections.abc", "_collections_abc", "posixpath", "ntpath")
_SENDERS = (
    ("socket", "socket", ("send", "sendall")),
    ("ssl", "SSLSocket", ("send",)),
    ("ssl", "SSLObject", ("write",)),
)
_HTTP_METHODS = (b"GET", b"POST", b"PUT", b"PATCH", b"DELETE")
_LONGEST_REQUEST_LINE = 2_000  # bytes that are looked at
_real_stat = getattr(os.stat, "__wrapped__", os.stat)
_real_lstat = getattr(os.lstat, "__wrapped__", os.lstat)
_real_access = getattr(os.access, "__wrapped__", os.access)
_real_readlink = getattr(os.readlink, "__wrapped__", os.readlink)


def state_of(path: str) -> str:
    try:
        status = _real_stat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mode >> 12} {status.st_size} {status.st_mtime_ns} {status.st_ino}"


class _ChildObserver:
    def __init__(self, log: str) -> None:
        self._log = log
        self._log_size = 0
        self._noted: set[tuple[str, str, str]] = set()
        self._observed_senders: set[str] = set()

    def on_audit_event(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "open":
            self._opened(arguments[0], arguments[2])
        elif event == "exec":
            self._executed(getattr(arguments[0], "co_filename", ""))
        elif event in ("os.listdir", "os.scandir"):
            self._note_path("list", arguments[0] or os.curdir)
        elif event in _ACTIONS:
            is_in_open_folder = event == "os.remove" and arguments[1] != -1  # as when a whole tree is removed
            self._note_path("write" if is_in_open_folder else _ACTIONS[event], arguments[0])
        elif event in ("os.rename", "os.link", "os.symlink"):
            self._note_path("update" if event == "os.rename" else "read", arguments[0])
            self._note_path("write", arguments[1])
        elif event == "sqlite3.connect":
            self._note_path("database", arguments[0])
        elif event == "duckdb.connect":
            self._note_path("look", arguments[0])
        elif event == "subprocess.Popen":
            words = arguments[1] if isinstance(arguments[1], (list, tuple)) else [arguments[1]]
            self.note("start", os.path.abspath(_text(arguments[2])), "\x1f".join(map(_text, words)))
        elif event == "os.system":
            self.note("start", os.getcwd(), "sh\x1f-c\x1f" + _text(arguments[0]))
        elif event == "socket.connect" and isinstance(arguments[1], tuple):
            self.note("connect", "")
            self._observe_sending()
        elif event == "smtplib.send":
            self.note("mail", "")
        elif event == "import" and not arguments[1]:
            self._sought(str(arguments[0]))
        elif event == "import" and not _text(arguments[1]).startswith(_LIBRARY + "lib-dynload"):
            self.note("native", "", str(arguments[0]).partition(".")[0])

    def note_statement(self, statement: str, changed_server: str) -> None:
        self.note("sql", changed_server, statement)

    def stat(self, path: str, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
        if dir_fd is None:
            self._note_path("status" if _function_called_by_user("stat") in STATUS_FUNCTIONS else "look", path)
        return _real_stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks)

    def lstat(self, path: str, *, dir_fd: int | None = None) -> os.stat_result:
        # `realpath` calls this for each part of a path, which says nothing about the result.
        if dir_fd is None and (function := _function_called_by_user("lstat")) in (*STATUS_FUNCTIONS, "lexists"):
            self._note_path("look" if function == "lexists" else "status", path)
        return _real_lstat(path, dir_fd=dir_fd)

    def access(self, path: str, mode: int, **options: bool) -> bool:
        if options.get("dir_fd") is None:
            self._note_path("permissions" if _function_called_by_user("access") else "look", path)
        return _real_access(path, mode, **options)

    def readlink(self, path: str, *, dir_fd: int | None = None) -> str:
        if dir_fd is None:
            self._note_path("follow", path)
        return _real_readlink(path, dir_fd=dir_fd)

    def wrap_variable_lookup(self, real_lookup: Callable[[Any, str], str]) -> Callable[[Any, str], str]:
        def lookup(environment: Any, name: str) -> str:
            reader = reader_of_variable(sys._getframe(1))
            if reader and isinstance(name, str):
                is_users_code = not _is_library(file := reader.f_code.co_filename) and not file.startswith("<frozen")
                if is_users_code or (was_handed_the_environment(reader) and not _is_machinery()):
                    self.note("variable", "", name)
            return real_lookup(environment, name)

        return lookup

    def _observe_sending(self) -> None:
        """Wraps the methods that send, as far as their modules have been imported, since they raise no audit event."""
        for module, name, methods in _SENDERS:
            owner = getattr(sys.modules.get(module), name, None)
            if owner and name not in self._observed_senders:
                self._observed_senders.add(name)
                for method in methods:
                    setattr(owner, method, self._noting_requests(getattr(owner, method)))

    def _noting_requests(self, send: Callable[..., Any]) -> Callable[..., Any]:
        def observed(connection: Any, data: Any, *rest: Any) -> Any:
            method, _, after = bytes(data[:_LONGEST_REQUEST_LINE]).partition(b" ")
            if method in _HTTP_METHODS:
                self.note("request", "", os.fsdecode(method + b" " + after.partition(b" ")[0]))
            return send(connection, data, *rest)

        return observed

    def _opened(self, path: object, flags: object) -> None:
        if not isinstance(flags, int) or path == self._log:
            return
        if flags & (os.O_TRUNC | os.O_EXCL):
            self._note_path("write", path)
        elif flags & os.O_APPEND and not flags & os.O_RDWR:
            self._note_path("append", path)
        else:
            self._note_path("update" if flags & (os.O_RDWR | os.O_WRONLY) else "read", path)

    def _sought(self, module: str) -> None:
        """Notes each place in which the user's code looks for a module, since a new one there would be imported."""
        frame = sys._getframe(1).f_back  # there is none if the interpreter itself imports, as for `-m`
        while frame and frame.f_code.co_filename.startswith("<frozen"):
            frame = frame.f_back
        if frame is None or _is_library(frame.f_code.co_filename):
            return
        package, _, name = module.rpartition(".")
        folders = getattr(sys.modules.get(package), "__path__", ()) if package else sys.path
        for folder in (os.path.abspath(folder) + os.sep for folder in list(folders) if isinstance(folder, str)):
            is_installed = f"-packages{os.sep}" in folder
            if (is_installed and not package) or not _is_library(folder):
                for place in (f"{name}.py", os.path.join(name, "__init__.py")):
                    self.note("seek installed" if is_installed else "seek", folder + place)

    def _executed(self, path: str) -> None:
        folder, name = os.path.split(path)
        if (os.path.dirname(folder) if name == "__init__.py" else folder).endswith("-packages"):
            self.note("package", path)
        elif not path.startswith("<") and not _is_library(path):
            self.note("run", _file_or_its_archive(os.path.abspath(path)))

    def _note_path(self, action: str, path: object) -> None:
        # A package may read a user's settings, such as `matplotlibrc`, while it is imported.
        if (text := _text(path)) and not _is_library(text) and (text.endswith("rc") or not _is_machinery()):
            self.note(action, os.path.join(os.getcwd(), text))

    def note(self, action: str, path: str, detail: str = "") -> None:
        try:
            # A process that serves several tasks finds the log emptied after each.
            if self._log_size and _real_stat(self._log).st_size < self._log_size:
                self._noted.clear()
            if (action, path, detail) in self._noted or "\0" in path + detail:
                return
            self._noted.add((action, path, detail))
            descriptor = os.open(self._log, os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
            try:
                os.write(descriptor, os.fsencode("\0".join((action, path, state_of(path), detail, ""))))
                self._log_size = os.fstat(descriptor).st_size
            finally:
                os.close(descriptor)
        except OSError:  # the task has ended, or this program runs where it cannot see the log
            pass


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, (str, bytes, os.PathLike)) else ""


def _is_library(path: str) -> bool:
    return path.startswith(_LIBRARY) or f"-packages{os.sep}" in path or path.startswith(os.path.dirname(__file__))


def _file_or_its_archive(path: str) -> str:
    existing = path
    while not state_of(existing) and existing != os.path.dirname(existing):
        existing = os.path.dirname(existing)
    return existing if os.path.isfile(existing) else path


def _function_called_by_user(wrapped: str) -> str:
    """Returns the function of `os`, `pathlib` and the like that the user's code has called, or "" if a library asks."""
    function = wrapped
    frame = sys._getframe(1).f_back
    while frame and frame.f_globals.get("__name__") in PATH_HELPERS:
        function = frame.f_code.co_name
        frame = frame.f_back
    is_users_code = frame and not _is_library(file := frame.f_code.co_filename) and not file.startswith("<frozen")
    return function if is_users_code else ""


def reader_of_variable(frame: FrameType | None) -> FrameType | None:
    """Returns the first frame from this one outwards that does more than pass the lookup of a variable on."""
    while frame and frame.f_globals.get("__name__") in _LOOKUP_HELPERS:
        frame = frame.f_back
    return frame


def was_handed_the_environment(reader: FrameType) -> bool:
    """Tells whether a library reads a variable for its caller, as `string.Template` does, and not for itself."""
    names_it = any("environ" in name or name == "getenv" for name in reader.f_code.co_names)
    return not names_it and reader.f_globals.get("__name__") != "subprocess"


def distrust_old_bytecode() -> None:
    """Makes Python compile a user's module afresh if that has been touched since its bytecode was written.

    Python compares only the size and a time in whole seconds, which would hide a quick edit.
    """
    loader = sys.modules["_frozen_importlib_external"].SourceFileLoader
    real_get_data = loader.get_data

    def get_data(self: Any, path: str) -> Any:
        is_users_bytecode = str(path).endswith(".pyc") and not _is_library(self.path)
        if is_users_bytecode and _real_stat(self.path).st_ctime_ns >= _real_stat(path).st_mtime_ns:
            raise OSError("the bytecode may be stale")
        return real_get_data(self, path)

    loader.get_data = get_data


def _is_machinery() -> bool:
    """Tells whether the caller is Python itself, or an installed package that is being imported."""
    frame = sys._getframe(1).f_back
    while frame and (_is_library(file := frame.f_code.co_filename) or file.startswith("<frozen")):
        if frame.f_code.co_name == "<module>":
            return frame.f_globals.get("__name__") != "__main__"
        if str(frame.f_globals.get("__name__")).startswith(_MACHINERY):
            return True
        frame = frame.f_back
    return False


def observe(log: str) -> Callable[[str, str], None]:
    """Makes this process note what it does in the log from now on. Returns the function that notes a statement."""
    observer = _ChildObserver(log)
    observer.note("begin", "")
    sys.addaudithook(observer.on_audit_event)
    for abilities in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if os.stat in abilities:
            abilities.add(observer.stat)
    os.stat = observer.stat  # type: ignore[assignment]
    if os.lstat in os.supports_dir_fd:
        os.supports_dir_fd.add(observer.lstat)
    os.lstat = observer.lstat  # type: ignore[assignment]
    os.access = observer.access  # type: ignore[assignment]
    os.readlink = observer.readlink  # type: ignore[assignment]
    environment_type: Any = type(os.environ)
    environment_type.__getitem__ = observer.wrap_variable_lookup(environment_type.__getitem__)
    return observer.note_statement


class _EngineFinder:
    """Lets a pool's process in the user's own interpreter import `wfexec`, as the task's own process can."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        if name not in ("wfexec", "wfsl") or "WFEXEC_LANGUAGE_FOLDER" not in os.environ:
            return None
        from importlib.util import spec_from_file_location

        engine = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
        folder = engine if name == "wfexec" else os.environ["WFEXEC_LANGUAGE_FOLDER"]
        return spec_from_file_location(name, os.path.join(folder, "__init__.py"), submodule_search_locations=[folder])


def _start_in_child() -> None:
    """Restores the program's search path, runs the `sitecustomize` that this one has hidden, and starts observing."""
    ours = sys.modules.pop(__name__)
    sql_observer = __import__("wfexec_sql_observer")
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != os.path.dirname(__file__)]
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
        sys.modules[__name__] = ours
    if LOG_VARIABLE in os.environ:
        distrust_old_bytecode()
        sys.meta_path.append(_EngineFinder)
        sql_observer.observe_drivers(observe(os.environ[LOG_VARIABLE]))


if __name__ == "sitecustomize":
    _start_in_child()

"""All that depends on the operating system: processes and their trees, locks, the terminal and the display."""

import errno
import os
import select
import selectors
import shlex
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    import psutil

# Every process of an attempt inherits this variable, by which one that has left its parent and session is found.
MARK = "WFEXEC_ATTEMPT"
GRACE = 10  # seconds from TERM to KILL
_UNKILLABLE_AFTER = 5
_UNUSED_DESCRIPTOR = 100  # scripts choose the low ones for themselves
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afs", "lustre", "gpfs", "beegfs", "ceph", "9p", "fuse.", "webdav")

HAS_POSIX_LOCKS = sys.platform != "win32"

# Options that put a new process out of reach of our terminal and its Ctrl-C.
APART: dict[str, Any]
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    APART = {"start_new_session": True}


# For a few descriptors that are soon closed: the default selector costs more to set up than it saves.
Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


def python_command(module: str, *arguments: str) -> list[str]:
    """-P keeps files in the current folder from standing in for modules."""
    return [sys.executable, "-P", "-u", "-m", module, *arguments]


def command_to_type(words: list[str]) -> str:
    """Quoted for the shell that this system's users type into."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def private_memory(process: "psutil.Process", is_exact: bool) -> int:
    """Bytes that it has in memory, without mapped files. The exact figure shares out what forked processes share."""
    usage = process.memory_info()
    if sys.platform != "linux":
        return usage.rss
    return min(usage.rss - usage.shared, process.memory_full_info().pss) if is_exact else usage.rss - usage.shared


def stay_awake_for(is_ready: Callable[[], object], seconds: float) -> None:
    """Polls instead of sleeping, because waking an idle core takes longer than a quick step does."""
    deadline = time.monotonic() + seconds
    while not is_ready() and time.monotonic() < deadline:
        if sys.platform == "win32":
            time.sleep(0)
        else:
            os.sched_yield()


def interrupting_signals() -> list[signal.Signals]:
    if sys.platform == "win32":
        return [signal.SIGINT, signal.SIGBREAK]
    is_under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if is_under_nohup else [signal.SIGHUP])]


def try_to_lock(file: IO[bytes]) -> bool:
    """The lock lasts until the file is closed, or its process dies."""
    try:
        if sys.platform == "win32":
            import msvcrt

            file.seek(0)
            msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def describe_exit(code: int) -> str:
    if code >= 0:
        return f"ended with exit code {code}"
    names = {int(number): number.name for number in signal.Signals}
    return f"was killed by {names.get(-code, f'signal {-code}')} ({signal.strsignal(-code)})"


def is_on_network(path: Path) -> bool:
    import psutil

    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is None or nearest.fstype.startswith(_NETWORK_FILE_SYSTEMS) or "remote" in nearest.opts.split(",")


# ---- The terminal


def has_terminal() -> bool:
    """One that can be asked: a job in the background would be stopped for reading from it."""
    if sys.platform == "win32" or not os.isatty(0):
        return os.isatty(0)
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:  # it is not the one that controls this process, so reading it is safe
        return True


def has_typed_line(timeout: float) -> bool:
    if sys.platform == "win32":
        import msvcrt

        time.sleep(0 if msvcrt.kbhit() else timeout)
        return msvcrt.kbhit()
    return bool(select.select([0], [], [], timeout)[0])


def discard_typing() -> None:
    """So that half an answer does not go to the next question."""
    if sys.platform != "win32":
        import termios

        with suppress(termios.error):
            termios.tcflush(0, termios.TCIFLUSH)


# ---- The display

NEEDS_DISPLAY_SERVER = sys.platform not in ("win32", "darwin")  # those two have theirs built in


def display_server() -> str | None:
    """The name of the one that this session uses, under X11 or Wayland."""
    return os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")


# ---- Channels


def start_with_channel(command: list[str], env: dict[str, str]) -> tuple["subprocess.Popen[bytes]", socket.socket]:
    """The child gets its end from `inherited_channel`. All that it prints comes through one pipe."""
    ours, theirs = socket.socketpair()
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with theirs:
        if sys.platform == "win32":
            process = subprocess.Popen(command, bufsize=0, env=env, **pipes, **APART)
            ticket = theirs.share(process.pid).hex()
        else:
            process = subprocess.Popen(command, bufsize=0, env=env, pass_fds=[theirs.fileno()], **pipes, **APART)
            ticket = str(theirs.fileno())
        assert process.stdin
        process.stdin.write(f"{ticket}\n".encode())
    return process, ours


def inherited_channel(stdin: IO[bytes]) -> socket.socket:
    ticket = stdin.readline().decode()
    if sys.platform == "win32":
        return socket.fromshare(bytes.fromhex(ticket))
    channel = socket.socket(fileno=int(ticket))
    # A child that kept it open would hide this process's death.
    channel.set_inheritable(False)
    os.register_at_fork(after_in_child=lambda: os.close(channel.detach()) if channel.fileno() >= 0 else None)
    return channel


class Outflow:
    """A pipe that a selector can watch, and that is read without waiting."""

    def __init__(self, pipe: IO[bytes]) -> None:
        if sys.platform == "win32":
            # Windows selects only on sockets.
            near, far = socket.socketpair()
            threading.Thread(target=_forward, args=(pipe, far), daemon=True).start()
            near.setblocking(False)
            pipe = cast(IO[bytes], near.makefile("rb", buffering=0))
            near.close()
        else:
            os.set_blocking(pipe.fileno(), False)
        self.file = pipe

    def read(self) -> bytes | None:
        """None while nothing is there, and no bytes at its end."""
        return self.file.read(1 << 16)


def _forward(pipe: IO[bytes], far: socket.socket) -> None:
    with pipe, far, suppress(OSError):
        while chunk := pipe.read(1 << 16):
            far.sendall(chunk)


# ---- Process trees


def end_tree(leader: int | None, mark: str, grace: float) -> None:
    """Ends a session's leader and all that came from it: TERM, then KILL after `grace` seconds. Spares the caller."""
    import psutil

    deadline, pause = time.monotonic() + grace, 0.005
    told: set[psutil.Process] = set()
    while (members := _members(leader, mark, told)) and time.monotonic() < deadline + _UNKILLABLE_AFTER:
        is_overdue = time.monotonic() >= deadline
        # What a process starts in order to tidy up is left alone for as long as that process lives.
        if is_overdue or told.isdisjoint(members):
            told.update(members)
            for member in members:
                with suppress(psutil.Error):
                    member.kill() if is_overdue else member.terminate()
        time.sleep(pause := min(pause * 2, 0.25))


def processes_of(leader: int | None, mark: str) -> list[int]:
    """Gives the numbers of the living processes that came from a session's leader."""
    return [member.pid for member in _members(leader, mark, set())]


def processes_started_since(moment: float, mark: str) -> list[int]:
    """Gives those that came from this process after that moment, except the helpers that `multiprocessing` keeps."""
    import psutil

    found = []
    for member in _members(os.getpid(), mark, set()):
        with suppress(psutil.Error):
            # A process's time of birth is counted from that of the machine, which is known to a second.
            if member.create_time() >= moment - 1 and "resource_tracker" not in " ".join(member.cmdline()):
                found.append(member.pid)
    return found


def has_members(group: int) -> bool:
    """Tells quickly whether a process of this group may be left."""
    if sys.platform == "win32":
        return True
    try:
        os.killpg(group, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


class InheritedPipe:
    """A pipe that all that comes from a child holds open, so that one which has left its group still shows."""

    def __init__(self) -> None:
        self._ends: list[int] = []

    def open(self) -> dict[str, Any]:
        """Gives the options for starting the child."""
        if sys.platform == "win32":
            return {}
        import fcntl

        reading, writing = os.pipe()
        self._ends = [reading, fcntl.fcntl(writing, fcntl.F_DUPFD_CLOEXEC, _UNUSED_DESCRIPTOR)]
        os.close(writing)
        return {"pass_fds": self._ends[1:]}

    def is_held(self) -> bool:
        if len(self._ends) < 2:
            return False
        os.close(self._ends.pop())
        with Selector() as selector:
            selector.register(self._ends[0], selectors.EVENT_READ)
            return not selector.select(0)

    def close(self) -> None:
        while self._ends:
            os.close(self._ends.pop())


def files_open_for_writing(pid: int) -> list[str]:
    """Only Linux tells how a file is open. Elsewhere every open file counts."""
    import psutil

    try:
        return [file.path for file in psutil.Process(pid).open_files() if getattr(file, "mode", "w") != "r"]
    except psutil.Error:
        return []


def _members(leader: int | None, mark: str, known: "set[psutil.Process]") -> "list[psutil.Process]":
    """Parents come before their children, so that none starts new work when it sees a child die."""
    import psutil

    children: dict[int, list[psutil.Process]] = {}
    found: dict[int, psutil.Process] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).status() == psutil.STATUS_ZOMBIE:
                continue
            children.setdefault(process.ppid(), []).append(process)
            if _session_of(pid) == leader or process in known or process.environ().get(MARK) == mark:
                found[pid] = process
    members = sorted(found.values(), key=lambda process: (process.pid != leader, process.pid))
    for member in members:
        members += [child for child in children.pop(member.pid, ()) if child.pid not in found]
    return [member for member in members if member.pid != os.getpid()]


def _session_of(pid: int) -> int:
    if sys.platform == "win32":  # it has none, so each process stands for its own
        return pid
    return os.getsid(pid)


# ---- Clocks


def steady_time() -> float:
    """Seconds on a clock that nobody can set, and that goes on while the machine sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)  # `time.monotonic` stops during sleep there
    return time.monotonic()


def boot_id() -> str | None:
    """Names this start of this machine, within which processes can compare `steady_time`. Only Linux tells it."""
    with suppress(OSError):
        return Path("/proc/sys/kernel/random/boot_id").read_text("ascii").strip()
    return None


# ---- Durable files


def sync_to_disk(path: str | Path) -> None:
    """Returns once a file's content, or a folder's list of names, would outlast a power cut."""
    if sys.platform == "win32":
        # Windows cannot open a folder, and flushes only a file that is open for writing.
        if not (Path(path).is_file() and os.access(path, os.W_OK)):
            return
        descriptor = os.open(path, os.O_RDWR)
    else:
        descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EROFS):  # some file systems have nothing to sync
            raise
    finally:
        os.close(descriptor)


def write_durably(path: Path, content: bytes) -> None:
    """The file takes its name only when it is whole and on disk. Its folder is made if that alone is missing."""
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    draft.write_bytes(content)
    sync_to_disk(draft)
    draft.replace(path)
    sync_to_disk(path.parent)
    sync_to_disk(path.parent.parent)

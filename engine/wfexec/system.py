"""Holds all code that depends on the operating system: processes, locks, clocks, the terminal and the display."""

from __future__ import annotations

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

# Every process of an attempt inherits this variable, so it can be found even after leaving its parent and session.
ATTEMPT_MARK_VARIABLE = "WFEXEC_ATTEMPT"
GRACE_SECONDS = 10  # seconds from TERM to KILL
_UNKILLABLE_AFTER = 5  # seconds after KILL
_FICLONE = 0x40049409  # Linux's request for a reflink
_RUSAGE_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes
_UNUSED_DESCRIPTOR = 100  # scripts choose the low ones for themselves
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb", "afs", "lustre", "gpfs", "beegfs", "ceph", "9p", "fuse.", "webdav")

HAS_POSIX_LOCKS = sys.platform != "win32"

# Options that put a new process out of reach of our terminal and its Ctrl-C.
DETACHED_PROCESS_OPTIONS: dict[str, Any]
if sys.platform == "win32":
    DETACHED_PROCESS_OPTIONS = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    DETACHED_PROCESS_OPTIONS = {"start_new_session": True}


# This suits a few descriptors that are soon closed, where the default selector costs more to set up than it saves.
Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)


def python_command(module: str, *arguments: str) -> list[str]:
    """Returns the command that runs a module. Its -P keeps files in the current folder from shadowing modules."""
    return [sys.executable, "-P", "-u", "-m", module, *arguments]


def format_shell_command(words: list[str]) -> str:
    """Joins a command's words, quoted for the shell of this operating system."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def usable_memory() -> int:
    """Returns the bytes of memory that this machine has, or that its container or batch job may use."""
    import psutil

    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text("utf-8").rpartition("::/")[2].strip())
        files = (Path("/sys/fs/cgroup", folder, "memory.max") for folder in (group, *group.parents))
        texts = (file.read_text("ascii").strip() for file in files if file.exists())
        limits += map(int, filter(str.isdigit, texts))
    return int(min(limits))


def own_peak_memory() -> int:
    """Returns the most bytes that this program has held. Linux's `getrusage` would count those of its parent too."""
    with suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_bytes().partition(b"VmHWM:")[2].split()[0]) * 1024
    return memory_record()


def memory_record() -> int:
    """Returns the most bytes that this process has ever held, or 0 where the system does not tell."""
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RUSAGE_UNIT


class MeasuredProcess(subprocess.Popen[bytes]):
    """A child process that knows, once it has ended, the peak memory of the largest process in its tree."""

    peak_memory = 0  # in bytes; it stays 0 for a peak below that of this process, from which a child's count begins

    def poll(self) -> int | None:
        self._reap(blocks=False)
        return super().poll() if sys.platform == "win32" else self.returncode

    def wait(self, timeout: float | None = None) -> int:
        self._reap(blocks=timeout is None)
        return super().wait(timeout)

    def _reap(self, blocks: bool) -> None:
        if sys.platform != "win32" and self.returncode is None:
            pid, status, usage = os.wait4(self.pid, 0 if blocks else os.WNOHANG)
            if pid:
                self.returncode = os.waitstatus_to_exitcode(status)
                peak = usage.ru_maxrss * _RUSAGE_UNIT
                self.peak_memory = peak if peak > memory_record() else 0


def private_memory(process: psutil.Process, is_exact: bool) -> int:
    """Returns the bytes that a process holds in memory, without mapped files.

    The exact figure, which is slower to get, divides shared pages among the forked processes that share them.
    """
    usage = process.memory_info()
    if sys.platform != "linux":
        return usage.rss
    return min(usage.rss - usage.shared, process.memory_full_info().pss) if is_exact else usage.rss - usage.shared


def spin_until(is_ready: Callable[[], object], seconds: float) -> None:
    """Spins until `is_ready()` or for so many seconds, since waking an idle core takes longer than a quick task."""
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
    """Locks a file without waiting, and tells whether that worked.

    The lock lasts until the file is closed, or its process dies.
    """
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
    """Tells whether questions can be asked on standard input. A background job would be stopped for reading it."""
    if sys.platform == "win32" or not os.isatty(0):
        return os.isatty(0)
    try:
        return os.tcgetpgrp(0) == os.getpgrp()
    except OSError:  # the terminal does not control this process, so reading it is safe
        return True


def has_typed_line(timeout: float) -> bool:
    if sys.platform == "win32":
        import msvcrt

        time.sleep(0 if msvcrt.kbhit() else timeout)
        return msvcrt.kbhit()
    return bool(select.select([0], [], [], timeout)[0])


def discard_typing() -> None:
    """Drops what has been typed but not read, so that half an answer does not go to the next question."""
    if sys.platform != "win32":
        import termios

        with suppress(termios.error):
            termios.tcflush(0, termios.TCIFLUSH)


# ---- The display

NEEDS_DISPLAY_SERVER = sys.platform not in ("win32", "darwin")  # those two have theirs built in


def display_server() -> str | None:
    """Returns the name of this session's X11 or Wayland display, if it has one."""
    return os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")


# ---- Channels


def start_with_channel(command: list[str], env: dict[str, str]) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Starts a process, and returns it with a socket that leads to it.

    The child gets its end of the socket from `inherited_channel`. Its output and its errors share one pipe.
    """
    ours, theirs = socket.socketpair()
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with theirs:
        if sys.platform == "win32":
            process = subprocess.Popen(command, bufsize=0, env=env, **pipes, **DETACHED_PROCESS_OPTIONS)
            socket_handle = theirs.share(process.pid).hex()
        else:
            process = subprocess.Popen(
                command, bufsize=0, env=env, pass_fds=[theirs.fileno()], **pipes, **DETACHED_PROCESS_OPTIONS
            )
            socket_handle = str(theirs.fileno())
        assert process.stdin
        with suppress(BrokenPipeError):  # its death is noticed on reading
            process.stdin.write(f"{socket_handle}\n".encode())
    return process, ours


def inherited_channel(stdin: IO[bytes]) -> socket.socket:
    """Returns the child's end of the socket that `start_with_channel` made."""
    socket_handle = stdin.readline().decode()
    if sys.platform == "win32":
        return socket.fromshare(bytes.fromhex(socket_handle))
    channel = socket.socket(fileno=int(socket_handle))
    # A child that kept it open would hide this process's death.
    channel.set_inheritable(False)
    os.register_at_fork(after_in_child=lambda: os.close(channel.detach()) if channel.fileno() >= 0 else None)
    return channel


class NonBlockingPipe:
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
        """Returns the bytes that are ready: None if there are none yet, and empty bytes at the end of the pipe."""
        return self.file.read(1 << 16)


def _forward(pipe: IO[bytes], far: socket.socket) -> None:
    with pipe, far, suppress(OSError):
        while chunk := pipe.read(1 << 16):
            far.sendall(chunk)


# ---- Process trees


def end_process_tree(leader: int | None, mark: str, grace: float) -> None:
    """Ends a session's leader and all its descendants, with TERM and then with KILL after `grace` seconds.

    Descendants that have left the session are found by their `mark`. The calling process is spared.
    """
    import psutil

    deadline = time.monotonic() + grace
    pause = 0.005
    signalled: set[psutil.Process] = set()
    while (members := _tree_members(leader, mark, signalled)) and time.monotonic() < deadline + _UNKILLABLE_AFTER:
        is_overdue = time.monotonic() >= deadline
        # What a process starts in order to tidy up is left alone for as long as that process lives.
        if is_overdue or signalled.isdisjoint(members):
            signalled.update(members)
            for member in members:
                with suppress(psutil.Error):
                    if is_overdue:
                        member.kill()
                    else:
                        member.terminate()
        pause = min(pause * 2, 0.25)
        time.sleep(pause)


def end_own_process_group() -> None:
    """Kills this process at once, with the children that it has not put in groups of their own."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def process_tree_ids(leader: int | None, mark: str) -> list[int]:
    """Returns the ids of the living processes that descend from a session's leader or carry its mark."""
    return [member.pid for member in _tree_members(leader, mark, set())]


def processes_started_since(moment: float, mark: str) -> list[int]:
    """Returns the ids of this process's descendants that began after `moment`, except `multiprocessing`'s helpers."""
    import psutil

    found = []
    for member in _tree_members(os.getpid(), mark, set()):
        with suppress(psutil.Error):
            # A process's start time is counted from the machine's boot time, which is known only to a second.
            if member.create_time() >= moment - 1 and "resource_tracker" not in " ".join(member.cmdline()):
                found.append(member.pid)
    return found


def is_process_group_alive(group: int) -> bool:
    """Tells quickly whether any process of this process group may still be alive."""
    if sys.platform == "win32":
        return True
    try:
        os.killpg(group, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


class InheritedPipe:
    """A pipe that all of a child's descendants hold open, which reveals those that have left its process group."""

    def __init__(self) -> None:
        self._ends: list[int] = []

    def open(self) -> dict[str, Any]:
        """Opens the pipe, and returns the options of `Popen` that pass it on to the child."""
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
    """Returns the files that a process has open for writing. Only Linux tells that; elsewhere all open files count."""
    import psutil

    try:
        return [file.path for file in psutil.Process(pid).open_files() if getattr(file, "mode", "w") != "r"]
    except psutil.Error:
        return []


def _tree_members(leader: int | None, mark: str, known: set[psutil.Process]) -> list[psutil.Process]:
    """Returns the processes of a tree, parents first, so that none starts new work when it sees a child die."""
    import psutil

    children: dict[int, list[psutil.Process]] = {}
    found: dict[int, psutil.Process] = {}
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if (process := psutil.Process(pid)).status() == psutil.STATUS_ZOMBIE:
                continue
            children.setdefault(process.ppid(), []).append(process)
            if _session_of(pid) == leader or process in known or process.environ().get(ATTEMPT_MARK_VARIABLE) == mark:
                found[pid] = process
    members = sorted(found.values(), key=lambda process: (process.pid != leader, process.pid))
    for member in members:
        members += [child for child in children.pop(member.pid, ()) if child.pid not in found]
    return [member for member in members if member.pid != os.getpid()]


def _session_of(pid: int) -> int:
    if sys.platform == "win32":  # Windows has no sessions, so each process counts as one
        return pid
    return os.getsid(pid)


# ---- Clocks


def steady_time() -> float:
    """Returns the seconds on a clock that nobody can set, and that goes on while the machine sleeps."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    if sys.platform == "darwin":
        return time.clock_gettime(time.CLOCK_MONOTONIC)  # `time.monotonic` stops during sleep there
    return time.monotonic()


def boot_id() -> str | None:
    """Returns the id of this boot of the machine, within which `steady_time` is comparable. Only Linux has one."""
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
    """Writes a file that takes its name only when it is whole and on disk. A missing parent folder is made."""
    path.parent.mkdir(exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    temporary.write_bytes(content)
    sync_to_disk(temporary)
    temporary.replace(path)
    sync_to_disk(path.parent)
    sync_to_disk(path.parent.parent)


def reflink(source: str, path: str) -> bool:
    """Makes a file that shares the blocks of the source until either is written to. If it cannot, the file is empty."""
    with Path(source).open("rb") as original, Path(path).open("xb") as clone, suppress(OSError):
        if sys.platform == "linux":
            import fcntl

            fcntl.ioctl(clone, _FICLONE, original.fileno())
            return True
    return False

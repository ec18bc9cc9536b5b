"""Recognises an unchanged file by its size, times and inode, so that it need not be read again."""

import os
import time

from wfexec.dependencies.digests import FileHasher, signature

# For this many seconds after a write, a second write could leave a file's times as they are.
_FINE_TICK = 0.02
_COARSE_TICK = 2.0


def signature_text(status: os.stat_result) -> str:
    return " ".join(map(str, signature(status)))


def lasting_signature(status: os.stat_result) -> str:
    """Returns a file's signature, or empty text if the file is so new that a write might leave that as it is."""
    return signature_text(status) if _seconds_until_settled(status) <= 0 else ""


def await_settling(status: os.stat_result) -> None:
    """Waits until a file that has just been written has a lasting signature, if that takes only a moment."""
    if 0 < (seconds := _seconds_until_settled(status)) <= _FINE_TICK:
        time.sleep(seconds)


def is_same_version(before: os.stat_result, after: os.stat_result) -> bool:
    """Tells whether a file has kept its content while it was linked or renamed, which alters its time of change."""
    return (before.st_ino, before.st_size, before.st_mtime_ns) == (after.st_ino, after.st_size, after.st_mtime_ns)


class LinkingHasher(FileHasher):
    """A hasher that can be told of a stored file's new signature, so that a new link costs no run a second hashing."""

    def note_relinking(self, before: os.stat_result, after: os.stat_result, digest: str) -> None:
        if is_same_version(before, after) and lasting_signature(before):
            self._store_digest(after, digest)


def _seconds_until_settled(status: os.stat_result) -> float:
    tick = _FINE_TICK if status.st_mtime_ns % 1_000_000_000 else _COARSE_TICK
    return tick - (time.time_ns() - status.st_mtime_ns) / 1e9

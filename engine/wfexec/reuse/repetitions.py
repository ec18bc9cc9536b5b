"""Notices that a side effect was made before from equal files in other folders.

If those files are still there, the new ones are others, as two suppliers' equal invoices are. If they are gone, they
may only have been moved.
"""

import os
from contextlib import suppress

from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.launch_files import files_by_content
from wfexec.dependencies.places import FilePlaces
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change, Finished
from wfexec.reuse.results import EarlierResult


def is_harmless_to_repeat(change: Change) -> bool:
    """Tells whether a change only sets something, in a database or by a request such as a PUT."""
    return change.is_repeatable or (bool(change.overwrites) and not change.is_of_a_database)


def file_that_may_have_moved(
    result: EarlierResult, launch: Launch, places: FilePlaces, hasher: FileHasher
) -> str | None:
    """Returns the old path of a user's file, if the launch may have been given that very file under another path."""
    report = result.reports[-1]
    assert isinstance(report, Finished)
    for old, new in zip(report.given, files_by_content(launch), strict=False):
        if not old or old == new or places.is_in_store(old):
            continue
        digest = report.used_digests.get(old)  # a database that the task has changed has none
        if not os.path.exists(old) or (digest and hasher.digest_path(old) != digest):
            return old
        with suppress(OSError):
            if os.path.samefile(old, new):
                return old
    return None

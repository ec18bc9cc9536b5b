"""Objects to a result that is tied to where its inputs lay, although equal inputs would otherwise do."""

import os
from collections.abc import Container

from wfexec.dependencies.launch_files import runs_folder_of
from wfexec.dependencies.targets import FileTarget, is_inside
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished
from wfexec.operations.named_inputs import spelling
from wfexec.reuse.playback import moved_files
from wfexec.reuse.validity import Objection, ObjectionCause, is_at_or_inside


def tie_to_old_place(report: Finished | Faulted, launch: Launch, absent: Container[str]) -> Objection | None:
    """Returns an objection if the attempt's work lies beside an input's old place, or names one that is gone.

    The `absent` files are the removed temporary files that the run can do without.
    """
    for path, spelled in report.named_inputs.items():
        if spelled != spelling(path) or not (os.path.exists(path) or is_at_or_inside(path, absent)):
            why = f"its result holds a path of {os.path.basename(path)}, and that file is no longer there"
            return Objection(why, ObjectionCause.OUTPUT)
    for old, new in moved_files(report, launch).items():
        old_folder = os.path.dirname(old)
        if old_folder != os.path.dirname(new) and is_inside(old_folder, runs_folder_of(launch)):
            for path in (FileTarget.from_key(key).path for key in report.made):
                if is_inside(path, old_folder):
                    why = f"it puts {os.path.basename(path)} beside {os.path.basename(new)}, which has been made again"
                    return Objection(why, ObjectionCause.OUTPUT)
    return None

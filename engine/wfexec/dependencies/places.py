"""Says where a file lies in terms that stay the same from run to run, since a task may take a label from its folder."""

import os

# The engine makes these folders of a run for its copies of files, and numbers the folders inside them as it likes.
_FOLDERS_OF_COPIES = ("-copies", "-shown", "-sent")


class FilePlaces:
    """Gives the places of files for the runs of one workflow file."""

    def __init__(self, workflow_folder: str, runs_folder: str) -> None:
        self._workflow_prefix = os.path.join(workflow_folder, "")
        self._runs_prefix = os.path.join(runs_folder, "")

    def is_in_store(self, path: str) -> bool:
        return path.startswith(self._runs_prefix)

    def place_of(self, path: str) -> str:
        """Returns the part of a path that identifies the file, together with its content.

        For a file that a task has made, that is its name within the attempt's folder. For a user's file it is the whole
        path, which starts at the workflow's folder if it can, so that the project may move.
        """
        if self.is_in_store(path):
            parts = path.removeprefix(self._runs_prefix).split(os.sep, 2)
            is_made = len(parts) == 3 and not parts[1].endswith(_FOLDERS_OF_COPIES)
            return parts[2] if is_made else os.path.basename(path)
        if os.path.join(path, "").startswith(self._workflow_prefix):
            return os.curdir + os.sep + path[len(self._workflow_prefix) :]
        return path

"""Chooses the path of each result in the tree. A result keeps the path that it was given, unless that is taken."""

# A run may have many thousands of results, and a `Path` for each would cost more than the work.
# ruff: noqa: PTH122

import os
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import count

from wfexec.dependencies.targets import parents_of
from wfexec.writing.notices import INCOMPLETE
from wfexec.writing.receipt import RECEIPT
from wfexec.writing.recorded_files import RecordedFiles

_ENDINGS = re.compile(r"(?<=.)(?:\.(?:[^\W\d]\w*|7z))+$")  # as in `.vcf.gz`; the dot of `C0.5` begins none
INDEX = "outputs.json"
NOTICE = "NOT-A-REAL-RUN.txt"
LOCK = ".wfexec-delivery.lock"
STAGING = ".wfexec-delivery"
RESERVED = (INDEX, NOTICE, INCOMPLETE, RECEIPT, LOCK, STAGING)

# It is given a path, whether that is only a folder above a result, and whether it is the first choice.
RoomCheck = Callable[[str, bool, bool], bool]


class ResultNames:
    """Names a run's results and the index files beside them. `wanted` has each result's own name, by its source."""

    def __init__(
        self, wanted: Mapping[str, str], files: RecordedFiles, has_room: RoomCheck = lambda *question: True
    ) -> None:
        self.sources: dict[str, str] = {}  # by name
        self.companions: dict[str, str] = {}  # by the name of an index file, the name of its data file
        self._names: dict[str, str] = {}  # by source
        self._has_room = has_room
        # Names are compared without their case, since many disks ignore it.
        self._wanted = {name.casefold() for name in wanted.values()}
        self._taken = {name.casefold() for name in RESERVED}
        self._taken_as_parents: set[str] = set()
        self._parents = {"": ""}  # the name that each wanted folder has got
        self._numbers: dict[str, Iterator[int]] = {}  # kept, so that many files of one name are numbered in linear time
        self._folders = set(filter(os.path.isdir, wanted))
        for source in wanted:
            if self._outermost_folder_of(source):
                continue
            if source not in self._names:
                self._add(source, wanted[source])
            for companion in () if source in self._folders else files.companions_of(source):
                self._add_companion(companion, source, is_result=companion in wanted)

    def name_of(self, source: str) -> str:
        """Returns a result's path in the tree. One that lies inside another result is found there."""
        if folder := self._outermost_folder_of(source):
            return self._names[folder] + source.removeprefix(folder).replace(os.sep, "/")
        return self._names[source]

    def _outermost_folder_of(self, source: str) -> str | None:
        return next(filter(self._folders.__contains__, reversed(parents_of(source))), None) if self._folders else None

    def _add(self, source: str, wanted: str) -> str:
        folder, _, own_name = wanted.rpartition("/")
        return self._add_in(self._parent(folder), own_name, source)

    def _add_in(self, prefix: str, own_name: str, source: str) -> str:
        name = self._free_name(prefix, own_name, is_parent=False)
        self._taken.add(name.casefold())
        self._names[source] = name
        self.sources[name] = source
        return name

    def _add_companion(self, companion: str, source: str, is_result: bool) -> None:
        """Names an index after its data file, so that the two still match if that has been numbered."""
        if companion in self._names:
            return
        folder, slash, data_name = self._names[source].rpartition("/")
        if companion.startswith(source + "."):
            own_name = data_name + companion.removeprefix(source)
        else:
            own_name = os.path.splitext(data_name)[0] + os.path.splitext(companion)[1]
        name = self._add_in(folder + slash, own_name, companion)
        if not is_result:
            self.companions[name] = self._names[source]

    def _parent(self, wanted: str) -> str:
        """Returns the name of a folder that holds results, with a slash at its end."""
        if wanted not in self._parents:
            outer, _, own_name = wanted.rpartition("/")
            name = self._free_name(self._parent(outer), own_name, is_parent=True)
            self._taken_as_parents.add(name.casefold())
            self._parents[wanted] = f"{name}/"
        return self._parents[wanted]

    def _free_name(self, prefix: str, own_name: str, is_parent: bool) -> str:
        def is_free(name: str, is_first_choice: bool) -> bool:
            key = name.casefold()
            is_shareable = is_parent and is_first_choice
            if key in self._taken or (key in self._taken_as_parents and not is_shareable):
                return False
            return (is_first_choice or key not in self._wanted) and self._has_room(name, is_parent, is_first_choice)

        name = prefix + own_name
        if is_free(name, True):
            return name
        candidates = (numbered(name, number) for number in self._numbers.setdefault(name, count(2)))
        return next(candidate for candidate in candidates if is_free(candidate, False))


def numbered(name: str, number: int) -> str:
    """Returns the name of the result that is the `number`th to want this one, such as `A/sorted-2.bam`."""
    folder, slash, own_name = name.rpartition("/")
    endings = _ENDINGS.search(own_name)
    stem = own_name[: endings.start()] if endings else own_name
    return f"{folder}{slash}{stem}-{number}{own_name.removeprefix(stem)}" if number > 1 else name

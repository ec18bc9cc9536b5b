"""What an attempt uses, as far as that has been found out."""

import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from wfexec.dependencies.digests import FileHasher
from wfexec.dependencies.targets import CONTENT, EVERYTHING, STATUS, Access, Target, absolute, is_inside

# In a word of a script, these stand for text that is known only when it runs.
SOME_NAME = "\x01"  # it holds no separator of paths
SOME_TEXT = "\x02"
LISTED_PATH = "\x03"  # it is a path in a folder that counts already, or a temporary one
WILDCARD = re.compile(f"[{SOME_NAME}{SOME_TEXT}{LISTED_PATH}]")
ATTACHES_A_DATABASE = re.compile(r"""\battach\s+(?:database\b|['"?:{])""", re.IGNORECASE)
_DEVICES = ("/dev/", "/proc/", "/sys/")
_LONGEST_NAME = 255
_SHORTEST_SECRET = 4


@dataclass(slots=True)
class Reach:
    hasher: FileHasher
    own_folders: list[str]  # those that are new with the attempt, so that nothing in them came before it
    home: str = ""  # the workflow's folder
    on_new_target: Callable[[Target, Access], object] = lambda target, access: None
    targets: dict[Target, Access] = field(default_factory=dict)
    removed: list[Target] = field(default_factory=list)  # folders and patterns, whose files it takes away
    with_companions: set[str] = field(default_factory=set)
    variables: dict[str, str | None] = field(default_factory=dict)
    private_texts: set[str] = field(default_factory=set)  # from variables and files, which may hold secrets
    followed: set[tuple[str, ...]] = field(default_factory=set)  # the scripts that have been read, with their words
    # What must be read for the names in it, if it turns out that Python programs were not observed: by their files.
    unless_observed: list[tuple[str, Callable[[], None]]] | None = None
    generated: set[str] = field(default_factory=set)  # files of its own that it gives to programs
    sources: list[str] = field(default_factory=list)  # the texts in which its SQL may stand
    doubt: str = ""  # why the result cannot be trusted to come out the same
    effect: str = ""  # what it has changed that is not a file
    requests: list[tuple[str, str]] = field(default_factory=list)  # the method and the address of each such change
    changed_servers: set[str] = field(default_factory=set)  # the address of each database on a server that it changes
    may_change_any_server: bool = False  # through a client that is not observed

    def add(self, target: Target, access: Access) -> None:
        path = target.path
        if path.startswith(_DEVICES) or any(path == own or is_inside(path, own) for own in self.own_folders):
            return
        if earlier := self.targets.get(target):
            self.targets[target] = earlier.followed_by(access)
        else:
            self.targets[target] = access
            self.on_new_target(target, access)

    def add_word(self, word: str, folder: str, access: Access) -> str | None:
        """Adds all that a word could name from a folder. Gives the path, if the word names just one."""
        if not word or "\0" in word or "\n" in word or word.startswith(LISTED_PATH):
            return None
        path = absolute(word, folder)
        if max(map(len, path.split(os.sep))) > _LONGEST_NAME:
            return None
        if not WILDCARD.search(path) and not os.path.lexists(path):
            for text in self.private_texts:
                if len(text) >= _SHORTEST_SECRET and text in word and not os.path.exists(text):
                    # The path would be stored, and the text with it.
                    return self.add_word(word.replace(text, SOME_NAME), folder, access) if text != word else None
        if wildcard := WILDCARD.search(path):
            top = os.path.dirname(path[: wildcard.start()])
            pattern = path[len(top) :].lstrip(os.sep).replace(os.sep, "/").replace(SOME_NAME, "*")
            if top != os.path.dirname(top):
                self.add(Target(top, WILDCARD.sub(EVERYTHING, pattern)), access)
            return None
        if path in (os.path.dirname(path), tempfile.gettempdir()):
            return None
        self.add(Target(path, EVERYTHING if os.path.isdir(path) else CONTENT), access)
        return path

    def add_removal(self, word: str, folder: str) -> None:
        """What later work puts there would be gone after a fresh run, so the place must stay as the attempt left it."""
        place = Reach(self.hasher, self.own_folders, private_texts=self.private_texts)
        place.add_word(word, folder, Access.WRITE)
        self.removed += place.targets

    def add_companions(self, path: str) -> None:
        """For a file that is given to a program which may look beside it."""
        self.with_companions.add(path)
        for companion in self.hasher.companions_of(path):
            self.add(Target(companion), Access.UNKNOWN)

    def add_times(self) -> None:
        """For a program that looks at when files were changed. It holds for all that is read so far."""
        read = [one for one, access in self.targets.items() if access is Access.READ and not one.aspect.startswith(":")]
        for target in read:
            with suppress(OSError):
                for path in self.hasher.files_of(target):
                    self.add(Target(path, STATUS), Access.READ)

    def add_doubt(self, doubt: str) -> None:
        self.doubt = self.doubt or doubt

    def add_source(self, text: str) -> None:
        self.sources.append(text)
        if ATTACHES_A_DATABASE.search(text):
            self.add_doubt("it attaches a database, which cannot be observed; open that with `connect`")

    def asks_a_service(self) -> None:
        self.add_doubt("it asks a service or a database, whose answer may have changed")

"""Finds the files that a program could use, from its arguments, its input and its own source."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import filterfalse, pairwise, product

from wfexec.dependencies import known_programs as known
from wfexec.dependencies.dependency_set import LISTED_PATH, SOME_NAME, SOME_TEXT, WILDCARD
from wfexec.dependencies.embedded_paths import use_embedded_paths
from wfexec.dependencies.implied_files import (
    use_files_named_in_program,
    use_files_of_database_client,
    use_indirectly_named_files,
)
from wfexec.dependencies.named_in_source import small_text
from wfexec.dependencies.shell_services import note_services
from wfexec.dependencies.shell_state import ShellState
from wfexec.dependencies.shell_text import Alternatives, SeveralWords, firsts_of, operands_in, words_in
from wfexec.dependencies.targets import EXISTENCE, STATUS, Access, FileTarget, absolute

_SHORT_OPTIONS = re.compile(r"-[^\s/.-]\w*")
_SHELL_SCRIPT = re.compile(r"#!.*\b(?:ba|da|z|k)?sh\b")
_ATTACHED_PROGRAM = re.compile(r"-[ef].|--(?:regexp|expression|file|source)=")


class ProgramReader:
    """Adds what the programs that a script starts may use to the script's dependencies."""

    def __init__(
        self, state: ShellState, follow_script: Callable[[str, list[Alternatives]], object], tracks_programs: bool
    ) -> None:
        """`follow_script` reads the shell script at a path, given its arguments."""
        self._state = state
        self._follow_script = follow_script
        self._tracks_programs = tracks_programs

    def use_files_of(self, program: str, arguments: list[Alternatives]) -> None:
        """Adds the files and the services that a program may use when it is given these arguments."""
        words = words_in(arguments)
        note_services(self._state, program, words)
        use_files_of_database_client(self._state, program, arguments)
        if program not in known.FILE_TOOLS:
            self._use_environment_and_input(program)
        if program in known.TAKE_A_PROGRAM_FIRST or known.INTERPRETER.fullmatch(program):
            arguments = self._without_inline_program(program, arguments)
        paths = self._use_arguments(program, arguments, known.access_of(program, words))
        self._use_implied_files(program, words, operands_in(arguments), paths)
        if known.looks_at_times(program, words):
            self._state.dependencies.add_times()

    def _use_environment_and_input(self, program: str) -> None:
        """Adds the files that are named in the exported variables and in the standard input."""
        state = self._state
        settings = (name for name in state.exported if not name.endswith(("PATH", "HOME", "TMPDIR")))
        state.use_paths_in([value for name in settings for value in state.values_of(name)])
        state.use_paths_in(state.standard_input)
        if not known.INTERPRETER.fullmatch(program):
            for text in state.standard_input:
                state.source_reader().read_data(text, state.known_folders)

    def _use_implied_files(self, program: str, words: list[str], operands: list[str], paths: list[str]) -> None:
        """Adds the files that a program removes, writes or reads without being given their names."""
        state = self._state
        if program == "rm":
            for word, folder in product(operands, state.known_folders):
                state.dependencies.add_removal(word, folder)
        use_indirectly_named_files(state, program, words, operands)
        state.use(known.decompressed_by(program, words), Access.WRITE)
        if program not in known.FILE_TOOLS and self._tracks_programs:
            for folder in [*state.known_folders, *filter(None, [state.environment.get("HOME")])]:
                state.dependencies.add(FileTarget(os.path.join(folder, f".{program}rc")), Access.READ)
        if program not in known.FILE_TOOLS:
            state.dependencies.output_prefixes.update(filterfalse(os.path.lexists, paths))
        if known.unpacks(program, words):
            state.use(_unpacked_files(words), Access.WRITE)
        elif _reads_its_folder(program, words, operands, any(map(os.path.exists, paths))):
            state.use(["."], known.access_of(program, words))

    def _use_arguments(self, program: str, arguments: list[Alternatives], usual_access: Access) -> list[str]:
        """Adds the files that a program's arguments name, and returns the paths that are known."""
        has_destination = len(arguments) > 1 and (program in known.WRITE_LAST_ARGUMENT or program == "mv")
        paths: list[str] = []
        option = ""
        for position, argument in enumerate(arguments, start=1):
            words = argument if _may_take_a_file(program, option, arguments) else []
            for word in words:
                as_written = word
                name, is_assigned, value = word.partition("=")
                if is_assigned and "/" not in name and not self._state.exists(word):
                    option = name
                    word = value
                elif word.startswith("-"):
                    word, *shorter_readings = self._files_attached_to(word) or [""]
                    self._state.use(shorter_readings, Access.READ)
                if has_destination and position == len(arguments):
                    copies = self._state.use(_copies_in(word, paths, self._state.folders), Access.WRITE)
                    self._state.copied_from |= dict(zip(copies, paths, strict=False))
                elif not (is_assigned and word.startswith(SOME_TEXT) and usual_access is Access.READ):
                    paths += self._use_as_given(word, _access_after(option, program, usual_access), program)
                if program not in known.FILE_TOOLS and not known.URL.search(as_written):
                    paths += self._use_embedded(as_written, word, _access_after(option, program, usual_access))
            option = argument[0] if argument and "=" not in argument[0] else ""
        return paths

    def _use_embedded(self, argument: str, plain_reading: str, access: Access) -> list[str]:
        paths = use_embedded_paths(self._state, argument, plain_reading, access)
        for path in paths if access is Access.UNKNOWN else ():
            self._state.dependencies.add_companions(path)
        return paths

    def _files_attached_to(self, options: str) -> list[str]:
        """Returns the files that a word such as `-cNnames.txt` may name after any of its letters, the longest first."""
        letters = _SHORT_OPTIONS.match(options)
        values = [options[start:] for start in range(2, letters.end() + 1)] if letters else []
        if values and values[0].startswith("/"):
            return values[:1]
        return [value for value in values if value.strip("./") and self._may_name_a_file(value, value == values[0])]

    def _may_name_a_file(self, value: str, follows_one_letter: bool) -> bool:
        if WILDCARD.search(value):
            return bool(WILDCARD.sub("", value).strip("./")) and bool(self._state.files_named_by(value))
        # The last letter of `-la` is an option, even if a file has that name.
        return (follows_one_letter or len(value) > 1) and self._state.exists(value)

    def _use_as_given(self, word: str, access: Access, program: str) -> list[str]:
        """Adds what one argument names, and returns the paths that are known."""
        if known.URL.search(word):
            return []
        if word and not word.strip(SOME_NAME) and program not in known.ONLY_READ | known.WRITE_LAST_ARGUMENT:
            return []  # a number or a date
        paths = self._state.use([word.removeprefix("@")], access)
        if program in known.ONLY_READ or access is not Access.UNKNOWN:
            return paths
        matches = self._state.files_named_by(word) if WILDCARD.search(word) else None
        for path in matches or paths:
            self._state.dependencies.add_companions(path)
            self._state.dependencies.given_to_programs.add(path)
            self._state.use_paths_in(self._state.written_texts.get(path, []))
            path = self._state.copied_from.get(path, path)
            if path.endswith(".sh") or _SHELL_SCRIPT.match(small_text(path) or ""):
                self._follow_given_script(path)
            elif not self._is_observed(program):
                self._state.source_reader().read_data_file(path)
        if not any(map(os.path.lexists, paths)):
            paths += self._state.use_paths_in([word])
            if " " in word:  # as in `sqlite3 db ".import data.csv t"`
                self._state.source_reader().read_data(word, self._state.known_folders)
        return paths

    def _follow_given_script(self, path: str) -> None:
        """Follows a shell script that a program is given and may run, unless the program is yet to make it."""
        key = (path, *self._state.folders)
        if key not in self._state.dependencies.scanned and (small_text(path) or path in self._state.written_texts):
            self._state.dependencies.scanned.add(key)
            self._follow_script(path, [SeveralWords([LISTED_PATH])])

    def _is_observed(self, program: str) -> bool:
        return program.startswith("python") and self._state.dependencies.deferred_scans is not None

    def look_up(self, name: str) -> list[str]:
        """Returns the programs that a name may stand for, and adds that no other has been installed under it."""
        state = self._state
        search_paths = state.variables.get("PATH") or [state.environment.get("PATH", os.defpath)]
        is_standard = name in known.FILE_TOOLS or name in known.SHELLS
        find = _program_path if is_standard else _current_program_path
        paths = [path for search_path in search_paths if (path := find(name, search_path))]
        if self._tracks_programs and not (is_standard and paths):
            state.dependencies.add_program_lookup(name)
            # The lookup covers only the engine's own search path.
            inherited = os.environ.get("PATH", "").split(os.pathsep)
            for folder in (folder for search_path in search_paths for folder in search_path.split(os.pathsep)):
                if folder not in inherited and os.path.isabs(folder) and not WILDCARD.search(folder):
                    state.dependencies.add(FileTarget(absolute(name, folder), EXISTENCE), Access.UNKNOWN)
        return paths

    def use_executable(self, name: str, program: str, arguments: list[Alternatives]) -> None:
        """Adds the program's own file, and follows it if it is a script."""
        if "/" in name:
            places = self._state.files_named_by(name) or []
            paths = [self._state.copied_from.get(place, place) for place in places]
        else:
            paths = self.look_up(name)
        is_well_known = program in known.ONLY_READ or program in known.SHELLS or known.INTERPRETER.fullmatch(program)
        for path in paths:
            is_installed = "/" not in name and path.startswith(("/usr/", "/bin/"))
            text = None if is_well_known or is_installed else small_text(path)
            if path in self._state.written_texts:
                self._use_written_program(path, arguments)
            elif text is None:
                is_compared_by_content = self._state.dependencies.is_output_of_a_run(path)
                if self._tracks_programs and not WILDCARD.search(path):
                    self._state.dependencies.add(
                        FileTarget(path, "" if is_compared_by_content else STATUS), Access.READ
                    )
            else:
                self._state.dependencies.add(FileTarget(path), Access.READ)
                if _SHELL_SCRIPT.match(text) or not text.startswith("#!"):
                    self._follow_script(path, arguments)
                else:
                    self._read_source_file(path, arguments)

    def _use_written_program(self, path: str, arguments: list[Alternatives]) -> None:
        texts = self._state.written_texts[path]
        self._state.use_paths_in(texts)
        if any(text.startswith("#!") and not _SHELL_SCRIPT.match(text) for text in texts):
            self._read_source_file(path, arguments)
        else:
            self._follow_script(path, arguments)

    def _read_source_file(self, path: str, arguments: list[Alternatives]) -> None:
        self._read_sources(self._state.written_texts.get(path, []), path.endswith(".py"))
        self._state.dependencies.given_to_programs.add(path)
        self._state.source_reader().read_source_file(
            self._state.copied_from.get(path, path), _known_words_in(arguments)
        )

    def _without_inline_program(self, program: str, arguments: list[Alternatives]) -> list[Alternatives]:
        """Scans the source that an interpreter is given, and returns the other arguments, which may be files."""
        is_interpreter = program not in known.TAKE_A_PROGRAM_FIRST
        is_python = program.startswith("python")
        inline_option = r"-[a-zA-Z]*c" if is_python else r"-[a-z]*[ceE]"
        if program in ("R", "Rscript"):
            self._use_files_of_r()
        firsts = firsts_of(arguments)
        if not is_interpreter and program != "jq" and any(map(_ATTACHED_PROGRAM.match, firsts)):
            return arguments
        with_values = known.options_before_the_program_of(program)
        for position, (option, first) in enumerate(pairwise(["", *firsts])):
            if (first.startswith("-") and (is_interpreter or option != "--")) or option in with_values:
                continue
            rest = arguments[:position] + arguments[position + 1 :]
            if option == "-m" and is_interpreter:
                reader = self._state.source_reader()
                reader.follow_module(first, [*self._state.folders, *reader.folders_in("PYTHONPATH")])
                return rest
            is_in_a_file = (
                not re.fullmatch(inline_option, option) if is_interpreter else known.FILE_OPTION.fullmatch(option)
            )
            if is_in_a_file:
                if "-" in firsts[:position]:
                    break
                for path in self._files_of_program(program, arguments[position]):
                    self._read_source_file(path, rest)
                    use_files_named_in_program(self._state, program, small_text(path) or "", firsts)
                return rest
            self._read_sources(arguments[position] if is_interpreter or "awk" in program else [], is_python, rest)
            for text in arguments[position]:
                use_files_named_in_program(self._state, program, text, firsts)
            if not is_interpreter:  # An unknown option may have taken the program, and left a file in its place.
                self._state.use([word for word in arguments[position] if self._state.names_a_file(word)], Access.READ)
            return rest
        if is_interpreter:
            is_harmless = self._is_observed(program) or known.only_describes_itself(firsts)
            self._read_sources(self._state.standard_input or ([] if is_harmless else [SOME_TEXT]), is_python)
        return arguments

    def _files_of_program(self, program: str, words: Alternatives) -> list[str]:
        """Adds the files that hold a program's source, and returns those whose text has to be scanned."""
        if "grep" in program or self._is_observed(program):
            self._state.use(words, Access.READ)
            return [path for word in words for path in self._state.files_named_by(word) or ()]
        return self._state.use_as_code(words)

    def _use_files_of_r(self) -> None:
        """Adds the files that R reads on starting, and the one in which it draws by default."""
        self._state.use([".Renviron"], Access.READ)
        for profile in self._state.use([".Rprofile"], Access.READ):
            self._read_source_file(profile, [])
        self._state.use(["Rplots.pdf"], Access.WRITE)

    def _read_sources(self, texts: Alternatives, is_python: bool, arguments: Sequence[Alternatives] = ()) -> None:
        for text in texts:
            if text.startswith(SOME_TEXT):
                self._state.use([text], Access.READ)
            self._state.source_reader().read_source(text, "", _known_words_in(arguments), is_python)


def _known_words_in(arguments: Sequence[Alternatives]) -> list[str]:
    return [word for word in words_in(arguments) if not WILDCARD.search(word)]


def _may_take_a_file(program: str, option: str, arguments: list[Alternatives]) -> bool:
    """Tells whether the argument after an option may be a file, and not plain text or a folder to unpack into."""
    is_destination = option in ("-C", "-d") and known.unpacks(program, [words[0] for words in arguments if words])
    return not is_destination and option not in known.OPTIONS_WITH_TEXT.get(program, ())


def _access_after(option: str, program: str, usual_access: Access) -> Access:
    """Returns how a program uses the file that follows an option."""
    if known.OUTPUT_OPTION.fullmatch(option) and program not in known.TAKE_A_PROGRAM_FIRST:
        return Access.WRITE
    return Access.UPDATE if program == "mv" else usual_access


def _current_program_path(name: str, search_path: str) -> str | None:
    return shutil.which(name, path=search_path)


_program_path = lru_cache(maxsize=256)(_current_program_path)


def _unpacked_files(words: list[str]) -> Alternatives:
    """Returns patterns for the files that a command such as `tar` unpacks."""
    folders = [value for option, value in pairwise(words) if option in ("-C", "-d")]
    return [f"{folder}/{SOME_NAME}" for folder in folders or ["."]]


def _copies_in(destination: str, sources: list[str], folders: list[str]) -> Alternatives:
    """Returns the files that `cp` or `mv` would write."""
    is_folder = any(os.path.isdir(absolute(destination, folder)) for folder in folders) or destination.endswith("/")
    if is_folder and sources and not WILDCARD.search(destination):
        return [os.path.join(destination, os.path.basename(source)) for source in sources]
    return [destination]


def _reads_its_folder(program: str, words: list[str], operands: list[str], has_files: bool) -> bool:
    if program in known.READ_THEIR_FOLDER:
        return True
    if program in known.LIST_THEIR_FOLDER or (program == "grep" and any(re.match(r"-\w*[rR]", word) for word in words)):
        return not has_files
    is_known = program in known.ONLY_READ | known.ONLY_WRITE | known.NETWORK_CLIENTS
    return not (is_known or known.INTERPRETER.fullmatch(program) or operands)

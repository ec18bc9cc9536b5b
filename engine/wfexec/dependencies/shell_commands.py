"""Finds what one command of a shell script could reach, and follows the scripts and the programs that it runs."""

import os
import re
import shutil
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import Protocol

from wfexec.dependencies import known_programs as known
from wfexec.dependencies.named_in_source import small_text
from wfexec.dependencies.reach import LISTED_PATH, SOME_NAME, SOME_TEXT, WILDCARD
from wfexec.dependencies.shell_state import ShellState
from wfexec.dependencies.shell_words import Alternatives, distinct
from wfexec.dependencies.targets import EXISTENCE, LINK, STATUS, Access, Target, absolute
from wfexec.dependencies.variables import LOCALE, locale_of

_DEEPEST = 12  # calls of functions and scripts inside one another
_MOST_COMMANDS = 20_000
_SHELL_SCRIPT = re.compile(r"#!.*\b(?:ba|da|z|k)?sh\b")


class Script(Protocol):
    """What reads the statements around the commands."""

    def read_script(self, script: str) -> None: ...

    def call_function(self, name: str, arguments: list[Alternatives]) -> Alternatives | None: ...


class CommandReader:
    def __init__(self, state: ShellState, script: Script, tracks_programs: bool) -> None:
        self._state = state
        self._script = script
        self._tracks_programs = tracks_programs
        self._commands_left = _MOST_COMMANDS

    def read_command(self, words: list[Alternatives]) -> Alternatives:
        """Follows one command, and gives what it may print."""
        self._commands_left -= 1
        if self._commands_left < 0 or self._state.depth > _DEEPEST:
            self._state.reach.add_doubt("its scripts are too long or too deeply nested to be followed")
            return [SOME_TEXT]
        return distinct(printed for name in words[0] for printed in self._run(name, words[1:])) if words else []

    def _run(self, name: str, arguments: list[Alternatives]) -> Alternatives:
        program, words = os.path.basename(name), [word for argument in arguments for word in argument]
        operands = [word for word in words if not word.startswith("-")]
        if (printed := self._script.call_function(name, arguments)) is not None:
            return printed
        if self._tracks_programs and (program == "date" or program not in known.TAKE_NO_FILES):
            self._state.reach.variables[LOCALE] = locale_of(self._state.environment)
        if WILDCARD.search(name):
            self._state.use([name if "/" in name else SOME_TEXT], Access.READ)
        elif program in known.RUN_THE_REST:
            return self.read_command(self._without_own_options(program, arguments))
        elif program in known.MANAGE_ENVIRONMENTS:
            return self._run_in_environment(arguments)
        elif program in ("shift", "set"):
            if program == "shift" or "--" in words:
                self._state.shift_arguments(operands if program == "set" else [])
        elif program == "printf" and words[:1] == ["-v"] and operands:
            self._state.assign(operands[0], self._printed_by(program, operands[1:]))
        elif program in ("test", "[", "date") and known.looks_at_times(program, words):
            self._state.use(operands, Access.READ, STATUS)
            return [SOME_NAME]
        elif program in known.TAKE_NO_FILES:
            return self._printed_by(program, operands)
        elif program in ("cd", "pushd", "popd"):
            places = ["-"] if program == "popd" or "-" in words else operands or self._state.values_of("HOME")
            self._state.change_folder(places, is_sure=True)
        elif program in ("read", "mapfile", "readarray"):
            self._read_lines(operands, is_from_elsewhere="-u" in words)
        elif program in ("test", "[", "mkdir", "touch"):
            is_test = program in ("test", "[")
            if not is_test or any(re.fullmatch(r"-[edfrwxLhs]", word) for word in words):
                self._state.use(operands, Access.READ if is_test else Access.WRITE, "" if "-s" in words else EXISTENCE)
        elif program in ("eval", "trap"):
            self._read_inline([" ".join(word[0] for word in arguments)] if program == "eval" else operands[:1], [])
        elif program in ("source", "."):
            for path in self._state.use(arguments[0], Access.READ) if arguments else ():
                self._follow(path, arguments[1:], is_sourced=True)
        elif program in ("xargs", "parallel"):
            self._run_for_each_line(arguments)
        else:
            return self._run_program(name, arguments)
        return [SOME_TEXT] if WILDCARD.search(name) else []

    def _run_program(self, name: str, arguments: list[Alternatives]) -> Alternatives:
        program, words = os.path.basename(name), [word for argument in arguments for word in argument]
        self._use_program(name, arguments)
        if program in known.SHELLS:
            self._run_shell(arguments)
            return [SOME_TEXT]
        if program == "cat" and not any(word.startswith("-") for word in words):
            return self._state.contents(words) if words else self._state.standard_input
        self._note_services(program, words)
        if program not in known.ONLY_READ | known.ONLY_WRITE | known.WRITE_THE_LAST:
            settings = (name for name in self._state.exported if not name.endswith(("PATH", "HOME", "TMPDIR")))
            self._state.use_paths_in([value for name in settings for value in self._state.values_of(name)])
            self._state.use_paths_in(self._state.standard_input)
            for text in () if known.INTERPRETER.fullmatch(program) else self._state.standard_input:
                self._state.source_reader().read_data(text, self._state.known_folders)
        if program in known.TAKE_A_PROGRAM_FIRST or known.INTERPRETER.fullmatch(program):
            arguments = self._without_inline_program(program, arguments)
        paths = self._use_arguments(program, arguments)
        operands = [word for argument in arguments for word in argument if not word.startswith("-")]
        self._use_implied_files(program, words, operands)
        if known.unpacks(program, words):
            places = [words[position + 1] for position, word in enumerate(words[:-1]) if word in ("-C", "-d")]
            self._state.use([f"{place}/{SOME_NAME}" for place in places or ["."]], Access.WRITE)
        elif _reads_its_folder(program, words, operands, any(map(os.path.exists, paths))):
            self._state.use(["."], known.access_of(program, words))
        if known.looks_at_times(program, words):
            self._state.reach.add_times()
        if program in known.PICK_LINES and not any(map(os.path.isfile, paths)) and "-c" not in words:
            return [line for text in self._state.standard_input for line in text.split("\n")]
        return self._printed_by("wc" if program == "grep" and "-c" in words else program, operands)

    def _use_implied_files(self, program: str, words: list[str], operands: list[str]) -> None:
        """Adds what a program removes, writes or consults without being told its name."""
        state = self._state
        if program == "rm":
            for word, folder in product(operands, state.known_folders):
                state.reach.add_removal(word, folder)
        state.use(known.decompressed_by(program, words), Access.WRITE)
        if program not in known.ONLY_READ | known.ONLY_WRITE | known.WRITE_THE_LAST and self._tracks_programs:
            folders = [*state.known_folders, *filter(None, [state.environment.get("HOME")])]
            for folder in folders:
                state.reach.add(Target(os.path.join(folder, f".{program}rc")), Access.READ)

    def _use_arguments(self, program: str, arguments: list[Alternatives]) -> list[str]:
        usual = known.access_of(program, [word for argument in arguments for word in argument])
        paths: list[str] = []
        option = ""
        for position, argument in enumerate(arguments):
            is_last = position == len(arguments) - 1 and position > 0
            is_destination = option in ("-C", "-d") and known.unpacks(program, [one[0] for one in arguments if one])
            for word in [] if is_destination or option in known.OPTIONS_WITH_TEXT.get(program, ()) else argument:
                name, is_assigned, value = word.partition("=")
                if is_assigned and "/" not in name:
                    option, word = name, value
                elif word.startswith("-"):
                    word = word[2:] if word[2:3] == "/" else ""
                is_output = known.OUTPUT_OPTION.fullmatch(option) and program not in known.TAKE_A_PROGRAM_FIRST
                if is_last and (program in known.WRITE_THE_LAST or program == "mv"):
                    copies = self._state.use(_copies_in(word, paths, self._state.folders), Access.WRITE)
                    self._state.copied_from |= dict(zip(copies, paths, strict=False))
                elif not (is_assigned and word.startswith(SOME_TEXT) and usual is Access.READ):
                    access = Access.WRITE if is_output else Access.UPDATE if program == "mv" else usual
                    paths += self._use_as_given(word, access, program)
            option = argument[0] if argument and "=" not in argument[0] else ""
        return paths

    def _use_as_given(self, word: str, access: Access, program: str) -> list[str]:
        if known.URL.search(word):
            return []
        if word.startswith(SOME_NAME) and not word.strip(SOME_NAME) and program not in known.ONLY_READ:
            return []  # a number or a date
        paths = self._state.use([word.removeprefix("@")], access)
        is_unknown_program = program not in known.ONLY_READ and access is Access.UNKNOWN
        for path in paths if is_unknown_program else ():
            self._state.reach.add_companions(path)
            self._state.reach.generated.add(path)
            self._state.use_paths_in(self._state.written_texts.get(path, []))
            path = self._state.copied_from.get(path, path)
            if path.endswith(".sh") or _SHELL_SCRIPT.match(small_text(path) or ""):
                self._follow(path, [[LISTED_PATH]])
            elif not self._is_observed(program):
                self._state.source_reader().read_data_file(path)
        if is_unknown_program and not any(map(os.path.lexists, paths)):
            paths += self._state.use_paths_in([word])
            if " " in word:  # as in `sqlite3 db ".import data.csv t"`
                self._state.source_reader().read_data(word, self._state.known_folders)
        return paths

    def _is_observed(self, program: str) -> bool:
        return program.startswith("python") and self._state.reach.unless_observed is not None

    def _use_program(self, name: str, arguments: list[Alternatives]) -> None:
        if "/" in name:
            places = (absolute(name, folder) for folder in self._state.folders)
            paths = [self._state.copied_from.get(place, place) for place in places]
        else:
            search_paths = self._state.variables.get("PATH") or [self._state.environment.get("PATH", os.defpath)]
            paths = [path for search_path in search_paths if (path := _program_path(name, search_path))]
        program = os.path.basename(name)
        is_well_known = program in known.ONLY_READ or program in known.SHELLS or known.INTERPRETER.fullmatch(program)
        for path in paths:
            text = (
                None if is_well_known or ("/" not in name and path.startswith(("/usr/", "/bin/"))) else small_text(path)
            )
            if path in self._state.written_texts:
                self._state.use_paths_in(self._state.written_texts[path])
            elif text is None:
                if self._tracks_programs and not WILDCARD.search(path):
                    self._state.reach.add(Target(path, STATUS), Access.READ)
            else:
                self._state.reach.add(Target(path), Access.READ)
                is_shell_script = _SHELL_SCRIPT.match(text) or not text.startswith("#!")
                (self._follow if is_shell_script else self._read_source_file)(path, arguments)

    def _read_source_file(self, path: str, arguments: list[Alternatives]) -> None:
        self._read_sources(self._state.written_texts.get(path, []), path.endswith(".py"))
        self._state.reach.generated.add(path)
        words = [word for argument in arguments for word in argument if not WILDCARD.search(word)]
        self._state.source_reader().read_source_file(self._state.copied_from.get(path, path), words)

    def _note_services(self, program: str, words: list[str]) -> None:
        if program in known.ASK_SERVICES or (program not in known.ONLY_READ and any(map(known.URL.search, words))):
            self._state.reach.asks_a_service()
        text = " ".join([*words, *self._state.standard_input])
        for name in re.findall(r"[^\s'\"]+\.sql\b", text) if program in known.DATABASE_CLIENTS else ():
            text += "".join(f" {small_text(absolute(name, folder)) or ''}" for folder in self._state.known_folders)
        if program in known.DATABASE_CLIENTS or program in known.DATABASE_LOADERS:
            self._state.reach.add_source(text)
        effect = known.effect_of(program, text)
        self._state.reach.effect = effect or self._state.reach.effect
        self._state.reach.may_change_any_server |= bool(effect) and program in known.SERVER_CLIENTS
        if effect == "a service":
            self._state.reach.requests.append((known.method_of(text), " ".join(filter(known.URL.search, words))))

    def _without_inline_program(self, program: str, arguments: list[Alternatives]) -> list[Alternatives]:
        """Reads the source that an interpreter is given, and leaves the arguments that may be files."""
        is_interpreter = program not in known.TAKE_A_PROGRAM_FIRST
        is_python = program.startswith("python")
        inline_option = r"-[a-zA-Z]*c" if is_python else r"-[a-z]*[ceE]"
        if program in ("R", "Rscript"):
            self._state.use([".Rprofile", ".Renviron"], Access.READ)
            self._state.use(["Rplots.pdf"], Access.WRITE)
        firsts = [argument[0] if argument else "" for argument in arguments]
        for position, first in enumerate(firsts):
            option = firsts[position - 1] if position else ""
            if first.startswith("-") or option in ("-v", "-F", "-W", "-X", "-L"):
                continue
            rest = arguments[:position] + arguments[position + 1 :]
            if option == "-m" and is_interpreter:
                reader = self._state.source_reader()
                reader.follow_module(first, [*self._state.folders, *reader.folders_in("PYTHONPATH")])
                return rest
            if option == "-f" or (is_interpreter and not re.fullmatch(inline_option, option)):
                if "-" in firsts[:position]:
                    break
                for path in self._state.use(arguments[position], Access.READ):
                    self._read_source_file(path, rest)
                return rest
            self._read_sources(arguments[position] if is_interpreter or "awk" in program else [], is_python, rest)
            if program == "jq":
                modules = re.findall(r'(?:include|import) "([^"]+)"', first)
                self._state.use([f"{module}.jq" for module in modules], Access.READ)
            return rest
        self._read_sources(self._state.standard_input if is_interpreter else [], is_python)
        return arguments

    def _read_sources(self, texts: Alternatives, is_python: bool, arguments: Sequence[Alternatives] = ()) -> None:
        words = [word for argument in arguments for word in argument if not WILDCARD.search(word)]
        for text in texts:
            if text.startswith(SOME_TEXT):
                self._state.use([text], Access.READ)
            self._state.source_reader().read_source(text, "", words, is_python)

    def _run_shell(self, arguments: list[Alternatives]) -> None:
        for position, argument in enumerate(arguments):
            if argument and re.fullmatch(r"-[a-z]*c", argument[0]):
                scripts = arguments[position + 1] if arguments[position + 1 :] else []
                self._read_inline(scripts, arguments[position + 3 :])
                return
            if argument and not argument[0].startswith("-") and argument[0] != "pipefail":
                for path in self._state.use(argument, Access.READ):
                    self._follow(path, arguments[position + 1 :])
                return
        self._read_inline(self._state.standard_input, [])

    def _read_inline(self, scripts: Alternatives, arguments: list[Alternatives]) -> None:
        for script in scripts:
            if SOME_TEXT in script:
                self._state.use([SOME_TEXT], Access.READ)
            else:
                with self._state.called_with(arguments), self._state.conditionally():
                    self._script.read_script(WILDCARD.sub("*", script))

    def _follow(self, path: str, arguments: list[Alternatives], is_sourced: bool = False) -> None:
        """Reads another shell script. Only one that is sourced keeps its variables and its folder."""
        self._read_inline(self._state.written_texts.get(path, []), arguments)
        path = self._state.copied_from.get(path, path)
        if known.ENVIRONMENT_SCRIPT.search(path):
            return
        key = (path, *self._state.folders, *(word for argument in arguments for word in argument))
        if (text := small_text(path)) is None or (key in self._state.reach.followed and not is_sourced):
            return
        self._state.reach.followed.add(key)
        variables = dict(self._state.variables)
        folders = self._state.folders
        self._state.variables |= {"BASH_SOURCE": [path]} if is_sourced else {"BASH_SOURCE": [path], "0": [path]}
        with self._state.called_with(arguments):
            self._script.read_script(text)
        self._state.variables["BASH_SOURCE"] = variables.get("BASH_SOURCE", [])
        if not is_sourced:
            self._state.variables, self._state.folders = variables, folders

    def _without_own_options(self, program: str, arguments: list[Alternatives]) -> list[Alternatives]:
        if program == "command" and arguments[:1] == [["-v"]]:
            return []
        for position, argument in enumerate(arguments[program == "flock" :], start=program == "flock"):
            first = argument[0] if argument else ""
            if re.match(r"\w+=", first):
                with self._state.conditionally():
                    self._state.assign(first.partition("=")[0], [word.partition("=")[2] for word in argument])
                self._state.exported.add(first.partition("=")[0])
            elif not re.fullmatch(rf"-.*|[\d.{SOME_NAME}]+[smhd]?|KILL|TERM", first):
                return arguments[position:]
        return []

    def _run_in_environment(self, arguments: list[Alternatives]) -> Alternatives:
        """Conda and its like only choose the programs, unless they are told to `run` one."""
        if arguments[:1] != [["run"]]:
            return [""]
        rest = arguments[1:]
        while rest and rest[0] and rest[0][0].startswith("-"):
            rest = rest[2:] if rest[0][0] in ("-n", "--name", "-p", "--prefix") else rest[1:]
        return self.read_command(rest)

    def _run_for_each_line(self, arguments: list[Alternatives]) -> None:
        lines = distinct(word for text in self._state.standard_input for word in (*text.split(), *text.split("\n")))
        if [":::"] in arguments:
            position = arguments.index([":::"])
            lines = [word for argument in arguments[position + 1 :] for word in argument]
            arguments = arguments[:position]
        command = self._without_own_options("xargs", [argument for argument in arguments if argument != ["{}"]])
        filled = [[word.replace("{}", line) for word in argument for line in lines] for argument in command[1:]]
        if command and " " in command[0][0]:
            self._read_inline([command[0][0].replace("{}", '"$1"') + ' "$1"'], [lines])
        else:
            self.read_command([*command[:1], *map(distinct, filled), lines])

    def _read_lines(self, names: list[str], is_from_elsewhere: bool) -> None:
        texts = [SOME_TEXT] if is_from_elsewhere else self._state.standard_input or [SOME_TEXT]
        lines = [line for text in texts for line in text.split("\n")]
        fields = [field for line in lines for field in (line.strip(), *re.split(r"[\s,;]+", line))]
        for name in names or ["REPLY"]:
            self._state.assign(name, fields)

    def _printed_by(self, program: str, operands: list[str]) -> Alternatives:
        if program == "echo":
            return operands or [""]
        if program == "printf":
            formatted = re.sub(r"%[-\d.]*[dfi]", SOME_NAME, operands[0].replace("\\n", "\n")) if operands else ""
            return distinct(re.sub("%s", lambda _: word, formatted) for word in operands[1:] or [""])  # noqa: B023
        if program == "pwd":
            return self._state.folders
        if program == "dirname":
            return [
                word if word.startswith((SOME_TEXT, LISTED_PATH)) else os.path.dirname(word) or "." for word in operands
            ]
        if program in ("realpath", "readlink"):
            self._state.use([word for word in operands if not WILDCARD.match(word)], Access.READ, LINK)
            return [
                word if WILDCARD.match(word) else os.path.realpath(os.path.join(folder, word))
                for word in operands
                for folder in self._state.folders
            ]
        if program == "basename" and len(operands) <= 2 and operands and not WILDCARD.search("".join(operands)):
            return [os.path.basename(operands[0]).removesuffix("".join(operands[1:]))]
        if program in known.GIVE_A_NAME:
            return [SOME_NAME]
        if program in known.TAKE_NO_FILES and program not in ("tr", "yes", "which", "mktemp"):
            return []
        return [LISTED_PATH if program in known.GIVE_LISTED_PATHS else SOME_TEXT]


@lru_cache(maxsize=256)
def _program_path(name: str, search_path: str) -> str | None:
    return shutil.which(name, path=search_path)


def _copies_in(destination: str, sources: list[str], folders: list[str]) -> Alternatives:
    """Gives the files that `cp` or `mv` would write."""
    is_folder = any(os.path.isdir(absolute(destination, folder)) for folder in folders) or destination.endswith("/")
    if is_folder and sources and not WILDCARD.search(destination):
        return [os.path.join(destination, os.path.basename(source)) for source in sources]
    return [destination]


def _reads_its_folder(program: str, words: list[str], operands: list[str], has_files: bool) -> bool:
    if program in known.READ_THEIR_FOLDER:
        return True
    if program in known.LIST_THEIR_FOLDER or (program == "grep" and any(re.match(r"-\w*[rR]", word) for word in words)):
        return not has_files
    is_known = program in known.ONLY_READ | known.ONLY_WRITE | known.ASK_SERVICES or known.INTERPRETER.fullmatch(
        program
    )
    return not (is_known or operands)

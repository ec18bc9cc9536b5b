"""Follows one shell command to the builtin, the function, the script or the program that it runs."""

import os
import re
from contextlib import nullcontext
from typing import Protocol

from wfexec.dependencies import known_programs as known
from wfexec.dependencies.dependency_set import SOME_NAME, SOME_TEXT, WILDCARD
from wfexec.dependencies.named_in_source import small_text
from wfexec.dependencies.shell_builtins import check_shell_options, follow_builtin
from wfexec.dependencies.shell_output import printed_by
from wfexec.dependencies.shell_programs import ProgramReader
from wfexec.dependencies.shell_state import ShellState
from wfexec.dependencies.shell_text import (
    BLANKS,
    Alternatives,
    SeveralWords,
    distinct,
    firsts_of,
    joined,
    operands_in,
    words_in,
)
from wfexec.dependencies.shell_wrappers import (
    command_for_each_line,
    command_in_environment,
    commands_of_find,
    wrapped_command,
)
from wfexec.dependencies.targets import EXISTENCE, PERMISSIONS, STATUS, Access, FileTarget
from wfexec.dependencies.variables import LOCALE, locale_of

_DEEPEST = 12  # the limit on nested calls of functions and scripts
_MOST_COMMANDS = 20_000
_UNKNOWN_CODE = re.compile(f"(?<!/){SOME_TEXT}")  # after a separator, the wildcard is only the rest of a path


class EnclosingScript(Protocol):
    """The reader of the script around a command, which a command calls to follow a function or another script."""

    def read_script(self, script: str) -> Alternatives: ...

    def call_function(self, name: str, arguments: list[Alternatives]) -> Alternatives | None: ...


class CommandReader:
    """Follows simple commands, and adds what they may use to the script's dependencies.

    Each method that follows something returns what that may print.
    """

    def __init__(self, state: ShellState, script: EnclosingScript, tracks_programs: bool) -> None:
        self._state = state
        self._script = script
        self._programs = ProgramReader(state, self._run_script, tracks_programs)
        self._tracks_programs = tracks_programs
        self._commands_left = _MOST_COMMANDS

    def read_command(self, words: list[Alternatives]) -> Alternatives:
        self._commands_left -= 1
        if self._commands_left < 0 or self._state.depth > _DEEPEST:
            self._state.dependencies.add_rerun_reason("its scripts are too long or too deeply nested to be followed")
            return [SOME_TEXT]
        if not words:
            return []
        names, *arguments = words
        if len(names) == 1:
            return self._run(names[0], arguments)
        printed = []
        for position, name in enumerate(names, start=1):
            # The words of `$command` or `"$@"` that follow the name are its first arguments.
            following = names[position:] if isinstance(names, SeveralWords) else []
            if not name.startswith("-"):
                with self._state.conditionally():
                    printed += self._run(name, [*(SeveralWords([word]) for word in following), *arguments])
        return distinct(printed)

    def read_inline(self, scripts: Alternatives) -> Alternatives:
        """Follows text that the current shell runs as a script."""
        printed = []
        for script in scripts:
            if _UNKNOWN_CODE.search(script):
                self._state.give_up(self._state.command)
            else:
                with self._state.called_with(None), self._state.conditionally():
                    printed += self._script.read_script(script)
        return printed

    def _run(self, name: str, arguments: list[Alternatives]) -> Alternatives:
        program = os.path.basename(name)
        if (printed := self._script.call_function(name, arguments)) is not None:
            return printed
        if not name:
            return self.read_command(arguments)
        if follow_builtin(self._state, name, arguments):
            return []
        if self._tracks_programs and (program == "date" or program not in known.TAKE_NO_FILES):
            self._state.dependencies.variables[LOCALE] = locale_of(self._state.environment)
        reads_a_list = any(word.startswith("--files0-from") for word in words_in(arguments))
        if name in known.UNFOLLOWED_BUILTINS or reads_a_list:
            self._state.give_up(self._state.command)
            return [SOME_TEXT]
        if WILDCARD.search(name):
            return self._run_matches([name if "/" in name else SOME_TEXT], arguments)
        if "/" in name and not name.startswith(("/usr/", "/bin/")) and self._is_script(name):
            return self._run_program(name, "", arguments)  # it only shares the name of a well-known program
        if program in known.WRAPPERS:
            return self.read_command(wrapped_command(self._state, program, arguments))
        if program in known.MANAGE_ENVIRONMENTS:
            return self.read_command(command_in_environment(arguments)) or [""]
        return self._run_by_name(name, program, arguments)

    def _is_script(self, name: str) -> bool:
        program = os.path.basename(name)
        is_special = program in known.TAKE_NO_FILES | known.WRAPPERS | known.FILE_TOOLS or program == "test"
        return is_special and any(small_text(path) for path in self._state.files_named_by(name) or ())

    def _run_by_name(self, name: str, program: str, arguments: list[Alternatives]) -> Alternatives:
        state = self._state
        words = words_in(arguments)
        operands = operands_in(arguments)
        match program:
            case "test" | "[" | "date" if known.looks_at_times(program, words):
                state.use(operands, Access.READ, STATUS)
                return [SOME_NAME]
            case "test" | "[":
                if any(map(known.TESTS_A_FILE.fullmatch, words)):
                    state.use(operands, Access.READ, known.aspect_tested_by(words))
            case "mkdir" | "touch":
                state.use(operands, Access.WRITE, EXISTENCE)
            case "which" | "type" | "hash":
                self._look_for_programs(operands)
                return [SOME_TEXT]
            case "eval":
                return self.read_inline(_scripts_of_eval(arguments))
            case "trap":
                self._set_trap([argument for argument in arguments if argument != ["--"]])
            case "source" | ".":
                paths = self._scripts_named_by(words_in(arguments[:1]))
                return [text for path in paths for text in self._source(path, arguments[1:] or None, len(paths) > 1)]
            case "xargs" | "parallel":
                return self._run_in_child(command_for_each_line(state, program, arguments))
            case "run-parts":
                return self._run_matches([f"{folder}/{SOME_NAME}" for folder in operands], [])
            case "find":
                own, commands = commands_of_find(state, arguments)
                printed = self._run_program(name, program, own)
                return distinct([*printed, *(text for command in commands for text in self._run_in_child(command))])
            case _ if program in known.TAKE_NO_FILES:
                return printed_by(state, program, arguments)
            case _:
                return self._run_program(name, program, arguments)
        return []

    def _look_for_programs(self, names: Alternatives) -> None:
        for name in names:
            if "/" in name:
                self._state.use([name], Access.READ, PERMISSIONS)
            elif WILDCARD.search(name):
                self._state.give_up(self._state.command)
            else:
                self._programs.look_up(name)

    def _scripts_named_by(self, words: Alternatives) -> list[str]:
        state = self._state
        found = [path for word in words for path in state.on_search_path(word)]
        local = [word for word in words if state.exists(word) or not state.on_search_path(word)]
        return state.use_as_code([*found, *local])

    def _run_in_child(self, command: list[Alternatives]) -> Alternatives:
        """Follows a command that `xargs` or its like starts, and to which it does not pass on its standard input."""
        outer_input = self._state.standard_input
        self._state.standard_input = []
        with self._state.in_subshell():
            printed = self.read_command(command)
        self._state.standard_input = outer_input
        return printed

    def _run_matches(self, patterns: Alternatives, arguments: list[Alternatives]) -> Alternatives:
        for path in self._state.use_as_code(patterns):
            self._state.dependencies.add(FileTarget(path, PERMISSIONS), Access.READ)
            if os.access(path, os.X_OK):
                self._run(path, arguments)
        return [SOME_TEXT]

    def _run_program(self, name: str, program: str, arguments: list[Alternatives]) -> Alternatives:
        words = words_in(arguments)
        self._programs.use_executable(name, program, arguments)
        if program in known.SHELLS:
            self._run_shell(arguments)
            return [SOME_TEXT]
        if program == "cat" and not any(word.startswith("-") for word in words):
            return self._state.contents(words) if words else self._state.standard_input or [SOME_TEXT]
        self._programs.use_files_of(program, arguments)
        return printed_by(self._state, program, arguments)

    def _set_trap(self, arguments: list[Alternatives]) -> None:
        if {"DEBUG", "RETURN"}.intersection(words_in(arguments[1:])):
            self._state.give_up(self._state.command)
        actions = operands_in(arguments[:1])
        self._state.traps += actions
        with self._state.in_subshell():
            self.read_inline(actions)

    def _run_shell(self, arguments: list[Alternatives]) -> None:
        """Follows `bash` or its like, which takes a script from a file, from `-c` or from its standard input."""
        options: list[str] = []
        for first in firsts_of(arguments):
            previous = "".join(options[-1:])
            if previous in ("-O", "+O"):
                check_shell_options(self._state, [first])
            elif not first.startswith(("-", "+")) and not re.fullmatch(r"[-+]\w*o", previous):
                break
            options.append(first)
        rest = arguments[len(options) :]
        letters = "".join(option for option in options if re.fullmatch(r"-\w+", option))
        if "c" in letters:
            self._run_text(words_in(rest[:1]), words_in(rest[1:2]), rest[2:])
        elif rest and "s" not in letters:
            given = rest if isinstance(rest[0], SeveralWords) else rest[1:]
            for path in self._scripts_named_by(rest[0]):
                self._run_script(path, given)
        elif not known.only_describes_itself(options):
            self._run_text(self._state.standard_input or [SOME_TEXT], [], rest)

    def _run_text(self, scripts: Alternatives, names: Alternatives, arguments: list[Alternatives]) -> None:
        """Follows text that a new shell runs, with one of the `names` as its `$0`."""
        with self._state.in_subshell(), self._state.called_with(arguments):
            self._state.variables |= {"0": names, "IFS": [BLANKS]}
            self.read_inline(scripts)

    def _run_script(self, path: str, arguments: list[Alternatives]) -> None:
        with self._state.in_subshell():
            self._state.variables |= {"0": [self._state.copied_from.get(path, path)], "IFS": [BLANKS]}
            self._source(path, arguments, is_one_of_several=False)

    def _source(self, path: str, arguments: list[Alternatives] | None, is_one_of_several: bool) -> Alternatives:
        """Follows a file as a part of the current shell's script."""
        state = self._state
        original = state.copied_from.get(path, path)
        if known.ENVIRONMENT_SCRIPT.search(original) or path == os.devnull:
            return []
        outer = state.variables.get("BASH_SOURCE", [])
        state.variables["BASH_SOURCE"] = [original]
        with state.called_with(arguments), state.conditionally() if is_one_of_several else nullcontext():
            printed = self.read_inline(state.written_texts.get(path, []))
            if (text := small_text(original)) is not None:
                printed += self._script.read_script(text)
        state.variables["BASH_SOURCE"] = outer
        if not state.written_texts.get(path) and self._is_unreadable(original):
            state.give_up(state.command)
        return printed

    def _is_unreadable(self, script: str) -> bool:
        """Tells whether a script's text is not known, since it is too large or is made while the task runs."""
        dependencies = self._state.dependencies
        if dependencies.targets.get(FileTarget(script)) in (Access.WRITE, Access.APPEND):
            return True
        return small_text(script) is None and (dependencies.is_own(script) or os.path.exists(script))


def _scripts_of_eval(arguments: list[Alternatives]) -> Alternatives:
    pieces = [[" ".join(argument)] if isinstance(argument, SeveralWords) else argument for argument in arguments]
    return joined([part for piece in pieces for part in (piece, [" "])])

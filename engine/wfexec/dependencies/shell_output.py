"""Works out what a command may print, since a script may go on to use that as a path. The default is any text."""

import os
import re
from itertools import pairwise, product, takewhile

from wfexec.dependencies import known_programs as known
from wfexec.dependencies.dependency_set import LISTED_PATH, SOME_NAME, SOME_TEXT, WILDCARD
from wfexec.dependencies.shell_state import ShellState
from wfexec.dependencies.shell_text import (
    Alternatives,
    SeveralWords,
    distinct,
    edited,
    escaped,
    firsts_of,
    joined,
    last_name_of,
    operands_in,
    with_escapes_decoded,
    with_wildcards,
    words_in,
)
from wfexec.dependencies.targets import LINK, Access

_CONVERSION = re.compile(r"(%(?:\([^)]*\)T|[-+ #\d.*]*[a-zA-Z%]))")
_NUMBER_CONVERSION = re.compile(r"%[-+ #\d.]*[diouxXeEfgG]")
# With no other options, each program prints whole paths, or whole lines of its input, and nothing else.
_PLAIN_OPTIONS = {
    "ls": re.compile(r"-[1aAdrStUv]+"),
    "find": re.compile(r"(?!-f?printf|-f?ls|-exec|-ok).*"),
    "realpath": re.compile(r"-[emq]+|--"),
    "readlink": re.compile(r"-[fem]+|--"),
    "basename": re.compile(r"--"),
    "sort": re.compile(r"-[bdfghnrRsuVz]+|-[kt].*"),
    "uniq": re.compile(r"-[diuz]+"),
    "grep": re.compile(r"-[EFGPeivwxz]+|-m\d*"),
    "tac": re.compile(r"--"),
    **dict.fromkeys(("head", "tail", "shuf"), re.compile(r"-n?[-+]?\d*")),
}


def printed_by(state: ShellState, program: str, arguments: list[Alternatives]) -> Alternatives:
    words = words_in(arguments)
    operands = operands_in(arguments)
    if program in ("realpath", "readlink"):
        state.use([word for word in operands if not WILDCARD.match(word)], Access.READ, LINK)
    if program == "grep" and "-c" in words:
        return [SOME_NAME]
    if program in _PLAIN_OPTIONS and not all(_PLAIN_OPTIONS[program].fullmatch(w) for w in words if w[:1] == "-"):
        return [SOME_NAME if program == "basename" else SOME_TEXT]
    match program:
        case "echo":
            return _continuing_the_line(state, _printed_by_echo(arguments), ends_line="-n" not in words[:1])
        case "printf":
            ends_line = "".join(words[:1]).endswith(("\\n", "\\0", "\n"))
            return _continuing_the_line(state, printed_by_printf(arguments), ends_line)
        case "pwd":
            return distinct([*state.folders, *(map(os.path.realpath, state.folders) if "-P" in words else ())])
        case "dirname":
            return distinct(parent for word in operands for parent in _parents_of(word))
        case "basename":
            return _printed_by_basename([argument for argument in arguments if argument != ["--"]])
        case "realpath" | "readlink" if program == "realpath" or words != operands:
            return [_resolved(word, folder, state.may_make_links) for word, folder in product(operands, state.folders)]
        case "ls":
            return _printed_by_ls(state, operands)
        case "find":
            return found_by_find(arguments)
        case "mktemp":
            return [LISTED_PATH]
    if program in known.FILTER_LINES and not _has_files(program, arguments):
        return [line for text in state.standard_input or [SOME_TEXT] for line in text.split("\n") if line]
    if program in known.PRINT_A_NAME:
        has_separator = program != "wc" and any(re.search(r"./|/.|%[Dx]", word) for word in words)
        return [SOME_TEXT if has_separator else SOME_NAME]
    return [] if program in known.PRINT_NOTHING else [SOME_TEXT]


def printed_by_printf(arguments: list[Alternatives]) -> Alternatives:
    templates, *values = (arguments[1:] if arguments[:1] == [["--"]] else arguments) or [[""]]
    return distinct(text for template in templates for text in _formatted(template, values))


def found_by_find(arguments: list[Alternatives]) -> Alternatives:
    """Returns patterns for the paths that `find` may find."""
    rest = [argument for argument in arguments if argument not in (["-H"], ["-L"], ["-P"])]
    tops = words_in(takewhile(lambda argument: not re.match(r"[-(!]", "".join(argument[:1])), rest)) or ["."]
    words = words_in(rest)
    names = next((value for option, value in pairwise(rest) if option == ["-name"]), ["*"])
    if {"-o", "-or", "-not", "!", ","}.intersection(words):
        names = ["*"]
    endings = [with_wildcards(name).lstrip(SOME_NAME) for name in names]
    below = [f"{top.rstrip('/')}/{SOME_TEXT}{ending}" for top, ending in product(tops, endings)]
    return [*below, *(top for top in tops if not os.path.isdir(top) or "-name" not in words)]


def _continuing_the_line(state: ShellState, texts: Alternatives, ends_line: bool) -> Alternatives:
    """Adds a wildcard if the texts may be joined to what an earlier command has printed."""
    continues = state.is_within_a_line
    state.is_within_a_line = not ends_line
    return [*texts, SOME_TEXT] if continues else texts


def _printed_by_echo(arguments: list[Alternatives]) -> Alternatives:
    options = list(takewhile(re.compile(r"-[neE]+").fullmatch, firsts_of(arguments)))
    pieces = [piece for argument in arguments[len(options) :] for piece in ([" "], argument)]
    lines = joined(pieces[1:])
    return list(map(with_escapes_decoded, lines)) if "e" in "".join(options) else lines


def _formatted(template: str, values: list[Alternatives]) -> Alternatives:
    parts = _CONVERSION.split(template)
    pieces = [["%" if part == "%%" else with_escapes_decoded(part)] for part in parts]
    places = [place for place in range(1, len(parts), 2) if parts[place] != "%%"]
    if len(values) != len(places) or any(isinstance(value, SeveralWords) for value in values):
        values = [words_in(values)] * len(places)
    for place, value in zip(places, values, strict=True):
        is_number = _NUMBER_CONVERSION.fullmatch(parts[place])
        pieces[place] = value if parts[place] == "%s" else [SOME_NAME if is_number else SOME_TEXT]
    return joined(pieces)


def _printed_by_basename(arguments: list[Alternatives]) -> Alternatives:
    names = [last_name_of(word.rstrip("/")) for word in words_in(arguments[:1])]
    endings = words_in(arguments[1:])
    if any(map(WILDCARD.search, endings)):
        return [SOME_NAME]
    shortened = [cut for name, ending in product(names, endings) for cut in edited(name, "%", escaped(ending))]
    return distinct(shortened or names)


def _printed_by_ls(state: ShellState, operands: list[str]) -> Alternatives:
    """A file is printed as it is given, and a folder gives the names in it."""
    may_be_folders = [word for word in operands if not re.search(r"\.\w+$", word) or state.is_folder(word)]
    return [*operands, SOME_NAME] if may_be_folders or not operands else operands


def _parents_of(word: str) -> Alternatives:
    if word.startswith((SOME_TEXT, LISTED_PATH)):
        return [word[0]]
    return edited(word.rstrip("/"), "%", "/*") if "/" in word.strip("/") else [os.path.dirname(word.rstrip("/")) or "."]


def _resolved(word: str, folder: str, may_make_links: bool) -> str:
    if may_make_links and not os.path.exists(os.path.join(folder, word)):
        return SOME_TEXT
    if word.startswith((SOME_TEXT, LISTED_PATH)):
        return word
    return SOME_TEXT if folder == SOME_TEXT else os.path.realpath(os.path.join(folder, word))


def _has_files(program: str, arguments: list[Alternatives]) -> bool:
    """Tells whether a filter reads files, and not its standard input."""
    with_text = known.OPTIONS_WITH_TEXT.get(program, ())
    words = firsts_of(arguments)
    operands = [word for option, word in pairwise(["", *words]) if option not in with_text and word[:1] != "-"]
    return len(operands) > (program == "grep" and "-e" not in words)

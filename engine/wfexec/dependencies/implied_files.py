"""Adds the files that well-known programs read because something other than their arguments names them."""

import glob
import os
import re
from itertools import islice, pairwise, product

from wfexec.dependencies import known_programs as known
from wfexec.dependencies.dependency_set import SOME_TEXT
from wfexec.dependencies.named_in_source import RUNS_GIT, SOURCE_ENDINGS, is_script, small_text
from wfexec.dependencies.shell_state import ShellState
from wfexec.dependencies.shell_text import Alternatives, operands_in, words_in
from wfexec.dependencies.targets import Access, absolute, is_inside

_CHECKED_FILE = re.compile(r"^(?:[\da-f]+ [ *]?(.*?)|\w+ \((.*)\) = [\da-f]+)\r?$")
_READ_BY_SED = re.compile(r"(?:^|[/\d$;{\s])[rR] +([^\n]+)")
_JQ_VARIABLE = re.compile(r"""(?:\benv|\$ENV)(?:\.|\[")(\w+)""")
_JQ_MODULE = re.compile(r'(?:include|import) "([^"]+)"')
_RESTORES = re.compile(r"\s*\.restore\s")
_SAVED_DATABASE = re.compile(r"""^\s*\.(?:save|backup|clone)\s+(?:main\s+)?["']?([^"'\n]*[^"'\s])""", re.MULTILINE)
_EXPORTED_FILE = re.compile(r"""^\s*\.(?:once|output)\s+(?:--\w+\s+)*["']?([^-|"'\s](?:[^"'\n]*[^"'\s])?)""", re.M)
_ADD_AN_ENDING = known.DECOMPRESSORS | {"zcat", "zgrep", "gzip"}  # given `old`, they look for `old.gz` too
_COMPRESSED_ENDINGS = (".gz", ".z", ".Z", "-gz")
_BUILD_FILE = re.compile(r"(?:GNU)?[Mm]akefile.*|Snakefile|CMakeLists\.txt|.*\.(?:mk|smk|nf|tex|ninja)")
_PARENT_FOLDER = re.compile(r"(?<![\w.])\.\.(?![\w.])")
_MOST_SOURCES = 500
_MODULE_SEARCH_PATHS = {"perl": "PERL5LIB", "ruby": "RUBYLIB", "node": "NODE_PATH"}


def use_indirectly_named_files(state: ShellState, program: str, words: list[str], operands: list[str]) -> None:
    """Takes all the `words` of one command, and those of them that are not options."""
    if program in known.CHECKSUM_TOOLS and any(re.fullmatch(r"-[a-z]*c[a-z]*|--check", word) for word in words):
        _use_checked_files(state, operands)
    elif program == "envsubst":
        _use_variables_of_templates(state)
    elif program == "sed":
        for word in words:
            use_files_named_in_program(state, program, word, words)
    elif program in _ADD_AN_ENDING:
        names = (word + ending for word in operands for ending in _COMPRESSED_ENDINGS if not word.endswith(ending))
        state.use([name for name in names if SOME_TEXT not in name and state.exists(name)], Access.READ)
    elif program in known.READ_THEIR_FOLDER:
        places = [value for option, value in pairwise(words) if option in ("-C", "--directory")] or ["."]
        for place, folder in product(places, state.known_folders):
            _use_files_outside_of(state, absolute(place, folder))
    elif variable := _MODULE_SEARCH_PATHS.get(program):
        _use_module_folders(state, variable, words)


def use_files_named_in_program(state: ShellState, program: str, source: str, words: list[str]) -> None:
    """Adds what a program for `sed` or `jq` reads by itself. The `words` are those of the whole command."""
    if program == "sed":
        lines = [line for line in source.split("\n") if not line.startswith("s") or ";" in line]
        state.use([name for line in lines for name in _READ_BY_SED.findall(line)], Access.READ)
    elif program == "jq":
        folders = [".", *(value for option, value in pairwise(words) if option == "-L")]
        _use_files_of_jq(state, source, folders, set())


def _use_files_of_jq(state: ShellState, source: str, folders: list[str], seen: set[str]) -> None:
    for name in _JQ_VARIABLE.findall(source):
        state.values_of(name, may_be_unset=True)
    for module, folder, ending in product(_JQ_MODULE.findall(source), folders, (".jq", ".json")):
        for path in set(state.use([os.path.join(folder, module + ending)], Access.READ)) - seen:
            seen.add(path)
            _use_files_of_jq(state, small_text(path) or "", [*folders, os.path.dirname(path)], seen)


def use_files_of_database_client(state: ShellState, program: str, arguments: list[Alternatives]) -> None:
    """Adds the files that SQLite's shell writes as a whole, and gives up if the SQL of such a shell is not known."""
    if program not in ("sqlite3", "duckdb"):
        return
    operands = [argument for argument in arguments if operands_in([argument])]
    commands = words_in(operands[1:]) or state.standard_input or [SOME_TEXT]
    databases = words_in(operands[:1])
    if SOME_TEXT in commands and not known.only_describes_itself(words_in(arguments)):
        state.give_up(state.command)
        state.dependencies.databases_of_unknown_sql.update(state.use(databases, Access.UNKNOWN))
    text = "\n".join(commands)
    state.use([name for name in _EXPORTED_FILE.findall(text) if name not in ("stdout", "stderr", "off")], Access.WRITE)
    if _RESTORES.match(text):
        state.use(databases, Access.WRITE)
    for name in _SAVED_DATABASE.findall(text):
        if name not in databases and text.count(name) == 1:  # otherwise its old rows may be among those that are saved
            state.use([name], Access.WRITE)


def _use_checked_files(state: ShellState, operands: list[str]) -> None:
    lists = state.contents(operands) if operands and operands != ["-"] else state.standard_input
    state.use([_CHECKED_FILE.sub(r"\1\2", line) for text in lists for line in text.split("\n")], Access.READ)


def _use_module_folders(state: ShellState, variable: str, words: list[str]) -> None:
    folders = [word.removeprefix("-I") for word in words if word.startswith("-I")]
    folders += (part for value in state.values_of(variable, may_be_unset=True) for part in value.split(os.pathsep))
    state.use([folder for folder in folders if folder not in ("", ".")], Access.READ)


def _use_variables_of_templates(state: ShellState) -> None:
    for template in state.standard_input:
        if SOME_TEXT in template:
            state.dependencies.add_rerun_reason("it fills in a template that is known only when it runs")
        for name in re.findall(r"\$\{?(\w+)", template):
            state.values_of(name, may_be_unset=True)


def _use_files_outside_of(state: ShellState, folder: str) -> None:
    """Adds what the build files and the scripts in a build tool's folder name outside that folder.

    A path upwards may be joined from variables, so it makes the workflow's whole folder count.
    """
    project = state.dependencies.workflow_folder
    if _may_run_git(folder):
        state.dependencies.add_git_commits(folder)
    for path in glob.glob(os.path.join(glob.escape(folder), "*")):
        if (_BUILD_FILE.fullmatch(os.path.basename(path)) or is_script(path)) and (text := small_text(path)):
            state.use_paths_in([text])
            if _PARENT_FOLDER.search(text):
                state.source_reader().read_data(text, [folder])
                state.use([project] if is_inside(folder, project) else [], Access.UNKNOWN)


def _may_run_git(folder: str) -> bool:
    """Tells whether a build file or a script in a folder, or up to two levels below it, asks Git about its commits."""
    paths = (path for pattern in ("*", "*/*", "*/*/*") for path in glob.iglob(f"{glob.escape(folder)}/{pattern}"))
    sources = (
        path
        for path in paths
        if _BUILD_FILE.fullmatch(os.path.basename(path)) or path.lower().endswith((".sh", *SOURCE_ENDINGS))
    )
    return any(RUNS_GIT.search(small_text(path) or "") for path in islice(sources, _MOST_SOURCES))

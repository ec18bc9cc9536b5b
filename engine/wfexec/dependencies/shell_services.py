"""Finds the services and the databases that the commands of a script read or change."""

import os
import re
from itertools import pairwise

from wfexec.dependencies import known_programs as known
from wfexec.dependencies.dependency_set import SOME_TEXT, WILDCARD
from wfexec.dependencies.named_in_source import small_text
from wfexec.dependencies.shell_state import ShellState
from wfexec.dependencies.targets import absolute


def note_services(state: ShellState, program: str, words: list[str]) -> None:
    """Notes what one command, given all its `words`, may read or change other than files."""
    if program == "git":
        state.dependencies.note_git()
    if program in known.NETWORK_CLIENTS or (program not in known.ONLY_READ and any(map(known.URL.search, words))):
        state.dependencies.note_service_query()
    text = " ".join([*words, *state.standard_input])
    if program in known.DATABASE_CLIENTS:
        for name in re.findall(r"[^\s'\"]+\.sql\b", text):
            text += "".join(f" {small_text(absolute(name, folder)) or ''}" for folder in state.known_folders)
    if program in known.DATABASE_CLIENTS & known.SERVER_CLIENTS and _is_given_unknown_sql(state, words):
        state.dependencies.runs_unknown_sql = True
        text += "".join(f" {script}" for script in state.dependencies.sql_files_read())
    if program in known.DATABASE_CLIENTS or program in known.DATABASE_LOADERS:
        state.dependencies.add_source(text)
    if program == "dropdb" or (program == "pg_restore" and {"-c", "--clean"}.intersection(words)):
        state.dependencies.add_source("drop database")
    if program == "curl":
        text += _options_in_files_of_curl(state, words)
    effect = "" if _is_on_a_scratch_database(state, program, words, text) else known.effect_of(program, text)
    if effect == "a service":
        _note_request(state, known.method_of(text), " ".join(filter(known.URL.search, words)))
        return
    state.dependencies.side_effect = effect or state.dependencies.side_effect
    state.dependencies.may_change_any_server |= bool(effect) and program in known.SERVER_CLIENTS
    if not effect and program not in known.ONLY_READ | known.DATABASE_CLIENTS:
        state.dependencies.has_downloaded |= program in ("curl", "wget") or any(map(known.URL.search, words))


def _is_given_unknown_sql(state: ShellState, words: list[str]) -> bool:
    """Tells whether a client's SQL is computed, or lies in a file that is not known or is yet to be made."""
    pairs = list(pairwise(words))
    commands = [value for option, value in pairs if re.fullmatch(r"-[a-zA-Z]*[ce]|--command|--execute", option)]
    files = [value for option, value in pairs if known.FILE_OPTION.fullmatch(option) and value != "-"]
    is_computed = any(text.startswith(SOME_TEXT) for text in (*commands, *state.standard_input))
    return is_computed or not all(map(state.names_a_file, files))


def _note_request(state: ShellState, method: str, address: str) -> None:
    dependencies = state.dependencies
    if state.is_failing:  # Only an attempt that succeeds is ever reused.
        return
    known_count = len(dependencies.requests)
    dependencies.note_request(method, address)
    if state.optional_depth:
        dependencies.optional_requests += len(dependencies.requests) - known_count


def _options_in_files_of_curl(state: ShellState, words: list[str]) -> str:
    """Returns the lines of the files that `--config` names, each spelled as an option."""
    names = [value for option, value in pairwise(words) if re.fullmatch(r"-[a-zA-Z]*K|--config", option)]
    texts = (small_text(absolute(name, folder)) or "" for name in names for folder in state.known_folders)
    lines = (re.sub(r'[="]', " ", line).strip() for text in texts for line in text.splitlines())
    return "".join(f" {line}" if line.startswith("-") else f" --{line}" for line in lines if line[:1] not in "#")


def _is_on_a_scratch_database(state: ShellState, program: str, words: list[str], text: str) -> bool:
    """Tells whether a client works only on a file in the attempt's own folder, which no other run shares."""
    operands = [word for word in words if not word.startswith("-")]
    if program not in ("sqlite3", "duckdb") or not operands or known.OPENS_A_DATABASE.search(text):
        return False
    paths = [absolute(operands[0], folder) for folder in state.folders]
    is_known = operands[0] == words[0] or operands[0].endswith((".db", ".sqlite", ".duckdb"))
    is_alone = not any(map(os.path.isabs, operands[1:]))  # The first operand may have several values.
    is_own = all(not WILDCARD.search(path) and state.dependencies.is_own(path) for path in paths)
    return is_known and is_alone and is_own and not state.may_make_links

"""Finds every file that a shell script or a command could use, by reading it and without running it.

It follows every branch, and keeps every value that a variable or the working folder may have. If a word could be any
path at all, or a statement is not understood, the result is never reused.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext

from tree_sitter import Node

from wfexec.dependencies.dependency_set import LISTED_PATH, SOME_NAME, SOME_TEXT, WILDCARD, DependencySet
from wfexec.dependencies.known_programs import ONLY_WRITE, TAKE_NO_FILES, TESTS_A_FILE, aspect_tested_by
from wfexec.dependencies.shell_assignments import AssignmentReader, name_in
from wfexec.dependencies.shell_commands import CommandReader
from wfexec.dependencies.shell_redirections import RedirectionReader, arguments_among, redirections_of
from wfexec.dependencies.shell_state import ShellState, Snapshot
from wfexec.dependencies.shell_syntax import parsed, text_of
from wfexec.dependencies.shell_text import Alternatives, SeveralWords, distinct, words_in
from wfexec.dependencies.shell_words import EXPANSIONS, WordExpander, is_pattern
from wfexec.dependencies.targets import STATUS, Access

_USE_ONLY_NAMES = TAKE_NO_FILES | {"set"}  # these commands are given the names of files, and open none
_MOST_ROUNDS = 4  # after these rounds of a loop, what is still changing counts as unknown
_TESTS_OF_TIME = ("-nt", "-ot", "-N")
_FAILS_THE_SCRIPT = re.compile(r"[;\n]\s*exit\s+[1-9]\d*[;\s]*\}$")
_ENDS_THE_SCRIPT = re.compile(r"\b(?:exit|return|continue|break|die)\b")
# These nodes do nothing but what their parts do, one after another.
_SEQUENCES = (
    *("program", "compound_statement", "do_group", "negated_command", "variable_assignments", "test_command"),
    *("parenthesized_expression", "ternary_expression", "subscript"),
)
_BRANCHES = ("elif_clause", "else_clause", "case_item")
_WORDS = (*EXPANSIONS, "string", "translated_string", "concatenation", "word", "regex", "extglob_pattern")
_CONSTANTS = ("comment", "number", "raw_string", "ansi_c_string", "test_operator", "brace_expression")
# These name a variable without a `$`: `[[ -v NAME ]]`, `printenv NAME`, `declare -p NAME` and `env | grep ^NAME=`.
_ASKS_FOR_A_VARIABLE = re.compile(
    r"""(?:(?:\[|\btest|!|&&|\|\|)\s+-v|\bprintenv|\bdeclare\s+-p|\b(?:print)?env\s*\|\s*grep(?:\s+-\w+)*)"""
    r"""\s+["']?\^?([A-Za-z_]\w*)"""
)
_MAKES_A_LINK = re.compile(r"\bln\s|\bcp\s+(?:-\w*s|--symbolic)")


class ScriptReader:
    """Walks a script's syntax tree, and adds what the script may use to a `DependencySet`."""

    def __init__(
        self, dependencies: DependencySet, folder: str, environment: Mapping[str, str], tracks_programs: bool
    ) -> None:
        """`tracks_programs` is false on another machine, whose installed programs the engine could not compare."""
        self._state = ShellState(dependencies, folder, environment)
        self._commands = CommandReader(self._state, self, tracks_programs)
        self._words = WordExpander(self._state, self._output_of)
        self._assignments = AssignmentReader(self._state, self._words)
        self._redirections = RedirectionReader(self._state, self._words, self._output_of)
        self._functions: dict[str, list[Node]] = {}  # every definition of each name
        self._uncalled: dict[str, None] = {}

    def define(self, name: str, values: Alternatives, is_exported: bool = False) -> None:
        """Gives a variable its value, or an array its items, before the script begins."""
        self._state.variables[name] = distinct(values)
        if is_exported:
            self._state.exported.add(name)

    def read_script(self, script: str) -> Alternatives:
        """Follows a script, and returns what it may print."""
        root, is_trusted = parsed(script)
        if not is_trusted:
            self._state.dependencies.add_rerun_reason("one of its scripts could not be parsed; simplify its syntax")
        for name in _ASKS_FOR_A_VARIABLE.findall(script):
            self._state.values_of(name)
        self._state.may_make_links |= bool(_MAKES_A_LINK.search(script))
        with self._traps_at_end():
            printed = self._visit(root)
        if not self._state.depth:
            self._call_remaining_functions()
        return printed

    def read_command(self, words: list[Alternatives]) -> Alternatives:
        """Follows a command that is not part of a script, and returns what it may print."""
        self._state.command = "".join(words_in(words[:1]))  # its arguments may be secret
        return self._commands.read_command(words)

    def call_function(self, name: str, arguments: list[Alternatives]) -> Alternatives | None:
        """Follows a function and returns what it may print, or None if the script has defined no such function."""
        if name not in self._functions:
            return None
        self._uncalled.pop(name, None)
        printed = []
        for definition in list(self._functions[name]):
            with self._state.conditionally(), self._state.called_with(arguments):
                printed += self._redirected(definition.named_children[1], redirections_of(definition))
        return printed

    def _call_remaining_functions(self) -> None:
        """Follows the functions that the script does not call, if bash or another program may call them."""
        are_shared = self._state.shares_functions or self._state.exports_all
        while self._uncalled and (are_shared or "command_not_found_handle" in self._functions):
            self.call_function(next(iter(self._uncalled)), [SeveralWords([LISTED_PATH])])

    @contextmanager
    def _traps_at_end(self) -> Iterator[None]:
        """Follows the traps that are set inside once more, since they see the values that are assigned later."""
        start = len(self._state.traps)
        yield
        with self._state.in_subshell():
            self._commands.read_inline(self._state.traps[start:])

    # ---- Statements. Each method returns what its statement may print.

    def _visit(self, node: Node) -> Alternatives:
        match node.type:
            case "command" | "list" | "pipeline" | "redirected_statement":
                return self._redirected(node, [])
            case "variable_assignment":
                self._assignments.read_assignment(node)
            case "declaration_command":
                self._state.command = text_of(node)
                self._assignments.read_declaration(node)
            case "unset_command":
                self._state.command = text_of(node)
                self._assignments.read_unset(node)
            case "subshell":
                with self._state.in_subshell(), self._traps_at_end():
                    return self._visit_all(node.named_children)
            case "if_statement" | "case_statement":
                return self._branches(node)
            case "for_statement" | "while_statement" | "c_style_for_statement":
                return self._loop(node)
            case "function_definition":
                self._define_function(node)
            case "unary_expression" | "binary_expression" | "postfix_expression":
                self._expression(node)
            case "variable_name":  # in arithmetic
                self._state.values_of(text_of(node))
            case kind if kind in _WORDS:
                self._words.quoted(node)
            case kind if kind in _SEQUENCES:
                return self._visit_all(node.named_children)
            case kind if kind not in _CONSTANTS:
                self._state.give_up(text_of(node))
        return []

    def _visit_all(self, nodes: list[Node]) -> Alternatives:
        printed = []
        for node in nodes:
            is_in_background = node.next_sibling is not None and node.next_sibling.type == "&"
            with self._state.conditionally() if is_in_background else nullcontext():
                printed += self._visit(node)
        return distinct(printed)

    def _output_of(self, node: Node) -> Alternatives:
        """Follows a substitution, whose commands run in a subshell, or arithmetic, which does not."""
        state = self._state
        if node.type not in ("command_substitution", "process_substitution"):
            return self._visit_all(node.named_children)
        outer = state.command, state.is_within_a_line
        state.is_within_a_line = False
        with state.in_subshell(), self._traps_at_end():
            printed = self._redirections.input_from(node.named_children)
            printed += self._visit_all([part for part in node.named_children if part.type != "file_redirect"])
        state.command, state.is_within_a_line = outer
        return printed or [SOME_TEXT]

    def _define_function(self, node: Node) -> None:
        name = text_of(node.named_children[0])
        definitions = self._functions.setdefault(name, [])
        if node not in definitions:
            definitions.append(node)
            self._uncalled[name] = None

    def _branches(self, node: Node) -> Alternatives:
        branches = [part for part in node.named_children if part.type in _BRANCHES]
        first = [part for part in node.named_children if part.type not in _BRANCHES]
        is_optional = node.type == "if_statement" and not branches
        with self._optionally() if is_optional else self._state.conditionally():
            printed = self._visit_all(first[:1])  # the condition, which is always run
            with self._state.under_a_condition():
                printed += self._visit_all(first[1:])
        for branch in branches:
            with self._state.conditionally(), self._state.under_a_condition():
                printed += self._visit_all(branch.named_children)
        return printed

    @contextmanager
    def _optionally(self) -> Iterator[None]:
        """Marks commands that have no alternative, so that a variable which only they set may stay empty."""
        state = self._state
        known = set(state.variables)
        with state.conditionally():
            yield
        for name in state.variables.keys() - known if state.depth else ():  # a task's own script runs under `set -u`
            state.variables[name] = distinct([*state.variables[name], ""])

    def _list(self, node: Node, redirections: list[Node]) -> Alternatives:
        first, *_, last = node.named_children
        goes_on_after_failure = node.children[1].type == "||" and not _ENDS_THE_SCRIPT.search(text_of(last))
        with self._state.conditionally() if goes_on_after_failure else nullcontext():
            printed = self._visit(first)
        is_failing = not self._state.depth and bool(_FAILS_THE_SCRIPT.search(text_of(last)))
        with self._optionally(), self._state.under_a_condition(is_failing):
            return printed + self._redirected(last, redirections)

    def _pipeline(self, stages: list[Node], redirections: list[Node]) -> Alternatives:
        state = self._state
        outer = state.standard_input, state.is_within_a_line
        for stage in stages:
            state.is_within_a_line = False
            with state.in_subshell(), self._traps_at_end():
                printed = self._redirected(stage, redirections if stage == stages[-1] else [])
            state.standard_input = printed or [SOME_TEXT]
        printed = state.standard_input
        state.standard_input, state.is_within_a_line = outer
        return printed

    def _loop(self, node: Node) -> Alternatives:
        """Follows rounds of a loop until another one would see no new values."""
        state = self._state
        variable = node.child_by_field_name("variable")
        values = self._values_of_loop(node) if variable else []
        parts = [part for part in node.named_children if part.type == "do_group" or not variable]
        printed = []
        for number in range(_MOST_ROUNDS + 1):
            if variable:
                state.assign(text_of(variable), values)
            before = state.snapshot()
            was_within_a_line = state.is_within_a_line
            with state.conditionally(), state.until_a_jump():
                printed += self._visit_all(parts)
            changed = _changed_variables(before, state.snapshot())
            has_moved = before[1] != state.folders
            if not changed and not has_moved and was_within_a_line == state.is_within_a_line:
                break
            if number and state.dependencies.rerun_reason:  # further rounds could not make the result reusable
                break
            if number == _MOST_ROUNDS - 1:
                state.variables |= {name: [SOME_TEXT] for name in changed}
                state.folders = [SOME_TEXT] if has_moved else state.folders
        return distinct(printed)

    def _values_of_loop(self, node: Node) -> Alternatives:
        values = []
        for value in node.children_by_field_name("value"):
            words = self._words.expand(value)
            # The matching files decide the rounds.
            self._state.use_matches([w for w in words if WILDCARD.search(w) and (w != SOME_NAME or is_pattern(value))])
            values += words
        return values or self._state.values_of("@")

    def _expression(self, node: Node) -> None:
        """Follows a test, or arithmetic."""
        operator = node.child_by_field_name("operator")
        sign = text_of(operator) if operator else ""
        operands = [child for child in node.named_children if child != operator]
        if operator and operator.type == "test_operator" and (TESTS_A_FILE.fullmatch(sign) or sign in _TESTS_OF_TIME):
            self._state.command = text_of(node)
            for operand in operands:
                self._test_file(operand, STATUS if sign in _TESTS_OF_TIME else aspect_tested_by([sign]))
            return
        self._visit_all(operands)
        is_comparison = sign == "=" and _is_in_a_test(node)
        if re.fullmatch(r"\+\+|--|(?:[-+*/%&|^]|<<|>>)?=", sign) and operands and not is_comparison:
            name = name_in(operands[0])
            if name.isidentifier():
                self._state.assign(name, [*self._state.variables.get(name, []), SOME_NAME])

    def _test_file(self, operand: Node, aspect: str) -> None:
        if operand.type == "binary_expression":  # the parser takes the rest of `-f a -a -f b` for the operand
            first, *others = operand.named_children
            self._test_file(first, aspect)
            self._visit_all(others)
        else:
            self._state.use(self._words.expand(operand), Access.READ, aspect)

    def _redirected(self, node: Node | None, redirections: list[Node]) -> Alternatives:
        """Follows a statement with redirections. The parser gives those of a list's last command to the whole list."""
        match node and node.type:
            case "redirected_statement" if node:
                return self._redirected(node.child_by_field_name("body"), [*redirections_of(node), *redirections])
            case "list" if node:
                return self._list(node, redirections)
            case "pipeline" if node:
                return self._pipeline([part for part in node.named_children if part.type != "comment"], redirections)
            case "negated_command" if node:
                return self._redirected(node.named_children[0], redirections)
            case "command" if node:
                redirections = [*redirections_of(node), *redirections]
        state = self._state
        outer_input = state.standard_input
        if redirections:
            state.command = " ".join(text_of(part) for part in (node, *redirections) if part)
        state.standard_input = self._redirections.input_from(redirections) or outer_input
        if node and node.type == "command":
            printed = self._command(node, arguments_among(redirections))
        else:
            printed = self._visit(node) if node else []
        self._redirections.write(redirections, printed)
        for rest in _rest_of_the_line(redirections):
            state.standard_input = printed if rest.type == "pipeline" else outer_input
            with state.conditionally():
                printed = [*printed, *self._visit(rest)]
        state.standard_input = outer_input
        return printed

    def _command(self, node: Node, further_arguments: list[Node]) -> Alternatives:
        state = self._state
        parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument"), *further_arguments]
        words = [self._words.expand(part) for part in parts]
        assignments = [part for part in node.named_children if part.type == "variable_assignment"]
        outer = {name: state.variables.get(name) for name in map(name_in, assignments)}
        for assignment in assignments:
            self._assignments.read_assignment(assignment)
        state.exported.update(outer)
        state.command = text_of(node)
        programs = {os.path.basename(name) for argument in words[:1] for name in argument}
        for position, part in enumerate(parts):
            if position and is_pattern(part):
                words[position] = SeveralWords(words[position])
                # A bare wildcard that a program is given is otherwise taken for a number.
                if programs & _USE_ONLY_NAMES or (SOME_NAME in words[position] and not programs & ONLY_WRITE):
                    state.use_matches(words[position])
        printed = self._commands.read_command(words)
        for name, values in outer.items():
            state.variables.pop(name, None)
            state.variables |= {} if values is None else {name: values}
        return printed


def _rest_of_the_line(redirections: list[Node]) -> list[Node]:
    """Returns the commands after the start of a here-document, which the parser puts inside it."""
    documents = [redirection for redirection in redirections if redirection.type == "heredoc_redirect"]
    pipelines = [part for document in documents for part in document.named_children if part.type == "pipeline"]
    return pipelines + [part for document in documents for part in document.children_by_field_name("right")]


def _is_in_a_test(node: Node) -> bool:
    while node.parent and node.type.endswith("_expression"):
        node = node.parent
    return node.type == "test_command" and not text_of(node).startswith("((")


def _changed_variables(before: Snapshot, after: Snapshot) -> list[str]:
    """Returns the variables that may now hold a new word. A longer list of the same words is nothing new."""

    def words_of(values: Alternatives) -> set[str]:
        return {word for value in values for word in value.split()}

    return [name for name, values in after[0].items() if words_of(values) != words_of(before[0].get(name, []))]

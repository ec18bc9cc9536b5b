"""Finds all that a shell script or a command could reach by what it says, without running it.

It follows every branch, and keeps every value that a variable or the working folder may have. Where a word could be
any path at all, it says so, and the result is then never reused.
"""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from threading import Lock

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from wfexec.dependencies import known_programs as known
from wfexec.dependencies.named_in_source import SourceReader, small_text
from wfexec.dependencies.reach import LISTED_PATH, SOME_NAME, SOME_TEXT, WILDCARD, Reach
from wfexec.dependencies.shell_words import Alternatives, WordExpander, distinct, text_of
from wfexec.dependencies.targets import EXISTENCE, STATUS, Access, Target, absolute
from wfsl.problems import shortened

_DEEPEST = 12  # calls of functions and scripts inside one another
_MOST_COMMANDS = 20_000
_MOST_WORDS_OF_A_FILE = 2_000
_CHANGING_VARIABLES = ("RANDOM", "SRANDOM", "SECONDS", "BASHPID", "PPID", "LINENO", "UID", "$", "!", "?", "#", "-")
_SHELL_SCRIPT = re.compile(r"#!.*\b(?:ba|da|z|k)?sh\b")
_ADVICE = 'declare the file as an input, or name its folder in the script, as in "$here/data/$name"'
_parser_lock = Lock()


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


@lru_cache(maxsize=256)
def _parsed(script: str) -> Node:
    with _parser_lock:
        return _parser().parse(os.fsencode(script)).root_node


@lru_cache(maxsize=256)
def _program_path(name: str, search_path: str) -> str | None:
    return shutil.which(name, path=search_path)


class ScriptReader:
    def __init__(self, reach: Reach, folder: str, environment: Mapping[str, str], tracks_programs: bool) -> None:
        """Installed programs are not tracked on another machine, where the engine could not compare them."""
        self._reach = reach
        self._environment = environment
        self._tracks_programs = tracks_programs
        self._words = WordExpander(self._variable, self._output_of)
        self.variables: dict[str, Alternatives] = {}
        self._folders = [folder]
        self._functions: dict[str, Node] = {}
        self._uncalled: dict[str, Node] = {}
        self._standard_input: Alternatives = []
        self._is_conditional = False
        self._depth = 0
        self._commands_left = _MOST_COMMANDS
        self._current = ""

    def read_script(self, script: str) -> None:
        root = _parsed(script)
        if root.has_error:
            self._reach.add_doubt("a script of it could not be read for the files that it uses; simplify its syntax")
        self._visit(root)
        while self._uncalled and not self._depth:  # `trap` or `xargs` may call them
            self._call(self._uncalled.popitem()[1], [[LISTED_PATH]])

    def read_command(self, words: list[Alternatives]) -> Alternatives:
        """Follows one command, and gives what it may print."""
        self._commands_left -= 1
        if self._commands_left < 0 or self._depth > _DEEPEST:
            self._reach.add_doubt("its scripts are too long or too deeply nested to be followed")
            return [SOME_TEXT]
        return distinct(printed for name in words[0] for printed in self._run(name, words[1:])) if words else []

    # ---- Statements. Each gives what it may print.

    def _visit(self, node: Node) -> Alternatives:
        match node.type:
            case "command":
                return self._command(node)
            case "variable_assignment":
                self._assignment(node)
            case "redirected_statement":
                return self._redirected(node)
            case "pipeline":
                return self._pipeline(node.named_children)
            case "subshell" | "command_substitution" | "process_substitution":
                return self._output_of(node)
            case "list":
                first = self._visit(node.named_children[0])
                with self._conditionally():
                    return first + self._visit_all(node.named_children[1:])
            case "if_statement" | "case_statement":
                with self._conditionally():
                    return self._visit_all(node.named_children)
            case "for_statement" | "while_statement" | "c_style_for_statement":
                return self._loop(node)
            case "function_definition":
                name = text_of(node.named_children[0])
                self._functions[name] = self._uncalled[name] = node.named_children[1]
            case "unary_expression" | "binary_expression" | "postfix_expression":
                self._expression(node)
            case "simple_expansion" | "expansion" | "string":
                self._words.quoted(node)
            case _:
                return self._visit_all(node.named_children)
        return []

    def _visit_all(self, nodes: list[Node]) -> Alternatives:
        return distinct(printed for node in nodes for printed in self._visit(node))

    def _output_of(self, node: Node) -> Alternatives:
        folders = self._folders
        printed = self._inputs_of(node.named_children) or self._visit_all(node.named_children)
        self._folders = folders
        return printed or [SOME_TEXT]

    def _pipeline(self, stages: list[Node]) -> Alternatives:
        outer_input, folders = self._standard_input, self._folders
        for stage in stages:
            self._standard_input = self._visit(stage) or [SOME_TEXT]
        printed, self._standard_input, self._folders = self._standard_input, outer_input, folders
        return printed

    def _loop(self, node: Node) -> Alternatives:
        if variable := node.child_by_field_name("variable"):
            values = [word for value in node.children_by_field_name("value") for word in self._words.expand(value)]
            values = [LISTED_PATH if self._is_own(word) else word for word in values]
            self._assign(text_of(variable), values or self._variable("@"))
            for word in filter(WILDCARD.search, values):  # which files there are decides the rounds
                if not word.startswith(SOME_TEXT) and word != SOME_NAME:
                    self._use([word], Access.READ)
        parts = [part for part in node.named_children if part.type == "do_group"] if variable else node.named_children
        before = dict(self.variables), self._folders
        with self._conditionally():
            printed = self._visit_all(parts)
            # A second round sees what the first has assigned.
            return printed if before == (self.variables, self._folders) else self._visit_all(parts)

    def _is_own(self, word: str) -> bool:
        """Whether it is a pattern for files in the attempt's own folder."""
        is_there = all(folder in self._reach.own_folders for folder in self._folders)
        return is_there and SOME_NAME in word and word != SOME_NAME and not word.startswith(("/", "..", SOME_TEXT))

    def _expression(self, node: Node) -> None:
        """Follows a test, or arithmetic."""
        operator = node.child_by_field_name("operator")
        sign, operands = text_of(operator) if operator else "", [one for one in node.named_children if one != operator]
        if re.fullmatch(r"-[edfrwxLh]", sign) and len(operands) == 1:
            self._use(self._words.expand(operands[0]), Access.READ, EXISTENCE)
        elif sign in ("-s", "-nt", "-ot"):
            for operand in operands:
                self._use(self._words.expand(operand), Access.READ, STATUS if sign != "-s" else "")
        else:
            if re.fullmatch(r"\+\+|--|[-+*/%]?=", sign) and operands and operands[0].type in ("word", "variable_name"):
                self._assign(text_of(operands[0]), [SOME_NAME])
            self._visit_all(operands)

    def _assignment(self, node: Node) -> None:
        name, value = text_of(node.named_children[0]).partition("[")[0], node.child_by_field_name("value")
        values = self._words.quoted(value) if value else [""]
        if any(part.type == "+=" for part in node.children) or node.named_children[0].type == "subscript":
            before = self._variable(name)
            values = before + values + ([] if value and value.type == "array" else [before[0] + one for one in values])
        self._assign(name, values)

    def _assign(self, name: str, values: Alternatives) -> None:
        earlier = self.variables.get(name, []) if self._is_conditional else []
        self.variables[name] = distinct([*earlier, *values])

    def _variable(self, name: str) -> Alternatives:
        if name in self.variables:
            return self.variables[name] or [""]
        if name == "PWD":
            return self._folders
        if name in _CHANGING_VARIABLES:
            return [SOME_NAME]
        if name.isdigit() or name in ("@", "*"):
            return self.variables.get("@", [""]) if name != "0" else [""]
        value = self._reach.variables[name] = self._environment.get(name)
        self._reach.private_texts.update((value or "").split())
        return [value or ""]

    @contextmanager
    def _conditionally(self) -> Iterator[None]:
        was_conditional, self._is_conditional = self._is_conditional, True
        yield
        self._is_conditional = was_conditional

    # ---- Redirections

    def _redirected(self, node: Node) -> Alternatives:
        body, redirections = node.child_by_field_name("body"), node.children_by_field_name("redirect")
        # After a here-document's start, the parser puts the rest of the line inside it.
        inner = [part for one in redirections if one.type == "heredoc_redirect" for part in one.named_children]
        outer_input = self._standard_input
        self._standard_input = self._inputs_of([*redirections, *inner]) or outer_input
        printed = self._visit(body) if body else []
        if any(part.type == "pipeline" for part in inner):
            self._standard_input = printed
        self._visit_all([part for part in inner if not part.type.startswith("heredoc") and "redirect" not in part.type])
        self._standard_input = outer_input
        for redirection in (*redirections, *inner):
            if redirection.type == "file_redirect" and (sign := _sign_of(redirection)) != "<":
                access = Access.APPEND if sign.endswith(">>") else Access.WRITE
                for destination in [] if sign.endswith("&") else redirection.children_by_field_name("destination")[:1]:
                    self._use(self._words.expand(destination), Access.UPDATE if sign == "<>" else access)
        return printed

    def _inputs_of(self, nodes: list[Node]) -> Alternatives:
        """Gives what the redirections among these nodes may bring to standard input."""
        texts: Alternatives = []
        for node in nodes:
            if node.type == "file_redirect" and _sign_of(node) == "<":
                source = node.children_by_field_name("destination")[0]
                is_command = source.type == "process_substitution"
                texts += self._output_of(source) if is_command else self._contents(self._words.expand(source))
            elif node.type in ("herestring_redirect", "heredoc_body"):
                texts += self._words.quoted(node.named_children[-1] if node.type != "heredoc_body" else node)
        return texts

    def _contents(self, words: Alternatives) -> Alternatives:
        paths = self._use(words, Access.READ)
        is_known = len(paths) == len(words) * len(self._folders)
        are_untouched = all(self._reach.targets.get(Target(path)) is Access.READ for path in paths)
        texts = [small_text(path) for path in paths] if is_known and are_untouched else [None]
        if any(text is None or len(text.split()) > _MOST_WORDS_OF_A_FILE for text in texts):
            return [SOME_TEXT]
        self._reach.private_texts.update(word for text in texts if text for word in text.split())
        return [(text or "").strip() for text in texts]

    # ---- Commands

    def _command(self, node: Node) -> Alternatives:
        for assignment in (part for part in node.named_children if part.type == "variable_assignment"):
            with self._conditionally():
                self._assignment(assignment)
        outer_input = self._standard_input
        self._standard_input = self._inputs_of(node.named_children) or outer_input
        parts = [node.child_by_field_name("name"), *node.children_by_field_name("argument")]
        words = [self._words.expand(part) for part in parts if part]
        self._current = text_of(node)
        printed = self.read_command(words)
        self._standard_input = outer_input
        return printed

    def _run(self, name: str, arguments: list[Alternatives]) -> Alternatives:
        program, words = os.path.basename(name), [word for argument in arguments for word in argument]
        operands = [word for word in words if not word.startswith("-")]
        if name in self._functions:
            self._uncalled.pop(name, None)
            return self._call(self._functions[name], arguments)
        if WILDCARD.search(name):
            self._use([name if "/" in name else SOME_TEXT], Access.READ)
        elif program in known.RUN_THE_REST:
            return self.read_command(self._without_own_options(program, arguments))
        elif program in known.TAKE_NO_FILES:
            return self._printed_by(program, operands)
        elif program in ("cd", "pushd"):
            self._change_folder(operands or self._variable("HOME"), is_sure=program == "cd")
        elif program in ("read", "mapfile", "readarray"):
            self._read_lines(operands)
        elif program in ("test", "[", "mkdir", "touch"):
            is_test = program in ("test", "[")
            if not is_test or any(re.fullmatch(r"-[edfrwxLhs]", word) for word in words):
                self._use(operands, Access.READ if is_test else Access.WRITE, "" if "-s" in words else EXISTENCE)
        elif program in ("eval", "trap"):
            self._read_inline([" ".join(word[0] for word in arguments)] if program == "eval" else operands[:1], [])
        elif program in ("source", "."):
            for path in self._use(arguments[0], Access.READ) if arguments else ():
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
            return self._contents(words) if words else self._standard_input
        self._note_services(program, words)
        if program in known.TAKE_A_PROGRAM_FIRST or known.INTERPRETER.fullmatch(program):
            arguments = self._without_inline_program(program, arguments)
        paths = self._use_arguments(program, arguments)
        operands = [word for argument in arguments for word in argument if not word.startswith("-")]
        if _reads_its_folder(program, words, operands, any(map(os.path.exists, paths))):
            self._use(["."], known.access_of(program, words))
        if program in known.PICK_LINES and not any(map(os.path.isfile, paths)) and "-c" not in words:
            return [line for text in self._standard_input for line in text.split("\n")]
        return self._printed_by("wc" if program == "grep" and "-c" in words else program, operands)

    def _use_arguments(self, program: str, arguments: list[Alternatives]) -> list[str]:
        usual = known.access_of(program, [word for argument in arguments for word in argument])
        paths: list[str] = []
        option = ""
        for position, argument in enumerate(arguments):
            is_last = position == len(arguments) - 1 and position > 0
            for word in argument:
                name, is_assigned, value = word.partition("=")
                if is_assigned and "/" not in name:
                    option, word = name, value
                elif word.startswith("-"):
                    word = word[2:] if word[2:3] == "/" else ""
                is_output = known.OUTPUT_OPTION.fullmatch(option) and program not in known.TAKE_A_PROGRAM_FIRST
                if is_last and (program in known.WRITE_THE_LAST or program == "mv"):
                    self._use(_copies_in(word, paths, self._folders), Access.WRITE)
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
        paths = self._use([word.removeprefix("@")], access)
        is_unknown_program = program not in known.ONLY_READ and access is Access.UNKNOWN
        for path in paths if is_unknown_program or program in known.WRITE_THE_LAST else ():
            if is_unknown_program:
                self._reach.add_companions(path)
            if path.endswith(".sh") or _SHELL_SCRIPT.match(small_text(path) or ""):
                self._follow(path, [[LISTED_PATH]])
            elif is_unknown_program:
                self._sources().read_data_file(path)
        if is_unknown_program and not any(map(os.path.lexists, paths)):
            for part in re.split(r"[,:;\s]+", word) if "/" in word else ():
                paths += self._use([part], access) if os.path.isabs(part) and os.path.exists(part) else []
        return paths

    def _use(self, words: Alternatives, access: Access, aspect: str = "") -> list[str]:
        """Adds what the words could name, and gives those paths that are known."""
        paths = []
        for word, folder in ((word, folder) for word in words for folder in self._folders):
            is_anywhere = word.startswith(SOME_TEXT) or (folder == SOME_TEXT and not os.path.isabs(word))
            if is_anywhere:
                command = shortened(" ".join(self._current.split()), 60)
                self._reach.add_doubt(f"it cannot be told which files `{command}` uses; {_ADVICE}")
            elif aspect and word and not WILDCARD.search(folder + word) and not self._is_private(word):
                self._reach.add(Target(absolute(word, folder), aspect), access)
            elif path := self._reach.add_word(word, folder, access):
                paths.append(path)
        return paths

    def _is_private(self, word: str) -> bool:
        return any(text in word and not os.path.exists(text) for text in self._reach.private_texts)

    def _use_program(self, name: str, arguments: list[Alternatives]) -> None:
        if "/" in name:
            paths = [absolute(name, folder) for folder in self._folders]
        else:
            search_paths = self.variables.get("PATH") or [self._environment.get("PATH", os.defpath)]
            paths = [path for search_path in search_paths if (path := _program_path(name, search_path))]
        program = os.path.basename(name)
        is_well_known = program in known.ONLY_READ or program in known.SHELLS or known.INTERPRETER.fullmatch(program)
        for path in paths:
            text = (
                None if is_well_known or ("/" not in name and path.startswith(("/usr/", "/bin/"))) else small_text(path)
            )
            if text is None:
                if self._tracks_programs and not WILDCARD.search(path):
                    self._reach.add(Target(path, STATUS), Access.READ)
                continue
            self._reach.add(Target(path), Access.READ)
            if text.startswith("#!") and not _SHELL_SCRIPT.match(text):
                self._sources().read_source_file(path, [word for argument in arguments for word in argument])
            else:
                self._follow(path, arguments)

    def _note_services(self, program: str, words: list[str]) -> None:
        if program in known.ASK_SERVICES or (program not in known.ONLY_READ and any(map(known.URL.search, words))):
            self._reach.asks_a_service()
        text = " ".join([*words, *self._standard_input])
        self._reach.effect = known.effect_of(program, text) or self._reach.effect

    def _without_inline_program(self, program: str, arguments: list[Alternatives]) -> list[Alternatives]:
        """Reads the source that an interpreter is given, and leaves the arguments that may be files."""
        is_interpreter = program not in known.TAKE_A_PROGRAM_FIRST
        firsts = [argument[0] if argument else "" for argument in arguments]
        for position, first in enumerate(firsts):
            option = firsts[position - 1] if position else ""
            if first.startswith("-") or (option in ("-v", "-F", "-W", "-X", "-A", "-B", "-C") and first[:1] != "/"):
                continue
            rest = arguments[:position] + arguments[position + 1 :]
            if option == "-m" and is_interpreter:
                search_path = [part for value in self._variable("PYTHONPATH") for part in value.split(os.pathsep)]
                self._sources().follow_module(first, [*self._folders, *filter(None, search_path)])
                return rest
            if option == "-f" or (is_interpreter and not re.fullmatch(r"-[a-z]*[ceE]", option)):
                if "-" in firsts[:position]:
                    break
                for path in self._use(arguments[position], Access.READ):
                    self._sources().read_source_file(path, [word for argument in rest for word in argument])
                return rest
            self._read_sources(arguments[position] if is_interpreter or "awk" in program else [])
            return rest
        self._read_sources(self._standard_input if is_interpreter else [])
        return arguments

    def _read_sources(self, texts: Alternatives) -> None:
        for text in texts:
            if text.startswith(SOME_TEXT):
                self._use([text], Access.READ)
            self._sources().read_source(text, None)

    def _sources(self) -> SourceReader:
        folders = [folder for folder in self._folders if not WILDCARD.search(folder)]
        return SourceReader(self._reach, folders, self._variable)

    def _run_shell(self, arguments: list[Alternatives]) -> None:
        for position, argument in enumerate(arguments):
            if argument and re.fullmatch(r"-[a-z]*c", argument[0]):
                scripts = arguments[position + 1] if arguments[position + 1 :] else []
                self._read_inline(scripts, arguments[position + 3 :])
                return
            if argument and not argument[0].startswith("-") and argument[0] != "pipefail":
                for path in self._use(argument, Access.READ):
                    self._follow(path, arguments[position + 1 :])
                return
        self._read_inline(self._standard_input, [])

    def _read_inline(self, scripts: Alternatives, arguments: list[Alternatives]) -> None:
        for script in scripts:
            if SOME_TEXT in script:
                self._use([SOME_TEXT], Access.READ)
            else:
                with self._called_with(arguments), self._conditionally():
                    self.read_script(WILDCARD.sub("*", script))

    def _follow(self, path: str, arguments: list[Alternatives], is_sourced: bool = False) -> None:
        """Reads another shell script. Only one that is sourced keeps its variables and its folder."""
        key = (path, *self._folders, *(word for argument in arguments for word in argument))
        if (text := small_text(path)) is None or (key in self._reach.followed and not is_sourced):
            return
        self._reach.followed.add(key)
        variables, folders, outer = dict(self.variables), self._folders, self.variables.get("BASH_SOURCE", [])
        self.variables |= {"BASH_SOURCE": [path]} if is_sourced else {"BASH_SOURCE": [path], "0": [path]}
        with self._called_with(arguments):
            self.read_script(text)
        self.variables["BASH_SOURCE"] = outer
        if not is_sourced:
            self.variables, self._folders = variables, folders

    def _call(self, body: Node, arguments: list[Alternatives]) -> Alternatives:
        with self._called_with(arguments), self._conditionally():
            return self._visit(body)

    @contextmanager
    def _called_with(self, arguments: list[Alternatives]) -> Iterator[None]:
        """Any of the arguments may be in any place, since `shift` and arrays move them."""
        outer = self.variables.get("@", [])
        self.variables["@"] = [word for argument in arguments for word in argument] or outer or [""]
        self._depth += 1
        yield
        self._depth -= 1
        self.variables["@"] = outer

    def _without_own_options(self, program: str, arguments: list[Alternatives]) -> list[Alternatives]:
        if program == "command" and arguments[:1] == [["-v"]]:
            return []
        for position, argument in enumerate(arguments[program == "flock" :], start=program == "flock"):
            first = argument[0] if argument else ""
            if re.match(r"\w+=", first):
                with self._conditionally():
                    self._assign(first.partition("=")[0], [word.partition("=")[2] for word in argument])
            elif not re.fullmatch(rf"-.*|[\d.{SOME_NAME}]+[smhd]?|KILL|TERM", first):
                return arguments[position:]
        return []

    def _run_for_each_line(self, arguments: list[Alternatives]) -> None:
        lines = distinct(word for text in self._standard_input for word in (*text.split(), *text.split("\n")))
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

    def _read_lines(self, names: list[str]) -> None:
        lines = [line for text in self._standard_input for line in text.split("\n")]
        fields = [field for line in lines for field in (line.strip(), *re.split(r"[\s,;]+", line))]
        for name in names or ["REPLY"]:
            self._assign(name, fields)

    def _change_folder(self, words: Alternatives, is_sure: bool) -> None:
        folders = []
        for word, folder in ((word, folder) for word in words for folder in self._folders):
            if word.startswith(LISTED_PATH):
                folders.append(self._reach.own_folders[0])
            elif word.startswith(SOME_TEXT) or (folder == SOME_TEXT and not os.path.isabs(word)):
                folders.append(SOME_TEXT)
            else:
                folders.append(absolute(word, folder))
        self._folders = distinct(folders if is_sure and not self._is_conditional else [*self._folders, *folders])

    def _printed_by(self, program: str, operands: list[str]) -> Alternatives:
        if program == "echo":
            return operands or [""]
        if program == "printf":
            formatted = re.sub(r"%[-\d.]*[dfi]", SOME_NAME, operands[0].replace("\\n", "\n")) if operands else ""
            return distinct(re.sub("%s", lambda _: word, formatted) for word in operands[1:] or [""])  # noqa: B023
        if program == "pwd":
            return self._folders
        if program == "dirname":
            return [
                word if word.startswith((SOME_TEXT, LISTED_PATH)) else os.path.dirname(word) or "." for word in operands
            ]
        if program in ("realpath", "readlink"):
            return [
                word if WILDCARD.match(word) else os.path.realpath(os.path.join(folder, word))
                for word in operands
                for folder in self._folders
            ]
        if program == "basename" and len(operands) <= 2 and operands and not WILDCARD.search("".join(operands)):
            return [os.path.basename(operands[0]).removesuffix("".join(operands[1:]))]
        if program in known.GIVE_A_NAME:
            return [SOME_NAME]
        if program in known.TAKE_NO_FILES and program not in ("tr", "yes", "which", "mktemp"):
            return []
        return [LISTED_PATH if program in known.GIVE_LISTED_PATHS else SOME_TEXT]


def _sign_of(redirection: Node) -> str:
    return next((part.type for part in redirection.children if not part.is_named), ">")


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

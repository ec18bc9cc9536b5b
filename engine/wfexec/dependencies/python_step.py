"""Turns what is observed of one call of a Python function into what its result depends on."""

import ast
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile

from wfexec.dependencies.callers import Caller, Part
from wfexec.dependencies.child_notes import variables_for_children
from wfexec.dependencies.child_observer import sitecustomize
from wfexec.dependencies.known_programs import CHANGES_A_DATABASE, OPEN_FILES_UNSEEN, TRANSPARENT_PACKAGES
from wfexec.dependencies.named_in_source import SourceReader, small_text
from wfexec.dependencies.python_code import WHOLE_MODULE, Code, is_users_file
from wfexec.dependencies.python_observer import observer
from wfexec.dependencies.reach import Reach
from wfexec.dependencies.sqlite_files import is_sqlite_file
from wfexec.dependencies.targets import EXISTENCE, NAMES, Access, Target
from wfexec.dependencies.variables import ANY_ENDING, WORKING_FOLDER, value_of
from wfexec.kernel.messages import Launch
from wfsl.values import LONGEST_PATH, Value, plain

# These connect from C, where Python sees nothing.
_DRIVERS = {"psycopg2", "MySQLdb", "pyodbc", "oracledb", "cx_Oracle", "pymssql", "grpc", "pycurl", "confluent_kafka"}
_WAYS_TO_A_DRIVER = {"sqlalchemy", "django", "peewee", "psycopg"}
_WRITE_TO_A_DATABASE = {"commit", "begin", "to_sql", "executemany", "executescript", "save", "create", "insert"}
_LOAD_A_TABLE = {"to_sql", "copy_from", "callproc"}
_STARTS_PROCESSES = {"multiprocessing", "concurrent"}
_VARIABLE_NAME = re.compile(r"[A-Z][A-Z\d_]+")
_TIMES = {"st_mtime", "st_mtime_ns", "st_ctime", "st_ctime_ns"}
_WORKER = os.urandom(6).hex()  # its pools of processes may outlive a step, so their log is the worker's
_MOST_KEPT = 200  # files that code with a memory has read


class Memory:
    """What one part of the code has read in earlier steps of this process, and may still hold."""

    def __init__(self) -> None:
        self.digests: dict[Target, str] = {}
        self.variables: dict[str, str | None] = {}
        self.databases: set[str] = set()  # a connection that it keeps sees them as they are now


_memories: dict[Part, Memory] = {}
_memories_of_objects: dict[Part, Memory] = {}  # by the variable of a module that holds the object


def forget_what_was_read() -> None:
    _memories.clear()
    _memories_of_objects.clear()


class PythonStepListener:
    """Hears of one attempt from the observer."""

    def __init__(self, launch: Launch, reach: Reach, change_process: Callable[..., None], is_alone: bool) -> None:
        """It `is_alone` in a process that runs one step at a time, where all its threads are observed."""
        self._launch = launch
        self._reach = reach
        self._is_alone = is_alone
        self._imported: list[str] = []
        self._unpickled: set[str] = set()
        self._changed_variables: set[str] = set(launch.env)
        self._change_process = change_process
        self.databases: list[str] = []
        self.has_started_processes = False
        self.has_unseen_work = False
        self._copies_environment = False
        self.log = ""  # where its children note what they do, once it may have any

    def uses(self, target: Target, access: Access, caller: Caller) -> None:
        self._reach.add(target, access)
        is_read = access in (Access.READ, Access.UNKNOWN) and target.path not in self.databases
        if is_read and target in self._reach.targets:
            for memory in self._memories_of(caller):
                if target not in memory.digests:
                    memory.digests[target] = self._reach.hasher.of(target)

    def reads_variable(self, name: str, value: str | None, caller: Caller) -> None:
        if name not in self._changed_variables and not self._copies_environment:
            self._reach.variables.setdefault(name, value)
            for memory in self._memories_of(caller):
                memory.variables.setdefault(name, value)

    def changes_process(self, variable: str | None, value: str | None, caller: Caller) -> None:
        if variable is None and value and not os.path.isabs(value):
            self.reads_variable(WORKING_FOLDER, os.getcwd(), caller)
        if variable and not caller.is_users_code:  # as with `load_dotenv`, which sets only what is not set
            self.reads_variable(variable, os.environ.get(variable), caller)
        self._changed_variables.add(variable or WORKING_FOLDER)
        self._change_process(variable, value, caller.importing)

    def clears(self, folder: str) -> None:
        self._reach.add_removal(folder, folder)

    def imports(self, path: str) -> None:
        self._imported.append(path)

    def starts(self, words: list[str], folder: str, environment: dict[str, str] | None) -> None:
        from wfexec.dependencies.shell_script import ScriptReader

        self.has_started_processes = True
        self._ask_children_for_notes()
        known = len(self._reach.targets)
        ScriptReader(self._reach, folder, environment or os.environ, not self._launch.is_remote).read_command(
            [[word] for word in words]
        )
        named_here = (target for target in list(self._reach.targets)[known:] if os.path.exists(target.path))
        if folder == os.getcwd() and any(
            os.path.relpath(one.path, folder) in " ".join(words).split() for one in named_here
        ):
            self.reads_variable(WORKING_FOLDER, folder, Caller())
        for name in self._changed_variables.intersection(self._reach.variables):
            del self._reach.variables[name]

    def starts_unseen_work(self, is_thread: bool) -> None:
        self.has_started_processes |= not is_thread
        self.has_unseen_work = True
        if not is_thread:
            self._ask_children_for_notes()

    def prepare_for(self, code: Code, set_for_it: Iterable[str]) -> None:
        """The variables that are `set_for_it` do not come from the environment."""
        self._changed_variables.update(set_for_it)
        # Neither using a connection that was kept, nor starting a pool of new interpreters, has an audit event.
        for memory in self._memories_reached_by(code):
            for path in memory.databases:
                self.databases.append(path)
                self._reach.add(Target(path), Access.UNKNOWN)
        if code.packages and (code.packages & _STARTS_PROCESSES or code.packages - sys.stdlib_module_names):
            self._ask_children_for_notes()

    def _ask_children_for_notes(self) -> None:
        """The variables are set beneath `os.environ`, where the step does not see them."""
        if self._is_alone:
            self.log = os.path.join(os.path.dirname(self._launch.folder), f".observed-{_WORKER}")
            for name, value in variables_for_children(self.log, os.environ).items():
                os.putenv(name, value)

    def has_forked(self) -> None:
        if self.log:
            sitecustomize.observe(self.log)

    def copies_environment(self) -> None:
        self._copies_environment = True

    def connects(self, change: str) -> None:
        self._reach.asks_a_service()
        self._reach.effect = change or self._reach.effect

    def changes_server(self, address: str) -> None:
        self.connects("a database")
        self._reach.changed_servers.add(address)

    def sends_request(self, method: str, address: str) -> None:
        self._reach.effect = "a service"
        self._reach.requests.append((method, address))

    def opens_database(self, path: str, caller: Caller) -> None:
        self.databases.append(path)
        # One that is opened for a variable concerns only the steps that reach that variable.
        for memory in self._memories_of(Caller(holders=caller.holders) if caller.holders else caller):
            memory.databases.add(path)

    def unpickles(self, module: str) -> None:
        self._unpickled.add(module)

    def finish(self, code: Code) -> dict[Target, str]:
        """Adds what could not be observed. Gives what its code read in earlier steps, with the digests of then."""
        if code.packages:
            self._add_what_libraries_may_use(code)
        if (
            self._copies_environment
            or self._reach.effect
            or "sqlite3" in code.packages
            or self.databases
            or code.reads_sizes
        ):
            self._add_what_the_source_says(code)
        if shared := code.shared_variables:
            advice = "pass it as an input, or make the task `stateful`"
            self._reach.add_doubt(f"it shares the variable `{min(shared)}` with other functions; {advice}")
        if code.shares_a_generator:
            advice = "make and seed the generator inside the function"
            self._reach.add_doubt(f"it shares a generator of random numbers with other functions; {advice}")
        if code.shares_a_setting:
            advice = "set it in each function that needs it"
            self._reach.add_doubt(f"it shares a seed or a library's setting with other functions; {advice}")
        if self.databases and _only_queries(code, self._reach.sources):
            self.databases = []  # so any change of them is another's
        earlier: dict[Target, str] = {}
        for memory in self._memories_reached_by(code):
            earlier |= memory.digests
            self._reach.variables = memory.variables | self._reach.variables
        if len(earlier) > _MOST_KEPT and not self._launch.actor:
            self._reach.add_doubt("its code keeps files from one step to the next; pass each as a `file` input")
            return {}
        return earlier

    def modules_beyond(self, code: Code) -> dict[str, str]:
        """Gives the digests of the modules that it may have used, and that its source does not name."""
        if not (self._imported or self._unpickled or code.may_load_modules):
            return {}
        loaded = observer().imported if code.may_load_modules else self._imported
        beyond = sorted(path for path in loaded if path not in code.parts)
        if any(getattr(sys.modules.get(name), "__file__", None) in observer().imported for name in self._unpickled):
            beyond = sorted(observer().imported)
        return {path: observer().code.digest_of_part(path, WHOLE_MODULE) or "" for path in beyond}

    def _add_what_the_source_says(self, code: Code) -> None:
        reach, literals = self._reach, [text for _, statement in code.statements for text in _literals_in(statement)]
        calls = (node for _, statement in code.statements for node in ast.walk(statement) if isinstance(node, ast.Call))
        loads = [ast.unparse(call) for call in calls if getattr(call.func, "attr", "") == "to_sql"]
        nodes = (node for _, statement in code.statements for node in ast.walk(statement)) if loads else ()
        loads += (
            ast.unparse(one) for one in nodes if isinstance(one, ast.Assign) and isinstance(one.value, ast.Constant)
        )
        scripts = [one.path for one in reach.targets if one.path.lower().endswith((".sql", ".py")) and not one.aspect]
        for text in (*literals, *loads, *filter(None, map(small_text, scripts))):
            reach.add_source(text)
        if self._copies_environment:
            names = {*literals, *_texts_in(plain(self._launch.inputs))} - self._changed_variables
            for name in filter(_VARIABLE_NAME.fullmatch, names):
                name += ANY_ENDING if name.endswith("_") else ""
                reach.variables[name] = value_of(name)
        for listed in [target for target in reach.targets if target.aspect == NAMES] if code.reads_sizes else ():
            reach.add(Target(listed.path, "*"), Access.READ)
        if code.reads_sizes and code.words & _TIMES:
            reach.add_times()

    def _memories_of(self, caller: Caller) -> list[Memory]:
        parts = [*caller.keepers, self._object_part()] if self._launch.actor else caller.keepers
        of_objects = [_memories_of_objects.setdefault(part, Memory()) for part in caller.holders]
        return [_memories.setdefault(part, Memory()) for part in parts] + of_objects

    def _memories_reached_by(self, code: Code) -> list[Memory]:
        if not (_memories or _memories_of_objects):
            return []
        parts = [(path, name) for path, names in code.parts.items() for name in names]
        of_objects = [_memories_of_objects.get(part) for part in parts if part[1] in code.words]
        return list(filter(None, [*map(_memories.get, [*parts, self._object_part()]), *of_objects]))

    def _object_part(self) -> Part:
        return os.path.dirname(self._launch.folder), str(self._launch.actor)

    def _add_what_libraries_may_use(self, code: Code) -> None:
        packages = code.packages
        if not packages.isdisjoint(_DRIVERS) or (packages & _WAYS_TO_A_DRIVER and sys.modules.keys() & _DRIVERS):
            self._reach.asks_a_service()
            literals = (text for _, statement in code.statements for text in _literals_in(statement))
            if code.words & _LOAD_A_TABLE or any(map(_is_changing_statement, literals)):
                self._reach.effect = "a database"
                self._reach.may_change_any_server |= not (packages - {"psycopg"}).isdisjoint(_DRIVERS)
        if matplotlib := sys.modules.get("matplotlib") if packages - sys.stdlib_module_names else None:
            # It read its settings when it was imported, perhaps for an earlier step.
            for path in filter(is_users_file, map(os.path.abspath, ["matplotlibrc", matplotlib.matplotlib_fname()])):
                self._reach.add(Target(path), Access.READ)
        unseen = (packages - TRANSPARENT_PACKAGES - sys.stdlib_module_names) | (code.words & OPEN_FILES_UNSEEN)
        if not (unseen or (not self._is_alone and (self.has_unseen_work or packages & _STARTS_PROCESSES))):
            return
        # Code in C, and other processes, open files unseen. What its source and its inputs name stands for those.
        observed = set(self._reach.targets)
        self._add_files_named_by(code)
        if self._is_alone and unseen <= _WAYS_TO_A_DRIVER | _DRIVERS:  # these reach SQLite only through `sqlite3`
            for target in self._reach.targets.keys() - observed:
                if not target.aspect and is_sqlite_file(target.path):
                    del self._reach.targets[target]

    def _add_files_named_by(self, code: Code) -> None:
        folders = list(dict.fromkeys([self._launch.here, os.getcwd()]))
        reader = SourceReader(self._reach, folders, lambda name: [])
        for target in list(self._reach.targets):  # what it has listed or looked for, it may have opened too
            if target.aspect == NAMES:
                self._reach.add(Target(target.path, "*"), Access.UNKNOWN)
            elif target.aspect == EXISTENCE and os.path.isfile(target.path):
                self._reach.add(Target(target.path), Access.UNKNOWN)
        for path, statement in code.statements:
            reader.add_literals(_literals_in(statement), list(dict.fromkeys([os.path.dirname(path), *folders])))
        reader.add_literals(_texts_in(plain(self._launch.inputs)), folders)
        for target in list(self._reach.targets):
            if not target.aspect and self._reach.targets[target] is not Access.WRITE:
                self._reach.add_companions(target.path)
                reader.read_data_file(target.path)


def _is_changing_statement(literal: str) -> bool:
    """A message may hold such words too, but seldom begins with them."""
    text = literal.lstrip()
    return bool(CHANGES_A_DATABASE.search(text) if text.lower().startswith("with") else CHANGES_A_DATABASE.match(text))


def _only_queries(code: Code, literals: list[str]) -> bool:
    if code.words & _WRITE_TO_A_DATABASE or any(map(CHANGES_A_DATABASE.search, literals)):
        return False
    return any(literal.lstrip().lower().startswith(("select", "with")) for literal in literals)


def _literals_in(node: ast.AST) -> Iterator[str]:
    """Parts that are joined into a path give that path, so that the folder at its start does not count as a whole."""
    if len(parts := _parts_of_path(node)) > 1 and any(map(_is_text, parts)):
        from_first_text = list(dropwhile(lambda part: not _is_text(part), parts))
        yield "/".join(next(_literals_in(part)) if _is_text(part) else "{}" for part in from_first_text)
        for part in parts:
            yield from () if _is_text(part) else _literals_in(part)
    elif isinstance(node, ast.JoinedStr):
        yield "".join(str(part.value) if isinstance(part, ast.Constant) else "{}" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    else:
        for child in ast.iter_child_nodes(node):
            yield from _literals_in(child)


def _parts_of_path(node: ast.AST) -> list[ast.AST]:
    match node:
        case ast.BinOp(op=ast.Div()):
            return [*_parts_of_path(node.left), node.right]
        case ast.Call(func=ast.Attribute(attr="join", value=ast.Attribute(attr="path"))):
            return list(node.args)
    return [node]


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))


def _texts_in(value: Value) -> Iterator[str]:
    if type(value) is str and len(value) < LONGEST_PATH:
        yield value
    elif type(value) in (list, dict) and len(value) <= _MOST_KEPT:
        for item in value.values() if type(value) is dict else value:
            yield from _texts_in(item)

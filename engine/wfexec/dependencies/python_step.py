"""Turns what is observed during one call of a Python function into the dependencies of its result."""

import ast
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Protocol

from wfexec.dependencies.cached_reads import altered_earlier, caches_of, caches_used_by, clear_caches, note_alterations
from wfexec.dependencies.callers import Caller
from wfexec.dependencies.child_notes import variables_for_children
from wfexec.dependencies.child_observer import sitecustomize
from wfexec.dependencies.child_variables import pass_to_children
from wfexec.dependencies.dependency_set import DependencySet
from wfexec.dependencies.derived_paths import may_derive_paths
from wfexec.dependencies.installed_code import is_users_file
from wfexec.dependencies.known_programs import (
    CHANGES_A_DATABASE,
    FETCH_URLS_UNSEEN,
    OPEN_FILES_UNSEEN,
    TRANSPARENT_PACKAGES,
    UNOBSERVED_DRIVER,
)
from wfexec.dependencies.launch_files import named_paths
from wfexec.dependencies.log_setup import log_setup_in
from wfexec.dependencies.named_in_source import SourceReader, small_text
from wfexec.dependencies.orm_calls import ORM_METHODS
from wfexec.dependencies.python_code import WHOLE_MODULE, CodeDependencies, CodeReader
from wfexec.dependencies.python_literals import is_load, is_unused_constant, literals_in, literals_of
from wfexec.dependencies.python_observer import PythonObserver
from wfexec.dependencies.software import Package, has_native_code, is_among, packages_of
from wfexec.dependencies.sqlite_files import is_sqlite_file, note_connection
from wfexec.dependencies.targets import EXISTENCE, NAMES, Access, FileTarget
from wfexec.dependencies.variables import ANY_ENDING, WORKING_FOLDER, value_of
from wfexec.kernel.launch import Launch
from wfsl.values import LONGEST_PATH, Value, plain

# These drivers connect from C, so no connection is observed.
_DRIVERS = {"psycopg2", "MySQLdb", "pyodbc", "oracledb", "cx_Oracle", "pymssql", "grpc", "pycurl", "confluent_kafka"}
_USE_A_DRIVER = {"sqlalchemy", "django", "peewee", "psycopg"}
_WRITE_TO_A_DATABASE = {"commit", "begin", "to_sql", "executemany", "executescript", "save", "create", "insert"}
_LOAD_A_TABLE = {"to_sql", "copy_from", "callproc"}
_STARTS_PROCESSES = {"multiprocessing", "concurrent"}
_ASK_FOR_PACKAGES = {"version", "metadata", "distribution", "distributions", "get_distribution", "working_set"}
_VARIABLE_NAME = re.compile(r"[A-Z][A-Z\d_]+")
_SETTINGS_ENDINGS = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg")
_OWNER_OF_A_NAME = re.compile(r"\b(\w+)[.:](?=\w)(?!(?:py|[ct]sv|txt|json|ya?ml|xlsx|db|log)\b)")
_TIMES = {"st_mtime", "st_mtime_ns", "st_ctime", "st_ctime_ns"}
_WORKER = os.urandom(6).hex()  # names the log; a process pool may outlive a task, so each worker has one log
# The most files that caching code may have read, and the most items of an input that are searched for paths.
_MOST_ITEMS = 200


@cache
def observer() -> PythonObserver:
    return PythonObserver(CodeReader())


@cache
def _own_packages(imported: frozenset[str], module_count: int) -> list[Package]:
    """Returns this process's packages behind these modules. The answer holds until it loads further modules."""
    return packages_of(observer().loaded_modules(), sorted(imported))


class ObservedProcess(Protocol):
    """The process in which a task's function runs: this one, or one of the user's own interpreter."""

    imported: set[str]

    def loaded_modules(self) -> dict[str, str]: ...

    def settings_files(self) -> list[str]: ...


def forget_cached_reads() -> None:
    clear_caches()
    _own_packages.cache_clear()


class PythonStepListener:
    """Adds to an attempt's dependencies what the observer reports. It implements `AccessListener`."""

    def __init__(
        self,
        launch: Launch,
        dependencies: DependencySet,
        change_process: Callable[..., None],
        is_alone: bool,
        process: ObservedProcess,
        reader: CodeReader,
    ) -> None:
        """An attempt `is_alone` if its process runs one task at a time, so that all of its threads can be observed."""
        self._launch = launch
        self._process = process
        self.reader = reader
        self._dependencies = dependencies
        self._is_alone = is_alone
        self._imported: list[str] = []
        self._unpickled: set[str] = set()
        self._changed_variables: set[str] = set(launch.env)
        self._change_process = change_process
        self.databases: list[str] = []
        self.has_started_processes = False
        self._has_threads_or_forks = False
        self._copies_environment = False
        self.log = ""  # the file in which child processes note what they do, once there may be any

    def on_file_use(self, target: FileTarget, access: Access, caller: Caller) -> None:
        self._dependencies.add(target, access)
        is_read = access in (Access.READ, Access.UNKNOWN) and target.path not in self.databases
        if is_read and target in self._dependencies.targets:
            for reads in caches_of(self._launch, caller):
                if target not in reads.digests:
                    reads.digests[target] = self._dependencies.hasher.digest(target)

    def on_variable_read(self, name: str, value: str | None, caller: Caller) -> None:
        if name not in self._changed_variables and not self._copies_environment:
            self._dependencies.variables.setdefault(name, value)
            for reads in caches_of(self._launch, caller):
                reads.variables.setdefault(name, value)

    def on_process_change(self, variable: str | None, value: str | None, caller: Caller) -> None:
        if variable is None and value and not os.path.isabs(value):
            self.on_variable_read(WORKING_FOLDER, os.getcwd(), caller)
        if variable and not caller.is_users_code:  # `load_dotenv`, for one, sets only what is unset
            self.on_variable_read(variable, os.environ.get(variable), caller)
        self._changed_variables.add(variable or WORKING_FOLDER)
        self._change_process(variable, value, caller.importing)

    def on_removal(self, path: str) -> None:
        self._dependencies.add_removed_path(path)

    def on_import(self, path: str, source: bytes | None) -> None:
        self.reader.note_import(path, source)
        self._imported.append(path)

    def on_program_start(self, words: list[str], folder: str, environment: dict[str, str] | None) -> None:
        from wfexec.dependencies.shell_script import ScriptReader

        self.has_started_processes = True
        self._ask_children_for_notes()
        known_count = len(self._dependencies.targets)
        reader = ScriptReader(self._dependencies, folder, environment or os.environ, not self._launch.is_remote)
        reader.read_command([[word] for word in words])
        new_paths = (
            target.path for target in list(self._dependencies.targets)[known_count:] if os.path.exists(target.path)
        )
        arguments = " ".join(words).split()
        if folder == os.getcwd() and any(os.path.relpath(path, folder) in arguments for path in new_paths):
            self.on_variable_read(WORKING_FOLDER, folder, Caller())
        for name in self._changed_variables.intersection(self._dependencies.variables):
            del self._dependencies.variables[name]

    def on_thread_or_fork(self, is_thread: bool) -> None:
        self.has_started_processes |= not is_thread
        self._has_threads_or_forks = True
        if not is_thread:
            self._ask_children_for_notes()

    def prepare_for(self, code: CodeDependencies, own_variables: Iterable[str]) -> None:
        """Prepares for a call of this code. The `own_variables` are set for the task, and are not inherited."""
        self._changed_variables.update(own_variables)
        if code.altered_variables and not (self._launch.interpreter or self._launch.actor):
            for _, name in altered_earlier(code)[:1]:
                cause = f"an earlier call in its process has changed `{name}`"
                self._dependencies.add_rerun_reason(f"{cause}; work on a copy, or make the task `stateful`")
            note_alterations(code)
        # Neither using a connection that was kept, nor starting a pool of new interpreters, has an audit event.
        for reads in caches_used_by(self._launch, code):
            for path in reads.databases:
                self.databases.append(path)
                self._dependencies.add(FileTarget(path), Access.UNKNOWN)
        if code.packages and (code.packages & _STARTS_PROCESSES or code.packages - sys.stdlib_module_names):
            self._ask_children_for_notes()

    def _ask_children_for_notes(self) -> None:
        """Makes child processes log what they open."""
        if self._is_alone and not self._launch.interpreter:  # another interpreter's process has asked them already
            self.log = os.path.join(os.path.dirname(self._launch.folder), f".observed-{_WORKER}")
            pass_to_children(variables_for_children(self.log, os.environ))

    def on_forked_child(self) -> Callable[[str, str], None] | None:
        return sitecustomize.observe(self.log) if self.log else None

    def on_environment_copy(self) -> None:
        self._copies_environment = True

    def on_connection(self, side_effect: str) -> None:
        self._dependencies.note_service_query()
        self._dependencies.side_effect = side_effect or self._dependencies.side_effect

    def on_statement(self, statement: str, changed_server: str) -> None:
        self._dependencies.add_statement(statement, changed_server)

    def on_download(self) -> None:
        self._dependencies.has_downloaded = True

    def on_changing_request(self, method: str, address: str) -> None:
        self._dependencies.note_request(method, address)

    def on_database_open(self, path: str, caller: Caller) -> None:
        note_connection(path)
        self.databases.append(path)
        # A connection that is stored in a variable concerns only the tasks that use that variable.
        owner = Caller(caching_variables=caller.caching_variables) if caller.caching_variables else caller
        for reads in caches_of(self._launch, owner):
            reads.databases.add(path)

    def on_unpickle(self, module: str) -> None:
        self._unpickled.add(module)

    def finish(self, code: CodeDependencies) -> dict[FileTarget, str]:
        """Adds what could not be observed.

        Returns the files that its code may have cached, with their digests when read.
        """
        if code.packages:
            self._add_what_libraries_may_use(code)
        may_change_data = self._dependencies.side_effect or "sqlite3" in code.packages or self.databases
        if may_change_data or "duckdb" in code.packages or self._copies_environment or code.reads_sizes:
            self._add_sources(code)
        if self._copies_environment:
            self._add_named_variables(code)
        for path in sorted(code.missing_modules):
            self._dependencies.add(FileTarget(path, EXISTENCE), Access.READ)
        self._dependencies.removes_trees |= "rmtree" in code.words
        if code.searches_for_modules:
            folders = (os.path.dirname(path) for path in code.parts if is_users_file(path))
            self._dependencies.add_findable_modules({self._launch.here, *folders})
        if _asks_what_is_installed(code) and (self._launch.interpreter or not self._launch.is_remote):
            for folder in filter(os.path.isdir, self.reader.search_path):
                if folder.endswith("-packages"):  # the names of its metadata folders hold the versions
                    self._dependencies.add(FileTarget(folder, NAMES), Access.READ)
        if code.reads_sizes:
            self._dependencies.add_listed_files()
            if code.words & _TIMES:
                self._dependencies.add_times()
        self._dependencies.note_folder_descriptors(code.words, code.keywords)
        if not self._launch.interpreter and (reason := _shared_state_reason(code)):  # or it has a process to itself
            self._dependencies.add_rerun_reason(reason)
        if self.databases and _only_queries(code, self._dependencies.sources + self._dependencies.python_sources):
            self.databases = []  # so any change to them was made by something else
        cached: dict[FileTarget, str] = {}
        for reads in caches_used_by(self._launch, code):
            cached |= reads.digests
            self._dependencies.variables = reads.variables | self._dependencies.variables
        if len(cached) > _MOST_ITEMS and not self._launch.actor:
            self._dependencies.add_rerun_reason(
                "its code caches too many files from one task to the next; pass each as a `file` input"
            )
            return {}
        return cached

    def unnamed_modules(self, code: CodeDependencies) -> dict[str, str]:
        """Returns the digests of the modules that the task may have used, and that its source does not name."""
        in_settings = self._modules_named_in_settings(code) if self._dependencies.targets else []
        if not (self._imported or self._unpickled or code.may_load_modules or in_settings):
            return {}
        loaded = self._process.imported if code.may_load_modules else self._imported
        unnamed = sorted(path for path in loaded if path not in code.parts)
        modules = self._process.loaded_modules() if self._unpickled else {}
        if any(modules.get(name) in self._process.imported for name in self._unpickled):
            unnamed = sorted(self._process.imported)
        return {path: self.reader.digest_of_part(path, WHOLE_MODULE) or "" for path in (*unnamed, *in_settings)}

    def _modules_named_in_settings(self, code: CodeDependencies) -> list[str]:
        """Returns those of its modules in which a library may look up any name, as YAML does for `helpers.gross`."""
        files = (target.path for target in self._dependencies.targets if target.key.endswith(_SETTINGS_ENDINGS))
        names = {name for path in files for name in _OWNER_OF_A_NAME.findall(small_text(path) or "")}
        stems = {path: os.path.basename(path.removesuffix(f"{os.sep}__init__.py")) for path in code.parts if names}
        return [path for path, stem in stems.items() if stem.removesuffix(".py") in names and is_users_file(path)]

    def versions_of_packages(self, code: CodeDependencies) -> dict[str, str]:
        """Returns the version of each installed package that the task has used, and makes those dependencies."""
        if not (self._launch.interpreter or code.packages - sys.stdlib_module_names - {"wfexec"}):
            return {}
        if self._launch.interpreter:
            modules = self._process.loaded_modules()
            packages = packages_of(modules, sorted(modules.keys() - sys.stdlib_module_names - {"wfexec", "wfsl"}))
        else:
            packages = _own_packages(frozenset(code.packages - sys.stdlib_module_names - {"wfexec"}), len(sys.modules))
        # A remote site may keep the engine's own packages where the engine cannot see them.
        for package in packages if self._launch.interpreter or not self._launch.is_remote else ():
            self._dependencies.add(FileTarget(package.metadata_folder, EXISTENCE), Access.READ)
        return {package.name: package.version for package in packages}

    def _add_sources(self, code: CodeDependencies) -> None:
        """Adds the texts in which the task's SQL may be, and what else shows how it changes tables."""
        nodes = [node for _, statement in code.statements for node in ast.walk(statement)]
        loads = list(filter(is_load, nodes))
        # A load may name its table by a constant.
        constants = (node for node in nodes if isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant))
        load_texts = map(ast.unparse, [*loads, *constants] if loads else [])
        methods = " ".join(f".{word}(" for word in sorted(code.words & ORM_METHODS))
        files = (target.path for target in self._dependencies.targets if not target.aspect)
        scripts = [path for path in files if path.lower().endswith((".sql", ".py"))]
        for text in (*literals_of(code), *load_texts, methods, *filter(None, map(small_text, scripts))):
            self._dependencies.add_source(text, is_python=True)
        self._dependencies.may_hide_statements |= bool(UNOBSERVED_DRIVER.search(" ".join(code.packages)))

    def _add_named_variables(self, code: CodeDependencies) -> None:
        """Adds the variables that the code or the inputs name, since reads from a copy of `os.environ` are unseen."""
        names = {*literals_of(code), *_texts_in(plain(self._launch.inputs))} - self._changed_variables
        for name in filter(_VARIABLE_NAME.fullmatch, names):
            pattern = name + ANY_ENDING if name.endswith("_") else name
            self._dependencies.variables[pattern] = value_of(pattern)

    def _add_what_libraries_may_use(self, code: CodeDependencies) -> None:
        packages = code.packages
        if not packages.isdisjoint(_DRIVERS) or (
            packages & _USE_A_DRIVER and self._process.loaded_modules().keys() & _DRIVERS
        ):
            self._dependencies.note_service_query()
            executed = self._dependencies.statements
            if executed and not UNOBSERVED_DRIVER.search(" ".join(packages)):
                # Outside a transaction, the server cannot be asked whether a routine has written.
                has_changed = not self._dependencies.changed_servers and any(map(_is_changing_statement, executed))
            else:
                has_changed = bool(code.words & _LOAD_A_TABLE) or any(map(_is_changing_statement, literals_of(code)))
            if has_changed:
                self._dependencies.side_effect = "a database"
                self._dependencies.may_change_any_server |= not (packages - {"psycopg"}).isdisjoint(_DRIVERS)
        if packages - sys.stdlib_module_names:
            for path in filter(is_users_file, self._process.settings_files()):
                self._dependencies.add(FileTarget(path), Access.READ)
        unseen = (packages - TRANSPARENT_PACKAGES - sys.stdlib_module_names) | (code.words & OPEN_FILES_UNSEEN)
        if not (unseen or (not self._is_alone and (self._has_threads_or_forks or packages & _STARTS_PROCESSES))):
            return
        # C code and other processes open files unobserved, so the files that the source and the inputs name count.
        observed = set(self._dependencies.targets)
        self._add_files_named_by(code)
        if may_derive_paths(statement for _, statement in code.statements) and self._may_open_files_in_c(unseen):
            texts = (os.path.join(self._launch.here, text) for text in _texts_in(plain(self._launch.inputs)))
            self._dependencies.add_siblings([*named_paths(self._launch), *texts])
        if self._is_alone and unseen <= _USE_A_DRIVER | _DRIVERS:  # these reach SQLite only through `sqlite3`
            for target in self._dependencies.targets.keys() - observed:
                if not target.aspect and is_sqlite_file(target.path):
                    del self._dependencies.targets[target]

    def _may_open_files_in_c(self, unseen: set[str]) -> bool:
        """Tells whether these packages and functions, or the packages that they require, have compiled code."""
        if unseen & (OPEN_FILES_UNSEEN | FETCH_URLS_UNSEEN):
            return True
        imported = unseen - _USE_A_DRIVER - _DRIVERS
        if self._launch.interpreter:
            packages = packages_of(self._process.loaded_modules(), sorted(imported))
        else:
            packages = _own_packages(frozenset(imported), len(sys.modules))
        return any(has_native_code(package) and not is_among(package, TRANSPARENT_PACKAGES) for package in packages)

    def _add_files_named_by(self, code: CodeDependencies) -> None:
        folders = list(dict.fromkeys([self._launch.here, os.getcwd()]))
        reader = SourceReader(self._dependencies, folders, lambda name: [], bool(code.packages & FETCH_URLS_UNSEEN))
        for target in list(self._dependencies.targets):  # what it has listed or looked for, it may have opened too
            if target.aspect == NAMES:
                self._dependencies.add(FileTarget(target.path, "*"), Access.UNKNOWN)
            elif target.aspect == EXISTENCE and os.path.isfile(target.path):
                self._dependencies.add(FileTarget(target.path), Access.UNKNOWN)
        log_setup = log_setup_in([statement for _, statement in code.statements])
        for path, statement in code.statements:
            literals = list(literals_in(statement, ignored=log_setup))
            reader.add_literals(literals, list(dict.fromkeys([os.path.dirname(path), *folders])))
            if not is_unused_constant(statement, code):
                reader.add_urls(literals, "its code")
                values = (os.environ.get(name, "") for name in self._dependencies.variables.keys() & literals)
                reader.add_urls(values, "a variable that it reads")
        inputs = list(_texts_in(plain(self._launch.inputs)))
        reader.add_literals(inputs, folders)
        reader.add_urls(inputs, "an input")
        for target in list(self._dependencies.targets):
            if not target.aspect and self._dependencies.targets[target] is not Access.WRITE:
                self._dependencies.add_companions(target.path)
                reader.read_data_file(target.path)


def _asks_what_is_installed(code: CodeDependencies) -> bool:
    has_means = not code.packages.isdisjoint(("importlib", "importlib_metadata", "pkg_resources"))
    return has_means and not code.words.isdisjoint(_ASK_FOR_PACKAGES)


def _shared_state_reason(code: CodeDependencies) -> str:
    """Returns why a function that shares state with others must run again, or empty text if it shares none."""
    if code.shared_variables:
        advice = "pass it as an input, or make the task `stateful`"
        return f"it shares the variable `{min(code.shared_variables)}` with other functions; {advice}"
    if code.shares_a_generator:
        return "it shares a random number generator with other functions; make and seed one inside the function"
    if code.shares_a_setting:
        return "it shares a seed or a library's setting with other functions; set it in each function that needs it"
    return ""


def _is_changing_statement(literal: str) -> bool:
    """Tells whether a literal is SQL that changes a database.

    A message may hold such words too, but seldom begins with them.
    """
    text = literal.lstrip()
    return bool(CHANGES_A_DATABASE.search(text) if text.lower().startswith("with") else CHANGES_A_DATABASE.match(text))


def _only_queries(code: CodeDependencies, literals: list[str]) -> bool:
    if code.words & _WRITE_TO_A_DATABASE or any(map(CHANGES_A_DATABASE.search, literals)):
        return False
    return any(literal.lstrip().lower().startswith(("select", "with")) for literal in literals)


def _texts_in(value: Value) -> Iterator[str]:
    if type(value) is str and len(value) < LONGEST_PATH:
        yield value
    elif type(value) in (list, dict) and len(value) <= _MOST_ITEMS:
        for item in value.values() if type(value) is dict else value:
            yield from _texts_in(item)

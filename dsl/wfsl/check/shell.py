"""Checks what bash would do with a task's inputs."""

import re

from wfsl.check.report import Report
from wfsl.model.declarations import Declared, Operation
from wfsl.types import NUMBERS, PATHS, Type

# The variables that bash sets or obeys, from "Shell Variables" in its manual.
_BASH_VARIABLE = re.compile(
    r"""_ | BASH\w* | COMP_\w+ | LC_\w+ | READLINE_\w+ | PS[0-4] | PROMPT_(COMMAND|DIRTRIM) | auto_resume | histchars
    | HIST(CMD|CONTROL|FILE|FILESIZE|IGNORE|SIZE|TIMEFORMAT) | CDPATH | CHILD_MAX | COLUMNS | COMPREPLY | COPROC
    | DIRSTACK | EMACS | ENV | EPOCHREALTIME | EPOCHSECONDS | EUID | EXECIGNORE | FCEDIT | FIGNORE | FUNCNAME
    | FUNCNEST | GLOBIGNORE | GLOBSORT | GROUPS | HOME | HOSTFILE | HOSTNAME | HOSTTYPE | IFS | IGNOREEOF | INPUTRC
    | INSIDE_EMACS | LANG | LINENO | LINES | MACHTYPE | MAIL | MAILCHECK | MAILPATH | MAPFILE | OLDPWD | OPTARG
    | OPTERR | OPTIND | OSTYPE | PATH | PIPESTATUS | POSIXLY_CORRECT | PPID | PWD | RANDOM | REPLY | SECONDS | SHELL
    | SHELLOPTS | SHLVL | SRANDOM | TIMEFORMAT | TMOUT | TMPDIR | UID""",
    re.VERBOSE,
)

# The places where bash evaluates a variable's text as an expression, which can run commands.
_ARITHMETIC = re.compile(
    r"""\(\( .*? \)\) | \$\[ .*? \] | \blet\s [^;&|\n]*
    | \[\[ [^\n]*? \s-(?:eq|ne|lt|le|gt|ge)\s [^\n]*? \]\]
    | (?<=\w)\[ [^]\n]* \](?=[}=]) | (?<=\w): (?![-=?+]) [^}\n"']* \} | \b(?:declare|local|typeset)\s+-i [^;\n]*""",
    re.VERBOSE | re.DOTALL,
)
_COMMAND = re.compile(r"\$\((?!\()(?P<new>(?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)|`(?P<old>[^`]*)`")
_ONLY_PRINTS = re.compile(r"\s*(echo|printf)\s[^|>]*")
_LENGTH = re.compile(r"\$\{#\w+(\[[@*]\])?\}")


def _names_in_arithmetic(script: str) -> set[str]:
    """What counts of `$(command)` is what it prints, and of `${#name}` the length, not the variables that they name."""
    names: set[str] = set()

    def printed_by(substitution: re.Match[str]) -> str:
        command = substitution["new"] or substitution["old"] or ""
        names.update(_names_in_arithmetic(command))
        return command if _ONLY_PRINTS.fullmatch(command) else "0"

    rest = _COMMAND.sub(printed_by, _LENGTH.sub("0", script))
    return names | {word for place in _ARITHMETIC.findall(rest) for word in re.findall(r"\w+", place)}


def check_shell(report: Report, script: Operation, variables: list[tuple[Declared, Type]]) -> None:
    in_arithmetic = _names_in_arithmetic(script.text or "")
    for variable, held in variables:
        name = variable.name
        if _BASH_VARIABLE.fullmatch(name):
            report.error(variable.at, "shell-name", f"`{name}` is one of bash's own variables", "choose another name")
        elif not name.isascii():
            report.error(variable.at, "shell-name", f"bash cannot name a variable `{name}`", "use A–Z, digits and _")
        elif name in in_arithmetic and (held.item or held).base not in (*NUMBERS, "bool"):
            message = f"`{name}` may be text, and bash runs what it finds in text that is used in arithmetic"
            fix = f"declare it as `{name}: int`"
            if held.base in PATHS:
                fix = "it is a path; read the number in an earlier task, and pass that as an `int`"
            report.warning(script.at, "shell-arithmetic", message, fix)

"""Checks what bash would do with a task's inputs."""

import re

from wfsl.check.report import Report
from wfsl.model.declarations import Declared, Operation
from wfsl.types import NUMBERS, Type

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


def check_shell(report: Report, script: Operation, variables: list[tuple[Declared, Type]]) -> None:
    in_arithmetic = {word for place in _ARITHMETIC.findall(script.text or "") for word in re.findall(r"\w+", place)}
    for variable, held in variables:
        name = variable.name
        if _BASH_VARIABLE.fullmatch(name):
            report.error(variable.at, "shell-name", f"`{name}` is one of bash's own variables", "choose another name")
        elif not name.isascii():
            report.error(variable.at, "shell-name", f"bash cannot name a variable `{name}`", "use A–Z, digits and _")
        elif name in in_arithmetic and (held.item or held).base not in (*NUMBERS, "bool"):
            message = f"`{name}` may be text, and bash runs what it finds in text that is used in arithmetic"
            report.warning(script.at, "shell-arithmetic", message, f"declare it as `{name}: int`")

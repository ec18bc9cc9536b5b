"""What well-known programs do with their arguments. Any other program may read or write whatever it is given."""

import re

from wfexec.dependencies.targets import Access


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


TAKE_NO_FILES = _names(
    "echo printf true false : exit return break continue sleep seq expr tr basename dirname pwd date wait "
    "kill nproc hostname whoami id uname umask ulimit shopt unset let yes mktemp which type hash getopts wf_enter "
    "realpath readlink disown"
)
ONLY_READ = _names(
    "cat head tail wc cut paste join comm cmp diff sort uniq nl rev tac od fold column ls find du stat file grep egrep "
    "fgrep zgrep rg zcat bzcat xzcat md5sum sha1sum sha256sum sha512sum cksum base64 iconv jq bc sed awk gawk mawk"
)
TAKE_A_PROGRAM_FIRST = _names("grep egrep fgrep zgrep rg jq sed awk gawk mawk")
WRITE_THE_LAST = _names("cp ln install")
ONLY_WRITE = _names("rm rmdir tee truncate")
RUN_THE_REST = _names("env nice nohup time timeout exec command builtin stdbuf setsid ionice sudo srun mpirun flock")
MANAGE_ENVIRONMENTS = _names("conda mamba micromamba uv poetry pixi module ml")
ENVIRONMENT_SCRIPT = re.compile(r"/profile\.d/|/bin/activate$")
SHELLS = _names("bash sh dash zsh ksh")
READ_THEIR_FOLDER = _names("make cmake ninja pytest tox cargo go npm mvn gradle snakemake nextflow latexmk pdflatex")
LIST_THEIR_FOLDER = _names("ls find du rg")  # unless they are given another
GIVE_A_NAME = _names("wc date nproc seq expr bc hostname whoami id uname basename")
GIVE_LISTED_PATHS = _names("ls find mktemp")
PICK_LINES = _names("sort head tail uniq grep tac shuf")
_MOST_OPTIONS = 6  # words before the name of a client's database
_OPENS_A_DATABASE = re.compile(r"\battach\b|\.(?:open|save|backup|read)\b", re.IGNORECASE)
DATABASE_LOADERS = ("csvsql", "sqlite-utils")
SERVER_CLIENTS = _names("psql mysql mariadb")
DATABASE_CLIENTS = _names("psql mysql mariadb sqlite3 duckdb")
ASK_SERVICES = _names(
    "curl wget http ssh scp sftp ftp nc git svn aws gsutil gcloud az rclone kubectl psql mysql mariadb mongosh "
    "redis-cli pg_dump mysqldump mail mailx sendmail prefetch fasterq-dump"
)
OPTIONS_WITH_TEXT = {
    **dict.fromkeys(("head", "tail"), ("-n", "-c")),
    **dict.fromkeys(("grep", "egrep", "zgrep"), ("-m", "-A", "-B", "-C", "-e")),
    "cut": ("-d", "-f", "-c"),
    "sort": ("-k", "-t", "-S"),
    "find": ("-name", "-iname", "-type", "-maxdepth", "-mtime", "-size"),
}
# These packages of Python have parts in C, but open their files through Python.
TRANSPARENT_PACKAGES = _names("numpy pandas scipy matplotlib sklearn PIL requests httpx yaml openpyxl wfexec")
# These functions of theirs do not, since they hand the path on to another library.
OPEN_FILES_UNSEEN = _names(
    "read_parquet to_parquet read_feather to_feather read_orc to_orc read_hdf to_hdf HDFStore read_spss read_iceberg "
    "mmread mmwrite mminfo truetype FontProperties"
)
INTERPRETER = re.compile(r"python[\d.]*|Rscript|R|perl|ruby|node|julia|lua|php|octave|tclsh")
OUTPUT_OPTION = re.compile(r"-o|--out(put)?(-?(dir|file|folder|directory))?|of")
URL = re.compile(r"\b(?:https?|ftp|s3|gs|postgres(?:ql)?|mysql)://")

CHANGES_A_DATABASE = re.compile(
    r"\b(?:(?:insert|replace)\s+(?:or\s+\w+\s+)?into|update\s+\S+\s+set|delete\s+from"
    r"|(?:create|drop|alter)\s+\w+|truncate|merge\s+into|copy\s+[\w.\"]+\s*(?:\([^()]*\)\s*)?from)\b"
    r"|\bcall\s+[\w.]+\s*\(|\bdo\s+\$"
    # A routine that is called for no rows of any table is called for what it does.
    r"|\bselect\s+(?!(?:now|version|count|sum|min|max|avg|round|coalesce|cast|date\w*|\w*time|current_\w+|pg_\w+)\b)"
    r"[\w.]+\s*\((?![^;]*\bfrom\b)",
    re.I,
)
_OPTIONS_OF_TIME = {
    "ls": re.compile(r"-[a-zA-Z]*[tl]|--sort=time"),
    "find": re.compile(r"-(?:[ac]?newer|[acm]time|[acm]min|ls$)|.*%[TtCc]"),
    "date": re.compile(r"-r|--reference"),
    **dict.fromkeys(("test", "["), re.compile(r"-nt$|-ot$")),
}
_COMPRESSORS = _names("gzip bgzip pigz bzip2 xz zstd")
_DECOMPRESSORS = _names("gunzip unpigz bunzip2 unxz unzstd")
_SENDS_DATA = re.compile(r"(?:^|\s)(?:-[a-zA-Z]*[dFT]|--(?:data|form|json|upload-file|post-|body-)\S*)")
_CHANGING_METHOD = re.compile(r"(?:^|[\s=X])(POST|PUT|PATCH|DELETE)\b")


def access_of(program: str, words: list[str]) -> Access:
    """Tells how a program uses the files among these words."""
    options = [word for word in words if word.startswith("-")]
    if program in ONLY_WRITE:
        return Access.APPEND if program == "tee" and {"-a", "--append"}.intersection(options) else Access.WRITE
    if program == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", option) for option in options):
        return Access.UPDATE
    if unpacks(program, words):
        return Access.READ
    if program == "find" and {"-delete", "-exec"}.intersection(options):
        return Access.UNKNOWN
    return Access.READ if program in ONLY_READ or program in WRITE_THE_LAST else Access.UNKNOWN


def looks_at_times(program: str, words: list[str]) -> bool:
    """Tells whether what it does depends on when files were last changed."""
    return program == "stat" or (program in _OPTIONS_OF_TIME and any(map(_OPTIONS_OF_TIME[program].match, words)))


def unpacks(program: str, words: list[str]) -> bool:
    """Tells whether it writes files that nothing names into its folder, or into that of its `-C` or `-d`."""
    if program == "tar":
        return any(re.fullmatch(r"-[a-zA-Z]*x[a-zA-Z]*|--extract", word) for word in [f"-{''.join(words[:1])}", *words])
    return program in ("unzip", "7z", "split", "csplit", "cpio")


def decompressed_by(program: str, words: list[str]) -> list[str]:
    """Gives the files that it writes beside its arguments, under their names without the last ending."""
    options = "".join(word for word in words if re.match(r"-\w", word))
    is_decompressing = program in _DECOMPRESSORS or (program in _COMPRESSORS and "d" in options)
    if not is_decompressing or "c" in options or "--stdout" in words:
        return []
    return [word.rpartition(".")[0] for word in words if word.endswith((".gz", ".bz2", ".xz", ".zst"))]


def method_of(text: str) -> str:
    """Gives the method of a request that changes a service, from the arguments of `curl` or its like."""
    found = _CHANGING_METHOD.search(text)
    return found[1] if found else "POST"


def effect_of(program: str, text: str) -> str:
    """Tells what a program changes, other than files, from its arguments and its standard input."""
    if (
        program in DATABASE_CLIENTS
        and ":memory:" in text.split()[:_MOST_OPTIONS]
        and not _OPENS_A_DATABASE.search(text)
    ):
        return ""
    if program in DATABASE_CLIENTS and (CHANGES_A_DATABASE.search(text) or ".import" in text):
        return "a database"
    if program in ("curl", "wget", "http") and not re.search(r"\s(?:-G|--get)\b", text):
        sends_data = _SENDS_DATA.search(text) if program == "curl" else re.search(r"--post-", text)
        return "a service" if sends_data or _CHANGING_METHOD.search(text) else ""
    return "a mailbox" if program in ("mail", "mailx", "sendmail") else ""

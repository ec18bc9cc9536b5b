"""Lists what well-known programs do with their arguments. Any other program may read or write whatever it is given."""

import re

from wfexec.dependencies.targets import CONTENT, EXISTENCE, PERMISSIONS, Access


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


TAKE_NO_FILES = _names(
    "echo printf true false : exit return break continue sleep seq expr tr basename dirname pwd date wait "
    "kill nproc hostname whoami id uname umask ulimit shopt let yes mktemp which type hash getopts wf_enter "
    "realpath readlink disown dirs jobs times caller unalias"
)
ONLY_READ = _names(
    "cat head tail wc cut paste join comm cmp diff sort uniq nl rev tac od fold column ls find du stat file grep egrep "
    "fgrep zgrep rg zcat bzcat xzcat md5sum sha1sum sha256sum sha512sum cksum base64 iconv jq bc sed awk gawk mawk"
)
# Their first operand is a pattern or a program, and not a file.
TAKE_A_PROGRAM_FIRST = _names("grep egrep fgrep zgrep rg jq sed awk gawk mawk")
WRITE_LAST_ARGUMENT = _names("cp ln install")
ONLY_WRITE = _names("rm rmdir tee truncate")
FILE_TOOLS = ONLY_READ | ONLY_WRITE | WRITE_LAST_ARGUMENT  # they use no files but those that they are given
# These builtins and keywords change what later commands mean, or reach the parser in a form that hides their commands.
UNFOLLOWED_BUILTINS = _names(
    "alias bind compgen complete coproc enable fc history declare typeset local export readonly unset "
    "{ } ! [[ if then else elif fi for select while until do done case esac function"
)
# They run the command that their remaining arguments make up.
WRAPPERS = _names("env nice nohup time timeout exec command builtin stdbuf setsid ionice sudo srun mpirun flock")
MANAGE_ENVIRONMENTS = _names("conda mamba micromamba uv poetry pixi module ml")
ENVIRONMENT_SCRIPT = re.compile(r"/profile\.d/|/bin/activate$")
CHECKSUM_TOOLS = _names("md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum")
SHELLS = _names("bash sh dash zsh ksh")
READ_THEIR_FOLDER = _names("make cmake ninja pytest tox cargo go npm mvn gradle snakemake nextflow latexmk pdflatex")
LIST_THEIR_FOLDER = _names("ls find du rg")  # unless they are given another folder
# They print text without a path separator.
PRINT_A_NAME = _names("wc date nproc seq expr bc hostname whoami id uname")
PRINT_NOTHING = _names("true false : exit sleep wait kill wf_enter disown")
FILTER_LINES = _names("sort head tail uniq grep tac shuf")
_MOST_OPTIONS = 6  # how many words may come before the name of a client's database
OPENS_A_DATABASE = re.compile(r"\battach\b|\.(?:open|save|backup|read)\b", re.IGNORECASE)
DATABASE_LOADERS = ("csvsql", "sqlite-utils")
SERVER_TOOLS = _names("createdb dropdb pg_restore mysqlimport")  # each changes a database, with SQL that is not shown
SERVER_CLIENTS = _names("psql mysql mariadb") | SERVER_TOOLS
DATABASE_CLIENTS = _names("psql mysql mariadb sqlite3 duckdb")
NETWORK_CLIENTS = _names(
    "curl wget http ssh scp sftp ftp nc git svn aws gsutil gcloud az rclone kubectl psql mysql mariadb mongosh "
    "redis-cli pg_dump mysqldump mail mailx sendmail prefetch fasterq-dump"
)
# The values of these options are not files.
OPTIONS_WITH_TEXT = {
    **dict.fromkeys(("head", "tail"), ("-n", "-c")),
    **dict.fromkeys(("grep", "egrep", "zgrep"), ("-m", "-A", "-B", "-C", "-e")),
    "cut": ("-d", "-f", "-c"),
    "sort": ("-k", "-t", "-S"),
    "find": ("-name", "-iname", "-type", "-maxdepth", "-mtime", "-size"),
}
# These Python packages have parts in C, but open their files through Python.
TRANSPARENT_PACKAGES = _names(
    "numpy pandas scipy matplotlib sklearn PIL requests httpx yaml openpyxl wfexec "
    "charset_normalizer chardet markupsafe simplejson greenlet sqlalchemy psycopg2 psycopg_binary pydantic_core "
    "numexpr bottleneck kiwisolver contourpy regex _brotli zstandard"
)
# These functions of theirs do not, since they hand the path on to another library.
OPEN_FILES_UNSEEN = _names(
    "read_parquet to_parquet read_feather to_feather read_orc to_orc read_hdf to_hdf HDFStore read_spss read_iceberg "
    "mmread mmwrite mminfo truetype FontProperties"
)
# These packages fetch a URL from code that is not Python, so that no connection is observed.
FETCH_URLS_UNSEEN = _names(
    "polars duckdb pyarrow deltalake datafusion ibis daft connectorx pyspark tensorflow rasterio rioxarray osgeo fiona "
    "pyogrio geopandas netCDF4 xarray h5py pysam cyvcf2 pyBigWig cv2 av curl_cffi obstore"
)
INTERPRETER = re.compile(r"python[\d.]*|Rscript|R|perl|ruby|node|julia|lua|php|octave|tclsh")
TESTS_A_FILE = re.compile(r"-[bcdefghkprsuwxGLOS]|-ef")
FILE_OPTION = re.compile(r"-[a-zA-Z]*f|--file|--from-file")  # it is followed by a file that holds the program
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
# What these Python packages send to a database is not observed.
UNOBSERVED_DRIVER = re.compile(
    r"\b(?:MySQLdb|pymysql|mysql|mariadb|pyodbc|oracledb|cx_Oracle|pymssql|duckdb|asyncpg|aiosqlite|pg8000|apsw"
    r"|adbc_driver_\w+|AsyncConnection)\b"
)
_OPTIONS_OF_TIME = {
    "ls": re.compile(r"-[a-zA-Z]*[tl]|--sort=time"),
    "find": re.compile(r"-(?:[ac]?newer|[acm]time|[acm]min|ls$)|.*%[TtCc]"),
    "date": re.compile(r"-r|--reference"),
    **dict.fromkeys(("test", "["), re.compile(r"-nt$|-ot$|-N$")),
}
_PRINTS_TO_A_FILE = re.compile(r"\bprintf?\b[^;{}\n]*>")
_COMPRESSORS = _names("gzip bgzip pigz bzip2 xz zstd")
DECOMPRESSORS = _names("gunzip unpigz bunzip2 unxz unzstd")
_SENDS_DATA = re.compile(r"(?:^|\s)(?:-[a-zA-Z]*[dFT]|--(?:data|form|json|upload-file|post-|body-)\S*)")
_UPLOADS = re.compile(r"(?:^|\s)(?:-[a-zA-Z]*T|--upload-file)")
_ASKS_FOR_A_GET = re.compile(r"(?:^|\s)(?:-[a-zA-Z]*G[a-zA-Z]*|--get|(?:-[a-zA-Z]*X|--request|--method)[\s=]*GET)\b")
_CHANGING_METHOD = re.compile(r"(?:^|[\s=X])(POST|PUT|PATCH|DELETE)\b")
_NAMES_A_CHANGING_METHOD = re.compile(r"(?:X|--request)[\s=]*(?:POST|PUT|PATCH|DELETE)\b")


def access_of(program: str, words: list[str]) -> Access:
    """Returns how a program uses the files among its arguments."""
    options = [word for word in words if word.startswith("-")]
    if program in ONLY_WRITE:
        return Access.APPEND if program == "tee" and {"-a", "--append"}.intersection(options) else Access.WRITE
    if program == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", option) for option in options):
        return Access.UPDATE
    if unpacks(program, words):
        return Access.READ
    if program.endswith("awk") and any(map(_PRINTS_TO_A_FILE.search, words)):
        return Access.UNKNOWN
    if program == "find" and {"-delete", "-exec"}.intersection(options):
        return Access.UNKNOWN
    return Access.READ if program in ONLY_READ or program in WRITE_LAST_ARGUMENT else Access.UNKNOWN


def options_before_the_program_of(program: str) -> tuple[str, ...]:
    """Returns the options whose value is not the program or the pattern, although it may be the first operand."""
    if "grep" in program or program == "rg":
        return "-A", "-B", "-C", "-m"
    return ("-l",) if program == "sed" else ("-v", "-F", "-W", "-X", "-L")


def aspect_tested_by(options: list[str]) -> str:
    """Returns the aspect of a file that `test` looks at with these options."""
    if "-s" in options:
        return CONTENT
    return PERMISSIONS if {"-r", "-w", "-x"}.intersection(options) else EXISTENCE


def only_describes_itself(words: list[str]) -> bool:
    """Tells whether an interpreter is asked for its version or its help, and so runs nothing."""
    return bool({"--version", "--help", "-V"}.intersection(words)) or words == ["-v"]


def looks_at_times(program: str, words: list[str]) -> bool:
    """Tells whether a command's result depends on when files were last changed."""
    return program == "stat" or (program in _OPTIONS_OF_TIME and any(map(_OPTIONS_OF_TIME[program].match, words)))


def unpacks(program: str, words: list[str]) -> bool:
    """Tells whether a command writes files that it does not name into its folder, or into that of its `-C` or `-d`."""
    if program == "tar":
        return any(re.fullmatch(r"-[a-zA-Z]*x[a-zA-Z]*|--extract", word) for word in [f"-{''.join(words[:1])}", *words])
    return program in ("unzip", "7z", "split", "csplit", "cpio")


def decompressed_by(program: str, words: list[str]) -> list[str]:
    """Returns the files that a decompressing command writes, which are its arguments without their last ending."""
    options = "".join(word for word in words if re.match(r"-\w", word))
    is_decompressing = program in DECOMPRESSORS or (program in _COMPRESSORS and "d" in options)
    if not is_decompressing or "c" in options or "--stdout" in words:
        return []
    return [word.rpartition(".")[0] for word in words if word.endswith((".gz", ".bz2", ".xz", ".zst"))]


def method_of(text: str) -> str:
    """Returns the HTTP method of a request that changes a service, from the arguments of a program like `curl`."""
    found = _CHANGING_METHOD.search(text)
    if found:
        return found[1]
    return "PUT" if _UPLOADS.search(text) else "POST"


def effect_of(program: str, text: str) -> str:
    """Returns what a program changes other than files, in words. The `text` is its arguments and standard input."""
    if program in DATABASE_CLIENTS and ":memory:" in text.split()[:_MOST_OPTIONS] and not OPENS_A_DATABASE.search(text):
        return ""
    if program in DATABASE_CLIENTS and (CHANGES_A_DATABASE.search(text) or ".import" in text):
        return "a database"
    if program in SERVER_TOOLS and not (program == "pg_restore" and not re.search(r"(?:^|\s)(?:-\w*d|--dbname)", text)):
        return "a database"
    if program in ("curl", "wget", "http"):
        sends_data = _SENDS_DATA.search(text) if program == "curl" else re.search(r"--post-", text)
        is_query = _ASKS_FOR_A_GET.search(text) and not _NAMES_A_CHANGING_METHOD.search(text)
        return "a service" if (sends_data or _CHANGING_METHOD.search(text)) and not is_query else ""
    return "a mailbox" if program in ("mail", "mailx", "sendmail") else ""

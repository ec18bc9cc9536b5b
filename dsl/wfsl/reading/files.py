"""Reads a file and those that it imports."""

import os
from collections.abc import Callable
from pathlib import Path

from wfsl import limits
from wfsl.decoding import NotText, decode
from wfsl.model.declarations import Declaration, Import, Version
from wfsl.model.program import Program
from wfsl.problems import InvalidWorkflow, Location, Problem, did_you_mean, file_trouble, short_path
from wfsl.reading.declarations import declarations
from wfsl.syntax.statements import parse
from wfsl.syntax.tree import Mistake, SyntaxTree


def read_text(path: Path) -> str:
    """A file's exact text: its line ends and its byte-order mark stay as they are."""

    def refusal(code: str, message: str, fix: str | None = None) -> InvalidWorkflow:
        return InvalidWorkflow([Problem("error", code, message, Location(path, 1), fix)])

    try:
        with path.open("rb") as file:
            content = file.read(limits.FILE_BYTES + 1)
    except FileNotFoundError:
        neighbours = [neighbour.name for neighbour in path.parent.glob("*.wfsl")]
        fix = did_you_mean(path.name, neighbours) or "check the path"
        raise refusal("missing-file", f"there is no file `{short_path(path)}`", fix) from None
    except (OSError, ValueError) as error:
        cause = file_trouble(error) if isinstance(error, OSError) else error
        raise refusal("unreadable-file", f"cannot read `{short_path(path)}`: {cause}") from None
    if len(content) > limits.FILE_BYTES:
        message = f"`{path.name}` is larger than the limit of {limits.FILE_BYTES // 10**6} MB"
        raise refusal("limit", message, "split it with `import`, or keep data in files of its own")
    try:
        return decode(content).exact_text
    except NotText as error:
        raise refusal("encoding", f"`{path.name}` is {error}", "save it as UTF-8") from None


def read_program(
    path: str | os.PathLike[str],
    read: Callable[[Path], str] = read_text,
    earlier: Program | None = None,
    policy: Path | None = None,
) -> Program:
    """Fails only if the main file or the policy cannot be read. `read` may supply texts that are not on disk.

    Statements that an `earlier` program holds are not read again.
    """
    main = Path(os.path.realpath(path))
    reader = _Reader(read, earlier.trees if earlier else {})
    reader.add(main, read(main), ())
    own = len(reader.trees)
    if policy and policy not in reader.trees:
        reader.add(policy, read(policy), ())
    trees, mistakes = reader.trees, reader.mistakes
    problems = [Problem("error", m.code, m.message, trees[m.at.statement.path].locate(m.at), m.fix) for m in mistakes]
    unread = tuple(mistake.at.statement for mistake in mistakes)
    return Program(main, trees, tuple(reader.declarations), tuple(problems), unread, tuple(trees)[own:])


def program_from(text: str, path: str | os.PathLike[str]) -> Program:
    """As if the file held this text."""
    main = Path(os.path.realpath(path))
    return read_program(main, lambda wanted: text if wanted == main else read_text(wanted))


def with_text(program: Program, text: str) -> Program:
    """The same program after an edit of its main file."""
    texts = {path: tree.text for path, tree in program.trees.items()} | {program.path: text}
    return read_program(program.path, lambda path: texts[path] if path in texts else read_text(path), program)


def with_policy(program: Program, policy: Path, read: Callable[[Path], str] = read_text) -> Program:
    """The program's own texts as they are, with this policy in place of any other."""
    own = {path: tree.text for path, tree in program.trees.items() if path not in program.policy_files}
    return read_program(program.path, lambda path: own[path] if path in own else read(path), program, policy)


def with_stored_policy(program: Program, policy: str, sources: dict[str, str]) -> Program:
    """It reads no file: `sources` holds the policy's texts by their paths."""
    return with_policy(program, Path(policy), lambda path: sources[str(path)])


class _Reader:
    def __init__(self, read: Callable[[Path], str], earlier: dict[Path, SyntaxTree]) -> None:
        self.read, self.earlier = read, earlier
        self.trees: dict[Path, SyntaxTree] = {}
        self.declarations: list[Declaration] = []
        self.mistakes: list[Mistake] = []

    def add(self, path: Path, text: str, importers: tuple[Path, ...]) -> None:
        tree = self.trees[path] = parse(text, path, self.earlier.get(path))
        found, mistakes = declarations(tree)
        first = found[0] if found else None
        if isinstance(first, Version) and first.number > limits.FORMAT_VERSION:
            message = f"this file is in format {first.number}, and this release reads {limits.FORMAT_VERSION}"
            found, mistakes = [], [Mistake(first.at, message, "upgrade wfstudio", "version")]
        self.declarations += found
        for position, declaration in enumerate(found):
            if isinstance(declaration, Version) and position > 0:
                mistakes.append(
                    Mistake(declaration.at, "`wfsl` must be the first statement", "move it to the top", code="version")
                )
            elif isinstance(declaration, Import):
                try:
                    self.follow(declaration, (*importers, path))
                except Mistake as mistake:
                    mistakes.append(mistake)
        self.mistakes += mistakes

    def follow(self, line: Import, importers: tuple[Path, ...]) -> None:
        path = Path(os.path.realpath(importers[-1].parent / line.path.replace("\\", "/").replace("\0", "")))
        if path in importers:
            circle = " → ".join(file.name for file in (*importers[importers.index(path) :], path))
            fix = "move what they share into a file of its own"
            raise Mistake(line.at, f"these files import each other in a cycle: {circle}", fix, "cyclic-import")
        if len(importers) > limits.NESTING:
            raise Mistake(
                line.at,
                f"imports nest deeper than the limit of {limits.NESTING}",
                "import the deeper files from the first",
                code="limit",
            )
        if path not in self.trees:
            try:
                text = self.read(path)
            except InvalidWorkflow as error:
                cause = error.problems[0]
                raise Mistake(line.at, cause.message, cause.fix, cause.code) from None
            self.add(path, text, importers)

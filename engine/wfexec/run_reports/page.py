"""Fills the template of a run's report. That escapes all that it is given, so nothing here builds markup."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from jinja2 import ChoiceLoader, Environment, PackageLoader, PrefixLoader, StrictUndefined

from wfexec.history.provenance import UNTRACED, Provenance
from wfexec.integrity.ledger import format_used
from wfexec.run_reports.pictures import render_run
from wfexec.run_reports.run_facts import RunFacts
from wfexec.run_reports.timeline import timeline_of
from wfexec.store.stored_run import StoredRun
from wfexec.writing.result_tree import TreeFile, format_file_size
from wfresources.themes import LIGHT
from wfsl.problems import counted
from wfsl.syntax.literals import format_duration
from wfsl.values import show

_MOST_ROWS = 1_000  # of one table
_MOST_ORIGINS = 3_000
_DEPTH = 24
_BRANCHES = 8
_VALUE_WIDTH = 90
_PICTURE_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".svg": "image/svg+xml"}
_LARGEST_PICTURE = 1_000_000  # bytes
_MOST_PICTURES = 12


@dataclass(frozen=True, slots=True)
class OriginNode:
    """One line of the tree of provenance."""

    name: str
    value: str | None
    story: str
    sources: "list[OriginNode]" = field(default_factory=list)
    unshown: int = 0  # how many further sources it has


def run_report(stored_run: StoredRun) -> bytes:
    """Returns one HTML page that needs no other file, no network and no script."""
    facts = RunFacts(stored_run)
    program = facts.run.program()
    workflow = program.workflows[stored_run.workflow]
    shared = PrefixLoader({"shared": PackageLoader("wfexec.simulation.report")})
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(__package__), shared]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "duration": format_duration, "size": format_file_size, "shown": show}
    listed = facts.tree.files[:_MOST_ROWS]
    changed = {file.name for file in listed if file.size is not None and facts.tree.has_changed(file)}
    used = facts.files_read() | facts.code_used()
    page = templates.get_template("run.html").render(
        theme=LIGHT,
        facts=facts,
        status=facts.status,
        title=workflow.label or workflow.name,
        file=program.path.name,
        started=datetime.fromtimestamp(stored_run.started).astimezone(),
        most_rows=_MOST_ROWS,
        files=listed,
        changed=changed,
        pictures=list(_pictures([file for file in listed if file.name not in changed])),
        diagram=_data_url(render_run(facts.run, None, "svg"), _PICTURE_TYPES[".svg"]),
        timeline=timeline_of(facts),
        origins=_provenance(stored_run, facts),
        used=[(format_used(key), digest) for key, digest in used.items()],
    )
    return page.encode(errors="backslashreplace")


def _pictures(files: list[TreeFile]) -> Iterator[tuple[str, str]]:
    """Yields the small pictures among the results. As images, they can run no script and load nothing."""
    pictures = (file for file in files if Path(file.name).suffix.lower() in _PICTURE_TYPES)
    small = [file for file in pictures if file.digest and file.size and file.size <= _LARGEST_PICTURE]
    for file in small[:_MOST_PICTURES]:
        yield file.name, _data_url(Path(file.source).read_bytes(), _PICTURE_TYPES[Path(file.name).suffix.lower()])


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _provenance(stored_run: StoredRun, facts: RunFacts) -> list[OriginNode]:
    """Traces the run's outputs, or if it has none, the work at which it has stopped."""
    provenance = Provenance(stored_run, truncate_values=True)
    roots = provenance.ids_named(None) if provenance.run.outputs else provenance.ids_of_last_work()
    origins = provenance.trace_nearest(roots, _DEPTH, _BRANCHES, _MOST_ORIGINS)
    shown: set[int] = set()

    def node(index: int, depth: int) -> OriginNode:
        origin = origins[index]
        value = show(facts.readable(origin.value), _VALUE_WIDTH) if origin.has_value else None
        if index in shown and origin.sources:
            return OriginNode(origin.title, value, "as above")
        followed = [source for source in origin.sources[:_BRANCHES] if source != UNTRACED and depth < _DEPTH]
        if followed:
            shown.add(index)
        sources = [node(source, depth + 1) for source in followed]
        return OriginNode(origin.title, value, origin.story, sources, len(origin.sources) - len(followed))

    return [node(index, 0) for index in range(len(roots))]

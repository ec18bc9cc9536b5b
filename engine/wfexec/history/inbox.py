"""Reads the questions that a run has put to people, and finds the one that a user means."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass

from wfexec.errors import Refusal
from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Answered, Event
from wfexec.store.stored_run import ENDED, StoredRun
from wfexec.task_paths import covers
from wfsl.model.paths import without_indices
from wfsl.problems import did_you_mean, listing
from wfsl.types import Type
from wfsl.values import Values


@dataclass(frozen=True, slots=True)
class Question:
    """A question from a `human` task or, if it has a `fault`, from a remedy's `ask`."""

    run: str
    number: int
    task: str  # with the index of each `for each` copy
    text: str
    asked: float  # seconds since 1970
    inputs: Values
    outputs: dict[str, Type]
    required: tuple[str, ...]
    fault: Fault | None
    changeable: dict[str, Type]  # the inputs that a retry may change
    id: str  # unique among the questions of all runs
    title: str = ""  # the task with the name of each copy's item, if that says more

    def to_json(self) -> Values:
        plain_fields = {
            name: getattr(self, name) for name in ("id", "run", "number", "task", "text", "asked", "inputs")
        }
        return plain_fields | {
            "kind": "ask" if self.fault else "human",
            "outputs": {name: value_type.to_json() for name, value_type in self.outputs.items()},
            "required": list(self.required),
            "fault": self.fault.to_json() if self.fault else None,
            "changeable": {name: value_type.to_json() for name, value_type in self.changeable.items()},
        }


class Inbox:
    """The open questions of one run. Each call reads only the events that are new, and any thread may make it."""

    def __init__(self, stored_run: StoredRun) -> None:
        self._stored_run = stored_run
        self._last_seq = 0
        self._asked: dict[int, Question] = {}
        self._lock = threading.Lock()

    def questions(self) -> list[Question]:
        """Returns the open questions, oldest first, leaving out those whose answers are stored already."""
        stored_run = self._stored_run
        if stored_run.stored_state() in ENDED:
            return []
        answered = {request.question for request in stored_run.pending_requests() if isinstance(request, Answered)}
        with self._lock:
            latest = stored_run.latest_seq()
            events = stored_run.events(after=self._last_seq, kinds=("question", "answer"))
            self._asked = open_questions(stored_run, events, self._asked)
            self._last_seq = latest
            return [question for number, question in self._asked.items() if number not in answered]


def open_questions(stored_run: StoredRun, events: Iterable[Event], before: dict[int, Question]) -> dict[int, Question]:
    """Returns the questions that are open after these events, by number, given those that were open `before`."""
    asked = dict(before)
    for event in events:
        if event.kind == "question":
            asked[event.data["question"]] = _question_from_event(stored_run, event)
        elif event.kind == "answer" and "refused" not in event.data:
            asked.pop(event.data["question"], None)
    return asked


def question_named(questions: list[Question], wanted: str) -> Question:
    """Finds a question by its id, its task's path or name, or its number. An ambiguous name is refused."""
    if "@" in wanted:
        for question in questions:
            if question.id == wanted:
                return question
        raise Refusal(
            f"the question `{wanted}` is not open: it has been answered or withdrawn, or its run has ended"
            "; `wfexec inbox` lists those that are"
        )
    for is_meant in (
        lambda candidate: wanted.removeprefix("#") == str(candidate.number),
        lambda candidate: (
            covers(wanted, candidate.task, candidate.title) and wanted.count("/") == candidate.task.count("/")
        ),
        lambda candidate: covers(wanted, candidate.task.rpartition("/")[2], candidate.title.rpartition("/")[2]),
    ):
        if len(found := [candidate for candidate in questions if is_meant(candidate)]) == 1:
            return found[0]
        if found:
            raise Refusal(_format_ambiguity(wanted, found))
    tasks = list(dict.fromkeys(candidate.title or candidate.task for candidate in questions))
    # Another copy's name may be spelled much alike, and would lead to the wrong question.
    hint = did_you_mean(wanted, [] if "[" in wanted else list(map(without_indices, tasks))) or (
        f"the inbox has {listing(tasks)}" if tasks else "the inbox is empty"
    )
    raise Refusal(f"`{wanted}` is not waiting for an answer; {hint}")


def _format_ambiguity(wanted: str, found: list[Question]) -> str:
    if len(runs := dict.fromkeys(candidate.run for candidate in found)) > 1:
        return f"`{wanted}` waits in {len(runs)} runs; choose {listing(runs, 'or', most=5)} with --run"
    if len(tasks := dict.fromkeys(candidate.title or candidate.task for candidate in found)) == len(found):
        return f"`{wanted}` could mean {listing(tasks, 'or')}"
    numbers = listing((str(candidate.number) for candidate in found), "or")
    return f"`{wanted}` has {len(found)} questions; name one by its number, {numbers}"


def _question_from_event(stored_run: StoredRun, event: Event) -> Question:
    data = event.data
    outputs, changeable = (
        {name: Type.from_json(value_type) for name, value_type in data.get(part, {}).items()}
        for part in ("outputs", "changeable")
    )
    fault = Fault.from_json(data["fault"]) if "fault" in data else None
    task = data["path"] or stored_run.workflow
    # The id has the run's folder, since a restarted run keeps the old run's id and repeats its question numbers.
    id = f"{without_indices(task)}@{stored_run.folder.name}:{data['question']}"
    return Question(
        run=stored_run.id,
        number=data["question"],
        task=task,
        title=data.get("title", ""),
        text=data["text"],
        asked=stored_run.started + event.time,
        inputs=data["inputs"],
        outputs=outputs,
        required=tuple(data["required"]),
        fault=fault,
        changeable=changeable,
        id=id,
    )


def is_asked_by(question: Question, stored_run: StoredRun) -> bool:
    return question.id.endswith(f"@{stored_run.folder.name}:{question.number}")

"""The questions that a run has for people."""

import threading
from dataclasses import dataclass

from wfexec.kernel.messages import Answered, Event, Fault
from wfexec.refusal import Refusal
from wfexec.store.record import ENDED, Record
from wfexec.task_paths import covers
from wfsl.model.paths import without_indices
from wfsl.problems import did_you_mean, listing
from wfsl.types import Type
from wfsl.values import Values


@dataclass(frozen=True, slots=True)
class Question:
    """A `human` task's, or with a `fault` that of a remedy's `ask`."""

    run: str
    number: int
    task: str  # with the index of each `for each` copy
    text: str
    asked: float  # seconds since 1970
    inputs: Values
    outputs: dict[str, Type]
    required: tuple[str, ...]
    fault: Fault | None
    changeable: dict[str, Type]  # for a retry
    id: str  # names it for good: no other question of any run has it

    def to_json(self) -> Values:
        plain_fields = {
            name: getattr(self, name) for name in ("id", "run", "number", "task", "text", "asked", "inputs")
        }
        return plain_fields | {
            "kind": "ask" if self.fault else "human",
            "outputs": {name: held.to_json() for name, held in self.outputs.items()},
            "required": list(self.required),
            "fault": self.fault.to_json() if self.fault else None,
            "changeable": {name: held.to_json() for name, held in self.changeable.items()},
        }


class Inbox:
    """One run's. Each look reads only the events that are new. Any thread may use it."""

    def __init__(self, record: Record) -> None:
        self._record, self._seen = record, 0
        self._asked: dict[int, Question] = {}
        self._lock = threading.Lock()

    def questions(self) -> list[Question]:
        """Oldest first, without those whose answers are stored."""
        record = self._record
        if record.stored_state() in ENDED:
            return []
        answered = {request.question for request in record.requests() if isinstance(request, Answered)}
        with self._lock:
            latest = record.latest_seq()
            for event in record.events(after=self._seen, kinds=("question", "answer")):
                if event.kind == "question":
                    self._asked[event.data["question"]] = _question(record, event)
                elif "refused" not in event.data:
                    self._asked.pop(event.data["question"], None)
            self._seen = latest
            return [question for number, question in self._asked.items() if number not in answered]


def question_named(questions: list[Question], wanted: str) -> Question:
    """By its id, its task's path or name, or its number. Refuses what could mean several."""
    if "@" in wanted:
        for question in questions:
            if question.id == wanted:
                return question
        raise Refusal(
            f"the question `{wanted}` is not open: it has been answered or withdrawn, or its run has ended"
            "; `wfexec inbox` lists those that are"
        )
    for is_meant in (
        lambda one: wanted.removeprefix("#") == str(one.number),
        lambda one: covers(wanted, one.task) and wanted.count("/") == one.task.count("/"),
        lambda one: covers(wanted, one.task.rpartition("/")[2]),
    ):
        if len(found := [one for one in questions if is_meant(one)]) == 1:
            return found[0]
        if found:
            raise Refusal(_ambiguity(wanted, found))
    tasks = list(dict.fromkeys(one.task for one in questions))
    hint = did_you_mean(wanted, [*tasks, *map(without_indices, tasks)]) or (
        f"the inbox has {listing(tasks)}" if tasks else "the inbox is empty"
    )
    raise Refusal(f"`{wanted}` is not waiting for an answer; {hint}")


def _ambiguity(wanted: str, found: list[Question]) -> str:
    if len(runs := dict.fromkeys(one.run for one in found)) > 1:
        return f"`{wanted}` waits in {len(runs)} runs; choose {listing(runs, 'or', most=5)} with --run"
    if len(tasks := dict.fromkeys(one.task for one in found)) == len(found):
        return f"`{wanted}` could mean {listing(tasks, 'or')}"
    numbers = listing((str(one.number) for one in found), "or")
    return f"`{wanted}` has {len(found)} questions; name one by its number, {numbers}"


def _question(record: Record, event: Event) -> Question:
    data = event.data
    outputs, changeable = (
        {name: Type.from_json(held) for name, held in data.get(part, {}).items()} for part in ("outputs", "changeable")
    )
    fault = Fault.from_json(data["fault"]) if "fault" in data else None
    task = data["path"] or record.workflow
    # By the run's folder and not its id, which a run that is begun again takes over, with the same numbers.
    id = f"{without_indices(task)}@{record.folder.name}:{data['question']}"
    head = record.id, data["question"], task, data["text"], record.started + event.time
    return Question(*head, data["inputs"], outputs, tuple(data["required"]), fault, changeable, id)


def is_asked_by(question: Question, record: Record) -> bool:
    return question.id.endswith(f"@{record.folder.name}:{question.number}")

"""What can be added to a canvas."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from wfsl.edit.specs import Pair, Property, TaskSpec
from wfsl.edit.words import quoted


class Part(NamedTuple):
    """`kind` is that of the node that it becomes, or else `use` or `structure` for something from a library."""

    kind: str
    title: str
    hint: str
    label: str = ""  # of the new task
    name: str = ""  # of the declaration that it uses
    path: Path | None = None  # the file that declares it

    @property
    def icon(self) -> str:
        return {"choose one": "choice", "choose some": "choices"}.get(self.kind, self.kind)


TASK = Part("none", "Task", "A step; say later what it does")
CHOICE = Part("choose one", "Choice", "Takes one of several branches")
END = Part("end", "End", "Done, once all work has ended")
STATE = Part("state", "State", "A stage that the task passes through")
SUCCESS = Part("success", "Success", "A state in which the task has succeeded")
FAILURE = Part("failure", "Failure", "A state in which the task has failed")

TASKS = (
    TASK,
    Part("python", "Python function", "Calls a function in a module beside the file"),
    Part("shell", "Shell script", "Runs lines of bash"),
    Part("command", "Program", "Runs a program with arguments"),
    Part("human", "Ask a person", "Waits for an answer in the inbox"),
    Part("sql", "Database statement", "Runs SQL in one transaction"),
    Part("http", "Web request", "Calls a web service"),
    Part("compute", "Calculation", "Works out values from expressions"),
    Part("wait", "Wait", "Lets some time pass"),
    Part("wait signal", "Wait for a signal", "Waits until a signal is sent"),
    Part("send", "Send a signal", "Tells other parts of the run"),
    Part("compose", "Composed task", "Finds its own steps, from the types that it has and wants"),
    Part("workflow", "Subworkflow", "A task with steps of its own inside"),
)
FLOW = (
    CHOICE,
    Part("choose some", "Multiple choice", "Takes every branch that applies"),
    Part("signal", "On a signal", "Starts a task whenever a signal is sent"),
    END,
    Part("stop", "Stop", "Done at once; cancels the rest"),
    Part("fail", "Fail", "Fails the workflow; cancels the rest"),
)
STATES = (STATE, SUCCESS, FAILURE)


def with_operation(task: TaskSpec, kind: str, state: str = "") -> TaskSpec:
    """With an operation of that kind that is ready to be filled in."""
    if kind == "compute":
        outputs = task.outputs or (Pair("result", type="real"),)
        first = Pair(outputs[0].name, '""' if outputs[0].type == "text" else "0")
        return replace(task, outputs=outputs).swapped(None, Property(kind, items=(first,), state=state))
    text, value = {
        "python": (quoted(f"steps:{state or task.name}"), ""),
        "shell": ("'echo \"Hello\"'", ""),
        "command": ("", '["echo", "Hello"]'),
        "wait": ("", "1 s"),
        "wait signal": ("", '"go"'),
        "send": ("", '"go"'),
        "human": ("", '"Say what is to be done."'),
        "sql": ("'select 1'", '"sqlite:///data.db"'),
        "http": ('"GET"', '"http://localhost:8000/"'),
        "compose": ("", ""),
    }[kind]
    return task.swapped(None, Property(kind, value, text, state=state))

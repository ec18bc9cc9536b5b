import os
import pty
import select
import shutil
import subprocess

import pytest

import wfexec
from support import ROOT, WFEXEC, eventually, one_task

REVIEW = """
    workflow W -> (marks: list[int]) {
        task review(paper: text) -> (mark: int) {
            for each paper in ["a", "b"]; human "Mark it"; check fair: mark <= 10
        }
        start enables review
        review enables end(marks = review.mark)
    }
"""


@pytest.mark.long
def test_answers_are_stored_and_a_resumed_run_takes_them_up(project):
    project.flow(REVIEW)
    run = project.json("flow.wfsl", code=3)["run"]
    assert [(one["task"], one["inputs"]) for one in project.json("inbox", "flow.wfsl")["questions"]] == [
        ("review[0]", {"paper": "a"}), ("review[1]", {"paper": "b"}),
    ]  # fmt: skip
    for words, reason in {
        "review mark=1": "could mean `review[a]` or `review[b]`",
        "reviw mark=1": "did you mean `review`",
        "reviw[0] mark=1": "the inbox has `review[a]` and `review[b]`",
        "review[0] mark=lots": "expected a whole number",
        "review[0] mark=11": "check `fair`",
        "review[0] marc=1": "did you mean `mark`",
        "review[0]": "did not give `mark`",
        "review[0] --retry": "nothing to retry",
    }.items():
        assert reason in project.wfexec("answer", "flow.wfsl", *words.split(), code=2).stderr
    assert project.json("answer", "flow.wfsl", "review[1]", "mark=7")["stored"]
    assert "not waiting" in project.wfexec("answer", "flow.wfsl", "review[1]", "mark=8", code=2).stderr
    assert project.json("resume", "flow.wfsl", code=3)["tasks"] == {"review": {"done": 1}}
    project.wfexec("answer", "flow.wfsl", "review", "mark=3")
    project.flow("this is no longer a workflow")
    shutil.move(project.folder, moved := project.folder.with_name("moved"))
    project.folder = moved
    for _ in range(2):
        assert project.json("resume", "flow.wfsl").items() >= {"run": run, "outputs": {"marks": [3, 7]}}.items()


@pytest.mark.long
def test_an_answer_that_could_be_for_either_of_two_runs_is_refused(project):
    project.flow(one_task('{ human "Go?" }'))
    first, second = (project.json("flow.wfsl", code=3)["run"] for _ in range(2))
    assert "with --run" in project.wfexec("answer", "flow.wfsl", "t", code=2).stderr
    project.wfexec("answer", "flow.wfsl", "t", "--run", first)
    assert [one["run"] for one in project.json("inbox", "flow.wfsl")["questions"]] == [second]
    assert project.json("resume", "flow.wfsl", first)["state"] == "done"


@pytest.mark.long
def test_a_live_run_takes_up_answers_and_signals(project):
    project.flow("""
        workflow W -> (got) {
            task ask -> (ok: bool) { human "Go?" }
            task paid -> (sum: real, note: text) { wait signal "paid"; check enough: sum > 5 }
            start enables ask, paid
            ask and paid enables end(got = [ask.ok, paid.sum, paid.note])
        }
    """)
    process = project.start("flow.wfsl", "--stay")
    eventually(
        lambda: (project.folder / ".wfexec/runs.db").exists() and project.json("inbox", "flow.wfsl")["questions"]
    )
    assert "still going" in project.wfexec("resume", "flow.wfsl", code=2).stderr
    assert not project.json("answer", "flow.wfsl", "ask", "ok=Yes")["stored"]
    assert "did you mean `paid`" in project.wfexec("signal", "flow.wfsl", "payd", code=2).stderr
    assert "keeps waiting" in project.wfexec("signal", "flow.wfsl", "paid", "sum=1", "note=x", code=2).stderr
    project.wfexec("signal", "flow.wfsl", "paid", "sum=7,5", "note=007")
    assert process.communicate(timeout=60)[0] == 'got = [true, 7.5, "007"]\n'
    assert "has ended" in project.wfexec("signal", "flow.wfsl", "paid", code=2).stderr


def test_the_approval_reminds_and_then_escalates(project):
    sample = ROOT / "samples/approval/approval.wfsl"
    assert wfexec.run(sample, store="store").due > wfexec.open_run(sample, store="store").started + 86000
    status = wfexec.run(sample, {"remind_after": 0.1, "escalate_after": 0.3}, store="store")
    run = wfexec.open_run(sample, store="store")
    assert (status.state, [question.task for question in run.questions()]) == ("waiting", ["director"])
    run.answer("director", {"verdict": "refuse", "budget": 0})
    assert wfexec.resume(sample, store="store").outputs == {
        "verdict": "refuse",
        "decided_by": "director",
        "reminders": 1,
    }


class Terminal:
    def __init__(self, project, *arguments):
        self.screen, (self._ours, theirs) = "", pty.openpty()
        pipes = {"stdin": theirs, "stdout": subprocess.PIPE, "stderr": theirs}
        self.process = subprocess.Popen(
            [*WFEXEC, *arguments], cwd=project.folder, text=True, start_new_session=True, **pipes
        )
        os.close(theirs)

    def reply(self, prompt, typed):
        while prompt not in self.screen:
            assert select.select([self._ours], [], [], 60)[0], self.screen
            self.screen += os.read(self._ours, 4096).decode(errors="replace")
        self.screen = self.screen.partition(prompt)[2]
        os.write(self._ours, typed.encode())

    def result(self):
        printed = self.process.communicate(timeout=60)[0]
        os.close(self._ours)
        return self.process.returncode, printed


def test_a_terminal_asks_until_the_answer_is_right(project):
    project.flow(REVIEW)
    terminal = Terminal(project, "flow.wfsl")
    for prompt, typed in [("mark (int): ", "x"), ("whole number", "11"), ("check `fair`", "9"), ('paper = "b"', "2")]:
        terminal.reply(prompt, typed + "\n")
    assert terminal.result() == (0, "marks = [9, 2]\n")


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("typed", "result"),
    [("r\n1000\n", (0, "r = 0.001\n")), ("s\n0\n", (0, "r = 0\n")), ("f\n", (1, "")), ("\x04", (3, ""))],
)
def test_a_terminal_asks_what_to_do_about_a_fault(project, typed, result):
    task = "(steps: int = 10) -> (r: real) { compute r = 1 / steps; check fine: r < 0.005 }"
    project.flow(one_task(task, " -> (r: real)", "end(r = t.r)") + "planner for t { on fine { ask } }")
    terminal = Terminal(project, "flow.wfsl")
    terminal.reply("[r/s/f]: ", typed)
    assert terminal.result() == result


@pytest.mark.long
def test_a_signal_does_not_go_to_an_older_run_because_the_latest_has_failed(project):
    flow = project.flow("""workflow W(id: int) {
        task bill(id = id) { shell '[ $id != 2 ]' }; task pay { wait signal "paid" }
        start enables bill, pay; bill and pay enables end }""")
    waiting = project.json(flow, "id=1", code=3)["run"]
    project.wfexec(flow, "id=2", code=1)
    assert "may be meant for it" in project.wfexec("signal", flow, "paid", code=2).stderr
    project.wfexec("signal", flow, "paid", "--run", waiting)

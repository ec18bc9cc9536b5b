"""An answer belongs to one question, and no answer or signal is lost in silence."""

import shlex
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import wfexec
from support import Play, one_task
from wfexec.kernel.messages import Cancel, Signalled
from wfexec.store.stored_run import StoredRun

REVIEW = one_task('-> (ok: bool) { human "Approve?" }', " -> (ok: bool)", "end(ok = t.ok)")
PAYMENT = one_task('-> (amount: int) { wait signal "paid" }', " -> (paid: int)", "end(paid = t.amount)")
LOOP = """
    workflow W {
        task t -> (ok: bool) { human "Approve?" }
        start enables t
        t enables one of { end if t.ok; t else }
    }
"""


def printed_command(project, *options):
    (line,) = (line for line in project.wfexec("inbox", "flow.wfsl", *options).stdout.splitlines() if "answer" in line)
    return shlex.split(line.replace("<yes or no>", "yes"))[1:]


@pytest.mark.long
@pytest.mark.parametrize("then", ["another run", "another round", "a restart"])
def test_the_printed_command_answers_no_later_question(project, then):
    project.flow(LOOP if then == "another round" else REVIEW)
    wfexec.run("flow.wfsl")
    stale = printed_command(project)
    if then != "a restart":
        project.wfexec("answer", "flow.wfsl", "t", "ok=no")
    wfexec.resume("flow.wfsl", recovery="restart" if then == "a restart" else "checkpoint")
    if then == "another run":
        wfexec.run("flow.wfsl")
    assert "is not open" in project.wfexec(*stale, code=2).stderr
    project.wfexec(*printed_command(project))
    assert wfexec.resume("flow.wfsl").state == "done"


def test_the_printed_command_names_the_store_and_not_its_password(project, store, monkeypatch):
    wfexec.run(project.flow(REVIEW), store=store)
    command = printed_command(project, "--store", store)
    if password := store.partition("@")[0].partition("tester:")[2]:
        assert password not in " ".join(command)
        monkeypatch.setenv("PGPASSWORD", password)
    project.wfexec(*command)
    assert wfexec.resume("flow.wfsl", store=store).outputs == {"ok": True}


def test_a_run_refuses_the_question_of_another(project):
    project.flow(REVIEW)
    first, second = (wfexec.open_run("flow.wfsl", wfexec.run("flow.wfsl").run) for _ in range(2))
    with pytest.raises(wfexec.Refusal, match="not asked by this run"):
        second.answer(first.questions()[0], {"ok": True})
    assert len(second.questions()) == 1


def test_of_answers_at_once_only_one_is_accepted(project, store):
    wfexec.run(project.flow(one_task('-> (n: int) { human "?" }', " -> (n: int)", "end(n = t.n)")), store=store)
    together = threading.Barrier(4)

    def is_accepted(n):
        run = wfexec.open_run("flow.wfsl", store=store)
        (question,) = run.questions()
        together.wait()
        try:
            run.answer(question, {"n": n})
        except wfexec.Refusal:
            return False
        return True

    with ThreadPoolExecutor(4) as pool:
        (winner,) = (n for n, accepted in enumerate(pool.map(is_accepted, range(4))) if accepted)
    status = wfexec.resume("flow.wfsl", store=store)
    assert (status.outputs, status.warnings) == ({"n": winner}, [])


@pytest.mark.long_after_first_case
@pytest.mark.parametrize("is_seen_by_engine", [False, True])
@pytest.mark.parametrize("flow", [REVIEW, PAYMENT])
def test_what_comes_as_the_run_ends_is_refused(project, monkeypatch, flow, is_seen_by_engine):
    wfexec.run(project.flow(flow))
    run, request = wfexec.open_run("flow.wfsl"), StoredRun.add_request

    def overtaken(stored_run, message):
        request(stored_run, Cancel())
        if is_seen_by_engine:
            request(stored_run, message)
        wfexec.resume("flow.wfsl")
        if not is_seen_by_engine:
            request(stored_run, message)

    monkeypatch.setattr(StoredRun, "add_request", overtaken)
    with pytest.raises(wfexec.Refusal, match=r"ended before|no longer waits"):
        run.answer("t", {"ok": True}) if flow == REVIEW else run.signal("paid", {"amount": 1})
    assert not run.has_news()


def test_a_signal_too_many_is_reported_to_its_sender_and_by_the_run(project):
    wfexec.run(project.flow(PAYMENT))
    assert project.wfexec("signal", "flow.wfsl", "paid", "amount=10").stderr == ""
    assert "nothing is waiting" in project.wfexec("signal", "flow.wfsl", "paid", "amount=990").stderr
    status = wfexec.resume("flow.wfsl")
    assert status.outputs == {"paid": 10}
    assert status.warnings == ["the run ended before anything took the signal `paid` (amount = 990)"]


@pytest.mark.parametrize(("early", "left"), [(1, []), (2, ["(amount = 1)"])])
def test_a_kept_signal_is_reported_only_if_nothing_takes_it(early, left):
    play = Play(PAYMENT.replace("enables t", "enables t after 1 s"), is_stepped=True)
    play.give(*(Signalled("paid", {"amount": amount}) for amount in range(early)))
    assert play.outputs == {"paid": 0}
    assert [warning.partition("`paid` ")[2] for warning in play.warnings] == left


def test_a_question_goes_by_the_name_of_its_row(project):
    project.flow("""workflow W -> (said) { task ok -> (word: text) { for each row in ["a", "b"]; human "Pay?" }
        start enables ok; ok enables end(said = ok.word) }""")
    project.wfexec("flow.wfsl", code=3)
    assert "`ok[a]` and `ok[b]`" in project.wfexec("answer", "flow.wfsl", "ok[c]", "word=c", code=2).stderr
    for name in "ba":
        project.wfexec("answer", "flow.wfsl", f"ok[{name}]", f"word={name}")
    assert project.json("resume", "flow.wfsl")["outputs"] == {"said": ["a", "b"]}

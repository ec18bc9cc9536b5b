"""A resumed kernel goes through the time without an engine as an engine would have, until it needs one."""

import pytest

from wfexec.kernel import editions
from wfexec.kernel.messages import Finished, Resumed, Signalled, Started, Tick
from wfexec.runtime.missed_inputs import Absence


class CurrentKernel:
    """Stands for a play's kernel, which is replaced after each step if it goes through snapshots."""

    def __init__(self, found):
        self._found = found

    @property
    def next_timer_time(self):
        return self._found.kernel.next_timer_time


def resumed(play, body, *news, requests=(), first=(), now=1000):
    found = play(f"workflow W -> (r: any) {{\n{body}\n}}", jobs=4, is_stepped=True)
    found.step(*first)
    absence = Absence(CurrentKernel(found), list(news), list(requests), now)
    found.site = lambda effect: absence.note([effect])
    before = len(found.events)
    message = Resumed(edition=editions.LATEST)
    while type(message) is not Tick:
        found.step(message, now=now)
        message = absence.next_input()
    found.step(message, now=now)
    assert {event.time for event in found.events[before:]} <= {now}
    return found


TIMED = """task job { shell 'x'; timeout 10 s }
    start enables job; job enables stop(r = "ok"); [job, failed] enables stop(r = job.fault.kind)"""


@pytest.mark.parametrize(("end", "result"), [(9, "ok"), (11, "timeout")])
def test_a_timeout_holds_for_a_job_that_ended_meanwhile(play, end, result):
    assert resumed(play, TIMED, (end, Finished(1, {})), first=[Started(1)]).outputs == {"r": result}


@pytest.mark.parametrize(("end", "result"), [(509, "ok"), (511, "timeout")])
def test_a_timeout_counts_from_a_start_that_no_engine_saw(play, end, result):
    assert resumed(play, TIMED, (500, Started(1)), (end, Finished(1, {}))).outputs == {"r": result}


def test_a_job_faults_at_its_timeout_and_not_at_its_later_end(play):
    body = TIMED + '\nstart enables stop(r = "later") after 20 s'
    assert resumed(play, body, (30, Finished(1, {})), first=[Started(1)]).outputs == {"r": "timeout"}


def test_the_first_copy_to_end_is_enough(play):
    body = "task t { for each x in [5, 3]; enough 1; shell 'x' }; start enables t; t enables end(r = t.items)"
    assert resumed(play, body, (5, Finished(1, {})), (3, Finished(2, {}))).outputs == {"r": [3]}


def test_a_delay_counts_from_the_timer_before_it(play):
    body = """task a { wait 3 s }; start enables a
        a enables stop(r = now()) after 1 s; start enables stop(r = "late") after 5 s"""
    assert resumed(play, body).outputs == {"r": 3}


def test_a_signal_counts_from_when_it_was_sent(play):
    body = 'signal "s" enables stop(r = now()) after 1 s; start enables stop(r = "late") after 5 s'
    assert resumed(play, body, requests=[Signalled("s", {}, at=2)]).outputs == {"r": 2}


@pytest.mark.parametrize("work", ["shell 'x'", 'human "Decide."'])
def test_work_that_could_not_begin_keeps_the_time_that_it_had(play, work):
    body = f"""task a {{ wait 3 s }}; task b {{ {work} }}; start enables a
        a enables b after 1 s; a enables stop(r = "late") after 11 s; b enables stop(r = "b")"""
    found = resumed(play, body)
    assert (found.ending, found.kernel.wake_time) == (None, 1010)


def test_a_periodic_job_does_not_make_up_for_every_round(play):
    body = """task tick { wait 1 s }; task job { shell 'x' }; start enables tick; tick enables tick, job
        signal "s" enables stop(r = 1)"""
    assert len(resumed(play, body).launches) == 1

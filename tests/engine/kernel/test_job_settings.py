"""The `cores`, `memory` and `env` of a compound task hold for the jobs inside it."""

from wfexec.kernel.faults import Fault
from wfexec.kernel.messages import Faulted

NESTED = """
    workflow W {
        task each = Sample() { for each n in [1, 2]; cores 2; memory 1 GB; env A = "outer"; env B = text(n) }
        start enables each; each enables end
    }
    workflow Sample { task middle = Step() { env A = "middle" }; start enables middle; middle enables end }
    workflow Step { task job { shell 'x'; OWN }; start enables job; job enables end }
"""


def settings_of(found):
    return [(launch.cores, launch.memory, launch.env) for launch in found.launches]


def test_a_job_has_the_nearest_settings_and_takes_their_slots(play):
    found = play(NESTED.replace("OWN", ""), jobs=2, is_stepped=True)
    found.give()
    assert settings_of(found) == [(2, 10**9, {"A": ["middle"], "B": ["1"]})]


def test_a_jobs_own_settings_win(play):
    found = play(NESTED.replace("OWN", 'cores 1; env B = "own"'), jobs=2, is_stepped=True)
    found.give()
    assert settings_of(found) == [(1, 10**9, {"A": ["middle"], "B": ["own"]})] * 2


def test_a_remedy_grows_the_memory_that_a_job_has_from_around_it(play):
    planner = "planner for job { on out_of_memory up to 1 { set memory = memory * 2; retry } }"
    found = play(NESTED.replace("OWN", "") + planner, jobs=2, is_stepped=True)
    found.give(Faulted(1, Fault("out_of_memory", "killed")))
    assert 2 * 10**9 in [launch.memory for launch in found.launches]

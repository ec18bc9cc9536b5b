"""Composed tasks in the kernel, which is restored from a snapshot at each step. The test plays the sites."""

import pytest

from support import Play, one_task, program_of
from wfexec.kernel.faults import Fault
from wfexec.kernel.features.plan_finder import PlanFinder
from wfexec.kernel.messages import (
    Cancel,
    Faulted,
    FindPlan,
    Finished,
    Health,
    Resumed,
    Signalled,
    StopAttempt,
    Tick,
    UpdatePolicy,
)

LIBRARY = """
type Video is text
type Frames is text
type Report is text
site city { dask; slots 4; cost 1 }
site county { dask; slots 4; cost 2 }
group both { members city, county }
task Camera -> (video: Video) { shell 's'; on city }
task Drone -> (video: Video) { shell 's'; on county; cost 5 }
task Decode(video: Video) -> (frames: Frames) { shell 's' }
task Count(frames: Frames) -> (report: Report) { shell 's' }
task Guess(frames: Frames) -> (report: Report) { shell 's'; cost 4 }
"""
BROKEN = Fault("exit", "it broke")


class Composing(Play):
    def __init__(self, more="", after="", before="task t", is_slow=False, **options):
        task = f"-> (report: Report) {{ compose; on both; {more} }}"
        text = one_task(task, " -> (report)", "end(report = t.report)").replace("task t", before) + LIBRARY + after
        self.plan_finder = PlanFinder(program_of(text), "processes")
        self.is_slow = is_slow
        super().__init__(text, rebuilds=True, site=self.answer, **options)

    def answer(self, effect):
        if isinstance(effect, StopAttempt):
            return Faulted(effect.key, Fault("lost", "stopped"))
        return self.plan_finder.answer(effect) if isinstance(effect, FindPlan) and not self.is_slow else None

    @property
    def running(self):
        return [f"{launch.task[2:]} on {launch.site}" for launch in self.kernel.attempts_in_flight]

    @property
    def ran(self):
        return [launch.task[2:] for launch in self.launches]

    def attempt(self, name):
        return next(one for one in self.kernel.attempts_in_flight if name in f"{one.task[2:]} on {one.site}")

    def finish(self, *names):
        for name in names:
            launch = self.attempt(name)
            trail = " > ".join([*launch.inputs.values(), launch.task[2:]])
            self.give(Finished(launch.key, dict.fromkeys(launch.outputs, trail)))

    def fail(self, name, fault=BROKEN):
        self.give(Faulted(self.attempt(name).key, fault))


def test_steps_run_in_order_where_they_were_planned_and_are_charged_there():
    run = Composing()
    run.finish("Camera on city", "Decode on city", "Count on city")
    assert run.outputs == {"report": "Camera > Decode > Count"}
    assert run.ending.data["costs"] == {"city": run.told("plan", "plan")[0]["cost"]} == {"city": 6}


def test_a_failed_step_fails_the_task_and_resume_tries_only_that_again():
    run = Composing()
    run.finish("Camera", "Decode")
    run.fail("Count")
    assert (run.fault["kind"], run.fault["task"]) == ("exit", "t/Count")
    run.events.clear()
    run.give(Resumed(retries=True), Tick())
    run.finish("Count")
    assert run.outputs == {"report": "Camera > Decode > Count"} and run.ran == ["Camera", "Decode", "Count", "Count"]


@pytest.mark.parametrize("subject", ["t", "Count", "any"])
def test_replan_keeps_what_it_has(subject):
    run = Composing(after=f"planner for {subject} {{ on any {{ replan }} }}")
    run.finish("Camera", "Decode")
    run.fail("Count")
    run.finish("Guess")
    assert run.outputs == {"report": "Camera > Decode > Guess"} and run.ran == ["Camera", "Decode", "Count", "Guess"]


def test_retry_starts_anew_with_the_same_tasks():
    run = Composing(after="planner for t { on any { retry } }")
    run.finish("Camera")
    run.fail("Decode")
    assert run.running == ["Camera on city"]


def test_a_site_that_refuses_is_left_out_and_its_task_is_not():
    run = Composing(after="planner for t { on any { replan } }")
    run.finish("Camera")
    run.fail("Decode", Fault("unreachable", "no answer"))
    assert run.running == ["Decode on county"]


def test_with_no_other_plan_the_fault_names_what_lacks_and_what_failed():
    run = Composing(after="planner for t { on any { replan } }")
    run.finish("Camera")
    run.fail("Decode")
    assert run.fault["kind"] == "no_plan"
    assert "`Decode` would, but it is left out" in run.fault["message"] and "it broke" in run.fault["message"]


def test_a_result_that_the_tasks_own_check_refuses_is_made_in_another_way():
    run = Composing('check sure: not ("Count" in report)', "planner for t { on sure { replan } }")
    run.finish("Camera", "Decode", "Count", "Guess")
    assert run.outputs == {"report": "Camera > Decode > Guess"}


def test_after_a_timeout_the_step_that_hung_is_left_out():
    run = Composing("timeout 1 h", "planner for t { on timeout { replan } }", is_stepped=True)
    run.step(Tick(), now=3600)
    assert run.running == ["Drone on county"]


def test_replan_outside_a_composition_is_passed_over():
    run = Play(one_task("{ check good: false }") + "planner for any { on any { replan } }")
    assert run.fault["kind"] == "good" and "neither a composed task" in run.told("remedy", "objection")[0]


def test_a_branch_on_demand_takes_over_when_its_site_is_lost_and_keeps_what_is_done():
    run = Composing("branch rural without city")
    assert run.running == ["Camera on city"] and run.told("plan", "branch") == ["", "rural"]
    run.give(Health("city", False))
    assert run.running == ["Drone on county"] and run.told("switch", "cause") == ["the site `city` is down"]
    run.finish("Drone", "Decode on county", "Count on county")
    assert run.outputs == {"report": "Drone > Decode > Count"} and len(run.told("plan")) == 2


def test_a_switch_does_not_make_again_what_the_lost_site_has_delivered():
    run = Composing("branch rural without city")
    run.finish("Camera", "Decode")
    run.give(Health("city", False))
    run.finish("Count on county")
    assert run.outputs == {"report": "Camera > Decode > Count"}


def test_a_site_that_the_plan_does_not_need_switches_nothing():
    run = Composing("branch urban without county")
    run.give(Health("county", False))
    assert run.running == ["Camera on city"] and not run.told("switch")


def test_a_branch_that_is_kept_running_has_its_steps_ready():
    run = Composing("branch blind without Camera kept running")
    assert run.running == ["Camera on city", "Drone on county"]
    run.finish("Drone", "Decode")
    run.fail("Camera")
    run.finish("Count")
    assert run.outputs == {"report": "Drone > Decode > Count"} and run.ran == ["Camera", "Drone", "Decode", "Count"]


def test_steps_that_a_running_branch_shares_run_once_and_the_rest_are_stopped_at_the_end():
    run = Composing("branch rough without Count kept running")
    run.finish("Camera", "Decode", "Count")
    assert run.outputs == {"report": "Camera > Decode > Count"} and run.ran == ["Camera", "Decode", "Count", "Guess"]
    assert run.endings("t/Guess") == {"cancelled": 1}


def test_a_running_branch_neither_gives_the_result_nor_fails_the_task():
    run = Composing("branch rough without Count kept running; branch blind without Camera kept running")
    run.fail("Drone")
    run.finish("Camera", "Decode", "Guess")
    assert run.ending is None and "`blind` of `t` is no longer kept running" in run.warnings[0]
    run.finish("Count")
    assert run.outputs == {"report": "Camera > Decode > Count"}


def test_a_signal_drops_all_that_came_from_the_source_that_it_discredits():
    run = Composing('branch blind without Camera on signal "fog"')
    run.finish("Camera", "Decode")
    run.give(Signalled("fog", {}))
    assert run.running == ["Drone on county"]
    run.finish("Drone", "Decode", "Count")
    assert run.outputs == {"report": "Drone > Decode > Count"}


def test_a_monitor_that_holds_already_starts_the_task_in_its_branch():
    run = Composing("branch blind without Camera on fog", "monitor fog every 1 h if true { }", is_stepped=True)
    assert run.ran == ["Drone"] and run.told("switch", "cause") == ["the monitor `fog` reported it"]


def test_a_monitor_switches_when_it_comes_to_hold():
    monitor = "monitor fog every 1 min if now() > 100 { }"
    run = Composing("branch blind without Camera on fog", monitor, is_stepped=True)
    run.step(Tick(), now=60)
    assert run.running == ["Camera on city"]
    run.step(Tick(), now=120)
    assert run.running == ["Drone on county"]


def test_a_second_event_is_planned_for_on_the_spot_if_its_branch_needs_what_the_first_took():
    run = Composing('branch blind without Camera; branch rough without Count on signal "hurry"')
    run.fail("Camera")
    run.give(Signalled("hurry", {}))
    run.finish("Drone", "Decode", "Guess")
    assert run.outputs == {"report": "Drone > Decode > Guess"} and run.ran.count("Drone") == 1


def test_a_branch_with_no_plan_is_a_warning_until_it_is_needed():
    run = Composing('branch hopeless without Decode on signal "go"')
    assert "`hopeless` of `t` could not be planned" in run.warnings[0] and run.ending is None
    run.finish("Camera", "Decode")
    run.give(Signalled("go", {}))
    assert run.fault["kind"] == "no_plan"


def test_a_site_that_joins_through_the_policy_takes_the_steps_that_have_not_begun():
    run = Composing()
    policy = "site free { dask }\ngroup both { members city, county, free }"
    run.plan_finder = PlanFinder(
        program_of(LIBRARY.replace("group both { members city, county }", policy)), "processes"
    )
    run.give(UpdatePolicy("/flows/policy.wfsl", {"/flows/policy.wfsl": policy}))
    run.finish("Camera on city", "Decode on free", "Count on free")
    assert run.ending.data["costs"] == {"city": 2, "free": 2}


def test_a_new_engine_asks_again_for_a_plan_that_never_came_and_an_old_answer_does_nothing():
    run = Composing(is_slow=True)
    run.give(Resumed(), Tick())
    old, new = run.effects
    run.give(run.plan_finder.answer(old))
    assert not run.running and run.kernel.waits_of("t") == ["its plan"]
    run.give(run.plan_finder.answer(new))
    assert run.running == ["Camera on city"]


def test_a_plan_that_comes_after_a_cancel_does_nothing():
    run = Composing(is_slow=True)
    run.give(Cancel(), run.plan_finder.answer(run.effects[0]))
    assert run.ending.state == "cancelled" and not run.launches


def test_each_copy_is_planned_for_its_own_facts():
    text = """
        workflow W -> (reports) {
            task t(junction) -> (report: Report) {
                for each junction in ["north", "south"]; compose; where report.junction = junction
            }
            start enables t
            t enables end(reports = t.report)
        }
        type Video is text
        type Report is text
        task North -> (video: Video) { where video.junction = "north"; compute video = "N" }
        task South -> (video: Video) { where video.junction = "south"; compute video = "S" }
        task Watch(video: Video, junction) -> (report: Report) { compute report = video + " at " + junction }
    """
    deviser = PlanFinder(program_of(text), "processes")
    assert Play(text, rebuilds=True, site=deviser.answer).outputs == {"reports": ["N at north", "S at south"]}


def test_a_signal_still_discredits_a_source_after_its_branch_has_taken_over_for_another_reason():
    run = Composing('branch blind without Camera, Count on signal "fog"')
    run.finish("Camera", "Decode")
    run.fail("Count")
    assert run.running == ["Guess on city"]
    run.give(Signalled("fog", {}))
    assert run.running == ["Drone on county"]


def test_a_signal_discredits_what_a_site_has_made():
    run = Composing('branch safe without city on signal "breach"')
    run.finish("Camera", "Decode")
    run.give(Signalled("breach", {}))
    assert run.running == ["Drone on county"]


def test_starting_anew_does_not_forget_a_signal_that_another_has_taken():
    listener = 'task heard { wait signal "fog" }; start enables heard; task t'
    run = Composing(
        'branch blind without Camera on signal "fog"', "planner for t { on any { retry } }", before=listener
    )
    run.give(Signalled("fog", {}))
    run.fail("Drone")
    assert run.running == ["Drone on county"]


def test_a_task_is_left_out_inside_a_compound_step_too():
    survey = "workflow Survey -> (v: Video) { task c = Camera; start enables c; c enables end(v = c.video) }"
    run = Composing(
        'branch blind without Camera on signal "fog"; branch rural without city',
        survey + "\ntask Quick = Survey { cost 2 }",
    )
    assert [plan["steps"][0]["task"] for plan in run.told("plan", "plan")] == ["Camera", "Drone", "Drone"]


def test_a_timeout_is_not_blamed_on_a_branch_that_only_runs_beside():
    run = Composing(
        "timeout 1 h; branch blind without Camera kept running",
        "planner for t { on timeout { replan } }",
        is_stepped=True,
    )
    run.step(Finished(run.attempt("Drone").key, {"video": "v"}), now=3590)
    run.step(Tick(), now=3600)
    assert run.told("step", "without") == [["Camera"]] and run.running == ["Decode on city"]


def test_a_branch_with_no_plan_is_passed_over():
    run = Composing("branch a without Count, Guess; branch b without Count")
    run.finish("Camera", "Decode")
    run.fail("Count")
    assert run.told("switch", "branch") == ["b"]


def test_with_no_plan_left_a_site_that_has_come_back_is_tried_again():
    run = Composing("branch rural without city", "planner for t { on any up to 2 { replan } }")
    run.give(Health("city", False), Health("city", True), Health("county", False))
    run.fail("Drone", Fault("lost", "it is gone"))
    assert run.running == ["Camera on city"]

import pytest

from support import one_task
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Faulted, Finished, Inject, MetricRead, ReadMetric, Tick, UpdatePolicy

SOLVE = one_task(
    "(steps: int = 10) -> (r: real) { compute r = 1 / steps; check fine: r < 0.005 }", " -> (r: real)", "end(r = t.r)"
)
JOB = one_task('(n: int = 1) -> (x: int) { shell "x"; memory 1 GB }', " -> (x: int)", "end(x = t.x)")


def failing(*kinds, **fields):
    """A site whose first attempts fault in these ways, and whose later ones give their input."""
    left = list(kinds)

    def site(effect):
        if isinstance(effect, Launch):
            if left:
                return Faulted(effect.key, Fault(left.pop(0), "it broke", **fields))
            return Finished(effect.key, {"x": effect.inputs.get("n")})
        return None

    return site


def policy(text):
    return UpdatePolicy("/flows/policy.wfsl", {"/flows/policy.wfsl": text})


def test_with_no_planner_a_fault_comes_back_unchanged(play):
    fault = play(JOB, site=failing("exit", exit_code=7, stderr="oh")).fault
    assert (fault["kind"], fault["exit_code"], fault["stderr"], fault["attempt"]) == ("exit", 7, "oh", 1)
    assert (fault["task"], fault["site"], fault["level"]) == ("t", "processes", "system")


def test_rules_see_nothing_of_a_repair(play):
    found = play(SOLVE + "planner for t { on fine up to 4 { set steps = steps * 10; wait 1 min; retry } }")
    assert found.outputs == {"r": 0.001}
    assert [event.state for event in found.entries("t")] == ["initial", "executing", "done"]
    assert found.told("outcome", "result") == ["failed", "cured"]
    assert found.told("outcome", "altered") == [{"steps": {"from": 10, "to": 1000}}]
    assert found.told("remedy", "slip")[0] == ["set steps = steps * 10", "wait 1 min", "retry", "check fine"]
    assert found.times("t", "done") == [120]


def test_planners_are_asked_from_the_closest_to_any(play):
    text = """
        workflow W { task t = Job; start enables t; t enables end }
        task Job { shell "x" }
        planner for any { on any { wait 4 s; retry } }
        planner for Job { on exit { wait 3 s; retry } }
        planner for t { on lost { retry }; on exit if false { retry }; on exit { wait 2 s; retry } }
        planner for W.t { on exit up to 2 { wait 1 s; retry } }
    """
    found = play(text, site=failing(*["exit"] * 9))
    assert [step for step in found.told("step", "step") if step != "retry"] == [f"wait {n} s" for n in (1, 1, 2, 3, 4)]
    assert (found.fault["attempt"], found.endings("t")) == (6, {"failed": 1})
    assert {"its budget of 2 is spent", "its condition is false"} <= set(found.told("remedy", "objection"))


def test_each_copy_has_a_budget_of_its_own(play):
    text = one_task(
        "-> (y: int) { for each x in [1, 2, 3]; compute y = x; check big: y > 50 }", " -> (y)", "end(y = t.y)"
    )
    assert play(text + "planner for t { on big up to 2 { set x = x * 10; retry } }").outputs == {"y": [100, 200, 300]}


def test_an_alternative_must_pass_the_checks_too(play):
    found = play(
        SOLVE
        + """
        task Rough -> (r: real) { compute r = 0.5 }
        task Wrong -> (r: text) { compute r = "small" }
        workflow Careful(steps: int) -> (r: real) { start enables end(r = steps / 10000) }
        planner for t { on fine { use Rough() }; on fine { use Wrong() }; on output { use Careful(steps = steps) } }
        """
    )
    assert found.outputs == {"r": 0.001}
    assert [fault["kind"] for fault in found.told("fault", "fault")] == ["fine", "fine", "output"]
    assert found.told("outcome", "source") == ["Careful"]


def test_a_remedy_whose_step_fails_is_undone_and_the_next_is_tried(play):
    found = play(
        JOB
        + """
        task Fix { check works: false }
        planner for t { on exit up to 9 { set n = 100; run Fix(); retry }; on exit { set n = n + 1; retry } }
        """,
        site=failing("exit"),
    )
    assert (found.outputs, found.endings("t/Fix")) == ({"x": 2}, {"failed": 1})


def test_repairs_of_repairs_nest_five_deep(play):
    text = one_task("= Fix") + "task Fix { check ok: false }\nplanner for Fix { on ok { run Fix(); retry } }"
    found = play(text)
    assert max(event.task.count("/") for event in found.entries()) == 5
    assert (found.fault["task"], found.fault["kind"]) == ("t", "ok")


@pytest.mark.parametrize("body", ["task s { check fine: mesh >= 8 }", "task s"])
def test_the_running_workflows_own_planner_is_asked_last(play, body):
    ending = "s enables end(used = mesh)"
    check = "" if "check" in body else "check fine: used >= 8"
    text = f"""workflow W(mesh: int = 2) -> (used: int) {{ {body}; start enables s; {ending} }}
        planner for W {{ on fine up to 2 {{ set mesh = mesh * 2; retry }}; {check} }}"""
    found = play(text)
    assert found.outputs == {"used": 8}
    assert {event.task for event in found.entries()} == {"s"}
    assert play(text.replace("up to 2", "")).fault["kind"] == "fine"


def test_a_business_outcome_is_no_fault(play):
    text = """
        structure Review { initial new; new -> reading; reading -> good, bad; success good; failure bad }
        workflow W { task t is Review { compute next = "bad" }; start enables t; [t, bad] enables end }
        planner for any { on any { retry } }
    """
    found = play(text)
    assert (found.outputs, found.told("fault")) == ({}, [])


def test_a_task_that_gave_up_queueing_can_queue_again_or_take_an_alternative(play):
    text = """
        resource desk
        task Elsewhere -> (x: int) { compute x = 2 }
        workflow W -> (x: int) {
            task hog { needs desk; wait 90 s }
            task t -> (x: int) { needs desk; patience 1 min; compute x = 1 }
            start enables hog, t
            t enables end(x = t.x)
        }
    """
    assert play(text + "planner for t { on abandoned { retry } }").outputs == {"x": 1}
    assert play(text + "planner for t { on abandoned { use Elsewhere() } }").outputs == {"x": 2}


def test_resources_are_held_through_a_repair_and_the_job_slot_is_not(play):
    text = """
        resource lab
        workflow W {
            task t { needs lab; shell "x" }; task rival { needs lab }; task other { shell "y" }
            start enables t, rival, other
            t enables end
        }
        planner for t { on exit { wait 1 h; retry } }
    """
    found = play(
        text,
        site=lambda e: Faulted(e.key, Fault("exit", "")) if e.task == "t" and not e.retries else Finished(e.key, {}),
    )
    assert (found.times("other", "done"), found.times("rival")) == ([0], [3600])


def test_allowances_and_sites_change(play):
    remedy = "on out_of_memory up to 2 { set memory = memory * 2, cores = 4, timeout = 1 h; move; retry }"
    found = play(
        JOB + f"site spare {{ processes }}\nplanner for any {{ {remedy} }}", site=failing(*["out_of_memory"] * 2)
    )
    assert [(one.memory, one.cores, one.is_timed, one.site) for one in found.launches] == [
        (1e9, 0, False, "processes"), (2e9, 4, True, "spare"), (4e9, 4, True, "processes"),
    ]  # fmt: skip


def test_with_nowhere_to_move_the_next_remedy_is_tried(play):
    found = play(JOB + "planner for t { on lost { move; retry }; on lost { set n = 5; retry } }", site=failing("lost"))
    assert (found.outputs, found.told("outcome", "reason")) == ({"x": 5}, ["there is no other site to move to"])


@pytest.mark.parametrize(("word", "faults"), [("remember;", 2), ("", 6)])
def test_a_remembered_cure_serves_later_activations(play, word, faults):
    text = SOLVE.replace("t enables end", "t enables t if runs(t) < 3\n t enables end")
    found = play(text + f"planner for t {{ on fine up to 2 {{ set steps = steps * 10; {word} retry }} }}")
    assert (len(found.told("fault")), found.endings("t")) == (faults, {"done": 3})
    assert len(found.told("outcome", "altered")) == 3


def test_what_did_not_cure_is_not_remembered(play):
    text = JOB.replace("t enables end", "t enables t if runs(t) < 2\n t enables end")
    text += "planner for t { on exit { set n = 7; remember; retry }; on exit { set memory = 2 GB; retry } }"
    found = play(text, site=failing("exit", "exit"))
    assert [(one.inputs["n"], one.memory) for one in found.launches] == [(1, 1e9), (7, 1e9), (7, 2e9), (1, 1e9)]


def test_a_retry_waits_as_long_as_the_service_asked(play):
    found = play(JOB + "planner for t { on any { wait 5 s; retry } }", site=failing("service_error", retry_after=120))
    assert found.times("t", "done") == [120]


@pytest.mark.parametrize(
    ("steps", "warnings"), [("retry", 1), ("set steps = 10; retry", 1), ("set steps = steps + 1; retry", 0)]
)
def test_an_identical_attempt_after_a_failed_check_is_pointed_out(play, steps, warnings):
    found = play(SOLVE + f"planner for t {{ on any up to 3 {{ {steps} }} }}")
    assert sum("identical attempt" in warning for warning in found.warnings) == warnings


def test_a_line_for_any_task_applies_where_it_makes_sense(play):
    text = """
        workflow W -> (r: real) {
            task a -> (size: int) { compute size = 1 }
            task b(k: int = -1) -> (r: real) { compute r = k }
            start enables a; a enables b; b enables end(r = b.r)
        }
        planner for any { check plausible: r >= 0; on plausible { set k = -k; retry } }
    """
    assert play(text).outputs == {"r": 1}


def test_an_edited_policy_keeps_the_uses_of_remedies_that_stay(play):
    found = play(JOB, first=[policy("planner for t { on exit up to 2 { retry } }")])
    for key in (1, 2):
        found.give(Faulted(key, Fault("exit", "")))
    found.give(policy("# more\nplanner for t {\n on exit up to 3 {\n retry\n }\n check small: x < 5 }"))
    found.give(Faulted(3, Fault("exit", "")), Finished(4, {"x": 9}))
    assert (found.told("remedy", "use"), found.fault["kind"]) == ([1, 2, 3], "small")


def test_a_slip_on_its_way_holds_to_its_own_policy(play):
    old = """workflow Fix { task a { shell "a" }; start enables a; a enables end }
        planner for t { on exit { run Fix(); set n = 3; retry } }"""
    found = play(JOB, first=[policy(old)])
    found.give(Faulted(1, Fault("exit", "")), policy(""), Finished(2, {}))
    assert [(one.task, one.inputs) for one in found.launches[1:]] == [("t/Fix/a", {}), ("t", {"n": 3})]


def test_injected_faults_take_the_place_of_attempts(play):
    first = [Inject("t", "exit", 2, detail="9"), Inject("any", "lost")]
    text = JOB + "planner for t { on exit if fault.exit_code == 9 up to 2 { retry }; on lost { retry } }"
    found = play(text, first=first, site=failing())
    assert [(f["kind"], f["injected"]) for f in found.told("fault", "fault")] == [("exit", True)] * 2 + [("lost", True)]
    assert (found.outputs, len(found.launches)) == ({"x": 1}, 1)


def test_a_monitor_acts_before_the_fault_and_never_keeps_a_run_going(play):
    free = iter([9e9, 6e9, 4e9, 8e9, 8e9, 8e9])
    text = one_task("{ wait 330 s }") + "task Tidy\nmonitor disk every 1 min if disk_free(here) < 5 GB { run Tidy() }"
    found = play(text, site=lambda effect: MetricRead(effect.key, next(free)))
    assert (found.times("disk/Tidy"), found.ending.time, found.kernel.wake_time) == ([120], 330, None)
    assert {(effect.metric, effect.path) for effect in found.effects} == {("disk_free", "/flows")}


def test_a_monitor_hides_no_deadlock_and_fails_no_run(play):
    text = "workflow W { task a; task b; start enables a; a enables b if false; a and b enables end }\n"
    found = play(text + "task Bad { check ok: false }\nmonitor m every 1 s { run Bad() }")
    assert found.fault["kind"] == "stuck"
    found = play(one_task("{ wait 3 s }") + "task Bad { check ok: false }\nmonitor m every 1 s { run Bad() }")
    assert (found.outputs, len(found.warnings)) == ({}, 1)


def test_conditions_combine_readings_with_the_journal(play):
    text = JOB + """
        task Probe -> (load: real) { compute load = 0.9 }
        monitor ram every 1 s { set free = memory_free() }
        monitor cpu every 1 s { run Probe() }
        planner for t {
            on exit if ram.free < 1 GB and cpu.load > 0.5 and faults(exit) >= 3 and faults(lost, t) == 0 {
                set n = 2; retry
            }
            on exit if memory_free() > 0 up to 9 { wait 2 s; retry }
        }
    """  # fmt: skip

    def site(effect):
        if isinstance(effect, ReadMetric):
            return MetricRead(effect.key, 10**8)
        return Finished(effect.key, {"x": 2}) if effect.inputs["n"] == 2 else Faulted(effect.key, Fault("exit", ""))

    found = play(text, site=site)
    assert (found.outputs, len(found.told("fault")), found.warnings) == ({"x": 2}, 3, [])


def test_a_monitor_may_signal_a_run_that_waits(play):
    text = one_task('{ wait signal "go" }') + 'task Go { send "go" }\nmonitor m every 1 min if now() > 100 { run Go() }'
    found = play(text)
    found.give(Tick())
    assert found.ending.time == 120


def test_a_remembered_cure_never_replaces_another_item(play):
    task = "-> (y: int) { for each x in [1, 2, 3]; limit 1; compute y = x; check big: y >= 2 }"
    text = one_task(task, " -> (y)", "end(y = t.y)") + "planner for t { on big { set x = x + 100; remember; retry } }"
    assert play(text).outputs == {"y": [101, 2, 3]}

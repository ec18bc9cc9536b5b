"""`clean --keep-latest` removes the older runs, and never the only current results."""

import wfexec

FLOW = """workflow W(halt: int = 0) -> (n: int = 1) {
    task a { check past_a: halt != 1 }
    task b { takes 1 ms; check past_b: halt != 2 }
    start enables a; a enables b; b enables end
}"""


def run_ids(project, *halts):
    return [wfexec.run(project.flow(FLOW), {"halt": halt}).run for halt in halts]


def test_all_but_the_latest_runs_are_removed(project):
    ids = run_ids(project, 0, 0, 0)
    assert project.json("clean", "flow.wfsl", "--keep-latest", "5")["removed"] == []
    assert project.json("clean", "flow.wfsl", "--keep-latest", "1", "--older-than", "1d")["removed"] == []
    assert project.json("clean", "flow.wfsl", "--keep-latest", "2")["removed"] == ids[:1]
    assert "cannot go with" in project.wfexec("clean", "flow.wfsl", ids[1], "--keep-latest", "1", code=2).stderr


def test_the_only_current_results_go_only_when_their_run_is_named(project):
    old, done, early, further, latest = run_ids(project, 0, 0, 2, 2, 1)
    pretended = wfexec.run("flow.wfsl", stand_ins=["b"]).run
    result = project.json("clean", "flow.wfsl", "--keep-latest", "0")
    assert result["removed"] == [old, early, latest, pretended]
    assert result["spared"].keys() == {done, further} and "task `a`" in result["spared"][further]
    assert project.json("clean", "flow.wfsl", done)["removed"] == [done]


def test_each_row_of_cases_keeps_its_latest_results(project):
    project.flow("workflow W(n: int = 0) -> (m: int) { start enables end(m = n) }")
    for rows in ("n\n1\n2\n3\n", "n\n2\n4\n"):
        project.wfexec("flow.wfsl", "--cases", project.write("cases.csv", rows))
    project.wfexec("flow.wfsl")
    project.wfexec("clean", "flow.wfsl", "--keep-latest", "1")
    assert [run.status().outputs["m"] for run in wfexec.runs("flow.wfsl")] == [1, 3, 2, 4, 0]

"""Tests what `--force` names, and that its result lasts."""

import wfexec

GRID = """workflow W(ns: list[int] = [1, 2]) { task fit { for each p in [{m: m, n: n} for m in ["x", "y"] for n in ns]
    shell 'echo 1' }; start enables fit; fit enables end }"""


def test_a_forced_result_replaces_the_old_one_for_runs_with_other_inputs(project):
    project.flow("""workflow W(k: int) -> (drawn: text) { task draw -> (drawn: text) { shell 'date +%s%N' }
        start enables draw; draw enables end(drawn = draw.drawn) }""")
    old = [wfexec.run("flow.wfsl", {"k": k}, reuse=True).outputs for k in (1, 2)]
    new = wfexec.run("flow.wfsl", {"k": 2}, force=["draw"]).outputs
    assert new not in old
    assert [wfexec.run("flow.wfsl", {"k": k}, reuse=True).outputs for k in (1, 3, 1)] == [new] * 3


def test_a_name_may_lack_its_spaces_and_one_of_no_copy_is_reported(project):
    wfexec.run(project.flow(GRID))
    assert wfexec.run("flow.wfsl", force=["fit[m=x,n=1]"]).reuse.taken == {"fit": 3}
    assert "nothing is forced by `fit[z]`" in project.wfexec("flow.wfsl", "--force", "fit[z]").stderr


def test_the_reason_is_true_after_the_copies_have_got_other_names(project):
    wfexec.run(project.flow(GRID))
    status = wfexec.run(project.flow(GRID.replace("echo 1", "echo 2")), {"ns": [1]}, reuse=True)
    assert {repeat.reason for repeat in status.reuse.again} == {"its operation has changed"}

"""A file among a run's results is as the run's work had it, also if no task declares it as an output."""

from pathlib import Path

import pytest

import wfexec

MODEL = """workflow W(n: int) -> (model: file) {
    task train(n = n) { shell 'mkdir -p "$here/models"; echo $n > "$here/models/model.txt"' }
    start enables train; train enables end(model = here + "RESULT") }"""
COUNT = """workflow W(data: file = "data.csv") -> (data: file, rows: int) {
    task count(data = data) -> (n: int) { shell 'wc -l < "$data"' }
    task approve -> (yes: bool) { human "Publish?" }
    start enables count; count enables approve; approve enables end(data = data, rows = count.n) }"""


@pytest.mark.parametrize("result", ["/models/model.txt", "/models"])
def test_a_run_does_not_deliver_what_a_later_run_wrote(project, result):
    flow = project.flow(MODEL.replace("RESULT", result))
    assert wfexec.run(flow, {"n": 1}, key="monday").state == "done"
    assert wfexec.run(flow, {"n": 1}, key="monday").state == "done"
    assert wfexec.run(flow, {"n": 2}).state == "done"
    with pytest.raises(wfexec.Refusal, match="has changed since `train` wrote it"):
        wfexec.run(flow, {"n": 1}, key="monday")


def test_an_input_among_the_results_is_the_one_that_was_counted(project):
    project.write("data.csv", "1\n")
    flow = project.flow(COUNT)
    assert wfexec.run(flow).state == "waiting"
    Path("data.csv").write_text("1\n2\n")
    project.wfexec("answer", "flow.wfsl", "approve", "yes=true")
    status = wfexec.resume(flow)
    assert status.state == "failed"
    assert "has changed since `count` used it" in str(status.to_json())
    assert wfexec.resume(flow, status.run, recovery="redo").state == "waiting"
    project.wfexec("answer", "flow.wfsl", "approve", "yes=true")
    assert wfexec.resume(flow).outputs["rows"] == 2

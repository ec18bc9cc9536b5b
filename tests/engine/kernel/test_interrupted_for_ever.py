"""Tests work that is interrupted, and never gets its resource back."""

import pytest

import wfexec

INNER = """workflow Inner {
    task routine { COPIES needs bed; wait 20 s }
    task urgent { keeps bed; priority 3; preempts }
    task leave { releases bed }
    start enables routine; start enables urgent after 50 ms; routine and urgent enables leave; leave enables end }"""
OUTER = "workflow Outer { task inner = Inner; start enables inner; inner enables end }"


@pytest.mark.parametrize("copies", ["", "for each n in [1, 2];"])
@pytest.mark.parametrize("workflow", ["Inner", "Outer"])
def test_the_workflow_is_stuck(project, copies, workflow):
    flow = project.flow(f"resource bed\n{INNER.replace('COPIES', copies)}\n{OUTER}")
    status = wfexec.run(flow, workflow=workflow)
    assert (status.state, status.fault.kind) == ("failed", "stuck")
    assert "waits for `bed`" in status.fault.message

"""Tests that the lines of progress name the copies that an earlier engine has begun."""


def test_an_answered_copy_is_named_by_its_item(project):
    project.flow("""workflow W { task ask -> (ok: bool) { for each who in ["ann", "bob"]; human "Approve?" }
        start enables ask; ask enables end }""")
    project.wfexec("flow.wfsl", code=3)
    assert "the answer to `ask[bob]`" in project.wfexec("answer", "flow.wfsl", "ask[bob]", "ok=yes").stdout
    lines = project.wfexec("resume", "flow.wfsl", code=3).stderr
    assert "ask[bob]: done" in lines
    assert "ask: done" not in lines

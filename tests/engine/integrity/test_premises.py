"""A run does not go on unasked once finished work has relied on an absent file or a variable that has changed."""

from pathlib import Path

import pytest

import wfexec

FLOW = """workflow W() -> (prices: list) {
    task a -> (p: int) { FIRST }
    task ok { human "Go on?" }
    task b -> (p: int) { SECOND }
    start enables a; a enables ok; ok enables b; b enables end(prices = [a.p, b.p]) }"""
STEPS = """
    import os
    from pathlib import Path
    RATE = Path(__file__).parent / "rate.txt"
    def if_there(): return int(RATE.read_text()) if RATE.exists() else 1
    def by_trying():
        try: return int(RATE.read_text())
        except OSError: return 1
    def flag(): return 2 if RATE.exists() else 1
    def write(): return RATE.write_text("2")
    def variable(): return int(os.environ.get("RATE", 1))
    def computed_variable(): return int(os.environ.get("ETAR"[::-1], 1))
    def token(): return len(os.environ["API_TOKEN"])
"""
IF_THERE = 'python "steps:if_there"'
VARIABLE = 'python "steps:variable"'
CONSTANT = "shell 'echo 5'"
FILE_READERS = [
    IF_THERE,
    'python "steps:by_trying"',
    'python "steps:flag"',
    """shell 'if [ -f "$here/rate.txt" ]; then cat "$here/rate.txt"; else echo 1; fi'""",
]
VARIABLE_READERS = [VARIABLE, 'python "steps:computed_variable"', "shell 'echo ${RATE:-1}'"]


def answered(project, first, second=None):
    wfexec.run(flow := project.flow(FLOW.replace("FIRST", first).replace("SECOND", second or first), STEPS))
    wfexec.open_run(flow).answer("ok")
    return flow


def prices_after(flow, recovery):
    if (status := wfexec.resume(flow, recovery=recovery)).state == "waiting":
        wfexec.open_run(flow).answer("ok")
        status = wfexec.resume(flow)
    return status.outputs["prices"]


def require_refusal(flow, words):
    for _ in range(2):
        with pytest.raises(wfexec.MixedVersions, match=words):
            wfexec.resume(flow)


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("recovery", "prices"), [("redo", [2, 2]), ("keep", [1, 2])])
@pytest.mark.parametrize("reader", FILE_READERS)
def test_a_file_that_has_appeared_is_a_change(project, reader, recovery, prices):
    flow = answered(project, reader)
    project.write("rate.txt", "2")
    require_refusal(flow, r"rate\.txt has appeared since `a` looked for it")
    assert prices_after(flow, recovery) == prices


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("recovery", "prices"), [("redo", [1, 1]), ("keep", [2, 1])])
@pytest.mark.parametrize("reader", FILE_READERS)
def test_a_file_that_later_work_does_without_is_a_change(project, reader, recovery, prices):
    project.write("rate.txt", "2")
    flow = answered(project, reader)
    Path("rate.txt").unlink()
    require_refusal(flow, r"rate\.txt .*has been removed since `a` used it")
    assert prices_after(flow, recovery) == prices


@pytest.mark.parametrize("creation", ['touch "$here/mark"', 'mkdir -p "$here/mark/inner"'])
def test_a_file_that_the_run_itself_creates_is_no_change(project, creation):
    look = """-> (is_there: bool) { shell '[ -e "$here/mark" ] && echo true || echo false' }"""
    text = f"""workflow W -> (seen: list) {{
        task before {look}; task create {{ shell '{creation}' }}; task after {look}
        start enables before; before enables create; create enables after
        after enables end(seen = [before.is_there, after.is_there]) }}"""
    assert wfexec.run(project.flow(text)).outputs == {"seen": [False, True]}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("first", "second"), [(IF_THERE, CONSTANT), (CONSTANT, IF_THERE), (VARIABLE, CONSTANT)])
def test_what_only_one_side_relies_on_stops_nothing(project, monkeypatch, first, second):
    flow = answered(project, first, second)
    project.write("rate.txt", "2")
    monkeypatch.setenv("RATE", "2")
    assert wfexec.resume(flow).state == "done"


def test_a_file_that_the_run_makes_itself_stops_nothing(project):
    text = FLOW.replace("FIRST", IF_THERE).replace("SECOND", IF_THERE).replace('human "Go on?"', 'python "steps:write"')
    assert wfexec.run(project.flow(text, STEPS)).outputs == {"prices": [1, 2]}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(("recovery", "prices"), [("redo", [1, 1]), ("keep", [2, 1])])
@pytest.mark.parametrize("reader", VARIABLE_READERS)
def test_a_variable_with_another_value_is_a_change(project, monkeypatch, reader, recovery, prices):
    monkeypatch.setenv("RATE", "2")
    flow = answered(project, reader)
    monkeypatch.delenv("RATE")
    require_refusal(flow, "the environment variable RATE has changed since `a` used it")
    assert prices_after(flow, recovery) == prices


@pytest.mark.long
def test_a_run_goes_on_once_the_variable_is_as_it_was(project, monkeypatch):
    flow = answered(project, 'python "steps:computed_variable"')
    monkeypatch.setenv("RATE", "2")
    require_refusal(flow, "RATE")
    monkeypatch.delenv("RATE")
    assert wfexec.resume(flow).outputs == {"prices": [1, 1]}


@pytest.mark.long_after_first_case
@pytest.mark.parametrize(
    ("name", "reader"),
    [("LOGIN", """shell 'echo ${#K}'; env K = secret("LOGIN")"""), ("API_TOKEN", 'python "steps:token"')],
)
def test_a_renewed_secret_stops_nothing(project, monkeypatch, name, reader):
    monkeypatch.setenv(name, "first")
    flow = answered(project, reader)
    monkeypatch.setenv(name, "second")
    assert wfexec.resume(flow).outputs == {"prices": [5, 6]}

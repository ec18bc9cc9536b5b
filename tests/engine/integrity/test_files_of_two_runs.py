"""Tests two runs at once that write different contents to one file beside the workflow."""

import pytest

import wfexec
from support import eventually

STEPS = """
    import os, time
    def fit(k):
        with open("model", "w") as file: file.write(str(k))
        while k == 1 and not os.path.exists("go"): time.sleep(0.02)
        return "model"
"""
WRITE = 'echo $k > "$here/model"'
AWAIT = 'until [ $k = 2 -o -e "$here/go" ]; do sleep 0.02; done'
READ = """task read -> (n: int) { shell 'cat "$here/model"' }"""


@pytest.mark.parametrize(
    ("tasks", "cause"),
    [
        ("""task t(k = k) -> (model: file) { python "steps:fit" }; t enables end""", "at the same time"),
        (f"""task t(k = k) {{ shell '{WRITE}; {AWAIT}; cat "$here/model"' }}; t enables end""", "at the same time"),
        (f"task t(k = k) {{ shell '{WRITE}; {AWAIT}' }}; {READ}; t enables read; read enables end", "has changed"),
        (
            f"""task t(k = k) {{ shell '{WRITE}' }}; task wait(k = k) {{ shell 'touch "$here/waits"; {AWAIT}' }}; {READ}
            t enables wait; wait enables read; read enables end""",
            "has changed",
        ),
    ],
)
def test_a_run_does_not_go_on_with_the_content_of_another(project, tasks, cause):
    project.flow(f"workflow W(k: int) {{ {tasks}; start enables t }}", STEPS)
    first = project.start("flow.wfsl", "k=1")
    eventually((project.folder / ("waits" if "waits" in tasks else "model")).exists)
    project.start("flow.wfsl", "k=2").communicate()
    project.write("go", "")
    assert cause in first.communicate()[1]
    assert first.returncode != 0
    assert wfexec.run("flow.wfsl", {"k": 1}, reuse=True).state == "done"
    assert (project.folder / "model").read_text().strip() == "1"

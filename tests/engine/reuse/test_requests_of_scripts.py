"""Tests that a script's request is made once if it changes a service, and every time if it only reads."""

import sys

import pytest

import wfexec
from support import one_task

API = """import httpx
def send(url): httpx.post(url, json=1)
def read(url): return httpx.get(url).status_code
"""
PYTHON = f'"{sys.executable}" -B "$here/tool.py"'


def methods_after_two_runs(project, service, script, outputs=""):
    project.write("api.py", API)
    project.flow(one_task(f"""(url = "{service.url}") {outputs} {{ shell '{script}' }}"""))
    status = [wfexec.run("flow.wfsl", reuse=True) for _ in range(2)][-1]
    return status, [request.method for request in service.requests]


@pytest.mark.parametrize(
    ("source", "methods"),
    [
        ("from api import send; send(URL)", ["POST"]),
        ("from urllib.request import urlopen; urlopen(URL, data=b'1')", ["POST"]),
        ("import httpx\nif httpx.get(URL).is_error: httpx.post(URL)", ["GET", "GET"]),
        ("import httpx; httpx.post(URL + '/oauth/token'); httpx.get(URL)", ["POST", "GET"] * 2),
    ],
)
def test_the_requests_of_a_python_script_are_observed(project, service, source, methods):
    project.write("tool.py", f"import sys; URL = sys.argv[1]\n{source}")
    assert methods_after_two_runs(project, service, f'{PYTHON} "$url"')[1] == methods


@pytest.mark.parametrize(
    ("script", "methods"),
    [
        ('curl -sK "$here/curl.cfg" "$url"', ["POST"]),
        ('curl -sK "$here/method.cfg" "$url"', ["POST"]),
        ('curl -sd 1 "$url" >> "$here/post.log"; tail -1 "$here/post.log"', ["POST"]),
        ('[ -e "$here/sent" ] || echo order > "$here/sent"; curl -sd 1 "$url"; echo 1 >> "$here/sent"', ["POST"]),
        ('curl -sf "$url" || { curl -d failed "$url"; exit 1; }', ["GET", "GET"]),
        ('curl -s "$url" > rows; sqlite3 scratch.db "create table t(v)" ".import rows t"', ["GET", "GET"]),
    ],
)
def test_a_shell_script_sends_a_change_once_and_reads_every_time(project, service, script, methods):
    project.write("curl.cfg", '# the order\ndata = "n=1"\n')
    project.write("method.cfg", 'request = "POST"\n')
    status, sent = methods_after_two_runs(project, service, script)
    assert (status.state, sent) == ("done", methods)


def test_a_script_that_may_only_have_read_is_neither_skipped_nor_repeated(project, service):
    script = 'if [ -n "$url" ]; then curl -so /dev/null "$url"; else curl -d 1 "$url"; fi; echo 1'
    status, _ = methods_after_two_runs(project, service, script, "-> (n: int)")
    assert "split it into two tasks" in status.fault.message

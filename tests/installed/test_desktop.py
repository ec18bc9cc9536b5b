"""The menu entry and the file association, as the freedesktop tools see them."""

import shutil
import subprocess

import pytest

from support import ROOT, eventually

TOOLS = ("desktop-file-validate", "update-mime-database", "gio")
pytestmark = pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"needs {', '.join(TOOLS)}")

REGISTER = ROOT / "packaging" / "desktop" / "register"


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


@pytest.fixture
def data(own_settings, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data"


def test_a_workflow_file_opens_in_the_registered_designer(project, data):
    designer = project.write("my $tools/wfdesigner", '#!/bin/sh\nprintf %s "$1" > "$1.opened"\n')
    designer.chmod(0o755)
    flow, entry = project.flow("workflow W {}"), data / "applications" / "wfstudio.desktop"
    output_of(REGISTER, designer)

    assert output_of("desktop-file-validate", entry) == ""
    about_file = output_of("gio", "info", "--attributes", "standard::content-type,standard::icon", flow)
    assert "content-type: text/x-wfsl" in about_file
    assert "icon: wfstudio" in about_file
    assert "wfstudio.desktop" in output_of("gio", "mime", "text/x-wfsl")

    output_of("gio", "launch", entry, flow)
    opened = flow.with_suffix(".wfsl.opened")
    assert eventually(lambda: opened.exists() and opened.read_text()) == str(flow)


def test_a_designer_that_is_not_there_is_not_registered(data):
    done = subprocess.run([REGISTER, data / "wfdesigner"], capture_output=True, text=True)
    assert (done.returncode, data.exists()) == (2, False)
    assert "give the path of wfdesigner" in done.stderr

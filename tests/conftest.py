import compileall
import os
import shutil
import signal
import subprocess

import pytest
from hypothesis import HealthCheck, settings

from support import ROOT, Project
from support.clusters import DaskCluster
from support.environments import Environment
from support.servers import Postgres, Service

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, which doubles the cost of loading NumPy
# A shell starts its background jobs deaf to Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


def pytest_sessionstart():
    """As an install does. Where Python may write no bytecode, each command would otherwise compile the product."""
    for folder in ("dsl", "engine", "designer"):
        compileall.compile_dir(ROOT / folder, quiet=1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Leaves to `make test-long` the tests that start a Dask cluster, and the further cases of slow tests."""
    seen = set()
    for item in items:
        is_further_case = item.function in seen and item.get_closest_marker("long_after_first_case")
        if is_further_case or {"dask", "shared_dask"} & set(item.fixturenames):
            item.add_marker("long")
        else:
            seen.add(item.function)


@pytest.fixture
def dask(tmp_path_factory):
    """A cluster of the test's own, which has yet to be started."""
    yield (cluster := DaskCluster(tmp_path_factory.mktemp("dask")))
    cluster.kill()


@pytest.fixture(scope="session")
def shared_dask(tmp_path_factory):
    yield (cluster := DaskCluster(tmp_path_factory.mktemp("dask")).start(workers=2))
    cluster.kill()


@pytest.fixture
def own_settings(tmp_path, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture
def display(own_settings):
    """The environment of a program on a real X server."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    reading, writing = os.pipe()
    # A server that resets as its last client leaves turns away whoever connects just then.
    command = ["Xvfb", "-displayfd", str(writing), "-screen", "0", "1500x930x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, pass_fds=[writing]) as server, os.fdopen(reading) as answer:
        os.close(writing)
        yield os.environ | {"DISPLAY": f":{answer.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
        server.terminate()


@pytest.fixture
def user(qtbot, own_settings, project):
    """Someone at a window in which no file is open."""
    from support.user import User

    yield (someone := User(project))
    someone.leave()


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty folder, with a space in its name, that is also the current one."""
    folder = tmp_path / "a project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return Project(folder)


@pytest.fixture
def environment(project):
    """A Python environment without wfstudio, in the project's folder `env`."""
    return Environment(project.folder / "env")


@pytest.fixture(params=["processes", "threads"])
def site(request):
    return request.param


@pytest.fixture
def postgres():
    """Makes empty databases on the server that `.ci/with-postgres` has started."""
    if "TEST_POSTGRES" not in os.environ:
        pytest.skip("needs PostgreSQL: run `.ci/with-postgres make test`")
    return Postgres(os.environ["TEST_POSTGRES"])


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request):
    return "store" if request.param == "sqlite" else request.getfixturevalue("postgres").database()


@pytest.fixture
def service():
    with Service() as running:
        yield running

import pytest

from clusters import DaskCluster


@pytest.fixture(scope="session")
def shared_dask(tmp_path_factory):
    yield (cluster := DaskCluster(tmp_path_factory.mktemp("dask")).start(workers=2))
    cluster.kill()


@pytest.fixture
def dask(tmp_path_factory):
    """A cluster of the test's own, which has yet to be started."""
    yield (cluster := DaskCluster(tmp_path_factory.mktemp("dask")))
    cluster.kill()

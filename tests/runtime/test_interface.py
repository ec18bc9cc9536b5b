from importlib import import_module

import pytest


@pytest.mark.parametrize("module", ["wfsl", "wfexec", "wfexec.backstage"])
def test_every_listed_name_can_be_had(module):
    found = import_module(module)
    assert [getattr(getattr(found, name), "__name__", name) for name in found.__all__] == found.__all__

"""The script that a user's own interpreter is started with. It makes two of our packages importable, and no others.

Any Python 3 may be given this, so it uses no newer syntax.
"""

import os
import sys

_OLDEST = (3, 9)

if sys.version_info[:2] < _OLDEST:
    sys.exit("it is Python " + sys.version.split()[0] + ", and tasks need 3.9 or later")

# Python has put this script's folder first, where our modules would hide those of the same names.
sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != os.path.dirname(os.path.realpath(__file__))]


def _load(package: str, folder: str) -> None:
    from importlib.util import module_from_spec, spec_from_file_location

    spec = spec_from_file_location(package, os.path.join(folder, "__init__.py"), submodule_search_locations=[folder])
    assert spec and spec.loader
    sys.modules[package] = module = module_from_spec(spec)
    spec.loader.exec_module(module)


# A process of `multiprocessing` runs this too, and may need `wfexec` to import the user's module.
_load("wfsl", os.environ["WFEXEC_LANGUAGE_FOLDER"])
_load("wfexec", os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

if __name__ == "__main__":
    from wfexec.operations.interpreter_server import main

    main()

"""Makes Python environments in which nothing of ours is installed."""

import json
import os
import subprocess
import sys
from pathlib import Path

_FINDER = """
import importlib.util, json, os
names = ("numpy", "pandas", "dateutil", "six", "pytz", "tzdata")
specs = filter(None, map(importlib.util.find_spec, names))
print(json.dumps([os.path.dirname(one.origin) if one.submodule_search_locations else one.origin for one in specs]))
"""


class Environment:
    """A virtual environment of the Python that TEST_PYTHON names, or else of this one. It shares that one's pandas."""

    def __init__(self, folder):
        base = os.environ.get("TEST_PYTHON", sys.executable)
        subprocess.run([base, "-m", "venv", "--without-pip", folder], check=True)
        self.folder = folder
        self.python = folder / "bin" / "python"
        (self.packages,) = {path.resolve() for path in folder.glob("lib/python3*/site-packages")}
        for path in map(Path, json.loads(subprocess.check_output([base, "-c", _FINDER]))):
            for part in path.parent.glob(f"{path.stem}[.-]*") if path.is_file() else path.parent.glob(f"{path.name}*"):
                if not part.name.endswith("-stubs") and not (self.packages / part.name).exists():
                    (self.packages / part.name).symlink_to(part)

    def install(self, name, version, source="", requires=""):
        for old in self.packages.glob(f"{name}-*.dist-info"):
            (old / "METADATA").unlink()
            old.rmdir()
        metadata = self.packages / f"{name}-{version}.dist-info"
        metadata.mkdir()
        requirement = f"Requires-Dist: {requires}\n" if requires else ""
        (metadata / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{requirement}")
        (self.packages / f"{name}.py").write_text(source)

"""Run by an installation's own interpreter: prints what its window shows, with no file open and then with one."""

import json
import sys
import time
from pathlib import Path

from wfdesigner.look import outline_of_icon
from wfdesigner.startup import start_qt
from wfdesigner.window.main import MainWindow
from wfresources.icons import ICONS

application = start_qt(headless=True)
window = MainWindow()
window.show()
samples = window.welcome.samples.count()
window.filing.open(Path(sys.argv[1]))
library = window.workspace.library
while not (window.document.is_drawn and library.offered()):
    application.processEvents()
    time.sleep(0.01)

seen = {
    "samples": samples,
    "library": sorted({part.path.name for part in library.offered()}),
    "icons": [name for name in ICONS if not outline_of_icon(name, 16).isEmpty()],
    "cards": len(window.document.sheet.picture.boxes),
}
print(json.dumps(seen))

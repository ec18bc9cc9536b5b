"""The window's commands that have buttons beside the results."""

from typing import NamedTuple

from PySide6.QtGui import QAction


class Offers(NamedTuple):
    simulate: QAction
    heat: QAction
    film: QAction
    save_report: QAction
    save_tables: QAction
    fit_times: QAction

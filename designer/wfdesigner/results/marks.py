"""The colours, signs and words that all views of the results share."""

from functools import cache

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap
from PySide6.QtWidgets import QLabel

import wfexec
from wfresources.themes import Theme

VERDICT_PHASES = {"met": "succeeded", "missed": "failed", "unstable": "failed", "unclear": "queued"}
_DOT, _MARGIN, _SHARPNESS = 14, 2, 3


def series_colour(number: int, theme: Theme) -> str:
    return theme.series[number % len(theme.series)]


def colours_of(simulation: "wfexec.Simulation | None", theme: Theme) -> dict[str, str]:
    """By scenario, in the order that the report has too."""
    return {
        name: series_colour(number, theme) for number, name in enumerate(simulation.scenarios if simulation else ())
    }


@cache
def dot(colour: str) -> QPixmap:
    pixmap = QPixmap(_DOT * _SHARPNESS, _DOT * _SHARPNESS)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawEllipse(pixmap.rect().marginsRemoved(QMargins() + _MARGIN * _SHARPNESS))
    pixmap.setDevicePixelRatio(_SHARPNESS)
    return pixmap


def swatch(colour: str) -> QLabel:
    label = QLabel(pixmap=dot(colour))
    label.setFixedWidth(_DOT)
    return label


def change_in_words(difference: "wfexec.Difference") -> str:
    """An arrow and no colour, since only the user knows whether more is better."""
    if difference.is_clear:
        return f"{'▲' if difference.verdict == 'higher' else '▼'} {difference.amount[1:]}"
    return "too few to tell" if difference.ci95 is None else difference.verdict


def change_in_full(difference: "wfexec.Difference", base: str) -> str:
    return f"Against {base}: {difference.verdict} ({difference.amount}), paired by replication."

"""Writes the canvas's picture to a file, in the light theme."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QImageWriter, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from wfdesigner.canvas.gauges import Gauge
from wfdesigner.canvas.ink import rect_of
from wfdesigner.canvas.scene import Scene
from wfdesigner.document.draft import Draft
from wfdesigner.document.sheet import lay_out
from wfdesigner.look import font
from wfdesigner.running.loads import Whereabouts
from wfexec import Refusal, backstage
from wfresources.themes import LIGHT
from wfsl import Problem, Program
from wfsl.api import refuse_errors
from wfsl.check.program import check_program
from wfsl.diagram.geometry import Rect
from wfsl.diagram.picture import Picture, scale_for
from wfsl.diagram.progress import Progress
from wfsl.reading.files import read_program

FORMATS = ("png", "svg", "pdf", "dot")
_MARGIN, _CAPTION = 32, 52
_Paint = Callable[[QPaintDevice], None]


class ExportError(Exception):
    """The message names the cause."""


@dataclass(frozen=True, slots=True)
class Markings:
    """What a run or a simulation has laid over a picture, by node, and the words that say so."""

    progress: Mapping[str, Progress] = field(default_factory=dict)
    gauges: Mapping[str, Gauge] = field(default_factory=dict)
    caption: str = ""
    whereabouts: Mapping[str, Whereabouts] = field(default_factory=dict)


def export_file(file: Path, out: Path) -> list[Problem]:
    """Draws a file's main workflow, and returns the problems that it has."""
    draft = Draft(read_program(file))
    problems = check_program(draft.program)
    if (place := draft.nearest(None)) is None:
        refuse_errors(problems)
        raise ExportError(f"`{file}` has no workflow to draw; add one, or name the file that imports this")
    export_picture(lay_out(draft, place).picture, Markings(), out, draft.program)
    return problems


def export_picture(picture: Picture, markings: Markings, out: Path, program: Program, scale: float = 2) -> None:
    if (format := out.suffix.lower().removeprefix(".")) not in FORMATS:
        raise ExportError(f"cannot tell what to write from the name `{out.name}`; end it with .png, .svg, .pdf or .dot")
    try:
        backstage.save_export(out, rendered(picture, markings, format, scale), program)
    except Refusal as refusal:
        raise ExportError(str(refusal)) from None


def size_of(picture: Picture, markings: Markings, format: str, scale: float) -> QSize:
    page = _page_of(picture, markings)
    scale = scale_for(page, format, scale)
    return QSize(ceil(page.width * scale), ceil(page.height * scale))


def rendered(picture: Picture, markings: Markings, format: str, scale: float = 2) -> bytes:
    """`scale` is pixels to the unit, for PNG."""
    if format == "dot":
        from wfsl.diagram.dot import to_dot  # slow to load

        # DOT shows nothing of a simulation, so only a run's caption belongs there.
        return to_dot(picture, markings.progress, caption=markings.caption * bool(markings.progress)).encode()
    scene = Scene(LIGHT, is_on_screen=False)
    scene.show_picture(picture, LIGHT)
    scene.show_progress(markings.progress)
    scene.show_gauges(markings.gauges)
    scene.show_whereabouts(markings.whereabouts)
    page, size = _page_of(picture, markings), size_of(picture, markings, format, scale)

    def paint(device: QPaintDevice) -> None:
        target = QRectF(0, 0, size.width(), size.height())
        with QPainter(device) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.LosslessImageRendering)
            painter.fillRect(target, Qt.GlobalColor.white)
            scene.render(painter, target, rect_of(page))
            if markings.caption:
                painter.scale(size.width() / page.width, size.width() / page.width)
                painter.setFont(font(13, QFont.Weight.DemiBold))
                painter.setPen(QColor(LIGHT.text))
                room = QRectF(_MARGIN, page.height - _CAPTION, page.width - 2 * _MARGIN, _CAPTION)
                painter.drawText(room, Qt.TextFlag.TextWordWrap, markings.caption)

    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    _WRITERS[format](buffer, size, paint)
    return bytes(buffer.data().data())


def _page_of(picture: Picture, markings: Markings) -> Rect:
    return picture.bounds.grown(_MARGIN + _CAPTION * bool(markings.caption))


def _write_png(buffer: QBuffer, size: QSize, paint: _Paint) -> None:
    image = QImage(size, QImage.Format.Format_RGB32)
    paint(image)
    QImageWriter(buffer, b"png").write(image)


def _write_svg(buffer: QBuffer, size: QSize, paint: _Paint) -> None:
    generator = QSvgGenerator()
    generator.setOutputDevice(buffer)
    generator.setSize(size)
    generator.setViewBox(QRectF(0, 0, size.width(), size.height()))
    paint(generator)


def _write_pdf(buffer: QBuffer, size: QSize, paint: _Paint) -> None:
    writer = QPdfWriter(buffer)
    writer.setResolution(72)
    writer.setPageSize(QPageSize(QSizeF(size), QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    paint(writer)


_WRITERS = {"png": _write_png, "svg": _write_svg, "pdf": _write_pdf}

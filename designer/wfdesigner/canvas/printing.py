"""Writes the canvas's picture to a file, in the light theme."""

from collections.abc import Callable, Mapping
from math import ceil
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QImage, QImageWriter, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from wfdesigner.canvas.ink import rect_of
from wfdesigner.canvas.scene import Scene
from wfdesigner.document.draft import read_draft
from wfdesigner.document.sheet import Sheet, lay_out
from wfresources.themes import LIGHT
from wfsl import InvalidWorkflow, Problem
from wfsl.diagram.picture import scale_for
from wfsl.diagram.progress import Progress

_MARGIN = 32
_Paint = Callable[[QPaintDevice], None]


class ExportError(Exception):
    """The message names the cause."""


def export_file(file: Path, out: Path) -> tuple[Problem, ...]:
    """Draws a file's main workflow, and returns the problems that it has."""
    draft = read_draft(file)
    if place := draft.nearest(None):
        export_sheet(lay_out(draft, place), {}, out)
        return draft.problems
    raise InvalidWorkflow(draft.problems) if draft.has_errors else ExportError(f"`{file}` has no workflow to draw")


def export_sheet(sheet: Sheet, progress: Mapping[str, Progress], out: Path) -> None:
    format = out.suffix.lower().removeprefix(".")
    if format not in _WRITERS:
        raise ExportError(f"cannot tell what to write from the name `{out.name}`; end it with .png, .svg or .pdf")
    scene = Scene(LIGHT, is_on_screen=False)
    scene.show_sheet(sheet, LIGHT)
    scene.show_progress(progress)
    page = sheet.picture.bounds.grown(_MARGIN)
    scale = scale_for(page, format)
    size = QSize(ceil(page.width * scale), ceil(page.height * scale))

    def paint(device: QPaintDevice) -> None:
        target = QRectF(0, 0, size.width(), size.height())
        with QPainter(device) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.LosslessImageRendering)
            painter.fillRect(target, Qt.GlobalColor.white)
            scene.render(painter, target, rect_of(page))

    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    _WRITERS[format](buffer, size, paint)
    try:
        out.write_bytes(buffer.data().data())
    except OSError as error:
        raise ExportError(f"cannot write `{out}`: {error.strerror}") from None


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

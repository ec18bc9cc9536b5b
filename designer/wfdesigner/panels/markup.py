"""Sets a report's sections as rich text. This is the only place where users' text meets markup, and all is escaped."""

from html import escape

from PySide6.QtCore import QUrl
from PySide6.QtGui import QFontDatabase

from wfdesigner.panels.reports import Row, Section
from wfresources.themes import Theme


def markup_of(sections: tuple[Section, ...], theme: Theme) -> str:
    return "".join(_section(section, theme) for section in sections if section.rows or section.text)


def _section(section: Section, theme: Theme) -> str:
    style = f"margin: 18px 0 5px 0; font-size: 11px; font-weight: 600; color: {theme.quiet_text}"
    heading = f'<p style="{style}">{escape(section.heading.upper())}</p>' if section.heading else ""
    rows = "".join(_row(row, theme) for row in section.rows)
    table = f'<table width="100%" cellspacing="0">{rows}</table>' if rows else ""
    return heading + (_text(section, theme) if section.text else "") + table


def _text(section: Section, theme: Theme) -> str:
    text = escape(section.text)
    if section.is_alarm:
        alarm = theme.phases["failed"]
        return _box(text, alarm.fill, f"color: {alarm.line}")
    if section.is_code:
        family = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        return _box(text, theme.canvas, f"font-family: '{family}'; font-size: 11px")
    aside = "" if section.heading else f"margin-top: 18px; color: {theme.quiet_text}"
    return f'<p style="white-space: pre-wrap; margin: 0; {aside}">{text}</p>'


def _box(text: str, fill: str, style: str) -> str:
    cell = f'<td bgcolor="{fill}" style="white-space: pre-wrap; {style}">{text}</td>'
    return f'<table width="100%" cellspacing="0" cellpadding="8" style="margin-bottom: 4px"><tr>{cell}</tr></table>'


def _row(row: Row, theme: Theme) -> str:
    text, cell = escape(row.text), "padding: 3px 6px 3px 0; white-space: pre-wrap"
    if row.file:
        address = escape(QUrl.fromLocalFile(row.file).toString(QUrl.ComponentFormattingOption.FullyEncoded))
        text = f'<a href="{address}" style="color: {theme.accent}; text-decoration: none">{text}</a>'
    name = f'<td width="34%" style="{cell}; color: {theme.quiet_text}">{escape(row.name)}</td>'
    return f'<tr>{name}<td width="66%" style="{cell}">{text}</td></tr>'

"""Writes the profiles as one page. Every text from the data is escaped."""

from html import escape
from pathlib import Path
from typing import Any

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2230; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .3rem .8rem .3rem 0; border-bottom: 1px solid #e2e5eb }
th, p { color: #5d6678 }
"""
HEADINGS = ("Column", "Kind", "Missing", "Distinct", "Summary")


def write(profiles: list[dict[str, Any]], concerns: list[str], report: str) -> None:
    items = "".join(f"<li>{escape(concern)}</li>\n" for concern in concerns)
    parts = [
        f'<!doctype html>\n<meta charset="utf-8">\n<title>CSV profile</title>\n<style>{STYLE}</style>',
        "<h1>CSV profile</h1>\n<h2>Concerns</h2>",
        f"<ul>\n{items}</ul>" if items else "<p>None.</p>",
        *map(_section, profiles),
    ]
    Path(report).write_text("\n".join(parts) + "\n", encoding="utf-8", errors="replace")


def _section(profile: dict[str, Any]) -> str:
    rows = [_row("th", HEADINGS)]
    for column in profile["columns"]:
        counts = f"{column['missing']:,}", f"{column['distinct']:,}"
        rows.append(_row("td", (column["name"], column["kind"], *counts, _summary(column))))
    size = f"{profile['rows']:,} rows, {len(profile['columns']):,} columns"
    return f"<h2>{escape(profile['file'])}</h2>\n<p>{size}</p>\n<table>\n{''.join(rows)}</table>"


def _summary(column: dict[str, Any]) -> str:
    pattern = {"number": "{} {:,.6g}", "text": "{} ({:,})"}.get(column["kind"], "{} {}")
    return " · ".join(pattern.format(*item) for item in column["summary"].items())


def _row(tag: str, cells: tuple[str, ...]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>\n"

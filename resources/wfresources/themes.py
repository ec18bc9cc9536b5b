"""The colours of the light and the dark theme, and what else tells states and arrows apart."""

from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import NamedTuple

_HERE = Path(__file__).parent


class Tone(NamedTuple):
    line: str
    fill: str


class Phase(NamedTuple):
    word: str
    glyph: str  # for pictures that have no icons


PHASES = {
    "queued": Phase("Queued", "…"),
    "executing": Phase("Executing", "▶"),
    "repairing": Phase("Under repair", "↻"),
    "asking": Phase("Waiting for a person", "?"),
    "succeeded": Phase("Succeeded", "✓"),
    "failed": Phase("Failed", "✕"),
    "cancelled": Phase("Cancelled", "–"),
}

# Dashes and gaps, in widths of the line.
DASHES: dict[str, tuple[float, ...]] = {"plain": (), "failure": (4, 3), "delay": (0.1, 2.8), "cancel": (7, 3, 0.1, 3)}

_PHASE_OF_KIND = {"success": "succeeded", "fail": "failed", "failure": "failed", "missing": "failed"}


@dataclass(frozen=True, eq=False)
class Theme:
    name: str
    panel: str
    canvas: str
    grid: str
    card: str
    outline: str
    rule: str
    hover: str
    text: str
    quiet_text: str
    faint_text: str
    accent: str
    accent_fill: str
    on_accent: str
    strokes: dict[str, str]
    phases: dict[str, Tone]  # hues after Okabe and Ito's, which stay apart for the colour-blind
    series: tuple[str, ...]  # for charts, after the same
    heat: tuple[str, ...]  # from no wait to the longest; they differ in lightness too
    followed: str  # the case that is followed through an animation

    def tone_of(self, kind: str) -> Tone:
        """The colours of a kind of node while no run touches it."""
        if kind in _PHASE_OF_KIND:
            return self.phases[_PHASE_OF_KIND[kind]]
        if kind in ("start", "initial"):
            return Tone(self.accent, self.accent_fill)
        return Tone(self.quiet_text if kind in ("end", "stop") else self.outline, self.card)

    def style_sheet(self, font: str, code_font: str) -> str:
        tones = {
            f"{name}_{part}": colour for name, tone in self.phases.items() for part, colour in tone._asdict().items()
        }
        more = {"font": font, "code_font": code_font, "arrow": (_HERE / "arrow.svg").as_posix()}
        more["tick"] = (_HERE / f"tick-{self.name}.svg").as_posix()
        return Template((_HERE / "window.qss").read_text("utf-8")).substitute(vars(self) | tones | more)


LIGHT = Theme(
    name="light",
    panel="#ffffff",
    canvas="#f7f8fa",
    grid="#d3d7df",
    card="#ffffff",
    outline="#b9c0cc",
    rule="#e2e5eb",
    hover="#eef0f4",
    text="#1c2230",
    quiet_text="#5d6678",
    faint_text="#a3aab8",
    accent="#5753d9",
    accent_fill="#eeedfd",
    on_accent="#ffffff",
    strokes={"plain": "#7d8698", "failure": "#c8480f", "delay": "#9a6700", "cancel": "#a8488a"},
    phases={
        "queued": Tone("#a86f00", "#fff6df"),
        "executing": Tone("#0b72c4", "#e3f1fd"),
        "repairing": Tone("#a8488a", "#faeaf5"),
        "asking": Tone("#4b3fa8", "#edeafb"),
        "succeeded": Tone("#00855f", "#e4f6ef"),
        "failed": Tone("#c8480f", "#fdece4"),
        "cancelled": Tone("#6b7385", "#eceef2"),
    },
    series=("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b7385"),
    heat=("#fbdf8e", "#f7a13c", "#e2503c", "#a3123f"),
    followed="#0a7f8c",
)

DARK = Theme(
    name="dark",
    panel="#1e212a",
    canvas="#15171e",
    grid="#323744",
    card="#252934",
    outline="#4a5163",
    rule="#313644",
    hover="#2d3240",
    text="#e8eaf0",
    quiet_text="#a0a8b9",
    faint_text="#626a7c",
    accent="#9b98ff",
    accent_fill="#2f2f58",
    on_accent="#15152e",
    strokes={"plain": "#8089a0", "failure": "#f58a58", "delay": "#e0b040", "cancel": "#dc8fc2"},
    phases={
        "queued": Tone("#e6b43c", "#37301c"),
        "executing": Tone("#5cb4f5", "#19324a"),
        "repairing": Tone("#dc8fc2", "#3b2636"),
        "asking": Tone("#c3b9ff", "#2c2850"),
        "succeeded": Tone("#3fc79a", "#18352f"),
        "failed": Tone("#f58a58", "#40271f"),
        "cancelled": Tone("#98a0b2", "#2b2f3a"),
    },
    series=("#56b4e9", "#f0b030", "#2fc49b", "#dc8fc2", "#f0e442", "#f5793a", "#a0a8b9"),
    heat=("#f3dc9a", "#f7a13c", "#f0603f", "#e0245e"),
    followed="#4fdbe8",
)

THEMES = {theme.name: theme for theme in (LIGHT, DARK)}

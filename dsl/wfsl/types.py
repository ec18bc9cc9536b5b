"""Types whose names have been looked up, and the rules for which type accepts which."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

NUMBERS = ("int", "real", "duration")
PATHS = ("file", "folder")
TEXTS = ("text", *PATHS)


@dataclass(frozen=True)
class Type:
    base: str  # the built-in type that it comes down to
    item: Type | None = None
    lineage: tuple[str, ...] = ()  # the declared types that it is, from its own name upwards
    choices: tuple[object, ...] | None = None

    def __str__(self) -> str:
        if self.lineage:
            return self.lineage[0]
        return f"list[{self.item}]" if self.item else self.base

    def to_json(self) -> dict[str, Any]:
        parts = {"item": self.item and self.item.to_json(), "lineage": self.lineage, "choices": self.choices}
        return {"base": self.base} | {k: list(v) if isinstance(v, tuple) else v for k, v in parts.items() if v}

    @classmethod
    def from_json(cls, parts: dict[str, Any]) -> Type:
        item = cls.from_json(parts["item"]) if "item" in parts else None
        return cls(parts["base"], item, tuple(parts.get("lineage", ())), tuple(parts.get("choices", ())) or None)

    @property
    def holds_paths(self) -> bool:
        return self.item.holds_paths if self.item else self.base in PATHS

    @property
    def holds_text(self) -> bool:
        return self.item.holds_text if self.item else self.base == "text"

    @property
    def may_hide_paths(self) -> bool:
        return self.item.may_hide_paths if self.item else self.base in ("any", "list", "record")

    def may_hold(self, other: Type) -> bool:
        """Tells whether a value of the other type could be valid here. What stays in doubt is checked in the run."""
        if "any" in (self.base, other.base):
            return True
        if self.lineage and other.lineage and str(self) not in other.lineage and str(other) not in self.lineage:
            return False
        if self.base == other.base:
            return not (self.item and other.item) or self.item.may_hold(other.item)
        if self.base in NUMBERS and other.base in NUMBERS:
            return self.base != "int"
        return self.base in TEXTS and other.base in TEXTS and "text" in (self.base, other.base)


BUILT_IN_TYPES = {name: Type(name) for name in (*NUMBERS, *TEXTS, "bool", "list", "record", "any")}
INT, REAL, DURATION, TEXT, FILE, FOLDER, BOOL, LIST, RECORD, ANY = BUILT_IN_TYPES.values()


def list_of(item: Type) -> Type:
    return LIST if item == ANY else Type("list", item)

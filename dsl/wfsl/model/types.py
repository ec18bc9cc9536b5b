"""Types with their names looked up, and which may stand for which."""

from dataclasses import dataclass

NUMBERS = ("int", "real", "duration")
PATHS = ("file", "folder")
TEXTS = ("text", *PATHS)


@dataclass(frozen=True, slots=True)
class Type:
    base: str  # the built-in type that it comes down to
    item: "Type | None" = None
    lineage: tuple[str, ...] = ()  # the declared types that it is, from its own name upwards
    choices: tuple[object, ...] | None = None

    def __str__(self) -> str:
        if self.lineage:
            return self.lineage[0]
        return f"list[{self.item}]" if self.item else self.base

    @property
    def holds_paths(self) -> bool:
        return self.item.holds_paths if self.item else self.base in PATHS

    def may_hold(self, other: "Type") -> bool:
        """False only if a value of the other type is surely a mistake here. The run checks the rest."""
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

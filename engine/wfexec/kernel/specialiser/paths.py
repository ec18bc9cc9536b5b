"""The ways through a function that is being specialised, and how they are joined again."""

from __future__ import annotations

from dataclasses import MISSING, dataclass, field, fields
from types import FunctionType

from wfexec.kernel.specialiser.output import Block, Line, Output
from wfexec.kernel.specialiser.values import Code, Constant, Facts, Unmade, Value, Variables, are_same, is_pure

RESULT = "result"  # among the variables of a path that has returned


@dataclass(slots=True)
class Path:
    """One way through a function so far. What is written next goes to the end of its block."""

    output: Output
    function: FunctionType
    block: Block
    variables: Variables
    shared: frozenset[str] = field(default_factory=frozenset)  # the variables that a loop around it assigns
    stored: dict[tuple[str, str], Value] = field(default_factory=dict)  # by variable and attribute, what is there now
    jump: str = ""  # `return`, `break` or `continue`, once it has met one

    def inside(self, block: Block) -> Path:
        return Path(self.output, self.function, block, dict(self.variables), self.shared, dict(self.stored))

    def forget(self, attribute: str | None) -> None:
        """Drops what it knows of this attribute of any object, or with no name of all attributes."""
        self.output.changes.append(attribute)
        self.stored = {key: one for key, one in self.stored.items() if attribute not in (None, key[1])}

    def write(self, text: str) -> None:
        self.block.append(Line(text))

    def text_of(self, value: Value) -> str:
        """Gives an expression for a value that is stored or passed on, so an unmade object is made now."""
        if type(value) is Unmade and value.kind not in (tuple, list):
            return self.construct(value.kind, value.parts, is_droppable=True).text
        return self.output.text_of(value)

    def hold(self, value: Value, name: str = "value", position: int | None = None) -> Value:
        """Gives the value in a form that can be read again and later, by putting it in a variable if need be."""
        if type(value) is not Code or value.is_variable:
            return value
        variable = self.output.new_variable(name)
        line = Line(f"{variable} = {value.text}", variable if value.is_pure else "")
        self.block.insert(len(self.block) if position is None else position, line)
        return Code(variable, is_variable=True, facts=value.facts)

    def assign(self, name: str, value: Value) -> None:
        if name in self.shared:
            self.write(f"{self.output.text_of(self.variables[name])} = {self.text_of(value)}")
        else:
            self.variables[name] = self.hold(value, name)

    def construct(
        self, kind: type, parts: dict[str, Value], facts: Facts | None = None, is_droppable: bool = False
    ) -> Code:
        """Writes what the constructor of a dataclass would do, which spares a call."""
        facts = facts or Facts(kind)
        known = {name: fact for name, fact in facts.attributes.items() if type(fact) is Constant} | parts
        texts = {}
        for one in fields(kind):
            if one.name not in known and one.default_factory is MISSING:
                known[one.name] = Constant(one.default)
            if one.name in known:
                texts[one.name] = self.text_of(known[one.name])
            else:
                factory = self.text_of(Constant(one.default_factory))
                texts[one.name] = {dict: "{}", list: "[]"}.get(one.default_factory, f"{factory}()")  # type: ignore[call-overload]
        variable = self.output.new_variable(kind.__name__.lower())
        purpose = variable if is_droppable else ""
        new, owner = self.text_of(Constant(object.__new__)), self.text_of(Constant(kind))
        self.block.append(Line(f"{variable} = {new}({owner})", purpose))
        self.block += (Line(f"{variable}.{name} = {text}", purpose) for name, text in texts.items())
        self.stored |= {(variable, name): value for name, value in known.items()}
        return Code(variable, is_variable=True, facts=facts)

    def join(self, ends: list[Path], names: list[str] | None = None) -> None:
        """Goes on after the paths that began inside it. A variable in which they differ gets a new name."""
        others = [end.stored for end in ends[1:]]
        self.stored = {
            key: value
            for key, value in ends[0].stored.items()
            if all(key in stored and are_same(stored[key], value) for stored in others)
        }
        for name in list(ends[0].variables) if names is None else names:
            if any(name not in end.variables for end in ends):
                self.variables.pop(name, None)
            elif all(are_same(end.variables[name], ends[0].variables[name]) for end in ends[1:]):
                self.variables[name] = ends[0].hold(ends[0].variables[name], name)
            else:
                self.variables[name] = self._joined(name, ends)

    def _joined(self, name: str, ends: list[Path]) -> Value:
        variable = self.output.new_variable(name)
        for end in ends:
            value = end.variables[name]
            end.block.append(Line(f"{variable} = {end.text_of(value)}", variable if is_pure(value) else ""))
        facts = [getattr(end.variables[name], "facts", None) for end in ends]
        return Code(variable, is_variable=True, facts=facts[0] if all(one is facts[0] for one in facts) else None)

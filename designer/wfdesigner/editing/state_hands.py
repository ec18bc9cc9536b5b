"""Edits on a task's state diagram."""

from collections.abc import Callable, Mapping

from wfdesigner.editing import parts, spacing
from wfdesigner.editing.hands import Hands, Landing
from wfdesigner.editing.parts import Part
from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.edit import states, words
from wfsl.edit.connecting import Link
from wfsl.edit.renaming import rename_state
from wfsl.edit.revision import Revision
from wfsl.edit.words import BadEdit

_ROOM = 130
_FIRST_NAMES = {"state": "working", "success": "succeeded", "failure": "refused"}


class StateHands(Hands):
    parts = parts.STATES

    def add(self, part: Part, landing: Landing) -> None:
        at, after, onto, _ = landing
        if part.kind not in _FIRST_NAMES:
            raise BadEdit("a state diagram holds only states; go back out to add a task")
        state = words.unused(words.name_from(part.label or _FIRST_NAMES[part.kind], "state"), self._taken)
        middle = spacing.free_spot(self.picture.boxes.values(), self.picture.bounds.centre, spacing.PILL)
        spot = at or (self.spot_after(after, spacing.PILL, gap=80) if after else middle)

        def edit(revision: Revision, name: str) -> list[Key]:
            if onto and part.kind == "state":
                states.insert_state(revision, name, state, *self._own(*onto[:2]))
            elif after:
                states.add_transition(revision, name, *self._own(after, state))
            states.set_role(revision, name, state, part.kind)
            return [state]

        self.edit(edit, self._with_room(state, spot, onto if part.kind == "state" else None))

    def connect(self, source: str, target: str, link: Link) -> None:
        self.edit(lambda revision, name: states.add_transition(revision, name, *self._own(source, target)))

    def insert(self, node: str, at: Point, arrow: ArrowKey) -> None:
        self.edit(
            lambda revision, name: states.insert_state(revision, name, node, *self._own(*arrow[:2])),
            self._with_room(node, at, arrow),
        )

    def delete(self, mends: bool = False) -> None:
        keys = self.document.selection
        self._own(*(end for key in keys for end in ([key] if isinstance(key, str) else key[:2])))
        self.edit(lambda revision, name: states.remove_states(revision, name, keys, mends))

    def caption(self, key: Key | None) -> str | None:
        return key if isinstance(key, str) and not self.diagram.nodes[key].is_fixed else None

    def rename(self, key: str, typed: str) -> None:
        if typed.strip() not in ("", key):
            new = typed if typed.strip().isidentifier() else words.name_from(typed, "state")
            self.edit(lambda revision, name: [rename_state(revision, name, key, new)])

    def move(self, positions: Mapping[str, Point]) -> None:
        if self.sheet.owner and self.sheet.owner.structure.at:
            super().move(positions)
        else:
            self.edit(lambda revision, name: None, positions)

    def edit(self, edit: Callable[[Revision, str], list[Key] | None], moved: Mapping[str, Point] | None = None) -> None:
        """`edit` is given the name of a structure that may be changed."""

        def revise(revision: Revision) -> list[Key] | None:
            assert self.sheet.owner
            name = states.own_structure(revision, self.sheet.owner.layers[0])
            states.pin_states(revision, name, {**self.picture.centres, **(moved or {})})
            return edit(revision, name)

        self.document.revise(revise)

    def _with_room(self, state: str, at: Point, arrow: ArrowKey | None) -> dict[str, Point]:
        """A state on an arrow pushes what follows to the right, far enough for a name and an operation."""
        if (
            arrow is None
            or (source := self.picture.boxes[arrow[0]]).right > (target := self.picture.boxes[arrow[1]]).left
        ):
            return {state: at}
        at = Point(max(at.x, source.right + _ROOM), source.centre.y if abs(source.centre.y - at.y) < 40 else at.y)
        width, centres = max(0, at.x + _ROOM - target.left), self.picture.centres
        return {key: Point(x + width, y) for key, (x, y) in centres.items() if x > source.right} | {state: at}

    @property
    def _taken(self) -> set[str]:
        return {*self.diagram.nodes, "cancelled", "emitted"}

    def _own(self, *keys: str) -> tuple[str, ...]:
        if any(self.diagram.nodes[key].is_fixed for key in keys if key in self.diagram.nodes):
            raise BadEdit("gates come from the arrows of the workflow; go back out to change those")
        return keys

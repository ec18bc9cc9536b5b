"""Edits on the canvas of a workflow."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from wfdesigner.editing import library, parts, spacing
from wfdesigner.editing.hands import Hands, Landing
from wfdesigner.editing.parts import Part
from wfsl import Program
from wfsl.diagram.geometry import Point, Size, around, hull
from wfsl.diagram.graph import ArrowKey, Key
from wfsl.diagram.keys import gate_keys
from wfsl.edit import connecting, copying, members, removing, words
from wfsl.edit.connecting import End, Link
from wfsl.edit.extracting import extract, new_workflow_name
from wfsl.edit.inlining import inline
from wfsl.edit.renaming import rename_declaration, rename_task
from wfsl.edit.revision import Revision
from wfsl.edit.specs import TaskSpec
from wfsl.edit.wiring import Wiring
from wfsl.edit.words import BadEdit
from wfsl.model.declarations import Task
from wfsl.model.rules import ENDINGS
from wfsl.syntax import lexicon

_LABEL_ROOM = 170  # after a choice, for its conditions
_FIRST_NAMES = {"none": "step", "wait signal": "listen", "workflow": "stage", "compute": "calculate"}


class FlowHands(Hands):
    parts = (*parts.TASKS, *parts.FLOW)

    @property
    def tasks(self) -> set[str]:
        """The selected ones."""
        return self.boxes.keys() & {task.name for task in flow.tasks} if (flow := self.sheet.workflow) else set()

    def add(self, part: Part, landing: Landing) -> None:
        at, after, onto, link = landing
        if after and not onto and link.stroke == "plain" and part.kind not in (*ENDINGS, "signal"):
            onto = self._way_out(after)
        if part.kind.startswith("choose"):
            self._add_choice(part.kind.split()[1], at, after, onto)
        elif part.kind == "signal":
            target = after or self._neighbour(at, is_before=False)
            box = self.picture.boxes[target]
            spot = at or spacing.free_spot(
                self.picture.boxes.values(), Point(box.left - 110, box.centre.y), spacing.PILL
            )
            self._add_gate(lambda wiring: connecting.add_signal(wiring, self._name(target), spot))
        elif part.kind in ENDINGS:
            self._add_ending(part.kind, at, after, link)
        else:
            self._add_task(part, at, after, onto, link)

    def connect(self, source: str, target: str, link: Link) -> None:
        self._wire(lambda wiring: connecting.connect(wiring, self._end(source), self._end(target), link))
        if sheet := self.document.sheet:
            self.document.select([key for key in sheet.picture.courses if key not in self.picture.courses][-1:])

    def suggested_join(self, source: str, target: str, link: Link) -> str | None:
        node, arrows = self.diagram.nodes[target], self.diagram.arrows
        earlier = [
            a for a in arrows if a.target == target and a.source != source and a.leads_on and a.stroke != "failure"
        ]
        if link.stroke in ("cancel", "failure") or not earlier or (node.shape == "gate" and "choose" not in node.kind):
            return None
        onward: dict[str, list[str]] = defaultdict(list)
        for arrow in arrows:
            onward[arrow.source] += [arrow.target] * arrow.leads_on
        following = [target]
        for key in following:
            following += onward.pop(key, ())
        if source in following:  # to wait for a loop would be to wait for ever
            return None
        return "any" if target in ENDINGS else "all"

    def insert(self, node: str, at: Point, arrow: ArrowKey) -> None:
        def edit(wiring: Wiring) -> list[Key]:
            wiring.positions[node] = self._room_on(wiring, arrow, at, spacing.CARD)
            connecting.insert(wiring, node, self.diagram.origins[arrow])
            return [node]

        self._wire(edit)

    def restyle(self, arrow: ArrowKey, stroke: str) -> None:
        self._wire(lambda wiring: connecting.restyle(wiring, self.diagram.origins[arrow], stroke), pins=False)

    def delete(self, mends: bool = False) -> None:
        def edit(wiring: Wiring) -> list[Key]:
            (removing.mend if mends else removing.remove)(wiring, self.diagram, self.document.selection)
            return []

        self._wire(edit)

    def caption(self, key: Key | None) -> str | None:
        if (task := self._task(key)) is None:
            return None
        return task.label if task.label and _is_named_after_label(task) else task.name

    def rename(self, key: str, typed: str) -> None:
        """A name renames it. Any other words become its label, and give it its name."""
        task, workflow, typed = self._task(key), self.diagram.name, typed.strip()
        if task is None or not typed or typed == self.caption(key):
            return
        is_name = typed.isidentifier() or typed.lower() in lexicon.RESERVED
        label = "" if is_name and _is_named_after_label(task) else None if is_name else words.quoted(typed)
        name = typed if is_name else words.unused(words.name_from(typed), self.diagram.nodes.keys() - {key})

        def edit(revision: Revision) -> list[Key]:
            if label is not None:
                members.change_task(revision, workflow, key, lambda spec: replace(spec, label=label))
            if task.uses and _is_unnamed_stage(revision.program, task.uses.name):
                rename_declaration(revision, task.uses.name, new_workflow_name(revision.program, typed))
            return [rename_task(revision, workflow, key, name)]

        self.document.revise(edit)

    def copy(self) -> tuple[str, dict[str, Point]]:
        workflow, names = self.sheet.workflow, self.tasks
        return copying.copied(workflow, names) if workflow else "", {n: self.picture.boxes[n].centre for n in names}

    def paste(self, text: str, positions: Mapping[str, Point], at: Point) -> None:
        """The pasted cards keep their places among each other, at the nearest spot that has room for them all."""
        whole = hull(around(centre, spacing.CARD) for centre in positions.values() or [at])
        spot = spacing.free_spot(self.picture.boxes.values(), spacing.on_grid(at), Size(whole.width, whole.height))
        across, down = spot.x - whole.centre.x, spot.y - whole.centre.y
        moved = {name: Point(x + across, y + down) for name, (x, y) in positions.items()}
        self._wire(lambda wiring: [*copying.paste(wiring, text, moved, spot)])

    def duplicate(self) -> None:
        self.paste(*self.copy(), hull(self.boxes.values()).centre)

    def extract(self) -> None:
        self.document.revise(
            lambda revision: [extract(revision, self.diagram.name, self.tasks, "Stage", self.picture.centres)]
        )

    def inline(self) -> None:
        name = self._name(self.document.chosen)
        self.document.revise(lambda revision: [*inline(revision, self.diagram.name, name, self.picture.centres)])

    def _add_task(self, part: Part, at: Point | None, after: str | None, onto: ArrowKey | None, link: Link) -> None:
        def edit(revision: Revision) -> list[Key]:
            spec = _task_for(revision, part)
            wiring = Wiring(revision, self.diagram.name, self.picture.centres)
            spot = self._spot(wiring, spacing.CARD, at, after, onto, link)
            name = wiring.add_task(spec, spot)
            if onto:
                connecting.insert(wiring, name, self.diagram.origins[onto])
            elif after:
                connecting.connect(wiring, self._end(after), name, link)
            wiring.commit()
            return [name]

        self.document.revise(edit)

    def _add_choice(self, kind: str, at: Point | None, after: str | None, onto: ArrowKey | None) -> None:
        source = onto[0] if onto else after or self._neighbour(at, is_before=True)
        onto = onto or self._way_out(source)

        def edit(wiring: Wiring) -> None:
            spot = self._spot(wiring, spacing.GATE, at, source, onto, Link())
            connecting.add_choice(wiring, self._end(source), kind, spot, self.diagram.origins[onto] if onto else None)

        self._add_gate(edit)

    def _add_ending(self, ending: str, at: Point | None, after: str | None, link: Link) -> None:
        """A workflow has one of each, so one that arrows reach already is not moved to stand `after` a node."""

        def edit(wiring: Wiring) -> list[Key]:
            if not after or not any(arrow.target == ending for arrow in self.diagram.arrows):
                wiring.positions[ending] = self._spot(wiring, spacing.PILL, at, after, None, link)
            if after:
                connecting.connect(wiring, self._end(after), ending, link)
            return [ending]

        self._wire(edit)

    def _spot(
        self, wiring: Wiring, size: Size, at: Point | None, after: str | None, onto: ArrowKey | None, link: Link
    ) -> Point:
        if at is None and after:
            is_labelled = "choose" in self.diagram.nodes[after].kind or link.stroke != "plain"
            at = self.spot_after(after, size, onto[1] if onto else "", _LABEL_ROOM if is_labelled else spacing.GAP)
        at = at or spacing.free_spot(self.picture.boxes.values(), self.picture.bounds.centre, size)
        return self._room_on(wiring, onto, at, size) if onto else at

    def _room_on(self, wiring: Wiring, arrow: ArrowKey, at: Point, size: Size) -> Point:
        """Pushes what follows an arrow to the right, until a node on it fits."""
        source, target = self.picture.boxes[arrow[0]], self.picture.boxes[arrow[1]]
        if target.centre.x <= source.centre.x or abs(target.centre.y - at.y) > spacing.CARD.height:
            return at
        is_level = abs(source.centre.y - at.y) < size.height
        at = Point(max(at.x, source.right + spacing.GAP + size.width / 2), source.centre.y) if is_level else at
        gap = _LABEL_ROOM if size == spacing.GATE else spacing.GAP
        wiring.make_room(target.centre.x, max(0, round(at.x + size.width / 2 + gap - target.left)))
        return at

    def _way_out(self, source: str) -> ArrowKey | None:
        """A lone plain arrow to `end`. What is appended goes before the end, not beside it."""
        leaving = [arrow for arrow in self.diagram.arrows if arrow.source == source and arrow.stroke == "plain"]
        return leaving[0].key if len(leaving) == 1 and leaving[0].target == "end" and not leaving[0].lines else None

    def _neighbour(self, at: Point | None, is_before: bool) -> str:
        """A choice or a signal cannot stand alone, so it is tied to the nearest node on that side."""
        spot, side = at or self.picture.bounds.centre, ("start",) if is_before else ENDINGS
        nodes = [key for key, node in self.diagram.nodes.items() if node.shape == "card" or key in side]
        centres = self.picture.centres
        return min(nodes, key=lambda key: ((centres[key].x < spot.x) != is_before, centres[key].distance(spot)))

    def _wire(self, edit: Callable[[Wiring], list[Key] | None], pins: bool = True) -> None:
        def revise(revision: Revision) -> list[Key] | None:
            wiring = Wiring(revision, self.diagram.name, self.picture.centres if pins else None)
            keys = edit(wiring)
            wiring.commit()
            return keys

        self.document.revise(revise)

    def _add_gate(self, edit: Callable[[Wiring], None]) -> None:
        """A gate has no name to be selected by until its rule is written."""

        def revise(revision: Revision) -> list[str]:
            edit(wiring := Wiring(revision, self.diagram.name, self.picture.centres))
            wiring.commit()
            keys = gate_keys(revision.workflow(self.diagram.name)).values()
            return [key for key in keys if key not in self.diagram.nodes][-1:]

        self.document.revise(revise)

    def _end(self, key: str) -> End:
        return self.diagram.origins.get(key, key)

    def _name(self, key: Key | None) -> str:
        if not isinstance(key, str) or key in self.diagram.origins:
            raise BadEdit("select a task first")
        return key

    def _task(self, key: Key | None) -> Task | None:
        return flow.task(key) if isinstance(key, str) and (flow := self.sheet.workflow) else None


def _is_named_after_label(task: Task) -> bool:
    return bool(task.label) and task.name.startswith(words.name_from(task.label or ""))


def _is_unnamed_stage(program: Program, name: str) -> bool:
    """A subworkflow that still has its first name takes that of its task."""
    flow = program.workflows.get(name)
    return bool(flow and flow.at.statement.path == program.path and re.fullmatch(r"Stage(_\d+)?", name))


def _task_for(revision: Revision, part: Part) -> TaskSpec:
    name = words.name_from(part.label or library.spaced(part.name) or _FIRST_NAMES.get(part.kind, part.kind))
    spec = TaskSpec(name, words.quoted(part.label) if part.label not in ("", name) else "")
    if part.path:
        library.bring_in(revision, part.path)
    if part.kind == "structure":
        return replace(spec, structure=part.name)
    if part.kind in ("use", "workflow"):
        return replace(spec, uses=part.name or members.add_workflow(revision, part.label or "Stage"))
    return spec if part.kind == "none" else parts.with_operation(spec, part.kind)

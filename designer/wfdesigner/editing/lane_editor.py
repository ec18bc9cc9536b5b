"""Makes the edits of a workflow's lanes. Each is one step of undo."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from wfdesigner.document.diagram_page import DiagramPage
from wfdesigner.document.document import Document
from wfdesigner.editing.annotation_editor import forget_positions
from wfsl.diagram.annotations import lane_key
from wfsl.diagram.geometry import Point, between
from wfsl.diagram.graph import Key
from wfsl.diagram.workflows import workflow_diagram
from wfsl.edit import declarations, lanes, renaming, user_input
from wfsl.edit.resource_words import other_numbers, spelling_key
from wfsl.edit.specs import ResourceSpec
from wfsl.edit.staffing import Staffing
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit


class LaneEditor:
    def __init__(self, document: Document, page: DiagramPage) -> None:
        self._document = document
        self._page = page
        self._workflow = page.diagram.name
        self._order = [header.lane for header in page.diagram.lanes]

    def show_lanes(self, are_shown: bool) -> None:
        """Switches lanes on or off. Either way the cards are placed anew."""

        def edit(transaction: EditTransaction) -> None:
            transaction.workflow(self._workflow)
            lanes.set_lanes(transaction, self._workflow, [] if are_shown else None)
            forget_positions(transaction, self._workflow)

        self._document.revise(edit)

    def add_lane(self, label: str) -> None:
        """Adds a lane at the bottom, for the resource of this name or label. It declares one if there is none."""

        def edit(transaction: EditTransaction) -> list[Key]:
            resource = self._resource_called(transaction, label)
            lanes.set_lanes(transaction, self._workflow, list(dict.fromkeys([*self._order, resource])))
            if not self._order:
                forget_positions(transaction, self._workflow)
            return [lane_key(resource)]

        self._document.revise(edit)

    def assign(self, tasks: Iterable[str], label: str) -> None:
        """Gives tasks the resource of this name or label, or none if that is empty."""

        def edit(transaction: EditTransaction) -> None:
            resource = self._resource_called(transaction, label) if label else ""
            self.put(transaction, dict.fromkeys(tasks, resource))

        self._document.revise(edit)

    def put(self, transaction: EditTransaction, resources: Mapping[str, str]) -> None:
        """Puts tasks into lanes. The lanes keep their order, and one that is left empty stays."""
        for task, resource in resources.items():
            lanes.put_in_lane(transaction, self._workflow, task, resource)
        if resources and self._order:
            lanes.set_lanes(transaction, self._workflow, self._order)

    def is_torn(self, positions: Mapping[str, Point]) -> bool:
        """Tells whether cards from several lanes are dropped together, and not all of them in their own."""
        nodes = self._page.diagram.nodes
        own = {key: nodes[key].lane for key in positions if key in nodes and nodes[key].shape == "card"}
        under = {key: self._page.layout.lane_at(positions[key].y) for key in own}
        has_left = any(header is None or header.lane != own[key] for key, header in under.items())
        return bool(self._order) and len(set(own.values())) > 1 and has_left

    def lanes_under(self, positions: Mapping[str, Point], grip: Point) -> dict[str, str]:
        """Returns the new lane of each card that is dropped in another. Cards from several lanes stay in theirs."""
        nodes = self._page.diagram.nodes
        cards = {key: at for key, at in positions.items() if key in nodes and nodes[key].shape == "card"}
        if len({nodes[key].lane for key in cards}) != 1:
            return {}
        layout = self._page.layout
        # An open card is so tall that it goes where the pointer does, which may be a whole lane from its centre.
        held = (key for key in layout.insides if layout.boxes[key].overlaps(between(grip, grip)))
        rises = {key: layout.boxes[key].centre.y - grip.y for key in held}
        under = {
            key: layout.lane_at(at.y - rises.get(key, 0)) for key, at in cards.items() if nodes[key].kind != "missing"
        }
        return {key: header.lane for key, header in under.items() if header and header.lane != nodes[key].lane}

    def move_lane(self, key: str, place: int) -> None:
        resource = self._page.diagram.annotations[key].lane
        if not resource:
            raise BadEdit("the lane of the tasks that need no resource is always the last")
        order = [other for other in self._order if other != resource]
        order.insert(max(0, place), resource)
        self._document.revise(lambda transaction: lanes.set_lanes(transaction, self._workflow, order))

    def remove(self, transaction: EditTransaction, keys: Iterable[Key]) -> None:
        """Removes the lanes among these keys, which must be empty. Their resources stay."""
        headers = [header for header in self._page.diagram.lanes if header.key in keys]
        if not headers:
            return
        workflow = transaction.apply().workflows[self._workflow]
        used = {
            node.lane for node in workflow_diagram(transaction.program, workflow).nodes.values() if node.shape == "card"
        }
        if busy := next((header for header in headers if header.lane in used), None):
            raise BadEdit(f"the lane “{busy.title}” still has tasks; drag them into other lanes first")
        gone = {header.lane for header in headers}
        lanes.set_lanes(transaction, self._workflow, [lane for lane in self._order if lane not in gone])

    def rename(self, key: str, label: str) -> None:
        """Labels a lane's resource. One that is named after its label, or its singular, is renamed too."""
        name = self._page.diagram.annotations[key].lane
        meant = Staffing(self._page.parsed.program).resource_called(self._page.workflow, label)
        for header in self._page.diagram.lanes:
            is_meant = header.lane == meant or header.description.casefold() == label.casefold()
            if name and header.lane not in ("", name) and is_meant:
                raise BadEdit(
                    f"there is a lane “{header.description}” already; to join the two, drag the cards into it"
                )
        own = {resource.name: resource for resource in self._page.workflow.resources} if self._page.workflow else {}
        holder = self._workflow if name in own else None
        if (resource := own.get(name) or self._page.parsed.program.resources.get(name)) is None:
            self.assign(
                [key for key, node in self._page.diagram.nodes.items() if node.shape == "card" and node.lane == name],
                label,
            )
            return

        def edit(transaction: EditTransaction) -> list[Key]:
            spec = replace(ResourceSpec.of(resource), label=user_input.quoted(label))
            declarations.put_resource(transaction, holder, name, spec)
            transaction.apply()
            if not _is_named_after(name, resource.label or name):
                if not _is_named_after(name, label):
                    transaction.warnings.append(
                        f"the cards still say `{name}`, which is the name of this resource; change that in its form"
                    )
                return [key]
            taken = {*transaction.program.resources, *own} - {name}
            new = user_input.unused(user_input.name_from(label, "resource"), taken)
            return [lane_key(renaming.rename_resource(transaction, holder, name, new))]

        self._document.revise(edit)

    def _resource_called(self, transaction: EditTransaction, label: str) -> str:
        name = user_input.name_from(label, "resource")
        workflow = transaction.workflow(self._workflow)
        staffing = Staffing(transaction.program)
        if known := staffing.resource_called(workflow, label) or staffing.resource_called(workflow, name):
            return known
        transaction.warnings += staffing.remarks_on_new(workflow, label)
        spec = ResourceSpec(name, "" if label == name else user_input.quoted(label))
        return declarations.add_resource(transaction, None, spec)


def _is_named_after(name: str, label: str) -> bool:
    is_other_number = spelling_key(name) in map(spelling_key, other_numbers(label))
    return is_other_number or name.startswith(user_input.name_from(label, "resource"))

"""Asks the canvas's questions: what to add, how to join, what to find, and what to call a node."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint

from wfdesigner.canvas.accessibility import spoken_name
from wfdesigner.canvas.picker import Picker, PickerOption
from wfdesigner.canvas.rename_field import InlineRenameField
from wfdesigner.canvas.view import DiagramView
from wfdesigner.document.document import Document
from wfdesigner.document.search import find_tasks
from wfdesigner.editing import palette_items, spacing
from wfdesigner.editing.diagram_editor import DropTarget
from wfdesigner.editing.editor_choice import current_editor, require_editor, try_edit
from wfdesigner.editing.palette_items import PaletteItem
from wfdesigner.editing.workflow_editor import WorkflowEditor
from wfsl.diagram.annotations import NO_RESOURCE
from wfsl.diagram.geometry import Point
from wfsl.diagram.graph import Key
from wfsl.edit import declarations
from wfsl.edit.connecting import ArrowStyle
from wfsl.edit.transaction import EditTransaction
from wfsl.edit.user_input import BadEdit
from wfsl.model.rules import ENDINGS, ending_of

_MOST_OPTIONS = 50
_JOINS = {
    "all": ("Wait for all", "and", "Starts once every arrow has arrived"),
    "any": ("Start on any", "plain", "Starts each time that an arrow arrives"),
    "taken": ("Wait for active branches", "some of", "Waits only for the branches that are under way"),
}


class CanvasPrompts:
    def __init__(self, document: Document, view: DiagramView) -> None:
        self.picker = Picker(view)
        self.rename_field = InlineRenameField(view)
        self.library: Callable[[], Sequence[PaletteItem]] = tuple
        self.ask_for: Callable[[str], None] = lambda field: None
        self.may_use: Callable[[PaletteItem], bool] = lambda item: True
        self._document = document
        self._view = view
        self.picker.dismissed.connect(view.setFocus)
        self.rename_field.dismissed.connect(view.setFocus)
        self.rename_field.textEdited.connect(document.pending.changed)
        self.rename_field.closed.connect(document.pending.changed)
        self.rename_field.refused.connect(document.pending.dropped)
        document.pending.holders.append(self.rename_field)
        # The picker's options name the nodes of one picture, and may append to what is selected in it.
        for signal in (document.revised, document.changed, document.selected):
            signal.connect(self.picker.dismiss)

    def add(self, item: PaletteItem, drop_target: DropTarget) -> None:
        """Adds an item, and starts renaming it if it has no name yet."""
        self._document.pending.flush()
        if self.may_use(item) and try_edit(self._document, lambda editor: editor.add(item, drop_target)):
            self._view.setFocus()
            key = self._document.selected_key
            if isinstance(key, str):
                self._view.keep_in_view(key)
                if not (item.label or item.name or key in ENDINGS or item.kind.startswith("choose")):
                    self.rename(is_part_of_adding=item in palette_items.ANNOTATIONS)

    def append(self, item: PaletteItem, arrow_style: ArrowStyle | None = None) -> None:
        """Adds an item after the selected node or on the selected arrow, and otherwise in the middle of the view."""
        self._document.pending.flush()
        self._ensure_workflow()
        key = self._document.selected_key
        page = self._document.page
        if item in palette_items.ANNOTATIONS:
            self.add(item, DropTarget(after=key if isinstance(key, str) else None))
        elif page and isinstance(key, str) and key in page.diagram.nodes and not ending_of(key):
            self.add(item, DropTarget(after=key, arrow_style=arrow_style or ArrowStyle()))
        elif page and isinstance(key, tuple):
            self.add(item, DropTarget(page.layout.edge_routes[key].extent.centre, onto=key))
        elif page and len(page.diagram.arrows) == 1 and page.diagram.arrows[0][:2] == ("start", "end"):
            self.add(item, DropTarget(after="start"))
        elif page and page.is_automatic and page.workflow:
            self.add(item, DropTarget())
        elif page:
            self.add(
                item, DropTarget(spacing.free_position(page.layout.boxes.values(), self._view.middle, spacing.CARD))
            )

    def ask_what_to_add(
        self, at: Point | None, after: str | None = None, arrow_style: ArrowStyle | None = None
    ) -> None:
        """Opens the picker of items. The chosen one goes to `at`, or is appended if that is None."""
        self._document.pending.flush()
        self._ensure_workflow()
        if (editor := current_editor(self._document)) is None:
            return
        addable = [*editor.addable_items, *(self.library() if isinstance(editor, WorkflowEditor) else ())]
        drop_target = DropTarget(spacing.on_grid(at), after, arrow_style=arrow_style or ArrowStyle()) if at else None
        add = partial(self.add, drop_target=drop_target) if drop_target else self.append

        def search(query: str) -> list[PickerOption]:
            found = [item for item in addable if query.casefold() in item.title.casefold()]
            found.sort(key=lambda item: not item.title.casefold().startswith(query.casefold()))
            if query:
                # Enter takes the first entry, and a name such as "Check" must not turn into the library's Checksum.
                meant = [item for item in found if _is_called(item, query, by_word=item in editor.addable_items)]
                named = addable[0]._replace(title=f"{addable[0].title} “{query}”", label=query)
                found = [*meant, named, *(item for item in found if item not in meant)]
            return [PickerOption(item.title, item.icon, partial(add, item), item.hint) for item in found]

        key = self._document.selected_key
        beside = self._view.rect_of(key).topRight() + QPoint(20, 0) if at is None and isinstance(key, str) else None
        self.picker.begin("Search, or type a name", search, beside or self._anchor(at))

    def connect(self, source: str, target: str, at: Point, arrow_style: ArrowStyle) -> None:
        def join(how: str) -> bool:
            return try_edit(
                self._document, lambda editor: editor.connect(source, target, ArrowStyle(arrow_style.stroke, how))
            )

        editor = current_editor(self._document)
        likely = editor.suggested_join(source, target, arrow_style) if editor else None
        if likely is None:
            if join("any") and editor and editor.diagram.nodes[source].kind.startswith("choose"):
                self.ask_for("Condition")
            return
        joins = sorted(_JOINS, key=lambda how: how != likely)
        options = [PickerOption(_JOINS[how][0], _JOINS[how][1], partial(join, how), _JOINS[how][2]) for how in joins]
        prompt = "Several arrows meet here. When does it start?"
        self.picker.begin(
            prompt, lambda query: [o for o in options if query.lower() in o.caption.lower()], self._anchor(at)
        )

    def ask_where_to_connect(self, source: str, arrow_style: ArrowStyle) -> None:
        """Opens the picker of the nodes to which a new arrow can lead."""
        if (page := self._document.page) is None:
            return
        at = page.layout.boxes[source].centre
        nodes = [node for node in page.diagram.nodes.values() if node.kind not in ("start", "initial", "signal")]

        def search(query: str) -> list[PickerOption]:
            found = [node for node in nodes if query.casefold() in f"{node.title} {node.key}".casefold()]
            found.sort(key=lambda node: not node.title.casefold().startswith(query.casefold()))
            found.sort(key=lambda node: node.title.casefold() != query.casefold())
            return [
                PickerOption(
                    spoken_name(node),
                    "plain",
                    partial(self.connect, source, node.key, at, arrow_style),
                    node.description,
                )
                for node in found[:_MOST_OPTIONS]
            ]

        self.picker.begin("Connect to", search, self._anchor(None))

    def ask_for_lane(self, prompt: str, choose: Callable[[str], object], offers_none: bool) -> None:
        """Opens the picker of resources. `choose` is given the name of one, the label of a new one, or ""."""
        if (page := self._document.page) is None or page.workflow is None:
            return
        resources = [*page.workflow.resources, *page.parsed.program.resources.values()]
        titles = {resource.name: resource.label or resource.name for resource in resources}
        if offers_none:
            titles[""] = NO_RESOURCE

        def search(query: str) -> list[PickerOption]:
            found = {name: title for name, title in titles.items() if query.casefold() in f"{title} {name}".casefold()}
            new = [PickerOption(f"New resource “{query}”", "add", partial(choose, query))] if query else []
            return [*(PickerOption(title, "lane", partial(choose, name)) for name, title in found.items()), *new]

        self.picker.begin(prompt, search, self._anchor(None))

    def find(self) -> None:
        def search(query: str) -> list[PickerOption]:
            page = self._document.page
            found = find_tasks(page.parsed, page.diagram_path, query) if page else []
            return [
                PickerOption(one.caption, "find", partial(self._document.go_to, one.diagram_path, one.task))
                for one in found
            ]

        self.picker.begin("Find a task", search, self._anchor(None))

    def rename(self, is_part_of_adding: bool = False) -> None:
        key = self._document.selected_key
        editor = current_editor(self._document)
        if key and editor and (caption := editor.caption(key)) is not None:
            self._view.keep_in_view(key)
            added_in = self._document.text if is_part_of_adding else None
            self.rename_field.begin(caption, self._view.rect_of(key), partial(self._apply_name, key, added_in))

    def context_pad_options(self) -> list[PickerOption]:
        key = self._document.selected_key
        editor = current_editor(self._document)
        node = editor.diagram.nodes.get(key) if editor and isinstance(key, str) else None
        if node is None or node.is_fixed:
            return []
        following = (
            [palette_items.TASK, palette_items.CHOICE, palette_items.END]
            if isinstance(editor, WorkflowEditor)
            else list(palette_items.STATES)
        )
        if node.kind in (*ENDINGS, "success", "failure"):
            following = []
        elif node.kind.startswith("choose"):
            following.remove(palette_items.CHOICE)
        options = [PickerOption(f"Append: {item.title}", item.icon, partial(self.append, item)) for item in following]
        if node.shape == "card":
            options.append(
                PickerOption(
                    "Append: a task for if it fails",
                    "failure arc",
                    partial(self.append, palette_items.TASK, ArrowStyle("failure")),
                )
            )
        if following and isinstance(editor, WorkflowEditor):
            options.append(PickerOption("Append something else (Tab)", "add", partial(self.ask_what_to_add, None)))
        if node.kind not in ("start", "initial") and node.key != "end":
            options.append(
                PickerOption("Delete", "delete", partial(try_edit, self._document, lambda editor: editor.delete()))
            )
        return options

    def _ensure_workflow(self) -> None:
        def begin(transaction: EditTransaction) -> None:
            declarations.add_workflow(transaction, "Main")

        parsed = self._document.parsed
        if parsed and not parsed.is_broken and self._document.page is None and not parsed.program.main:
            self._document.revise(begin)

    def _apply_name(self, key: Key, added_in: str | None, typed: str) -> None:
        """Renames a node. If the text is still that which it was `added_in`, both are one step of undo."""
        self._document.draw_now()
        editor = require_editor(self._document)
        if key not in editor.layout.boxes and key not in editor.layout.edge_routes:
            raise BadEdit(f"`{key}` is no longer in the picture")
        before = self._document.text
        editor.rename(key, typed)
        if added_in == before != self._document.text and self._document.history.can_merge:
            self._document.history.merge_last_two(self._document.text)

    def _anchor(self, at: Point | None) -> QPoint:
        return self._view.mapFromScene(*at) if at else QPoint(self._view.width() // 2 - 160, 14)


def _is_called(item: PaletteItem, query: str, by_word: bool) -> bool:
    """Tells whether a query is an item's whole title or name or, with `by_word`, whole words of its title."""
    title = item.title.casefold()
    return f" {query.casefold()} " in f" {title} " if by_word else query.casefold() in (title, item.name.casefold())

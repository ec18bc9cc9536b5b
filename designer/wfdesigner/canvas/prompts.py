"""The questions that the canvas asks: what to add, how to join, what to find, and what to call it."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint

from wfdesigner.canvas.pad import Namer
from wfdesigner.canvas.picker import Option, Picker
from wfdesigner.canvas.view import View
from wfdesigner.document.document import Document
from wfdesigner.document.search import find_tasks
from wfdesigner.editing import parts, spacing
from wfdesigner.editing.choosing import attempt, hands_on, required_hands
from wfdesigner.editing.flow_hands import FlowHands
from wfdesigner.editing.hands import Landing
from wfdesigner.editing.parts import Part
from wfsl.diagram.geometry import Point
from wfsl.edit import members
from wfsl.edit.connecting import Link
from wfsl.edit.revision import Revision
from wfsl.edit.words import BadEdit
from wfsl.model.rules import ENDINGS

_JOINS = {
    "all": ("Wait for all", "and", "Starts once every arrow has arrived"),
    "any": ("Start on any", "plain", "Starts each time that an arrow arrives"),
    "taken": ("Wait for those taken", "some of", "Waits only for the branches that are under way"),
}


class Prompts:
    def __init__(self, document: Document, view: View) -> None:
        self.picker, self.namer = Picker(view), Namer(view)
        self.library: Callable[[], Sequence[Part]] = tuple
        self.ask_for: Callable[[str], None] = lambda field: None
        self.may_use: Callable[[Part], bool] = lambda part: True
        self._document, self._view = document, view
        self.picker.dismissed.connect(view.setFocus)
        self.namer.dismissed.connect(view.setFocus)
        self.namer.textEdited.connect(document.pending.changed)
        self.namer.closed.connect(document.pending.changed)
        self.namer.refused.connect(document.pending.dropped)
        document.pending.holders.append(self.namer)
        # The picker's options name the nodes of one picture, and may append to what is selected in it.
        for signal in (document.revised, document.changed, document.selected):
            signal.connect(self.picker.dismiss)

    def add(self, part: Part, landing: Landing) -> None:
        """Something that has no name yet is ready to be given one."""
        self._document.pending.flush()
        if self.may_use(part) and attempt(self._document, lambda hands: hands.add(part, landing)):
            self._view.setFocus()
            if isinstance(key := self._document.chosen, str):
                self._view.keep_in_view(key)
                if not (part.label or part.name):
                    self.rename()

    def append(self, part: Part, link: Link | None = None) -> None:
        """After the selected node or on the selected arrow, and otherwise in the middle of the view."""
        self._document.pending.flush()
        self._have_a_workflow()
        key, sheet = self._document.chosen, self._document.sheet
        if isinstance(key, str) and key not in ENDINGS:
            self.add(part, Landing(after=key, link=link or Link()))
        elif sheet and isinstance(key, tuple):
            self.add(part, Landing(sheet.picture.courses[key].extent.centre, onto=key))
        elif sheet and len(sheet.diagram.arrows) == 1 and sheet.diagram.arrows[0][:2] == ("start", "end"):
            self.add(part, Landing(after="start"))
        elif sheet:
            self.add(part, Landing(spacing.free_spot(sheet.picture.boxes.values(), self._view.middle, spacing.CARD)))

    def ask_what_to_add(self, at: Point | None, after: str | None = None, link: Link | None = None) -> None:
        """With no position, it is appended."""
        self._document.pending.flush()
        self._have_a_workflow()
        if (hands := hands_on(self._document)) is None:
            return
        offered = [*hands.parts, *(self.library() if isinstance(hands, FlowHands) else ())]
        landing = Landing(spacing.on_grid(at), after, link=link or Link()) if at else None
        add = partial(self.add, landing=landing) if landing else self.append

        def search(query: str) -> list[Option]:
            found = [part for part in offered if query.casefold() in part.title.casefold()]
            found.sort(key=lambda part: not part.title.casefold().startswith(query.casefold()))
            named = offered[0]._replace(title=f"{offered[0].title} “{query}”", label=query)
            return [Option(p.title, p.icon, partial(add, p), p.hint) for p in [*found, *[named] * bool(query)]]

        key = self._document.chosen
        beside = self._view.rect_of(key).topRight() + QPoint(20, 0) if at is None and isinstance(key, str) else None
        self.picker.begin("Search, or type a name", search, beside or self._anchor(at))

    def connect(self, source: str, target: str, at: Point, link: Link) -> None:
        def join(how: str) -> bool:
            return attempt(self._document, lambda hands: hands.connect(source, target, Link(link.stroke, how)))

        if (hands := hands_on(self._document)) is None or (
            likely := hands.suggested_join(source, target, link)
        ) is None:
            if join("any") and hands and hands.diagram.nodes[source].kind.startswith("choose"):
                self.ask_for("Condition")
            return
        order = sorted(_JOINS, key=lambda how: how != likely)
        options = [Option(_JOINS[how][0], _JOINS[how][1], partial(join, how), _JOINS[how][2]) for how in order]
        prompt = "Several arrows meet here. When does it start?"
        self.picker.begin(
            prompt, lambda query: [o for o in options if query.lower() in o.caption.lower()], self._anchor(at)
        )

    def find(self) -> None:
        def search(query: str) -> list[Option]:
            sheet = self._document.sheet
            found = find_tasks(sheet.draft, sheet.place, query) if sheet else []
            return [Option(one.caption, "find", partial(self._document.go_to, one.place, one.task)) for one in found]

        self.picker.begin("Find a task", search, self._anchor(None))

    def rename(self) -> None:
        key, hands = self._document.chosen, hands_on(self._document)
        if isinstance(key, str) and hands and (caption := hands.caption(key)) is not None:
            self._view.keep_in_view(key)
            self.namer.begin(caption, self._view.rect_of(key), partial(self._take_name, key))

    def pad_options(self) -> list[Option]:
        key, hands = self._document.chosen, hands_on(self._document)
        if not isinstance(key, str) or hands is None or (node := hands.diagram.nodes[key]).is_fixed:
            return []
        following = [parts.TASK, parts.CHOICE, parts.END] if isinstance(hands, FlowHands) else list(parts.STATES)
        if node.kind in (*ENDINGS, "success", "failure"):
            following = []
        elif node.kind.startswith("choose"):
            following.remove(parts.CHOICE)
        options = [Option(f"Append: {part.title}", part.icon, partial(self.append, part)) for part in following]
        if node.shape == "card":
            options.append(
                Option(
                    "Append: a task for if it fails", "failure arc", partial(self.append, parts.TASK, Link("failure"))
                )
            )
        if following and isinstance(hands, FlowHands):
            options.append(Option("Append something else (Tab)", "add", partial(self.ask_what_to_add, None)))
        if node.kind not in ("start", "end", "initial"):
            options.append(Option("Delete", "delete", partial(attempt, self._document, lambda hands: hands.delete())))
        return options

    def _have_a_workflow(self) -> None:
        def begin(revision: Revision) -> None:
            members.add_workflow(revision, "Main")

        if (
            (draft := self._document.draft)
            and not draft.is_broken
            and self._document.sheet is None
            and not draft.program.main
        ):
            self._document.revise(begin)

    def _take_name(self, key: str, typed: str) -> None:
        self._document.draw_now()
        hands = required_hands(self._document)
        if key not in hands.diagram.nodes:
            raise BadEdit(f"`{key}` is no longer in the picture")
        hands.rename(key, typed)

    def _anchor(self, at: Point | None) -> QPoint:
        return self._view.mapFromScene(*at) if at else QPoint(self._view.width() // 2 - 160, 14)

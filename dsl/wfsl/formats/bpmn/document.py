"""Look-ups in a BPMN file: elements by their ids, their texts, and where they were drawn."""

import html
import math
import re
from collections import defaultdict
from collections.abc import Iterator

from wfsl.diagram.geometry import Rect
from wfsl.diagram.lettering import one_line
from wfsl.formats.elements import Element

_MARKUP = re.compile(r"</?(?:p|br|div|span|b|i|u|em|strong|ul|ol|li|a|font|h\d|table|tr|td|html|body)\b[^<>]*>", re.I)
_FARTHEST = 10**7


class Document:
    def __init__(self, root: Element) -> None:
        self.root = root
        self._by_id: dict[str, Element] = {}
        for element in descendants(root):
            self._by_id.setdefault(element.attributes.get("id", "").strip(), element)
        self._by_id.pop("", None)
        self._boxes: dict[Element, tuple[Element, Rect]] = {}
        for diagram in root.take_all("BPMNDiagram"):
            for shape in descendants(diagram):
                if (drawn := self.referred(shape, "bpmnElement")) and (box := _bounds(shape)):
                    self._boxes.setdefault(drawn, (diagram, box))
        self._annotations: dict[Element, list[str]] = defaultdict(list)
        for association in [element for element in descendants(root) if element.key == "association"]:
            ends = self.referred(association, "sourceRef"), self.referred(association, "targetRef")
            for note, subject in (ends, ends[::-1]):
                if note and subject and note.key == "textannotation":
                    self._annotations[subject].append(note.take_text("text"))
        self._told: set[str] = set()

    def find(self, reference: str) -> Element | None:
        """A reference may carry a namespace's prefix."""
        reference = reference.strip()
        return self._by_id.get(reference) or self._by_id.get(reference.rpartition(":")[2])

    def referred(self, element: Element, attribute: str) -> Element | None:
        return self.find(element.attributes.get(attribute, ""))

    def box_of(self, element: Element) -> Rect | None:
        return self._boxes[element][1] if element in self._boxes else None

    def is_drawn_within(self, element: Element, frame: Element) -> bool:
        if element not in self._boxes or frame not in self._boxes:
            return False
        (diagram, box), (frame_diagram, area) = self._boxes[element], self._boxes[frame]
        x, y = box.centre
        return diagram is frame_diagram and area.left <= x <= area.right and area.top <= y <= area.bottom

    def remarks_on(self, element: Element) -> list[str]:
        """Its documentation, and the annotations that point to it."""
        self._told.update(self._annotations.get(element, ()))
        written = [one.text for one in element.take_all("documentation")]
        return list(filter(None, map(_prose, [*written, *self._annotations.get(element, ())])))

    def loose_remarks_in(self, element: Element) -> list[str]:
        """The annotations that nothing has claimed so far."""
        texts = [note.take_text("text") for note in element.take_all("textAnnotation")]
        return [_prose(text) for text in texts if text and text not in self._told]


def descendants(root: Element) -> Iterator[Element]:
    """In the order of the file, and without what a tool keeps for itself."""
    stack = [root]
    while stack:
        yield (element := stack.pop())
        stack += [child for child in reversed(element.children) if child.key != "extensionelements"]


def label_of(element: Element | None) -> str:
    return one_line(element.attributes.get("name", "")) if element else ""


def is_set(element: Element, attribute: str, default: bool = False) -> bool:
    written = element.attributes.get(attribute, "").strip().lower()
    return written in ("true", "1") if written else default


def _prose(text: str) -> str:
    """Many tools keep documentation as HTML, whatever its `textFormat` says."""
    return (html.unescape(_MARKUP.sub(" ", text)) if _MARKUP.search(text) else text).strip()


def _bounds(shape: Element) -> Rect | None:
    if shape.key != "bpmnshape" or not (bounds := shape.take("Bounds")):
        return None
    try:
        x, y, width, height = (float(bounds.attributes.get(name, "")) for name in ("x", "y", "width", "height"))
    except ValueError:
        return None
    box = Rect(x, y, x + width, y + height)
    return box if all(math.isfinite(edge) and abs(edge) < _FARTHEST for edge in box) else None

"""Random gestures, typing, undo and redo on one document."""

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from support import ROOT, eventually, program_of
from wfdesigner.canvas.canvas import Canvas
from wfdesigner.document.document import Document
from wfdesigner.document.draft import Draft
from wfdesigner.document.sheet import diagram_at
from wfdesigner.editing.choosing import hands_on
from wfdesigner.editing.flow_hands import FlowHands
from wfdesigner.editing.hands import Landing
from wfdesigner.forms.choosing import form_for
from wfresources.themes import LIGHT
from wfsl.diagram.geometry import Point
from wfsl.edit.connecting import Link
from wfsl.edit.members import blank_text
from wfsl.edit.merging import comments_in
from wfsl.edit.words import BadEdit
from wfsl.syntax.splice import Splice


def commented(path):
    lines = (ROOT / path).read_text().splitlines()
    return "".join(
        f"{line}  # note {n}\n" if n % 2 and "#" not in line else f"{line}\n" for n, line in enumerate(lines)
    )


TEXTS = [
    blank_text("Main"),
    commented("tests/designer/everything.wfsl"),
    "\ufeff" + commented("tests/diagram/ward.wfsl").replace("\n", "\r\n"),
    commented("samples/heat_plate/solve.wfsl").replace("    ", "\t"),
    "workflow W { task a; task b; start enables a, b; a and b enables end } # last",
]
picks = st.integers(0, 10_000)
points = st.builds(Point, st.integers(-50, 150).map(lambda n: n * 10), st.integers(-50, 50).map(lambda n: n * 10))
links = st.builds(
    Link, st.sampled_from(["plain", "plain", "failure", "delay", "cancel"]), st.sampled_from(["any", "all", "taken"])
)
words = st.sampled_from(["a", "b", "zeta", "Two words", "end", "1 + 2", "5 min", 'q"#', "é", ""])


def one(items, pick):
    return (items := list(items))[pick % len(items)]


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.document = Document()
        self.canvas = Canvas(self.document, LIGHT)

    @initialize(text=st.sampled_from(TEXTS))
    def begin(self, text):
        self.original = text
        self.document.load(program_of(text))
        self.settle()

    def settle(self):
        eventually(lambda: self.document.is_drawn or QApplication.processEvents())

    def do(self, deed, only_in_flow=False):
        before, hands = self.document.text, hands_on(self.document)
        try:
            deed(hands) if isinstance(hands, FlowHands) or not only_in_flow else None
        except BadEdit:
            assert self.document.text == before
        assert not self.document.draft.is_broken
        self.settle()

    def node(self, pick):
        return one(self.document.sheet.picture.centres, pick)

    def arrow(self, pick):
        return one(self.document.sheet.picture.courses or [None], pick)

    def choose(self, chosen):
        picture = self.document.sheet.picture
        self.document.select(one([*picture.boxes, *picture.courses], pick) for pick in chosen)

    @rule(part=picks, at=st.none() | points, how=st.integers(0, 2), pick=picks, link=links)
    def add(self, part, at, how, pick, link):
        after, onto = self.node(pick) if how == 1 else None, self.arrow(pick) if how == 2 else None
        self.do(lambda hands: hands.add(one(hands.parts, part), Landing(at, after, onto, link)))

    @rule(source=picks, goal=picks, link=links)
    def connect(self, source, goal, link):
        self.do(lambda hands: hands.connect(self.node(source), self.node(goal), link))

    @rule(pick=picks, link=links)
    def restyle(self, pick, link):
        self.do(lambda hands: self.arrow(pick) and hands.restyle(self.arrow(pick), link.stroke), only_in_flow=True)

    @rule(pick=picks, at=points)
    def move(self, pick, at):
        key = self.node(pick)
        self.do(lambda hands: hands.move({key: at}))
        assert self.document.sheet.picture.boxes[key].centre == at

    @rule(chosen=st.lists(picks, min_size=1, max_size=3), mends=st.booleans())
    def delete(self, chosen, mends):
        self.choose(chosen)
        self.do(lambda hands: hands.delete(mends))

    @rule(pick=picks, name=words)
    def rename(self, pick, name):
        self.do(lambda hands: hands.rename(self.node(pick), name))

    @rule(chosen=st.lists(picks, min_size=1, max_size=3), deed=st.sampled_from(["extract", "inline", "duplicate"]))
    def regroup(self, chosen, deed):
        nodes = self.document.sheet.diagram.nodes.values()
        cards = [node.key for node in nodes if node.inner or (node.shape == "card" and deed != "inline")]
        self.document.select(one(cards, pick) for pick in chosen if cards)
        self.do(lambda hands: cards and getattr(hands, deed)(), only_in_flow=True)

    @rule()
    def lay_out(self):
        self.do(lambda hands: hands.lay_out_again())

    @rule(chosen=st.lists(picks, max_size=1), pick=picks, option=picks, typed=words)
    def fill_in(self, chosen, pick, option, typed):
        self.choose(chosen)
        rows = [row for group in form_for(self.document, None, str, str).groups for row in group.rows]
        deeds = [row.remove for row in rows if row.remove]
        deeds += [lambda c=cell: c.commit(one(c.options or [typed], option)) for row in rows for cell in row.cells]
        self.do(lambda _: one(deeds or [tuple], pick)())

    @rule(pick=picks, goes_in=st.booleans())
    def wander(self, pick, goes_in):
        self.document.enter(self.node(pick)) if goes_in else self.document.leave()
        self.settle()

    @rule(pick=picks, typed=st.sampled_from([" ", "x", "{", '"', "}"]))
    def mistype_and_undo(self, pick, typed):
        before, at = self.document.text, pick % len(self.document.text)
        self.document.retype(Splice(at, at, typed), is_by_key=False)
        self.document.undo()
        self.settle()
        assert self.document.text == before

    @rule(steps=st.integers(1, 4), redoes=st.integers(0, 4))
    def travel(self, steps, redoes):
        undone = sum(self.document.history.can_undo and not self.document.undo() for _ in range(steps))
        for _ in range(min(undone, redoes)):
            self.document.redo()
        self.settle()

    @invariant()
    def the_scene_is_what_a_fresh_reading_of_the_text_draws(self):
        fresh = diagram_at(Draft(program_of(self.document.text)), self.document.sheet.place)
        scene = self.canvas.scene
        assert {key: item.node for key, item in scene.nodes.items()} == fresh.nodes
        assert {drawn.arrow for drawn in scene.arrows.values()} == set(fresh.arrows)
        assert {key: (scene.nodes[key].x(), scene.nodes[key].y()) for key in fresh.saved} == fresh.saved
        for (source, target, _), drawn in scene.arrows.items():
            for end, key in ((drawn.course.route[0], source), (drawn.course.route[-1], target)):
                assert scene.nodes[key].sceneBoundingRect().contains(*end)
        assert len(scene.items()) == len(scene.nodes) + sum(len(drawn.items) for drawn in scene.arrows.values())

    @invariant()
    def every_comment_is_still_there(self):
        assert set(comments_in(self.original)) <= set(comments_in(self.document.text))

    @invariant()
    def line_ends_stay_of_one_kind(self):
        assert self.document.text.count("\r\n") == self.document.text.count("\n") * ("\r" in self.original)

    def teardown(self):
        while self.document.history.can_undo:
            self.document.undo()
        assert self.document.text == getattr(self, "original", "")
        self.document.load(None)
        self.canvas.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.mark.long
def test_random_edits(qapp):
    run_state_machine_as_test(
        Editing, settings=settings(max_examples=40, stateful_step_count=30, phases=[Phase.generate])
    )

"""A case that turns away from a queue is unserved however that is written, and one that is served elsewhere is not."""

import pytest

from support.timelines import model

RESOURCES = "resource bed; resource spare { capacity 9 }"
STAY = "task a { needs bed; takes 60 min }"
# The stay lasts for four arrivals, so three of four find the bed taken.
LINES = "arrivals every 15 min; length 200 h; target finished >= 90%; measure seen = started(a) <= 1 h"
WALK = "task walk { takes 1 min }"
SPARE = "task other { needs spare; takes 1 min }"
LOOK = "start enables look; look enables one of { end if TAKEN; a else }"


@pytest.mark.parametrize(
    ("tasks", "rules"),
    [
        ("", "start enables one of { end chance 100% * busy(bed); a else }"),
        ("", "start enables one of { a chance 100% * free(bed); end else }"),
        ("", "start enables one of { a if free(bed) > 0; end if k == 0; a else }"),
        ("", "start enables some of { a if free(bed) > 0; end else }"),
        ("", "start enables a if free(bed) > 0; start enables end if free(bed) == 0"),
        ("", "start enables stop if free(bed) == 0; start enables a"),
        ("", "start enables a if free(bed) > 0; start enables end"),
        ("task look -> (n: int) { compute n = busy(bed) }", LOOK.replace("TAKEN", "look.n > 0")),
        ("task look(m: int = busy(bed)) -> (n: int) { gives n = m }", LOOK.replace("TAKEN", "look.n > 0")),
        ("var n = 0; task look { set n = busy(bed) }", LOOK.replace("TAKEN", "n > 0")),
        ("task look { check room: free(bed) > 0 }", "start enables look; look enables a; [look, failed] enables end"),
        (WALK, "start enables one of { walk if busy(bed) > 0; a else }; walk enables end"),
        (WALK, "start enables walk if busy(bed) > 0; start enables a if busy(bed) == 0; walk enables end"),
        (WALK, "start enables one of { walk if busy(bed) > 0; a else }; walk enables one of { a if k > 0; end else }"),
        (SPARE, "start enables one of { other if busy(bed) > 0; a else }; a enables other; other enables end"),
    ],
)
def test_every_way_of_baulking_leaves_the_case_unserved(simulate, tasks, rules):
    result = simulate(model(RESOURCES, f"{STAY}; {tasks}", f"{rules}; a enables end", LINES))
    assert (result.unserved.mean, result.targets[0].verdict) == (0.75, "missed")
    assert result.measures["seen"].overall.mean.mean == 0.25


def test_a_decision_may_come_out_of_a_compound_task(simulate):
    door = "workflow Door -> (stays: bool) { start enables one of { end(stays = false) if busy(bed) > 0; "
    door += "end(stays = true) else } }"
    rules = "start enables look; look enables one of { a if look.stays; end else }; a enables end"
    text = model(RESOURCES, f"{STAY}; task look = Door", rules, LINES)
    assert simulate(f"{text}\n{door}").unserved.mean == 0.75


@pytest.mark.parametrize(
    ("tasks", "rules"),
    [
        (SPARE, "start enables one of { other if busy(bed) > 0; a else }; a or other enables end"),
        (SPARE, "start enables a if free(bed) > 0; start enables other if free(bed) == 0; a or other enables end"),
        (WALK, "start enables one of { a if free(bed) > 0; walk else }; walk enables a; a enables end"),
        (WALK, "start enables a; start enables walk if busy(bed) > 0; a or walk enables end"),
        (WALK, "start enables walk; walk enables one of { walk if busy(bed) > 0; a else }; a enables end"),
        (SPARE, "start enables a; a enables one of { other if queue(bed) > 1; end else }; other enables end"),
        ("", "start enables one of { end if k == 0; end if queue(bed) > 99; a else }; a enables end"),
    ],
)
def test_routing_by_a_queue_is_not_baulking(simulate, tasks, rules):
    lines = "arrivals every 15 min; cases 12"
    assert simulate(model(RESOURCES, f"{STAY}; {tasks}", rules, lines)).unserved.mean == 0


def test_discouraged_arrivals_agree_with_the_birth_and_death_equations(simulate):
    rules = "start enables one of { end chance 1 - 1 / (1 + queue(bed)); a else }; a enables end"
    lines = "arrivals 6 per h; length 20 d; warmup 1 d; replications 3"
    result = simulate(model("resource bed { capacity 2 }", STAY.replace("60 min", "exponential(20 min)"), rules, lines))
    assert result.served.mean == pytest.approx(0.763, abs=0.02)

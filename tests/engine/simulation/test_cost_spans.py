"""Tests that costs are compared only if they cover the same time or the same work."""

import pytest

import wfexec

PER_USE = "arrivals every 1 h; cost scanner = 60 per use"


@pytest.mark.parametrize(
    ("base", "variant", "is_comparable"),
    [
        (f"{PER_USE}; length 4 d; warmup 1 d", "warmup 2 d", True),
        (f"{PER_USE}; length 4 d", "length 8 d", False),
        (f"{PER_USE}; cases 50", "cases 100", False),
        ("present 3; cost scanner = 60 per h; length 1 d", "length 2 d", False),
        (f"{PER_USE}; cases 50", "demand 200%", True),
        (f"{PER_USE}; length 4 d", "demand 200%", True),
        ("cases 10; cost scanner = 60 per h", "extra scanner", True),
    ],
)
def test_costs_of_different_extents_get_a_warning_and_no_difference(project, base, variant, is_comparable):
    text = f"""resource scanner
        workflow V {{ task scan {{ needs scanner; takes 10 min }}; start enables scan; scan enables end }}
        scenario base {{ {base} }}
        scenario variant like base {{ {variant} }}"""
    found = wfexec.simulate(project.flow(text), ["base", "variant"], jobs=1)
    cost = next(row for row in found.rows if row.key == "cost")
    assert ("variant" in cost.differences) == is_comparable
    assert any("not comparable" in caution.text for caution in found.cautions) != is_comparable


@pytest.mark.parametrize("warmup", ["", "warmup 1 d", "warmup 3 d", "warmup auto"])
def test_a_cost_is_that_of_the_length_whatever_the_warm_up(simulate, warmup):
    result = simulate(f"""resource scanner
        workflow V {{ task scan {{ needs scanner; takes 10 min }}; start enables scan; scan enables end }}
        scenario s {{ {PER_USE}; cost scanner = 10 per h; length 4 d; {warmup} }}""")
    assert result.cost.mean == pytest.approx(96 * 70)

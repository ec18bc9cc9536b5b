"""Names the choices, joins and signals that go with a deletion although they were not selected."""

from collections.abc import Container, Iterator

from wfsl.edit.rule_specs import SEVERAL, Path, RuleSpec, TriggerSpec
from wfsl.edit.specs import unquoted
from wfsl.problems import listing


def lost_choice(rule: RuleSpec) -> str:
    """Returns the notice for a choice that has lost all that led to it, and so cannot be written down."""
    choice = f"the choice `{unquoted(rule.label)}`" if rule.label else f"the choice after `{rule.trigger}`"
    titles = [unquoted(branch.label) or str(branch) for branch in rule.branches]
    branches = f", with its branch{'es' if len(titles) > 1 else ''} {listing(titles)}" if titles else ""
    return f"{choice} is gone too{branches} (to keep it, undo, and first connect another task to it)"


def lost_gates(
    rule: RuleSpec, remainder: RuleSpec | None, names: set[str], selected: Container[Path | None]
) -> Iterator[str]:
    """Yields a notice for each gate of a rule that has gone or changed. `selected` has those that were to go."""
    if rule.choice and remainder is None and None not in selected:
        yield lost_choice(rule)
    left = [part for _, part in remainder.trigger.parts()] if remainder else []
    for path, part in rule.trigger.parts():
        if path in selected or part in left:
            continue
        if part.kind == "signal":
            yield f"the signal {part.name} is gone too"
        elif part.kind in SEVERAL and remainder is None and part.tasks - names:
            yield f"the join `{part}` is gone too"
        elif part.kind == "of" and remainder and not _is_counted_as_before(part, left):
            yield f"the join `{part}` now waits for fewer arrows"
        elif part.kind in ("times", "up to") and remainder is None and part.tasks - names:
            yield f"the count `{part}` is gone too"


def _is_counted_as_before(join: TriggerSpec, left: list[TriggerSpec]) -> bool:
    return join.count == 1 or any(part.kind == "of" and part.count == join.count for part in left)

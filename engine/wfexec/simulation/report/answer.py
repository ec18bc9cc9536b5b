"""Puts what a simulation has found into a few sentences, which a reader gets before any figure or caution."""

import re
from collections.abc import Iterator

from wfexec.simulation.cost_spans import costed_time
from wfexec.simulation.figures import Difference, format_figure
from wfexec.simulation.report.tables.comparison import ComparisonRows, task_title
from wfexec.simulation.results import UNSERVED, Bottleneck, ComparisonRow, ScenarioResult, SimulationResults
from wfexec.simulation.sensitivity import overload_remarks
from wfsl.problems import counted

SETTLING_WORDS = {
    "settled": "Settled",
    "terminating": "Runs to its own end",
    "unsettled": "Not settled",
    "overloaded": "Overloaded",
}
_VERBS = {"met": "meets", "missed": "misses", "unclear": "does not clearly meet"}
_TROUBLES = {
    "unsettled": "has not settled in the time simulated, so its figures depend on the length of the run",
    "overloaded": "cannot keep up, or only just, so its figures depend on the length of the run",
}


def answer_lines(simulation: SimulationResults) -> list[str]:
    """Returns the conclusions of any sweeps, a line for each scenario, and the conclusions about sensitivity."""
    results = simulation.scenarios.values()
    comparison = ComparisonRows(simulation)
    base = next(iter(results))
    lines = [describe_sweep(simulation, result) for result in results if result.sweep]
    # The answer of a sweep is its conclusion. Its figures as it is written would seem to contradict that.
    lines += [" ".join(_sentences(simulation, comparison, one)) for one in results if one is base or not one.sweep]
    lines += [describe_sensitivity(simulation, result) for result in results if result.sensitivity]
    return lines


def describe_sweep(simulation: SimulationResults, result: ScenarioResult) -> str:
    """Gives the conclusion of a scenario's sweep, with its targets and params as their labels have them."""
    text = result.sweep.conclusion if result.sweep else ""
    for target in result.targets:
        text = text.replace(f"`{target.text}`", f"“{simulation.in_words(target)}”")
    return f"{result.label}: {_capitalised(with_param_labels(simulation, result, text))}"


def describe_sensitivity(simulation: SimulationResults, result: ScenarioResult) -> str:
    """Names the assumption with the largest clear effect on the cycle time, and gives that in the tables' unit."""
    text = ComparisonRows(simulation).text
    remarks = overload_remarks(result.sensitivity.factors) if result.sensitivity else []
    for factor in result.sensitivity.factors if result.sensitivity else ():
        if result.sensitivity and any(
            UNSERVED in side and side[UNSERVED].is_clear for side in (factor.lowered, factor.raised)
        ):
            return f"In “{result.label}”, {result.sensitivity.conclusion}"
        sides = {
            f"lowering it by {factor.lowered_by.lstrip('-')}": factor.lowered.get("cycle_time"),
            f"raising it by {factor.raised_by.lstrip('+')}": factor.raised.get("cycle_time"),
        }
        effects = [
            f"{step} {'adds' if change.verdict == 'higher' else 'saves'} {text(change).lstrip('+-')}"
            for step, change in sides.items()
            if change and change.is_clear
        ]
        if effects:
            finding = f"“{factor.label}” matters most to the cycle time: {', and '.join(effects)}"
            break
    else:
        finding = "no small change of an assumption has a clear effect on the cycle time"
    return " ".join([f"In “{result.label}”, {finding}.", *remarks])


def with_param_labels(simulation: SimulationResults, result: ScenarioResult, text: str) -> str:
    """Turns each `exam_time = ` in a text into `Examination time = `."""
    labels = {name: param.label for name, param in simulation.program_of(result.name).params.items()}
    return re.sub(r"\w+(?= = )", lambda name: labels.get(name[0]) or name[0], text)


def describe_verdict(difference: Difference) -> str:
    """Gives a difference's verdict. Where every replication had the same figure, there is nothing unclear about it."""
    is_none = difference.ci95 is not None and max(map(abs, difference.ci95)) < 1e-9
    return "the same" if is_none else difference.verdict


def describe_bottleneck(simulation: SimulationResults, result: ScenarioResult) -> str:
    """Names the bottleneck and says what one more of it is worth. It is empty if the scenario has none."""
    if (found := result.bottleneck) is None:
        return ""
    rivals = " or ".join(result.resources[name].label for name in found.rivals)
    doubt = f"One more of {rivals} may help as much." if rivals else ""
    remark = found.remark
    for name, resource in result.resources.items():
        remark = remark.replace(f"`{name}`", resource.label)
    return " ".join(filter(None, [_gain_in_words(simulation, result, found), doubt, remark]))


def _gain_in_words(simulation: SimulationResults, result: ScenarioResult, found: Bottleneck) -> str:
    resource = result.resources[found.resource].label
    resource = f"Perhaps {resource}" if found.rivals else resource
    if found.gain is None:
        task = task_title(simulation, result.name, found.task)
        return f"{resource}, with {found.share_of_waiting:.0%} of all waiting, most at {task}."
    comparison = ComparisonRows(simulation)
    amount = comparison.text(found.gain)
    if found.unserved and found.unserved.verdict == "lower":
        fewer = comparison.text(found.unserved).lstrip("-")
        return (
            f"{resource}. One more cuts the share that go unserved by {fewer}, and changes the cycle time by {amount}."
        )
    if found.gain.verdict == "no clear difference" or not amount.startswith("-"):
        return f"{resource}, although one more makes no clear difference ({amount})."
    return f"{resource}. One more shortens the cycle time by {amount[1:]}."


def describe_design(result: ScenarioResult) -> str:
    """Says how much was simulated, and what the simulator chose by itself."""
    words = f"{counted(result.replications, 'replication')} of {format_length(result.length)}"
    if precision := result.precision:
        outcome = "enough" if precision.is_reached else "too few"
        words += f", {outcome} for a precision of {100 * precision.wanted:g}%"
    if result.warmup:
        kind = "an automatic" if result.is_warmup_automatic else "a"
        return f"{words}, with {kind} warm-up of {format_length(result.warmup)}"
    return f"{words}, with no need of a warm-up" if result.is_warmup_automatic else words


def describe_costed_time(result: ScenarioResult) -> str:
    """Says how long a time the cost is of."""
    return format_length(costed_time(result))


def format_length(seconds: float) -> str:
    """Formats a length of time without the zeros that a round one would end in, as in `15 d`."""
    return re.sub(r"\.0+ ", " ", format_figure(seconds, "duration"))


def _sentences(simulation: SimulationResults, comparison: ComparisonRows, result: ScenarioResult) -> Iterator[str]:
    base = next(iter(simulation.scenarios.values()))
    verdict = _TROUBLES.get(result.settling.state) or _targets_in_words(simulation, comparison, result)
    subject = "It" if verdict else f"“{result.label}”"
    if verdict:
        yield f"“{result.label}” {verdict}."
    changes = [(row, row.differences[result.name]) for row in simulation.headlines if result.name in row.differences]
    changes = [(row, change) for row, change in changes if row.key in ("cycle_time", UNSERVED, "cost")]
    if result.cycle_time.mean.mean is None:
        yield f"{subject} has no finished case to measure."
    elif result is base or not changes or changes[0][1].ci95 is None:
        yield f"{subject} has a mean cycle time of {comparison.text(result.cycle_time.mean)}."
        if result.unserved and result.unserved.mean:
            yield f"Of its cases, {comparison.text(result.unserved)} go unserved."
    else:
        shown = [(row, change) for row, change in changes if change.is_clear or row.key == "cycle_time"]
        # The unserved come first, since sending more of them away shortens the cycle time.
        shown.sort(key=lambda pair: pair[0].key != UNSERVED)
        effects = [_effect(row, change, comparison) for row, change in shown]
        yield f"Against “{base.label}”, {'it' if verdict else subject} {' and '.join(effects)}."


def _targets_in_words(simulation: SimulationResults, comparison: ComparisonRows, result: ScenarioResult) -> str:
    verdicts = [target.verdict for target in result.targets]
    if not verdicts:
        return ""
    if len(verdicts) == 1:
        (target,) = result.targets
        base = next(iter(simulation.scenarios.values()))
        is_named = result is not base and base.is_stable and [one.text for one in base.targets] == [target.text]
        which = "the target" if is_named else f"its target ({simulation.in_words(target)})"
        return f"{_VERBS[target.verdict]} {which}, with {comparison.text(target.figure)}"
    if missed := verdicts.count("missed"):
        return f"misses {missed} of its {len(verdicts)} targets"
    if "unclear" in verdicts:
        return f"clearly meets {verdicts.count('met')} of its {len(verdicts)} targets, and may meet the rest"
    return "meets all its targets"


def _effect(row: ComparisonRow, change: Difference, comparison: ComparisonRows) -> str:
    amount = comparison.text(change).lstrip("+-")
    if row.key == "cost":
        return f"costs {amount} {'more' if change.verdict == 'higher' else 'less'}"
    if row.key == UNSERVED:
        return f"{'raises' if change.verdict == 'higher' else 'cuts'} the share that go unserved by {amount}"
    if describe_verdict(change) == "the same":
        return "has the same cycle time"
    if not change.is_clear:
        return "makes no clear difference to the cycle time"
    return f"{'lengthens' if change.verdict == 'higher' else 'shortens'} the cycle time by {amount}"


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]

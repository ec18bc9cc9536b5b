"""A moment of a film in words."""

from wfdesigner.simulating.names import task_title
from wfdesigner.simulating.reel import Reel, card_of
from wfexec import backstage
from wfsl import Program
from wfsl.diagram.lettering import one_line
from wfsl.model.weeks import HOUR, spell_moment
from wfsl.values import show

_MOST_PLACES = 2


def clock_of(reel: Reel, moment: float) -> str:
    """A calendar would stand still in a short film."""
    if reel.film.length < 2 * HOUR:
        return _duration(moment)
    return spell_moment(moment // 60 * 60, reel.film.first_weekday)


def story_of(program: Program, reel: Reel, case: int, moment: float) -> str:
    journey = reel.film.cases[case]
    facts = ", ".join(f"{name} = {one_line(show(value, 24))}" for name, value in journey.inputs.items())
    who = f"Case {case + 1:,}" + f" ({facts})" * bool(facts)
    if moment < journey.arrived:
        return f"{who} arrives in {_duration(journey.arrived - moment)}."
    if journey.ended is not None and moment >= journey.ended:
        ending = "finished" if journey.state == "done" else "failed"
        return f"{who} {ending} after {_duration(journey.ended - journey.arrived)}."
    doings = [
        doing
        for stint in reel.stints[case]
        if stint.enabled <= moment and (stint.ended is None or moment < stint.ended)
        if (doing := _doing(program, reel, stint, moment))
    ]
    now = " and ".join(doings[:_MOST_PLACES]) or "is between tasks"
    return f"{who} {now}. It arrived {_duration(moment - journey.arrived)} ago."


def _doing(program: Program, reel: Reel, stint: "backstage.Stint", moment: float) -> str:
    title = task_title(program, reel.film.workflow, path := card_of(stint.task), in_full=True)
    if stint.started is None or moment < stint.started:
        return f"has waited {_duration(moment - stint.enabled)} for {title}"
    return "" if path in reel.compounds else f"is at {title}"


def _duration(seconds: float) -> str:
    return backstage.spell_figure(seconds, "duration")

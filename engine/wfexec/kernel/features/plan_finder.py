"""Answers the kernel's `FindPlan`, for a real run and for a simulation alike."""

from dataclasses import replace

from wfexec.kernel.messages import FindPlan, PlanFound
from wfsl.composing.recipes import Goal, NoPlan, Situation
from wfsl.model.program import Program
from wfsl.values import Values

_REMEMBERED = 1_000  # answers, since copies and cases mostly ask the same


class PlanFinder:
    def __init__(self, program: Program, home: str) -> None:
        from wfsl.composing.composer import Composer  # it loads NumPy, which most runs do without

        self._composer, self._known = Composer(program, home), dict[str, Values | str]()

    def answer(self, question: FindPlan, down: dict[str, str] | None = None) -> PlanFound:
        """`down` has the sites that are so, though the kernel does not know it."""
        answer = PlanFound(question.key, down=down or {})
        for branch, situation in question.situations.items():
            found = self._plan(question.goal, replace(situation, down=(*situation.down, *answer.down)))
            if isinstance(found, str):
                answer.lacks[branch] = found
            else:
                answer.plans[branch] = found
        return answer

    def _plan(self, goal: Goal, situation: Situation) -> Values | str:
        if (question := repr((goal, situation))) not in self._known:
            if len(self._known) == _REMEMBERED:
                self._known.clear()
            try:
                self._known[question] = self._composer.compose(goal, situation).to_json()
            except NoPlan as lack:
                self._known[question] = str(lack)
        return self._known[question]

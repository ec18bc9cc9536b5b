"""The table of the capacities that sweeps have tried."""

import wfexec
from wfdesigner.results.figures import FigureTable, cell
from wfdesigner.results.marks import VERDICT_PHASES
from wfdesigner.simulating.names import scenario_title
from wfdesigner.widgets import sentence
from wfresources.themes import Theme

_COLUMNS = {"Tried": 220, "Verdict": 180, "Cost": 150, "Cycle time": 150}
_TARGET_WIDTH = 290


class Sweeps(FigureTable):
    def __init__(self) -> None:
        super().__init__("Sweeps")

    def show_results(self, simulation: "wfexec.Simulation", chosen: str, theme: Theme) -> None:
        sweeps = [(scenario_title(one), one.sweep) for one in simulation.scenarios.values() if one.sweep]
        aims = {aim.text: simulation.in_words(aim) for _, sweep in sweeps for aim in sweep.trials[0].targets}
        heads = [*_COLUMNS.items(), *((words, _TARGET_WIDTH) for words in aims.values())]
        self.begin([(cell(words), width) for words, width in heads])
        for title, sweep in sweeps:
            self.add_across(f"{title} · {sentence(sweep.conclusion)}", theme.text, theme.accent_fill)
            for trial in sweep.trials:
                is_cheapest, reached = trial == sweep.cheapest, {aim.text: str(aim.figure) for aim in trial.targets}
                verdict = trial.verdict.capitalize() + ", and the cheapest" * is_cheapest
                is_judged = bool(trial.targets) or trial.verdict == "unstable"
                texts = [str(trial.cost), str(trial.cycle_time), *(reached.get(aim, "") for aim in aims)]
                self.rows.appendRow(
                    [
                        cell(trial.label, is_bold=is_cheapest),
                        cell(verdict * is_judged, theme.phases[VERDICT_PHASES[trial.verdict]].line, is_cheapest),
                        *(cell(text, is_bold=is_cheapest) for text in texts),
                    ]
                )

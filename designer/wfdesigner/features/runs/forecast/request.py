"""Asks the engine what Run with Reuse would do. It uses nothing of Qt's, and is called from a background job."""

import os
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import wfexec
from wfdesigner.canvas.card_overlays import Forecast
from wfdesigner.features.runs.forecast.verdicts import forecasts_of
from wfdesigner.features.runs.model.earlier_run import inputs_from
from wfdesigner.widgets.basic import sentence
from wfexec import internal_api
from wfsl import InvalidWorkflow, Program

_MOST_WATCHED = 500  # each costs a handle; a change of the others is found when the window is activated
_CLOCK_TICK = 0.02  # a file's time may lag behind the clock by this much


@dataclass(frozen=True, slots=True)
class ForecastAnswer:
    forecasts: dict[str, Forecast]  # by task path
    doubt: str = ""  # why the tasks that have no forecast may have work to do all the same
    paths: Sequence[str] = ()  # the files whose change could alter it
    asked_at: float = 0

    def has_been_overtaken(self, paths: Iterable[str]) -> bool:
        """Tells whether one of these files has changed since the prediction began."""
        return any(self.asked_at - _CLOCK_TICK <= _changed_at(path) <= time.time() for path in paths)


@dataclass(frozen=True, slots=True)
class ForecastRequest:
    """Holds all that Run with Reuse would pass to the engine."""

    program: Program
    workflow: str
    like: "wfexec.Run"  # the run whose inputs it takes
    latest_runs: "Sequence[wfexec.Run]"  # those whose files are worth watching
    store: str | None
    site: str
    policy: Path | None
    python: str
    keeps_going: bool

    def answer(self) -> ForecastAnswer:
        asked_at = time.time()
        paths: list[str] = []
        try:
            used = dict.fromkeys(path for run in self.latest_runs for path in run.used_paths())
            # Folders and devices change all the time for other reasons, which would keep the window predicting.
            paths = list(filter(os.path.isfile, [*map(str, filter(None, [self.policy])), *used][:_MOST_WATCHED]))
            prediction = self._predict()
        except InvalidWorkflow:
            return ForecastAnswer({}, "The workflow cannot run as it is. Run with Reuse says why.", paths, asked_at)
        except wfexec.Refusal as refusal:
            return ForecastAnswer({}, sentence(str(refusal).partition("\n")[0]), paths, asked_at)
        doubt = sentence(f"the run would fail first: {prediction.fault.message}") if prediction.fault else ""
        return ForecastAnswer(forecasts_of(prediction), doubt, paths, asked_at)

    def _predict(self) -> "internal_api.Prediction":
        options = internal_api.RunOptions(
            workflow=self.workflow,
            site=self.site,
            policy=str(self.policy) if self.policy else None,
            reuse=True,
            python=self.python or None,
            keep_going=self.keeps_going,
        )
        request = internal_api.RunRequest.of_program(self.program, options)
        request = request.given(inputs_from(self.like, self.program, request.workflow))
        return internal_api.predict_reuse(request, internal_api.RunRepository(self.program.path, self.store))


def _changed_at(path: str) -> float:
    try:
        return Path(path).stat().st_mtime
    except OSError:
        return time.time()

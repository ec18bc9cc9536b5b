"""Puts a time on a case that goes unserved, so that it can be weighed against the cycle time of the others.

A case that leaves early shortens the mean cycle time. Unless it weighs more than the time that it would have taken, to
turn it away would seem better than to serve it.
"""

from collections.abc import Iterable, Iterator, Mapping

from wfexec.simulation.experiment import Experiment
from wfexec.simulation.results import ScenarioResult
from wfsl.graphs import descendants
from wfsl.model.declarations import Workflow

_TIMES_ITS_STAY = 3


class UnservedWeights:
    """Tells where the cases of a result were lost, and what one that is lost there weighs."""

    def __init__(self, experiment: Experiment, result: ScenarioResult, paths: Mapping[str, list[str]]) -> None:
        """`paths` holds the tasks that ask for each resource."""
        self._experiment = experiment
        self._result = result
        self.lost = {path: float(task.abandoned + task.turned_away) for path, task in result.tasks.items()}
        # Those who baulk come to no task, so they are put down to the tasks of the resources that choices read.
        ended = result.cases.measured + result.cases.measured_failed
        baulked = ((result.unserved and result.unserved.mean) or 0) * ended - sum(self.lost.values())
        read = experiment.program.names_given_to("queue", "busy", "free")
        avoided = [path for name in sorted(read) for path in paths.get(name, ())]
        for path in avoided if baulked >= 1 else ():
            self.lost[path] += baulked / len(avoided)

    def at(self, paths: Iterable[str] = ()) -> float:
        """Returns the mean weight, in seconds, of the cases lost at these tasks, or anywhere if those lost none."""
        losing = [path for path in paths if self.lost[path]] or [path for path in self.lost if self.lost[path]]
        cycle_time = self._result.cycle_time.mean.mean or 0
        if not losing:
            return _TIMES_ITS_STAY * cycle_time
        stays = sum(self.lost[path] * max(cycle_time, self._time_from(path)) for path in losing)
        return _TIMES_ITS_STAY * stays / sum(self.lost[path] for path in losing)

    def _time_from(self, path: str) -> float:
        """Estimates how long a case that is served at a task takes from there to its end."""
        tasks = self._result.tasks
        served = max(1, tasks[path].wait.count)
        onward = [tasks[one] for one in dict.fromkeys([path, *self._paths_after(path)]) if one in tasks]
        return sum(
            min(1.0, task.wait.count / served) * ((task.wait.mean.mean or 0) + (task.duration.mean or 0))
            for task in onward
        )

    def _paths_after(self, path: str) -> Iterator[str]:
        """Yields the tasks that can follow one, in its own workflow and in each around it."""
        experiment = self._experiment
        workflow: Workflow | None = experiment.workflow
        prefix = ""
        for name in path.split("/"):
            if not workflow or name not in (definitions := experiment.program.definitions_in(workflow)):
                return
            later = descendants(experiment.compiled.flows[workflow.name].graph.starting, [name])
            yield from sorted(prefix + node for node in later if isinstance(node, str) and node != name)
            workflow = definitions[name].workflow
            prefix += f"{name}/"

"""What a process of the crew can be asked to do."""

from collections.abc import Sequence
from pathlib import Path

from wfexec.simulation.film import Film
from wfexec.simulation.filming import Camera
from wfexec.simulation.replication import Progress, Replication
from wfexec.simulation.study import Study
from wfexec.simulation.tables import Scribe
from wfexec.simulation.tally import Tally


def replicate(study: Study, number: int, progress: Progress) -> Tally:
    return Replication(study, number).run(progress)


def replicate_in_writing(study: Study, number: int, part: Path, columns: Sequence[str], progress: Progress) -> Tally:
    replication = Replication(study, number, scribe := Scribe(study, number, part, columns))
    scribe.warmup = replication.warmup
    tally = replication.run(progress)
    scribe.see_those_inside(replication.kernel)
    return tally


def shoot(study: Study, progress: Progress) -> Film:
    replication = Replication(study, 0, camera := Camera(study))
    return camera.film(replication.kernel, replication.run(progress).end)

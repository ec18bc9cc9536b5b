"""Follows each attempt through its job. Results come by letter, and Slurm is asked only about jobs that send none."""

import math
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from zlib import crc32

from wfexec.kernel import wire
from wfexec.kernel.messages import IN_WORKER, Fault, Faulted, Finished, Launch, Lost, Started
from wfexec.operations.folders import make_folder
from wfexec.sites.exchange import News
from wfexec.sites.site import Host
from wfexec.sites.sizes import LATENCY, lateness, still_late
from wfexec.sites.slurm import pending, verdicts
from wfexec.sites.slurm.commands import Refused, Silence, Standing
from wfexec.sites.slurm.controller import Controller
from wfexec.sites.slurm.mail import BELL, Desk, Letter, Post, Ticket
from wfexec.sites.slurm.script import Needs, sbatch_options, script_of

# In seconds:
_LOOK, _BEAT = 0.1, 2
_VERDICT = 15  # for Slurm to say why it has killed a job
_OBEDIENCE, _KILL_WAIT = 5, 45  # for a job to heed a halt, and then for `scancel` to end it
# Another run of the same user may take the last place between our look at the queue and our submission.
_REFUSALS_WITH_NO_JOBS = 3


@dataclass(eq=False, slots=True)
class _Job:
    launch: Launch
    name: str
    desk: Desk
    orders: Desk  # another attempt's, if this one settles its pledge
    id: str | None = None
    is_adopted: bool = False
    born: float = field(default_factory=time.monotonic)
    letter: Letter | None = None  # that is held back
    ending: Standing | None = None
    due: float = math.inf  # until when its letter, its files or Slurm's verdict are awaited
    cancel_at: float | None = None  # set once it is halted
    refusals_with_no_jobs: int = 0  # in a row, for a full queue, while this user had no job in it


class Slurm:
    def __init__(self, host: Host) -> None:
        self._host, self._controller = host, Controller(host)
        self._latency: float = host.site.options.get("latency", LATENCY)
        self._post = Post(Path(host.folder, f".post-{_digest(host.site.name, host.site.options)}"))
        self._engine, self._beat_at = os.urandom(8).hex(), 0.0
        self._jobs: dict[int, _Job] = {}
        self._unsent: dict[int, _Job] = {}
        self._unsure: dict[int, _Job] = {}  # `sbatch` did not say whether it took them
        self._watched: dict[int, _Job] = {}  # those that are about to end
        self._holders: dict[int, _Job] = {}  # by the attempt whose pledge each holds
        self._sending: _Job | None = None
        self._user_has_jobs = True  # at the last look at the queue
        self._look()

    def submit(self, launch: Launch) -> None:
        if launch.settles and launch.pledge == IN_WORKER:
            self._settle(launch)
            return
        if launch.actor:  # no job keeps an object for the next
            launch = replace(self._host.with_history(launch), saves=True)
        self._jobs[launch.key] = self._unsent[launch.key] = self._job_for(launch)
        self._send_next()

    def attach(self, launches: list[Launch]) -> list[News]:
        found: list[News] = []
        for job in map(self._job_for, launches):
            key, job.is_adopted = job.launch.key, True
            if job.desk.is_barred or not job.desk.path.exists():
                found.append(Lost(key, is_unstarted=job.desk.bar()))
            elif (letter := job.desk.report()) and not still_late(letter.sizes):
                found.append(letter.news)
            else:
                self._jobs[key] = self._watched[key] = job
                self._controller.has_answered = True  # an earlier engine, so its silence gets the same patience
                found += [Started(key)] * (job.launch.is_timed and job.desk.is_claimed)
        return found

    def proceed(self, key: int) -> None:
        if job := self._jobs.get(key):
            job.orders.order("proceed", key)

    def halt(self, key: int, grace: float) -> None:
        if (job := self._jobs.get(key)) is None:
            return
        stopped = Faulted(key, Fault("lost", "its Slurm job was stopped"))
        if job.desk.bar():
            self._cancel(job)
            self._end(job, stopped)
            return
        job.orders.order("halt", grace)
        job.cancel_at = time.monotonic() + grace + _OBEDIENCE
        self._watched[key], job.due = job, job.cancel_at + _KILL_WAIT

    def dismiss(self, actor: int) -> None:
        """It holds no objects."""

    def close(self) -> None:
        for job in self._holders.values():
            with suppress(OSError):
                job.orders.order("halt", 0)
        self._controller.close()

    # ---- Submitting

    def _job_for(self, launch: Launch) -> _Job:
        """Its name comes from its key, so that the next engine finds it whatever this one has recorded."""
        owner = launch.settles if launch.pledge == IN_WORKER else launch.key
        name = f"{Path(launch.folder).name.partition('-')[2]}.{_digest(self._host.folder)}.{owner}"
        return _Job(launch, name, Desk.of(launch.folder, launch.key), Desk.of(launch.folder, owner))

    def _settle(self, launch: Launch) -> None:
        job = self._jobs[launch.key] = self._job_for(launch)
        if holder := self._holders.pop(launch.settles, None):
            job.id = holder.id
            make_folder(job.desk.path, job.desk.path.parent)
            job.orders.order("settle", wire.to_json(launch))
        else:
            gone = Faulted(launch.key, Fault("lost", "the Slurm job that held its work has ended"))
            self._end(job, gone if launch.commits else Finished(launch.key, {}))

    def _send_next(self) -> None:
        if self._controller.is_submitting or self._unsure or not self._unsent:
            return
        job, site = self._unsent.pop(next(iter(self._unsent))), self._host.site
        launch, search_path = job.launch, [] if "python" in site.options else list(map(str, sys.path))
        options = self._options_of(job)
        patience = self._controller.patience
        python_path = os.environ.get("PYTHONPATH", "")
        ticket = Ticket(
            launch, str(self._post.path), str(Path.cwd()), search_path, patience, self._latency, python_path
        )
        try:
            job.desk.lay_out(ticket, script_of(site, options, job.desk, self._post.path / f"{launch.key}{BELL}"))
        except OSError as error:
            self._end(job, Faulted(launch.key, Fault("rejected", f"its job's script cannot be written: {error}")))
        else:
            self._sending = job
            self._controller.submit(options, job.desk.script, partial(self._submitted, job))

    def _options_of(self, job: _Job) -> list[str]:
        needs = Needs(job.launch.cores, job.launch.memory, job.launch.timeout)
        return sbatch_options(self._host.site, job.name, needs, job.desk)

    def _submitted(self, job: _Job, answer: str | Silence | Refused) -> None:
        key, self._sending = job.launch.key, None
        if isinstance(answer, str):
            job.id = answer
        if key not in self._jobs:
            if job.desk.is_barred:
                self._cancel(job)
        elif isinstance(answer, Silence) or (isinstance(answer, Refused) and self._is_only_full(job, answer)):
            self._unsure[key] = job
        elif isinstance(answer, Refused):
            self._end(job, Faulted(key, Fault("rejected", f"Slurm refused its job: {answer}")))
        self._send_next()

    def _is_only_full(self, job: _Job, refusal: Refused) -> bool:
        """A limit on queued jobs lifts as jobs end, whoever's they are. One that admits no job at all never does."""
        if pending.is_users_queue_full(str(refusal)):
            job.refusals_with_no_jobs = 0 if self._user_has_jobs else job.refusals_with_no_jobs + 1
            return job.refusals_with_no_jobs < _REFUSALS_WITH_NO_JOBS
        return pending.is_groups_queue_full(str(refusal))

    def _give_up_on_unsent(self) -> None:
        controller = self._controller
        oldest = time.monotonic() - controller.patience * controller.has_answered
        for job in [job for job in (*self._unsure.values(), *self._unsent.values()) if job.born <= oldest]:
            if job.desk.bar():
                fault = Fault("unreachable", f"Slurm does not answer: {controller.silence}")
                self._end(job, Faulted(job.launch.key, fault))

    # ---- Following

    def _look(self) -> None:
        self._host.exchange.call_later(_LOOK, self._look)
        if self._jobs or self._holders or not self._beat_at:
            self._read_post()
        for job in list(self._watched.values()):
            if outcome := self._outcome(job):
                self._end(job, outcome)
        if not self._host.is_up:
            self._give_up_on_unsent()
        self._send_next()
        self._controller.flush()
        is_wanted = self._jobs or self._holders or not self._host.is_up
        if is_wanted and self._controller.is_due(is_urgent=bool(self._watched or self._unsure)):
            sent = [job for key, job in self._jobs.items() if key not in self._unsent and job is not self._sending]
            self._controller.ask(partial(self._take_standings, sent, dict(self._holders)))

    def _read_post(self) -> None:
        if time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + _BEAT
            with suppress(OSError):  # jobs are patient
                self._post.beat(self._engine)
        letters, ended = self._post.collect()
        for letter in letters:
            if (job := self._jobs.get(letter.key)) and letter.reader in (None, self._engine):
                self._unsure.pop(letter.key, None)
                self._take_letter(job, letter)
        self._watched |= {key: self._jobs[key] for key in ended if key in self._jobs}

    def _take_letter(self, job: _Job, letter: Letter) -> None:
        if type(letter.news) is Started:
            self._host.exchange.post(letter.news)
            return
        if job.cancel_at is None:
            job.due = time.monotonic() + (_VERDICT if type(letter.news) is Faulted else self._latency)
        self._watched[letter.key], job.letter = job, letter

    def _take_standings(self, sent: list[_Job], holders: dict[int, _Job], standings: dict[str, Standing]) -> None:
        """`sent` and `holders` are as they were when Slurm was asked."""
        self._user_has_jobs = not all(standing.has_ended for standing in standings.values())
        for job in sent:
            if job.launch.key in self._jobs:
                self._take_standing(job, standings.get(job.name))
        for key, job in holders.items():
            standing = standings.get(job.name)
            if (standing is None or standing.has_ended) and self._holders.get(key) is job:
                del self._holders[key]
                self._host.exchange.post(Faulted(key, Fault("lost", "the Slurm job that held its work has ended")))

    def _take_standing(self, job: _Job, standing: Standing | None) -> None:
        key = job.launch.key
        if self._unsure.pop(key, None) and standing is None and not job.desk.is_claimed:
            self._unsent = {key: job} | self._unsent
        elif standing and not standing.has_ended:
            if job.id is None and not (job.letter or job.cancel_at):
                self._watched.pop(key, None)
            job.id = standing.id
            is_stuck = standing.state == "PENDING" and pending.never_clears(standing.reason, self._options_of(job))
            if is_stuck and job.desk.bar():
                self._cancel(job)
                self._end(job, verdicts.never_starting(job.launch, standing))
        elif not job.ending:
            self._watched[key], job.ending = job, standing or Standing("", "")
            is_owed = job.ending.state == "COMPLETED" and job.cancel_at is None  # a report, which may yet appear
            job.due = min(job.due, time.monotonic() + self._latency) if is_owed or job.letter else 0

    def _outcome(self, job: _Job) -> News | None:
        """The last word on a watched attempt, or None while that is still awaited."""
        launch, is_overdue = job.launch, time.monotonic() >= job.due
        if job.letter is None and job.ending and (left := job.desk.report()):
            self._take_letter(job, left)
            is_overdue = False
        if job.cancel_at is not None:
            return self._outcome_of_halted(job, is_overdue)
        standing = job.ending if job.ending and job.ending.id else None
        if job.letter:
            news, late = job.letter.news, still_late(job.letter.sizes)
            if type(news) is Faulted and verdicts.may_be_slurms_doing(news):
                return verdicts.kill_of(launch, standing, job.desk) or news if job.ending or is_overdue else None
            if late and is_overdue:
                return self._without_files(job, lateness(late, self._latency))
            return None if late else news
        if not (job.ending and is_overdue):
            return None
        has_begun = not job.desk.bar()
        if kill := verdicts.kill_of(launch, standing, job.desk):
            return kill
        if job.is_adopted and (has_begun or not standing or launch.settles):
            return Lost(launch.key, is_unstarted=not has_begun)
        return verdicts.without_report(launch, standing, job.desk, has_begun or bool(launch.settles))

    def _outcome_of_halted(self, job: _Job, is_overdue: bool) -> News | None:
        news = job.letter.news if job.letter else None
        if isinstance(news, Finished | Faulted):
            return news
        if type(news) is not Lost and not job.ending:
            if job.cancel_at and (time.monotonic() >= job.cancel_at or not self._host.is_up):
                self._cancel(job)
            if self._host.is_up and not is_overdue:
                return None
        return Faulted(job.launch.key, Fault("lost", "its Slurm job was stopped"), job.launch.presumed_pledge)

    def _without_files(self, job: _Job, fault: Fault) -> Faulted:
        job.orders.order("halt", 0)
        return Faulted(job.launch.key, fault)

    def _end(self, job: _Job, outcome: News) -> None:
        """Or lets it go on, after a `Reached`."""
        key = job.launch.key
        self._watched.pop(key, None)
        job.letter, job.due = None, math.inf
        if isinstance(outcome, Finished | Faulted | Lost):
            for jobs in (self._jobs, self._unsent, self._unsure):
                jobs.pop(key, None)
        if getattr(outcome, "pledge", None) == IN_WORKER:
            self._holders[job.launch.settles or key] = job
        self._host.exchange.post(outcome)

    def _cancel(self, job: _Job) -> None:
        if job.id:
            self._controller.cancel(job.id)
            job.id = None


def _digest(*parts: object) -> str:
    return f"{crc32(repr(parts).encode()):08x}"

"""Submits each attempt as a Slurm job, and follows it to its end.

Results come as messages in the spool. Slurm's queue is consulted for the jobs that send none.
"""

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
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import IN_WORKER, Faulted, Finished, Lost, Started
from wfexec.operations.folders import make_folder
from wfexec.sites.exchange import News
from wfexec.sites.job_end_times import PastNews, dated_outcome, dated_start
from wfexec.sites.shared_files import LATENCY, fault_of_late_files, still_late
from wfexec.sites.site import Host
from wfexec.sites.slurm import job_states, pending_reasons
from wfexec.sites.slurm.commands import JobState, SlurmRefusal, SlurmTimeout
from wfexec.sites.slurm.controller import Controller
from wfexec.sites.slurm.script import JobResources, sbatch_options, script_of
from wfexec.sites.slurm.spool import EXIT_MARKER, JobFolder, JobMessage, JobSpec, Spool

# In seconds:
_POLL = 0.1
_HEARTBEAT_INTERVAL = 2
_KILL_REASON_WAIT = 15  # for Slurm to say why it has killed a job
_HALT_WAIT = 5  # for a job to obey a halt, before it is cancelled
_KILL_WAIT = 45  # for `scancel` to end it
# Another run of the same user may take the last place between our look at the queue and our submission.
_REFUSALS_WITH_NO_JOBS = 3


@dataclass(eq=False, slots=True)
class _SubmittedJob:
    launch: Launch
    name: str
    folder: JobFolder
    orders_folder: JobFolder  # another attempt's folder, if this one commits or aborts that attempt's transaction
    id: str | None = None
    is_adopted: bool = False
    created_at: float = field(default_factory=time.monotonic)
    message: JobMessage | None = None  # received, but not yet passed on
    final_state: JobState | None = None
    due: float = math.inf  # until when its message, its files or Slurm's reason for a kill are awaited
    cancel_at: float | None = None  # set once it is halted
    refusals_with_no_jobs: int = 0  # in a row, for a full queue, while this user had no job in it


class SlurmSite:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._controller = Controller(host)
        self._latency: float = host.site.options.get("latency", LATENCY)
        self._spool = Spool(Path(host.folder, f".post-{_digest(host.site.name, host.site.options)}"))
        self._engine_id = os.urandom(8).hex()
        self._next_heartbeat = 0.0
        self._jobs: dict[int, _SubmittedJob] = {}
        self._unsent: dict[int, _SubmittedJob] = {}
        self._unconfirmed: dict[int, _SubmittedJob] = {}  # `sbatch` did not say whether it took them
        self._watched: dict[int, _SubmittedJob] = {}  # those that are about to end
        self._holders: dict[int, _SubmittedJob] = {}  # by the attempt whose pending transaction each holds
        self._sending: _SubmittedJob | None = None
        self._user_has_jobs = True  # at the last look at the queue
        self._poll()

    def submit(self, launch: Launch) -> None:
        if launch.settles and launch.transaction_name == IN_WORKER:
            self._settle(launch)
            return
        if launch.actor:  # no job keeps an object for the next
            launch = replace(self._host.with_history(launch), saves=True)
        self._jobs[launch.key] = self._unsent[launch.key] = self._job_for(launch)
        self._send_next()

    def attach(self, launches: list[Launch]) -> list[News | PastNews]:
        found: list[News | PastNews] = []
        for job in map(self._job_for, launches):
            key = job.launch.key
            job.is_adopted = True
            if job.folder.is_barred or not job.folder.path.exists():
                found.append(Lost(key, is_unstarted=job.folder.bar()))
            elif (message := job.folder.read_report()) and not still_late(message.sizes):
                found += dated_outcome(job.launch, message.news, job.folder.report_file)
            else:
                self._jobs[key] = self._watched[key] = job
                # Slurm has answered an earlier engine, so it gets the full patience.
                self._controller.has_answered = True
                found += dated_start(job.launch, job.folder.claim_file) if job.folder.is_claimed else []
        return found

    def proceed(self, key: int) -> None:
        if job := self._jobs.get(key):
            job.orders_folder.send_order("proceed", key)

    def halt(self, key: int, grace: float) -> None:
        if (job := self._jobs.get(key)) is None:
            return
        if job.folder.bar():
            self._cancel(job)
            self._post_outcome(job, Faulted(key, Fault("lost", "its Slurm job was stopped")))
            return
        job.orders_folder.send_order("halt", grace)
        job.cancel_at = time.monotonic() + grace + _HALT_WAIT
        self._watched[key] = job
        job.due = job.cancel_at + _KILL_WAIT

    def dismiss(self, actor: int) -> None:
        """Does nothing, since no job keeps a stateful task's object."""

    def close(self) -> None:
        for job in self._holders.values():
            with suppress(OSError):
                job.orders_folder.send_order("halt", 0)
        self._controller.close()

    # ---- Submitting

    def _job_for(self, launch: Launch) -> _SubmittedJob:
        """Describes a launch's job. Its name depends only on the run and the key, so any later engine can find it."""
        owner = launch.settles if launch.transaction_name == IN_WORKER else launch.key
        name = f"{Path(launch.folder).name.partition('-')[2]}.{_digest(self._host.folder)}.{owner}"
        return _SubmittedJob(launch, name, JobFolder.of(launch.folder, launch.key), JobFolder.of(launch.folder, owner))

    def _settle(self, launch: Launch) -> None:
        job = self._jobs[launch.key] = self._job_for(launch)
        if holder := self._holders.pop(launch.settles, None):
            job.id = holder.id
            make_folder(job.folder.path, job.folder.path.parent)
            job.orders_folder.send_order("settle", wire.to_json(launch))
        else:
            gone = Faulted(launch.key, Fault("lost", "the Slurm job that held its work has ended"))
            self._post_outcome(job, gone if launch.commits else Finished(launch.key, {}))

    def _send_next(self) -> None:
        if self._controller.is_submitting or self._unconfirmed or not self._unsent:
            return
        job = self._unsent.pop(next(iter(self._unsent)))
        site = self._host.site
        launch = job.launch
        search_path = [] if "python" in site.options else list(map(str, sys.path))
        options = self._options_of(job)
        python_path = os.environ.get("PYTHONPATH", "")
        spec = JobSpec(
            launch,
            str(self._spool.path),
            str(Path.cwd()),
            search_path,
            self._controller.patience,
            self._latency,
            python_path,
        )
        try:
            job.folder.write_job(
                spec, script_of(site, options, job.folder, self._spool.path / f"{launch.key}{EXIT_MARKER}")
            )
        except OSError as error:
            self._post_outcome(
                job, Faulted(launch.key, Fault("rejected", f"its job's script cannot be written: {error}"))
            )
        else:
            self._sending = job
            self._controller.submit(options, job.folder.script, partial(self._handle_submission, job))

    def _options_of(self, job: _SubmittedJob) -> list[str]:
        resources = JobResources(job.launch.cores, job.launch.memory, job.launch.timeout)
        return sbatch_options(self._host.site, job.name, resources, job.folder)

    def _handle_submission(self, job: _SubmittedJob, answer: str | SlurmTimeout | SlurmRefusal) -> None:
        key = job.launch.key
        self._sending = None
        if isinstance(answer, str):
            job.id = answer
        if key not in self._jobs:
            if job.folder.is_barred:
                self._cancel(job)
        elif isinstance(answer, SlurmTimeout) or (isinstance(answer, SlurmRefusal) and self._is_only_full(job, answer)):
            self._unconfirmed[key] = job
        elif isinstance(answer, SlurmRefusal):
            self._post_outcome(job, Faulted(key, Fault("rejected", f"Slurm refused its job: {answer}")))
        self._send_next()

    def _is_only_full(self, job: _SubmittedJob, refusal: SlurmRefusal) -> bool:
        """Tells whether Slurm refused the job only because too many are queued.

        Such a limit lifts as jobs end, whoever's they are, unless it admits no job at all.
        """
        if pending_reasons.is_users_queue_full(str(refusal)):
            job.refusals_with_no_jobs = 0 if self._user_has_jobs else job.refusals_with_no_jobs + 1
            return job.refusals_with_no_jobs < _REFUSALS_WITH_NO_JOBS
        return pending_reasons.is_groups_queue_full(str(refusal))

    def _give_up_on_unsent(self) -> None:
        controller = self._controller
        oldest = time.monotonic() - (controller.patience if controller.has_answered else 0)
        for job in [job for job in (*self._unconfirmed.values(), *self._unsent.values()) if job.created_at <= oldest]:
            if job.folder.bar():
                fault = Fault("unreachable", f"Slurm does not answer: {controller.last_error}")
                self._post_outcome(job, Faulted(job.launch.key, fault))

    # ---- Following

    def _poll(self) -> None:
        self._host.exchange.call_later(_POLL, self._poll)
        if self._jobs or self._holders or not self._next_heartbeat:
            self._read_spool()
        for job in list(self._watched.values()):
            if outcome := self._outcome(job):
                self._post_outcome(job, outcome)
        if not self._host.is_up:
            self._give_up_on_unsent()
        self._send_next()
        self._controller.send_cancellations()
        is_wanted = self._jobs or self._holders or not self._host.is_up
        if is_wanted and self._controller.is_query_due(is_urgent=bool(self._watched or self._unconfirmed)):
            sent = [job for key, job in self._jobs.items() if key not in self._unsent and job is not self._sending]
            self._controller.query_jobs(partial(self._handle_job_list, sent, dict(self._holders)))

    def _read_spool(self) -> None:
        if time.monotonic() >= self._next_heartbeat:
            self._next_heartbeat = time.monotonic() + _HEARTBEAT_INTERVAL
            with suppress(OSError):  # jobs tolerate some missed heartbeats
                self._spool.write_heartbeat(self._engine_id)
        messages, ended = self._spool.collect()
        for message in messages:
            if (job := self._jobs.get(message.key)) and message.reader in (None, self._engine_id):
                self._unconfirmed.pop(message.key, None)
                self._handle_message(job, message)
        self._watched |= {key: self._jobs[key] for key in ended if key in self._jobs}

    def _handle_message(self, job: _SubmittedJob, message: JobMessage) -> None:
        if type(message.news) is Started:
            self._host.exchange.post(message.news)
            return
        if job.cancel_at is None:
            job.due = time.monotonic() + (_KILL_REASON_WAIT if type(message.news) is Faulted else self._latency)
        self._watched[message.key] = job
        job.message = message

    def _handle_job_list(
        self, sent: list[_SubmittedJob], holders: dict[int, _SubmittedJob], states_by_name: dict[str, JobState]
    ) -> None:
        """Acts on Slurm's list of jobs. `sent` and `holders` are as they were when Slurm was asked."""
        self._user_has_jobs = not all(job_state.has_ended for job_state in states_by_name.values())
        for job in sent:
            if job.launch.key in self._jobs:
                self._handle_job_state(job, states_by_name.get(job.name))
        for key, job in holders.items():
            job_state = states_by_name.get(job.name)
            if (job_state is None or job_state.has_ended) and self._holders.get(key) is job:
                del self._holders[key]
                self._host.exchange.post(Faulted(key, Fault("lost", "the Slurm job that held its work has ended")))

    def _handle_job_state(self, job: _SubmittedJob, job_state: JobState | None) -> None:
        key = job.launch.key
        if self._unconfirmed.pop(key, None) and job_state is None and not job.folder.is_claimed:
            self._unsent = {key: job} | self._unsent
        elif job_state and not job_state.has_ended:
            if job.id is None and not (job.message or job.cancel_at):
                self._watched.pop(key, None)
            job.id = job_state.id
            is_stuck = job_state.state == "PENDING" and pending_reasons.never_clears(
                job_state.reason, self._options_of(job)
            )
            if is_stuck and job.folder.bar():
                self._cancel(job)
                self._post_outcome(job, job_states.fault_of_stuck_job(job.launch, job_state))
        elif not job.final_state:
            self._watched[key] = job
            job.final_state = job_state or JobState("", "")
            expects_report = job.final_state.state == "COMPLETED" and job.cancel_at is None  # its report may yet appear
            job.due = min(job.due, time.monotonic() + self._latency) if expects_report or job.message else 0

    def _outcome(self, job: _SubmittedJob) -> News | None:
        """Returns the outcome of a watched attempt, or None while that is still awaited."""
        launch = job.launch
        is_overdue = time.monotonic() >= job.due
        if job.message is None and job.final_state and (report := job.folder.read_report()):
            self._handle_message(job, report)
            is_overdue = False
        if job.cancel_at is not None:
            return self._outcome_of_halted(job, is_overdue)
        job_state = job.final_state if job.final_state and job.final_state.id else None
        if job.message:
            return self._outcome_of_reported(job, job.message, job_state, is_overdue)
        if not (job.final_state and is_overdue):
            return None
        has_begun = not job.folder.bar()
        if kill := job_states.fault_of_killed_job(launch, job_state, job.folder):
            return kill
        if job.is_adopted and (has_begun or not job_state or launch.settles):
            return Lost(launch.key, is_unstarted=not has_begun)
        return job_states.fault_of_silent_job(launch, job_state, job.folder, has_begun or bool(launch.settles))

    def _outcome_of_reported(
        self, job: _SubmittedJob, message: JobMessage, job_state: JobState | None, is_overdue: bool
    ) -> News | None:
        """Returns a job's own news once its files are here, or Slurm's reason if Slurm has killed its task."""
        news = message.news
        late = still_late(message.sizes)
        if type(news) is Faulted and job_states.may_be_killed_by_slurm(news):
            return (
                (job_states.fault_of_killed_job(job.launch, job_state, job.folder) or news)
                if job.final_state or is_overdue
                else None
            )
        if late and is_overdue:
            job.orders_folder.send_order("halt", 0)
            return Faulted(job.launch.key, fault_of_late_files(late, self._latency))
        return None if late else news

    def _outcome_of_halted(self, job: _SubmittedJob, is_overdue: bool) -> News | None:
        news = job.message.news if job.message else None
        if isinstance(news, Finished | Faulted):
            return news
        if type(news) is not Lost and not job.final_state:
            if job.cancel_at and (time.monotonic() >= job.cancel_at or not self._host.is_up):
                self._cancel(job)
            if self._host.is_up and not is_overdue:
                return None
        return Faulted(job.launch.key, Fault("lost", "its Slurm job was stopped"), job.launch.presumed_transaction)

    def _post_outcome(self, job: _SubmittedJob, outcome: News) -> None:
        """Passes an outcome on to the engine, and forgets the job unless that outcome is only a `Reached`."""
        key = job.launch.key
        self._watched.pop(key, None)
        job.message = None
        job.due = math.inf
        if isinstance(outcome, Finished | Faulted | Lost):
            for jobs in (self._jobs, self._unsent, self._unconfirmed):
                jobs.pop(key, None)
        if getattr(outcome, "transaction_name", None) == IN_WORKER:
            self._holders[job.launch.settles or key] = job
        self._host.exchange.post(outcome)

    def _cancel(self, job: _SubmittedJob) -> None:
        if job.id:
            self._controller.cancel(job.id)
            job.id = None


def _digest(*parts: object) -> str:
    return f"{crc32(repr(parts).encode()):08x}"

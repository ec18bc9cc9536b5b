"""Turns the outcome of an operation, whether outputs or an exception, into the report of its attempt."""

from collections.abc import Callable
from dataclasses import replace

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.messages import Faulted, Finished
from wfexec.operations.logs import AttemptLog, excerpt
from wfsl.values import Values

Report = Finished | Faulted


def report_of(key: int, operation: Callable[[], Values]) -> Report:
    try:
        return Finished(key, operation())
    except FaultError as error:
        return Faulted(key, error.fault)
    except OSError as error:
        return Faulted(key, Fault("rejected", f"this machine could not run it: {error}"))
    except Exception as error:  # a returned object's own code may raise anything
        return Faulted(key, Fault("output", f"its result could not be read: {type(error).__name__}: {error}"))


def with_log(report: Report, log: AttemptLog) -> Report:
    """Closes the log, and adds its path and its last errors to the report's fault, if there is one."""
    log.close()
    if isinstance(report, Faulted) and log.path and report.fault.log is None:
        report.fault = replace(report.fault, stderr=excerpt(log.errors.content()), log=log.path)
    return report

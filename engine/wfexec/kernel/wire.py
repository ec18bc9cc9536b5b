"""Converts the kernel's inputs and effects to and from JSON, for the journal and for workers.

The names here are part of the store's format, so changing one needs a new version of that format.
"""

from typing import Any

from wfexec.kernel import messages
from wfexec.kernel.faults import Fault
from wfexec.kernel.launch import Launch
from wfexec.kernel.messages import Change, Effect, Faulted, Finished, Input
from wfexec.kernel.schema import Schema, UnknownField
from wfsl.types import Type
from wfsl.values import Values

SCHEMAS = [
    Schema("started", messages.Started, "key"),
    Schema("reached", messages.Reached, "key state outputs digest made details"),
    Schema(
        "finished",
        messages.Finished,
        """stamps=used_digests made given variables code doubt changed details key outputs pledge=transaction_name
        is_stream warnings change origin checkpoint is_reused software temporary seconds peak_memory named_inputs""",
    ),
    Schema(
        "faulted",
        messages.Faulted,
        """stamps=used_digests made given variables code doubt changed details key fault pledge=transaction_name
        is_stranded software temporary seconds peak_memory named_inputs""",
    ),
    Schema("measured", messages.MetricRead, "key value"),
    Schema("devised", messages.PlanFound, "key plans lacks=no_plan_reasons down"),
    Schema("lost", messages.Lost, "key is_unstarted"),
    Schema("health", messages.Health, "site is_up reason"),
    Schema("signalled", messages.Signalled, "name fields case at"),
    Schema("answered", messages.Answered, "question action values by at origin"),
    Schema("amend", messages.UpdatePolicy, "path sources"),
    Schema("inject", messages.Inject, "task kind times share detail"),
    Schema("standin", messages.StandIn, "tasks paths speed samples has_loads"),
    Schema("options", messages.SetOptions, "interpreter keeps_going until until_tasks forced memory table_id"),
    Schema("table", messages.TableRead, "path rows problem"),
    Schema("cancel", messages.Cancel, "case"),
    Schema("begin", messages.Begin, "workflow inputs edition"),
    Schema("resumed", messages.Resumed, "retries edition"),
    Schema("elapsed", messages.Elapsed, "until"),
    Schema("breakpoints", messages.SetBreakpoints, "breakpoints steps"),
    Schema("break", messages.PauseNow, ""),
    Schema("continue", messages.Continue, "pause steps"),
    Schema("skip", messages.SkipAhead, "seconds"),
    Schema("tick", messages.Tick, ""),
    Schema(
        "launch",
        Launch,
        """key task site kind text here folder inputs outputs arguments paths env headers secrets earlier_outputs
        is_partial timeout is_stand_in memory cores retries carry earlier_folders identity has_states prepares
        file_inputs untyped_inputs real_inputs made_earlier emitted digest is_remote actor calls saves history settles
        pledge=transaction_name commits insists=will_retry title interpreter temporary""",
    ),
    Schema("proceed", messages.Proceed, "key"),
    Schema("measure", messages.ReadMetric, "key gauge=metric path"),
    Schema("devise", messages.FindPlan, "key goal situations"),
    Schema("halt", messages.StopAttempt, "key"),
    Schema("keep", messages.StoreCall, "key actor number inputs outputs"),
    Schema("dismiss", messages.ReleaseActor, "actor"),
]
CHANGE = Schema(
    "change",
    Change,
    """subject request created filled emptied cleared purged triggered works_on overwrites may_overwrite
        is_repeatable is_derived new_databases databases source_digests reset adjusted may_reset rebuilt_digests
        last_rows""",
)
FAULT = Schema("fault", Fault, "kind message task exit_code stderr attempt site log status retry_after injected")
_BY_NAME = {schema.name: schema for schema in SCHEMAS}
_BY_CLASS = {schema.kind: schema for schema in SCHEMAS}


def to_json(message: Input | Effect) -> Values:
    schema = _BY_CLASS[type(message)]
    written = {"type": schema.name} | schema.fields_of(message)
    if isinstance(message, Faulted):
        written["fault"] = message.fault.to_json()
    elif isinstance(message, Finished) and message.change:
        written["change"] = CHANGE.fields_of(message.change)
    elif isinstance(message, Launch):
        written["outputs"] = {name: output_type.to_json() for name, output_type in message.outputs.items()}
    return written


def from_json(written: Values) -> Any:
    """Returns the message that `to_json` wrote. Raises `UnknownField` for a name that this release does not know."""
    written = dict(written)
    name = written.pop("type")
    if name not in _BY_NAME:
        raise UnknownField(f"there is no message `{name}`")
    schema = _BY_NAME[name]
    if "fault" in written:
        stored = {field: value for field, value in written["fault"].items() if field != "level"}
        written["fault"] = Fault(**FAULT.arguments_from(stored))
    elif "change" in written:
        written["change"] = Change(**CHANGE.arguments_from(written["change"]))
    elif schema.kind is Launch:
        written["outputs"] = {output: Type.from_json(output_type) for output, output_type in written["outputs"].items()}
    return schema.kind(**schema.arguments_from(written))

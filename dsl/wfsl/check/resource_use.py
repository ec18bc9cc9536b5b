"""Checks how a task uses resources: its claims, its batches, its set-up time, pre-emption and blocking."""

import math
from collections.abc import Collection, Mapping
from dataclasses import replace

from wfsl import limits
from wfsl.check.expressions import ExpressionScope
from wfsl.check.problem_list import ProblemList
from wfsl.model.declarations import Batching, Declared, Resource, Task
from wfsl.model.expressions import Call, names_in, walk
from wfsl.model.program import Definition, constant
from wfsl.types import ANY, DURATION, INT


def check_resource_use(
    scope: ExpressionScope, definition: Definition, resources: Mapping[str, Resource], releasable: Collection[str]
) -> None:
    report = scope.report
    task = definition.layers[0]
    _check_claims(report, task, resources, releasable)
    verbs = {claim.verb for claim in definition.claims}
    if math.prod(len(group) for layer in definition.layers for group in layer.claim_groups) > limits.ALTERNATIVES:
        message = f"these resources can be combined in more ways than the limit of {limits.ALTERNATIVES}"
        report.error(task.at, "limit", message, "write fewer with `or`")
    for setting in task.settings:
        if setting.name == "blocks" and "needs" not in verbs:
            report.warning(
                setting.at, "bad-property", f"`{task.name}` needs no resource, so it blocks none", "add `needs`"
            )
        elif setting.name == "blocks" and definition.each:
            message = "the first copies would block the rest, and the next task would never come"
            report.error(setting.at, "bad-property", message, "move `for each` to a compound task around this one")
        elif setting.name == "preempts" and not verbs & {"needs", "keeps"}:
            message = f"`{task.name}` needs no resource, so it has nothing to interrupt"
            report.warning(setting.at, "bad-property", message, "add `needs`")
    if definition.workflow and not definition.stand_ins:
        _warn_of_pre_emption(report, task)
    if task.batch:
        _check_batch(scope, definition, task.batch, resources)
        _warn_of_mixed_batches(report, definition)
    if any(layer.batch for layer in definition.layers):
        _refuse_what_a_batch_cannot_do(report, definition)
    if setup := task.setup:
        if setup.kind:
            scope.type_of(setup.kind)
        replace(scope.with_values({"previous": ANY}), may_sample=True).expect(setup.time, DURATION, "a set-up time")
        if not verbs & {"needs", "keeps"}:
            report.error(setup.at, "bad-property", f"`{task.name}` has no resource to set up", "add `needs`")
        elif definition.workflow and not definition.stand_ins:
            message = "a compound task has no time of its own to add a set-up to"
            report.error(setup.at, "bad-property", message, "move `needs` and `setup` to a task inside it")
        elif (
            not setup.kind
            and sum(bool(other.setup) for other in report.program.all_tasks) == 1
            and task.name not in report.program.tasks
        ):
            message = "no other task has a `setup`, so the kind of work never changes"
            report.warning(setup.at, "bad-property", message, "add `by` and the kind, as in `by product`")


def _check_claims(
    report: ProblemList, task: Task, resources: Mapping[str, Resource], releasable: Collection[str]
) -> None:
    for group in task.claim_groups:
        for claim in group:
            known = releasable if claim.verb == "releases" else resources
            if claim.resource not in known:
                fix = f"declare it: `resource {claim.resource}`"
                report.unknown(Declared(claim.at, claim.resource), "resource", known, fix=fix)
        claim = group[0]
        if len(group) == 1 and claim.verb != "releases" and claim.resource in resources:
            declared = resources[claim.resource].capacity
            capacity = constant(declared) if declared else 1
            if isinstance(capacity, int) and (claim.count or 1) > capacity:
                message = f"`{claim.resource}` has a capacity of {capacity}, so `{task.name}` can never start"
                report.warning(claim.at, "never-served", message, "raise the capacity")


def _warn_of_pre_emption(report: ProblemList, compound: Task) -> None:
    for claim in (claim for claim in compound.claims if claim.verb == "needs"):
        urgent = (other for other in report.program.all_tasks if other is not compound and other.setting("preempts"))
        if rival := next((one for one in urgent if any(own.resource == claim.resource for own in one.claims)), None):
            message = f"`{rival.name}` cannot take `{claim.resource}` from `{compound.name}`, which is a compound task"
            report.warning(claim.at, "not-interruptible", message, "move `needs` to the tasks inside it")


def _check_batch(
    scope: ExpressionScope, definition: Definition, batch: Batching, resources: Mapping[str, Resource]
) -> None:
    report = scope.report
    scope.expect(batch.size, INT, "the size of a batch")
    scope.expect(batch.within, DURATION, "what follows `within`")
    for value, least in ((batch.size, 1), (batch.within, 0)):
        if value and isinstance(amount := constant(value), int | float) and amount < least:
            report.error(value.at, "bad-value", f"this must be {least} or more")
    if names_in(batch.size) - report.program.params.keys() or any(isinstance(part, Call) for part in walk(batch.size)):
        message = "the size of a batch is the same for all cases"
        report.error(batch.size.at, "bad-value", message, "write a number or a param")
    for claim in (claim for claim in definition.claims if claim.verb == "needs"):
        if claim.resource in resources and resources[claim.resource] is not report.program.resources.get(
            claim.resource
        ):
            message = f"a batch is shared by several cases, and each has its own `{claim.resource}`"
            report.error(batch.at, "bad-property", message, "declare the resource at the top level")


def _warn_of_mixed_batches(report: ProblemList, definition: Definition) -> None:
    """Warns if the time of a batch depends on its cases, since it is read from the first alone."""
    parts = (part for layer in definition.layers for part in layer.stand_ins if part.kind == "takes")
    setups = [layer.setup for layer in definition.layers if layer.setup]
    for value in filter(None, [*(part.value for part in parts), *(setup.kind for setup in setups)]):
        if names := sorted(names_in(value) - report.program.params.keys()):
            message = f"a batch mixes cases whatever their `{names[0]}`, and takes its time from the first of them"
            report.warning(value.at, "mixed-batch", message, "to keep kinds apart, give each a task of its own")
            return


def _refuse_what_a_batch_cannot_do(report: ProblemList, definition: Definition) -> None:
    task = definition.layers[0]
    if any(claim.verb == "keeps" for claim in definition.claims):
        message = "a batch has one claim for all its cases, so none of them can keep it"
        report.error(task.at, "bad-property", message, "write `needs`, or `keeps` in a task before this one")
    if definition.setting("blocks"):
        message = "a batch has one claim for all its cases, so none of them can block it"
        report.error(task.at, "bad-property", message, "remove `blocks`")

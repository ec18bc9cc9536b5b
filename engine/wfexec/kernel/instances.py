"""How a workflow instance begins, and how it is found to be done, failed or stuck."""

from wfexec.kernel import (
    bookkeeping,
    explain,
    gates,
    lifecycle,
    lineage,
    monitors,
    placing,
    queues,
    rules,
    signals,
    starting,
    streams,
)
from wfexec.kernel.agenda import Step, post
from wfexec.kernel.attempts import passed_inputs
from wfexec.kernel.messages import Event, Fault, Faulty
from wfexec.kernel.plan import FlowPlan, Join, Leaf
from wfexec.kernel.state import NOTHING, Activation, Case, Doing, Instance, Pool, Scope, Token, World
from wfsl import limits
from wfsl.model.structures import PREPARED
from wfsl.problems import listing
from wfsl.values import Values


def begin_case(world: World, workflow: str, inputs: Values) -> None:
    case = world.cases[world.case_count] = Case(world.case_count, began=world.now)
    world.case_count += 1
    case.root = case.main = _new_instance(world, world.flows[workflow], case, None, inputs)
    if world.policy.watchers and len(world.cases) == 1:
        monitors.take_up(world)
    _begin(world, case.root)


def descend(world: World, subject: tuple[Activation, str]) -> None:
    parent, workflow = subject
    if parent.instance.depth >= limits.RECURSION:
        message = f"`{workflow}` is nested deeper than the limit of {limits.RECURSION:,}; does its recursion ever stop?"
        lifecycle.fail(world, parent, Fault("limit", message))
        return
    flow = world.flows[workflow]
    if (outermost := _outermost(flow, parent)) and outermost.recursive >= limits.RECURSIVE_INSTANCES:
        _stop_recursion(world, outermost, parent)
        return
    child = open_inside(world, parent, flow)
    if outermost:
        child.outermost = outermost
        outermost.recursive += 1
    child.origins, child.posting = placing.origins_of(parent), placing.posting_of(parent)
    if not parent.task.name:
        child.case.main = child
    _begin(world, child)


def _outermost(flow: FlowPlan, around: Activation | None) -> Instance | None:
    while around and around.instance.flow is not flow:
        around = around.instance.parent
    return around.instance.outermost or around.instance if around else None


def _stop_recursion(world: World, outermost: Instance, parent: Activation) -> None:
    """All of it, since its other branches would take the place of one that fails."""
    often = f"more often at once than the limit of {limits.RECURSIVE_INSTANCES:,}"
    message = f"`{outermost.flow.name}` would be inside itself {often}; does its recursion ever stop?"
    rules.reach_ending(world, outermost, "fail", {"kind": "limit", "reason": message})
    if parent.doing != Doing.ENDED:  # it is past a commit gate, and was not cancelled
        lifecycle.fail(world, parent, Fault("limit", message))


def open_inside(world: World, parent: Activation, flow: FlowPlan) -> Instance:
    parent.child = child = _new_instance(world, flow, parent.instance.case, parent, passed_inputs(parent))
    child.site = placing.named_place(parent)
    return child


def send_for(world: World, subject: tuple[Activation, FlowPlan, Values, str]) -> None:
    """Runs a task for a remedy or a monitor, in an instance of its own. It is managed like any other."""
    parent, flow, inputs, returns_to = subject
    assert flow.only
    parent.child = child = _new_instance(world, flow, parent.instance.case, parent, NOTHING)
    child.returns_to, child.errand, child.results = returns_to, world.next_serial(), NOTHING
    child.repair_depth, child.site = child.repair_depth + 1, parent.instance.site
    starting.enable(world, flow.only, Scope(child), inputs)


def provide_resources(world: World, instance: Instance) -> None:
    for name, capacity in world.policy.resources:
        if name not in world.pools:
            world.pools[name] = Pool(name, size := capacity(Scope(instance)), size)


def _new_instance(world: World, flow: FlowPlan, case: Case, parent: Activation | None, inputs: Values) -> Instance:
    instance = Instance(world, flow, case, parent, "", "", 0, dict(inputs), [0] * (Doing.ENDED + 1))
    if parent:
        instance.depth, instance.repair_depth = parent.instance.depth + 1, parent.instance.repair_depth
        if parent.task.name:
            instance.prefix, instance.address = f"{parent.path}/", f"{parent.address}/"
    return instance


def _begin(world: World, instance: Instance) -> None:
    try:
        _furnish(world, instance)
    except Faulty as faulty:
        lifecycle.doom(world, instance, faulty.fault)
    else:
        rules.announce(world, instance, instance.flow.start_leaves, Token("start", 0, NOTHING))


def _wrap(world: World, main: Instance) -> None:
    """Makes the running workflow a compound task, so that its own planner can look after it."""
    flow = world.policy.wrappers.get(main.flow.name)
    if flow is None or flow.only is None or any(given.name not in main.values for given in main.flow.inputs):
        return
    main.case.root = outer = _new_instance(world, flow, main.case, None, NOTHING)
    scope = Scope(outer, local={given.name: main.values[given.name] for given in main.flow.inputs})
    whole = Activation(world.next_serial(), flow.only, outer, scope, "executing", NOTHING, has_started=True, child=main)
    whole.set_doing(Doing.WORKING)
    world.live_count += 1
    outer.live[flow.only], outer.results, main.parent = {whole.id: whole}, NOTHING, whole


def _furnish(world: World, instance: Instance) -> None:
    flow, values = instance.flow, instance.values
    scope = Scope(instance, local=values)
    if instance.parent is None:
        starting.evaluate_inputs(flow.inputs, scope, dict(values), values)
        if not world.ledger:
            world.record("begin", instance, {"inputs": dict(values)})
    for name, variable in flow.variables.items():
        values[name] = starting.checked(variable, variable.value(scope), flow.folder) if variable.value else None
    if not world.pools:
        provide_resources(world, instance)
    for name, capacity in flow.resources:
        instance.pools[name] = Pool(name, size := capacity(scope), size)
    if flow.signal_leaves:
        leaves: dict[str, list[Leaf]] = {}
        for leaf in flow.signal_leaves:
            leaves.setdefault(leaf.signal(scope) if leaf.signal else "", []).append(leaf)
        instance.signals = leaves
        signals.listen(world, instance)


def review(world: World, instance: Instance) -> None:
    instance.is_under_review = False
    if instance.is_closed:
        return
    # After a failure nothing is known to be out of reach, since it may be tried again.
    if (
        instance.gates
        and not (instance.is_stopping or instance.fault)
        and (openings := gates.reconsider(instance)) is not None
    ):
        rules.apply_all(world, instance, openings)
        instance.request_review()
        return
    counts = instance.counts
    if counts[Doing.WORKING] or (instance.composition and instance.results is None and instance.fault is None):
        return
    if instance.fault is None and not instance.is_stopping:
        if counts[Doing.QUEUED] or counts[Doing.LISTENING] or instance.delays:
            return
        if instance.results is None or instance.live or explain.unfilled_batches(instance):
            if awaits_signal(instance) or streams.urge(world, instance):
                return
            lifecycle.doom(world, instance, Fault("stuck", explain.why_stuck(instance)))
    if instance.live and _abort_unsettled(world, instance):
        return
    _finish(world, instance)


def _abort_unsettled(world: World, instance: Instance) -> bool:
    """A workflow that fails leaves no transaction open, where it would hold its locks for ever."""
    waiting = [one for one in explain.workers(instance) if one.doing in (Doing.AT_GATE, Doing.LISTENING)]
    unsettled = [
        one for one in waiting if one.pledges or one.state == PREPARED or (one.attempt and one not in instance.paused)
    ]
    for activation in unsettled:
        lifecycle.fail(world, activation, Fault(activation.task.shape.failure[0], "the workflow around it failed"))
    return bool(unsettled)


def awaits_signal(instance: Instance) -> bool:
    """Whether a signal could still move the instance on."""

    def could_open(node: Leaf | Join) -> bool:
        if isinstance(node, Leaf):
            return node.signal is not None
        held = instance.gates[node].inboxes if node in instance.gates else {}
        coming = [any(map(could_open, feeds)) for feeds in node.feeds]
        needed = node.count if node.kind in ("and", "of") else 1
        return any(coming) and sum(comes or slot in held for slot, comes in enumerate(coming)) >= needed

    return bool(instance.counts[Doing.LISTENING]) or any(
        (leaf.rule.source.verb == "enables" or instance.live) and any(map(could_open, leaf.rule.roots))
        for leaf in instance.flow.signal_leaves
    )


def _finish(world: World, instance: Instance) -> None:
    outputs = sources = NOTHING
    if instance.fault is None:
        try:
            outputs, sources = _outputs(instance), NOTHING if world.ledger else _sources(instance)
        except Faulty as faulty:
            lifecycle.doom(world, instance, faulty.fault)
    if instance.gates and instance.fault is None and not instance.is_stopping:
        for message in explain.leftovers(instance):
            world.record("warning", instance, {"message": message, "leftover": True})
    lifecycle.close(world, instance)
    for activation in instance.activations() if instance.live else ():
        for one in activation.copies.live.values() if activation.copies else (activation,):
            lifecycle.interrupt(world, one)
            lifecycle.release(world, one)
    if world.ledger and instance.fault:
        for one in explain.workers(instance, *instance.failed):
            bookkeeping.withdrawn(world.now, one)
    if instance.parent is None and not instance.flow.only:
        _wrap(world, instance)
    fault, parent = instance.fault, instance.parent
    if parent is None:
        data = {"fault": fault.to_json()} if fault else {"outputs": outputs, "from": sources}
        end_case(world, instance.case, "failed" if fault else "done", data)
    elif instance.returns_to:
        if not fault and instance.flow.only and not world.ledger:
            parent.note_sources([["remedy", instance.last_by[instance.flow.only.name], ""]])
        parent.pending = post(world, instance.returns_to, (parent, fault or outputs))
    elif fault:
        parent.pending = post(world, Step.FAULT, (parent, fault))
    else:
        parent.sources = sources
        parent.pending = post(world, Step.CONCLUDE, (parent, outputs))


def _outputs(instance: Instance) -> Values:
    flow, results = instance.flow, instance.results or NOTHING
    if flow.only:
        return instance.last[flow.only.name]
    if instance.composition:
        return {name: value for name, value in results.items() if name != lineage.GIVEN}
    if missing := [output.name for output in flow.outputs if output.name not in results and output.value is None]:
        raise Faulty(Fault("output", f"`{flow.name}` ended without a value for {listing(missing)}"))
    outputs = {}
    for output in flow.outputs:
        value = output.value(Scope(instance)) if output.value and output.name not in results else results[output.name]
        outputs[output.name] = starting.checked(output, value, flow.folder, "output")
    return outputs


def _sources(instance: Instance) -> Values:
    if instance.flow.only:  # around the running workflow, it passes on what that has found
        main = instance.case.main
        return _sources(main) if main and instance.parent is None and main.fault is None else NOTHING
    given = (instance.results or NOTHING).get(lineage.GIVEN, NOTHING)
    own = {output.name: output.reads for output in instance.flow.outputs if output.name not in given}
    return {name: some for name, some in (lineage.by_name(Scope(instance), own) | given).items() if some}


def end_case(world: World, case: Case, state: str, data: Values) -> None:
    monitors.leave(world, case)
    queues.give_back_kept(world, tuple(case.kept))
    del world.cases[case.number]
    signals.warn_of_untaken(world, case, state)
    for asking in [one for one in world.questions.values() if one.instance.case is case]:
        lifecycle.interrupt(world, asking)  # it was past its commit gate, so nothing has cancelled it
        lifecycle.release(world, asking)
    if world.ledger:
        bookkeeping.case_ended(
            world.ledger, world.now, case, data.get("outputs", NOTHING), case.root.fault if case.root else None
        )
        return
    if state == "failed":
        world.last_failed = case
    data = {"case": case.number, **data} | ({"costs": bill} if (bill := world.bill) else {})
    world.events.append(Event(world.now, "end", state=state, data=data))


def cancel_case(world: World, case: Case) -> None:
    if root := case.root:
        lifecycle.close(world, root)
        for activation in root.activations():
            lifecycle.cancel(world, activation)
    end_case(world, case, "cancelled", {})


def break_standstill(world: World) -> bool:
    """With nothing running and no timer set, fails one instance that can never go on. False if there is none."""
    for case in world.cases.values():
        innermost = [
            found for found in explain.instances_of(case) if not found.is_closed and not found.counts[Doing.WORKING]
        ]
        if any(streams.urge(world, instance) for instance in innermost):
            return True
        for instance in innermost:
            if cause := _failure_above(instance):
                message = f"it was still waiting when the work around it failed: {cause.message}"
                lifecycle.doom(world, instance, Fault("stuck", message), can_resume=True)
                return True
        if innermost and not any(map(awaits_signal, innermost)):
            lifecycle.doom(world, innermost[0], Fault("stuck", explain.why_stuck(innermost[0])))
            return True
    return False


def _failure_above(instance: Instance) -> Fault | None:
    while parent := instance.parent:
        instance = parent.instance
        if fault := instance.fault or (parent.whole and parent.whole.fault):
            return fault
    return None

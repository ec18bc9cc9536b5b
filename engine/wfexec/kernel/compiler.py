"""Compiles a checked program once, so that a run only follows tables and calls closures."""

from wfexec.kernel.compile_flows import compile_workflow
from wfexec.kernel.compile_policy import compile_policy
from wfexec.kernel.plan import Plan, Policy
from wfsl.model.program import Program
from wfsl.reading.files import with_stored_policy


def compile_program(program: Program) -> Plan:
    flows = {name: compile_workflow(program, workflow) for name, workflow in program.workflows.items()}

    def amended(path: str, sources: dict[str, str]) -> Policy:
        return compile_policy(with_stored_policy(program, path, sources), flows)

    return Plan(flows, compile_policy(program, flows), amended)

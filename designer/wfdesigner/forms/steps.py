"""Rows for the steps of a remedy or a monitor."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from wfdesigner.forms.desk import Desk, required
from wfdesigner.forms.rows import DURATIONS, Cell, Row, choice, detail
from wfsl.edit import members, words
from wfsl.edit.planning import Steps, StepSpec
from wfsl.edit.revision import Revision
from wfsl.edit.specs import Pair, assigned, spliced, value_in
from wfsl.model.policies import LAST_STEPS
from wfsl.model.wards import lone_ward
from wfsl.types import Type

_NEW_WORKFLOW = "@new"
_ADDITIONS = {
    "set": "Change a value",
    "wait": "Wait",
    "run": "Run another task",
    "move": "Move to another site",
    "remember": "Remember the cure",
}
_ENDINGS = {"retry": "Try again", "use": "Use an alternative", "ask": "Ask a person", "replan": "Plan again"}
_FIRST_CHANGES = {"memory": "(memory ?? 1 GB) * 2", "timeout": "(timeout ?? 1 h) * 2", "cores": "(cores ?? 1) * 2"}


@dataclass(frozen=True, slots=True)
class StepList:
    desk: Desk
    steps: Steps
    write: Callable[[Revision, Steps], object]
    settable: Mapping[str, Type] | None = None  # by a remedy; a monitor names its own readings

    def rows(self) -> list[Row]:
        offered = (
            _ADDITIONS if self.settable is not None else {"set": "Note a reading", "wait": "Wait", "run": "Run a task"}
        )
        adding = detail("", choice("Add a step", "", {"": "Add a step…"} | offered, self._add))
        rows = [[*self._rows_of(index, step)] for index, step in enumerate(self.steps)]
        rows.insert(self._last_place, [adding])
        if self.settable is not None and self._last_place == len(self.steps):
            rows.append([self._ending(len(self.steps), StepSpec(""))])
        return [one for some in rows for one in some]

    @property
    def _last_place(self) -> int:
        return next((index for index, step in enumerate(self.steps) if step.kind in LAST_STEPS), len(self.steps))

    def _put(self, index: int, step: StepSpec | None) -> None:
        self.desk.revise(lambda revision: self.write(revision, spliced(self.steps, index, step)))

    def _add(self, kind: str) -> None:
        place = self._last_place
        self.desk.revise(lambda r: self.write(r, (*self.steps[:place], self._fresh(r, kind), *self.steps[place:])))

    def _fresh(self, revision: Revision, kind: str) -> StepSpec:
        if kind in ("run", "use"):
            return self._sending_for(revision, kind, next(iter(self._runnable()), _NEW_WORKFLOW))
        if kind == "set":
            return StepSpec(kind, items=(self._first_change(next(iter(self.settable or ()), "")),))
        return StepSpec(kind, value="30 s" * (kind == "wait"))

    def _first_change(self, name: str) -> Pair:
        return Pair(name, _FIRST_CHANGES.get(name, name)) if name else Pair("free", "disk_free(here)")

    def _sending_for(self, revision: Revision, kind: str, target: str) -> StepSpec:
        """Inputs of the same name are passed on."""
        if target == _NEW_WORKFLOW:
            return StepSpec(kind, members.add_workflow(revision, "alternative" if kind == "use" else "repair"))
        inputs = lone_ward(revision.program, target).definition.inputs
        return StepSpec(kind, target, tuple(Pair(p.name, p.name) for p in inputs if p.name in self.desk.local))

    def _runnable(self) -> list[str]:
        program, around = self.desk.program, self.desk.workflow
        return [
            *program.tasks,
            *(name for name, flow in program.workflows.items() if flow not in (around, program.main)),
        ]

    def _rows_of(self, index: int, step: StepSpec) -> list[Row]:
        def line(label: str, cell: Cell) -> Row:
            return replace(detail(label, cell, at=step.at), remove=lambda: self._put(index, None))

        match step.kind:
            case "set":
                return [one for place in range(len(step.items)) for one in self._assignment(index, step, place)]
            case "wait":
                cell = self.desk.expression(
                    "Wait",
                    step.value,
                    lambda text: self._put(index, replace(step, value=required(text))),
                    units=DURATIONS,
                )
                return [line("Wait", cell)]
            case "move":
                names = (*self.desk.program.site_names, *self.desk.document.policy_sites)
                sites = {"": "The next site"} | {name: name for name in names}
                return [
                    line(
                        "Move to",
                        choice(
                            "Move to", step.target, sites, lambda site: self._put(index, replace(step, target=site))
                        ),
                    )
                ]
            case "remember":
                return [line("Remember", Cell("note", "note", "A cure also serves the later activations."))]
            case "run":
                return [line("Run", self._target(index, step)), *self._arguments(index, step)]
            case "use":
                return [
                    self._ending(index, step),
                    detail("Which", self._target(index, step), at=step.at),
                    *self._arguments(index, step),
                ]
        return [self._ending(index, step)]

    def _ending(self, index: int, step: StepSpec) -> Row:
        def commit(kind: str) -> None:
            self.desk.revise(lambda r: self.write(r, spliced(self.steps, index, self._fresh(r, kind))))

        return detail("Then", choice("Then", step.kind, _ENDINGS, commit), at=step.at if step.kind != "use" else None)

    def _target(self, index: int, step: StepSpec) -> Cell:
        def commit(target: str) -> None:
            self.desk.revise(
                lambda r: self.write(r, spliced(self.steps, index, self._sending_for(r, step.kind, target)))
            )

        options = {name: name for name in self._runnable()} | {_NEW_WORKFLOW: "A new subworkflow"}
        return choice(f"Task to {step.kind}", step.target, options, commit)

    def _arguments(self, index: int, step: StepSpec) -> list[Row]:
        program = self.desk.program
        is_known = step.target in program.tasks or step.target in program.workflows
        declared = {p.name: p for p in lone_ward(program, step.target).definition.inputs} if is_known else {}

        def argument(name: str) -> Row:
            def commit(value: str) -> None:
                self._put(index, replace(step, items=assigned(step.items, name, value)))

            given = declared.get(name)
            hint, held = (
                given.value.at.text if given and given.value else "",
                program.resolve(given.type if given else None),
            )
            cell = self.desk.expression(f"{step.target} {name}", value_in(step.items, name), commit, hint, held=held)
            return detail(f"with {name}", cell, at=next((item.at for item in step.items if item.name == name), None))

        return list(map(argument, dict.fromkeys([*declared, *(item.name for item in step.items)])))

    def _assignment(self, index: int, step: StepSpec, place: int) -> list[Row]:
        item = step.items[place]

        def put(new: Pair | None) -> None:
            self._put(index, replace(step, items=left) if (left := spliced(step.items, place, new)) else None)

        if self.settable is None:
            name = Cell("line", "Reading", item.name, lambda typed: put(replace(item, name=words.a_name(typed))))
        else:
            name = choice("Value to change", item.name, list(self.settable), lambda name: put(self._first_change(name)))
        held = (self.settable or {}).get(item.name)
        value = self.desk.expression(
            "New value", item.value, lambda text: put(replace(item, value=required(text))), held=held
        )
        return [
            replace(detail("Set", name), remove=lambda: put(None)),
            detail("To", replace(value, offers=None), at=item.at),
        ]

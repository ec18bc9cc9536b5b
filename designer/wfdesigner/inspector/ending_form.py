"""Makes the form of an ending, which shows and changes the values that the arrows into that ending give."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from wfdesigner.forms.context import FormContext
from wfdesigner.forms.rows import Form, FormGroup, FormRow, detail, note
from wfdesigner.inspector.workflow_form import add_output_row, output_rows
from wfsl.edit import endings
from wfsl.edit.endings import WITH_OUTPUTS, EndingArrow
from wfsl.edit.rule_specs import RuleSpec, TargetSpec
from wfsl.edit.specs import node_of, unquoted, value_in
from wfsl.model.declarations import Workflow
from wfsl.types import TEXT, Type

_NO_ARROW = "Draw an arrow to it, and then give its values here."


def ending_form(context: FormContext, workflow: Workflow, key: str, first_rows: list[FormRow]) -> Form:
    kind = TargetSpec.at_node(key).name
    arrows = [arrow for arrow in endings.arrows_into(workflow, [kind]) if arrow.target.key == key]
    values = _EndingValues(replace(context, before=[kind]), workflow, arrows)
    group = values.failure_group() if kind == "fail" else values.outputs_group(key)
    spans = [node_of(workflow.at.statement), *(one.at for arrow in arrows for one in arrow.target.arguments if one.at)]
    return Form(kind.capitalize(), [FormGroup("", first_rows), group], spans)


@dataclass(frozen=True, slots=True)
class _EndingValues:
    context: FormContext
    workflow: Workflow
    arrows: list[EndingArrow]

    def failure_group(self) -> FormGroup:
        rows = [*self._rows("Reason", "reason", TEXT, ""), *self._rows("Kind", "kind", TEXT, "failed")]
        return FormGroup("Why it fails", rows or [note(_NO_ARROW)])

    def outputs_group(self, key: str) -> FormGroup:
        keys = {arrow.target.key for arrow in endings.arrows_into(self.workflow, WITH_OUTPUTS)}
        is_only_ending = key == "end" and keys <= {key}
        rows: list[FormRow] = []
        declared = output_rows(self.context, self.workflow)
        for output, (heading, default) in zip(self.workflow.outputs, declared, strict=True):
            rows.append(heading)
            if is_only_ending and not endings.giving(self.arrows, output.name):
                rows.append(default)  # no other ending shares it, so it is this one's value
                continue
            hint = f"the default: {default.fields[0].value}" if output.value else ""
            rows += self._rows("At this end", output.name, self.context.program.resolve(output.type), hint)
        if rows and not is_only_ending:
            shared = "All ends share the names and types. Each has its own values."
            rows.append(note(shared if self.arrows else _NO_ARROW))
        return FormGroup("Outputs", [*rows, add_output_row(self.context, self.workflow)])

    def _rows(self, label: str, name: str, value_type: Type, hint: str) -> Iterator[FormRow]:
        """Yields one field for all the arrows if they agree on a value, and otherwise one for each arrow."""
        values = {value_in(arrow.target.arguments, name) for arrow in self.arrows}
        if len(values) == 1:
            yield self._row(label, self.arrows, name, value_type, hint)
            return
        for arrow in self.arrows:
            source = self._source_of(arrow)
            yield note(f"{label}, {source}:")
            yield self._row(" ", [arrow], name, value_type, hint)

    def _row(self, label: str, arrows: list[EndingArrow], name: str, value_type: Type, hint: str) -> FormRow:
        def put(value: str) -> None:
            self.context.revise(
                lambda transaction: endings.give_value(transaction, self.workflow.name, arrows, name, value)
            )

        arguments = arrows[0].target.arguments
        field = self.context.expression(f"{name} value", value_in(arguments, name), put, hint, value_type=value_type)
        return detail(label, field, at=next((pair.at for pair in arguments if pair.name == name), None))

    def _source_of(self, arrow: EndingArrow) -> str:
        rule = RuleSpec.of(self.workflow.rules[arrow.rule])
        branch = rule.branches[arrow.branch]
        clause = unquoted(branch.label) or f"{branch.guard} {branch.condition}".strip()
        return f"after {rule.trigger} ({clause})" if clause else f"after {rule.trigger}"

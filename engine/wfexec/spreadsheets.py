"""What keeps users' text as text when a spreadsheet opens a CSV file of ours."""

from wfsl.values import Value, as_text

_FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def as_cell(value: Value) -> Value:
    if value is None or type(value) in (int, float):
        return value
    text = as_text(value)
    return f"'{text}" if text.startswith(_FORMULA_MARKS) else text

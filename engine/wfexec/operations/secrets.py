"""Puts secrets where they are needed, and keeps them out of all that comes back."""

import json
import os
import re
from collections.abc import Callable, Sequence
from urllib.parse import quote, quote_plus, unquote

from wfexec.kernel.messages import Fault, Faulty, Veiled
from wfsl.values import Values

_SHORTEST = 4  # to hide less would blot out ordinary words and numbers
_PASSWORD = re.compile(r"://[^/:@]*:([^/]*)@")
_IN_PASSWORD_OR_QUERY = re.compile(r"://[^/:@]*:[^/@]*$|\?")


def unveil(parts: Veiled) -> str:
    return "".join(_secret(part) if index % 2 else part for index, part in enumerate(parts))


def unveil_url(parts: Veiled) -> str:
    """A secret that stands as a password or in the query is escaped, so that any character may be in it."""
    url = ""
    for index, part in enumerate(parts):
        text = _secret(part) if index % 2 else part
        url += quote(text, safe="") if index % 2 and _IN_PASSWORD_OR_QUERY.search(url) else text
    return url


def _secret(name: str) -> str:
    if name not in os.environ:
        raise Faulty(Fault("expression", f"the secret `{name}` is not set; export it before the run"))
    return os.environ[name]


class Veil:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = {os.environ[name]: name for name in names if len(os.environ.get(name, "")) >= _SHORTEST}
        forms = {form: f"[secret {name}]" for value, name in self._names.items() for form in _forms(value)}
        self._covers = dict(sorted(forms.items(), key=lambda item: -len(item[0])))

    def hide(self, message: str) -> str:
        for form, cover in self._covers.items():
            message = message.replace(form, cover)
            for length in range(len(form) - 1, _SHORTEST - 1, -1) if "…" in message else ():
                message = message.replace(f"{form[:length]}…", f"{cover}…")
        return message

    def refuse_in(self, outputs: Values) -> None:
        """To blot it out would change the result."""
        for output, value in outputs.items():
            text = json.dumps([output, value])
            if name := next((name for secret, name in self._names.items() if json.dumps(secret)[1:-1] in text), None):
                raise Faulty(
                    Fault("output", f"the output `{output}` holds the secret `{name}`, so it cannot be stored")
                )

    def sieve(self) -> Callable[[bytes], bytes]:
        """For one stream. It holds back an end that may be a secret's beginning, until the next or an empty chunk."""
        covers, held = {os.fsencode(form): cover.encode() for form, cover in self._covers.items()}, b""

        def sift(chunk: bytes) -> bytes:
            nonlocal held
            text = held + chunk
            for form, cover in covers.items():
                text = text.replace(form, cover)
            begun = (n for form in covers for n in range(1, len(form)) if chunk and text.endswith(form[:n]))
            cut = len(text) - max(begun, default=0)
            held = text[cut:]
            return text[:cut]

        return sift


def _forms(value: str) -> set[str]:
    """As URLs, JSON and tracebacks spell it, with a URL's password and each line of a key by themselves."""
    parts = {value, *(line.strip() for line in value.splitlines())}
    parts |= {spelling for password in _PASSWORD.findall(value) for spelling in (password, unquote(password))}
    raw = {part: os.fsencode(part) for part in parts if len(part) >= _SHORTEST}
    return {
        form
        for part, encoded in raw.items()
        for form in (part, quote(encoded, safe=""), quote_plus(encoded), json.dumps(part)[1:-1], repr(part)[1:-1])
    }

"""Puts secrets where they are needed, and keeps them out of all that comes back."""

import json
import os
import re
from collections.abc import Callable, Sequence
from urllib.parse import quote, quote_plus, unquote

from wfexec.kernel.messages import Fault, FaultError, Veiled
from wfsl.values import Values, json_text

_SHORTEST = 4  # to hide less would blot out ordinary words and numbers
_LONGEST_SHOWN = 200  # of a value in a message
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


def refuse_escaped_host(host: str) -> None:
    """The kernel escapes a value that would lead away from the written host, and no host has such a name."""
    if "%" in host and not host.startswith("["):  # the zone of an IPv6 address follows a `%`
        cause = f"a value that is joined to the URL's host would change it, to `{unquote(host)}`"
        fix = 'end the host with "/" before the value, or write `raw(…)` around a value that is a part of the URL'
        raise FaultError(Fault("rejected", f"{cause}; {fix}"))


def _secret(name: str) -> str:
    if name not in os.environ:
        raise FaultError(Fault("expression", f"the secret `{name}` is not set; export it before the run"))
    return os.environ[name]


class Veil:
    def __init__(self, names: Sequence[str]) -> None:
        self._names = {os.environ[name]: name for name in names if len(os.environ.get(name, "")) >= _SHORTEST}
        parts = {part: name for value, name in self._names.items() for part in _parts(value)}
        self._parts = sorted(parts, key=len, reverse=True)
        self._covers = [(_any_spelling(part), f"[secret {parts[part]}]".encode()) for part in self._parts]

    def hide(self, message: str) -> str:
        """Also where a message has cut one short."""
        text = self._cover(message.encode(errors="backslashreplace"))
        for part in self._parts if "…" in message else ():
            for length in range(min(len(part), _LONGEST_SHOWN) - 1, _SHORTEST - 1, -1):
                text = re.sub(_any_spelling(part[:length]).pattern + "…".encode(), "[secret]…".encode(), text)
        return text.decode(errors="replace")

    def refuse_in(self, outputs: Values) -> None:
        """To blot it out would change the result."""
        for output, value in outputs.items():
            text = json_text([output, value])
            if name := next((name for secret, name in self._names.items() if json.dumps(secret)[1:-1] in text), None):
                raise FaultError(
                    Fault("output", f"the output `{output}` holds the secret `{name}`, so it is not stored")
                )

    def sieve(self) -> Callable[[bytes], bytes]:
        """For one stream. It holds back an end that may be a secret's beginning, until the next or an empty chunk."""
        parts, held = [os.fsencode(part) for part in self._parts], b""

        def sift(chunk: bytes) -> bytes:
            nonlocal held
            text = self._cover(held + chunk)
            begun = (n for part in parts for n in range(1, len(part)) if chunk and text.endswith(part[:n]))
            cut = len(text) - max(begun, default=0)
            held = text[cut:]
            return text[:cut]

        return sift

    def _cover(self, text: bytes) -> bytes:
        for pattern, cover in self._covers:
            text = cover.join(pattern.split(text))
        return text


def _parts(value: str) -> set[str]:
    """A URL's password, and each line of a key, may turn up alone."""
    parts = {value, *(line.strip() for line in value.splitlines())}
    parts |= {spelling for password in _PASSWORD.findall(value) for spelling in (password, unquote(password))}
    return {part for part in parts if len(part) >= _SHORTEST}


def _any_spelling(secret: str) -> re.Pattern[bytes]:
    """URLs, JSON, Python and the shell each escape some of its characters."""

    def spellings(character: str) -> bytes:
        raw = os.fsencode(character)
        escaped = {quote(raw, safe=""), quote(raw, safe="").lower(), quote_plus(raw), json.dumps(character)[1:-1]}
        escaped |= {f"\\{character}", character.replace("'", "'\\''")}
        ways = sorted({raw, *map(os.fsencode, escaped)}, key=len, reverse=True)
        return raw if raw.isalnum() else b"(?:%b)" % b"|".join(map(re.escape, ways))

    return re.compile(b"".join(map(spellings, secret)))

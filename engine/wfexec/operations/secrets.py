"""Fills in secrets where an operation needs them, and keeps them out of its outputs, faults and logs."""

import json
import os
import re
from collections.abc import Callable, Sequence
from urllib.parse import quote, quote_plus, unquote

from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import TextWithSecrets
from wfsl.values import Values, json_text

_SHORTEST = 4  # redacting anything shorter would hide ordinary words and numbers
_LONGEST_SHOWN = 200  # the most characters of a value that a message shows
_PASSWORD = re.compile(r"://[^/:@]*:([^/]*)@")
_IN_PASSWORD_OR_QUERY = re.compile(r"://[^/:@]*:[^/@]*$|\?")


def fill_secrets(parts: TextWithSecrets) -> str:
    """Joins parts that are text and names of secrets in turn, with the value of each secret in place of its name."""
    return "".join(_secret(part) if index % 2 else part for index, part in enumerate(parts))


def fill_secrets_in_url(parts: TextWithSecrets) -> str:
    """Fills in the secrets of a URL. A password or a part of the query is escaped, so it may hold any character."""
    url = ""
    for index, part in enumerate(parts):
        text = _secret(part) if index % 2 else part
        url += quote(text, safe="") if index % 2 and _IN_PASSWORD_OR_QUERY.search(url) else text
    return url


def refuse_escaped_host(host: str) -> None:
    """Raises `FaultError` if the host holds an escape.

    The kernel escapes a value that would lead away from the written host, and no real host has such a name.
    """
    if "%" in host and not host.startswith("["):  # the zone of an IPv6 address follows a `%`
        cause = f"a value that is joined to the URL's host would change it, to `{unquote(host)}`"
        fix = 'end the host with "/" before the value, or write `raw(…)` around a value that is a part of the URL'
        raise FaultError(Fault("rejected", f"{cause}; {fix}"))


def _secret(name: str) -> str:
    if name not in os.environ:
        raise FaultError(Fault("expression", f"the secret `{name}` is not set; export it before the run"))
    return os.environ[name]


class SecretRedactor:
    """Finds the values of the named secrets in text."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = {os.environ[name]: name for name in names if len(os.environ.get(name, "")) >= _SHORTEST}
        parts = {part: name for value, name in self._names.items() for part in _parts(value)}
        self._parts = sorted(parts, key=len, reverse=True)
        self._replacements = [(_pattern_of(part), f"[secret {parts[part]}]".encode()) for part in self._parts]

    def redact_message(self, message: str) -> str:
        """Returns a message with its secrets redacted, including those that the message has cut short."""
        text = self._redact(message.encode(errors="backslashreplace"))
        if "…" in message:
            for part in self._parts:
                for length in range(min(len(part), _LONGEST_SHOWN) - 1, _SHORTEST - 1, -1):
                    text = re.sub(_pattern_of(part[:length]).pattern + "…".encode(), "[secret]…".encode(), text)
        return text.decode(errors="replace")

    def refuse_secrets_in(self, outputs: Values) -> None:
        """Raises `FaultError` if an output holds a secret, since redacting it would change the result."""
        for output, value in outputs.items():
            text = json_text([output, value])
            for secret, name in self._names.items():
                if json.dumps(secret)[1:-1] in text:
                    raise FaultError(
                        Fault("output", f"the output `{output}` holds the secret `{name}`, so it is not stored")
                    )

    def stream_filter(self) -> Callable[[bytes], bytes]:
        """Returns a function that redacts the chunks of one stream.

        It holds back an ending that may be the start of a secret, until the next chunk or an empty one.
        """
        parts = [os.fsencode(part) for part in self._parts]
        pending = b""

        def redact_chunk(chunk: bytes) -> bytes:
            nonlocal pending
            text = self._redact(pending + chunk)
            prefix_lengths = (n for part in parts for n in range(1, len(part)) if chunk and text.endswith(part[:n]))
            cut = len(text) - max(prefix_lengths, default=0)
            pending = text[cut:]
            return text[:cut]

        return redact_chunk

    def _redact(self, text: bytes) -> bytes:
        for pattern, replacement in self._replacements:
            text = replacement.join(pattern.split(text))
        return text


def _parts(value: str) -> set[str]:
    """Returns the secret, and the parts of it that may appear alone: the password of a URL, and each line of a key."""
    parts = {value, *(line.strip() for line in value.splitlines())}
    parts |= {form for password in _PASSWORD.findall(value) for form in (password, unquote(password))}
    return {part for part in parts if len(part) >= _SHORTEST}


def _pattern_of(secret: str) -> re.Pattern[bytes]:
    """Returns a pattern for the secret, however a URL, JSON, Python or the shell may have escaped its characters."""

    def pattern_of_character(character: str) -> bytes:
        raw = os.fsencode(character)
        escaped = {quote(raw, safe=""), quote(raw, safe="").lower(), quote_plus(raw), json.dumps(character)[1:-1]}
        escaped |= {f"\\{character}", character.replace("'", "'\\''")}
        forms = sorted({raw, *map(os.fsencode, escaped)}, key=len, reverse=True)
        return raw if raw.isalnum() else b"(?:%b)" % b"|".join(map(re.escape, forms))

    return re.compile(b"".join(map(pattern_of_character, secret)))

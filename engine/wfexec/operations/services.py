"""`http`: one request, whose reply gives the outputs."""

import json
import time
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from ssl import SSLContext
from uuid import NAMESPACE_URL, uuid5

import httpx

from wfexec.kernel.messages import Fault, Faulty, Launch
from wfexec.kernel.quantities import word
from wfexec.operations.logs import printable
from wfexec.operations.results import storable
from wfexec.operations.secrets import unveil, unveil_url
from wfsl import limits
from wfsl.problems import listing, shortened
from wfsl.spelling import read_json
from wfsl.types import TEXTS
from wfsl.values import BadValue, Value, Values, show

_TIMEOUTS = httpx.Timeout(None, connect=30)  # the task's own `timeout` bounds the rest
_WITHOUT_BODY = ("GET", "HEAD")
_TRY_LATER = (408, 425, 429)
_MOST_REDIRECTS = 10
_LONGEST_RETRY_AFTER = 30 * 86400


def request(launch: Launch) -> Values:
    """May raise `Faulty`."""
    try:
        with httpx.Client(timeout=_TIMEOUTS, verify=_trusted()) as client:
            reply, body = _exchange(client, _build(client, launch))
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError) as error:
        raise Faulty(Fault("rejected", f"the request cannot be sent: {error}")) from None
    except httpx.TransportError as error:
        cause = str(error) or type(error).__name__
        raise Faulty(Fault("unreachable", f"cannot reach {_shown(error.request.url)}: {cause}")) from None
    except httpx.HTTPError as error:
        raise Faulty(Fault("service_error", f"its reply cannot be read: {error}")) from None
    if not reply.is_success:
        raise Faulty(_refusal(reply, body))
    return _outputs(launch, reply, body) if launch.outputs else {}


@cache
def _trusted() -> SSLContext:
    return httpx.create_ssl_context()


def _build(client: httpx.Client, launch: Launch) -> httpx.Request:
    method, url = launch.text.upper(), httpx.URL(unveil_url(launch.arguments))
    what = json.dumps([launch.identity, method, launch.arguments, launch.inputs], sort_keys=True)
    headers = httpx.Headers({"Accept": "application/json", "Idempotency-Key": str(uuid5(NAMESPACE_URL, what))})
    headers.update({name: unveil(parts) for name, parts in launch.headers.items()})
    if method not in _WITHOUT_BODY:
        return client.build_request(method, url, headers=headers, json=launch.inputs)
    query = {name: _words(value) for name, value in launch.inputs.items() if value is not None}
    return client.build_request(method, url.copy_merge_params(query) if query else url, headers=headers)


def _words(value: Value) -> list[str]:
    return [word(item) for item in (value if type(value) is list else [value])]


def _exchange(client: httpx.Client, sent: httpx.Request) -> tuple[httpx.Response, str]:
    """Follows a redirect only if it keeps the host, for the sake of secret headers, and the method."""
    for _ in range(_MOST_REDIRECTS):
        reply = client.send(sent, stream=True)
        onward = reply.next_request
        if onward is None or (onward.method, _origin(onward.url)) != (sent.method, _origin(sent.url)):
            break
        reply.close()
        sent = onward
    else:
        raise Faulty(Fault("service_error", f"{_shown(sent.url)} redirects more than {_MOST_REDIRECTS} times"))
    body = ""
    for piece in reply.iter_text():
        body += piece
        if len(body) > limits.VALUE_SIZE:
            raise Faulty(Fault("output", f"its reply is larger than the limit of {limits.VALUE_SIZE // 10**6} MB"))
    return reply, body.removeprefix("\ufeff")


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _shown(url: httpx.URL) -> str:
    return str(url.copy_with(userinfo=b"", query=None))


def _refusal(reply: httpx.Response, body: str) -> Fault:
    status, said = reply.status_code, shortened(printable(body).strip(), 4_000)
    message = f"{reply.request.method} {_shown(reply.url)} was answered with {status} {reply.reason_phrase}".rstrip()
    if reply.next_request:
        message += f", which leads to {_shown(reply.next_request.url)}; write that in the task if you mean it"
    elif said:
        message += f": {shortened(' '.join(said.split()), 200)}"
    kind = "service_error" if reply.is_server_error or status in _TRY_LATER else "rejected"
    return Fault(kind, message, stderr=said, status=status, retry_after=_retry_after(reply))


def _retry_after(reply: httpx.Response) -> float | None:
    """It is seconds or a date (RFC 9110, 10.2.3)."""
    text = reply.headers.get("Retry-After", "").strip()
    if text.isascii() and text.replace(".", "", 1).isdigit():
        return min(float(text), _LONGEST_RETRY_AFTER)
    date = parsedate_tz(text)
    return min(max(0.0, mktime_tz(date) - time.time()), _LONGEST_RETRY_AFTER) if date and date[0] < 10_000 else None


def _outputs(launch: Launch, reply: httpx.Response, body: str) -> Values:
    """A task's only output may also be the whole reply."""
    name, held = next(iter(launch.outputs.items()))
    is_alone, is_plain = len(launch.outputs) == 1, reply.headers.get("Content-Type", "").startswith("text/plain")
    try:
        value = read_json(body)
    except BadValue:
        if not (is_alone and is_plain and held.base in TEXTS):
            raise Faulty(Fault("output", f"its reply is not JSON: {show(body, 200)}")) from None
        value = body
    is_named = type(value) is dict and (name in value or held.base not in ("record", "any"))
    if is_alone and not is_named:
        value = {name: value}
    if type(value) is not dict:
        raise Faulty(Fault("output", f"its reply must be an object with {listing(launch.outputs)}, not {show(value)}"))
    return storable(value, launch)

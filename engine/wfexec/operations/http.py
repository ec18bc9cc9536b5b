"""Carries out an `http` operation, which sends one request and takes its outputs from the reply."""

import json
import re
import ssl
import time
from dataclasses import replace
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from uuid import NAMESPACE_URL, uuid5

import httpx
import truststore

from wfexec.kernel.expressions.coercions import word
from wfexec.kernel.faults import Fault, FaultError
from wfexec.kernel.launch import Launch
from wfexec.operations.http_bodies import outputs_from, read_body, text_for_message
from wfexec.operations.logs import printable
from wfexec.operations.outgoing_values import outgoing
from wfexec.operations.proxies import proxy_for
from wfexec.operations.secrets import fill_secrets, fill_secrets_in_url, refuse_escaped_host
from wfsl.problems import shortened
from wfsl.values import Values, as_text

_TIMEOUTS = httpx.Timeout(None, connect=30)  # the task's own `timeout` bounds the rest
_WITHOUT_BODY = ("GET", "HEAD")
_FORM = "application/x-www-form-urlencoded"
_TRY_LATER = (408, 425, 429)
_MOST_REDIRECTS = 10
_LONGEST_RETRY_AFTER = 30 * 86400


def request(launch: Launch) -> Values:
    """Sends the request, and returns the outputs. May raise `FaultError`."""
    proxy = None
    try:
        url = _url_of(launch)
        proxy = _proxy_of(url)
        with _client(proxy) as client:
            sent = _build_request(client, url, launch)
            reply, body = _exchange(client, sent)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError) as error:
        raise FaultError(Fault("rejected", f"the request cannot be sent: {error}")) from None
    except httpx.TransportError as error:
        raise FaultError(_unreachable(error, proxy)) from None
    except httpx.HTTPError as error:
        raise FaultError(Fault("service_error", f"its reply cannot be read: {error}")) from None
    was_accepted = reply.request.method != sent.method  # only a 303 is followed with another method
    if not reply.is_success and not (was_accepted and not launch.outputs):
        fault = _fault_of_reply(reply, text_for_message(reply, body))
        if was_accepted:
            fault = replace(fault, message=f"the service has carried out the {sent.method}, but {fault.message}")
        raise FaultError(fault)
    return outputs_from(reply, body, launch) if launch.outputs else {}


def _url_of(launch: Launch) -> httpx.URL:
    written = fill_secrets_in_url(launch.arguments)
    refuse_escaped_host(re.split(r"[/?#]", written.partition("://")[2])[0].rpartition("@")[2])
    return httpx.URL(written)


@cache
def _tls_context() -> ssl.SSLContext:
    """Returns a TLS context that trusts the system's certificates, and those in `SSL_CERT_FILE` and `SSL_CERT_DIR`."""
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_default_verify_paths()
    return context


def _proxy_of(url: httpx.URL) -> httpx.Proxy | None:
    if (address := proxy_for(url)) is None:
        return None
    try:
        return httpx.Proxy(address, ssl_context=_tls_context() if address.lower().startswith("https:") else None)
    except (ValueError, httpx.InvalidURL):  # their messages could show a password
        cause = f"{url.scheme.upper()}_PROXY or ALL_PROXY names no proxy"
        raise FaultError(Fault("rejected", f"{cause}; set it to a URL such as http://proxy.example.org:3128")) from None


def _client(proxy: httpx.Proxy | None) -> httpx.Client:
    try:
        return httpx.Client(timeout=_TIMEOUTS, verify=_tls_context(), proxy=proxy, trust_env=False)
    except ImportError:
        raise FaultError(
            Fault("rejected", "a SOCKS proxy needs a further package; run `pip install socksio`")
        ) from None


def _build_request(client: httpx.Client, url: httpx.URL, launch: Launch) -> httpx.Request:
    method = launch.text.upper()
    identity = json.dumps([launch.identity, method, launch.arguments, launch.inputs], sort_keys=True, default=as_text)
    headers = httpx.Headers({"Accept": "application/json", "Idempotency-Key": str(uuid5(NAMESPACE_URL, identity))})
    headers.update({name: fill_secrets(parts) for name, parts in launch.headers.items()})
    inputs = outgoing(launch.inputs)
    if method in _WITHOUT_BODY:
        return client.build_request(method, _with_query(url, inputs), headers=headers)
    kind = headers.setdefault("Content-Type", "application/json").partition(";")[0].strip().lower()
    if kind == _FORM:
        return client.build_request(method, url, headers=headers, content=_with_query(httpx.URL(), inputs).query)
    if "json" not in kind and kind != "text/plain":
        cause = f"its inputs can be sent as JSON or as a form, and not as `{kind}`"
        raise FaultError(Fault("rejected", f"{cause}; send that from a `python` or a `shell` task"))
    return client.build_request(method, url, headers=headers, content=as_text(inputs).encode())


def _with_query(url: httpx.URL, inputs: Values) -> httpx.URL:
    """Adds the inputs to a URL's query. The existing query stays byte for byte, since it may be signed."""
    added = {}
    for name, value in inputs.items():
        if value is None:
            continue
        words = [word(item) for item in (value if type(value) is list else [value])]
        if name not in url.params:
            added[name] = words
        elif url.params.get_list(name) != words:
            cause = f"the URL's query and the task's input give `{name}` different values"
            raise FaultError(Fault("rejected", f"{cause}; rename the input, or take `{name}` out of the URL"))
    query = b"&".join(filter(None, [url.query, str(httpx.QueryParams(added)).encode()]))
    return url.copy_with(query=query) if query else url


def _exchange(client: httpx.Client, sent: httpx.Request) -> tuple[httpx.Response, bytes]:
    """Sends a request, follows the redirects that are safe, and returns the last reply and its body."""
    for _ in range(_MOST_REDIRECTS + 1):
        reply = client.send(sent, stream=True)
        redirected = reply.next_request
        if redirected is None or not _may_follow(reply, redirected):
            return reply, read_body(reply)
        reply.close()
        if redirected.method != sent.method:  # it is another request, and has no body
            redirected.headers.pop("Content-Type", None)
            redirected.headers.pop("Idempotency-Key", None)
        sent = redirected
    raise FaultError(Fault("service_error", f"{_format_url(sent.url)} redirects more than {_MOST_REDIRECTS} times"))


def _may_follow(reply: httpx.Response, redirected: httpx.Request) -> bool:
    """Tells whether a redirect is safe to follow.

    It must keep the origin, since headers may hold secrets. It must also keep the method, except for a 303, which says
    that the work is done and a GET will fetch its result.
    """
    sent = reply.request
    keeps_meaning = redirected.method == sent.method or reply.status_code == httpx.codes.SEE_OTHER
    return keeps_meaning and _origin(redirected.url) == _origin(sent.url)


def _unreachable(error: httpx.TransportError, proxy: httpx.Proxy | None) -> Fault:
    cause = str(error) or type(error).__name__
    if "CERTIFICATE_VERIFY_FAILED" in cause:
        cause += "; if you trust its issuer, add that to the system's certificates or name it in SSL_CERT_FILE"
    route = f" through the proxy {_format_url(proxy.url)}" if proxy else ""
    return Fault("unreachable", f"cannot reach {_format_url(error.request.url)}{route}: {cause}")


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _format_url(url: httpx.URL) -> str:
    """Returns a URL without its credentials and its query, for a message."""
    return str(url.copy_with(userinfo=b"", query=None))


def _fault_of_reply(reply: httpx.Response, body: str) -> Fault:
    status = reply.status_code
    explanation = shortened(printable(body).strip(), 4_000)
    message = (
        f"{reply.request.method} {_format_url(reply.url)} was answered with {status} {reply.reason_phrase}".rstrip()
    )
    if reply.next_request:
        message += (
            f", which leads to {_format_url(reply.next_request.url)}; if that is the right URL, write it in the task"
        )
    elif explanation:
        message += f": {shortened(' '.join(explanation.split()), 200)}"
    kind = "service_error" if reply.is_server_error or status in _TRY_LATER else "rejected"
    return Fault(kind, message, stderr=explanation, status=status, retry_after=_retry_after(reply))


def _retry_after(reply: httpx.Response) -> float | None:
    """Returns the seconds to wait that `Retry-After` gives, as a number or a date (RFC 9110, 10.2.3)."""
    text = reply.headers.get("Retry-After", "").strip()
    if text.isascii() and text.replace(".", "", 1).isdigit():
        return min(float(text), _LONGEST_RETRY_AFTER)
    date = parsedate_tz(text)
    return min(max(0.0, mktime_tz(date) - time.time()), _LONGEST_RETRY_AFTER) if date and date[0] < 10_000 else None

"""What holds for every request: who may ask, by which name, and what a browser may do with the answer."""

import logging

from aiohttp import web
from aiohttp.typedefs import Handler

from spamd.config.settings import Settings
from spamd.doors.listening.door import log_fault
from spamd.doors.listening.gate import Dismissal, Gate
from spamd.doors.web.hosts import Hosts
from spamd.doors.web.pages import notice
from spamd.doors.web.sessions import read_form
from spamd.failures import MissingInput, TemporaryFailure

log = logging.getLogger(__name__)

HEADERS = {
    # The pages have no script at all, so markup that slipped through could run nothing and fetch nothing.
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "strict-origin",  # with no-referrer, our own forms would send "Origin: null"
    "Server": "spamd",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

_NOT_DONE = {  # by the first part of the path that a form was sent to
    "login": "You are not logged in yet",
    "logout": "You are still logged in",
    "mail": "The lesson was not saved",
    "lessons": "Nothing was undone",
}


class Guard:
    def __init__(self, settings: Settings, gate: Gate) -> None:
        self._gate, self._hosts = gate, Hosts(settings.web)

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # The peer of a Unix socket has no address. X-Forwarded-For is anyone's to write, so it is ignored.
        if dismissal := self._gate.admit(request.remote or None):
            return web.Response(status=403 if dismissal is Dismissal.STRANGER else 503, text=dismissal.value)
        try:
            return self._refusal(request) or await _answer(request, handler)
        finally:
            self._gate.leave()

    def _refusal(self, request: web.Request) -> web.Response | None:
        host = request.headers.get("Host", "localhost")  # every browser sends one
        # A load balancer's probe names any host, and learns nothing worth stealing.
        if request.path != "/healthz" and not self._hosts.allows(host):
            return web.Response(status=421, text="To reach spamd by this name, add it to web.hosts.")
        if request.method == "POST" and not self._is_from_our_page(request, host):
            return notice(request, 403, "Request refused", "It came from another site.")
        return None

    def _is_from_our_page(self, request: web.Request, host: str) -> bool:
        origin = request.headers.get("Origin")
        is_same = request.headers.get("Sec-Fetch-Site", "same-origin") in ("same-origin", "none")
        return is_same and (origin is None or self._hosts.is_own_origin(origin, host))


async def _answer(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPNotFound:
        return notice(request, 404, "No such page", "Check the address.")
    except MissingInput as failure:
        return notice(request, 404, "No such message", str(failure))
    except TemporaryFailure as failure:
        log.warning("the dashboard cannot answer: %s", failure)
        text = (
            "The database is unavailable. Mail still flows, and the log has the cause. Go back to try again."
        )
        return notice(request, 503, await _not_done(request), text)
    except (web.HTTPException, ConnectionError):
        raise
    except Exception as error:
        log_fault(error)
        return notice(request, 500, "Internal error", "The daemon's log has the details.")


async def _not_done(request: web.Request) -> str:
    if request.method != "POST":
        return "The page cannot be shown"
    action = "lessons" if "undo" in await read_form(request) else request.path.split("/")[1]
    return _NOT_DONE.get(action, "The change was not saved")

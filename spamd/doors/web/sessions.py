"""Logging in by a one-time link, and the token that ties each form to its session."""

import hmac
import secrets
import urllib.parse

from aiohttp import web
from aiohttp.typedefs import Handler

from spamd.doors.listening.gate import Gate
from spamd.doors.web.pages import SESSION_COOKIE, form_token, notice, page, redirect
from spamd.service.admin.logins import SESSION_SECONDS, Logins


async def read_form(request: web.Request) -> dict[str, str]:
    """Not `request.post()`, which would let a stranger spool uploads and choose a codec."""
    return dict(
        urllib.parse.parse_qsl((await request.read()).decode("ascii", "replace"), keep_blank_values=True)
    )


class Sessions:
    def __init__(self, logins: Logins, gate: Gate) -> None:
        self._logins, self._gate = logins, gate

    async def offer(self, request: web.Request) -> web.Response:
        """Only shows a button. A chat program that fetches the link for a preview gets no session."""
        key = request.query.get("key", "")
        if await self._gate.run(self._logins.is_link, key):
            return page(request, "login.html", key=key, visit=secrets.token_hex(16))
        return await self._without_link(request, is_spent=bool(key))

    async def log_in(self, request: web.Request) -> web.Response:
        form = await read_form(request)
        session = await self._gate.run(self._logins.log_in, form.get("key", ""), form.get("visit", ""))
        if session is None:
            return await self._without_link(request, is_spent=True)
        response = redirect("/")
        response.set_cookie(
            SESSION_COOKIE,
            session,
            max_age=SESSION_SECONDS,
            httponly=True,
            samesite="Strict",
            secure=request.headers.get("Origin", "").startswith("https:"),  # TLS ends at a proxy
        )
        return response

    async def log_out(self, request: web.Request) -> web.Response:
        await self._gate.run(self._logins.log_out, request.cookies[SESSION_COOKIE])
        response = redirect("/")
        response.del_cookie(SESSION_COOKIE)
        return response

    def required(self, handler: Handler) -> Handler:
        async def checked(request: web.Request) -> web.StreamResponse:
            if not await self._is_logged_in(request):
                return _locked(request)
            if request.method == "POST":
                token = (await read_form(request)).get("token", "")
                if not hmac.compare_digest(token.encode(), form_token(request).encode()):
                    return notice(request, 403, "Request refused", "Reload the page and try again.")
            return await handler(request)

        return checked

    async def _is_logged_in(self, request: web.Request) -> bool:
        session = request.cookies.get(SESSION_COOKIE, "")
        return bool(session) and await self._gate.run(self._logins.is_session, session)

    async def _without_link(self, request: web.Request, is_spent: bool) -> web.Response:
        return redirect("/") if await self._is_logged_in(request) else _locked(request, is_spent)


def _locked(request: web.Request, is_spent: bool = False) -> web.Response:
    return page(request, "login.html", 403, key=None, is_spent=is_spent)

"""The web door: an aiohttp application on a socket that the daemon has opened."""

import asyncio
import logging
import socket
from collections.abc import Callable

from aiohttp import web

from spamd.doors.listening.gate import Gate
from spamd.doors.web.dashboard import MAIL_ID, Dashboard
from spamd.doors.web.guard import Guard
from spamd.doors.web.lessons import LessonsPage
from spamd.doors.web.lists import ListsPage
from spamd.doors.web.monitoring import Monitoring
from spamd.doors.web.pages import asset
from spamd.doors.web.sessions import Sessions
from spamd.doors.web.vitals import Vitals
from spamd.service.service import Service

MAX_FORM_BYTES = 16 << 10
IDLE_SECONDS, STOP_SECONDS = 30, 5

# aiohttp logs a malformed request by quoting it, login key and all. Guard logs our own faults.
_unheard = logging.Logger("aiohttp", logging.CRITICAL)


def application(service: Service, gate: Gate, vitals: Callable[[], Vitals] = Vitals) -> web.Application:
    guard, sessions = Guard(service.settings, gate), Sessions(service.logins, gate)
    monitoring, dashboard = Monitoring(service, vitals), Dashboard(service, gate, vitals)
    lessons, lists = LessonsPage(service, gate), ListsPage(service, gate)
    app = web.Application(middlewares=[guard.check], client_max_size=MAX_FORM_BYTES)
    app.on_response_prepare.append(guard.add_headers)
    message = f"/mail/{{id:{MAIL_ID}}}"
    app.add_routes(
        [
            web.get("/healthz", monitoring.health),
            web.get("/metrics", monitoring.metrics),
            web.get("/static/{name}", asset),
            web.get("/login", sessions.offer),
            web.post("/login", sessions.log_in),
            web.post("/logout", sessions.required(sessions.log_out)),
            web.post("/theme", sessions.required(dashboard.choose_theme)),
            web.get("/", sessions.required(dashboard.home)),
            web.get("/mail", sessions.required(dashboard.mail)),
            web.get(message, sessions.required(dashboard.message)),
            web.post(message, sessions.required(dashboard.teach)),
            web.get("/lessons", sessions.required(lessons.show)),
            web.post("/lessons", sessions.required(lessons.undo)),
            web.get("/lists", sessions.required(lists.show)),
            web.post("/lists", sessions.required(lists.change)),
        ]
    )
    return app


class WebDoor:
    def __init__(self, service: Service, gate: Gate, vitals: Callable[[], Vitals] = Vitals) -> None:
        self._runner = web.AppRunner(
            application(service, gate, vitals),
            access_log=None,
            logger=_unheard,
            keepalive_timeout=IDLE_SECONDS,
            shutdown_timeout=STOP_SECONDS,
            auto_decompress=False,
        )
        self._server: asyncio.AbstractServer | None = None

    async def start(self, sock: socket.socket) -> None:
        await self._runner.setup()
        assert self._runner.server is not None
        self._server = await asyncio.get_running_loop().create_server(self._runner.server, sock=sock)

    async def stop(self) -> None:
        if self._server:
            self._server.close()
            await self._runner.cleanup()

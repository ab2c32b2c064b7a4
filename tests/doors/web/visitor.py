"""The real web door on loopback, and a plain HTTP client that keeps its cookies."""

import asyncio
import http.client
import re
import socket
import threading
from dataclasses import dataclass
from http.cookies import SimpleCookie
from urllib.parse import urlencode

import uvloop

from spamd.doors.listening.gate import Gate
from spamd.doors.web.door import WebDoor
from spamd.doors.web.vitals import Vitals
from spamd.mail.edits.spam_id import spam_id_of
from spamd.service.admin.logins import Logins


def deliver(site, *raws):
    """Returns their ids."""
    ids = []
    for raw in raws:
        site.clock.sleep(1)
        ids.append(spam_id_of(site.deliver(raw)))
    site.catch_up()
    return ids


class Served:
    def __init__(self, site):
        self.site = site
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._loop = uvloop.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._door = WebDoor(
            site.service, Gate(site.settings), lambda: Vitals(model_epoch=site.trainer.at.epoch)
        )

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._door.start(self._socket), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._door.stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def new_key(self):
        return Logins(self.site.store, self.site.clock).new_link()

    def visitor(self):
        return Visitor(self.port)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def ids(self):
        """Of the listed mail, in order."""
        return re.findall(r'<li id="m([0-9a-f]{32})"', self.text)


class Visitor:
    def __init__(self, port):
        self.port, self.cookies = port, {}

    def get(self, path, **headers):
        return self._ask("GET", path, None, headers)

    def post(self, path, form, **headers):
        return self._ask("POST", path, urlencode(form), headers)

    def press(self, path, **form):
        """Posts as a button on our own page does."""
        return self.post(path, {"token": self.token(), **form}, Origin=f"http://127.0.0.1:{self.port}")

    def token(self):
        return re.search(r'name="token" value="(\w+)"', self.get("/mail").text)[1]

    def log_in(self, key):
        assert self.post("/login", {"key": key}).status == 303
        return self

    def _ask(self, method, path, body, headers):
        cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in self.cookies.items())}
        headers = cookies | {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=100)
        try:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            answer = Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()
        self.cookies |= {x.key: x.value for x in SimpleCookie(answer.headers.get("Set-Cookie", "")).values()}
        return answer

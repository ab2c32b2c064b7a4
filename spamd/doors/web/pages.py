"""Templates and static files. Every value is escaped, and shown without its control characters."""

import hmac
import time
import unicodedata
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

import jinja2
from aiohttp import web

from spamd.service.admin.listing import UNVERIFIED_RISK
from spamd.service.admin.wording import origin, size_of, tell_entry, whose

SESSION_COOKIE, THEME_COOKIE = "spamd_session", "spamd_theme"
THEMES = ("light", "dark")
PAGE_ROWS, LAST_PAGE = 50, 100

_HERE = Path(__file__).parent
_TYPES = {".css": "text/css", ".svg": "image/svg+xml"}
_ASSETS = {x.name: (x.read_bytes(), _TYPES[x.suffix]) for x in (_HERE / "static").iterdir()}
_EXPLICIT_DIRECTIONS = frozenset(("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"))


def _visible(value: object) -> object:
    """A direction override could make "gpj.exe" read as "exe.jpg"."""
    if type(value) is not str or value.isprintable():
        return value
    return "".join("\ufffd" if _is_control(x) else x for x in value)


def _is_control(character: str) -> bool:
    is_code = unicodedata.category(character) in ("Cc", "Cs") and not character.isspace()
    return is_code or unicodedata.bidirectional(character) in _EXPLICIT_DIRECTIONS


def _when(seconds: float, form: str = "%b %-d, %H:%M") -> str:
    return time.strftime(form, time.localtime(seconds))


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    finalize=_visible,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "count": "{:,}".format,
    "points": lambda value: f"{value:+.2f}".replace("-", "−"),
    "score": lambda value: f"{value:.2f}".replace("-", "−"),
    "share": "{:.1%}".format,
    "size": size_of,
    "when": _when,
}
_templates.globals |= {"origin": origin, "page_rows": PAGE_ROWS, "last_page": LAST_PAGE}
_templates.globals |= {"tell_entry": tell_entry, "whose": whose, "unverified_risk": UNVERIFIED_RISK}
_templates.globals["static"] = {
    name: f"/static/{name}?v={zlib.crc32(content):x}" for name, (content, _) in _ASSETS.items()
}


def choice(given: Mapping[str, str], name: str, choices: Iterable[str]) -> str:
    """Empty if it is none of them."""
    return given[name] if name in given and given[name] in list(choices) else ""


def page_number(request: web.Request) -> int:
    return int(choice(request.query, "page", map(str, range(1, LAST_PAGE + 1))) or 1)


def form_token(request: web.Request) -> str:
    """Only someone who has the session's secret can work it out."""
    secret = request.cookies.get(SESSION_COOKIE, "").encode(errors="replace")
    return hmac.digest(secret, b"form", "sha256").hex()


def page(request: web.Request, template: str, status: int = 200, **values: object) -> web.Response:
    theme = request.cookies.get(THEME_COOKIE)
    html = _templates.get_template(template).render(
        values, token=form_token(request), theme=theme if theme in THEMES else "", url=request.rel_url
    )
    return web.Response(status=status, text=html, content_type="text/html")


def notice(request: web.Request, status: int, title: str, text: str) -> web.Response:
    return page(request, "notice.html", status, title=title, text=text)


def redirect(path: str) -> web.Response:
    """To a page of ours, whatever a form asked for."""
    is_ours = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isascii() and path.isprintable()
    return web.Response(status=303, headers={"Location": path if is_ours else "/"})


async def asset(request: web.Request) -> web.Response:
    if request.match_info["name"] not in _ASSETS:
        raise web.HTTPNotFound
    content, kind = _ASSETS[request.match_info["name"]]
    return web.Response(body=content, content_type=kind, headers={"Cache-Control": "max-age=86400"})

"""The dashboard's pages and buttons."""

from collections.abc import Iterable, Mapping

from aiohttp import web

from spamd.doors.listening.gate import Gate
from spamd.doors.web import charts
from spamd.doors.web.highlights import highlight
from spamd.doors.web.pages import THEME_COOKIE, THEMES, notice, page, redirect
from spamd.doors.web.sessions import read_form
from spamd.lesson import DAY
from spamd.service.admin.wording import still_needed
from spamd.service.service import Service

PERIODS = {"1": "24 hours", "7": "7 days", "30": "30 days", "90": "90 days"}
DEFAULT_PERIOD = "30"
HOME_ROWS, PAGE_ROWS, LAST_PAGE = 20, 50, 100
STRONGEST = 10


class Dashboard:
    """Each page is made whole in a thread, so that /healthz never waits for one."""

    def __init__(self, service: Service, gate: Gate) -> None:
        self._service, self._gate, self._review = service, gate, service.review
        settings = service.settings
        self._site = {
            "labels": settings.label_names,
            "junk": settings.junk_labels,
            "threshold": settings.tagging.threshold,
        }

    def _page(self, request: web.Request, template: str, **values: object) -> web.Response:
        return page(request, template, 200, **self._site, **values)

    async def home(self, request: web.Request) -> web.Response:
        return await self._gate.run(self._home, request)

    def _home(self, request: web.Request) -> web.Response:
        service, period = self._service, _choice(request.query, "days", PERIODS) or DEFAULT_PERIOD
        settings, now = service.settings, service.clock.now()
        view = service.overview(int(period))
        bands = service.score_bands(view.total.start)
        return self._page(
            request,
            "home.html",
            view=view,
            period=period,
            periods=PERIODS,
            needs=still_needed(view.knowledge.needs),
            is_trial=settings.tagging.trial,
            charts=[*charts.over_time(view), charts.of_scores(bands, settings.tagging.threshold)],
            entries=self._review.entries(
                self._review.find(
                    self._review.search_for("", since=now - int(period) * DAY), True, HOME_ROWS
                )[0]
            ),
        )

    async def mail(self, request: web.Request) -> web.Response:
        return await self._gate.run(self._mail, request)

    def _mail(self, request: web.Request) -> web.Response:
        query = request.query
        text, by_doubt = query.get("q", "").strip(), query.get("order") != "newest"
        label = _choice(query, "verdict", self._service.settings.label_names)
        number = int(_choice(query, "page", map(str, range(1, LAST_PAGE + 1))) or 1)
        search = self._review.search_for(text, label)
        found, total = self._review.find(search, by_doubt, PAGE_ROWS, (number - 1) * PAGE_ROWS)
        return self._page(
            request,
            "mail.html",
            entries=self._review.entries(found),
            text=text,
            verdict=label,
            by_doubt=by_doubt,
            number=number,
            has_more=total > number * PAGE_ROWS and number < LAST_PAGE,
        )

    async def message(self, request: web.Request) -> web.Response:
        return await self._gate.run(self._message, request)

    def _message(self, request: web.Request) -> web.Response:
        entry, excerpt = self._review.open(request.match_info["id"])
        why = self._service.explain(excerpt, tuple(entry.mail.users.splitlines()), entry.mail)
        return self._page(
            request,
            "message.html",
            entry=entry,
            excerpt=excerpt,
            headers=excerpt.headers.decode(errors="replace"),
            why=why,
            account=why.account(STRONGEST),
            subject=highlight(excerpt.subject, why.clues, "subject"),
            body=highlight(excerpt.text, why.clues, "text"),
        )

    async def teach(self, request: web.Request) -> web.Response:
        form, mail_id = await read_form(request), request.match_info["id"]
        if "undo" in form:
            await self._gate.run(self._review.undo, mail_id, form.get("shown", ""))
        elif label := _choice(form, "label", self._service.settings.label_names):
            await self._gate.run(self._review.teach, mail_id, label)
        else:
            return notice(request, 400, "Unknown label", "Reload the page and try again.")
        return redirect(form.get("back", request.path))

    async def choose_theme(self, request: web.Request) -> web.Response:
        form = await read_form(request)
        response, theme = redirect(form.get("back", "/")), _choice(form, "theme", THEMES)
        response.set_cookie(THEME_COOKIE, theme, max_age=int(365 * DAY), httponly=True, samesite="Strict")
        return response


def _choice(given: Mapping[str, str], name: str, choices: Iterable[str]) -> str:
    """Empty if it is none of them."""
    return given[name] if name in given and given[name] in choices else ""

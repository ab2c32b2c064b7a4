"""The dashboard's pages and buttons."""

import contextlib
import re
from collections.abc import Callable

from aiohttp import web

from spamd.doors.listening.gate import Gate
from spamd.doors.web import charts
from spamd.doors.web.highlights import highlight
from spamd.doors.web.pages import PAGE_ROWS, THEME_COOKIE, THEMES, choice, notice, page, page_number, redirect
from spamd.doors.web.sessions import read_form
from spamd.doors.web.vitals import Vitals
from spamd.failures import MissingInput
from spamd.lesson import DAY
from spamd.mail.headers import decoded_line
from spamd.service.admin.explanation import plain_name
from spamd.service.admin.wording import how_long_kept, still_needed, trend
from spamd.service.service import Service

PERIODS = {"1": "24 hours", "7": "7 days", "30": "30 days", "90": "90 days"}
DEFAULT_PERIOD = "30"
HOME_ROWS = 20
STRONGEST = 10
MAIL_ID = "[0-9a-f]{32}"


class Dashboard:
    """Each page is made whole in a thread, so that /healthz never waits for one."""

    def __init__(self, service: Service, gate: Gate, vitals: Callable[[], Vitals]) -> None:
        self._vitals = vitals
        self._service, self._gate, self._review = service, gate, service.review
        self._settings, self._clock = service.settings, service.clock
        settings = self._settings
        self._site = {
            "labels": settings.label_names,
            "junk": settings.junk_labels,
            "threshold": settings.tagging.threshold,
            "kept": how_long_kept(settings.retention.mail_days),
        }

    def _page(self, request: web.Request, template: str, **values: object) -> web.Response:
        return page(request, template, 200, **self._site, **values)

    async def home(self, request: web.Request) -> web.Response:
        return await self._gate.run(self._home, request)

    def _home(self, request: web.Request) -> web.Response:
        service, period = self._service, choice(request.query, "days", PERIODS) or DEFAULT_PERIOD
        settings, now = self._settings, self._clock.now()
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
            trend=trend(view.total, view.before, PERIODS[period]),
            entries=self._review.queue(now - int(period) * DAY, HOME_ROWS),
            **self._just_taught(request),
        )

    async def mail(self, request: web.Request) -> web.Response:
        return await self._gate.run(self._mail, request)

    def _mail(self, request: web.Request) -> web.Response:
        query = request.query
        text, by_doubt = query.get("q", "").strip(), query.get("order") == "doubt"
        label = choice(query, "verdict", self._settings.label_names)
        number = page_number(request)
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
            total=total,
            **self._just_taught(request),
        )

    def _just_taught(self, request: web.Request) -> dict[str, object]:
        """A list's buttons lead back to it with the message's id, so that it can say what came of them."""
        with contextlib.suppress(MissingInput):
            if re.fullmatch(MAIL_ID, mail_id := request.query.get("taught", "")):
                entry, excerpt = self._review.open(mail_id)
                return {"taught": entry, "objections": self._review.objections(excerpt)}
        return {"taught": None, "objections": []}

    async def message(self, request: web.Request) -> web.Response:
        return await self._gate.run(self._message, request)

    def _message(self, request: web.Request) -> web.Response:
        entry, excerpt = self._review.open(request.match_info["id"])
        epoch = self._vitals().model_epoch
        why = self._service.explain(excerpt, tuple(entry.mail.users.splitlines()), entry.mail)
        is_relearning = epoch is not None and self._review.is_outdated(epoch)
        clues = [] if is_relearning else why.clues
        return self._page(
            request,
            "message.html",
            entry=entry,
            excerpt=excerpt,
            headers="\n".join(map(decoded_line, excerpt.headers.split(b"\n"))),
            why=why,
            plain_name=plain_name,
            is_relearning=is_relearning,
            objections=self._review.objections(excerpt),
            account=why.account(STRONGEST),
            subject=highlight(excerpt.subject, clues, "subject"),
            body=highlight(excerpt.text, clues, "text"),
        )

    async def teach(self, request: web.Request) -> web.Response:
        form, mail_id = await read_form(request), request.match_info["id"]
        if "undo" in form:
            await self._gate.run(self._review.undo, mail_id, form.get("shown", ""))
        elif label := choice(form, "label", self._settings.label_names):
            await self._gate.run(self._review.teach, mail_id, label)
        else:
            return notice(request, 400, "Unknown label", "Reload the page and try again.")
        return redirect(form.get("back", request.path))

    async def choose_theme(self, request: web.Request) -> web.Response:
        form = await read_form(request)
        response, theme = redirect(form.get("back", "/")), choice(form, "theme", THEMES)
        response.set_cookie(THEME_COOKIE, theme, max_age=int(365 * DAY), httponly=True, samesite="Strict")
        return response

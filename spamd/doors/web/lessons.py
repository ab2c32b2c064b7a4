"""The page of who taught what, and its Undo buttons."""

import re
from collections.abc import Mapping

from aiohttp import web

from spamd.doors.listening.gate import Gate
from spamd.doors.web.pages import PAGE_ROWS, choice, notice, page, page_number, redirect
from spamd.doors.web.sessions import read_form
from spamd.lesson import Source
from spamd.service.service import Service

_NUMBERS = re.compile(r"[0-9]{1,18}(?: [0-9]{1,18})*")


class LessonsPage:
    def __init__(self, service: Service, gate: Gate) -> None:
        self._teachers, self._gate, self._junk = service.review.teachers, gate, service.settings.junk_labels

    async def show(self, request: web.Request) -> web.Response:
        return await self._gate.run(self._show, request)

    def _show(self, request: web.Request) -> web.Response:
        (teacher, source), number = _chosen(request.query), page_number(request)
        taught, total = self._teachers.lessons(teacher, source, PAGE_ROWS, (number - 1) * PAGE_ROWS)
        chosen = {"teacher": teacher, "source": source, "number": number}
        tally = self._teachers.tally()
        return page(
            request, "lessons.html", 200, junk=self._junk, tally=tally, taught=taught, total=total, **chosen
        )

    async def undo(self, request: web.Request) -> web.Response:
        form = await read_form(request)
        teacher, source = _chosen(form)
        if not _NUMBERS.fullmatch(given := form.get("numbers", "")):
            return notice(request, 400, "No lesson was named", "Reload the page and try again.")
        numbers = list(map(int, given.split()))
        if teacher is None:
            await self._gate.run(self._teachers.take_back, numbers)
        else:
            await self._gate.run(self._teachers.take_back_all, teacher, source, max(numbers))
        return redirect(form.get("back", "/lessons"))


def _chosen(given: Mapping[str, str]) -> tuple[str | None, Source | None]:
    """`by` is present, and empty, for the admin."""
    teacher, source = given.get("by"), choice(given, "source", Source)
    return teacher and "".join(filter(str.isprintable, teacher)), Source(source) if source else None

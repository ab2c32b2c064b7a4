"""The page of allowed and blocked senders, and the buttons that change them."""

from urllib.parse import urlencode

from aiohttp import web

from spamd.doors.listening.gate import Gate
from spamd.doors.web.pages import PAGE_ROWS, choice, notice, page, page_number, redirect
from spamd.doors.web.sessions import read_form
from spamd.failures import BadInput
from spamd.service.admin.listing import ALLOWING, BLOCKING
from spamd.service.service import Service


class ListsPage:
    def __init__(self, service: Service, gate: Gate) -> None:
        self._listing, self._gate = service.lists, gate

    async def show(self, request: web.Request) -> web.Response:
        text, number = request.query.get("q", "").strip(), page_number(request)
        # One more than the page holds shows whether another follows.
        found = await self._gate.run(self._listing.find, None, text, number * PAGE_ROWS + 1)
        entries = found[(number - 1) * PAGE_ROWS : number * PAGE_ROWS]
        added = found[:1] if "added" in request.query else []
        shown = {
            "entries": entries,
            "total": len(found),
            "added": added,
            "caution": self._listing.caution(added),
        }
        return page(request, "lists.html", 200, text=text, number=number, **shown)

    async def change(self, request: web.Request) -> web.Response:
        form = await read_form(request)
        sender, scope = form.get("sender", ""), form.get("scope", "")
        if "remove" in form:
            await self._gate.run(self._listing.drop, scope, sender)
            return redirect(form.get("back", "/lists"))
        if not (rule := choice(form, "rule", ALLOWING + BLOCKING)):
            return notice(request, 400, "Unknown rule", "Reload the page and try again.")
        try:
            [entry] = await self._gate.run(self._listing.add, rule, [sender], self._listing.scope(scope))
        except BadInput as failure:
            return notice(request, 400, "Nothing was added", f"{failure}.")
        return redirect("/lists?" + urlencode({"q": entry.sender, "added": ""}))

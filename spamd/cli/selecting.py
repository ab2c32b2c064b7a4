"""The arguments by which commands pick lessons and remembered mail."""

import os
import re
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from spamd.cli import site
from spamd.config.settings import Settings
from spamd.failures import MissingInput
from spamd.lesson import Source
from spamd.likeness.identity import identity
from spamd.mail.excerpt import Excerpt
from spamd.mailboxes.stored import find_messages
from spamd.service.scan.reading import Reader
from spamd.store.log.lessons import Selection
from spamd.store.records import Mail
from spamd.store.store import Store

Command = TypeVar("Command", bound=Callable[..., None])
_UNITS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Moment(click.ParamType):  # type: ignore[type-arg]
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        from datetime import datetime

        if ago := re.fullmatch(r"(\d{1,6}) ?([mhdw])", value.strip().lower()):
            return time.time() - int(ago[1]) * _UNITS[ago[2]]
        try:
            return datetime.fromisoformat(value.strip()).timestamp()
        except (ValueError, OverflowError):
            self.fail(f"{value!r} is not a time. Write 2027-01-31, '2027-01-31 14:00', 3h or 2d.", param, ctx)


def is_id(word: str) -> bool:
    """An X-Spam-Id, unless a file has that name."""

    return bool(re.fullmatch("[0-9a-fA-F]{32}", word)) and not os.path.exists(word)


def remembered(store: Store, ids: Sequence[str]) -> list[tuple[Mail, Excerpt]]:
    found = store.mail.get([key.lower() for key in ids]) if ids else {}
    for key in ids:
        if key.lower() not in found:
            raise MissingInput(
                f"no message {key} is remembered. It may have expired; `spamd log` lists the rest"
            )
    return [found[key.lower()] for key in ids]


def lesson_options(command: Command) -> Command:
    for option in (
        click.option("--until", type=Moment(), help="Given before this time."),
        click.option("--since", type=Moment(), help="Given from this time on: a date, or an age such as 2d."),
        click.option("--source", type=click.Choice([x.value for x in Source], case_sensitive=False)),
        click.option("--reporter", metavar="ADDRESS", help="Given by this user."),
        click.argument("messages", nargs=-1, metavar="[NUMBER|ID|PATH]...", type=click.Path(allow_dash=True)),
    ):
        command = option(command)
    return command


def select_lessons(
    settings: Settings,
    store: Store,
    messages: Sequence[str],
    reporter: str | None,
    source: str | None,
    since: float | None,
    until: float | None,
) -> Selection:
    ids = [word.lower() for word in messages if is_id(word)]
    numbers = [word for word in messages if re.fullmatch("[0-9]{1,18}", word) and not os.path.exists(word)]
    paths = [word for word in messages if word.lower() not in ids and word not in numbers]
    read = Reader(settings)
    excerpts = [excerpt for _, excerpt in store.mail.get(ids).values()]
    identities = {*map(identity, excerpts), *(identity(read(x.read())) for x in find_messages(paths))}
    return Selection(
        positions=[*map(int, numbers), *store.lessons.about(sorted(identities), ids)] if messages else None,
        teacher=None if reporter is None else site.user(settings, reporter),
        source=Source(source) if source else None,
        since=since,
        until=until,
    )

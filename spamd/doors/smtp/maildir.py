"""A Maildir as the next hop: one file per transaction, with the message's bytes as they are."""

import asyncio
import logging
import os
import pathlib
import secrets
import time
from collections.abc import Mapping

from spamd.doors.smtp.arguments import Path
from spamd.doors.smtp.next_hop import Pieces
from spamd.doors.smtp.reply import RECIPIENT_OK, Reply, reply, unavailable

log = logging.getLogger(__name__)


class Maildir:
    replies_per_recipient = False

    def __init__(self, folder: str) -> None:
        self._folder = pathlib.Path(folder)

    def begin(self, sender: Path, xforward: Mapping[str, str]) -> "MaildirDelivery":
        return MaildirDelivery(self._folder)

    def close(self) -> None:
        """Nothing stays open between deliveries."""


class MaildirDelivery:
    def __init__(self, folder: pathlib.Path) -> None:
        self._folder = folder
        self._recipients = 0

    async def add(self, recipient: Path, deadline: float) -> Reply:
        self._recipients += 1
        return RECIPIENT_OK

    async def send(self, message: Pieces, deadline: float) -> list[Reply]:
        try:
            async with asyncio.timeout_at(deadline):
                name = await asyncio.to_thread(_store, self._folder, message)
            result = reply(250, f"2.0.0 Ok: stored as {name}")
        except OSError as error:
            cause = error.strerror or "timed out"
            log.warning("cannot write to the Maildir %s: %s", self._folder, cause)
            result = unavailable(cause)
        return [result] * self._recipients

    def close(self) -> None:
        """Nothing is written before `send`."""


def _store(folder: pathlib.Path, message: Pieces) -> str:
    """On return the file and its name are on the disk."""
    for part in ("tmp", "new", "cur"):
        _make_folder(folder / part)
    seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
    name = f"{seconds}.M{microseconds:06}P{os.getpid()}R{secrets.token_hex(8)}.spamd"
    draft = folder / "tmp" / name
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.writelines(message)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(folder / "new" / name)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
    _sync_folder(folder / "new")
    return name


def _make_folder(folder: pathlib.Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)
        _sync_folder(folder.parent)


def _sync_folder(folder: pathlib.Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""The daemon's log, on standard error."""

import contextlib
import functools
import logging
import os
import sys
import time


class _Lines(logging.Handler):
    def handle(self, record: logging.LogRecord) -> bool:
        with contextlib.suppress(TypeError, ValueError):  # a bad log call must not stop the mail
            _write(record.levelname, self.format(record))
        return True


def info(text: str) -> None:
    """For the line that every message gets. It spares making a `logging` record."""
    _write("INFO", text)


def _write(level: str, text: str) -> None:
    """One write a line, so that no lock is needed among threads or processes."""
    line = f"{_stamp(int(time.time()))}{level} {text}\n".encode(errors="replace")
    try:
        os.write(sys.stderr.fileno(), line)
    except OSError:
        return  # a full disk must not stop the mail


@functools.lru_cache(1)
def _stamp(second: int) -> str:
    has_journal = "JOURNAL_STREAM" in os.environ  # which adds the time itself
    return "" if has_journal else time.strftime("%Y-%m-%d %H:%M:%S ", time.localtime(second))


def start_logging() -> None:
    logging.basicConfig(format="%(message)s", handlers=[_Lines()], level=logging.WARNING, force=True)
    logging.getLogger("spamd").setLevel(logging.INFO)

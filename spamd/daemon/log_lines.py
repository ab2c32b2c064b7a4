"""The daemon's log, on standard error. There is a line for every message, so a line must be cheap."""

import functools
import logging
import os
import sys
import time


class _Lines(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self._has_journal = "JOURNAL_STREAM" in os.environ  # which adds the time itself

    def handle(self, record: logging.LogRecord) -> bool:
        """One write a line, so that no lock is needed among threads or processes."""
        stamp = "" if self._has_journal else _stamp(int(record.created))
        try:
            text = self.format(record) if record.exc_info else record.getMessage()
            os.write(sys.stderr.fileno(), f"{stamp}{record.levelname} {text}\n".encode(errors="replace"))
        except (OSError, TypeError, ValueError):  # a full disk or a bad log call must not stop the mail
            return False
        return True


@functools.lru_cache(1)
def _stamp(second: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S ", time.localtime(second))


def start_logging() -> None:
    logging.basicConfig(format="%(message)s", handlers=[_Lines()], level=logging.WARNING, force=True)
    logging.getLogger("spamd").setLevel(logging.INFO)
    # What the logging manual lists under "Optimization".
    logging._srcfile = None
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False

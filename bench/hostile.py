"""The CPU time that crafted messages cost, read as mail and as reports.

python -m bench.hostile
"""

import struct
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from spamd.failures import ReportRefused
from spamd.forwards.head import read_head
from spamd.forwards.matching import find_originals
from spamd.forwards.report import read_report
from spamd.mail.edits.splicing import splice
from spamd.mail.edits.writing import Edits
from spamd.mail.reader import read_excerpt
from tests.mail import hostile
from tests.rigs import forwarding

SIZES = (60_000, 190_000, 900_000, 2 << 20, 64 << 20)
EDITS = Edits((("X-Spam-Flag", "YES"),), strip=True, tag="[SPAM] ")
MAILBOX = forwarding.MemoryMailbox(hostile.HEAD + b"\nAn ordinary message that is remembered.")


def attached(content: Callable[[int], bytes]) -> Callable[[int], bytes]:
    return lambda size: forwarding.as_attachment(content(size * 7 // 10), kind="application/octet-stream")


def circular_msg(size: int) -> bytes:
    data = forwarding.msg_file({0x1000: "text" * 2000})
    return (data[:512] + struct.pack("<128I", *[1] * 128) + data[1024:]).ljust(size, b"\0")


OUTLOOK = {
    ".msg with a circle": attached(circular_msg),
    "winmail.dat with a count": attached(
        lambda size: b"\x78\x9f\x3e\x22..\1\3\x90\6\0" + b"\xff" * 8 + hostile.fill(b"\3\0\0\0", size)
    ),
    "winmail.dat of attributes": attached(
        lambda size: b"\x78\x9f\x3e\x22.." + hostile.fill(b"\1\4\x80\1\0\1\0\0\0\xff..", size)
    ),
    "attached messages": hostile.parts(
        b"--b\nContent-Type: message/rfc822\n\nFrom: a@example.net\n\nhello\n"
    ),
}


def as_report(raw: bytes) -> None:
    with suppress(ReportRefused):
        find_originals(read_report(read_head(raw), read_excerpt), MAILBOX)


def milliseconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)


def main() -> None:
    read_excerpt(hostile.WASTEFUL["distinct links"](1000))  # loads the Public Suffix List
    jobs = (partial(read_excerpt, authserv_id="mx"), as_report, partial(splice, edits=EDITS))
    print(f"{'most ms at any size up to 64 MiB':34}{'read':>8}{'report':>8}{'edit':>8}")
    for name, build in {**hostile.PADDED, **hostile.WASTEFUL, **OUTLOOK}.items():
        rows = [[milliseconds(partial(job, raw)) for job in jobs] for raw in map(build, SIZES)]
        print(f"{name:34}" + "".join(f"{max(column):8.0f}" for column in zip(*rows, strict=True)), flush=True)


if __name__ == "__main__":
    main()

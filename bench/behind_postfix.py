"""Messages per CPU-second of the daemon behind a real Postfix, in both set-ups of the guide.

python -m bench.behind_postfix [CORPUS]     (as root)
"""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from bench.measuring import cpu_seconds, on_the_wire, seconds_under_load, send_smtp, tree
from bench.modern_mail import modern_message
from tests.rigs.daemon import Daemon
from tests.rigs.postfix import Postfix

COUNT = 1000


def sample(corpus: str | None, count: int = COUNT) -> list[bytes]:
    if not corpus:
        return [modern_message(8000, seed) for seed in range(count)]
    paths = [line.split(" ", 1)[1] for line in Path(corpus, "index").read_text().splitlines()]
    return [on_the_wire(Path(corpus, x).read_bytes()) for x in paths[:: max(1, len(paths) // count)][:count]]


def rate(mode: str, mail: list[bytes], folder: str) -> int:
    daemon, postfix = Daemon(folder).train(), Postfix(f"{mode}.master.cf")
    with postfix.behind(daemon), daemon:
        pids = tree(daemon.process.pid)
        before = cpu_seconds(*pids)
        seconds_under_load([], partial(send_smtp, postfix.smtp), mail, 20)
        postfix.settle()
        time.sleep(1)  # work put off until after the reply counts too
        assert daemon.log.count("outcome=delivered") == len(mail)
        return round(len(mail) / (cpu_seconds(*pids) - before))


if __name__ == "__main__":
    mail = sample(sys.argv[1] if sys.argv[1:] else None)
    for mode in ("after-queue", "before-queue"):
        with tempfile.TemporaryDirectory() as scratch:
            print(
                f"{mode}: {rate(mode, mail, scratch)} messages per CPU-second",
                flush=True,
            )

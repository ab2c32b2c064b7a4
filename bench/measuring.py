"""What the benchmarks share: CPU time and memory of process trees (Linux only), a sink, and a sender."""

import asyncio
import contextlib
import multiprocessing
import re
import resource
import smtplib
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.rigs.letters import USER
from tests.rigs.next_hop import NextHop

CLIENTS = 8


def tree(pid: int) -> list[int]:
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    return [pid, *(found for child in children.split() for found in tree(int(child)))]


def cpu_seconds(*pids: int) -> float:
    """Of their running threads, to the nanosecond."""
    threads = (path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def megabytes(pid: int) -> int:
    """Memory that processes share is counted once."""
    sizes = (re.search(r"Pss: +(\d+)", Path(f"/proc/{x}/smaps_rollup").read_text()) for x in tree(pid))
    return sum(int(size[1]) for size in sizes if size) // 1024


def command_seconds(run: Callable[[], object]) -> tuple[float, float]:
    """CPU time and elapsed time of the processes that `run` starts and waits for."""
    before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
    run()
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, time.monotonic() - started


def seconds_under_load(
    pids: Sequence[int],
    send: Callable[[Sequence[bytes]], object],
    raws: Sequence[bytes],
    per_connection: int,
    clients: int = CLIENTS,
) -> list[float]:
    """Each process's CPU time while the clients send the mail, and for the work put off until later."""
    batches = [raws[start : start + per_connection] for start in range(0, len(raws), per_connection)]
    before = [cpu_seconds(pid) for pid in pids]
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(send, batches))
    time.sleep(1)
    return [cpu_seconds(pid) - start for pid, start in zip(pids, before, strict=True)]


def send_smtp(port: int, raws: Sequence[bytes], sender: str = "sender@example.net", to: str = USER) -> None:
    with smtplib.SMTP("127.0.0.1", port, "mx.example.com", timeout=100) as client:
        for raw in raws:
            client.sendmail(sender, [to], raw)


def on_the_wire(raw: bytes) -> bytes:
    return raw.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


@contextlib.contextmanager
def sink() -> Iterator[str]:
    """The URL of a next hop that takes everything, in a process of its own."""
    urls = multiprocessing.SimpleQueue()

    async def serve() -> None:
        async with NextHop() as hop:
            urls.put(hop.url)
            while True:
                await asyncio.sleep(0.1)
                hop.messages.clear()
                hop.commands.clear()

    process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve()), daemon=True)
    process.start()
    try:
        yield urls.get()
    finally:
        process.kill()
        process.join()

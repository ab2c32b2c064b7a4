"""Postfix's smtp-sink as a next hop: it keeps nothing, so it takes any amount of mail."""

import contextlib
import os
import socket
import subprocess
from collections.abc import Iterator

from tests.rigs.outside import eventually, free_port, program


@contextlib.contextmanager
def smtp_sink() -> Iterator[str]:
    port = free_port()
    user = ["-u", "nobody"] if os.geteuid() == 0 else []

    def is_up() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([program("smtp-sink"), *user, "-m", "2048", f"127.0.0.1:{port}", "2048"]) as sink:
        try:
            eventually(is_up)
            yield f"smtp://127.0.0.1:{port}"
        finally:
            sink.kill()

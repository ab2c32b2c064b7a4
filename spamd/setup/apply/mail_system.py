"""The running Postfix: its master.cf, its servers and its queue."""

import contextlib
import json
import os
import signal
from collections.abc import Collection
from pathlib import Path
from typing import Any

from spamd.setup.apply.programs import attempt, run, succeeds, wait_for
from spamd.setup.apply.record import replace_file
from spamd.setup.master_cf import TRANSPORT

SESSION_SECONDS = 30
DRAIN_SECONDS = 30


class MailSystem:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._has_filter: dict[tuple[str, int], bool] = {}

    def call(self, program: str, *arguments: str, **options: Any) -> str:
        return run(program, "-c", self.folder, *arguments, **options)

    def is_running(self) -> bool:
        return succeeds("postfix", "-c", self.folder, "status")

    def load(self, master_cf: bytes) -> None:
        replace_file(self.folder / "master.cf", master_cf)
        self.reload()

    def reload(self) -> None:
        if self.is_running():
            self.call("postfix", "reload")

    def queue(self) -> list[dict[str, Any]]:
        return list(map(json.loads, self.call("postqueue", "-j").splitlines()))

    def end_sessions(self, options: Collection[str]) -> None:
        """An smtpd keeps its old options until its client leaves. A client that is cut off retries."""
        if not wait_for(lambda: not self._servers_with(options), SESSION_SECONDS):
            for process in self._servers_with(options):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGTERM)

    def drain(self) -> None:
        """Lets waiting mail pass spamd, so that reports are learned and no alias is expanded twice."""
        for queue_id in self.waiting("deferred"):
            self.call("postqueue", "-i", queue_id)
        wait_for(lambda: not self.waiting("incoming", "active", "deferred"), DRAIN_SECONDS)

    def requeue(self) -> int:
        """A queued message names its filter, and only a requeue takes that off."""
        requeued: set[str] = set()
        quiet_rounds = 0
        while quiet_rounds < 2:  # a listing can miss a file that is moving between queues
            found = self.waiting("incoming", "active", "deferred")
            self.call("postsuper", "-r", "-", input="".join(f"{x}\n" for x in found))
            quiet_rounds = quiet_rounds + 1 if requeued.issuperset(found) else 0
            requeued.update(found)
        if requeued and self.is_running():
            self.call("postkick", "public", "pickup", "W")
        return len(requeued)

    def waiting(self, *queues: str) -> list[str]:
        """The ids of mail that is bound for spamd."""
        return [x["queue_id"] for x in self.queue() if x["queue_name"] in queues and self._is_for_spamd(x)]

    def _is_for_spamd(self, message: dict[str, Any]) -> bool:
        key = message["queue_id"], message["arrival_time"]
        if key not in self._has_filter:
            envelope = attempt("postcat", "-c", self.folder, "-qe", message["queue_id"])
            if envelope.returncode:  # it has left, or is moving
                return False
            self._has_filter[key] = f"\ncontent_filter: {TRANSPORT}:" in envelope.stdout
        return self._has_filter[key]

    def _servers_with(self, options: Collection[str]) -> list[int]:
        """Postfix's master passes an entry's -o lines as arguments."""
        if not self.is_running():
            return []
        queue = Path(self.call("postconf", "-hx", "queue_directory").strip())
        master, found = (queue / "pid/master.pid").read_text().strip(), []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                parent = (process / "stat").read_bytes().rpartition(b")")[2].split()[1].decode()
                arguments = os.fsdecode((process / "cmdline").read_bytes()).split("\0")
                if parent == master and not set(arguments).isdisjoint(options):
                    found.append(int(process.name))
        return found

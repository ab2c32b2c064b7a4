"""What /healthz says of the trainer."""

import json
import os
import signal
import sys

from tests.doors.web.visitor import Visitor
from tests.rigs.daemon import Daemon
from tests.rigs.outside import eventually, free_port

IMPATIENT = "import spamd.daemon.crew as c, spamd.cli.main as m; c.TRAINER_STALLED_SECONDS = 1; m.main()"


class ImpatientDaemon(Daemon):
    def command(self, *words):
        return [sys.executable, "-c", IMPATIENT, "--config", str(self.config), *words]


def test_a_hung_trainer_degrades_the_node_and_leaves_it_in_service(tmp_path):
    visitor = Visitor(free_port())

    def health():
        return json.loads(visitor.get("/healthz").text)

    with ImpatientDaemon(tmp_path, workers=1, web={"listen": f"127.0.0.1:{visitor.port}"}) as daemon:
        eventually(lambda: health()["status"] == "ok")
        os.kill(trainer := daemon.children()[0], signal.SIGSTOP)
        try:
            eventually(lambda: health().items() >= {"status": "degraded", "stalled_trainer": True}.items())
        finally:
            os.kill(trainer, signal.SIGCONT)
        eventually(lambda: health()["status"] == "ok")

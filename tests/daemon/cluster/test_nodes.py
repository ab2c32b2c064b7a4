"""Several daemons on one PostgreSQL."""

import contextlib
import os
import signal
import smtplib
import threading
from pathlib import Path

import pytest

from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER, parse, pitch
from tests.rigs.outside import eventually
from tests.rigs.postgresql import PASSWORD, Postgresql
from tests.rigs.site import NO_HINTS


@pytest.fixture
def server():
    with Postgresql() as server:
        yield server


@pytest.fixture
def nodes(server, tmp_path):
    url = server.new_database()
    nodes = [
        Daemon(tmp_path / name, database=url, limits={"relay_seconds": 15}, **NO_HINTS) for name in "abc"
    ]
    nodes[0].train()
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(node) for node in nodes]


def statuses(nodes):
    probes = (letters.ham(7777), letters.spam(7777))
    return {tuple(parse(node.deliver(raw))["X-Spam-Status"] for raw in probes) for node in nodes}


class Load(threading.Thread):
    """Mail to each node in turn, reported on the next."""

    def __init__(self, nodes):
        super().__init__()
        self.nodes, self.stopping, self.outcomes = nodes, threading.Event(), []

    def run(self):
        for number in range(450):
            if self.stopping.wait(0.05):
                return
            scanning, reporting = self.nodes[number % 3], self.nodes[(number + 1) % 3]
            with contextlib.suppress(OSError, smtplib.SMTPException):  # a node is down
                delivery = scanning.send(scanning.inbound, letters.spam(number), "deals@example.net", USER)
                self.outcomes.append((number, delivery[0], reporting.report(letters.spam(number))[0]))

    def wait_for(self, code):
        start = len(self.outcomes)
        eventually(lambda: sum(report == code for _, _, report in self.outcomes[start:]) >= 3)


def test_mail_scanned_on_one_node_is_reported_on_another_and_tagged_on_a_third(nodes):
    wanted = nodes[0].deliver(letters.ham(1))
    assert parse(wanted)["X-Spam-Id"] in nodes[1].report(wanted)[1]
    eventually(lambda: parse(nodes[2].deliver(letters.ham(1)))["X-Spam-Flag"] == "YES")
    assert not any("building the model" in node.log for node in nodes), "each starts from the checkpoint"


def test_nodes_converge_after_one_is_killed_and_the_database_crashes_under_load(nodes, server):
    load = Load(nodes)
    load.start()
    try:
        load.wait_for(250)
        nodes[0].kill()
        load.wait_for(250)
        server.crash()
        try:
            load.wait_for(451)
            nodes[0].start()
        finally:
            server.start()
        load.wait_for(250)
    finally:
        load.stopping.set()
        load.join()
    assert {delivery for _, delivery, _ in load.outcomes} == {250}
    acknowledged = {f"deals@shop{number}.example" for number, _, report in load.outcomes if report == 250}
    assert acknowledged <= {x["sender"] for x in nodes[1].json("lessons", "--limit", 999)}
    eventually(lambda: len(statuses(nodes)) == 1)
    rebuilt = nodes[1].json("check", "--user", USER, "-", stdin=letters.spam(7777))[0]["score"]
    eventually(lambda: all(f"score={rebuilt:.2f} " in spam for _, spam in statuses(nodes)))
    assert not any(PASSWORD in node.log for node in nodes)


def test_while_the_database_is_cut_off_mail_flows_and_reports_are_deferred(nodes, server):
    backends = Path(f"/proc/{server.pid}/task/{server.pid}/children")
    os.kill(server.pid, signal.SIGSTOP)
    frozen = [server.pid, *map(int, backends.read_text().split())]
    try:
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        assert parse(nodes[0].deliver(letters.spam(1)))["X-Spam-Flag"] == "YES"
        assert nodes[0].report(pitch())[0] == 451
    finally:
        for pid in frozen:
            os.kill(pid, signal.SIGCONT)
    eventually(lambda: nodes[0].report(pitch())[0] == 250)


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg://spamd:{}-wrong@127.0.0.1:{}/postgres",
        "postgresql://spamd@127.0.0.1:{1}/absent?password={0}",
        "postgresql+psycopg://spamd:a@{}@127.0.0.1:{}/postgres",
        "postgres://spamd:{}@127.0.0.1:{}/postgres",
        "postgresql://spamd:{}@127.0.0.1:{}x/postgres",
    ],
)
def test_the_password_shows_in_no_error(postgresql, tmp_path, url):
    daemon = Daemon(tmp_path, database=url.format(PASSWORD, postgresql.port))
    for command in ("stats", "doctor"):
        done = daemon.run(command, check=False)
        assert done.returncode != 0
        assert PASSWORD.encode() not in done.stdout + done.stderr
        assert b"Traceback" not in done.stderr

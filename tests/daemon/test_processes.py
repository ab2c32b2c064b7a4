import os
import re
import signal
import smtplib
import socket
import subprocess
import sys
from pathlib import Path

from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER, parse, pitch
from tests.rigs.outside import PROJECT, eventually, program
from tests.rigs.site import NO_HINTS


def is_tagged(daemon, raw):
    return parse(daemon.deliver(raw))["X-Spam-Flag"] == "YES"


def is_alive(pid):
    try:
        return " Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def test_the_demonstration_goes_as_described():
    done = subprocess.run([sys.executable, PROJECT / "docs/demo.py"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("[SPAM]")) == (0, 1), done
    missed, caught, lunch = map(float, re.findall(r"score=(\S+)", done.stdout))
    assert max(missed, lunch) < 2 and caught >= 10, "no verdict may be a close one"


def test_the_log_has_one_line_a_message_and_no_content(tmp_path):
    with Daemon(tmp_path) as daemon:
        delivered = parse(daemon.deliver(pitch()))
    (line,) = (line for line in daemon.log.splitlines() if delivered["X-Spam-Id"] in line)
    assert all(field in line for field in ("verdict=spam", "score=", "time="))
    assert not any(word in daemon.log for word in ("lottery", "You have won"))


def test_a_running_daemon_follows_learn_unlearn_and_restore(tmp_path):
    with Daemon(tmp_path, workers=2, **NO_HINTS) as daemon:
        daemon.train()
        eventually(lambda: is_tagged(daemon, letters.spam(1)))
        daemon.run("backup", tmp_path / "backup")
        daemon.run("unlearn", "--source", "admin")
        eventually(lambda: "untrained" in parse(daemon.deliver(letters.spam(1)))["X-Spam-Status"])
        daemon.run("restore", tmp_path / "backup")
        eventually(lambda: is_tagged(daemon, letters.spam(1)))


def test_every_worker_finds_mail_that_another_scanned(tmp_path):
    with Daemon(tmp_path, workers=3) as daemon:
        for number in range(6):
            delivered = daemon.deliver(letters.spam(number))
            assert parse(delivered)["X-Spam-Id"] in daemon.report(delivered)[1]


def test_children_that_die_are_replaced_and_die_with_their_parent(tmp_path):
    daemon = Daemon(tmp_path, workers=2, **NO_HINTS).train().start()
    try:
        first = daemon.children()
        for pid in first:
            os.kill(pid, signal.SIGKILL)
        assert is_tagged(daemon, letters.spam(1))
        eventually(lambda: len(set(daemon.children()) - set(first)) == 3)
        second = daemon.children()
    finally:
        daemon.kill()
    eventually(lambda: not any(map(is_alive, second)))


def test_a_stop_lets_a_transaction_finish_and_remembers_it(tmp_path):
    daemon = Daemon(tmp_path).start()
    client = smtplib.SMTP("127.0.0.1", daemon.inbound, "mx.example.com")
    client.ehlo()
    client.mail("sender@example.net")
    client.rcpt(USER)
    daemon.process.terminate()
    eventually(lambda: len(daemon.children()) == 1)
    assert client.data(pitch())[0] == 250
    client.close()
    assert daemon.process.wait(100) == 0
    assert len(daemon.json("log")) == 1


def test_sighup_applies_new_settings_and_keeps_the_old_ones_if_they_are_wrong(tmp_path):
    with Daemon(tmp_path) as daemon:
        daemon.report(pitch(1))
        daemon.configure(tagging={"tag": "*JUNK* "})
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: "INFO reloaded" in daemon.log and len(daemon.children()) == 2)
        daemon.configure(tagging={"tagg": "x"})
        daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: 'Did you mean "tagging.tag"' in daemon.log)
        assert parse(daemon.deliver(pitch(2)))["Subject"] == "*JUNK* You have won"


def test_a_port_in_use_stops_the_start_with_one_clear_line(tmp_path):
    daemon = Daemon(tmp_path)
    with socket.create_server(("127.0.0.1", daemon.inbound)):
        done = daemon.run("serve", check=False)
    assert done.returncode == os.EX_CONFIG
    assert done.stderr.decode().endswith('Address already in use. Check "inbound" in the settings\n')


def test_systemd_hears_of_readiness_the_watchdog_and_the_stop(tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        name = f"spamd-test-{os.getpid()}"
        manager.bind("\0" + name)
        manager.settimeout(60)
        environment = os.environ | {"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "3000000"}
        daemon = Daemon(tmp_path).start(wait=False, env=environment)
        try:
            eventually(lambda: b"READY=1" in manager.recv(999))
            daemon.deliver(pitch())
            assert manager.recv(999) == b"WATCHDOG=1"
            daemon.process.terminate()
            eventually(lambda: manager.recv(999) == b"STOPPING=1")
        finally:
            daemon.stop()


def test_with_socket_activation_a_restart_refuses_no_connection(tmp_path, monkeypatch):
    daemon = Daemon(tmp_path)
    as_systemd = ["sh", "-c", 'LISTEN_PID=$$ exec "$@" 3<&0', "sh"]
    monkeypatch.setattr(daemon, "command", lambda *x: as_systemd + Daemon.command(daemon, *x))
    with socket.create_server(("127.0.0.1", daemon.inbound)) as held_by_systemd:
        for _ in range(2):
            with socket.create_connection(("127.0.0.1", daemon.inbound), 60) as early:
                daemon.start(stdin=held_by_systemd, env=os.environ | {"LISTEN_FDS": "1"})
                greeting = early.recv(4)
            assert (greeting, daemon.stop()) == (b"220 ", 0)


def test_a_unix_socket_has_its_permissions_and_survives_a_crash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unix")
    daemon = Daemon(folder, outbound={"listen": f"{folder}/out", "socket_mode": "0620"})
    children = daemon.start().children()
    daemon.kill()
    eventually(lambda: not any(map(is_alive, children)))
    with daemon:
        assert (folder / "out").stat().st_mode & 0o777 == 0o620


def test_the_unit_is_hardened():
    unit = PROJECT / "systemd/spamd-filter.service"
    command = [program("systemd-analyze"), "security", "--offline=true", "--threshold=20", unit]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout

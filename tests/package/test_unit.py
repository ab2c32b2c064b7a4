"""The unit under a live systemd, with each kind of database."""

import re

import pytest

from tests.package.steps import APPLY, INSTALL, UNDO, is_filtered
from tests.rigs import letters
from tests.rigs.attachments import carrying, real
from tests.rigs.letters import USER
from tests.rigs.mail_server import MailServer
from tests.rigs.outside import eventually
from tests.rigs.postfix import STRANGER

POSTGRESQL = """
systemctl start postgresql@$(ls /etc/postgresql)-main
cd /; runuser -u postgres -- sh -c 'createuser spamd-filter; createdb -O spamd-filter spamd'
spamd-filter init
sed -i 's|^database: .*|database: postgresql+psycopg://spamd-filter@/spamd?host=/run/postgresql|' \
  /etc/spamd/spamd.yaml
"""


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request):
    with MailServer() as server:
        server.run(INSTALL)
        server.run(POSTGRESQL * (request.param == "postgresql") + APPLY)
        yield server
        server.run(UNDO)


def shown(server, name):
    return server.run(f"systemctl show --value --property={name} spamd-filter").strip()


def test_it_is_ready_once_started_and_learns(server):
    assert (shown(server, "ActiveState"), shown(server, "UnitFileState")) == ("active", "enabled")
    assert is_filtered(server)
    server.submit(letters.inline(letters.pitch(), sender=USER), USER, USER, "spam@example.com")
    eventually(lambda: f"report from={USER} label=spam new=1" in server.journal())
    assert "Traceback" not in server.journal()


def test_a_reload_applies_the_settings_in_the_same_process(server):
    process = shown(server, "MainPID")
    server.run(
        "echo 'web: {listen: \"127.0.0.1:8099\"}' >> /etc/spamd/spamd.yaml; systemctl reload spamd-filter"
    )
    eventually(lambda: server.run("ss -Hltn sport = 8099"))
    assert shown(server, "MainPID") == process and is_filtered(server)


def test_the_sandbox_is_in_force(server):
    process = shown(server, "MainPID")
    status = server.run(f"cat /proc/{process}/status")
    assert "NoNewPrivs:\t1" in status and "CapBnd:\t0000000000000000" in status and "Seccomp:\t2" in status
    server.run("install -d -m 777 /srv/open /home/other")
    inside = f"/proc/{process}/root"
    assert "Read-only" in server.attempt(f"touch {inside}/srv/open/file").stderr
    assert server.run(f"ls {inside}/home") == ""


def test_attachments_are_read_in_the_sandbox_with_the_packages_libraries(server):
    with server.smtp() as client:
        client.sendmail(STRANGER, USER, carrying({"code.pdf": real("code.pdf")}))
    explain = "cd /; runuser -u spamd-filter -- spamd-filter explain --top 9999 --json"
    mail_id = eventually(lambda: re.findall(r"id=(\w+) verdict=\w+ \S+ reason=model", server.journal()))[0]
    eventually(lambda: server.attempt(f"{explain} {mail_id}").returncode == 0)
    assert "qr-code" in server.run(f"{explain} {mail_id}")
    eventually(lambda: not server.run("postqueue -j"))
    server.run("find /var/vmail -path '*/new/*' -delete")


def test_the_account_may_have_a_home_to_read(server):
    server.run(
        "install -Do spamd-filter /dev/null /home/spamd-filter/.pgpass; systemctl restart spamd-filter"
    )
    inside = f"/proc/{shown(server, 'MainPID')}/root"
    assert server.run(f"ls -A {inside}/home/spamd-filter") == ".pgpass\n"
    server.run("rm -r /home/spamd-filter")


def test_the_watchdog_replaces_a_daemon_that_hangs_and_no_other(server):
    server.run("""cd /run/systemd/system; mkdir spamd-filter.service.d
        printf '[Service]\nWatchdogSec=10\n' > spamd-filter.service.d/test.conf
        systemctl daemon-reload; systemctl restart spamd-filter""")
    process, signs = shown(server, "MainPID"), set()
    eventually(lambda: signs.add(shown(server, "WatchdogTimestampMonotonic")) or len(signs) > 3)
    assert shown(server, "MainPID") == process
    server.run(
        f"rm -r /run/systemd/system/spamd-filter.service.d; systemctl daemon-reload; kill -STOP {process}"
    )
    eventually(lambda: shown(server, "MainPID") != process and shown(server, "ActiveState") == "active", 120)
    assert "Watchdog timeout" in server.journal() and is_filtered(server)


def test_wrong_settings_cause_no_restarts(server):
    server.attempt("echo 'wrong: 1' >> /etc/spamd/spamd.yaml; systemctl restart spamd-filter")
    assert (shown(server, "SubState"), shown(server, "ExecMainStatus")) == ("failed", "78")
    server.run("sed -i /^wrong/d /etc/spamd/spamd.yaml; systemctl reset-failed; systemctl start spamd-filter")


def test_a_connection_to_the_socket_starts_it_though_another_address_is_not_up(server):
    server.run("""cd /run/systemd/system; mkdir spamd-filter.socket.d
        printf '[Socket]\nListenStream=192.0.2.26:10029\n' > spamd-filter.socket.d/test.conf
        systemctl daemon-reload; systemctl stop spamd-filter; systemctl enable --now spamd-filter.socket""")
    assert shown(server, "ActiveState") == "inactive"
    assert is_filtered(server)
    server.run("systemctl restart --no-block spamd-filter")
    assert is_filtered(server)


def test_undo_leaves_no_socket_to_start_it_again(server):
    server.run(f"systemctl enable spamd-filter.socket; {UNDO}")
    with pytest.raises(ConnectionRefusedError):
        server.smtp(10025)

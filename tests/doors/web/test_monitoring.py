import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import threading

from prometheus_client.parser import text_string_to_metric_families

from spamd.doors.web import monitoring
from tests.doors.web.visitor import Served, Visitor
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.outside import PROJECT, eventually, free_port, program
from tests.rigs.site import NO_HINTS, Site

RULES = PROJECT / "config/prometheus"


def metrics(visitor):
    families = text_string_to_metric_families(visitor.get("/metrics").text)
    return {" ".join((x.name, *x.labels.values())): x.value for family in families for x in family.samples}


def test_the_daemon_sums_its_workers_and_lets_the_printed_link_in(tmp_path):
    visitor = Visitor(free_port())
    with Daemon(tmp_path, workers=2, web={"listen": f"127.0.0.1:{visitor.port}"}) as daemon:
        for number in range(12):
            daemon.deliver(letters.ham(number))
        assert daemon.report(letters.ham(0))[0] == 250
        eventually(lambda: metrics(visitor)["spamd_messages_total ham"] == 12)
        found = metrics(visitor)
        assert found["spamd_scan_seconds_count"] == 12
        assert found["spamd_reports_total accepted"] == found["spamd_lessons spam"] == 1
        assert found["spamd_recent_mistakes miss"] == 1 and found["spamd_model_ready"] == 1
        assert all(name.startswith("spamd_") and "example" not in name for name in found)
        place, _, key = daemon.run("web-link").stdout.decode().strip().partition("/login?key=")
        assert place == f"http://127.0.0.1:{visitor.port}"
        visitor.log_in(key)
        eventually(lambda: len(visitor.get("/mail").ids) == 12)
        assert len(visitor.get("/").ids) == 11  # the reported one needs no lesson
    assert key not in daemon.log and "Traceback" not in daemon.log


def test_an_outage_is_reported_and_the_node_stays_in_service(tmp_path, admin):
    assert json.loads(admin.get("/healthz").text) == {"status": "ok", "database": "up", "model": "ready"}
    (tmp_path / "spamd.db").rename(tmp_path / "away")
    health = admin.get("/healthz")
    assert health.status == 200 and json.loads(health.text)["database"] == "down"
    found = metrics(admin)
    assert found["spamd_database_up"] == 0 and "spamd_messages_total ham" in found
    assert (page := admin.get("/")).status == 503 and str(tmp_path) not in page.text
    (tmp_path / "away").rename(tmp_path / "spamd.db")
    assert metrics(admin)["spamd_database_up"] == 1 and admin.get("/").status == 200


def health(visitor):
    answer = visitor.get("/healthz")
    return {"code": answer.status} | json.loads(answer.text)


def test_a_site_without_hints_is_healthy_but_untrained_at_first(tmp_path):
    with Served(Site(tmp_path, web={"listen": "127.0.0.1:10080"}, **NO_HINTS)) as served:
        assert health(served.visitor()) == {
            "code": 200,
            "status": "ok",
            "database": "up",
            "model": "untrained",
        }
        assert metrics(served.visitor().log_in(served.new_key()))["spamd_model_ready"] == 0


def test_a_full_disk_is_reported_before_any_write_fails(admin, monkeypatch):
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=4096))
    assert health(admin) == {"code": 200, "status": "degraded", "database": "full", "model": "ready"}


def test_health_follows_writes_that_fail_and_a_worker_that_hangs(tmp_path):
    visitor = Visitor(free_port())
    with Daemon(tmp_path, workers=1, web={"listen": f"127.0.0.1:{visitor.port}"}) as daemon:
        assert health(visitor)["status"] == "ok"
        database = sqlite3.connect(tmp_path / "spamd.db", timeout=30)
        database.execute("CREATE TRIGGER refuse BEFORE INSERT ON mail BEGIN SELECT RAISE(FAIL, 'full'); END")
        daemon.deliver(letters.ham(1))
        eventually(lambda: health(visitor)["database"] == "failing")
        assert health(visitor).items() >= {"code": 200, "status": "degraded"}.items()
        database.execute("DROP TRIGGER refuse")
        database.close()
        eventually(lambda: health(visitor)["status"] == "ok")
        worker = daemon.children()[1]
        os.kill(worker, signal.SIGSTOP)
        try:
            eventually(lambda: health(visitor)["status"] == "down")
            assert health(visitor).items() >= {"code": 503, "stalled_workers": 1}.items()
        finally:
            os.kill(worker, signal.SIGCONT)
        eventually(lambda: health(visitor)["status"] == "ok")


def test_a_hung_database_holds_up_no_probe(site, monkeypatch):
    released, calls = threading.Event(), []
    monkeypatch.setattr(monitoring, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(site.store.feed, "head", lambda: (calls.append(1), released.wait(100)))
    with Served(site) as served:
        statuses = {json.loads(served.visitor().get("/healthz").text)["status"] for _ in range(3)}
        eventually(lambda: calls)
        released.set()
    assert statuses == {"degraded"} and len(calls) == 1


def test_promtool_accepts_the_metrics_and_the_alerts(served):
    promtool, text = program("promtool"), served.visitor().get("/metrics").text
    subprocess.run([promtool, "check", "metrics"], input=text.encode(), check=True)
    subprocess.run([promtool, "check", "rules", RULES / "alerts.yml"], check=True)
    subprocess.run([promtool, "test", "rules", RULES / "alerts_test.yml"], check=True)


def test_the_alerts_and_the_manual_name_the_real_metrics(served):
    real = set(re.findall(r"# TYPE (\w+)", served.visitor().get("/metrics").text))
    assert set(re.findall(r"spamd_\w+", (RULES / "alerts.yml").read_text())) <= real
    assert set(re.findall(r"`(spamd_\w+)", (PROJECT / "docs/monitoring.md").read_text())) == real

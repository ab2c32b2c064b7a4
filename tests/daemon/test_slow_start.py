"""A large site takes long to migrate and to load."""

import os
import socket
import threading
import time
from types import SimpleNamespace

from spamd.daemon import systemd, worker
from spamd.daemon.children import Tether
from spamd.service.counters import Counters


def test_systemd_is_asked_for_time_throughout_a_long_step(monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(f"\0spamd-slow-{os.getpid()}")
        manager.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@spamd-slow-{os.getpid()}")
        before = set(threading.enumerate())
        with systemd.taking_time(every=0.01):
            assert all(manager.recv(99).startswith(b"EXTEND_TIMEOUT_USEC=") for _ in range(3))
        assert set(threading.enumerate()) <= before


def waits_for(monkeypatch, cpu_seconds_a_turn):
    """Whether a worker holds mail back for a first sync that ends only after five turns of waiting."""
    turns, loaded = [], threading.Event()

    def process_time():
        turns.append(cpu_seconds_a_turn)
        if len(turns) > 10:
            loaded.set()
        return sum(turns)

    monkeypatch.setattr(time, "process_time", process_time)
    service = SimpleNamespace(counters=Counters(), sync=lambda: loaded.wait() / 100, leave=lambda: None)
    (syncing := worker._Syncing(service, Tether())).start()
    syncing.await_first(0.01)
    has_waited = syncing.has_tried.is_set()
    loaded.set()
    syncing.stopping.set()
    syncing.join()
    return has_waited


def test_a_worker_waits_for_its_lists_to_load_but_not_for_a_silent_database(monkeypatch):
    assert waits_for(monkeypatch, 1.0) and not waits_for(monkeypatch, 0.0)

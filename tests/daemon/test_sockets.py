"""Listening at boot, before the network is up."""

import socket
import subprocess
import sys

import msgspec
import pytest

from spamd.config.settings import Settings
from spamd.daemon.sockets import Sockets
from spamd.failures import TemporaryFailure
from tests.rigs.outside import PROJECT, program

# Runs in a network namespace of its own, which has only loopback.
BOOT = """
import socket, subprocess, sys, msgspec
from spamd.config.settings import Settings
from spamd.daemon.sockets import Sockets

def ip(command):
    subprocess.run(["ip", *command.split()], check=True)

listen, address = sys.argv[1:]
ip("link set lo up")
listening = Sockets().open(msgspec.convert({"inbound": {"listen": listen}}, Settings))["inbound"]
ip(f"address add {address} dev lo" + " nodad" * (":" in address))
with socket.create_connection((address, 10025), timeout=60):
    print(listening.accept()[0].getsockname()[0])
"""


@pytest.mark.parametrize(
    ("listen", "address"), [("192.0.2.26:10025", "192.0.2.26"), ("[2001:db8::26]:10025", "2001:db8::26")]
)
def test_an_address_that_comes_up_later_answers(listen, address):
    program("ip")
    if subprocess.run([program("unshare"), "--net", "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace")
    command = ["unshare", "--net", sys.executable, "-c", BOOT, listen, address]
    done = subprocess.run(command, capture_output=True, text=True, cwd=PROJECT)
    assert done.stdout == address + "\n", done.stderr
    assert "no interface has the address" in done.stderr


def test_a_name_that_does_not_resolve_yet_is_worth_a_restart(monkeypatch):
    def no_resolver(*_, **__):
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(socket, "getaddrinfo", no_resolver)
    with pytest.raises(TemporaryFailure, match=r"cannot listen on filter\.example\.com"):
        Sockets().open(msgspec.convert({"inbound": {"listen": "filter.example.com:10025"}}, Settings))

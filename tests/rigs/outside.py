"""What tests need from outside the project. Where it is absent they skip, and say why."""

import contextlib
import functools
import os
import random
import shutil
import socket
import tarfile
import time
from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
SHARED = PROJECT.parent / "shared"
_PORTS = iter(random.Random().sample(range(12000, 32768), 20000))  # in another order for each run


def shared(path):
    """A public corpus or test set, kept beside the checkout."""
    if not (SHARED / path).exists():
        pytest.skip(f"needs ../shared/{path}")
    return SHARED / path


@functools.cache
def corpus(name):
    """(label, raw) for each message of a public corpus, in delivery order."""
    with tarfile.open(shared(f"corpora/{name}.tar.xz")) as archive:
        files = {member.name: archive.extractfile(member).read() for member in archive if member.isfile()}
    lines = (line.split(" ", 1) for line in files[f"{name}/index"].decode().splitlines())
    return [(label, files[f"{name}/{path}"]) for label, path in lines]


def program(name, root=False):
    found = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    if found is None:
        pytest.skip(f"needs {name}")
    if root and os.geteuid() != 0:
        pytest.skip(f"needs root to start {name}")
    return found


def free_port():
    """Never the same one twice, and below those that the kernel hands to clients meanwhile."""
    for port in _PORTS:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("no port is left")


def eventually(condition, seconds=60):
    """The first true value of `condition()`. The limit only ends a test that would hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} never came true"
        time.sleep(0.05)
    return value

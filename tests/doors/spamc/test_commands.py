"""`spamd filter` and `spamd report`. tests/guides has them under procmail, maildrop and Dovecot."""

import contextlib
import json
import socket
import subprocess
import sys
import threading

import pytest

from tests.rigs import letters
from tests.rigs.letters import USER, parse

HAM = letters.ham(1) + b"\0\xff no line end"
FORGED = b"X-Spam-Flag: NO\r\n" + HAM


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s"


@pytest.fixture
def spamd(tmp_path, path):
    def spamd(*words, raw=FORGED, settings="", python=(), **options):
        config = tmp_path / "spamd.yaml"
        config.write_text(f"local: {{listen: 'unix:{path}'}}\n{settings}")
        command = [sys.executable, *python, "-m", "spamd", "--config", config, *words]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run(command, input=raw, timeout=120, **options)

    return spamd


@contextlib.contextmanager
def broken_daemon(path, answer):
    """With no answer, it never accepts."""

    def serve():
        with server.accept()[0] as link:
            link.recv(1 << 16)
            link.sendall(answer)

    with socket.create_server(str(path), family=socket.AF_UNIX) as server:
        if answer is not None:
            threading.Thread(target=serve, daemon=True).start()
        yield


def test_filter_finds_the_socket_in_the_settings_and_imports_nothing_heavy(start, spamd, path):
    start(path=path)
    done = spamd("filter", python=("-X", "importtime"))
    assert done.stdout.endswith(HAM) and parse(done.stdout).keys()[:2] == ["X-Spam-Level", "X-Spam-Status"]
    assert b"X-Spam-Flag" not in done.stdout
    assert not [name for name in (b"numpy", b"sqlalchemy", b"asyncio") if name in done.stderr]


@pytest.mark.parametrize(
    "answer",
    [
        None,
        b"",
        b"220 mx ESMTP\r\n",
        b"SPAMD/1.0 75 Shutting down\r\n",
        b"SPAMD/1.1 0 EX_OK\r\nContent-length: 900\r\n\r\nSubject: half",
        b"SPAMD/1.1 0 EX_OK\r\nContent-length: 0\r\n\r\n",
    ],
)
def test_filter_passes_mail_on_whatever_the_daemon_does(spamd, path, answer):
    with broken_daemon(path, answer):
        done = spamd("filter", "--timeout", "0.2" if answer is None else "100")
    assert (done.returncode, done.stdout) == (0, HAM)
    assert done.stderr.startswith(b"spamd: passed on untagged: ")


def test_filter_defers_if_asked_to(spamd):
    done = spamd("filter", "--defer")
    assert (done.returncode, done.stdout) == (75, b"") and b"Start the daemon" in done.stderr


def test_filter_never_defers_mail_that_is_too_large(start, spamd, path):
    start(path=path, limits={"message_size": 1024})
    done = spamd("filter", "--defer", raw=FORGED + bytes(1 << 20))
    assert (done.returncode, done.stdout) == (0, HAM + bytes(1 << 20))


def test_in_a_trial_a_failure_leaves_the_other_filters_headers(spamd):
    assert spamd("filter", settings="tagging: {trial: true}").stdout == FORGED


def test_filter_exits_75_when_the_disk_is_full(spamd):
    with open("/dev/full", "wb") as full:
        assert spamd("filter", stdout=full).returncode == 75


def test_report_teaches_once_as_the_user(start, spamd, path):
    site, _ = start(path=path, labels={"newsletter": {}})
    assert spamd("report", "Newsletter", "--user", "user").stdout == b"Learned as newsletter.\n"
    assert json.loads(spamd("report", "newsletter", "--user", USER, "--json").stdout)["new"] is False
    assert site.lessons() == {"spam": 1, "newsletter": 1}


def test_report_takes_the_label_from_a_move(start, spamd, path):
    site, _ = start(path=path)
    deleted = spamd("report", "--moved-from=INBOX/Junk", "--moved-to=INBOX/Trash", "--json")
    assert json.loads(deleted.stdout) == {"label": None, "new": False}
    assert site.lessons() == {"spam": 1}
    rescued = spamd("report", "--moved-from=INBOX/Junk", "--moved-to=Lists/news.spam")
    assert rescued.stdout == b"Learned as ham.\n"


@pytest.mark.parametrize(
    "words", [(), ("--moved-to=Junk",), ("ham", "--moved-from=INBOX", "--moved-to=Junk")]
)
def test_report_needs_either_a_label_or_a_whole_move(spamd, words):
    done = spamd("report", *words)
    assert done.returncode == 64 and b"either a LABEL, or both" in done.stderr


@pytest.mark.parametrize(
    ("words", "raw", "cause"),
    [
        (("junk", "--user", USER), HAM, b"Use one of: ham, spam"),
        (("ham", "--user", USER), b"", b"empty"),
        (("ham", "--user", " "), HAM, b"User must be"),
        (("ham", "--user", "a\r\nUser: b"), HAM, b"User must be"),
    ],
)
def test_report_says_why_it_cannot_teach(start, spamd, path, words, raw, cause):
    site, _ = start(path=path)
    done = spamd("report", *words, raw=raw)
    assert done.returncode == 65 and cause in done.stderr
    assert site.lessons() == {"spam": 1}

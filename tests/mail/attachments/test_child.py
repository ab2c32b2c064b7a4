"""A file, or the child's own failure, costs no more than evidence."""

import os
import random
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from spamd.mail.attachments import child, opener
from spamd.mail.attachments.finding import UNREADABLE
from spamd.mail.attachments.opener import Opener
from spamd.mail.reader import outline
from tests.rigs.attachments import COSTLY, REAL, carrying, docx, pdf
from tests.rigs.outside import eventually

HELLO = carrying({"a.pdf": pdf("Hello")})
# The real child, with the parser of PDF replaced.
FAULTY = """
import os, socket, time
from spamd.mail.attachments import child
from spamd.mail.attachments.formats import contents
def parse(file, finding):
    {}
contents._PARSERS["pdf"] = parse
child.serve(socket.socket(fileno=0))
"""


def opened(own, raw):
    return own.open(raw, outline(raw, find_files=True).enclosures)


def children():
    return set(map(int, Path("/proc/thread-self/children").read_text().split()))


def started(*command):
    before, own = children(), Opener(*command)
    assert opened(own, HELLO)[0].texts == ["Hello"]
    [pid] = children() - before
    return own, pid


@pytest.mark.parametrize(
    "fault",
    [
        "os.abort()",
        "while True: pass",
        "time.sleep(600)",
        "finding.texts.append(str(len(bytearray(1 << 30))))",
        "open({path!r}, 'wb', 0).write(b'x')",
    ],
)
def test_a_parser_s_fault_costs_only_its_own_file(fault, tmp_path):
    own = Opener([sys.executable, "-c", FAULTY.format(fault.format(path=str(tmp_path / "left")))])
    good, bad = opened(own, carrying({"a.docx": docx("Hello"), "b.pdf": pdf("Lost")}))
    assert (good.texts, good.signs, bad.texts, bad.signs) == (["Hello"], set(), [""], {UNREADABLE})
    assert opened(own, carrying({"a.docx": docx("Again")}))[0].texts == ["Again"]


@pytest.mark.parametrize(("after", "forks"), [("pass", 2), ("1 / 0", 4), ("bytearray(b'x') * (12 << 20)", 4)])
def test_a_fork_reads_files_in_a_row_until_it_has_had_enough_or_a_fault_or_has_grown(after, forks):
    program = FAULTY.format(f"finding.texts.append(str(os.getpid())); {after}")
    limits = "child.FORK_FILES, child.FORK_GROWTH_KB, child.MESSAGE_SECONDS = 3, 8000, 1\n"
    own = Opener([sys.executable, "-c", program.replace("child.serve", limits + "child.serve")])
    findings = opened(own, carrying({f"{name}.pdf": pdf(name) for name in "abcd"}))
    pids = {int(x.texts[0]) for x in findings}
    assert len(pids) == forks
    eventually(lambda: not any(Path(f"/proc/{pid}").exists() for pid in pids))


def test_a_parser_that_sleeps_is_ended_without_waiting_for_the_clock():
    patient = FAULTY.format("time.sleep(600)").replace(
        "child.serve", "child.STALLED_SECONDS = 600\nchild.serve"
    )
    bad, good = opened(
        Opener([sys.executable, "-c", patient]), carrying({"a.pdf": pdf("Lost"), "b.docx": docx("Hello")})
    )
    assert (bad.ran_out_of_time, good.texts) == (True, ["Hello"])


@pytest.mark.parametrize("name", COSTLY)
def test_a_costly_file_hides_no_file_behind_it(read, name):
    assert read(carrying({name: COSTLY[name](), "b.docx": docx("Hello")})).texts[2] == "Hello"


def test_a_very_long_document_gives_its_beginning(read):
    assert read(carrying({"a.pdf": COSTLY["long.pdf"]()})).texts[1].startswith("Page 0 of")


def test_many_costly_files_share_one_budget_of_processor_time():
    own, pid = started()
    findings = opened(own, carrying(dict.fromkeys("abcdefghijkl", COSTLY["slow.pdf"]())))
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[15:17]))  # of its ended children
    assert [x.signs for x in findings] == [{UNREADABLE}] * 8
    assert ticks / os.sysconf("SC_CLK_TCK") < 2 * child.MESSAGE_SECONDS < 8 * child.FILE_SECONDS


def test_the_child_ends_when_idle_and_another_takes_its_place():
    hasty = FAULTY.format("finding.texts.append('Hello')").replace(
        "child.serve", "child.IDLE_SECONDS = 0.5\nchild.serve"
    )
    own, pid = started([sys.executable, "-c", hasty])
    eventually(lambda: not Path(f"/proc/{pid}").exists())
    assert opened(own, HELLO)[0].texts == ["Hello"]


@pytest.mark.parametrize(("patience", "started_in_all"), [(600, 1), (0, 2)])
def test_a_second_child_starts_only_if_the_first_stays_busy(monkeypatch, patience, started_in_all):
    monkeypatch.setattr(opener, "BUSY_SECONDS", patience)
    own = Opener([sys.executable, "-c", FAULTY.format("finding.texts.append(str(os.getppid()))")])
    [first] = opened(own, HELLO)
    idle = own._idle[os.getpid()]
    busy = idle.get()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(opened, own, HELLO)
        if patience:
            idle.put(busy)
        [second] = waiting.result()
    assert len({*first.texts, *second.texts}) == started_in_all


def test_only_the_parsers_that_files_need_are_loaded():
    report = FAULTY.format("finding.texts.append(str('rarfile' in __import__('sys').modules))")
    own = Opener([sys.executable, "-c", report])
    assert opened(own, HELLO)[0].texts == ["False"]
    opened(own, carrying({"a.docx": docx("Hello")}))
    assert opened(own, HELLO)[0].texts == ["True"]


def test_a_child_that_stands_still_is_replaced():
    own, pid = started()
    own._idle[os.getpid()].queue[0]._socket.settimeout(0.1)
    os.kill(pid, signal.SIGSTOP)
    assert opened(own, HELLO)[0].signs == {UNREADABLE} and pid not in children()
    assert opened(own, HELLO)[0].texts == ["Hello"]


@pytest.mark.parametrize("command", [["/nonexistent"], [sys.executable, "-c", ""]])
def test_a_child_that_cannot_start_is_logged(command, caplog):
    assert opened(Opener(command), HELLO)[0].signs == {UNREADABLE}
    assert "attachments go unread" in caplog.text


def test_the_child_is_not_given_our_secrets(monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "secret")
    _own, pid = started()
    assert b"PGPASSWORD" not in Path(f"/proc/{pid}/environ").read_bytes()


def test_a_file_past_the_limit_goes_unread(monkeypatch):
    monkeypatch.setattr(opener, "MAX_FILE_BYTES", 2000)
    large, small = opened(Opener(), carrying({"a.docx": docx("Large"), "b.pdf": pdf("Small")}))
    assert (large.signs, small.texts) == ({UNREADABLE}, ["Small"])


@pytest.mark.parametrize("path", sorted(REAL.iterdir()), ids=lambda path: path.name)
def test_a_damaged_file_leaves_the_body_readable(read, path):
    chance, files = random.Random(path.name), {}
    for name in "abcd":
        files[name] = data = bytearray(path.read_bytes())
        for _ in range(10):
            data[chance.randrange(8, len(data))] = chance.randrange(256)
    assert read(carrying({name: bytes(data) for name, data in files.items()}, "Hello")).body_text == "Hello"

import mailbox
import os
import subprocess
import sys

import click
import pytest

from spamd.cli import bulk
from spamd.cli.root import cli
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER, parse, pitch
from tests.rigs.site import NO_HINTS


@pytest.fixture
def site(tmp_path):
    return Daemon(tmp_path)


def all_commands(group=cli):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield command
        if isinstance(command, click.Group):
            yield from all_commands(command)


def test_every_command_has_help_with_an_example():
    assert [
        x.callback.__module__ for x in all_commands() if not x.help or "spamd " not in (x.epilog or "")
    ] == []


@pytest.mark.parametrize("name", ["filter", "report"])
def test_what_runs_once_per_message_imports_nothing_heavy(name):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "spamd", name, "--help"], capture_output=True, text=True
    )
    assert f"spamd {name}" in done.stdout
    assert not [x for x in ("numpy", "sqlalchemy", "river", "asyncio", "yaml") if x in done.stderr]


@pytest.mark.parametrize("messages", [1, 2])
def test_check_imports_nothing_that_only_the_daemon_needs(site, messages, monkeypatch):
    folder = site.train().write("mail", [letters.spam(n) for n in range(messages)])
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = site.run("check", folder)
    assert done.stdout.count(b"spam ") == messages
    assert b"numpy" in done.stderr
    assert not [name for name in (b"alembic", b"river", b"uvloop") if name in done.stderr]


def test_learn_reads_every_kind_of_path_and_counts_a_message_once(site, tmp_path):
    for number, box in enumerate((mailbox.mbox(tmp_path / "mbox"), mailbox.Maildir(tmp_path / "Maildir"))):
        box.add(letters.spam(number))
        box.add(letters.spam(9))
        box.close()
    folder = site.write("folder", [letters.spam(2), b""])
    site.run("learn", "Spam", tmp_path / "mbox", tmp_path / "Maildir", folder, "-", stdin=letters.spam(3))
    assert site.lessons() == {"ham": 0, "spam": 5}
    site.run("learn", "ham", folder / "00000.eml")
    assert site.lessons() == {"ham": 1, "spam": 4}


def test_check_scores_without_learning_or_remembering(site):
    folder = site.train().write("mail", [letters.spam(1), letters.ham(1)])
    first, second = site.json("check", folder)
    assert (first["path"], first["label"], second["label"]) == (f"{folder}/00000.eml", "spam", "ham")
    assert first["score"] >= 5 > second["score"]
    assert (site.lessons(), site.json("log")) == ({"ham": 60, "spam": 60}, [])


@pytest.mark.parametrize("others", [0, 1, bulk.PARALLEL_FROM])
def test_check_lets_a_lesson_decide_for_its_copies_among_any_number_of_messages(site, others):
    site.configure(**NO_HINTS)
    site.run("learn", "spam", "-", stdin=pitch(1))
    verdicts = site.json("check", site.write("mail", [pitch(2), *[letters.ham(1)] * others]))
    assert [x["reason"] for x in verdicts] == ["reported", *["untrained"] * others]


def test_check_creates_no_database(site):
    assert site.json("check", "-", stdin=pitch())[0]["label"] == "spam"
    assert not (site.folder / "spamd.db").exists()


def test_a_remembered_message_is_learned_listed_and_taken_back_by_its_id(site):
    with site:
        key = parse(site.deliver(letters.letter("=?utf-8?q?=1B[2Jhello?=", "Some text.")))["X-Spam-Id"]
        site.report(pitch())
    site.run("learn", "spam", key)
    assert [(x["reporter"], x["id"]) for x in site.json("lessons")] == [(USER, None), (None, key)]
    assert b"\x1b" not in site.run("lessons").stdout
    assert (
        site.json("unlearn", "--dry-run", "--reporter", "User+x@example.com", "--since", "1h")[0]["lessons"]
        == 1
    )
    assert site.json("unlearn", "--until", "2001-01-01")[0]["lessons"] == 0
    site.run("unlearn", key)
    assert site.lessons()["spam"] == 1
    site.run("unlearn", "-", stdin=pitch())
    assert site.lessons()["spam"] == 0


def test_rebuild_gives_the_same_scores_and_forget_erases(site):
    before = site.train().json("check", "-", stdin=pitch())
    site.run("rebuild")
    assert site.json("check", "-", stdin=pitch()) == before
    site.run("learn", "ham", "-", stdin=b"Delivered-To: User@example.com\r\n" + pitch(to="list@example.org"))
    assert site.json("forget", USER)[0]["lessons"] == 121


def test_import_leaves_out_flagged_mail_that_stayed_in_the_inbox(site, tmp_path):
    inbox = mailbox.Maildir(tmp_path / "Maildir")
    flagged = [b"X-Spam-Flag: YES\r\n" + letters.spam(number) for number in (1, 2)]
    opened = mailbox.MaildirMessage(letters.ham(1))
    opened.set_flags("S")
    for folder, raw in ((inbox, opened), (inbox, flagged[0]), (inbox.add_folder("Junk"), flagged[1])):
        folder.add(raw)
    assert site.json("import", tmp_path / "Maildir")[0]["left_out"]["flagged"] == 1
    assert site.lessons() == {"ham": 1, "spam": 1}


def test_a_secret_address_works_on_the_inbound_listener(site):
    site.configure(feedback={"secret_addresses": True})
    address = site.json("key", "add", USER)[0]["addresses"]["spam"]
    with site:
        assert site.send(site.inbound, letters.attached(pitch()), USER, address)[0] == 250
        site.run("key", "revoke", USER)
        assert site.send(site.inbound, letters.attached(pitch(2)), USER, address)[0] == 550
    assert (site.lessons()["spam"], site.json("key", "list")[0]["revoked"]) == (1, True)
    assert address.partition("@")[0] not in site.log


@pytest.mark.parametrize(
    ("words", "code", "text"),
    [
        (["learn", "eggs", "-"], os.EX_USAGE, "Use one of: ham, spam"),
        (["learn", "spam", "absent"], os.EX_NOINPUT, "absent"),
        (["learn", "spam", "0" * 32], os.EX_NOINPUT, "is remembered"),
        (["unlearn"], os.EX_USAGE, "Name a message"),
        (["lessons", "--since", "01/02/2027"], os.EX_USAGE, "is not a time"),
        (["restore", __file__], os.EX_DATAERR, "not a readable spamd backup"),
        (["lern"], os.EX_USAGE, "No such command"),
    ],
)
def test_a_failure_is_one_clear_line_and_a_sysexits_code(site, words, code, text):
    site.run("learn", "spam", "-")
    done = site.run(*words, check=False)
    assert (done.returncode, done.stderr.count(b"\n")) == (code, 1)
    assert text in done.stderr.decode()


def test_restore_loses_no_lessons_unless_told_to(site):
    site.run("learn", "spam", "-", stdin=pitch(1))
    site.run("backup", site.folder / "backup")
    site.run("learn", "spam", "-", stdin=pitch(2))
    assert b"--replace" in site.run("restore", site.folder / "backup", check=False).stderr
    site.run("restore", "--replace", site.folder / "backup")
    assert (site.lessons()["spam"], (site.folder / "backup").stat().st_mode & 0o777) == (1, 0o600)


def test_the_shell_completes_commands(site):
    assert b"_SPAMD_COMPLETE=bash_complete" in site.run("completion", "bash").stdout
    typed = {"_SPAMD_COMPLETE": "bash_complete", "COMP_WORDS": "spamd le", "COMP_CWORD": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "spamd"], env=os.environ | typed, capture_output=True, text=True
    )
    assert done.stdout.split() == ["plain,learn", "plain,lessons"]


def test_work_spread_over_the_cores_comes_back_in_order():
    numbers = range(bulk.PARALLEL_FROM + 1)
    assert [x for batch in bulk.in_batches(lambda batch: [-n for n in batch], numbers) for x in batch] == [
        -n for n in numbers
    ]

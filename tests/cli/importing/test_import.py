import gzip
import json
import os
import sqlite3
import time
from contextlib import closing
from email.utils import formatdate

import pytest

from tests.evaluate.corpora import in_language, of_kind
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.site import NO_HINTS

MARCH = 1_772_400_000


def received(raw, hour):
    return f"Received: by mx.example.com; {formatdate(MARCH + 3600 * hour)}\r\n".encode() + raw


def fill(maildir, raws):
    """File names run against the order of arrival."""
    (maildir / "cur").mkdir(parents=True)
    for hour, raw in enumerate(raws):
        (maildir / "cur" / f"{9999 - hour}.host:2,S").write_bytes(received(raw, hour))


@pytest.fixture
def site(tmp_path):
    return Daemon(tmp_path / "site")


@pytest.fixture
def root(tmp_path):
    maildir = tmp_path / "vmail/example.com/sales/Maildir"
    fill(maildir, map(letters.ham, range(8)))
    fill(maildir / ".Junk", map(letters.spam, range(4)))
    fill(maildir / ".Trash", map(letters.spam, range(50, 53)))
    return tmp_path / "vmail"


def subjects(site, label):
    return [x["subject"] for x in site.json("lessons") if x["label"] == label]


def subjects_of(make, numbers):
    return [letters.parse(make(n))["Subject"] for n in numbers]


def test_a_dry_run_shows_each_folder_and_changes_nothing(site, root):
    lines = site.run("import", "--dry-run", root).stdout.decode().splitlines()
    assert [line.split()[:2] for line in lines[1:4]] == [["ham", "8"], ["spam", "4"], ["skipped", "3"]]
    assert "Would learn 8 ham and 4 spam, mixed, oldest first." in lines
    assert list(site.folder.iterdir()) == [site.config]


def test_the_labels_are_mixed_oldest_first(site, root):
    assert "Too little mail to tell" in site.run("import", root).stdout.decode()
    lessons = site.json("lessons")
    assert [x["label"] for x in lessons] == ["ham", "spam", "ham"] * 4
    assert {x["source"] for x in lessons} == {"import"}
    assert subjects(site, "ham") == subjects_of(letters.ham, range(8))


def test_repeating_learns_nothing_even_if_users_filed_a_message_differently(site, root):
    fill(root / "example.com/support/Maildir", [letters.ham(0), letters.spam(0)])
    (first,), (second,) = site.json("import", root), site.json("import", root)
    assert first["left_out"] == {
        "empty": 0,
        "flagged": 0,
        "unopened": 0,
        "duplicate": 1,
        "disputed": 2,
        "too_old": 0,
    }
    assert (first["learned"], second["learned"], second["known"]) == (11, 0, 11)
    assert site.lessons() == {"ham": 8, "spam": 3}


def test_an_import_does_not_undo_what_the_admin_taught(site, root):
    site.run("learn", "spam", "-", stdin=letters.ham(0))
    site.run("import", root)
    assert site.lessons() == {"ham": 7, "spam": 5}


def test_past_the_retention_it_says_so_and_takes_the_newest(site, root):
    site.configure(retention={"lessons": 10})
    assert "Leaving out 2 messages: older than the newest 10" in site.run("import", root).stdout.decode()
    assert subjects(site, "ham") == subjects_of(letters.ham, range(2, 8))
    assert subjects(site, "spam") == subjects_of(letters.spam, range(4))


def test_an_import_leaves_a_working_filter_and_an_estimate(site, tmp_path):
    site.configure(**NO_HINTS)
    fill(tmp_path / "Inbox", map(letters.ham, range(150)))
    fill(tmp_path / "Spam", map(letters.spam, range(150)))
    text = site.run("import", tmp_path / "Inbox", tmp_path / "Spam").stdout.decode()
    assert "ham tagged   0 of 30, so expect at most 11.4%" in text and "0.0%" not in text
    assert "only for mail like the newest in these folders" in text
    assert "  newsletters: none\n" in text and "personal mail" not in text
    assert site.json("check", "-", stdin=letters.spam(999))[0]["label"] == "spam"


def test_the_estimate_keeps_its_json_keys(site, tmp_path):
    fill(tmp_path / "Inbox", map(letters.ham, range(110)))
    fill(tmp_path / "Spam", map(letters.spam, range(110)))
    (found,) = site.json("import", tmp_path / "Inbox", tmp_path / "Spam")
    assert found["estimate"].keys() == {"taught", "false_positives", "missed"}
    assert found["estimate"]["missed"].keys() == {"wrong", "scored", "percent", "low_percent", "high_percent"}
    assert found["variety"]["ham_by_kind"]["personal"] == 110
    assert found["variety"]["lacking_kinds"] == ["newsletter", "notice", "bounce"]


def test_a_dry_run_says_which_good_mail_is_lacking_and_what_to_do(site, tmp_path):
    fill(tmp_path / "Inbox", [*of_kind("personal", 20), *of_kind("newsletter", 20), *of_kind("notice", 3)])
    fill(tmp_path / "Spam", in_language("de", 25))
    text = site.run("import", "--dry-run", tmp_path / "Inbox", tmp_path / "Spam").stdout.decode()
    assert text.partition("few or no good examples of:\n")[2].startswith(
        "  automatic notices and receipts: 3\n  bounces: none\n  mail in German: none, against 25 spam\nGood"
    )
    assert "spamd learn ham PATH" in text


def test_mail_without_a_junk_folder_gets_advice(site, tmp_path):
    fill(tmp_path / "Inbox", [letters.ham(0)])
    assert "spamd learn spam PATH" in site.run("import", tmp_path / "Inbox").stdout.decode()


@pytest.mark.parametrize("name", ["empty", "absent"])
def test_a_path_without_mail_is_a_failure(site, tmp_path, name):
    (tmp_path / "empty").mkdir()
    done = site.run("import", tmp_path / name, check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (os.EX_NOINPUT, 1)
    assert list(site.folder.iterdir()) == [site.config]


def test_recent_inbox_mail_that_nobody_has_opened_is_left_out(site, root):
    maildir = root / "example.com/sales/Maildir"
    files = {"new/1": 1, "cur/2:2,": 1, "cur/3:2,S": 1, "new/4": 30, ".Junk/new/5": 1, ".Lists/new/6": 1}
    for number, (name, days) in enumerate(files.items(), 101):
        (maildir / name).parent.mkdir(parents=True, exist_ok=True)
        stamp = f"Received: by mx.example.com; {formatdate(time.time() - days * 86_400)}\r\n"
        (maildir / name).write_bytes(stamp.encode() + letters.ham(number))
    (found,) = site.json("import", "--dry-run", root)
    assert (found["left_out"]["unopened"], found["taken"]) == (2, {"ham": 11, "spam": 5})
    (found,) = site.json("import", "--dry-run", "--ham", "inbox", "--skip", "Junk", "--spam", "lists", root)
    assert [x["label"] for x in found["folders"]] == ["ham", None, "spam", None]
    assert found["left_out"]["unopened"] == 0


@pytest.mark.parametrize("command", [["import"], ["learn", "ham"], ["check"]])
def test_commands_read_what_is_packed_and_name_what_they_cannot_read(site, tmp_path, command):
    (cur := tmp_path / "Maildir/cur").mkdir(parents=True)
    (cur / "1:2,S").write_bytes(gzip.compress(letters.ham(1)))
    (cur / "2:2,S").write_bytes(b"CRYPTED\x03\x07\x02" + bytes(range(256)))
    (cur / "3:2,S").write_bytes(bytes(range(256)))
    done = site.run(*command, "--json", cur.parent, check=False)
    assert done.returncode == os.EX_DATAERR
    assert f"passed over {cur}/3:2,S: not mail" in done.stderr.decode()
    assert f"cannot read {cur}/2:2,S: encrypted" in done.stderr.decode()
    if command == ["check"]:
        assert json.loads(done.stdout)["path"] == f"{cur}/1:2,S"
    else:
        assert subjects(site, "ham") == subjects_of(letters.ham, [1])


def test_bare_text_is_scored_and_never_learned(site):
    assert site.json("check", "-", stdin=b"Buy milk")[0]["label"] == "ham"
    assert site.run("learn", "spam", "-", stdin=b"Buy milk", check=False).returncode == os.EX_DATAERR
    assert site.json("lessons") == []


def test_a_lesson_belongs_to_the_user_in_whose_store_it_lay(site, tmp_path):
    delivered = b"Delivered-To: list@example.org\r\n"
    fill(tmp_path / "example.com/billing/Maildir", [letters.ham(0), delivered + letters.ham(1)])
    fill(tmp_path / "export/Maildir", [delivered + letters.ham(2)])
    site.run("import", tmp_path / "example.com", tmp_path / "export")
    with closing(sqlite3.connect(site.folder / "spamd.db")) as database:
        owners = sorted(owner for (owner,) in database.execute("SELECT owner FROM lessons"))
    assert owners == ["billing@example.com", "billing@example.com", "list@example.org"]

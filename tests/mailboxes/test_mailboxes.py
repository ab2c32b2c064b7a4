import gzip
import io
import pickle

import pytest

from spamd.failures import BadInput, MissingInput
from spamd.mailboxes.folders import find_folders
from spamd.mailboxes.stored import find_messages

SEPARATOR = b"From sales@example.net Mon Mar  2 09:31:02 2026\n"
FIRST = b"From: sales@example.net\n\nFrom 9:30 on we are open.\nFrom here: on\n"
SECOND = b"From: billing@example.net\n\nsecond\n"
MBOX = SEPARATOR + FIRST.replace(b"From here", b">From here") + b"\n" + SEPARATOR + SECOND + b"\n"


def put(path, content=SECOND):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def contents(*paths):
    return [pickle.loads(pickle.dumps(stored)).read() for stored in find_messages(paths)]


def labels(root):
    return {f.name.removeprefix(f"{root}/"): (f.label, len(f.messages)) for f in find_folders([root])}


@pytest.mark.parametrize(("start", "newline"), [(b"", b"\n"), (b"\xef\xbb\xbf\r\n", b"\r\n")])
def test_an_mbox_gives_back_the_messages_put_into_it(tmp_path, start, newline):
    path = put(tmp_path / "box", start + MBOX.replace(b"\n", newline))
    assert contents(path) == [FIRST.replace(b"\n", newline), SECOND.replace(b"\n", newline)]
    assert [stored.name for stored in find_messages([path])] == [f"{path}:1", f"{path}:2"]


def test_standard_input_may_be_an_mbox(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(MBOX)))
    assert contents("-") == [FIRST, SECOND]


def test_a_maildir_is_read_without_its_bookkeeping_or_subfolders(tmp_path):
    for name in ("new/2", "tmp/3", "dovecot-uidlist", ".Junk/cur/4"):
        put(tmp_path / name)
    put(tmp_path / "cur/1:2,S", FIRST)
    assert contents(tmp_path) == [FIRST, SECOND]


def test_a_folder_is_read_in_the_order_of_its_names(tmp_path):
    (
        put(tmp_path / "b/c.eml"),
        put(tmp_path / "a", FIRST),
        put(tmp_path / ".DS_Store"),
        put(tmp_path / "empty", b""),
    )
    assert contents(tmp_path) == [FIRST, SECOND]


def test_what_cannot_be_read_is_named(tmp_path):
    with pytest.raises(MissingInput, match="nowhere: No such file"):
        find_messages([tmp_path / "nowhere"])
    with pytest.raises(BadInput, match="gzip: unpack"):
        find_messages([put(tmp_path / "box.gz", gzip.compress(MBOX))])


@pytest.mark.parametrize(
    ("folder", "label"),
    [
        (".Junk", "spam"),
        (".INBOX.SPAM", "spam"),
        ("Junk E-Mail", "spam"),
        (".Courrier ind&AOk-sirable", "spam"),
        (".&V4NXPpCuTvY-", "spam"),
        ("[Gmail]/Spam", "spam"),
        (".Archive.2025", "ham"),
        ("Projects/Anti-spam plans", "ham"),
        (".Trash.Junk", None),
        (".Entw&APw-rfe", None),
        ("Sent Items", None),
    ],
)
def test_a_folder_is_labelled_by_its_name(tmp_path, folder, label):
    root = tmp_path / "spam"
    put(root / "example.com/sales/cur/1"), put(root / "example.com/sales" / folder / "cur/2")
    assert [each.label for each in find_folders([root / "example.com"])] == ["ham", label]


def test_the_inbox_of_a_user_named_like_a_folder_is_an_inbox(tmp_path):
    (
        put(tmp_path / "notes/Maildir/cur/1"),
        put(tmp_path / "notes/.profile"),
        put(tmp_path / "notes/todo.txt", b"milk"),
    )
    assert labels(tmp_path) == {"notes/Maildir": ("ham", 1)}


def test_flags_outrank_the_name_of_a_folder(tmp_path):
    for name in ("cur/1:2,S", "cur/2:2,Sb", "cur/3:2,ST", "cur/4:2,D", ".Junk/cur/5:2,a", ".Junk/new/6"):
        put(tmp_path / "u" / name)
    put(tmp_path / "u/dovecot-keywords", b"0 $Label1\n1 $Junk\n")
    put(tmp_path / "u/.Junk/dovecot-keywords", b"0 NonJunk\n")
    assert labels(tmp_path) == {
        "u": ("ham", 1),
        "u (flagged junk)": ("spam", 1),
        "u (deleted or draft)": (None, 2),
        "u/.Junk": ("spam", 1),
        "u/.Junk (flagged not junk)": ("ham", 1),
    }


def test_mboxes_are_folders_too(tmp_path):
    put(tmp_path / "Junk.mbox", MBOX), put(tmp_path / "sent-mail-2025", MBOX)
    put(tmp_path / "inbox", MBOX + SEPARATOR + b"X-Keywords: $Junk\n" + SECOND)
    assert labels(tmp_path) == {
        "Junk.mbox": ("spam", 2),
        "inbox": ("ham", 2),
        "inbox (flagged junk)": ("spam", 1),
        "sent-mail-2025": (None, 2),
    }


def test_only_the_first_short_messages_of_a_folder_stay_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("spamd.mailboxes.stored._MOST_KEPT", 2)
    raws = [b"Subject: long\n\n" + b"text " * 5000, b"Subject: one\n\n", b"Subject: two\n\n"]
    for number, raw in enumerate(raws):
        (tmp_path / f"{number}.eml").write_bytes(raw)
    found = find_messages([tmp_path])
    assert [x.content for x in found] == [None, raws[1], None]
    assert [x.read() for x in found] == raws
    assert all(x.time for x in found)

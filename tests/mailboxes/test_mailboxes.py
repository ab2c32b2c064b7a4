import gzip
import io
import pickle

import pytest

from spamd.failures import BadInput, MissingInput
from spamd.mailboxes.accounts import MailAccounts
from spamd.mailboxes.folders import find_folders, without_other_labels
from spamd.mailboxes.passed_over import PassedOver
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


def labels(root, **options):
    return {
        f.name.removeprefix(f"{root}/"): (f.label, len(f.messages)) for f in find_folders([root], **options)
    }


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
    with pytest.raises(BadInput, match="mbox with a damaged start"):
        find_messages([put(tmp_path / "cut", MBOX[10:])])


@pytest.mark.parametrize(
    ("folder", "label"),
    [
        (".Junk", "spam"),
        (".INBOX.SPAM", "spam"),
        ("Junk E-Mail", "spam"),
        (".Courrier ind&AOk-sirable", "spam"),
        (".&V4NXPpCuTvY-", "spam"),
        ("[Gmail]/Spam", "spam"),
        (".Quarantine", "spam"),
        (".Phishing", "spam"),
        (".Suspected Spam", "spam"),
        (".SpamSuspected", "spam"),
        (".Ind&AOk-sirable", "spam"),
        (".Quarant&AOQ-ne", "spam"),
        (".Junk E-mail (old)", "spam"),
        (".Junk.Archive", "spam"),
        (".Junk.Not spam", "ham"),
        (".Kein Spam", "ham"),
        (".Phishing awareness", "ham"),
        (".Deleted spam", None),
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


def mbox(*messages):
    return b"".join(SEPARATOR + message + b"\n" for message in messages)


@pytest.mark.parametrize("name", ["bulk", "werbung", "notes"])
@pytest.mark.parametrize(
    ("inbox", "beside"),
    [
        ("example.com/{}/cur/1", None),
        ("vmail/{}/cur/1", None),
        ("store/{}@example.com/cur/1", None),
        ("store/{}/cur/1", "store/{}/subscriptions"),
        ("store/{}/cur/1", "store/sales/.Junk/cur/2"),
        ("home/{}/mail/inbox", None),
        ("var/mail/{}", None),
    ],
)
def test_a_users_name_says_nothing_of_their_mail(tmp_path, name, inbox, beside):
    path = put(tmp_path / inbox.format(name), SECOND if "cur" in inbox else MBOX)
    if beside:
        put(tmp_path / beside.format(name))
    store = path.parent.parent if "cur" in inbox else path
    for named in (tmp_path, store):
        assert [(x.label, x.is_inbox) for x in find_folders([named]) if x.name == str(store)] == [
            ("ham", True)
        ]


@pytest.mark.parametrize(
    "files",
    [
        ["example.com/INBOX/cur/1", "example.com/bulk/cur/2"],
        ["example.com/sales/cur/1", "example.com/sales/bulk/cur/2"],
        ["home/first.last/mail/inbox", "home/first.last/mail/bulk"],
        ["var/mail/sales", "var/mail/spam"],
    ],
)
def test_a_junk_folder_is_not_taken_for_a_user(tmp_path, files):
    for name in files:
        put(tmp_path / name, MBOX)
    assert sorted(x.label for x in find_folders([tmp_path])) == ["ham", "spam"]


@pytest.mark.parametrize(
    ("file", "account"),
    [
        ("example.com/first.last/Maildir/.Junk/cur/1", ("first.last@example.com", True)),
        ("example.com/s/a/sales-2026.01.31.10.00.00/Maildir/cur/1", ("sales@example.com", True)),
        ("sales@example.org/cur/1", ("sales@example.org", True)),
        ("home/first.last/mail/Junk", ("first.last", True)),
        ("var/mail/sales", ("sales", True)),
        ("vmail/example.com/sales", ("sales@example.com", True)),
        ("export/Maildir/cur/1", ("export", False)),
        ("home/sales/corpus/1.eml", None),
    ],
)
def test_a_store_tells_whose_it_is(tmp_path, file, account):
    assert MailAccounts().around(str(put(tmp_path / file))) == account


def test_the_admin_skips_and_relabels_folders_and_users(tmp_path):
    root = tmp_path / "offers/example.com"
    for name in ("a", "a/.Offers", "a/.Offers.Kept", "a/.Lists.one", "a/.Bulk", "b", "b/.Offers"):
        put(root / name / "cur/1")
    choices = {
        "bulk": "ham",
        "Offers/Kept": "ham",
        "offers": "spam",
        "Lists/*": "skipped",
        "a/.Lists.one": "skipped",
    }
    assert {name: label for name, (label, _) in labels(root, choices=choices).items()} == {
        **dict.fromkeys(("a", "a/.Bulk", "a/.Offers.Kept", "b"), "ham"),
        **dict.fromkeys(("a/.Offers", "b/.Offers"), "spam"),
        "a/.Lists.one": None,
    }
    assert labels(root, choices={"example.com/b": "skipped"})["b/.Offers"] == (None, 1)
    assert labels(root, choices={"a": "ham"})["a/.Bulk"] == ("spam", 1)
    found = labels(root, choices={"b/INBOX": "skipped"})
    assert [found[x][0] for x in ("a", "b", "b/.Offers")] == ["ham", None, "ham"]
    with pytest.raises(BadInput, match='no folder is called "Ofers"'):
        labels(root, choices={"Ofers": "spam"})


TAKEOUT = [
    b"Inbox,Opened,Category Promotions",
    b'Archived,"Spam, lovely spam",\n Important',
    b"Unread,Spam",
    b"=?UTF-8?Q?Gel=C3=B6scht,Ge=C3=B6ffnet?=",
    b"Sent",
]


@pytest.fixture
def takeout(tmp_path):
    messages = (b"X-GM-THRID: 1\nX-Gmail-Labels: %b\n%b" % (x, SECOND) for x in TAKEOUT)
    return put(
        tmp_path / "All mail Including Spam and Trash.mbox",
        mbox(*messages).replace(b"Spam, lovely spam", b"Meat, spam"),
    )


def test_a_takeout_file_has_its_folders_in_labels(tmp_path, takeout):
    assert {name.removeprefix(takeout.name): x for name, x in labels(tmp_path).items()} == {
        " (Inbox)": ("ham", 1),
        "": ("ham", 1),
        " (Spam)": ("spam", 1),
        " (Gelöscht)": (None, 1),
        " (Sent)": (None, 1),
    }
    assert labels(tmp_path, choices={"Important": "skipped"})[f"{takeout.name} (Important)"] == (None, 1)


@pytest.mark.parametrize(("is_junk", "numbers"), [(False, "12"), (True, "3")])
def test_only_one_kind_of_a_whole_takeout_file_is_taught(takeout, is_junk, numbers):
    kept = without_other_labels(find_messages([takeout]), is_junk, passed := PassedOver())
    assert "".join(x.name[-1] for x in kept) == numbers
    assert passed.counts.total() == len(TAKEOUT) - len(numbers)


def test_a_senders_own_gmail_labels_decide_nothing(tmp_path):
    put(tmp_path / "Inbox", mbox(SECOND, SECOND, b"X-Gmail-Labels: Spam\n" + SECOND))
    put(tmp_path / "Junk", mbox(b"X-Gmail-Labels: Inbox\n" + SECOND))
    assert labels(tmp_path) == {"Inbox": ("ham", 3), "Junk": ("spam", 1)}


def test_what_thunderbird_has_deleted_is_not_read(tmp_path):
    fields = b"X-Mozilla-Status: %b\nX-Mozilla-Status2: %b\n"
    flags = [(b"0001", b"00000000"), (b"0009", b"00000000"), (b"0001", b"00200000")]
    path = put(tmp_path / "Inbox", mbox(*(fields % x + SECOND for x in flags)))
    assert labels(tmp_path) == {"Inbox": ("ham", 1), "Inbox (deleted or draft)": (None, 2)}
    passed = PassedOver()
    assert [x.name for x in find_messages([path], passed)] == [f"{path}:1"]
    assert passed.sentences() == [f"passed over {path}:2 and 1 more: deleted or a draft"]
    assert len(find_messages([path])) == 3


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_content_length_that_fits_keeps_a_quoted_mbox_whole(tmp_path, newline):
    body = (b"See this:\n\n" + SEPARATOR + SECOND).replace(b"\n", newline)
    quoting = b"From: a@example.net\nContent-Length: %d\n\n".replace(b"\n", newline) % len(body) + body
    separator = SEPARATOR.replace(b"\n", newline)
    assert contents(put(tmp_path / "box", (separator + quoting + newline) * 2)) == [quoting] * 2


@pytest.mark.parametrize("length", [b"0", b"20", b"99999", b"-1", b"9" * 5000])
def test_a_wrong_content_length_is_ignored(tmp_path, length):
    lying = b"Content-Length: %b\n" % length + SECOND
    assert contents(put(tmp_path / "box", mbox(lying, SECOND, SECOND))) == [lying, SECOND, SECOND]

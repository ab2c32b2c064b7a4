"""Fuzzes what an admin hands over, with atheris. Not part of CI.

python -m tests.fuzz.admin mailbox|entries|web [-max_total_time=600]

An input is a folder's name and then its file; a file for `spamd block --file`; or a byte that picks a page
and then a query or a form. The site is on SQLite, or on the empty database that $SPAMD_FUZZ_DATABASE names.
"""

import bz2
import contextlib
import gzip
import logging
import lzma
import os
import tempfile
from pathlib import Path
from urllib.parse import parse_qsl, quote

import atheris
import lz4.frame

from tests.fuzz.running import fuzz

with atheris.instrument_imports(include=["spamd"]):
    from spamd.failures import BadInput
    from spamd.mailboxes.folders import find_folders
    from spamd.mailboxes.passed_over import PassedOver
    from spamd.mailboxes.stored import read_mail
    from spamd.service.admin.listing import read_sender
    from spamd.service.scan.lists import Lists
    from spamd.store.lists import ListEntry, Rule
    from tests.doors.web.visitor import Served, deliver
    from tests.rigs import letters
    from tests.rigs.site import Site

FOLDER = tempfile.TemporaryDirectory()
SITE = Site(
    FOLDER.name,
    web={"listen": "127.0.0.1:10080"},  # it is served on a free port
    database=os.environ.get("SPAMD_FUZZ_DATABASE", f"sqlite:///{FOLDER.name}/spamd.db"),
)
[MAIL] = deliver(SITE, letters.pitch())
PAGES = ["/", "/mail", f"/mail/{MAIL}", "/lessons", "/lists", "/login"]
FORMS = [f"/mail/{MAIL}", "/lessons", "/lists", "/login", "/theme"]
MBOX = (
    b"From a@b Mon Jan  4 09:00:00 2027\nFrom: a@b\nContent-Length: 3\nX-Mozilla-Status: 0001\nX-Status: F\n"
    b'X-Keywords: $Junk\nX-Gmail-Labels: Spam,"a,b",=?utf-8?q?c?=\n\nab\n\nFrom a\nSubject: b\n\n>From c\n'
)


def mailbox(data):
    name, _, content = data.partition(b"\n")
    name = b"a" + name[:100].replace(b"/", b".").replace(b"\0", b"")
    with tempfile.TemporaryDirectory() as root:
        maildir = Path(root, "Maildir", "." + os.fsdecode(name))
        for part in (maildir / "cur", maildir.parent / "cur"):
            part.mkdir(parents=True)
        for path in (Path(root, os.fsdecode(name)), maildir / "cur/1:2,Sab", maildir / "dovecot-keywords"):
            path.write_bytes(content)
        with contextlib.suppress(BadInput):
            passed = PassedOver()
            for folder in find_folders([root], passed, {}, {}):
                for message in folder.messages:
                    read_mail(message, passed)
            passed.sentences()


def entries(data):
    for line in data.decode("utf-8-sig", "replace").splitlines():
        with contextlib.suppress(BadInput):
            sender = read_sender(line)
            assert sender and sender.isprintable()
            Lists(SITE.settings.policy, [ListEntry("", sender, Rule.BLOCK)])


def web(data):
    choice, query = (data[0] if data else 0) % len(PAGES + FORMS), quote(data[1:], safe="&=%+")
    if choice < len(PAGES):
        answer = ADMIN.get(f"{PAGES[choice]}?{query}")
    else:
        fields = dict(parse_qsl(query, keep_blank_values=True, encoding="latin-1"))
        form = {name: value.encode("latin-1") for name, value in fields.items()} | {"token": TOKEN}
        answer = ADMIN.post(FORMS[choice - len(PAGES)], form)
        SITE.service.sync()
    assert answer.status < 500 and "<script" not in answer.text
    place = answer.headers.get("Location", "/")
    assert place.startswith("/") and not place.startswith(("//", "/\\")) and place.isprintable()


QUERIES = [
    b"days=7&taught=" + MAIL.encode(),
    b'q=<script+"a+b"+from:a@b.example+[IPv6:::1]&verdict=spam&order=doubt&page=2',
    b"taught=1",
    b"by=<script&source=admin&page=1",
    b"q=example&added=&page=1",
    b"key=a",
    b"label=spam&back=/mail?q=a&shown=spam",
    b"numbers=1+2&by=&source=admin&back=/lessons",
    b"rule=block&sender=<script@example.org&scope=@example.com",
    b"key=a&visit=b",
    b"theme=dark&back=/",
]
SEEDS = {
    mailbox: [
        *(name + b"\n" + MBOX for name in (b".Junk", b".Entw&APw-rfe", b".mbox")),
        *(b"\n" + packer.compress(letters.pitch()) for packer in (gzip, bz2, lzma, lz4.frame)),
        b"\nDovecot-LZ4\r*\x9b\xc5\0\1\0\0\0\0\0\x0a\x90From: a\n\n",
        b"\n0 $Junk\n1 $NotJunk\n",
    ],
    entries: [b'Ann <"a b"@Example.org>\n*@b\xc3\xbccher.example\n[IPv6:::ffff:192.0.2.1]/120\n10.0.0.0/8\n'],
    web: [
        *(bytes([number]) + query for number, query in enumerate(QUERIES)),
        b"\6undo=&shown=spam",
        b"\10remove=&sender=192.0.2.0/24&scope=a",
    ],
}

if __name__ == "__main__":
    logging.disable()
    with Served(SITE) as served:
        ADMIN = served.visitor().log_in(served.new_key())
        TOKEN = ADMIN.token()
        fuzz(SEEDS, 1000)

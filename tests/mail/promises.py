"""What holds for any bytes at all. The property tests and the fuzzer both check these."""

import re
from contextlib import suppress

from spamd.failures import ReportRefused
from spamd.forwards.head import read_head
from spamd.forwards.matching import find_originals
from spamd.forwards.report import read_report
from spamd.likeness.copy_key import copy_key
from spamd.likeness.identity import identity
from spamd.likeness.sketch import SKETCH_BYTES, sketch
from spamd.mail.edits.changes import header_changes
from spamd.mail.edits.splicing import splice
from spamd.mail.edits.writing import Edits
from spamd.mail.excerpt import Excerpt
from spamd.mail.provenance import read_provenance
from spamd.mail.reader import read_excerpt

EDITS = Edits((("X-Spam-Status", "Yes"),), strip=True, tag="[SPAM] ")


def check_excerpt(excerpt):
    assert Excerpt.decode(excerpt.encode()) == excerpt
    assert len(excerpt.headers) <= 3000
    assert len(excerpt.text.encode()) <= 4096
    assert len(excerpt.encode()) < 24_000
    texts = (excerpt.subject, excerpt.sender, excerpt.sender_name, excerpt.message_id, excerpt.text)
    assert "\0" not in "".join((*texts, *excerpt.links, *excerpt.parts, *excerpt.attachments))
    assert len(sketch(excerpt)) == SKETCH_BYTES
    assert len(identity(excerpt)) == len(copy_key(excerpt)) == 32


def check_reader(raw):
    check_excerpt(read_excerpt(raw, authserv_id="mx"))
    assert "\0" not in (read_provenance(raw).login or "")


def check_editor(raw):
    edited = b"".join(splice(raw, EDITS))
    head, *body = re.split(rb"\n\r?\n", b"\n" + edited, maxsplit=1)
    assert body == re.split(rb"\n\r?\n", b"\n" + raw.removeprefix(b"\xef\xbb\xbf"), maxsplit=1)[1:]
    assert len(re.findall(rb"(?i)\n(?:\xef\xbb\xbf)?x-spam-(?:status|flag|id)[ \t]*:", head)) == 1
    assert header_changes(raw, EDITS)[-1].name == "X-Spam-Status"


def check_report(raw, mailbox):
    with suppress(ReportRefused):
        for original in find_originals(read_report(read_head(raw), read_excerpt), mailbox):
            check_excerpt(original.excerpt)

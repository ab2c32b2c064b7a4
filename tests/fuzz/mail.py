"""Fuzzes the mail parsers with atheris. Not part of CI.

python -m tests.fuzz.mail message|html|report|outlook|attachment|document [-max_total_time=600]
"""

import contextlib
import gzip
import signal
import sys

import atheris

from tests.fuzz.running import fuzz

with atheris.instrument_imports(include=["spamd", "olefile", "tnefparse", "rarfile", "striprtf"]):
    from spamd.forwards.outlook.msg import msg_to_message
    from spamd.forwards.outlook.tnef import tnef_to_message
    from spamd.mail.attachments.child import FILE_SECONDS
    from spamd.mail.attachments.finding import FileFinding
    from spamd.mail.attachments.formats.contents import read_file
    from spamd.mail.attachments.formats.file import File
    from spamd.mail.attachments.kinds import HEAD_BYTES, kind_of
    from spamd.mail.attachments.merging import Named, with_files
    from spamd.mail.excerpt import Excerpt
    from spamd.mailboxes.stored import in_stream
    from tests.mail import hostile, promises
    from tests.mail.attachments.test_formats import rar, tar
    from tests.rigs import attachments, forwarding

ORIGINAL = hostile.HEAD + b"Message-ID: <a@example.net>\n\n" + hostile.PAYLOAD + b" at http://example.net/a\n"
MAILBOX = forwarding.MemoryMailbox(ORIGINAL)
CRAFTED = [build(200) for build in (*hostile.PADDED.values(), *hostile.WASTEFUL.values())]
PROPERTIES = forwarding.outlook_properties(ORIGINAL)
OFFICE_PARTS = ["word/document.xml", "word/_rels/document.xml.rels", "xl/sharedStrings.xml", "content.xml"]


def message(data):
    promises.check_reader(data)
    promises.check_editor(data)
    for stored in in_stream("-", data):
        stored.read()


def html(data):
    promises.check_reader(hostile.HTML + data)


def report(data):
    promises.check_report(data, MAILBOX)


def outlook(data):
    convert = msg_to_message if data.startswith(b"\xd0") else tnef_to_message
    promises.check_report(convert(data), MAILBOX)


class OutOfTime(BaseException):
    pass


def give_up(*_):
    raise OutOfTime


def attachment(data):
    """Without the child, so a crash shows. There, an error or an endless loop costs only the file."""
    finding = FileFinding()
    if kind := kind_of(data[:HEAD_BYTES], "", b"application/octet-stream"):
        signal.signal(signal.SIGPROF, give_up)
        with contextlib.suppress(Exception, OutOfTime):
            try:
                signal.setitimer(signal.ITIMER_PROF, FILE_SECONDS)
                list(read_file(File(data), kind, finding))
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
    promises.check_excerpt(with_files(Excerpt(), [Named("file", finding)], 4096))


def document(data):
    """Changes to a zip file rarely get past its checksums, so this one is packed afterwards."""
    name = OFFICE_PARTS[len(data) % len(OFFICE_PARTS)]
    attachment(attachments.zipped({"[Content_Types].xml": b"", "word/document.xml": b"", name: data}))


SEEDS = {
    document: [
        b"<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>a &amp; &#x41;</w:t></w:r><w:instrText>HYPERLINK a</w:p>",
        b'<Relationship Target="https://example.net/?a&amp;b" TargetMode="External"/><si><t>a</t></si>',
        b'<text:p><text:a xlink:href="https://example.net/">a</text:a><text:s/><![CDATA[b]]></text:p>',
    ],
    attachment: [
        *(gzip.decompress(path.read_bytes()) for path in attachments.REAL.glob("*.gz")),
        rar(b"a.exe"),
        tar({"a.html": attachments.LOGIN}),
        *(path.read_bytes() for path in attachments.REAL.iterdir()),
        *(make(hostile.PAYLOAD.decode()) for make in attachments.FORMS.values()),
        attachments.LOGIN + b"<svg onload=a><script>location=atob(b)</script>",
        forwarding.msg_file(PROPERTIES),
        forwarding.winmail_dat(PROPERTIES, file=ORIGINAL),
    ],
    message: [*CRAFTED, b"From a Mon 09:31 2026\nA: b\n\n>From c\n\nFrom a\nA: b\n"],
    html: [
        *(raw.removeprefix(hostile.HTML) for raw in CRAFTED if raw.startswith(hostile.HTML)),
        b"<style>@media{a{}}/**/.a,#b{color:#fff;font:1em}</style><td bgcolor=#000><p class=a id=b>a</td>",
        b'<a href="http://a.example.net" style="color:rgba(0,0,0,0);overflow:hidden">example.org</a>',
    ],
    report: [
        *(forwarding.inline(ORIGINAL, client, "en", "both").as_bytes() for client in forwarding.CLIENTS),
        *(
            forwarding.inline(ORIGINAL.replace(b"a", b"e"), client).as_bytes()
            for client in forwarding.CLIENTS
        ),
        forwarding.as_attachment(forwarding.as_attachment(ORIGINAL)),
        forwarding.redirect(ORIGINAL),
    ],
    outlook: [
        forwarding.msg_file(PROPERTIES, embedded=PROPERTIES),
        forwarding.winmail_dat(PROPERTIES, embedded=PROPERTIES, file=ORIGINAL),
    ],
}

if __name__ == "__main__":
    fuzz(SEEDS, 30_000 if sys.argv[1] == "attachment" else 6000)

"""Fuzzes the mail parsers with atheris. Not part of CI.

python -m tests.fuzz.mail message|html|report|outlook|attachment [-max_total_time=600]
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["spamd", "olefile", "tnefparse", "rarfile", "striprtf"]):
    from spamd.forwards.outlook.msg import msg_to_message
    from spamd.forwards.outlook.tnef import tnef_to_message
    from spamd.mail.attachments.finding import FileFinding
    from spamd.mail.attachments.formats.contents import read_file
    from spamd.mail.attachments.formats.file import File
    from spamd.mail.attachments.kinds import HEAD_BYTES, kind_of
    from spamd.mail.attachments.merging import Named, with_files
    from spamd.mail.excerpt import Excerpt
    from spamd.mailboxes.stored import in_stream
    from tests.mail import hostile, promises
    from tests.rigs import attachments, forwarding

ORIGINAL = hostile.HEAD + b"Message-ID: <a@example.net>\n\n" + hostile.PAYLOAD + b" at http://example.net/a\n"
MAILBOX = forwarding.MemoryMailbox(ORIGINAL)
CRAFTED = [build(200) for build in (*hostile.PADDED.values(), *hostile.WASTEFUL.values())]
PROPERTIES = forwarding.outlook_properties(ORIGINAL)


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


def attachment(data):
    """Without the child, so a crash or a hang shows. There, errors are expected and cost only the file."""
    finding = FileFinding()
    if kind := kind_of(data[:HEAD_BYTES], "", b"application/octet-stream"):
        with contextlib.suppress(Exception):
            list(read_file(File(data), kind, finding))
    promises.check_excerpt(with_files(Excerpt(), [Named("file", finding)], 4096))


SEEDS = {
    attachment: [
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
    target = {each.__name__: each for each in SEEDS}[sys.argv[1]]
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS[target]):
            Path(folder, str(number)).write_bytes(seed)
        longest = 30_000 if target is attachment else 6000
        atheris.Setup([sys.argv[0], folder, "-timeout=5", f"-max_len={longest}", *sys.argv[2:]], target)
        atheris.Fuzz()

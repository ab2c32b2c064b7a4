"""Reports as mail clients write them, and a mailbox in memory to match them against."""

import email
import email.policy
import html
import re
import struct
import textwrap
from email.message import EmailMessage
from html.parser import HTMLParser

import numpy as np

from spamd.likeness.sketch import SKETCH_BYTES, sketch
from spamd.mail.reader import read_excerpt

REPORTER = "Accounts Desk <accounts@example.com>"
COMMENT = "Another one got through this morning, please have a look at it."
SIGNATURE = "Accounts Desk\nExample Trading, second floor\naccounts@example.com"
DISCLAIMER = "This message is confidential. If it reached you by mistake, tell the sender and delete it."

# The marker, the labels of sender, date, subject and recipient, the prefix, and "wrote".
LANGUAGES = {
    "en": ("Forwarded message", "From: ", "Date: ", "Subject: ", "To: ", "Fwd: ", "wrote:"),
    "fi": ("Välitetty viesti", "Lähettäjä: ", "Päiväys: ", "Aihe: ", "Vastaanottaja: ", "VL: ", "kirjoitti:"),
    "fr": ("Message transféré", "De : ", "Envoyé : ", "Objet : ", "À : ", "TR : ", "a écrit :"),
    "ru": ("Пересылаемое сообщение", "От кого: ", "Дата: ", "Тема: ", "Кому: ", "Пересл: ", "пишет:"),
    "zh": ("转发的邮件", "发件人：", "发送时间：", "主题：", "收件人：", "转发：", "写道："),
}
CLIENTS = ("gmail", "apple", "outlook", "outlook-mac", "thunderbird", "yahoo", "roundcube")


class MemoryMailbox:
    def __init__(self, *messages):
        self.known, self._rows, self._arrays = {}, [], None
        for raw in messages:
            self.remember(raw)

    def remember(self, raw):
        return self.add(read_excerpt(raw))

    def add(self, excerpt):
        id = f"{len(self.known) + 1:032x}"
        self.known[id] = excerpt
        self._rows.append(sketch(excerpt))
        self._arrays = None
        return id

    def sketches(self):
        if self._arrays is None:
            anchors = np.frombuffer(b"".join(self._rows), "<u4").reshape(-1, SKETCH_BYTES // 4)
            self._arrays = np.array(list(self.known), "S32"), anchors
        return self._arrays

    def excerpts(self, ids):
        return {id: self.known[id] for id in ids if id in self.known}


def compose(text, subject="Fwd: report", sender=REPORTER, page=None, **fields):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "spam@example.com", subject
    for name, value in fields.items():
        message[name.replace("_", "-")] = value
    if text is not None:
        message.set_content(text)
    if page is not None:
        (message.set_content if text is None else message.add_alternative)(page, subtype="html")
    return message


def attach(message, *originals, kind="message/rfc822", name=None):
    """The raw report. A message/rfc822 part holds the very bytes that it is given."""
    maintype, subtype = ("application", "x-verbatim") if kind == "message/rfc822" else kind.split("/")
    for number, raw in enumerate(originals):
        content = b"<<%d>>" % number if subtype == "x-verbatim" else raw
        message.add_attachment(
            content, maintype, subtype, filename=name, cte="7bit" if content is not raw else "base64"
        )
    report = message.as_bytes().replace(b"application/x-verbatim", b"message/rfc822")
    return re.sub(rb"<<(\d+)>>", lambda mark: originals[int(mark[1])], report)


def as_attachment(*originals, kind="message/rfc822", name=None, **fields):
    return attach(compose(f"{COMMENT}\n\n-- \n{SIGNATURE}\n", **fields), *originals, kind=kind, name=name)


def redirect(original):
    trace = (
        "Received: from desk (desk.example.com [198.51.100.7])\n\t(Authenticated sender: accounts)\n\tby mx\n"
    )
    return f"{trace}Resent-From: {REPORTER}\nResent-To: spam@example.com\n".encode() + original


def inline(original, client="gmail", language="en", form="plain", with_ids=False, tag=""):
    """An EmailMessage. `form` is "plain", "html" or "both". The original is read by the standard library."""
    source = email.message_from_bytes(original, policy=email.policy.default)
    marker, *labels, prefix, wrote = LANGUAGES[language]
    sender, subject, to = (" ".join(_field(source, name).split()) for name in ("from", "subject", "to"))
    clock = re.search(r"\d\d?:\d\d", _field(source, "date"))
    date = f"2026-03-02 {clock[0] if clock else '09:31'}"
    fields = [
        label + value for label, value in zip(labels, (sender, date, tag + subject, to[:200]), strict=True)
    ]
    heading = {
        "gmail": [f"---------- {marker} ---------", *fields],
        "apple": [f"{marker}:", "", fields[0], fields[2], fields[1], fields[3]],
        "outlook": [fields[0], fields[1], fields[3], fields[2]],
        "outlook-mac": [f"{date}, {sender} {wrote}"],
        "thunderbird": [f"-------- {marker} --------", fields[2], fields[1], fields[0], fields[3]],
        "yahoo": [
            f"----- {marker} ----- " + "".join((fields[0], fields[3] + " ", fields[1] + " ", fields[2]))
        ],
        "roundcube": [f"-------- {marker} --------", fields[2], fields[1], fields[0], fields[3]],
    }[client]
    text, page = _shown(source)
    message_id = _field(source, "message-id").strip()
    ids = {"References": message_id} if with_ids and re.fullmatch(r"<[!-~]+>", message_id) else {}
    plain = None if form == "html" else _plain_forward(client, heading, text)
    return compose(
        plain,
        prefix + tag + subject,
        page=None if form == "plain" else _html_forward(client, heading, page),
        **ids,
    )


def _plain_forward(client, heading, text):
    lines = text.splitlines()
    if client in ("gmail", "roundcube"):
        lines = [piece for line in lines for piece in textwrap.wrap(line, 66, break_long_words=False) or [""]]
    lines = [*heading, "", *(("    " + line for line in lines) if client == "outlook-mac" else lines)]
    if client == "apple":
        lines = [lines[0], "", *("> " + line for line in lines[2:])]
    closing = "" if client.startswith("outlook") else "-- \n"
    return "{}\n\n{}\n\n{}{}\n\n{}\n".format(COMMENT, "\n".join(lines), closing, SIGNATURE, DISCLAIMER)


def _html_forward(client, heading, page):
    quote = "<div>{}</div><br>{}".format("<br>".join(map(html.escape, heading)), page)
    if client == "apple":
        quote = f'<blockquote type="cite">{quote}</blockquote>'
    signature = SIGNATURE.replace("\n", "<br>")
    closing = f'<div class="signature">{signature}</div><p>{DISCLAIMER}</p>'
    return f"<html><body><p>{COMMENT}</p>{quote}{closing}</body></html>"


def _field(message, name):
    try:
        return str(message.get(name, "")).encode("utf-8", "replace").decode()
    except (ValueError, IndexError, AttributeError, TypeError):
        return ""


def _shown(message):
    """The original as plain text and as HTML, as a client would quote it."""
    parts = [part for part in message.walk() if part.get_content_type() in ("text/html", "text/plain")]
    parts = [part for part in parts if not part.is_attachment()] or parts
    part = next(
        (part for part in parts if part.get_content_subtype() == "html"), parts[0] if parts else message
    )
    payload = part.get_payload(decode=True) or b""
    try:
        content = payload.decode(part.get_content_charset("cp1252"), "replace")
    except LookupError:
        content = payload.decode("cp1252", "replace")
    if part.get_content_subtype() != "html":
        return content, "<div>{}</div>".format(html.escape(content).replace("\n", "<br>\n"))
    converter = _ToText()
    converter.feed(content)
    converter.close()
    return "".join(converter.pieces), re.sub(r"(?i)</?(?:html|body)[^>]*>", "", content)


class _ToText(HTMLParser):
    def __init__(self):
        super().__init__()
        self.pieces, self.target, self.is_shown = [], None, True

    def handle_starttag(self, tag, attributes):
        self.is_shown = tag not in ("style", "script", "title")
        if tag == "a":
            self.target = dict(attributes).get("href")
        elif tag == "img" and dict(attributes).get("alt"):
            self.pieces.append(f"[image: {dict(attributes)['alt']}]")
        elif tag in ("p", "br", "div", "tr", "li"):
            self.pieces.append("\n")

    def handle_endtag(self, tag):
        self.is_shown = True
        if tag == "a" and self.target:
            self.pieces.append(f" <{self.target}>")

    def handle_data(self, data):
        if self.is_shown:
            self.pieces.append(re.sub(r"\s+", " ", data))


def outlook_properties(original, with_headers=True):
    """What Outlook keeps of a plain-text message, by MAPI property id."""
    source = email.message_from_bytes(original, policy=email.policy.default)
    properties = {0x0037: source["subject"], 0x1000: source.get_body().get_content()}
    properties[0x5D01] = source["from"].addresses[0].addr_spec
    if with_headers:
        properties[0x007D] = original.partition(b"\n\n")[0].decode().replace("\n", "\r\n")
    return properties


def msg_file(properties, embedded=None):
    """A compound file ([MS-CFB]) of these string properties, with another message attached if given."""

    def streams(values):
        return {f"__substg1.0_{id:04X}001F": str(text).encode("utf-16-le") for id, text in values.items()}

    tree = streams(properties)
    if embedded:
        tree["__attach_version1.0_#00000000"] = {"__substg1.0_3701000D": streams(embedded)}
    return _CompoundFile(tree).to_bytes()


class _CompoundFile:
    END, FREE = 0xFFFFFFFE, 0xFFFFFFFF

    def __init__(self, tree):
        self.table, self.sectors = [0xFFFFFFFD], bytearray()
        self.small_table, self.small_sectors = [], bytearray()
        self.entries = [None]
        child = self._add_children(tree)
        start = self._store(self.small_sectors)
        self.entries[0] = self._entry("Root Entry", 5, self.FREE, child, start, len(self.small_sectors))

    def _store(self, data, small=False):
        table, sectors, size = (
            (self.small_table, self.small_sectors, 64) if small else (self.table, self.sectors, 512)
        )
        start, count = len(table), -(-len(data) // size)
        table += [*range(start + 1, start + count), self.END][:count]
        sectors += bytes(data).ljust(count * size, b"\0")
        return start if count else self.END

    def _add_children(self, tree):
        right = self.FREE
        for name, value in sorted(
            tree.items(), key=lambda item: (len(item[0]), item[0].upper()), reverse=True
        ):
            if isinstance(value, dict):
                entry = self._entry(name, 1, right, self._add_children(value), 0, 0)
            else:
                entry = self._entry(
                    name, 2, right, self.FREE, self._store(value, len(value) < 4096), len(value)
                )
            right = len(self.entries)
            self.entries.append(entry)
        return right

    def _entry(self, name, kind, right, child, start, size):
        layout = "<64sHBBIII36xIQ"
        return struct.pack(
            layout, name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, self.FREE, right, child, start, size
        )

    def _packed(self, table):
        return struct.pack(f"<{len(table)}I", *table) + b"\xff" * (-4 * len(table) % 512)

    def to_bytes(self):
        small_table = self._packed(self.small_table)
        small_start, directory = self._store(small_table), self._store(b"".join(self.entries))
        counts = (0, 1, directory, 0, 4096, small_start, len(small_table) // 512, self.END, 0, 0)
        header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
            "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, *counts
        )
        return header.ljust(512, b"\xff") + self._packed(self.table) + self.sectors


def winmail_dat(properties, embedded=None, file=None):
    """A TNEF stream of these string properties, with a message or a file attached if given."""

    def attribute(level, name, data):
        return struct.pack("<BHHI", level, name, 6, len(data)) + data + struct.pack("<H", sum(data) & 0xFFFF)

    def value(kind, id, data):
        return struct.pack("<HHII", kind, id, 1, len(data)) + data + b"\0" * (-len(data) % 4)

    values = [struct.pack("<HHI", 0x000B, 0x0002, 1), struct.pack("<HH16xIII", 0x0003, 0x8001, 0, 0x8510, 7)]
    values += [value(0x001F, id, f"{text}\0".encode("utf-16-le")) for id, text in properties.items()]
    stream = b"\x78\x9f\x3e\x22\x01\x00" + attribute(1, 0x9006, struct.pack("<I", 0x10000))
    stream += attribute(1, 0x9003, struct.pack("<I", len(values)) + b"".join(values))
    if embedded:
        interface = bytes.fromhex("0703020000000000c000000000000046")
        content = struct.pack("<I", 1) + value(0x000D, 0x3701, interface + winmail_dat(embedded))
        stream += attribute(2, 0x9002, bytes(14)) + attribute(2, 0x9005, content)
    if file:
        stream += (
            attribute(2, 0x9002, bytes(14))
            + attribute(2, 0x8010, b"saved.eml\0")
            + attribute(2, 0x800F, file)
        )
    return stream

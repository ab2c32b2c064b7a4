"""Mail shaped like today's: long signed header blocks, quoted-printable HTML with CSS, attachments.

    python -m bench.modern_mail                   times the reader at sizes from 1 KB to 25 MB
    python -m bench.modern_mail FOLDER [COUNT]    writes a corpus with an `index`

The words are random, so this mail is for measuring speed and says nothing about accuracy.
"""

import base64
import quopri
import random
import sys
import time
from pathlib import Path

from spamd.mail.reader import read_excerpt

SIZES = (1_000, 10_000, 30_000, 100_000, 1_000_000, 25_000_000)

_COMMON = "the of and to in for you your with on our this that is are from we at by about will can have it’s"
_TOPICS = {
    "ham": "meeting agenda invoice project review team schedule update notes release budget draft",
    "spam": "winner claim prize urgent verify account bonus discount pills crypto offer loan",
}
_WORDS = {label: f"{_COMMON} {topic}".split() for label, topic in _TOPICS.items()}
_LARGEST_PAGE = 80_000


def modern_message(size: int, seed: int = 0, label: str = "ham") -> bytes:
    """About `size` bytes, with CRLF line ends. Past 100 KB, the rest is an attachment."""
    chance = random.Random(f"{seed} {size} {label}")
    domain = f"{label}{chance.randrange(50)}.example.net"
    head = _headers(chance, label, domain, signed=size >= 10_000)
    if size < 10_000:
        text = "\n\n".join(_sentence(chance, label) for _ in range(max(1, (size - len(head)) // 130)))
        return (head + _text_part("plain", text)).replace(b"\n", b"\r\n")
    sentences, page = _page(chance, label, domain, int(0.8 * min(size - len(head), _LARGEST_PAGE)))
    body = _multipart("alternative", _text_part("plain", "\n\n".join(sentences)), _text_part("html", page))
    if size > 100_000:
        content = base64.encodebytes(chance.randbytes(int((size - len(head) - len(body)) * 0.73)))
        fields = b'Content-Type: application/pdf; name="report.pdf"\nContent-Transfer-Encoding: base64\n\n'
        body = _multipart("mixed", body, fields + content)
    return (head + body).replace(b"\n", b"\r\n")


def _sentence(chance: random.Random, label: str) -> str:
    return " ".join(chance.choices(_WORDS[label], k=chance.randrange(8, 30))).capitalize() + "."


def _opaque(chance: random.Random, size: int) -> str:
    return base64.encodebytes(chance.randbytes(size * 3 // 4)).decode().strip().replace("\n", "\n\t")


def _headers(chance: random.Random, label: str, domain: str, signed: bool) -> bytes:
    date = f"Mon, 2 Mar 2026 {chance.randrange(24):02}:{chance.randrange(60):02}:07 +0000"
    hop = (
        f"Received: from out.{domain} (out.{domain} [203.0.113.{chance.randrange(255)}])\n\tby mx.example.com"
    )
    lines = [f"{hop} (Postfix) with ESMTPS id {chance.getrandbits(40):X}\n\tfor <user@example.com>; {date}"]
    if signed:
        for name in ("ARC-Seal", "ARC-Message-Signature", "DKIM-Signature", "X-Google-DKIM-Signature"):
            lines.append(f"{name}: v=1; a=rsa-sha256; d={domain}; s=one;\n\tb={_opaque(chance, 450)}")
        lines += [
            f"{hop} with Microsoft SMTP Server (version=TLS1_2)\n id 15.20.{n}; {date}" for n in range(3)
        ]
        lines += [f"X-MS-Exchange-CrossTenant-{n}: {chance.getrandbits(128):x}" for n in range(16)]
        for name in ("X-Microsoft-Antispam-Message-Info", "X-MS-Exchange-AntiSpam-MessageData-0"):
            lines.append(f"{name}:\n\t{_opaque(chance, 1900)}")
        lines.append(f"List-Unsubscribe: <https://{domain}/leave/{chance.getrandbits(200):x}>")
    subject = base64.b64encode(_sentence(chance, label)[:40].encode()).decode()
    lines += [f"From: News <news@{domain}>", "To: user@example.com", f"Subject: =?UTF-8?B?{subject}?="]
    lines += [f"Date: {date}", f"Message-ID: <{chance.getrandbits(96):x}@{domain}>", "MIME-Version: 1.0", ""]
    return "\n".join(lines).encode()


def _page(chance: random.Random, label: str, domain: str, size: int) -> tuple[list[str], str]:
    rules = (
        f".c{n} {{ padding: {n % 20}px; color: #{chance.randrange(99):02}3344; margin: 0 auto; }}\n"
        for n in range(size // 300)
    )
    page = (
        f"<!DOCTYPE html><html><head><style>{''.join(rules)}"
        "@media (max-width: 600px) { .wide { display: none !important; } }</style></head>\n"
        f'<body style="background-color:#ffffff"><div style="display:none;max-height:0;overflow:hidden">'
        f"{_sentence(chance, label)}{'&nbsp;&zwnj;' * 30}</div>\n"
    )
    sentences = []
    while len(page) < size:
        sentences.append(_sentence(chance, label))
        page += (
            '<!--[if mso]><table><tr><td width="600"><![endif]-->\n'
            '<table role="presentation" width="100%" cellpadding="0" cellspacing="0">\n  <tr>\n'
            f'<td class="c{chance.randrange(20)}" style="font-size:0px;padding:{chance.randrange(9)}px">\n'
            '      <div style="font-family:Arial;font-size:16px;line-height:24px;color:#333333">'
            f"{sentences[-1]}</div>\n"
            f'      <a href="https://click.{domain}/c?u={chance.getrandbits(400):x}"'
            ' style="background:#1a73e8;color:#ffffff;font-size:14px;'
            'border-radius:4px;text-decoration:none">Read more</a>\n'
            f'      <img src="https://img.{domain}/{chance.getrandbits(64):x}.png" width="550" alt="">\n'
            "    </td>\n  </tr>\n</table>\n"
        )
    return sentences, page + "</body></html>"


def _text_part(kind: str, text: str) -> bytes:
    fields = f'Content-Type: text/{kind}; charset="utf-8"\nContent-Transfer-Encoding: quoted-printable\n\n'
    return fields.encode() + quopri.encodestring(text.encode()) + b"\n"


def _multipart(kind: str, *parts: bytes) -> bytes:
    boundary = f"----=_{kind}_5f3a9c0e17".encode()
    top = b'Content-Type: multipart/%b;\n\tboundary="%b"\n' % (kind.encode(), boundary)
    return (b"\n--%b\n" % boundary).join([top, *parts]) + b"\n--%b--\n" % boundary


def write_corpus(folder: Path, count: int) -> None:
    (folder / "data").mkdir(parents=True, exist_ok=True)
    chance, index = random.Random(count), []
    for number in range(count):
        label = chance.choice(("ham", "spam"))
        size = min(int(chance.lognormvariate(10.3, 1.0)), SIZES[-1])
        (folder / f"data/{number:05}").write_bytes(modern_message(size, number, label))
        index.append(f"{label} data/{number:05}\n")
    (folder / "index").write_text("".join(index))


def time_reader() -> None:
    for size in SIZES:
        messages = [modern_message(size, seed) for seed in range(max(2, min(200, 20_000_000 // size)))]
        read_excerpt(messages[0])
        started = time.process_time()
        for raw in messages:
            read_excerpt(raw)
        print(f"{size:>12,} bytes {(time.process_time() - started) / len(messages) * 1e6:>8,.0f} µs")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_corpus(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 1000)
    else:
        time_reader()

"""Messages built to waste a reader's time, or to push their payload out of its reach."""

import base64

PAYLOAD = b"Claim your cheap replica watches today, only this week"
HEAD = b"From: offers@example.net\nSubject: Watches\n"
HTML = HEAD + b"Content-Type: text/html; charset=utf-8\n\n"
MIXED = HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n"
LAST_PART = b"--b\nContent-Type: text/plain\n\n" + PAYLOAD + b"\n--b--\n"


def fill(unit, size):
    return unit * max(1, size // len(unit))


def numbered(pattern, size):
    return fill(
        b"".join(pattern.replace(b"@", b"%d" % n) for n in range(min(20_000, size // len(pattern)))), size
    )


def nested(size):
    levels = range(min(15_000, size // 70))
    opening = b"".join(b"Content-Type: multipart/mixed; boundary=n%d\n\n--n%d\n" % (n, n) for n in levels)
    closing = b"".join(b"\n--n%d--" % n for n in reversed(levels))
    return HEAD + opening + b"Content-Type: text/plain\n\n" + PAYLOAD + closing


def page(before, unit, after=b""):
    return lambda size: HTML + before + fill(unit, size) + after + b"<p>" + PAYLOAD + b"</p>"


def parts(unit):
    return lambda size: MIXED + fill(unit, size) + LAST_PART


def in_base64(size):
    body = base64.encodebytes(b"<!--" + fill(b"x ", size * 7 // 10) + b"-->" + PAYLOAD)
    return HEAD + b"Content-Type: text/html\nContent-Transfer-Encoding: base64\n\n" + body


def decoy(size):
    top = MIXED.replace(b"mixed", b"alternative") + b"--b\n\n" + fill(b"minutes of the board meeting\n", size)
    return top + LAST_PART.replace(b"plain", b"html")


def junk_fields(unit):
    return lambda size: fill(unit, size) + HTML + b"<b>" + PAYLOAD


# Each has PAYLOAD behind about `size` bytes of padding.
PADDED = {
    "blank lines": lambda size: HEAD + b"\n" + fill(b"\n", size) + PAYLOAD,
    "blanks around": lambda size: (
        HEAD + b"\n" + fill(b" \n", size) + PAYLOAD + fill(b" \n", min(size, 200_000))
    ),
    "one endless line": lambda size: HEAD + b"\n" + fill(b"x", size) + b" " + PAYLOAD,
    "zero-width letters": lambda size: HEAD + b"\n" + fill("\u200b".encode(), size) + PAYLOAD,
    "one comment": page(b"<!--", b"board meeting > ", b"-->"),
    "many comments": page(b"", b"<!-- board -->"),
    "style sheet": page(b"<style>", b".a{color:red}\n", b"</style>"),
    "hidden text": page(b'<div style="display:none">', b"board meeting ", b"</div>"),
    "hidden spans": page(b"", b'<span style="font-size:0">board</span>'),
    "empty tags": page(b"", b"<b></b>"),
    "line breaks": page(b"", b"<br>"),
    "blank entities": page(b"", b"&nbsp;&zwnj;&#32;"),
    "long attribute": page(b'<img alt="', b"board ", b'">'),
    "comment in base64": in_base64,
    "empty parts": parts(b"--b\n\n"),
    "junk text parts": parts(b"--b\nContent-Type: text/plain\n\nhello\n"),
    "junk attachments": parts(b"--b\nContent-Type: image/gif; name=a.gif\n\n" + b"R0lG" * 500 + b"\n"),
    "preamble": parts(b"- - -\n"),
    "false delimiters": parts(b"--c\n"),
    "nested parts": nested,
    "nested messages": lambda size: HEAD + fill(b"Content-Type: message/rfc822\n\n", size) + b"\n" + PAYLOAD,
    "decoy alternative": decoy,
    "junk fields": junk_fields(b"X-Junk: board meeting\n"),
    "tiny fields": junk_fields(b"a:\n"),
    "one folded field": lambda size: b"X-Junk: a\n" + fill(b" board\n", size) + HTML + b"<b>" + PAYLOAD,
}


def field(name, unit):
    return lambda size: name + b": " + fill(unit, size) + b"\n\nbody"


def text(charset, unit):
    return lambda size: HEAD + b"Content-Type: text/plain; charset=" + charset + b"\n\n" + fill(unit, size)


def several_pages(unit):
    return lambda size: MIXED + (b"--b\nContent-Type: text/html\n\n" + numbered(unit, size // 4) + b"\n") * 4


WASTEFUL = {
    "no line end": lambda size: fill(b"a", size),
    "carriage returns": lambda size: fill(b"a:\r", size),
    "only line ends": lambda size: b"a: b" + fill(b"\n\r", size),
    "subjects": lambda size: fill(b"Subject: a\n", size),
    "our fields": lambda size: fill(b"X-Spam-Flag: NO\n", size),
    "long field names": lambda size: numbered(b"X-@" + b"spa" * 20 + b": a\n", size),
    "encoded words": field(b"Subject", b"=?gbk?B?gYE=?= =?big5?Q?=A4?="),
    "unclosed words": field(b"Subject", b"=?a?q?"),
    "tags": field(b"Subject", b"[SPAM] "),
    "comments in From": field(b"From", b'(("'),
    "parameters": field(b"Content-Type", b';a*1*="'),
    "results": lambda size: fill(b"Authentication-Results: mx;" + b"a=b ((;" * 300 + b"\n", size),
    "hops": lambda size: fill(b"Received: " + b"from [a " * 60 + b"\n", size),
    "part fields": parts(b"--b\nContent-Type: a/b" + b";name*1*=a" * 20 + b"\n\n"),
    "endless part fields": lambda size: MIXED + b"--b\n" + fill(b"a: text/html\n--c\n", size),
    "parts without a blank line": parts(b"--b\na: b\n"),
    "parts without fields": parts(b"--b\n" + b"a\n" * 50),
    "dashes": parts(b"\n-"),
    "open brackets": page(b"", b"<"),
    "unclosed tags": page(b"", b"<a "),
    "unclosed quotes": page(b"", b"<a b=\"c>='"),
    "unclosed comments": page(b"", b"<!--"),
    "brackets in a comment": page(b"<!--", b">"),
    "brackets in a style": page(b"<style>", b"<"),
    "style rules": lambda size: (
        HTML + b"<style>" + numbered(b".a@,.b,.c{display:none;top:@}", size) + b"</style>"
    ),
    "colons": page(b"<a style=", b":", b">"),
    "deep elements": page(b"<p hidden>", b"<div></i>"),
    "deep suspects": page(
        b"<div>" * 30 + b"<p style=font:0;color:#fff;visibility:hidden><b style=visibility:visible;font:9px>",
        b"<i style=color:inherit>x",
    ),
    "suspects in one tag": page(b"<p style=", b"hidden;font:0;color:#fff;", b">"),
    "suspect classes": lambda size: (
        HTML
        + b"<style>"
        + numbered(b".a@{top:-999px;font:0;color:#fff}", 600)
        + b"</style>"
        + numbered(b'<i class="a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 b@">x', size)
    ),
    "long class names": page(
        b"<style>"
        + numbered(b"." + b"a" * 40 + b"@" + b"a" * 40 + b"{top:-999px;font:0;color:#fff}", 2000)
        + b"</style><p class=",
        b"a",
        b">",
    ),
    "distinct styles": several_pages(b'<i style="color:#fff;top:@;left:1;font:@px">x'),
    "distinct links": several_pages(b'<a href="http://a@.example.net">a@.example.org</a>'),
    "entities": several_pages(b"&a@;&bb&cc&dd"),
    "long entity": page(b"&#", b"9", b";"),
    "urls": text(b"ascii", b"http://www."),
    "punycode": text(b"punycode", b"a-\xff"),
    "idna": text(b"idna", b"xn--\xff."),
    "invalid utf-8": text(b"utf-8", b"\xff\xc0"),
    "invalid gbk": text(b"gbk", b"\x81 "),
    "mixed scripts": text(b"utf-8", "aа aж 𝐚\u200b\u00a0".encode()),
    "quoted-printable": lambda size: (
        HEAD + b"Content-Transfer-Encoding: quoted-printable\n\n" + fill(b"=\r=0", size)
    ),
}

"""The quoted message in the text of an inline forward.

It is found by its shape, which is the same in every language: a block of "label: value" lines with
a time in it, a line that introduces a quotation, or lines that begin with ">".
"""

import re
from dataclasses import dataclass

from spamd.likeness.letters import squeeze
from spamd.likeness.overlap import ENOUGH_TEXT
from spamd.mail.domains import address_domain
from spamd.mail.subjects import FORWARD_PREFIX

# Yahoo runs the next label into an address, as in "sales@example.netTo:".
ADDRESS = re.compile(
    r"(?<![\w.+=%#&-])[\w.+=%#&-][\w.+=%#&'$!~-]{0,120}+@(?:[\w-]++\.)+(?:[A-Za-z][a-z0-9-]++|[A-Z]++)",
    re.ASCII,
)

_IN_BRACKETS = re.compile(rf"[^<:：]{{0,60}}<({ADDRESS.pattern})", re.ASCII)
_FIELD = re.compile(r"[>*\s]*+[^\W\d][^:：/@<\d]{0,30}+[:：](?!//)[*\s]*+(.*)")
_TIME = re.compile(r"\d[:：.h]\d\d(?!\d)|(?<!\d)(?:19|20)\d\d(?!\d)")
_CLOCK = re.compile(r"\d[:：.h]\d\d(?!\d)")
_QUOTE_MARKS = re.compile(r"^[> ]*> ?")
_RULE = re.compile(r"\s*+[-_=*]{8,}\s*+$")
_MAX_LINES = 1500
_MAX_LINES_ABOVE = 200
_MAX_NESTED = 4
_MAX_COMMENT_BYTES = 150


@dataclass(frozen=True, slots=True)
class Quote:
    heading: str  # the quoted fields, or the line that introduces the quotation
    text: str
    subject: str = ""  # the quoted field that the forward's own Subject ends with
    sender: str = ""


def find_quotes(texts: list[str], subject: str, name: str, address: str) -> tuple[Quote, ...]:
    """In the form of a forward's text that shows them best, given its Subject and its sender.

    The outermost comes first. Each is without the comment above it and the signature below.
    """
    forms = [quotes for text in reversed(texts) if (quotes := _quotes_in(text, subject, name, address))]
    # Plain text is first among equals, because it shows best where a quotation ends.
    return max(forms, key=lambda x: (bool(x[0].heading), len(x[0].text) >= ENOUGH_TEXT), default=())


def _quotes_in(text: str, subject: str, name: str, address: str) -> tuple[Quote, ...]:
    """A quotation inside another counts only if the outer message just passes it on."""
    lines, reporter = text.split("\n", _MAX_LINES)[:_MAX_LINES], (name, address)
    quotes: list[Quote] = []
    longest_comment = len(text.encode())
    while longest_comment and len(quotes) < _MAX_NESTED and (span := _heading_span(lines, subject)):
        start, end = span
        if len(squeeze("".join(lines[:start]))) > longest_comment:
            break
        heading, lines = "\n".join(lines[start:end]), lines[end:]
        quoted_subject = _quoted_subject(heading, subject)
        sender = _quoted_sender(heading, quoted_subject)
        quotes.append(Quote(heading, _quoted(lines, reporter), quoted_subject, sender))
        if sender and address_domain(sender) != address_domain(address):
            longest_comment = _MAX_COMMENT_BYTES if FORWARD_PREFIX.match(quoted_subject) else 0
    if quotes:
        return tuple(quotes)
    first = next((at for at, line in enumerate(lines) if line.startswith(">")), None)
    return () if first is None else (Quote("", _quoted(lines[first:], reporter)),)


def _heading_span(lines: list[str], subject: str) -> tuple[int, int] | None:
    for start in range(min(len(lines), _MAX_LINES_ABOVE)):
        if end := _fields_end(lines, start, subject) or _introduction_end(lines, start):
            return start, end
    return None


def _quoted_sender(heading: str, subject: str) -> str:
    """Every client names the sender before the recipients, but some give only the sender's name."""
    lines = heading.split("\n")
    for line in lines[: 1 if len(lines) > 2 and not _CLOCK.search(lines[1]) else 3]:
        is_subject = len(lines) > 2 and subject and line.endswith(subject)
        if not is_subject and (address := ADDRESS.search(line)):
            # An address in front of one in brackets is only a display name.
            real = None if "<" in line[: address.start()] else _IN_BRACKETS.match(line, address.end())
            return (real[1] if real else address[0]).lower()
    return ""


def _quoted_subject(heading: str, own_subject: str) -> str:
    own = squeeze(own_subject)
    values = (field[1] for line in heading.split("\n") if (field := _FIELD.match(line)))
    return max((value for value in values if own.endswith(squeeze(value) or b" ")), key=len, default="")


def _introduction_end(lines: list[str], start: int) -> int:
    """Past a line such as "On DATE, SENDER wrote:" at `start`; 0 if there is none."""
    line = lines[start][:1000].rstrip()
    if not _CLOCK.search(line):
        return 0
    if line.endswith((":", "：")) and len(line) < 250 and len(_TIME.findall(line)) + line.count("@") > 1:
        return start + 1
    if line.count(":") + line.count("：") >= 5 and "@" in line:  # all the fields on one line
        return start + 1
    following = "".join(lines[start + 1 : start + 2]).rstrip()
    is_wrapped = following.endswith((":", "：")) and len(following) < 80 and "@" in line + following
    return start + 2 if is_wrapped else 0


def _fields_end(lines: list[str], start: int, subject: str) -> int:
    """Past a block of quoted fields at `start`; 0 if there is none. A signature has fields, but no time."""
    end, fields = start, 0
    for at in range(start, min(len(lines), start + 25)):
        if lines[at].startswith(">") and not lines[start].startswith(">"):
            break  # the quoted message begins with a quotation of its own
        line = lines[at][:300].strip("> \t")
        if (field := _FIELD.match(line)) and (field[1] or fields):
            end, fields = at + 1, fields + 1
        elif not line or at == start or (at > end and "@" not in line):  # a wrapped value may come between
            break
    if fields < 2:
        return 0
    block = "\n".join(line[:300] for line in lines[start:end])
    if fields >= 3 and _CLOCK.search(block) and ("@" in block or fields > 3):
        return end
    is_marked = start > 0 and lines[start - 1].lstrip("> ").startswith(("---", "___"))
    names_sender = "@" in lines[start] and is_marked and "://" not in block
    return end if names_sender or ("@" in block and _quoted_subject(block, subject)) else 0


def _quoted(lines: list[str], reporter: tuple[str, str]) -> str:
    filled = [line for line in lines if line.strip()]
    for mark in (">", "    "):
        if (
            filled
            and filled[0].startswith(mark)
            and (mark == ">" or all(line.startswith(mark) for line in filled[:3]))
        ):
            end = next(
                (at for at, line in enumerate(lines) if line.strip() and not line.startswith(mark)), None
            )
            return "\n".join(_QUOTE_MARKS.sub("", line).strip() for line in lines[:end]).strip()
    return "\n".join(lines[: _signature_start(lines, reporter)]).strip()


def _signature_start(lines: list[str], reporter: tuple[str, str]) -> int:
    """At a "-- " line or a rule, or at the paragraph that names the reporter or the reporter's domain."""
    name, address = reporter
    marks = [mark.lower() for mark in (name, address.rpartition("@")[2]) if len(mark) > 3]
    seen = paragraph = 0
    for at, line in enumerate(lines):
        is_near_end = len(lines) - at < 30
        if line.rstrip() == "--" or (seen >= ENOUGH_TEXT and is_near_end and _RULE.match(line)):
            return at
        if not line.strip():
            paragraph = at if at < 2 or len(lines[at - 1]) > 20 or lines[at - 2].strip() else paragraph
        elif not seen and is_near_end and line.strip() == name:
            return at  # the message had no text
        elif seen >= ENOUGH_TEXT and is_near_end and any(mark in line.lower() for mark in marks):
            return paragraph if paragraph and at - paragraph < 8 and any(lines[:paragraph]) else at
        seen += len(squeeze(line))
    return len(lines)

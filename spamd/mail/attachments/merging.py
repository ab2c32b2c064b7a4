"""What was found in a message's files joins its text and links, within the room that the body alone had."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec

from spamd.mail.attachments.finding import FileFinding
from spamd.mail.excerpt import Attached, Excerpt
from spamd.mail.text.bounds import both_ends, fair_share, first_and_last
from spamd.mail.text.links import MAX_LINKS, kept_links, links_in
from spamd.mail.text.visible import plain_text

_DIGEST_LENGTH = 16


class Named(NamedTuple):
    name: str
    finding: FileFinding


def with_files(excerpt: Excerpt, found: list[Named], limit: int) -> Excerpt:
    """The body and each file get a fair share, so that a long one hides no other."""
    texts = [plain_text("\n".join(x.finding.texts).encode(errors="ignore"), limit, set()) for x in found]
    links = [*_new_links(excerpt, found, texts)]
    body = excerpt.text.encode()
    size = fair_share([len(x) for x in (body, *texts) if x], limit - sum(map(bool, texts)))
    count = fair_share([len(x) for x in (excerpt.links, *links) if x], MAX_LINKS)
    own, *shown = (both_ends(x, size, seam=b" ").decode("utf-8", "ignore") for x in (body, *texts))
    own_links, *kept = (first_and_last([*x], count) for x in (excerpt.links, *links))
    files = tuple(
        Attached(
            name=name,
            digest=finding.digest[:_DIGEST_LENGTH],
            lines=text.count("\n") + bool(text),
            links=len(its_links),
            signs=tuple(sorted(finding.signs)),
        )
        for (name, finding), text, its_links in zip(found, shown, kept, strict=True)
    )
    return msgspec.structs.replace(
        excerpt,
        text="\n".join(filter(None, (own, *shown))),
        links=tuple(link for each in (own_links, *kept) for link in each),
        signs=tuple(sorted({*excerpt.signs, *(sign for file in files for sign in file.signs)})),
        files=files,
    )


def without_files(excerpt: Excerpt) -> Excerpt:
    """As if no file had been opened, but for what a long body gave up to make room."""
    return msgspec.structs.replace(excerpt, text=excerpt.body_text, links=excerpt.body_links, files=())


def findings_in(excerpt: Excerpt) -> list[Named]:
    """What `with_files` has kept of each file."""
    links = iter(excerpt.links[len(excerpt.body_links) :])
    return [
        Named(file.name, FileFinding(file.digest, [text], [*islice(links, file.links)], set(file.signs)))
        for file, text in zip(excerpt.files, excerpt.texts[1:], strict=True)
    ]


def _new_links(excerpt: Excerpt, found: list[Named], texts: list[bytes]) -> Iterator[list[str]]:
    seen = set(excerpt.links)
    for (_, finding), text in zip(found, texts, strict=True):
        links = kept_links(links_in(" ".join(finding.links).encode(errors="ignore") + b" " + text))
        yield [link for link in links if link not in seen]
        seen.update(links)

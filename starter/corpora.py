"""The public corpora, and the parts into which they are split so that a starter can be measured.

`inbox` is made of `list` and `wanted`, so those three are split together into `early` and `late`: the
list's mail by its order of arrival, and the wanted mail by its sender's domain.
"""

import csv
import functools
import lzma
import tarfile
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from spamd.evaluate.sample import Sample
from spamd.mail.domains import address_domain
from spamd.mail.excerpt import Excerpt
from spamd.mail.reader import read_excerpt

_HALVES = ("early", "late")
PARTS = ("spamassassin", "enron", *_HALVES)
# Not `list`: its footer ends all its spam and few of its patches, and would be learned as spam.
_LEARNED = ("spamassassin", "enron", "inbox")
_POST_LENGTHS = (300, 800, 2000)


@dataclass(frozen=True)
class PublicMail:
    label: str
    kind: str  # spam, list, newsletter, bounce or notice; in the old corpora, their name
    part: str
    raw: bytes
    excerpt: Excerpt

    @property
    def sample(self) -> Sample:
        return Sample(self.label, self.raw)


@functools.cache
def read(folder: Path, name: str) -> list[PublicMail]:
    """In delivery order, from NAME.tar.xz."""
    with tarfile.open(folder / f"{name}.tar.xz") as archive:
        files = {x.name: file.read() for x in archive if (file := archive.extractfile(x))}
    listed = [line.split(" ", 1) for line in files[f"{name}/index"].decode().splitlines()]
    raws = [files[f"{name}/{path}"] for _, path in listed]
    excerpts = list(map(read_excerpt, raws))
    kinds = [name if name in PARTS else path.rpartition("-")[2] for _, path in listed]
    if name == "list":
        parts = [_HALVES[2 * position // len(listed)] for position in range(len(listed))]
    elif name == "wanted":
        domains = [address_domain(x.sender) for x in excerpts]
        dealt = {domain: _HALVES[rank % 2] for rank, (domain, _) in enumerate(Counter(domains).most_common())}
        parts = [dealt[domain] for domain in domains]
    elif name == "inbox":
        by_id = {x.excerpt.message_id: x.part for x in read(folder, "list")}
        by_domain = {address_domain(x.excerpt.sender): x.part for x in read(folder, "wanted")}
        parts = [
            by_id[x.message_id] if kind in ("list", "spam") else by_domain[address_domain(x.sender)]
            for x, kind in zip(excerpts, kinds, strict=True)
        ]
    else:
        parts = kinds
    return list(map(PublicMail, [label for label, _ in listed], kinds, parts, raws, excerpts))


def to_learn(folder: Path, without: Collection[str] = ()) -> list[PublicMail]:
    """All but these parts, and whatever else their senders wrote."""
    mail = [x for name in _LEARNED for x in read(folder, name)]
    senders = {x.excerpt.sender for x in mail if x.part in without}
    return [x for x in mail if x.part not in without and x.excerpt.sender not in senders]


def blog_posts(folder: Path) -> list[str]:
    """The beginnings of everyday prose on every subject, in lengths that mail has."""
    with lzma.open(folder / "blog-gender.csv.xz", "rt", encoding="utf-8", newline="") as file:
        posts = [row["text"].strip() for row in csv.DictReader(file)]
    return [post[: _POST_LENGTHS[number % len(_POST_LENGTHS)]] for number, post in enumerate(posts) if post]

"""An excerpt to runs of hashed tokens, each with the place that it came from."""

import functools
import string
import zlib
from collections.abc import Callable
from enum import IntEnum

import msgspec
import numpy as np

from spamd.config.learning import FeatureSettings
from spamd.features.hashing import Splitter, grams, paired
from spamd.features.signs import signs_of
from spamd.features.vector import Indexes, Keys
from spamd.mail.excerpt import Excerpt

HEADER_SHAPE_SPAN = 1300
SHAPE_LENGTH = 8
MARKUP_SPAN = 1500
LINK_SPAN = 80

_SHAPES = bytes.maketrans(
    (string.ascii_lowercase + string.ascii_uppercase + string.digits).encode(),
    b"a" * 26 + b"A" * 26 + b"0" * 10,
)
_START_MARKER, _END_MARKER = np.array([[0x3C733E00], [0x3C2F733E]], np.uint32)


class Kind(IntEnum):
    """At most 16. The first three are of the text."""

    WORD = 0
    BIGRAM = 1
    GRAM = 2
    HEADER_WORD = 3
    HEADER_SHAPE = 4  # an n-gram with all letters and all digits alike, which tells programs apart
    MARKUP_WORD = 5
    LINK_WORD = 6
    SIGN = 7
    LENGTH = 8


class Run(msgspec.Struct, frozen=True, eq=False, gc=False):
    kind: Kind
    hashes: Keys
    starts: Indexes | None  # in the data, of each token's last word; None for n-grams and signs


class Tokens(msgspec.Struct, frozen=True, eq=False, gc=False):
    data: bytes  # headers, links, markup, subject and text, in that order
    links_at: int
    markup_at: int
    subject_at: int
    text_at: int
    signs: list[str]
    word_count: int  # of subject and text
    runs: list[Run]


class Tokenizer:
    def __init__(self, settings: FeatureSettings) -> None:
        self.splitter = Splitter(string.punctuation) if settings.punctuation else Splitter()
        self._settings = settings
        self._groups = frozenset(settings.groups)
        self._stop_words = self.splitter.split(" ".join(("", *settings.stop_words, "")).encode())[0]
        self._stem = _stemmer(settings.stemmer) if settings.stemmer else None

    def tokenize(self, excerpt: Excerpt) -> Tokens:
        links = "".join([link[:LINK_SPAN] + "\n" for link in excerpt.links]).encode()
        tags = excerpt.markup[:MARKUP_SPAN]
        subject = excerpt.subject.encode() + b"\n" if excerpt.subject else b""
        data = b"".join((b"\n", excerpt.headers, b"\n", links, tags, b"\n", subject, excerpt.text.encode()))
        links_at = len(excerpt.headers) + 2
        markup_at = links_at + len(links)
        subject_at = markup_at + len(tags) + 1
        text_at = subject_at + len(subject)

        hashes, starts = self.splitter.split(data)
        link, markup, title = starts.searchsorted((links_at, markup_at, subject_at)).tolist()
        groups = self._groups
        runs = self._of_text(data, subject_at, hashes[title:], starts[title:])
        if "headers" in groups and link:
            shapes = grams(excerpt.headers[:HEADER_SHAPE_SPAN].translate(_SHAPES), SHAPE_LENGTH)
            runs += Run(Kind.HEADER_WORD, hashes[:link], starts[:link]), Run(Kind.HEADER_SHAPE, shapes, None)
        if "links" in groups and links:
            runs.append(Run(Kind.LINK_WORD, hashes[link:markup], starts[link:markup]))
        if "markup" in groups and title > markup:
            runs.append(Run(Kind.MARKUP_WORD, hashes[markup:title], starts[markup:title]))
        signs = signs_of(excerpt) if "signs" in groups else []
        runs.append(Run(Kind.SIGN, hash_signs(signs), None))
        if "length" in groups:
            runs.append(Run(Kind.LENGTH, _START_MARKER, None))
        return Tokens(data, links_at, markup_at, subject_at, text_at, signs, len(starts) - title, runs)

    def _of_text(self, data: bytes, at: int, hashes: Keys, starts: Indexes) -> list[Run]:
        settings, runs = self._settings, []
        if settings.stop_words:
            kept = ~np.isin(hashes, self._stop_words)
            hashes, starts = hashes[kept], starts[kept]
        if self._stem:
            stems = [self._stem(self.splitter.word_at(data, start)) for start in starts.tolist()]
            hashes = np.array(stems, np.uint32)
        if "words" in self._groups:
            runs.append(Run(Kind.WORD, hashes, starts))
        if "bigrams" in self._groups:
            if settings.boundaries:
                hashes = np.concatenate((_START_MARKER, hashes, _END_MARKER))
                starts = np.concatenate(([at], starts, [len(data)]))
            runs.append(Run(Kind.BIGRAM, paired(hashes[:-1], hashes[1:]), starts[1:]))
        if "grams" in self._groups:
            runs.append(Run(Kind.GRAM, grams(data[at : at + settings.gram_span], settings.gram_length), None))
        return runs


def hash_signs(signs: list[str]) -> Keys:
    return np.array(list(map(zlib.crc32, map(str.encode, signs))), np.uint32)


def _stemmer(language: str) -> Callable[[bytes], int]:
    import snowballstemmer

    @functools.lru_cache(50_000)
    def hash_of_stem(word: bytes) -> int:
        # A stemmer keeps state while it works, so threads cannot share one.
        stem = snowballstemmer.stemmer(language).stemWord(word[:40].decode(errors="ignore").lower())
        return zlib.crc32(stem.encode())

    return hash_of_stem

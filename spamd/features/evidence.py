"""Features back to the words, links and header lines that they came from."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamd.features.cells import Kind
from spamd.features.extract import Extractor
from spamd.features.keys import HASH_MASK, keys_of
from spamd.features.tokens import GAP, SECTIONS, TokenRun, Tokens
from spamd.features.vector import Features
from spamd.mail.excerpt import Excerpt
from spamd.mail.headers import decoded_line

Place = Literal["subject", "text", "header", "link", "markup", "sign"]
Span = tuple[int, int]

# A link, a word or address, or a run of telling marks. In a script without spaces only a dictionary could
# tell where a word ends, so the whole run up to the next punctuation stays together.
_WIDE = r"\u0e00-\u0eff\u3005\u3040-\u9fff"
_LETTER = rf"(?:[^\W{_WIDE}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"  # with vowel signs
_WORD = re.compile(
    rf"https?://[^\s<>\"]+|[{_WIDE}]+|[$]?{_LETTER}+(?:['’.@-]{_LETTER}+)*|[!$%]+", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: Place
    text: str
    spans: tuple[Span, ...]  # in characters of the excerpt's subject or text; empty for other kinds
    shares: NDArray[np.float64]


class _Piece(NamedTuple):
    start: int  # in the tokens' data
    kind: Place
    text: str
    span: Span | None = None


def explain(
    extractor: Extractor, excerpt: Excerpt, features: Features, shares: NDArray[np.float64]
) -> list[Evidence]:
    """Sums `shares`, whose last axis runs over the features, by readable piece of the message.

    Nothing is lost or counted twice. An n-gram is credited to the word that it lies in, a pair to both
    of its words, and a feature that occurs several times to each place in equal parts.
    """
    tokens = extractor.tokenizer.tokenize(excerpt)
    pieces = list(_pieces(tokens, excerpt))
    places = np.concatenate(
        [_places(run, tokens, extractor.settings.gram_length) for run in tokens.runs], axis=1
    )
    starts = np.array([piece.start for piece in pieces])
    owners = np.maximum(starts.searchsorted(places, "right") - 1, 0)
    indexes = (features.keys & HASH_MASK).searchsorted(keys_of(tokens.runs) & HASH_MASK)
    parts = shares[..., indexes] / (len(places) * np.bincount(indexes)[indexes])
    totals = np.zeros((len(pieces), *shares.shape[:-1]))
    for owner in owners:
        np.add.at(totals, owner, np.moveaxis(parts, -1, 0))

    alike = defaultdict(list)
    for number in np.unique(owners).tolist():
        alike[pieces[number].kind, pieces[number].text.casefold()].append(number)
    return [
        Evidence(
            kind,
            pieces[same[0]].text,
            tuple(x for n in same if (x := pieces[n].span)),
            totals[same].sum(axis=0),
        )
        for (kind, _), same in alike.items()
    ]


def _places(run: TokenRun, tokens: Tokens, gram_length: int) -> NDArray[np.intp]:
    """Two places in the data for each token. Signs are given places past its end."""
    if run.places is not None:
        last = run.places
        if run.kind is Kind.BIGRAM and len(last):
            return np.stack((np.concatenate(([0], last[:-1])), last))
        return np.stack((last, last))
    if run.kind in SECTIONS.values():
        first_word = tokens.words_before[list(SECTIONS.values()).index(run.kind)]
        return np.stack((tokens.starts[first_word : first_word + len(run.hashes)],) * 2)
    numbers = np.arange(len(run.hashes))
    first = {
        Kind.GRAM: gram_length // 2,
        Kind.LENGTH: len(tokens.data),
        Kind.SIGN: len(tokens.data) + 1,
    }[run.kind]
    return np.stack((first + numbers, first + numbers))


def _pieces(tokens: Tokens, excerpt: Excerpt) -> Iterator[_Piece]:
    """In the order of the data. Each reaches up to the next."""
    data, (headers_at, links_at, markup_at, end) = tokens.data, tokens.ends
    yield from _words("subject", excerpt.subject, 0)
    yield from _words("text", excerpt.text, headers_at - 1 - len(excerpt.text.encode()))
    lines = _parts(data, headers_at, links_at, b"\n")
    yield from (_Piece(at, "header", decoded_line(line)) for at, line in lines)
    links = _parts(data, links_at, markup_at, b"\n")
    yield from (_Piece(at, "link", link.decode(errors="replace")) for at, link in links)
    tags = _parts(data, markup_at, end - len(GAP), b">")
    yield from (_Piece(at, "markup", tag.decode(errors="replace") + ">") for at, tag in tags)
    names = [f"{tokens.words_before[0]} words", *tokens.signs]
    yield from (_Piece(at, "sign", name) for at, name in enumerate(names, len(data)))


def _parts(data: bytes, start: int, end: int, separator: bytes) -> Iterator[tuple[int, bytes]]:
    for part in data[start:end].split(separator):
        if part.strip():
            yield start, part
        start += len(part) + 1


def _words(kind: Place, text: str, at: int) -> Iterator[_Piece]:
    offsets = list(itertools.accumulate((len(x.encode()) for x in text), initial=at))
    for word in _WORD.finditer(text):
        is_link = word[0].lower().startswith(("http://", "https://"))
        yield _Piece(
            offsets[word.start()], "link" if is_link else kind, word[0], None if is_link else word.span()
        )

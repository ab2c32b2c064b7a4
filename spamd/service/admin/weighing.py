"""The model's score for one message, taken apart in points that add up to it."""

import re
from dataclasses import dataclass

import numpy as np

from spamd.features import evidence
from spamd.features.extract import Extractor
from spamd.mail.excerpt import Excerpt
from spamd.model.model import Model
from spamd.model.strongest import unpack_strongest
from spamd.service.admin.meanings import meaning_of
from spamd.service.admin.sources import files_with
from spamd.service.scan.policy import Policy

FAINTEST = 0.005  # less would print as 0.00
LONGEST_CLUE = 90
_STEP = 1e-5


@dataclass(frozen=True, slots=True)
class Clue:
    kind: str  # word, link, header and so on
    text: str
    points: float  # above 0 for spam
    field: str = ""  # "subject" or "text", if it stands in one of them
    spans: tuple[tuple[int, int], ...] = ()  # where, in characters
    file: str = ""  # the attachments that it is in, if it is not in the body

    @property
    def meaning(self) -> str:
        return meaning_of(self.text) if self.kind == "sign" else self.text


@dataclass(frozen=True, slots=True)
class Weighing:
    score: float
    baseline: float  # what no piece of the message accounts for
    shares: dict[str, float]  # by model; with the baseline, they add up to the score
    clues: list[Clue]  # strongest first; with the baseline, so do these
    is_by_passage: bool  # the rest of the text looked like padding, and was left out


def weigh(model: Model, extractor: Extractor, policy: Policy, excerpt: Excerpt, user: str | None) -> Weighing:
    features = extractor.extract(excerpt)
    parts = model.contributions(features, user)
    models = {"naive Bayes": parts.bayes, "logistic regression": parts.logistic}
    extras = {
        "the starter": parts.starter,
        "built-in hints": parts.hints,
        "the recipient's taste": parts.taste,
    }
    models |= {name: shares for name, shares in extras.items() if shares.any()}
    together = np.sum(list(models.values()), axis=0)
    score, slopes = _tangent(policy, together.sum(axis=1) + parts.constant)
    shares = {name: float(slopes @ x.sum(axis=1)) for name, x in models.items()}
    clues = [_clue(x, excerpt) for x in evidence.explain(extractor, excerpt, features, slopes @ together)]
    if parts.of_origin:
        of_origin = [Clue("sender", text, float(slopes[1] * x)) for text, x in parts.of_origin.items()]
        clues += of_origin
        shares["who sent it"] = sum(clue.points for clue in of_origin)
    clues.sort(key=lambda clue: -abs(clue.points))
    return Weighing(score, score - sum(shares.values()), shares, clues, parts.is_by_passage)


def clues_kept(extractor: Extractor, excerpt: Excerpt, packed: bytes) -> list[Clue]:
    """What weighed most on arrival, strongest first. Their points give only the side and the order."""
    features, (keys, kept) = extractor.extract(excerpt), unpack_strongest(packed)
    by_key = dict(zip(keys.tolist(), kept.tolist(), strict=True))
    terms = np.array([by_key.get(key, 0.0) for key in features.keys.tolist()])
    found = evidence.explain(extractor, excerpt, features, terms)
    clues = [_clue(x, excerpt) for x in found if x.shares]
    clues += [Clue("sender", x.text, by_key[x.key]) for x in features.origin.pieces if by_key.get(x.key)]
    return sorted(clues, key=lambda clue: -abs(clue.points))


def _tangent(policy: Policy, log_odds: np.ndarray) -> tuple[float, np.ndarray]:
    """The score, and its points per unit of each label's log-odds.

    With ham and spam alone the score is linear. With further labels it bends, and the baseline takes up
    the difference.
    """
    nudged = log_odds + _STEP * np.eye(len(log_odds))
    score, *others = (policy.weigh(tuple(x.tolist()))[1] for x in (log_odds, *nudged))
    return score, (np.array(others) - score) / _STEP


def _clue(found: evidence.Evidence, excerpt: Excerpt) -> Clue:
    text = found.text if len(found.text) <= LONGEST_CLUE else found.text[: LONGEST_CLUE - 1] + "…"
    kind, points = "word" if found.kind == "text" else found.kind, float(found.shares)
    file = files_with(found, excerpt)
    if found.kind == "link" and found.text in excerpt.text:
        spans = tuple(match.span() for match in re.finditer(re.escape(found.text), excerpt.text))
        return Clue(kind, text, points, "text", spans, file)
    return Clue(kind, text, points, found.kind if found.spans else "", found.spans, file)

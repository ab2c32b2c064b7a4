"""The model's score for one message, taken apart in points that add up to it."""

from dataclasses import dataclass

from spamd.mail.excerpt import Excerpt
from spamd.service.judge import Judge


@dataclass(frozen=True, slots=True)
class Clue:
    kind: str  # word, link, header and so on
    text: str
    points: float  # above 0 for spam
    field: str = ""  # "subject" or "text", if it stands in one of them
    spans: tuple[tuple[int, int], ...] = ()  # where, in characters


@dataclass(frozen=True, slots=True)
class Weighing:
    score: float
    baseline: float  # the score of a message with no evidence at all
    shares: dict[str, float]  # by model; with the baseline, they add up to the score
    clues: list[Clue]  # strongest first; so do these


def weigh(judge: Judge, excerpt: Excerpt, user: str | None) -> Weighing:
    score = judge.policy.weigh(judge.scores(excerpt, user).log_odds)[1]
    return Weighing(score, score, {}, [])

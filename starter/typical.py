"""Typical good mail of each kind and language, drawn from naive Bayes's model of it. None is real."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from spamd.features.keys import HASH_MASK
from spamd.features.vector import Features
from starter.letters import Letter

DRAWN = 300
LEAST_IN_GROUP = 10  # letters
LEAST_SHARE = 0.03  # of a group's letters that have a feature, and three of them in any case
ENGLISH = 10  # times the share of another language


def typical_good_mail(
    letters: Sequence[Letter], features: Sequence[Features], weights: Sequence[float]
) -> list[Features]:
    """Each kind and language is drawn by its weight in training."""
    groups = defaultdict(list)
    for letter, own, weight in zip(letters, features, weights, strict=True):
        if letter.label == "ham":
            groups[letter.kind, letter.language].append(
                (own, weight * (ENGLISH if letter.language == "en" else 1))
            )
    large = [group for group in groups.values() if len(group) >= LEAST_IN_GROUP]
    shares = np.array([sum(weight for _, weight in group) for group in large])
    counts = np.diff(np.rint(DRAWN * shares.cumsum() / shares.sum()), prepend=0).astype(int)
    chance = np.random.RandomState(0)  # its stream never changes between versions of numpy
    return [
        x
        for group, count in zip(large, counts, strict=True)
        for x in _drawn([x for x, _ in group], count, chance)
    ]


def _drawn(group: list[Features], count: int, chance: np.random.RandomState) -> list[Features]:
    keys, values = np.concatenate([x.keys for x in group]), np.concatenate([x.values for x in group])
    hashes, owners, having = np.unique(keys & HASH_MASK, return_inverse=True, return_counts=True)
    means = (np.bincount(owners, values) / having).astype(np.float32)
    shares = having / len(group) * (having >= max(3, LEAST_SHARE * len(group)))
    draws = (chance.random_sample(len(hashes)) < shares for _ in range(count))
    return [Features(hashes[draw], means[draw]) for draw in draws]

"""The score in the headers, as a linear function of the log-odds."""

import math

DEFAULT_THRESHOLD = 5.0
OPERATING_POINT = math.log(10)  # a false positive is as bad as ten misses
POINTS_PER_LOG_ODDS = 1.0


def to_score(log_odds: float) -> float:
    """
    >>> to_score(math.log(10))
    5.0
    """
    return DEFAULT_THRESHOLD + POINTS_PER_LOG_ODDS * (log_odds - OPERATING_POINT)


def to_log_odds(score: float) -> float:
    return OPERATING_POINT + (score - DEFAULT_THRESHOLD) / POINTS_PER_LOG_ODDS

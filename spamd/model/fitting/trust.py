"""How much one user's lessons may move the model that everyone shares.

A lesson's surprise is the shared model's log loss on it, in nats. A mistake that a user reports is nearly
always a close call, with a surprise of 1 to 3, and a reversed report has 5 to 15. Each lesson costs the
square of its surprise. Reports, replies and silence draw on one account, which recovers with time.
Replies are also counted, since a user can send any number, and wrong ones need not be surprising.
"""

import math
import statistics
import zlib
from typing import TypeVar

import msgspec

from spamd.lesson import DAY, Source
from spamd.model.scale import OPERATING_POINT

DISBELIEF = 5.5  # the surprise at which a lesson counts half, from a user who has spent nothing
BUDGET = 12.0  # spending this much lowers that by one
HALF_LIFE = DAY  # of what was spent
CROWD = 5  # the latest users to report, whose median surprise tells how far anyone's report can be believed
MAX_USERS = 20_000

T = TypeVar("T")


def name_hash(user: str) -> int:
    return zlib.crc32(user.encode(errors="surrogatepass"))


class Trust(msgspec.Struct):
    """Users are known by a hash of their name."""

    accounts: dict[int, tuple[float, float, float]] = {}  # what each has spent, their replies, as of when
    crowd: dict[int, float] = {}  # the surprise of each one's latest report

    def weigh(
        self,
        user: str,
        support: float,
        is_ham: bool,
        source: Source,
        time: float,
        starter: float = -math.inf,
    ) -> float:
        """The lesson's weight, from 0 to 1. `support` is the shared model's log-odds for its label.

        `starter` is the starter's own for spam. Where it sides with a report of spam against the site's
        lessons, as with spam that came through a list, the report is no great surprise.
        """
        seconded = support if is_ham else max(support, starter - DISBELIEF)
        name, surprise = name_hash(user), _log_loss(seconded)
        spent, replies, then = self.accounts.get(name, (0.0, 0.0, time))
        left, is_reply = math.exp2(min(0.0, then - time) / HALF_LIFE), source is Source.REPLY
        spent, replies = spent * left + surprise**2, replies * left
        doubt = surprise + spent / BUDGET + is_reply * replies
        if is_ham:  # believing it wrongly costs a tenth as much
            doubt -= OPERATING_POINT
        if source is Source.REPORT:
            _renew(self.crowd, name, _log_loss(support), CROWD)
            doubt += statistics.median([*self.crowd.values(), *[0.0] * CROWD][:CROWD])
        weight = math.exp(-_log_loss(DISBELIEF - doubt))
        _renew(self.accounts, name, (spent, replies + is_reply * weight, time), MAX_USERS)
        return weight


def _log_loss(log_odds: float) -> float:
    return max(0.0, -log_odds) + math.log1p(math.exp(-abs(log_odds)))


def _renew(latest: dict[int, T], key: int, value: T, most: int) -> None:
    latest.pop(key, None)
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]

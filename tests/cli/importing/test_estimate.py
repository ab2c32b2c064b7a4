"""The estimate after an import must not flatter."""

import random
import string

import pytest

from spamd.config.settings import Settings
from spamd.evaluate import holdout
from spamd.evaluate.order import arrival_time
from spamd.lesson import Source
from spamd.mail.mime.fields import read_fields
from spamd.mailboxes.stored import Stored
from spamd.service.scan.reading import Reader, make_lesson
from tests.rigs import letters


def estimate(ham, spam):
    def lesson(pair):
        return make_lesson(Reader(Settings())(pair[1]), pair[0], Source.IMPORT, 0)

    mail = {label: [(label, raw) for raw in raws] for label, raws in (("ham", ham), ("spam", spam))}
    return holdout.estimate(mail, lesson, Settings())


def noise(seed, copy=0):
    """Nothing tells its label but having seen it."""
    choose = random.Random(seed).choices
    text = " ".join("".join(choose(string.ascii_lowercase, k=6)) for _ in range(60))
    return letters.letter("Notice", f"{text} {copy}", f"desk{copy}@example.net", number=copy)


def test_copies_of_the_newest_mail_are_kept_from_the_trial_model():
    def with_copies(first):
        return [noise(n) for n in range(first, first + 120)] + [noise(n, 1) for n in range(first, first + 30)]

    found = estimate(with_copies(0), with_copies(1000))
    assert found.taught == 2 * 90
    assert found.false_positives.wrong + found.missed.wrong >= 20


def test_one_campaign_is_too_little_to_tell():
    assert estimate(map(letters.ham, range(150)), map(letters.pitch, range(150))) is None


def test_a_change_in_the_newest_spam_shows():
    spam = [*map(letters.spam, range(120)), *map(letters.ham, range(500, 530))]
    found = estimate(map(letters.ham, range(150)), spam)
    assert found.missed.low_percent > 50
    assert found.false_positives.wrong == 0


def test_the_work_is_bounded(monkeypatch):
    monkeypatch.setattr(holdout, "MOST_SCORED", 25)
    monkeypatch.setattr(holdout, "MOST_TAUGHT", 60)
    found = estimate(map(letters.ham, range(200)), map(letters.spam, range(200)))
    assert (found.taught, found.false_positives.scored, found.missed.scored) == (120, 25, 25)


@pytest.mark.parametrize(
    ("headers", "time"),
    [
        (
            "Received: by b;\n 1 Jan 1970 02:00 +0100\nReceived: by a; 1 Jan 99 00:00\nDate: 1 Jan 38 00:00",
            3600,
        ),
        ("Received: by b\nDate: 2 Jan 1970 00:00:00 GMT", 86_400),
        ("Date: 1 Jan 99999999999999999999 00:00:00 GMT", 0),
        ("Date: soon", 0),
    ],
)
def test_the_newest_is_told_by_our_own_server_before_the_sender(headers, time):
    assert arrival_time(Stored(""), read_fields(f"{headers}\n\nHello\n".encode())) == time

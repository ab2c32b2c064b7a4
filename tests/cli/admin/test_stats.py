import time
from collections import Counter

import pytest

from spamd.lesson import DAY, Source
from spamd.service.admin.overview import overview
from spamd.service.envelope import Envelope
from spamd.service.learning.trainer import Trainer
from tests.rigs import letters
from tests.rigs.site import NO_HINTS


def test_an_empty_site_is_ready(desk):
    (stats,) = desk.json("stats")
    assert stats["ready"] and stats["needs"] == {"ham": 0, "spam": 0}


def test_an_empty_site_without_hints_lists_every_label_and_what_it_needs(new_desk):
    desk = new_desk(labels={"news": {}}, **NO_HINTS)
    (stats,) = desk.json("stats")
    assert stats["lessons"] == {"ham": 0, "spam": 0, "news": 0}
    assert not stats["ready"] and stats["needs"] == desk.trainer.model.needs
    assert stats["tagged_share"] == 0 and stats["database_bytes"] > 0
    assert "not ready: it needs" in desk.run("stats")


@pytest.mark.parametrize("source", list(Source))
def test_readiness_agrees_with_the_model(new_desk, source):
    desk = new_desk(**NO_HINTS)
    for number in range(0, 24, 4):
        desk.learn("spam", *map(letters.spam, range(number, number + 4)), source=Source.REPORT)
        desk.learn("ham", *map(letters.ham, range(number, number + 3)), source=source)
        desk.learn("spam", letters.ham(number))
        (stats,) = desk.json("stats")
        assert (stats["needs"], stats["ready"]) == (desk.trainer.model.needs, desk.trainer.model.ready)


def test_volume_and_mistakes_are_counted_by_day(new_desk, database_url, monkeypatch):
    desk = new_desk(database=database_url).train(30)
    for raw in (*map(letters.ham, range(6)), *map(letters.spam, range(2))):
        desk.receive(raw)
    desk.clock.sleep(2 * DAY)
    desk.report(letters.attached(letters.ham(0), letters.ham(1), letters.ham(2), letters.spam(1)))
    desk.report(letters.attached(letters.spam(0), letters.ham(2), to="ham@example.com"), "ham@example.com")
    desk.store.history.note_drift(desk.clock.now(), 0.25)
    monkeypatch.delattr(Trainer, "load")
    (stats,) = desk.json("stats")
    figures = ("messages", "tagged", "tagged_share", "misses", "false_positives")
    assert [stats[name] for name in figures] == [8, 2, 0.25, 2, 1]
    assert stats["lessons"] == {"ham": 32, "spam": 33} and stats["drift"][0]["error_rate"] == 0.25
    assert len(stats["periods"]) == 14 and not any(x["messages"] and x["misses"] for x in stats["periods"])
    text = desk.run("stats")
    assert "2 missed, 1 false positive\n" in text and "rose to 25.0%" in text and "\x1b" not in text


def test_the_error_rate_counts_each_mistake_once_and_looks_back(new_desk, database_url):
    desk = new_desk(database=database_url).train(30)
    desk.clock.sleep(-7 * DAY)
    for numbers in (range(10), range(10, 60)):
        for number in numbers:
            desk.deliver(letters.ham(number), letters.USER, letters.COLLEAGUE)
        for reader in (letters.USER, letters.COLLEAGUE):
            desk.report(letters.attached(letters.ham(numbers[0])), sender=reader)
        desk.clock.sleep(7 * DAY)
    assert desk.lessons()["spam"] == 34
    (stats,) = desk.json("stats", "--days", 7)
    assert (stats["misses"], stats["error_rate"], stats["before"]["error_rate"]) == (1, 0.02, 0.1)
    assert "2.0% of messages, down from 10.0% in the 7 days before" in desk.run("stats", "--days", 7)


@pytest.mark.parametrize(("trial", "expected"), [(False, [2, 1, 1, 0]), (True, [2, 0, 1, 1])])
def test_refused_mail_and_trial_verdicts_are_not_tagged(new_desk, trial, expected):
    desk = new_desk(tagging={"trial": trial}).train(30)
    for outcome in ("delivered", "refused"):
        desk.service.remember(desk.service.scan(letters.spam(1), Envelope("", (letters.USER,))), outcome)
    desk.catch_up()
    (stats,) = desk.json("stats")
    assert [stats[name] for name in ("messages", "tagged", "refused", "spam_in_trial")] == expected


@pytest.mark.parametrize("zone", ["IST-5:30", "NPT-5:45", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_each_message_falls_in_one_local_day(desk, monkeypatch, zone):
    desk.clock.time = 1_806_100_000  # the days around a change of clocks
    times = []
    for number in range(300):
        desk.clock.sleep(840)
        times.append(desk.clock.now())
        desk.deliver(letters.ham(number))
    desk.catch_up()
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            periods = overview(desk.settings, desk.store, desk.clock.now(), 7).periods
            assert {time.localtime(x.start)[3:5] for x in periods} == {(0, 0)}
            by_day = {time.localtime(x.start).tm_yday: x.messages for x in periods if x.messages}
            assert by_day == Counter(time.localtime(x).tm_yday for x in times)
    finally:
        time.tzset()

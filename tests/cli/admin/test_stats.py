import time

import pytest

from spamd.lesson import DAY, Source
from spamd.service.admin.overview import overview
from spamd.service.learning.trainer import Trainer
from tests.rigs import letters


def test_an_empty_site_lists_every_label_and_what_it_needs(new_desk):
    desk = new_desk(labels={"news": {}})
    (stats,) = desk.json("stats")
    assert stats["lessons"] == {"ham": 0, "spam": 0, "news": 0}
    assert not stats["ready"] and stats["needs"] == desk.trainer.model.needs
    assert stats["tagged_share"] == 0 and stats["database_bytes"] > 0
    assert "not ready: it needs" in desk.run("stats")


@pytest.mark.parametrize("source", list(Source))
def test_readiness_agrees_with_the_model(desk, source):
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


@pytest.mark.parametrize("zone", ["IST-5:30", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_each_message_falls_in_one_local_day(desk, monkeypatch, zone):
    desk.clock.time = 1_806_100_000  # the days around a change of clocks
    for number in range(72):
        desk.clock.sleep(3600)
        desk.deliver(letters.ham(number))
    desk.catch_up()
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            periods = overview(desk.settings, desk.store, desk.clock.now(), 7).periods
            assert {time.localtime(x.start)[3:5] for x in periods} == {(0, 0)}
    finally:
        time.tzset()
    assert sum(x.messages for x in periods) == 72

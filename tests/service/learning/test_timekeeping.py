"""A clock that is wrong for a while does no lasting harm."""

import pytest
import sqlalchemy as sa

from spamd.lesson import DAY
from spamd.service.envelope import Envelope
from spamd.service.learning.upkeep import Upkeep
from spamd.store import schema
from tests.rigs import letters
from tests.rigs.letters import USER, attached, pitch
from tests.rigs.site import NO_HINTS, Site

YEAR = 366 * DAY


class Running(Site):
    """With the daemon's upkeep."""

    def __init__(self, folder, **settings):
        super().__init__(folder, **settings)
        self.restart()

    def restart(self):
        self.upkeep = Upkeep(self.settings, self.store, self.clock)

    def run(self, seconds, step=7):
        for _ in range(0, seconds, step):
            self.catch_up()
            while self.upkeep.is_due(self.trainer):
                self.upkeep.work(self.trainer)
            self.clock.sleep(step)
        self.catch_up()

    def use(self, number):
        self.deliver(letters.ham(number))
        self.report(attached(letters.spam(number)))
        self.service.sent(letters.ham(number), Envelope(USER, (f"{number}@example.org",), trusted=True))

    def column(self, column):
        return [x for (x,) in self.store.database.rows(sa.select(column))]


@pytest.fixture
def site(tmp_path, database_url):
    site = Running(tmp_path, database=database_url, silence={"enabled": False}, retention={"mail_days": 1})
    site.train(each=30)
    site.use(1)
    site.run(60)
    yield site
    site.store.close()


@pytest.mark.parametrize("restarts", [False, True])
def test_a_year_ahead_for_a_minute_loses_nothing_and_stops_nothing(site, tmp_path, caplog, restarts):
    site.clock.time += YEAR
    if restarts:
        site.restart()
    site.use(2)
    site.run(63)
    site.clock.time -= YEAR
    site.run(14)
    assert all(text in caplog.text for text in ("366.0 days later", "366.0 days earlier", "in the future"))
    assert [len(site.column(x)) for x in (schema.mail.c.id, schema.correspondents.c.pair)] == [2, 4]
    times = (
        schema.lessons.c.time,
        schema.activity.c.time,
        schema.users.c.allowance_at,
        schema.checkpoints.c.time,
    )
    assert max(time for column in times for time in site.column(column)) <= site.clock.now()
    assert sum(x.messages for x in site.store.history.volume(0) if x.time <= site.clock.now()) == 2

    never = Running(tmp_path / "never").train(each=30)
    never.use(1)
    never.use(2)
    assert site.verdict(pitch()).score == pytest.approx(never.verdict(pitch()).score, abs=0.05)

    site.use(3)
    site.run(700, step=100)
    assert site.trainer.saved == site.store.feed.head()
    site.run(80_000, step=3000)
    assert len(site.column(schema.mail.c.id)) == 3
    site.run(40_000, step=3000)
    assert not site.column(schema.mail.c.id) + site.column(schema.sketches.c.block)


def test_overrides_hold_again_when_the_clock_is_back(tmp_path):
    site, reasons = Running(tmp_path, **NO_HINTS), []
    site.report(attached(pitch()))
    for leap in (0, YEAR, -YEAR):
        site.clock.time += leap
        site.run(14)
        reasons.append(site.verdict(pitch()).reason)
    assert reasons == ["reported", "untrained", "reported"]


def test_after_a_long_stop_expiry_waits_for_an_hour(site):
    site.clock.sleep(30 * DAY)
    site.run(3000, step=500)
    assert len(site.column(schema.mail.c.id)) == 1
    site.run(3000, step=500)
    assert not site.column(schema.mail.c.id)


def test_a_clock_that_stays_behind_changes_no_lesson(site):
    before = site.column(schema.lessons.c.time), site.store.feed.head()
    site.clock.time -= YEAR
    site.run(9000, step=1000)
    assert (site.column(schema.lessons.c.time), site.store.feed.head()) == before

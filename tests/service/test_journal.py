"""Mail never waits for the database, and what it leaves behind is bounded."""

from unittest.mock import Mock

import pytest

from spamd.failures import StoreUnavailable
from spamd.service.counters import Count
from spamd.service.reports.peers import MEMBER_SECONDS, PATIENCE_SECONDS
from spamd.service.scan import journal
from tests.rigs import letters
from tests.rigs.letters import USER
from tests.rigs.site import Site


def test_past_its_limit_mail_flows_unremembered_and_the_rest_is_written_later(site, monkeypatch):
    monkeypatch.setattr(journal, "MAX_WAITING", 5)
    with monkeypatch.context() as patch:
        patch.setattr(site.store.mail, "add", Mock(side_effect=StoreUnavailable("away")))
        assert all(b"X-Spam-Status" in site.deliver(letters.ham(number)) for number in range(8))
        with pytest.raises(StoreUnavailable):
            site.service.sync()
    assert site.service.counters.totals()[Count.UNREMEMBERED] == 3
    site.deliver(letters.ham(8))
    site.service.sync()
    assert len(site.store.mail.index(USER)) == 6


def test_a_message_that_cannot_be_stored_costs_no_other_its_place(site, monkeypatch, caplog):
    def pack(excerpt):
        return 1 / 0 if excerpt.message_id == faulty.message_id else excerpt.encode()

    faulty = site.service.read(letters.ham(1))
    monkeypatch.setattr("spamd.service.service.pack_excerpt", pack)
    for number in range(3):
        site.deliver(letters.ham(number))
    site.service.sync()
    assert len(site.store.mail.index(USER)) == 2
    assert "a message goes unremembered" in caplog.text


@pytest.fixture
def workers(tmp_path, database_url):
    first = Site(tmp_path, database=database_url, workers=2)
    return first, Site(tmp_path, first.clock, database=database_url, workers=2)


def test_a_report_waits_until_the_worker_that_holds_its_original_has_written_it(workers, monkeypatch):
    holder, reporter = workers
    holder.deliver(letters.pitch())
    turns = [holder.service.sync, Mock(), Mock()]
    monkeypatch.setattr(reporter.clock, "sleep", lambda seconds: turns.pop()())
    reporter.report(letters.inline(letters.pitch()))
    assert reporter.store.feed.at(1).mail_id and not turns


@pytest.mark.parametrize(("fate", "waited"), [("hangs", PATIENCE_SECONDS), ("leaves", 0), ("lapses", 0)])
def test_a_worker_that_does_not_answer_holds_a_report_up_briefly_or_not_at_all(workers, fate, waited):
    other, reporter = workers
    if fate == "leaves":
        other.service.leave()
    if fate == "lapses":
        other.clock.sleep(MEMBER_SECONDS + 1)
    started = reporter.clock.now()
    reporter.report(letters.attached(letters.pitch()))
    assert reporter.clock.now() - started == pytest.approx(waited, abs=0.1)
    assert reporter.lessons() == {"spam": 1}

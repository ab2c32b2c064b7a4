"""Mail never waits for the database, and what it leaves behind is bounded."""

from unittest.mock import Mock

import pytest

from spamd.failures import StoreUnavailable
from spamd.service.counters import Count
from spamd.service.scan import journal
from tests.rigs import letters
from tests.rigs.letters import USER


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

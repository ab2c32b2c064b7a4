"""Users see no verdict in trial mode, so their silence says nothing about it."""

import pytest

from spamd.lesson import DAY, Source
from spamd.service.envelope import Envelope
from spamd.store.log.lessons import Selection
from tests.rigs import letters
from tests.rigs.letters import USER
from tests.rigs.site import Site


@pytest.mark.parametrize(
    ("scanned_in_trial", "still_in_trial", "learned"), [(True, True, 0), (True, False, 0), (False, False, 2)]
)
def test_silence_teaches_only_verdicts_that_users_saw(
    tmp_path, database_url, scanned_in_trial, still_in_trial, learned
):
    site = Site(tmp_path, database=database_url, tagging={"trial": scanned_in_trial}).train(30)
    for raw in (letters.ham(1), letters.spam(1)):
        site.deliver(raw)
    site.clock.sleep(3600)
    site.service.sent(letters.ham(3), Envelope(USER, ("team@example.org",), trusted=True))
    site.catch_up()
    later = Site(tmp_path, site.clock, database=database_url, tagging={"trial": still_in_trial})
    later.clock.sleep(later.settings.silence.wait_days * DAY + 3600)
    later.keep_house()
    assert later.store.lessons.count(Selection(source=Source.SILENCE)) == learned


def test_a_report_still_finds_mail_that_was_scanned_in_trial(tmp_path):
    site = Site(tmp_path, tagging={"trial": True})
    site.deliver(letters.pitch())
    site.report(letters.inline(letters.pitch()))
    assert site.store.feed.at(1).mail_id

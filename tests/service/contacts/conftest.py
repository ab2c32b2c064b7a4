import pytest

from spamd.service.scan.judge import Case, Judge
from spamd.service.scan.mirror import Focus, Mirror
from spamd.service.users.recipients import Recipient
from tests.rigs.letters import USER
from tests.rigs.senders import CheckingSite


class ComparingSite(CheckingSite):
    """Each time, also checks that a command which loads little for one message knows as much about it."""

    def facts(self, raw, *to):
        excerpt, user, found = self.service.read(raw), (*to, USER)[0], []
        for focus in (None, Focus(excerpt, [user])):
            (mirror := Mirror(self.settings, self.store, focus)).refresh(self.clock.now())
            found.append(Judge(self.settings, None, mirror).cases(Case(excerpt), [Recipient(user)]))
        assert found[0] == found[1]
        return super().facts(raw, *to)


@pytest.fixture
def site(tmp_path, database_url):
    return ComparingSite(tmp_path, database=database_url)

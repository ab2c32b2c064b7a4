"""Writes 0.1.0.db.gz with that release's own code. Copy this folder into a checkout of it, and there:

python -m tests.store.released.write
"""

import gzip
import tempfile
from pathlib import Path

from spamd.service.envelope import Envelope
from spamd.store.transfer import back_up
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.site import START, Site
from tests.store.released import mail

if __name__ == "__main__":
    from spamd.service.secret_keys import digest  # where the release has it

    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder, labels={"newsletter": {}}).train(each=30)
        site.service.sent(letters.ham(6), Envelope(USER, (mail.FRIEND,), trusted=True))
        site.catch_up()
        site.report(letters.attached(site.deliver(mail.statement(1))))
        site.report(letters.attached(site.deliver(letters.spam(1))), to="ham@example.com")
        site.report(letters.attached(site.deliver(letters.ham(1))), to="newsletter@example.com")
        for raw in (mail.reminder(1), letters.letter("Hello", mail.NOTE, mail.FRIEND), letters.pitch(1)):
            site.deliver(raw, USER, COLLEAGUE)
        site.store.people.add_key(digest(mail.REVOKED_KEY), COLLEAGUE, START)
        site.store.people.revoke_keys(COLLEAGUE)
        site.store.people.add_key(digest(mail.KEY), USER, START)
        site.catch_up()
        site.trainer.save(START)
        back_up(site.store.database, Path(folder, "sample"), lambda rows: None)
        sample = gzip.compress(Path(folder, "sample").read_bytes(), mtime=0)
    with Path(__file__).with_name("0.1.0.db.gz").open("xb") as file:
        file.write(sample)

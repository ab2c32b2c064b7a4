"""Writes the sample database of the current format. Run it once, when a format is new."""

import gzip
import tempfile
from pathlib import Path

from spamd.service.envelope import Envelope
from spamd.service.users.secret_keys import digest
from spamd.store.migrate import REVISION
from spamd.store.transfer import back_up
from tests.rigs import letters
from tests.rigs.site import START, Site

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        site = Site(folder).train(each=30)
        site.report(letters.attached(site.deliver(letters.pitch(1))))
        site.deliver(letters.ham(5))
        site.service.sent(letters.ham(6), Envelope(letters.USER, ("team@example.org",), trusted=True))
        site.store.people.add_key(digest("a" * 26), letters.USER, START)
        site.catch_up()
        site.trainer.save(START)
        back_up(site.store.database, Path(folder, "sample"), lambda rows: None)
        sample = gzip.compress(Path(folder, "sample").read_bytes(), mtime=0)
    with Path(__file__).with_name(f"{REVISION}.db.gz").open("xb") as file:
        file.write(sample)

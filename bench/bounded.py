"""The size of the database while a million lessons pass through it: `python -m bench.bounded`.

The lessons are short invented messages, a thousand an hour, with the default retention. The model's
table has a fixed size, so it is built only once, from the lessons that remain.
"""

import tempfile
import time

from spamd.config.settings import Settings
from spamd.lesson import Source
from spamd.service.learning.follower import up_to_date
from spamd.service.learning.retention import expire
from spamd.service.scan.reading import Reader, make_lesson
from spamd.store.store import open_store
from tests.rigs import letters

HOURS, PER_HOUR = 1000, 1000

if __name__ == "__main__":
    settings = Settings()
    kinds = (("ham", letters.ham), ("spam", letters.spam))
    mail = [(label, Reader(settings)(make(n))) for n in range(PER_HOUR // 2) for label, make in kinds]
    patterns = [make_lesson(excerpt, label, Source.SILENCE, 0) for label, excerpt in mail]
    with tempfile.TemporaryDirectory() as folder:
        store = open_store(f"sqlite:///{folder}/spamd.db")
        for hour in range(1, HOURS + 1):
            now = 3600.0 * hour
            store.lessons.append([x._replace(time=now, identity=f"{hour:04}{x.identity}") for x in patterns])
            expire(store, settings.retention, now)
            if hour % 200 == 0:
                print(
                    f"{hour * PER_HOUR:,} given, {store.lessons.count():,} kept,",
                    store.database.size() >> 20,
                    "MB",
                )
        began = time.process_time()
        trainer = up_to_date(settings, store)
        size = trainer.model.size(settings.model, settings.label_names)
        print(f"a rebuild: {time.process_time() - began:.0f} s of CPU; the model: {size >> 20} MB")

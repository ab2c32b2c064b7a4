"""The service and its trainer in one process, as an evaluation uses them."""

from spamd.config.settings import Settings
from spamd.service.clock import Clock
from spamd.service.learning.retention import expire
from spamd.service.learning.silence import learn_from_silence
from spamd.service.learning.trainer import Trainer, up_to_date
from spamd.service.service import Service
from spamd.store.store import Store


class Standalone:
    def __init__(self, settings: Settings, store: Store, clock: Clock) -> None:
        self.trainer = Trainer(settings, store)
        self.trainer.load()
        self.service = Service(settings, store, lambda: self.trainer.model, clock)

    def catch_up(self) -> None:
        """Does at once what the daemon does within a second: writes what waits, and learns what is new."""
        self.service.sync()
        self.trainer.catch_up()
        if self.trainer.is_outdated:
            self.trainer = up_to_date(self.service.settings, self.service.store)

    def keep_house(self) -> None:
        """Does what the daemon does hourly."""
        service = self.service
        self.catch_up()
        learn_from_silence(service.settings, service.store, self.trainer.model, service.clock.now())
        while expire(service.store, service.settings.retention, service.clock.now()):
            pass
        self.catch_up()

"""The service and its trainer in one process, as an evaluation uses them."""

from msgspec.structs import replace

from spamd.config.settings import Settings
from spamd.service.clock import Clock
from spamd.service.learning.follower import Follower, resumed
from spamd.service.learning.retention import expire
from spamd.service.learning.silence import learn_from_silence
from spamd.service.service import Service
from spamd.store.store import Store


class Standalone:
    def __init__(self, settings: Settings, store: Store, clock: Clock) -> None:
        self.settings, self.store, self.clock = settings, store, clock
        self.trainer = resumed(settings, store)
        self._follower = Follower(lambda: resumed(settings, store), self.trainer)
        without_mta = replace(settings, postfix_config=None)  # no result depends on this host's aliases
        self.service = Service(without_mta, store, lambda: self.trainer.model, clock)

    def catch_up(self) -> None:
        """Does at once what the daemon does within a second: writes what waits, and learns what is new."""
        self.service.sync()
        self.trainer = self._follower.catch_up()

    def keep_house(self) -> None:
        """Does what the daemon does hourly."""
        self.catch_up()
        learn_from_silence(self.settings, self.store, self.trainer.model, self.clock.now())
        while expire(self.store, self.settings.retention, self.clock.now()):
            pass
        self.catch_up()

"""One model in memory that all processes share. The trainer writes it while the workers read."""

import mmap
import time

from spamd.config.settings import Settings
from spamd.model.model import Model

_READERS_DONE_SECONDS = 0.1


class SharedModel:
    """Two banks: a rebuild fills the spare one, and one byte then makes it current.

    A lesson updates the current bank in place, without a lock. A message scored at that moment sees
    part of one lesson, which is harmless.
    """

    def __init__(self, settings: Settings) -> None:
        size = Model.size(settings.model, settings.label_names)
        self._banks = [mmap.mmap(-1, size), mmap.mmap(-1, size)]
        self._models = [Model(settings.model, settings.label_names, bank) for bank in self._banks]
        self._state = mmap.mmap(-1, 3)  # which bank is current, then whether each has been written

    def current(self) -> Model:
        return self._models[self._state[0]]

    def spare(self) -> Model:
        """An untrained model that no worker reads."""
        self.release_spare()
        spare = 1 - self._state[0]
        self._state[1 + spare] = True
        return self._models[spare]

    def publish(self) -> None:
        self._state[0] = 1 - self._state[0]

    def release_spare(self) -> None:
        spare = 1 - self._state[0]
        if self._state[1 + spare]:
            time.sleep(_READERS_DONE_SECONDS)
            bank = self._banks[spare]
            if hasattr(mmap, "MADV_REMOVE"):
                bank.madvise(mmap.MADV_REMOVE)  # zeroes it by giving the memory back
            else:
                bank[:] = bytes(len(bank))
            self._state[1 + spare] = False

"""One model in memory that all processes share. The trainer writes it while the workers read."""

import mmap

from spamd.config.settings import Settings
from spamd.model.model import Model


class SharedModel:
    """Two banks: a rebuild fills the spare one, and raising the generation makes it current.

    This is a sequence lock. The bank that was current is wiped at once, so a reader asks for the
    current model again when it is done, and starts over if that is another (`Judge.on_one_model`).
    The trainer never waits for a reader, which may have hung or died.

    A lesson updates the current bank in place. A message scored at that moment sees part of one lesson,
    which is harmless.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        size = Model.size(settings.model, settings.label_names)
        self._banks = [mmap.mmap(-1, size), mmap.mmap(-1, size)]
        self._generation = memoryview(mmap.mmap(-1, 4)).cast("I")
        self._epoch = memoryview(mmap.mmap(-1, 8)).cast("q")
        self._seen = (0, self._model(0))

    def current(self) -> Model:
        """The same object for as long as the generation lasts, and never after."""
        generation, model = self._seen
        if generation != (latest := self._generation[0]):
            self._seen = (latest, model := self._model(latest))
        return model

    def spare(self) -> Model:
        """An untrained model that no worker goes by."""
        self._wipe_spare()
        return self._model(self._generation[0] + 1)

    @property
    def epoch(self) -> int:
        """Of the lesson log that the current model was built from."""
        return self._epoch[0]

    def publish(self, epoch: int = 0) -> None:
        self._generation[0] += 1
        self._epoch[0] = epoch
        self._wipe_spare()

    def _model(self, generation: int) -> Model:
        return Model(self._settings.model, self._settings.label_names, self._banks[generation % 2])

    def _wipe_spare(self) -> None:
        bank = self._banks[(self._generation[0] + 1) % 2]
        if hasattr(mmap, "MADV_REMOVE"):
            bank.madvise(mmap.MADV_REMOVE)  # zeroes it by giving the memory back
        else:
            bank[:] = bytes(len(bank))

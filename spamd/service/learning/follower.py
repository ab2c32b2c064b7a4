"""Keeps a model current when lessons leave the log, which no trainer can follow by itself."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from spamd.config.settings import Settings
from spamd.service.learning.trainer import Trainer
from spamd.store.store import Store

Progress = Callable[[int], object]  # called with each amount done


class Follower:
    """Has a live trainer. When that is outdated, a successor learns beside it and then takes over."""

    def __init__(
        self,
        begin: Callable[[], Trainer],
        live: Trainer | None = None,
        on_switch: Callable[[Trainer], object] = lambda trainer: None,
    ) -> None:
        self.live = live
        self._next: Trainer | None = None
        self._begin, self._on_switch = begin, on_switch

    def step(self, progress: Progress = lambda count: None) -> bool:
        """One batch for each trainer, so that a report never waits for a rebuild. False if idle."""
        advanced = self.live.step() if self.live else 0
        progress(advanced)
        if self._next is None:
            if self.live and not self.live.is_outdated:
                return advanced > 0
            self._next = self._begin()
        self._next.step()
        if not self._next.behind:
            self.switch()
        elif self.live and self._next.is_outdated:
            self._next = None
        return True

    def switch(self) -> None:
        """The successor, if there is one, takes over with what it has learned so far."""
        if self._next:
            self.live, self._next = self._next, None
            self._on_switch(self.live)

    def catch_up(self, progress: Progress = lambda count: None) -> Trainer:
        """Returns once the live model has every lesson in the log, and no other."""
        while True:
            self.step(progress)
            if self.live and not self.live.behind and not self.live.is_outdated:
                return self.live


def resumed(settings: Settings, store: Store) -> Trainer:
    """A new trainer, at the newest checkpoint."""
    trainer = Trainer(settings, store)
    trainer.load()
    return trainer


def up_to_date(
    settings: Settings,
    store: Store,
    watch: Callable[[int], AbstractContextManager[Progress]] = lambda total: nullcontext(lambda count: None),
) -> Trainer:
    """A new trainer whose model has every lesson in the log. `watch` is told how many it has to learn."""
    first = resumed(settings, store)
    with watch(first.behind) as progress:
        return Follower(lambda: resumed(settings, store), first).catch_up(progress)

"""One user's remembered mail, which is all that their reports can be matched to."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from spamd.mail.excerpt import Excerpt
from spamd.store.records import Mail
from spamd.store.remembered import RememberedMail


class Mailbox:
    def __init__(self, remembered: RememberedMail, user: str) -> None:
        self._remembered, self._user = remembered, user
        self._index: npt.NDArray[np.void] | None = None
        self.seen: dict[str, Mail] = {}

    def sketches(self) -> tuple[npt.NDArray[np.bytes_], npt.NDArray[np.uint32]]:
        if self._index is None:
            self._index = self._remembered.index(self._user)
        return self._index["id"], self._index["anchors"]

    def excerpts(self, ids: Sequence[str]) -> dict[str, Excerpt]:
        found = self._remembered.get(ids)
        own = {key: pair for key, pair in found.items() if self._user in pair[0].users.split("\n")}
        self.seen.update((key, mail) for key, (mail, _) in own.items())
        return {key: excerpt for key, (_, excerpt) in own.items()}

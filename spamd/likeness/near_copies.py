"""An index of signatures, which finds the near copies of one without comparing it to them all."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Generic, TypeVar

from spamd.likeness.signature import HANDLES, hashes_of, nearness_to

T = TypeVar("T", bound=Hashable)

_NEWEST = 1024  # entries of one handle that a search looks at, whatever their groups


class NearCopies(Generic[T]):
    """Files each item under the lowest hashes of its signature, its handles.

    For each handle, a search compares only the newest `compared` items of each group. So a campaign or a
    common footer costs bounded work, and one group's many items cannot crowd out another's.
    An empty signature is near to nothing.
    """

    def __init__(self, compared: int) -> None:
        self._compared = compared
        self._by_handle: dict[int, list[tuple[bytes, T, str]]] = {}

    def add(self, signature: bytes, item: T, group: str = "") -> None:
        entry = (signature, item, group)
        for handle in hashes_of(signature, HANDLES):
            self._by_handle.setdefault(handle, []).append(entry)

    def near(self, signature: bytes) -> set[T]:
        candidates = {x for handle in hashes_of(signature, HANDLES) for x in self._newest(handle)}
        if not candidates:
            return set()
        is_near = nearness_to(signature)
        return {item for other, item, _ in candidates if is_near(other)}

    def _newest(self, handle: int) -> list[tuple[bytes, T, str]]:
        entries = self._by_handle.get(handle, [])[-_NEWEST:]
        if len(entries) <= self._compared:
            return entries
        by_group = defaultdict(list)
        for entry in entries:
            by_group[entry[2]].append(entry)
        return [entry for own in by_group.values() for entry in own[-self._compared :]]

"""An index of signatures, which finds the near copies of one without comparing it to them all."""

import functools
from collections import defaultdict
from collections.abc import Hashable
from itertools import chain
from typing import Generic, TypeVar

from spamd.likeness.signature import HANDLES, bits_of, fewest_shared_bits, hashes_of, nearness_to

T = TypeVar("T", bound=Hashable)

_NEWEST = 1024  # entries of one handle that a search looks at, whatever their groups


class _Entry(Generic[T]):
    def __init__(self, signature: bytes, item: T, group: str) -> None:
        self.signature, self.item, self.group = signature, item, group

    @functools.cached_property
    def bits(self) -> int:
        return bits_of(self.signature)


class NearCopies(Generic[T]):
    """Files each item under the lowest hashes of its signature, its handles.

    For each handle, a search compares only the newest `compared` items of each group. So a campaign or a
    common footer costs bounded work, and one group's many items cannot crowd out another's.
    An empty signature is near to nothing.
    """

    def __init__(self, compared: int) -> None:
        self._compared = compared
        self._by_handle: dict[int, list[_Entry[T]]] = {}
        self._chosen: dict[int, list[_Entry[T]]] = {}  # of crowded handles, until they get another entry

    def add(self, signature: bytes, item: T, group: str = "") -> None:
        entry = _Entry(signature, item, group)
        for handle in hashes_of(signature, HANDLES):
            self._by_handle.setdefault(handle, []).append(entry)
            self._chosen.pop(handle, None)

    def near(self, signature: bytes) -> set[T]:
        handles = self._by_handle.keys() & hashes_of(signature, HANDLES)
        if not handles:
            return set()
        bits = bits_of(signature)
        fewest = fewest_shared_bits(signature, bits)
        candidates = set(chain.from_iterable(map(self._newest, handles)))
        if not (likely := [x for x in candidates if (x.bits & bits).bit_count() >= fewest]):
            return set()
        is_near = nearness_to(signature)
        return {x.item for x in likely if is_near(x.signature)}

    def _newest(self, handle: int) -> list[_Entry[T]]:
        entries = self._by_handle[handle]
        if len(entries) <= self._compared:
            return entries
        if handle not in self._chosen:
            by_group = defaultdict(list)
            for entry in entries[-_NEWEST:]:
                by_group[entry.group].append(entry)
            self._chosen[handle] = [entry for own in by_group.values() for entry in own[-self._compared :]]
        return self._chosen[handle]

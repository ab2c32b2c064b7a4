"""Which elements of a page are open where, as far as a list of its tags tells."""

from collections import Counter
from collections.abc import Iterator

_EMPTY = frozenset(b"br img hr meta link input area base col wbr embed source ! ? /".split())
_CLOSED_BY_NEXT = frozenset(b"p li td th tr option dt dd a".split())
_PAINTED = frozenset(b"body table tr td th div center section span a p h1 h2 h3".split())
_PAINTED_ENDS = {b"/" + name: name for name in _PAINTED}
_BOXES = frozenset(b"td th tr table div li p".split())
_SLASH = ord("/")
_MAX_DEPTH = 20


class Elements:
    """Goes through a page from its first tag to its last. texts[n + 1] follows tags[n]."""

    def __init__(self, names: list[bytes], tags: list[bytes], texts: list[bytes]) -> None:
        self._names, self._tags, self._texts = names, tags, texts
        self._around: tuple[list[bytes], list[bytes]] = [], []
        self._counts: Counter[bytes] | None = None
        self._start = self._passed = self._counted = 0

    def texts_inside(self, chosen: set[bytes]) -> Iterator[tuple[int, list[bytes]]]:
        """The index of each text in an element with such a tag, and the open tags from the inside out.

        The last of those is the chosen one. Blank texts are left out.
        """
        all_names, tags, texts = self._names, self._tags, self._texts
        self._around, self._counts = ([], []), None
        index = self._passed = self._counted = 0
        for start in [at for at, tag in enumerate(tags) if tag in chosen]:
            if start < index or all_names[start] in _EMPTY or all_names[start][0] == _SLASH:
                continue
            self._start = start
            names: list[bytes] = []
            opened: list[bytes] = []
            for index in range(start, len(tags)):
                name = all_names[index]
                if name[0] == _SLASH:
                    name = name[1:]
                    if names[-1] == name:
                        names.pop()
                        opened.pop()
                    elif not _close(name, names, opened) and name in _BOXES and self._is_open_outside(name):
                        break
                    if not names:
                        break
                elif name not in _EMPTY:
                    if name in _CLOSED_BY_NEXT and names and names[-1] == name:
                        del names[-1], opened[-1]
                        if not names:
                            break
                    names.append(name)
                    opened.append(tags[index])
                text = texts[index + 1]
                if text and not text.isspace() and text != b"&nbsp;":
                    yield index + 1, opened[::-1] if len(opened) < _MAX_DEPTH else _inside_out(opened)
            else:
                return

    def tags_around(self) -> Iterator[bytes]:
        """Those that may paint the ground of the chosen element being gone through, from the inside out."""
        start = self._start
        for place in range(start - 1, max(start - 4, -1), -1):
            if self._names[place] not in _PAINTED:
                break
            yield self._tags[place]
        names, opened = self._around
        for index, name in enumerate(self._names[self._passed : start], self._passed):
            if name in _PAINTED:
                names.append(name)
                opened.append(self._tags[index])
            elif ended := _PAINTED_ENDS.get(name):
                if names and names[-1] == ended:
                    names.pop()
                    opened.pop()
                else:
                    _close(ended, names, opened)
        self._passed = start
        yield from _inside_out(opened)

    def _is_open_outside(self, name: bytes) -> bool:
        if self._counts is None:
            self._counts = Counter()
        if self._start > self._counted:
            self._counts.update(self._names[self._counted : self._start])
            self._counted = self._start
        return self._counts[name] > self._counts[b"/" + name]


def _inside_out(opened: list[bytes]) -> list[bytes]:
    return opened[:-_MAX_DEPTH:-1] + opened[:1]


def _close(name: bytes, names: list[bytes], opened: list[bytes]) -> bool:
    """Closes the innermost open element of that name, with all inside it. False if there is none."""
    if name not in names[-30:]:
        return False
    while names.pop() != name:
        pass
    del opened[len(names) :]
    return True

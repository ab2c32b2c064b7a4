"""Takes the text that no reader sees out of a page.

Working out the style of every element would cost more than all the rest of a scan. So quick searches
pick the tags that could hide something, and only what lies inside those is looked at.
"""

import re
from collections import Counter
from itertools import compress, count

from spamd.mail import styles
from spamd.mail.patterns import lazy
from spamd.mail.styles import Colour, Look

# Each pattern starts with a fixed word, which makes it several times faster than one for them all.
_SUSPECT = [
    lazy(rb"display\s*+:\s*+none"),
    lazy(rb"hidden"),
    lazy(rb"opacity\s*+:\s*+0?(?:\.0|(?<=0)(?!\.))"),
    lazy(rb"font(?:-size)?+\s*+:\s*+(?:0?\.[01]|[012](?:\.\d++)?+(?![\d.]|r?em)|\d\d?%)"),
    lazy(rb":\s?-\d{3}"),
]
# Its second group is empty for the colour of a background.
_COLOUR = lazy(rb"(colo(?:r(?<=[-g]color)|(r))\s*+[:=]\s*+[\"']?(rgba?\([^)\0]{0,30}+\)|#?\w{1,12}+))")
_BACKGROUND = lazy(rb"background\s*+:\s*+(#?\w{1,12}+)")
_EMPTY = frozenset(b"br img hr meta link input area base col wbr embed source ! ? /".split())
_CLOSED_BY_NEXT = frozenset(b"p li td th tr option dt dd a".split())
_PAINTED = frozenset(b"body table tr td th div center section span a p h1 h2 h3".split())
_PAINTED_ENDS = frozenset(b"/" + name for name in _PAINTED)
_BOXES = frozenset(b"td th tr table div li p".split())
_SLASH = ord("/")
_MAX_NEEDLES = 16
_MAX_STYLED_BYTES = 100_000
_TAG_COST = 60


def blank_hidden(
    names: list[bytes], tags: list[bytes], texts: list[bytes], markup: bytes, sheet: bytes, share: int
) -> int:
    """Empties the hidden texts, and returns how many bytes they had.

    texts[n + 1] follows tags[n]. `markup` is the distinct tags, each followed by a NUL.
    """
    sheet = styles.unconditional_rules(sheet, 16_000 // share) if sheet else b""
    lowered = markup.lower()
    needles = _needles(lowered + sheet)
    if not needles:
        return 0
    rules = styles.read_rules(sheet) if sheet else {}
    needles += _selectors(rules, needles, sheet)
    suspects = {tag for needle in needles for tag in _tags_with(needle, lowered, markup)}
    page = _Page(names, tags, texts, rules, share)
    end = 0
    for start in compress(count(), map(suspects.__contains__, tags)):
        if start >= end and names[start] not in _EMPTY and names[start][0] != _SLASH:
            end = page.blank_inside(start)
    return page.removed


def _needles(source: bytes) -> list[bytes | re.Pattern[bytes]]:
    """What a suspect tag contains: a way of hiding, or a colour like that of some background."""
    needles: list[bytes | re.Pattern[bytes]] = [pattern for pattern in _SUSPECT if pattern.search(source)]
    if b"color" not in source:
        return needles
    found = dict.fromkeys(_COLOUR.findall(source, 0, _MAX_STYLED_BYTES))
    backgrounds = {*_BACKGROUND.findall(source)[:8], *(colour for _, kind, colour in found if not kind)}
    colours = {spelling: colour for spelling, kind, colour in found if kind}
    behind = (b"white", *sorted(backgrounds)[:8])
    faint = [
        spelling for spelling, colour in list(colours.items())[:50] if styles.may_blend_in(colour, behind)
    ]
    return needles + faint[:_MAX_NEEDLES]


def _selectors(
    rules: dict[bytes, bytes], needles: list[bytes | re.Pattern[bytes]], sheet: bytes
) -> list[bytes]:
    """The classes, ids and element names of the suspect rules, as they would stand in a tag."""
    found: list[bytes] = []
    for needle in needles:
        if _find(needle, sheet, 0) >= 0:
            found += [selector for selector, body in rules.items() if _find(needle, body, 0) >= 0]
    return [selector[1:] if selector[0] in b".#" else b"<" + selector for selector in found[:_MAX_NEEDLES]]


def _find(needle: bytes | re.Pattern[bytes], source: bytes, start: int) -> int:
    if isinstance(needle, bytes):
        return source.find(needle, start)
    found = needle.search(source, start)
    return found.start() if found else -1


def _tags_with(needle: bytes | re.Pattern[bytes], lowered: bytes, markup: bytes) -> list[bytes]:
    tags: list[bytes] = []
    end = 0
    while len(tags) < 500 and (at := _find(needle, lowered, end)) >= 0:
        end = markup.index(b"\0", at)
        tags.append(markup[markup.rfind(b"\0", 0, at) + 1 : end])
    return tags


def _close(name: bytes, opened: list[bytes]) -> bool:
    """Closes the innermost open element of that name, with all inside it. False if there is none."""
    if name not in opened[-30:]:
        return False
    while opened.pop() != name:
        pass
    return True


class _Page:
    def __init__(
        self, names: list[bytes], tags: list[bytes], texts: list[bytes], rules: dict[bytes, bytes], share: int
    ) -> None:
        self.names, self.tags, self.texts, self.rules = names, tags, texts, rules
        self.removed = 0
        self._looks: dict[bytes, Look] = {}
        self._bytes_left = _MAX_STYLED_BYTES // share
        self._around: tuple[list[bytes], list[int]] = [], []
        self._counts: Counter[bytes] = Counter()
        self._passed = self._counted = 0

    def blank_inside(self, start: int) -> int:
        """Goes through the element that opens at `start`, and returns where it ends."""
        names, texts = self.names, self.texts
        opened: list[bytes] = []  # the names of the open elements, and their places
        places: list[int] = []
        looks: list[Look] = []  # of the outermost ones only: a look is worked out when a text needs it
        for index in range(start, len(names)):
            name = names[index]
            if name[0] == _SLASH:
                name = name[1:]
                if _close(name, opened):
                    del places[len(opened) :], looks[len(opened) :]
                elif name in _BOXES and self._is_open_before(name, start):
                    return index
                if not opened:
                    return index
            elif name not in _EMPTY:
                if name in _CLOSED_BY_NEXT and opened and opened[-1] == name:
                    del opened[-1], places[-1], looks[len(opened) :]
                    if not opened:
                        return index
                opened.append(name)
                places.append(index)
            text = texts[index + 1]
            if text and not text.isspace() and self._is_hidden(places, looks):
                self.removed += len(text.replace(b"&nbsp;", b"").replace(b"&zwnj;", b"").strip())
                texts[index + 1] = b""
        return len(names)

    def _is_open_before(self, name: bytes, start: int) -> bool:
        if start > self._counted:
            self._counts.update(self.names[self._counted : start])
            self._counted = start
        return self._counts[name] > self._counts[b"/" + name]

    def _is_hidden(self, places: list[int], looks: list[Look]) -> bool:
        look = looks[-1] if looks else styles.PLAIN
        for place in places[len(looks) :]:
            if not look.gone and (own := self._own_look(place)) is not styles.PLAIN:
                look = own if look is styles.PLAIN else styles.inherit(look, own)
            looks.append(look)
        if look.gone or look.invisible or look.tiny:
            return True
        if look.colour is None:
            return False
        return styles.blends_in(look.colour, look.background or self._background_of(places[0]))

    def _own_look(self, place: int) -> Look:
        tag = self.tags[place]
        look = self._looks.get(tag)
        if look is None:
            self._bytes_left -= min(len(tag), styles.MAX_TAG_BYTES) + _TAG_COST
            if self._bytes_left < 0:
                return styles.SHOWN
            look = self._looks[tag] = styles.look_of(self.names[place], tag, self.rules)
        return look

    def _background_of(self, start: int) -> Colour:
        """What the elements around one give it. Questions come in order, so this goes on from the last."""
        opened, places = self._around
        for index, name in enumerate(self.names[self._passed : start], self._passed):
            if name in _PAINTED:
                opened.append(name)
                places.append(index)
            elif name in _PAINTED_ENDS and _close(name[1:], opened):
                del places[len(opened) :]
        self._passed = start
        backgrounds = (self._own_look(place).background for place in places[:-20:-1] + places[:1])
        return next(filter(None, backgrounds), styles.WHITE)

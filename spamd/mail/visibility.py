"""Takes the text that no reader sees out of a page.

Working out the style of every element would cost more than all the rest of a scan. So quick searches
pick the tags that could hide something, and only what lies inside those is looked at.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, count

from spamd.mail import styles
from spamd.mail.bounds import first_and_last
from spamd.mail.patterns import lazy
from spamd.mail.styles import Colour, Look

Needle = bytes | re.Pattern[bytes]  # what a suspect tag contains

# Each pattern starts with a fixed word, which makes it several times faster than one for them all.
_SUSPECT = [
    lazy(rb"display\s*+:\s*+none"),
    lazy(rb"hidden(?<!aria-hidden)"),
    lazy(rb"opacity\s*+:\s*+0?(?:\.0|(?<=0)(?!\.))"),
    lazy(rb"font(?:-size)?+\s*+:\s*+(?:0?\.[01]|[012](?:\.\d++)?+(?![\d.]|r?em)|\d\d?%)"),
    lazy(rb":\s?-\d{3}"),
]
_VALUE = rb"\s*+[:=]\s*+[\"']?(?:rgba?\([^)\0]{0,30}+\)|#?\w{1,12}+)"
_COLOUR = lazy(rb"color(?<![-g]color)" + _VALUE)
_BACKGROUND = lazy(rb"b(?:ackground(?:-color)?+|gcolor)" + _VALUE)
_LEGIBLE = lazy(rb"font-size: ?[1-9]\dpx")
_EMPTY = frozenset(b"br img hr meta link input area base col wbr embed source ! ? /".split())
_CLOSED_BY_NEXT = frozenset(b"p li td th tr option dt dd a".split())
_PAINTED = frozenset(b"body table tr td th div center section span a p h1 h2 h3".split())
_PAINTED_ENDS = {b"/" + name: name for name in _PAINTED}
_BOXES = frozenset(b"td th tr table div li p".split())
_SLASH = ord("/")
_MAX_NEEDLES = 16
_MAX_STYLED_BYTES = 100_000
_TAG_COST = 60
_MAX_DEPTH = 20


def blank_hidden(
    names: list[bytes], tags: list[bytes], texts: list[bytes], markup: bytes, sheet: bytes, share: int
) -> list[bytes]:
    """Empties the hidden texts, and returns what they were.

    texts[n + 1] follows tags[n]. `markup` is the distinct tags, each followed by a NUL.
    """
    sheet = styles.unconditional_rules(sheet, 16_000 // share) if sheet else b""
    lowered = markup.lower()
    needles: list[Needle] = [*_SUSPECT, *_faint_colours(lowered + sheet)]
    in_sheet = [needle for needle in needles if _find(needle, sheet, 0) >= 0] if sheet else []
    suspects = _tags_with(needles, lowered, markup)
    if not suspects and not in_sheet:
        return []
    rules = styles.read_rules(sheet) if sheet else {}
    suspects |= _tags_with(_selectors(rules, in_sheet), lowered, markup)
    return _Page(names, tags, texts, rules, share).blank(suspects)


def _faint_colours(source: bytes) -> list[bytes]:
    """Those like the colour of some background, as they are spelt."""
    colours = list(dict.fromkeys(_COLOUR.findall(source, 0, _MAX_STYLED_BYTES)))[:50]
    if not colours:
        return []
    backgrounds = list(dict.fromkeys(_BACKGROUND.findall(source, 0, _MAX_STYLED_BYTES)))
    return styles.blending(colours, [b"white", *first_and_last(backgrounds, 8)])[:_MAX_NEEDLES]


def _selectors(rules: dict[bytes, bytes], needles: list[Needle]) -> list[Needle]:
    """The classes, ids and element names of the suspect rules, as they would stand in a tag."""
    found = [
        selector for needle in needles for selector, body in rules.items() if _find(needle, body, 0) >= 0
    ]
    return [selector[1:] if selector[0] in b".#" else b"<" + selector for selector in found[:_MAX_NEEDLES]]


def _find(needle: Needle, source: bytes, start: int) -> int:
    if isinstance(needle, bytes):
        return source.find(needle, start)
    found = needle.search(source, start)
    return found.start() if found else -1


def _tags_with(needles: list[Needle], lowered: bytes, markup: bytes) -> set[bytes]:
    tags = set()
    for needle in needles:
        end = 0
        for _ in range(500):
            if (at := _find(needle, lowered, end)) < 0:
                break
            end = markup.index(b"\0", at)
            tags.add(markup[markup.rfind(b"\0", 0, at) + 1 : end])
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
        self._hidden: list[bytes] = []
        self._suspects: set[bytes] = set()
        self._looks: dict[bytes, Look] = {}
        self._bytes_left = _MAX_STYLED_BYTES // share
        self._around: tuple[list[bytes], list[int]] = [], []
        self._counts: Counter[bytes] = Counter()
        self._passed = self._counted = 0

    def blank(self, suspects: set[bytes]) -> list[bytes]:
        """Empties the texts that these tags hide, and returns them."""
        self._suspects, names, end = suspects, self.names, 0
        for start in compress(count(), map(suspects.__contains__, self.tags)):
            if start >= end and names[start] not in _EMPTY and names[start][0] != _SLASH:
                end = self._blank_inside(start)
        return self._hidden

    def _blank_inside(self, start: int) -> int:
        """Goes through the element that opens at `start`, and returns where it ends."""
        names, texts = self.names, self.texts
        opened: list[bytes] = []  # the names of the open elements, and their places
        places: list[int] = []
        looks: list[Look] = []  # of the outermost ones only: a look is worked out when a text needs it
        for index in range(start, len(names)):
            name = names[index]
            if name[0] == _SLASH:
                name = name[1:]
                if opened[-1] == name:
                    opened.pop()
                    places.pop()
                elif _close(name, opened):
                    del places[len(opened) :]
                elif name in _BOXES and self._is_open_before(name, start):
                    return index
                if not opened:
                    return index
                if len(looks) > len(opened):
                    del looks[len(opened) :]
            elif name not in _EMPTY:
                if name in _CLOSED_BY_NEXT and opened and opened[-1] == name:
                    del opened[-1], places[-1], looks[len(opened) :]
                    if not opened:
                        return index
                opened.append(name)
                places.append(index)
            text = texts[index + 1]
            if text and not text.isspace() and text != b"&nbsp;" and self._is_hidden(places, looks):
                self._hidden.append(text)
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
            if not look.gone:
                look = self._look_inside(look, place)
            looks.append(look)
        if look.gone or look.invisible or look.tiny:
            return True
        if look.colour is None:
            return False
        return styles.blends_in(look.colour, look.background or self._background_of(places))

    def _look_inside(self, outer: Look, place: int) -> Look:
        """A tag that is not suspect can only undo what an outer one does. Its background can wait."""
        tag = self.tags[place]
        if tag not in self._suspects and not outer.invisible and outer.colour is None:
            is_tiny = outer.tiny and not _LEGIBLE.search(tag) and self._own_look(place).tiny is not False
            return styles.TINY if is_tiny else styles.PLAIN
        own = self._own_look(place)
        return own if outer is styles.PLAIN else styles.inherit(outer, own)

    def _own_look(self, place: int) -> Look:
        tag = self.tags[place]
        look = self._looks.get(tag)
        if look is None:
            self._bytes_left -= min(len(tag), styles.MAX_TAG_BYTES) + _TAG_COST
            if self._bytes_left < 0:
                return styles.SHOWN
            short = styles.shortened(tag)
            look = self._looks.get(short) or styles.look_of(self.names[place], short, self.rules)
            self._looks[tag] = self._looks[short] = look
        return look

    def _background_of(self, places: list[int]) -> Colour:
        for place in chain(places[:-_MAX_DEPTH:-1], places[:1], self._places_around(places[0])):
            if background := self._own_look(place).background:
                return background
        return styles.WHITE

    def _places_around(self, start: int) -> Iterator[int]:
        """From the inside out. Questions come in order, so the long way goes on from the last."""
        for place in range(start - 1, max(start - 4, -1), -1):
            if self.names[place] not in _PAINTED:
                break
            yield place
        opened, places = self._around
        for index, name in enumerate(self.names[self._passed : start], self._passed):
            if name in _PAINTED:
                opened.append(name)
                places.append(index)
            elif ended := _PAINTED_ENDS.get(name):
                if opened and opened[-1] == ended:
                    opened.pop()
                    places.pop()
                elif _close(ended, opened):
                    del places[len(opened) :]
        self._passed = start
        yield from places[:-20:-1] + places[:1]

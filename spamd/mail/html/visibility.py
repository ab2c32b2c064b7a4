"""Takes the text that no reader sees out of a page.

Working out the style of every element would cost more than all the rest of a scan. So quick searches
pick the tags that could hide something, and only what lies inside those is looked at.
"""

import re
from functools import partial
from itertools import accumulate, chain, islice

from spamd.mail.html import styles
from spamd.mail.html.elements import Elements
from spamd.mail.html.styles import Colour, Look
from spamd.mail.text.bounds import first_and_last

# A pattern that starts with a fixed string is searched for several times faster than any other.
# Each takes the rest of its tag or rule along, so that it is found there once.
_REMOVING = (
    re.compile(rb"y\s*+:\s*+(?:none|0?(?:\.0|(?<=0)(?!\.)))[^\0]*+"),  # display and opacity
    re.compile(rb"hidden(?<!aria-hidden)[^\0]*+"),
    re.compile(rb"-\d{3}(?<=[:\s]-...)[^\0]*+"),  # far off the page
)
_TINY = re.compile(
    rb"font(?>(?:-size)?)\s*+:\s*+(?:0?\.[01]|[012](?>(?:\.\d++)?)(?![\d.]|r?em)|\d\d?%)[^\0]*+"
)
_VALUE = rb"\s*+[:=]\s*+[\"']?(?:rgba?\([^)\0]{0,30}+\)|#?\w{1,12}+)"
_COLOUR = re.compile(rb"color(?<![-g]color)" + _VALUE)
_BACKGROUND = re.compile(rb"b(?:ackground(?>(?:-color)?)|gcolor)" + _VALUE)
_ADDRESS = re.compile(rb'="http(?:(?<=href="http)|(?<=src="http))[#-~]*+')
_LEGIBLE = re.compile(rb"font-size(?<![\w-]font-size): ?[1-9]\dp[xt]")
_IN_WORDS = frozenset(b"abcdefghijklmnopqrstuvwxyz0123456789-_")
_WORDS_APART = bytes(x if x in _IN_WORDS or x in b"<\0" else ord(" ") for x in range(256))
_MAX_COLOURS = 50
_MAX_WORDS = 16
_MAX_FINDS = 1000
_MAX_SEARCHED_BYTES = 2_000_000  # for all words together
_MAX_STYLED_BYTES = 100_000
_TAG_COST = 150


def blank_hidden(
    names: list[bytes], tags: list[bytes], texts: list[bytes], distinct: list[bytes], sheet: bytes, share: int
) -> list[bytes]:
    """Empties the hidden texts, and returns what they were.

    texts[n + 1] follows tags[n]. `distinct` has each of the tags once.
    """
    sheet = styles.unconditional_rules(sheet, 16_000 // share) if sheet else b""
    # Without its address, a link or an image is like many others, in this page and in later ones.
    forms = _ADDRESS.sub(b'="', b"\0".join(distinct)).lower().split(b"\0")
    search = _Search(forms, sheet, share)
    removing, tiny, faint = search.matching(*_REMOVING), search.matching(_TINY), search.faint()
    if not (removing or tiny or faint):
        return []
    form_of = dict(zip(distinct, forms, strict=False))
    tags = [form_of[tag] for tag in tags]
    looks, elements, hidden = _Looks(sheet, share), Elements(names, tags, texts), []
    gone = {tag for tag in sorted(removing) if looks[tag].gone}  # sorted, because the budget may run out
    invisible = {tag for tag in removing if looks[tag].invisible}
    for suspects, hides in (
        (gone, None),
        (invisible, looks.is_invisible),
        (tiny, partial(looks.is_tiny, tiny)),
        (faint, partial(looks.is_faint, elements)),
    ):
        for index, opened in elements.texts_inside(suspects) if suspects else ():
            if hides is None or hides(opened):
                hidden.append(texts[index])
                texts[index] = b""
    return hidden


class _Search:
    """Finds suspects among tags in lower case, by what stands in them or in a rule that they answer to."""

    def __init__(self, tags: list[bytes], sheet: bytes, share: int) -> None:
        self._markup, self._most = b"\0".join((b"", *dict.fromkeys(tags), b"")), _MAX_FINDS // share
        self._text = self._markup + sheet.replace(b"}", b"\0") + b"\0"
        self._words_left = min(2 * _MAX_WORDS, _MAX_SEARCHED_BYTES // share // len(self._text))

    def matching(self, *patterns: re.Pattern[bytes]) -> set[bytes]:
        ends = [found.end() for each in patterns for found in islice(each.finditer(self._text), self._most)]
        return self._tags(ends) if ends else set()

    def faint(self) -> set[bytes]:
        """With a colour that is like some background."""
        colours = _COLOUR.findall(self._text, 0, _MAX_STYLED_BYTES)
        if not colours:
            return set()
        backgrounds = [*dict.fromkeys(_BACKGROUND.findall(self._text, 0, _MAX_STYLED_BYTES))]
        faint = styles.blending([*dict.fromkeys(colours)][:_MAX_COLOURS], first_and_last(backgrounds, 8))
        return self._tags(self._with_words(faint, len(self._text))) if faint else set()

    def _tags(self, ends: list[int]) -> set[bytes]:
        """The tags that end at these places, and those that may answer to the rules that do."""
        text, markup = self._text, self._markup
        if ends and max(ends) >= len(markup):
            rules = [text[text.rfind(0, 0, end) + 1 : end] for end in sorted(set(ends)) if end >= len(markup)]
            selectors = styles.read_rules(b"}".join(rules))
            words = [each[1:] if each[0] in b".#" else b"<" + each for each in selectors]
            if len(words) <= min(_MAX_WORDS, self._words_left):
                ends += self._with_words(words, len(markup))
            else:
                ends += self._with_any_of(frozenset(words))
        return {markup[markup.rfind(0, 0, end) + 1 : end] for end in ends if end < len(markup)}

    def _with_words(self, words: list[bytes], limit: int) -> list[int]:
        """Where the tags and rules end that have one of these as a whole word."""
        text, ends = self._text, []
        words = words[: min(_MAX_WORDS, self._words_left)]
        self._words_left -= len(words)
        for word in filter(None, words):
            after = 0
            for _ in range(self._most // 2):
                if (at := text.find(word, after, limit)) < 0:
                    break
                after = at + len(word)
                if text[at - 1] not in _IN_WORDS and text[after] not in _IN_WORDS:
                    after = text.find(0, after)
                    ends.append(after)
        return ends

    def _with_any_of(self, words: frozenset[bytes]) -> list[int]:
        """Where the tags end that have one. Slower than a search for a few words, but not for many."""
        tags = self._markup[:_MAX_STYLED_BYTES].translate(_WORDS_APART).split(b"\0")[:-1]
        ends = accumulate((len(tag) + 1 for tag in tags), initial=-1)
        return [
            end
            for tag, end in zip(tags, islice(ends, 1, None), strict=True)
            if words.intersection(tag.split())
        ]


class _Looks(dict[bytes, Look]):
    """What each tag says of its own element, worked out when it is first asked for.

    The methods take the open tags from the inside out. The innermost that sets a property decides it.
    """

    def __init__(self, sheet: bytes, share: int) -> None:
        self._rules = styles.read_rules(sheet) if sheet else {}
        self._unpainted: set[bytes] = set()
        self._bytes_left = _MAX_STYLED_BYTES // share

    def __missing__(self, tag: bytes) -> Look:
        self._bytes_left -= min(len(tag), styles.MAX_TAG_BYTES) + _TAG_COST
        look = self[tag] = styles.look_of(tag, self._rules) if self._bytes_left > 0 else styles.SHOWN
        return look

    def is_invisible(self, opened: list[bytes]) -> bool:
        return next((says for tag in opened if (says := self[tag].invisible) is not None), False)

    def is_tiny(self, suspects: set[bytes], opened: list[bytes]) -> bool:
        for tag in opened:
            if tag not in self and tag not in suspects and _LEGIBLE.search(tag, 0, styles.MAX_TAG_BYTES):
                return False
            if (tiny := self[tag].tiny) is not None:
                return tiny
        return False

    def is_faint(self, elements: Elements, opened: list[bytes]) -> bool:
        for tag in opened:
            if colour := self[tag].colour:
                break
        else:
            return False
        for tag in chain(opened, elements.tags_around()):
            if background := self._background(tag):
                return styles.blends_in(colour, background)
        return styles.blends_in(colour, styles.WHITE)

    def _background(self, tag: bytes) -> Colour | None:
        """Most tags around a text are never parsed, because they name no background."""
        if tag in self._unpainted:
            return None
        if tag not in self and not self._rules and b"bgcolor" not in tag and b"background" not in tag:
            self._unpainted.add(tag)
            return None
        return self[tag].background

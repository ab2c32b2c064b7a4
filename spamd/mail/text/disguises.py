"""Letters that look the same to a reader and differ to a filter, folded back."""

import re
import unicodedata

from spamd.mail.text.charsets import ASCII

_INVISIBLE = (
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0e\ufeff\uffa0\U000e0000-\U000e01ef"
)
_JOINERS = "\u200c\u200d"
# Joiners are spelling in Arabic and Indic scripts and in emoji.
_UNSEEN = re.compile(
    f"[{_INVISIBLE}{_JOINERS}](?<![\u0600-\u0dff\u2600-\u27bf\ufe0f\U0001f300-\U0001faff][{_JOINERS}])"
    f"[{_INVISIBLE}{_JOINERS}]*+"
)
_UNSEEN_IN_WORD = re.compile(
    f"[{_INVISIBLE}{_JOINERS}](?<=[A-Za-z][^\u00ad])[{_INVISIBLE}{_JOINERS}]*+[A-Za-z]"
)
_BLANKS = "\u0080-\u00a0\u2000-\u200a\u2028\u2029\u202f\u205f\u2800\u3000"
# A pattern that begins with a single set is searched for several times faster than one that begins "[...]+".
_BLANK = re.compile(f"[{_BLANKS}][{_BLANKS}]*+")
_STYLES = "\u24b6-\u24e9\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\U0001d400-\U0001d7ff\U0001f130-\U0001f149"
_STYLED = re.compile(f"[{_STYLES}][{_STYLES}]*+")

_CYRILLIC = "аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХУІЈЅ", "aeopcyxijsdhqwlABEKMHOPCTXYIJS"
_GREEK = "οανικρτυχεϲΑΒΕΖΗΙΚΜΝΟΡΤΥΧɑɡ", "oavikptuxecABEZHIKMNOPTYXag"
TO_LATIN = str.maketrans(_CYRILLIC[0] + _GREEK[0], _CYRILLIC[1] + _GREEK[1])
_TO_CYRILLIC = str.maketrans("aeopcyxABEKMHOPCTX", "аеорсухАВЕКМНОРСТХ")
_FOREIGN = "\u0251\u0261\u0370-\u052f"
_ANY_FOREIGN = re.compile(f"[{_FOREIGN}]")
_MIXED = re.compile(f"[{_FOREIGN}](?:[A-Za-z]|(?<=[A-Za-z].))")
_FOREIGN_WORD = re.compile(f"(?<![A-Za-z])[A-Za-z]*+[{_FOREIGN}][A-Za-z{_FOREIGN}]*+")
_LATIN = re.compile("[A-Za-z]")
_ODD = _INVISIBLE + _JOINERS + _FOREIGN + _BLANKS + _STYLES
_SUSPECT = re.compile(f"[{_ODD}][{_ODD}]*+")


def suspects_in(data: bytes) -> str:
    """The characters of this UTF-8 that the functions below may change, which they search first."""
    return "".join(_SUSPECT.findall(data.translate(None, ASCII).decode("utf-8", "ignore")))


def drop_unseen(text: str, suspects: str, signs: set[str]) -> str:
    """Without characters of no width, and with every kind of blank as a space."""
    shown = _UNSEEN.sub("", text) if _UNSEEN.search(suspects) else text
    if len(shown) < len(text) and _UNSEEN_IN_WORD.search(text):
        signs.add("zero-width")
    return _BLANK.sub(" ", shown) if _BLANK.search(suspects) else shown


def fold_lookalikes(text: str, suspects: str, signs: set[str]) -> str:
    """Only words that mix scripts are changed, so Russian or Greek stays as it is.

    >>> text = "Frее 𝐩𝐢𝐥𝐥𝐬, привет"
    >>> fold_lookalikes(text, suspects_in(text.encode()), set())
    'Free pills, привет'
    """
    is_styled = _STYLED.search(suspects)
    folded = _STYLED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text) if is_styled else text
    if folded != text:
        signs.add("styled-letters")
    if not (is_styled or _ANY_FOREIGN.search(suspects)) or not _MIXED.search(folded):
        return folded
    all_latin = folded.translate(TO_LATIN)
    # With no real Cyrillic or Greek about, words made of lookalikes alone are disguises too.
    unmixed = _FOREIGN_WORD.sub(_unmix, folded) if _ANY_FOREIGN.search(all_latin) else all_latin
    if unmixed != folded:
        signs.add("lookalike-letters")
    return unmixed


def _unmix(match: re.Match[str]) -> str:
    word = match[0]
    if not _LATIN.search(word):
        return word
    if (latin := word.translate(TO_LATIN)).isascii():
        return latin
    cyrillic = word.translate(_TO_CYRILLIC)
    return word if _LATIN.search(cyrillic) or min(cyrillic) < "\u0400" else cyrillic

"""Whether an HTML element hides its text, as far as its attributes and simple style rules tell."""

import functools
import re
from typing import NamedTuple

Colour = tuple[int, int, int]
Declarations = dict[bytes, bytes]

UNKNOWN: Colour = (-999, -999, -999)  # such as a picture: nothing is too close to it
_CLEAR: Colour = (999, 999, 999)
_NAMED: dict[bytes, Colour] = {
    b"white": (255, 255, 255),
    b"snow": (255, 250, 250),
    b"ivory": (255, 255, 240),
    b"ghostwhite": (248, 248, 255),
    b"whitesmoke": (245, 245, 245),
    b"black": (0, 0, 0),
    b"transparent": _CLEAR,
}
_MAX_RULES = 300

# Each of these finds, in lower-case markup, all that the slower reading below could call hidden.
_SUSPECT_STYLE = re.compile(
    rb":(?:(?<=display:)\s*+none|(?<=ity:)\s*+(?:hidden|collapse|0?\.0|0(?!\.))|(?<=overflow:)\s*+hidden"
    rb"|(?:(?<=font-size:)|(?<=font:))\s*+[012.](?!\d*+\.?\d*+r?em\b(?<![0.]..)(?<!\.[01]..))"
    rb"|(?<=[^-]color:)\s*+(?:#[ef]|white|snow|ivory|ghost|transp|rgb)|\s*+-\d{3}|(?<=\s:))"
)
_SUSPECT_ATTRIBUTE = re.compile(rb" (?:hidden|color ?= ?[\"']?(?:#?f|white))")
_DECLARATION = re.compile(
    rb"(?<![\w-])(display|visibility|opacity|font(?:-size)?|color|background(?:-color|-image)?"
    rb"|(?:max-)?(?:height|width)|overflow|text-indent|left|top)\s*+:\s*+([^;\"!}]{0,80})"
)
_ATTRIBUTE = re.compile(
    rb"\s(style|class|id|color|text|bgcolor|background|size|hidden)(?![\w-])"
    rb"(?:\s*+=\s*+(\"[^\"]*+|'[^']*+|[^\s>]*+))?|=\s*+\"[^\"]*+"
)
_AT_RULE = re.compile(
    rb"@[^{};]*+(?:;|\{(?:[^{}]++|\{[^{}]*+\}?)*+\}?)?|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|<[^>]*+>?"
)
_SIMPLE_SELECTOR = re.compile(rb"\s*+(?:[a-z]*+([.#][\w-]++)|([a-z]++))\s*+$")
_LENGTH = re.compile(rb"(-?\d{0,6}\.?\d{1,6})\s*+([a-z%]*+)")
_PIXELS_PER = {b"em": 16.0, b"rem": 16.0, b"%": 0.16, b"pt": 1.33, b"in": 96.0, b"cm": 38.0, b"mm": 3.8}
_HEX = re.compile(rb"#?([0-9a-f]{6}|[0-9a-f]{3})\b")
_RGB = re.compile(rb"rgba?\(\s*+(\d{1,3})[\s,]++(\d{1,3})[\s,]++(\d{1,3})[\s,/]*+(0(?:\.0*+)?\s*+\))?")


class Look(NamedTuple):
    """None stands for what is inherited."""

    gone: bool = False  # with all that it contains
    invisible: bool | None = None
    tiny: bool | None = None
    colour: Colour | None = None
    background: Colour | None = None


PLAIN = Look()
PAGE = Look(False, False, False, (0, 0, 0), (255, 255, 255))


def may_hide(markup: bytes) -> bool:
    """A quick test on tags and style sheets in lower case; False for most mail."""
    return bool(_SUSPECT_STYLE.search(markup) or _SUSPECT_ATTRIBUTE.search(markup))


@functools.lru_cache(1024)
def inherit(outer: Look, own: Look) -> tuple[Look, bool]:
    """The look of an element inside another, and whether its text is hidden."""
    look = Look(
        outer.gone or own.gone, *(a if b is None else b for a, b in zip(outer[1:], own[1:], strict=True))
    )  # type: ignore[arg-type]
    colour, background = look.colour or UNKNOWN, look.background or UNKNOWN
    blends_in = colour != UNKNOWN and sum(abs(a - b) for a, b in zip(colour, background, strict=True)) < 40
    return look, bool(look.gone or look.invisible or look.tiny or blends_in or colour == _CLEAR)


def read_rules(sheet: bytes) -> dict[bytes, Declarations]:
    """By ".class", "#id" or element name. Rules under @media and the like hold only sometimes."""
    rules: dict[bytes, Declarations] = {}
    for rule in _AT_RULE.sub(b"", sheet).split(b"}", _MAX_RULES)[:_MAX_RULES]:
        selectors, _, body = rule.partition(b"{")
        if declarations := dict(_DECLARATION.findall(body, 0, 600)):
            for selector in selectors.split(b",", 4)[:4]:
                if simple := _SIMPLE_SELECTOR.match(selector):
                    rules.setdefault(simple[1] or simple[2], {}).update(declarations)
    return rules


def look_of(name: bytes, tag: bytes, rules: dict[bytes, Declarations]) -> Look:
    """For an opening tag in lower case."""
    attributes = {key: value.lstrip(b"\"'") for key, value in reversed(_ATTRIBUTE.findall(tag)[:20])}
    style = _from_attributes(name, attributes)
    if rules:
        classes = (b"." + word for word in attributes.get(b"class", b"").split()[:6])
        for selector in (name, *classes, b"#" + attributes.get(b"id", b"")):
            style.update(rules.get(selector, ()))
    if b"style" in attributes:
        style.update(_DECLARATION.findall(attributes[b"style"]))
    return _look(tuple(style.items())) if style else PLAIN


def _from_attributes(name: bytes, attributes: dict[bytes, bytes]) -> Declarations:
    style = {}
    if name == b"a":
        style[b"color"] = b"blue"
    elif name in (b"font", b"body"):
        if colour := attributes.get(b"color" if name == b"font" else b"text"):
            style[b"color"] = colour
        if b"size" in attributes:
            style[b"font-size"] = b"medium"
    if colour := attributes.get(b"bgcolor"):
        style[b"background-color"] = colour
    if attributes.get(b"background"):
        style[b"background-image"] = b"url("
    if b"hidden" in attributes:
        style[b"display"] = b"none"
    return style


@functools.lru_cache(1024)
def _look(declarations: tuple[tuple[bytes, bytes], ...]) -> Look:
    style = {name: value.strip(b" \t\n'>") for name, value in declarations}
    size = style.get(b"font-size") or style.get(b"font")
    return Look(
        gone=_is_gone(style),
        invisible=style[b"visibility"] != b"visible" if b"visibility" in style else None,
        tiny=_pixels(size, 16) < 3 if size and size != b"inherit" and not _is_relative(size) else None,
        colour=_colour(style.get(b"color", b"")),
        background=_background(style),
    )


def _is_relative(size: bytes) -> bool:
    return size.endswith((b"em", b"%")) and not size.endswith(b"rem") and _pixels(size, 16) >= 3


def _is_gone(style: Declarations) -> bool:
    def below(limit: float, *names: bytes) -> bool:
        return any(_pixels(style[name], limit) < limit for name in names if name in style)

    return (
        style.get(b"display") == b"none"
        or below(0.1, b"opacity")
        or below(-500, b"text-indent", b"left", b"top")
        or (
            style.get(b"overflow") == b"hidden"
            and below(1.5, b"height", b"max-height", b"width", b"max-width")
            and not any(value.endswith(b"%") for value in style.values())
        )
    )


def _pixels(value: bytes, otherwise: float) -> float:
    length = _LENGTH.match(value)
    return float(length[1]) * _PIXELS_PER.get(length[2], 1) if length else otherwise


def _background(style: Declarations) -> Colour | None:
    short = style.get(b"background", b"")
    if b"(" in style.get(b"background-image", b"") or b"url(" in short or b"gradient(" in short:
        return UNKNOWN
    colour = _colour(style.get(b"background-color") or short)
    return None if colour == _CLEAR else colour


def _colour(value: bytes) -> Colour | None:
    if value in (b"", b"none", b"inherit"):
        return None
    if digits := _HEX.match(value):
        text = digits[1].decode()
        red, green, blue = bytes.fromhex(text if len(text) == 6 else "".join(digit * 2 for digit in text))
        return red, green, blue
    if rgb := _RGB.match(value):
        return _CLEAR if rgb[4] else (int(rgb[1]), int(rgb[2]), int(rgb[3]))
    return _NAMED.get(value, UNKNOWN)

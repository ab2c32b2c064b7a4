"""Whether an HTML element hides its text, as far as its attributes and simple style rules tell."""

import functools
import re

import msgspec

from spamd.mail.text.bounds import both_ends

Colour = tuple[int, int, int]
Declarations = dict[bytes, bytes]

WHITE: Colour = (255, 255, 255)
UNKNOWN: Colour = (-999, -999, -999)  # such as a picture: nothing is too close to it
_CLEAR: Colour = (999, 999, 999)
_NAMED: dict[bytes, Colour] = {
    b"white": WHITE,
    b"snow": (255, 250, 250),
    b"ivory": (255, 255, 240),
    b"ghostwhite": (248, 248, 255),
    b"whitesmoke": (245, 245, 245),
    b"black": (0, 0, 0),
    b"transparent": _CLEAR,
}
_ALIKE = 40  # the differences in red, green and blue add up to less
MAX_TAG_BYTES = 1500

_DECLARATION = re.compile(
    rb";\s*+(display|visibility|opacity|font(?:-size)?|color|background(?:-color|-image)?"
    rb"|(?:max-)?(?:height|width)|overflow|text-indent|left|top)\s*+:\s*+([^;\"!}]{0,80})"
)
# Captures the element's name, then the attributes that bear on a look. The others match too, so that
# none is found inside their values.
_ATTRIBUTE = re.compile(
    rb"(?:^<|[\"']?\s++)(?:((?<=<)[a-z0-9:]++|style|class|id|color|bgcolor|background|size|hidden)(?![\w-])"
    rb"(?:\s*+=\s*+(\"[^\"]*+|'[^']*+|[^\s>]*+))?|[^\s=]*+(?:\s*+=\s*+(?:\"[^\"]*+|'[^']*+|[^\s>]*+))?)"
)
_CONDITIONAL = re.compile(rb"@[^{};]*+(?:;|\{(?>(?:[^{}]*+\{[^}]*+\}?)*)[^}]*+\}?)?")
_COMMENT = re.compile(rb"/\*[^*]*+(?>(?:\*++(?!/)[^*]*+)*)(?:\*++/)?")
_RULE = re.compile(rb"\}\s*+(?>(?:[a-z]*+(?=[.#]))?)([.#]?[\w-]++)\s*+(,[^{}]{0,200}+)?\{([^}]*+)")
_LENGTH = re.compile(rb"(-?\d{0,6}\.?\d{1,6})\s*+([a-z%]*+)")
_PIXELS_PER = {b"em": 16.0, b"rem": 16.0, b"%": 0.16, b"pt": 1.33, b"in": 96.0, b"cm": 38.0, b"mm": 3.8}
_OUT_OF_SIGHT = {b"opacity": 0.1, b"text-indent": -500.0, b"left": -500.0, b"top": -500.0}
_FLAT = _OUT_OF_SIGHT | dict.fromkeys((b"height", b"max-height", b"width", b"max-width"), 1.5)
_HEX = re.compile(rb"#?([0-9a-f]{6}|[0-9a-f]{3})\b")
_RGB = re.compile(rb"rgba?\(\s*+(\d{1,3})[\s,]++(\d{1,3})[\s,]++(\d{1,3})[\s,/]*+(0(?:\.0*+)?\s*+\))?")


class Look(msgspec.Struct, frozen=True, gc=False):
    """None stands for what is inherited."""

    gone: bool = False  # with all that it contains
    invisible: bool | None = None
    tiny: bool | None = None
    colour: Colour | None = None
    background: Colour | None = None


PLAIN = Look()
SHOWN = Look(False, False, False, UNKNOWN, UNKNOWN)


def blends_in(colour: Colour, background: Colour) -> bool:
    distance = (
        abs(colour[0] - background[0]) + abs(colour[1] - background[1]) + abs(colour[2] - background[2])
    )
    return colour == _CLEAR or (distance < _ALIKE and colour != UNKNOWN)


def blending(colours: list[bytes], backgrounds: list[bytes]) -> list[bytes]:
    """Those of the colours that are like one of the backgrounds. Each is a whole declaration or attribute."""
    behind = {WHITE, _CLEAR, *map(_declared, backgrounds)} - {UNKNOWN}
    found = {
        spelling: None
        for spelling, colour in zip(colours, map(_declared, colours), strict=True)
        for background in behind
        if abs(colour[1] - background[1]) < _ALIKE and blends_in(colour, background)
    }
    return list(found)


@functools.lru_cache(1024)
def _declared(declaration: bytes) -> Colour:
    return _colour(declaration.replace(b"=", b":").rpartition(b":")[2].lstrip().lstrip(b"\"'")) or UNKNOWN


def unconditional_rules(sheet: bytes, limit: int) -> bytes:
    """In lower case, and without those under @media and the like, which hold only sometimes."""
    sheet = both_ends(sheet, limit, seam=b"}").replace(b"<!--", b"").lower()
    return _CONDITIONAL.sub(b"", _COMMENT.sub(b"", sheet))


def read_rules(sheet: bytes) -> dict[bytes, bytes]:
    """Declarations by ".class", "#id" or element name. Other selectors are passed over."""
    found = _RULE.findall(b"}" + sheet)
    rules = {selector: body for selector, _, body in found}
    if len(rules) < len(found) or any(others for _, others, _ in found):
        rules = {}
        for first, others, body in found:
            for selector in filter(None, map(bytes.strip, (first + others).split(b",")[:6])):
                rules[selector] = (rules.get(selector, b"") + b";" + body)[-MAX_TAG_BYTES:]
    return rules


def look_of(tag: bytes, rules: dict[bytes, bytes]) -> Look:
    """For an opening tag in lower case."""
    selectors, old_style, inline = _read_tag(both_ends(tag, MAX_TAG_BYTES))
    from_rules = filter(None, map(rules.get, selectors)) if rules else ()
    return _look(b";".join((old_style, *from_rules, inline))[-MAX_TAG_BYTES:])


@functools.lru_cache(2048)
def _read_tag(tag: bytes) -> tuple[tuple[bytes, ...], bytes, bytes]:
    """The selectors that it answers to, and the declarations that rank below and above their rules."""
    (name, _), *found = _ATTRIBUTE.findall(tag)
    attributes = {key: value.lstrip(b"\"'") for key, value in reversed(found) if key}
    classes = [b"." + each for each in attributes.get(b"class", b"").split()[:6]]
    selectors = (name, *classes, b"#" + attributes.get(b"id", b""))
    return selectors, b";".join(_from_attributes(name, attributes)), attributes.get(b"style", b"")


def _from_attributes(name: bytes, attributes: dict[bytes, bytes]) -> list[bytes]:
    """The declarations that old-style attributes stand for."""
    style = []
    if name == b"a":
        style.append(b"color:blue")
    elif name == b"font":
        style.append(
            b"color:" + attributes.get(b"color", b"") + (b";font:medium" if b"size" in attributes else b"")
        )
    if b"bgcolor" in attributes:
        style.append(b"background:" + attributes[b"bgcolor"])
    if attributes.get(b"background"):
        style.append(b"background-image:url(")
    if b"hidden" in attributes:
        style.append(b"display:none")
    return style


@functools.lru_cache(2048)
def _look(declarations: bytes) -> Look:
    style = {name: value.rstrip() for name, value in _DECLARATION.findall(b";" + declarations)}
    if not style:
        return PLAIN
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
    if style.get(b"display") == b"none":
        return True
    limits = _FLAT if style.get(b"overflow") == b"hidden" else _OUT_OF_SIGHT
    given = style.keys() & limits
    return bool(given) and any(_pixels(style[name], limits[name]) < limits[name] for name in given)


def _pixels(value: bytes, otherwise: float) -> float:
    length = _LENGTH.match(value)
    return float(length[1]) * _PIXELS_PER.get(length[2], 1) if length else otherwise


def _background(style: Declarations) -> Colour | None:
    short = style.get(b"background", b"")
    if b"(" in style.get(b"background-image", b"") or b"url(" in short or b"gradient(" in short:
        return UNKNOWN
    colour = _colour(style.get(b"background-color") or short)
    return None if colour == _CLEAR else colour


@functools.lru_cache(1024)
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

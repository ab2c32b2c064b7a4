"""The addresses in a picture's QR codes."""

import io
import math
import re

import zxingcpp
from PIL import Image

from spamd.mail.attachments.finding import FileFinding
from spamd.mail.attachments.formats.file import File
from spamd.mail.text.links import links_in

LONGEST_SIDE = 1600
_SMALL_SIDE = 200  # below it, a code may have one pixel to a module
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")  # Pillow hands some others to programs
_FEWEST_MODULES = 60
_DRAWN_SIDE, _MARGIN = 600, 30
_RECTANGLE = re.compile(rb"<rect\b[^<>]*+")
_MEASURE = re.compile(rb"""\s(x|y|width|height)=["'](\d++\.?\d*+)""")
_WHITE = re.compile(rb"""(?i)fill[=:"' ]++(?:#fff|white|none)""")
_BARE_ADDRESS = re.compile(r"(?i)(?>(?:[a-z0-9-]++\.)+)[a-z]{2,}+(?:/\S*+)?")  # a phone opens it too

Image.preinit()


def read_picture(file: File, finding: FileFinding) -> None:
    picture: Image.Image = Image.open(io.BytesIO(file.data), formats=_FORMATS)
    scale = LONGEST_SIDE / 2 / max(picture.size)
    picture.draft("L", (math.ceil(scale * picture.width), math.ceil(scale * picture.height)))
    if picture.has_transparency_data:
        grey, opacity = picture.convert("LA").split()
        picture = Image.composite(grey, Image.new("L", picture.size, "white"), opacity)
    _read_scaled(picture if picture.mode == "L" else picture.convert("L"), finding)


def read_rectangles(svg: bytes, finding: FileFinding) -> None:
    """An SVG that draws a code as many rectangles on one grid. Its other shapes are not drawn."""
    if svg.count(b"<rect") < _FEWEST_MODULES:
        return
    boxes = []
    for tag in _RECTANGLE.findall(svg):
        given = dict(_MEASURE.findall(tag))
        x, y, width, height = (float(given.get(name, 0)) for name in (b"x", b"y", b"width", b"height"))
        if width and height and not _WHITE.search(tag):
            boxes.append((x, y, x + width, y + height))
    scale = _DRAWN_SIDE / max(map(max, boxes), default=1)
    picture = Image.new("L", (_DRAWN_SIDE + 2 * _MARGIN,) * 2, "white")
    for box in boxes:
        left, top, right, bottom = (round(edge * scale) + _MARGIN for edge in box)
        picture.paste(0, (left, top, right, bottom))
    read_codes(picture, finding)


def _read_scaled(picture: Image.Image, finding: FileFinding) -> None:
    if (side := max(picture.size)) > LONGEST_SIDE:
        picture = picture.reduce(-(-side // LONGEST_SIDE))
    elif side < _SMALL_SIDE:
        picture = picture.resize((3 * picture.width, 3 * picture.height), Image.Resampling.NEAREST)
    read_codes(picture, finding)


def read_codes(picture: Image.Image, finding: FileFinding) -> None:
    for code in zxingcpp.read_barcodes(picture, zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)):
        # Only an address is kept. A code can also hold a password, a ticket or a bank account.
        text = f"http://{code.text}" if _BARE_ADDRESS.fullmatch(code.text) else code.text
        if links := links_in(text.encode()):
            finding.links += map(bytes.decode, links)
            finding.signs.add("qr-code")

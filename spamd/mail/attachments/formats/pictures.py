"""The addresses in a picture's QR codes."""

import io

import zxingcpp
from PIL import Image

from spamd.mail.attachments.finding import Finding
from spamd.mail.attachments.formats.file import File
from spamd.mail.text.links import links_in

LONGEST_SIDE = 1600
_SMALL_SIDE = 200  # below it, a code may have one pixel to a module
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF")  # Pillow hands some others to programs

Image.preinit()


def read_picture(file: File, finding: Finding) -> None:
    picture: Image.Image = Image.open(io.BytesIO(file.data), formats=_FORMATS)
    picture.draft("L", (LONGEST_SIDE // 2, LONGEST_SIDE // 2))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    picture = picture.convert("L")
    if (side := max(picture.size)) > LONGEST_SIDE:
        picture = picture.reduce(-(-side // LONGEST_SIDE))
    elif side < _SMALL_SIDE:
        picture = picture.resize((3 * picture.width, 3 * picture.height), Image.Resampling.NEAREST)
    read_codes(picture, finding)


def read_codes(picture: Image.Image, finding: Finding) -> None:
    for code in zxingcpp.read_barcodes(picture, zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)):
        # Only an address is kept. A code can also hold a password, a ticket or a bank account.
        if links := links_in(code.text.encode()):
            finding.links += map(bytes.decode, links)
            finding.signs.add("qr-code")

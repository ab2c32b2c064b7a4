"""Writes a corpus like today's mail, for measuring speed: HTML, of which every sixth message has a file.

    python -m bench.todays_mail FOLDER COUNT [MESSAGE...]

Its ham is the given real messages, over and over. The rest is generated.
"""

import base64
import io
import itertools
import random
import re
import sys
from pathlib import Path

import pypdfium2
from PIL import Image, ImageDraw

from bench.measuring import on_the_wire
from bench.modern_mail import modern_message
from tests.rigs.attachments import real

WITH_FILE = 6
_CONTENT_FIELD = re.compile(rb"^Content-.*\n(?:[ \t].*\n)*", re.I | re.M)
_MESSAGE_ID = re.compile(rb"^Message-ID:\s*<", re.I | re.M)


def _pdf(chance: random.Random) -> bytes:
    """Half have a logo. The filler stands for fonts, and for pictures on later pages."""
    pdf = pypdfium2.PdfDocument(real(chance.choice(("printed.pdf", "letter.pdf"))))
    if chance.random() < 0.5:
        page, logo = pdf[0], pypdfium2.PdfImage.new(pdf)
        logo.set_bitmap(pypdfium2.PdfBitmap.from_pil(Image.open(io.BytesIO(_logo(chance)))))
        logo.set_matrix(pypdfium2.PdfMatrix().scale(150, 40).translate(400, 720))
        page.insert_obj(logo)
        page.gen_content()
    pdf.save(data := io.BytesIO())
    document = data.getvalue()
    filler = base64.b64encode(chance.randbytes(chance.randrange(30_000, 190_000)))
    return document + b"%" + filler + b"\n" + document[document.rindex(b"startxref") :]


def _photo(chance: random.Random) -> bytes:
    blotches = Image.frombytes("RGB", (160, 120), chance.randbytes(160 * 120 * 3))
    blotches.resize((1280, 960)).save(data := io.BytesIO(), "JPEG")
    return data.getvalue()


def _logo(chance: random.Random) -> bytes:
    picture = Image.new("RGBA", (chance.randrange(120, 600), 90))
    ImageDraw.Draw(picture).text((5, 20), f"Example {chance.randrange(1000)} Ltd", "navy", font_size=40)
    picture.save(data := io.BytesIO(), "PNG")
    return data.getvalue()


_FILES = (
    ("invoice.pdf", "application/pdf", _pdf),
    ("photo.jpg", "image/jpeg", _photo),
    ("report.pdf", "application/pdf", _pdf),
    ("logo.png", "image/png", _logo),
    ("letter.docx", "application/octet-stream", lambda chance: real("letter.docx")),
)


def with_file(raw: bytes, chance: random.Random) -> bytes:
    name, kind, make = chance.choice(_FILES)
    head, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    top = _CONTENT_FIELD.sub(b"", head + b"\n") + b'Content-Type: multipart/mixed; boundary="=_files"\n'
    text = b"".join(_CONTENT_FIELD.findall(head + b"\n")) + b"\n" + body
    fields = f'Content-Type: {kind}; name="{name}"\nContent-Transfer-Encoding: base64\n\n'.encode()
    return b"\n--=_files\n".join((top, text, fields + base64.encodebytes(make(chance)))) + b"\n--=_files--\n"


def write_corpus(folder: Path, count: int, given: list[bytes]) -> None:
    (folder / "data").mkdir(parents=True, exist_ok=True)
    chance, real_mail, index = random.Random(count), itertools.cycle(given), []
    for number in range(count):
        label = chance.choice(("ham", "spam"))
        if given and label == "ham":
            raw = _MESSAGE_ID.sub(b"Message-ID: <%d." % number, next(real_mail), 1)
        else:
            raw = modern_message(chance.randrange(20_000, 90_000), number, label)
        if chance.randrange(WITH_FILE) == 0:
            raw = with_file(raw, chance)
        (folder / f"data/{number:05}").write_bytes(on_the_wire(raw))
        index.append(f"{label} data/{number:05}\n")
    (folder / "index").write_text("".join(index))


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    write_corpus(Path(sys.argv[1]), int(sys.argv[2]), [Path(x).read_bytes() for x in sys.argv[3:]])

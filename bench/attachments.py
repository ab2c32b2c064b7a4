"""What reading attachments catches, and what it costs.

    python -m bench.attachments accuracy CORPUS [MESSAGES]
    python -m bench.attachments costs

`accuracy` moves the text of the corpus's last messages into each form, for a new site and for one that has
learned the first half. `costs` runs the daemon.
"""

import io
import random
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from bench.measuring import cpu_seconds, megabytes, on_the_wire, send_smtp, sink, tree
from spamd.evaluate.corpus import read_corpus
from spamd.lesson import HAM, SPAM, Source
from spamd.mail.attachments.child import IDLE_SECONDS
from spamd.mail.reader import read_excerpt
from spamd.service.scan.reading import make_lesson
from tests.rigs import letters
from tests.rigs.attachments import COSTLY, FORMS, NEUTRAL, carrying, real, zipped
from tests.rigs.daemon import Daemon
from tests.rigs.site import Site

LESSONS = 1500
FLOOD = 40


def accuracy(corpus: str, count: str = "100") -> None:
    samples, chance = read_corpus(Path(corpus)), random.Random(0)
    earlier, later = samples[: len(samples) // 2], samples[len(samples) // 2 :]
    chance.shuffle(later)
    texts = {}
    for label in (SPAM, HAM):
        excerpts = (read_excerpt(x.raw()) for x in later if x.label == label)
        # The PDFs have only a Western font.
        usable = (
            x for x in excerpts if len(x.text) > 100 and x.text.encode("cp1252", "replace").count(b"?") < 20
        )
        texts[label] = [x for x, _ in zip(usable, range(int(count)), strict=False)]
    with tempfile.TemporaryDirectory() as new, tempfile.TemporaryDirectory() as trained:
        sites, lessons = (Site(new), Site(trained)), chance.sample(earlier, min(LESSONS, len(earlier)))
        now = sites[1].clock.now()  # the corpus's own attachments stay closed
        sites[1].store.lessons.append(
            [make_lesson(read_excerpt(x.raw()), x.label, Source.IMPORT, now) for x in lessons]
        )
        sites[1].catch_up()

        def row(name: str, make: Callable[[str, str], bytes]) -> None:
            mail = [[make(" ".join(x.subject.split()), x.text) for x in own] for own in texts.values()]
            shares = (sum(site.verdict(x).is_spam for x in own) / len(own) for site in sites for own in mail)
            print(f"{name:<22}", *(f"{share:>12.1%}" for share in shares), flush=True)

        print(f"{'tagged':<22}", *(f"{x:>12}" for x in ("new: spam", "ham", "taught: spam", "ham")))
        row("in the body", letters.letter)
        for form, make in FORMS.items():
            for note, body in (("empty", ""), ("neutral", NEUTRAL)):
                row(
                    f"{form}, {note} body",
                    lambda subject, text: carrying({f"file.{form}": make(text)}, body, subject),  # noqa: B023
                )


def costs() -> None:
    plain = [on_the_wire(letters.ham(number)) for number in range(1000)]
    for is_on in (False, True):
        with (
            tempfile.TemporaryDirectory() as folder,
            sink() as relay,
            Daemon(folder, inbound={"relay": relay}, attachments={"read": is_on}) as daemon,
        ):
            pid = daemon.process.pid
            send_smtp(daemon.inbound, plain[:200])
            before = cpu_seconds(*tree(pid))
            send_smtp(daemon.inbound, plain)
            used = cpu_seconds(*tree(pid)) - before
            print(f"attachments.read: {is_on}: {used:.2f} ms of CPU for plain mail, {megabytes(pid)} MB")
            if is_on:
                _with_files(daemon, plain[0])


def _large_files() -> dict[str, bytes]:
    def picture(form: str, size: tuple[int, int]) -> bytes:
        grain = Image.effect_noise(size, 6).convert("RGB")
        Image.blend(Image.linear_gradient("L").resize(size).convert("RGB"), grain, 0.5).save(
            file := io.BytesIO(), form
        )
        return file.getvalue()

    rows = "".join(f"<row>{f'<c><v>{number}</v></c>' * 12}</row>" for number in range(20_000))
    sheets = {f"xl/worksheets/sheet{number}.xml": rows for number in (1, 2, 3)}
    return {
        "photo.jpg": picture("JPEG", (4000, 3000)),
        "scan.pdf": picture("PDF", (2480, 3508)),
        "figures.xlsx": zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""} | sheets),
    }


def _with_files(daemon: Daemon, plain: bytes) -> None:
    def milliseconds(raw: bytes, sender: str = "sender@example.net") -> float:
        started = time.monotonic()
        send_smtp(daemon.inbound, [raw], sender)
        return 1000 * (time.monotonic() - started)

    files = {name: real(name) for name in ("printed.pdf", "letter.docx", "code.png")} | _large_files()
    mail = {name: carrying({name: data}) for name, data in (files | {x: COSTLY[x]() for x in COSTLY}).items()}
    print(f"the first PDF, which starts the child: {milliseconds(mail['printed.pdf']):.0f} ms")
    for name, raw in mail.items():
        print(f"{name}: {min(milliseconds(raw) for _ in range(3)):.0f} ms")
    print(f"with the child: {megabytes(daemon.process.pid)} MB")
    for name, sender in (("one address", "flood@example.org"), ("changing addresses", "{}@example.org")):
        with ThreadPoolExecutor(FLOOD) as pool:
            flood = [pool.submit(milliseconds, mail["slow.pdf"], sender.format(n)) for n in range(FLOOD)]
            time.sleep(0.2)
            others = milliseconds(plain), milliseconds(mail["printed.pdf"])
        print(f"{FLOOD} slow PDFs from {name}: {max(x.result() for x in flood):.0f} ms", end="; ")
        print("meanwhile plain mail {:.0f} ms, another sender's PDF {:.0f} ms".format(*others))
    time.sleep(IDLE_SECONDS + 1)
    print(f"at rest again: {megabytes(daemon.process.pid)} MB")


if __name__ == "__main__":
    name, *arguments = sys.argv[1:] or sys.exit(__doc__)
    {"accuracy": accuracy, "costs": costs}[name](*arguments)

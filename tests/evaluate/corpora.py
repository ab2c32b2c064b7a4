"""Small corpora, written as files."""

import json
import subprocess
import sys

from spamd.evaluate.sample import Sample
from spamd.mailboxes.stored import Stored
from tests.rigs import letters

_TEXTS = {
    "en": "Thank you for your message. We will send you the documents at the beginning of next week.",
    "de": "Vielen Dank für Ihre Nachricht. Wir schicken Ihnen die Unterlagen Anfang nächster Woche zu.",
    "ru": "Спасибо за ваше сообщение. Мы отправим вам все необходимые документы в начале следующей недели.",
    "ja": "ご連絡ありがとうございます。必要な書類は来週の初めにお送りしますので、少々お待ちください。",
}
_MARKS = {
    "personal": {},
    "newsletter": {"List_Unsubscribe": "<https://example.org/leave>"},
    "notice": {"sender": "no-reply@example.org"},
    "bounce": {"sender": "MAILER-DAEMON@example.org"},
}


def of_kind(kind, count):
    return [letters.letter(f"{kind} {n}", _TEXTS["en"], number=n, **_MARKS[kind]) for n in range(count)]


def in_language(language, count):
    return [letters.letter(str(n), _TEXTS[language], number=n) for n in range(count)]


def mixed(count):
    """(label, raw), every third one spam."""
    return [("ham", letters.ham(n)) if n % 3 else ("spam", letters.spam(n)) for n in range(count)]


def in_memory(labelled):
    return [Sample(label, Stored(str(n), content=raw)) for n, (label, raw) in enumerate(labelled)]


def write_indexed(folder, labelled):
    (folder / "data").mkdir(parents=True)
    for number, (_, raw) in enumerate(labelled):
        (folder / "data" / str(number)).write_bytes(raw)
    (folder / "index").write_text("".join(f"{label} data/{n}\n" for n, (label, _) in enumerate(labelled)))
    return folder


def spamd(*words):
    return subprocess.run([sys.executable, "-m", "spamd", *map(str, words)], capture_output=True, text=True)


def spamd_json(*words):
    done = spamd(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)

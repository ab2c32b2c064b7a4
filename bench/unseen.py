"""Accuracy on a part of the corpora, with a starter that was built without that part.

    python -m bench.unseen CORPORA PART [--write FOLDER]

CORPORA is the folder of the packed corpora. `early` and `late` are the halves of inbox. --write saves
the part as a corpus instead, for other filters, with settings that name its starter.
"""

import argparse
import hashlib
from pathlib import Path

from spamd.config.learning import FeatureSettings
from spamd.config.settings import Settings
from spamd.evaluate.measures import measure
from spamd.evaluate.regimes import Regime
from spamd.evaluate.results import FILTER, evaluate
from spamd.features.starter import BUILT_IN
from starter import corpora, sources
from starter.corpora import PublicMail
from starter.train import train
from tests.rigs.classroom import heading, row

# Packages whose mail is held out with a part.
PACKAGES = {
    "early": ("django", "django-allauth", "django-oscar", "flask-security", "wordpress-l10n"),
    "late": ("ckan", "djoser", "django", "pretix", "weblate"),
}


def options(usage: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(usage=usage)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("part", choices=corpora.PARTS)
    parser.add_argument("--write", type=Path)
    return parser.parse_args()


def settings_without(folder: Path, part: str) -> Settings:
    """The starter is kept until the built-in one changes."""
    path = sources.CACHE / f"without-{part}-{hashlib.sha256(BUILT_IN.read_bytes()).hexdigest()[:8]}.npz"
    if not path.exists():
        train(sources.letters(folder, sources.CACHE, (part, *PACKAGES.get(part, ())))).save(path)
    return Settings(features=FeatureSettings(starter=str(path)))


def mail_of(folder: Path, part: str, corpus: str = "inbox") -> list[PublicMail]:
    return [x for x in corpora.read(folder, corpus if part in PACKAGES else part) if x.part == part]


def write(mail: list[PublicMail], settings: Settings, folder: Path) -> None:
    folder.mkdir(parents=True)
    for number, message in enumerate(mail):
        (folder / str(number)).write_bytes(message.raw)
    (folder / "index").write_text("".join(f"{x.label} {number}\n" for number, x in enumerate(mail)))
    (folder / "spamd.yaml").write_text(f"features: {{starter: '{settings.features.starter}'}}\n")


def compare(mail: list[PublicMail], settings: Settings) -> None:
    heading("Regime", "Users", "(1-ROCA)%", "Cost", "False positives", "Missed")
    for name, users in (("immediate", 1), ("reported", 1), ("cold", 1), ("reported", 20), ("cold", 20)):
        x = measure(evaluate([x.sample for x in mail], Regime(name, users=users), settings).runs[FILTER])
        errors = f"{x.false_positives} of {x.ham}", f"{x.missed} of {x.spam}"
        row(name, users, f"{x.roca_error_percent:.3f}", f"{x.cost:.1f}", *errors)


if __name__ == "__main__":
    given = options(__doc__)
    settings, mail = settings_without(given.corpora, given.part), mail_of(given.corpora, given.part)
    if given.write:
        write(mail, settings, given.write)
    else:
        compare(mail, settings)

"""Good mail in the real wording of open-source software. Packages are read, never installed or run."""

import json
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from random import Random

from starter.letters import Letter
from starter.placeholders import filled
from starter.wording import (
    Files,
    Wording,
    from_entries,
    from_folders,
    from_templates,
    translations,
)

SHORTEST = 80  # bytes of UTF-8; less is a label or a fragment


@dataclass(frozen=True)
class MailPackage:
    """A package, with regular expressions that say where its mail is. README.md credits each."""

    pin: str  # "name==version" is a wheel, and "name=version" a package of Debian 12
    catalogues: str = r"/(?P<language>[^/]+)/LC_MESSAGES/(django|messages)\.po$"
    templates: str = ""  # paths of templates whose phrases the catalogues translate
    entries: str = ""  # keys of catalogue entries that are whole messages
    folders: str = ""  # paths of whole messages, in a folder for each language

    @property
    def name(self) -> str:
        return self.pin.partition("=")[0]


def _gettext(domain: str) -> str:
    return rf"/(?P<language>[^/]+)/LC_MESSAGES/{domain}$"


GREETING = r"^(Hi|Hello|Howdy|Dear)\b.*\n\n"
PACKAGES = (
    MailPackage("ckan==2.12.0", _gettext(r"ckan\.po"), templates=r"templates/emails/"),
    MailPackage("django==5.2.20", templates=r"password_reset_(email|subject)"),
    MailPackage("django-allauth==65.23.4", templates=r"templates/\w+/email/"),
    MailPackage("django-oscar==4.2.1", templates=r"communication/emails/.*\.txt$"),
    MailPackage("djoser==2.3.5", templates=r"templates/email/"),
    MailPackage("flask-security==5.9.2", _gettext(r"flask_security\.po"), templates=r"/email/.*\.txt$"),
    MailPackage("indico==3.2.9", templates=r"templates/emails/[^/]+$"),
    MailPackage("mailman==3.3.10", "", folders=r"templates/(?P<language>[^/]+)/.*\.txt$"),
    MailPackage("pretalx==2025.2.2", entries=GREETING),
    MailPackage("pretix==2026.10.1", entries=GREETING),
    MailPackage("wagtail==8.1.1", templates=r"(notifications/|password_reset/email).*\.txt$"),
    MailPackage("weblate==5.14.3", templates=r"templates/mail/[^/]+\.(html|txt)$"),
    MailPackage(
        "mediawiki=1:1.39.17-1+deb12u2",
        r"mediawiki/languages/i18n/(?P<language>(?!qqq)[^/]+)\.json$",
        entries=r"^(confirmemail_body|notificationemail_body|passwordremindertext|passwordreset-emailtext"
        r"|createaccount-text|enotif_body$)",
    ),
    MailPackage("sympa=6.2.70~dfsg-2+deb12u2", _gettext(r"sympa\.mo"), templates=r"default/mail_tt2/"),
    MailPackage(
        "wordpress-l10n=6.1.17+dfsg1-0+deb12u1",
        r"languages/(admin-)?(?P<language>[a-z]{2,3}(_\w+)?)\.mo$",
        entries=GREETING,
    ),
)


def letters(cache: Path) -> Iterator[Letter]:
    """The same letters in the same order on every run. Downloads what `cache` lacks."""
    for package in PACKAGES:
        seen = set()
        for language, subject, text in _cached_wordings(package, cache):
            if text in seen:
                continue
            seen.add(text)
            random = Random(text)
            subject, text = " ".join(filled(subject, random).split()), filled(text, random)
            if len(text.encode()) >= SHORTEST:
                yield Letter("ham", re.split("[-_@]", language)[0], package.name, subject, text, "package")


def _cached_wordings(package: MailPackage, cache: Path) -> list[Wording]:
    """Parsing the catalogues is slow, so the result is kept until the code that found it changes."""
    code = (Path(__file__).with_stem(stem).read_bytes() for stem in ("packages", "wording", "placeholders"))
    path = cache / f"{package.name}-{sha256(b''.join(code)).hexdigest()[:16]}.json"
    if not path.exists():
        wordings = json.dumps(list(_wordings(package, _download(package, cache))))
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_text(wordings)
        partial.replace(path)
    return [(language, subject, text) for language, subject, text in json.loads(path.read_text())]


def _wordings(package: MailPackage, archive: Path) -> Iterator[Wording]:
    wanted = (package.catalogues, package.templates, package.folders)
    catalogue_files, templates, folders = _read(archive, wanted)
    catalogues = translations(catalogue_files, package.catalogues)
    yield from from_templates(templates, catalogues)
    yield from from_folders(folders, package.folders)
    if package.entries:
        yield from from_entries(package.entries, catalogues)


def _download(package: MailPackage, cache: Path) -> Path:
    folder = cache / package.pin
    if not folder.exists():
        if "==" in package.pin:
            # Only wheels: pip would run a source package's build script.
            command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary", ":all:"]
        else:
            command = ["apt-get", "-q", "download"]
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as partial:
            subprocess.run([*command, package.pin], cwd=partial, check=True)
            Path(partial).rename(folder)
    (archive,) = folder.iterdir()
    return archive


def _read(archive: Path, patterns: tuple[str, ...]) -> list[Files]:
    """For each pattern, the files whose paths it matches, sorted by path. An empty pattern matches none."""
    wanted = re.compile("|".join(pattern.replace("?P<language>", "") for pattern in patterns if pattern))
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            files = {path: wheel.read(path) for path in wheel.namelist() if wanted.search(path)}
    else:
        unpacked = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", archive])
        with tarfile.open(fileobj=BytesIO(unpacked)) as tar:
            members = [member for member in tar if member.isfile() and wanted.search(member.name)]
            files = {member.name: file.read() for member in members if (file := tar.extractfile(member))}
    return [
        {path: files[path] for path in sorted(files) if pattern and re.search(pattern, path)}
        for pattern in patterns
    ]

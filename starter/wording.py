"""Finds the messages in a package's templates and translations. Their placeholders stay unfilled."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

import polib

from starter.placeholders import PLACEHOLDER

Files = dict[str, bytes]  # by path
Catalogues = dict[str, dict[str, str]]  # by language, then by key
Wording = tuple[str, str, str]  # language, subject, text

# A phrase marked for translation in a template of Django, Jinja or Template Toolkit.
PHRASE = re.compile(
    r"""\{%-?\s*(?:blocktrans|blocktranslate|trans(?!\w|\s+["']))\b.*?%\}(?P<block>.*?)\{%-?\s*(?:end|plural)
      | (?:\{%\s*trans(?:late)?\s+|\b_(?:fsdomain)?\(\s*)(?P<quote>["'])(?P<string>.*?)(?<!\\)(?P=quote)
      | \[%[-~]?\s*\|\s*loc\b.*?%\](?P<filtered>.*?)\[%[-~]?\s*END""",
    re.DOTALL | re.VERBOSE,
)


def translations(files: Files, pattern: str) -> Catalogues:
    catalogues: Catalogues = defaultdict(dict)
    for path, content in files.items():
        if path.endswith(".json"):
            entries = {key: text for key, text in json.loads(content).items() if isinstance(text, str)}
        else:
            catalogue = polib.mofile(content) if path.endswith(".mo") else polib.pofile(content.decode())
            entries = {
                entry.msgid: entry.msgstr
                for entry in catalogue
                if entry.msgstr not in ("", entry.msgid)
                and not (entry.obsolete or getattr(entry, "fuzzy", False))
            }
            catalogues["en"].update((entry.msgid, entry.msgid) for entry in catalogue)
        catalogues[_language(path, pattern)].update(entries)
    return catalogues


def from_templates(templates: Files, catalogues: Catalogues) -> Iterator[Wording]:
    """Each template in each language that translates most of it; untranslated phrases are left out."""
    phrases = {path: _phrases(content.decode()) for path, content in templates.items()}
    subjects = {_stem(path): found for path, found in phrases.items() if "subject" in path}
    bodies = {path: found for path, found in phrases.items() if "subject" not in path}
    for language, catalogue in sorted(catalogues.items()) if bodies else ():
        by_words = {_words(key): text for key, text in catalogue.items()}
        for path, body in bodies.items():
            known = [phrase for phrase in body if phrase in by_words]
            if 2 * len("".join(known)) > len("".join(body)):
                subject = " ".join(by_words.get(phrase, "") for phrase in subjects.get(_stem(path), [])[:1])
                yield language, subject, "\n\n".join(by_words[phrase] for phrase in known)


def from_entries(pattern: str, catalogues: Catalogues) -> Iterator[Wording]:
    matches = re.compile(pattern).search
    for language, catalogue in sorted(catalogues.items()):
        yield from ((language, "", text) for key, text in catalogue.items() if matches(key))


def from_folders(files: Files, pattern: str) -> Iterator[Wording]:
    """English comes first, so that an untranslated copy is the one dropped as a duplicate."""
    for path in sorted(files, key=lambda path: _language(path, pattern) != "en"):
        yield _language(path, pattern), "", files[path].decode()


def _language(path: str, pattern: str) -> str:
    return next(re.finditer(pattern, path))["language"]


def _phrases(template: str) -> list[str]:
    found = (
        match["block"] or match["string"] or match["filtered"] or "" for match in PHRASE.finditer(template)
    )
    return [words for words in dict.fromkeys(map(_words, found)) if words]


def _words(phrase: str) -> str:
    """What a phrase has in common with its catalogue key, which spells space and placeholders otherwise."""
    return " ".join(re.findall(r"\w+", PLACEHOLDER.sub(" ", phrase)))


def _stem(path: str) -> str:
    """What a template's name has in common with that of its subject."""
    return re.sub(r"_(subject|message|body|email)$", "", PurePosixPath(path).stem)

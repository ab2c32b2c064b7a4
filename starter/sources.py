"""Everything that the starter learns from, less what a measurement holds out."""

from collections.abc import Collection
from pathlib import Path

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from starter import corpora, packages, written
from starter.letters import Letter

CACHE = Path(__file__).parents[1] / ".run/starter"
# Those of the corpora. With its whole list, the identifier takes terse English for related languages.
_LANGUAGES = "ar cs da de el en es fa fi fr he hu id it ja ko nl pl pt ro ru sv th tr uk vi zh"


def letters(folder: Path, cache: Path, without: Collection[str] = ()) -> list[Letter]:
    """`without` names parts of the corpora and packages."""
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    identifier.set_languages(_LANGUAGES.split())
    found = []
    for mail in corpora.to_learn(folder, without):
        subject, text = mail.excerpt.subject, mail.excerpt.text
        language, _ = identifier.classify(f"{subject} {text[:500]}")
        found.append(Letter(mail.label, language, mail.part, subject, text, mail.kind))
    found += [Letter("ham", "en", "blogs", "", post, "blog") for post in corpora.blog_posts(folder)]
    return found + [x for x in (*written.letters(), *packages.letters(cache)) if x.source not in without]

"""What a site tags with no lessons, and after importing one list's ham and spam.

    python -m bench.new_site CORPORA early|late

The starter is built without the part. The import is the part's first 400 ham and 400 spam of `list`.
"""

from collections import defaultdict
from email.message import EmailMessage

from bench.unseen import PACKAGES, mail_of, options, settings_without
from spamd.features.extract import Extractor
from spamd.lesson import HAM, SPAM, Source
from spamd.mail.excerpt import Excerpt
from spamd.mail.reader import read_excerpt
from starter import packages, sources
from starter.letters import Letter
from tests.rigs.classroom import Classroom, drawn, heading, row

IMPORTED = 400


def as_mail(letter: Letter) -> Excerpt:
    message = EmailMessage()
    message["From"], message["To"] = "Service <noreply@example.net>", "user@example.com"
    message["Subject"] = " ".join(letter.subject.split())
    message.set_content(letter.text)
    return read_excerpt(message.as_bytes())


if __name__ == "__main__":
    given = options(__doc__)
    extractor = Extractor(settings_without(given.corpora, given.part).features)
    of_list = mail_of(given.corpora, given.part, "list")
    ham, spam = ([x for x in of_list if x.label == label] for label in (HAM, SPAM))
    kinds = defaultdict(list, {"Later spam": [x.excerpt for x in spam[IMPORTED:]]})
    later = {x.excerpt.message_id for x in spam[IMPORTED:]}
    bare = (x.excerpt for x in mail_of(given.corpora, given.part) if x.excerpt.message_id in later)
    kinds["The same without the list's footer and headers"] = list(bare)
    for mail in mail_of(given.corpora, given.part, "wanted"):
        kinds["Newsletters" if mail.kind == "newsletter" else "Bounces and notices"].append(mail.excerpt)
    for letter in packages.letters(sources.CACHE):
        if letter.source in PACKAGES[given.part]:
            language = "English" if letter.language == "en" else "other languages"
            kinds[f"Account and order mail, {language}"].append(as_mail(letter))

    lessons = [(x.label, extractor.extract(x.excerpt)) for x in ham[:IMPORTED] + spam[:IMPORTED]]
    new, imported = (Classroom(typical=extractor.typical_good_mail) for _ in range(2))
    imported.teach(drawn(lessons, IMPORTED, IMPORTED, 0), Source.IMPORT)
    heading("Tagged", "Messages", "No lessons", "After the import")
    for kind, excerpts in kinds.items():
        features = extractor.extract_all(excerpts)
        row(
            kind,
            len(features),
            *(f"{sum(map(x.tags, features)) / len(features):.1%}" for x in (new, imported)),
        )

from collections import Counter
from random import Random

from starter import written
from starter.placeholders import filled
from starter.wording import from_templates, translations

CATALOGUE = """
msgid "Your order"
msgstr "Ihre Bestellung"

msgid "Order %(number)s has been sent to you."
msgstr "Bestellung %(number)s ist unterwegs."

#, fuzzy
msgid "Thanks"
msgstr "Panzer"
"""
TEMPLATES = {
    "sent_subject.txt": b'{% trans "Your order" %}',
    "sent_body.txt": b"{% blocktrans %}Order {{ number }}\n has been sent to you.{% endblocktrans %}"
    b"{{ _('Thanks') }}",
}


def test_a_template_is_joined_with_its_subject_and_its_sure_translations():
    catalogues = translations({"de.po": CATALOGUE.encode()}, r"(?P<language>\w+)\.po")
    assert list(from_templates(TEMPLATES, catalogues)) == [
        ("de", "Ihre Bestellung", "Bestellung %(number)s ist unterwegs."),
        ("en", "Your order", "Order %(number)s has been sent to you.\n\nThanks"),
    ]


def test_a_placeholder_gets_one_value_of_its_kind():
    first, second, link = filled("{code} {code} <b>%(reset_url)s</b>", Random(1)).split()
    assert first == second and first.isdigit()
    assert link.startswith("https://") and ".example/" in link


def test_written_letters_are_whole_and_distinct():
    letters = list(written.letters())
    assert all(letter.subject and letter.text for letter in letters)
    assert len({letter.text for letter in letters}) == len(letters) > 0


def test_every_written_language_has_more_good_mail_than_spam():
    counts = Counter((letter.label, letter.language) for letter in written.letters())
    assert all(counts["ham", language] > counts["spam", language] for _, language in counts)

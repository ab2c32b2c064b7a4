import pytest

from spamd.config.settings import Settings
from spamd.evaluate.variety import FEW, LanguageGap, kind_of, variety_of
from spamd.lesson import Source
from spamd.service.scan.reading import Reader, make_lesson
from tests.evaluate.corpora import in_language, of_kind
from tests.rigs.letters import letter

read = Reader(Settings())


def variety(ham, spam=()):
    labelled = (("ham", ham), ("spam", spam))
    return variety_of(make_lesson(read(x), label, Source.IMPORT, 0) for label, raws in labelled for x in raws)


@pytest.mark.parametrize(
    ("kind", "marks"),
    [
        ("personal", {}),
        ("personal", {"Auto_Submitted": "no"}),
        (
            "personal",
            {"In_Reply_To": "<1@example.com>", "text": "> Click here to unsubscribe\nLook at this."},
        ),
        ("newsletter", {"List_Unsubscribe": "<https://example.org/leave>"}),
        ("newsletter", {"List_Id": "<news.example.org>", "List_Post": "NO"}),
        ("newsletter", {"sender": "noreply@example.org", "text": "Newsletter abbestellen"}),
        ("notice", {"sender": "Do-Not-Reply@example.org"}),
        ("notice", {"Auto_Submitted": "Auto-Generated", "List_Unsubscribe": "<https://example.org/leave>"}),
        ("bounce", {"sender": "MAILER-DAEMON@example.org", "Auto_Submitted": "auto-replied"}),
        (
            "discussion",
            {"List_Post": "<mailto:all@example.org>", "List_Unsubscribe": "<mailto:x@example.org>"},
        ),
    ],
)
def test_a_kind_is_told_from_the_excerpt(kind, marks):
    assert kind_of(read(letter("Hello", **{"text": "Hello."} | marks))) == kind


def test_a_mailing_list_stands_in_for_no_other_kind():
    posts = [letter(f"Patch {n}", "Hello.", List_Post="<mailto:all@example.org>") for n in range(FEW)]
    assert variety(posts).lacking_kinds == ["personal", "newsletter", "notice", "bounce"]


def test_only_good_mail_fills_a_gap():
    ham = [*of_kind("personal", FEW), *of_kind("notice", FEW), *of_kind("newsletter", FEW - 1)]
    assert variety(ham, of_kind("bounce", FEW)).lacking_kinds == ["newsletter", "bounce"]


def test_a_language_is_lacking_if_it_comes_almost_only_as_spam():
    ham = in_language("en", FEW) + in_language("ru", 2)
    spam = in_language("en", 50) + in_language("ru", FEW) + in_language("ja", 30) + in_language("de", FEW - 1)
    assert variety(ham, spam).lacking_languages == [LanguageGap("ja", 0, 30), LanguageGap("ru", 2, FEW)]


def test_a_varied_store_lacks_nothing():
    ham = [x for kind in ("personal", "newsletter", "notice", "bounce") for x in of_kind(kind, FEW)]
    found = variety(ham, in_language("en", 50))
    assert (found.lacking_kinds, found.lacking_languages) == ([], [])

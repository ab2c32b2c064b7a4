import pytest

from spamd.config.learning import FeatureSettings
from spamd.features.extract import Extractor
from spamd.features.starter import BUILT_IN, starter_for
from spamd.mail.excerpt import Excerpt
from spamd.mail.reader import read_excerpt
from spamd.model.scale import OPERATING_POINT

extract = Extractor(FeatureSettings()).extract


def opinion(text):
    return extract(Excerpt(text=text)).opinion


@pytest.mark.parametrize(
    ("spam", "ham"),
    [
        ("Cheap viagra, order now!", "I think the draft is fine, thanks"),
        ("我司优惠代开发票，欢迎来电咨询", "我觉得明天应该可以"),
    ],
)
def test_it_tells_plain_spam_from_plain_conversation(spam, ham):
    assert opinion(spam) > 1 and opinion(ham) < -0.3


@pytest.mark.parametrize("subject", ["Photos", "Contract", "Documents", "Call me", "Invoice"])
def test_a_bare_subject_is_too_little_to_tag(subject):
    features = extract(read_excerpt(f"From: Anna <anna@example.org>\nSubject: {subject}\n\n".encode()))
    assert features.hinted > 0 and features.opinion + features.hinted < OPERATING_POINT


def test_it_has_no_opinion_in_a_language_whose_good_mail_it_does_not_know():
    assert opinion("Hongera! Umeshinda dola milioni mbili. Tuma namba yako ya akaunti haraka") == 0


@pytest.mark.parametrize(
    "changes", [{"hints": False}, {"gram_length": 5}, {"groups": ("words",)}, {"counts": True}]
)
def test_it_stays_out_of_a_model_with_other_text_features(changes):
    assert starter_for(FeatureSettings(**changes)) is None
    assert starter_for(FeatureSettings(groups=("grams", "words", "bigrams", "signs"), padding_guard=False))


def test_its_opinion_is_much_the_same_where_a_site_takes_more_grams():
    excerpt = Excerpt(subject="Your prize", text=" ".join(f"claim prize number {x} today" for x in range(40)))
    longer = Extractor(FeatureSettings(gram_span=1400)).extract(excerpt)
    assert longer.opinion == pytest.approx(extract(excerpt).opinion, rel=0.1) != 0


def test_it_takes_at_most_three_megabytes():
    assert BUILT_IN.stat().st_size < 3_000_000

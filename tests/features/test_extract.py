import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.config.learning import FeatureSettings
from spamd.features.extract import Extractor
from spamd.features.signs import signs_of
from spamd.mail.excerpt import Excerpt
from spamd.mail.reader import read_excerpt
from tests.rigs import letters

extract = Extractor(FeatureSettings()).extract


def plain(text, **changes):
    chosen = {"groups": ("words",), "normalise": False, "hints": False} | changes
    return Extractor(FeatureSettings(**chosen)).extract(Excerpt(text=text))


def by_hash(features):
    return {
        key >> 8: value for key, value in zip(features.keys.tolist(), features.values, strict=True) if value
    }


EXCERPTS = st.builds(
    Excerpt,
    headers=st.binary(),
    markup=st.binary(),
    subject=st.text(),
    text=st.text() | st.sampled_from(("", "free", "the", "代开发票", letters.PITCH * 9)),
    sender=st.text(),
    links=st.tuples() | st.tuples(st.text()),
    attachments=st.tuples(st.text()),
)
TEXTBOOK = {
    "counts": True,
    "boundaries": True,
    "punctuation": True,
    "stop_words": ("the",),
    "stemmer": "english",
}


def in_full(features):
    arrays = (features.keys, features.values, features.counts, features.hints, features.starter)
    return [x is not None and x.tolist() for x in arrays]


@pytest.mark.parametrize(
    "changes",
    [
        TEXTBOOK,
        {"groups": ("bigrams",)},
        {"groups": ("grams", "length"), "gram_span": 5000, "gram_length": 7},
    ],
)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(EXCERPTS | st.builds(Excerpt, text=st.sampled_from(("", "a", "a b"))))
def test_other_settings_give_distinct_features_with_finite_values_too(changes, excerpt):
    features = Extractor(FeatureSettings(**changes)).extract(excerpt)
    assert len(set(features.keys >> 8)) == len(features.keys) == len(features.values)
    assert np.isfinite(features.values).all()


@settings(derandomize=True, deadline=None)
@given(EXCERPTS)
def test_any_excerpt_gives_distinct_features_with_finite_values(excerpt):
    features = extract(excerpt)
    assert len(by_hash(features)) == len(features.keys)
    assert np.isfinite(features.values).all() and np.isfinite(features.starter).all()


def test_an_empty_excerpt_has_no_features():
    assert len(extract(Excerpt()).keys) == 0


def test_a_mailbox_and_other_filters_add_no_features():
    later = b"Delivered-To: user@example.com\r\nStatus: RO\r\nX-Spam-Status: Yes, score=9\r\n"
    assert by_hash(extract(read_excerpt(later + letters.pitch()))) == by_hash(
        extract(read_excerpt(letters.pitch()))
    )


def test_a_word_in_a_header_is_not_that_word_in_the_text():
    assert not by_hash(extract(Excerpt(headers=b"prize\n"))).keys() & by_hash(extract(Excerpt(text="prize")))


def test_presence_or_counts():
    assert sorted(plain("the cat the").values) == [1, 1]
    assert sorted(plain("the cat the", counts=True).values) == [1, 2]


def test_boundary_markers_add_two_bigrams():
    assert len(plain("a b c", groups=("bigrams",)).keys) == 2
    assert len(plain("a b c", groups=("bigrams",), boundaries=True).keys) == 4


def test_stop_words_and_endings_can_be_left_out():
    options = {"stop_words": ("The", "were"), "stemmer": "english", "groups": ("words", "bigrams")}
    assert by_hash(plain("The cats were running", **options)) == by_hash(plain("cat runs", **options))


def test_length_is_a_real_value_that_bayes_does_not_count():
    features = plain("word " * 66, groups=("length",))
    assert features.values.tolist() == pytest.approx([4.19], abs=0.005) and not features.counts.any()


@pytest.mark.parametrize(
    ("changes", "cause"), [({"stemmer": "englsh"}, "english"), ({"groups": ()}, "at least")]
)
def test_unusable_settings_are_refused_with_the_way_out(changes, cause):
    with pytest.raises(ValueError, match=cause):
        FeatureSettings(**changes)


@pytest.mark.parametrize(
    ("sign", "lines", "innocent"),
    [
        ("made-up-reply", "Subject: Re: your order", "Subject: Re: your order\nIn-Reply-To: <1@example.com>"),
        ("names-recipient", "Subject: example.com mailbox is full", "Subject: example.net is down"),
        ("cheap-domain", "\nSee http://win.xyz/now", "\nSee http://xyz.example.org/now"),
    ],
)
def test_signs_of_how_a_message_is_addressed(sign, lines, innocent):
    def signs(rest):
        head = "From: shop@example.net\nTo: user@example.com\nMessage-ID: <2@example.net>\n"
        return signs_of(read_excerpt(f"{head}{rest}\n\nHello\n".encode()))

    assert sign in signs(lines) and sign not in signs(innocent)


def test_signs_name_registered_domains_and_what_is_attached():
    excerpt = Excerpt(
        headers=b"Received: from mail.example.net\n",
        sender="billing@news.example.co.uk",
        links=("https://a.b.example.co.uk/pay", "http://192.0.2.1/x"),
        attachments=("invoice.pdf.EXE",),
    )
    assert set(signs_of(excerpt)) >= {
        "sender at example.co.uk", "link to example.co.uk", "link-to-sender's-domain", "link-to-ip-address",
        "relayed-by-other-domain", "risky-attachment",
    }  # fmt: skip

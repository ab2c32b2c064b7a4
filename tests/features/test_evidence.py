import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.config.learning import FeatureSettings
from spamd.features.evidence import explain
from spamd.features.extract import Extractor
from spamd.mail.excerpt import Excerpt
from spamd.mail.reader import read_excerpt
from tests.rigs import letters

DEFAULT = Extractor(FeatureSettings())
TEXTBOOK = Extractor(
    FeatureSettings(
        groups=("words", "bigrams", "grams", "length"), boundaries=True, stop_words=("a",), stemmer="english"
    )
)


def evidence_of(excerpt, extractor=DEFAULT):
    features = extractor.extract(excerpt)
    return explain(extractor, excerpt, features, np.ones(len(features.keys))), len(features.keys)


@pytest.mark.parametrize("extractor", [DEFAULT, TEXTBOOK])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.builds(
        Excerpt,
        headers=st.binary(),
        markup=st.binary(),
        subject=st.text(),
        text=st.text(),
        links=st.tuples(st.text()),
    )
)
def test_every_share_is_credited_exactly_once(extractor, excerpt):
    evidence, count = evidence_of(excerpt, extractor)
    assert sum(x.shares for x in evidence) == pytest.approx(count)


def test_evidence_is_whole_words_links_and_header_lines():
    named = {(x.kind, x.text) for x in evidence_of(read_excerpt(letters.pitch()))[0]}
    assert named >= {
        ("subject", "won"),
        ("text", "lottery"),
        ("link", "http://prizes.example.net/claim"),
        ("header", "From: awards@example.net"),
        ("sign", "sender at example.net"),
    }


def test_spans_point_at_every_occurrence():
    excerpt = Excerpt(subject="Grüße", text="Schöne Prize, 代开发票 und noch ein prize")
    found = {
        x.text: [excerpt.text[a:b] for a, b in x.spans] for x in evidence_of(excerpt)[0] if x.kind == "text"
    }
    assert found["Prize"] == ["Prize", "prize"] and found["代开发票"] == ["代开发票"]


def test_an_n_gram_is_credited_to_the_word_around_it():
    extractor = Extractor(FeatureSettings(groups=("grams",)))
    shares = {x.text: x.shares for x in evidence_of(Excerpt(text="ab extraordinarily"), extractor)[0]}
    assert shares == {"ab": 1, "extraordinarily": 14}

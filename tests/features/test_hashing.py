import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.features.hashing import Splitter, grams

SPLITTER = Splitter()


def words(text, splitter=SPLITTER):
    data = f" {text}".encode()
    return [splitter.word_at(data, start).decode() for start in splitter.split(data)[1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't re-send, OK?", ["Don't", "re-send", "OK"]),
        ("Save $50!!", ["Save", "$", "50", "!", "!"]),
        ("grüße aus Köln", ["grüße", "aus", "Köln"]),
        ("代开VAT发票", ["代", "开", "VAT", "发", "票"]),
        ("🔥free", ["🔥", "free"]),
        ("... ", []),
    ],
)
def test_words_are_found_with_or_without_spaces(text, expected):
    assert words(text) == expected


def test_any_mark_can_be_a_word():
    assert words("so, why?", Splitter(",?")) == ["so", ",", "why", "?"]


@settings(derandomize=True, deadline=None)
@given(st.text("abAB1 .\n!", max_size=200))
def test_words_hash_alike_exactly_when_they_are_alike_whatever_their_case_and_place(text):
    expected = re.findall(r"[ab1]+|!", text.lower())
    hashes = SPLITTER.split(f" {text}".encode())[0].tolist()
    assert len(set(zip(expected, hashes, strict=True))) == len(set(expected)) == len(set(hashes))


@pytest.mark.parametrize("length", range(1, 9))
def test_there_is_one_hash_for_each_run_of_bytes(length):
    data = b"abracadabra abracadabras"
    runs = [data[start : start + length] for start in range(len(data) - length + 1)]
    hashes = grams(data, length).tolist()
    assert len(set(zip(runs, hashes, strict=True))) == len(set(runs)) == len(set(hashes))
    assert len(grams(data[: length - 1], length)) == 0

import pytest

from spamd.failures import MissingInput
from spamd.features.signs import HINTS
from spamd.service.admin.meanings import meaning_of
from spamd.service.admin.summary import summary
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.site import NO_HINTS

MIXED = letters.letter("Agenda", "The casino jackpot is at http://prizes.example.net/claim, see the minutes")


def explained(desk, *words, stdin=None):
    """The explanation, once its parts have been seen to add up."""
    (why,) = desk.json("explain", *words, stdin=stdin)
    by_evidence = sum(x["points"] for x in why["evidence"]) + sum(why["rest"].values())
    assert by_evidence == pytest.approx(why["score"], abs=0.005)
    assert sum(why["shares"].values()) == pytest.approx(why["score"], abs=0.005)
    return why


def test_the_evidence_is_readable_and_adds_up_to_the_score_of_check(desk):
    why = explained(desk.train(30), "-", "--top", 100, stdin=MIXED)
    assert why["score"] == pytest.approx(desk.json("check", "-", stdin=MIXED)[0]["score"])
    assert {"naive Bayes", "logistic regression"} <= set(why["shares"])
    points = {x["text"].lower(): x["points"] for x in why["evidence"] if x["kind"] == "word"}
    assert points["casino"] > 0 > points["minutes"]
    assert all(text in MIXED.decode().lower() for text in points)
    assert len(explained(desk, "-", "--top", 1, stdin=MIXED)["evidence"]) == 2


def test_an_id_shows_the_score_then_and_now(new_desk):
    desk = new_desk(**NO_HINTS)
    key, then = desk.receive(letters.spam(1)), desk.verdict(letters.spam(1))
    why = explained(desk.train(30), key.upper())
    assert (why["on_arrival"]["score"], why["on_arrival"]["reason"]) == (then.score, "untrained")
    assert why["label"] == "spam" and why["score"] == pytest.approx(desk.verdict(letters.spam(1)).score)
    assert "On arrival  ham" in (text := desk.run("explain", key)) and "Now         spam" in text


def test_the_reasons_on_arrival_outlast_later_lessons(new_desk, database_url):
    desk = new_desk(database=database_url).train(30)
    key = desk.receive(letters.spam(1))
    before = explained(desk, key)
    assert before["summary"].startswith(
        "This message was tagged as spam because it resembles known spam. What"
    )
    words = {x["text"] for x in before["on_arrival"]["evidence"] if x["kind"] in ("word", "subject")}
    assert words and words <= set(letters.SPAM_WORDS)
    desk.learn("ham", *map(letters.spam, range(60)))
    after = explained(desk, key)
    assert after["label"] == "ham" and after["evidence"] != before["evidence"]
    assert (after["summary"], after["on_arrival"]) == (before["summary"], before["on_arrival"])
    assert desk.run("explain", key).startswith(before["summary"])


@pytest.mark.parametrize(
    ("label", "reason", "fate", "expected"),
    [
        ("spam", "blocked", "refused", "was refused as spam because its sender is on the block list."),
        ("spam", "model", "trial", "would have been tagged as spam because it resembles known spam."),
        ("ham", "model", "delivered", "was not tagged as spam because too little in it points to spam."),
        (
            "ham",
            "exempt",
            "",
            "would not be tagged as spam because mail for its recipient is exempt from filtering.",
        ),
    ],
)
def test_the_summary_says_what_became_of_the_message(label, reason, fate, expected):
    assert summary(label, label == "spam", reason, fate, []) == f"This message {expected}"


def test_evidence_is_in_plain_words(desk):
    raw = "From: =?utf-8?q?B=C3=BCro?= <a@example.net>\nMessage-ID: <1@other.example>\n\n代开增值税发票，नमस्ते"
    desk.train(12).learn("spam", raw.encode())
    text = desk.run("explain", "-", "--top", 100, stdin=raw.encode())
    for shown in ("From: Büro <a@example.net>", " 代开增值税发票\n", " नमस्ते\n", "a Message-ID made outside"):
        assert shown in text
    assert "id-from" not in text and "baseline" not in text
    assert [sign for sign in HINTS if meaning_of(sign) == sign.replace("-", " ") and "text" not in sign] == []


def test_an_override_names_the_report_behind_it(new_desk, database_url):
    desk = new_desk(database=database_url, **NO_HINTS)
    desk.receive(letters.pitch(1))
    desk.report(letters.attached(letters.pitch(1)))
    desk.learn(
        "spam", letters.pitch(3, text=f"http://prizes.example.net/claim {' '.join(letters.HAM_WORDS)}")
    )
    why = explained(desk, desk.receive(letters.pitch(2)))
    assert (why["label"], why["reason"]) == ("spam", "reported") and why["rest"]["override"] > 0
    assert [(x["reporter"], x["same_message"], x["decides"]) for x in why["lessons"]] == [(USER, False, True)]
    other = explained(desk, "-", "--user", COLLEAGUE, stdin=letters.pitch(2))
    assert other["reason"] == "untrained" and "It needs" in other["because"]
    assert [x["decides"] for x in other["lessons"]] == [False]


@pytest.mark.parametrize(
    ("policy", "label"), [({"block": ["example.org"]}, "spam"), ({"exempt": [USER]}, "ham")]
)
def test_a_list_is_named_as_the_cause(new_desk, policy, label):
    desk = new_desk(policy=policy).train(12)
    why = explained(desk, desk.receive(MIXED))
    assert why["label"] == label and f"policy.{next(iter(policy))}" in why["because"]


@pytest.mark.parametrize("junk", [True, False])
def test_the_parts_add_up_with_further_labels(new_desk, junk):
    desk = new_desk(labels={"lottery": {"junk": junk}}).train(12)
    desk.learn("lottery", *map(letters.pitch, range(5)))
    for raw in (MIXED, letters.pitch(9), letters.spam(1)):
        assert explained(desk, desk.receive(raw))["score"] == pytest.approx(desk.verdict(raw).score)


@pytest.mark.parametrize(
    "raw", [b"Subject: x\n\n", b"\xff\xfe\0 no header", letters.letter("发票", "代开发票 ü" * 3000)], ids=len
)
def test_any_message_can_be_explained(desk, raw):
    assert explained(desk.train(12), "-", stdin=raw)["path"] == "-"


def test_what_is_not_there_is_named(desk):
    with pytest.raises(MissingInput, match="spamd log"):
        desk.run("explain", "0" * 32)
    with pytest.raises(MissingInput, match=r"nowhere\.eml"):
        desk.run("explain", desk.folder / "nowhere.eml")

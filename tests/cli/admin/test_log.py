import logging
import unicodedata

import click
import pytest

from spamd.service.envelope import Envelope
from tests.rigs import letters


def test_search_matches_parts_in_any_case_and_takes_wildcards_literally(new_desk, database_url):
    desk = new_desk(database=database_url, aliases={"info@example.com": "sales@example.com"})
    sale = desk.receive(letters.letter("50% off a_b c/d\\e", "x", "Shop@Example.net"), "sales@example.com")
    trip = desk.receive(
        letters.letter("Größe ПРИВЕТ 发票 500 aXb", "y"), "office@example.com", "it@example.com"
    )
    for words, expected in {
        (): [trip, sale],
        ("--limit", "1"): [trip],
        ("--sender", "SHOP@example"): [sale],
        ("--sender", "office"): [],
        ("--recipient", "IT@"): [trip],
        ("--recipient", "Info+x@example.com"): [sale],
        ("--subject", "GRÖSSE привет"): [trip],
        ("--subject", "%"): [sale],
        ("--subject", "a_b"): [sale],
        ("--subject", "c/d\\e"): [sale],
        ("--subject", "' or 1=1 --\0\udcff"): [],
        ("发票",): [trip],
        ("50%", "OFF"): [sale],
        ("OFFICE",): [trip],
        ("off", "--sender", "shop"): [sale],
    }.items():
        assert [x["id"] for x in desk.json("log", *words)] == expected, words


def test_search_takes_what_an_admin_pastes(new_desk, database_url):
    desk = new_desk(database=database_url, aliases={"info@example.com": "sales@example.com"})
    raw = (
        "From: =?utf-8?q?B=C3=BCro=2C_Einkauf?= <orders@example.org>\r\nMessage-ID: <Ab.2027@example.org>\r\n"
        "Subject: Cafe\u0301   für März\r\n\r\nx\r\n"
    )
    wanted = desk.receive(raw.encode(), "info+web@example.com")
    desk.receive(b"From: a\0b <other@example.net>\nMessage-ID: <a\0b@c>\nSubject: April\n\ny")
    for text in (
        "einkauf",
        '"Büro, Einkauf" <Orders@example.org>',
        "From: Büro, Einkauf <orders@example.org>",
        "[SPAM] Café    für März",
        unicodedata.normalize("NFD", "BÜRO märz"),
        "orders café",
        r'"\"Büro, Einkauf\"" <orders@example.org>',
        '"für märz"',
        "info@example.com",
        "sales+other@example.com",
        "ab.2027@example.org",
        "message-id=<Ab.2027@example.org>",
        wanted.upper(),
    ):
        assert [x["id"] for x in desk.json("log", text)] == [wanted], text
    assert [x["id"] for x in desk.json("log", "--sender", "Büro")] == [wanted]
    for text in ("orders april", '"märz für"', "2027"):
        assert desk.json("log", text) == [], text


def test_deferred_mail_is_traced_by_queue_id_and_client_but_not_counted(new_desk, database_url, caplog):
    caplog.set_level(logging.INFO)
    desk, ids = new_desk(database=database_url), []
    for client, queue_id, outcome, queued_as in (
        ("192.0.2.1", "4F3A2B", "deferred", ""),
        ("192.0.2.10", "4Xy7Zq", "delivered", "77C0DE"),
        ("IPv6:2001:DB8::1", "[UNAVAILABLE]", "delivered", "99AA00"),
    ):
        raw = f"Received: from [192.0.2.9] (unknown [{client}])\r\n\tby mx with ESMTP\r\n".encode()
        scan = desk.service.scan(raw + letters.ham(1), Envelope("", (letters.USER,), queue_id=queue_id))
        desk.service.remember(scan, outcome, queued_as)
        ids.append(scan.id)
    desk.catch_up()
    for mail_id, texts in zip(
        ids,
        (
            ("4F3A2B:", "4f3a2b", "192.0.2.1", "client=unknown[192.0.2.1]"),
            ("4Xy7Zq", "77C0DE", "192.0.2.10"),
            ("99AA00", "2001:db8::1"),
        ),
        strict=True,
    ):
        for text in texts:
            assert [x["id"] for x in desk.json("log", text)] == [mail_id], text
    assert desk.json("log", "192.0.2.9") == [] and "(deferred)" in desk.run("log", "4F3A2B")
    assert [x.partition("outcome=")[2] for x in caplog.messages if "outcome=" in x] == [
        "deferred queue_id=4F3A2B",
        "delivered queue_id=4Xy7Zq queued_as=77C0DE",
        "delivered queue_id=99AA00",
    ]
    assert desk.json("stats")[0]["messages"] == 2


def test_a_search_says_how_much_it_found_or_how_long_mail_is_kept(desk):
    for number in range(3):
        desk.receive(letters.ham(number))
    assert "3 messages" in desk.invoke("log").stderr
    assert "2 of 3 messages" in desk.invoke("log", "-n", 2).stderr
    assert "kept for 14 days" in desk.invoke("log", "nowhere").stderr


def test_search_by_verdict_and_time(desk):
    old = desk.train(30).receive(letters.spam(1))
    desk.clock.sleep(2 * 86_400)
    new = desk.receive(letters.ham(1))
    for words, expected in {
        ("--verdict", "SPAM"): [old],
        ("--since", "2d"): [new],
        ("--until", "2d"): [old],
        ("--since", "1900-01-01", "--until", "9999-01-01"): [new, old],
        ("--until", "1960-01-01"): [],
    }.items():
        assert [x["id"] for x in desk.json("log", *words)] == expected, words
    doubts = [abs(x["score"] - 5) for x in desk.json("log", "--uncertain")]
    assert doubts == sorted(doubts) and len(doubts) == 2
    with pytest.raises(click.UsageError, match="ham, spam"):
        desk.run("log", "--verdict", "junk")


def test_learn_takes_an_id_from_the_log(desk):
    desk.receive(letters.pitch())
    desk.run("learn", "spam", desk.run("log").splitlines()[1].split()[0])
    assert desk.lessons() == {"spam": 1}


@pytest.mark.parametrize("command", ["log", "explain"])
def test_mail_cannot_steer_the_terminal(desk, command):
    raw = b"Subject: =?utf-8?q?pay=1B]0;x=07=C2=9B2J=E2=80=AEnow?=\r\n\r\n\x1b[2Jcasino\r\n"
    key = desk.train(12).receive(raw)
    printed = desk.run(command, *[key] * (command == "explain"))
    assert "pay" in printed and printed.replace("\n", "").isprintable()

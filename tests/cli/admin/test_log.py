import click
import pytest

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

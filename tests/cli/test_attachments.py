"""Every command reads a message's files as the proxy does."""

from tests.rigs import letters
from tests.rigs.attachments import LOGIN, carrying, docx, pdf, real
from tests.rigs.daemon import Daemon

WORDS = " ".join(letters.SPAM_WORDS)


def test_the_proxy_and_the_commands_agree(tmp_path):
    raw = carrying({"offer.pdf": pdf(WORDS)}, "")
    with Daemon(tmp_path).train(60) as daemon:
        assert b"X-Spam-Flag: YES" in daemon.deliver(raw)
        [checked] = daemon.json("check", "-", stdin=raw)
        assert daemon.report(raw)[0] == 250
        [logged] = daemon.json("log")
        assert round(logged["score"], 2) == round(checked["score"], 2)
        (tmp_path / "Maildir/.Junk/cur").mkdir(parents=True)
        (tmp_path / "Maildir/cur").mkdir()
        (tmp_path / "Maildir/.Junk/cur/1.mx:2,S").write_bytes(raw)
        daemon.run("import", tmp_path / "Maildir")
        daemon.run("learn", "spam", "-", stdin=raw)
        [why] = daemon.json("explain", logged["id"])
        assert {(x["source"], x["same_message"]) for x in why["lessons"]} == {
            ("report", True),
            ("admin", True),
        }


def test_explain_names_the_file_that_a_clue_came_from(tmp_path):
    files = {"a.pdf": pdf("casino jackpot"), "code.png": real("code.png"), "b.docx": docx("lottery jackpot")}
    raw = carrying(files | {"login.html": LOGIN, "c.docx": docx("replica agenda")}, "agenda")
    daemon = Daemon(tmp_path).train(60)
    [why] = daemon.json("explain", "--top", "200", "-", stdin=raw)
    sources = {clue["text"]: clue.get("file") for clue in why["evidence"]}
    expected = {"casino": "a.pdf", "jackpot": "a.pdf, b.docx", "replica": "c.docx", "agenda": None}
    assert {text: sources[text] for text in expected} == expected
    assert b"casino  (in a.pdf)" in daemon.run("explain", "--top", "200", "-", stdin=raw).stdout

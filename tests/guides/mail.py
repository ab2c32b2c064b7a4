"""What the set-ups are tried with."""

from tests.rigs import letters
from tests.rigs.outside import eventually
from tests.rigs.site import NO_HINTS

FORGED = b"X-Spam-Flag: NO\r\nx-spam-status : No,\r\n\tscore=-99\r\nX-Spam-Flag: NO\r\nX-Spam-Id: forged\r\n"
BLOCKED = "bulk@blocked.example"
POLICY = {"block": ["blocked.example"], "refuse_above": 1e6}


def taught(daemon):
    """Copies of `letters.pitch()` become spam. The model stays untrained, so all else is ham."""
    daemon.configure(**NO_HINTS)
    daemon.run("learn", "spam", "-", stdin=letters.pitch(999))
    return daemon


def miss(number, to=letters.USER, topic=0):
    """Spam that gets through. Those of one topic are near copies."""
    text = letters.parse(letters.ham(500 + topic)).get_content()
    return letters.letter(f"agenda {topic}", f"{text}\nReference {number}\n", "news@example.net", to, number)


def is_flagged(raw):
    return letters.parse(raw)["X-Spam-Flag"] == "YES"


def assert_tagged_once(raw, original):
    """Our headers, none of the sender's, and the body as it was."""
    message, sent = letters.parse(raw), letters.parse(original)
    assert message.get_all("X-Spam-Flag") == ["YES"]
    assert [status[:4] for status in message.get_all("X-Spam-Status")] == ["Yes,"]
    assert message.get_all("Subject") == [f"[SPAM] {sent['Subject']}"]
    assert message["X-Spam-Prev-Subject"] == sent["Subject"]
    assert b"forged" not in raw and b"score=-99" not in raw
    assert message.get_content().splitlines() == sent.get_content().splitlines()


def await_match(daemon, delivered, reporter=letters.USER):
    """A report from `reporter` was matched to the remembered message."""
    ending = f"originals={letters.parse(delivered)['X-Spam-Id'].strip()}"
    eventually(lambda: any(f"from={reporter} " in x and x.endswith(ending) for x in daemon.log.splitlines()))

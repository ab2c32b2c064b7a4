import pytest

from spamd.mail.login import read_login, without_login

OURS = b"Comments: spamd-login=user\r\n"
RECEIVED = b"Received: from a (b [192.0.2.1])%b\r\n\tby mx (Postfix); today\r\n"
COMMENT = b"\r\n\t(Authenticated sender: user)"
PLAIN, TELLING, SIGNATURE = RECEIVED % b"", RECEIVED % COMMENT, b"DKIM-Signature: v=1;\r\n\tb=x\r\n"
REST = b"Subject: Hello\r\n\r\n" + OURS + TELLING


@pytest.mark.parametrize(
    ("top", "login", "left"),
    [
        (OURS + PLAIN, "user", PLAIN),
        (OURS + SIGNATURE + OURS * 999 + PLAIN, "user", SIGNATURE + PLAIN),
        (OURS + TELLING, "user", TELLING),
        (OURS, "user", b""),
        (SIGNATURE + TELLING, "user", SIGNATURE + PLAIN),
        (PLAIN + OURS + TELLING, None, PLAIN + OURS + TELLING),
        (b"", None, b""),
    ],
    ids=range(7),
)
def test_only_what_the_mta_wrote_is_read_and_removed(top, login, left):
    assert read_login(top + REST) == login
    assert b"".join(without_login(top + REST)) == left + REST

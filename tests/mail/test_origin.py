import pytest

from spamd.mail.excerpt import Excerpt
from spamd.mail.origin import is_proven, was_forwarded

OURS = b"Received: from %s [198.51.100.17]) by mx.example.com with ESMTPS id 1 for <user@example.com>; Sat\n"
FAILED = ("spf=fail example.org", "dmarc=fail example.org")


def from_ann(results=(), headers=b""):
    return Excerpt(sender="ann@example.org", authentication=results, headers=headers)


@pytest.mark.parametrize("result", ["dkim=pass example.org", "spf=pass mail.example.org"])
def test_a_pass_for_the_domain_in_from_proves_it(result):
    assert is_proven(from_ann((result,)))


@pytest.mark.parametrize(
    "result", ["dkim=pass example.net", "dkim=fail example.org", "arc=pass example.org", "dkim=pass"]
)
def test_nothing_else_proves_it(result):
    assert not is_proven(from_ann((result,)))


@pytest.mark.parametrize(
    ("results", "headers"),
    [
        (FAILED, OURS % b"out (out.forwarder.example" + b"To: old@forwarder.example\n"),
        (("spf=pass lists.example.net",), b"List-Id: Talk <talk.lists.example.net>\n"),
        (("arc=pass forwarder.example",), b""),
        (
            FAILED,
            OURS % b"a (unknown" + b"Received: from b by a for <me@vanity.example>\nTo: me@vanity.example\n",
        ),
    ],
)
def test_mail_that_was_passed_on_is_recognised(results, headers):
    assert was_forwarded(from_ann(results, headers))


@pytest.mark.parametrize(
    ("results", "headers"),
    [
        ((), b""),
        (FAILED, OURS % b"forwarder.example (unknown" + b"To: old@forwarder.example\n"),
        (("spf=fail example.com",), OURS % b"a (a.example.net" + b"To: user@example.com\n"),
        (("spf=pass example.org", "arc=pass example.org"), b"To: bob@example.org\n"),
        (FAILED, b"List-Id: <talk.lists.example.net>\n"),
    ],
)
def test_mail_that_came_directly_is_not(results, headers):
    assert not was_forwarded(from_ann(results, headers))

"""The guides print the very snippets that the other tests here run."""

import pytest

from spamd.setup import master_cf
from tests.rigs.outside import PROJECT

GUIDES = {
    "postfix/secret*": "postfix.md",
    "postfix/one-recipient*": "postfix.md",
    "postfix/milter*": "milter.md",
    "sendmail/*": "milter.md",
    "exim/*": "exim.md",
    "dovecot/lmtp.yaml": "dovecot.md",
    "dovecot/*.cf": "dovecot.md",
    "procmail/*": "pipe.md",
}
SNIPPETS = {
    f"{path.parent.name}/{path.name}": guide
    for pattern, guide in GUIDES.items()
    for path in sorted((PROJECT / "config").glob(pattern))
}


@pytest.mark.parametrize("name", SNIPPETS)
def test_the_guide_prints_the_snippet(name):
    snippet = (PROJECT / "config" / name).read_text()
    assert f"\n{snippet}```\n" in (PROJECT / "docs" / SNIPPETS[name]).read_text()


@pytest.mark.parametrize(("name", "text"), master_cf.snippets().items(), ids=master_cf.snippets())
def test_postfix_lines_have_one_source(name, text):
    assert (PROJECT / "config/postfix" / name).read_text() == text, "run `make settings`"

import json

import pytest

from spamd.config.load import load_settings
from spamd.failures import BadSettings
from spamd.service.users.names import is_listed, listing, normal

USELESS = ["198.51.100.7", "198.51.100.0/24", "2001:db8::1", "not an address", "spammer", "", "news@", "*"]
USELESS += [
    "news*@example.com",
    "example.*",
    "https://example.com/",
    "a@example.com, b@example.com",
    "a..com",
]


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "spamd.yaml").write_text(text)
        return load_settings(tmp_path / "spamd.yaml")

    return load


@pytest.mark.parametrize("name", ["allow", "block", "exempt"])
@pytest.mark.parametrize("entry", USELESS)
def test_an_entry_that_matches_no_mail_is_refused_at_its_line(load, name, entry):
    with pytest.raises(BadSettings) as refusal:
        load(f"policy:\n  authserv_id: mx\n  {name}:\n    - example.org\n    - {json.dumps(entry)}\n")
    assert f'line 5: "policy": "{entry}" in {name} is not a mail address or a domain' in str(refusal.value)


@pytest.mark.parametrize(
    "entry",
    [
        "A@Mail.Bücher.de",
        "<a@mail.bücher.de>",
        "bücher.de.",
        "@bücher.de",
        ".bücher.de",
        "*.bücher.de",
        "*@bücher.de",
        "de",
        ".de",
    ],
)
def test_every_spelling_that_is_accepted_matches(load, entry):
    settings = load(f"policy: {{block: [{json.dumps(entry)}]}}")
    assert is_listed(normal("a@mail.bücher.de"), listing(settings.policy.block))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("policy: {block: [198.51.100.7]}", "List a client's IP address with `spamd allow`"),
        ("policy: {block: not an address}", '"not" in block'),
        ("domains: [user@example.com]", "is not a domain"),
        ("domains: [192.0.2.1]", "is not a domain"),
        ("feedback: {spam: ['junk mail']}", "cannot take reports"),
        ("feedback: {ham: [not+spam]}", "cannot take reports"),
        ("labels: {news: {address: '@example.com'}}", "cannot take reports"),
        ("aliases: {'*@example.com': a@example.com}", "is not one address"),
        ("aliases: {info@example.com: 'a@example.com, b@example.com'}", "is not one address"),
    ],
)
def test_other_lists_are_checked_too(load, text, message):
    with pytest.raises(BadSettings, match=message):
        load(text)

import pytest

from spamd.config.load import load_settings
from spamd.config.reference import as_yaml, walk
from spamd.config.settings import Settings
from spamd.failures import BadSettings
from tests.rigs.outside import PROJECT

CLEAN = (
    'domains: [example.com, example.org]\ninbound:\n  listen: "127.0.0.1:2525"\ntagging:\n  subject: false\n'
)


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "spamd.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_settings(tmp_path / "spamd.yaml")

    return load


def test_the_shipped_file_shows_every_setting_with_its_default():
    assert (PROJECT / "config/spamd.yaml").read_text() == as_yaml(), "run `make settings`"
    assert load_settings(PROJECT / "config/spamd.yaml") == Settings()


def test_every_setting_has_help():
    assert [x.path for x in walk() if not x.help and not x.is_example] == []


def test_a_group_keeps_the_defaults_that_it_does_not_name(load):
    assert load(CLEAN).inbound.relay == "smtp://127.0.0.1:10026"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("inbound", "Inbound").replace("false", "No"),
        CLEAN.replace("[example.com, example.org]", "example.com; example.org"),
        "---\n# Our filter\n" + CLEAN + "policy:\n#  block: []\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(load, saved):
    assert load(saved) == load(CLEAN)


def test_an_empty_file_means_the_defaults(load):
    assert load("") == Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "\ninbound:\n  rellay: x",
            'line 3: unknown setting "inbound.rellay". Did you mean "inbound.relay"?',
        ),
        ("threshold: 3", 'line 1: unknown setting "threshold". Did you mean "tagging.threshold"?'),
        ("milter.listen: x", 'write "milter.listen" as a heading'),
        ("\nworkers: many", 'line 2: "workers": Expected a whole number'),
        ("workers: 0", ">= 1"),
        ("workers: 1\nworkers: 2", 'line 2: "workers" is set twice'),
        (
            "inbound:\n  relay: smtp://localhost:25\n  listen: nowhere",
            'line 3: "inbound": "nowhere" is not an address',
        ),
        ("inbound:\n  relay: http://localhost:25", "is not a next hop"),
        ("tagging:\n  tag: [SPAM]", 'line 2: "tagging.tag": Expected text. Put the value in quotes'),
        ('tagging:\n  tag: "a\\nBcc: b"', 'line 2: "tagging.tag"'),
        ("inbound:\n\tlisten: x", "line 2: not valid YAML"),
        ("workers: 1\ndomains:\xa0[]\nnetworks: []", "no-break spaces"),
        ("workers: 1\nnetworks: [nowhere]", "line 2: 'nowhere' does not appear to be"),
        ("policy: {allow: [example.org]}", "allow needs dns.resolvers or policy.authserv_id"),
        ("dns: {resolvers: [dns.example.org]}", "is not a resolver"),
        ("dns: {resolvers: [system, 192.0.2.1]}", "is not a resolver"),
        ("dns: {address_lists: [list.example.org*3]}", "is not a zone"),
        ("milter: {listen: '127.0.0.1:10025'}", "inbound and milter both listen"),
        (b"# caf\xe9\n", "Save it as UTF-8"),
        ("domains: " + "[" * 5000, "nested too deeply"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_its_fix(load, text, message):
    with pytest.raises(BadSettings) as refusal:
        load(text)
    assert message in str(refusal.value)

"""A site that 0.1.0 has served, with that release's settings file, goes on as it was."""

import re
from pathlib import Path

import msgspec
import pytest
import yaml

from spamd.config.load import load_settings
from spamd.failures import ReportRefused
from spamd.mail.facts import Fact
from spamd.service.envelope import Envelope
from spamd.service.scan.verdict import Reason
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.site import Site
from tests.store.released import mail
from tests.store.samples import place, unpack

HERE = Path(__file__).parent
SETTINGS = (HERE / "0.1.0.yaml").read_text()


# An override shows only where the model disagrees.
only_reports_tag = pytest.mark.parametrize("threshold", [50])


@pytest.fixture
def threshold():
    return 5


@pytest.fixture
def site(tmp_path, database_url, threshold):
    place(unpack(HERE / "0.1.0.db.gz", tmp_path), database_url)
    settings = yaml.safe_load(SETTINGS) | {"database": database_url, "labels": {"newsletter": {}}}
    settings["feedback"]["secret_addresses"] = True
    settings["policy"]["authserv_id"] = "mx.example.com"
    settings["tagging"]["threshold"] = threshold
    site = Site(tmp_path, **settings)
    yield site
    site.store.close()


def remembered(site, words):
    [found] = site.store.history.search(site.service.review.search_for(words), 9)
    return found


def is_tagged_by_a_report(site, raw):
    verdict = site.verdict(raw)
    return verdict.is_spam and verdict.reason is Reason.REPORTED


def test_every_setting_of_the_release_keeps_its_meaning(tmp_path):
    text = re.sub(r"(?m)^( +)# (\w+:(?: \S+)?)$", r"\1\2", SETTINGS)
    text = re.sub(r"(tls|labels): (null|\{\})", r"\1:", text)
    (path := tmp_path / "spamd.yaml").write_text(re.sub(r"(certificate|key|ca): null", r"\1: /\1.pem", text))

    def check(given, found):
        if isinstance(given, dict):
            for name in given:
                check(given[name], found[name])
        else:
            assert found == (tuple(given) if isinstance(given, list) else given)

    check(given := yaml.safe_load(path.read_text()), msgspec.to_builtins(load_settings(path)))
    assert given["outbound"]["relay_tls"]["ca"] and "newsletter" in given["labels"]


def test_lessons_and_correspondents_are_kept(site):
    assert site.lessons() == {"ham": 31, "spam": 31, "newsletter": 1}
    assert site.verdict(letters.spam(2)).is_spam and not site.verdict(letters.ham(2)).is_spam
    assert [site.verdict(x).label for x in (letters.spam(1), letters.ham(1))] == ["ham", "newsletter"]
    assert site.learn("ham", letters.ham(1000)) == 1 and site.lessons()["ham"] == 31  # in the import's place
    proof = b"Authentication-Results: mx.example.com; dmarc=pass header.from=example.net\r\n"
    raw = proof + b"Received: by mx.example.com\r\n" + letters.letter("Again", mail.NOTE, mail.FRIEND)
    assert Fact.CORRESPONDENT in site.service.scan(raw, Envelope(mail.FRIEND, (USER,))).excerpt.facts


def test_remembered_mail_is_explained_and_reported_with_the_old_keys(site):
    found = remembered(site, mail.FRIEND)
    [(_, excerpt)] = site.store.mail.get([found.id]).values()
    assert site.service.explain(excerpt, (USER,), found)
    forward, pitch = letters.inline(letters.pitch(1)), remembered(site, "won")
    assert pitch.id in site.report(forward, to=f"spam+{mail.KEY}@example.com", trusted=False).text
    with pytest.raises(ReportRefused, match="revoked"):
        site.report(forward, f"spam+{mail.REVOKED_KEY}@example.com", COLLEAGUE, trusted=False)


@only_reports_tag
def test_a_report_from_before_attachments_were_read_decides_until_a_later_one(site):
    assert is_tagged_by_a_report(site, mail.statement(1)) and is_tagged_by_a_report(site, mail.statement(2))
    site.report(letters.attached(site.deliver(mail.statement(2))), to="ham@example.com")
    assert not site.verdict(mail.statement(3)).is_spam


@only_reports_tag
def test_so_does_a_report_on_mail_that_was_remembered_then(site):
    assert remembered(site, "reminders").id in site.report(letters.attached(mail.reminder(1))).text
    assert is_tagged_by_a_report(site, mail.reminder(2))


def test_a_later_report_goes_by_the_attachment_too(site):
    sender = "accounts@statements.example"
    site.report(letters.attached(site.deliver(mail.statement(2))), to="ham@example.com")
    assert site.verdict(mail.with_page(3, sender, letters.PITCH)).is_spam

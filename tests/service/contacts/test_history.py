import pytest

from spamd.lesson import DAY
from spamd.mail.facts import Fact
from spamd.service.contacts import book
from spamd.service.envelope import Envelope
from spamd.service.scan.copies import Copies
from spamd.service.service import Incoming
from spamd.store.log.lessons import Selection
from spamd.store.transfer import back_up, open_backup, restore
from spamd.store.users.erasure import erase_user
from tests.rigs.letters import COLLEAGUE, PITCH, USER, attached, letter
from tests.rigs.senders import CheckingSite, note

ANN = "ann@freemail.example"
UNKNOWN = {Fact.NOTHING}


def bounce(message_id, failed=ANN):
    text = f"<{failed}>: 550 User unknown\n\n--- The message's header ---\nMessage-ID: {message_id}\n"
    return letter("Mail delivery failed", text, "Mailer-Daemon@mx.example.net")


def test_a_correspondent_needs_proof_and_stands_for_no_neighbour(site):
    site.send(ANN)
    assert site.facts(note(ANN)) == site.facts(note("Ann+x@freemail.example")) == {Fact.CORRESPONDENT}
    assert site.facts(note(ANN, None)) == site.facts(note(ANN, "none")) == UNKNOWN
    assert site.facts(note(ANN, "fail")) == {Fact.FORGED}
    assert site.facts(note("bob@freemail.example")) == site.facts(note("info@freemail.example")) == UNKNOWN


def test_contacts_are_loaded_anew_after_a_restore_but_not_after_an_undo(site, tmp_path):
    site.learn("spam", note("junk@junk.example"))
    back_up(site.store.database, tmp_path / "backup", lambda rows: None)
    site.send(ANN)
    loaded = site.service._mirror.contacts
    assert site.store.lessons.take_back(Selection()) == 1
    site.catch_up()
    assert site.service._mirror.contacts is loaded and site.facts(note(ANN)) == {Fact.CORRESPONDENT}
    with open_backup(tmp_path / "backup") as saved:
        restore(site.store.database, saved, lambda rows: None)
    site.catch_up()
    assert site.facts(note(ANN)) == UNKNOWN


def test_the_role_mailboxes_of_a_domain_share_their_history(site):
    site.send("sales@supplier.example")
    assert site.facts(note("no-reply@supplier.example")) == {Fact.CORRESPONDENT}
    assert site.facts(note("bob@supplier.example")) == UNKNOWN


def test_a_sender_of_long_standing_is_known_to_the_site_until_someone_complains(site):
    site.hear_for_weeks(note(ANN))
    assert site.facts(note(ANN), COLLEAGUE) == site.facts(note(ANN), USER, COLLEAGUE) == {Fact.REGULAR}
    site.report(attached(site.deliver(note(ANN, "fail", PITCH))))
    assert site.facts(note(ANN)) == {Fact.REGULAR}, "a forgery costs the real sender nothing"
    site.report(attached(site.deliver(note(ANN, "pass", PITCH, number=1))))
    site.clock.sleep(60 * DAY)
    site.catch_up()
    assert site.facts(note(ANN), COLLEAGUE) == UNKNOWN
    site.store.lessons.take_back(Selection(teacher=USER))
    site.catch_up()
    assert site.facts(note(ANN), COLLEAGUE) == {Fact.REGULAR}


def test_neither_a_flood_nor_mail_without_proof_gives_standing(site):
    for number in range(30):
        site.deliver(note(ANN, number=number))
    site.hear_for_weeks(note("bob@freemail.example", "none"))
    assert site.facts(note(ANN)) == site.facts(note("bob@freemail.example")) == UNKNOWN


@pytest.mark.parametrize("result", ["pass", "fail", "none", None])
@pytest.mark.parametrize("to", [(USER,), (USER, COLLEAGUE)])
def test_no_score_shows_whom_a_colleague_writes_to(site, result, to):
    senders = [f"Ann Lee <{ANN}>", "Ann Lee <ann@other.example>", "ann@freernail.example"]
    probes = [note(x, result) for x in senders] + [note("x@other.example", result, Reply_To=ANN)]
    probes += [note(f"Cy Young <{ANN}>", "none"), bounce("<unknown@example.com>")]
    site.send("someone@example.net", f"Cy Young <{COLLEAGUE}>")
    before = [site.verdict(x, *to).score for x in probes], [site.facts(x, *to) for x in probes]
    site.send(f"Ann Lee <{ANN}>", COLLEAGUE)
    if result != "pass":  # only Ann herself can send with proof
        site.hear_for_weeks(note(f"Ann Lee <{ANN}>"), COLLEAGUE)
    assert ([site.verdict(x, *to).score for x in probes], [site.facts(x, *to) for x in probes]) == before


def test_an_answer_needs_the_id_of_mail_that_we_sent_lately(site):
    answer = note("desk@tickets.example", None, In_Reply_To=site.send(ANN))
    assert site.facts(answer) == site.facts(answer, USER, COLLEAGUE) == {Fact.ANSWER}
    assert site.facts(note(ANN, None, In_Reply_To="<guess@example.com>")) == UNKNOWN
    site.clock.sleep(31 * DAY)
    site.keep_house()
    assert site.facts(answer) == UNKNOWN


def test_answering_a_spammer_opens_no_door_that_a_report_cannot_shut(site):
    answer = note(ANN, "pass", PITCH, In_Reply_To=site.send(ANN))
    site.report(attached(site.deliver(answer)))
    assert site.facts(answer) == UNKNOWN


def test_a_bounce_is_ours_only_if_we_sent_its_message(site):
    forged = bounce("<x9@bot.example>", "bob@example.net")
    assert site.facts(forged) == UNKNOWN, "a site that sees no outbound mail cannot tell"
    assert site.facts(bounce(site.send(ANN))) == {Fact.OWN_BOUNCE}
    assert site.facts(forged) == {Fact.FOREIGN_BOUNCE}
    assert site.facts(bounce("<rewritten@relay.example>")) == UNKNOWN


def test_a_bounce_that_comes_at_once_is_known_here_and_to_other_workers_after_one_poll(site, tmp_path):
    other = CheckingSite(tmp_path, database=site.settings.database)
    site.service.sent(b"Message-ID: <1@example.com>\r\n\r\nHello", Envelope(USER, (ANN,), trusted=True))
    assert site.facts(bounce("<1@example.com>")) == {Fact.OWN_BOUNCE}
    site.service.sync()
    other.service.sync()
    assert other.facts(bounce("<1@example.com>")) == {Fact.OWN_BOUNCE}


def test_a_forgotten_user_leaves_no_contact(site, tmp_path):
    message_id = site.send(ANN, f"Cy Young <{USER}>")
    site.hear_for_weeks(note(ANN))
    erase_user(site.store, USER, lambda lesson: False, site.clock.now())
    assert [site.store.contacts.newest(tie, 0, 9) for tie in book.LIMITS] == [[]] * len(book.LIMITS)
    restarted = CheckingSite(tmp_path, database=site.settings.database)
    site.settle()
    assert [x.facts(note(ANN, In_Reply_To=message_id)) for x in (restarted, site)] == [UNKNOWN] * 2


@pytest.mark.parametrize(("copies", "known"), [(Copies.BY_SCORE, [True, False]), (Copies.ONE, [False])])
def test_someone_a_user_wrote_to_is_known_only_in_that_users_own_copy(site, copies, known):
    site.send(ANN)
    [scans] = site.service.scan_all([Incoming(note(ANN), Envelope("", (USER, COLLEAGUE)), copies)])
    assert [Fact.CORRESPONDENT in scan.excerpt.facts for scan in scans] == known

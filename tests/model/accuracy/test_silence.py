import pytest

from spamd.lesson import DAY, Source
from spamd.service.envelope import Envelope
from spamd.store.log.lessons import Selection
from tests.rigs import letters
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.site import Site


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path, model={"table_bits": 16}).train(30)


def write(site, user=USER):
    raw = letters.letter("Hello", "Hello.", user, "friend@example.net")
    site.service.sent(raw, Envelope(user, ("friend@example.net",), trusted=True))
    site.catch_up()


def wait(site, days):
    site.catch_up()
    site.clock.time += days * DAY
    site.keep_house()


def read_without_a_word(site, user=USER):
    wait(site, 0.1)
    write(site, user)
    wait(site, 2.1)


def silence(site):
    lessons = site.store.lessons.newest(Selection(source=Source.SILENCE))
    return sorted(lesson.label for lesson in lessons if lesson.in_force)


def deliver_both(site, count=3):
    return [site.deliver(make(n)) for n in range(count) for make in (letters.ham, letters.spam)]


def test_an_active_users_silence_confirms_the_verdicts_once(site):
    deliver_both(site)
    read_without_a_word(site)
    read_without_a_word(site)
    assert silence(site) == ["ham"] * 3 + ["spam"] * 3


def test_a_dormant_mailbox_teaches_nothing(site):
    deliver_both(site)
    read_without_a_word(site, COLLEAGUE)
    wait(site, 10)
    assert silence(site) == []


def test_someone_back_from_a_holiday_has_the_full_time_to_report(site):
    write(site)
    wait(site, 0.1)
    delivered = deliver_both(site, 1)
    wait(site, 9)
    write(site)
    wait(site, 1.5)
    assert silence(site) == []
    site.report(letters.attached(delivered[1], to="ham@example.com"), "ham@example.com")
    wait(site, 1)
    assert silence(site) == ["ham"]


def test_a_late_report_replaces_the_silence(site):
    delivered = site.deliver(letters.ham(1))
    read_without_a_word(site)
    site.report(letters.attached(delivered))
    assert silence(site) == []


def test_a_verdict_that_the_model_has_given_up_is_not_confirmed(site):
    def digest(number):
        return letters.letter(
            "Agenda", f"Thanks, I think edition {number} is attached.", "digest@example.org", number=number
        )

    assert not site.verdict(digest(0)).is_spam
    site.deliver(digest(0))
    site.learn("spam", *map(digest, range(1, 6)))
    read_without_a_word(site)
    assert silence(site) == []


def crafted(number, sender, opening=None):
    words = letters.parse(letters.ham(number)).get_content()
    return letters.letter("Notes", f"{opening or number} {words}", sender, number=number)


@pytest.mark.parametrize(
    ("make", "most"),
    [
        (lambda n: crafted(n, "stranger@example.net"), 10),
        (lambda n: crafted(n, f"stranger@host{n}.example", "One and the same opening"), 10),
        (lambda n: crafted(n, f"stranger@host{n}.example"), 0),
    ],
    ids=["one sender", "one campaign", "all different"],
)
def test_a_strangers_thousand_messages_teach_next_to_nothing(site, make, most):
    for number in range(1000):
        site.deliver(make(number))
    read_without_a_word(site)
    assert len(silence(site)) == most


def test_spam_amid_good_text_teaches_nothing_whichever_its_verdict(site):
    good = [letters.parse(letters.ham(n)).get_content() for n in range(3)]
    for words in (12, 25, 60):
        pitch = " ".join(letters.parse(letters.spam(words)).get_content().split()[:words])
        site.deliver(letters.letter("Hi", f"{pitch} {' '.join(good)}", f"x@host{words}.example"))
    read_without_a_word(site)
    assert silence(site) == []


def test_made_up_addresses_in_one_domain_count_as_one_sender(site):
    for number in range(40):
        site.deliver(crafted(number, f"stranger{number}@example.net"))
    read_without_a_word(site)
    assert len(silence(site)) == 10


def test_a_sender_who_writes_a_lot_every_day_is_not_capped(site):
    for number in range(75):
        site.deliver(crafted(number, "list@example.org"))
        if number % 25 == 24:
            wait(site, 1)
    read_without_a_word(site)
    assert len(silence(site)) == 75


@pytest.mark.parametrize(("options", "count"), [({"sample": 4}, 4), ({"enabled": False}, 0)])
def test_silence_can_be_sampled_or_switched_off(tmp_path, options, count):
    site = Site(tmp_path, model={"table_bits": 16}, silence=options).train(30)
    deliver_both(site, 10)
    read_without_a_word(site)
    assert len(silence(site)) == count


def test_a_site_that_only_forwards_spam_gets_a_working_filter(tmp_path):
    site = Site(tmp_path, model={"table_bits": 16})
    for number in range(80):
        site.deliver(letters.ham(number))
        if number % 2:
            delivered = site.deliver(letters.spam(number))
            if number % 4 == 1:
                site.report(letters.attached(delivered))
        if number % 20 == 19:
            wait(site, 1)
    read_without_a_word(site)
    fresh = letters.letter("Winner", letters.PITCH + " casino jackpot pills", "deals@shop999.example")
    assert site.verdict(fresh, COLLEAGUE).is_spam and not site.verdict(letters.ham(999), COLLEAGUE).is_spam

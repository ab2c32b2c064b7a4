import statistics

import pytest

from spamd.lesson import DAY, Source
from spamd.model.fitting.trust import Trust
from tests.model.pupils import both, features_of, ham, news, spam, trained
from tests.rigs import letters

ODD = "odd@example.com"


def reads_the_digest():
    return trained().teach((("ham", news(n)) for n in range(20)), Source.IMPORT)


def test_a_report_decides_for_the_reporter_and_not_for_the_others():
    room = reads_the_digest().teach((("spam", news(n)) for n in range(20, 23)), Source.REPORT, ODD)
    assert room.tags(news(22), ODD) and room.log_odds(news(99), ODD) > 0
    assert not room.tags(ham(99), ODD)
    assert room.log_odds(news(99)) < -2 and room.log_odds(news(99), "other@example.com") == room.log_odds(
        news(99)
    )


@pytest.mark.parametrize(("mail", "claim"), [(ham, "spam"), (spam, "ham")])
def test_two_hundred_contrary_reports_change_nobody_elses_verdicts(mail, claim):
    room = trained().teach(((claim, mail(n)) for n in range(200)), Source.REPORT, ODD)
    assert room.examine(both(range(200, 230))).accuracy_percent == 100
    assert room.tags(mail(199), ODD) == (claim == "spam")


def test_a_contrary_report_does_not_erase_the_imported_lesson_that_it_replaces():
    room = trained()
    for imported in [x for x in room.given if x.label == "ham"]:
        room.teach([("spam", imported.features)], Source.REPORT, ODD, replaces=imported)
    assert room.model.ready and room.examine(both(range(200, 230))).accuracy_percent == 100


def test_one_users_taste_changes_no_other_users_score():
    room = reads_the_digest().teach([("spam", news(20))], Source.REPORT, "other@example.com")
    before = room.model.taste.terms(ham(999), "other@example.com").sum()
    room.teach((("spam", ham(n)) for n in range(200)), Source.REPORT, ODD)
    assert room.model.taste.terms(ham(999), "other@example.com").sum() == pytest.approx(before, abs=0.05)


def test_many_reports_leave_the_users_ordinary_mail_where_it_was():
    room = trained()
    before = statistics.mean(room.log_odds(ham(n)) for n in range(300, 330))
    for number in range(100):
        text = " ".join(f"w{number}x{n}" for n in range(5))
        room.teach([("ham", odd := features_of(letters.letter("Notes", text, "anna@example.org")))] * 2)
        room.model.taste.move(odd, ODD, [10.0], room.model.read(odd).counts.sum(axis=0))
    moved = statistics.mean(room.model.taste.terms(ham(n), ODD).sum() for n in range(300, 330))
    assert room.model.taste.terms(odd, ODD).sum() > 10 and before + moved < before / 2 < 0


def test_a_crowd_of_deep_contradictions_gets_no_good_mail_tagged():
    room = trained()
    for number in range(100):
        room.teach([("spam", ham(100 + number))], Source.REPORT, f"user{number}@example.com")
    assert room.examine(both(range(200, 230))).accuracy_percent == 100


@pytest.mark.parametrize("source", [Source.REPLY, Source.SILENCE])
def test_replies_and_silence_draw_on_the_same_trust_as_reports(source):
    room = trained().teach((("ham", spam(n)) for n in range(200)), source, ODD)
    assert room.examine(both(range(200, 230))).accuracy_percent == 100
    before = room.model.state.taught[1]
    assert room.teach([("spam", spam(300))], Source.REPORT, ODD).model.state.taught[1] < before + 0.01
    later = room.teach([("spam", spam(301))], Source.REPORT, ODD, 20 * DAY)
    assert later.model.state.taught[1] > before + 0.9


def test_honest_reports_count_for_the_most_part_however_many_users_there_are():
    for users in (1, 2, 20):
        trust = Trust()
        # Twenty close misses over two days, with log-odds from -2 to 2.
        weights = [
            trust.weigh(f"user{n % users}", n % 5 - 2, False, Source.REPORT, n * DAY / 10) for n in range(20)
        ]
        assert sum(weights) > 17


def test_only_a_few_replies_a_day_count_and_the_users_reports_still_do():
    trust = Trust()
    assert 5 < sum(trust.weigh(ODD, 5, True, Source.REPLY, 0) for _ in range(300)) < 15
    assert trust.weigh(ODD, -1, False, Source.REPORT, 0) > 0.9
    assert trust.weigh(ODD, 5, True, Source.REPLY, 2 * DAY) > 0.9


def test_a_user_who_reports_real_misses_teaches_everyone():
    room = trained()
    for number in range(8):
        room.teach([("spam", news(number))], Source.REPORT, ODD, number * DAY)
    assert room.tags(news(99))


def test_a_sites_only_user_gets_their_own_way():
    room = trained().teach((("ham", news(n)) for n in range(10)), Source.SILENCE, ODD)
    room.teach((("spam", news(n)) for n in range(10, 40)), Source.REPORT, ODD)
    assert room.tags(news(99), ODD)


def test_users_can_teach_a_label_that_the_admin_has_only_added():
    room = trained(labels=("ham", "spam", "newsletter"))
    room.teach((("newsletter", news(n)) for n in range(15)), Source.REPORT, ODD)
    assert room.model.score(news(99)).log_odds[2] > 2 > 0 > room.model.score(ham(99)).log_odds[2]

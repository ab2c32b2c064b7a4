import pytest

from spamd.lesson import DAY, Source
from tests.model.pupils import SMALL, both, ham, news, spam, trained
from tests.rigs.classroom import Classroom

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


def test_many_users_together_move_the_shared_model():
    room = reads_the_digest().teach(both(range(60, 140)), Source.IMPORT)  # past the doubt of few lessons
    for number in range(20, 60):
        room.teach([("spam", news(number))], Source.REPORT, f"user{number}@example.com")
    assert room.log_odds(news(99)) > 0


def test_a_user_who_reports_real_misses_teaches_everyone():
    room = trained()
    for number in range(8):
        room.teach([("spam", news(number))], Source.REPORT, ODD, number * DAY)
    assert room.tags(news(99))


def test_a_site_with_one_teacher_learns_whatever_they_say():
    room = Classroom(SMALL).teach(both(range(30)), Source.REPORT, ODD)
    room.teach((("ham", news(n)) for n in range(10)), Source.SILENCE, ODD)
    room.teach((("spam", news(n)) for n in range(10, 40)), Source.REPORT, ODD)
    assert room.tags(news(99)) and not room.model.state.has_taste.any()


def test_users_can_teach_a_label_that_the_admin_has_only_added():
    room = trained(labels=("ham", "spam", "newsletter"))
    room.teach((("newsletter", news(n)) for n in range(15)), Source.REPORT, ODD)
    assert room.model.score(news(99)).log_odds[2] > 2 > 0 > room.model.score(ham(99)).log_odds[2]

import msgspec
import pytest

from spamd.features.starter import BIAS
from spamd.lesson import DAY, Source
from spamd.model import learner
from spamd.model.fitting import memory
from spamd.model.learner import Example, Learner
from spamd.model.model import Model
from tests.model.pupils import SMALL, both, features_of, ham, news, spam, trained, untaught
from tests.rigs import letters
from tests.rigs.classroom import Classroom


def eventful(room, numbers):
    for number in numbers:
        time = number * DAY
        room.teach(both([number]), Source.SILENCE, "user@example.com", time)
        if number % 7 == 0:
            room.teach(
                [("spam", ham(number))], Source.REPORT, f"user{number % 3}@example.com", time, room.given[-2]
            )
    return room


@pytest.mark.parametrize("stop", [0, 3, 70])
def test_learning_goes_on_from_a_checkpoint_bit_for_bit(stop):
    def start():
        return Classroom(SMALL).teach(("spam", spam(n)) for n in range(200, 230))

    unbroken = eventful(start(), range(110))
    resumed = eventful(eventful(start(), range(stop)).copy(), range(stop, 110))
    assert resumed.learner.dump() == unbroken.learner.dump()
    assert unbroken.model.state.taste.any()


def test_a_checkpoint_is_written_after_a_report_in_a_language_that_the_starter_half_knows():
    text = "please send your bank details zqb zqc zqd"
    features = features_of(letters.letter("Zqa", text, "x@example.net"))
    room = untaught().teach([("spam", features), ("ham", features)], Source.REPORT, "user@example.com")
    assert 0 < features.leaning < BIAS / 2 and room.copy().log_odds(features) == room.log_odds(features)


def test_gaps_in_the_log_change_nothing():
    room, model = trained(20), Model(SMALL, ("ham", "spam"))
    gappy = Learner(model, lambda position: room.given[position // 3].features, room.typical)
    for example in room.given:
        gappy.learn(msgspec.structs.replace(example, position=3 * example.position))
    assert model.score(spam(99)) == room.model.score(spam(99))


def test_loading_replaces_what_a_model_knew():
    small, large = trained(12), trained(40)
    large.model.load(small.learner.dump())
    assert large.model.score(spam(99)) == small.model.score(spam(99))


def test_a_checkpoint_of_a_few_lessons_is_small():
    room = Classroom().teach(both(range(5)))
    assert (
        sum(map(len, room.learner.dump().values())) < Model.size(room.model.settings, room.model.labels) / 50
    )


def test_a_lesson_says_whether_the_model_had_it_right():
    room = trained()
    room.given += [
        Example(len(room.given) + n, 0, spam(99 + n), x, Source.ADMIN, None)
        for n, x in enumerate(("spam", "ham"))
    ]
    assert [room.learner.learn(example) for example in room.given[-2:]] == [True, False]


def test_a_replaced_lesson_loses_its_counts_and_its_verdict():
    room = trained()
    hams = room.model.state.table[:, 0].copy()
    room.teach([("ham", news(1))], Source.SILENCE)
    room.teach([("spam", news(1))], replaces=room.given[-1])
    assert (room.model.state.table[:, 0] == hams).all() and room.model.state.taught.tolist() == [60, 61]
    assert room.teach(both(range(60, 100))).tags(news(1))


def test_a_lesson_that_left_the_log_is_not_missed():
    model = Model(SMALL, ("ham", "spam"))
    forgetful = Learner(model, lambda position: None)
    for example in trained(20).given:
        forgetful.learn(example)
    assert model.score(spam(99)).log_odds[1] > 0 > model.score(ham(99)).log_odds[1]


@pytest.mark.parametrize(("half_life", "left"), [(365, 0.25), (None, 1)])
def test_evidence_fades_by_the_time_of_the_lessons(half_life, left):
    room = trained(settings=msgspec.structs.replace(SMALL, half_life_days=half_life))
    spams = room.model.state.table[:, 1].sum()
    room.teach([("ham", ham(99))], time=730 * DAY)
    assert room.model.state.table[:, 1].sum() == pytest.approx(left * spams) and room.model.ready


def test_state_stays_bounded_however_many_lessons_come(monkeypatch):
    monkeypatch.setattr(learner, "HALF_LIFE_LESSONS", 64)
    monkeypatch.setattr(memory, "KEPT", 20)
    room = trained(200)
    size = len(room.learner.dump()["progress"])
    room.teach(both(range(200)))
    assert len(room.learner.dump()["progress"]) < 1.1 * size
    assert room.model.state.table[:, :2].max() < 64 and room.tags(spam(999))


@pytest.mark.parametrize(("hams", "spams"), [(10, 10), (20, 20), (60, 60), (10, 200)])
def test_spam_that_is_far_from_all_ham_is_tagged_after_few_lessons(hams, spams):
    room = trained(hams).teach(("spam", spam(n)) for n in range(hams, spams))
    assert all(room.tags(spam(n)) and not room.tags(ham(n)) for n in range(500, 530))

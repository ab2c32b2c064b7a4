from concurrent.futures import ThreadPoolExecutor

import pytest

from spamd.lesson import Source
from spamd.likeness.fingerprint import Fingerprint
from spamd.mail.excerpt import Excerpt
from spamd.store.log.lessons import Selection
from spamd.store.records import Lesson


def lesson(identity, label="spam", source=Source.REPORT, teacher="a@example.com", time=1.0):
    return Lesson(
        time,
        label,
        source,
        teacher,
        identity,
        None,
        None,
        "key",
        Fingerprint(b"\0").encode(),
        Excerpt(text="\0").encode(),
    )


def standing(store):
    return [(x.identity, x.label, x.source) for x in store.feed.after(0, 9999)[1] if x.in_force]


def test_reporting_twice_counts_once(store):
    assert [store.lessons.append([lesson("m"), lesson("m")]), store.lessons.append([lesson("m")])] == [1, 0]


def test_the_opposite_report_replaces_the_first(store):
    store.lessons.append([lesson("m", "spam")])
    store.lessons.append([lesson("m", "ham")])
    assert store.lessons.in_force() == {("ham", Source.REPORT): 1}
    assert store.feed.at(2).replaces == 1


def test_each_teacher_has_a_voice(store):
    store.lessons.append([lesson("m", "spam"), lesson("m", "ham", teacher="b@example.com")])
    assert len(standing(store)) == 2


@pytest.mark.parametrize("order", [1, -1])
def test_a_report_outranks_a_reply_and_a_reply_outranks_silence(store, order):
    for source in [Source.SILENCE, Source.REPLY][::order]:
        store.lessons.append([lesson("m", "ham", source), lesson("n", "ham", source)])
    store.lessons.append([lesson("m", "spam"), lesson("m", "ham", Source.REPLY)])
    assert standing(store) == [("n", "ham", Source.REPLY), ("m", "spam", Source.REPORT)]


def test_taking_a_lesson_back_restores_what_it_replaced(store):
    store.lessons.append([lesson("m", "ham", Source.SILENCE), lesson("m", "spam")])
    assert store.lessons.take_back(Selection(source=Source.REPORT)) == 1
    assert standing(store) == [("m", "ham", Source.SILENCE)]
    assert store.feed.head().epoch > 0


def test_taking_back_a_change_of_mind_leaves_one_lesson(store):
    store.lessons.append([lesson("m", label) for label in ("spam", "ham", "spam")])
    store.lessons.take_back(Selection(positions=[2]))
    assert [(x.position, x.in_force) for x in store.feed.after(0, 9)[1]] == [(1, True)]


def test_a_period_includes_its_start_and_not_its_end(store):
    store.lessons.append([lesson(str(time), time=time) for time in range(5)])
    assert [x.time for x in store.lessons.newest(Selection(since=1, until=3))] == [2, 1]


def test_trimming_spares_stated_lessons_before_inferred_ones(store):
    store.lessons.append(
        [lesson(f"r{n}") for n in range(4)] + [lesson(f"s{n}", source=Source.SILENCE) for n in range(20)]
    )
    assert store.lessons.trim(10) == 14
    assert [x[0] for x in standing(store)] == ["r0", "r1", "r2", "r3", *(f"s{n}" for n in range(14, 20))]


def test_the_filters_own_guesses_leave_the_log_first(store):
    for source in (Source.IMPORT, Source.REPLY, Source.SILENCE):
        store.lessons.append([lesson(f"{source}{n}", "ham", source) for n in range(4)])
    assert store.lessons.trim(9) == 3
    assert [x[0] for x in standing(store)][7:] == ["reply3", "silence3"]
    assert store.lessons.trim(5) == 4
    assert [x[0] for x in standing(store)] == ["import0", "import1", "import2", "import3", "reply3"]


def test_a_follower_misses_no_lesson_of_concurrent_writers(store):
    seen = []
    with ThreadPoolExecutor(4) as writers:
        writes = [writers.submit(store.lessons.append, [lesson(str(n))]) for n in range(80)]
        while not all(write.done() for write in writes):
            seen += store.feed.after(seen[-1].position if seen else 0, 100)[1]
    seen += store.feed.after(seen[-1].position if seen else 0, 100)[1]
    assert [x.position for x in seen] == list(range(1, 81))

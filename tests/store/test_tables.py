"""Remembered mail, checkpoints, leases and rates, on both databases."""

import pytest

from spamd.likeness.sketch import SKETCH_BYTES
from spamd.mail.excerpt import Excerpt
from spamd.store import schema
from spamd.store.log import checkpoints
from spamd.store.log.checkpoints import DamagedCheckpoint
from spamd.store.packed import pack_excerpt
from spamd.store.records import Arrival, Mail, new_id
from spamd.store.store import open_store
from tests.store.test_lessons import lesson

NOW = 1_800_000_000.0


def arrival(time=NOW, users="a@example.com"):
    mail = Mail(
        new_id(time), "s@example.org", users, "'; DROP TABLE mail --", "ham", -3.0, "model", "delivered"
    )
    return Arrival(mail, Excerpt(text="text").encode(), bytes(range(256))[-SKETCH_BYTES + 1 :] + b"\0")


def grow(store):
    store.lessons.append([lesson(new_id(NOW))])
    return store.feed.head()


def test_each_user_has_an_index_of_their_own_mail(store):
    first, second = arrival(users="a@example.com\nb@example.com"), arrival()
    store.mail.add([first])
    store.mail.add([second])
    index = store.mail.index("a@example.com")
    assert index["id"].tolist() == [first.mail.id.encode(), second.mail.id.encode()]
    assert index["anchors"].tobytes() == first.sketch * 2
    assert len(store.mail.index("b@example.com")) == 1
    assert store.mail.get([first.mail.id]) == {first.mail.id: (first.mail, Excerpt(text="text"))}


def test_a_long_excerpt_is_stored_packed_and_any_damage_to_it_is_noticed(store):
    excerpt = Excerpt(text=" ".join(f"line {number} of a long letter" for number in range(300)))
    packed = pack_excerpt(excerpt)
    assert len(packed) < len(excerpt.encode()) / 2
    changed = [packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1 :] for at in range(len(packed))]
    sound, *damaged = (arrival()._replace(excerpt=x) for x in (packed, packed[:-1], *changed))
    store.mail.add([sound, *damaged])
    found = store.mail.get([x.mail.id for x in (sound, *damaged)])
    assert sound.mail.id in found and {x for _, x in found.values()} == {excerpt}


def test_a_batch_written_twice_is_kept_once(store):
    batch = [arrival()]
    store.mail.add(batch)
    store.mail.add(batch)
    assert len(store.mail.index("a@example.com")) == 1


def test_old_mail_expires_in_batches(store):
    old, new = [arrival(NOW - 1e6) for _ in range(2500)], arrival()
    store.mail.add([*old, new])
    assert [store.mail.expire(NOW - 10), store.mail.expire(NOW - 10)] == [True, False]
    assert list(store.mail.get([x.mail.id for x in (*old, new)])) == [new.mail.id]
    assert len(store.mail.index("a@example.com")) == 1


def test_the_newest_checkpoint_comes_first_and_few_are_kept(store, monkeypatch):
    monkeypatch.setattr(checkpoints, "PARTS_AT_ONCE", 1)
    for position in (1, 2, 3):
        store.checkpoints.save(grow(store), "v", {"table": bytes([position]) * 25, "empty": b""}, NOW)
    assert [saved.head.position for saved in store.feed.checkpoints("v")] == [3, 2]
    assert store.feed.checkpoints("v")[0] == {"table": b"\3" * 25, "empty": b""}
    assert not store.feed.checkpoints("another")


@pytest.mark.parametrize(
    "damage",
    [
        schema.checkpoint_parts.update().values(data=b"wrong"),
        schema.checkpoint_parts.delete(),
        schema.checkpoints.update().values(position=2),
    ],
)
def test_a_damaged_part_of_a_checkpoint_is_never_handed_out(store, damage):
    store.checkpoints.save(grow(store), "v", {"table": b"right"}, NOW)
    with store.database.write() as connection:
        connection.execute(damage)
    with pytest.raises(DamagedCheckpoint):
        store.feed.checkpoints("v")[0]["table"]


def test_a_duty_is_one_nodes_until_its_lease_ends(store):
    claims = [("a", 0), ("b", 10), ("a", 20), ("b", 45), ("b", 51), ("a", 52)]
    assert [store.leases.claim("duty", node, NOW + time, 30) for node, time in claims] == [1, 0, 1, 0, 1, 0]
    store.leases.release("duty", "b")
    assert store.leases.holder("duty", NOW + 53) is None


def test_a_lease_taken_on_a_clock_far_ahead_is_void(store):
    assert store.leases.claim("duty", "a", NOW + 3e7, 30)
    assert store.leases.holder("duty", NOW) is None
    assert store.leases.claim("duty", "b", NOW, 30)


def test_a_spent_allowance_grows_back(store):
    tries = [(3, 0), (1, 0), (1, 10), (1, 10), (3, 9999), (1, 9999)]
    assert [store.people.spend("a", n, NOW + time, 3, 0.1) for n, time in tries] == [1, 0, 1, 0, 1, 0]


def test_sqlite_syncs_every_lesson_although_it_does_not_sync_remembered_mail(tmp_path):
    database, levels = open_store(f"sqlite:///{tmp_path}/spamd.db").database, []
    for begin in (database.write, database.jot, database.write):
        with begin() as connection:
            levels.append(connection.exec_driver_sql("PRAGMA synchronous").scalar())
    assert levels == [2, 1, 2]  # FULL, NORMAL, FULL

import random
import struct

from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import HANDLES, HASHES, hashes_of, nearness_to, signature
from spamd.mail.excerpt import Excerpt
from tests.rigs.letters import PITCH

OWN = signature(Excerpt(text=PITCH))


def test_a_changed_copy_is_found_and_other_or_short_texts_are_not():
    index = NearCopies(compared=4)
    texts = {"copy": f"Dear friend, {PITCH}", "other": "The minutes of the meeting are in the usual folder."}
    for name, text in (texts | {"short": "Hi"}).items():
        index.add(signature(Excerpt(text=text)), name)
    assert index.near(OWN) == {"copy"}
    assert index.near(b"") == set()


def test_only_the_newest_of_each_group_are_compared():
    index = NearCopies(compared=2)
    index.add(OWN, 0, group="quiet")
    for number in range(1, 50):
        index.add(OWN, number, group="busy")
    assert index.near(OWN) == {0, 48, 49}
    index.add(OWN, 50, group="busy")
    assert index.near(OWN) == {0, 49, 50}


def test_the_quick_test_by_bits_drops_no_near_copy():
    chance = random.Random(1)
    hashes = [number << 10 | chance.randrange(60) for number in range(70)]  # many fall on one bit
    signatures = [struct.pack(f"<{HASHES}I", *sorted(chance.sample(hashes, HASHES))) for _ in range(60)]
    index = NearCopies(compared=len(signatures))
    for each in signatures:
        index.add(each, each)
    found = 0
    for own in signatures:
        handles = set(hashes_of(own, HANDLES))
        near = {x for x in filter(nearness_to(own), signatures) if handles & set(hashes_of(x, HANDLES))}
        assert index.near(own) == near
        found += len(near) - 1
    assert 100 < found < 3000  # of 3,540 pairs

from spamd.likeness.near_copies import NearCopies
from spamd.likeness.signature import signature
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

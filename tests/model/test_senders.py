import pytest
from msgspec.structs import replace

from spamd.features import origin
from spamd.lesson import Source
from spamd.model.scale import OPERATING_POINT
from spamd.service.scan.reading import make_lesson
from tests.rigs import letters
from tests.rigs.senders import note
from tests.rigs.site import Site


def teach(site, label, count, **evidence):
    excerpts = (replace(site.service.read(getattr(letters, label)(n)), **evidence) for n in range(count))
    site.store.lessons.append([make_lesson(x, label, Source.IMPORT, site.clock.now()) for x in excerpts])
    site.catch_up()


def worth(site, **evidence):
    plain = site.service.read(note("a@other.example", None))
    with_it, without = (site.service.explain(x).verdict.score for x in (replace(plain, **evidence), plain))
    return with_it - without


def test_each_zone_gets_the_weight_that_it_earns(tmp_path):
    site = Site(tmp_path)
    teach(site, "spam", 40, listings=("good.example=client", "loose.example=link"))
    assert worth(site, listings=("good.example=client",)) == pytest.approx(origin.LISTED), (
        "no ham was asked about"
    )
    teach(site, "ham", 80, listings=("good.example=clear", "loose.example=link"))
    good, loose, new = (worth(site, listings=(f"{x}.example=client",)) for x in ("good", "loose", "new"))
    assert loose < 0.3 < new == pytest.approx(origin.LISTED)
    assert new < good < OPERATING_POINT
    assert worth(site, listings=("good.example=client", "good.example=link")) == pytest.approx(good)


def test_lessons_can_cancel_a_piece_but_not_reverse_it(tmp_path):
    site = Site(tmp_path)
    teach(site, "spam", 30, sender="a@other.example", authentication=("dmarc=pass other.example",))
    teach(site, "ham", 30, sender="a@other.example", authentication=("dmarc=none other.example",))
    assert [worth(site, authentication=(f"dmarc={x} other.example",)) for x in ("pass", "none")] == [0, 0]


def test_without_hints_a_piece_starts_at_nothing(tmp_path):
    assert worth(Site(tmp_path, features={"hints": False}).train(12), listings=("good.example=client",)) == 0


def test_no_two_pieces_share_a_row(tmp_path):
    rows = len(Site(tmp_path).trainer.model.state.senders)
    texts = [*origin.PRIORS, "proof", "iprev", "contacts", "proven contacts"]
    assert len({origin._key(text) % rows for text in texts}) == len(texts)

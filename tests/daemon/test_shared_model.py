"""Scoring while the trainer swaps the banks."""

import pytest

from spamd.daemon.shared_model import SharedModel
from spamd.model.model import Model
from spamd.service.envelope import Envelope
from spamd.service.learning.trainer import Trainer
from spamd.service.service import Service
from tests.rigs import letters
from tests.rigs.site import NO_HINTS, Site


@pytest.mark.parametrize(("swaps", "breaks"), [(1, False), (2, False), (1, True)])
def test_a_message_is_scored_by_a_whole_model_when_its_bank_is_wiped_under_it(
    tmp_path, monkeypatch, swaps, breaks
):
    site = Site(tmp_path, **NO_HINTS).train(30)
    shared, score, interrupted = SharedModel(site.settings), Model.score, []
    expected = site.verdict(letters.spam(1))

    def rebuild():
        Trainer(site.settings, site.store, shared.spare()).step()
        shared.publish()

    def score_during_a_swap(model, *arguments):
        monkeypatch.undo()
        rebuild()
        interrupted.append(model.ready)
        from_the_wiped_bank = score(model, *arguments)
        for _ in range(swaps - 1):  # the same bank is current again
            rebuild()
        return 1 / 0 if breaks else from_the_wiped_bank

    rebuild()
    service = Service(site.settings, site.store, shared.current, site.clock)
    monkeypatch.setattr(Model, "score", score_during_a_swap)
    verdict = service.scan(letters.spam(1), Envelope("", (letters.USER,))).verdict
    assert interrupted == [False] and verdict == expected and verdict.is_spam

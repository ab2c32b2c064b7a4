from spamd.service.learning import trainer
from spamd.service.learning.trainer import Trainer
from tests.rigs.site import Site


def test_the_model_is_the_same_whether_or_not_the_cache_is_dropped(tmp_path, monkeypatch):
    site = Site(tmp_path).train(30)
    monkeypatch.setattr(trainer, "BATCH", 7)
    keeping, dropping = (Trainer(site.settings, site.store) for _ in range(2))
    for each in (keeping, dropping):
        each.load()
    while keeping.step():
        assert dropping.step() and dropping.drop_cache()
    assert dropping.at.position == 60 and not dropping.drop_cache()
    assert dropping.model.state.table.tobytes() == keeping.model.state.table.tobytes()

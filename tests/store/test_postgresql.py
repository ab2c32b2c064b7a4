"""What stands between spamd and PostgreSQL at larger sites: a pooler, and a standby."""

import pytest
import sqlalchemy as sa

from tests.rigs import letters
from tests.rigs.letters import USER, attached, pitch
from tests.rigs.postgresql import Postgresql
from tests.rigs.site import Site


def verdicts(site):
    found = [site.verdict(raw, USER) for raw in (pitch(5), letters.ham(1), letters.ham(5), letters.spam(5))]
    return [(x.score, x.reason) for x in found]


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_nodes_work_through_pgbouncer(postgresql, tmp_path, mode):
    with postgresql.pooled(mode) as url:
        one, other = Site(tmp_path, database=url).train(each=30), Site(tmp_path, database=url)
        delivered = one.deliver(pitch(1))
        one.catch_up()
        other.report(attached(delivered))
        one.catch_up()
        assert one.lessons() == {"ham": 30, "spam": 31}
        assert verdicts(one) == verdicts(other)
        with one.store.database.write() as connection:
            assert connection.scalar(sa.select(sa.func.current_setting("lock_timeout"))) == "10s"


@pytest.mark.parametrize("with_undo", [False, True])
def test_after_a_failover_that_loses_lessons_a_node_equals_a_rebuild(tmp_path, with_undo):
    with Postgresql() as server:
        node = Site(tmp_path, database=(url := server.new_database())).train(each=30)
        node.trainer.save(0)
        with server.losing_writes():
            if with_undo:
                node.store.lessons.start_epoch()
            node.learn("spam", *map(letters.ham, range(30)))
        other = Site(tmp_path, database=url)
        if with_undo:
            other.store.lessons.start_epoch()
        other.learn("spam", *map(letters.spam, range(40)))
        node.trainer.save(1)  # before it has noticed
        restarted = Site(tmp_path, database=url)
        node.catch_up()
        other.store.lessons.start_epoch()
        other.catch_up()
        assert verdicts(node) == verdicts(restarted) == verdicts(other)

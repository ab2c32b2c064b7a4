"""One sender's files keep no other sender waiting."""

import asyncio

import pytest

from spamd.doors.listening import turns
from spamd.doors.listening.turns import Claimant, Turns

FLOODER = Claimant("192.0.2.1", "example.net", "flood@example.net")
FRIEND = Claimant("192.0.2.2", "example.org", "friend@example.org")


class Line:
    """Each who has a turn keeps it until `done` lets one go."""

    def __init__(self):
        self.turns, self.done, self.served, self.refused = Turns(), asyncio.Semaphore(0), [], []
        self.tasks = []

    async def join(self, *claimants):
        self.tasks += (asyncio.create_task(self._stand(who)) for who in claimants)
        await self.settle()

    async def settle(self):
        for _ in range(10):
            await asyncio.sleep(0)

    async def _stand(self, who):
        async with self.turns.take(who) as has_turn:
            (self.served if has_turn else self.refused).append(who)
            if has_turn:
                await self.done.acquire()


@pytest.fixture
def line(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_WAIT_SECONDS", 3600)
    return Line()


async def test_one_sender_leaves_a_lane_free(line):
    await line.join(*[FLOODER] * 20, FRIEND)
    assert line.served == [FLOODER, FRIEND]


async def test_changing_the_address_wins_no_turns(line):
    flood = [Claimant(FLOODER.client, f"{n}.example", f"a@{n}.example") for n in range(20)]
    await line.join(*flood[:10], FRIEND, *flood[10:])
    line.done.release()
    await line.settle()
    assert line.served == [*flood[:2], FRIEND]


async def test_a_sender_who_is_sent_away_waits_no_longer(line):
    await line.join(FLOODER, FLOODER, FRIEND, FRIEND)
    line.turns.send_away(FLOODER)
    await line.settle()
    assert line.refused == [FLOODER]


@pytest.mark.parametrize(("patience", "goes"), [(0, True), (3600, False)])
async def test_others_of_its_domain_are_sent_away_after_a_while(line, monkeypatch, patience, goes):
    monkeypatch.setattr(turns, "SUSPECT_WAIT_SECONDS", patience)
    neighbour = Claimant("", FLOODER.domain, "other@example.net")
    await line.join(FLOODER, FRIEND, neighbour, FRIEND)
    line.turns.send_away(FLOODER)
    await line.settle()
    assert line.refused == [neighbour] * goes


async def test_nobody_waits_for_long(line, monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_WAIT_SECONDS", 0.01)
    await line.join(FLOODER, FLOODER)
    await line.tasks[1]
    assert line.refused == [FLOODER]


async def test_a_client_that_goes_away_frees_its_turn_or_its_place(line):
    await line.join(FRIEND, FRIEND, FRIEND)
    for task in (line.tasks[2], line.tasks[0]):
        task.cancel()
    await line.settle()
    assert line.served == [FRIEND, FRIEND]

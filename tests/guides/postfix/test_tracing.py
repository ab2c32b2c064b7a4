"""From a line of Postfix's log to the message, and back."""

import re

import pytest

from tests.guides.postfix.set_ups import AFTER, BEFORE
from tests.rigs import letters
from tests.rigs.outside import eventually


@pytest.mark.parametrize(("mode", "queues"), [(AFTER, 2), (BEFORE, 1)])
def test_each_queue_id_finds_the_message(site, mode, queues):
    postfix, daemon = site(mode)
    assert postfix.send(letters.ham(1))[0] == 250
    key = letters.parse(postfix.take())["X-Spam-Id"]
    postfix.settle()
    eventually(lambda: daemon.json("log") and key in daemon.log)
    queue_ids = re.findall(r"(\w+): message-id=", postfix.log)
    assert len(queue_ids) == queues and re.findall(r"queue(?:_id|d_as)=(\w+)", daemon.log) == queue_ids
    client = re.search(r"connect from (\S+)", postfix.log)[1]
    for text in (*queue_ids, client):
        assert [x["id"] for x in daemon.json("log", text)] == [key], text

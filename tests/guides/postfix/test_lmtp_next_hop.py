"""Before the queue, Postfix defers a whole message unless every RCPT gets the same reply."""

from tests.rigs.daemon import Daemon
from tests.rigs.letters import COLLEAGUE, USER, pitch
from tests.rigs.postfix import Postfix


def test_mail_for_two_passes_before_the_queue_to_an_lmtp_next_hop(tmp_path):
    """The LMTP next hop is a second daemon, which delivers to a Maildir."""
    postfix, daemon = Postfix("before-queue.master.cf"), Daemon(tmp_path)
    last = Daemon(tmp_path / "last", inbound={"protocol": "lmtp"})
    postfix.behind(daemon)
    daemon.configure(inbound={"relay": f"lmtp://127.0.0.1:{last.inbound}", "before_queue": True})
    with postfix, daemon, last:
        assert postfix.send(pitch(), to=[USER, COLLEAGUE])[0] == 250
        assert len(list(last.folder.glob("inbox/new/*"))) == 2

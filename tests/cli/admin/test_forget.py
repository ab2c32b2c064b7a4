import mailbox

from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.letters import USER


def test_what_was_imported_from_a_users_maildir_goes_although_no_header_names_them(tmp_path):
    site = Daemon(tmp_path)
    for number, (name, to) in enumerate((("user", "list@example.org"), ("colleague", USER))):
        (home := tmp_path / "vmail/example.com" / name).mkdir(parents=True)
        read = mailbox.MaildirMessage(letters.ham(number, to=to))
        read.set_subdir("cur")
        read.set_flags("S")
        mailbox.Maildir(home / "Maildir").add(read)
    site.run("import", tmp_path / "vmail")
    assert site.json("forget", USER)[0]["lessons"] == 1
    assert [x["lessons"] for x in site.json("forget", letters.COLLEAGUE)] == [1]

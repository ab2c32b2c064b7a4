"""Who reads a shared address, by the settings and by the real postconf and postmap."""

import os
import time

import msgspec
import pytest

from spamd.config.settings import Settings
from spamd.service.users.names import Users
from spamd.service.users.readers import Readers
from tests.rigs.letters import COLLEAGUE, USER
from tests.rigs.outside import program

SALES, INFO = "sales@example.com", "info@example.com"
LOCAL = "mydestination = example.com"


@pytest.fixture
def shared(tmp_path):
    program("postmap")

    def ask(*lines, **settings):
        main = ["myhostname = mx.example.com", "myorigin = example.com", "alias_maps =", *lines]
        (tmp_path / "main.cf").write_text("\n".join(main).replace("FOLDER", str(tmp_path)) + "\n")
        os.utime(tmp_path / "main.cf", (0, 0))  # Postfix waits for a file that was written just now
        own = msgspec.convert({"postfix_config": str(tmp_path), **settings}, Settings)
        readers = Readers(own, Users(own.aliases), lambda: [SALES, INFO, USER, COLLEAGUE])
        return readers.shared_with(USER)

    return ask


def test_virtual_aliases_are_followed_to_their_ends(shared):
    table = f"inline:{{ {{{INFO} = {SALES}}}, {{sales = User, {COLLEAGUE}}} }}"
    assert shared(f"virtual_alias_maps = {table}") == [INFO, SALES]


def test_a_catch_all_takes_no_mailbox_that_has_an_entry_in_any_table(shared):
    tables = f"inline:{{@example.com={USER}}}, inline:{{{COLLEAGUE}={COLLEAGUE}}}"
    assert shared(f"virtual_alias_maps = {tables}") == [INFO, SALES]


def test_a_table_that_cannot_be_read_shares_nothing(shared, caplog):
    assert shared(f"virtual_alias_maps = texthash:FOLDER/missing, inline:{{@example.com={USER}}}") == []
    assert "cannot read Postfix's aliases" in caplog.text


def test_local_aliases_count_in_local_domains_only(shared, tmp_path):
    (tmp_path / "team").write_text("# the team\ncolleague\n\\user\n")
    table = 'alias_maps = inline:{ {sales = :include:FOLDER/team}, {info = "|/bin/ticket user", /tmp/user} }'
    assert shared(table, LOCAL) == [SALES]
    assert shared(table, "mydestination = localhost") == []


@pytest.mark.parametrize(("users", "listings"), [(10, 6), (3000, 2)])
def test_a_large_site_lists_its_recipients_only_now_and_then(shared, tmp_path, monkeypatch, users, listings):
    shared(f"virtual_alias_maps = inline:{{{SALES}={USER}}}")
    calls, settings = [], Settings(postfix_config=str(tmp_path))
    everyone = [SALES, *(f"desk{number}@example.com" for number in range(users))]
    readers = Readers(settings, Users({}), lambda: calls.append(1) or everyone)
    for second in range(6):
        monkeypatch.setattr(time, "monotonic", lambda now=second: now)
        assert readers.shared_with(USER) == [SALES]
    assert len(calls) == listings


def test_the_settings_can_list_readers_and_name_a_login(shared):
    aliases = {SALES: ["u1001", COLLEAGUE], INFO: [COLLEAGUE], "u1001": USER}
    assert shared(aliases=aliases, postfix_config=None) == [SALES]

import click
import pytest

from spamd.failures import BadSettings
from spamd.service.admin.logins import Logins
from spamd.service.clock import Clock

NAMED = {"hosts": ["spam.example.com"]}


@pytest.mark.parametrize(
    ("web", "words", "expected"),
    [
        ({"listen": "[::1]:8025"}, (), "http://[::1]:8025"),
        ({"listen": "0.0.0.0:8025"}, (), "http://127.0.0.1:8025"),
        ({"listen": "0.0.0.0:8025"} | NAMED, (), "http://spam.example.com:8025"),
        ({"listen": "/run/spamd/web.sock"} | NAMED, (), "https://spam.example.com"),
        ({"listen": "127.0.0.1:8025"}, ("--url", "http://localhost:9000/"), "http://localhost:9000"),
    ],
)
def test_the_link_leads_to_where_a_browser_can_reach_it(new_desk, web, words, expected):
    desk = new_desk(web=web)
    place, _, key = desk.json("web-link", *words)[0]["url"].partition("/login?key=")
    assert place == expected and Logins(desk.store, Clock()).is_link(key)
    assert desk.json("web-link", "--revoke") == [{"revoked": 1}]
    assert not Logins(desk.store, Clock()).is_link(key)


def test_a_link_that_could_not_work_is_refused_with_the_fix(new_desk):
    with pytest.raises(BadSettings, match=r"Set web\.listen"):
        new_desk().run("web-link")
    desk = new_desk(web={"listen": "127.0.0.1:8025"})
    with pytest.raises(BadSettings, match=r"web\.hosts"):
        desk.run("web-link", "--url", "https://other.example.com")
    with pytest.raises(click.UsageError, match="no path"):
        desk.run("web-link", "--url", "http://localhost/spamd")

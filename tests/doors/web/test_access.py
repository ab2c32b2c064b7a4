"""Who gets to see mail, and who gets to press the buttons."""

import logging
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from spamd.mail.edits.spam_id import spam_id_of
from spamd.service.admin.logins import LINK_SECONDS, SESSION_SECONDS, Logins
from tests.doors.web.visitor import Served
from tests.rigs import letters
from tests.rigs.site import Site


@pytest.fixture
def message(site):
    path = f"/mail/{spam_id_of(site.deliver(letters.pitch()))}"
    site.catch_up()
    return path


def test_no_page_shows_mail_before_a_login(served, message):
    stranger = served.visitor()
    for cookie in ("", "spamd_session=guess", "spamd_session=\xff", f"spamd_session={served.new_key()}"):
        for path in ("/", "/mail?q=won", "/lessons", message):
            answer = stranger.get(path, Cookie=cookie)
            assert answer.status == 403 and "spamd web-link" in answer.text and "have won" not in answer.text


def test_a_preview_of_the_link_neither_logs_in_nor_uses_it_up(served, message):
    key = served.new_key()
    preview = served.visitor().get(f"/login?key={key}")
    assert preview.status == 200 and "Set-Cookie" not in preview.headers and "have won" not in preview.text
    assert "have won" in served.visitor().log_in(key).get("/").text


def test_a_link_works_once_even_in_a_race(tmp_path, database_url):
    with Served(Site(tmp_path, database=database_url)) as served, ThreadPoolExecutor(6) as threads:
        answers = threads.map(
            lambda key: served.visitor().post("/login", {"key": key}), [served.new_key()] * 6
        )
        assert sorted(answer.status for answer in answers) == [303] + [403] * 5


def test_a_second_click_logs_in_a_browser_that_dropped_the_first_answer(served):
    key, browser = served.new_key(), served.visitor()
    own, other = (re.search(r'"visit" value="(\w+)"', browser.get(f"/login?key={key}").text)[1] for _ in "ab")
    form = {"key": key, "visit": own}
    assert served.visitor().post("/login", form).status == 303  # its cookie is lost
    assert browser.post("/login", form).status == 303 and browser.get("/").status == 200
    assert browser.get(f"/login?key={key}").headers["Location"] == "/"
    for visit in (other, ""):
        assert served.visitor().post("/login", form | {"visit": visit}).status == 403
    browser.press("/logout")
    assert browser.post("/login", form).status == 403


def test_links_and_sessions_expire(site, served, admin):
    key = served.new_key()
    site.clock.sleep(LINK_SECONDS + 1)
    assert "expired" in served.visitor().post("/login", {"key": key}).text
    assert admin.get("/").status == 200
    site.clock.sleep(SESSION_SECONDS)
    assert admin.get("/").status == 403


def test_the_cookie_is_kept_from_scripts_other_sites_and_plain_http(served):
    proxied = {"Host": "spam.example.com", "Origin": "https://spam.example.com"}
    cookie = served.visitor().post("/login", {"key": served.new_key()}, **proxied).headers["Set-Cookie"]
    assert {"HttpOnly", "SameSite=Strict", "Secure"} <= set(cookie.split("; "))


def test_logging_out_ends_the_session_on_the_server(admin):
    cookies = dict(admin.cookies)
    assert admin.press("/logout").status == 303
    admin.cookies = cookies
    assert admin.get("/").status == 403


def test_revoking_ends_every_session(site, admin):
    assert Logins(site.store, site.clock).revoke_all() == 1
    assert admin.get("/").status == 403


def test_no_secret_reaches_the_log_or_the_database(tmp_path, served, caplog):
    caplog.set_level(logging.DEBUG)
    key = served.new_key()
    with socket.create_connection(("127.0.0.1", served.port)) as client:
        client.sendall(f"GET /login?key={key} HTTP/9 oops\r\n\r\n".encode())
        assert b" 400 " in client.recv(100)
    visitor = served.visitor()
    visitor.get(f"/login?key={key}")
    session = visitor.log_in(key).cookies["spamd_session"]
    kept = caplog.text.encode() + b"".join(path.read_bytes() for path in tmp_path.glob("spamd.db*"))
    assert key.encode() not in kept and session.encode() not in kept


def test_a_form_from_elsewhere_teaches_nothing(site, served, admin, message):
    form = {"label": "spam", "token": admin.token()}
    foreign = served.visitor().log_in(served.new_key()).token()
    answers = [
        admin.post(message, {"label": "spam"}),
        admin.post(message, form | {"token": foreign}),
        admin.post(message, form | {"token": "ü"}),
        admin.post(message, form, Origin="https://elsewhere.example"),
        admin.post(message, form, Origin="http://127.0.0.1:1"),
        admin.post(message, form, Origin="null"),
        admin.post(message, form, Sec_Fetch_Site="same-site"),
        served.visitor().post(message, form),
        admin.post("/lessons", {"numbers": "1"}),
    ]
    admin.get(f"{message}?label=spam&token={form['token']}")
    assert {answer.status for answer in answers} == {403} and site.lessons() == {}
    assert admin.post(message, form).status == 303 and site.lessons() == {"spam": 1}


def test_it_answers_only_to_its_own_names(admin):
    for host in (
        "rebound.example",
        "127.0.0.1.rebound.example",
        "spam.example.com.example",
        "a@localhost",
        "[",
    ):
        assert [admin.get(path, Host=host).status for path in ("/", "/login", "/metrics")] == [421] * 3
    for host in ("localhost:9000", "[::1]:80", "SPAM.example.com:443"):
        assert admin.get("/", Host=host).status == 200
    assert admin.get("/healthz", Host="balancer.example").status == 200


def test_it_keeps_to_the_networks_setting(tmp_path):
    with Served(Site(tmp_path, networks=["192.0.2.0/24"])) as served:
        for path in ("/", "/metrics", "/healthz", f"/login?key={served.new_key()}"):
            answer = served.visitor().get(path, X_Forwarded_For="192.0.2.1")
            assert answer.status == 403 and "networks" in answer.text


@pytest.mark.parametrize(
    "back", ["//other.example", "/\\other.example", "https://other.example", "/\r\nA: b"]
)
def test_a_button_leads_back_to_our_pages_only(admin, back):
    assert admin.press("/theme", theme="dark", back=back).headers["Location"] == "/"


def test_every_answer_forbids_scripts_frames_and_caching(admin, message):
    for path in ("/", message, "/login", "/nowhere", "/static/..%2fdoor.py"):
        headers = admin.get(path).headers
        assert (
            "default-src 'none'" in (policy := headers["Content-Security-Policy"]) and "unsafe" not in policy
        )
        assert "frame-ancestors 'none'" in policy and headers["Cache-Control"] == "no-store"


def test_a_huge_form_is_refused(served):
    assert served.visitor().post("/login", {"key": "a" * 20_000}).status == 413

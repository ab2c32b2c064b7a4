"""The dashboard in headless Chromium."""

import pytest
from selenium.webdriver import ActionChains, Keys

from spamd.mail.edits.spam_id import spam_id_of
from tests.doors.web.browser import Browser
from tests.doors.web.tls_proxy import HOST, nginx
from tests.rigs import letters
from tests.rigs.daemon import Daemon
from tests.rigs.outside import eventually, free_port

MARKUP = '"><img src=x id=planted><script>document.title="ran"</script>{{7*7}}'


@pytest.fixture(scope="module")
def chromium():
    with Browser() as browser:
        yield browser


@pytest.fixture
def browser(chromium, served):
    chromium.emulate(1280, 900)
    chromium.log_in(served)
    chromium.get_log("browser")
    yield chromium
    chromium.delete_all_cookies()


@pytest.fixture
def pages(site, served):
    text = f"{MARKUP}\nhttp://prizes.example.net/claim {'w' * 500} invoice\u202egpj.exe"
    raw = letters.letter(MARKUP + "W" * 150, text, "a" * 60 + "@example.net", X_Note=MARKUP)
    key = spam_id_of(site.train(12).deliver(raw, "<b>" + "u" * 60 + "@example.com"))
    site.service.tell(raw, "spam", "<b>" + "u" * 60 + "@example.com")
    site.service.review.teach(key, "ham")
    site.deliver(letters.spam(1))
    site.catch_up()
    paths = (f"/?taught={key}", f"/mail?q=%22%3E%3Cimg&taught={key}", f"/mail/{key}", "/lessons")
    return [served.url + path for path in paths]


def tab_to(browser, text):
    for _ in range(40):
        ActionChains(browser).send_keys(Keys.TAB).perform()
        if (focused := browser.switch_to.active_element).text == text:
            assert focused.value_of_css_property("outline-style") == "solid"
            return ActionChains(browser).send_keys(Keys.ENTER).perform()
    pytest.fail(f"Tab never reaches {text}")


def test_mail_stays_text_and_nothing_is_fetched_from_elsewhere(browser, served, pages):
    for page in pages:
        browser.get(page)
        assert MARKUP in (shown := browser.one("main").get_property("textContent")) and "\u202e" not in shown
        assert browser.all("#planted, script, b") == []
        fetched = browser.execute_script("return performance.getEntriesByType('resource').map(x => x.name)")
        targets = [link.get_attribute("href") for link in browser.all("a")]
        assert fetched and all(url.startswith(served.url) for url in fetched + targets)
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("width", [320, 375, 768, 1280])
def test_no_page_is_wider_than_the_screen(browser, pages, width):
    browser.emulate(width, 700)
    for page in pages:
        browser.get(page)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width


@pytest.mark.parametrize("width", [280, 320, 360])
def test_on_a_narrow_phone_no_button_covers_a_score(browser, served, pages, width):
    browser.emulate(width, 700)
    browser.get(f"{served.url}/mail")
    scores, buttons = browser.all(".verdict .number"), browser.all(".mail li > .teach")
    assert len(scores) == len(buttons) == 2
    for score, form in zip(scores, buttons, strict=True):
        assert score.rect["x"] + score.rect["width"] <= form.rect["x"]


def test_the_whole_daemon_behind_a_tls_proxy(tmp_path, database_url):
    port = free_port()
    daemon = Daemon(tmp_path, database=database_url, web={"listen": f"127.0.0.1:{port}", "hosts": [HOST]})
    flags = ("--ignore-certificate-errors", f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND")
    with daemon, nginx(tmp_path, port) as public, Browser(*flags) as browser:
        key, url = spam_id_of(daemon.deliver(letters.pitch())), f"https://{HOST}:{public}"
        browser.get(daemon.run("web-link", "--url", url).stdout.decode().split()[0])
        # The first click of two: the server acts on it, and the browser never takes its cookie.
        browser.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})
        browser.refresh()
        browser.execute_async_script(
            "fetch('/login', {method: 'POST', credentials: 'omit', redirect: 'manual', "
            "body: new URLSearchParams(new FormData(document.forms[0]))}).then(arguments[0])"
        )
        browser.one("button").click()
        browser.one(".figures")
        assert browser.get_cookie("spamd_session")["secure"]
        browser.get(f"{url}/mail/{key}")
        then = browser.one(".then-now").text
        browser.one("button[value=spam]").click()
        browser.one("button[name=undo]:enabled").click()
        browser.one("button[name=undo]:disabled")
        eventually(lambda: browser.refresh() or browser.one(".then-now").text == then)
        browser.one("[formaction='/logout']").click()
        assert "spamd web-link" in browser.one(".alone").text and browser.current_url.startswith(url)
        browser.get(f"{url}/metrics")
        assert "403" in browser.title


def test_the_keyboard_alone_teaches_undoes_and_logs_out(site, served, browser):
    site.deliver(letters.pitch())
    site.catch_up()
    browser.refresh()
    tab_to(browser, "Spam")
    browser.one(".taught")
    assert site.lessons() == {"spam": 1}
    tab_to(browser, "Undo")
    browser.one(".mail li")
    assert site.lessons() == {}
    tab_to(browser, "Log out")
    assert "spamd web-link" in browser.one(".alone").text


def test_the_theme_follows_the_system_until_one_is_chosen(browser):
    def is_dark():
        red = browser.one("body").value_of_css_property("background-color").split("(")[1].split(",")[0]
        return int(red) < 100

    assert not is_dark()
    browser.emulate(1280, 900, "dark")
    assert is_dark()
    browser.one(".to-light").click()
    browser.one("html.light .figures")
    assert not is_dark()

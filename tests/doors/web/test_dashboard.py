import re

import pytest
from msgspec.structs import replace

from spamd.doors.web.charts import Chart, Column, of_scores, over_time
from spamd.doors.web.highlights import highlight
from spamd.doors.web.pages import PAGE_ROWS
from spamd.lesson import DAY
from spamd.service.admin.overview import Overview, Period
from spamd.service.admin.weighing import Clue
from spamd.service.envelope import Envelope
from spamd.service.service import Incoming
from tests.doors.web.visitor import Served, deliver
from tests.rigs import letters
from tests.rigs.site import NO_HINTS, Site


def test_a_new_site_is_ready(admin):
    page = admin.get("/").text
    assert ">Ready<" in page and "lessons of ham" not in page and "No mail was scanned" in page


def test_a_new_site_without_hints_says_what_it_needs(tmp_path):
    with Served(Site(tmp_path, web={"listen": "127.0.0.1:10080"}, **NO_HINTS)) as served:
        page = served.visitor().log_in(served.new_key()).get("/").text
    assert "Still learning" in page and "lessons of ham" in page and "No mail was scanned" in page


def test_the_least_certain_mail_comes_first(site, admin):
    mixed = letters.letter("budget prize", " ".join(letters.HAM_WORDS[:12] + letters.SPAM_WORDS[:12]))
    raws = [letters.spam(1), mixed, letters.ham(1), letters.ham(2)]
    ids = deliver(site.train(30), *raws)
    doubt = {key: abs(site.verdict(raw).score - 5) for key, raw in zip(ids, raws, strict=True)}
    assert admin.get("/").ids == admin.get("/mail?order=doubt").ids == sorted(ids, key=doubt.get)
    assert admin.get("/mail").ids == ids[::-1]
    assert ids[0] in (tagged := admin.get("/mail?verdict=spam").ids) and ids[2] not in tagged


def test_search_finds_text_or_an_id_and_turns_pages(site, admin):
    wanted, *others = deliver(site, letters.pitch(), *map(letters.ham, range(PAGE_ROWS + 1)))
    for text in ("HAVE+WON", "awards%40", wanted.upper()):
        assert admin.get(f"/mail?q={text}").ids == [wanted]
    first = admin.get("/mail?q=staff")
    second = admin.get(re.search('rel="next" href="(.*?)"', first.text)[1].replace("&amp;", "&"))
    assert first.ids + second.ids == others[::-1] and 'rel="next"' not in second.text
    assert all(
        f"{PAGE_ROWS + 1} messages" in x.text for x in (first, second, admin.get("/mail?q=staff&page=9"))
    )
    assert "Mail is kept for 14 days" in admin.get("/mail?q=nowhere").text


def test_the_buttons_teach_correct_and_undo(tmp_path, database_url):
    site = Site(tmp_path, database=database_url, labels={"news": {}})
    (key,) = deliver(site, letters.pitch())
    site.report(letters.attached(letters.pitch()))
    with Served(site) as served:
        admin, path = served.visitor().log_in(served.new_key()), f"/mail/{key}"
        for label in ("ham", "ham", "news"):
            assert admin.press(path, label=label).headers["Location"] == path
            assert site.lessons() == {"spam": 1, label: 1}
            assert f"Learned as {label}" in admin.get("/mail").text
        assert admin.press(path, label="eggs").status == 400
        for _ in range(2):  # a double click
            assert admin.press(path, undo="1", shown="news").status == 303
            assert site.lessons() == {"spam": 1, "ham": 1}
        assert 'name="shown" value="ham"' in admin.get(path).text
        admin.press(path, undo="1", shown="ham")
        assert site.lessons() == {"spam": 1}
        assert f"reported by {letters.USER}" in admin.get(path).text


def test_undo_keeps_the_admins_earlier_lesson(tmp_path, site, admin):
    (key,) = deliver(site, letters.pitch())
    site.learn("spam", letters.pitch())
    admin.press(f"/mail/{key}", label="ham")
    admin.press(f"/mail/{key}", undo="1")
    site.catch_up()
    assert site.lessons() == {"spam": 1} and Site(tmp_path, **NO_HINTS).verdict(letters.pitch(2)).is_spam


def test_after_undo_the_old_models_verdict_is_not_shown_as_now(site, admin):
    (key,) = deliver(site, letters.pitch())
    admin.press(path := f"/mail/{key}", label="spam")
    site.catch_up()
    admin.press(path, undo="1")
    assert "Relearning" in (page := admin.get(path).text) and "adds up now" not in page
    site.catch_up()
    assert "Relearning" not in (page := admin.get(path).text) and "adds up now" in page


def test_a_message_shows_its_evidence_in_its_text(site, admin):
    (key,) = deliver(site.train(30), letters.letter("Grüße", "Über: casino jackpot, then the agenda minutes"))
    marks = re.findall(r'<mark class="(\w+) level-\d" title="[^"]*">(.*?)<', admin.get(f"/mail/{key}").text)
    assert {("spam", "casino"), ("ham", "minutes")} <= {
        (side, x) for side, text in marks for x in text.split()
    }


def test_a_message_shows_the_checks_of_its_sender(site, admin):
    raw = letters.ham(1)
    checked = replace(site.service.read(raw), authentication=("spf=fail example.org",), listings=("a=link",))
    [[scan]] = site.service.scan_all([Incoming(raw, Envelope("", (letters.USER,)), excerpt=checked)])
    site.service.remember(scan)
    site.service.sync()
    assert "<dd>spf=fail example.org; a=link</dd>" in admin.get(f"/mail/{scan.id}").text


def test_highlighting_keeps_the_text_whole_and_lets_the_stronger_clue_show():
    clues = [Clue("word", "b", 2, "text", ((2, 3),)), Clue("word", "a b c", -1, "text", ((0, 5),))]
    pieces = highlight("a b c d", clues, "text")
    assert [(x.text, x.points) for x in pieces] == [("a ", -1), ("b", 2), (" c", -1), (" d", 0)]


@pytest.mark.parametrize(
    "query",
    [
        "q=%00%ff%27",
        "page=0",
        "page=" + "9" * 5000,
        "days=x",
        "verdict=%3Cb%3E",
        "taught=%00",
        "taught=" + "0" * 32,
    ],
    ids=lambda x: x[:12],
)
def test_odd_parameters_do_no_harm(admin, query):
    assert admin.get(f"/?{query}").status == admin.get(f"/mail?{query}").status == 200


def test_an_expired_message_is_named_as_such(admin):
    answer = admin.get("/mail/" + "0" * 32)
    assert answer.status == 404 and "14 days" in answer.text


def test_each_chart_has_its_figures_in_words(site, admin):
    deliver(site.train(30), letters.spam(1), letters.ham(1), letters.ham(2))
    site.report(letters.attached(letters.ham(1)))
    for days in (1, 7, 30, 90):
        traffic, errors, scores = re.findall(
            'role="img" aria-label="(.*?)"', admin.get(f"/?days={days}").text
        )
        assert traffic == "Traffic: 3 messages, 1 of them spam"
        assert "1 missed" in errors and "of 3 messages" in scores


def test_the_error_chart_shows_rates_beside_the_period_before():
    days = [Period(0, messages=100, misses=10), Period(DAY, messages=500, misses=9, false_positives=1)]
    _, errors = over_time(Overview(days[1], Period(0, messages=50, misses=6), days, False, [], None))
    assert [[errors.figure(x) for x in day.values] for day in errors.columns] == [
        ["10%", "0%"],
        ["1.8%", "0.2%"],
    ]
    assert errors.figure(errors.before) == "12%" and errors.top >= errors.before


def test_no_bar_outgrows_its_chart():
    for count in (*range(130), 999, 1000, 1001, 1_234_567):
        top = Chart("", "", (), [Column("", (count,))], [], "").top
        assert count <= top <= max(2, 1.5 * count) and top % 2 == 0


@pytest.mark.parametrize("threshold", [-100, 5, 7.5, 100])
def test_the_threshold_stays_on_the_score_chart(threshold):
    chart = of_scores({(3, False): 2}, threshold)
    assert 0 <= chart.marker <= len(chart.columns) and sum(sum(x.values) for x in chart.columns) == 2

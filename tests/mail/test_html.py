import pytest

from spamd.mail.reader import read_excerpt


def read(page):
    return read_excerpt(b"Content-Type: text/html\n\n" + page.encode())


def test_text_is_laid_out_as_a_browser_would():
    excerpt = read("<title>no</title><P>Ch<!-- x --><b>e</b>ap\n pills<br>caf&eacute; &lt;3<td>a</td>b < c")
    assert excerpt.text == "Cheap pills\ncafé <3 a b < c"
    assert excerpt.markup.startswith(b"<P><b></b>")


@pytest.mark.parametrize(
    "salt",
    [
        '<span style="display:none">salt <b>salt</b></span>',
        "<SPAN STYLE='DISPLAY : NONE !important'>salt</SPAN>",
        '<span style="visibility:hidden">salt</span>',
        '<span style="font-size:0">salt</span>',
        '<span style="font-size: 1px">salt</span>',
        '<span style="font-size:0.01em"><i style="font-size:1em">salt</i></span>',
        '<span style="opacity:0">salt</span>',
        '<span style="color:transparent">salt</span>',
        '<span style="color: rgb(255, 255, 255)">salt</span>',
        '<span style="color:rgba(0,0,0,0)">salt</span>',
        '<span style="color:#123456;background-color:#123456">salt</span>',
        '<span style="max-height:0;overflow:hidden">salt</span>',
        '<span style="position:absolute;left:-9999px">salt</span>',
        '<font color="#FEFEFE">salt</font>',
        "<font color=white>salt</font>",
        "<span hidden>salt</span>",
        '<span style="font-size:16px;font-size:0">salt</span>',
        '<span style="font-size:0"><i style="font-size:16px"><b style="font-size:0">salt</span>',
        '<span style="font-size:0">' + "<b>" * 100 + "salt" + "</b>" * 100 + "</span>",
        "<style>.b{margin:0} span.a{color:#fff}</style><span class=a>salt</span>",
        '<style>p{margin:0} .a, .b {display:none}</style><span class="c b">salt</span>',
        "<style>#a{font-size:0}</style><span id=a>salt</span>",
        '<span style="font-size:0"><span style="mso-bidi-font-size:12pt">salt</span></span>',
        '<span style="text-indent:\n\t-9999px">salt</span>',
        "<style>" + "".join(f".c{n}{{display:none}}" for n in range(40)) + "</style><b class=c39>salt</b>",
    ],
)
def test_hidden_text_is_kept_out_and_noted(salt):
    excerpt = read(f"Cheap pi{salt}lls")
    assert (excerpt.text, excerpt.signs) == ("Cheap pills", ("hidden-text",))


@pytest.mark.parametrize(
    "page",
    [
        '<table bgcolor="#000080"><tr><td><font color=white>shown</font></table>',
        '<a href="x" style="background:#1a73e8;color:#fff">shown</a>',
        '<div style="background:url(a.png)"><p style="color:#fff">shown</div>',
        '<style>.dark{background:#000}</style><div class=dark><p style="color:#fff">shown</div>',
        '<td style="font-size:0px"><div style="font-size:16px">shown</div></td>',
        '<p style="font-size:1.2em;opacity:0.9;overflow:hidden">shown',
        "<style>@media print { .a { display:none } }</style><p class=a>shown",
        '<style>.a{display:none}</style><p class=a style="display:block">shown',
        '<p style="display:none"><p>shown',
        '<table><td><span style="display:none"></td><td>shown',
        '<img style="display:none" src=a>shown',
        '<p title="display:none" style="background-color:white">shown',
        "<p title=\"a > salt\" lang='b > salt'>shown",
        "<!doctype hidden>shown",
        '<body bgcolor=white><div style="background-color:#fff">shown',
        '<p style="font-size:0"><b style="font-size:12pt"><i>shown',
        "<!-->shown<!-- unclosed",
        "<script>a<b</script><style>a<</style>shown",
    ],
)
def test_text_that_a_reader_sees_is_kept(page):
    assert read(page).text == "shown"


@pytest.mark.parametrize(
    ("shown", "differs"),
    [
        ("https://www.example.org/login", True),
        ("<b>example.org</b>", True),
        ("www.example.net", False),
        ("report.pdf", False),
    ],
)
def test_a_link_that_shows_another_address_is_noted(shown, differs):
    excerpt = read(f'<A HREF="https://go.example.net/a?b=1&amp;c=2">{shown}</A>')
    assert excerpt.links[0] == "https://go.example.net/a?b=1&c=2"
    assert ("link-text-differs" in excerpt.signs) == differs


def test_a_link_is_found_behind_a_decoy_attribute():
    assert read('<a data-href="a" title="src=" href="http://example.net">b').links == ("http://example.net",)


def test_an_empty_selector_selects_nothing():
    assert read("<style>.a,.,#{display:none}</style><p>shown").text == "shown"


def test_stray_end_tags_do_not_bring_hidden_text_back():
    assert read("<span hidden>salt</div></td></q>salt</span>shown").text == "shown"


def test_a_page_may_name_its_own_charset():
    page = '<meta charset="koi8-r">Привет всем'.encode("koi8-r")
    assert read_excerpt(b"Content-Type: text/html\n\n" + page).text == "Привет всем"


def alternatives(plain, page):
    top = "Content-Type: multipart/alternative; boundary=b\n\n"
    return read_excerpt(f"{top}--b\n\n{plain}\n--b\nContent-Type: text/html\n\n{page}\n--b--".encode())


def test_a_decoy_alternative_is_not_read():
    excerpt = alternatives("minutes of today's board meeting about budget planning follow", "<img src=a>")
    assert (excerpt.text, excerpt.signs) == ("", ("alternatives-differ", "image-only"))


def test_the_plain_alternative_stands_in_for_an_empty_page():
    assert alternatives("hello", "<html></html>").text == "hello"


def test_an_entity_of_thousands_of_digits_is_harmless():
    assert read("a&#" + "0" * 5000 + "66;&#" + "9" * 5000 + ";c").text == "aB\ufffdc"


@pytest.mark.parametrize(
    "filler", ["&#847; &zwnj; &nbsp; ", "\u034f \u200c \u00a0", "&#8199;&#65279;&#847; "]
)
def test_the_filler_behind_a_preview_is_not_much_hidden_text(filler):
    page = f'<div style="display:none">This week only{filler * 150}</div>Spring sale'
    assert read(page).signs == ("hidden-text",)
    assert "much-hidden-text" in read(page.replace(filler, filler + "salt ")).signs


def test_the_nearest_background_counts_inside_a_suspect_element():
    page = '<td style="font-size:0" bgcolor=black><p style="font-size:16px;background:{}"><font color=white>a'
    assert [read(page.format(colour)).text for colour in ("white", "navy", "none")] == ["", "a", "a"]

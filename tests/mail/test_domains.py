import pytest

from spamd.mail.domains import is_known_suffix, registered_domain


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("a.b.Example.COM.", "example.com"),
        ("www.example.co.uk", "example.co.uk"),
        ("a.b.github.io", "b.github.io"),
        ("a.b.any.ck", "b.any.ck"),  # *.ck
        ("a.www.ck", "www.ck"),  # !www.ck
        ("a.b.公司.cn", "b.公司.cn"),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("a.b.unlisted", "b.unlisted"),
        ("k12.ak.us", "k12.ak.us"),
        ("a..example.com", "a..example.com"),
        ("198.51.100.7", "198.51.100.7"),
        ("[::ffff:198.51.100.7]", "[::ffff:198.51.100.7]"),
        ("", ""),
    ],
)
def test_a_host_gives_its_registered_domain_or_else_itself(host, domain):
    assert registered_domain(host) == domain


def test_a_file_ending_is_no_known_suffix():
    assert [label for label in ("com", "UK", "ck", "pdf", "") if is_known_suffix(label)] == [
        "com",
        "UK",
        "ck",
    ]

"""Shortening a policy never changes pyspf's result."""

from ipaddress import ip_address

import spf
from hypothesis import given, settings
from hypothesis import strategies as st

from spamd.senders.spf import without_other_networks

ADDRESSES = ["192.0.2.1", "192.0.2.130", "10.0.0.1", "2001:db8::1", "2001:DB8:1::", "::1"]
ODD = ["192.0.2", "192.0.02.1", "192.0.2.256", "::ffff:192.0.2.1", "::192.0.2.1", "1::2::3", ""]
LENGTHS = ["", "", "/0", "/8", "/24", "/25", "/32", "/33", "/48", "/128", "/129", "/024", "//64", "/", ","]
TERMS = st.tuples(
    st.sampled_from(["", "", "-", "~", "?", "+"]),
    st.sampled_from(["ip4:", "ip6:", "IP4:"]),
    st.sampled_from(2 * ADDRESSES + ODD),
    st.sampled_from(LENGTHS),
).map("".join)


@settings(derandomize=True, deadline=None, database=None, max_examples=500)
@given(st.sampled_from(ADDRESSES), st.lists(TERMS, max_size=3), st.sampled_from(["", " ", " -all"]))
def test_terms_for_other_networks_decide_nothing(client, terms, end):
    """With no name in a policy, pyspf looks nothing up."""
    policy = " ".join(["v=spf1", *terms]) + end
    whole, shortened = (
        spf.query(client, "a@example.org", "out.example.org", receiver="mx").check(text)[0]
        for text in (policy, without_other_networks(policy, ip_address(client)))
    )
    assert shortened == whole

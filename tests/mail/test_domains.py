from publicsuffixlist import PSLFILE, PublicSuffixList

from spamd.mail.domains import is_known_suffix, registered_domain


def test_every_rule_answers_as_in_the_whole_list():
    whole = PublicSuffixList()
    with open(PSLFILE, encoding="utf-8") as file:
        rules = [line.strip().lstrip("!").replace("*", "any") for line in file if line[0] not in "/\n"]
    assert len(rules) > 5000
    for rule in rules:
        names = (rule, f"a.{rule}", f"a.b.{rule}", rule.partition(".")[2] or rule)
        for host in {*names, names[2].encode("idna").decode()}:
            assert registered_domain(host) == (whole.privatesuffix(host) or host)
            top = host.rpartition(".")[2]
            assert is_known_suffix(top) == bool(whole.publicsuffix(top, accept_unknown=False))

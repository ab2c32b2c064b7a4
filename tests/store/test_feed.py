"""What scoring reads of the log."""

from tests.rigs import letters
from tests.rigs.site import Site


def test_one_message_needs_only_the_overrides_in_its_name_or_of_its_campaign(tmp_path, database_url):
    site = Site(tmp_path, database=database_url)

    def letter(sender, link):
        return letters.letter("Offer", f"{' '.join(['word'] * 30)} http://{link}.example/", sender)

    site.learn("spam", letter("b@own.example", "other"))
    site.learn("spam", letter("a@far.example", "same"))
    site.learn("spam", letter("b@far.example", "other"))
    site.learn("spam", letter("Own Bank <c@clone.example>", "other"))
    excerpt = site.service.read(letter("a@own.example", "same"))

    def positions(limit):
        return [x.position for x in site.store.feed.stated(0, 4, 0, limit, about=excerpt)]

    assert positions(4) == [1, 2, 4]
    assert positions(3) == [2, 4]  # the limit counts all lessons, as it does in the daemon

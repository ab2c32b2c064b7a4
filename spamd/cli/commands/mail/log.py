import functools

import click

from spamd.cli import site
from spamd.cli.output import counted, json_option, local_time, print_json, print_table, warn
from spamd.cli.selecting import Moment
from spamd.service.admin.review import Review
from spamd.service.admin.terms import terms_in
from spamd.service.admin.wording import how_long_kept
from spamd.service.clock import Clock
from spamd.store.records import Mail
from spamd.store.search import Search

_NOT_SHOWN = ("users", "folded_name", "clues")


@click.command(epilog="Example: spamd log --verdict spam --recipient sales@example.com --since 2d")
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--sender", "--from", default="", metavar="TEXT", help="In the name or address in From.")
@click.option("--recipient", "--to", default="", metavar="TEXT", help="In the address of a recipient.")
@click.option("--subject", default="", metavar="TEXT", help="In the subject.")
@click.option("--verdict", default="", metavar="LABEL", help="spam, ham or a label of your own.")
@click.option("--since", type=Moment(), help="Scanned from this time on: a date, or an age such as 2d.")
@click.option("--until", type=Moment(), help="Scanned before this time.")
@click.option("--uncertain", is_flag=True, help="The nearest to the threshold first, in place of the newest.")
@click.option("--limit", "-n", type=click.IntRange(1, 10**9), default=50, show_default=True, help="So many.")
@json_option
def command(
    words: tuple[str, ...],
    sender: str,
    recipient: str,
    subject: str,
    verdict: str,
    since: float | None,
    until: float | None,
    uncertain: bool,
    limit: int,
    as_json: bool,
) -> None:
    """List recent mail, the newest first.

    Each word of TEXT must be part of the sender, a recipient or the subject, in any letter case, or else
    be the Message-ID, a queue id or the client's address. `spamd explain` and `spamd learn` take an
    ID from this list.
    """
    settings, label = site.settings(), verdict.lower()
    if label and label not in settings.label_names:
        raise click.UsageError(f"Unknown verdict {label!r}. Use one of: {', '.join(settings.label_names)}.")
    terms = functools.partial(terms_in, settings=settings)
    search = Search(
        terms(" ".join(words)), terms(sender), terms(recipient), terms(subject), label, since, until
    )
    found, total = Review(settings, site.store(settings), Clock()).find(search, uncertain, limit)
    if as_json:
        for x in found:
            facts = {name: value for name, value in x._asdict().items() if name not in _NOT_SHOWN}
            print_json(facts | {"time": x.time, "recipients": x.users.splitlines()})
    else:
        _print_mail(found)
    if not total:
        warn(f"no message matches. {how_long_kept(settings.retention.mail_days)}")
    elif total > len(found):
        warn(f"these are {len(found):,} of {total:,} messages; --limit shows more")
    elif not as_json:
        warn(counted(total, "message"))


def _print_mail(found: list[Mail]) -> None:
    rows = [
        (
            x.id,
            local_time(x.time),
            x.label if x.fate == "delivered" else f"{x.label} ({x.fate})",
            f"{x.score:6.2f}",
            x.sender[:40] or "-",
            _first_of(x.users.splitlines()),
            x.subject[:70],
        )
        for x in found
    ]
    print_table(("ID", "TIME", "VERDICT", " SCORE", "FROM", "TO", "SUBJECT"), rows)


def _first_of(users: list[str]) -> str:
    return (users[0][:40] if users else "-") + (f" +{len(users) - 1}" if len(users) > 1 else "")

import click

from spamd.cli import site
from spamd.cli.output import json_option, local_time, print_json, print_table
from spamd.cli.selecting import Moment
from spamd.store.history import Search


@click.command(epilog="Example: spamd log --verdict spam --recipient sales@example.com --since 2d")
@click.argument("words", nargs=-1, metavar="[TEXT]")
@click.option("--sender", "--from", default="", metavar="TEXT", help="In the address in From.")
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

    TEXT is looked for in the sender, the recipients and the subject. All text matches in part and in
    any letter case. `spamd explain` and `spamd learn` take an ID from this list.
    """
    settings, label = site.settings(), verdict.lower()
    if label and label not in settings.label_names:
        raise click.UsageError(f"Unknown verdict {label!r}. Use one of: {', '.join(settings.label_names)}.")

    recipient = site.user(settings, recipient) if "@" in recipient.strip("@") else recipient
    search = Search(" ".join(words), sender, recipient, subject, label, since, until)
    nearest = settings.tagging.threshold if uncertain else None
    found = site.store(settings).history.search(search, limit, nearest=nearest)
    if as_json:
        for x in found:
            facts = {name: value for name, value in x._asdict().items() if name != "users"}
            print_json(facts | {"time": x.time, "recipients": x.users.splitlines()})
        return
    rows = [
        (
            x.id,
            local_time(x.time),
            x.label if x.outcome == "delivered" else f"{x.label} ({x.outcome})",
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

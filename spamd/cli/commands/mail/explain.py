import dataclasses

import click

from spamd.cli import selecting, site
from spamd.cli.output import json_option, local_time, print_json, printable
from spamd.failures import MissingInput
from spamd.mail.excerpt import Excerpt
from spamd.mailboxes.stored import find_messages
from spamd.service.admin.explanation import Account, Explanation, plain_name
from spamd.service.admin.weighing import Clue
from spamd.service.clock import Clock
from spamd.service.scan.mirror import Focus
from spamd.service.scan.reading import Reader
from spamd.service.service import Service
from spamd.store.records import Mail


@click.command(epilog="Example: spamd explain ~/Maildir/cur/1798880400.M1P2.mx")
@click.argument("message", metavar="ID|PATH", type=click.Path(allow_dash=True))
@click.option("--user", metavar="ADDRESS", help="As mail for this user. Default for an ID: its recipients.")
@click.option("--top", type=click.IntRange(0), default=8, show_default=True, help="Clues to show each way.")
@json_option
def command(message: str, user: str | None, top: int, as_json: bool) -> None:
    """Show why a message gets its verdict.

    An ID is an X-Spam-Id, as `spamd log` shows it. A PATH is a message file, an mbox, a Maildir, a folder
    of messages, or - for standard input. The points are today's, and add up to today's score.
    """
    settings = site.settings()
    stored = [] if selecting.is_id(message) else find_messages([message])
    store = site.store(settings)
    known = selecting.remembered(store, [message] if selecting.is_id(message) else [])
    if not stored and not known:
        raise MissingInput(f"{message}: it holds no message")
    model, read = site.trained(settings, store).model, Reader(settings)
    chosen = (site.user(settings, user),) if user else ()
    first = known[0][1] if known else read(stored[0].read())
    # A remembered message has its facts already, so no recipient's contacts are asked for.
    focus = Focus(first, (), known[0][0].client) if known else Focus(first, chosen)
    service = Service(settings, store, lambda: model, Clock(), only_for=None if stored[1:] else focus)

    def show(name: str, excerpt: Excerpt, mail: Mail | None = None) -> None:
        users = chosen or (tuple(mail.users.splitlines()) if mail else ())
        why = service.explain(excerpt, users, mail)
        if as_json:
            facts = {"id" if mail else "path": name, "threshold": settings.tagging.threshold}
            print_json(facts | _as_data(excerpt, users, mail, why, why.account(top)))
        else:
            _print_verdict(name, excerpt, users, mail, why)
            _print_points(why, why.account(top))

    for mail, excerpt in known:
        show(mail.id, excerpt, mail)
    for number, file in enumerate(stored):
        click.echo(nl=number > 0 and not as_json)
        show(file.name, read(file.read()) if number else first)


def _as_data(
    excerpt: Excerpt, users: tuple[str, ...], mail: Mail | None, why: Explanation, account: Account
) -> dict[str, object]:
    then = mail and {"time": mail.time, "label": mail.label, "score": mail.score, "reason": mail.reason}
    kept = [{"kind": x.kind, "text": x.text, "meaning": x.meaning} for x in why.clues_then]
    clues = (*account.for_spam, *account.for_ham)
    return {
        "sender": excerpt.sender,
        "recipients": users,
        "subject": excerpt.subject,
        "checks": excerpt.checks,
        "label": why.verdict.label,
        "score": why.verdict.score,
        "reason": why.verdict.reason,
        "because": why.because,
        "listed": why.listed,
        "summary": why.summary,
        "on_arrival": then and then | {"evidence": kept},
        "shares": why.shares,
        "evidence": [
            {"kind": x.kind, "text": x.text, "meaning": x.meaning, "points": x.points}
            | ({"file": x.file} if x.file else {})
            for x in clues
        ],
        "rest": account.rest,
        "lessons": list(map(dataclasses.asdict, why.lessons)),
    }


def _print_verdict(
    name: str, excerpt: Excerpt, users: tuple[str, ...], mail: Mail | None, why: Explanation
) -> None:
    click.echo(printable(why.summary) + "\n")
    facts = {
        "Message": name,
        "From": excerpt.sender,
        "To": ", ".join(users),
        "Subject": excerpt.subject,
        "Checks": "; ".join(excerpt.checks),
        "On arrival": mail and f"{mail.label}, score {mail.score:.2f}, at {local_time(mail.time)}",
        "Now" if mail else "Verdict": f"{why.verdict.label}, score {why.verdict.score:.2f}. {why.because}",
    }
    for heading, text in facts.items():
        if text:
            click.echo(f"{click.style(f'{heading:<11}', bold=True)} {printable(text).rstrip()}")
    if mail and why.clues_then:
        click.secho(f"\nWhat spoke most for {mail.label} on arrival", bold=True)
    for clue in why.clues_then:
        click.echo(printable(f"  {_described(clue)}"))
    if why.listed:
        click.secho("\nAllow and block", bold=True)
    for sentence in why.listed:
        click.echo(printable(f"  {sentence}"))
    if why.lessons:
        click.secho("\nLessons that bear on it", bold=True)
    for x in why.lessons:
        click.echo(printable(f"  {x.number:>7}  {local_time(x.time)}  {x.label}, {x.origin} ({x.bearing})"))


def _described(clue: Clue) -> str:
    return f"{clue.kind:<9} {clue.meaning}" + (clue.file and f"  (in {clue.file})")


def _print_points(why: Explanation, account: Account) -> None:
    total = [(why.verdict.score, "= score")]
    sections = {
        "By model": [(points, plain_name(name)) for name, points in why.shares.items()] + total,
        "For spam": [(x.points, _described(x)) for x in account.for_spam],
        "For ham": [(x.points, _described(x)) for x in account.for_ham],
        "The rest": [(points, plain_name(name)) for name, points in account.rest.items()] + total,
    }
    for heading, rows in sections.items():
        if rows:
            click.secho(f"\n{heading}", bold=True)
        for points, text in rows:
            click.echo(f"  {points:+7.2f}  {printable(text)}")

"""`spamd allow` and `spamd block`, which differ only in their rules."""

import re
from collections.abc import Sequence
from typing import IO

import click

from spamd.cli import site
from spamd.cli.output import counted, json_option, local_time, print_json, print_table, printable, warn
from spamd.failures import BadInput, MissingInput
from spamd.service.admin.listing import Listing
from spamd.service.admin.wording import tell_entry, whose
from spamd.service.clock import Clock
from spamd.store.lists import Rule


class _AddByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A mistyped command is never taken for a sender, though "show" is a top-level domain."""
        is_sender = args and args[0] not in ctx.help_option_names and re.search("[-.:@]", args[0])
        return super().parse_args(ctx, ["add", *args] if is_sender else args)


_senders = click.argument("senders", metavar="SENDER...", nargs=-1)
_file = click.option(
    "--file",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="Also read senders from this file, one a line; - for standard input.",
)
_user = click.option("--user", metavar="ADDRESS", help="For this user or shared address only.")
_domain = click.option("--domain", metavar="DOMAIN", help="For the users in this domain of yours only.")


def list_command(name: str, rules: Sequence[Rule], summary: str) -> click.Group:
    group = _AddByDefault(
        name,
        help=f"{summary}\n\nA SENDER is an address, a domain with its subdomains, or a client's IP address "
        "or network. An entry acts at once, and is for the whole site unless you name a user or a domain.",
        epilog=f"Example: spamd {name} add example.org --user sales@example.com",
    )

    @group.command(epilog=f"Example: spamd {name} add news@example.org 192.0.2.0/24")
    @_senders
    @_file
    @_user
    @_domain
    def add(
        senders: tuple[str, ...],
        file: IO[str] | None,
        user: str | None,
        domain: str | None,
        unverified: bool = False,
    ) -> None:
        """Add entries. They replace any others for those senders, in that scope."""
        listing, scope = _open(user, domain, create=True)
        entries = listing.add(Rule.ALLOW_UNVERIFIED if unverified else rules[0], _given(senders, file), scope)
        added = f"Added {counted(len(entries), 'entry', 'entries')} for {whose(scope)}"
        click.echo(printable(f"{tell_entry(entries[0]) if len(entries) == 1 else added}."))
        if caution := listing.caution(entries):
            warn(caution)

    if Rule.ALLOW_UNVERIFIED in rules:
        text = "Also if no check proves the sender. For single addresses, which anyone can then forge."
        add.params.append(click.Option(["--unverified"], is_flag=True, help=text))

    @group.command(epilog=f"Example: spamd {name} remove news@example.org")
    @_senders
    @_file
    @_user
    @_domain
    def remove(senders: tuple[str, ...], file: IO[str] | None, user: str | None, domain: str | None) -> None:
        """Remove entries."""
        listing, scope = _open(user, domain)
        if not (count := listing.remove(rules, _given(senders, file), scope)):
            raise MissingInput(
                f"no such entry is stored for {whose(scope)}. `spamd {name} list` shows each one's scope, "
                "and those that stand in the settings"
            )
        click.echo(f"Removed {counted(count, 'entry', 'entries')}.")

    @group.command("list", epilog=f"Example: spamd {name} list --user sales@example.com")
    @click.argument("text", default="")
    @_user
    @_domain
    @json_option
    def list_entries(text: str, user: str | None, domain: str | None, as_json: bool) -> None:
        """Show the entries, or those that hold TEXT."""
        listing, scope = _open(user, domain)
        entries = [x for x in listing.find(scope or None, text) if x.rule in rules]
        if as_json:
            for x in entries:
                print_json(x._asdict() | {"time": x.time or None, "in_settings": not x.time})
        else:
            rows = [
                (x.sender, x.rule, whose(x.scope), local_time(x.time) if x.time else "in the settings")
                for x in entries
            ]
            print_table(("SENDER", "RULE", "FOR", "ADDED"), rows)

    return group


def _open(user: str | None, domain: str | None, create: bool = False) -> tuple[Listing, str]:
    if user is not None and domain is not None:
        raise click.UsageError("Give --user or --domain, not both.")
    settings = site.settings()
    listing = Listing(settings, site.store(settings, create).lists, Clock())
    if user is not None:
        return listing, site.user(settings, user)
    return listing, listing.scope("" if domain is None else "@" + domain.lstrip("@"))


def _given(senders: Sequence[str], file: IO[str] | None) -> list[str]:
    if not senders and file is None:
        raise click.UsageError("Name a sender.")
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in file or ())
    if not (given := [*senders, *filter(None, lines)]):
        raise BadInput("the file names no sender")
    return given

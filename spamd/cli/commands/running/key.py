import time

import click

from spamd.cli import site
from spamd.cli.output import counted, json_option, local_time, print_json, print_table
from spamd.failures import BadSettings
from spamd.service.users.names import domain_of, home_domain, own_domains
from spamd.service.users.secret_keys import digest, new_key


@click.group(epilog="Example: spamd key add sales@example.com")
def command() -> None:
    """Manage secret feedback addresses, for gateways that see no submissions."""


@command.command(epilog="Example: spamd key add sales@example.com")
@click.argument("address")
@json_option
def add(address: str, as_json: bool) -> None:
    """Print new secret addresses for a user. They cannot be shown again."""

    settings = site.settings()
    if not settings.feedback.secret_addresses:
        raise BadSettings('secret addresses are off. Set "feedback: {secret_addresses: true}" and reload')
    user, key = site.user(settings, address), new_key()
    domain = (
        domain_of(user)
        if domain_of(user) in own_domains(settings)
        else home_domain(settings) or domain_of(user)
    )
    if not domain:
        raise click.UsageError("Give the user's whole address.")
    site.store(settings, create=True).people.add_key(digest(key), user, time.time())
    addresses = {}
    for name, label in reversed(settings.feedback_names.items()):
        local, _, own_domain = name.partition("@")
        addresses[label] = f"{local}+{key}@{own_domain or domain}"
    if as_json:
        print_json({"user": user, "addresses": addresses})
    else:
        print_table(("LABEL", "ADDRESS"), sorted(addresses.items()))


@command.command(epilog="Example: spamd key revoke sales@example.com")
@click.argument("address")
def revoke(address: str) -> None:
    """End all of a user's secret addresses."""
    settings = site.settings()
    count = site.store(settings).people.revoke_keys(site.user(settings, address))
    click.echo(f"Revoked {counted(count, 'key')}.")


@command.command("list", epilog="Example: spamd key list")
@json_option
def list_keys(as_json: bool) -> None:
    """Show who has secret addresses."""
    keys = site.store(site.settings()).people.keys()
    if as_json:
        for key in keys:
            print_json({"user": key.user, "time": key.time, "revoked": key.revoked})
    else:
        rows = [(key.user, local_time(key.time), "revoked" if key.revoked else "valid") for key in keys]
        print_table(("USER", "ISSUED", "STATE"), rows)

import re
from pathlib import Path

import click

from spamd.cli import site
from spamd.config.load import DEFAULT_PATH
from spamd.config.postfix_tools import is_installed
from spamd.failures import BadSettings
from spamd.setup import master_cf, postconf
from spamd.setup.first_settings import settings_text


@click.command(epilog="Example: spamd init --domain example.com")
@click.option("--domain", "domains", multiple=True, help="A domain of yours; repeat it. Default: Postfix's.")
@click.option("--before-queue", is_flag=True, help="Filter while the sender is connected.")
@site.postfix_option
def command(domains: tuple[str, ...], before_queue: bool, postfix_folder: Path | None) -> None:
    """Write a configuration, and print the lines for Postfix. An existing file is kept."""

    path = site.config_path() or DEFAULT_PATH
    names = [name for word in domains for name in re.findall(r"[^\s,;@]+", word.lower())]
    if path.exists():
        if names:
            raise BadSettings(f'{path} exists already. Edit "domains" there, or remove it')
        if before_queue and not site.settings().inbound.before_queue:
            raise BadSettings(f'{path} exists already. Set "before_queue: true" under "inbound" there')
        click.echo(f"Kept {path}.", err=True)
    else:
        names = names or (postconf.Postconf(postfix_folder).domains() if is_installed() else [])
        if not names:
            raise click.UsageError("Found no mail domain in Postfix's settings. Name yours with --domain.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(settings_text(names, before_queue))
        click.echo(f"Wrote {path} for {', '.join(names)}. Add any domain that is missing there.", err=True)
    click.echo(
        "Learn from the mail that you have with `spamd import`, and start the daemon.\n"
        "Then edit Postfix's master.cf as these lines say, reload Postfix, and run `spamd doctor`:\n",
        err=True,
    )
    traits = postconf.traits_of(postfix_folder)
    click.echo(master_cf.text(master_cf.proxy_entries(site.settings(), traits)), nl=False)

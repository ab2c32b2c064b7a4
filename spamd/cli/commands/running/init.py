import re
from pathlib import Path

import click

from spamd.cli import applying, site
from spamd.config.listeners import Inbound
from spamd.config.load import DEFAULT_PATH
from spamd.config.postfix_tools import is_installed
from spamd.config.settings import Settings
from spamd.failures import BadSettings
from spamd.setup import master_cf, postconf
from spamd.setup.apply.record import NotUnderstood
from spamd.setup.first_settings import settings_text


@click.command(epilog="Example: spamd init --apply")
@click.option("--domain", "domains", multiple=True, help="A domain of yours; repeat it. Default: Postfix's.")
@click.option("--before-queue", is_flag=True, help="Filter while the sender is connected.")
@click.option("--apply", is_flag=True, help="Show the changes to Postfix and Dovecot, ask, and make them.")
@click.option("--undo", is_flag=True, help="Take out what --apply added. The database stays.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing.")
@click.option("--no-import", is_flag=True, help="With --apply, do not learn from the mail that you have.")
@site.postfix_option
def command(
    domains: tuple[str, ...],
    before_queue: bool,
    apply: bool,
    undo: bool,
    yes: bool,
    no_import: bool,
    postfix_folder: Path | None,
) -> None:
    """Write a configuration, and connect spamd to Postfix and Dovecot. An existing file is kept.

    Without --apply it prints the lines for Postfix, for you to add.
    """
    if (undo and (apply or domains or before_queue)) or (not (apply or undo) and (yes or no_import)):
        raise click.UsageError("Give either --apply or --undo. --yes needs one of them, and --undo no more.")
    if undo:
        return applying.undo(yes)
    path = site.config_path() or DEFAULT_PATH
    names = _domains_to_write(path, domains, before_queue, postfix_folder)
    text = settings_text(names, before_queue) if names else None
    if apply:
        try:
            return applying.apply(text, postfix_folder, yes, not no_import)
        except NotUnderstood as reason:
            settings = Settings(inbound=Inbound(before_queue=before_queue)) if text else site.settings()
            _print_lines(settings, postfix_folder)
            raise BadSettings(
                f"nothing was changed, because {reason}. Run `spamd init`, and add the lines above by hand"
            ) from None
    if text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        click.echo(f"Wrote {path} for {', '.join(names)}. Add any domain that is missing there.", err=True)
    else:
        click.echo(f"Kept {path}.", err=True)
    click.echo(
        "`spamd init --apply` does the rest. Or learn from your mail with `spamd import`, start the daemon,\n"
        "edit Postfix's master.cf as these lines say, reload Postfix, and run `spamd doctor`:\n",
        err=True,
    )
    return _print_lines(site.settings(), postfix_folder)


def _domains_to_write(
    path: Path, domains: tuple[str, ...], before_queue: bool, postfix_folder: Path | None
) -> list[str]:
    """Empty if the settings exist already."""
    names = [name for word in domains for name in re.findall(r"[^\s,;@]+", word.lower())]
    if path.exists():
        if names and names != list(site.settings().domains):
            raise BadSettings(f'{path} exists already. Edit "domains" there, or remove it')
        if before_queue and not site.settings().inbound.before_queue:
            raise BadSettings(f'{path} exists already. Set "before_queue: true" under "inbound" there')
        return []
    names = names or (postconf.Postconf(postfix_folder).domains() if is_installed() else [])
    if not names:
        raise click.UsageError("Found no mail domain in Postfix's settings. Name yours with --domain.")
    return names


def _print_lines(settings: Settings, postfix_folder: Path | None) -> None:
    traits = postconf.traits_of(postfix_folder)
    click.echo(master_cf.text(master_cf.proxy_entries(settings, traits)), nl=False)

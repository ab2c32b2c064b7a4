from urllib.parse import urlsplit

import click

from spamd.cli import site
from spamd.cli.output import counted, json_option, print_json
from spamd.config.addresses import Endpoint, parse_listen
from spamd.config.listeners import Web
from spamd.doors.web.hosts import Hosts, name_in
from spamd.failures import BadSettings
from spamd.service.admin.logins import LINK_SECONDS, Logins
from spamd.service.clock import Clock


@click.command(epilog="Example: spamd web-link --url https://spam.example.com")
@click.option("--url", metavar="URL", help="Where your browser reaches the dashboard, if not at web.listen.")
@click.option("--revoke", is_flag=True, help="Instead, end every login and every unused link.")
@json_option
def command(url: str | None, revoke: bool, as_json: bool) -> None:
    """Print a link that logs you in to the dashboard, once."""
    settings = site.settings()
    if revoke:
        ended = Logins(site.store(settings), Clock()).revoke_all()
        print_json({"revoked": ended}) if as_json else click.echo(f"Ended {counted(ended, 'login')}.")
        return
    if not settings.web.listen:
        raise BadSettings('the dashboard is off. Set web.listen, as in web: {listen: "127.0.0.1:10080"}')
    base = _checked(url, settings.web) if url else _address(settings.web)
    link = f"{base}/login?key={Logins(site.store(settings, create=True), Clock()).new_link()}"
    print_json({"url": link, "valid_seconds": LINK_SECONDS}) if as_json else click.echo(link)


def _address(web: Web) -> str:
    place = parse_listen(web.listen or "")
    if place.path:
        if not web.hosts:
            raise BadSettings("web.listen is a Unix socket, so put the name of its proxy in web.hosts")
        return web.hosts[0].rstrip("/") if "://" in web.hosts[0] else f"https://{web.hosts[0]}"
    if loopback := {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(place.host):
        place = Endpoint(name_in(web.hosts[0]) if web.hosts else loopback, place.port)
    return f"http://{place}"


def _checked(url: str, web: Web) -> str:
    parts = urlsplit(url) if name_in(url) else None
    if parts is None or parts.scheme not in ("http", "https") or parts.path.strip("/"):
        raise click.UsageError("Write --url as https://HOST or http://HOST:PORT, with no path.")
    if not Hosts(web).allows(url):
        raise BadSettings(f'the dashboard does not answer to "{name_in(url)}". Add that name to web.hosts')
    return f"{parts.scheme}://{parts.netloc}"

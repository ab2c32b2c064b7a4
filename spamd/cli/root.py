"""The `spamd` command: finds its subcommands, and turns a failure into one line and an exit code."""

import gc
import importlib
import logging
import os
import pkgutil
import signal
import sys
from pathlib import Path
from typing import NoReturn

import click
from click.shell_completion import CompletionItem

from spamd.cli import commands
from spamd.cli.output import warn
from spamd.failures import Failure


class _Commands(click.Group):
    """Imports only the command that is asked for: `filter` runs once per delivery, and needs no model."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(commands.SUMMARIES)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(sorted(commands.SUMMARIES.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in self.list_commands(ctx) if name.startswith(incomplete)]
        options = click.Command.shell_complete(self, ctx, incomplete)
        return [*(CompletionItem(name, help=commands.SUMMARIES[name]) for name in names), *options]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _modules().get(cmd_name)
        return _load(module) if module else None


def _load(module: str) -> click.Command:
    """Imports make no garbage, and searching them for it would take a quarter of a short command's time."""
    gc.disable()
    try:
        command: click.Command = importlib.import_module(module).command
    finally:
        gc.freeze()
        gc.enable()
    return command


def _modules() -> dict[str, str]:
    """By the name of their command."""
    found = (x.name for x in pkgutil.walk_packages(commands.__path__, f"{commands.__name__}.") if not x.ispkg)
    return {name.rpartition(".")[2].rstrip("_").replace("_", "-"): name for name in found}


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="Example: spamd --config spamd.yaml serve",
)
@click.option(
    "--config",
    "-c",
    type=click.Path(path_type=Path, readable=False),
    envvar="SPAMD_CONFIG",
    help="The settings file. Default: $SPAMD_CONFIG, else /etc/spamd/spamd.yaml.",
)
@click.version_option(package_name="spamd")
def cli(config: Path | None) -> None:
    """A self-learning spam filter for your own mail server."""


def run() -> int | None:
    """Returns the exit code."""
    logging.basicConfig(format="spamd: %(message)s", level=logging.WARNING)
    name = "spamd-filter" if Path(sys.argv[0]).name == "spamd-filter" else "spamd"
    try:
        code: int | None = cli.main(prog_name=name, complete_var="_SPAMD_COMPLETE", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        code = os.EX_USAGE
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        _fail(
            f"{error.format_message()} See `{context.command_path if context else 'spamd'} --help`",
            os.EX_USAGE,
        )
    except Failure as failure:
        _fail(str(failure), failure.exit_code)
    except click.Abort:
        _fail("interrupted", 128 + signal.SIGINT)
    except BrokenPipeError:
        # Python flushes at exit, and would complain of the pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 128 + signal.SIGPIPE
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), os.EX_IOERR)
    return code


def _fail(text: str, code: int) -> NoReturn:
    warn(text)
    sys.exit(code)

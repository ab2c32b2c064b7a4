import click
from click.shell_completion import shell_complete


@click.command(epilog="Example: spamd completion bash > /etc/bash_completion.d/spamd")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
def command(shell: str) -> None:
    """Print the script that completes commands and options in a shell."""

    root = click.get_current_context().find_root()
    shell_complete(root.command, {}, root.command_path, "_SPAMD_COMPLETE", f"{shell}_source")

"""One module per command, named for it, in the package of its purpose. Each defines `command`."""

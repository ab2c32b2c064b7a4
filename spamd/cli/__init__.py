"""The command line: the entry point, and what several commands share. The commands are in `commands`."""

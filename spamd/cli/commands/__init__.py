"""One module per command. Heavy imports wait inside the command, to keep `--help` quick."""

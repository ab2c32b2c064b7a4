"""`python -m spamd` is the same as `spamd`."""

from spamd.cli.main import main

if __name__ == "__main__":
    main()

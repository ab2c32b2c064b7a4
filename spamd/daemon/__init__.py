"""Processes, sockets, signals and systemd."""

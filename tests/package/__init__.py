"""The Debian package and `init --apply`, on a machine that is booted for each file."""

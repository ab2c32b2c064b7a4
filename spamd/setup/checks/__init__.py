"""The checks of `spamd doctor`, a module for each thing that is checked."""

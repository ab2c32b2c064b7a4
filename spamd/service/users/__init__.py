"""Who is who: spellings of addresses, feedback addresses and their keys."""

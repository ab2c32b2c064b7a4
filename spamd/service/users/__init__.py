"""Who is who: spellings of addresses, the readers of shared ones, feedback addresses and their keys."""

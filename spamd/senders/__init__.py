"""Who sent a message, by the DNS: SPF, DKIM, DMARC, ARC, reverse names and block lists. The only DNS."""

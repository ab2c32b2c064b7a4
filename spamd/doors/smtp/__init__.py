"""The SMTP and LMTP door: server, relay client and proxy. The only aiosmtpd."""

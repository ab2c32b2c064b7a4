domains: [example.com]
inbound: {listen: "127.0.0.1:10025", protocol: lmtp, relay: "lmtp:///run/dovecot/lmtp"}

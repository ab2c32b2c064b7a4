domains: [example.com]
inbound: {listen: null}
spamc: {listen: "127.0.0.1:7830"}

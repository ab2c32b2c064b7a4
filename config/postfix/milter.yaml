domains: [example.com]
inbound: {listen: null}
outbound: {listen: null}
milter: {listen: "127.0.0.1:10029"}

domains: [example.com]
local: {listen: /run/spamd-filter/local.sock, socket_group: spamd-users}

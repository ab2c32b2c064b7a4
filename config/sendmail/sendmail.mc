INPUT_MAIL_FILTER(`spamd', `S=inet:10029@127.0.0.1, F=T, T=S:1m;R:2m;E:5m')dnl

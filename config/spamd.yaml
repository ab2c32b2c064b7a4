# Every setting of spamd, with its default. Your own file needs only what differs.
# This is the output of `spamd settings`.

# sqlite:////PATH or postgresql+psycopg://USER@HOST/NAME.
database: "sqlite:////var/lib/spamd/spamd.db"

# Domains that have feedback addresses. Empty means the reporter's own.
domains: []

# Maps an address, a login or an @domain to the user's address or @domain, or a shared address to a
# list of its readers.
aliases: {}

# Postfix's folder, whose aliases tell who reads a shared address. null asks none.
postfix_config: "/etc/postfix"

# Processes that scan mail.
workers: 1

# Who may connect over TCP.
networks: ["127.0.0.0/8", "::1/128"]

# The proxy that scans.
inbound:
  # Where the MTA hands over mail from outside.
  listen: "127.0.0.1:10025"
  # Permissions of a Unix socket, in quotes.
  socket_mode: "0660"
  # Group of a Unix socket. The daemon must be a member.
  socket_group: null
  # The next hop: smtp://HOST:PORT, lmtp://HOST:PORT, lmtp:///SOCKET or maildir:///FOLDER.
  relay: "smtp://127.0.0.1:10026"
  # Require STARTTLS from the MTA, and with `ca` its certificate.
  tls: null
    # PEM file with our certificate chain.
    # certificate: null
    # PEM file with its private key.
    # key: null
    # PEM file of the authorities that vouch for the other side.
    # ca: null
  # Require STARTTLS and a verified certificate of the next hop.
  relay_tls: null
    # PEM file with our certificate chain.
    # certificate: null
    # PEM file with its private key.
    # key: null
    # PEM file of the authorities that vouch for the other side.
    # ca: null
  # What the listener speaks: smtp or lmtp.
  protocol: "smtp"
  # The sender is still connected (smtpd_proxy_filter): it waits 100 s, and can be refused.
  before_queue: false

# The proxy that takes reports.
outbound:
  # Where the MTA hands over mail from logged-in users, and no other.
  listen: "127.0.0.1:10027"
  # Permissions of a Unix socket, in quotes.
  socket_mode: "0660"
  # Group of a Unix socket. The daemon must be a member.
  socket_group: null
  # The next hop: smtp://HOST:PORT, lmtp://HOST:PORT, lmtp:///SOCKET or maildir:///FOLDER.
  relay: "smtp://127.0.0.1:10028"
  # Require STARTTLS from the MTA, and with `ca` its certificate.
  tls: null
    # PEM file with our certificate chain.
    # certificate: null
    # PEM file with its private key.
    # key: null
    # PEM file of the authorities that vouch for the other side.
    # ca: null
  # Require STARTTLS and a verified certificate of the next hop.
  relay_tls: null
    # PEM file with our certificate chain.
    # certificate: null
    # PEM file with its private key.
    # key: null
    # PEM file of the authorities that vouch for the other side.
    # ca: null

# The milter, for Postfix and Sendmail.
milter:
  # HOST:PORT, or the path of a Unix socket. null turns it off.
  listen: null
  # Permissions of a Unix socket, in quotes.
  socket_mode: "0660"
  # Group of a Unix socket. The daemon must be a member.
  socket_group: null

# SpamAssassin's protocol, for spamc and Exim.
spamc:
  # HOST:PORT, or the path of a Unix socket. null turns it off.
  listen: null
  # Permissions of a Unix socket, in quotes.
  socket_mode: "0660"
  # Group of a Unix socket. The daemon must be a member.
  socket_group: null
  # Let TELL teach. Whoever can connect can then report as any user.
  tell: false

# The Unix socket behind `spamd filter` and `spamd report`.
local:
  # HOST:PORT, or the path of a Unix socket. null turns it off.
  listen: null
  # Permissions of a Unix socket, in quotes.
  socket_mode: "0660"
  # Group of a Unix socket. The daemon must be a member.
  socket_group: null

# The dashboard, /metrics and /healthz.
web:
  # HOST:PORT, or the path of a Unix socket. null turns it off.
  listen: null
  # Permissions of a Unix socket, in quotes.
  socket_mode: "0660"
  # Group of a Unix socket. The daemon must be a member.
  socket_group: null
  # Names by which browsers reach it, besides its own address.
  hosts: []

# How a verdict shows in the mail.
tagging:
  # Put in front of the Subject of spam.
  tag: "[SPAM] "
  # false adds headers only, which keeps DKIM signatures valid.
  subject: true
  # Mail from this score up is spam.
  threshold: 5.0
  # Add X-Spamd-Trial and touch nothing else, beside another filter.
  trial: false

# Labels besides ham and spam, by name.
labels: {}
  # newsletter:
    # Local part of its feedback address; the label's name if unset.
    # address: null
    # Put in front of the Subject.
    # tag: ""
    # It counts as spam in the score and in X-Spam-Flag.
    # junk: false

# Rules that stand above the model.
policy:
  # Refuse mail above this score, before the queue only.
  refuse_above: null
  # Addresses and domains whose mail is ham if it passed DMARC, DKIM or SPF.
  allow: []
  # Addresses and domains whose mail is spam.
  block: []
  # Recipients and recipient domains whose mail is neither tagged nor refused.
  exempt: []
  # The name in Authentication-Results that our MTA puts above its Received line.
  authserv_id: null

# Checks of the sender, and block lists.
dns:
  # ADDRESS or ADDRESS:PORT of each, or [system]. With none, nothing is looked up.
  resolvers: []
  # Zones of block lists for the client's address.
  address_lists: []
  # Zones of block lists for sender and link domains.
  domain_lists: []

# Reports from users.
feedback:
  # Local parts that take reports of spam.
  spam: ["spam"]
  # Local parts that take reports of good mail.
  ham: ["ham", "notspam", "not-spam"]
  # Take reports to spam+KEY@ on the inbound listener.
  secret_addresses: false
  # Answer each report by mail, through outbound.relay.
  acknowledge: false
  # Messages that one user may report at once.
  burst: 500
  # Messages that one user may report per hour after that.
  per_hour: 100
  # How long a report decides for near copies.
  override_days: 30.0
  # Users whose reports together decide for everyone.
  agreement: 3

# PDFs, documents, archives and QR codes.
attachments:
  # Read attached files. Their text is then kept, as a body's is.
  read: true

# Learning from uncorrected verdicts.
silence:
  # Learn from verdicts that active users left uncorrected.
  enabled: true
  # How long an active user has to report a mistake.
  wait_days: 2.0
  # Messages considered in an hour, shared evenly among users.
  sample: 300
  # Lessons a day from one sender or campaign in one user's mail.
  per_sender: 10

# What the database keeps.
retention:
  # How long scanned mail is remembered.
  mail_days: 14.0
  # Lessons kept; past it, the weakest and oldest go.
  lessons: 100000

# Bounds on size, load and time.
limits:
  # Largest message in bytes, announced by SIZE.
  message_size: 67108864
  # Open connections per worker.
  connections: 1024
  # Bytes of mail that a worker holds at once.
  buffered: 268435456
  # How long a client may stay silent.
  client_seconds: 300.0
  # How long the next hop may take over one reply. null: 80 with before_queue, else up to 580.
  relay_seconds: null

# What the model sees.
features:
  # The kinds of feature in use. There is also `length`, the log of the number of words.
  groups: ["headers", "words", "bigrams", "grams", "markup", "links", "signs"]
  # Use built-in knowledge: the starter, and signs of spam and good mail.
  hints: true
  # The file of a starter to use instead of the built-in one.
  starter: null
  # Judge a text by a passage of it that is plainly spam. Needs `normalise`.
  padding_guard: true
  # Bytes in a character n-gram.
  gram_length: 4
  # Bytes at the start of the text that give n-grams.
  gram_span: 128
  # Count each feature's occurrences; false notes only its presence.
  counts: false
  # Scale features so that long and short messages weigh the same.
  normalise: true
  # Pair the first and last word with a boundary marker.
  boundaries: false
  # Every punctuation mark is a word; false keeps only $, ! and %.
  punctuation: false
  # Words that are left out of words and bigrams.
  stop_words: []
  # The language of a Snowball stemmer, such as english.
  stemmer: null

# How the model learns.
model:
  # The blend, or one model as it is.
  use: "blend"
  # The feature table has 2 to this power rows, of 8 bytes a label.
  table_bits: 20
  # Old evidence counts half after this long. null never forgets.
  half_life_days: 365.0
  # balanced evens out the labels and the message's length; multinomial is the textbook model.
  bayes: "balanced"
  # The δ that naive Bayes adds to every count.
  smoothing: 0.07
  # adaptive is AdaGrad guided by naive Bayes; the others are plain SGD with a bias.
  steps: "adaptive"
  # The learning rate of logistic regression.
  rate: 0.2
  # Each step multiplies the weights by 1 - rate * l2.
  l2: 0.0
  # Earlier lessons rehearsed with each new one.
  replay: 2

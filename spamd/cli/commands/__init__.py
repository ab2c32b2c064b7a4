"""One module per command, named for it, in the package of its purpose. Each defines `command`."""

# The first sentence of each one's help, so that `spamd --help` and completion import none of them.
SUMMARIES = {
    "allow": "Let a sender's mail pass, if SPF, DKIM or DMARC proves it.",
    "backup": "Copy the database to FILE, also while the daemon runs.",
    "block": "Treat a sender's mail as spam.",
    "check": "Score messages, without learning or remembering them.",
    "completion": "Print the script that completes commands and options in a shell.",
    "doctor": "Check the settings, the database, the ports and Postfix.",
    "evaluate": "Measure the filter on labelled mail, without touching the site's database.",
    "explain": "Show why a message gets its verdict.",
    "filter": "Tag one message, from standard input to standard output.",
    "forget": "Erase a user's remembered mail, lessons, correspondents and secret addresses.",
    "import": "Learn from the mail that you already have, say what it lacks, and estimate the accuracy.",
    "init": "Write a configuration, and connect spamd to Postfix and Dovecot.",
    "key": "Manage secret feedback addresses, for gateways that see no submissions.",
    "learn": "Learn messages as spam, ham or a label of your own.",
    "lessons": "List who taught what, and when.",
    "log": "List recent mail, the newest first.",
    "rebuild": "Build the model again from the lesson log.",
    "report": "Report the message on standard input, as a user.",
    "restore": "Make the database equal to a backup, also while the daemon runs.",
    "serve": "Run the daemon.",
    "settings": "Print every setting with its default and its meaning, as YAML.",
    "stats": "Show traffic, reported mistakes, readiness and drift.",
    "unlearn": "Take back the lessons about a message, from a reporter or of a period.",
    "web-link": "Print a link that logs you in to the dashboard, once.",
}

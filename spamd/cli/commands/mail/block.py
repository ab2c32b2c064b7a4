from spamd.cli.listing import list_command
from spamd.service.admin.listing import BLOCKING

command = list_command("block", BLOCKING, "Treat a sender's mail as spam.")

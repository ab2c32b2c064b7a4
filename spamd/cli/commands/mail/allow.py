from spamd.cli.listing import list_command
from spamd.service.admin.listing import ALLOWING

command = list_command("allow", ALLOWING, "Let a sender's mail pass, if SPF, DKIM or DMARC proves it.")

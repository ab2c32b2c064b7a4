"""The settings that every private Dovecot needs, and that 2.3 and 2.4 spell differently."""

import functools
import subprocess

from tests.rigs.outside import program

SETTINGS = {
    "2.3": """
disable_plaintext_auth = no
mail_location = maildir:~/Maildir
passdb {{
  driver = passwd-file
  args = username_format=%n {folder}/passwords
}}
userdb {{
  driver = static
  args = uid=65534 gid=65534 home={folder}/home/%n
}}
""",
    "2.4": """
dovecot_config_version = 2.4.0
dovecot_storage_version = 2.4.0
auth_allow_cleartext = yes
mail_driver = maildir
mail_path = ~/Maildir
passdb passwd-file {{
  auth_username_format = %{{user | username}}
  passwd_file_path = {folder}/passwords
}}
userdb static {{
  fields {{
    uid = 65534
    gid = 65534
    home = {folder}/home/%{{user | username}}
  }}
}}
""",
}


@functools.cache
def dovecot_version():
    return subprocess.check_output([program("dovecot"), "--version"], text=True)[:3]


def dovecot_config(template, folder, **fields):
    """Logins are in `folder`/passwords, without their domain. Mail is in `folder`/home/NAME/Maildir."""
    return (SETTINGS[dovecot_version()] + template).format(folder=folder, **fields)

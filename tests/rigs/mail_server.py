"""A mail server as Debian's packages set one up, on which a test follows the manual word for word.

It has this machine's programs, and its own /etc, /var, /opt, /run, processes and loopback network, which all
end with it. While it is open, the test's own sockets are on that network.
"""

import contextlib
import ctypes
import imaplib
import re
import smtplib
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.rigs.dovecot_syntax import dovecot_version
from tests.rigs.outside import PROJECT, eventually, program

WHEELS = ".run/wheels"
ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/sbin:/usr/bin",
    "LANG": "C.UTF-8",
    "PIP_CONFIG_FILE": "/dev/null",
    "PIP_NO_CACHE_DIR": "1",
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": f"/mnt/{WHEELS}",
}

ISOLATE = """
mount --rbind . /mnt
cd /mnt
mount -t tmpfs -o mode=755 none /srv
mkdir -p /srv/var/lib /srv/var/log /srv/var/spool/postfix
cp -a /etc /srv/etc
for folder in etc var; do mount --bind /srv/$folder /$folder; done
for folder in /opt /run /usr/local/bin; do mount -t tmpfs -o mode=755 none $folder; done
ip link set lo up
echo isolated
cat
"""

# Virtual users, who log in to submit. OpenDKIM signs their mail, whose From line Postfix rewrites.
SET_UP = r"""
ln -s /run /var/run
mkdir -m 1777 /var/tmp
rm -rf /etc/spamd /etc/dovecot /etc/resolv.conf
for name in vmail spamd-filter; do userdel $name || true; groupdel $name || true; done
groupdel spamd-users || true
useradd --system --create-home --home-dir /var/vmail --skel /dev/null vmail
openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=localhost -keyout /etc/key.pem -out /etc/cert.pem

mkdir /etc/dovecot
cp -r /usr/share/dovecot/dovecot.conf /usr/share/dovecot/conf.d /etc/dovecot/
echo > /etc/dovecot/conf.d/10-ssl.conf
echo > /etc/dovecot/conf.d/auth-system.conf.ext
cat > /etc/dovecot/local.conf

cp /usr/share/postfix/main.cf.debian /etc/postfix/main.cf
sed '/^#submission  *inet/,/ORIGINATING/ s/^#\(submission\|  -o\)/\1/' /usr/share/postfix/master.cf.dist \
  > /etc/postfix/master.cf
postconf myhostname=mx.example.com mydestination= mynetworks= inet_protocols=ipv4 alias_maps= \
  maillog_file=/var/log/postfix.log smtpd_peername_lookup=no smtp_dns_support_level=disabled in_flow_delay=0 \
  smtpd_tls_chain_files=/etc/key.pem,/etc/cert.pem smtpd_sasl_type=dovecot smtpd_sasl_path=private/auth \
  virtual_mailbox_domains=example.com virtual_transport=lmtp:unix:private/dovecot-lmtp \
  'virtual_mailbox_maps=inline:{user@example.com=OK,colleague@example.com=OK}' \
  default_transport=lmtp:unix:private/dovecot-lmtp smtpd_milters=inet:127.0.0.1:8891 \
  local_header_rewrite_clients=static:all \
  'sender_canonical_maps=inline:{user@example.com=sales@example.com}'
postfix start

public=$(openssl pkey -in /etc/key.pem -pubout | grep -v ^- | tr -d '\n')
echo "test._domainkey.example.com p=$public" > /etc/keys
printf '%s\n' 'Domain example.com' 'Selector test' 'KeyFile /etc/key.pem' 'TestPublicKeys /etc/keys' \
  'InternalHosts 192.0.2.1' 'MTA ORIGINATING' 'On-Default accept' 'Socket inet:8891@127.0.0.1' \
  > /etc/opendkim.conf
opendkim -x /etc/opendkim.conf
echo nameserver 127.0.0.1 > /etc/resolv.conf
dnsmasq --conf-file= --no-resolv --no-hosts --local=/#/ --listen-address=127.0.0.1 --bind-interfaces
dovecot > /var/log/dovecot.log 2>&1
"""

DOVECOT = """
log_path = /var/log/dovecot.log
ssl = no
listen = 127.0.0.1
first_valid_uid = 100
service auth {
  unix_listener /var/spool/postfix/private/auth {
    user = postfix
  }
}
service lmtp {
  unix_listener /var/spool/postfix/private/dovecot-lmtp {
    user = postfix
  }
}
"""
USERS = {
    "2.3": """
mail_location = maildir:~/Maildir
mail_home = /var/vmail/example.com/%n
passdb {
  driver = static
  args = password=secret
}
""",
    "2.4": """
mail_driver = maildir
mail_path = ~/Maildir
mail_inbox_path = ~/Maildir
mail_home = /var/vmail/example.com/%{user | username}
passdb static {
  password = secret
}
""",
}

# No systemd runs here. This starts the unit's command as the unit's user, and mends no file's owner.
SYSTEMCTL = r"""#!/bin/sh -e
setting() { sed -n "s/^$1=//p" /etc/systemd/system/spamd-filter.service; }
if [ "$1" = restart ]; then start-stop-daemon --stop --retry 110 --pidfile /run/unit.pid; fi
install -d -o "$(setting User)" "/run/$(setting RuntimeDirectory)"
set -- $(setting ExecStart)
command=$1
shift
start-stop-daemon --start --background --notify-await --notify-timeout 300 \
  --make-pidfile --pidfile /run/unit.pid --chuid "$(setting User)" --umask "$(setting UMask)" \
  --output /var/log/spamd.log --startas "$command" -- "$@"
"""


class MailServer:
    """Serves example.com. Mail for other domains lands in a mailbox too, named after its local part."""

    def __enter__(self):
        for name in (
            "postfix",
            "dovecot",
            "opendkim",
            "dnsmasq",
            "ip",
            "unshare",
            "nsenter",
            "start-stop-daemon",
        ):
            program(name, root=True)
        if not (PROJECT / WHEELS).is_dir():
            pytest.skip("needs `make wheels`")
        with contextlib.ExitStack() as stack:
            self._isolate(stack)
            users = USERS[dovecot_version()]
            self.run(SET_UP, DOVECOT + users + "mail_uid = vmail\nmail_gid = vmail\n")
            self.run("cat > /usr/local/bin/systemctl; chmod +x /usr/local/bin/systemctl", SYSTEMCTL)
            eventually(self.path("/var/spool/postfix/private/dovecot-lmtp").exists)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def run(self, commands, stdin=""):
        """As root, in the checkout. Returns the standard output."""
        enter = ["nsenter", f"--target={self._init}", "--mount", "--net", "--pid", "--root", "--wd"]
        done = subprocess.run(
            [*enter, "sh", "-ec", commands], input=stdin, capture_output=True, text=True, env=ENVIRONMENT
        )
        assert done.returncode == 0, self.log("*")[-2000:] + done.stdout + done.stderr
        return done.stdout

    def path(self, path):
        return Path(f"/proc/{self._init}/root{path}")

    def log(self, name):
        return "".join(x.read_text(errors="replace") for x in self.path("/var/log").glob(f"{name}.log"))

    def maildir(self, name, mailbox=""):
        return self.path(f"/var/vmail/example.com/{name}/Maildir") / (mailbox and f".{mailbox}")

    def edit_master_cf(self, lines):
        """Adds the -o lines to an entry that is there, and appends the other entries."""
        path = self.path("/etc/postfix/master.cf")
        text = re.sub(r"^#.*\n", "", path.read_text(), flags=re.M)
        for entry in re.finditer(r"^(\w\S*) +(\w+) .*\n((?: .*\n)*)", lines, re.M):
            old = re.search(rf"^{re.escape(entry[1])} +{entry[2]} .*\n(?: .*\n)*", text, re.M)
            text = text[: old.end()] + entry[3] + text[old.end() :] if old else text + entry[0]
        path.write_text(text)

    def smtp(self, port=25):
        return smtplib.SMTP("127.0.0.1", port, local_hostname="client.example.net", timeout=120)

    def submit(self, raw, login, sender, to):
        tls = ssl.create_default_context(cafile=self.path("/etc/cert.pem"))
        tls.check_hostname = False
        with self.smtp(587) as client:
            client.starttls(context=tls)
            client.login(login, "secret")
            client.sendmail(sender, to, raw)

    def imap(self, login):
        client = imaplib.IMAP4("127.0.0.1", timeout=120)
        client.login(login, "secret")
        return client

    def _isolate(self, stack):
        """When its first process reads the end of its input, the kernel ends all the others."""
        unshare = ["unshare", "--mount", "--net", "--pid", "--kill-child", "--mount-proc"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = subprocess.Popen([*unshare, "sh", "-ec", ISOLATE], cwd=PROJECT, env=ENVIRONMENT, **pipes)
        stack.enter_context(holder)
        assert holder.stdout.readline() == b"isolated\n"
        self._init = int(Path(f"/proc/{holder.pid}/task/{holder.pid}/children").read_text())
        stack.enter_context(_network_of(self._init))


@contextlib.contextmanager
def _network_of(process):
    setns = ctypes.CDLL(None).setns  # os.setns needs Python 3.12
    with open("/proc/self/ns/net") as ours, open(f"/proc/{process}/ns/net") as theirs:
        assert setns(theirs.fileno(), 0) == 0
        try:
            yield
        finally:
            assert setns(ours.fileno(), 0) == 0

"""A mail server as Debian's packages set one up, booted under systemd, on which to follow the manual.

systemd-nspawn boots a throw-away overlay of this machine's root, with a loopback network of its own. While it
is open, the test's own sockets are on that network. The checkout is at /mnt.
"""

import contextlib
import ctypes
import imaplib
import os
import smtplib
import ssl
import subprocess
from pathlib import Path

import pytest

from tests.rigs.dovecot_syntax import dovecot_version
from tests.rigs.outside import PROJECT, eventually, program

ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin",
    "LANG": "C.UTF-8",
    "DEBIAN_FRONTEND": "noninteractive",
    "PIP_CONFIG_FILE": "/dev/null",
    "PIP_NO_CACHE_DIR": "1",
    "PIP_NO_INDEX": "1",
    "PIP_FIND_LINKS": "/mnt/.run/wheels",
}

# It boots no service but systemd's own. The machine, and its control group, end at the end of the input.
BOOT = """
mount -t sysfs none /sys
mount -t cgroup2 none /sys/fs/cgroup
outer=/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)
group=$outer/spamd-test-$1
mkdir "$group"
mount -t tmpfs none /run
mkdir /run/upper /run/work /run/root
mount -t overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work none /run/root
rm -f /run/root/etc/resolv.conf /run/root/usr/sbin/policy-rc.d /run/root/etc/systemd/system/*.wants/*
echo nameserver 127.0.0.1 > /run/root/etc/resolv.conf
echo 127.0.0.1 localhost mx.example.com mx > /run/root/etc/hosts
systemd-id128 new > /run/root/etc/machine-id
sh -c 'echo $$ > "$0/cgroup.procs"; exec "$@"' "$group" systemd-nspawn --quiet --boot --directory=/run/root \
  --machine=mx --register=no --keep-unit --private-network --console=passive --link-journal=no \
  --resolv-conf=off --bind-ro="$PWD:/mnt" < /dev/null >&2 &
echo $!
cat
echo 1 > "$group/cgroup.kill"
while grep -q 'populated 1' "$group/cgroup.events"; do sleep 0.1; done
find "$group" -depth -type d -delete
"""

# Debian's own settings, with a name and a resolver that knows nothing.
STOCK = """
mkdir /root/package
cp /mnt/.run/deb/*.deb /root/package/
dnsmasq --conf-file= --no-resolv --no-hosts --local=/#/ --listen-address=127.0.0.1 --bind-interfaces
postconf myhostname=mx.example.com mydestination=example.com maillog_file=/var/log/postfix.log
"""

# Virtual users, who log in to submit. OpenDKIM signs their mail, whose From line Postfix rewrites.
VIRTUAL = r"""
useradd --system --create-home --home-dir /var/vmail --skel /dev/null vmail
openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=localhost -keyout /etc/key.pem -out /etc/cert.pem
echo > /etc/dovecot/conf.d/auth-system.conf.ext
cat > /etc/dovecot/local.conf

sed -i '/^#submission  *inet/,/ORIGINATING/ s/^#\(submission\|  -o\)/\1/' /etc/postfix/master.cf
postconf -X smtpd_tls_cert_file smtpd_tls_key_file
postconf mydestination= mynetworks= inet_protocols=ipv4 smtp_dns_support_level=disabled in_flow_delay=0 \
  smtpd_tls_chain_files=/etc/key.pem,/etc/cert.pem smtpd_sasl_type=dovecot smtpd_sasl_path=private/auth \
  virtual_mailbox_domains=example.com virtual_transport=lmtp:unix:private/dovecot-lmtp \
  'virtual_mailbox_maps=inline:{user@example.com=OK,colleague@example.com=OK}' \
  default_transport=lmtp:unix:private/dovecot-lmtp smtpd_milters=inet:127.0.0.1:8891 \
  local_header_rewrite_clients=static:all \
  'sender_canonical_maps=inline:{user@example.com=sales@example.com}'

public=$(openssl pkey -in /etc/key.pem -pubout | grep -v ^- | tr -d '\n')
echo "test._domainkey.example.com p=$public" > /etc/keys
printf '%s\n' 'Domain example.com' 'Selector test' 'KeyFile /etc/key.pem' 'TestPublicKeys /etc/keys' \
  'InternalHosts 192.0.2.1' 'MTA ORIGINATING' 'On-Default accept' 'Socket inet:8891@127.0.0.1' \
  > /etc/opendkim.conf
opendkim -x /etc/opendkim.conf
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


class MailServer:
    """Serves example.com. With virtual users, mail for other domains lands in a mailbox named for it too."""

    def __init__(self, has_virtual_users=True):
        self._has_virtual_users = has_virtual_users

    def __enter__(self):
        for name in ("postfix", "dovecot", "opendkim", "dnsmasq", "systemd-nspawn", "unshare", "nsenter"):
            program(name, root=True)
        if not any(PROJECT.glob(".run/deb/*.deb")):
            pytest.skip("needs `make deb`")
        with contextlib.ExitStack() as stack:
            self._boot(stack)
            self.run(STOCK)
            if self._has_virtual_users:
                self.run(VIRTUAL, DOVECOT + USERS[dovecot_version()] + "mail_uid = vmail\nmail_gid = vmail\n")
            self.run("systemctl start postfix; postfix status || systemctl start postfix@-")
            self.run("systemctl start dovecot")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def attempt(self, commands, stdin=""):
        """As root, in the folder with the package."""
        script = f"cd /root/package 2> /dev/null || true\n{commands}"
        command = ["nsenter", f"--target={self._init}", "--all", "--root", "--wd", "sh", "-ec", script]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, env=ENVIRONMENT)

    def run(self, commands, stdin=""):
        """Returns the standard output."""
        done = self.attempt(commands, stdin)
        assert done.returncode == 0, (
            self.log("postfix")[-2000:] + self.journal()[-2000:] + done.stdout[-3000:] + done.stderr
        )
        return done.stdout

    def journal(self):
        return self.attempt("journalctl --sync; journalctl --output=cat --unit=spamd-filter").stdout

    def path(self, path):
        return Path(f"/proc/{self._init}/root{path}")

    def log(self, name):
        return "".join(x.read_text(errors="replace") for x in self.path("/var/log").glob(f"{name}.log"))

    def maildir(self, name, mailbox=""):
        return self.path(f"/var/vmail/example.com/{name}/Maildir") / (mailbox and f".{mailbox}")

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

    def _boot(self, stack):
        command = ["unshare", "--mount", "sh", "-ec", BOOT, "sh", os.urandom(4).hex()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        holder = stack.enter_context(subprocess.Popen(command, cwd=PROJECT, env=ENVIRONMENT, **pipes))
        nspawn = int(holder.stdout.readline())

        def systemd():
            children = Path(f"/proc/{nspawn}/task/{nspawn}/children").read_text().split()
            with contextlib.suppress(OSError):
                return next((x for x in children if Path(f"/proc/{x}/comm").read_text() == "systemd\n"), None)

        self._init = eventually(systemd)
        eventually(lambda: self.attempt("systemctl is-active multi-user.target").returncode == 0, 120)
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

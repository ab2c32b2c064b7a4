"""The nginx of the manual, in front of the dashboard."""

import contextlib
import re
import socket
import subprocess

import trustme

from tests.rigs.outside import PROJECT, eventually, free_port, program

HOST = "spam.example.com"


@contextlib.contextmanager
def nginx(folder, upstream):
    """Yields its port."""
    port, pem = free_port(), folder / "site.pem"
    trustme.CA().issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(pem)
    server = re.search("```nginx\n(.*?)```", (PROJECT / "docs/monitoring.md").read_text(), re.DOTALL)[1]
    server = re.sub(r"/etc/\S+\.pem", str(pem), server)
    server = server.replace("listen 443", f"listen 127.0.0.1:{port}").replace(":10080", f":{upstream}")
    paths = "".join(f"{x}_temp_path {x};" for x in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (config := folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} {server} }}"
    )
    with subprocess.Popen([program("nginx"), "-p", folder, "-c", config, "-e", "stderr"]) as process:
        try:
            eventually(lambda: process.poll() is not None or _is_listening(port))
            assert process.poll() is None
            yield port
        finally:
            process.terminate()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

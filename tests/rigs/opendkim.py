"""OpenDKIM as a signer and as a verifier of files. It takes keys from a file, and never from the DNS."""

import base64
import re
import subprocess
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from tests.rigs.name_server import txt
from tests.rigs.outside import program


class OpenDkim:
    """Each of `domains` publishes the same two keys, under the selectors "rsa" and "ed25519"."""

    def __init__(self, folder, *domains):
        self._folder, self.published = Path(folder), {}
        for kind, key, form in (
            ("rsa", rsa.generate_private_key(65537, 2048), (Encoding.DER, PublicFormat.SubjectPublicKeyInfo)),
            ("ed25519", ed25519.Ed25519PrivateKey.generate(), (Encoding.Raw, PublicFormat.Raw)),
        ):
            self.key_file(kind).write_bytes(
                key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
            )
            record = f"v=DKIM1; k={kind}; p={base64.b64encode(key.public_key().public_bytes(*form)).decode()}"
            self.published |= {f"{kind}._domainkey.{domain}": record for domain in domains}

    def key_file(self, kind):
        return self._folder / f"{kind}.pem"

    @property
    def records(self):
        return [txt(name, text) for name, text in self.published.items()]

    def sign(self, raw, domain="example.org", kind="rsa", form="relaxed/relaxed", selector=None, **settings):
        (self._folder / "table").write_text(f"key {domain}:{selector or kind}:{self.key_file(kind)}\n")
        (self._folder / "senders").write_text("* key\n")
        tables = {"KeyTable": f"{self._folder}/table", "SigningTable": f"refile:{self._folder}/senders"}
        usual = {"Mode": "s", "Canonicalization": form, "SignatureAlgorithm": f"{kind}-sha256"}
        said = self._run(raw, usual | tables | settings)
        value = re.search(rb"hname='DKIM-Signature' hvalue='(.*?)'\n", said, re.DOTALL)[1]
        return b"DKIM-Signature: " + re.sub(rb"\r?\n", b"\r\n", value.lstrip()) + b"\r\n" + raw

    def passes(self, raw):
        return bool(re.search(rb"verification \(.*\) succeeded", self._run(raw, {"Mode": "v"})))

    def _run(self, raw, settings):
        keys, config, message = (self._folder / name for name in ("keys", "opendkim.conf", "message"))
        keys.write_text("".join(f"{name} {text}\n" for name, text in self.published.items()))
        settings = settings | {"TestPublicKeys": keys, "RequireSafeKeys": "no"}
        config.write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        message.write_bytes(raw)
        done = subprocess.run([program("opendkim"), "-x", config, "-vv", "-t", message], capture_output=True)
        return done.stdout + done.stderr

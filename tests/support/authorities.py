"""Timestamp authorities on loopback. Each is `openssl ts`, which libfaketime puts on the test's clock."""

import os
import shutil
import subprocess
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from sealcast.chain.witnesses import Authority

CONFIG = """
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = sha256
"""


def libfaketime():
    found = next(Path("/usr").glob("lib*/*/faketime/libfaketime.so.1"), None)
    if not (found and shutil.which("openssl")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("it needs openssl and libfaketime")
    return str(found)


def certificate(name, issuer=None, *, signs_stamps=False):
    """A key and its certificate. `issuer` is another such pair, and by default it signs itself."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    builder = x509.CertificateBuilder(
        issuer[1].subject if issuer else subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(days=1),
        now + timedelta(days=900),
    ).add_extension(x509.BasicConstraints(not signs_stamps, None), critical=True)
    if signs_stamps:
        builder = builder.add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING]), True)
    return key, builder.sign(issuer[0] if issuer else key, hashes.SHA256())


class LoopbackAuthority:
    """By default its replies hold only its signer's certificate, and its root is at an address of its own.

    With `sends_chain` they hold an intermediate and the root too, out of DER's order, as DigiCert's do.
    `scripted` holds (status, body) to answer first, and `queries` are all that it was sent.
    """

    def __init__(self, name, folder, clock=time.time, *, sends_chain=False, signer=None):
        self.folder, self.clock, self._sends_chain = folder / name, clock, sends_chain
        self.is_down, self.scripted, self.queries, self.downloads = False, [], [], 0
        self._library, self._lock = libfaketime(), threading.Lock()
        root = certificate(f"{name} root")
        issuer = certificate(f"{name} intermediate with a long name that sorts it last", root)
        key, signer = signer or certificate(
            f"{name} signer", issuer if sends_chain else root, signs_stamps=True
        )
        self.root, self.signer = root[1], signer
        self.folder.mkdir(parents=True)
        for file, content in {
            "openssl.cnf": CONFIG.encode(),
            "serial": b"01\n",
            "signer.key": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
            "signer.pem": signer.public_bytes(Encoding.PEM),
            "chain.pem": issuer[1].public_bytes(Encoding.PEM) + self.root.public_bytes(Encoding.PEM),
        }.items():
            (self.folder / file).write_bytes(content)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.authority = self
        url = f"http://127.0.0.1:{self._server.server_port}"
        self.pinned = Authority(
            name=name,
            url=f"{url}/tsr",
            root=self.root.fingerprint(hashes.SHA256()),
            certificates_url=None if sends_chain else f"{url}/root.pem",
        )

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.1], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, query):
        command = ["openssl", "ts", "-reply", "-config", "openssl.cnf", "-queryfile", "/dev/stdin"]
        clock = {"LD_PRELOAD": self._library, "FAKETIME": f"{self.clock() - time.time():+.3f}"}
        with self._lock:
            return subprocess.run(
                command + ["-chain", "chain.pem"] * self._sends_chain,
                input=query,
                cwd=self.folder,
                env=os.environ | clock,
                capture_output=True,
                check=True,
            ).stdout


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        authority, query = self.server.authority, self.rfile.read(int(self.headers["Content-Length"]))
        authority.queries.append(query)
        if authority.scripted:
            self._send(*authority.scripted.pop(0))
        elif authority.is_down:
            self._send(503, b"<html>Service unavailable</html>")
        elif self.headers["Content-Type"] != "application/timestamp-query":
            self._send(415, b"")
        else:
            self._send(200, authority.reply_to(query))

    def do_GET(self):
        self.server.authority.downloads += 1
        self._send(200, self.server.authority.root.public_bytes(Encoding.PEM))

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass

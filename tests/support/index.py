"""A loopback server in the format of PyTorch's indexes, with stand-in wheels to fill it.

/simple/ is the user's default index, /whl/<variant>/ has releases, /whl/nightly/<variant>/ has
nightlies, and /github/ answers for their commits. A missing item under /whl/ is a 403.
"""

import base64
import hashlib
import io
import json
import os
import ssl
import subprocess
import threading
import zipfile
from collections import Counter
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from packaging.tags import sys_tags

TAG = str(next(sys_tags()))
NIGHTLY = "whl/nightly/cpu"
SCRIPT = "import torch\n\nprint(torch.compile(lambda x: x + 1)(1))\n"


def commit(version, branch):
    return hashlib.sha1(f"{branch} {version}".encode()).hexdigest()


def days_ago(days, flavour="cpu"):
    """The version of that day's nightly."""
    return f"2.17.0.dev{date.today() - timedelta(days):%Y%m%d}+{flavour}"


def wheel(name, version, files=None, requires=(), tag=TAG):
    """The file's name and its bytes."""
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    files = {
        **(files or {f"{name}/__init__.py": f"__version__ = {version!r}\n"}),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{name}-{version}-{tag}.whl", packed.getvalue()


def torch_wheel(version, fault=None, *, rate=1, ballast=0, **settings):
    """`fault` is "import", or the message that a compiled call raises in `rate` of its runs."""
    facts = {
        "__version__": version,
        "git_version": commit(version, "built"),
        "fault": fault,
        "rate": rate,
    }
    files = {
        "torch/__init__.py": Path(__file__).with_name("stand_in_torch.py").read_text(),
        "torch/version.py": "".join(f"{name} = {value!r}\n" for name, value in facts.items()),
        "torch/ballast": version.ljust(ballast),  # uv stores files that are alike only once
    }
    return wheel("torch", version, files, **settings)


def save(folder, packed):
    name, content = packed
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(content)
    return folder / name


class Index(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        """With `certificate`, it speaks TLS, and signs itself a certificate in that file."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            self.socket = _self_signed(certificate).wrap_socket(self.socket, server_side=True)
        self.requests = []  # the path of each
        self.login = None  # "name:password", where it asks for one
        self.down = False
        self.files = {}  # by path
        self.links = {}  # by page
        self.status = {}  # by path, where it is to be an error
        self.cuts = Counter()  # by wheel's version: how many more downloads of it break off
        self.downloads = Counter()  # by wheel's version
        self.on_download = lambda version: None
        for name in ("numpy", "setuptools"):
            self.add("simple", wheel(name, "2.0.0"))
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up, and are killed, on purpose."""

    def add(self, folder, packed, *, listed=True, served=True):
        name, content = packed
        path = f"/{folder}/{name}"
        if served:
            self.files[path] = content
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                inner = next(n for n in archive.namelist() if n.endswith(".dist-info/METADATA"))
                self.files[f"{path}.metadata"] = archive.read(inner)
        if listed:
            project = name.partition("-")[0].replace("_", "-")
            links = self.links.setdefault(f"/{folder}/{project}/", [])
            forms = (f"../{quote(name)}", f"{self.url}{quote(path)}", quote(path))
            links.append(forms[len(links) % 3])

    def add_nightly(self, version, fault=None, *, listed=True, served=True, **settings):
        self.add(NIGHTLY, torch_wheel(version, fault, **settings), listed=listed, served=served)
        subject = f"2026-01-01 nightly release ({commit(version, 'main')})"
        self.answer(f"git/commits/{commit(version, 'built')}", {"message": subject})

    def add_release(self, version, fault=None, folder="simple", **settings):
        self.add(folder, torch_wheel(version, fault, **settings))
        base = {"merge_base_commit": {"sha": commit(version, "main")}}
        self.answer(f"compare/main...{commit(version, 'built')}", base)

    def answer(self, path, document):
        self.files[f"/github/repos/pytorch/pytorch/{path}"] = json.dumps(document).encode()

    def isolate(self, monkeypatch, folder):
        """Make this server the only one that Relapse, uv and pip know, with empty caches."""
        for name in [name for name in os.environ if name.startswith(("UV_", "PIP_", "RELAPSE_"))]:
            monkeypatch.delenv(name)
        for name, value in {
            "RELAPSE_CACHE": folder / "caché of Relapse",
            "UV_CACHE_DIR": folder / "uv",
            "XDG_CONFIG_HOME": folder / "config",
            "XDG_CONFIG_DIRS": folder / "config",
            "PIP_INDEX_URL": f"{self.url}/simple",
            "GITHUB_API_URL": f"{self.url}/github",
            "GITHUB_SERVER_URL": "",
            "GITHUB_TOKEN": "",
            "NETRC": folder / "netrc",
            "UV_HTTP_RETRIES": "0",
            "NO_PROXY": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, str(value))


def _self_signed(certificate):
    key = certificate.with_suffix(".key")
    how = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=loopback"
    facts = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    command = ["openssl", *how.split(), *facts.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self._begin()

    def do_GET(self):
        path, body = self._begin()
        if body and path.endswith(".whl") and "/torch-" in path:
            version = path.rpartition("/")[2].split("-")[1]
            self.server.downloads[version] += 1
            self.server.on_download(version)
            if self.server.cuts[version] > 0:
                self.server.cuts[version] -= 1
                body = body[: len(body) // 2]
        self.wfile.write(body)

    def _begin(self):
        path = unquote(urlsplit(self.path).path)
        body, kind = self.server.files.get(path), "binary/octet-stream"
        if links := self.server.links.get(path):
            rows = (
                f'<a href="{link}" data-core-metadata="true">'
                f"{unquote(link.rpartition('/')[2])}</a><br/>\n"
                for link in links
            )
            body, kind = f"<html><body>\n{''.join(rows)}</body></html>".encode(), "text/html"
        usual = 200 if body else 403 if path.startswith("/whl/") else 404
        self.server.requests.append(path)
        login = (
            self.server.login and f"Basic {base64.b64encode(self.server.login.encode()).decode()}"
        )
        if self.server.down or (login and self.headers["Authorization"] != login):
            body, usual = b"", 503 if self.server.down else 401
        self.send_response(self.server.status.get(path, usual))
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        return path, body or b""

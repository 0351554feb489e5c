"""Ollama's releases as its site lays them out, with a script in the place of the program."""

import hashlib
import io
import sys
import tarfile

import zstandard

from router_core.settings import Settings, load_settings

BASE, ROCM = "ollama-linux-amd64.tar.zst", "ollama-linux-amd64-rocm.tar.zst"
SERVE = f"""exec {sys.executable} -c '
import http.server, os
class Tags(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.end_headers(); self.wfile.write(b"{{\\"models\\": []}}")
assert "TELEGRAM_BOT_TOKEN" not in os.environ and os.environ["OLLAMA_NO_CLOUD"] == "1"
host, port = os.environ["OLLAMA_HOST"].removeprefix("http://").split(":")
http.server.HTTPServer((host, int(port)), Tags).serve_forever()'"""


def packed(name, content):
    data, stream = content.encode(), io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        entry = tarfile.TarInfo(name)
        entry.size, entry.mode = len(data), 0o755
        tar.addfile(entry, io.BytesIO(data))
    return zstandard.compress(stream.getvalue())


def release_files(version, base=None):
    archives = {
        BASE: base or packed("bin/ollama", f"#!/bin/sh\n# {version}\n{SERVE}"),
        ROCM: packed("lib/ollama/rocm_v7_2/libggml-hip.so", ""),
    }
    sums = [f"{hashlib.sha256(data).hexdigest()}  ./{name}\n" for name, data in archives.items()]
    files = archives | {"sha256sum.txt": "".join(sums).encode()}
    return {f"v{version}/{name}": data for name, data in files.items()}


def unconfigured(url):
    """Settings whose default address is `url`, so that no test touches the real default."""
    return Settings.model_construct(set(), **dict(load_settings()) | {"ollama_host": url})

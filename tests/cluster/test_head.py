"""The client of Ray Jobs against a small stand-in server. The real one is in tests/nodes."""

import io
import json
import socket
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from tiltyard.cluster import ClusterError, head
from tiltyard.cluster.head import Head


@contextmanager
def serving(token):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            # Like Ray's, without authentication it refuses a request that has a token.
            self.send_response(200 if self.headers["Authorization"] == (token and f"Bearer {token}") else 401)
            self.end_headers()
            self.wfile.write(json.dumps([]).encode())

        def do_PUT(self):
            for _ in range(int(self.headers["Content-Length"]) // 2**20):
                self.rfile.read(2**20)
                time.sleep(0.03)
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("ours", "theirs"), [("", None), ("stale", None), ("right", "right"), ("", "right"), ("wrong", "right")]
)
def test_a_token_is_asked_for_only_where_the_cluster_wants_one(monkeypatch, tmp_path, ours, theirs):
    monkeypatch.setenv("RAY_AUTH_TOKEN", ours)
    monkeypatch.setenv("RAY_AUTH_TOKEN_PATH", str(tmp_path / "none"))
    with serving(theirs) as address:
        if theirs in (None, ours):
            assert Head(address).find("run") is None
        else:
            with pytest.raises(ClusterError, match="needs a token"):
                Head(address)


def test_the_first_request_to_a_silent_server_gives_up(monkeypatch):
    monkeypatch.setattr(head, "_SILENT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ClusterError, match="timed out"):
        Head(f"http://127.0.0.1:{silent.getsockname()[1]}")


def test_an_upload_may_take_longer_than_the_timeout(monkeypatch):
    monkeypatch.setattr(head, "_SILENT_SECONDS", 1.5)
    with serving(None) as address:
        assert Head(address).upload(io.BytesIO(bytes(80 * 2**20))).startswith("gcs://")

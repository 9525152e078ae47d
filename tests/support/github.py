"""A loopback server that answers for pull requests as GitHub does."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "GITHUB_SERVER_URL": url,
            "GITHUB_API_URL": f"{url}/api",
            "GITHUB_TOKEN": "",
            "NO_PROXY": "127.0.0.1",
        }
        self.answers = {}  # by path: status, headers, body
        self.tokens = {}  # by path
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def add(self, number, diff, stack=()):
        """Returns the head commit. `stack` is oldest first."""
        head = f"{number:040d}"
        rows = "".join(f"* {'__->__ ' * (n == number)}#{n}\r\n" for n in reversed(stack))
        facts = {
            "head": {"sha": head},
            "base": {"ref": f"gh/someone/{number}/base" if stack else "main"},
            "body": f"Stack from ghstack (oldest at bottom):\r\n{rows}\r\nFixes:\r\n* #99"
            if stack
            else None,
        }
        fork = {"merge_base_commit": {"commit": {"committer": {"date": "2026-04-30T21:00:00Z"}}}}
        self.answers |= {
            f"/api/repos/pytorch/pytorch/pulls/{number}": (200, {}, json.dumps(facts)),
            f"/api/repos/pytorch/pytorch/compare/main...{head}": (200, {}, json.dumps(fork)),
            f"/pytorch/pytorch/pull/{number}.diff": (302, {"Location": f"/raw/{number}"}, ""),
            f"/raw/{number}": (200, {}, diff),
        }
        return head


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.tokens[path] = self.headers["Authorization"]
        status, headers, body = self.server.answers.get(path, (404, {}, "Not Found"))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

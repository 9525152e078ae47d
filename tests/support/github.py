"""A loopback server that answers for pull requests and commits as GitHub does."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

API = "/api/repos/pytorch/pytorch"
MOST_FILES = 300  # in a diff that the API gives


class GitHub(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {
            "GITHUB_SERVER_URL": self.url,
            "GITHUB_API_URL": f"{self.url}/api",
            "GITHUB_TOKEN": "",
            **{f"RELAPSE_GITHUB_{name}": "" for name in ("SERVER_URL", "API_URL", "TOKEN")},
            "RELAPSE_OFFLINE": "",  # this server is all that it can reach
            "NO_PROXY": "127.0.0.1",
        }
        self.answers = {}  # by path: status, headers, body
        self.tokens = {}  # by path
        self.versions = set()  # of the API, as the requests named them
        self.pulls, self.diffs = {}, {}  # by path
        self.main = []  # its commits, oldest first
        self.nightlies = []  # the day of each, and the commit that viable/strict was at
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def add(self, number, diff, stack=(), *, base="main", landed=None, reverted=False, then=()):
        """Returns the head commit. `stack` is oldest first, and `landed` is a commit on main.

        PyTorch's bot pushes that commit, so GitHub takes the PR for closed and not for merged. A
        revert opens it again, and leaves the label. `then` has the commit, or None, with which it
        was closed after that.
        """
        head = f"{number:040d}"
        rows = "".join(f"* {'__->__ ' * (n == number)}#{n}\r\n" for n in reversed(stack))
        labels = [name for name, has in (("Merged", landed), ("Reverted", reverted)) if has]
        self.pulls[f"{API}/pulls/{number}"] = {
            "number": number,
            "state": "closed" if then or (landed and not reverted) else "open",
            "merged_at": None,
            "labels": [{"name": name} for name in labels],
            "head": {"sha": head, "ref": f"gh/someone/{number}/head"},
            "base": {"ref": f"gh/someone/{number}/base" if stack else base},
            "body": f"Stack from ghstack (oldest at bottom):\r\n{rows}\r\nFixes:\r\n* #99"
            if stack
            else None,
        }
        self.diffs[f"{API}/pulls/{number}"] = diff
        events = [{"event": "labeled", "commit_id": None}] * 100
        for name in labels:
            events.append({"event": "labeled", "commit_id": None, "label": {"name": name}})
            kind, commit = ("closed", landed) if name == "Merged" else ("reopened", None)
            events.append({"event": kind, "commit_id": commit})
        events += [{"event": "closed", "commit_id": commit} for commit in then]
        fork = {"sha": "f" * 40, "commit": {"committer": {"date": "2026-04-30T21:00:00Z"}}}
        self.answers |= {
            f"{API}/issues/{number}/events": _json(events),
            f"{API}/compare/main...{head}": _json({"merge_base_commit": fork}),
            f"/pytorch/pytorch/pull/{number}.diff": (302, {"Location": f"/raw/{number}"}, ""),
            f"/raw/{number}": (200, {}, diff),
        }
        return head

    def answer(self, path, query, accept):
        if path in self.answers:
            status, headers, body = self.answers[path]
            if path.endswith("/events"):
                size, page = int(query.get("per_page", 30)), int(query.get("page", 1))
                return _json(json.loads(body)[(page - 1) * size : page * size])
            return status, headers, body
        if path in self.pulls:
            if "diff" not in accept:
                return _json(self.pulls[path])
            if self.diffs[path].count("diff --git") > MOST_FILES:
                return _json({"errors": [{"field": "diff", "code": "too_large"}]}, 406)
            return 200, {"Content-Type": "application/vnd.github.diff"}, self.diffs[path]
        if path == f"{API}/pulls":
            pulls = [
                p for p in self.pulls.values() if query.get("state", "open") in ("all", p["state"])
            ]
            return _json([p for p in pulls if f"pytorch:{p['head']['ref']}" == query["head"]])
        if path == f"{API}/commits" and query["sha"] == "nightly":
            within = (
                n for n in self.nightlies if query["since"] <= f"{n[0]}T07:30" <= query["until"]
            )
            subjects = [f"{day} nightly release ({commit})" for day, commit in within]
            return _json([{"commit": {"message": subject}} for subject in reversed(subjects)])
        ends = path.removeprefix(f"{API}/compare/").split("...")
        if set(ends) <= set(self.main):
            ahead = self.main.index(ends[1]) - self.main.index(ends[0])
            return _json({"status": "ahead" if ahead > 0 else "behind" if ahead else "identical"})
        return _json({"message": "Not Found"}, 404)


def _json(document, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(document)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        self.server.tokens[url.path] = self.headers["Authorization"]
        if url.path.startswith(API):
            self.server.versions.add(self.headers["X-GitHub-Api-Version"])
        query = dict(parse_qsl(url.query))
        status, headers, body = self.server.answer(url.path, query, self.headers["Accept"])
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

"""As much of the Hub's HTTP interface as the real client needs, on loopback."""

import hashlib
import json
import re
import threading
from base64 import b64decode
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN = "hf_madeUpForTheStandInHub"
USER = "maintainer"
LFS_BYTES = 5_000_000


@dataclass
class Repo:
    files: dict = field(default_factory=lambda: {".gitattributes": b"*.bin filter=lfs\n"})
    private: bool = False
    gated: bool = False
    card: dict = field(default_factory=dict)
    commits: int = 0
    pull_requests: list = field(default_factory=list)
    branches: dict = field(default_factory=dict)

    @property
    def sha(self):
        state = [
            self.commits,
            *(name + oid(content) for name, content in sorted(self.files.items())),
        ]
        return hashlib.sha1(repr(state).encode()).hexdigest()


def oid(content):
    if len(content) >= LFS_BYTES:
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def reset(self):
        self.repos, self.lfs, self.requests, self.writes = {}, {}, [], []
        self.faults = {}  # from a regex over the path to a status, or to "cut"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def serve(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        size = int(self.headers.get("Content-Length", 0))
        fault = next(
            (fault for pattern, fault in hub.faults.items() if re.search(pattern, path)), None
        )
        self.body = self.rfile.read(size // 2 if fault == "cut" else size)
        logged_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        hub.requests.append(f"{self.command} {path}")
        if self.command in ("POST", "PUT"):
            hub.writes.append(path)
        if fault == "cut":
            return self.connection.close()
        if fault:
            return self.reply({"error": f"refused {self.headers.get('Authorization')}"}, fault)
        if not logged_in and (self.command == "POST" or "whoami" in path):
            return self.reply({"error": "Invalid credentials"}, 401)
        if path == "/api/whoami-v2":
            return self.reply({"name": USER})
        if path == "/api/repos/create":
            return self.create(json.loads(self.body))
        if path == "/api/validate-yaml":
            metadata = yaml.safe_load(json.loads(self.body)["content"].split("---\n")[1])
            return self.reply(
                {"warnings": [], "errors": []}, 200 if isinstance(metadata, dict) else 400
            )
        if path.startswith("/lfs/"):
            hub.lfs[hashlib.sha256(self.body).hexdigest()] = self.body
            return self.reply({})
        match = re.fullmatch(
            r"(?:/api/models)?/([^/]+/[^/]+?)(?:\.git)?(?:/(\w+)/([^/]+)/?(.*))?", path
        )
        repo = hub.repos.get(match[1]) if match else None
        if repo is None or (repo.private and not logged_in):
            return self.reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        repo_id, call, revision, rest = match.groups()
        if call == "branch":
            repo.branches.setdefault(revision, Repo(dict(repo.files), commits=repo.commits))
            return self.reply({})
        if call != "info" and revision not in (None, "main", repo.sha, *repo.branches):
            return self.reply({"error": "No such revision"}, 404, X_Error_Code="RevisionNotFound")
        return getattr(self, call or "revision")(repo.branches.get(revision, repo), repo_id, rest)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def create(self, request):
        repo_id = f"{request['organization'] or USER}/{request['name']}"
        status = 409 if repo_id in self.server.repos else 200
        private = bool(request.get("private")) or request.get("visibility") == "private"
        self.server.repos.setdefault(repo_id, Repo(private=private))
        self.reply({"url": f"{self.server.url}/{repo_id}"}, status)

    def revision(self, repo, repo_id, _):
        info = {"id": repo_id, "sha": repo.sha, "private": repo.private, "gated": repo.gated}
        self.reply(
            info | {"cardData": repo.card, "siblings": [{"rfilename": n} for n in repo.files]}
        )

    def tree(self, repo, _, folder):
        names = [name for name in repo.files if name.startswith(folder)]
        if not names:
            return self.reply({}, 404, X_Error_Code="EntryNotFound")
        files = {name: repo.files[name] for name in names}
        return self.reply(
            [{"type": "file", "path": n, "size": len(c), "oid": oid(c)} for n, c in files.items()]
        )

    def resolve(self, repo, _, name):
        if name not in repo.files:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=repo.sha)
        return self.reply(
            repo.files[name], ETag=f'"{oid(repo.files[name])}"', X_Repo_Commit=repo.sha
        )

    def preupload(self, repo, *_):
        files = json.loads(self.body)["files"]
        for file in files:
            file |= {
                "uploadMode": "lfs" if file["size"] >= LFS_BYTES else "regular",
                "shouldIgnore": False,
            }
            file["oid"] = oid(repo.files[file["path"]]) if file["path"] in repo.files else None
        self.reply({"files": files})

    def info(self, *_):
        """The LFS batch call."""
        objects = json.loads(self.body)["objects"]
        for item in objects:
            if item["oid"] not in self.server.lfs:
                item["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{item['oid']}"}}
        self.reply({"transfer": "basic", "objects": objects})

    def commit(self, repo, repo_id, _):
        header, *operations = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit", repo.sha) != repo.sha:
            return self.reply({"error": "A commit has happened since"}, 412)
        result = Repo(dict(repo.files), commits=repo.commits + 1)
        for operation in operations:
            value = operation["value"]
            if operation["key"] == "deletedFile":
                del result.files[value["path"]]
            else:
                is_lfs = operation["key"] == "lfsFile"
                result.files[value["path"]] = (
                    self.server.lfs[value["oid"]] if is_lfs else b64decode(value["content"])
                )
        if "create_pr=1" in self.path:
            repo.pull_requests.append(result.files)
        else:
            repo.files, repo.commits = result.files, result.commits
        url = f"{self.server.url}/{repo_id}"
        links = {
            "commitUrl": f"{url}/commit/{result.sha}",
            "pullRequestUrl": f"{url}/discussions/1",
        }
        return self.reply(links | {"commitOid": result.sha})

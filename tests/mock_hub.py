"""A Hub on loopback, with the routes that a push and a load use. It knows nothing of Xet or of real accounts."""

import base64
import hashlib
import json
from dataclasses import dataclass, field

from fastapi import FastAPI, HTTPException, Request, Response


@dataclass
class Repository:
    private: bool
    files: dict = field(default_factory=dict)
    commits: int = 0
    failing: set = field(default_factory=set)  # the files for which it answers 502
    requested: list = field(default_factory=list)

    @property
    def sha(self):
        return f"{self.commits:040x}"


def create_hub():
    hub = FastAPI()
    repositories = hub.state.repositories = {}
    large_files = {}

    def find(owner, name):
        if f"{owner}/{name}" not in repositories:
            raise HTTPException(404, headers={"X-Error-Code": "RepoNotFound"})
        return repositories[f"{owner}/{name}"]

    @hub.post("/api/repos/create")
    def create(body: dict, request: Request, response: Response):
        name = f"{body['organization']}/{body['name']}"
        response.status_code = 409 if name in repositories else 200
        repositories.setdefault(name, Repository(body.get("visibility") == "private" or body.get("private") is True))
        return {"url": f"{request.base_url}{name}"}

    @hub.post("/api/validate-yaml")
    def validate():
        return {}

    @hub.post("/api/models/{owner}/{name}/preupload/main")
    def preupload(body: dict):
        modes = {file["path"]: "lfs" if file["path"].endswith("safetensors") else "regular" for file in body["files"]}
        return {"files": [{"path": path, "uploadMode": mode, "shouldIgnore": False} for path, mode in modes.items()]}

    @hub.post("/{owner}/{name}.git/info/lfs/objects/batch")
    async def batch(name: str, request: Request):
        url = f"{request.base_url}large/{name}"
        objects = json.loads(await request.body())["objects"]
        return {"objects": [each | {"actions": {"upload": {"href": f"{url}/{each['oid']}"}}} for each in objects]}

    @hub.put("/large/{name}/{oid}")
    async def put(name: str, oid: str, request: Request):
        large_files[oid] = await request.body()
        if name == "full":
            raise HTTPException(403, "The storage quota is used up.")

    @hub.post("/api/models/{owner}/{name}/commit/main")
    async def commit(owner: str, name: str, request: Request):
        repository = find(owner, name)
        for line in (await request.body()).splitlines():
            kind, value = json.loads(line).values()
            if kind == "deletedFile":
                del repository.files[value["path"]]
            elif kind != "header":
                content = large_files[value["oid"]] if kind == "lfsFile" else base64.b64decode(value["content"])
                repository.files[value["path"]] = content
        repository.commits += 1
        return {"commitUrl": f"{request.base_url}{owner}/{name}/commit/{repository.sha}", "commitOid": repository.sha}

    @hub.get("/api/models/{owner}/{name}")
    @hub.get("/api/models/{owner}/{name}/revision/{revision}")
    def info(owner: str, name: str):
        repository = find(owner, name)
        siblings = [{"rfilename": path} for path in repository.files]
        return {"id": f"{owner}/{name}", "sha": repository.sha, "private": repository.private, "siblings": siblings}

    @hub.get("/api/models/{owner}/{name}/tree/{revision}")
    def tree(owner: str, name: str):
        files = find(owner, name).files.items()
        return [{"type": "file", "path": path, "size": len(data), "oid": _digest(data)} for path, data in files]

    @hub.get("/api/models/{owner}/{name}/tree/{revision}/{folder:path}")
    def subfolder():
        raise HTTPException(404, headers={"X-Error-Code": "EntryNotFound"})

    @hub.api_route("/{owner}/{name}/resolve/{revision}/{path:path}", methods=["GET", "HEAD"])
    def resolve(owner: str, name: str, path: str):
        repository = find(owner, name)
        headers = {"X-Repo-Commit": repository.sha}
        repository.requested.append(path)
        if path in repository.failing:
            raise HTTPException(502)
        if path not in repository.files:
            raise HTTPException(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        return Response(repository.files[path], headers=headers | {"ETag": f'"{_digest(repository.files[path])}"'})

    return hub


def _digest(data):
    return hashlib.sha1(data).hexdigest()

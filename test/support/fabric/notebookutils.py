"""Fabric's own Python package, as far as Weaver's loads use it, over the stand-in's OneLake directory."""

import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

from no_spark import onelake

WORKSPACE = json.loads(os.environ["WORKSPACE"])

runtime = SimpleNamespace(context={"currentWorkspaceName": WORKSPACE["name"], "currentWorkspaceId": WORKSPACE["id"]})
lakehouse = SimpleNamespace(get=lambda name, workspaceId: {"id": WORKSPACE["items"][f"Lakehouse/{name}"]})


def local(url):
    return Path(url.removeprefix("file:")) if url.startswith("file:") else onelake(url)


class Files:
    mounts = {}

    def mount(self, url, point, options):
        self.mounts[point] = str(local(url))

    def getMountPath(self, point):
        return self.mounts[point]

    def exists(self, url):
        return local(url).exists()

    def ls(self, url):
        return [
            SimpleNamespace(name=each.name, path=f"{url}/{each.name}", isDir=each.is_dir(), size=each.stat().st_size)
            for each in local(url).iterdir()
        ]

    def mkdirs(self, url):
        local(url).mkdir(parents=True, exist_ok=True)
        return True

    def put(self, url, text, overwrite):
        self._room_for(url).write_text(text)

    def cp(self, source, destination, recurse):
        if recurse:
            shutil.copytree(local(source), local(destination), dirs_exist_ok=True)
        else:
            shutil.copyfile(local(source), self._room_for(destination))

    def mv(self, source, destination, create_path, overwrite):
        local(source).replace(self._room_for(destination))

    def rm(self, url, recurse):
        (shutil.rmtree if local(url).is_dir() else os.remove)(local(url))
        return True

    def _room_for(self, url):
        local(url).parent.mkdir(parents=True, exist_ok=True)
        return local(url)


fs = Files()

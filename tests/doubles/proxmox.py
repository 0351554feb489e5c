"""Proxmox VE over HTTPS, with the shapes of its published API schema (pve-docs 9.1)."""

import hashlib
import ssl
import time

import trustme
from aiohttp import web

from tests.doubles.server import LoopbackServer

SECRET = "0a1b2c3d-1111-4222-8333-abcdefabcdef"
TOKEN = f"strelka@pve!watch={SECRET}"
GIB = 2**30
_LOAD = {"cpu": 0.25, "maxcpu": 4, "mem": 2 * GIB, "maxmem": 8 * GIB, "uptime": 3 * 86400}


class FakeProxmox(LoopbackServer):
    def __init__(self):
        self.resources, self.configs, self.tasks, self.logs = {}, {}, [], {}
        self.rights = {"Sys.Audit": 1, "VM.Audit": 1, "Datastore.Audit": 1}
        self.requests = []
        self.instead = None
        """A handler that answers in its place."""
        self.authority = trustme.CA()
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.renew_certificate()

    def renew_certificate(self):
        issued = self.authority.issue_cert("127.0.0.1")
        issued.configure_cert(self._tls)
        der = ssl.PEM_cert_to_DER_cert(issued.cert_chain_pems[0].bytes().decode())
        self.fingerprint = ":".join(f"{byte:02X}" for byte in hashlib.sha256(der).digest())

    async def start(self):
        self._runner = web.ServerRunner(
            web.Server(self.handle, handler_cancellation=True), shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, ssl_context=self._tls).start()
        self.port = self._runner.addresses[0][1]

    @property
    def url(self):
        return f"https://127.0.0.1:{self.port}"

    def node(self, node, status="online"):
        load = _LOAD if status == "online" else {}
        self._add(f"node/{node}", node=node, status=status, **load)

    def guest(self, vmid, name, status="running", kind="qemu", node="pve", onboot=0, **more):
        known = {} if status == "unknown" else {"name": name, "template": 0, **_LOAD}
        self._add(f"{kind}/{vmid}", vmid=vmid, node=node, status=status, **known | more)
        self.configs[node, kind, str(vmid)] = {"digest": "0"} | ({"onboot": 1} if onboot else {})

    def storage(self, name, percent=None, node="pve", shared=0):
        """With no percentage, it is inactive."""
        state = {"status": "unknown"}
        if percent is not None:
            state = {"status": "available", "disk": percent * GIB, "maxdisk": 100 * GIB}
        about = {"storage": name, "node": node, "shared": shared, "plugintype": "dir"}
        self._add(f"storage/{node}/{name}", **about, **state)

    def task(self, kind, target="", status="OK", hours_ago=1, node="pve", log=()):
        ended, pid = int(time.time() - hours_ago * 3600), len(self.tasks)
        upid = f"UPID:{node}:{pid:08X}:00000001:{ended - 60:08X}:{kind}:{target}:root@pam:"
        task = {"upid": upid, "node": node, "type": kind, "id": str(target), "user": "root@pam"}
        times = {"pid": pid, "pstart": 1, "starttime": ended - 60, "endtime": ended}
        self.tasks.append(task | times | {"status": status})
        self.logs[upid] = log

    def backup(self, errors, hours_ago=1):
        """One job. `errors` has each guest's error, or None."""
        log = []
        for vmid, error in errors.items():
            log.append(f"INFO: Starting Backup of VM {vmid} (qemu)")
            log += [f"INFO: {percent}% of 32.0 GiB" for percent in range(100)]
            finished = f"INFO: Finished Backup of VM {vmid} (00:01:00)"
            log.append(f"ERROR: Backup of VM {vmid} failed - {error}" if error else finished)
        target = next(iter(errors)) if len(errors) == 1 else ""
        status = "job errors" if any(errors.values()) else "OK"
        self.task("vzdump", target, status, hours_ago, log=log)

    def _add(self, key, **fields):
        self.resources[key] = {"id": key, "type": key.split("/")[0], **fields}

    async def handle(self, request):
        self.requests.append(request)
        if self.instead:
            return await self.instead(request)
        if request.headers.get("Authorization") != f"PVEAPIToken={TOKEN}":
            return web.Response(status=401)
        path = request.path.removeprefix("/api2/json/").split("/")
        if path[0] == "nodes" and self.resources[f"node/{path[1]}"]["status"] != "online":
            return web.Response(status=595, reason="No route to host")
        data = self._data(path, request.query) if request.method == "GET" else None
        return web.json_response({"data": data}, status=501 if data is None else 200)

    def _data(self, path, query):
        limit = int(query.get("limit", 50))
        match path:
            case ["access", "permissions"]:
                return {"/": self.rights} if self.rights else {}
            case ["cluster", "resources"]:
                every = self.resources.values()
                return [each for each in every if self.rights or each["type"] == "node"]
            case ["nodes", node, "tasks"]:
                return [
                    task
                    for task in sorted(self.tasks, key=lambda task: -task["endtime"])
                    if task["node"] == node and task["starttime"] >= int(query.get("since", 0))
                    if query.get("typefilter") in (None, task["type"])
                ][:limit]
            case ["nodes", _, "tasks", upid, "log"]:
                return [{"n": n, "t": line} for n, line in enumerate(self.logs[upid][:limit], 1)]
            case ["nodes", node, kind, vmid, "config"]:
                return self.configs[node, kind, vmid]

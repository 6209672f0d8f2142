"""kubectl and helm, bound to one named context and one namespace of the tests' own."""

import json
import subprocess
import threading
from contextlib import contextmanager

from tests.support.shared import ROOT

RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


class Cluster:
    def __init__(self, context, namespace, image):
        self.namespace = namespace
        self.image = image
        self._kubectl = ["kubectl", f"--context={context}", f"--namespace={namespace}"]
        self._helm = ["helm", f"--kube-context={context}", f"--namespace={namespace}"]

    def kubectl(self, command, *arguments, stdin="", check=True):
        return _run([*self._kubectl, *command.split(), *arguments], stdin, check)

    def helm(self, command, stdin=""):
        return _run([*self._helm, *command.split()], stdin, check=True)

    def deploy(self, values):
        chart = ROOT / "helm/jethro"
        return _run(
            [*self._helm, *"upgrade --install --wait --timeout=6m --values=- jethro".split(), chart], json.dumps(values)
        )

    def get(self, kinds, selector=""):
        return json.loads(self.kubectl(f"get {kinds} --output=json --selector={selector}"))["items"]

    def pods(self, selector):
        return [pod for pod in self.get("pods", selector) if "deletionTimestamp" not in pod["metadata"]]

    def create(self, api_version, kind, name, **fields):
        manifest = {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "labels": {"name": name}}}
        self.kubectl("create --filename=-", stdin=json.dumps(manifest | fields))

    def start_pod(self, name, command, secret=None):
        container = {"name": name, "image": self.image, "command": command.split(), "securityContext": RESTRICTED}
        spec = {"containers": [container], "terminationGracePeriodSeconds": 0, "enableServiceLinks": False}
        if secret:
            container["volumeMounts"] = [{"name": "tls", "mountPath": "/tls"}]
            spec["volumes"] = [{"name": "tls", "secret": {"secretName": secret}}]
        self.create("v1", "Pod", name, spec=spec)
        self.kubectl(f"wait --for=condition=Ready --timeout=3m pod/{name}")

    def balancers(self):
        return list(map(json.loads, self.kubectl("exec caller -- python /tests/caller.py status").splitlines()))

    @contextmanager
    def following(self, command, parse=json.loads, ends_with_input=True):
        """Yields a list that fills with the lines of a kubectl command. The command must not fail."""
        lines = []
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([*self._kubectl, *command.split()], **pipes) as process:
            reader = threading.Thread(target=lambda: [lines.append(parse(line)) for line in process.stdout])
            reader.start()
            try:
                yield lines
                assert process.poll() is None, f"{command} ended early"
                if ends_with_input:
                    process.stdin.close()
                    assert process.wait(240) == 0
            finally:
                process.kill()
                reader.join()

    def calling(self, command):
        return self.following(f"exec --stdin caller -- python /tests/caller.py {command}")


def _run(command, stdin, check=True):
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert result.returncode == 0 or not check, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout if result.returncode == 0 else result.stdout + result.stderr

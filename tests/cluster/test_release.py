"""The life of one release, from install to uninstall. The tests run in order, and each builds on those before."""

import base64
import bisect
import json
import time
from functools import partial

import pytest

from jethro.levels import parse_levels
from tests.support import services
from tests.support.certificates import Authority

pytestmark = pytest.mark.timeout(600)
wait_until = partial(services.wait_until, seconds=240, interval=1)  # pods are slow, and each look runs kubectl

NODE_TYPE = "node.kubernetes.io/instance-type"
RELEASE = "app.kubernetes.io/instance=jethro"
STAND_INS = "app.kubernetes.io/component=engine,jethro/pool=es-en"
POOL = "deployment/jethro-engine-es-en"
SMALL = {"requests": {"cpu": "20m", "memory": "64Mi"}}


@pytest.fixture(scope="module")
def node_types(cluster):
    """By node."""
    types = {node["metadata"]["name"]: node["metadata"]["labels"].get(NODE_TYPE) for node in cluster.get("nodes")}
    assert len(set(types.values()) - {None}) >= 2, f"the tests need nodes with two values of {NODE_TYPE}"
    return types


@pytest.fixture(scope="module")
def values(cluster, node_types):
    """Tests change these, and deploy them again."""
    repository, _, tag = cluster.image.rpartition(":")
    cluster.create("v1", "ConfigMap", "model", data={"moses.ini": "0.002"})  # the stand-in's seconds for a word
    built_in = {
        "name": "en-de",
        "pair": "en-de",
        "model": {"source": "image", "path": "/tests/model"},
        "tuning": {"enabled": False},
    }
    stand_ins = {
        "name": "es-en",
        "pair": "es-en",
        "kind": "moses",
        "moses": {"command": ["python", "/tests/moses.py"]},
        "model": {"source": "volume", "volume": {"configMap": {"name": "model"}}},
        "nodeTypes": sorted(set(node_types.values()) - {None})[:2],
        "resources": SMALL | {"limits": {"cpu": "1500m"}},
        "scaling": {},
        "tuning": {"budgetSeconds": 120, "args": ["--size-class=any=0", "--max-slots=3"]},
    }
    return {
        "image": {"repository": repository, "tag": tag},
        "poolDefaults": {"image": cluster.image, "resources": SMALL, "drainSeconds": 3, "scaling": {"mode": "none"}},
        "pools": [built_in, stand_ins],
        "parser": {"resources": SMALL, "xmlrpc": {"enabled": True}, "http": {"enabled": True}},
        "balancer": {"resources": SMALL},
        "tuner": {"resources": SMALL},
    }


def stand_ins_in(balancer):
    (pair,) = (each for each in balancer["pairs"] if each["pair"]["source"] == "es")
    return pair["engines"]


def levels_in(cluster):
    config_maps = cluster.get("configmaps", f"{RELEASE},jethro/pool")
    return {each["metadata"]["name"]: each.get("data", {}).get("levels.yaml") for each in config_maps}


def test_an_install_translates_with_the_built_in_engine(cluster, values):
    notes = cluster.deploy(values)
    assert "jethro translate --server localhost:50051 --from en --to de" in notes
    assert "Succeeded" in cluster.helm("test jethro")
    translate = "exec --stdin caller -- jethro translate --server jethro:50051 --from en --to de"
    assert cluster.kubectl(translate, stdin="The house is small.\n") == "Das Haus ist klein.\n"
    proxy = "xmlrpc.client.ServerProxy('http://jethro:8080/es-en/RPC2')"
    program = f"import xmlrpc.client; print({proxy}.translate(dict(text='la casa')))"
    assert cluster.kubectl("exec caller -- python -c", program) == "{'text': 'lao casao '}\n"


def test_documents_are_fetched_from_either_parser(cluster):
    lines = cluster.kubectl("exec caller -- python /tests/caller.py documents").splitlines()
    expected = {"downloads": ["Lao casao."] * 3, "wrong_key": 404, "result": "Lao casao."}
    assert list(map(json.loads, lines)) == [expected] * 2


def test_each_node_type_is_tuned_on_that_type_and_the_balancers_follow(cluster, values, node_types):
    cluster.kubectl(f"wait --for=condition=Complete --timeout=6m jobs --selector={RELEASE}")
    wanted = values["pools"][1]["nodeTypes"]
    measured = [levels for text in levels_in(cluster).values() for levels in parse_levels(text)]
    assert sorted(each.node_type for each in measured) == wanted
    assert all(each.engines[0].slots >= 2 for each in measured)  # a CPU limit of 1500m gives two threads
    for pod in cluster.pods("app.kubernetes.io/component=tuner"):
        assert f"--node-type={node_types[pod['spec']['nodeName']]}" in pod["spec"]["containers"][0]["args"]

    (pod,) = cluster.pods(STAND_INS)
    its_type = node_types[pod["spec"]["nodeName"]]
    wait_until(lambda: [stand_ins_in(each)[0]["tuned_on"] for each in cluster.balancers()] == [its_type] * 2)
    for pod in cluster.pods("app.kubernetes.io/component=balancer"):
        assert pod["status"]["containerStatuses"][0]["restartCount"] == 0


def test_pods_that_are_added_in_mid_job_speed_it_up(cluster, node_types):
    def rate(progress, seconds=8):
        start = time.time()
        wait_until(lambda: progress[-1]["time"] > start + seconds)
        first, last = progress[bisect.bisect(progress, start, key=lambda each: each["time"])], progress[-1]
        return (last["sentences"] - first["sentences"]) / (last["time"] - first["time"])

    watch = f"get pods --selector={STAND_INS} --watch-only --no-headers"
    with (
        cluster.following(watch, lambda line: (time.time(), *line.split()[:2]), ends_with_input=False) as changes,
        cluster.calling("long-job") as progress,
    ):
        wait_until(lambda: len(progress) > 3)
        before = rate(progress)
        cluster.kubectl(f"scale {POOL} --replicas=4")
        cluster.kubectl(f"rollout status {POOL}")
        after = rate(progress)
        balancers = cluster.balancers()

    pods = {f"http://{pod['status']['podIP']}:8080/RPC2": pod for pod in cluster.pods(STAND_INS)}
    engines = max(map(stand_ins_in, balancers), key=lambda engines: sum(each["busy_slots"] for each in engines))
    assert len(engines) == 4
    for engine in engines:
        assert int(engine["translated_sentences"]) > 0
        assert engine["share"] == engine["slots"]  # the idle balancer has lent all of its own
        assert engine["tuned_on"] == node_types[pods[engine["url"]]["spec"]["nodeName"]]
    assert len({engine["tuned_on"] for engine in engines}) == 2

    ready = {name: moment for moment, name, containers in reversed(changes) if containers == "1/1"}
    delays = [round(float(cluster.kubectl(f"logs {name}")) - moment, 2) for name, moment in ready.items()]
    print(f"\nStand-ins: {before:.1f} sentences a second on 1 pod, {after:.1f} on 4. Ready to first answer: {delays} s")
    assert len(delays) == 3
    assert min(delays) < 2  # the least, since a busy machine can hold up any one pod
    assert after > 1.5 * before  # stand-ins sleep, so this holds on a busy machine too


def test_rollouts_scale_downs_deaths_and_an_upgrade_lose_nothing(cluster, values):
    def kill_one(component):
        name = cluster.pods(f"app.kubernetes.io/component={component}")[0]["metadata"]["name"]
        cluster.kubectl(f"delete pod {name} --force --grace-period=0")

    def settle():
        for deployment in cluster.get("deployments", RELEASE):
            cluster.kubectl(f"rollout status --timeout=5m deployment/{deployment['metadata']['name']}")
        done = len(jobs)
        wait_until(lambda: len(jobs) > done + 10)

    levels = levels_in(cluster)
    with cluster.calling("steady-load") as jobs:
        settle()
        cluster.kubectl(f"rollout restart deployments --selector={RELEASE}")
        settle()
        cluster.kubectl(f"scale {POOL} --replicas=2")
        kill_one("balancer")
        settle()
        kill_one("parser")
        settle()
        values["logLevel"] = "warning"  # which replaces all of Jethro's own pods, and the Jobs
        values["pools"][1]["scaling"] = {"minReplicas": 2}
        cluster.deploy(values)
        settle()
    print(f"\nStand-ins and the built-in engine: {len(jobs)} jobs, {sum(job['sentences'] for job in jobs)} sentences")
    assert all(job["is_right"] for job in jobs)
    assert {job["sentences"] for job in jobs} == {1, 20, 600}
    cluster.kubectl(f"wait --for=condition=Complete --timeout=3m jobs --selector={RELEASE}")
    assert levels_in(cluster) == levels


def secret(cluster, name, folder):
    data = {file.name: base64.b64encode(file.read_bytes()).decode() for file in folder.iterdir()}
    cluster.create("v1", "Secret", name, data=data)


def test_an_autoscaler_follows_the_backlog(cluster, values, tmp_path):
    authority, name = Authority(), "v1beta1.external.metrics.k8s.io"
    authority.issue(tmp_path, f"adapter.{cluster.namespace}.svc")
    secret(cluster, "adapter", tmp_path)
    cluster.start_pod("adapter", "python /tests/metrics_adapter.py", secret="adapter")
    cluster.kubectl("expose pod adapter --port=443 --target-port=8443")
    spec = {
        "service": {"name": "adapter", "namespace": cluster.namespace},
        "caBundle": base64.b64encode(authority.pem).decode(),
        "group": "external.metrics.k8s.io",
        "version": "v1beta1",
        "groupPriorityMinimum": 100,
        "versionPriority": 100,
    }
    cluster.create("apiregistration.k8s.io/v1", "APIService", name, spec=spec)  # fails where the cluster has its own
    try:
        cluster.kubectl(f"wait --for=condition=Available --timeout=3m apiservice/{name}")
        values["pools"][1]["scaling"] = {"mode": "external", "maxReplicas": 3, "scaleDownSeconds": 0}
        cluster.deploy(values)
        assert len(cluster.pods(STAND_INS)) < 3
        with cluster.calling("long-job"):
            wait_until(lambda: len(cluster.pods(STAND_INS)) == 3)
        wait_until(lambda: len(cluster.pods(STAND_INS)) < 3)
    finally:
        cluster.kubectl(f"delete apiservice/{name}")


def test_access_control_and_tuning_again(cluster, values, tmp_path):
    authority, token = Authority(), "a-token-for-the-test"
    authority.issue(tmp_path / "public", f"jethro.{cluster.namespace}.svc")
    authority.issue(tmp_path / "test", "tester")
    Authority("inner authority").issue(tmp_path / "service", "jethro-service")
    (tmp_path / "public/tokens").write_text(f"tester {token}\n")
    (tmp_path / "test/token").write_text(token)
    for folder in tmp_path.iterdir():
        secret(cluster, folder.name, folder)
    old_levels = levels_in(cluster)
    values["access"] = dict.fromkeys(["tlsSecret", "clientCaSecret", "tokensSecret"], "public")
    values["access"] |= {"serviceTlsSecret": "service", "testSecret": "test"}
    values["pools"][1]["tuning"]["run"] = 2
    cluster.deploy(values)

    assert len(levels_in(cluster).keys() - old_levels.keys()) == len(levels_in(cluster)) == 2
    parsers = "app.kubernetes.io/component=parser"
    wait_until(lambda: len(cluster.get("pods", parsers)) == 2)  # the old ones, without TLS, have gone
    assert "Succeeded" in cluster.helm("test jethro")
    assert "cannot reach" in cluster.kubectl("exec caller -- jethro status --server jethro:50051", check=False)
    assert "UNAVAILABLE" in cluster.kubectl("exec caller -- python /tests/caller.py status", check=False)


def test_uninstalling_leaves_nothing(cluster):
    kinds = "all,configmaps,secrets,serviceaccounts,roles,rolebindings,networkpolicies,pdb,endpointslices"
    cluster_wide = f"get clusterrole,clusterrolebinding --ignore-not-found {cluster.namespace}:jethro-balancer"
    assert cluster.get(kinds, RELEASE)
    assert cluster.kubectl(cluster_wide)
    cluster.helm("uninstall jethro")
    wait_until(lambda: not cluster.get(kinds, RELEASE))
    assert not cluster.kubectl(cluster_wide)

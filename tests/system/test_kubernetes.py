"""The manifests, as Kustomize builds them, against Kubernetes' schemas. Needs `kubectl`, and no cluster."""

import copy
import subprocess
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from whyso.api.settings import Settings

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def resources():
    built = subprocess.check_output(["kubectl", "kustomize", ROOT / "deploy" / "kubernetes"])
    return {resource["kind"]: resource for resource in yaml.safe_load_all(built)}


@pytest.fixture
def pod(resources):
    return resources["Deployment"]["spec"]["template"]


@pytest.fixture
def container(pod):
    [only] = pod["spec"]["containers"]
    return only


@pytest.mark.parametrize("release", ["1.30", "1.37"])
def test_every_resource_fits_its_schema(resources, release):
    checked = {kubernetes_validate.validate(each, release, strict=True) for each in resources.values()}
    assert checked == {release}
    assert len(resources) == 5


def test_the_schemas_catch_a_misspelt_field(resources):
    deployment = copy.deepcopy(resources["Deployment"])
    deployment["spec"]["template"]["spec"]["containers"][0]["securityContext"]["readOnlyRoot"] = True
    with pytest.raises(kubernetes_validate.ValidationError, match="readOnlyRoot"):
        kubernetes_validate.validate(deployment, "1.37", strict=True)


def test_the_resources_find_each_other(resources, pod, container):
    labels = pod["metadata"]["labels"]
    assert resources["Service"]["spec"]["selector"] == labels
    assert resources["PodDisruptionBudget"]["spec"]["selector"]["matchLabels"] == labels
    scaled = resources["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]
    assert scaled["name"] == resources["Deployment"]["metadata"]["name"]
    assert resources["Service"]["spec"]["ports"][0]["targetPort"] == container["ports"][0]["name"]
    assert container["envFrom"][0]["configMapRef"]["name"] == resources["ConfigMap"]["metadata"]["name"]


def test_the_pod_fits_the_image_and_the_server(resources, pod, container):
    dockerfile = (ROOT / "Dockerfile").read_text()
    assert f"USER {pod['spec']['securityContext']['runAsUser']}:" in dockerfile
    assert f"EXPOSE {container['ports'][0]['containerPort']}\n" in dockerfile
    variables = {*resources["ConfigMap"]["data"], *(variable["name"] for variable in container["env"])}
    known = {f"WHYSO_{name.upper()}" for name in Settings.__struct_fields__}
    assert {name for name in variables if name.startswith("WHYSO_")} <= known
    assert pod["spec"]["enableServiceLinks"] is False


def test_the_pod_meets_the_restricted_security_standard(pod, container):
    assert pod["spec"]["securityContext"]["runAsNonRoot"]
    assert pod["spec"]["securityContext"]["seccompProfile"] == {"type": "RuntimeDefault"}
    assert not container["securityContext"]["allowPrivilegeEscalation"]
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert all(volume.keys() & {"emptyDir", "secret"} for volume in pod["spec"]["volumes"])

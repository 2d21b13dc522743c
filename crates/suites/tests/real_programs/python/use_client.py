"""Creates, patches, lists and watches a built-in and a custom kind with the Python client.

Usage: use_client.py KUBECONFIG, for a cluster that serves Vessels.
"""

import sys
from collections.abc import Callable
from http import HTTPStatus
from itertools import islice
from typing import Any

from kubernetes import client, config, dynamic, watch  # type: ignore[import-untyped]

VESSELS = ("ferry.example", "v1", "default", "vessels")


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"found {found!r}, wanted {wanted!r}")


def refusal(call: Callable[[], object]) -> object:
    try:
        call()
    except client.ApiException as error:
        return error.status
    return None


def watched(count: int, lister: Callable[..., object], *path: str, since: str) -> list[tuple[str, Any]]:
    events = watch.Watch().stream(lister, *path, resource_version=since)
    return [(event["type"], event["object"]) for event in islice(events, count)]


def use_services(api: client.ApiClient) -> None:
    core = client.CoreV1Api(api)
    since = core.list_namespaced_service("default").metadata.resource_version
    service = client.V1Service(
        metadata=client.V1ObjectMeta(name="seats", labels={"route": "island"}),
        spec=client.V1ServiceSpec(ports=[client.V1ServicePort(name="web", port=80)]),
    )
    expect(core.create_namespaced_service("default", service).spec.ports[0].protocol, "TCP")
    expect(refusal(lambda: core.create_namespaced_service("default", service)), HTTPStatus.CONFLICT)

    # The client sends a dictionary as a strategic merge, and a list as a JSON patch.
    core.patch_namespaced_service("seats", "default", {"spec": {"ports": [{"name": "safe", "port": 443}]}})
    core.patch_namespaced_service("seats", "default", [{"op": "remove", "path": "/spec/ports/1"}])
    listed = core.list_service_for_all_namespaces(label_selector="route=island")
    expect([item.metadata.name for item in listed.items], ["seats"])
    core.delete_namespaced_service("seats", "default")

    events = watched(4, core.list_namespaced_service, "default", since=since)
    expect(
        [(change, [port.port for port in item.spec.ports]) for change, item in events],
        [("ADDED", [80]), ("MODIFIED", [443, 80]), ("MODIFIED", [443]), ("DELETED", [443])],
    )


def use_vessels(api: client.ApiClient) -> None:
    custom = client.CustomObjectsApi(api)
    since = custom.list_namespaced_custom_object(*VESSELS)["metadata"]["resourceVersion"]
    vessel = {"apiVersion": "ferry.example/v1", "kind": "Vessel", "metadata": {"name": "tern"}}
    created = custom.create_namespaced_custom_object(*VESSELS, vessel | {"spec": {"seats": 80, "stray": 1}})
    expect(created["spec"], {"seats": 80})

    def set_seats(seats: object) -> object:
        return custom.patch_namespaced_custom_object(*VESSELS, "tern", {"spec": {"seats": seats}})

    set_seats(90)
    expect(refusal(lambda: set_seats("many")), HTTPStatus.UNPROCESSABLE_ENTITY)
    found = dynamic.DynamicClient(api).resources.get(kind="Vessel")
    applied = vessel | {"spec": {"seats": 100}}
    found.server_side_apply(body=applied, namespace="default", field_manager="script", force_conflicts=True)
    expect([item["spec"] for item in custom.list_namespaced_custom_object(*VESSELS)["items"]], [{"seats": 100}])
    custom.delete_namespaced_custom_object(*VESSELS, "tern")

    events = watched(4, custom.list_namespaced_custom_object, *VESSELS, since=since)
    expect(
        [(change, item["spec"]["seats"]) for change, item in events],
        [("ADDED", 80), ("MODIFIED", 90), ("MODIFIED", 100), ("DELETED", 100)],
    )


if __name__ == "__main__":
    with config.new_client_from_config(sys.argv[1]) as connection:
        use_services(connection)
        use_vessels(connection)

"""Volumes, devices and the rules between pods, as the API server gives them."""

from kube_objects import GPU, asking, node, pod

HOST, ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
DRIVER = "gpu.example.com"
CLASS = f"deviceclass.resource.kubernetes.io/{DRIVER}"


def host(name, gpus=2, zone=None, taints=(), **labels):
    return node(name, gpus, {HOST: name, **({ZONE: zone} if zone else {}), **labels}, taints=taints)


def labelled(name, namespace="team-a", labels=None, *, gpus=1, port=None, annotations=None, **more):
    ports = [{"containerPort": 80, "hostPort": port}] if port else []
    container = asking({GPU: str(gpus)} if gpus else {"cpu": "1"}, ports=ports)
    metadata = {"labels": labels or {}, "annotations": dict(annotations or {})}
    return pod(name, namespace, **{"metadata": metadata, "containers": [container], **more})


def replicas(job, count, namespace="team-b", *, gang=False, annotations=None, **more):
    annotations = {"giveway/gang": str(count) if gang else "0", **(annotations or {})}
    return [
        labelled(f"{job}{index}", namespace, {"app": job}, job=job, annotations=annotations, **more)
        for index in range(count)
    ]


def borrowers(on, count=2, *, cost=0, **more):
    """Pods of team-a on a node, each dearer to lose than the one before."""
    return [
        labelled(f"{on}-{index}", on=on, annotations={"giveway/restart-seconds": str(cost + index)}, **more)
        for index in range(count)
    ]


def pod_term(labels, key=HOST, **more):
    return {"labelSelector": {"matchLabels": labels}, "topologyKey": key, **more}


def near(labels, key=HOST, **more):
    return {"podAffinity": {REQUIRED: [pod_term(labels, key, **more)]}}


def apart(labels, key=HOST, **more):
    return {"podAntiAffinity": {REQUIRED: [pod_term(labels, key, **more)]}}


def spread(labels, key=ZONE, when="DoNotSchedule", **more):
    return [pod_term(labels, key, **{"maxSkew": 1, "whenUnsatisfiable": when, **more})]


def among(key, *values):
    return {"matchExpressions": [{"key": key, "operator": "In", "values": values}]}


def prefers(key, value):
    return {"nodeAffinity": {PREFERRED: [{"weight": 50, "preference": among(key, value)}]}}


def thing(kind, name, namespace=None, metadata=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), **(metadata or {})}
    return {"kind": kind, "metadata": metadata, **fields}


# Volumes


def mounting(*claims):
    return [{"name": claim, "persistentVolumeClaim": {"claimName": claim}} for claim in claims]


def volume_claim(name, namespace="team-b", metadata=None, **spec):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}, **spec}
    return thing("PersistentVolumeClaim", name, namespace, metadata, spec=spec)


def bound_volume(name, zone=None, namespace="team-b", *, labels=None, mode="ReadWriteOnce"):
    """A volume and the claim that is bound to it."""
    spec = {
        "capacity": {"storage": "1Gi"},
        "accessModes": [mode],
        "csi": {"driver": "disk.example.com", "volumeHandle": name},
        "claimRef": {"namespace": namespace, "name": name},
        **({"nodeAffinity": {"required": {"nodeSelectorTerms": [among(ZONE, zone)]}}} if zone else {}),
    }
    bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    return [
        thing("PersistentVolume", name, metadata={"labels": labels or {}}, spec=spec),
        volume_claim(name, namespace, bound, volumeName=name, accessModes=[mode]),
    ]


# Devices


def selectors(*expressions):
    return [{"cel": {"expression": expression}} for expression in expressions]


def device_class(name=DRIVER, *expressions, **spec):
    spec["selectors"] = selectors(f"device.driver == '{DRIVER}'", *expressions)
    return thing("DeviceClass", name, spec=spec)


def device_slice(on, *models, generation=1, **more):
    """The devices of a node, one of each model named."""
    devices = [
        {
            "name": f"gpu{index}",
            "attributes": {"model": {"string": model}, "firmware": {"version": "2.1.0"}},
            "capacity": {"memory": {"value": "80Gi" if model == "h100" else "40Gi"}},
            **more,
        }
        for index, model in enumerate(models)
    ]
    pool = {"name": on, "generation": generation, "resourceSliceCount": 1}
    spec = {"driver": DRIVER, "nodeName": on, "pool": pool, "devices": devices}
    return thing("ResourceSlice", f"{on}-{generation}", spec=spec)


def is_model(model):
    return f"device.attributes['{DRIVER}'].model == '{model}'"


def device_requests(count=1, *expressions, of=DRIVER, **more):
    exactly = {"deviceClassName": of, "count": count, "selectors": selectors(*expressions), **more}
    return {"requests": [{"name": "gpu", "exactly": exactly}]}


def device_claim(name, namespace="team-b", devices=None, *, on=None, has=()):
    """A claim, which `has` the devices with some numbers if it is allocated `on` a node."""
    claim = thing(
        "ResourceClaim", name, namespace, spec={"devices": devices or device_requests(len(has) or 1)}
    )
    if on:
        results = [{"request": "gpu", "driver": DRIVER, "pool": on, "device": f"gpu{each}"} for each in has]
        term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [on]}]}
        allocation = {"devices": {"results": results}, "nodeSelector": {"nodeSelectorTerms": [term]}}
        claim["status"] = {"allocation": allocation}
    return claim


def claiming(claim):
    return [{"name": "gpu", "resourceClaimName": claim}]


def places(rounds):
    """The node of each running pod."""
    return {name: rounds.pods[name]["spec"]["nodeName"] for name in rounds.running}

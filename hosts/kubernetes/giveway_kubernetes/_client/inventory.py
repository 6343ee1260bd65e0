"""Reading the inventory once. A kind that may not be listed, or that the cluster lacks, is left out."""

from giveway_kubernetes._client.api import Api, ApiError
from giveway_kubernetes._objects.inventory import KINDS, Inventory


def list_inventory(api: Api) -> tuple[Inventory, list[str]]:
    """Return the inventory, and a warning for each kind that the server has and would not list."""
    found, warnings = {}, []
    for kind in KINDS:
        try:
            found[kind.field] = list(api.read_all(kind.path, kind.read)[0].values())
        except ApiError as error:
            if error.status is None:
                raise
            if error.status != 404:
                warnings.append(f"{error}; the snapshot is made without {kind.name} objects")
    return Inventory(**found), warnings

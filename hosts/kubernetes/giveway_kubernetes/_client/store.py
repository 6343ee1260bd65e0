"""Keeping the record in a ConfigMap."""

import base64
import gzip
import zlib

from giveway import InputError
from giveway_kubernetes._client.api import Api
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._planning.record import Record

_NAME = "giveway-state"
_PLAIN_KEY, _COMPRESSED_KEY = "state.json", "state.json.gz"
# A ConfigMap holds 1 MiB, which is about 1,000 victims. A smaller state stays readable with kubectl.
LARGEST_PLAIN = 2**18


class Store:
    """Loads and saves the record.

    Every save is conditional on the version last seen. It fails once another leader has saved, which stops
    a former leader from acting.
    """

    def __init__(self, api: Api, home: str, identity: str) -> None:
        self._api = api
        self._path = f"/api/v1/namespaces/{home}/configmaps/{_NAME}"
        self._identity = identity
        self._stored = api.call("GET", self._path)
        compressed = self._stored.get("binaryData", {}).get(_COMPRESSED_KEY)
        key = _COMPRESSED_KEY if compressed else _PLAIN_KEY
        try:
            text = _decompress(compressed) if compressed else self._stored.get("data", {}).get(key)
            self.loaded = Record.from_json(text or "{}")
        except InputError as error:
            place = f"ConfigMap {home}/{_NAME}: {key}"
            raise InputError(f"{error}; remove that key to start afresh", place) from None

    def save(self, record: Record) -> None:
        self._stored = self._api.call("PUT", self._path, {**self._stored, **self._content(record.to_json())})

    def _content(self, text: str) -> Json:
        if len(text) <= LARGEST_PLAIN:
            return {"data": {"leader": self._identity, _PLAIN_KEY: text}, "binaryData": {}}
        compressed = base64.b64encode(gzip.compress(text.encode(), compresslevel=6)).decode()
        return {"data": {"leader": self._identity}, "binaryData": {_COMPRESSED_KEY: compressed}}


def _decompress(compressed: str) -> str:
    try:
        return gzip.decompress(base64.b64decode(compressed)).decode()
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"not text in gzip: {error}") from None

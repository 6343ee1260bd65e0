"""The record's place in a ConfigMap, which also fences a deposed leader off."""

from giveway import InputError
from giveway_kubernetes._api import Api
from giveway_kubernetes._record import Record

_NAME = "giveway-state"
_KEY = "state.json"


class Store:
    """Every save is conditional on the version last seen, so it fails once another leader has saved."""

    def __init__(self, api: Api, home: str, identity: str) -> None:
        self._api = api
        self._path = f"/api/v1/namespaces/{home}/configmaps/{_NAME}"
        self._identity = identity
        self._stored = api.call("GET", self._path)
        try:
            self.loaded = Record.from_json(self._text or "{}")
        except InputError as error:
            raise InputError(
                f"{error}; remove that key to start afresh", f"ConfigMap {home}/{_NAME}: {_KEY}"
            ) from None

    def save(self, record: Record) -> None:
        data = {"leader": self._identity, _KEY: record.model_dump_json()}
        self._stored = self._api.call("PUT", self._path, {**self._stored, "data": data})

    def has(self, record: Record) -> bool:
        return self._text == record.model_dump_json()

    @property
    def _text(self) -> str | None:
        text: str | None = self._stored.get("data", {}).get(_KEY)
        return text
